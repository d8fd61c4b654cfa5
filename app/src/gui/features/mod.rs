//! One folder for each feature, with its model, its update and its view.
//!
//! An update gets its own model and the `Effects`, and may read the models that it names. A view
//! gets only what it shows, and a list to push intents on.

pub mod agents;
pub mod alarms;
pub mod broker;
pub mod events;
pub mod message;
pub mod network;
pub mod notes;
pub mod plots;
pub mod problems;
pub mod publish;
pub mod recording;
pub mod routing;
pub mod runs;
pub mod security;
pub mod settings;
pub mod signals;
pub mod sources;
pub mod tester;
pub mod topics;
