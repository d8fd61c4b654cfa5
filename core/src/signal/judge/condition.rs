//! Follows one sender's points of a condition.

use std::ops::Range;

use super::step::{Step, StepKind};
use crate::series::{Column, LEAST_SILENCE, SAME_CLOCK_SECONDS, Span, SpanKind};
use crate::signal::evaluator::Stream;
use crate::signal::program::truth;
use crate::signal::rule::Trigger;

/// Rounding must not decide whether a condition has held for long enough.
const ROUNDING: f64 = 1e-6;

/// What a sender's points are judged by.
pub(super) struct Terms<'a> {
    pub trigger: &'a Trigger,
    pub seconds: f64,
    /// `seconds` are simulated, so they pass only from sample to sample.
    pub is_simulated: bool,
    /// What turns the time of day into elapsed time.
    pub correction: f64,
}

#[derive(Debug, Default)]
pub(super) struct Condition {
    pub is_raised: bool,
    /// For how long it is known to have held, up to the last point.
    held_for: f64,
    last: Option<Sample>,
    /// There is none before the first point.
    has_value: Option<bool>,
    pub is_stale: bool,
    /// When the first point with the last one's time arrived.
    time_seen_at: f64,
    /// An earlier watch has left it raised, and it has not been judged since.
    is_resumed: bool,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    time: f64,
    offset: f64,
    stale_after: f64,
    /// In elapsed time.
    arrived: f64,
    verdict: Verdict,
}

/// Whether a point raises the alarm, and whether it clears it. A gap says neither.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Verdict {
    when: Option<bool>,
    until: Option<bool>,
}

impl Terms<'_> {
    fn verdict(&self, column: &Column, row: usize) -> Verdict {
        let known = |truth: f64| (truth < 2.0).then_some(truth == 1.0);
        let number = column.values.numbers[row];
        match self.trigger {
            Trigger::Condition(signal) => {
                let when = known(truth(signal.apply(number)));
                Verdict {
                    when,
                    until: when.map(|it| !it),
                }
            }
            Trigger::Verdicts(_) | Trigger::Silence(_) => Verdict {
                when: known(number % 3.0),
                until: known((number / 3.0).floor()),
            },
        }
    }
}

impl Sample {
    fn elapsed(&self) -> f64 {
        self.time + self.offset
    }
}

impl Condition {
    /// For a sender that an earlier watch has left raised, and that has not been heard since.
    pub(super) fn raised() -> Self {
        Self {
            is_raised: true,
            is_stale: true,
            ..Self::default()
        }
    }

    /// The watch begins. What the value did in `rest`, which is in elapsed time, is not known, so
    /// the count leaves that out.
    pub(super) fn begin_anew(&mut self, rest: Option<&Range<f64>>) {
        self.is_raised = false;
        if let Some(rest) = rest
            && let Some(last) = self.last.filter(|it| it.verdict.when == Some(true))
        {
            self.held_for -= (rest.end - rest.start.max(last.elapsed())).max(0.0);
        }
    }

    pub(super) fn resume(&mut self) {
        self.is_raised = true;
        self.is_resumed = true;
    }

    /// Takes a round's points. `now` is the elapsed time that its source has come to.
    pub(super) fn judge(
        &mut self,
        stream: &Stream,
        now: f64,
        terms: &Terms<'_>,
        steps: &mut Vec<Step>,
    ) {
        for (span, rows) in stream.column.spans() {
            match span.kind {
                SpanKind::Untimed => {
                    let at = span.arrived_at + terms.correction;
                    steps.extend(self.last.map(|_| Step::at(at, StepKind::Missed(at))));
                }
                SpanKind::Late | SpanKind::Stray => {
                    self.judge_late(&stream.column, span, rows, terms, steps)
                }
                _ => {
                    if span.follows_gap() {
                        self.pass_gap(stream.column.times[rows.start] + span.offset, span, steps);
                    }
                    for row in rows {
                        let sample = Sample {
                            time: stream.column.times[row],
                            offset: span.offset,
                            stale_after: span.stale_after,
                            arrived: span.arrived_at + terms.correction,
                            verdict: terms.verdict(&stream.column, row),
                        };
                        self.judge_sample(sample, span, terms, steps);
                    }
                }
            }
        }
        if let Some([from, to]) = stream.missed {
            steps.push(Step::at(from, StepKind::Missed(to)));
        }
        self.wait_until(stream.watermark, now, terms, steps);
    }

    fn wait_until(&mut self, watermark: f64, now: f64, terms: &Terms<'_>, steps: &mut Vec<Step>) {
        let until = watermark.min(now);
        let Some(last) = self.last else { return };
        // A function of time may have cleared it in the break.
        if std::mem::take(&mut self.is_resumed)
            && self.is_raised
            && last.verdict.until == Some(true)
        {
            let arrived_at = last.arrived - terms.correction;
            self.change(false, last.elapsed(), last.time, arrived_at, steps);
        }
        if last.elapsed() + last.stale_after < until && last.arrived + last.stale_after < now {
            self.go_stale(last.elapsed() + last.stale_after, steps);
        } else {
            self.run_timer(&last, until - last.elapsed(), terms, steps);
        }
    }

