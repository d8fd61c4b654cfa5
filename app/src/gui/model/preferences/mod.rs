//! What the window remembers between runs, in `studio.json`.

mod choices;
mod trials;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use choices::{RunChoices, SavedMessage};
use eframe::egui::{Context, ThemePreference};
use mads_core::broker::Encryption;
use mads_core::file::{self, Owner};
use mads_core::keys::KeyFolder;
use mads_core::settings::Prefix;
use mads_core::source::Identity;
use mads_core::store::DEFAULT_BUDGET_BYTES;
use mads_core::wire::Format;
use serde::{Deserialize, Serialize};
pub use trials::TrialsMemory;

use crate::gui::desktop::size;
use crate::preferences::{FILE_NAME, FORMAT};

const MAX_CONNECTIONS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u64,
    pub theme: ThemeChoice,
    /// Kept as JSON, so that a layout which cannot be read costs nothing else.
    pub layout: serde_json::Value,
    /// The latest first. None is ever dropped, since it may be what keeps a network encrypted.
    pub files: Vec<FileMemory>,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<SavedConnection>,
    /// The key of each network that has answered. All else that is kept of it is under that key:
    /// its settings file, or the address by which it was first reached, or one made for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub networks: BTreeMap<Identity, String>,
    /// The key of the network that each address last led to, or that a recording was taken for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reached: BTreeMap<String, String>,
    /// The plots last shown with each network or recording.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub plots: BTreeMap<String, serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_mib: Option<usize>,
    /// The settings file that was being served last, unless the user has left it since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reopens: Option<PathBuf>,
    /// The address that was being watched last, if that was later, and the user has not left it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconnects: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<WindowMemory>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<SavedMessage>,
    /// The keys of the problems that are silenced, for each network.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub silenced: BTreeMap<String, BTreeSet<String>>,
    /// For the address of each exchange that announces runs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub runs: BTreeMap<String, RunChoices>,
    /// What the controls of each network have last sent. Kept as JSON, as the plots are.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sent: BTreeMap<String, serde_json::Value>,
    /// For each network.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub trials: BTreeMap<String, TrialsMemory>,
    /// For each network or recording whose signals are not in the window's own file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signal_files: BTreeMap<String, PathBuf>,
    /// The networks whose brokers are not to get the signals that the window has kept for them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unshared: BTreeSet<String>,
    /// When the user last looked at each network, in seconds since the Unix epoch.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub looked: BTreeMap<String, f64>,
    /// Recordings that the window made, each with its network's key in `plots`. The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recorded: Vec<(PathBuf, String)>,
    /// Recordings that a window has begun, and has not ended.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unfinished: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowMemory {
    /// Its size while it is not maximised.
    pub size: [f32; 2],
    pub is_maximised: bool,
}

/// How to connect to somebody else's broker, or to an exchange.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedConnection {
    /// It never has a password in it.
    pub address: String,
    /// Whether the system's key store has the password.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_password_stored: bool,
    pub keys: Option<ClientKeys>,
    pub watched: Vec<String>,
    /// What each message's last frame is, if it is not from MADS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
}

/// Where the keys of an encrypted network are, and their names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientKeys {
    pub folder: PathBuf,
    pub own: String,
    pub broker: String,
    /// The pair with which to administer the broker, if that is not `own`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub editor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeChoice {
    #[default]
    System,
    Light,
    Dark,
}

/// How a settings file was last served.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileMemory {
    pub path: PathBuf,
    /// With every link resolved. One file has many paths, and must stay encrypted under each.
    pub real_path: PathBuf,
    pub room: String,
    pub encrypted: bool,
    pub key_folder: PathBuf,
    pub key_name: String,
    /// The user knows that it listens beyond this computer.
    pub may_listen_widely: bool,
    /// The subscriptions that narrow what the window sees of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<String>,
    /// The process of the `mads-broker` that the window has left in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handed_to: Option<u32>,
    /// The plan that was last opened for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PathBuf>,
    /// The MADS installation that it is served for. It is found anew each time.
    #[serde(skip)]
    pub prefix: Option<PathBuf>,
}

/// Where the preferences are. The demo has no such place, and remembers nothing.
#[derive(Clone, Debug)]
pub struct PreferencesFile(Option<PathBuf>);

impl From<ThemeChoice> for ThemePreference {
    fn from(choice: ThemeChoice) -> Self {
        match choice {
            ThemeChoice::System => Self::System,
            ThemeChoice::Light => Self::Light,
            ThemeChoice::Dark => Self::Dark,
        }
    }
}

