//! The tab on which trials lie over each other, and the recordings that are open for it.

use mads_core::store::SourceId;
use tempfile::TempDir;

use super::PlotsModel;
use crate::gui::kit::theme::{Tone, stored_colour};
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{Pane, SourcesIntent};
use crate::gui::model::layout::{MAX_PLOTS, Plot, PlotId, PlotLayout, Trace};
use crate::gui::model::sources::{Guest, Sources};
use crate::gui::model::trials::TrialOverlay;

const TAB_NAME: &str = "Overlaid trials";

/// It lasts for as long as its tab.
pub struct Overlaid {
    /// The recordings that were opened for it.
    opened: Vec<SourceId>,
    _folder: TempDir,
}

impl PlotsModel {
    /// Whether that source is open only for overlaid trials.
    pub fn is_overlaid_trial(&self, id: &SourceId) -> bool {
        self.overlaid.iter().any(|it| it.opened.contains(id))
    }

    pub fn overlay_trials(
        &mut self,
        overlay: TrialOverlay,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let guests = Vec::from_iter(overlay.recordings.into_iter().map(Guest::Recording));
        let ids = Vec::from_iter(guests.iter().map(Guest::id));
        let of = |layout| overlaid(layout, &overlay.source, &ids);
        let of_any_tab = || self.shown.iter().find_map(|it| of(&it.layout));
        let Some(layout) = of(self.layout()).or_else(of_any_tab) else {
            effects.dispose(overlay.folder);
            return effects.notify(
                Tone::Info,
                "Plot a field first, and then overlay the trials.",
            );
        };
        let mut opened = Vec::new();
        if let Some(earlier) = &mut self.overlaid {
            opened.extend(earlier.opened.extract_if(.., |id| ids.contains(id)));
        }
        self.close_overlaid(effects);
        for guest in guests {
            if sources.get(&guest.id()).is_none() {
                opened.push(guest.id());
                self.reopening.insert(guest.id());
                effects.outbox().send(guest);
            }
        }
        self.overlaid = Some(Overlaid {
            opened,
            _folder: overlay.folder,
        });
        self.shown
            .add_temporary(TAB_NAME.to_owned(), layout, effects);
        effects.show(Pane::Plots);
    }

    /// Closes the recordings once their tab has gone.
    pub(super) fn follow_overlaid(&mut self, effects: &mut Effects) {
        if !self.dashboards().any(|it| it.is_temporary) {
            self.close_overlaid(effects);
        }
    }

    fn close_overlaid(&mut self, effects: &mut Effects) {
        if let Some(overlaid) = self.overlaid.take() {
            for id in &overlaid.opened {
                effects.request(SourcesIntent::Close(id.clone()));
            }
            effects.dispose(overlaid);
        }
    }
}

/// A plot for each trace of that source, in which each trial has its colour.
fn overlaid(layout: &PlotLayout, source: &SourceId, trials: &[SourceId]) -> Option<PlotLayout> {
    let mut plots = Vec::new();
    for plot in layout.plots.iter().filter(|it| it.features.takes_overlays) {
        let is_wanted = |it: &&Trace| it.lead_source() == source && !it.style.is_hidden;
        for trace in plot.traces.iter().filter(is_wanted) {
            let of_trial = |(place, id)| {
                let mut own = trace.on_source(id);
                own.style.color = Some(stored_colour(place));
                own.style.is_on_right_axis = false;
                own
            };
            plots.push(Plot {
                id: PlotId::default(),
                view: plot.view.clone(),
                spectrum: plot.spectrum,
                traces: trials.iter().enumerate().map(of_trial).collect(),
                ..Plot::default()
            });
        }
    }
    plots.truncate(MAX_PLOTS);
    (!plots.is_empty()).then(|| PlotLayout {
        plots,
        signals: layout.signals.clone(),
        ..PlotLayout::default()
    })
}
