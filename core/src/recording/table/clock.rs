//! Finds the column that has the rows' time, and reads it.

use jiff::SignedDuration;

use super::dates::{Date, Time};
use super::names::{Likelihood, likelihood, words_of};
use super::numbers::Numbers;
use super::{Cell, Rows};
use crate::Value;
use crate::recording::{DateOrder, FileRequest, RecordingError};
use crate::series::seconds_under_key;
use crate::text::excerpt;

/// The time is chosen by this many rows.
const SAMPLE_ROWS: usize = 200;
/// And among this many columns.
const MAX_CANDIDATES: usize = 16;
const DAY: f64 = 86_400.0;
/// Spreadsheets count days. These are the years 1954 to 2119.
const SERIAL_DATES: std::ops::Range<f64> = 20_000.0..80_000.0;

pub(super) enum Clock {
    /// No column is a time, so rows are numbered from 0.
    Counter(u64),
    Column(Column),
}

#[derive(Clone)]
pub(super) struct Column {
    place: usize,
    /// The column that has the time of day, if this one has only the date.
    time_of_day: Option<usize>,
    /// Its name and unit.
    key: String,
    count: Count,
    numbers: Numbers,
    order: DateOrder,
    previous: Option<f64>,
    /// The seconds of the days that have passed, where it has only the time of day.
    days: f64,
    runs_backwards: bool,
}

/// What a number in a column counts.
#[derive(Clone, Copy)]
enum Count {
    /// Seconds or less, as its name or its size says.
    Usual,
    /// Units of this many seconds.
    Long(f64),
    /// Days, if it could be a spreadsheet's date.
    Dates,
}

/// A column that could be the time, with its first cells.
struct Candidate {
    column: Column,
    likelihood: Likelihood,
    cells: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Day,
    TimeOfDay,
    Instant,
    Other,
}

/// What the dates of a column say of their order.
#[derive(Default)]
struct Evidence {
    order: Option<DateOrder>,
    doubtful: Option<String>,
}

impl Clock {
    pub(super) fn of(
        mut rows: impl Rows,
        request: &FileRequest<'_>,
    ) -> Result<Self, RecordingError> {
        let mut candidates = Candidate::all_of(&rows);
        for _ in 0..SAMPLE_ROWS {
            if !rows.advance().map_err(|cause| request.error(cause))? {
                break;
            }
            for candidate in &mut candidates {
                candidate
                    .cells
                    .extend(rows.cell(candidate.column.place).map(|cell| match cell {
                        Cell::Written(text) => text.into(),
                        Cell::Typed(value) => value.clone(),
                    }));
            }
        }
        let Some(mut chosen) = choose(candidates) else {
            return Ok(Self::Counter(0));
        };
        chosen.column.order = match request.options.dates {
            Some(order) => order,
            None => chosen.order_of_dates(rows, request)?,
        };
        let times = chosen.times();
        let falls = times.windows(2).filter(|it| it[1] < it[0]).count();
        chosen.column.runs_backwards = falls > 1 && times.is_sorted_by(|a, b| a >= b);
        Ok(Self::Column(chosen.column))
    }

    pub(super) fn column(&self) -> Option<usize> {
        match self {
            Self::Counter(_) => None,
            Self::Column(column) => Some(column.place),
        }
    }

    /// Whether the newest row is the first.
    pub(super) fn runs_backwards(&self) -> bool {
        matches!(self, Self::Column(column) if column.runs_backwards)
    }

    /// The time of the present row. There is none if its cell is empty.
    pub(super) fn read(&mut self, rows: &impl Rows) -> Result<Option<f64>, String> {
        let column = match self {
            Self::Counter(count) => {
                *count += 1;
                return Ok(Some((*count - 1) as f64));
            }
            Self::Column(column) => column,
        };
        let Some(cell) = rows.cell(column.place) else {
            return Ok(None);
        };
        let time_of_day = column.time_of_day.and_then(|it| rows.cell(it)?.text());
        let time = column.read(cell, time_of_day).ok_or_else(|| {
            let shown = match cell {
                Cell::Written(text) => text.to_owned(),
                Cell::Typed(value) => value.to_string(),
            };
            let shown = format!("{shown} {}", time_of_day.unwrap_or_default());
            let name = excerpt(&rows.heading().names[column.place], 60);
            format!(
                "\"{}\" in the column \"{name}\" is not a time",
                excerpt(shown.trim(), 60)
            )
        });
        time.map(Some)
    }
}

