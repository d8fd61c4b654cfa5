//! Follows when one sender was last heard.

use super::step::{Step, StepKind};
use crate::series::{Arrival, SpanKind};
use crate::signal::evaluator::Stream;

/// A sample's elapsed time can be ahead of its arrival by this much.
const LEAD_SECONDS: f64 = 0.5;

#[derive(Debug)]
pub(super) struct Silence {
    pub is_raised: bool,
    /// In elapsed time: when its last value arrived, or else when the watch began.
    heard_at: f64,
}

impl Silence {
    pub(super) fn since(heard_at: f64) -> Self {
        Self {
            is_raised: false,
            heard_at,
        }
    }

    /// For a sender that an earlier watch has left raised.
    pub(super) fn raised() -> Self {
        Self {
            is_raised: true,
            heard_at: f64::NEG_INFINITY,
        }
    }

    /// Nobody has listened for that long, so it does not count.
    pub(super) fn excuse(&mut self, seconds: f64) {
        self.heard_at += seconds;
    }

    /// Takes a round's points.
    pub(super) fn hear(
        &mut self,
        stream: &Stream,
        now: Arrival,
        seconds: f64,
        steps: &mut Vec<Step>,
    ) {
        let column = &stream.column;
        for (span, mut rows) in column.spans() {
            let is_sample = !matches!(span.kind, SpanKind::Timer | SpanKind::Untimed);
            let Some(row) = rows.rfind(|&row| is_sample && column.values.has_value(row)) else {
                continue;
            };
            // The clock may have been set while the message was held.
            let mut at = span.arrived_at + now.correction;
            if span.is_in_order() {
                at = at.max(column.times[row] + span.offset - LEAD_SECONDS);
            }
            at = at.min(now.elapsed());
            self.wait_until(at, now, seconds, steps);
            self.heard_at = self.heard_at.max(at);
            if self.is_raised {
                self.change(false, at, now, steps);
            }
        }
    }

    /// Nothing has arrived before that elapsed time.
    pub(super) fn wait_until(
        &mut self,
        until: f64,
        now: Arrival,
        seconds: f64,
        steps: &mut Vec<Step>,
    ) {
        let due = self.heard_at + seconds;
        if !self.is_raised && due < until {
            self.change(true, due, now, steps);
        }
    }

    fn change(&mut self, is_raised: bool, at: f64, now: Arrival, steps: &mut Vec<Step>) {
        self.is_raised = is_raised;
        let time = at - now.correction;
        let kind = StepKind::Changed {
            is_raised,
            time,
            arrived_at: time,
        };
        steps.push(Step::at(at, kind));
    }
}
