//! The Agents pane: who should be running, who is, and what each sends and gets.

mod start_command;
mod view;

pub use view::{AgentsInputs, AgentsView};
