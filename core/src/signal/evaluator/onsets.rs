//! Where a condition becomes true.

use crate::series::{Column, Span, SpanKind};
use crate::signal::Signal;

/// A gap changes nothing, so a condition that holds on both sides of one has no onset there.
#[derive(Clone, Debug, Default)]
pub(super) struct Onsets {
    holds: bool,
}

impl Onsets {
    /// Adds a point for each, in a span of its own.
    pub(super) fn run(&mut self, signal: &Signal, input: &Column, out: &mut Column) {
        for (span, rows) in input.spans().filter(|(span, _)| span.is_in_order()) {
            for row in rows {
                let value = signal.apply(input.values.numbers[row]);
                if !value.is_finite() {
                    continue;
                }
                let has_held = std::mem::replace(&mut self.holds, value != 0.0);
                if self.holds && !has_held {
                    out.spans.push(Span {
                        length: 1,
                        kind: SpanKind::Continues,
                        period: f64::INFINITY,
                        stale_after: f64::INFINITY,
                        ..*span
                    });
                    out.times.push(input.times[row]);
                    out.values.numbers.push(1.0);
                }
            }
        }
    }
}
