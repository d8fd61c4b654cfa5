//! Stored messages of any format, behind one trait. Each format has a folder, and only `location`
//! chooses among them.

mod bag;
mod csv;
mod files;
mod journal;
mod lines;
mod location;
mod mcap;
mod mongo;
mod parquet;
mod part;
mod sorting;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

pub use location::{DateOrder, DecimalMark, Location, Options};
pub use mongo::{Database, LoggerDatabase, StoredRun};
pub use part::{Part, Shortcut, Span};
pub use survey::Survey;

use self::files::FileRequest;
use crate::Cancel;
use crate::wire::Message;

/// About how many bytes of messages a batch has, so that a reader holds little at a time.
pub(crate) const BATCH_BYTES: usize = 256 << 10;

/// Messages that are stored: in files, in a database, or by a broker. Making one does no I/O.
pub trait Recording: Debug + Send + Sync {
    /// Begins to read a part, in order of arrival. It may give more than the part, which is then
    /// left out by the caller, but never less. This and the reader may wait, until `cancel`.
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError>;

    /// A text that differs after any change to the messages. With none, nothing that is worked out
    /// from them is kept for the next time.
    fn version(&self) -> Option<String> {
        None
    }

    /// The times of arrival at which it is known to have missed messages.
    fn outages(&self) -> Vec<Range<f64>> {
        Vec::new()
    }

    /// The recordings that it is made of, if it is several.
    fn members(&self) -> Result<Vec<Arc<dyn Recording>>, RecordingError> {
        Ok(Vec::new())
    }
}

/// One reading of a recording. It stays on the thread that began it.
pub trait Reader {
    /// The next messages, undecoded, for any thread to decode. A batch may be empty. `None` is the
    /// end, and means that nothing is missing: a reader that cannot go on gives an error.
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError>;

    /// The share that has been read, from 0 to 1.
    fn progress(&self) -> f64;

    /// What the user should know since the last call, such as damage that was passed over.
    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Where the next batch begins, if the format can begin there: see [`Part::positions`].
    /// Positions grow, and mean something only to the format.
    fn position(&self) -> Option<u64> {
        None
    }
}

/// Why a recording cannot be read. Its text names the recording, and never has a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordingError {
    /// It is missing, damaged, out of reach, or not what its name says.
    #[error("{0}")]
    Unreadable(String),
    /// It has dates that [`Options::dates`] must settle.
    #[error(
        "{recording} has dates such as {example}, which could be read in several ways. Settle that with --dates day-first, {}",
        if *could_begin_with_year { "--dates month-first or --dates year-first" } else { "or --dates month-first" }
    )]
    AmbiguousDates {
        /// Its name.
        recording: String,
        /// As it is written there.
        example: String,
        /// Whether [`DateOrder::YearFirst`] is one of the ways.
        could_begin_with_year: bool,
    },
    /// It has numbers that [`Options::decimal`] must settle.
    #[error(
        "{recording} has numbers such as {example}, whose comma could be before a fraction or between thousands. Settle that with --decimal comma or --decimal point"
    )]
    AmbiguousNumbers {
        /// Its name.
        recording: String,
        /// As it is written there.
        example: String,
    },
}

impl RecordingError {
    /// "cannot read `name`: `cause`".
    pub fn reading(name: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Self::Unreadable(format!("cannot read {name}: {cause}"))
    }
}
