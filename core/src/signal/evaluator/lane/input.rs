//! One input of a lane: its value at the lane's position, and its samples after that.

use std::cmp::Ordering;

use crate::series::{Column, SAME_CLOCK_SECONDS, Span, SpanKind};
use crate::signal::evaluator::Stream;
use crate::signal::evaluator::output::Latest;

/// The results of one simulated epoch are expected within this time of each other.
const EPOCH_SECONDS: f64 = 30.0;
/// By this much a sample's elapsed time may be off, while its clock's offset is being followed.
pub(super) const WOBBLE_SECONDS: f64 = 0.5;

/// What an input's times are on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::signal::evaluator) enum Clock {
    Arrival,
    Own,
    Simulated,
}

#[derive(Clone, Debug)]
pub(super) struct Input {
    pub clock: Clock,
    pub queue: Column,
    /// The next sample in the queue: its span, that span's first row, and its own row.
    pub span: usize,
    pub start: usize,
    pub row: usize,
    pub watermark: f64,
    pub latest: Option<Latest>,
    /// The latest sample no longer holds.
    pub has_expired: bool,
    /// The steps of its samples since the lane's last point.
    pub steps: f64,
}

/// The next thing that happens to an input: a sample, or the end of the last one's value.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub time: f64,
    pub offset: f64,
    pub is_expiry: bool,
    clock: Clock,
    follows_jump: bool,
}

impl Clock {
    /// How much later than another's a sample may seem, and still come before it by its stamp.
    fn slack(self) -> f64 {
        match self {
            Self::Arrival => 0.0,
            Self::Own => SAME_CLOCK_SECONDS,
            Self::Simulated => EPOCH_SECONDS,
        }
    }
}

impl Event {
    pub(super) fn elapsed(&self) -> f64 {
        self.time + self.offset
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        let shares_clock = if self.clock == Clock::Simulated && other.clock == Clock::Simulated {
            let is_near = (self.elapsed() - other.elapsed()).abs() <= EPOCH_SECONDS;
            is_near && self.follows_jump == other.follows_jump
        } else {
            let slack = self.clock.slack().min(other.clock.slack());
            (self.offset - other.offset).abs() <= slack.min(SAME_CLOCK_SECONDS)
        };
        let by_time = if shares_clock {
            self.time.total_cmp(&other.time)
        } else {
            self.elapsed().total_cmp(&other.elapsed())
        };
        by_time.then(other.is_expiry.cmp(&self.is_expiry))
    }
}

impl Input {
    pub(super) fn new(clock: Clock) -> Self {
        Self {
            clock,
            queue: Column::default(),
            span: 0,
            start: 0,
            row: 0,
            watermark: f64::NEG_INFINITY,
            latest: None,
            has_expired: false,
            steps: 0.0,
        }
    }

    pub(super) fn take_in(&mut self, stream: &Stream) {
        self.watermark = stream.watermark;
        // Moving the rest costs no more than was spent on what has gone.
        if self.start > 0 && 2 * self.start >= self.queue.times.len() {
            self.queue = self.queue.split_off(self.span);
            self.row -= self.start;
            self.span = 0;
            self.start = 0;
        }
        for (span, rows) in stream.column.spans().filter(|(it, _)| it.is_in_order()) {
            self.queue.extend(&stream.column, *span, rows);
        }
    }

    /// The span of the next sample.
    pub(super) fn next_span(&self) -> Option<&Span> {
        self.queue.spans.get(self.span)
    }

    /// The latest sample, if its value still holds.
    pub(super) fn current(&self) -> Option<&Latest> {
        if self.has_expired {
            return None;
        }
        self.latest.as_ref()
    }

    pub(super) fn next_event(&self) -> Option<Event> {
        let expiry = self.current().map(|latest| Event {
            time: latest.time + latest.span.stale_after,
            offset: latest.span.offset,
            is_expiry: true,
            clock: self.clock,
            follows_jump: false,
        });
        let Some(span) = self.next_span() else {
            return expiry.filter(|it| it.elapsed() + WOBBLE_SECONDS < self.watermark);
        };
        let is_first = self.row == self.start;
        let sample = Event {
            time: self.queue.times[self.row],
            offset: span.offset,
            is_expiry: false,
            clock: self.clock,
            follows_jump: is_first && span.kind == SpanKind::AfterJump,
        };
        match expiry {
            Some(expiry) if is_first && span.follows_gap() => {
                let at_the_latest = Event {
                    is_expiry: true,
                    ..sample
                };
                let is_sooner = expiry.elapsed() < sample.elapsed();
                Some(if is_sooner { expiry } else { at_the_latest })
            }
            Some(expiry) if expiry.elapsed() + WOBBLE_SECONDS < sample.elapsed() => Some(expiry),
            _ => Some(sample),
        }
    }

    /// For an input with no next event: the elapsed time before which it can have none.
    pub(super) fn known_until(&self) -> f64 {
        let expiry = self.current().map_or(f64::INFINITY, Latest::expiry);
        self.watermark.min(expiry) - self.clock.slack()
    }

    /// Goes past that many samples of the next span. Gives the step before the first.
    pub(super) fn advance(&mut self, samples: usize) -> f64 {
        let mut span = self.queue.spans[self.span];
        let step = span.step_before(self.row, self.start, &self.queue.times);
        self.row += samples;
        let last = self.row - 1;
        if last > self.start {
            span.kind = SpanKind::Continues;
        }
        self.has_expired = false;
        self.latest = Some(Latest {
            span,
            time: self.queue.times[last],
            number: self.queue.values.numbers[last],
            detail: self.queue.values.detail(last).cloned(),
        });
        if self.row == self.start + span.length {
            self.span += 1;
            self.start = self.row;
        }
        step
    }

    /// The rows that are left of a span that it is in the middle of.
    pub(super) fn rest_of_span(&self) -> std::ops::Range<usize> {
        match self.next_span() {
            Some(span) if self.row > self.start => self.row..self.start + span.length,
            _ => 0..0,
        }
    }
}
