//! The trials of each source, and what is chosen for the next one on the session's network.
//!
//! Only a marker that has come back from the network starts or stops a trial, whoever has sent it.

mod markers;
mod overlay;

use std::collections::BTreeMap;
use std::path::Path;

use mads_core::bag::{Marker, Note, Trial};
use mads_core::simulation::file_stem;
use mads_core::store::SourceId;
pub use overlay::{MAX_OVERLAID, TrialOverlay};

use crate::gui::model::effects::{Effects, Outcome};
use crate::gui::model::intent::{ControlsIntent, RecordingIntent, SourcesIntent, TrialsIntent};
use crate::gui::model::preferences::TrialsMemory;
use crate::gui::model::sources::{OpenSource, Sources};

/// Of one network.
const MAX_TRIALS: usize = 200;
const MAX_MARKERS: usize = 2 * MAX_TRIALS;
/// Of those that are read from a journal.
const MAX_NOTES: usize = 2000;

/// Those that a broker's journal has, among other notes.
pub struct EarlierMarkers(Vec<Note>);

impl Outcome for EarlierMarkers {}

#[derive(Default)]
pub struct TrialsModel {
    /// The key of the session's network, if its trials are remembered.
    key: Option<String>,
    pub memory: TrialsMemory,
    lists: BTreeMap<SourceId, List>,
    /// A trial that began before this time is not recorded.
    keeps_since: f64,
    /// The start of the last trial for which a bag was asked.
    kept: Option<f64>,
    journal_read_until: Option<f64>,
    /// The last marker that was sent, and the uptime then.
    sent: Option<(Marker, f64)>,
}

#[derive(Default)]
struct List {
    /// How many notes it was made from, and the time of the last.
    made_from: Option<(usize, Option<f64>)>,
    trials: Vec<Trial>,
}

impl TrialsModel {
    pub fn restore(key: &str, effects: &Effects) -> Self {
        let memory = effects.preferences().trials.get(key);
        Self {
            key: Some(key.to_owned()),
            memory: memory.cloned().unwrap_or_default(),
            keeps_since: effects.now,
            ..Self::default()
        }
    }

    /// From the earliest.
    pub fn of(&self, source: &SourceId) -> &[Trial] {
        self.lists.get(source).map_or(&[], |it| &it.trials)
    }

    /// The one that is running on the session's network.
    pub fn running(&self, sources: &Sources) -> Option<&Trial> {
        let last = self.of(&network(sources)?.id).last()?;
        last.end.is_none().then_some(last)
    }

    pub fn next_number(&self, source: &SourceId) -> u64 {
        let mut earlier = self.of(source).iter().rev();
        let last: Option<u64> = earlier.find_map(|it| it.marker.number.parse().ok());
        let following = last.map_or(1, |it| it.saturating_add(1));
        self.memory.number.unwrap_or(following)
    }

    /// The file in which this window has recorded that trial of its network.
    pub fn bag_of(&self, trial: &Trial) -> Option<&Path> {
        let mut bags = self.memory.bags.iter();
        let (_, path) = bags.rfind(|(start, _)| *start == trial.start)?;
        Some(path)
    }

    pub fn update(&mut self, intent: TrialsIntent, sources: &Sources, effects: &mut Effects) {
        match intent {
            TrialsIntent::Mark(marker) => return self.mark(marker, sources, effects),
            TrialsIntent::Overlay(id, trials) => {
                return overlay::start(self, &id, &trials, sources, effects);
            }
            TrialsIntent::Describe(name, text) => _ = self.memory.details.insert(name, text),
            TrialsIntent::Number(number) => self.memory.number = Some(number),
            TrialsIntent::Keep(folder) => {
                // The last trial is saved only if it is still running.
                let start = self.running(sources).map(|it| it.start);
                self.keeps_since = self.keeps_since.max(start.unwrap_or(effects.now));
                self.memory.folder = folder.map(|it| std::path::absolute(&it).unwrap_or(it));
            }
            TrialsIntent::NoteBag(start, path) => {
                self.memory.bags.push((start, path));
                keep_last(&mut self.memory.bags, MAX_TRIALS);
            }
        }
        self.store(effects);
    }

