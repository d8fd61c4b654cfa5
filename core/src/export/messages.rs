//! Whole messages in a file, which is a bag or MCAP as its name says.

use std::io;
use std::path::{Path, PathBuf};

use super::mcap::McapWriter;
use crate::bag::{Admission, BagError, Writer};
use crate::file::IfExists;
use crate::wire::Message;

/// A recording that is being written, whose errors name its file. Dropping it leaves no file,
/// unless it is live.
pub struct MessageFile(Kind);

enum Kind {
    Bag(Box<Writer>),
    Mcap(Box<McapWriter>, PathBuf),
}

impl MessageFile {
    /// Whether a name ends in `.bag` or `.mcap`.
    pub fn is_meant(path: &Path) -> bool {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("bag"))
            || Self::is_mcap(path)
    }

    /// Whether it ends in `.mcap`. Such a file saves its messages some seconds late.
    pub fn is_mcap(path: &Path) -> bool {
        McapWriter::is_meant(path)
    }

    /// For what these subscriptions bring. A live file appears at once, and any other when it is
    /// finished.
    pub fn create(
        path: &Path,
        if_exists: IfExists,
        topics: &[String],
        is_live: bool,
    ) -> io::Result<Self> {
        if Self::is_mcap(path) {
            return Ok(Self(Kind::Mcap(
                Box::new(
                    McapWriter::create(path, if_exists, topics, is_live)
                        .map_err(|it| naming(path, it))?,
                ),
                path.to_owned(),
            )));
        }
        let mut writer = Writer::create(path, if_exists, topics).map_err(as_io)?;
        if is_live {
            writer.publish().map_err(as_io)?;
        }
        Ok(Self(Kind::Bag(Box::new(writer))))
    }

    /// Call it now and then even with no messages. Returns whether all would survive a killed
    /// program.
    pub fn write(&mut self, messages: &[Message]) -> io::Result<bool> {
        match &mut self.0 {
            Kind::Bag(writer) => writer.write(messages).map(|()| true).map_err(as_io),
            Kind::Mcap(writer, path) => writer.write(messages).map_err(|it| naming(path, it)),
        }
    }

    /// What it takes, and what it has had to leave out.
    pub fn admission(&self) -> &Admission {
        match &self.0 {
            Kind::Bag(writer) => writer.admission(),
            Kind::Mcap(writer, _) => writer.admission(),
        }
    }

    /// How many messages it has.
    pub fn count(&self) -> u64 {
        match &self.0 {
            Kind::Bag(writer) => writer.count(),
            Kind::Mcap(writer, _) => writer.count(),
        }
    }

    /// Completes the file, and gives that number.
    pub fn finish(self) -> io::Result<u64> {
        let count = self.count();
        match self.0 {
            Kind::Bag(writer) => writer.finish().map_err(as_io)?,
            Kind::Mcap(writer, path) => writer.finish().map_err(|it| naming(&path, it))?,
        }
        Ok(count)
    }
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(
        error.kind(),
        format!("cannot write {}: {error}", path.display()),
    )
}

fn as_io(error: BagError) -> io::Error {
    io::Error::new(
        if matches!(error, BagError::Exists { .. }) {
            io::ErrorKind::AlreadyExists
        } else {
            io::ErrorKind::Other
        },
        error,
    )
}
