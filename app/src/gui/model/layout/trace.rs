//! One field or named signal in a plot, and how it is drawn.

use mads_core::Pointer;
use mads_core::pose::Format;
use mads_core::series::{Calibration, Field, TimeUnit};
use mads_core::signal::{Rgb, SeriesKey, Signal, SourceId};
use mads_core::topic::Topic;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// For a signal, the source of its fields that name none.
    pub source: SourceId,
    /// The signal that it shows. The field and the calibration are then copies of the signal's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For a formula, the field at whose times it has its points.
    #[serde(flatten)]
    pub field: Field,
    /// How the value at that field is read, if it is a point, a frame or a skeleton.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pose: Option<Format>,
    #[serde(flatten)]
    pub calibration: Calibration,
    #[serde(flatten)]
    pub style: Style,
    /// Its series, or why it has none. It is worked out after each change.
    #[serde(skip)]
    pub(super) series: Option<Result<SeriesKey, String>>,
    /// The series of each number of its pose. The first is its own.
    #[serde(skip)]
    pub(super) numbers: Vec<SeriesKey>,
}

/// How a trace is drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Style {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<Rgb>,
    /// Whether a value holds until the next.
    pub is_stepped: bool,
    /// It is drawn as steps for as long as all its values are 0 or 1.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_be_switch: bool,
    pub is_on_right_axis: bool,
    pub is_hidden: bool,
}

impl Trace {
    pub fn of_field(source: SourceId, field: Field) -> Self {
        Self {
            source,
            name: None,
            field,
            pose: None,
            calibration: Calibration::default(),
            style: Style::default(),
            series: None,
            numbers: Vec::new(),
        }
    }

    pub fn key(&self) -> Option<&SeriesKey> {
        self.series.as_ref()?.as_ref().ok()
    }

    /// All the series that it is drawn from.
    pub fn keys(&self) -> &[SeriesKey] {
        match self.key() {
            Some(_) if self.pose.is_some() => &self.numbers,
            Some(key) => std::slice::from_ref(key),
            None => &[],
        }
    }

    pub fn signal(&self) -> Option<Signal> {
        Some(Signal {
            key: self.key()?.clone(),
            calibration: self.calibration.clone(),
        })
    }

    /// Why its signal cannot be worked out.
    pub fn fault(&self) -> Option<&String> {
        self.series.as_ref()?.as_ref().err()
    }

    /// The source whose clock it goes by.
    pub fn lead_source(&self) -> &SourceId {
        self.key().map_or(&self.source, |key| key.first_field().0)
    }

    pub fn is_formula(&self) -> bool {
        self.name.is_some() && self.key().is_none_or(|key| key.as_field().is_none())
    }

    /// Its name, or else its field.
    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.field.to_string())
    }

    /// Whether both show one field or signal, of whichever source.
    pub fn is_like(&self, other: &Self) -> bool {
        self.name == other.name
            && self.pose == other.pose
            && (self.name.is_some() || self.field == other.field)
    }

    /// Whether both have the same values, however they are drawn.
    pub fn is_same(&self, other: &Self) -> bool {
        let scaling = |it: &Self| {
            it.name
                .is_none()
                .then_some([it.calibration.scale, it.calibration.offset])
        };
        self.is_like(other) && self.source == other.source && scaling(self) == scaling(other)
    }

    /// Whether it is a result or a forecast, in simulated time.
    pub fn is_simulated(&self) -> bool {
        self.field.timing.replaces
    }

    pub fn is_by_epoch(&self) -> bool {
        self.field.timing.unit == Some(TimeUnit::Epochs)
    }

    /// A result has one colour in all runs.
    pub fn shares_colour_with(&self, other: &Self) -> bool {
        self.is_same(other) || (self.is_simulated() && self.is_like(other))
    }

    /// The same of another source, which gets a colour of its own.
    pub fn on_source(&self, source: &SourceId) -> Self {
        let style = Style {
            color: None,
            ..self.style.clone()
        };
        Self {
            source: source.clone(),
            style,
            series: None,
            ..self.clone()
        }
    }

    /// Whether it draws the value at `place`, or every item of the array there.
    pub fn draws(&self, source: &SourceId, topic: &Topic, place: &Pointer) -> bool {
        let steps = self.field.pointer.steps();
        let wanted = place.steps();
        let fits = |(step, wanted): (&String, &String)| {
            step == wanted || (step == Pointer::EVERY && wanted.parse::<usize>().is_ok())
        };
        let rest = steps.get(wanted.len()..);
        (self.lead_source(), &self.field.topic) == (source, topic)
            && !self.is_formula()
            && rest.is_some_and(|rest| rest.first().is_none_or(|step| step == Pointer::EVERY))
            && steps.iter().zip(wanted).all(fits)
    }

    /// Fields in one nested object, such as `accel/x` and `accel/y`, mostly share their unit. Those
    /// at the top of a payload mostly do not. The poses of one source share their space.
    pub(super) fn is_sibling_of(&self, other: &Self) -> bool {
        if self.pose.is_some() && other.pose.is_some() {
            return self.source == other.source;
        }
        let parent = |trace: &Self| {
            let unrolled = trace
                .field
                .pointer
                .steps()
                .iter()
                .filter(|step| *step != Pointer::EVERY);
            Pointer::from_iter(unrolled)
                .parent()
                .filter(|parent| !parent.steps().is_empty() && !trace.is_formula())
        };
        (&self.source, &self.field.topic, &self.calibration.unit)
            == (&other.source, &other.field.topic, &other.calibration.unit)
            && parent(self).is_some_and(|own| Some(own) == parent(other))
    }
}
