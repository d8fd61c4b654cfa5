//! The functions that have a memory. Each keeps its own state, and sees each sample once.

mod steps;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::band_pass::BandPass;
use super::butterworth::Butterworth;
use super::delay::DelayLine;
use super::median::Median;
use super::onsets::Onsets;
use super::window::{Average, Figure, Peak, Spread};
use super::{Output, Stream};
use crate::series::{Column, LEAST_SILENCE, Span, SpanKind, TimeUnit};
use crate::signal::Signal;

/// While an input holds, the result is worked out this often, and later after this share of its age.
const TICK_SECONDS: f64 = 0.25;
const TICK_SHARE: f64 = 1.0 / 32.0;
/// After this many cycles, a filter is within a millionth of a held value.
const SETTLING_CYCLES: f64 = 3.5;

const ABOVE_NYQUIST: &str = "A filter's frequency is not below half of its signal's sample rate.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::signal) enum Filter {
    Derivative,
    Integral,
    /// Over that many seconds.
    Window(Figure, f64),
    /// The mean of that many samples, or of those since a gap.
    Average(usize),
    Median(usize),
    /// By that many seconds.
    Delay(f64),
    /// With the period after which the input wraps around.
    Unwrap(f64),
    /// With the frequency in hertz.
    LowPass(f64),
    HighPass(f64),
    BandPass([f64; 2]),
    /// A point wherever the input becomes true.
    Onsets,
}

#[derive(Clone, Debug, Default)]
pub(super) struct FilterNode(BTreeMap<Arc<str>, State>);

/// One sender's. Each filter uses a part of it.
#[derive(Clone, Debug, Default)]
struct State {
    /// The last sample's value, unless that was a gap, and whether it holds until the next.
    previous: Option<f64>,
    is_held: bool,
    /// An integral, or the turns that an angle has made.
    total: f64,
    /// The last angle, also from before a gap.
    angle: Option<f64>,
    /// The seconds, or the samples, that a window has seen.
    clock: f64,
    /// The previous sample followed a gap, so it stands for as long as the next does.
    lacks_weight: bool,
    average: Average,
    spread: Average<Spread>,
    peak: Peak,
    median: Median,
    delay: DelayLine,
    butterworth: Butterworth,
    band_pass: BandPass,
    onsets: Onsets,
    hold: Option<Hold>,
}

/// A held value, for as long as it still moves the result. Alarms and other formulas go by that.
#[derive(Clone, Copy, Debug)]
struct Hold {
    span: Span,
    time: f64,
    value: f64,
    /// The seconds after `time` at which the result is next worked out.
    age: f64,
}

/// A sample, and how it follows the one before.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub value: f64,
    pub seconds: f64,
    /// There is none after a gap.
    pub previous: Option<f64>,
    /// Time has passed for which nothing is known, rather than one sample's value.
    follows_silence: bool,
    /// Its clock has begun anew, so the samples before it are of another time.
    follows_jump: bool,
    /// The previous value has held for all of those seconds, and then changed at once.
    pub was_held: bool,
    pub period: f64,
}

impl FilterNode {
    /// `now` is in elapsed time.
    pub(super) fn run(
        &mut self,
        filter: Filter,
        signal: &Signal,
        input: &Output,
        now: f64,
        output: &mut Output,
    ) {
        output.follow(input);
        for (sender, source) in &input.streams {
            let state = self.0.entry(sender.clone()).or_default();
            let stream = output.stream(sender);
            source.pass_misses_to(stream);
            state.run(filter, signal, source, &mut stream.column);
            state.tick_until(filter, source.watermark.min(now), &mut stream.column);
            if state.butterworth.is_too_fast || state.band_pass.is_too_fast {
                output.notes.trouble = Some(ABOVE_NYQUIST.to_owned());
            }
        }
    }
}