fn choose(mut candidates: Vec<Candidate>) -> Option<Candidate> {
    let of_kind = |kind| {
        candidates
            .iter()
            .position(|it| it.is_likely() && it.kind() == kind)
    };
    let day = of_kind(Kind::Day);
    let time_of_day = of_kind(Kind::TimeOfDay);
    let first = candidates.iter().position(Candidate::is_likely);
    if let Some((day, time_of_day)) = day.zip(time_of_day)
        && (first == Some(day) || first == Some(time_of_day))
    {
        candidates[day].column.time_of_day = Some(candidates[time_of_day].column.place);
        return Some(candidates.swap_remove(day));
    }
    // A date alone is too coarse if another column has the time.
    let is_finer = |it: &Candidate| it.is_likely() && it.kind() != Kind::Day;
    // A column that is named as the time and has none gets an error, and is not passed over.
    let is_named = |it: &Candidate| {
        it.likelihood == Likelihood::Sure && !it.cells.is_empty() && it.column.key.trim() != "t"
    };
    let place = candidates.iter().position(is_finer).or(first);
    let place = place.or_else(|| candidates.iter().position(is_named))?;
    Some(candidates.swap_remove(place))
}

impl Candidate {
    /// The likeliest first.
    fn all_of(rows: &impl Rows) -> Vec<Self> {
        let heading = rows.heading();
        let candidate = |(place, name): (usize, &String)| {
            let likelihood = likelihood(name)?;
            let unit = heading.units.get(place).map_or("", String::as_str);
            Some(Self {
                column: Column::new(place, &format!("{name} {unit}"), heading.numbers),
                likelihood,
                cells: Vec::new(),
            })
        };
        let mut all = Vec::from_iter(heading.names.iter().enumerate().filter_map(candidate));
        all.sort_by_key(|it| it.likelihood);
        all.truncate(MAX_CANDIDATES);
        all
    }

    fn kind(&self) -> Kind {
        let Some(first) = self.cells.first() else {
            return Kind::Other;
        };
        let Some(text) = Cell::Typed(first).text() else {
            return match first {
                Value::Integer(_) | Value::Float(_) => Kind::Number,
                _ => Kind::Other,
            };
        };
        match Date::of(text) {
            Some(date) if date.time.is_none() => Kind::Day,
            Some(_) => Kind::Instant,
            None if self.column.number_in(text).is_some() => Kind::Number,
            None if Time::of(text).is_some_and(|it| it.seconds().is_some()) => Kind::TimeOfDay,
            None if !self.times().is_empty() => Kind::Instant,
            None => Kind::Other,
        }
    }

    fn is_likely(&self) -> bool {
        match (self.likelihood, self.kind()) {
            (_, Kind::Other) => false,
            (Likelihood::Sure, _) | (_, Kind::Day | Kind::Instant) => true,
            (Likelihood::Possible, _) => {
                let times = self.times();
                times.is_sorted() && times.first() < times.last()
            }
            (Likelihood::IfDated, _) => false,
        }
    }

    fn times(&self) -> Vec<f64> {
        let mut column = self.column.clone();
        let read = |cell| column.read(Cell::Typed(cell), None);
        self.cells.iter().filter_map(read).collect()
    }

    /// Reads on until some date settles it.
    fn order_of_dates(
        &self,
        mut rows: impl Rows,
        request: &FileRequest<'_>,
    ) -> Result<DateOrder, RecordingError> {
        let mut evidence = Evidence::default();
        let texts = || self.cells.iter().filter_map(Value::as_str);
        texts().for_each(|text| evidence.add(text));
        let could_doubt = texts().filter_map(Date::of).any(|it| it.has_open_order());
        while could_doubt
            && evidence.order.is_none()
            && !request.cancel.is_cancelled()
            && rows.advance().map_err(|cause| request.error(cause))?
        {
            if let Some(text) = rows.cell(self.column.place).and_then(Cell::text) {
                evidence.add(text);
            }
        }
        match (evidence.order, evidence.doubtful) {
            (None, Some(example)) => Err(RecordingError::AmbiguousDates {
                recording: request.path.display().to_string(),
                example,
            }),
            (order, _) => Ok(order.unwrap_or(self.column.order)),
        }
    }
}

