//! A network's named signals and alarms, and the file that has them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mads_core::series::Field;
use mads_core::signal::{Body, Edit, Signals};
use mads_core::store::Claim;
use mads_core::text;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;
use crate::gui::model::intent::{PlotsIntent, SignalsIntent};
use crate::gui::model::layout::Change;
use crate::gui::model::network::own_signals_file;

/// While the window is awake, the file is looked at this often.
const LOOKING_SECONDS: f64 = 1.0;

pub enum SignalsOutcome {
    /// Another program has changed the file.
    Touched,
    /// What a file holds after that many of the edits, and how it looked then.
    Synced(PathBuf, usize, Result<Signals, String>, Look),
}

impl Outcome for SignalsOutcome {}

/// A file's size and date, if it exists.
type Look = Option<(u64, SystemTime)>;

#[derive(Default)]
pub struct SignalsModel {
    /// What the file held, with the edits that it does not have yet.
    signals: Signals,
    /// There is none until the file has been read.
    revision: Option<u64>,
    unsaved: Vec<Edit>,
    /// There is none where nothing is remembered.
    pub file: Option<SignalsFile>,
    preview: Option<Claim>,
}

pub struct SignalsFile {
    /// The name under which the choice of file is remembered.
    network: String,
    pub own: PathBuf,
    pub chosen: Option<PathBuf>,
    /// It is read while `own` does not exist, and is never written.
    borrowed: Option<PathBuf>,
    look: Look,
    looked_at: f64,
    is_syncing: bool,
    /// How often it has been read.
    readings: u64,
    fault: Option<String>,
}

impl SignalsModel {
    /// Those that are kept under a key. `folder` is that of the preferences. Until they are first
    /// changed, they are those in the `borrowed` file.
    pub fn open(
        network: String,
        folder: Option<&Path>,
        borrowed: Option<PathBuf>,
        effects: &mut Effects,
    ) -> Self {
        let chosen = effects.preferences().signal_files.get(&network).cloned();
        let file = |folder: &Path| SignalsFile {
            own: own_signals_file(&network, folder),
            network,
            chosen,
            borrowed,
            look: None,
            looked_at: 0.0,
            is_syncing: false,
            readings: 0,
            fault: None,
        };
        let mut model = Self {
            file: folder.map(file),
            revision: folder.is_none().then_some(0),
            ..Self::default()
        };
        model.sync(effects);
        model
    }

    pub fn signals(&self) -> &Signals {
        &self.signals
    }

    /// It changes with the signals. There is none until the file has been read.
    pub fn revision(&self) -> Option<u64> {
        self.revision
    }

    /// Why the file and the window may differ.
    pub fn fault(&self) -> Option<String> {
        let effect = if self.unsaved.is_empty() {
            "The signals and alarms stay as they were"
        } else {
            "Changes to signals and alarms are not saved yet"
        };
        Some(format!(
            "{effect}. {}.",
            self.file.as_ref()?.fault.as_ref()?
        ))
    }

    pub fn update(&mut self, intent: SignalsIntent, effects: &mut Effects) {
        match intent {
            SignalsIntent::Edit(edits) => _ = self.edit(edits, effects),
            SignalsIntent::Rename(old, new) => {
                let mut renamed = self.signals.clone();
                renamed.rename(&old, &new);
                if self.edit(self.signals.edits_to(&renamed), effects) {
                    effects.request(PlotsIntent::Rename(old, new));
                }
            }
            SignalsIntent::Remove(name) => self.remove(name, effects),
            SignalsIntent::RemoveAlarm(name) => {
                _ = self.edit(vec![Edit::Alarm(name, None)], effects)
            }
            SignalsIntent::Hold(field) => self.hold(&field, effects),
            SignalsIntent::Preview(signal) => {
                self.preview = signal.map(|it| effects.store.claim(it.key))
            }
            SignalsIntent::Follow { signals, renamed } => self.follow(*signals, renamed, effects),
            SignalsIntent::UseFile(path) => {
                self.use_file(path.and_then(|it| std::path::absolute(it).ok()), effects)
            }
        }
    }

    pub fn take_in(&mut self, outcome: SignalsOutcome, effects: &mut Effects) {
        let (SignalsOutcome::Synced(path, count, read, look), Some(file)) =
            (outcome, &mut self.file)
        else {
            return self.sync(effects);
        };
        file.is_syncing = false;
        if path != file.path() {
            return self.sync(effects);
        }
        file.look = look;
        file.readings += 1;
        file.fault = read.as_ref().err().cloned();
        self.revision.get_or_insert(0);
        if let Ok(stored) = read {
            // Edits that were stored as the session moved may be reported twice.
            self.unsaved.drain(..count.min(self.unsaved.len()));
            self.set(stored.with_edits(&self.unsaved));
            if !self.unsaved.is_empty() {
                self.sync(effects);
            }
        }
    }

    pub fn refresh(&mut self, effects: &mut Effects) {
        if let Some(file) = self
            .file
            .as_mut()
            .filter(|it| !it.is_syncing && effects.uptime - it.looked_at >= LOOKING_SECONDS)
        {
            let path = file.path().to_owned();
            let known = file.look;
            file.looked_at = effects.uptime;
            effects.with_files(move |outbox| {
                if look_at(&path) != known {
                    outbox.send(SignalsOutcome::Touched);
                }
            });
        }
    }

