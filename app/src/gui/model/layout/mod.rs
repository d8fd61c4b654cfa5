//! Which fields are plotted, how, and together with which.

mod choice;
mod colours;
mod conditions;
mod control;
mod controls;
mod dashboards;
mod file;
mod input;
mod naming;
mod poses;
mod rerun;
mod sent;
mod time;
mod trace;
mod trigger;
mod undo;
mod view;

use std::collections::BTreeMap;

pub use choice::Choice;
pub use conditions::{Conditions, condition_value, values_in_words};
pub use control::{Control, MAX_CONTROLS};
pub use dashboards::{
    Dashboards, MAX_DASHBOARDS, MAX_NAME_CHARS, NamedLayout, free_name, tab_label,
};
#[cfg(test)]
pub use file::assert_opens_whole;
pub use input::{Input, number_like, on_a_step};
use mads_core::Pointer;
use mads_core::export::Form;
use mads_core::signal::{Definition, Rgb, SeriesKey, SourceId, Taper};
use mads_core::topic::Topic;
pub use naming::likely_name;
pub use rerun::{AXES_LENGTH, RerunSection};
pub use sent::{Sent, sent_renamed};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use time::{Snap, TimeView, Timeline};
pub use trace::{Style, Trace};
pub use trigger::TriggerOptions;
pub use undo::Undo;
pub use view::{Analyse, Extent, Features, Figures, Material, Samples, View, ViewKind};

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
    /// The colour of each component of a simulation.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub components: BTreeMap<String, Rgb>,
    /// How it is exported.
    #[serde(skip)]
    pub table_form: Form,
    /// The plot that fills the page for now.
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
    /// Those of its view. They are looked up after each change.
    #[serde(skip)]
    pub features: Features,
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
    #[serde(skip_serializing_if = "is_default")]
    pub trigger: TriggerOptions,
    pub is_log: bool,
    /// The ends of the left axis, unless it follows the values.
    pub range: Option<[f64; 2]>,
    pub thresholds: Vec<f64>,
    pub traces: Vec<Trace>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<Control>,
    /// What only its own kind of plot understands.
    #[serde(flatten)]
    pub options: serde_json::Map<String, serde_json::Value>,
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
    /// Adds a whole plot, after the others.
    Append(Box<Plot>),
    /// Adds it to the last tile of controls, or else to a new one.
    AddControl(Box<Control>),
    /// Takes off every plot the traces that draw this place in a payload.
    Withdraw(SourceId, Topic, Pointer),
    /// Replaces the plots of the same ids.
    Replace(Vec<Plot>),
    Remove(PlotId),
    /// Moves a plot's trace, by its index.
    Move(PlotId, usize, Target),
    /// Swaps a plot with the one before it.
    Raise(PlotId),
    Resize(Vec<(PlotId, [f32; 2])>),
    /// Takes the signal of that name off every plot.
    Forget(String),
    /// Gives that trace this colour in every plot.
    Recolour(Box<Trace>, Rgb),
    RecolourComponent(String, Rgb),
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
            components: BTreeMap::new(),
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

impl Plot {
    /// One that is absent, or cannot be read, has its default.
    pub fn option<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        let stored = self.options.get(name);
        stored
            .and_then(|it| T::deserialize(it).ok())
            .unwrap_or_default()
    }

    /// The default is not stored.
    pub fn set_option<T: Serialize + Default + PartialEq>(&mut self, name: &str, value: T) {
        match serde_json::to_value(&value) {
            Ok(stored) if !is_default(&value) => self.options.insert(name.to_owned(), stored),
            _ => self.options.remove(name),
        };
    }
}

