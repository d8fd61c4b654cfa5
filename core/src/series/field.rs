//! What a series is drawn from, and the samples that one payload gives it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Stamp, TimeUnit, dates};
use crate::pointer::Payload;
use crate::topic::Topic;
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

    /// The samples in a payload, in the order in which they are written.
    pub fn samples<'a>(&self, payload: &'a Value, arrived_at: f64) -> Vec<Sample<'a>> {
        self.samples_in(&payload.into(), arrived_at)
    }

    /// The same, for a payload that other fields read too.
    pub(crate) fn samples_in<'a>(&self, payload: &Payload<'a>, arrived_at: f64) -> Vec<Sample<'a>> {
        let unit = self.timing.known_unit();
        let has_own_times = self.timing.has_own_times();
        let mut samples: Vec<Sample<'a>> = Vec::new();
        self.visit(payload, |value, indices| {
            samples.push(match samples.first() {
                Some(&first) if !has_own_times => Sample { value, ..first },
                _ => self.sample_at(payload, value, indices, unit, arrived_at),
            });
        });
        if unit == Some(TimeUnit::Day) {
            let day = dates::Day::around(arrived_at);
            for sample in samples.iter_mut().filter(|it| it.unit == unit) {
                sample.stamp = sample.stamp.map(|it| Stamp::on_day(it, &day));
            }
        }
        samples
    }

    /// The values in a payload and the first one's sample, if all surely have that one's time and
    /// sender. It is the usual case, and needs no sample for each.
    pub(crate) fn batch_in<'a>(
        &self,
        payload: &Payload<'a>,
        arrived_at: f64,
    ) -> Option<(&'a [Value], Sample<'a>)> {
        let unit = self.timing.known_unit();
        if unit == Some(TimeUnit::Day) || self.pointers().skip(1).any(Pointer::unrolls) {
            return None;
        }
        let values = payload
            .items(&self.pointer)
            .filter(|_| self.meets_conditions(payload, &[]))?;
        Some((
            values,
            self.sample_at(payload, values.first()?, &[], unit, arrived_at),
        ))
    }

    fn sample_at<'a>(
        &self,
        payload: &Payload<'a>,
        value: &'a Value,
        indices: &[usize],
        unit: Option<TimeUnit>,
        arrived_at: f64,
    ) -> Sample<'a> {
        let sent = self.timing.stamp.as_ref();
        let sent = sent.and_then(|pointer| payload.find(pointer, indices));
        let reading = sent.and_then(|it| Stamp::read(&self.read(it), unit, arrived_at));
        Sample {
            stamp: reading.map(|(stamp, _)| stamp),
            unit: reading.and_then(|(_, unit)| unit),
            value,
        }
    }

    fn meets_conditions(&self, payload: &Payload<'_>, indices: &[usize]) -> bool {
        self.conditions.iter().all(|(at, wanted)| {
            payload
                .find(at, indices)
                .is_some_and(|found| is_same(found, wanted))
        })
    }

    /// Calls `take` in order for each group of samples with one sender, which the values at `split`
    /// name. `name` is a buffer for the sender's name, reused between messages.
    pub(crate) fn by_sender<'a>(
        &self,
        payload: &Payload<'_>,
        samples: &'a [Sample<'a>],
        name: &mut String,
        mut take: impl FnMut(&str, &'a [Sample<'a>]),
    ) {
        if !self.split.iter().any(Pointer::unrolls) {
            if !samples.is_empty() {
                take(self.sender(payload, &[], name), samples);
            }
            return;
        }
        let mut rest = samples;
        self.visit(payload, |_, indices| {
            if let Some(sample) = rest.split_off(..1) {
                take(self.sender(payload, indices, name), sample);
            }
        });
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

    /// Visits each of its values that meets the conditions.
    fn visit<'a>(&self, payload: &Payload<'a>, mut take: impl FnMut(&'a Value, &[usize])) {
        if self.conditions.is_empty() {
            return payload.visit(&self.pointer, take);
        }
        payload.visit(&self.pointer, |value, indices| {
            if self.meets_conditions(payload, indices) {
                take(value, indices);
            }
        });
    }

    pub(super) fn sender<'n>(
        &self,
        payload: &Payload<'_>,
        indices: &[usize],
        name: &'n mut String,
    ) -> &'n str {
        name.clear();
        for value in self.split.iter().filter_map(|at| payload.find(at, indices)) {
            if !name.is_empty() {
                name.push(' ');
            }
            match value {
                Value::Text(text) => name.push_str(text),
                other => name.push_str(&other.to_string()),
            }
        }
        name
    }
}

