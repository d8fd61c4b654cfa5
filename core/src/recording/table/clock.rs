//! Finds the column that has the rows' time, and reads it.

use jiff::SignedDuration;

use super::dates::{Date, Time};
use super::names::{Likelihood, likelihood, words_of, zone_of};
use super::numbers::Numbers;
use super::pace::Pace;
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
/// No zone sets its clocks back by more seconds.
const MAX_CLOCK_CHANGE: f64 = 7200.0;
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
    /// The zone that its name gives.
    zone: Option<String>,
    previous: Option<f64>,
    pace: Pace,
    /// The seconds of the days or hours that have passed, where its cells leave those out.
    carried: f64,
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
    /// One for each row. It is null if the row has no time there.
    cells: Vec<Value>,
    /// Likewise, of the column that has its time of day.
    times_of_day: Vec<Value>,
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
                    .push(match time_cell(&rows, candidate.column.place) {
                        Some(Cell::Written(text)) => text.into(),
                        Some(Cell::Typed(value)) => value.clone(),
                        None => Value::Null,
                    });
            }
        }
        let Some(mut chosen) = choose(candidates) else {
            return Ok(Self::Counter(0));
        };
        chosen.column.order = match request.options.dates {
            Some(order) => order,
            None => chosen.order_of_dates(&mut rows, request)?,
        };
        chosen.column.runs_backwards = chosen.runs_backwards();
        if chosen.column.runs_backwards && chosen.kind() == Kind::TimeOfDay {
            chosen.column.carried = chosen.carried_to_newest(&mut rows, request)?;
        }
        Ok(Self::Column(chosen.column))
    }

    pub(super) fn column(&self) -> Option<usize> {
        match self {
            Self::Counter(_) => None,
            Self::Column(column) => Some(column.place),
        }
    }

    /// Whether a time is read from that column.
    pub(super) fn uses(&self, place: usize) -> bool {
        matches!(self, Self::Column(it) if it.place == place || it.time_of_day == Some(place))
    }

    /// Whether the newest row is the first.
    pub(super) fn runs_backwards(&self) -> bool {
        matches!(self, Self::Column(column) if column.runs_backwards)
    }

    /// Whether the row follows some with times, and has a word such as `Mean` in place of one.
    pub(super) fn could_be_at_footer(&self, rows: &impl Rows) -> bool {
        let Self::Column(column) = self else {
            return false;
        };
        let text = rows.cell(column.place).and_then(Cell::text);
        column.previous.is_some() && text.is_some_and(|it| !it.starts_with(char::is_numeric))
    }

    /// The time of the present row, if it has one.
    pub(super) fn read(&mut self, rows: &impl Rows) -> Result<Option<f64>, String> {
        let column = match self {
            Self::Counter(count) => {
                *count += 1;
                return Ok(Some((*count - 1) as f64));
            }
            Self::Column(column) => column,
        };
        let Some(cell) = time_cell(rows, column.place) else {
            return Ok(None);
        };
        let time_of_day = match column.time_of_day.map(|it| time_cell(rows, it)) {
            Some(None) => return Ok(None),
            other => other.flatten(),
        };
        let time = column.read(cell, time_of_day).ok_or_else(|| {
            let show = |cell: Cell<'_>| match cell {
                Cell::Written(text) => text.to_owned(),
                Cell::Typed(value) => value.to_string(),
            };
            let shown = format!(
                "{} {}",
                show(cell),
                time_of_day.map(show).unwrap_or_default()
            );
            let name = excerpt(&rows.heading().names[column.place], 60);
            format!(
                "\"{}\" in the column \"{name}\" is not a time",
                excerpt(shown.trim(), 60)
            )
        });
        time.map(Some)
    }
}

fn time_cell(rows: &impl Rows, column: usize) -> Option<Cell<'_>> {
    rows.cell(column).filter(|it| !it.lacks_time())
}

