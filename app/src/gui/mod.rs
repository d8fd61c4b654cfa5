//! `mads-studio`: the window.
//!
//! Each frame, the pages draw from the model and push `Intent`s. `confirm` decides whether one needs
//! a question first, and the model's update carries it out.

mod app;
#[cfg(test)]
mod boundaries;
mod desktop;
mod kit;
mod launch;
mod model;
mod pages;
mod parts;
mod shell;

pub use app::Studio;
pub use launch::main;
pub use model::args::Args;

pub use crate::awake::Need;
