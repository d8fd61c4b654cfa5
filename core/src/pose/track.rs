//! One sender's poses over time, from the lines of their numbers.

use std::ops::RangeInclusive;

use glam::DVec3;

use super::thinning::Thinner;
use super::{Flaw, Format, Pose};
use crate::Cancel;
use crate::series::{Calibration, Line, Point};

const POSES_BETWEEN_CANCEL_CHECKS: usize = 1 << 12;

/// One sender's poses. Numbers are put together only if they are of the same message.
#[derive(Clone, Debug)]
pub struct Track<'a> {
    /// How the numbers are read.
    pub format: &'a Format,
    /// Of its lengths.
    pub calibration: &'a Calibration,
    /// One for each of [`Format::fields`].
    pub lines: Vec<&'a Line>,
}

/// Where a point or a frame has been.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    /// No more than [`Trail::MAX_POINTS`], in order.
    pub points: Vec<Waypoint>,
    /// If it was thinned, no position is further than this from what is left.
    pub tolerance: Option<f64>,
    /// The time of the last pose that was read.
    pub end: Option<f64>,
    /// How many positions it had before it was thinned.
    pub positions: usize,
    /// How many poses had a quaternion or a matrix that is no rotation.
    pub flawed: usize,
}

/// One position of a trail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    /// On its sender's clock.
    pub time: f64,
    /// As it was sent, and calibrated.
    pub position: DVec3,
    /// Whether the trail comes here from the waypoint before.
    pub is_joined: bool,
}

impl Trail {
    /// A longer trail is thinned.
    pub const MAX_POINTS: usize = 1 << 14;
}

impl Track<'_> {
    /// The last pose up to that time, or else the latest, with its own time.
    pub fn at(&self, time: Option<f64>) -> Option<(f64, Result<Pose, Flaw>)> {
        let last = |line: &&Line| time.map_or(line.latest(), |time| line.at(time));
        let mut points: Vec<Point> = self.lines.iter().map(last).collect::<Option<_>>()?;
        // Some of the lines may have read a message that others have yet to.
        let common = points.iter().map(|it| it.time).reduce(f64::min)?;
        for (point, line) in points.iter_mut().zip(&self.lines) {
            if point.time != common {
                *point = line.at(common).filter(|it| it.time == common)?;
            }
        }
        let numbers = Vec::from_iter(points.iter().map(|it| it.value));
        Some((common, self.format.read(&numbers, self.calibration)))
    }

    /// The least and the greatest coordinates of a skeleton's joints in that span.
    pub fn joint_bounds(&self, span: &RangeInclusive<f64>) -> Option<[DVec3; 2]> {
        let mut low = DVec3::INFINITY;
        let mut high = DVec3::NEG_INFINITY;
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(figures) = line.statistics(span.clone()) {
                let figures = figures.calibrated(self.calibration);
                low[index % 3] = low[index % 3].min(figures.min);
                high[index % 3] = high[index % 3].max(figures.max);
            }
        }
        (low.is_finite() && high.is_finite()).then_some([low, high])
    }

    /// It reads every pose of the span. A skeleton's is empty.
    pub fn trail(&self, span: &RangeInclusive<f64>, cancel: &Cancel) -> Trail {
        let mut trail = Trail::default();
        if *self.format == Format::Skeleton {
            return trail;
        }
        let Some(lead) = self.lines.first() else {
            return trail;
        };
        let longest_step = lead.pace().gap();
        let mut thinner = Thinner::default();
        let mut sweeps = Vec::from_iter(lead.sweeps().iter().map(|it| it.number));
        sweeps.dedup();
        for sweep in sweeps {
            let mut previous: Option<f64> = None;
            self.each_message(sweep, span, cancel, |time, numbers| {
                let pose = self.format.read(numbers, self.calibration);
                trail.end = Some(time);
                trail.flawed += usize::from(is_flawed(&pose));
                let position = pose.ok().and_then(|it| it.position());
                if let Some(position) = position {
                    trail.positions += 1;
                    thinner.add(Waypoint {
                        time,
                        position,
                        is_joined: previous.is_some_and(|it| time - it <= longest_step),
                    });
                }
                previous = position.map(|_| time);
            });
        }
        let thinned = thinner.finish(cancel);
        trail.points = thinned.points;
        trail.tolerance = thinned.tolerance;
        trail
    }

    /// Gives the time and the numbers of each message of the sweep with that number. Where the
    /// lines do not all have a point, it gives no numbers.
    fn each_message(
        &self,
        sweep: u64,
        span: &RangeInclusive<f64>,
        cancel: &Cancel,
        mut take: impl FnMut(f64, &[f64]),
    ) {
        // Where history was dropped, the lines may have kept different ones of the points of a time.
        let cuts = self
            .lines
            .iter()
            .filter_map(|it| Some(it.cut_at()?.next_up()));
        let is_oldest = self.lines[0].sweeps().front().map(|it| it.number) == Some(sweep);
        let start = if is_oldest {
            cuts.fold(*span.start(), f64::max)
        } else {
            *span.start()
        };
        let span = start..=*span.end();
        let mut columns = Vec::new();
        for line in &self.lines {
            let parts = line.sweeps_numbered(sweep);
            columns.push(parts.flat_map(|it| it.range(it.within(&span))).peekable());
        }
        let mut numbers = Vec::with_capacity(columns.len());
        for count in 0_usize.. {
            if count.is_multiple_of(POSES_BETWEEN_CANCEL_CHECKS) && cancel.is_cancelled() {
                return;
            }
            let mut time = f64::INFINITY;
            for column in &mut columns {
                let Some(next) = column.peek() else { return };
                time = time.min(next.time);
            }
            let points = columns
                .iter_mut()
                .filter_map(|it| it.next_if(|it| it.time == time));
            numbers.clear();
            numbers.extend(points.map(|it| it.value));
            if numbers.len() < columns.len() {
                numbers.clear();
            }
            take(time, &numbers);
        }
    }
}

/// Numbers that are only missing are a gap, and no flaw.
fn is_flawed(pose: &Result<Pose, Flaw>) -> bool {
    matches!(pose, Err(flaw) | Ok(Pose::Frame(_, Err(flaw))) if *flaw != Flaw::Missing)
}
