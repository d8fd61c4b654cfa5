//! The five pages. None imports another: what one wants of another is an `Intent`.

pub mod agents;
pub mod broker;
pub mod plots;
pub mod settings;
pub mod tester;
