//! Each series' value at the multiples of a step, held as a formula holds its inputs.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::series::{Column, Span, SpanKind, TimeUnit};
use crate::signal::{Latest, Outputs, SeriesKey};

const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// Clocks that differ by less tell the same time: the rest is the delay of their messages.
const SAME_TIME_SECONDS: f64 = 60.0;
/// More rows between two samples come from a wrong time or step, and would only fill the disk.
const MAX_ROWS_BETWEEN_SAMPLES: i128 = 100_000_000;
/// A long silence is written in pieces of this many rows.
const PIECE_ROWS: usize = 4096;

/// Is given a series' place, a sender, and some rows of that one, which may be gaps.
pub(super) type Sink<'a> = &'a mut dyn FnMut(usize, &str, &Column) -> io::Result<()>;

pub(super) struct Grid {
    step_nanos: i128,
    /// The latest sample of each series' place and sender.
    held: BTreeMap<(usize, Arc<str>), Held>,
    /// Samples that came too late, or had no time that fits.
    left_out: u64,
    /// Times of arrival at which the source missed messages. No value is held within one.
    outages: Vec<Range<f64>>,
}

#[derive(Clone)]
struct Held {
    sample: Latest,
    /// Its time says nothing of when it arrived.
    is_simulated: bool,
    /// What turns a time on its clock into one of arrival.
    to_arrival: f64,
}

impl Grid {
    pub(super) fn new(step: Duration) -> Self {
        Self {
            step_nanos: step.as_nanos().max(1) as i128,
            held: BTreeMap::new(),
            left_out: 0,
            outages: Vec::new(),
        }
    }

    pub(super) fn set_outages(&mut self, outages: Vec<Range<f64>>) {
        self.outages = outages;
    }

    /// Takes a round of the evaluator, and gives the rows that are now certain.
    pub(super) fn add(
        &mut self,
        keys: &[SeriesKey],
        outputs: Outputs<'_>,
        sink: Sink<'_>,
    ) -> io::Result<()> {
        let has_time_of_day = keys.iter().any(|key| {
            let timing = &key.first_field().1.timing;
            timing.stamp.is_none() || timing.aligned
        });
        for (place, key) in keys.iter().enumerate() {
            let is_simulated = key.first_field().1.timing.unit == Some(TimeUnit::Epochs);
            let correction = outputs.moment_of(key).map_or(0.0, |it| it.correction);
            for (sender, stream) in outputs.get(key).into_iter().flat_map(|it| &it.streams) {
                let mut sink = |rows: &Column| sink(place, sender, rows);
                let mut held = self.held.remove(&(place, sender.clone()));
                for (span, rows) in stream.column.spans() {
                    if !span.is_in_order() {
                        self.left_out += rows.len() as u64;
                        continue;
                    }
                    // As in a formula, a device's clock is aligned where it meets the time of day.
                    let behind = span.offset - correction;
                    let is_aligned =
                        has_time_of_day && !is_simulated && behind.abs() > SAME_TIME_SECONDS;
                    let shift = if is_aligned { behind } else { 0.0 };
                    for row in rows {
                        let sample = sample_at(&stream.column, row, span, shift);
                        if let Some(earlier) = &held {
                            let end = self.end_of(earlier, &sample);
                            self.write(earlier, end, &mut sink)?;
                        }
                        held = Some(Held {
                            sample,
                            is_simulated,
                            to_arrival: behind - shift,
                        });
                    }
                }
                self.held
                    .extend(held.map(|it| ((place, sender.clone()), it)));
            }
        }
        if outputs.has_ended {
            self.finish(sink)?;
        }
        Ok(())
    }

    pub(super) fn warning(&self) -> Option<String> {
        let samples = crate::text::counted(self.left_out as usize, "sample");
        (self.left_out > 0)
            .then(|| format!("The rows leave out {samples} with no time, or out of order."))
    }

    /// The last values hold until the last sample of any series.
    fn finish(&mut self, sink: Sink<'_>) -> io::Result<()> {
        let all = std::mem::take(&mut self.held);
        let samples = || {
            all.values()
                .filter(|it| it.sample.span.kind != SpanKind::Timer)
        };
        let by_elapsed = |a: &&Held, b: &&Held| a.sample.elapsed().total_cmp(&b.sample.elapsed());
        let Some(last) = samples().max_by(by_elapsed) else {
            return Ok(());
        };
        let on_its_clock = samples().filter(|it| it.shares_clock(last));
        let last_time = on_its_clock.fold(last.sample.time, |time, it| time.max(it.sample.time));
        for ((place, sender), held) in &all {
            let until = if held.shares_clock(last) {
                last_time
            } else if held.is_simulated {
                held.sample.time
            } else {
                last.sample.elapsed() - held.sample.span.offset
            };
            let end = self.first_tick_after(until);
            self.write(held, end, &mut |rows| sink(*place, sender, rows))?;
        }
        Ok(())
    }