impl State {
    fn run(&mut self, filter: Filter, signal: &Signal, input: &Stream, out: &mut Column) {
        match filter {
            Filter::Derivative => self.each(filter, signal, input, out, |_, step| {
                (step.value - step.previous.unwrap_or(f64::NAN)) / step.seconds
            }),
            Filter::Integral => self.each(filter, signal, input, out, Self::integrate),
            Filter::Window(Figure::Mean, seconds) => {
                self.each(filter, signal, input, out, |state, step| {
                    state.weigh(step, seconds, |it| &mut it.average, |value| value)
                })
            }
            Filter::Window(Figure::Rms, seconds) => {
                self.each(filter, signal, input, out, |state, step| {
                    let square = |value: f64| value * value;
                    state
                        .weigh(step, seconds, |it| &mut it.average, square)
                        .sqrt()
                })
            }
            Filter::Window(Figure::Deviation, seconds) => {
                self.each(filter, signal, input, out, |state, step| {
                    state.weigh(step, seconds, |it| &mut it.spread, |value| value)
                })
            }
            Filter::Window(figure, seconds) => {
                let sign = if figure == Figure::Lowest { -1.0 } else { 1.0 };
                self.each(filter, signal, input, out, |state, step| {
                    state.peak(step, seconds, sign)
                });
            }
            Filter::Average(count) => {
                self.each(filter, signal, input, out, |state, step| {
                    state.average(step, count)
                });
            }
            Filter::Median(count) => self.each(filter, signal, input, out, |state, step| {
                state.median(step, count)
            }),
            Filter::Delay(seconds) => self.each(filter, signal, input, out, |state, step| {
                state.delay(step, seconds)
            }),
            Filter::Unwrap(period) => self.each(filter, signal, input, out, |state, step| {
                state.unwrapped(step.value, period)
            }),
            Filter::LowPass(hertz) => self.each(filter, signal, input, out, |state, step| {
                state.butterworth.next(step, hertz)[0]
            }),
            Filter::HighPass(hertz) => self.each(filter, signal, input, out, |state, step| {
                state.butterworth.next(step, hertz)[1]
            }),
            Filter::BandPass(band) => self.each(filter, signal, input, out, |state, step| {
                state.band_pass.next(step, band)
            }),
            Filter::Onsets => self.onsets.run(signal, &input.column, out),
        }
    }

    /// Gives `function` each sample that is in order. A gap gives a gap.
    #[inline]
    fn each(
        &mut self,
        filter: Filter,
        signal: &Signal,
        source: &Stream,
        out: &mut Column,
        mut function: impl FnMut(&mut Self, Step) -> f64,
    ) {
        let input = &source.column;
        let is_simulated = signal.key.first_field().1.timing.unit == Some(TimeUnit::Epochs);
        for (span, rows) in input.spans().filter(|(span, _)| span.is_in_order()) {
            self.tick_until(filter, input.times[rows.start] + span.offset, out);
            if span.kind == SpanKind::Timer {
                if !input.values.numbers[rows.start].is_finite() {
                    self.hold = None;
                    out.extend(input, *span, rows);
                }
                continue;
            }
            if source.restarts.binary_search(&rows.start).is_ok() {
                self.total = 0.0;
                self.previous = None;
            }
            let start = out.times.len();
            out.spans.push(*span);
            out.times.extend_from_slice(&input.times[rows.clone()]);
            let numbers = &mut out.values.numbers;
            numbers.extend_from_slice(&input.values.numbers[rows.clone()]);
            self.replace_each(
                signal,
                span,
                &out.times[start..],
                &mut numbers[start..],
                &mut function,
            );
            let held = if self.is_held && !is_simulated {
                self.previous
            } else {
                None
            };
            self.hold = held.map(|value| Hold {
                span: *span,
                time: input.times[rows.end - 1],
                value,
                age: LEAST_SILENCE,
            });
        }
    }

