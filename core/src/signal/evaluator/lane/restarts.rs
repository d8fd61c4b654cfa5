//! The lane before an integral that starts again. Its inputs are the signal and the restarts.

use super::input::Event;
use super::{Lane, Rows};
use crate::series::{SAME_CLOCK_SECONDS, Span, SpanKind};

const SIGNAL: usize = 0;
const RESTARTS: usize = 1;

impl Lane {
    /// Notes a restart among the samples that have just been passed. Returns whether there is no
    /// sample of the signal left to add.
    pub(super) fn pass_restart(
        &mut self,
        group: &[usize],
        event: Event,
        rows: &mut Rows<'_>,
    ) -> bool {
        self.is_restart_due |= group.contains(&RESTARTS);
        if !self.is_restart_due {
            return false;
        }
        rows.open_span = None;
        // During a gap, the restart waits for the next sample.
        let Some(latest) = self.inputs[SIGNAL].current().cloned() else {
            return true;
        };
        self.is_restart_due = false;
        rows.out.restarts.push(rows.out.column.times.len());
        if group.contains(&SIGNAL) && latest.span.kind != SpanKind::Timer {
            return false;
        }
        // Between two samples it gets a point of its own, on the signal's clock.
        let offset = latest.span.offset;
        let time = if (event.offset - offset).abs() <= SAME_CLOCK_SECONDS {
            event.time
        } else {
            event.elapsed() - offset
        };
        let time = time.max(latest.time);
        let span = Span {
            kind: SpanKind::Continues,
            first_step: self.last_point.map_or(0.0, |(_, at)| time + offset - at),
            ..latest.span
        };
        self.add_row(span, time, false, rows);
        self.last_point = Some((RESTARTS, time + offset));
        true
    }
}
