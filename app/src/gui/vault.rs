//! Keeps a settings file's unsaved draft and its earlier versions, away from the user's folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use mads_core::file::{self, Access, IfExists};
use serde::{Deserialize, Serialize};

/// The version of the files' format.
const VERSION: u64 = 1;
const MAX_VERSIONS: usize = 30;
const DRAFT: &str = "draft.json";

/// A text of a settings file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    version: u64,
    /// The settings file, for whoever looks through the folder.
    file: String,
    /// When it was kept, in seconds since the Unix epoch.
    pub time: f64,
    pub text: String,
    /// For a draft, the saved text that it was made from.
    #[serde(default)]
    pub base: String,
}

/// The folder for one settings file.
#[derive(Clone, Debug)]
pub struct Vault {
    folder: PathBuf,
    file: String,
}

impl Vault {
    pub fn new(preferences: &Path, settings: &Path) -> Self {
        let file: String = settings
            .canonicalize()
            .unwrap_or(settings.into())
            .to_string_lossy()
            .into();
        // FNV-1a: unlike the standard library's hash, it is the same in every release.
        let hash: u64 = file.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        Self {
            folder: preferences.join("files").join(format!("{hash:016x}")),
            file,
        }
    }

    pub fn draft(&self) -> Option<Snapshot> {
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
    pub fn versions(&self) -> Vec<Snapshot> {
        self.version_files()
            .iter()
            .filter_map(|path| read(path))
            .collect()
    }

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
        let number = ((mads_core::now() * 1e6) as u64).max(latest.saturating_add(1));
        self.write(&format!("saved-{number:020}.json"), text, String::new())?;
        self.version_files()
            .iter()
            .skip(MAX_VERSIONS)
            .try_for_each(fs::remove_file)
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
        let mut folder = fs::DirBuilder::new();
        // Settings hold passwords.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        let snapshot = Snapshot {
            version: VERSION,
            file: self.file.clone(),
            time: mads_core::now(),
            text,
            base,
        };
        file::write(
            &self.folder.join(name),
            &serde_json::to_vec(&snapshot)?,
            IfExists::Replace,
            Access::Private,
        )
    }
}

fn read(path: &Path) -> Option<Snapshot> {
    serde_json::from_slice(&fs::read(path).ok()?)
        .ok()
        .filter(|snapshot: &Snapshot| snapshot.version <= VERSION)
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
        let draft = Vault::new(preferences.path(), Path::new("/srv/rig/mads.ini"))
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
        let vault = Vault::new(preferences.path(), Path::new("mads.ini"));
        (0..MAX_VERSIONS + 2).for_each(|number| vault.add_version(number.to_string()).unwrap());
        let texts: Vec<_> = vault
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
