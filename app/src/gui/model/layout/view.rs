//! The kinds of plot, as far as the model must know them. The Plots page defines each.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use mads_core::Cancel;
use mads_core::pose::Track;
use mads_core::series::Line;
use mads_core::signal::{Channel, Signal, SourceId, Taper};
use mads_core::store::Inspected;
use serde::{Deserialize, Serialize};

use super::TriggerOptions;

/// The name by which a layout refers to a kind of plot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct View(Cow<'static, str>);

#[derive(Clone)]
pub struct ViewKind {
    pub view: View,
    pub label: &'static str,
    pub features: Features,
    /// Work that reads every sample of a span, or decodes a message. A job does it.
    pub analyse: Option<Analyse>,
}

pub type Analyse = fn(&Material<'_>) -> Figures;

/// The result of an analysis. Only its own kind of plot knows the type.
pub type Figures = Box<dyn Any + Send + Sync>;

/// What a kind of plot needs, and takes part in. The default is none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features {
    /// It goes when its last trace does.
    pub needs_traces: bool,
    /// It takes no traces, and cannot be turned into another kind.
    pub is_panel: bool,
    /// It shows a part of one message, rather than a series.
    pub is_of_one_message: bool,
    /// It shares the time axis with the plots above and below it.
    pub has_time_axis: bool,
    /// It draws its lines against that axis, where cursors read them.
    pub draws_lines: bool,
    /// Its traces are poses, and not numbers.
    pub shows_poses: bool,
    /// Its legend has each line's value.
    pub shows_values: bool,
    /// A recording can be laid over it.
    pub takes_overlays: bool,
    /// Its table has frequencies in place of times.
    pub exports_spectrum: bool,
    /// The menu of any line offers a new plot of this kind.
    pub is_offered_for_lines: bool,
    /// The menu of a plot with several lines offers a new plot of this kind.
    pub compares_lines: bool,
    /// Its first line tells where cycles begin, also while that is hidden.
    pub has_trigger: bool,
    pub extent: Extent,
}

/// Which samples an analysis is of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Extent {
    /// Those in view or, for a plot with no time axis, between the cursors.
    #[default]
    Span,
    /// Those about cursor A, or else up to the end of the view.
    Moment,
    /// All that are held.
    All,
}

/// What an analysis is made from.
pub struct Material<'a> {
    /// One for each line that is shown.
    pub samples: Vec<Samples<'a>>,
    pub window: Taper,
    pub trigger: TriggerOptions,
    /// For a view of one moment, the time of cursor A.
    pub cursor: Option<f64>,
    /// For a view of one message.
    pub message: Option<Arc<Inspected>>,
    pub cancel: &'a Cancel,
}

pub struct Samples<'a> {
    /// The index of its trace.
    pub trace: usize,
    pub sender: &'a str,
    /// For a pose. `line` is then that of its first number.
    pub track: Option<Track<'a>>,
    pub line: &'a Line,
    pub signal: &'a Signal,
    /// On the line's own clock.
    pub span: &'a RangeInclusive<f64>,
    /// What brings its times to the plot's timeline.
    pub shift: f64,
    pub is_stepped: bool,
}

impl<'a> Samples<'a> {
    pub fn channel(&self) -> Channel<'a> {
        Channel {
            line: self.line,
            calibration: &self.signal.calibration,
            shift: self.shift,
            is_stepped: self.is_stepped,
        }
    }

    pub fn source(&self) -> &'a SourceId {
        self.signal.key.first_field().0
    }

    /// Whether it is the same series, of another source.
    pub fn is_another_run_of(&self, other: &Samples<'_>) -> bool {
        self.source() != other.source() && self.signal.key.is_like(&other.signal.key)
    }
}

impl View {
    /// These three are what a click on a value can give.
    pub const TIME: Self = Self::named("time");
    pub const HEAT_MAP: Self = Self::named("heat_map");
    pub const SPACE: Self = Self::named("3d");
    /// A section for Rerun can ask for this too.
    pub const SPECTRUM: Self = Self::named("spectrum");

    /// The menu of a value makes controls.
    pub const CONTROLS: Self = Self::named("controls");

    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// There is none for a view of a later release.
    pub fn kind_in<'a>(&self, kinds: &'a [ViewKind]) -> Option<&'a ViewKind> {
        kinds.iter().find(|kind| kind.view == *self)
    }
}

impl Default for View {
    fn default() -> Self {
        Self::TIME
    }
}

impl fmt::Display for View {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Features {
    pub fn of_series() -> Self {
        Self {
            needs_traces: true,
            ..Self::default()
        }
    }

    pub fn of_panel() -> Self {
        Self {
            is_panel: true,
            ..Self::default()
        }
    }

    pub fn of_one_message() -> Self {
        Self {
            is_of_one_message: true,
            ..Self::of_series()
        }
    }
}