    /// A held value needs no further sample. It has now been held for that many seconds.
    fn run_timer(&mut self, last: &Sample, seconds: f64, terms: &Terms<'_>, steps: &mut Vec<Step>) {
        let left = terms.seconds - self.held_for;
        let is_held = last.stale_after.is_infinite() && !terms.is_simulated;
        let is_cleared = last.verdict.until == Some(true) && terms.seconds == 0.0;
        if is_held
            && last.verdict.when == Some(true)
            && !is_cleared
            && !self.is_raised
            && left < seconds - ROUNDING
        {
            let at = last.elapsed() + left;
            self.change(true, at, last.time + left, at - terms.correction, steps);
        }
    }

    fn pass_gap(&mut self, until: f64, span: &Span, steps: &mut Vec<Step>) {
        if let Some(last) = self.last {
            let expiry = last.elapsed() + last.stale_after;
            if expiry < until {
                self.go_stale(expiry, steps);
            } else if span.kind == SpanKind::AfterGap {
                self.go_stale(last.elapsed(), steps);
            }
        }
        self.last = None;
        self.held_for = 0.0;
    }

    /// The count goes on if the next samples turn out to have only been held up.
    fn go_stale(&mut self, at: f64, steps: &mut Vec<Step>) {
        self.is_stale = true;
        self.set_has_value(false, at, steps);
    }

    fn judge_sample(
        &mut self,
        sample: Sample,
        span: &Span,
        terms: &Terms<'_>,
        steps: &mut Vec<Step>,
    ) {
        if let Some(last) = self
            .last
            .filter(|it| it.verdict.when == Some(true) && !self.is_raised)
        {
            let is_same_clock = (sample.offset - last.offset).abs() <= SAME_CLOCK_SECONDS;
            let stands_still =
                sample.time == last.time && sample.arrived - self.time_seen_at > LEAST_SILENCE;
            let seconds = if stands_still && !terms.is_simulated {
                sample.arrived - last.arrived
            } else if is_same_clock || terms.is_simulated {
                sample.time - last.time
            } else {
                sample.elapsed() - last.elapsed()
            };
            self.run_timer(&last, seconds, terms, steps);
            self.held_for += seconds.max(0.0);
        }
        let Verdict { when, until } = sample.verdict;
        let at = sample.elapsed();
        if self
            .last
            .replace(sample)
            .is_none_or(|last| last.time != sample.time)
        {
            self.time_seen_at = sample.arrived;
        }
        self.is_stale = span.kind == SpanKind::Timer && when.is_none();
        if when == Some(false) || self.is_stale {
            self.held_for = 0.0;
        }
        if self.is_raised {
            if until == Some(true) {
                self.change(false, at, sample.time, span.arrived_at, steps);
            }
        } else if when == Some(true) && self.held_for >= terms.seconds - ROUNDING {
            self.change(true, at, sample.time, span.arrived_at, steps);
        }
        let deciding = if self.is_raised { until } else { when };
        self.set_has_value(deciding.is_some(), at, steps);
    }

    /// An overload in a late message is found, and ends with the last point that came in order.
    fn judge_late(
        &mut self,
        column: &Column,
        span: &Span,
        rows: Range<usize>,
        terms: &Terms<'_>,
        steps: &mut Vec<Step>,
    ) {
        let arrived = span.arrived_at + terms.correction;
        let mut rows = rows.into_iter();
        let Some(row) = rows.find(|&row| terms.verdict(column, row).when == Some(true)) else {
            return;
        };
        let last = self.last.filter(|it| it.verdict.until == Some(true));
        if self.is_raised {
            return;
        }
        if terms.seconds > 0.0 {
            return steps.push(Step::at(arrived, StepKind::Missed(arrived)));
        }
        let time = match self.last {
            Some(last) if span.kind == SpanKind::Stray => last.time,
            _ => column.times[row],
        };
        self.change(true, arrived, time, span.arrived_at, steps);
        if let Some(last) = last {
            self.change(false, arrived, last.time.max(time), span.arrived_at, steps);
        }
    }

    fn change(
        &mut self,
        is_raised: bool,
        at: f64,
        time: f64,
        arrived_at: f64,
        steps: &mut Vec<Step>,
    ) {
        self.is_raised = is_raised;
        self.held_for = 0.0;
        let kind = StepKind::Changed {
            is_raised,
            time,
            arrived_at,
        };
        steps.push(Step::at(at, kind));
    }

    fn set_has_value(&mut self, has_value: bool, at: f64, steps: &mut Vec<Step>) {
        if self.has_value.replace(has_value) != Some(has_value) {
            steps.push(Step::at(at, StepKind::HasValue(has_value)));
        }
    }
}
