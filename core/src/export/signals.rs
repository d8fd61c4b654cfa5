//! From series to the rows of a table: the same points that a plot of them has.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Table;
use crate::Value;
use crate::series::{Curve, Point, Position};
use crate::signal::{Calculator, Signal, SourceId};
use crate::topic::Topic;
use crate::wire::Message;

/// For how long a point waits for messages that are late.
const PATIENCE: f64 = 2.0;
const MARK_SECONDS: f64 = 0.25;

/// Writes the points of some signals as messages pass, each once it can no longer change.
pub struct SignalExport {
    columns: Vec<Column>,
    calculator: Calculator,
    marks: VecDeque<Mark>,
    taken: u64,
    written: u64,
}

struct Column {
    name: String,
    signal: Signal,
    /// For each sender: its next point, and the time of the one before.
    next: HashMap<Arc<str>, (Position, f64)>,
    rows: u64,
}

/// How far the fields were at one moment.
struct Mark {
    at: f64,
    taken: u64,
    /// By a member's place and a sender.
    ends: HashMap<(usize, Arc<str>), Position>,
}

impl SignalExport {
    /// Each signal with its name. All must be of the default source.
    pub fn new(signals: Vec<(String, Signal)>) -> Self {
        let calculator = Calculator::new(signals.iter().map(|(_, it)| &it.key), 1);
        let column = |(name, signal)| Column {
            name,
            signal,
            next: HashMap::new(),
            rows: 0,
        };
        Self {
            columns: signals.into_iter().map(column).collect(),
            calculator,
            marks: VecDeque::new(),
            taken: 0,
            written: 0,
        }
    }

