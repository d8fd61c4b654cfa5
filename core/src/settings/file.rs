//! The settings file on disk.

use std::fs::{self, File};
use std::io::{self, Read as _, Write as _};
use std::path::{Path, PathBuf};

use super::syntax::line_at;
use super::{Settings, SyntaxError};

/// The largest settings file that is read.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// Why a settings file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
    #[error("{} is saved as UTF-16, from line 1 on: save it as UTF-8", .path.display())]
    Utf16 { path: PathBuf },
    #[error("{}, line {line}: not UTF-8 (Latin-1, perhaps): save it as UTF-8", .path.display())]
    NotUtf8 { path: PathBuf, line: usize },
    #[error("{} is empty", .path.display())]
    Empty { path: PathBuf },
    #[error("{}, {error}", .path.display())]
    Syntax { path: PathBuf, error: SyntaxError },
}

impl Settings {
    /// Reads a file that is fit to be served. An empty one is not: editors leave it so in mid-save.
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        Self::from_file(path, read_text(path)?)
    }

    pub(super) fn from_file(path: &Path, text: String) -> Result<Self, LoadError> {
        let path: PathBuf = path.to_owned();
        if is_blank(&text) {
            return Err(LoadError::Empty { path });
        }
        Self::parse(text).map_err(|error| LoadError::Syntax { path, error })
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
        Ok(_) if is_utf16(&bytes) => Err(LoadError::Utf16 { path }),
        Ok(_) => String::from_utf8(bytes).map_err(|error| {
            let line: usize = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            LoadError::NotUtf8 { path, line }
        }),
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, ..] | [0, 1..=255, ..]
    )
}

/// Replaces a file in one step, so that a crash or a full disk leaves it as it was. Its
/// permissions stay, and a symbolic link is followed rather than replaced.
pub fn save_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let (mut file, target) = replacement_for(path)?;
    file.as_file_mut().write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(&target).map_err(|failure| failure.error)?;
    Ok(())
}

/// An empty file with the owner and mode of the one at `path`, and the place to rename it to.
pub(crate) fn replacement_for(path: &Path) -> io::Result<(tempfile::NamedTempFile, PathBuf)> {
    let target: PathBuf = link_target(path)?;
    let existing: Option<fs::Metadata> = fs::metadata(&target).ok();
    // Renaming needs only the folder's permission, and would go through.
    if (existing.as_ref()).is_some_and(|metadata| metadata.permissions().readonly()) {
        let kind = io::ErrorKind::PermissionDenied;
        return Err(io::Error::new(kind, "the file is read-only"));
    }
    let folder: &Path = target.parent().unwrap_or(Path::new("."));
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let file = (tempfile::Builder::new().prefix(".mads-save-")).make_in(folder, create)?;
    if let Some(metadata) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt as _, fchown};
            // Only root can give a file away; others keep at least the group.
            let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()))
                .or_else(|_| fchown(file.as_file(), None, Some(metadata.gid())));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    Ok((file, target))
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

/// Where a path leads, even if nothing is there yet.
pub(super) fn link_target(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path: PathBuf = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.parent().unwrap_or(Path::new("")).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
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
        let cases: [(&[u8], &str); 6] = [
            (b"\xef\xbb\xbf\r\n", "is empty"),
            (b"\xff\xfe[\0a\0]\0", "UTF-16"),
            (b"[\0a\0]\0", "UTF-16"),
            (b"[a]\n# velocit\xe0\n", "line 2: not UTF-8"),
            (b"[a]\n[a]\n", "line 2: duplicate key"),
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

    #[test]
    #[cfg(unix)]
    fn saving_follows_links_and_respects_permissions() {
        use std::os::unix::fs::PermissionsExt as _;
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink("real", &link).unwrap();

        save_atomically(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(
            fs::metadata(&real).unwrap().permissions().mode() & 0o777,
            0o640
        );

        fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
        assert!(save_atomically(&link, b"newer").is_err());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
