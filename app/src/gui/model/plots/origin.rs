//! The network that a recording is of, whose plots and signals it gets.

use mads_core::recording::{Location, Survey};
use mads_core::signal::Signals;
use mads_core::source::Address;
use mads_core::store::SourceId;

use super::PlotsOutcome;
use crate::gui::model::effects::Effects;
use crate::gui::model::layout::{Dashboards, PlotLayout};
use crate::gui::model::network::signals_file;
use crate::gui::model::preferences::Preferences;

/// Each has a network's key.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// This window made the recording.
    Known(String),
    /// It was first opened beside that network, or has most of its lines.
    Guessed(String),
}

impl Origin {
    pub fn of(recording: &Survey, preferences: &Preferences) -> Option<Self> {
        let location = recording.location();
        let is_its_file = |file: &_| location.paths().contains(file);
        if let Some((_, key)) = preferences.recorded.iter().find(|(it, _)| is_its_file(it)) {
            return Some(Self::Known(key.clone()));
        }
        let earlier = preferences.reached.get(&location.to_string());
        let guess = earlier.or_else(|| likeliest(recording, preferences))?;
        Some(Self::Guessed(guess.clone()))
    }

    pub fn key(&self) -> &String {
        let (Self::Known(key) | Self::Guessed(key)) = self;
        key
    }

    /// An address at which no broker has been recognised yet may be any network's.
    pub(super) fn is_surely_not(&self, network: &str, preferences: &Preferences) -> bool {
        let Self::Known(key) = self else {
            return false;
        };
        let is_of_broker = key.starts_with("tcp://") || matches!(key.parse(), Ok(Address::Room(_)));
        key != network && (!is_of_broker || preferences.reached.contains_key(key))
    }
}

/// The plots that are kept under a key, as far as a recording has their topics.
pub(super) fn stored_for(
    recording: &Survey,
    key: &str,
    preferences: &Preferences,
) -> Option<Dashboards> {
    fitted(
        Dashboards::restore(preferences.plots.get(key)?).ok()?,
        recording,
    )
}

pub(super) fn fitted(dashboards: Dashboards, recording: &Survey) -> Option<Dashboards> {
    dashboards.fitted(|layout| fitted_layout(layout, recording))
}

fn fitted_layout(mut layout: PlotLayout, recording: &Survey) -> Option<PlotLayout> {
    let source = layout
        .traces()
        .find(|it| recording.has_topic(&it.field.topic))?
        .source
        .clone();
    layout.retain(|it| it.source == source && recording.has_topic(&it.field.topic));
    Some(layout)
}

fn likeliest<'a>(recording: &Survey, preferences: &'a Preferences) -> Option<&'a String> {
    if recording.simulations().run().is_some() {
        return None;
    }
    // What stays under an address that has been merged into another key is out of date.
    let is_merged = |key: &String| {
        preferences.reached.contains_key(key) && !preferences.networks.values().any(|it| it == key)
    };
    let networks = preferences
        .plots
        .keys()
        .filter(|key| Location::of_name(key.as_ref()).is_none() && !is_merged(key));
    let lines = |key| {
        let dashboards = stored_for(recording, key, preferences)?;
        Some(dashboards.layouts().flat_map(PlotLayout::traces).count())
    };
    let counted = networks.filter_map(|key| Some((key, lines(key)?)));
    Some(counted.max_by_key(|(_, count)| *count)?.0)
}

/// A recording keeps the network that it was first taken for.
pub(super) fn note_guess(id: &SourceId, network: &str, effects: &mut Effects) {
    let path = id.to_string();
    let network = network.to_owned();
    if path != network && !effects.preferences().reached.contains_key(&path) {
        effects.remember(move |preferences| {
            preferences.reached.insert(path.clone(), network.clone());
        });
    }
}

pub(super) fn read_signals_of(network: String, recording: SourceId, effects: &mut Effects) {
    let preferences = effects.preferences().clone();
    let file = effects.preferences_file().clone();
    effects.with_files(move |outbox| {
        let path = file
            .folder()
            .map(|it| signals_file(&network, &preferences, it));
        let signals = path.and_then(|path| Signals::read(&path).ok());
        outbox.send(PlotsOutcome::SignalsOfOrigin(recording, signals));
    });
}