impl WindowMemory {
    pub fn now(context: &Context, earlier: Option<Self>) -> Option<Self> {
        let window = context.input(|input| input.viewport().clone());
        if window.minimized == Some(true) || window.fullscreen == Some(true) {
            return None;
        }
        let is_maximised = window.maximized?;
        let size = if is_maximised {
            earlier.map_or(size::FIRST, |it| it.size)
        } else {
            (context.viewport_rect().size() * context.zoom_factor())
                .round()
                .into()
        };
        Some(Self { size, is_maximised })
    }
}

impl FileMemory {
    /// Where its plan is, or would be.
    pub fn plan_path(&self) -> PathBuf {
        let beside = || self.path.with_file_name(mads_core::plan::FILE_NAME);
        self.plan.clone().unwrap_or_else(beside)
    }

    pub fn prefix(&self) -> Prefix {
        self.prefix
            .as_deref()
            .map_or_else(Prefix::of_this_program, Prefix::at)
    }

    pub fn is_of_same_file(&self, other: &Self) -> bool {
        self.real_path == other.real_path || self.path == other.path
    }

    pub fn keys(&self) -> Encryption {
        Encryption::new(KeyFolder::new(&self.key_folder), &self.key_name)
    }

    /// Without encryption it keeps the folder and the name, for the next time.
    pub fn set_encryption(&mut self, keys: Option<&Encryption>) {
        self.encrypted = keys.is_some();
        if let Some(Encryption { folder, key_name }) = keys {
            self.key_folder = folder.path().to_owned();
            self.key_name = key_name.clone();
        }
    }

    pub fn encryption(&self) -> Option<Encryption> {
        self.encrypted.then(|| self.keys())
    }
}

impl SavedConnection {
    /// A connection that is typed again has the password that it had.
    pub fn with_password_from(mut self, preferences: &Preferences) -> Self {
        self.is_password_stored |= preferences
            .connections
            .iter()
            .any(|it| it.address == self.address && it.is_password_stored);
        self
    }

    pub fn with_editor_key(mut self, name: Option<String>) -> Self {
        if let Some(keys) = &mut self.keys {
            keys.editor = name;
        }
        self
    }

    pub fn new(address: String, keys: Option<(KeyFolder, String, String)>) -> Self {
        let keys = keys.map(|(folder, own, broker)| ClientKeys {
            folder: std::path::absolute(folder.path()).unwrap_or_else(|_| folder.path().to_owned()),
            own,
            broker,
            editor: None,
        });
        Self {
            address,
            is_password_stored: false,
            keys,
            watched: Vec::new(),
            format: None,
        }
    }
}

impl ClientKeys {
    pub fn folder(&self) -> KeyFolder {
        KeyFolder::new(&self.folder)
    }
}

impl Preferences {
    pub fn history_bytes(&self) -> usize {
        self.history_mib.map_or(DEFAULT_BUDGET_BYTES, |mib| {
            mib.max(16).saturating_mul(1 << 20)
        })
    }

    /// The one to make again when the window opens.
    pub fn last_connection(&self) -> Option<&SavedConnection> {
        let address = self.reconnects.as_ref()?;
        self.connections.iter().find(|it| it.address == *address)
    }

    pub fn remember_connection(&mut self, connection: SavedConnection) {
        self.connections
            .retain(|known| known.address != connection.address);
        self.connections.insert(0, connection);
        self.connections.truncate(MAX_CONNECTIONS);
    }

    pub fn remember(&mut self, memory: FileMemory) {
        self.files.retain(|known| !known.is_of_same_file(&memory));
        self.files.insert(0, memory);
    }

    /// Changes what is stored of a file, and keeps the rest, which another window may have changed.
    pub fn amend(&mut self, memory: &FileMemory, change: impl Fn(&mut FileMemory)) {
        let stored = self
            .files
            .iter()
            .find(|known| known.is_of_same_file(memory));
        let mut amended = stored.unwrap_or(memory).clone();
        change(&mut amended);
        self.remember(amended);
    }
}

impl PreferencesFile {
    pub fn in_folder(folder: Option<PathBuf>) -> Self {
        Self(folder.map(|folder| folder.join(FILE_NAME)))
    }

    pub fn folder(&self) -> Option<&Path> {
        self.0.as_deref()?.parent()
    }

    /// Where a `mads-broker` that the window leaves running has its log.
    pub fn broker_log(&self) -> Option<PathBuf> {
        Some(self.folder()?.join("mads-broker.log"))
    }