    pub fn take_in(&mut self, earlier: EarlierMarkers, sources: &Sources, effects: &mut Effects) {
        let EarlierMarkers(notes) = earlier;
        let found = Vec::from_iter(notes.iter().filter(|it| it.marker.is_some()).cloned());
        self.change_markers(effects, |known| markers::fill_in(known, found));
        if let Some(source) = network(sources) {
            effects.request(SourcesIntent::ShowNotes(source.id.clone(), notes));
        }
        self.lists.clear();
        self.refresh(sources, effects);
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        self.lists.retain(|id, _| sources.get(id).is_some());
        self.read_journal(sources, effects);
        for source in sources.iter() {
            self.list(&source.id, sources, effects);
        }
        if let Some(source) = network(sources)
            && let Some(folder) = &self.memory.folder
            && let Some(trial) = self.of(&source.id).last()
            && trial.start >= self.keeps_since
            && self.kept != Some(trial.start)
        {
            let start = trial.start;
            effects.request(RecordingIntent::KeepTrial {
                source: source.id.clone(),
                start,
                folder: folder.clone(),
                stem: stem_for(trial),
            });
            self.kept = Some(start);
        }
    }

    fn mark(&mut self, marker: Marker, sources: &Sources, effects: &mut Effects) {
        let is_repeated = (self.sent.as_ref())
            .is_some_and(|(it, at)| *it == marker && effects.uptime - at < Marker::REPEAT_SECONDS);
        if let Some(source) = network(sources)
            && !is_repeated
        {
            self.sent = Some((marker.clone(), effects.uptime));
            effects.request(ControlsIntent::Mark(source.id.clone(), marker));
        }
    }

    /// Makes that source's list anew if its notes have changed.
    fn list(&mut self, id: &SourceId, sources: &Sources, effects: &mut Effects) {
        let last = sources.notes_of(id).last().map(|it| it.time);
        let made_from = Some((sources.notes_of(id).count(), last));
        if self
            .lists
            .get(id)
            .is_some_and(|it| it.made_from == made_from)
        {
            return;
        }
        let heard = Vec::from_iter(sources.notes_of(id).filter(|it| it.marker.is_some()));
        let trials = if network(sources).is_some_and(|it| it.id == *id) {
            self.change_markers(effects, |known| markers::append(known, &heard));
            Trial::all_in(&self.memory.markers)
        } else {
            Trial::all_in(heard)
        };
        self.lists.insert(id.clone(), List { made_from, trials });
    }

    /// The journal has what was marked before this window connected, and during an outage.
    fn read_journal(&mut self, sources: &Sources, effects: &mut Effects) {
        let Some(journal) = network(sources).and_then(|it| sources.history.journal(&it.id)) else {
            return;
        };
        let until = Some(journal.listening_since);
        if self.journal_read_until == until {
            return;
        }
        self.journal_read_until = until;
        let journal = journal.clone();
        effects.spawn(
            move |outbox, cancel| match journal.notes(MAX_NOTES, cancel) {
                Ok(markers) => outbox.send(EarlierMarkers(markers)),
                Err(error) => log::warn!("The journal's trials are not listed: {error}"),
            },
        );
    }

    fn change_markers(&mut self, effects: &mut Effects, change: impl FnOnce(&mut Vec<Note>)) {
        let mut changed = self.memory.markers.clone();
        change(&mut changed);
        keep_last(&mut changed, MAX_MARKERS);
        if changed == self.memory.markers {
            return;
        }
        if markers::last_start(&changed) != markers::last_start(&self.memory.markers) {
            self.memory.number = None;
        }
        self.memory.markers = changed;
        self.store(effects);
    }

    fn store(&self, effects: &mut Effects) {
        if let Some(key) = self.key.clone() {
            let memory = self.memory.clone();
            effects.remember(move |preferences| {
                preferences.trials.insert(key.clone(), memory.clone());
            });
        }
    }
}

/// Such as `trial-7`, for the name of its file.
pub fn stem_for(trial: &Trial) -> String {
    file_stem(&trial.marker.title().to_lowercase())
}

/// The source on which this window marks trials.
pub fn network(sources: &Sources) -> Option<&OpenSource> {
    sources.first().filter(|it| it.is_broker())
}

fn keep_last<T>(list: &mut Vec<T>, most: usize) {
    list.drain(..list.len().saturating_sub(most));
}
