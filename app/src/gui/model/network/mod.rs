//! Which network a session is of, and so under which key its signals, alarms and plots are kept.
//!
//! A session begins with the key that its address had last time. Whenever the broker is reached it
//! is asked who it is, and if that gives another key the session moves to it.

mod kept;
mod recognition;

use std::path::{Path, PathBuf};

use kept::Kept;
pub use kept::{
    history_file, home_in_layout, own_signals_file, signals_file, store_of, take_in_signals_of,
};
use mads_core::source::{Identity, Link};
use mads_core::store::SourceId;
use recognition::Recognition;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;
use crate::gui::model::intent::{Banner, NetworkIntent, ShellIntent};
use crate::gui::model::sources::{OpenSource, Sources};

/// A broker that did not say who it is is asked again after this long.
const RETRY_SECONDS: f64 = 5.0;

pub enum NetworkOutcome {
    /// There is none if the broker did not answer.
    Recognised(Option<Recognition>),
    /// All that is kept of the network is under its key now.
    Gathered(Recognition, Box<Kept>),
}

impl Outcome for NetworkOutcome {}

/// What the session is to do with the models that keep something under the key.
pub enum Move {
    /// Store them, and then call [`NetworkModel::gather`].
    Leave(Recognition),
    /// Open them anew.
    Arrive,
}

#[derive(Default)]
pub struct NetworkModel {
    key: String,
    /// There is none where nothing is remembered, or where there is no broker to ask.
    broker: Option<SourceId>,
    identity: Option<Identity>,
    hears_rooms: bool,
    /// The last connection over which the broker was asked.
    asked: Option<Connection>,
    next_question_at: f64,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
struct Connection {
    opened_at: f64,
    outages: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Settled,
    /// The first answer is awaited, and the key may be that of another network.
    Guessing,
    Asking,
    Moving,
}

impl NetworkModel {
    /// `name` is a settings file, an address or a recording.
    pub fn new(name: String, source: &OpenSource, is_remembered: bool, effects: &Effects) -> Self {
        let is_asked = is_remembered && source.is_broker();
        let is_guessed = is_asked && !source.is_own();
        let key = match effects.preferences().reached.get(&name) {
            Some(last) if is_guessed => last.clone(),
            _ => name,
        };
        Self {
            key,
            broker: is_asked.then(|| source.id.clone()),
            stage: if is_guessed {
                Stage::Guessing
            } else {
                Stage::Settled
            },
            ..Self::default()
        }
    }

