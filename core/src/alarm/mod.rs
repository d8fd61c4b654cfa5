//! Alarms at work: judging a source's messages, recording around a raising, and telling of it.

mod announcer;
mod capture;
mod history;
mod service;
#[cfg(test)]
mod tests;
mod watcher;

pub use announcer::Announcer;
pub use history::{BlindSpan, Episode, merge_histories};
pub use service::{AlarmService, AlarmStatus, Order};
pub use watcher::{Event, Watcher};
