//! Which fields are plotted, how, and together with which.

mod choice;
mod colours;
mod conditions;
mod file;
mod naming;
mod time;
mod trace;
mod undo;

use std::collections::BTreeMap;

pub use choice::Choice;
pub use conditions::{Conditions, condition_value, values_in_words};
#[cfg(test)]
pub use file::assert_opens_whole;
use mads_core::Pointer;
use mads_core::export::Form;
use mads_core::signal::{Definition, Rgb, SeriesKey, SourceId, Taper};
use mads_core::topic::Topic;
use serde::{Deserialize, Serialize};
pub use time::{Snap, TimeView, Timeline};
pub use trace::{Style, Trace};
pub use undo::Undo;

pub const MAX_PLOTS: usize = 48;

pub const MAX_TRACES: usize = 32;

pub const MAX_COLUMNS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlotLayout {
    pub columns: usize,
    pub shows_statistics: bool,
    #[serde(flatten)]
    pub time: TimeView,
    pub plots: Vec<Plot>,
    /// The signals that it shows, and those that they are made from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signals: BTreeMap<String, Definition>,
    /// How it is exported.
    #[serde(skip)]
    pub table_form: Form,
    /// The plot that fills the pane for now.
    #[serde(skip)]
    pub enlarged: Option<PlotId>,
}

/// It lasts for one run of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlotId(u64);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plot {
    #[serde(skip)]
    pub id: PlotId,
    pub view: View,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// Of the left axis, in place of the unit.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Its width and its height, where 1 is an even share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    pub spectrum: SpectrumOptions,
    pub is_log: bool,
    /// The ends of the left axis, unless it follows the values.
    pub range: Option<[f64; 2]>,
    pub thresholds: Vec<f64>,
    /// In a curve, whether the first array gives the others their X.
    pub first_is_x: bool,
    pub traces: Vec<Trace>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    #[default]
    Time,
    Xy,
    Spectrum,
    Spectrogram,
    Histogram,
    Readout,
    Curve,
    HeatMap,
    Camera,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SpectrumOptions {
    pub window: Taper,
    pub is_in_decibels: bool,
    /// The frequencies that are shown, unless all are.
    pub hertz: Option<[f64; 2]>,
}

/// Where new traces go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// To the plot of a sibling, or else to a new one.
    Fitting,
    New,
    Plot(PlotId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Add(Choice, Target),
    /// Takes off every plot the traces that draw this place in a payload.
    Withdraw(SourceId, Topic, Pointer),
    /// Replaces the plot of the same id. One that has no traces left goes.
    Replace(Plot),
    /// Moves a plot's trace, by its index.
    Move(PlotId, usize, Target),
    /// Swaps a plot with the one before it.
    Raise(PlotId),
    Resize(Vec<(PlotId, [f32; 2])>),
    /// Takes the signal of that name off every plot.
    Forget(String),
    /// Gives that trace this colour in every plot.
    Recolour(Box<Trace>, Rgb),
    TableForm(Form),
    Enlarge(Option<PlotId>),
    Columns(usize),
    Statistics(bool),
    Time(TimeView),
    Clear,
}

impl Default for PlotLayout {
    fn default() -> Self {
        Self {
            columns: 1,
            shows_statistics: false,
            time: TimeView::default(),
            plots: Vec::new(),
            signals: BTreeMap::new(),
            table_form: Form::default(),
            enlarged: None,
        }
    }
}

impl Default for PlotId {
    /// One that no other plot has.
    fn default() -> Self {
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        Self(NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
    }
}

impl View {
    pub const NAMED: [(Self, &str); 9] = [
        (Self::Time, "Time"),
        (Self::Xy, "XY"),
        (Self::Spectrum, "Spectrum"),
        (Self::Spectrogram, "Spectrogram"),
        (Self::Histogram, "Histogram"),
        (Self::Readout, "Readout"),
        (Self::Curve, "Curve"),
        (Self::HeatMap, "Heat map"),
        (Self::Camera, "Camera"),
    ];

    /// Whether it shows a part of one message, rather than a series.
    pub fn is_of_one_message(self) -> bool {
        matches!(self, Self::Curve | Self::HeatMap | Self::Camera)
    }

    pub fn has_time_axis(self) -> bool {
        matches!(self, Self::Time | Self::Spectrogram)
    }
}

impl PlotLayout {
    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.plots.iter().flat_map(|plot| &plot.traces)
    }

    pub fn traces_mut(&mut self) -> impl Iterator<Item = &mut Trace> {
        self.plots.iter_mut().flat_map(|plot| &mut plot.traces)
    }

    pub fn plot(&self, id: PlotId) -> Option<&Plot> {
        self.plots.get(self.index_of(id)?)
    }

    /// Removes the other traces, and the plots that have none left.
    pub fn retain(&mut self, keeps: impl Fn(&Trace) -> bool) {
        self.plots
            .iter_mut()
            .for_each(|plot| plot.traces.retain(&keeps));
        self.plots.retain(|plot| !plot.traces.is_empty());
        self.enlarged = self.enlarged.filter(|&id| self.index_of(id).is_some());
    }

    /// The series that the store must keep.
    pub fn keys(&self) -> Vec<SeriesKey> {
        let plots = self
            .plots
            .iter()
            .filter(|plot| !plot.view.is_of_one_message());
        plots
            .flat_map(|plot| &plot.traces)
            .filter_map(|trace| trace.key().cloned())
            .collect()
    }