    /// Whether it may listen for adverts, to find what is kept under the broker's room.
    pub fn hearing_rooms(self, hears_rooms: bool) -> Self {
        Self {
            hears_rooms,
            ..self
        }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// That of the broker to which the key belongs, once it has answered.
    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    /// Whether the alarms under the key may judge what comes.
    pub fn is_known(&self) -> bool {
        matches!(self.stage, Stage::Settled | Stage::Asking)
    }

    pub fn update(&mut self, NetworkIntent::Unite(new, earlier): NetworkIntent) -> Option<Move> {
        if new != self.key || self.stage != Stage::Settled {
            return None;
        }
        let recognition = Recognition::united(self.identity.clone()?, new, earlier);
        self.stage = Stage::Moving;
        Some(Move::Leave(recognition))
    }

    pub fn take_in(&mut self, outcome: NetworkOutcome, effects: &mut Effects) -> Option<Move> {
        self.stage = Stage::Settled;
        match outcome {
            NetworkOutcome::Recognised(None) => {
                self.asked = None;
                self.next_question_at = effects.uptime + RETRY_SECONDS;
                None
            }
            NetworkOutcome::Recognised(Some(recognition)) => {
                self.identity = Some(recognition.identity.clone());
                if recognition.key != self.key || !recognition.merged.is_empty() {
                    self.stage = Stage::Moving;
                    return Some(Move::Leave(recognition));
                }
                if !recognition.is_noted_in(effects.preferences()) {
                    effects.remember(move |preferences| recognition.note_in(preferences));
                }
                None
            }
            NetworkOutcome::Gathered(recognition, kept) => {
                self.key.clone_from(&recognition.key);
                tell_of_other_network(&recognition, effects);
                effects.remember(move |preferences| {
                    kept.put_in(preferences, &recognition.key);
                    recognition.note_in(preferences);
                });
                Some(Move::Arrive)
            }
        }
    }

    /// Its job comes after those that store the models.
    pub fn gather(&self, mut recognition: Recognition, effects: &mut Effects) {
        let file = effects.preferences_file().clone();
        let known = effects.preferences().clone();
        effects.with_files(move |outbox| {
            let preferences = file.read().unwrap_or(known);
            let folder = file.folder().unwrap_or(Path::new(""));
            let mut kept = Kept::under(&recognition.key, &preferences);
            for other in recognition.merged.clone() {
                if !kept::exists(&other, &preferences, folder) {
                    continue;
                }
                match kept.take_in(&other, &recognition.key, &preferences, folder) {
                    Ok(()) => outbox.notify(
                        Tone::Info,
                        format!("The signals, alarms and plots that were kept for {other} now belong to this network, at any address."),
                    ),
                    Err(error) => {
                        recognition.postpone(&other);
                        let text = format!("What is kept for {other} is not shown: {error:#}.");
                        outbox.notify(Tone::Warning, text);
                    }
                }
            }
            outbox.send(NetworkOutcome::Gathered(recognition, Box::new(kept)));
        });
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        let Some(source) = self.broker.as_ref().and_then(|id| sources.get(id)) else {
            if self.stage == Stage::Guessing {
                self.stage = Stage::Settled;
            }
            return;
        };
        if self.stage == Stage::Guessing && self.asked.is_none() && source.problem().is_some() {
            // Alarms must tell of a broker that is not there.
            self.stage = Stage::Settled;
        }
        let connection = Connection {
            opened_at: source.opened_at,
            outages: source.outages,
        };
        let is_free = match self.stage {
            Stage::Settled => self.asked != Some(connection),
            Stage::Guessing => self.asked.is_none(),
            Stage::Asking | Stage::Moving => false,
        };
        let is_up = source.is_own() || matches!(source.link, Link::Up { .. });
        if is_free && is_up && effects.uptime >= self.next_question_at {
            self.asked = Some(connection);
            if self.stage == Stage::Settled {
                self.stage = Stage::Asking;
            }
            self.ask(source, effects);
        }
    }

    fn ask(&self, source: &OpenSource, effects: &mut Effects) {
        let network = source.connection.as_ref().and_then(|it| it.network());
        let own_file = source.is_own().then(|| PathBuf::from(&self.key));
        let address = source.id.to_string();
        let hears_rooms = self.hears_rooms;
        let file = effects.preferences_file().clone();
        let known = effects.preferences().clone();
        effects.spawn(move |outbox, _| {
            // Another window may have met the network meanwhile. Our own news may not be on disk yet.
            let mut preferences = file.read().unwrap_or_else(|_| known.clone());
            preferences.networks.extend(known.networks);
            preferences.reached.extend(known.reached);
            let folder = file.folder().unwrap_or(Path::new(""));
            let recognition = match own_file {
                Some(path) => Some(Recognition::of_file(&path, &preferences)),
                None => network.and_then(|it| {
                    Recognition::of_broker(&it, address, &preferences, folder, hears_rooms).ok()
                }),
            };
            outbox.send(NetworkOutcome::Recognised(recognition));
        });
    }
}

fn tell_of_other_network(recognition: &Recognition, effects: &mut Effects) {
    let Some(earlier) = recognition.predecessor.clone() else {
        return;
    };
    let text =
        "Another network answers at this address now. It has its own signals, alarms and plots.";
    let mut notice = Banner::new(Tone::Warning, text.to_owned(), []);
    if recognition.is_new {
        let unite = NetworkIntent::Unite(recognition.key.clone(), earlier);
        notice
            .buttons
            .push(("It is the same network", unite.into()));
    }
    effects.request(ShellIntent::Notify(notice));
}
