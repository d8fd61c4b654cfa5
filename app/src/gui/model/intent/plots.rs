//! What can be asked about plots and signals.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use derive_more::From;
use mads_core::export::Form;
use mads_core::file::IfExists;
use mads_core::series::Field;
use mads_core::signal::{Edit, Signal, Signals, Taper};
use mads_core::store::SourceId;
use mads_core::topic::Topic;

use crate::gui::model::layout::{Change, Control, Dashboards, PlotId, PlotLayout, TimeView, Trace};

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// Of the trace with that index: of one sender's line, or of all.
    Maximum(usize, Option<Arc<str>>),
    Minimum(usize, Option<Arc<str>>),
    /// The next time after cursor A at which this formula begins to hold.
    Condition(String),
}

/// What shows something that has happened.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Signal(String),
    Topic(Topic),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal(name) => name.fmt(f),
            Self::Topic(topic) => topic.fmt(f),
        }
    }
}

/// What a table is to have.
#[derive(Clone, Debug, PartialEq)]
pub struct TableContents {
    pub columns: Vec<TableColumn>,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableColumn {
    pub trace: Trace,
    /// On the trace's own clock.
    pub span: RangeInclusive<f64>,
    /// What brings its times to the plot's clock.
    pub shift: f64,
    pub window: Taper,
}

#[derive(Clone, Debug, PartialEq, From)]
pub enum PlotsIntent {
    #[from]
    Change(Change),
    #[from]
    Tabs(TabsIntent),
    /// Shows it on a tab of its own.
    AddDashboard {
        name: String,
        layout: Box<PlotLayout>,
    },
    /// Fills the screen with the dashboards and locks them against edits, or ends that.
    FullScreen(bool),
    /// The user has seen what this control sends, and may now use it.
    AllowControl(Box<Control>),
    Undo,
    Redo,
    /// Freezes the plots as given, and shows them.
    GoTo(TimeView),
    /// Goes to that time of the first source. If no dashboard has all the subjects, they get one.
    ShowPast {
        at: f64,
        subjects: Vec<Subject>,
    },
    /// Goes to a moment of that plot.
    Find(PlotId, Goal),
    /// Plots the roll, the pitch and the yaw of that pose.
    PlotAngles(Box<Trace>),
    /// Goes to that one of the times at which the last condition begins to hold.
    GoToOnset(usize),
    /// Adds a run that has just been opened to the plots of other runs' results.
    IncludeRun(SourceId),
    /// Shows that recording in place of the session's own plots, or with none goes back to those.
    Visit(Option<SourceId>),
    /// Adds that recording's lines to the session's own plots, or takes them off.
    Overlay(SourceId, bool),
    /// This file is being recorded from the session's network.
    NoteRecording(PathBuf),
    /// A signal has got another name.
    Rename(String, String),
    OpenLayout(PathBuf),
    UseLayout(Box<Dashboards>),
    Export {
        contents: TableContents,
        path: PathBuf,
        if_exists: IfExists,
    },
}

/// A dashboard is known by its name. With none given, it is the one on show.
#[derive(Clone, Debug, PartialEq)]
pub enum TabsIntent {
    Show(String),
    New,
    Duplicate,
    Rename(String),
    MoveLeft,
    Close(String),
    /// Moves a plot to that dashboard.
    MovePlot(PlotId, String),
}

impl PlotsIntent {
    /// Whether it changes what the dashboards have, and not only which time or tab is on show.
    pub fn is_edit(&self) -> bool {
        match self {
            Self::Change(change) => !matches!(
                change,
                Change::Time(_) | Change::Enlarge(_) | Change::Statistics(_)
            ),
            Self::Tabs(intent) => !matches!(intent, TabsIntent::Show(_)),
            Self::AddDashboard { .. }
            | Self::Undo
            | Self::Redo
            | Self::Overlay(..)
            | Self::OpenLayout(_)
            | Self::UseLayout(_) => true,
            _ => false,
        }
    }
}

/// Only the Plots page can carry this out, since it draws the plots again.
#[derive(Clone, Debug, PartialEq)]
pub struct SaveReport {
    pub report: Report,
    pub path: PathBuf,
    pub if_exists: IfExists,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// With none, it has all.
    pub plot: Option<PlotId>,
    pub title: String,
    /// In pixels.
    pub size: [usize; 2],
    pub is_dark: bool,
    pub medium: Medium,
}

impl Report {
    pub const SIDES: RangeInclusive<usize> = 300..=6000;
}

impl Default for Report {
    fn default() -> Self {
        Self {
            plot: None,
            title: String::new(),
            size: [1600, 900],
            is_dark: false,
            medium: Medium::Bitmap,
        }
    }
}

/// What the plots are drawn for. Only the screen has controls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Screen,
    Bitmap,
    Vector,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SignalsIntent {
    Edit(Vec<Edit>),
    /// Also where it is used, and in the plots.
    Rename(String, String),
    Remove(String),
    RemoveAlarm(String),
    /// The signals of this field keep their last value through any silence.
    Hold(Box<Field>),
    /// Works this out from what is held, for as long as it is being edited.
    Preview(Option<Signal>),
    /// The file has been brought into step with the broker's, which has these. Some of the window's
    /// may have got other names.
    Follow {
        signals: Box<Signals>,
        renamed: BTreeMap<String, String>,
    },
    /// With none, the window's own file.
    UseFile(Option<PathBuf>),
}
