//! Opens the models that keep something under a network's key, and moves them to another key.

use std::path::{Path, PathBuf};

use mads_core::alarm::HISTORY_FILE;
use mads_core::settings::Draft;

use super::Session;
use crate::gui::kit::theme::Tone;
use crate::gui::model::alarms::{AlarmsModel, Keeping};
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::Pane;
use crate::gui::model::network::{
    Move, history_file, own_signals_file, signals_file, store_of, take_in_signals_of,
};
use crate::gui::model::plots::{Origin, PlotsModel};
use crate::gui::model::settings::{SettingsModel, SettingsOutcome};
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::trials::TrialsModel;

impl Session {
    /// `folder` is that of the preferences, or the demo's.
    pub(super) fn open_signals_and_alarms(&mut self, folder: Option<&Path>, effects: &mut Effects) {
        let Some(first) = self.sources.first() else {
            return;
        };
        let key = self.network.key();
        let store = folder.map(|folder| store_of(key, folder));
        let keeping = store.as_ref().zip(folder).map(|(store, folder)| Keeping {
            key,
            folder: store.folder(),
            history: if self.has_state_elsewhere {
                store.folder().join(HISTORY_FILE)
            } else {
                history_file(key, folder)
            },
        });
        self.alarms = AlarmsModel::start(first, keeping, effects);
        self.signals = SignalsModel::open(key.to_owned(), folder, None, effects);
    }

    pub(super) fn open_what_is_kept(&mut self, effects: &mut Effects) {
        let Some(first) = self.sources.first() else {
            return;
        };
        let folder: Option<PathBuf> = effects.preferences_file().folder().map(Path::to_owned);
        let mut key = self.network.key().to_owned();
        self.controls.restore(&key, &first.id, effects);
        self.trials = TrialsModel::restore(&key, effects);
        self.problems.restore(key.clone(), effects);
        if let Some(folder) = &folder
            && first.is_broker()
            && !first.is_own()
        {
            let store = store_of(&key, folder);
            self.settings = SettingsModel::new(Draft::new(String::new()), None, effects);
            effects.with_files(move |outbox| {
                let unsaved = store.draft().unwrap_or_else(|unusable| {
                    outbox.notify(Tone::Warning, super::opening::not_restored(&unusable));
                    None
                });
                outbox.send(SettingsOutcome::Restored(unsaved, store))
            });
        }
        let playback = first.playback();
        let origin = playback.and_then(|it| Origin::of(&it.recording, effects.preferences()));
        match origin.zip(folder.as_deref()) {
            Some((origin, folder)) => {
                self.signals = signals_of_recording(key, &origin, folder, effects);
                key = origin.key().clone();
            }
            None => self.open_signals_and_alarms(folder.as_deref(), effects),
        }
        self.plots = PlotsModel::restore(&key, &self.sources, effects);
    }

    pub(super) fn follow_network(&mut self, step: Option<Move>, effects: &mut Effects) {
        match step {
            Some(Move::Leave(recognition)) => {
                if recognition.is_of_other_network() && self.watched_alarms() > 0 {
                    let text = "Another network answers, so the earlier alarms are not watched.";
                    effects.alerts.push(text.to_owned());
                }
                self.store(effects);
                effects.dispose(std::mem::take(&mut self.alarms));
                self.network.gather(recognition, effects);
            }
            Some(Move::Arrive) => {
                let had_plots = self.plots.shown.has_plots();
                self.open_what_is_kept(effects);
                if !had_plots && self.plots.shown.has_plots() {
                    effects.show(Pane::Plots);
                }
            }
            None => {}
        }
    }

    /// Stores what is to be remembered.
    pub(super) fn store(&mut self, effects: &mut Effects) {
        self.settings.store_draft(effects);
        self.plots.store_layout(effects);
        self.controls.store(effects);
        self.signals.store(effects);
        self.alarms.store(&self.broker, effects);
    }
}

/// A recording shares the signals of its network. Where that is only a guess, it borrows them, so
/// that a change never reaches the wrong network.
fn signals_of_recording(
    path: String,
    origin: &Origin,
    folder: &Path,
    effects: &mut Effects,
) -> SignalsModel {
    let networks_file = signals_file(origin.key(), effects.preferences(), folder);
    match origin {
        Origin::Known(network) if !effects.preferences().signal_files.contains_key(&path) => {
            let own_file = own_signals_file(&path, folder);
            effects.with_files(move |outbox| {
                if let Err(error) = take_in_signals_of(&own_file, &networks_file) {
                    let text = format!("This recording's own signals are not shown: {error:#}.");
                    outbox.notify(Tone::Warning, text);
                }
            });
            SignalsModel::open(network.clone(), Some(folder), None, effects)
        }
        _ => SignalsModel::open(path, Some(folder), Some(networks_file), effects),
    }
}
