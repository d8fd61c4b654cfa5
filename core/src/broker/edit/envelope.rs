//! Our own commands, which travel inside MADS's edit protocol. docs/administration.md describes
//! them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::broker::{AlarmAnswer, AlarmRequest, LogLine, Status};
use crate::health::Instruction;
use crate::plan::Output;
use crate::settings::Endpoint;

/// The command of the edit protocol whose argument is an [`Envelope`].
pub(crate) const COMMAND: &str = "studio";
/// The command whose argument is a request for a page of the journal.
pub(crate) const JOURNAL_COMMAND: &str = "studio-journal";
/// A change that an older program would misread raises it.
pub(crate) const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Envelope {
    pub version: u64,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub(crate) enum Call {
    Status {
        /// The number of the first line of the log that is wanted; none are without it.
        log_from: Option<u64>,
        /// The served text is sent if its tag is another than this one.
        etag: Option<String>,
    },
    /// Of one process of the plan, or of all.
    Output {
        process: Option<String>,
        #[serde(default)]
        after: u64,
    },
    Alarms {
        request: AlarmRequest,
    },
    #[serde(untagged)]
    Action(Action),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub(crate) enum Action {
    Pause,
    Resume,
    Relaunch,
    Quit,
    HandOver,
    StartAll,
    StopAll,
    StartProcess {
        name: String,
    },
    StopProcess {
        name: String,
    },
    RestartProcess {
        name: String,
    },
    Input {
        process: String,
        line: String,
    },
    /// The message's frames follow the envelope.
    Publish,
    Enrol {
        name: String,
        key: String,
    },
    Revoke {
        key: String,
    },
    /// The one request that may carry a key over a plain link: the caller's public one.
    TryEncryption {
        name: String,
        key: String,
    },
    KeepEncryption,
    StopEncrypting,
    Forget {
        agent: String,
    },
    Tell {
        instruction: Instruction,
        agents: Vec<String>,
    },
}

/// The reply to any call.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    pub version: u64,
    /// On the broker's clock.
    pub time: f64,
    /// The caller's address, as the broker sees it.
    pub caller: Option<std::net::IpAddr>,
    pub status: Option<Arc<Status>>,
    pub log: Vec<LogLine>,
    pub settings: Option<String>,
    pub output: Option<Output>,
    pub alarms: Option<AlarmAnswer>,
    pub receivers: Option<Vec<u64>>,
    pub roll_call: Option<u64>,
    /// The broker's public key, in Z85, once it has begun to encrypt.
    pub key: Option<String>,
}

/// Where a broker can be administered now. Its settings socket says so to anybody.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Offer {
    pub socket: Option<Endpoint>,
    pub port: Option<u16>,
    /// As in its status.
    pub started_at: f64,
    /// Of the served settings.
    pub etag: String,
    pub network: Option<crate::source::Identity>,
}
