//! Which colour each trace has. It keeps that while others come and go.

use mads_core::series::Field;
use mads_core::store::SourceId;

use crate::gui::features::plots::Trace;
use crate::gui::features::plots::layout::Plot;
use crate::gui::kit::theme::SERIES_COLOURS;

#[derive(Default)]
pub struct Colours {
    held: Vec<(SourceId, Field, usize)>,
}

impl Colours {
    /// For each plot, the number of each trace's colour.
    pub fn assign(&mut self, plots: &[Plot]) -> Vec<Vec<usize>> {
        let mut earlier = std::mem::take(&mut self.held);
        let mut keep = |trace: &Trace| {
            let is_same =
                |it: &(SourceId, Field, usize)| (&it.0, &it.1) == (&trace.source, &trace.field);
            let held = earlier.remove(earlier.iter().position(is_same)?);
            Some(self.held.push_mut(held).2)
        };
        let kept: Vec<Vec<Option<usize>>> = plots
            .iter()
            .map(|plot| plot.traces.iter().map(&mut keep).collect())
            .collect();
        let complete = |(plot, kept): (&Plot, Vec<Option<usize>>)| {
            let mut beside: Vec<usize> = kept.iter().flatten().copied().collect();
            let number = |(trace, kept): (&Trace, Option<usize>)| {
                kept.unwrap_or_else(|| {
                    let is_free = |number: &usize| self.held.iter().all(|it| it.2 != *number);
                    let number = take_unlike(&mut beside, is_free);
                    self.held
                        .push((trace.source.clone(), trace.field.clone(), number));
                    number
                })
            };
            plot.traces.iter().zip(kept).map(number).collect()
        };
        plots.iter().zip(kept).map(complete).collect()
    }
}

/// Adds the first free colour number to `beside` and returns it. A new hue is preferred.
pub fn take_unlike(beside: &mut Vec<usize>, is_free: impl Fn(&usize) -> bool) -> usize {
    let is_new = |number: &usize| {
        if beside.len() < SERIES_COLOURS {
            beside
                .iter()
                .all(|it| it % SERIES_COLOURS != number % SERIES_COLOURS)
        } else {
            !beside.contains(number)
        }
    };
    let number = (0..usize::MAX)
        .find(|it| is_new(it) && is_free(it))
        .unwrap_or_default();
    *beside.push_mut(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plot(names: &str) -> Plot {
        let trace = |name| Trace {
            source: "s".into(),
            field: format!("t:/{name}").parse().unwrap(),
            style: Default::default(),
        };
        Plot {
            traces: names.chars().map(trace).collect(),
            ..Plot::default()
        }
    }

    #[test]
    fn a_trace_keeps_its_colour_when_others_come_go_or_it_moves() {
        let mut colours = Colours::default();
        let mut assign = |names: [&str; 2]| colours.assign(&names.map(plot));
        assert_eq!(assign(["abc", "dd"]), [vec![0, 1, 2], vec![3, 4]]);
        assert_eq!(assign(["c", "ddb"]), [vec![2], vec![3, 4, 1]]);
        assert_eq!(assign(["ce", "ddbf"]), [vec![2, 0], vec![3, 4, 1, 5]]);
        assert_eq!(assign(["ceg", "ddbf"])[0], [2, 0, 7], "6 is the hue of 0");
    }
}
