//! Finds a field's samples in payloads.

use std::cell::LazyCell;
use std::fmt::Write as _;

use super::{Field, Sample, Stamp, TimeUnit, dates};
use crate::pointer::{Payload, Place};
use crate::{Pointer, Value};

/// A field, with what is the same for all its payloads worked out once.
pub(super) struct Sampler<'f> {
    pub field: &'f Field,
    unit: Option<TimeUnit>,
    /// Each sample of a batch has a stamp.
    pub has_own_times: bool,
    /// Each sample of a batch has a sender.
    pub has_own_senders: bool,
    /// The samples of a payload share their time and their sender.
    is_uniform: bool,
    /// Where its samples are, if they come in rows such as `[time, x, y]`.
    pub columns: Option<Columns>,
}

/// The places of a field's times and values in a batch of rows.
pub(super) struct Columns {
    pub rows: Pointer,
    times: usize,
    values: usize,
    unit: Option<TimeUnit>,
}

impl Columns {
    /// There are none if a sample needs more than its own two cells.
    fn of(field: &Field, unit: Option<TimeUnit>) -> Option<Self> {
        let needs_more = !field.conditions.is_empty()
            || field.decimal_comma
            || field.split.iter().any(Pointer::unrolls)
            || matches!(unit, Some(TimeUnit::Day | TimeUnit::Epochs));
        let (rows, values) = field.pointer.as_column()?;
        let (rows_of_times, times) = field.timing.stamp.as_ref()?.as_column()?;
        if needs_more || rows != rows_of_times {
            return None;
        }
        Some(Self {
            rows,
            times,
            values,
            unit,
        })
    }

    #[inline(always)]
    pub(super) fn value<'a>(&self, row: &'a Value) -> Option<&'a Value> {
        cell(row, self.values)
    }

    /// The sample of a row that has both a value and a time.
    #[inline(always)]
    pub(super) fn sample<'a>(&self, row: &'a Value, arrived_at: f64) -> Option<Sample<'a>> {
        let (stamp, unit) = Stamp::read(cell(row, self.times)?, self.unit, arrived_at)?;
        Some(Sample {
            stamp: Some(stamp),
            unit,
            value: self.value(row)?,
        })
    }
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
            columns: Columns::of(field, unit),
        }
    }

    /// Gives each sample that meets the conditions, in the order in which they are written, with
    /// the index that each `*` took. `indices` is as for [`Payload::visit`].
    pub(super) fn each_sample<'a>(
        &self,
        payload: &Payload<'a>,
        arrived_at: f64,
        indices: &mut Vec<usize>,
        mut take: impl FnMut(Sample<'a>, &[usize]),
    ) {
        let day = LazyCell::new(|| dates::Day::around(arrived_at));
        let stamps = self.stamps_in(payload);
        // Unless each has a time of its own, all have that of the first.
        let mut shared: Option<Sample<'a>> = None;
        payload.visit(&self.field.pointer, indices, |value, indices| {
            if !self.meets_conditions(payload, indices) {
                return;
            }
            let mut sample = match shared {
                Some(first) => Sample { value, ..first },
                None => self.sample_at(payload, stamps, value, indices, arrived_at),
            };
            if shared.is_none() && sample.unit == Some(TimeUnit::Day) {
                sample.stamp = sample.stamp.map(|it| it.on_day(&day));
            }
            if !self.has_own_times {
                shared = Some(sample);
            }
            take(sample, indices);
        });
    }

    /// The values in a payload and the first one's sample, if all surely have that one's time and
    /// sender. It is the usual case, and needs no sample for each.
    #[inline]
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
        let stamps = self.stamps_in(payload);
        let first = self.sample_at(payload, stamps, values.first()?, &[], arrived_at);
        Some((values, first))
    }

    #[inline]
    fn stamps_in<'a>(&self, payload: &Payload<'a>) -> Option<Place<'a, 'f>> {
        payload.approach(self.field.timing.stamp.as_ref()?)
    }

    #[inline(always)]
    fn sample_at<'a>(
        &self,
        payload: &Payload<'a>,
        stamps: Option<Place<'a, 'f>>,
        value: &'a Value,
        indices: &[usize],
        arrived_at: f64,
    ) -> Sample<'a> {
        let mut sample = Sample {
            stamp: None,
            unit: None,
            value,
        };
        if let Some(stamps) = stamps
            && let Some(sent) = payload.find_from(stamps, indices)
            && let Some((stamp, unit)) = self.read_stamp(sent, arrived_at)
        {
            sample.stamp = Some(stamp);
            sample.unit = unit;
        }
        sample
    }

    #[inline(always)]
    fn read_stamp(&self, sent: &Value, arrived_at: f64) -> Option<(Stamp, Option<TimeUnit>)> {
        if self.field.decimal_comma {
            Stamp::read(&self.field.read(sent), self.unit, arrived_at)
        } else {
            Stamp::read(sent, self.unit, arrived_at)
        }
    }

    #[inline(always)]
    fn meets_conditions(&self, payload: &Payload<'_>, indices: &[usize]) -> bool {
        let is_met = |(at, wanted)| {
            let found = payload.find(at, indices);
            found.is_some_and(|found| is_same(found, wanted))
        };
        self.field.conditions.is_empty() || self.field.conditions.iter().all(is_met)
    }

    /// Replaces `name` by the values at the field's `split`.
    #[inline]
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
                Value::Integer(whole) => _ = write!(name, "{whole}"),
                other => name.push_str(&other.to_string()),
            }
        }
    }
}

#[inline(always)]
fn cell(row: &Value, column: usize) -> Option<&Value> {
    match row {
        Value::Array(cells) => cells.get(column),
        _ => None,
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
        let payload = (&payload).into();
        sampler.each_sample(&payload, 100.0, &mut Vec::new(), |it, indices| {
            sampler.name_sender(&payload, indices, &mut sender);
            let by_arrival = field.timing.stamp.is_none().then_some(100.0);
            let time = it.stamp.map(|stamp| stamp.seconds).or(by_arrival);
            let sample = format!("{}={}[{sender}]", time.unwrap_or(f64::NAN), it.value);
            shown.push(sample.replace("[]", ""));
        });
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
