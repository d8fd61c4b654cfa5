//! What became of a control's message, in words.

use std::collections::BTreeSet;

use super::Pending;
use super::route::Reach;
use super::sender::{Fate, Receipt};
use crate::gui::kit::theme::Tone;
use crate::gui::model::publish::receivers_in_words;
use crate::units;

pub struct Verdict {
    pub tone: Tone,
    pub text: String,
    pub(super) has_left: bool,
    pub(super) may_have_arrived: bool,
}

enum Audience {
    /// Such as `2 subscribers (led, logger)`.
    Known(String),
    /// Somebody has asked for the topic.
    Somebody,
    /// Only subscriptions that may be this window's own have matched.
    Doubtful,
    Nobody,
}

impl Verdict {
    pub(super) fn refusal(text: String) -> Self {
        Self {
            tone: Tone::Error,
            text,
            has_left: false,
            may_have_arrived: false,
        }
    }

    /// There is none for a slider's value that was skipped.
    pub(super) fn of(receipt: Receipt, pending: &Pending, reach: Reach<'_>) -> Option<Self> {
        let time = units::local_time(receipt.at, "%H:%M:%S");
        let audience = match receipt.fate {
            Fate::Skipped => return None,
            Fate::Failed(cause) => {
                return Some(Self::refusal(format!(
                    "Not sent at {time}: {}",
                    ended(cause)
                )));
            }
            Fate::Unconfirmed(cause) => {
                return Some(Self {
                    tone: Tone::Error,
                    text: format!("It may not have arrived at {time}: {}", ended(cause)),
                    has_left: true,
                    may_have_arrived: true,
                });
            }
            Fate::Unwanted => Audience::Nobody,
            Fate::Delivered(ids) => {
                receivers_in_words(&ids, reach.broker).map_or(Audience::Nobody, Audience::Known)
            }
            Fate::Taken(subscriptions) => audience_elsewhere(&subscriptions, pending, reach),
        };
        let topic = &pending.topic;
        let (mut tone, mut text) = match &audience {
            Audience::Known(names) => (Tone::Good, format!("Sent at {time} to {names}.")),
            Audience::Somebody => (Tone::Good, format!("Sent at {time}.")),
            Audience::Doubtful => (
                Tone::Warning,
                format!("Perhaps nobody got it at {time}: no agent asks for {topic:?} by name."),
            ),
            Audience::Nobody => (
                Tone::Warning,
                format!("Nobody got it at {time}: no agent subscribes to {topic:?}."),
            ),
        };
        if let Some(loss) = &pending.loss {
            tone = Tone::Warning;
            text = format!("{loss} {text}");
        }
        Some(Self {
            tone,
            text,
            has_left: true,
            may_have_arrived: !matches!(audience, Audience::Nobody),
        })
    }
}

/// With a full stop, unless it is a question.
fn ended(cause: String) -> String {
    if cause.ends_with('?') {
        cause
    } else {
        cause + "."
    }
}

/// A broker tells a publisher only the prefixes, and among them are this window's own.
fn audience_elsewhere(
    prefixes: &BTreeSet<Vec<u8>>,
    pending: &Pending,
    reach: Reach<'_>,
) -> Audience {
    let Some(source) = reach.sources.get(&pending.source) else {
        return Audience::Doubtful;
    };
    let topic = pending.topic.as_bytes();
    let is_own = |prefix: &[u8]| {
        let mut watched = source.watched.iter();
        prefix.is_empty() || watched.any(|it| it.as_bytes().starts_with(prefix))
    };
    let is_asked_for = source.bound().is_some()
        || prefixes
            .iter()
            .any(|it| topic.starts_with(it) && !is_own(it));
    let knows_peers = reach.knows_the_peers_of(source);
    let peers = reach.broker.status.subscribers_of(topic);
    let ids = Vec::from_iter(peers.map(|it| it.id));
    match receivers_in_words(&ids, reach.broker) {
        Some(names) if knows_peers => Audience::Known(names),
        _ if is_asked_for => Audience::Somebody,
        _ if knows_peers || !prefixes.iter().any(|it| topic.starts_with(it)) => Audience::Nobody,
        _ => Audience::Doubtful,
    }
}
