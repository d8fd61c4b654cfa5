//! Where a table goes.

use std::io::{self, Write};
use std::path::Path;

use crate::file::{self, Access, IfExists, NewFile};

pub(super) enum Output {
    File(NewFile),
    Stream(Box<dyn Write + Send>),
}

impl Output {
    /// Also tells whether it is a terminal.
    pub(super) fn create(path: &Path, if_exists: IfExists) -> io::Result<(Self, bool)> {
        if has_extension(path, "bag") || has_extension(path, "mcap") {
            return Err(io::Error::other(
                "that is the name of a recording; use .csv or .parquet",
            ));
        }
        Ok(match file::open_stream(path)? {
            Some((stream, is_terminal)) => (Self::Stream(stream), is_terminal),
            None => (
                Self::File(NewFile::create(path, if_exists, Access::Usual)?),
                false,
            ),
        })
    }

    /// Adds whole rows, which a reader sees at once. A file gets all of them or none.
    pub(super) fn append(&mut self, rows: &[u8]) -> io::Result<()> {
        match self {
            Self::File(file) => file.append(rows),
            Self::Stream(stream) => stream.write_all(rows).and_then(|()| stream.flush()),
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self {
            Self::File(file) => file.finish(),
            Self::Stream(mut stream) => stream.flush(),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file) => file,
            Self::Stream(stream) => stream,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

pub(super) fn is_parquet(path: &Path) -> bool {
    has_extension(path, "parquet")
}

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
}