impl PlotLayout {
    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.plots.iter().flat_map(|plot| &plot.traces)
    }

    pub fn traces_mut(&mut self) -> impl Iterator<Item = &mut Trace> {
        self.plots.iter_mut().flat_map(|plot| &mut plot.traces)
    }

    /// Each source that it names, as often as it does.
    pub fn sources(&self) -> impl Iterator<Item = &SourceId> {
        let of_controls = self.controls().map(|it| &it.source);
        self.traces().map(|it| &it.source).chain(of_controls)
    }

    pub fn plot(&self, id: PlotId) -> Option<&Plot> {
        self.plots.get(self.index_of(id)?)
    }

    /// Removes the other traces.
    pub fn retain(&mut self, keeps: impl Fn(&Trace) -> bool) {
        for plot in &mut self.plots {
            plot.traces.retain(&keeps);
        }
    }

    /// Gives each plot the features of its view, and removes those that have nothing to show.
    pub fn resolve_views(&mut self, kinds: &[ViewKind]) {
        for plot in &mut self.plots {
            let kind = plot.view.kind_in(kinds);
            plot.features = kind.map(|it| it.features).unwrap_or_default();
            plot.fit_traces_to_view();
        }
        self.plots
            .retain(|plot| !plot.features.needs_traces || !plot.traces.is_empty());
        self.enlarged = self.enlarged.filter(|&id| self.index_of(id).is_some());
    }

    /// The plots that show series, and not a part of one message.
    pub fn of_series(&self) -> impl Iterator<Item = &Plot> {
        let plots = self.plots.iter();
        plots.filter(|plot| !plot.features.is_of_one_message && !plot.traces.is_empty())
    }

    /// The series that the store must keep.
    pub fn keys(&self) -> Vec<SeriesKey> {
        self.of_series()
            .flat_map(|plot| &plot.traces)
            .flat_map(Trace::keys)
            .cloned()
            .collect()
    }

    /// An error says what there was no room for.
    pub fn change(&mut self, change: Change) -> Result<(), String> {
        match change {
            Change::Add(Choice { view, traces }, target) => {
                self.enlarged = self.enlarged.filter(|&id| target == Target::Plot(id));
                if traces.iter().any(|trace| trace.field.timing.replaces) {
                    self.time.expect_simulated_time();
                }
                self.add(&view, traces, target)?;
            }
            Change::Append(plot) => {
                let index = self.add_plot(&plot.view)?;
                self.plots[index] = *plot;
                self.enlarged = None;
            }
            Change::AddControl(control) => self.add_control(*control)?,
            Change::Withdraw(source, topic, place) => {
                self.retain(|trace| !trace.draws(&source, &topic, &place))
            }
            Change::Replace(plots) => {
                for plot in plots {
                    if let Some(index) = self.index_of(plot.id) {
                        self.replace_plot(index, plot);
                    }
                }
            }
            Change::Remove(id) => self.plots.retain(|plot| plot.id != id),
            Change::Move(from, index, target) => {
                if target != Target::Plot(from)
                    && let Some(plot) = self.index_of(from)
                    && let Some(trace) = self.plots[plot].traces.get(index).cloned()
                {
                    self.add(&self.plots[plot].view.clone(), vec![trace], target)?;
                    self.plots[plot].traces.remove(index);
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
                .filter(|it| it.shares_colour_with(&trace))
                .for_each(|it| it.style.color = Some(colour)),
            Change::RecolourComponent(name, colour) => {
                self.components.insert(name, colour);
            }
            Change::TableForm(form) => self.table_form = form,
            Change::Enlarge(id) => self.enlarged = id,
            Change::Columns(columns) => self.columns = columns,
            Change::Statistics(is_on) => self.shows_statistics = is_on,
            Change::Time(time) => self.time = time,
            Change::Clear => *self = Self::default(),
        }
        Ok(())
    }

    fn add(&mut self, view: &View, traces: Vec<Trace>, mut target: Target) -> Result<(), String> {
        if target == Target::New {
            let index = self.add_plot(view)?;
            target = Target::Plot(self.plots[index].id);
        }
        for trace in traces {
            let has_it = |plot: &Plot| plot.traces.iter().any(|it| it.is_same(&trace));
            let mut time_plots = self.plots.iter().filter(|it| it.view == View::TIME);
            if target == Target::Fitting && *view == View::TIME && time_plots.any(has_it) {
                continue;
            }
            let is_home = |plot: &Plot| match target {
                Target::Plot(id) => plot.id == id,
                _ => plot.view == *view && plot.traces.iter().any(|it| it.is_sibling_of(&trace)),
            };
            let index = match self.plots.iter().position(is_home) {
                Some(index) => index,
                None => self.add_plot(view)?,
            };
            let plot = &mut self.plots[index];
            if plot.traces.len() == MAX_TRACES {
                return Err(format!("A plot has room for {MAX_TRACES} fields."));
            }
            if !has_it(plot) {
                plot.traces.push(trace);
            }
        }
        Ok(())
    }

    /// Gives its index.
    fn add_plot(&mut self, view: &View) -> Result<usize, String> {
        if self.plots.len() == MAX_PLOTS {
            return Err(format!(
                "There is room for {MAX_PLOTS} plots. Remove one first."
            ));
        }
        self.plots.push(Plot {
            view: view.clone(),
            // Equal scales cannot use the width of a low plot.
            size: (*view == View::SPACE).then_some([1.0, 2.0]),
            ..Plot::default()
        });
        Ok(self.plots.len() - 1)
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

    fn kind(view: View, features: Features) -> ViewKind {
        ViewKind {
            view,
            label: "",
            features,
            analyse: None,
        }
    }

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
        let from = layout.plots[1].id;
        let to = layout.plots[2].id;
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
        layout.resolve_views(&[kind(View::TIME, Features::of_series())]);
        assert_eq!(shown(&layout), "/a/x/a/y /h/t /d/*/2");
    }

    #[test]
    fn a_plot_that_needs_no_traces_stays_without_any_until_it_is_removed() {
        let buttons = View::named("buttons");
        let kinds = [
            kind(View::TIME, Features::of_series()),
            kind(buttons.clone(), Features::default()),
        ];
        let mut layout = layout_of(&["/t"]);
        let choice = Choice {
            view: buttons.clone(),
            traces: Vec::new(),
        };
        layout.change(Change::Add(choice, Target::New)).unwrap();
        let target = Target::Plot(layout.plots[1].id);
        layout
            .change(Change::Move(layout.plots[0].id, 0, target))
            .unwrap();
        layout.retain(|_| false);

        let mut layout = layout.after_a_restart();
        layout.resolve_views(&kinds);
        assert_eq!(
            Vec::from_iter(layout.plots.iter().map(|it| &it.view)),
            [&buttons]
        );
        layout.change(Change::Remove(layout.plots[0].id)).unwrap();
        assert!(layout.plots.is_empty());
    }

    #[test]
    fn a_trace_that_finds_no_room_stays_where_it_was() {
        let pointers: Vec<String> = (0..MAX_TRACES)
            .map(|n| format!("/a/{n}"))
            .chain(["/t".into()])
            .collect();
        let mut layout = layout_of(&Vec::from_iter(pointers.iter().map(String::as_str)));
        let before = shown(&layout);
        let [full, other] = [0, 1].map(|index| layout.plots[index].id);
        assert!(
            layout
                .change(Change::Move(other, 0, Target::Plot(full)))
                .is_err()
        );
        assert_eq!(shown(&layout), before);
    }
}
