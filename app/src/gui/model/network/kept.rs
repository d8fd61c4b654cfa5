//! What the window keeps under a key, and how that of two keys becomes one. Nothing is deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use mads_core::alarm::{HISTORY_FILE, merge_histories};
use mads_core::file::create_private_folder;
use mads_core::settings::DraftStore;
use mads_core::signal::{Signals, SourceId};

use crate::gui::model::layout::{Dashboards, sent_renamed};
use crate::gui::model::preferences::{Preferences, TrialsMemory};
use crate::gui::model::sources::OWN_BROKER;

/// In a folder that a broker may have as its state folder, the usual name is the broker's.
const WINDOWS_HISTORY_FILE: &str = "window-alarms.json";
const SIGNALS_FILE: &str = "signals.toml";

/// The part that is in the preferences. The rest is in the key's folder.
#[derive(Clone)]
pub struct Kept {
    plots: Option<serde_json::Value>,
    silenced: BTreeSet<String>,
    chosen_signals: Option<PathBuf>,
    trials: Option<TrialsMemory>,
    /// What the controls have last sent.
    sent: Option<serde_json::Value>,
}

/// `folder` is that of the preferences.
pub fn store_of(key: &str, folder: &Path) -> DraftStore {
    DraftStore::new(folder, key.as_ref())
}

pub fn own_signals_file(key: &str, folder: &Path) -> PathBuf {
    store_of(key, folder).folder().join(SIGNALS_FILE)
}

/// That of the alarms which the window runs itself.
pub fn history_file(key: &str, folder: &Path) -> PathBuf {
    let name = if is_file(key) {
        WINDOWS_HISTORY_FILE
    } else {
        HISTORY_FILE
    };
    store_of(key, folder).folder().join(name)
}

/// The one that the user has chosen, or else the window's own.
pub fn signals_file(key: &str, preferences: &Preferences, folder: &Path) -> PathBuf {
    let chosen = preferences.signal_files.get(key).cloned();
    chosen.unwrap_or_else(|| own_signals_file(key, folder))
}

/// What the layout that is kept under a key calls that key's own source.
pub fn home_in_layout(key: &str) -> SourceId {
    if is_file(key) { OWN_BROKER } else { key }.into()
}

pub(super) fn is_file(key: &str) -> bool {
    Path::new(key).is_absolute()
}

pub(super) fn exists(key: &str, preferences: &Preferences, folder: &Path) -> bool {
    preferences.plots.contains_key(key)
        || preferences.silenced.contains_key(key)
        || preferences.trials.contains_key(key)
        || preferences.signal_files.contains_key(key)
        || store_of(key, folder).folder().exists()
}

/// Gives a network's file the signals that only a recording of it has, in a file of its own.
pub fn take_in_signals_of(recording: &Path, network: &Path) -> anyhow::Result<()> {
    if !recording.exists() {
        return Ok(());
    }
    let its_own = Signals::read(recording)?;
    edit_signals(network, |signals| {
        signals.succeed(&its_own, its_own.signals.keys())
    })?;
    Ok(fs::rename(recording, recording.with_extension("old.toml"))?)
}

impl Kept {
    pub(super) fn under(key: &str, preferences: &Preferences) -> Self {
        Self {
            plots: preferences.plots.get(key).cloned(),
            silenced: preferences.silenced.get(key).cloned().unwrap_or_default(),
            chosen_signals: preferences.signal_files.get(key).cloned(),
            trials: preferences.trials.get(key).cloned(),
            sent: preferences.sent.get(key).cloned(),
        }
    }

    pub(super) fn put_in(&self, preferences: &mut Preferences, key: &str) {
        if let Some(plots) = &self.plots {
            preferences.plots.insert(key.to_owned(), plots.clone());
        }
        if !self.silenced.is_empty() {
            preferences
                .silenced
                .insert(key.to_owned(), self.silenced.clone());
        }
        if let Some(trials) = &self.trials {
            preferences.trials.insert(key.to_owned(), trials.clone());
        }
        if let Some(sent) = &self.sent {
            preferences.sent.insert(key.to_owned(), sent.clone());
        }
        if let Some(path) = &self.chosen_signals {
            preferences
                .signal_files
                .insert(key.to_owned(), path.clone());
        }
    }

    /// Adds all that is under `other` to this, which is under `key`.
    pub(super) fn take_in(
        &mut self,
        other: &str,
        key: &str,
        preferences: &Preferences,
        folder: &Path,
    ) -> anyhow::Result<()> {
        let added = Self::under(other, preferences);
        let renamed = self.take_in_signals(&added, other, key, folder)?;
        let from = store_of(other, folder);
        let into = store_of(key, folder);
        merge_histories(&history_file(other, folder), &history_file(key, folder))?;
        into.take_in(&from)?;
        if let Some(stored) = &added.plots {
            let mut layout = Dashboards::restore(stored).map_err(anyhow::Error::msg)?;
            layout.rename_source(&home_in_layout(other), &home_in_layout(key));
            layout.rename(&renamed);
            self.take_in_plots(layout).map_err(anyhow::Error::msg)?;
        }
        self.silenced.extend(added.silenced);
        self.trials = self.trials.take().or(added.trials);
        if self.sent.is_none()
            && let Some(Ok(sent)) = added.sent.map(serde_json::from_value)
        {
            let sent = sent_renamed(sent, &home_in_layout(other), &home_in_layout(key));
            self.sent = Some(serde_json::to_value(sent)?);
        }
        Ok(())
    }

    /// Gives the names that had to change.
    fn take_in_signals(
        &mut self,
        added: &Self,
        other: &str,
        key: &str,
        folder: &Path,
    ) -> anyhow::Result<BTreeMap<String, String>> {
        let file = |kept: &Self, key: &str| {
            let chosen = kept.chosen_signals.clone();
            chosen.unwrap_or_else(|| own_signals_file(key, folder))
        };
        let from = file(added, other);
        let into = file(self, key);
        let has_none = self.chosen_signals.is_none() && !into.exists();
        if has_none && added.chosen_signals.is_some() {
            self.chosen_signals = Some(from);
        } else if has_none && from.exists() {
            // A copy keeps the comments.
            create_private_folder(store_of(key, folder).folder())?;
            fs::copy(from, into)?;
        } else if from.exists() && from != into {
            let signals = Signals::read(&from)?;
            return edit_signals(&into, |known| known.import_with_alarms(&signals));
        }
        Ok(BTreeMap::new())
    }

    fn take_in_plots(&mut self, added: Dashboards) -> Result<(), String> {
        let layout = match &self.plots {
            Some(stored) => Dashboards::restore(stored)?.followed_by(added)?,
            None => added,
        };
        self.plots = Some(layout.stored());
        Ok(())
    }
}

fn edit_signals<T>(path: &Path, change: impl FnOnce(&mut Signals) -> T) -> anyhow::Result<T> {
    let known = if path.exists() {
        Signals::read(path)?
    } else {
        Signals::default()
    };
    let mut changed = known.clone();
    let outcome = change(&mut changed);
    if changed != known {
        path.parent().map_or(Ok(()), create_private_folder)?;
        Signals::edit_file(path, &known.edits_to(&changed))?;
    }
    Ok(outcome)
}
