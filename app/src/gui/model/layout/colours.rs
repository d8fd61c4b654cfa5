//! Which colour each trace has. It is stored, so it outlasts other traces and a restart.

use std::collections::BTreeMap;

use mads_core::signal::Rgb;

use super::PlotLayout;
use super::trace::Trace;
use crate::gui::kit::theme::{SERIES_COLOURS, SERIES_SHADES, stored_colour};

/// Past this many, the colours of components that are no longer plotted are forgotten.
const MAX_COMPONENTS: usize = 1000;

impl PlotLayout {
    /// Gives a colour to each of the plotted components that has none, and returns whether there
    /// was one.
    pub fn colour_components(&mut self, plotted: &BTreeMap<String, Option<Rgb>>) -> bool {
        if plotted.keys().all(|it| self.components.contains_key(it)) {
            return false;
        }
        if self.components.len() > MAX_COMPONENTS {
            self.components.retain(|name, _| plotted.contains_key(name));
        }
        for (name, chosen) in plotted {
            if !self.components.contains_key(name) {
                let uses =
                    |colour: &Rgb| self.components.values().filter(|it| *it == colour).count();
                let least_used = (0..SERIES_SHADES).map(stored_colour).min_by_key(uses);
                // The lines of other components may have come from the same trace.
                let colour = chosen.filter(|it| uses(it) == 0).or(least_used);
                self.components.extend(colour.map(|it| (name.clone(), it)));
            }
        }
        true
    }

    /// The colour of its signal, or else its own if that is none of those that are given out.
    pub fn chosen_colour(&self, trace: &Trace) -> Option<Rgb> {
        let signal = trace.name.as_ref().and_then(|name| self.signals.get(name));
        let is_chosen = |colour: &Rgb| (0..SERIES_SHADES).all(|it| stored_colour(it) != *colour);
        signal
            .and_then(|it| it.color)
            .or(trace.style.color.filter(is_chosen))
    }

    pub(super) fn assign_colours(&mut self) {
        for plot in 0..self.plots.len() {
            for index in 0..self.plots[plot].traces.len() {
                self.plots[plot].traces[index].style.color = Some(self.colour_for(plot, index));
            }
        }
    }

    fn colour_for(&self, plot: usize, index: usize) -> Rgb {
        let beside = &self.plots[plot].traces;
        let trace = &self.plots[plot].traces[index];
        // One signal of several recordings needs a colour for each. Runs differ by their dashes.
        let is_of_first_source = self
            .traces()
            .find(|it| it.is_like(trace))
            .is_some_and(|it| it.source == trace.source);
        let is_of_another_run = |colour: &Rgb| {
            let mut others = beside.iter().filter(|it| it.source != trace.source);
            others.any(|it| it.is_like(trace) && it.style.color == Some(*colour))
        };
        let of_signal = trace
            .name
            .as_ref()
            .and_then(|name| self.signals.get(name)?.color);
        let chosen = of_signal
            .filter(|it| trace.is_simulated() || (is_of_first_source && !is_of_another_run(it)));
        let elsewhere = || {
            self.traces()
                .filter(|it| it.shares_colour_with(trace))
                .find_map(|it| it.style.color)
        };
        let count = |traces: &mut dyn Iterator<Item = &Trace>, number: usize| {
            traces
                .filter(|it| it.style.color == Some(stored_colour(number)))
                .count()
        };
        let least_used = || {
            let use_of = |&number: &usize| {
                (
                    count(&mut beside.iter(), number),
                    number / SERIES_COLOURS,
                    count(&mut self.traces(), number),
                )
            };
            stored_colour((0..SERIES_SHADES).min_by_key(use_of).unwrap_or_default())
        };
        chosen
            .or(trace.style.color)
            .or_else(elsewhere)
            .unwrap_or_else(least_used)
    }
}

#[cfg(test)]
mod tests {
    use mads_core::signal::Signals;

    use super::super::Plot;
    use super::*;

    #[test]
    fn one_component_keeps_a_colour_that_was_chosen_for_its_trace() {
        let mut layout = PlotLayout::default();
        let mut trace = Trace::of_field("s".into(), "t:/v".parse().unwrap());
        trace.style.color = Some(stored_colour(3));
        assert_eq!(layout.chosen_colour(&trace), None);
        trace.style.color = Some(Rgb([1, 2, 3]));
        let chosen = layout.chosen_colour(&trace);
        layout.colour_components(&["Grid", "Load"].map(|it| (it.to_owned(), chosen)).into());
        assert_eq!(layout.components["Grid"], Rgb([1, 2, 3]));
        assert_eq!(layout.components["Load"], stored_colour(0));
    }

    #[test]
    fn a_signals_own_colour_does_not_make_two_runs_alike() {
        let of_run = |place: usize| {
            let mut trace = Trace::of_field(
                format!("run{place}").as_str().into(),
                "t:/v".parse().unwrap(),
            );
            trace.name = Some("v".to_owned());
            trace.style.color = Some(stored_colour(place));
            trace
        };
        let mut signals = Signals::default();
        signals.adopt("v", of_run(1).definition(None));
        let mut layout = PlotLayout::default();
        layout.plots.push(Plot {
            traces: vec![of_run(0), of_run(1)],
            ..Plot::default()
        });
        layout.resolve(&signals);
        let colours = Vec::from_iter(layout.traces().filter_map(|it| it.style.color));
        assert_eq!(colours, [0, 1].map(stored_colour));
    }

    #[test]
    fn a_field_has_one_colour_in_every_plot_and_after_a_restart() {
        let trace = |name| Trace::of_field("s".into(), format!("t:/{name}").parse().unwrap());
        let plot = |names: &str| Plot {
            traces: names.chars().map(trace).collect(),
            ..Plot::default()
        };
        let numbers = |layout: &mut PlotLayout| {
            layout.resolve(&Signals::default());
            Vec::from_iter(layout.traces().map(|it| {
                (0..)
                    .find(|&number| it.style.color == Some(stored_colour(number)))
                    .unwrap()
            }))
        };
        let mut layout = PlotLayout {
            plots: vec![plot("abc"), plot("db")],
            ..PlotLayout::default()
        };
        assert_eq!(numbers(&mut layout), [0, 1, 2, 3, 1]);
        layout.plots[0].traces.remove(0);
        layout.plots[1].traces.push(trace('e'));
        assert_eq!(numbers(&mut layout.after_a_restart()), [1, 2, 3, 1, 0]);
    }
}
