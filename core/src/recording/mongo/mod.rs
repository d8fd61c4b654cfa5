//! What MADS's logger, or SimCES's LogWriter, has stored in MongoDB. It is only ever read.

mod address;
#[cfg(feature = "mongodb")]
mod driver;
mod loggers;

pub use address::Database;
pub use loggers::LoggerDatabase;

use super::{Part, Reader, Recording, RecordingError};
use crate::Cancel;

/// A run in a LogWriter's database.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredRun {
    /// What [`Database::simulation`] takes.
    pub id: String,
    /// Empty if it has none.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// When its first message was sent.
    pub started_at: Option<f64>,
    /// How many it has had.
    pub epochs: Option<i64>,
}

impl Database {
    /// Its runs, the latest first. There are none unless it is a LogWriter's.
    pub fn runs(&self, cancel: &Cancel) -> Result<Vec<StoredRun>, RecordingError> {
        driver::runs(self, cancel).map_err(|cause| RecordingError::reading(self, cause))
    }
}

impl Recording for Database {
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        driver::read(self, part, cancel).map_err(|cause| RecordingError::reading(self, cause))
    }
}

#[cfg(not(feature = "mongodb"))]
mod driver {
    use super::{Cancel, Database, Part, Reader, StoredRun};

    const MISSING: &str =
        "this program was built without MongoDB: build it with --features mongodb";

    pub(super) fn runs(_: &Database, _: &Cancel) -> Result<Vec<StoredRun>, &'static str> {
        Err(MISSING)
    }

    pub(super) fn read(
        _: &Database,
        _: &Part,
        _: &Cancel,
    ) -> Result<Box<dyn Reader>, &'static str> {
        Err(MISSING)
    }
}
