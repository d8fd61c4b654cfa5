//! From messages to the rows of a table: the evaluator's sink for `export`.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Table;
use super::grid::Grid;
use super::label::Label;
use crate::Value;
use crate::series::{Column, Field, Point, SpanKind};
use crate::signal::{
    Decoded, Evaluator, Outputs, ParallelDecoder, Signal, SourceId, name_with_sender,
};
use crate::topic::Topic;
use crate::wire::{self, DecodeError, Message};

/// Writes the points of some signals as messages pass, each once it is final.
pub struct Export {
    series: Vec<Exported>,
    decoding: ParallelDecoder,
    evaluator: Evaluator,
    grid: Option<Grid>,
    /// For each call whose messages may not all be written: their last arrival, and how many
    /// messages had been taken by then.
    unwritten: VecDeque<(f64, u64)>,
    taken: u64,
    written: u64,
    /// How many messages could not be decoded, and what was wrong with the first.
    unreadable: Option<(u64, Topic, DecodeError)>,
}

struct Exported {
    name: String,
    signal: Signal,
    /// It is a field with no name of its own, whose values are written as they were sent.
    is_plain: bool,
    /// By sender.
    labels: BTreeMap<String, Arc<Label>>,
    rows: u64,
    untimed: u64,
}

/// What a round has for one sender of one series.
struct Line<'a> {
    series: usize,
    label: Arc<Label>,
    column: &'a Column,
}

/// Consecutive rows of a line.
struct Rows {
    line: usize,
    rows: Range<usize>,
    is_untimed: bool,
    message: u32,
    /// It never goes back within one sender, so that sorting keeps each one's order.
    arrived_at: f64,
}

impl Export {
    /// Each signal with its name, and whether it is a plain field. All must be of the default source.
    pub fn new(signals: Vec<(String, Signal, bool)>) -> Self {
        let mut export = Self {
            series: Vec::new(),
            decoding: ParallelDecoder::default(),
            evaluator: Evaluator::default(),
            grid: None,
            unwritten: VecDeque::new(),
            taken: 0,
            written: 0,
            unreadable: None,
        };
        export.include(signals);
        export
    }

    /// Writes these too, from the next messages on.
    pub fn include(&mut self, signals: Vec<(String, Signal, bool)>) {
        let exported = |(name, signal, is_plain)| Exported {
            name,
            signal,
            is_plain,
            labels: BTreeMap::new(),
            rows: 0,
            untimed: 0,
        };
        self.series.extend(signals.into_iter().map(exported));
        let keys = || self.series.iter().map(|it| &it.signal.key);
        self.decoding.keep(keys());
        self.evaluator.keep(keys());
    }

    /// In place of its samples, writes each series' value at every multiple of `step`.
    pub fn resample(&mut self, step: Duration) {
        self.grid = Some(Grid::new(step));
    }

    /// After [`Self::resample`]: it holds no value within these times of arrival.
    pub fn set_outages(&mut self, outages: Vec<Range<f64>>) {
        if let Some(grid) = &mut self.grid {
            grid.set_outages(outages);
        }
    }

