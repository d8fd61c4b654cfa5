//! What can be asked about alarms and problems.

use std::path::PathBuf;

use mads_core::signal::Webhook;

#[derive(Clone, Debug, PartialEq)]
pub enum AlarmsIntent {
    /// The episodes up to this number: of one alarm, or of all.
    Acknowledge(Option<String>, u64),
    DismissTroubles,
    /// An episode's, which may be on the broker's computer.
    OpenRecording(PathBuf),
    /// Whether the broker is to get the signals and alarms that the window has kept for it.
    Share(bool),
    SetWebhook(Option<Webhook>),
    TestWebhook,
    /// Lists what has happened in the last days.
    ShowRecap,
    CloseRecap,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProblemsIntent {
    Examine,
    /// Leaves the problem with this key out of the list and the count, or takes it back in.
    Silence(String, bool),
}
