//! Series of any length, on disk. Those of a recording are kept in the user's cache folder, so
//! that they open at once the next time.

mod builder;
mod folder;
mod service;
#[cfg(test)]
mod tests;

pub use builder::Index;
pub use folder::{IndexFolder, MAX_INDEX_BYTES};
pub(crate) use service::{Indexed, Indexer};
