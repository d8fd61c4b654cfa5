//! When messages arrived, on a clock that never jumps.

use crate::Elapsed;

/// A smaller difference between the time of day and the uptime is no setting of the clock.
const LEAST_JUMP_SECONDS: f64 = 1.0;

/// A message that has arrived is handed to its readers within this time.
pub(crate) const HANDOVER_SECONDS: f64 = 0.2;

/// When a message arrived, and its place among those of its source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Arrival {
    pub number: u64,
    /// By this computer's clock.
    pub at: f64,
    /// What undoes the settings of that clock so far.
    pub correction: f64,
    /// The part of that which is for this message alone, since it is out of order.
    pub lag: f64,
    /// `at` is the time of the measurement itself, as in a table's row.
    pub is_own_time: bool,
}

/// Numbers a source's messages, and notices when this computer's clock has been set.
#[derive(Clone, Debug, Default)]
pub(crate) struct ArrivalClock {
    latest: Option<Arrival>,
    /// A jump that has been seen on the clock, but not yet in the arrivals.
    expected_jump: Option<f64>,
    /// The time of day less the uptime, when that was last looked at.
    boot_time: Option<f64>,
}

impl Arrival {
    /// The time that durations are measured in, and that inputs are joined by.
    pub(crate) fn elapsed(self) -> f64 {
        self.at + self.correction
    }

    /// How far the clock has been set back so far.
    pub(crate) fn setback(self) -> f64 {
        self.correction - self.lag
    }
}

impl ArrivalClock {
    /// One that has been set by so much before its first message.
    pub(crate) fn corrected_by(correction: f64) -> Self {
        let latest = Arrival {
            at: f64::NEG_INFINITY,
            correction,
            ..Arrival::default()
        };
        Self {
            latest: Some(latest),
            ..Self::default()
        }
    }

    /// A step back takes no time. A short one is disorder, and does not move later messages.
    pub(crate) fn next(&mut self, at: f64) -> Arrival {
        let mut arrival = self.look_at(at);
        if let Some(latest) = &mut self.latest {
            latest.number += 1;
            arrival.number = latest.number;
            let step_back = latest.elapsed() - arrival.elapsed();
            if step_back > 0.0 {
                arrival.correction = latest.elapsed() - at;
                if step_back < Elapsed::MAX_DISORDER {
                    arrival.lag = step_back;
                    return arrival;
                }
            }
        }
        self.latest = Some(arrival);
        arrival
    }

    /// The moment at which this computer's clock shows that time, with no message.
    pub(crate) fn look_at(&mut self, at: f64) -> Arrival {
        let Some(latest) = &mut self.latest else {
            self.expected_jump = None;
            return Arrival {
                at,
                ..Arrival::default()
            };
        };
        // Messages from before the jump may still have been waiting.
        let has_jumped = |jump: &mut f64| (at - latest.at - *jump).abs() < (at - latest.at).abs();
        if let Some(jump) = self.expected_jump.take_if(has_jumped) {
            latest.at += jump;
            latest.correction -= jump;
        }
        Arrival { at, ..*latest }
    }

    /// For a live source. The arrivals alone cannot tell a clock that was set forward from a silence.
    pub(crate) fn compare_with_uptime(&mut self, now: f64, uptime: f64) {
        let boot_time = now - uptime;
        let jump = boot_time - self.boot_time.replace(boot_time).unwrap_or(boot_time);
        if jump.abs() >= LEAST_JUMP_SECONDS {
            *self.expected_jump.get_or_insert(0.0) += jump;
            self.latest.get_or_insert(Arrival {
                at: now - jump,
                ..Arrival::default()
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disorder_does_not_stretch_the_time() {
        let mut clock = ArrivalClock::default();
        let arrivals = [11.0, 10.0, 13.0, 12.0, 14.0].map(|at| clock.next(at));
        assert_eq!(
            arrivals.map(Arrival::elapsed),
            [11.0, 11.0, 13.0, 13.0, 14.0]
        );
        assert_eq!(arrivals.map(Arrival::setback), [0.0; 5]);
    }

    #[test]
    fn no_setting_of_the_clock_takes_time() {
        let mut clock = ArrivalClock::default();
        let elapsed = [5000.0, 5002.0, 1402.0, 1406.0].map(|at| clock.next(at).elapsed());
        assert_eq!(elapsed, [5000.0, 5002.0, 5002.0, 5006.0]);
        clock.compare_with_uptime(1406.0, 10.0);
        clock.compare_with_uptime(9408.0, 12.0);
        let elapsed = [1407.0, 9409.0].map(|at| clock.next(at).elapsed());
        assert_eq!(elapsed, [5007.0, 5009.0]);
    }
}
