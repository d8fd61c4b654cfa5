//! Recordings in MADS's bag format.

mod format;
mod reader;
mod recorder;
mod records;
mod survey;
mod writer;

pub use format::BagError;
pub(crate) use format::size_of;
pub(crate) use reader::Reader;
pub use recorder::{Recorder, RecorderStatus};
pub use survey::{Part, Recording};
pub use writer::Writer;

#[cfg(test)]
mod tests;