    /// The topics that it needs.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.decoding.decoder.topics()
    }

    /// The fields that it reads.
    pub fn fields(&self) -> Vec<Field> {
        self.decoding.decoder.fields()
    }

    /// Whether a field is on the message's topic.
    pub fn reads(&self, message: &Message) -> bool {
        self.decoding.decoder.reads(message)
    }

    /// Takes the next messages. Unless the table is live, a later call may write their rows.
    pub fn add(&mut self, messages: Vec<Message>, table: &mut Table) -> io::Result<()> {
        self.decoding.add(messages);
        if table.is_live() {
            return self.catch_up(table);
        }
        while let Some(decoded) = self.decoding.next_due() {
            self.evaluate(&decoded, table)?;
        }
        Ok(())
    }

    /// For a live source: nothing more has been received at that time.
    pub fn wait_until(&mut self, now: f64, table: &mut Table) -> io::Result<()> {
        self.catch_up(table)?;
        let until = now - crate::series::HANDOVER_SECONDS;
        let columns = self.decoding.decoder.silence_until(until);
        self.write(table, |evaluator, sink| {
            evaluator.add(&SourceId::default(), &columns, sink)
        })
    }

    /// For a live source. `uptime` never jumps, and so shows whether `now` has.
    pub fn compare_clocks(&mut self, now: f64, uptime: f64) {
        self.decoding.decoder.clock.compare_with_uptime(now, uptime);
    }

    /// How many of the messages have all their rows in the table.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes what is left, and gives what the user should know.
    pub fn finish(&mut self, table: &mut Table) -> io::Result<Vec<String>> {
        self.catch_up(table)?;
        self.write(table, Evaluator::finish)?;
        let unreadable = self.unreadable.iter().map(|(count, topic, error)| {
            format!("{count} of the messages could not be read. The first, on {topic:?}: {error}.")
        });
        let outputs = self.evaluator.outputs();
        let others = self.series.iter().filter_map(|it| it.warning(outputs));
        let left_out = self.grid.as_ref().and_then(Grid::warning);
        Ok(unreadable.chain(others).chain(left_out).collect())
    }

    /// Evaluates every message that it has taken.
    pub(super) fn catch_up(&mut self, table: &mut Table) -> io::Result<()> {
        while let Some(decoded) = self.decoding.next() {
            self.evaluate(&decoded, table)?;
        }
        Ok(())
    }

    fn evaluate(&mut self, decoded: &Decoded, table: &mut Table) -> io::Result<()> {
        let Decoded {
            messages, columns, ..
        } = decoded;
        if columns.parts.iter().any(|(_, it)| it.unreadable > 0) {
            self.note_unreadable(messages);
        }
        self.taken += messages.len() as u64;
        let arrivals = messages.iter().map(Message::received_at);
        self.unwritten
            .extend(arrivals.reduce(f64::max).map(|at| (at, self.taken)));
        self.write(table, |evaluator, sink| {
            evaluator.add(&SourceId::default(), columns, sink)
        })
    }

    fn note_unreadable(&mut self, messages: &[Message]) {
        for message in messages.iter().filter(|it| self.decoding.decoder.reads(it)) {
            if let Err(error) = wire::decode(message).payload {
                self.unreadable
                    .get_or_insert((0, message.topic().into(), error))
                    .0 += 1;
            }
        }
    }

    fn write(
        &mut self,
        table: &mut Table,
        evaluate: impl FnOnce(&mut Evaluator, &mut dyn FnMut(Outputs<'_>)),
    ) -> io::Result<()> {
        let mut outcome = Ok(());
        evaluate(&mut self.evaluator, &mut |outputs| {
            if outcome.is_ok() {
                outcome = match &mut self.grid {
                    Some(grid) => write_grid(grid, &mut self.series, outputs, table),
                    None => write_round(&mut self.series, outputs, table),
                };
            }
        });
        outcome?;
        let waiting = self.evaluator.oldest_waiting().unwrap_or(f64::INFINITY);
        while let Some((_, taken)) = self.unwritten.pop_front_if(|(at, _)| *at < waiting) {
            self.written = taken;
        }
        Ok(())
    }
}

/// Writes a round's points in the order of their arrival.
fn write_round(series: &mut [Exported], outputs: Outputs<'_>, table: &mut Table) -> io::Result<()> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    for (place, exported) in series.iter_mut().enumerate() {
        let output = outputs.get(&exported.signal.key);
        for (sender, stream) in output.into_iter().flat_map(|it| &it.streams) {
            if !stream.column.is_empty() {
                lines.push(Line {
                    series: place,
                    label: exported.label_for(sender, table),
                    column: &stream.column,
                });
            }
        }
    }
    let mut all: Vec<Rows> = Vec::new();
    // A wide table must know the message of each value.
    let may_join = lines.len() == 1 && !table.is_wide();
    for (place, line) in lines.iter().enumerate() {
        let mut arrived_at = f64::NEG_INFINITY;
        for (span, rows) in line
            .column
            .spans()
            .filter(|(it, _)| it.kind != SpanKind::Timer)
        {
            let is_untimed = span.kind == SpanKind::Untimed;
            arrived_at = arrived_at.max(span.arrived_at);
            match all.last_mut() {
                // No other line's rows can come between them.
                Some(last)
                    if may_join && last.rows.end == rows.start && last.is_untimed == is_untimed =>
                {
                    last.rows.end = rows.end;
                }
                _ => all.push(Rows {
                    line: place,
                    rows,
                    is_untimed,
                    message: span.message,
                    arrived_at,
                }),
            }
        }
    }
    all.sort_by(|a, b| a.arrived_at.total_cmp(&b.arrived_at));
    for rows in all {
        let line = &lines[rows.line];
        table.begin_message(rows.message);
        series[line.series].write(&line.label, line.column, rows.rows, rows.is_untimed, table)?;
    }
    Ok(())
}

