//! Recordings in MADS's bag format, and exports.

mod export;
mod format;
mod reader;
mod recorder;
mod replay;
mod survey;
mod table;
mod writer;

pub use export::Export;
pub use format::{BagError, MAX_RECORD_BYTES};
pub(crate) use reader::Reader;
pub use recorder::{Recorder, RecorderStatus};
pub use replay::{Replay, Replayed};
pub use survey::Recording;
pub use table::Table;
pub use writer::Writer;

#[cfg(test)]
mod tests;
