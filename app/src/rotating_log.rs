//! A log that only its owner can read, in a few small files.

use std::fs::File;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use mads_core::file;

pub const FILE_BYTES: usize = 1 << 20;
pub const OLDER_FILES: usize = 3;

pub struct RotatingLog(FileRotate<AppendCount>);

impl RotatingLog {
    /// Goes on at the end of that file.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Self::try_open(path).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn write(&mut self, text: &str) {
        // A log that cannot be written has nowhere to say so.
        let _ = self.0.write_all(text.as_bytes());
    }

    fn try_open(path: &Path) -> io::Result<Self> {
        let path: PathBuf = std::path::absolute(path)?;
        let mut options = File::options();
        options.create(true).append(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);

        // FileRotate panics on a folder that it cannot make, and hides a file that it cannot open.
        path.parent().map_or(Ok(()), file::create_private_folder)?;
        if path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        options.open(&path)?;
        let mut files = FileRotate::new(
            &path,
            AppendCount::new(OLDER_FILES),
            ContentLimit::BytesSurpassed(FILE_BYTES),
            Compression::None,
            Some(options),
        );
        for existing in files.log_paths().iter().chain([&path]) {
            // Some file systems have no permissions.
            let _ = file::make_private(existing);
        }
        Ok(Self(files))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt as _;

    use super::*;

    #[test]
    fn every_file_is_private_also_those_that_were_not() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.log", "a.log.1"] {
            let path = folder.path().join(name);
            fs::write(&path, "earlier\n").unwrap();
            fs::set_permissions(path, Permissions::from_mode(0o644)).unwrap();
        }
        let mut log = RotatingLog::open(&folder.path().join("a.log")).unwrap();
        log.write(&"x".repeat(FILE_BYTES));
        log.write("later\n");
        for (name, start) in [
            ("a.log", "later"),
            ("a.log.1", "earlier\nx"),
            ("a.log.2", "earlier"),
        ] {
            let path = folder.path().join(name);
            assert!(fs::read_to_string(&path).unwrap().starts_with(start));
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
    }
}
