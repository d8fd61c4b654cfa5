//! What a series is drawn from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::sampler::Sampler;
use super::{Stamp, TimeUnit};
use crate::topic::Topic;
use crate::wire::Selection;
use crate::{Pointer, Value};

/// A place in a topic's payloads, and how to tell its samples' times and senders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Matched exactly.
    pub topic: Topic,
    /// Where the values are.
    pub pointer: Pointer,
    /// When they were taken.
    #[serde(default)]
    pub timing: Timing,
    /// Where the values are that tell apart the senders on this topic.
    #[serde(default)]
    pub split: Vec<Pointer>,
    /// Whether strings such as `18,5` are numbers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub decimal_comma: bool,
    /// Only the samples of payloads that have these values count.
    #[serde(default, rename = "where", skip_serializing_if = "BTreeMap::is_empty")]
    pub conditions: BTreeMap<Pointer, serde_json::Value>,
    /// Whether its last value holds through any silence, however steadily it has been sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hold: bool,
    /// For one number of a pose: where it may be inside the value at `pointer`. A value that lacks it
    /// gives a gap, so all the numbers have the same times. It is never stored.
    #[serde(skip)]
    pub inner: Vec<Pointer>,
}

/// When samples were taken. The default is the time of arrival.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// Where the time is. Its `*` runs in step with the field's.
    pub stamp: Option<Pointer>,
    /// What a number there counts. Without it the key's name decides, or else the number's size.
    pub unit: Option<TimeUnit>,
    /// Samples per second, in a batch that has no times. It ends at the message's time.
    pub rate: Option<f64>,
    /// Whether a plot shifts the stamps to the time of arrival, as a device's own clock needs.
    pub aligned: bool,
    /// Whether, in a plot, a value replaces an earlier one of the same time, as a forecast's does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replaces: bool,
}

/// One value of a field.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// There is none if the field goes by arrival, or if the payload lacks its time.
    pub stamp: Option<Stamp>,
    /// The unit that a number was read in as the time.
    pub unit: Option<TimeUnit>,
    /// As it was sent.
    pub value: &'a Value,
}

/// Why a text does not name a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FieldError {
    #[error("expected TOPIC:/pointer, such as imu:/accel/x")]
    NoPointer,
    #[error(transparent)]
    Pointer(#[from] crate::PointerError),
    #[error("expected s, ms, us, ns, day or epoch")]
    BadUnit,
}

impl Field {
    /// The values at `pointer`, by time of arrival, whoever sends them.
    pub fn new(topic: Topic, pointer: Pointer) -> Self {
        Self {
            topic,
            pointer,
            timing: Timing::default(),
            split: Vec::new(),
            decimal_comma: false,
            conditions: BTreeMap::new(),
            hold: false,
            inner: Vec::new(),
        }
    }

    /// A value as this field reads it.
    pub fn read<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        let number = self
            .decimal_comma
            .then(|| value.as_comma_number())
            .flatten();
        number.map_or(Cow::Borrowed(value), |number| Cow::Owned(number.into()))
    }

    /// The first number at one of its `inner` places, or else NaN.
    pub(super) fn inner_number(&self, whole: &Value) -> f64 {
        let number = |place: &Pointer| self.read(place.find(whole)?).as_point();
        self.inner.iter().find_map(number).unwrap_or(f64::NAN)
    }

    /// The samples in a payload, in the order in which they are written.
    pub fn samples<'a>(&self, payload: &'a Value, arrived_at: f64) -> Vec<Sample<'a>> {
        let mut samples = Vec::new();
        let take = |sample, _: &[usize]| samples.push(sample);
        Sampler::new(self).each_sample(&payload.into(), arrived_at, &mut Vec::new(), take);
        samples
    }

    /// The parts of a payload that any of these reads.
    pub(crate) fn selection(fields: &[&Self]) -> Selection {
        let pointers = fields.iter().flat_map(|field| field.pointers());
        Selection::of(pointers.map(Pointer::steps))
    }

    /// Whether the two have their samples from the same senders' messages.
    pub(crate) fn has_senders_of(&self, other: &Self) -> bool {
        self.topic == other.topic
            && self.split == other.split
            && self.conditions == other.conditions
    }

    /// Every place in a payload that it reads.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = &Pointer> {
        ([&self.pointer].into_iter())
            .chain(&self.timing.stamp)
            .chain(&self.split)
            .chain(self.conditions.keys())
    }
}

impl Timing {
    /// Without what has no effect: a unit or an alignment with no stamp, and a rate that is none.
    pub fn effective(&self) -> Self {
        let mut timing = self.clone();
        timing.rate = self.valid_rate();
        if self.stamp.is_none() {
            timing.unit = None;
            timing.aligned = false;
        }
        timing
    }

    /// Whether a clock of the sender's own is moved onto another, which takes its messages in
    /// order.
    pub(crate) fn follows_a_device(&self) -> bool {
        (self.aligned && self.stamp.is_some()) || self.valid_rate().is_some()
    }

    /// The unit that is given, or else the one that the stamp's key names.
    pub(super) fn known_unit(&self) -> Option<TimeUnit> {
        self.unit
            .or_else(|| TimeUnit::of_key(self.stamp.as_ref()?.last_key()?))
    }

    /// Whether each sample of a batch has a stamp.
    pub(super) fn has_own_times(&self) -> bool {
        self.stamp.as_ref().is_some_and(Pointer::unrolls)
    }

    pub(super) fn valid_rate(&self) -> Option<f64> {
        self.rate.filter(|rate| rate.is_finite() && *rate >= 1e-9)
    }
}

/// Reads `TOPIC:/json/pointer`, split at the first `:/`. `TOPIC:` is the payload itself.
impl FromStr for Field {
    type Err = FieldError;

    fn from_str(text: &str) -> Result<Self, FieldError> {
        let whole_payload = || text.strip_suffix(':').map(str::len);
        let colon = text
            .find(":/")
            .or_else(whole_payload)
            .ok_or(FieldError::NoPointer)?;
        Ok(Self::new(text[..colon].into(), text[colon + 1..].parse()?))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.topic, self.pointer)
    }
}
