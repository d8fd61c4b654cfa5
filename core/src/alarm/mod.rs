//! Alarms at work: judging a source's messages, recording around a raising, and telling of it.

mod announcer;
mod capture;
mod history;
mod job;
mod lookout;
mod notifier;
mod service;
mod status;
#[cfg(test)]
mod tests;
mod watcher;

pub use announcer::Announcer;
pub use history::{BlindSpan, Episode, merge_histories};
pub(crate) use job::Memory;
pub use lookout::{BLIND_SECONDS, Lookout};
pub use notifier::{Notice, Notifier, NotifierStatus, WebhookTest};
pub(crate) use service::Publication;
pub use service::{AlarmService, Order};
pub use status::{AlarmStatus, OpenAlarm, blind_subject};
pub use watcher::{Event, Watcher};

/// The name of the history in a broker's state folder.
pub const HISTORY_FILE: &str = "alarms.json";
