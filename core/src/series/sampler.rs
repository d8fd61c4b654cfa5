//! Finds a field's samples in payloads.

use super::{Field, Sample, Stamp, TimeUnit, dates};
use crate::pointer::Payload;
use crate::{Pointer, Value};

/// A field, with what is the same for all its payloads worked out once.
pub(super) struct Sampler<'f> {
    pub field: &'f Field,
    unit: Option<TimeUnit>,
    /// Each sample of a batch has a stamp.
    pub has_own_times: bool,
    /// Each sample of a batch has a sender.
    has_own_senders: bool,
    /// The samples of a payload share their time and their sender.
    is_uniform: bool,
}

impl<'f> Sampler<'f> {
    pub(super) fn new(field: &'f Field) -> Self {
        let unit = field.timing.known_unit();
        let runs_in_step = field.pointers().skip(1).any(Pointer::unrolls);
        Self {
            field,
            unit,
            has_own_times: field.timing.has_own_times(),
            has_own_senders: field.split.iter().any(Pointer::unrolls),
            is_uniform: unit != Some(TimeUnit::Day) && !runs_in_step,
        }
    }

    /// In the order in which they are written.
    pub(super) fn samples<'a>(&self, payload: &Payload<'a>, arrived_at: f64) -> Vec<Sample<'a>> {
        let mut samples: Vec<Sample<'a>> = Vec::new();
        self.visit(payload, |value, indices| {
            samples.push(match samples.first() {
                Some(&first) if !self.has_own_times => Sample { value, ..first },
                _ => self.sample_at(payload, value, indices, arrived_at),
            });
        });
        if self.unit == Some(TimeUnit::Day) {
            let day = dates::Day::around(arrived_at);
            for sample in samples.iter_mut().filter(|it| it.unit == self.unit) {
                sample.stamp = sample.stamp.map(|it| Stamp::on_day(it, &day));
            }
        }
        samples
    }

    /// The values in a payload and the first one's sample, if all surely have that one's time and
    /// sender. It is the usual case, and needs no sample for each.
    pub(super) fn batch<'a>(
        &self,
        payload: &Payload<'a>,
        arrived_at: f64,
    ) -> Option<(&'a [Value], Sample<'a>)> {
        if !self.is_uniform {
            return None;
        }
        let values = payload.items(&self.field.pointer)?;
        if !self.meets_conditions(payload, &[]) {
            return None;
        }
        let first = self.sample_at(payload, values.first()?, &[], arrived_at);
        Some((values, first))
    }

    #[inline(always)]
    fn sample_at<'a>(
        &self,
        payload: &Payload<'a>,
        value: &'a Value,
        indices: &[usize],
        arrived_at: f64,
    ) -> Sample<'a> {
        let Some(pointer) = &self.field.timing.stamp else {
            return Sample {
                stamp: None,
                unit: None,
                value,
            };
        };
        let sent = payload.find(pointer, indices);
        let reading = sent.and_then(|it| Stamp::read(&self.field.read(it), self.unit, arrived_at));
        Sample {
            stamp: reading.map(|(stamp, _)| stamp),
            unit: reading.and_then(|(_, unit)| unit),
            value,
        }
    }

    fn meets_conditions(&self, payload: &Payload<'_>, indices: &[usize]) -> bool {
        self.field.conditions.iter().all(|(at, wanted)| {
            payload
                .find(at, indices)
                .is_some_and(|found| is_same(found, wanted))
        })
    }

    /// Calls `take` in order for each group of samples with one sender. That is `sender`, unless
    /// each sample has its own.
    pub(super) fn by_sender<'a>(
        &self,
        payload: &Payload<'_>,
        samples: &'a [Sample<'a>],
        sender: &str,
        mut take: impl FnMut(&str, &'a [Sample<'a>]),
    ) {
        if !self.has_own_senders {
            if !samples.is_empty() {
                take(sender, samples);
            }
            return;
        }
        let mut name = String::new();
        let mut rest = samples;
        self.visit(payload, |_, indices| {
            if let Some(sample) = rest.split_off(..1) {
                self.name_sender(payload, indices, &mut name);
                take(&name, sample);
            }
        });
    }

    /// Visits each of its values that meets the conditions.
    fn visit<'a>(&self, payload: &Payload<'a>, mut take: impl FnMut(&'a Value, &[usize])) {
        if self.field.conditions.is_empty() {
            return payload.visit(&self.field.pointer, take);
        }
        payload.visit(&self.field.pointer, |value, indices| {
            if self.meets_conditions(payload, indices) {
                take(value, indices);
            }
        });
    }

    /// Replaces `name` by the values at the field's `split`.
    pub(super) fn name_sender(&self, payload: &Payload<'_>, indices: &[usize], name: &mut String) {
        name.clear();
        for value in self
            .field
            .split
            .iter()
            .filter_map(|at| payload.find(at, indices))
        {
            if !name.is_empty() {
                name.push(' ');
            }
            match value {
                Value::Text(text) => name.push_str(text),
                other => name.push_str(&other.to_string()),
            }
        }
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
        let sampler = Sampler::new(&field);
        let mut sender = String::new();
        sampler.name_sender(&(&payload).into(), &[], &mut sender);
        sampler.by_sender(
            &(&payload).into(),
            &field.samples(&payload, 100.0),
            &sender,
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
