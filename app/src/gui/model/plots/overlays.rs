//! Opens again the recordings that were laid over the plots when those were stored.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use mads_core::recording::Location;
use mads_core::store::SourceId;

use super::tabs::Tabs;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::sources::{Guest, Sources, offer_to_settle};

/// Gives the recordings that are on their way.
pub fn reopen(tabs: &Tabs, sources: &Sources, effects: &mut Effects) -> BTreeSet<SourceId> {
    let mut overlaid = BTreeSet::new();
    for plot in tabs.iter().flat_map(|it| &it.layout.plots) {
        let traces = || plot.traces.iter().filter(|it| !it.is_simulated());
        let own = BTreeSet::from_iter(traces().map(|it| &it.source));
        if own.len() > 1 {
            overlaid.extend(own.into_iter().cloned());
        }
    }
    overlaid.retain(|id| sources.get(id).is_none() && location_of(id).is_some());
    for location in overlaid.iter().filter_map(location_of) {
        open(location, effects);
    }
    overlaid
}

fn location_of(id: &SourceId) -> Option<Location> {
    let location = Location::of_name(id.to_string().as_ref())?;
    location
        .path()
        .is_some_and(Path::is_absolute)
        .then_some(location)
}

fn open(location: Location, effects: &mut Effects) {
    let indexes = effects.indexes.clone();
    let title = format!("Reading {}", location.name());
    effects.spawn_shown(title, move |outbox, progress| {
        match indexes.survey(location.clone(), progress) {
            Ok(recording) => outbox.send(Guest::Recording(Arc::new(recording))),
            Err(_) if progress.cancel.is_cancelled() => {}
            Err(error) if let Some(offer) = offer_to_settle(&location, &error) => {
                outbox.request(offer)
            }
            Err(error) => outbox.notify(
                Tone::Warning,
                format!("A recording that was laid over the plots is not shown: {error}."),
            ),
        }
    });
}
