//! Guesses, from the shape of a payload, how a part of it is best plotted.

use super::{Field, TimeUnit, Timing, dates, stamp};
use crate::topic::Topic;
use crate::{Pointer, Value, simulation};

/// What agents add to every payload. It is never plotted unasked.
pub const ENVELOPE: &[&str] = &["agent_id", "hostname", "timecode", "timestamp"];
/// A part with more numbers than this is not plotted whole.
pub const MAX_SUGGESTED_LINES: usize = 16;
/// A longer array of numbers is a batch of samples rather than a vector.
const SHORT_ARRAY: usize = 8;
/// How many values are looked at in a search, so that a guess is quick for any payload.
const SEARCHED: usize = 2000;
/// A stamp below this, in seconds, is no date: it counts from a start-up or from midnight.
const EARLIEST_DATE: f64 = 1e8;
/// A stamp that is this near to the time of day at its arrival counts from midnight.
const NEAR_ARRIVAL: std::ops::Range<f64> = -5.0..1.0;
/// A smaller number under a key such as `t` is more likely a reading than a clock.
const LEAST_UPTIME: i128 = 1000;
const SENDER_KEYS: [&str; 2] = ["agent_id", "hostname"];
/// The keys of a simulation's results that are not values. `Node` tells apart the electrical phases
/// that share a topic.
const SIMULATION_KEYS: [&str; 3] = ["EpochNumber", "LastUpdatedInEpoch", "Node"];
const RATE_KEYS: [&str; 6] = [
    "sample_rate",
    "samplerate",
    "sampling_rate",
    "rate_hz",
    "rate",
    "fs",
];
#[rustfmt::skip]
const TIME_WORDS: [&str; 11] = [
    "t", "ts", "time", "times", "timestamp", "timestamps", "timecode", "timeindex", "stamp", "millis", "micros",
];

/// A payload to guess from.
#[derive(Clone, Copy, Debug)]
pub struct Example<'a> {
    topic: &'a Topic,
    payload: &'a Value,
    previous: Option<&'a Value>,
    arrived_at: f64,
}

/// How to plot a part of a payload.
#[derive(Clone, Debug, PartialEq)]
pub enum Suggestion {
    /// Lines over time. There are none if the part has no numbers.
    Lines(Vec<Field>),
    /// A matrix or a tensor, whose latest value is shown.
    Grid(Field),
    /// It would take more than [`MAX_SUGGESTED_LINES`].
    TooWide,
}

impl<'a> Example<'a> {
    /// The payload before it, if that is known, tells a batch of rows from a matrix.
    pub fn new(topic: &'a Topic, payload: &'a Value, previous: Option<&'a Value>) -> Self {
        Self {
            topic,
            payload,
            previous,
            arrived_at: crate::now(),
        }
    }

    /// When it arrived tells seconds since midnight from a device's own clock.
    pub fn arrived_at(self, arrived_at: f64) -> Self {
        Self { arrived_at, ..self }
    }

    /// The guess for the value at `place`, which has no `*`.
    pub fn suggest(&self, place: &Pointer) -> Suggestion {
        match place.find(self.payload).map(Value::opened) {
            Some(tensor) if is_tensor(tensor) => Suggestion::Grid(self.field(place.child("data"))),
            Some(Value::Array(items)) if self.is_grid(place, items) => {
                Suggestion::Grid(self.field(place.clone()))
            }
            Some(whole @ (Value::Array(_) | Value::Object(_))) => {
                let mut lines: Vec<Field> = Vec::new();
                self.gather(place, whole, &mut lines, &mut { SEARCHED });
                if lines.len() > MAX_SUGGESTED_LINES {
                    Suggestion::TooWide
                } else {
                    Suggestion::Lines(lines)
                }
            }
            _ => Suggestion::Lines(vec![self.line(place, false)]),
        }
    }

    /// The values at `pointer`, with a line for each sender. They go by a simulation's epoch, else
    /// by the message's own stamp, else by their arrival.
    pub fn field(&self, pointer: Pointer) -> Field {
        let epoch = self.epoch_clock();
        let of_results: &[&str] = if epoch.is_some() {
            &[simulation::SENDER_KEY, "Node"]
        } else {
            &[]
        };
        let keys = SENDER_KEYS.iter().chain(of_results);
        let present = keys.filter(|key| self.payload.get(key).is_some());
        Field {
            timing: epoch
                .or_else(|| self.message_clock(&pointer))
                .unwrap_or_default(),
            split: present.map(|key| Pointer::from_iter([key])).collect(),
            ..Field::new(self.topic.clone(), pointer)
        }
    }

