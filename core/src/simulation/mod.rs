//! SimCES simulations: how a run is announced, and how it is going.

mod announcement;
mod report;
mod run;
#[cfg(test)]
pub(crate) mod tests;
mod tracker;

pub use announcement::Announcement;
pub(crate) use report::{is_control, is_end_of_run, payload_on};
pub use run::{Component, Epoch, Failure, Run, RunState, Warnings};
pub(crate) use tracker::Event;
pub use tracker::{Skipped, Tracker};

/// The exchange on which runs are announced, unless a platform has chosen another name.
pub const MANAGEMENT_EXCHANGE: &str = "procem-management";
/// How the name of a run's exchange usually begins.
pub const RUN_PREFIX: &str = "procem.";
/// The key that names a message's sender.
pub const SENDER_KEY: &str = "SourceProcessId";

pub(crate) const START_TOPIC: &str = "Start";
pub(crate) const STATE_TOPIC: &str = "SimState";
pub(crate) const EPOCH_TOPIC: &str = "Epoch";
pub(crate) const READY_TOPIC: &str = "Status.Ready";
pub(crate) const ERROR_TOPIC: &str = "Status.Error";

/// Further senders in one run are skipped.
const MAX_COMPONENTS: usize = 5000;

/// The exchange that a user means by a simulation id, or by the exchange's own name.
pub fn exchange_of(id_or_name: &str) -> String {
    match id_or_name.trim() {
        id if id.parse::<jiff::Timestamp>().is_ok() => {
            let id = id.replace(['-', ':', 'Z'], "").replace(['T', '.'], "-");
            format!("{RUN_PREFIX}{id}")
        }
        name => name.to_owned(),
    }
}

/// The name of a file for a run, without an ending. Anybody can name a run, so this keeps only
/// what means nothing to a shell or a file system.
pub fn file_stem(name: &str) -> String {
    const MAX_BYTES: usize = 100;
    let words = name.split(|c: char| !c.is_alphanumeric());
    let stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    match &stem[..stem.floor_char_boundary(MAX_BYTES)] {
        "" => "run".to_owned(),
        stem => stem.to_owned(),
    }
}