    /// An error says what there was no room for.
    pub fn change(&mut self, change: Change) -> Result<(), String> {
        let mut result = Ok(());
        match change {
            Change::Add(Choice { view, traces }, target) => {
                self.enlarged = self.enlarged.filter(|&id| target == Target::Plot(id));
                if traces.iter().any(|trace| trace.field.timing.replaces) {
                    self.time.expect_simulated_time();
                }
                result = self.add(view, traces, target);
            }
            Change::Withdraw(source, topic, place) => {
                self.retain(|trace| !trace.draws(&source, &topic, &place))
            }
            Change::Replace(plot) => {
                if let Some(index) = self.index_of(plot.id) {
                    self.plots[index] = plot;
                }
            }
            Change::Move(from, index, target) => {
                let plot = self.index_of(from).filter(|_| target != Target::Plot(from));
                if let Some(plot) = plot
                    && let Some(trace) = self.plots[plot].traces.get(index).cloned()
                {
                    result = self.add(self.plots[plot].view, vec![trace], target);
                    result
                        .is_ok()
                        .then(|| self.plots[plot].traces.remove(index));
                }
            }
            Change::Raise(id) => {
                if let Some(index) = self.index_of(id) {
                    self.plots.swap(index, index.saturating_sub(1));
                }
            }
            Change::Resize(sizes) => {
                for (id, size) in sizes {
                    if let Some(index) = self.index_of(id) {
                        self.plots[index].size = Some(size).filter(|it| *it != [1.0; 2]);
                    }
                }
            }
            Change::Forget(name) => self.retain(|trace| trace.name.as_ref() != Some(&name)),
            Change::Recolour(trace, colour) => self
                .traces_mut()
                .filter(|it| it.is_same(&trace))
                .for_each(|it| it.style.color = Some(colour)),
            Change::TableForm(form) => self.table_form = form,
            Change::Enlarge(id) => self.enlarged = id,
            Change::Columns(columns) => self.columns = columns,
            Change::Statistics(is_on) => self.shows_statistics = is_on,
            Change::Time(time) => self.time = time,
            Change::Clear => *self = Self::default(),
        }
        self.retain(|_| true);
        result
    }

    fn add(&mut self, view: View, traces: Vec<Trace>, mut target: Target) -> Result<(), String> {
        for trace in traces {
            if target == Target::Fitting
                && view == View::Time
                && self
                    .plots
                    .iter()
                    .filter(|it| it.view == view)
                    .flat_map(|it| &it.traces)
                    .any(|shown| shown.is_same(&trace))
            {
                continue;
            }
            let is_home = |plot: &Plot| match target {
                Target::Plot(id) => plot.id == id,
                Target::Fitting => {
                    plot.view == view && plot.traces.iter().any(|it| it.is_sibling_of(&trace))
                }
                Target::New => false,
            };
            let index = self
                .plots
                .iter()
                .position(is_home)
                .unwrap_or(self.plots.len());
            if index == MAX_PLOTS {
                return Err(format!(
                    "There is room for {MAX_PLOTS} plots. Remove one first."
                ));
            }
            self.plots.extend((index == self.plots.len()).then(|| Plot {
                view,
                ..Plot::default()
            }));
            let plot = &mut self.plots[index];
            if plot.traces.len() == MAX_TRACES {
                return Err(format!("A plot has room for {MAX_TRACES} fields."));
            }
            plot.traces
                .extend((!plot.traces.iter().any(|it| it.is_same(&trace))).then_some(trace));
            if target == Target::New {
                target = Target::Plot(plot.id);
            }
        }
        Ok(())
    }

    fn index_of(&self, id: PlotId) -> Option<usize> {
        self.plots.iter().position(|plot| plot.id == id)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout_of(pointers: &[&str]) -> PlotLayout {
        let mut layout = PlotLayout::default();
        for pointer in pointers {
            let choice =
                Choice::of_fields(&"s".into(), vec![format!("t:{pointer}").parse().unwrap()]);
            layout.change(Change::Add(choice, Target::Fitting)).unwrap();
        }
        layout
    }

    fn shown(layout: &PlotLayout) -> String {
        let plot = |plot: &Plot| {
            String::from_iter(plot.traces.iter().map(|it| it.field.pointer.to_string()))
        };
        Vec::from_iter(layout.plots.iter().map(plot)).join(" ")
    }

    #[test]
    fn siblings_share_a_plot_and_an_emptied_plot_goes() {
        let mut layout = layout_of(&["/a/x", "/t", "/a/y", "/h", "/t", "/d/*/1", "/d/*/2"]);
        assert_eq!(shown(&layout), "/a/x/a/y /t /h /d/*/1/d/*/2");
        let (from, to) = (layout.plots[1].id, layout.plots[2].id);
        layout
            .change(Change::Move(from, 0, Target::Plot(to)))
            .unwrap();
        layout
            .change(Change::Withdraw(
                "s".into(),
                "t".into(),
                "/d/7/1".parse().unwrap(),
            ))
            .unwrap();
        assert_eq!(shown(&layout), "/a/x/a/y /h/t /d/*/2");
    }

    #[test]
    fn a_trace_that_finds_no_room_stays_where_it_was() {
        let pointers: Vec<String> = (0..MAX_TRACES)
            .map(|n| format!("/a/{n}"))
            .chain(["/t".into()])
            .collect();
        let mut layout = layout_of(&Vec::from_iter(pointers.iter().map(String::as_str)));
        let (before, [full, other]) = (shown(&layout), [0, 1].map(|index| layout.plots[index].id));
        assert!(
            layout
                .change(Change::Move(other, 0, Target::Plot(full)))
                .is_err()
        );
        assert_eq!(shown(&layout), before);
    }
}