/// A number matches however it is written, as firmware often sends one in a string.
fn is_same(found: &Value, wanted: &serde_json::Value) -> bool {
    match wanted {
        serde_json::Value::String(text) => match found {
            Value::Integer(whole) => whole.to_string() == *text,
            _ => found.as_str() == Some(text),
        },
        serde_json::Value::Bool(flag) => found.as_bool() == Some(*flag),
        _ => match (found.as_number(), wanted.as_i64()) {
            (Some(Value::Integer(whole)), Some(wanted)) => whole == i128::from(wanted),
            _ => found
                .as_point()
                .is_some_and(|number| wanted.as_f64() == Some(number)),
        },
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
    fn known_unit(&self) -> Option<TimeUnit> {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each sample as `time=value[sender]`, for a message that arrives at 100.
    #[track_caller]
    fn check(json: &str, field: &str, prepare: fn(&mut Field), expected: &str) {
        let payload = crate::wire::parse_json(json.as_bytes()).unwrap();
        let mut field: Field = field.parse().unwrap();
        prepare(&mut field);
        let mut shown = Vec::new();
        field.by_sender(
            &(&payload).into(),
            &field.samples(&payload, 100.0),
            &mut String::new(),
            |sender, samples| {
                shown.extend(samples.iter().map(|it| {
                    let by_arrival = field.timing.stamp.is_none().then_some(100.0);
                    let time = it.stamp.map(|stamp| stamp.seconds).or(by_arrival);
                    format!("{}={}[{sender}]", time.unwrap_or(f64::NAN), it.value).replace("[]", "")
                }));
            },
        );
        assert_eq!(shown.join(" "), expected);
    }

    #[test]
    fn awkward_keys_stay_apart() {
        let json = r#"{"a.b":1,"a/b":2,"a":{"b":3},"a~1b":4,"a b":5,"":6,"*":7,"r":[8]}"#;
        let pointers = ["/a.b", "/a~1b", "/a/b", "/a~01b", "/a b", "/", "/*", "/r/0"];
        for (pointer, value) in pointers.iter().zip(1..) {
            check(
                json,
                &format!("a:b/c:{pointer}"),
                |_| {},
                &format!("100={value}"),
            );
        }
        for absent in ["t:/r/1", "t:/r/00", "t:/r/+0", "t:/a/b/c"] {
            check(json, absent, |_| {}, "");
        }
        check("7", "t:", |_| {}, "100=7");
    }

    #[test]
    fn a_keys_name_gives_its_unit_at_any_size() {
        let millis = |field: &mut Field| field.timing.stamp = "/millis".parse().ok();
        check(r#"{"millis":5000,"v":1}"#, "t:/v", millis, "5=1");
        check(r#"{"v":2}"#, "t:/v", millis, "NaN=2");
        let counter = |field: &mut Field| field.timing.stamp = "/T_US/*".parse().ok();
        let json = r#"{"T_US":[99000000000,101000000000],"v":[1,2]}"#;
        check(json, "t:/v/*", counter, "99000=1 101000=2");
        let unix = |field: &mut Field| field.timing.stamp = "/epoch".parse().ok();
        check(
            r#"{"epoch":1750000000500,"v":1}"#,
            "t:/v",
            unix,
            "1750000000.5=1",
        );
    }

    #[test]
    fn a_condition_chooses_among_messages_and_rows() {
        let second =
            |field: &mut Field| field.conditions = [("/d/*/id".parse().unwrap(), 2.into())].into();
        let json = r#"{"d":[{"id":1,"v":5},{"id":"2","v":6},{"id":2.0,"v":7},{"v":8}]}"#;
        check(json, "t:/d/*/v", second, "100=6 100=7");
    }

    #[test]
    fn times_and_senders_run_in_step_with_a_batch() {
        let rows = |field: &mut Field| field.timing.stamp = "/d/*/0".parse().ok();
        check(
            r#"{"d":[[1,5],[2],[3,null]]}"#,
            "t:/d/*/1",
            rows,
            "1=5 3=null",
        );
        let columns = |field: &mut Field| field.timing.stamp = "/t/*".parse().ok();
        check(r#"{"t":[1],"v":[5,6]}"#, "t:/v/*", columns, "1=5 NaN=6");
        let labelled = |field: &mut Field| {
            field.split = vec!["/id".parse().unwrap(), "/d/*/n".parse().unwrap()];
        };
        let json = r#"{"id":4,"d":[{"n":"a","v":1},{"n":"b","v":2}]}"#;
        check(json, "t:/d/*/v", labelled, "100=1[4 a] 100=2[4 b]");
    }
}