    /// The clocks in the payload that could time a field, each with its likely unit.
    pub fn clocks(&self) -> Vec<Timing> {
        let mut clocks = Vec::from_iter(self.epoch_clock());
        search(
            self.payload,
            Pointer::default(),
            |place, value| match value {
                Value::Array(items) => clocks.extend(self.own_clock(place, items)),
                _ if place.steps().last().is_some_and(|key| is_time_key(key)) => {
                    clocks.extend(timing(place.clone(), value, self.arrived_at));
                }
                _ => {}
            },
        );
        clocks
    }

    fn epoch_clock(&self) -> Option<Timing> {
        self.payload
            .get("SimulationId")
            .and(self.payload.get("EpochNumber"))
            .map(|_| Timing {
                stamp: Some(Pointer::from_iter(["EpochNumber"])),
                unit: Some(TimeUnit::Epochs),
                replaces: true,
                ..Timing::default()
            })
    }

    /// The message's stamp that is nearest to `place`, aligned to the arrivals. A device's own clock
    /// goes before MADS's `timestamp`, which only says when an agent passed the value on.
    fn message_clock(&self, place: &Pointer) -> Option<Timing> {
        let mut stamps: Vec<Pointer> = Vec::new();
        for above in std::iter::successors(place.parent(), Pointer::parent) {
            for object in [above.clone(), above.child("header")] {
                let entries = object.find(self.payload).map_or(&[][..], Value::entries);
                let keys = entries.iter().take(SEARCHED).map(|(key, _)| key);
                stamps.extend(keys.filter(|it| is_time_key(it)).map(|it| object.child(it)));
            }
        }
        stamps.retain(|it| !place.steps().starts_with(it.steps()));
        stamps.sort_by_key(|it| it.steps() == ["timestamp"]);
        let clock = stamps.into_iter().find_map(|it| self.running_clock(it))?;
        Some(Timing {
            aligned: true,
            ..clock
        })
    }

    /// Time by the value at `pointer`, unless that may be a duration, a temperature or a fixed date.
    fn running_clock(&self, pointer: Pointer) -> Option<Timing> {
        let key = pointer.last_key()?.to_ascii_lowercase();
        let value = pointer.find(self.payload)?;
        let seconds_in = |payload: &Value| {
            let unit = TimeUnit::of_key(&key);
            Some(stamp::read(pointer.find(payload)?, unit, self.arrived_at)?.0)
        };
        let seconds = seconds_in(self.payload)?;
        let advance = match self.previous {
            Some(previous) => Some(seconds - seconds_in(previous)?),
            None => None,
        };
        let has_risen = advance.is_some_and(|it| it > 0.0);
        let is_date = seconds >= EARLIEST_DATE;
        let clock = timing(pointer, value, self.arrived_at)?;
        let is_running = match key.as_str() {
            // MADS's `timecode` is coarser than the arrivals, and a forecast is of other times.
            "timecode" | "timeindex" => false,
            "timestamp" if value.get("$date").is_some() => true,
            _ if !is_date && !is_surely_time(&key) && clock.unit != Some(TimeUnit::Day) => {
                has_risen && matches!(value, Value::Integer(LEAST_UPTIME..))
            }
            _ => has_risen || advance.is_none(),
        };
        is_running.then_some(clock)
    }