    /// The topics that it needs.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.calculator.topics()
    }

    /// Whether a field is on the message's topic.
    pub fn reads(&self, message: &Message) -> bool {
        self.calculator.reads(message)
    }

    /// Takes the next messages, or none, at that time of arrival.
    pub fn add(&mut self, messages: &[Message], now: f64, table: &mut Table) -> io::Result<()> {
        self.taken += messages.len() as u64;
        if self.columns.is_empty() {
            self.written = self.taken;
            return Ok(());
        }
        self.calculator.add(&SourceId::default(), messages);
        if self
            .marks
            .back()
            .is_none_or(|last| (now - last.at).abs() >= MARK_SECONDS)
        {
            self.marks.push_back(self.mark(now));
            let due = self
                .marks
                .iter()
                .take_while(|mark| (now - mark.at).abs() >= PATIENCE)
                .count();
            let latest = self.marks.drain(..due).next_back();
            if let Some(mark) = latest {
                self.freeze(&mark, false);
                self.write(table)?;
                self.calculator.trim(Curve::frozen);
            }
        }
        Ok(())
    }

    /// How many of the messages have all their rows in the table.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes what is left, and gives what the user should know.
    pub fn finish(&mut self, table: &mut Table) -> io::Result<Vec<String>> {
        self.freeze(&self.mark(0.0), true);
        self.write(table)?;
        let warning = |Column {
                           name, signal, rows, ..
                       }: &Column| {
            let shortfall = self
                .calculator
                .set
                .get(&signal.key)?
                .series
                .notes
                .shortfall();
            let empty = || (*rows == 0).then(|| format!("No message gave a value for {name}."));
            shortfall
                .map(|cause| format!("{name}: {cause}"))
                .or_else(empty)
        };
        Ok(self.columns.iter().filter_map(warning).collect())
    }

    fn mark(&self, at: f64) -> Mark {
        let members = self.calculator.set.members.iter().enumerate();
        let curves = members.flat_map(|(place, it)| {
            it.series
                .curves()
                .map(move |(sender, curve)| ((place, sender.clone()), curve.line().end()))
        });
        Mark {
            at,
            taken: self.taken,
            ends: curves.collect(),
        }
    }

    /// A formula's points are at the same positions as those of its first field.
    fn freeze(&mut self, mark: &Mark, is_end: bool) {
        let set = &mut self.calculator.set;
        let unsettled = set
            .members
            .iter()
            .flat_map(|it| it.series.curves())
            .filter_map(|(_, curve)| curve.unsettled_from());
        let unsettled = unsettled.reduce(f64::min).filter(|_| !is_end);
        for place in 0..set.members.len() {
            let (source, field) = set.members[place].key.lead();
            let lead = set
                .place_of(&crate::signal::SeriesKey::field(
                    source.clone(),
                    field.clone(),
                ))
                .unwrap_or(place);
            let (earlier, later) = set.members.split_at_mut(place);
            for (sender, curve) in Arc::make_mut(&mut later[0].series).curves_mut() {
                let marked = mark
                    .ends
                    .get(&(place, sender.clone()))
                    .copied()
                    .unwrap_or_default();
                let own = unsettled.map_or(marked, |time| {
                    marked.min(curve.line().position_after(time.next_down()))
                });
                curve.freeze(
                    earlier
                        .get(lead)
                        .and_then(|it| it.series.curve(sender))
                        .map_or(own, Curve::frozen),
                );
            }
        }
        if unsettled.is_none() {
            self.written = mark.taken;
        }
    }

    fn write(&mut self, table: &mut Table) -> io::Result<()> {
        for Column {
            name,
            signal,
            next,
            rows,
        } in &mut self.columns
        {
            for (sender, curve) in self
                .calculator
                .set
                .get(&signal.key)
                .into_iter()
                .flat_map(|it| it.series.curves())
            {
                let name = if signal.key.lead().1.split.is_empty() {
                    name.clone()
                } else {
                    format!("{name} [{sender}]")
                };
                let ((next, latest), end) = (
                    next.entry(sender.clone())
                        .or_insert((Position::default(), f64::NAN)),
                    curve.frozen(),
                );
                while let Some((run, at)) = curve.line().next_from(*next).filter(|(run, at)| {
                    Position {
                        run: run.number,
                        at: *at,
                    } < end
                }) {
                    *next = end.min(Position {
                        run: run.number,
                        at: run.held().end,
                    });
                    for point in run.range(at..next.at) {
                        let value = value_of(signal, curve, point, latest);
                        *rows += u64::from(table.row_in(
                            &name,
                            &signal.unit,
                            Some(point.time),
                            &value,
                        )?);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Writes the points that a curve has in a span, while `goes_on` says so of the share that is done.
/// `shift` is added to their times.
pub fn write_curve(
    table: &mut Table,
    name: &str,
    signal: &Signal,
    curve: &Curve,
    span: RangeInclusive<f64>,
    shift: f64,
    goes_on: impl Fn(f64) -> bool,
) -> io::Result<()> {
    let (curve, mut latest) = (curve.complete(), f64::NAN);
    let count = curve.line().count(&span) as f64;
    for (_, point) in curve
        .line()
        .points(span)
        .enumerate()
        .take_while(|(index, _)| goes_on(*index as f64 / count))
    {
        let value = value_of(signal, &curve, point, &mut latest);
        table.row_in(name, &signal.unit, Some(point.time + shift), &value)?;
    }
    match curve.line().is_damaged() {
        true => Err(io::Error::other(
            "the recording's index was damaged, and is being built again",
        )),
        false => Ok(()),
    }
}

/// `latest` is the time of the point before.
fn value_of(signal: &Signal, curve: &Curve, point: Point, latest: &mut f64) -> Value {
    // The gap that marks a clock's jump has the time of the point before it.
    let is_repeat = std::mem::replace(latest, point.time) == point.time;
    match point.value.is_nan() {
        true => curve
            .states()
            .at(point.time)
            .filter(|_| !is_repeat)
            .map_or(Value::Null, |text| Value::from(&**text)),
        false => signal.value_of(point),
    }
}
