//! Opens again the recordings that were laid over the plots when those were stored.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use mads_core::source::Source;
use mads_core::store::SourceId;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::layout::PlotLayout;
use crate::gui::model::sources::{Guest, Sources};

/// Gives the recordings that are on their way.
pub fn reopen(layout: &PlotLayout, sources: &Sources, effects: &mut Effects) -> BTreeSet<SourceId> {
    let mut overlaid = BTreeSet::new();
    for plot in &layout.plots {
        let traces = || plot.traces.iter().filter(|it| !it.is_simulated());
        let own = BTreeSet::from_iter(traces().map(|it| &it.source));
        if own.len() > 1 {
            overlaid.extend(own.into_iter().cloned());
        }
    }
    let path_of = |id: &SourceId| PathBuf::from(id.to_string());
    overlaid.retain(|id| {
        let path = path_of(id);
        sources.get(id).is_none() && path.is_absolute() && Source::recording(&path).is_some()
    });
    for id in &overlaid {
        open(path_of(id), effects);
    }
    overlaid
}

fn open(path: PathBuf, effects: &mut Effects) {
    let indexes = effects.indexes.clone();
    let title = format!("Reading {}", format::file_name(&path));
    effects.spawn_shown(title, move |outbox, progress| {
        match indexes.survey(&path, progress) {
            Ok(recording) => outbox.send(Guest::Recording(Arc::new(recording))),
            Err(_) if progress.cancel.is_cancelled() => {}
            Err(error) => outbox.notify(
                Tone::Warning,
                format!("A recording that was laid over the plots is not shown: {error}."),
            ),
        }
    });
}
