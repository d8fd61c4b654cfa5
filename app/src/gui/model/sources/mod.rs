//! The sources of a session's messages, and what the store holds of them.

mod exchanges;
mod guest;
mod journal;
mod live_topics;
mod notes;
mod playback;
mod rooms;
mod runs;
mod source;

use std::sync::Arc;

pub use exchanges::ExchangeList;
pub use guest::{AGENT_NAME, Guest, join_options, offer_to_settle, subscriptions};
pub use journal::BrokerJournal;
pub use live_topics::LiveTopics;
use mads_core::bag::Note;
use mads_core::broker::Peer;
use mads_core::store::{Snapshot, SourceId};
pub use notes::with_notes_file;
pub use playback::Playback;
pub use rooms::Rooms;
pub use runs::{OpenRun, queues_unknown};
pub use source::{Kind, OWN_BROKER, OpenSource};

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{MessageIntent, RecordingIntent, SourcesIntent};
use crate::gui::model::layout::Timeline;

pub struct Sources {
    /// The settings, the tester and the graph are about the first.
    open: Vec<OpenSource>,
    /// What the store held at the start of this frame.
    pub history: Arc<Snapshot>,
    /// The time of this frame, in seconds since the Unix epoch.
    pub now: f64,
    /// The same on a clock that never jumps.
    pub uptime: f64,
    pub live_topics: LiveTopics,
}

impl Sources {
    pub fn new(first: OpenSource, effects: &Effects) -> Self {
        Self {
            open: vec![first],
            history: effects.store.snapshot(),
            now: effects.now,
            uptime: effects.uptime,
            live_topics: LiveTopics::default(),
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, OpenSource> {
        self.open.iter()
    }

    pub fn first(&self) -> Option<&OpenSource> {
        self.open.first()
    }

    pub fn get(&self, id: &SourceId) -> Option<&OpenSource> {
        self.open.iter().find(|source| source.id == *id)
    }

    pub fn are_several(&self) -> bool {
        self.open.len() > 1
    }

    /// The timeline of a source's times of arrival, and the current time on it.
    pub fn present(&self, id: &SourceId) -> (Timeline, f64) {
        match self.get(id).and_then(OpenSource::playback) {
            Some(playback) => (Timeline::Recording(id.clone()), playback.position),
            None => (Timeline::Live, self.now),
        }
    }

    /// Its `marker` events, and those that are stored beside a recording.
    pub fn notes_of(&self, id: &SourceId) -> impl Iterator<Item = &Note> + use<'_> {
        let playback = self.get(id).and_then(OpenSource::playback);
        let history = match playback {
            Some(_) => None,
            None => self.history.source(id),
        };
        let live = history.into_iter().flat_map(|it| it.notes());
        let stored = playback
            .into_iter()
            .flat_map(|it| it.recording.notes().iter().chain(&it.notes));
        live.chain(stored)
    }

    pub fn takes_notes(&self, id: &SourceId) -> bool {
        self.get(id)
            .is_some_and(|it| it.is_broker() || !it.is_live())
    }

    /// One that is open already is opened anew, in its place.
    pub fn add(&mut self, guest: Guest, effects: &mut Effects) {
        let place = self.remove(&guest.id(), effects).unwrap_or(self.open.len());
        match guest.open(effects) {
            Ok(source) => self.open.insert(place, source),
            Err(error) => effects.notify(Tone::Error, format!("Cannot open it: {error}.")),
        }
    }

    pub fn update(&mut self, intent: SourcesIntent, effects: &mut Effects) {
        match intent {
            SourcesIntent::Watch(id, watched) => {
                if let Some(source) = self.get_mut(&id) {
                    source.watch(watched, effects);
                }
            }
            SourcesIntent::Declare(id, format) => {
                if let Some(source) = self.get_mut(&id) {
                    source.declare(format, effects);
                }
            }
            SourcesIntent::NotePasswordStored(id) => {
                if let Some(source) = self.get_mut(&id) {
                    source.note_password_stored(effects);
                }
            }
            SourcesIntent::Clear(id) => {
                if let Some(source) = self.get_mut(&id) {
                    source.cleared_at = Some(effects.now);
                    source.listening_since = effects.now;
                }
                effects.store.clear(id.clone());
                effects.request(MessageIntent::ShowLatest(id));
            }
            SourcesIntent::Close(id) => {
                self.remove(&id, effects);
            }
            SourcesIntent::OpenRun(id, name) => self.open_run(&id, &name, effects),
            SourcesIntent::Playback(id, intent) => {
                if let Some(Kind::Recording(playback)) = self.get_mut(&id).map(|it| &mut it.kind) {
                    playback.update(intent);
                    effects.request(MessageIntent::ShowLatest(id));
                }
            }
            SourcesIntent::ShowNotes(id, notes) => self.show_notes(&id, notes),
            SourcesIntent::SetHistoryMib(mib) => {
                effects.remember(move |preferences| preferences.history_mib = Some(mib));
                effects
                    .store
                    .set_budget(effects.preferences().history_bytes());
            }
        }
    }

    pub fn refresh(&mut self, effects: &mut Effects) {
        let elapsed = effects.uptime - self.uptime;
        self.now = effects.now;
        self.uptime = effects.uptime;
        let earlier = std::mem::replace(&mut self.history, effects.store.snapshot());
        if earlier.restarts() < self.history.restarts() {
            effects.notify(
                Tone::Error,
                "An internal error has restarted the plots. Forwarding and recordings went on.",
            );
        }
        if let Some(first) = self.open.first_mut() {
            first.administer(effects);
        }
        for source in &mut self.open {
            source.follow_link(effects);
            source.follow_playback(elapsed, effects);
        }
        self.follow_runs(effects);
    }

    /// The journal is that of the first source's broker, if it has one that may be read.
    pub fn follow_journal(&mut self, journal: Option<BrokerJournal>, effects: &Effects) {
        if let Some(first) = self.open.first_mut() {
            first.follow_journal(journal, effects);
        }
    }

    /// `peers` are the connections of the first source's broker, where those are known.
    pub fn list_topics(&mut self, peers: Option<&[Peer]>) {
        if let Some(first) = self.open.first()
            && let Some(history) = self.history.source(&first.id)
        {
            self.live_topics
                .refresh(history, peers, self.now, self.uptime);
        }
    }

    /// Returns the place that it had.
    fn remove(&mut self, id: &SourceId, effects: &mut Effects) -> Option<usize> {
        let index = self.open.iter().position(|source| source.id == *id)?;
        effects.request(RecordingIntent::Stop(id.clone()));
        effects.request(MessageIntent::ShowLatest(id.clone()));
        effects.store.close(id.clone());
        effects.dispose(self.open.remove(index));
        Some(index)
    }

    fn get_mut(&mut self, id: &SourceId) -> Option<&mut OpenSource> {
        self.open.iter_mut().find(|source| source.id == *id)
    }
}
