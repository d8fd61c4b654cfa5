//! MADS's bags as recordings.

use std::path::PathBuf;

use super::{FileRequest, Reader, RecordingError};
use crate::bag::{self, BagError, Ending};
use crate::wire::Message;

struct BagReader {
    path: PathBuf,
    records: bag::Reader,
    /// A killed recorder mostly leaves whole records, in which reading finds nothing wrong.
    checks_ending: bool,
    warnings: Vec<String>,
}

pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let mut records = bag::Reader::open(request.path)?;
    let positions = request.part.positions();
    let checks_ending = positions.is_none();
    if let Some(bytes) = positions {
        records.restrict(bytes);
    }
    Ok(Box::new(BagReader {
        path: request.path.to_owned(),
        records,
        checks_ending,
        warnings: Vec::new(),
    }))
}

impl Reader for BagReader {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        let messages = self.records.next_few()?;
        let damage = self.records.take_warnings();
        self.checks_ending &= damage.is_empty();
        self.warnings.extend(damage);
        if !messages.is_empty() {
            return Ok(Some(messages));
        }
        if std::mem::take(&mut self.checks_ending) {
            self.warnings.extend(Ending::warning_for(&self.path));
        }
        Ok(None)
    }

    fn progress(&self) -> f64 {
        self.records.progress()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    fn position(&self) -> Option<u64> {
        Some(self.records.position())
    }
}

impl From<BagError> for RecordingError {
    fn from(error: BagError) -> Self {
        Self::Unreadable(error.to_string())
    }
}