    /// Writes what is not saved yet, as the session ends.
    pub fn store(&mut self, effects: &mut Effects) {
        if let Some(file) = &mut self.file
            && !self.unsaved.is_empty()
        {
            file.is_syncing = false;
            self.sync(effects);
        }
    }

    /// Returns whether they could be made.
    fn edit(&mut self, edits: Vec<Edit>, effects: &mut Effects) -> bool {
        let edited = self.signals.clone().with_edits(&edits);
        if let Err(cause) = edited.check() {
            effects.notify(
                Tone::Error,
                format!("Nothing was changed, because of {cause}."),
            );
            return false;
        }
        self.set(edited);
        if self.file.is_some() && !edits.is_empty() {
            self.unsaved.extend(edits);
            self.sync(effects);
        }
        true
    }

    fn follow(
        &mut self,
        signals: Signals,
        renamed: BTreeMap<String, String>,
        effects: &mut Effects,
    ) {
        if signals == self.signals {
            return;
        }
        if !renamed.is_empty() {
            // The plots must get their new names together with the signals.
            self.set(signals.with_edits(&self.unsaved));
            for (old, new) in renamed {
                effects.request(PlotsIntent::Rename(old, new));
            }
        }
        self.sync(effects);
    }

    fn hold(&mut self, field: &Field, effects: &mut Effects) {
        let mut held = self.signals.clone();
        for definition in held.signals.values_mut() {
            if let Body::Field(own, _) = &mut definition.body {
                own.hold |= **own == *field;
            }
        }
        self.edit(self.signals.edits_to(&held), effects);
    }

    fn remove(&mut self, name: String, effects: &mut Effects) {
        let users = text::list(self.signals.users_of(&name), 5);
        if !users.is_empty() {
            return effects.notify(
                Tone::Warning,
                format!("{name} stays, because it is used by {users}."),
            );
        }
        let is_formula = self
            .signals
            .signals
            .get(&name)
            .is_some_and(|it| matches!(it.body, Body::Formula(_)));
        if self.edit(vec![Edit::Signal(name.clone(), None)], effects) && is_formula {
            effects.request(Change::Forget(name));
        }
    }

    fn use_file(&mut self, chosen: Option<PathBuf>, effects: &mut Effects) {
        let Some(file) = &mut self.file else { return };
        let network = file.network.clone();
        file.chosen.clone_from(&chosen);
        effects.remember(move |preferences| match &chosen {
            Some(path) => drop(
                preferences
                    .signal_files
                    .insert(network.clone(), path.clone()),
            ),
            None => drop(preferences.signal_files.remove(&network)),
        });
        self.sync(effects);
    }

    fn set(&mut self, signals: Signals) {
        if signals != self.signals {
            self.signals = signals;
            self.revision = self.revision.map(|it| it + 1);
        }
    }

    /// Saves the edits into the file as it is now, and reads it. One job runs at a time.
    fn sync(&mut self, effects: &mut Effects) {
        let Some(file) = self.file.as_mut().filter(|it| !it.is_syncing) else {
            return;
        };
        let path = file.path().to_owned();
        let is_own = file.chosen.is_none();
        let edits = self.unsaved.clone();
        let borrowed = file.borrowed.clone();
        file.is_syncing = true;
        effects.with_files(move |outbox| {
            let look = look_at(&path);
            let is_new = is_own && look.is_none();
            let borrowed = borrowed.filter(|it| is_new && it.exists());
            let sync = || -> anyhow::Result<Signals> {
                if edits.is_empty() {
                    return Ok(match borrowed {
                        Some(borrowed) => Signals::read(&borrowed)?,
                        None if is_new => Signals::default(),
                        None => Signals::read(&path)?,
                    });
                }
                if is_new && let Some(folder) = path.parent() {
                    mads_core::file::create_private_folder(folder)?;
                }
                if let Some(borrowed) = borrowed {
                    std::fs::write(&path, std::fs::read(borrowed)?)?;
                }
                Ok(Signals::edit_file(&path, &edits)?)
            };
            let read = sync().map_err(|error| error.to_string());
            outbox.send(SignalsOutcome::Synced(path, edits.len(), read, look));
        });
    }
}

impl SignalsFile {
    /// The one that the signals come from now.
    pub fn path_in_use(&self) -> &Path {
        match &self.borrowed {
            Some(borrowed) if self.chosen.is_none() && self.look.is_none() => borrowed,
            _ => self.path(),
        }
    }

    /// It changes whenever the file may have. There is none while that is being read or written.
    pub fn readings(&self) -> Option<u64> {
        (!self.is_syncing).then_some(self.readings)
    }

    fn path(&self) -> &Path {
        self.chosen.as_ref().unwrap_or(&self.own)
    }
}

fn look_at(path: &Path) -> Look {
    let about = path.metadata().ok()?;
    Some((about.len(), about.modified().ok()?))
}
