//! The earlier and later states of the plots.

use std::collections::BTreeMap;

use super::PlotLayout;

const MAX_STEPS: usize = 100;

/// Changes of a plot's look that follow each other this closely are one gesture, and one step.
const GESTURE_SECONDS: f64 = 0.4;

#[derive(Default)]
pub struct Undo {
    earlier: Vec<PlotLayout>,
    later: Vec<PlotLayout>,
    adjusted_at: Option<f64>,
}

impl Undo {
    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.later.is_empty()
    }

    pub fn note(&mut self, before: PlotLayout, after: &PlotLayout, now: f64) {
        if before.plots == after.plots
            && before.columns == after.columns
            && before.components == after.components
        {
            return;
        }
        let shape = |it: &PlotLayout| {
            let plots = it.plots.iter();
            Vec::from_iter(plots.map(|it| (it.id, it.view.clone(), it.traces.len())))
        };
        let is_adjustment = shape(&before) == shape(after);
        let goes_on = is_adjustment
            && self
                .adjusted_at
                .is_some_and(|at| now - at < GESTURE_SECONDS);
        if !goes_on {
            self.earlier
                .drain(..self.earlier.len().saturating_sub(MAX_STEPS - 1));
            self.earlier.push(before);
        }
        self.later.clear();
        self.adjusted_at = is_adjustment.then_some(now);
    }

    /// The span of time and the cursors stay as they are.
    pub fn step(&mut self, layout: &mut PlotLayout, is_back: bool) {
        let (from, to) = if is_back {
            (&mut self.earlier, &mut self.later)
        } else {
            (&mut self.later, &mut self.earlier)
        };
        if let Some(mut other) = from.pop() {
            if !layout.plots.is_empty() {
                other.time = layout.time.clone();
            }
            for (name, colour) in &layout.components {
                other.components.entry(name.clone()).or_insert(*colour);
            }
            to.push(std::mem::replace(layout, other));
        }
        self.adjusted_at = None;
    }

    pub fn rename(&mut self, renamed: &BTreeMap<String, String>) {
        self.earlier
            .iter_mut()
            .chain(&mut self.later)
            .for_each(|it| it.rename(renamed));
    }
}
