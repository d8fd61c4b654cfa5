//! Keeps a settings file's unsaved draft and its earlier versions, away from the user's folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::file::{self, JsonFormat, Owner, Unusable};

const FORMAT: JsonFormat = JsonFormat::new("a stored text of the settings", 1);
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

    /// The edits that were not saved, if there are any.
    pub fn draft(&self) -> Result<Option<StoredText>, Unusable> {
        read(&self.folder.join(DRAFT))
    }

    /// Keeps a base and a draft, or removes them.
    pub fn set_draft(&self, draft: Option<(String, String)>) -> io::Result<()> {
        match draft {
            Some((base, text)) => self.write(DRAFT, text, base),
            // One that cannot be used was reported when the file was opened, and stays.
            None if matches!(self.draft(), Ok(Some(_))) => fs::remove_file(self.folder.join(DRAFT)),
            None => Ok(()),
        }
    }

    /// The latest first. Those that cannot be used stay in the folder.
    pub fn versions(&self) -> Vec<StoredText> {
        self.version_files()
            .iter()
            .filter_map(|path| read(path).ok()?)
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
            .filter(|path| read(path).is_ok())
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
        match other.draft()? {
            None => Ok(()),
            Some(draft) if self.draft()?.is_some() => self.add_version(draft.text),
            Some(draft) => self.write(DRAFT, draft.text, draft.base),
        }
    }

    fn version_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let is_version = |entry: &fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.starts_with("saved-") && name.ends_with(".json")
        };
        let mut paths = Vec::from_iter(entries.filter(is_version).map(|entry| entry.path()));
        paths.sort_by(|a, b| b.cmp(a));
        paths
    }

    fn write(&self, name: &str, text: String, base: String) -> io::Result<()> {
        let stored = StoredText {
            version: FORMAT.version,
            file: self.file.clone(),
            time: crate::now(),
            text,
            base,
        };
        FORMAT.store(&self.folder.join(name), Owner::Program, &stored)
    }
}

fn read(path: &Path) -> Result<Option<StoredText>, Unusable> {
    FORMAT.load(path, Owner::Program)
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
            .unwrap()
            .unwrap();
        assert_eq!(
            (&*draft.base, &*draft.text, draft.time),
            ("[a]\r\n", "[a]\r\nx = 'è'\r\n", 1_798_000_000.5)
        );
    }

    #[test]
    fn what_cannot_be_used_is_neither_replaced_nor_removed() {
        let preferences = tempfile::tempdir().unwrap();
        let store = DraftStore::new(preferences.path(), Path::new("mads.ini"));
        let path = |name: &str| store.folder().join(name);
        let edits = || Some((String::new(), "[a]".to_owned()));
        let newer = r#"{"version":2}"#;
        fs::create_dir_all(store.folder()).unwrap();
        for name in [DRAFT, "saved-0.json"] {
            fs::write(path(name), newer).unwrap();
        }
        assert!(store.draft().unwrap_err().to_string().contains("newer"));
        assert!(store.set_draft(edits()).is_err());
        store.set_draft(None).unwrap();
        (0..=MAX_VERSIONS).for_each(|_| store.add_version(String::new()).unwrap());
        for name in [DRAFT, "saved-0.json"] {
            assert_eq!(fs::read_to_string(path(name)).unwrap(), newer);
        }

        fs::write(path(DRAFT), "{\"text\": \"[mine").unwrap();
        assert!(store.draft().unwrap_err().to_string().contains("damaged"));
        store.set_draft(edits()).unwrap();
        assert!(fs::read(path("draft.damaged")).unwrap().ends_with(b"[mine"));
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
