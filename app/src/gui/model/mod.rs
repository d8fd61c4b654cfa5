//! What the pages share: the sources, the broker, the draft, the signals and the selection, with
//! their intents and jobs.
//!
//! An update gets its own model and the `Effects`, and may read the models that it imports.

pub mod alarms;
pub mod args;
pub mod broker;
pub mod confirm;
pub mod controls;
pub mod effects;
pub mod intent;
pub mod layout;
pub mod message;
pub mod network;
pub mod notes;
pub mod plan;
pub mod plots;
pub mod preferences;
pub mod problems;
pub mod publish;
pub mod recording;
pub mod runs;
pub mod security;
pub mod session;
pub mod settings;
pub mod signals;
pub mod sources;
pub mod trials;