impl Evidence {
    fn add(&mut self, text: &str) {
        if let Some(date) = Date::of(text).filter(Date::depends_on_order) {
            self.order = self.order.or(date.only_order());
            self.doubtful.get_or_insert_with(|| excerpt(text, 40));
        }
    }
}

impl Column {
    fn new(place: usize, key: &str, numbers: Numbers) -> Self {
        let words = words_of(key);
        let count = match words.last().map(String::as_str) {
            Some("min" | "minutes") => Count::Long(60.0),
            Some("h" | "hr" | "hours") => Count::Long(3600.0),
            Some("d" | "days") => Count::Long(DAY),
            Some("date" | "datum" | "datetime") => Count::Dates,
            Some("time") if words[0] == "date" => Count::Dates,
            _ => Count::Usual,
        };
        Self {
            place,
            time_of_day: None,
            key: words.join(" "),
            count,
            numbers,
            order: DateOrder::DayFirst,
            previous: None,
            days: 0.0,
            runs_backwards: false,
        }
    }

    fn read(&mut self, cell: Cell<'_>, time_of_day: Option<&str>) -> Option<f64> {
        let time = match (cell, cell.text()) {
            (_, Some(text)) if let Some(number) = self.number_in(text) => self.of_number(&number),
            (_, Some(text)) => self.of_text(text, time_of_day),
            (Cell::Typed(value), _) => self.of_number(value),
            (Cell::Written(_), None) => None,
        }?;
        self.previous = Some(time);
        Some(time)
    }

    fn number_in(&self, text: &str) -> Option<Value> {
        match (text.parse(), text.parse::<f64>()) {
            (Ok(whole), _) => Some(Value::Integer(whole)),
            (_, Ok(number)) if !self.numbers.groups_with_points() => Some(number.into()),
            _ => self.numbers.read(text),
        }
    }

    fn of_number(&self, value: &Value) -> Option<f64> {
        let number = value.as_point()?;
        match self.count {
            Count::Long(seconds) => self.seconds(&(number * seconds).into(), "s"),
            Count::Dates if SERIAL_DATES.contains(&number) => {
                let since = SignedDuration::from_millis((number * DAY * 1e3).round() as i64);
                let date = jiff::civil::date(1899, 12, 30)
                    .at(0, 0, 0, 0)
                    .checked_add(since)
                    .ok()?;
                self.seconds(&Value::Time(date.to_string()), "")
            }
            Count::Dates | Count::Usual => self.seconds(value, &self.key),
        }
    }

    fn of_text(&mut self, text: &str, time_of_day: Option<&str>) -> Option<f64> {
        let is_like_iso = text.as_bytes().get(4) == Some(&b'-') && !text.ends_with(['M', 'm']);
        let as_it_is = |this: &Self| this.seconds(&text.into(), "");
        if is_like_iso
            && time_of_day.is_none()
            && let Some(time) = as_it_is(self)
        {
            return Some(time);
        }
        if let Some(date) = Date::of(text) {
            let time = match date.time.or(time_of_day) {
                Some(time) => Some(Time::of(time)?),
                None => None,
            };
            return self.seconds(&Value::Time(date.iso(self.order, time.as_ref())), "");
        }
        let Some(seconds) = Time::of(text).and_then(|it| it.seconds()) else {
            return as_it_is(self);
        };
        if self
            .previous
            .is_some_and(|it| self.days + seconds < it - DAY / 2.0)
        {
            self.days += DAY;
        }
        Some(self.days + seconds)
    }

    /// A local time that occurs twice in a year is the one that is nearer to the row before.
    fn seconds(&self, value: &Value, key: &str) -> Option<f64> {
        let near = self.previous.unwrap_or_else(|| match value {
            Value::Integer(_) => crate::now(),
            _ => 0.0,
        });
        seconds_under_key(value, key, near)
    }
}
