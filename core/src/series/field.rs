//! What a series is drawn from, and the samples that one payload gives it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Pointer, TimeUnit, stamp};
use crate::Value;
use crate::topic::Topic;

/// A place in a topic's payloads, and how to tell its samples' times and senders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
}

/// When samples were taken. The default is the time of arrival.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timing {
    /// Where the time is. Its `*` runs in step with the field's.
    pub stamp: Option<Pointer>,
    /// What a number there counts. Without it, the number's size decides.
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
#[non_exhaustive]
pub struct Sample<'a> {
    /// In seconds.
    pub time: f64,
    /// Whether the payload gave the time. If not, it is that of the arrival.
    pub(crate) is_stamped: bool,
    /// The unit that a number was read in as the time.
    pub unit: Option<TimeUnit>,
    /// As it was sent.
    pub value: &'a Value,
}

/// Why a text does not name a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FieldError {
    #[error("expected TOPIC:/pointer, such as imu:/accel/x")]
    NoPointer,
    #[error("a pointer begins with /, such as /accel/x")]
    NoSlash,
    #[error("in a pointer, write ~0 for ~ and ~1 for /")]
    BadEscape,
    #[error("expected s, ms, us, ns or epoch")]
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
        }
    }

    /// The samples in a payload, in the order in which they are written.
    pub fn samples<'a>(&self, payload: &'a Value, arrived_at: f64) -> Vec<Sample<'a>> {
        let sample_at = |value: &'a Value, indices: &[usize]| {
            let stamp = self
                .timing
                .stamp
                .as_ref()
                .and_then(|stamp| stamp.find_in_step(payload, indices));
            let stamp: Option<(f64, Option<TimeUnit>)> =
                stamp.and_then(|stamp| stamp::read(stamp, self.timing.unit));
            let (time, unit) = stamp.unwrap_or((arrived_at, None));
            Sample {
                time,
                is_stamped: stamp.is_some(),
                unit,
                value,
            }
        };
        let has_own_times: bool = self.timing.has_own_times();
        let mut samples: Vec<Sample<'a>> = Vec::new();
        self.pointer.visit(payload, |value, indices| {
            samples.push(match samples.first() {
                Some(&first) if !has_own_times => Sample { value, ..first },
                _ => sample_at(value, indices),
            });
        });
        if let Some(rate) = self.timing.spacing_rate() {
            for (later, sample) in samples.iter_mut().rev().enumerate() {
                sample.time -= later as f64 / rate;
            }
        }
        samples
    }

    /// Hands over the samples in order, as stretches that have one sender: the values at `split`.
    /// `name` is room for that, which the caller keeps from one message to the next.
    pub(crate) fn by_sender<'a>(
        &self,
        payload: &Value,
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
        let mut rest: &[Sample<'_>] = samples;
        self.pointer.visit(payload, |_, indices| {
            (rest.split_off(..1))
                .inspect(|sample| take(self.sender(payload, indices, name), sample));
        });
    }

    /// Every place in a payload that it reads.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = &Pointer> {
        ([&self.pointer].into_iter())
            .chain(&self.timing.stamp)
            .chain(&self.split)
    }

    fn sender<'n>(&self, payload: &Value, indices: &[usize], name: &'n mut String) -> &'n str {
        name.clear();
        for value in (self.split.iter()).filter_map(|at| at.find_in_step(payload, indices)) {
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

impl Timing {
    /// Whether each sample of a batch has a stamp.
    pub(super) fn has_own_times(&self) -> bool {
        self.stamp.as_ref().is_some_and(Pointer::unrolls)
    }

    /// The rate, if it is what spaces a batch.
    pub(super) fn spacing_rate(&self) -> Option<f64> {
        (self.rate).filter(|rate| rate.is_finite() && *rate >= 1e-9 && !self.has_own_times())
    }
}

/// Reads `TOPIC:/json/pointer`, split at the first `:/`. `TOPIC:` is the payload itself.
impl FromStr for Field {
    type Err = FieldError;

    fn from_str(text: &str) -> Result<Self, FieldError> {
        let whole_payload = || text.strip_suffix(':').map(str::len);
        let colon: usize = (text.find(":/").or_else(whole_payload)).ok_or(FieldError::NoPointer)?;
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
            &payload,
            &field.samples(&payload, 100.0),
            &mut String::new(),
            |sender, samples| {
                shown.extend(
                    samples
                        .iter()
                        .map(|it| format!("{}={}[{sender}]", it.time, it.value).replace("[]", "")),
                );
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
    fn times_and_senders_run_in_step_with_a_batch() {
        let rows = |field: &mut Field| field.timing.stamp = "/d/*/0".parse().ok();
        check(
            r#"{"d":[[1,5],[2],[3,null]]}"#,
            "t:/d/*/1",
            rows,
            "1=5 3=null",
        );
        let columns = |field: &mut Field| field.timing.stamp = "/t/*".parse().ok();
        check(r#"{"t":[1],"v":[5,6]}"#, "t:/v/*", columns, "1=5 100=6");
        let spaced = |field: &mut Field| {
            (field.timing.stamp, field.timing.rate) = ("/t".parse().ok(), Some(2.0));
        };
        check(r#"{"t":9,"v":[5,6,7]}"#, "t:/v/*", spaced, "8=5 8.5=6 9=7");
        let labelled = |field: &mut Field| {
            field.split = vec!["/id".parse().unwrap(), "/d/*/n".parse().unwrap()];
        };
        let json = r#"{"id":4,"d":[{"n":"a","v":1},{"n":"b","v":2}]}"#;
        check(json, "t:/d/*/v", labelled, "100=1[4 a] 100=2[4 b]");
    }
}
