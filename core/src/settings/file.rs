//! The settings file on disk.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use super::syntax::line_at;
use super::{MAX_FILE_BYTES, Settings, SyntaxError, Tag};

/// Why a settings file cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum LoadError {
    #[error("{} does not exist", .path.display())]
    Missing { path: PathBuf },
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is not a regular file", .path.display())]
    NotAFile { path: PathBuf },
    #[error("{} is larger than {} MiB", .path.display(), MAX_FILE_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{}, line {line}: not UTF-8: save it as UTF-8", .path.display())]
    NotUtf8 { path: PathBuf, line: usize },
    #[error("{} is empty", .path.display())]
    Empty { path: PathBuf },
    #[error("{}, {error}", .path.display())]
    Syntax {
        path: PathBuf,
        error: SyntaxError,
        version: Tag,
    },
}

impl Settings {
    /// Reads a file that is fit to be served. An empty one is not: editors leave it so in mid-save.
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        Self::from_file(path, read_text(path)?)
    }

    pub(super) fn from_file(path: &Path, text: String) -> Result<Self, LoadError> {
        let path = path.to_owned();
        let version = Tag::of(&text);
        match Self::parse(text) {
            Ok(settings) if settings.is_blank() => Err(LoadError::Empty { path }),
            parsed => parsed.map_err(|error| LoadError::Syntax {
                path,
                error,
                version,
            }),
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.body().trim().is_empty()
    }
}

/// A file's text, whether or not it is TOML.
pub fn read_text(path: &Path) -> Result<String, LoadError> {
    let path: PathBuf = path.to_owned();
    // Opening a pipe would wait for ever.
    if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(LoadError::NotAFile { path });
    }
    let mut bytes: Vec<u8> = Vec::new();
    let limit: u64 = MAX_FILE_BYTES as u64 + 1;
    match File::open(&path).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(LoadError::Missing { path }),
        Err(cause) => Err(LoadError::Unreadable { path, cause }),
        Ok(length) if length > MAX_FILE_BYTES => Err(LoadError::TooLarge { path }),
        Ok(_) => String::from_utf8(bytes).map_err(|error| {
            let line: usize = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            LoadError::NotUtf8 { path, line }
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_served_is_refused_with_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mads.ini");
        assert!(matches!(
            Settings::read(&path),
            Err(LoadError::Missing { .. })
        ));
        assert!(matches!(
            Settings::read(folder.path()),
            Err(LoadError::NotAFile { .. })
        ));
        let cases: [(&[u8], &str); 5] = [
            (b"\xef\xbb\xbf\r\n", "is empty"),
            (b"\xff\xfe[\0a\0]\0", "line 1: not UTF-8"),
            (b"[a]\n# velocit\xe0\n", "line 2: not UTF-8"),
            (b"[a]\n[a]\n", "line 2: this name is used twice"),
            (&[b'#'; MAX_FILE_BYTES + 1], "larger than 4 MiB"),
        ];
        for (bytes, cause) in cases {
            fs::write(&path, bytes).unwrap();
            let error = Settings::read(&path).unwrap_err().to_string();
            assert!(
                error.contains(cause) && error.contains("mads.ini"),
                "{error}"
            );
        }
    }
}
