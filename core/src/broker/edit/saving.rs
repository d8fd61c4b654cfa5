//! Reads and replaces the settings file for an editor, and keeps copies of what it replaces.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::file::{self, Access, IfExists};
use crate::settings::{MAX_FILE_BYTES, Settings, Tag};

pub(super) enum NotSaved {
    /// The file holds this by now.
    Conflict(Vec<u8>),
    Failed(String),
}

/// The file's bytes, whether or not they are TOML.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if !found.is_file() || found.len() > MAX_FILE_BYTES as u64 {
        return Err(io::Error::other("it is not a regular file of up to 4 MiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_FILE_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// An empty `base` replaces any version, as in MADS.
pub(super) fn put(
    path: &Path,
    base: &[u8],
    text: &[u8],
    backups: usize,
    now: Timestamp,
) -> Result<(), NotSaved> {
    let failed = NotSaved::Failed;
    if text.len() > MAX_FILE_BYTES {
        return Err(failed(format!(
            "file too large ({} bytes, limit {MAX_FILE_BYTES})",
            text.len()
        )));
    }
    let toml =
        str::from_utf8(text).map_err(|_| failed("not valid TOML: it is not UTF-8".into()))?;
    Settings::parse(toml).map_err(|error| failed(format!("not valid TOML: {error}")))?;
    let replace = || {
        match read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(failed(format!("cannot read the settings file: {error}"))),
            Ok(old) if !base.is_empty() && base != Tag::of(&old).to_string().as_bytes() => {
                return Err(NotSaved::Conflict(old));
            }
            Ok(old) => back_up(path, &old, backups, now).map_err(|error| {
                failed(format!(
                    "cannot write a backup beside {}: {error}",
                    path.display()
                ))
            })?,
        }
        Ok(text.to_vec())
    };
    file::update(path, replace)
        .map_err(|error| failed(format!("cannot replace the settings file: {error}")))?
}

/// Settings hold passwords, so a copy is private.
fn back_up(path: &Path, contents: &[u8], most: usize, now: Timestamp) -> io::Result<()> {
    let mut kept = backups_of(path)?;
    let stamp = now.strftime("%Y%m%d-%H%M%S").to_string();
    kept.sort();
    let number = kept
        .iter()
        .rev()
        .find(|(at, ..)| *at == stamp)
        .map(|(_, last, _)| last + 1);
    let suffix = number
        .map(|number| format!("-{number}"))
        .unwrap_or_default();
    file::write(
        &path.with_added_extension(format!("{stamp}{suffix}.bak")),
        contents,
        IfExists::Refuse,
        Access::Private,
    )?;
    let excess = (kept.len() + 1).saturating_sub(most);
    kept.iter()
        .take(excess)
        .try_for_each(|(.., old)| fs::remove_file(old))
}

/// Each with its time, and its number within that second.
fn backups_of(path: &Path) -> io::Result<Vec<(String, u64, PathBuf)>> {
    let path = std::path::absolute(path)?;
    let start = format!(
        "{}.",
        path.file_name().unwrap_or_default().to_string_lossy()
    );
    let parse = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let (stamp, rest) = name
            .strip_prefix(&start)?
            .strip_suffix(".bak")?
            .split_at_checked(15)?;
        jiff::civil::DateTime::strptime("%Y%m%d-%H%M%S", stamp).ok()?;
        let number = if rest.is_empty() {
            0
        } else {
            rest.strip_prefix('-')?.parse::<u32>().ok()?
        };
        Some((stamp.to_owned(), number.into(), entry.path()))
    };
    Ok(fs::read_dir(path.parent().unwrap_or(&path))?
        .flatten()
        .filter_map(parse)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn six_saves_in_a_second_keep_the_last_three_texts_and_touch_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mads.ini");
        let now = "2026-01-02T03:04:05Z".parse().unwrap();
        fs::write(&path, "n = 0").unwrap();
        fs::write(folder.path().join("mads.ini.by-hand-in-june.bak"), "mine").unwrap();
        for n in 1..=6 {
            assert!(put(&path, b"", format!("n = {n}").as_bytes(), 3, now).is_ok());
        }
        let entries = fs::read_dir(&folder).unwrap().flatten();
        let mut files = Vec::from_iter(entries.map(|it| {
            format!(
                "{}: {}",
                it.file_name().display(),
                fs::read_to_string(it.path()).unwrap()
            )
        }));
        files.sort();
        let expected = [
            "mads.ini.20260102-030405-3.bak: n = 3",
            "mads.ini.20260102-030405-4.bak: n = 4",
            "mads.ini.20260102-030405-5.bak: n = 5",
            "mads.ini.by-hand-in-june.bak: mine",
            "mads.ini: n = 6",
        ];
        assert_eq!(files, expected);
    }
}
