//! Follows a sender's clock, and tells a late message from a jump.

use serde::{Deserialize, Serialize};

use super::alignment::{Alignment, Batch, Move};
use super::{Point, Timing};

/// How many steps are remembered.
const STEPS: usize = 8;
/// A message may be this late, or four periods if that is more, and still be put in its place.
const LEAST_TOLERANCE: f64 = 2.0;
/// Less delay than this is never taken for a lost batch.
const LEAST_JITTER: f64 = 0.02;
/// A smaller step back of the time of arrival does not break a line.
const LEAST_SETBACK: f64 = 0.01;
/// A shorter batch says too little of its sample rate.
const LEAST_BATCH: usize = 8;

/// How often a sender sends.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    /// The usual time between two messages. It is 0 until there are two.
    pub period: f64,
    /// By how much the latest message's time is ahead of its arrival.
    pub lead: f64,
    /// The longest usual step within a batch, if batches are sampled steadily.
    step: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    pub pace: Pace,
    pub alignment: Alignment,
    /// The greatest time since the last jump, and the latest arrival.
    latest: Option<(f64, f64)>,
    message_steps: Steps,
    sample_steps: Steps,
    /// The samples of all batches that have only a rate.
    counted: i64,
}

/// The last few, the latest first.
#[derive(Clone, Debug, Default)]
struct Steps([f64; STEPS]);

impl Pace {
    /// For how long the sender can say nothing without that being unusual.
    pub fn silence(&self) -> f64 {
        (10.0 * self.period).max(LEAST_TOLERANCE)
    }

    /// Samples that are further apart than this have a gap between them.
    pub fn gap(&self) -> f64 {
        self.step.map_or(self.silence(), |step| 2.5 * step)
    }
}

impl Steps {
    /// Gives the second longest, so that a single silence does not count but a slower rate soon
    /// does.
    fn add(&mut self, step: f64) -> f64 {
        self.0.rotate_right(1);
        self.0[0] = step;
        let longer =
            |[first, second]: [f64; 2], &step: &f64| [first.max(step), second.max(first.min(step))];
        match self.0.iter().fold([0.0; 2], longer) {
            [only, 0.0] => only,
            [_, second] => second,
        }
    }
}

impl Clock {
    /// Gives the points of one message the times at which they are drawn, and returns whether
    /// the line breaks before them. Earlier points may have to move.
    pub(super) fn place(
        &mut self,
        points: &mut [Point],
        arrived_at: f64,
        timing: &Timing,
        move_points: Move<'_>,
    ) -> bool {
        let Some(time) = points.last().map(|last| last.time) else {
            return false;
        };
        let (latest, latest_arrival) = self.latest.unwrap_or((time, arrived_at));
        let step = time - latest;
        if step > 0.0 {
            self.pace.period = self.message_steps.add(step);
        }
        let tolerance = (4.0 * self.pace.period).max(LEAST_TOLERANCE);
        let mut has_jumped = step < -tolerance || step > arrived_at - latest_arrival + tolerance;
        // Times of arrival go back only if this computer's clock has been set back.
        has_jumped |= (timing.stamp.is_none() || timing.aligned)
            && arrived_at < latest_arrival - LEAST_SETBACK;
        self.latest = Some((if has_jumped { time } else { time.max(latest) }, arrived_at));
        if has_jumped {
            std::mem::take(&mut self.alignment).apply(move_points);
        }
        let is_aligned = timing.aligned && timing.stamp.is_some();
        if let Some(rate) = timing.spacing_rate().filter(|_| points.len() > 1) {
            // Messages' times jitter, so the samples are counted, and that count is their clock.
            for (point, number) in points.iter_mut().zip(self.counted..) {
                point.time = number as f64 / rate;
            }
            self.counted += points.len() as i64;
            let tolerance = (0.75 * points.len() as f64 / rate).max(LEAST_JITTER);
            has_jumped |= self.align(
                points,
                if is_aligned { arrived_at } else { time },
                tolerance,
                move_points,
            );
            self.pace.step = Some(1.0 / rate);
        } else {
            if timing.has_own_times() {
                self.note_steps(points);
            } else if !has_jumped {
                // A batch with neither times nor a rate is spread over the time since the last
                // message.
                let spacing = step.clamp(0.0, 3.0 * self.pace.period) / points.len() as f64;
                for (later, point) in points.iter_mut().rev().enumerate() {
                    point.time -= later as f64 * spacing;
                }
            }
            has_jumped |= is_aligned && self.align(points, arrived_at, tolerance, move_points);
        }
        self.pace.lead = if is_aligned { 0.0 } else { time - arrived_at };
        has_jumped
    }

    fn align(
        &mut self,
        points: &mut [Point],
        arrived_at: f64,
        tolerance: f64,
        move_points: Move<'_>,
    ) -> bool {
        let (first, last) = (points[0].time, points[points.len() - 1].time);
        let breaks = self.alignment.follow(
            Batch {
                first,
                last,
                points: points.len(),
                arrived_at,
                tolerance,
            },
            move_points,
        );
        self.alignment.shift(points);
        breaks
    }

    fn note_steps(&mut self, points: &[Point]) {
        if points.len() >= LEAST_BATCH {
            let longest = points
                .windows(2)
                .map(|pair| pair[1].time - pair[0].time)
                .fold(0.0, f64::max);
            let mean = (points[points.len() - 1].time - points[0].time) / (points.len() - 1) as f64;
            // Stamps that are coarser than the rate make steps of nothing, and longer ones.
            self.pace.step =
                (mean > 0.0 && longest <= 12.0 * mean).then(|| self.sample_steps.add(longest));
        }
    }
}