    /// Replaces the samples of a span by their results. As a function of its own, it keeps the state
    /// in registers.
    #[inline(never)]
    fn replace_each(
        &mut self,
        signal: &Signal,
        span: &Span,
        times: &[f64],
        numbers: &mut [f64],
        function: &mut impl FnMut(&mut Self, Step) -> f64,
    ) {
        for (row, number) in numbers.iter_mut().enumerate() {
            let value = signal.apply(*number);
            let step = self.step_to(value, span.step_before(row, 0, times), span, row == 0);
            let result = function(self, step);
            let is_valid = value.is_finite() && result.is_finite();
            *number = if is_valid { result } else { f64::NAN };
        }
    }

    /// Adds what a held value makes of the result before that elapsed time.
    #[inline]
    fn tick_until(&mut self, filter: Filter, until: f64, out: &mut Column) {
        while let Some(hold) = self
            .hold
            .take_if(|it| it.time + it.span.offset + it.age < until)
        {
            let Some((result, settles_at)) = self.while_held(filter, &hold) else {
                return;
            };
            out.spans.push(Span {
                length: 1,
                kind: SpanKind::Timer,
                arrived_at: hold.span.arrived_at + hold.age,
                first_step: 0.0,
                ..hold.span
            });
            out.times.push(hold.time + hold.age);
            out.values.numbers.push(result);
            let age = (hold.age + TICK_SECONDS.max(TICK_SHARE * hold.age)).min(settles_at);
            self.hold = (hold.age < settles_at).then_some(Hold { age, ..hold });
        }
    }

    /// The result at a held value's age, and the age from which it stays as it is. This changes
    /// nothing of what the next sample gives.
    fn while_held(&mut self, filter: Filter, hold: &Hold) -> Option<(f64, f64)> {
        let Hold { value, age, .. } = *hold;
        match filter {
            Filter::Derivative
            | Filter::Average(_)
            | Filter::Median(_)
            | Filter::Unwrap(_)
            | Filter::Onsets => None,
            Filter::Delay(seconds) => {
                let time = self.clock + age - seconds + rounding(seconds);
                Some((self.delay.at(time), seconds))
            }
            Filter::BandPass(band) => Some(self.band_pass.while_held(age, band)),
            Filter::Integral => (value != 0.0).then_some((self.total + value * age, f64::INFINITY)),
            Filter::Window(figure, seconds) => {
                let start = self.clock + age - seconds;
                let mut mean = |value: f64| self.average.with_held(start, age.min(seconds), value);
                let result = match figure {
                    Figure::Mean => mean(value),
                    Figure::Rms => mean(value * value).sqrt(),
                    Figure::Deviation => self.spread.with_held(start, age.min(seconds), value),
                    Figure::Highest => self.peak.since(start).max(value),
                    Figure::Lowest => (-self.peak.since(start)).min(value),
                };
                Some((result, seconds))
            }
            Filter::LowPass(hertz) | Filter::HighPass(hertz) => {
                let [low, high] = self.butterworth.while_held(value, age, hertz);
                let is_low = matches!(filter, Filter::LowPass(_));
                Some((if is_low { low } else { high }, SETTLING_CYCLES / hertz))
            }
        }
    }

    #[inline]
    fn step_to(&mut self, value: f64, seconds: f64, span: &Span, is_first: bool) -> Step {
        let follows_silence = is_first && span.follows_gap();
        if follows_silence {
            self.previous = None;
        }
        let step = Step {
            value,
            seconds,
            previous: self.previous,
            follows_silence,
            follows_jump: is_first && span.kind == SpanKind::AfterJump,
            was_held: self.is_held && seconds > LEAST_SILENCE,
            period: span.period,
        };
        self.previous = value.is_finite().then_some(value);
        self.is_held = span.stale_after.is_infinite();
        step
    }
}

/// Rounding must not decide about a sample that is exactly as old as a window is long.
fn rounding(seconds: f64) -> f64 {
    (seconds / 1000.0).min(1e-6)
}