fn choose(mut candidates: Vec<Candidate>) -> Option<Candidate> {
    let of_kind = |kind| {
        candidates
            .iter()
            .position(|it| it.is_likely() && it.kind() == kind)
    };
    let day = of_kind(Kind::Day);
    // Beside a date that is a number, the time of day may be one too.
    let time_of_day = of_kind(Kind::TimeOfDay).or_else(|| {
        let day = &candidates[day?];
        day.column.number_of(day.filled().next()?)?;
        candidates
            .iter()
            .position(Candidate::has_numbers_for_time_of_day)
    });
    let first = candidates.iter().position(Candidate::is_likely);
    if let Some((day, time_of_day)) = day.zip(time_of_day)
        && (first == Some(day) || first == Some(time_of_day))
    {
        let times = candidates[time_of_day].column.clone();
        candidates[day].times_of_day = std::mem::take(&mut candidates[time_of_day].cells);
        let dates = &mut candidates[day].column;
        dates.time_of_day = Some(times.place);
        dates.zone = times.zone.or(dates.zone.take());
        return Some(candidates.swap_remove(day));
    }
    // A date alone is too coarse if another column has the time.
    let is_finer = |it: &Candidate| it.is_likely() && it.kind() != Kind::Day;
    // A column that is named as the time and has none gets an error, and is not passed over.
    let is_named = |it: &Candidate| {
        it.likelihood == Likelihood::Sure
            && it.filled().next().is_some()
            && it.column.key.trim() != "t"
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
            let unit = heading.units.get(place).map_or("", String::as_str);
            let likelihood = match likelihood(name)? {
                Likelihood::IfDated if ["s", "ms", "us", "ns"].contains(&unit) => {
                    Likelihood::Possible
                }
                other => other,
            };
            Some(Self {
                column: Column::new(place, &format!("{name} {unit}"), heading.numbers),
                likelihood,
                cells: Vec::new(),
                times_of_day: Vec::new(),
            })
        };
        let mut all = Vec::from_iter(heading.names.iter().enumerate().filter_map(candidate));
        all.sort_by_key(|it| it.likelihood);
        all.truncate(MAX_CANDIDATES);
        all
    }

    fn filled(&self) -> impl Iterator<Item = Cell<'_>> {
        let filled = self.cells.iter().filter(|it| **it != Value::Null);
        filled.map(Cell::Typed)
    }

    fn numbers(&self) -> impl Iterator<Item = Value> {
        self.filled().filter_map(|it| self.column.number_of(it))
    }

    /// A unit in its name would say that it is a duration.
    fn has_numbers_for_time_of_day(&self) -> bool {
        let mut numbers = self
            .filled()
            .filter(|it| self.column.number_of(*it).is_some());
        self.likelihood == Likelihood::Sure
            && self.kind() == Kind::Number
            && self
                .column
                .key
                .split(' ')
                .all(|it| it.len() > 2 && !it.starts_with("sec"))
            && numbers.all(|it| self.column.time_of_day_in(it).is_some())
    }

    fn kind(&self) -> Kind {
        let Some(Cell::Typed(first)) = self.filled().next() else {
            return Kind::Other;
        };
        if self.numbers().next().is_some()
            && self.numbers().all(|it| self.column.day_in(&it).is_some())
        {
            return Kind::Day;
        }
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
            None if self.column.of_iso(text).is_some() => Kind::Instant,
            None if self.likelihood == Likelihood::Sure && !self.times().is_empty() => {
                Kind::Instant
            }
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
        self.read_with(&mut self.column.clone())
    }

    fn read_with(&self, column: &mut Column) -> Vec<f64> {
        let read = |(row, cell)| {
            let time_of_day = self.times_of_day.get(row).map(Cell::Typed);
            column.read(Cell::Typed(cell), time_of_day)
        };
        self.cells.iter().enumerate().filter_map(read).collect()
    }

    fn runs_backwards(&self) -> bool {
        let mut column = self.column.clone();
        column.runs_backwards = true;
        let times = self.read_with(&mut column);
        let falls = times.windows(2).filter(|it| it[1] < it[0]).count();
        falls > 1 && times.is_sorted_by(|a, b| a >= b) && !self.times().is_sorted()
    }

    /// Reads to the end of a table whose newest row is first, to count the midnights in it.
    fn carried_to_newest(
        &self,
        rows: &mut impl Rows,
        request: &FileRequest<'_>,
    ) -> Result<f64, RecordingError> {
        let mut column = self.column.clone();
        self.read_with(&mut column);
        while !request.cancel.is_cancelled()
            && rows.advance().map_err(|cause| request.error(cause))?
        {
            if let Some(cell) = rows.cell(column.place) {
                column.read(cell, None);
            }
        }
        Ok(column.carried.abs())
    }

    /// Reads on until some date settles it.
    fn order_of_dates(
        &self,
        rows: &mut impl Rows,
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
                could_begin_with_year: Date::of(&example)
                    .is_some_and(|it| it.could_begin_with_year),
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
        let count = match words
            .iter()
            .map(String::as_str)
            .rfind(|it| !["utc", "gmt"].contains(it))
        {
            Some("min" | "minutes") => Count::Long(60.0),
            Some("h" | "hr" | "hours") => Count::Long(3600.0),
            Some("d" | "days") => Count::Long(DAY),
            Some("date" | "datum" | "fecha" | "datetime") => Count::Dates,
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
            zone: zone_of(key),
            pace: Pace::default(),
            carried: 0.0,
            runs_backwards: false,
        }
    }

    fn read(&mut self, cell: Cell<'_>, time_of_day: Option<Cell<'_>>) -> Option<f64> {
        let time_of_day = match time_of_day {
            Some(cell) => Some(self.time_of_day_in(cell)?),
            None => None,
        };
        let time = match self.number_of(cell) {
            Some(number) => match self.day_in(&number) {
                Some(day) => self.of_text(&day, time_of_day.as_deref()),
                None => self.of_number(&number),
            },
            None => self.of_text(cell.text()?, time_of_day.as_deref()),
        }?;
        self.previous = Some(time);
        self.pace.add(time);
        Some(time)
    }

    fn number_of(&self, cell: Cell<'_>) -> Option<Value> {
        match cell {
            Cell::Typed(value @ (Value::Integer(_) | Value::Float(_))) => Some(value.clone()),
            _ => self.number_in(cell.text()?),
        }
    }

    /// In ISO 8601, the day that 20260324 or a spreadsheet's 46105 is in a column of dates.
    fn day_in(&self, value: &Value) -> Option<String> {
        let number = value.as_point()?;
        if !matches!(self.count, Count::Dates) || number.fract() != 0.0 {
            return None;
        }
        let day = match number {
            19_000_101.0..22_000_101.0 => number.to_string().parse().ok()?,
            _ => serial_date(number)?.date(),
        };
        Some(day.to_string())
    }

    /// As text, also where it is six digits, or a spreadsheet's share of a day.
    fn time_of_day_in(&self, cell: Cell<'_>) -> Option<String> {
        let time = match (self.number_of(cell), cell.text()) {
            (None, text) => return text.map(String::from),
            (Some(Value::Integer(_)), Some(digits)) if digits.len() == 6 => digits.parse().ok()?,
            (Some(number), _) => {
                let share = number.as_point().filter(|it| (0.0..1.0).contains(it))?;
                jiff::civil::Time::midnight().saturating_add(duration_of(share))
            }
        };
        Some(time.to_string())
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
            Count::Dates if let Some(date) = serial_date(number) => self.of_iso(&date.to_string()),
            // From the year to the second, with no signs between.
            _ if self.zone.is_some()
                && let Value::Integer(digits @ 19_700_000_000_000..22_000_000_000_000) = value =>
            {
                self.of_iso(&format!("{}T{:06}", digits / 1_000_000, digits % 1_000_000))
            }
            Count::Dates | Count::Usual => self.seconds(value, &self.key),
        }
    }

    fn of_text(&mut self, text: &str, time_of_day: Option<&str>) -> Option<f64> {
        let is_like_iso = text.as_bytes().get(4) == Some(&b'-') && !text.ends_with(['M', 'm']);
        let as_it_is = |this: &Self| this.of_iso(text);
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
            return self.of_iso(&date.iso(self.order, time.as_ref())?);
        }
        let Some((seconds, period)) =
            Time::of(text).and_then(|it| Some((it.seconds()?, it.period())))
        else {
            return as_it_is(self);
        };
        let direction = self.direction();
        let step = self.previous.map_or(0.0, |it| self.carried + seconds - it);
        if step * direction < -period / 2.0 {
            self.carried += period * direction;
        }
        Some(self.carried + seconds)
    }

    fn direction(&self) -> f64 {
        if self.runs_backwards { -1.0 } else { 1.0 }
    }

    /// A zone in the text itself comes first, and so overrules that of the column.
    fn of_iso(&self, text: &str) -> Option<f64> {
        let text = match &self.zone {
            Some(zone) => format!("{text} {zone}"),
            None => text.to_owned(),
        };
        self.seconds(&Value::Time(text), "")
    }

    /// A local time that occurs twice in a year is the one that carries on from the rows before.
    fn seconds(&self, value: &Value, key: &str) -> Option<f64> {
        let near = self.previous.unwrap_or_else(|| match value {
            Value::Integer(_) => crate::now(),
            _ => 0.0,
        });
        let time = seconds_under_key(value, key, near)?;
        if self.pace.expects(time) {
            return Some(time);
        }
        let reach = MAX_CLOCK_CHANGE * self.direction();
        let first = seconds_under_key(value, key, time - reach)?;
        let second = seconds_under_key(value, key, time + reach)?;
        Some(self.pace.choose(first, second))
    }
}

fn duration_of(days: f64) -> SignedDuration {
    SignedDuration::from_millis((days * DAY * 1e3).round() as i64)
}

fn serial_date(days: f64) -> Option<jiff::civil::DateTime> {
    if !SERIAL_DATES.contains(&days) {
        return None;
    }
    let start = jiff::civil::date(1899, 12, 30).at(0, 0, 0, 0);
    start.checked_add(duration_of(days)).ok()
}
