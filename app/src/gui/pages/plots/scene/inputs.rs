//! What every part of a tile is drawn from.

use std::any::Any;
use std::sync::Arc;

use mads_core::store::SourceId;
use mads_core::text::excerpt;

use super::{PlotLine, Scene};
use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::{Change, Extent, Plot, Trace};
use crate::gui::model::plots::{Analysis, Part, PlotsInputs, Plotted};
use crate::gui::pages::plots::axes::Axis;

#[derive(Clone, Copy)]
pub struct TileInputs<'a> {
    pub inputs: PlotsInputs<'a>,
    pub plotted: Plotted<'a>,
    pub plot: &'a Plot,
    pub scene: &'a Scene<'a>,
    /// The plots that share one time axis with it, from the top. It is among them.
    pub stack: &'a [&'a Plot],
    pub medium: Medium,
}

impl<'a> TileInputs<'a> {
    pub fn trace_of(&self, line: &PlotLine<'_>) -> &'a Trace {
        &self.plot.traces[line.trace]
    }

    pub fn unit_of(&self, line: &PlotLine<'_>) -> &'a str {
        &self.trace_of(line).calibration.unit
    }

    /// Whether to offer what changes the plot. A picture and the full screen do not.
    pub fn is_editable(&self) -> bool {
        self.medium == Medium::Screen && !self.inputs.model.is_locked
    }

    /// The intent that changes this plot.
    pub fn edit(&self, change: impl FnOnce(&mut Plot)) -> Intent {
        let mut plot = self.plot.clone();
        change(&mut plot);
        Change::Replace(vec![plot]).into()
    }

    pub fn analysis(&self) -> Option<&'a Arc<Analysis>> {
        Some(self.inputs.model.analyses.get(self.plot.id)?.0)
    }

    /// What has been worked out for this plot, and the lines that it was made from.
    pub fn figures<T: Any>(&self) -> Option<(&'a T, Vec<&'a PlotLine<'a>>)> {
        let analysis = self.analysis()?;
        let line = |part: &Part| {
            let mut lines = self.scene.lines.iter();
            lines.find(|it| it.trace == part.trace && it.sender == &*part.sender)
        };
        let lines: Option<Vec<_>> = analysis.parts().iter().map(line).collect();
        analysis.figures().zip(lines)
    }

    /// What a caption must add about those figures.
    pub fn remark(&self) -> &'static str {
        let cursors = self
            .plotted
            .layout
            .time
            .between_cursors(&self.scene.timeline);
        match self.inputs.model.analyses.get(self.plot.id) {
            Some((_, true)) => ", being worked out again",
            _ if self.plot.features.extent != Extent::Span => "",
            _ if self.scene.lines.iter().any(|it| it.is_partial) => ", with samples missing",
            _ if !self.plot.features.has_time_axis && cursors.is_some() => ", between the cursors",
            _ => "",
        }
    }

    /// The left axis as the user wants it, or else one that fits these values.
    pub fn value_axis(&self, values: impl IntoIterator<Item = f64>, usual_title: &str) -> Axis {
        let plot = self.plot;
        let fixed = plot.range.and_then(|range| Axis::fixed(range, plot.is_log));
        let axis = fixed.unwrap_or_else(|| Axis::fitting(values, plot.is_log));
        axis.titled(self.title_or(usual_title))
    }

    pub fn title_or(&self, usual: &str) -> String {
        let label = &self.plot.label;
        excerpt(if label.is_empty() { usual } else { label }, 80)
    }

    /// The unit of the left axis. It is empty unless all of the traces from that one on agree.
    pub fn shared_unit(&self, first: usize) -> &'a str {
        let traces = self.plot.traces.iter().skip(first);
        let on_left = traces.filter(|it| !it.style.is_hidden && !it.style.is_on_right_axis);
        let mut units = Vec::from_iter(on_left.map(|it| it.calibration.unit.as_str()));
        units.dedup();
        if let [only] = units[..] { only } else { "" }
    }

    /// What brings a source's times of arrival to the plot's timeline.
    pub fn arrival_shift(&self, source: &SourceId) -> f64 {
        if self.scene.timeline.is_of_stamps() {
            let data = self.scene.lines.iter().find_map(|it| it.data);
            data.map_or(0.0, |it| it.pace().lead)
        } else {
            self.plotted.shift(source, &self.scene.timeline)
        }
    }
}
