//! Keeps a settings file's unsaved draft and its earlier versions, away from the user's folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::file::{self, Access, IfExists};

/// The version of the files' format.
const VERSION: u64 = 1;
const MAX_VERSIONS: usize = 30;
const DRAFT: &str = "draft.json";

/// A text of a settings file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredText {
    version: u64,
    /// The settings file, for whoever looks through the folder.
    file: String,
    /// When it was kept, in seconds since the Unix epoch.
    pub time: f64,
    /// The whole file.
    pub text: String,
    /// For a draft, the saved text that it was made from.
    #[serde(default)]
    pub base: String,
}

/// The folder for one settings file.
#[derive(Clone, Debug)]
pub struct DraftStore {
    folder: PathBuf,
    file: String,
}

impl DraftStore {
    /// For that settings file, under the folder of the preferences.
    pub fn new(preferences: &Path, settings: &Path) -> Self {
        let file: String = settings
            .canonicalize()
            .unwrap_or(settings.into())
            .to_string_lossy()
            .into();
        Self {
            folder: preferences
                .join("files")
                .join(super::Tag::of(&file).to_string()),
            file,
        }
    }

    /// Where all is kept that belongs to this file's network. It may not exist yet.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the window's broker keeps what it knows of this file's agents.
    pub fn history_path(&self) -> PathBuf {
        self.folder.join("agents.json")
    }

    /// The edits that were not saved, if there are any.
    pub fn draft(&self) -> Option<StoredText> {
        read(&self.folder.join(DRAFT))
    }

    /// Keeps a base and a draft, or removes them.
    pub fn set_draft(&self, draft: Option<(String, String)>) -> io::Result<()> {
        match draft {
            Some((base, text)) => self.write(DRAFT, text, base),
            None if self.draft().is_some() => fs::remove_file(self.folder.join(DRAFT)),
            None => Ok(()),
        }
    }

    /// The latest first.
    pub fn versions(&self) -> Vec<StoredText> {
        self.version_files()
            .iter()
            .filter_map(|path| read(path))
            .collect()
    }

    /// Keeps a text that a save has replaced, and drops the oldest past 30.
    pub fn add_version(&self, text: String) -> io::Result<()> {
        // The names give the order, which must hold after the clock was set back.
        let number_of = |path: &PathBuf| {
            path.file_stem()?
                .to_str()?
                .strip_prefix("saved-")?
                .parse::<u64>()
                .ok()
        };
        let latest = self.version_files().iter().find_map(number_of).unwrap_or(0);
        let number = ((crate::now() * 1e6) as u64).max(latest.saturating_add(1));
        self.write(&format!("saved-{number:020}.json"), text, String::new())?;
        self.version_files()
            .iter()
            .skip(MAX_VERSIONS)
            .try_for_each(fs::remove_file)
    }

    /// Copies what another store has. If both have a draft, the other's becomes an earlier version.
    pub fn take_in(&self, other: &Self) -> io::Result<()> {
        for path in other.version_files() {
            file::create_private_folder(&self.folder)?;
            fs::copy(
                &path,
                self.folder.join(path.file_name().unwrap_or_default()),
            )?;
        }
        match other.draft() {
            None => Ok(()),
            Some(draft) if self.draft().is_some() => self.add_version(draft.text),
            Some(draft) => self.write(DRAFT, draft.text, draft.base),
        }
    }

    fn version_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let saved =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("saved-"));
        let mut paths: Vec<PathBuf> = saved.map(|entry| entry.path()).collect();
        paths.sort_by(|a, b| b.cmp(a));
        paths
    }

    fn write(&self, name: &str, text: String, base: String) -> io::Result<()> {
        // Settings hold passwords.
        file::create_private_folder(&self.folder)?;
        let stored = StoredText {
            version: VERSION,
            file: self.file.clone(),
            time: crate::now(),
            text,
            base,
        };
        file::write(
            &self.folder.join(name),
            &serde_json::to_vec(&stored)?,
            IfExists::Replace,
            Access::Private,
        )
    }
}

fn read(path: &Path) -> Option<StoredText> {
    serde_json::from_slice(&fs::read(path).ok()?)
        .ok()
        .filter(|stored: &StoredText| stored.version <= VERSION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole_from_where_it_was_kept() {
        let preferences = tempfile::tempdir().unwrap();
        let folder = preferences.path().join("files/d4776bef7c969624");
        fs::create_dir_all(&folder).unwrap();
        fs::write(
            folder.join("draft.json"),
            include_str!("../../../tests/fixtures/draft-v1.json"),
        )
        .unwrap();
        let draft = DraftStore::new(preferences.path(), Path::new("/srv/rig/mads.ini"))
            .draft()
            .unwrap();
        assert_eq!(
            (&*draft.base, &*draft.text, draft.time),
            ("[a]\r\n", "[a]\r\nx = 'è'\r\n", 1_798_000_000.5)
        );
    }

    #[test]
    fn only_the_latest_versions_stay() {
        let preferences = tempfile::tempdir().unwrap();
        let store = DraftStore::new(preferences.path(), Path::new("mads.ini"));
        (0..MAX_VERSIONS + 2).for_each(|number| store.add_version(number.to_string()).unwrap());
        let texts: Vec<_> = store
            .versions()
            .into_iter()
            .map(|version| version.text)
            .collect();
        assert_eq!(
            (texts.len(), &*texts[0], &*texts[MAX_VERSIONS - 1]),
            (MAX_VERSIONS, "31", "2")
        );
    }
}
