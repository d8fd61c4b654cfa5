//! Where the cycles of a plot's first line begin.

use mads_core::signal::Channel;
use mads_core::signal::cycles::{Condition, Trigger, usual_hysteresis, usual_level};
use serde::{Deserialize, Serialize};

use super::{Plot, PlotLayout, Trace};

/// What is not given follows the signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TriggerOptions {
    pub level: Option<f64>,
    pub is_falling: bool,
    pub hysteresis: Option<f64>,
    /// In seconds.
    pub holdoff: f64,
}

impl TriggerOptions {
    /// There is none while the level follows a signal that has no number.
    pub fn for_signal(&self, source: Channel<'_>) -> Option<Trigger> {
        let level = self.level.or_else(|| usual_level(source))?;
        let condition = if self.is_falling {
            Condition::Below(level)
        } else {
            Condition::Above(level)
        };
        Some(Trigger {
            condition,
            hysteresis: self
                .hysteresis
                .unwrap_or_else(|| usual_hysteresis(source, condition)),
            holdoff: self.holdoff,
        })
    }
}

impl Plot {
    fn triggers_on(&self, trace: &Trace) -> bool {
        let first = self.traces.first();
        self.features.has_trigger && first.is_some_and(|it| it.is_same(trace))
    }
}

/// Plots that trigger on one line share their trigger, so that they count the same cycles.
impl PlotLayout {
    pub fn trigger_on(&self, trace: &Trace) -> TriggerOptions {
        let plot = self.plots.iter().find(|it| it.triggers_on(trace));
        plot.map(|it| it.trigger).unwrap_or_default()
    }

    pub(super) fn replace_plot(&mut self, index: usize, mut plot: Plot) {
        if let Some(first) = plot.traces.first() {
            let joins_others = plot.view != self.plots[index].view
                && self.plots.iter().any(|it| it.triggers_on(first));
            if self.plots[index].triggers_on(first) {
                for other in self.plots.iter_mut().filter(|it| it.triggers_on(first)) {
                    other.trigger = plot.trigger;
                }
            } else if plot.features.has_trigger || joins_others {
                // It has another first line now, or is about to get a view with a trigger.
                plot.trigger = self.trigger_on(first);
            }
        }
        self.plots[index] = plot;
    }
}
