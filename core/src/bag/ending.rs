//! Whether a recording was brought to its end.

use std::path::Path;

use super::{BagError, Reader};
use crate::file;

/// How a recording ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its recorder has closed it with an index.
    Finished,
    /// One of our programs is still adding to it.
    BeingWritten,
    /// Its recorder was killed, or lost its disk or its power.
    Cut,
}

impl Ending {
    /// It reads only the two ends of the file.
    pub fn of(path: &Path) -> Result<Self, BagError> {
        // In this order, a file that is being finished just now is not taken for a cut one.
        let is_being_written = file::is_being_written(path);
        Ok(if Reader::open(path)?.has_footer {
            Self::Finished
        } else if is_being_written {
            Self::BeingWritten
        } else {
            Self::Cut
        })
    }

    /// What to tell somebody who reads a recording that was cut.
    pub fn warning_for(path: &Path) -> Option<String> {
        let is_cut = matches!(Self::of(path), Ok(Self::Cut));
        is_cut.then(|| {
            format!(
                "{} was not finished by its recorder, so it may be cut short. Its messages are whole.",
                path.display()
            )
        })
    }
}
