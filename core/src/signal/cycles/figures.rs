//! What one channel does in one cycle.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::Cancel;
use crate::series::Point;
use crate::signal::Channel;

/// A step of less than this share of the mean one is between two samples of a bunch.
const BUNCHED_STEP: f64 = 0.25;
/// A steady sender's last value lasts for this many of its steps.
const LAST_STEPS: f64 = 2.0;

/// Of the samples from a cycle's start up to its end, which is the next one's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Figures {
    pub min: f64,
    pub max: f64,
    /// This and `rms` weigh each sample by the time until the next.
    pub mean: f64,
    pub rms: f64,
    /// By trapezoids, as in a formula. A gap adds nothing.
    pub integral: f64,
    pub(super) has_gap: bool,
}

/// One of a cycle's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Figure {
    Duration,
    Min,
    Max,
    Mean,
    Rms,
    Integral,
}

/// Goes through the steps from each point to the next.
struct Tally<'a> {
    channel: Channel<'a>,
    start: f64,
    end: f64,
    /// How many points the cycle has.
    count: usize,
    min: f64,
    max: f64,
    by_time: Moments,
    by_sample: Moments,
    integral: f64,
    bunched_steps: usize,
    has_gap: bool,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Figure {
    /// In the order of a table's columns.
    pub const ALL: [Self; 6] = [
        Self::Duration,
        Self::Min,
        Self::Max,
        Self::Mean,
        Self::Rms,
        Self::Integral,
    ];

    /// As the title of a column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Duration => "Duration",
            Self::Min => "Min",
            Self::Max => "Max",
            Self::Mean => "Mean",
            Self::Rms => "RMS",
            Self::Integral => "Integral",
        }
    }

    /// Such as `Max of force`. A duration is the same for all of a cycle's lines.
    pub fn of(self, line: &str) -> String {
        match self {
            Self::Duration => self.name().to_owned(),
            _ => format!("{} of {line}", self.name()),
        }
    }

    /// Its unit for a channel with that one.
    pub fn unit(self, unit: &str) -> String {
        match self {
            Self::Duration => "s".to_owned(),
            Self::Integral => crate::signal::functions::unit_of_integral(unit),
            _ => unit.to_owned(),
        }
    }
}

impl Figures {
    /// There are none if the channel has no number in that span.
    pub(super) fn of(
        channel: Channel<'_>,
        span: &RangeInclusive<f64>,
        cancel: &Cancel,
    ) -> Option<Self> {
        let start = *span.start();
        let end = *span.end();
        let inside = start..=end.next_down();
        let mut tally = Tally {
            channel,
            start,
            end,
            count: channel.count(&inside),
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            by_time: Moments::default(),
            by_sample: Moments::default(),
            integral: 0.0,
            bunched_steps: 0,
            has_gap: false,
        };
        let mut previous = channel.before(start);
        for point in channel.points(&inside, cancel) {
            match previous.replace(point) {
                Some(previous) => tally.add_step(previous, point),
                None => tally.has_gap = point.time > start,
            }
        }
        let last = previous?;
        let next = channel.after(*inside.end());
        tally.add_step(last, next.unwrap_or_else(|| end_after(last, end, channel)));
        tally.figures()
    }
}

/// What stands in for the point after a line's last: the same value, or a gap if that is stale.
fn end_after(last: Point, end: f64, channel: Channel<'_>) -> Point {
    let step = channel
        .before(last.time)
        .map_or(0.0, |it| last.time - it.time);
    let is_stale = channel.is_steady() && end - last.time > LAST_STEPS * step;
    Point::new(end, if is_stale { f64::NAN } else { last.value })
}

impl Tally<'_> {
    #[inline]
    fn add_step(&mut self, point: Point, next: Point) {
        let from = point.time.max(self.start);
        let to = next.time.min(self.end);
        let is_inside = point.time >= self.start;
        if !is_inside && to <= from {
            return;
        }
        let [first, last] = [from, to].map(|time| self.channel.between(point, next, time));
        let seconds = if last.is_nan() { 0.0 } else { to - from };
        if last.is_nan() {
            self.has_gap = true;
        } else {
            self.integral += first.midpoint(last) * seconds;
        }
        // The sample before the cycle belongs to the cycle before, unless it is all that there is.
        let is_only_one = self.count == 0 && !last.is_nan();
        let counts = is_inside || is_only_one || self.channel.holds(point, next);
        if counts && !point.value.is_nan() {
            self.min = self.min.min(point.value);
            self.max = self.max.max(point.value);
            self.by_time.add(seconds, point.value);
            self.by_sample.add(1.0, point.value);
            let mean_step = (self.end - self.start) / self.count as f64;
            self.bunched_steps += usize::from(next.time - point.time < BUNCHED_STEP * mean_step);
        }
    }

    fn figures(&self) -> Option<Figures> {
        // The times of samples that arrive in bunches say nothing of how long each lasted.
        let is_bunched = self.channel.is_steady() && 3 * self.bunched_steps > self.count.max(3);
        let moments = if is_bunched || self.by_time.weight == 0.0 {
            self.by_sample
        } else {
            self.by_time
        };
        let mean = (moments.sum / moments.weight).min(self.max).max(self.min);
        (moments.weight > 0.0).then(|| Figures {
            min: self.min,
            max: self.max,
            mean,
            rms: (moments.squares / moments.weight).sqrt(),
            integral: if is_bunched {
                mean * self.by_time.weight
            } else {
                self.integral
            },
            has_gap: self.has_gap,
        })
    }
}

impl Moments {
    #[inline]
    fn add(&mut self, weight: f64, value: f64) {
        self.weight += weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }
}