    /// Adds a line for each number under `place`, or for each column of a batch.
    fn gather(&self, place: &Pointer, value: &Value, lines: &mut Vec<Field>, effort: &mut usize) {
        if lines.len() > MAX_SUGGESTED_LINES || *effort == 0 {
            return;
        }
        *effort -= 1;
        match value.opened() {
            Value::Object(_) if is_tensor(value) => {}
            Value::Object(entries) => {
                for (key, child) in entries.iter().take(SEARCHED) {
                    let is_envelope = place.steps().is_empty()
                        && (ENVELOPE.contains(&key.as_str())
                            || (SIMULATION_KEYS.contains(&key.as_str())
                                && self.epoch_clock().is_some()));
                    if !is_envelope && !is_time_key(key) && !is_rate_key(key) && key != "time_ref" {
                        self.gather(&place.child(key), child, lines, effort);
                    }
                }
            }
            Value::Array(items) if self.is_grid(place, items) => {}
            Value::Array(items) => {
                // One row of a batch stands for all.
                let is_batch = self.batch(place, items, true).is_some();
                let items = items
                    .iter()
                    .enumerate()
                    .take(if is_batch { 1 } else { SEARCHED });
                for (index, item) in items {
                    self.gather(&place.child(index), item, lines, effort)
                }
            }
            _ if is_signal(value) => {
                let line = self.line(place, true);
                lines.extend((line.timing.stamp.as_ref() != Some(&line.pointer)).then_some(line));
            }
            _ => {}
        }
    }

    /// The line for one value. If it is inside a batch, that is its whole column. An array with no
    /// times counts as a batch only if it `is_taken_whole`, since one item of it may be a channel.
    fn line(&self, place: &Pointer, is_taken_whole: bool) -> Field {
        let steps = place.steps();
        let unrolled = (0..steps.len()).find_map(|depth| {
            let array: Pointer = steps[..depth].iter().collect();
            let Value::Array(items) = array.find(self.payload)?.opened() else {
                return None;
            };
            let timing = self.batch(&array, items, is_taken_whole)?;
            let rest = steps[depth + 1..].iter();
            let pointer = rest.fold(array.child(Pointer::EVERY), |at, step| at.child(step));
            Some(Field {
                timing,
                ..self.field(pointer)
            })
        });
        unrolled.unwrap_or_else(|| self.field(place.clone()))
    }

    /// How an array is timed, if it is a batch of samples.
    fn batch(&self, place: &Pointer, items: &[Value], is_taken_whole: bool) -> Option<Timing> {
        let is_long = items.len() > SHORT_ARRAY;
        let rate = if is_long {
            self.sample_rate(place)
        } else {
            None
        };
        let is_flat = !matches!(items.first()?, Value::Array(_) | Value::Object(_));
        let untimed = || Timing {
            rate,
            ..self.message_clock(place).unwrap_or_default()
        };
        if let Some(timing) = self.own_clock(place, items) {
            return Some(timing);
        }
        if is_flat && let Some(timing) = self.clock_beside(place, items.len()) {
            return Some(timing);
        }
        (rate.is_some() || (is_long && is_flat && is_taken_whole)).then(untimed)
    }

    /// The rising times that an array holds: as its items, a key of them, or their first column.
    fn own_clock(&self, place: &Pointer, items: &[Value]) -> Option<Timing> {
        let every = place.child(Pointer::EVERY);
        let (pointer, is_named) = match items.first()? {
            Value::Array(_) => (every.child(0), false),
            Value::Object(entries) if entries.iter().all(|(key, _)| key != "$date") => (
                every.child(&entries.iter().find(|(key, _)| is_time_key(key))?.0),
                true,
            ),
            _ if is_time_key(place.steps().last()?) => (every, true),
            _ => return None,
        };
        let at = |payload: &Value, index: usize| {
            Some(
                stamp::read(
                    pointer.find_in_step(payload, &[index])?,
                    Some(TimeUnit::Nanoseconds),
                    0.0,
                )?
                .0,
            )
        };
        let times: Vec<f64> = (0..items.len().min(SEARCHED))
            .map(|index| at(self.payload, index))
            .collect::<Option<_>>()?;
        let rises = times.is_sorted() && (times.len() == 1 || times.first() < times.last());
        let first = pointer.find_in_step(self.payload, &[0])?;
        // A matrix can have a rising column too, but only times continue from message to message.
        let is_likely = match self.previous.and_then(|previous| at(previous, 0)) {
            _ if is_named => true,
            Some(earlier) => {
                times[0] - earlier >= times[times.len() - 1] - times[0] && times[0] > earlier
            }
            None => {
                first.as_point().is_none_or(|number| number >= 1000.0) || times.len() > SHORT_ARRAY
            }
        };
        if !rises || !is_likely {
            return None;
        }
        timing(pointer, first, self.arrived_at)
    }

