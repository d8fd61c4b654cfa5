//! What can be asked about the plan, beyond the orders that the broker takes.

use mads_core::settings::Tag;

#[derive(Clone, Debug, PartialEq)]
pub enum PlanIntent {
    /// Restarts the processes with these names.
    Restart(Vec<String>),
    /// The same, once the broker serves that version of the settings.
    RestartWhenServed(Tag, Vec<String>),
    /// Writes a table's command in the plan, which is begun if there is none.
    SetCommand { table: String, command: String },
    /// Restarts a table, once the broker has read the command that was last written for it.
    RestartTable(String),
    /// Follows the output of that process, or of all.
    Follow(Option<String>),
}