    /// The tick at which the next sample takes over, on the held one's clock, which may have jumped.
    fn end_of(&self, held: &Held, next: &Latest) -> i128 {
        let Latest { time, span, .. } = &held.sample;
        let has_jumped =
            next.time < *time || (next.span.offset - span.offset).abs() > SAME_TIME_SECONDS;
        if !has_jumped || (held.is_simulated && next.time >= *time) {
            return self.first_tick_from(next.time);
        }
        // A jump may take no time, and the sample before it still has its own tick.
        let own = self.first_tick_after(*time);
        if held.is_simulated {
            return own;
        }
        own.max(self.first_tick_from(next.elapsed() - span.offset))
    }

    /// Writes the rows from a sample to before the tick `end`. They are gaps once it is stale.
    fn write(
        &self,
        held: &Held,
        end: i128,
        sink: &mut dyn FnMut(&Column) -> io::Result<()>,
    ) -> io::Result<()> {
        let sample = &held.sample;
        let ticks: Range<i128> = self.first_tick_from(sample.time)..end;
        if ticks.is_empty() {
            return Ok(());
        } else if ticks.end - ticks.start > MAX_ROWS_BETWEEN_SAMPLES {
            return Err(io::Error::other(format!(
                "{} rows would follow the sample at {} s with no other between: take a longer step",
                crate::text::count((ticks.end - ticks.start) as u64),
                sample.time
            )));
        }
        let mut rows = Column::default();
        for tick in ticks {
            let time = self.time_of(tick);
            rows.times.push(time);
            if time <= sample.time + sample.span.stale_after && !self.is_in_outage(held, time) {
                rows.values.push(sample.number, sample.detail.clone());
            } else {
                rows.values.push(f64::NAN, None);
            }
            if rows.times.len() == PIECE_ROWS || tick + 1 == end {
                rows.spans.push(Span {
                    length: rows.times.len(),
                    ..sample.span
                });
                sink(&std::mem::take(&mut rows))?;
            }
        }
        Ok(())
    }

    /// A sample that arrived during an outage shows that its series was not missed.
    fn is_in_outage(&self, held: &Held, time: f64) -> bool {
        let arrived = held.sample.time + held.to_arrival;
        let covers = |outage: &Range<f64>| {
            arrived < outage.start && outage.contains(&(time + held.to_arrival))
        };
        !held.is_simulated && self.outages.iter().any(covers)
    }

    /// A time that misses a tick only by its rounding is on it.
    fn first_tick_from(&self, time: f64) -> i128 {
        (nanos_of(time) - rounding_of(time) - 1).div_euclid(self.step_nanos) + 1
    }

    fn first_tick_after(&self, time: f64) -> i128 {
        (nanos_of(time) + rounding_of(time)).div_euclid(self.step_nanos) + 1
    }

    fn time_of(&self, tick: i128) -> f64 {
        let nanos = tick * self.step_nanos;
        if nanos.abs() < 1 << f64::MANTISSA_DIGITS {
            nanos as f64 / 1e9
        } else {
            (nanos / NANOS_PER_SECOND) as f64 + (nanos % NANOS_PER_SECOND) as f64 / 1e9
        }
    }
}

impl Held {
    fn shares_clock(&self, other: &Self) -> bool {
        let apart = self.sample.span.offset - other.sample.span.offset;
        (self.is_simulated && other.is_simulated) || apart.abs() <= SAME_TIME_SECONDS
    }
}

fn sample_at(column: &Column, row: usize, span: &Span, shift: f64) -> Latest {
    Latest {
        span: Span {
            offset: span.offset - shift,
            ..*span
        },
        time: column.times[row] + shift,
        number: column.values.numbers[row],
        detail: column.values.detail(row).cloned(),
    }
}

fn nanos_of(time: f64) -> i128 {
    time.trunc() as i128 * NANOS_PER_SECOND + (time.fract() * 1e9).round() as i128
}

/// In nanoseconds.
fn rounding_of(time: f64) -> i128 {
    (time.abs() * f64::EPSILON * 1e9).round() as i128
}
