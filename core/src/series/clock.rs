//! Follows a sender's clock, and tells a late message from a jump.

use super::{Point, Timing};

/// How many steps between messages are remembered.
const STEPS: usize = 8;
/// A message may be this late, or four periods if that is more, and still be put in its place.
const LEAST_TOLERANCE: f64 = 2.0;
/// A batch follows a gap if it is later than its sample rate predicts by this many seconds, or by
/// its own duration if that is more.
const LEAST_JITTER: f64 = 0.5;

/// A smaller step back of the time of arrival does not break a line.
const LEAST_SETBACK: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    /// The greatest time since the last jump, and the latest arrival.
    latest: Option<(f64, f64)>,
    /// The last steps forward, the latest first.
    steps: [f64; STEPS],
    period: f64,
    /// What is added to a stamp to align it.
    offset: Option<f64>,
    /// Where the next batch begins, going by its sample rate.
    next_sample: Option<f64>,
}

impl Clock {
    /// The usual time between two messages: the second longest recent step, so that a single
    /// silence does not count but a slower rate soon does. It is 0 until there are two messages.
    pub(super) fn period(&self) -> f64 {
        self.period
    }

    /// For how long the sender can say nothing without that being a gap.
    pub(super) fn silence(&self) -> f64 {
        (10.0 * self.period()).max(LEAST_TOLERANCE)
    }

    /// Gives the points of one message the times at which they are drawn, and returns whether
    /// the line breaks before them.
    pub(super) fn place(&mut self, points: &mut [Point], arrived_at: f64, timing: &Timing) -> bool {
        let Some(time) = points.last().map(|last| last.time) else {
            return false;
        };
        let (latest, latest_arrival) = self.latest.unwrap_or((time, arrived_at));
        let step = time - latest;
        if step > 0.0 {
            self.steps.rotate_right(1);
            self.steps[0] = step;
            let longer = |[first, second]: [f64; 2], &step: &f64| {
                [first.max(step), second.max(first.min(step))]
            };
            self.period = match self.steps.iter().fold([0.0; 2], longer) {
                [only, 0.0] => only,
                [_, second] => second,
            };
        }
        let tolerance = (4.0 * self.period()).max(LEAST_TOLERANCE);
        let mut has_jumped = step < -tolerance || step > arrived_at - latest_arrival + tolerance;
        // Times of arrival go back only if this computer's clock has been set back.
        has_jumped |= timing.stamp.is_none() && arrived_at < latest_arrival - LEAST_SETBACK;
        let mut shift: f64 = 0.0;
        if timing.aligned && timing.stamp.is_some() {
            let drifted = |offset: &mut f64| (time + *offset - arrived_at).abs() > tolerance;
            has_jumped = self.offset.take_if(drifted).is_some();
            shift = *self.offset.get_or_insert(arrived_at - time);
        }
        self.latest = Some((if has_jumped { time } else { time.max(latest) }, arrived_at));

        if let Some(rate) = timing.spacing_rate().filter(|_| points.len() > 1) {
            // Arrivals jitter, and batches placed by them would overlap.
            let start = points[0].time + shift;
            let lag = self.next_sample.map_or(0.0, |expected| start - expected);
            let length = points.len() as f64 / rate;
            has_jumped |= !(-tolerance..length.max(LEAST_JITTER)).contains(&lag);
            shift -= if has_jumped { 0.0 } else { lag };
            self.next_sample = Some(time + shift + 1.0 / rate);
        } else if !timing.has_own_times() && !has_jumped {
            // A batch with neither times nor a rate is spread over the time since the last message.
            let spacing = step.clamp(0.0, 3.0 * self.period()) / points.len() as f64;
            for (later, point) in points.iter_mut().rev().enumerate() {
                point.time -= later as f64 * spacing;
            }
        }
        for point in points.iter_mut() {
            point.time += shift;
        }
        has_jumped
    }
}
