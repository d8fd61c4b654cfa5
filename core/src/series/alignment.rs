//! Moves a device's own clock onto another, by the least delayed of its recent messages.
//!
//! A message's delay is its arrival less its last sample's time on the device. No message is early,
//! so the least delay is the nearest to the true offset of the two clocks.

use std::collections::VecDeque;

use super::Point;

/// For this long, a message with less delay moves the points before it too.
const SETTLING_SECONDS: f64 = 60.0;
const SETTLING_MESSAGES: u64 = 8;
/// Settling ends early rather than move more points than this.
const MAX_UNSETTLED_POINTS: usize = 1 << 20;
/// A smaller gain is not worth moving points for.
const LEAST_GAIN: f64 = 1e-3;
/// A settled clock whose samples are this far after their own arrival is aligned anew.
const MOST_LEAD: f64 = 0.25;

#[derive(Clone, Debug, Default)]
pub(super) struct Alignment {
    settled: Option<Drift>,
    /// Each has come later than the one before it allows. It is either a backlog, which joins
    /// that one again, or follows a pause or a loss.
    unsettled: VecDeque<Stretch>,
    messages: u64,
    unsettled_points: usize,
}

/// Messages that share an offset which may still fall.
#[derive(Clone, Debug)]
struct Stretch {
    /// The time of its first point, and the offset that its points have been given.
    from: f64,
    offset: f64,
    least_delay: f64,
    /// Its first message's arrival and number.
    since: (f64, u64),
    points: usize,
}

/// An offset that follows the least recent delay slowly, so that the spacing of samples stays true.
#[derive(Clone, Debug)]
struct Drift {
    offset: f64,
    /// The device's time at which the offset is exact, and its change per second.
    at: f64,
    rate: f64,
    /// The least delays of this period and the one before, and when this one began.
    least_delays: [f64; 2],
    since: f64,
}

/// The times of one message's samples on the device, and its arrival.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub first: f64,
    pub last: f64,
    pub points: usize,
    pub arrived_at: f64,
    /// By how much it can be later than the others, and still be taken to follow them.
    pub tolerance: f64,
}

/// The points from the first time on are to move by the second.
pub(super) type Move<'a> = &'a mut dyn FnMut(f64, f64);

impl Alignment {
    /// The time from which points may still move.
    pub(super) fn unsettled_from(&self) -> Option<f64> {
        Some(self.unsettled.front()?.from)
    }

    /// Takes in a message. Returns whether the line breaks before it.
    pub(super) fn follow(&mut self, batch: Batch, move_points: Move<'_>) -> bool {
        let delay = batch.arrived_at - batch.last;
        self.messages += 1;
        self.settle(batch, move_points);
        self.rejoin(delay - batch.tolerance, move_points);
        let settled = self.settled.as_ref().map(|it| it.offset_at(batch.last));
        let is_ahead =
            self.unsettled.is_empty() && settled.is_some_and(|offset| delay < offset - MOST_LEAD);
        self.settled.take_if(|_| is_ahead);
        match (self.unsettled.back_mut(), &mut self.settled) {
            (Some(last), _) if delay <= last.least_delay + batch.tolerance => {
                if delay < last.least_delay - LEAST_GAIN {
                    last.least_delay = rounded(delay);
                }
                last.points += batch.points;
            }
            (None, Some(drift)) if delay <= drift.offset_at(batch.last) + batch.tolerance => {
                drift.follow(batch, delay);
                return false;
            }
            _ => {
                self.apply(move_points);
                self.unsettled.push_back(Stretch {
                    from: batch.first + rounded(delay),
                    offset: rounded(delay),
                    least_delay: rounded(delay),
                    since: (batch.arrived_at, self.messages),
                    points: batch.points,
                });
            }
        }
        self.unsettled_points += batch.points;
        is_ahead
    }

    /// Aligns the points of the latest message.
    pub(super) fn shift(&self, points: &mut [Point]) {
        match (self.unsettled.back(), &self.settled) {
            (Some(last), _) => points.iter_mut().for_each(|it| it.time += last.offset),
            (None, Some(drift)) => points
                .iter_mut()
                .for_each(|it| it.time += drift.offset_at(it.time)),
            (None, None) => {}
        }
    }

    /// Moves the latest points to their least delay. It is put off until a burst has been taken in,
    /// since each message of a backlog would move them all again.
    pub(super) fn apply(&mut self, move_points: Move<'_>) {
        if let Some(last) = self
            .unsettled
            .back_mut()
            .filter(|it| it.least_delay < it.offset)
        {
            move_points(last.from, last.least_delay - last.offset);
            (last.from, last.offset) = (
                last.from + (last.least_delay - last.offset),
                last.least_delay,
            );
        }
    }

    fn settle(&mut self, batch: Batch, move_points: Move<'_>) {
        while let Some(&Stretch {
            since: (arrival, number),
            ..
        }) = self.unsettled.front()
            && (self.unsettled_points > MAX_UNSETTLED_POINTS
                || (batch.arrived_at - arrival > SETTLING_SECONDS
                    && self.messages - number >= SETTLING_MESSAGES))
        {
            if self.unsettled.len() == 1 {
                self.apply(move_points);
            }
            let Some(Stretch { offset, points, .. }) = self.unsettled.pop_front() else {
                break;
            };
            self.unsettled_points -= points;
            self.settled = Some(Drift {
                offset,
                at: batch.first,
                rate: 0.0,
                least_delays: [offset; 2],
                since: batch.arrived_at,
            });
        }
    }

    /// Undoes each stretch whose forerunner has at least that offset: it was only a backlog.
    fn rejoin(&mut self, offset: f64, move_points: Move<'_>) {
        while let Some(last) = self.unsettled.back().cloned() {
            let before = self
                .unsettled
                .len()
                .checked_sub(2)
                .map(|at| &mut self.unsettled[at]);
            let settled = self
                .settled
                .as_ref()
                .map(|it| rounded(it.offset_at(last.from - last.offset)));
            let Some(earlier) = before
                .as_ref()
                .map(|it| it.offset)
                .or(settled)
                .filter(|it| *it >= offset)
            else {
                return;
            };
            move_points(last.from, earlier - last.offset);
            match before {
                Some(before) => before.points += last.points,
                None => self.unsettled_points = 0,
            }
            self.unsettled.pop_back();
        }
    }
}

impl Drift {
    fn offset_at(&self, time: f64) -> f64 {
        self.offset + self.rate * (time - self.at)
    }

    fn follow(&mut self, batch: Batch, delay: f64) {
        if batch.arrived_at - self.since > SETTLING_SECONDS / 2.0 {
            (self.least_delays, self.since) = ([delay, self.least_delays[0]], batch.arrived_at);
        }
        self.least_delays[0] = self.least_delays[0].min(delay);
        if batch.first > self.at {
            let patience = SETTLING_SECONDS.max(2.0 * (batch.first - self.at));
            (self.offset, self.at) = (self.offset_at(batch.first), batch.first);
            self.rate = (self.least_delays[0].min(self.least_delays[1]) - self.offset) / patience;
        }
    }
}

/// To about a microsecond. Such offsets add to a time exactly, so fields that share a clock get
/// the same times, however often each has been moved.
fn rounded(seconds: f64) -> f64 {
    const STEPS: f64 = (1 << 20) as f64;
    (seconds * STEPS).round() / STEPS
}
