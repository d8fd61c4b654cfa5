//! From messages to the rows of a table: the evaluator's sink for `export`.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::time::Duration;

use super::Table;
use super::grid::Grid;
use crate::Value;
use crate::series::{Column, Point, Span, SpanKind};
use crate::signal::{Decoder, Evaluator, Outputs, Signal, SourceId, name_with_sender};
use crate::topic::Topic;
use crate::wire::{self, DecodeError, Message};

/// Writes the points of some signals as messages pass, each once it is final.
pub struct Export {
    series: Vec<Exported>,
    decoder: Decoder,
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
    rows: u64,
    untimed: u64,
}

/// Consecutive rows of one sender.
struct Rows<'a> {
    series: usize,
    sender: &'a str,
    column: &'a Column,
    span: &'a Span,
    rows: Range<usize>,
    /// It never goes back within one sender, so that sorting keeps each one's order.
    arrived_at: f64,
}

impl Export {
    /// Each signal with its name, and whether it is a plain field. All must be of the default source.
    pub fn new(signals: Vec<(String, Signal, bool)>) -> Self {
        let mut export = Self {
            series: Vec::new(),
            decoder: Decoder::new([], 1),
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
            rows: 0,
            untimed: 0,
        };
        self.series.extend(signals.into_iter().map(exported));
        let keys = || self.series.iter().map(|it| &it.signal.key);
        self.decoder.keep(keys());
        self.evaluator.keep(keys());
    }

    /// In place of its samples, writes each series' value at every multiple of `step`.
    pub fn resample(&mut self, step: Duration) {
        self.grid = Some(Grid::new(step));
    }

    /// The topics that it needs.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.decoder.topics()
    }

    /// Whether a field is on the message's topic.
    pub fn reads(&self, message: &Message) -> bool {
        self.decoder.reads(message)
    }

    /// Takes the next messages.
    pub fn add(&mut self, messages: &[Message], table: &mut Table) -> io::Result<()> {
        let columns = self.decoder.decode(messages);
        if columns
            .parts
            .iter()
            .any(|(_, intake)| intake.unreadable > 0)
        {
            self.note_unreadable(messages);
        }
        self.taken += messages.len() as u64;
        let arrivals = messages.iter().map(Message::received_at);
        self.unwritten
            .extend(arrivals.reduce(f64::max).map(|at| (at, self.taken)));
        self.write(table, |evaluator, sink| {
            evaluator.add(&SourceId::default(), &columns, sink)
        })
    }

    /// For a live source: nothing more has been received at that time.
    pub fn wait_until(&mut self, now: f64, table: &mut Table) -> io::Result<()> {
        let columns = self
            .decoder
            .silence_until(now - crate::series::HANDOVER_SECONDS);
        self.write(table, |evaluator, sink| {
            evaluator.add(&SourceId::default(), &columns, sink)
        })
    }

    /// For a live source. `uptime` never jumps, and so shows whether `now` has.
    pub fn compare_clocks(&mut self, now: f64, uptime: f64) {
        self.decoder.clock.compare_with_uptime(now, uptime);
    }

    /// How many of the messages have all their rows in the table.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes what is left, and gives what the user should know.
    pub fn finish(&mut self, table: &mut Table) -> io::Result<Vec<String>> {
        self.write(table, Evaluator::finish)?;
        let unreadable = self.unreadable.iter().map(|(count, topic, error)| {
            format!("{count} of the messages could not be read. The first, on {topic:?}: {error}.")
        });
        let outputs = self.evaluator.outputs();
        let others = self.series.iter().filter_map(|it| it.warning(outputs));
        let left_out = self.grid.as_ref().and_then(Grid::warning);
        Ok(unreadable.chain(others).chain(left_out).collect())
    }

    fn note_unreadable(&mut self, messages: &[Message]) {
        for message in messages.iter().filter(|it| self.decoder.reads(it)) {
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
    let mut all: Vec<Rows<'_>> = Vec::new();
    for (place, exported) in series.iter().enumerate() {
        for (sender, stream) in outputs
            .get(&exported.signal.key)
            .into_iter()
            .flat_map(|it| &it.streams)
        {
            let mut arrived_at = f64::NEG_INFINITY;
            for (span, rows) in stream
                .column
                .spans()
                .filter(|(it, _)| it.kind != SpanKind::Timer)
            {
                arrived_at = arrived_at.max(span.arrived_at);
                all.push(Rows {
                    series: place,
                    sender,
                    column: &stream.column,
                    span,
                    rows,
                    arrived_at,
                });
            }
        }
    }
    all.sort_by(|a, b| a.arrived_at.total_cmp(&b.arrived_at));
    all.iter()
        .try_for_each(|rows| series[rows.series].write(rows, table))
}

fn write_grid(
    grid: &mut Grid,
    series: &mut [Exported],
    outputs: Outputs<'_>,
    table: &mut Table,
) -> io::Result<()> {
    let keys = Vec::from_iter(series.iter().map(|it| it.signal.key.clone()));
    grid.add(&keys, outputs, &mut |place, sender, column| {
        for (span, rows) in column.spans() {
            for gap in rows.clone().filter(|&row| !column.values.has_value(row)) {
                table.expect_time(column.times[gap])?;
            }
            let rows = Rows {
                series: place,
                sender,
                column,
                span,
                rows,
                arrived_at: span.arrived_at,
            };
            series[place].write(&rows, table)?;
        }
        Ok(())
    })
}

impl Exported {
    fn write(&mut self, rows: &Rows<'_>, table: &mut Table) -> io::Result<()> {
        let is_untimed = rows.span.kind == SpanKind::Untimed;
        if is_untimed && !self.is_plain {
            return Ok(());
        }
        let with_sender;
        let name = if rows.sender.is_empty() {
            &self.name
        } else {
            with_sender = name_with_sender(&self.name, rows.sender);
            &with_sender
        };
        let values = &rows.column.values;
        for row in rows.rows.clone() {
            let time = Some(rows.column.times[row]).filter(|_| !is_untimed);
            let is_written = match values.detail(row) {
                Some(sent) if self.is_plain => {
                    let value = self.signal.key.first_field().1.read(sent);
                    table.row_read_as(name, "", time, sent, &value)?
                }
                sent => {
                    let mut point = Point::finite(0.0, values.numbers[row]);
                    sent.inspect(|sent| point.keep_digits_of(sent));
                    let value = match values.text(row) {
                        Some(text) => Value::from(text),
                        None if point.value.is_nan() => continue,
                        None => self.signal.value_of(point),
                    };
                    table.row_in(name, &self.signal.calibration.unit, time, &value)?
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
