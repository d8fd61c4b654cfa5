//! Pieces of view that know the model, and that several pages show.

pub mod chooser;
pub mod contact;
pub mod page;
pub mod record;
pub mod rerun;