fn write_grid(
    grid: &mut Grid,
    series: &mut [Exported],
    outputs: Outputs<'_>,
    table: &mut Table,
) -> io::Result<()> {
    let keys = Vec::from_iter(series.iter().map(|it| it.signal.key.clone()));
    grid.add(&keys, outputs, &mut |place, sender, column| {
        let exported = &mut series[place];
        let label = exported.label_for(sender, table);
        for (span, rows) in column.spans() {
            for gap in rows.clone().filter(|&row| !column.values.has_value(row)) {
                table.expect_time(column.times[gap])?;
            }
            exported.write(&label, column, rows, span.kind == SpanKind::Untimed, table)?;
        }
        Ok(())
    })
}

impl Exported {
    fn label_for(&mut self, sender: &str, table: &Table) -> Arc<Label> {
        if let Some(known) = self.labels.get(sender) {
            return known.clone();
        }
        let unit = &self.signal.calibration.unit;
        let label = if sender.is_empty() {
            table.label(&self.name, unit)
        } else {
            table.label(&name_with_sender(&self.name, sender), unit)
        };
        self.labels.insert(sender.to_owned(), label.clone());
        label
    }

    #[inline]
    fn write(
        &mut self,
        label: &Arc<Label>,
        column: &Column,
        rows: Range<usize>,
        is_untimed: bool,
        table: &mut Table,
    ) -> io::Result<()> {
        if is_untimed && !self.is_plain {
            return Ok(());
        }
        let Column { times, values, .. } = column;
        if !is_untimed && !values.has_details() && self.signal.calibration.is_identity() {
            let numbers = &values.numbers[rows.clone()];
            self.rows += table.numbers(label, &times[rows.clone()], numbers)?;
            return Ok(());
        }
        for row in rows {
            let time = (!is_untimed).then_some(times[row]);
            let is_written = match values.detail(row) {
                Some(sent) if self.is_plain => {
                    let value = self.signal.key.first_field().1.read(sent);
                    table.row_read_as(label, time, sent, &value)?
                }
                sent => {
                    let mut point = Point::finite(0.0, values.numbers[row]);
                    sent.inspect(|sent| point.keep_digits_of(sent));
                    let value = match values.text(row) {
                        Some(text) => Value::from(text),
                        None if point.value.is_nan() => continue,
                        None => self.signal.value_of(point),
                    };
                    table.row_read_as(label, time, &value, &value)?
                }
            };
            self.rows += u64::from(is_written);
            self.untimed += u64::from(is_written && is_untimed);
        }
        Ok(())
    }

    fn warning(&self, outputs: Outputs<'_>) -> Option<String> {
        let Self { name, untimed, .. } = self;
        let mut notes = outputs.get(&self.signal.key)?.notes.clone();
        notes.unreadable = 0;
        if self.is_plain {
            notes.unstamped = 0;
            notes.late = 0;
        }
        match notes.shortfall() {
            Some(cause) => Some(format!("{name}: {cause}")),
            None if self.rows == 0 => Some(format!("No message gave a value for {name}.")),
            None => {
                (*untimed > 0).then(|| format!("{untimed} of the values of {name} have no time."))
            }
        }
    }
}