    /// What is needed before there is a window. What is wrong with the file is reported later.
    pub fn window(&self) -> Option<WindowMemory> {
        let stored: Preferences = FORMAT.load(self.0.as_ref()?, Owner::User).ok()??;
        stored.window
    }

    /// The preferences, or why they cannot be read.
    pub fn read(&self) -> Result<Preferences, String> {
        let Some(path) = &self.0 else {
            return Ok(Preferences::default());
        };
        // It may not exist yet, and some file systems have no permissions.
        let _ = file::make_private(path);
        match FORMAT.load(path, Owner::Program) {
            Ok(stored) => Ok(stored.unwrap_or_default()),
            Err(unusable) => Err(format!("The preferences cannot be used: {unusable}.")),
        }
    }

    /// Changes the file as it is now, because another window may have written it meanwhile.
    pub fn update(&self, change: impl Fn(&mut Preferences)) -> Result<(), String> {
        let (Some(path), Some(folder)) = (&self.0, self.folder()) else {
            return Ok(());
        };
        let changed = || {
            let mut preferences = self.read()?;
            change(&mut preferences);
            preferences.version = FORMAT.version;
            serde_json::to_vec_pretty(&preferences).map_err(|error| error.to_string())
        };
        let written =
            file::create_private_folder(folder).and_then(|()| file::update(path, changed));
        let _ = file::make_private(path);
        written.map_err(|error| format!("Cannot write {}: {error}.", path.display()))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gui::model::layout::assert_opens_whole;

    fn file_with(contents: &str) -> (tempfile::TempDir, PreferencesFile) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("studio.json"), contents).unwrap();
        let file = PreferencesFile::in_folder(Some(folder.path().into()));
        (folder, file)
    }

    #[test]
    fn version_1_opens_whole() {
        for stored in [
            include_str!("../../../../../tests/fixtures/studio-v1.json"),
            include_str!("../../../../../tests/fixtures/studio-v1-sources.json"),
            include_str!("../../../../../tests/fixtures/studio-v1-trials.json"),
            include_str!("../../../../../tests/fixtures/studio-v1-sent.json"),
        ] {
            let (_folder, file) = file_with(&format!("\u{feff}{}", stored.replace('\n', "\r\n")));
            let expected: serde_json::Value = serde_json::from_str(stored).unwrap();
            assert_eq!(
                serde_json::to_value(file.read().unwrap()).unwrap(),
                expected
            );
        }
    }

    #[test]
    fn what_a_release_wrote_opens_whole_with_its_plots() {
        for stored in [
            include_str!("../../../../../tests/fixtures/7b03d88/studio-measuring.json"),
            include_str!("../../../../../tests/fixtures/7b03d88/studio-operating.json"),
            include_str!("../../../../../tests/fixtures/7a617c7/studio-measuring.json"),
            include_str!("../../../../../tests/fixtures/7a617c7/studio-operating.json"),
            include_str!("../../../../../tests/fixtures/7a617c7/studio-simulating.json"),
        ] {
            let (_folder, file) = file_with(stored);
            file.update(|_| {}).unwrap();
            let preferences = file.read().unwrap();
            let expected: serde_json::Value = serde_json::from_str(stored).unwrap();
            assert_eq!(serde_json::to_value(&preferences).unwrap(), expected);
            assert!(!preferences.plots.is_empty());
            for plots in preferences.plots.values() {
                assert_opens_whole(plots);
            }
        }
    }

    #[cfg(unix)]
    #[test]
    fn only_its_owner_can_read_a_new_file_or_one_that_was_open_to_all() {
        use std::os::unix::fs::PermissionsExt as _;
        let (folder, file) = file_with("{}");
        let path = folder.path().join("studio.json");
        let mode = || path.metadata().unwrap().permissions().mode() & 0o777;
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o644)).unwrap();
        file.read().unwrap();
        assert_eq!(mode(), 0o600);
        std::fs::remove_file(&path).unwrap();
        file.update(|_| {}).unwrap();
        assert_eq!(mode(), 0o600);
    }

    #[test]
    fn a_damaged_file_is_set_aside_and_a_newer_one_is_left_alone() {
        let (folder, file) = file_with("{\"version\": 1, \"fil");
        assert!(file.read().unwrap_err().contains("damaged"));
        assert!(folder.path().join("studio.damaged").exists());
        assert_eq!(file.read(), Ok(Preferences::default()));

        let (folder, file) = file_with("{\"version\": 2}");
        assert!(file.update(|_| {}).unwrap_err().contains("newer"));
        assert_eq!(
            std::fs::read(folder.path().join("studio.json")).unwrap(),
            b"{\"version\": 2}"
        );
    }
}
