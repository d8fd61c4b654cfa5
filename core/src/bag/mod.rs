//! Recordings in MADS's bag format.

mod admission;
mod ending;
pub(crate) mod format;
mod notes;
mod reader;
mod recorder;
mod records;
mod rotation;
mod trials;
mod writer;

pub use admission::Admission;
pub use ending::Ending;
pub use format::BagError;
pub(crate) use format::size_of;
pub use notes::{MAX_NOTES, Note};
pub(crate) use reader::Reader;
pub use recorder::{Recorder, RecorderStatus};
pub use rotation::Rotation;
pub use trials::{Dialect, Marker, Trial};
pub use writer::Writer;

#[cfg(test)]
mod tests;