    /// The nearest array of times that has `length` items.
    fn clock_beside(&self, place: &Pointer, length: usize) -> Option<Timing> {
        std::iter::successors(place.parent(), Pointer::parent).find_map(|above| {
            let mut found = None;
            search(self.payload, above, |place, value| {
                if let (None, Value::Array(items)) = (&found, value)
                    && items.len() == length
                    && place.steps().last().is_some_and(|key| is_time_key(key))
                {
                    found = self.own_clock(place, items);
                }
            });
            found
        })
    }

    /// The nearest rate above `place`.
    fn sample_rate(&self, place: &Pointer) -> Option<f64> {
        std::iter::successors(place.parent(), Pointer::parent).find_map(|above| {
            let mut entries = above.find(self.payload)?.entries().iter().take(SEARCHED);
            let (_, rate) = entries.find(|(key, _)| is_rate_key(key))?;
            rate.as_point().filter(|rate| *rate > 0.0)
        })
    }

    fn is_grid(&self, place: &Pointer, items: &[Value]) -> bool {
        let is_tensor_data = || {
            let parent = place.parent().and_then(|parent| parent.find(self.payload));
            parent.is_some_and(is_tensor)
        };
        (matches!(items.first(), Some(Value::Array(_))) && self.batch(place, items, true).is_none())
            || is_tensor_data()
    }
}

/// Visits the values that are reached from `start` through objects alone, the shallowest first.
fn search<'a>(payload: &'a Value, start: Pointer, mut visit: impl FnMut(&Pointer, &'a Value)) {
    let mut found = Vec::from_iter(start.find(payload).map(|value| (start, value)));
    let mut next: usize = 0;
    while let Some((place, value)) = found.get(next).cloned() {
        visit(&place, value.opened());
        let entries = value
            .entries()
            .iter()
            .take(SEARCHED.saturating_sub(found.len()));
        found.extend(entries.map(|(key, child)| (place.child(key), child)));
        next += 1;
    }
}

/// Time by the stamps at `pointer`, of which `example` is one.
fn timing(pointer: Pointer, example: &Value, arrived_at: f64) -> Option<Timing> {
    let key = pointer.last_key().unwrap_or_default();
    let unit = TimeUnit::of_key(key);
    let replaces = key.eq_ignore_ascii_case("timeindex");
    let (seconds, read_as) = stamp::read(example, unit, arrived_at)?;
    let is_time_of_day = read_as == Some(TimeUnit::Seconds)
        && (0.0..86_400.0).contains(&seconds)
        && NEAR_ARRIVAL.contains(&(dates::Day::around(arrived_at).instant(seconds) - arrived_at));
    Some(Timing {
        stamp: Some(pointer),
        unit: if is_time_of_day {
            Some(TimeUnit::Day)
        } else {
            unit
        },
        rate: None,
        aligned: seconds < EARLIEST_DATE && !is_time_of_day,
        replaces,
    })
}

/// Such as `t`, `Time` or `t_us`, but not `time_left`, nor `T`, which is mostly a temperature.
fn is_time_key(key: &str) -> bool {
    let word = match key.rsplit_once('_') {
        Some((word, unit)) if TimeUnit::of_key(unit).is_some() || unit == "epoch" => word,
        _ => key,
    };
    word != "T"
        && TIME_WORDS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
}

/// Of the keys of times, `t` is also a temperature, and `time` or `time_ms` a duration.
fn is_surely_time(key: &str) -> bool {
    key != "t" && key != "time" && !key.starts_with("time_")
}

fn is_rate_key(key: &str) -> bool {
    RATE_KEYS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(key))
}

fn is_tensor(value: &Value) -> bool {
    ["shape", "data"]
        .iter()
        .all(|key| matches!(value.get(key), Some(Value::Array(_))))
}

/// A number, or a gap where one may come. Digits after a leading zero are a serial number.
fn is_signal(value: &Value) -> bool {
    match value {
        Value::Text(text) => {
            let is_serial = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
            value.as_point().is_some() && !is_serial
        }
        _ => matches!(
            value,
            Value::Float(_) | Value::Integer(_) | Value::Bool(_) | Value::Null
        ),
    }
}

#[cfg(test)]
mod tests;
