//! JSON objects as the rows of a table, so that their time is chosen and read as a table's is.

use std::iter::{Empty, empty};

use jiff::{SignedDuration, Timestamp};

use super::clock::Clock;
use super::names::is_time_name;
use super::{Cell, Heading, Rows};
use crate::Value;
use crate::recording::{FileRequest, RecordingError};
use crate::series::seconds_under_key;

/// The keys are taken from this many objects.
const SAMPLE_OBJECTS: usize = 200;
const MAX_KEYS: usize = 16;

/// The entries of an object that could be its time.
pub(in crate::recording) type Times = Vec<(String, Value)>;

pub(in crate::recording) struct ObjectClock {
    clock: Clock,
    row: Objects<Empty<Times>>,
    /// The time of the first object that has one.
    pub first: Option<f64>,
}

struct Objects<I> {
    rest: I,
    heading: Heading,
    cells: Vec<Option<Value>>,
    filled: Vec<usize>,
}

pub(in crate::recording) fn times_in(object: &Value) -> Times {
    let time = |(key, value): &(String, Value)| {
        let cell = is_time_name(key).then(|| cell_of(value))??;
        Some((key.clone(), cell))
    };
    object.entries().iter().filter_map(time).collect()
}

/// A table has no cell such as `{"$date": …}` or `{"sec": …, "nanosec": …}`, so those become text.
fn cell_of(value: &Value) -> Option<Value> {
    match value {
        Value::Text(text) if text.is_empty() => None,
        Value::Integer(_) | Value::Float(_) | Value::Text(_) | Value::Time(_) => {
            Some(value.clone())
        }
        Value::Object(_) => {
            let since = SignedDuration::try_from_secs_f64(seconds_under_key(value, "", 0.0)?);
            let instant = Timestamp::from_duration(since.ok()?).ok()?;
            Some(Value::Time(instant.to_string()))
        }
        _ => None,
    }
}

impl ObjectClock {
    /// There is none if no key has their time.
    pub(in crate::recording) fn of(
        mut objects: impl Iterator<Item = Times>,
        request: &FileRequest<'_>,
    ) -> Result<Option<Self>, RecordingError> {
        let sample = Vec::from_iter(objects.by_ref().take(SAMPLE_OBJECTS));
        // The commonest first: a line of another kind may have a time under a key of its own.
        let mut keys = Vec::<(&String, usize)>::new();
        for (key, _) in sample.iter().flatten() {
            match keys.iter().position(|(known, _)| *known == key) {
                Some(place) => keys[place].1 += 1,
                None if keys.len() < MAX_KEYS => keys.push((key, 1)),
                None => {}
            }
        }
        keys.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let names = Vec::from_iter(keys.into_iter().map(|(key, _)| key.clone()));
        let rows = Objects::new(&names, sample.iter().cloned().chain(objects));
        let mut this = Self {
            clock: Clock::of(rows, request)?,
            row: Objects::new(&names, empty()),
            first: None,
        };
        if this.clock.column().is_none() {
            return Ok(None);
        }
        let time = |times| this.read(&Value::Object(times)).ok()?;
        this.first = sample.into_iter().find_map(time);
        Ok(Some(this))
    }

    /// Those that it looks at.
    pub(in crate::recording) fn keys(&self) -> &[String] {
        &self.row.heading.names
    }

    /// There is none if the object lacks its time.
    pub(in crate::recording) fn read(&mut self, object: &Value) -> Result<Option<f64>, String> {
        self.row.set(object);
        self.clock.read(&self.row)
    }
}

impl<I> Objects<I> {
    fn new(names: &[String], rest: I) -> Self {
        Self {
            rest,
            heading: Heading {
                names: names.to_vec(),
                ..Heading::default()
            },
            cells: Vec::new(),
            filled: Vec::new(),
        }
    }

    fn set(&mut self, object: &Value) {
        let cell = |name: &String| cell_of(object.get(name)?);
        self.cells.clear();
        self.cells.extend(self.heading.names.iter().map(cell));
        let is_filled = |place: &usize| self.cells[*place].is_some();
        self.filled.clear();
        self.filled.extend((0..self.cells.len()).filter(is_filled));
    }
}

impl<I: Iterator<Item = Times>> Rows for Objects<I> {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn advance(&mut self) -> Result<bool, String> {
        let Some(times) = self.rest.next() else {
            return Ok(false);
        };
        self.set(&Value::Object(times));
        Ok(true)
    }

    fn filled(&self) -> &[usize] {
        &self.filled
    }

    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        Some(match self.cells.get(column)?.as_ref()? {
            Value::Text(text) => Cell::Written(text),
            value => Cell::Typed(value),
        })
    }

    fn place(&self) -> String {
        "a line".to_owned()
    }

    fn progress(&self) -> f64 {
        0.0
    }
}
