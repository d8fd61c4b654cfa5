//! What can be said of one agent and one topic.

use std::fmt;

use crate::topic::Subscription;

/// Whether an agent receives a topic. Those that most need attention come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    /// It arrives in a form that the agent cannot read.
    CannotRead,
    /// Its settings ask for the topic, but no connection of the agent does.
    NotSubscribed,
    /// The saved settings no longer ask for it.
    UntilRestarted,
    /// The draft no longer asks for it.
    UntilSavedAndRestarted,
    /// The saved settings ask for it, and the agent runs with older ones.
    OnceRestarted,
    /// Only the draft asks for it, and the agent runs.
    OnceSavedAndRestarted,
    /// It receives the topic, and will go on doing so.
    Receives,
    /// A connection of no known agent gets it from the broker.
    Sent,
    /// Only the draft asks for it, and the agent is not seen to run.
    OnceSaved,
    /// Its section asks for it, and it does not run.
    WhenRunning,
    /// Its section asks for it, and the broker does not tell who is connected.
    IfRunning,
    /// The broker matches only what precedes a wildcard, and the agent applies the rest.
    Discards,
    /// The saved settings ask for it, the draft does not, and the agent is not seen to run.
    NotOnceSaved,
    /// Nothing asks for it.
    Misses,
}

/// An answer, with what it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reception {
    /// Where instances of the agent differ, the one that most needs attention.
    pub answer: Answer,
    /// The one that matches the topic: now, or else in the draft or the saved settings.
    pub subscription: Option<Subscription>,
    /// There is none if the answer holds for every instance.
    pub share: Option<Share>,
}

/// For how many of an agent's instances an answer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Those for which it holds.
    pub count: usize,
    /// All that run.
    pub total: usize,
}

/// Why an answer is what it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reason {
    /// A clause, or several sentences with no final stop.
    pub text: String,
    /// The agent seems meant to receive the topic, and a mistake prevents that.
    pub is_slip: bool,
}

impl Answer {
    /// Whether messages get through to it at this moment.
    pub fn receives_now(self) -> bool {
        matches!(
            self,
            Self::Receives | Self::UntilRestarted | Self::UntilSavedAndRestarted
        )
    }

    /// Whether they will, after a save or a start.
    pub fn receives_later(self) -> bool {
        matches!(
            self,
            Self::OnceRestarted
                | Self::OnceSavedAndRestarted
                | Self::OnceSaved
                | Self::WhenRunning
                | Self::IfRunning
        )
    }

    /// Whether a restart alone would change it.
    pub fn awaits_restart(self) -> bool {
        matches!(self, Self::UntilRestarted | Self::OnceRestarted)
    }
}

/// The words that follow the agent's name.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CannotRead => "is sent it and cannot read it",
            Self::NotSubscribed => "should receive it, but has not subscribed",
            Self::UntilRestarted => "receives it until it is restarted",
            Self::UntilSavedAndRestarted => "receives it until you save and restart it",
            Self::OnceRestarted => "will receive it once it is restarted",
            Self::OnceSavedAndRestarted => "will receive it once you save and restart it",
            Self::Receives => "receives it",
            Self::Sent => "is sent it",
            Self::OnceSaved => "will receive it once you save and start it",
            Self::WhenRunning => "receives it when it runs",
            Self::IfRunning => "receives it, if it runs with these settings",
            Self::Discards => "is sent it and discards it",
            Self::NotOnceSaved => "will not receive it once you save",
            Self::Misses => "does not receive it",
        })
    }
}

impl Reception {
    pub(super) fn new(answer: Answer, subscription: Option<&Subscription>) -> Self {
        Self {
            answer,
            subscription: subscription.cloned(),
            share: None,
        }
    }
}
