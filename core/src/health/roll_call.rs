//! A command to agents, and what each has done about it.

use serde::{Deserialize, Serialize};

use crate::text::{self, counted};

const MOST_NAMED: usize = 20;

/// What agents obey on `control`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Instruction {
    /// Start again, with the settings as they are now.
    Restart,
    /// End.
    Shutdown,
    /// Publish the settings on `info`.
    Info,
}

/// One command, to some agents or to all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RollCall {
    /// Counted from 1 since the broker started.
    pub number: u64,
    /// What they were told.
    pub instruction: Instruction,
    /// When, in seconds since the Unix epoch.
    pub at: f64,
    /// Each agent's name, with its computer if it has a namesake, and how far it has come.
    pub responses: Vec<(String, Response)>,
}

/// What one agent has done about a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Response {
    /// Nothing yet.
    Awaited,
    /// It has come back, ended or answered.
    Obeyed,
    /// It has come back, and has settings that it lacked before.
    Updated,
    /// It has ended, and has not come back.
    NotBack,
    /// Nothing was sent, because its connection cannot be told from another's.
    Ambiguous,
    /// Nothing was sent, because it does not listen for commands.
    Deaf,
    /// It goes on as before.
    #[serde(other)]
    Ignored,
}

impl Instruction {
    /// As agents know it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Restart => "restart",
            Self::Shutdown => "shutdown",
            Self::Info => "info",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let mut all = [Self::Restart, Self::Shutdown, Self::Info].into_iter();
        all.find(|it| it.name() == name)
    }
}

impl RollCall {
    /// Whether no agent is awaited any more.
    pub fn is_over(&self) -> bool {
        self.names_of(Response::Awaited).next().is_none()
    }

    /// Whether each has done as it was told.
    pub fn has_succeeded(&self) -> bool {
        self.obedient_count() == self.responses.len()
    }

    /// Who is awaited, or else what has come of it.
    pub fn summary(&self) -> String {
        use Instruction::{Info, Restart, Shutdown};
        let listed = |response: Response| text::list(self.names_of(response), MOST_NAMED);
        if !self.is_over() {
            let verb = match self.instruction {
                Restart => "restart",
                Shutdown => "stop",
                Info => "answer",
            };
            return format!("Waiting for {} to {verb}.", listed(Response::Awaited));
        }
        let (obeyed, ignored) = match self.instruction {
            Restart => ("Back", "Did not restart"),
            Shutdown => ("Stopped", "Did not stop"),
            Info => ("Answered", "Did not answer"),
        };
        let mut sentences = Vec::new();
        if self.responses.len() > 1 {
            let all = counted(self.responses.len(), "agent");
            let share = format!("{} of {all}", self.obedient_count());
            sentences.push(match self.instruction {
                Restart => format!("After the restart, {share} came back."),
                Shutdown => format!("{share} stopped."),
                Info => format!("{share} reported their settings on the topic info."),
            });
        }
        for (response, title, advice) in [
            (Response::NotBack, "Ended, and not back", ""),
            (Response::Ignored, ignored, ""),
            (Response::Deaf, "Not listening for commands", ""),
            (
                Response::Ambiguous,
                "Not sent to",
                " Another program on that computer has the same subscriptions, and no answer to \
                 info told them apart. Send the command to all, or do it on that computer.",
            ),
            (Response::Updated, "Back with the new values", ""),
            (Response::Obeyed, obeyed, ""),
        ] {
            let names = listed(response);
            if !names.is_empty() {
                sentences.push(format!("{title}: {names}.{advice}"));
            }
        }
        sentences.join(" ")
    }

    fn obedient_count(&self) -> usize {
        self.names_of(Response::Obeyed).count() + self.names_of(Response::Updated).count()
    }

    fn names_of(&self, response: Response) -> impl Iterator<Item = &str> {
        let alike = self.responses.iter().filter(move |it| it.1 == response);
        alike.map(|(name, _)| name.as_str())
    }
}
