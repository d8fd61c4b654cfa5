//! What an administrator can ask about a broker's signals and alarms, and what it answers.

pub(super) mod chronicle;
pub(super) mod signals_file;

pub use chronicle::Occurrence;
use serde::{Deserialize, Serialize};

use crate::alarm::{AlarmStatus, NotifierStatus};
use crate::settings::Tag;
use crate::signal::Webhook;
use crate::source::Identity;

/// The part of a status that is about alarms. It is small, and tells when to ask for more.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AlarmSummary {
    /// How many alarms it runs.
    pub running: usize,
    /// It changes with the answer to [`AlarmRequest::ReadSignals`].
    pub signals_revision: u64,
    /// It changes with the answer to [`AlarmRequest::Report`].
    pub report_revision: u64,
    /// How the posting of problems goes.
    pub webhook: NotifierStatus,
}

/// What can be asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AlarmRequest {
    /// The signals file that it runs.
    ReadSignals,
    /// Replaces that file, and runs the new one. The webhook stays unless the text has another.
    SaveSignals {
        /// That of the text which it was made from, or of an empty one if there was none.
        base: Tag,
        /// All of it.
        text: String,
    },
    /// What has happened.
    Report,
    /// Somebody has seen some episodes.
    Acknowledge {
        /// Without one, those of all alarms.
        alarm: Option<String>,
        /// The last one's number.
        number: u64,
    },
    /// Somebody has seen the troubles, and the blind spans that have ended.
    DismissTroubles,
    /// Problems are posted there from now on, or nowhere.
    SetWebhook(Option<Webhook>),
    /// Posts a test. The status tells how that goes.
    TestWebhook,
    /// The next piece of an episode's recording.
    ReadRecording {
        /// The episode's.
        number: u64,
        /// In bytes.
        offset: u64,
    },
}

/// What a broker answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AlarmAnswer {
    /// There is no more to say.
    Done,
    /// Nothing was saved, because the file has changed meanwhile.
    Conflict,
    /// The signals file.
    Signals {
        /// Whose it is. Another broker may have taken the place of the one that was asked before.
        network: Identity,
        /// The last good one, with an empty address for the webhook. There is none without a file.
        text: Option<String>,
        /// Why the file, as it is now, is not what runs.
        fault: Option<String>,
    },
    /// What has happened.
    Report(Box<AlarmReport>),
    /// A piece of a recording.
    Piece {
        /// It is empty at the end.
        base64: String,
        /// The whole file's.
        total_bytes: u64,
    },
}

/// What a broker remembers of its network's past.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AlarmReport {
    /// Its alarms and their history.
    pub alarms: AlarmStatus,
    /// All else that has happened, the oldest first.
    pub occurrences: Vec<Occurrence>,
}

impl AlarmRequest {
    /// Its name for the log, if it changes something.
    pub(super) fn action(&self) -> Option<&'static str> {
        match self {
            Self::ReadSignals | Self::Report | Self::ReadRecording { .. } => None,
            Self::SaveSignals { .. } => Some("change of the signals"),
            Self::Acknowledge { .. } => Some("acknowledgement"),
            Self::DismissTroubles => Some("dismissal of what the alarms missed"),
            Self::SetWebhook(_) => Some("change of the webhook"),
            Self::TestWebhook => Some("test of the webhook"),
        }
    }
}

impl AlarmReport {
    /// Moves its times to another computer's clock.
    pub(crate) fn shift(&mut self, seconds: f64) {
        self.alarms.shift(seconds);
        for occurrence in &mut self.occurrences {
            occurrence.at += seconds;
        }
    }
}
