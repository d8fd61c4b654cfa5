//! Makes a trail of any length short enough to draw, and keeps its shape.
//!
//! Space is divided into cubes. A step between two cubes is kept only the first time, which folds a
//! repeated motion into one. Then points that lie on a line with their neighbours go. The cubes
//! double until few enough points are left. A spike leads to another cube, and so stays.

use foldhash::HashSet;
use glam::DVec3;

use super::{Trail, Waypoint};
use crate::Cancel;

/// How many points are held while the trail is read.
const WORKING_POINTS: usize = 1 << 17;

/// The first cubes are this much smaller than a usual step.
const CUBES_IN_A_STEP: f64 = 16.0;

const SMALLEST_CUBE: f64 = 1e-30;

/// Lines are straightened in pieces of this many points, which bounds the time that it takes.
const PIECE_POINTS: usize = 256;

/// In edges of a cube: its diagonal, and half an edge for the straightening.
const TOLERANCE: f64 = 2.25;

type Cube = [u64; 3];

#[derive(Default)]
pub(super) struct Thinner {
    points: Vec<Waypoint>,
    /// Of a cube. Until there is one, every point is kept.
    edge: Option<f64>,
    steps: HashSet<[Cube; 2]>,
    /// Where the trail has entered the cube that it is in.
    entry: Option<Waypoint>,
    is_entry_kept: bool,
}

pub(super) struct Thinned {
    pub points: Vec<Waypoint>,
    pub tolerance: Option<f64>,
}

impl Thinner {
    pub(super) fn add(&mut self, point: Waypoint) {
        match self.edge {
            Some(edge) => self.add_if_new(point, edge),
            None => {
                self.points.push(point);
                self.entry = Some(point);
            }
        }
        while self.points.len() > WORKING_POINTS {
            self.coarsen();
        }
    }

    pub(super) fn finish(mut self, cancel: &Cancel) -> Thinned {
        loop {
            let points = match self.edge {
                Some(edge) => straightened(&self.points, edge / 2.0),
                None => self.points.clone(),
            };
            if points.len() <= Trail::MAX_POINTS || cancel.is_cancelled() {
                let tolerance = self.edge.map(|edge| TOLERANCE * edge);
                return Thinned { points, tolerance };
            }
            self.coarsen();
        }
    }

    fn add_if_new(&mut self, point: Waypoint, edge: f64) {
        let cube_of = |it: Waypoint| (it.position / edge).floor().to_array().map(f64::to_bits);
        let to = cube_of(point);
        let is_new = match self.entry {
            Some(entry) if point.is_joined => {
                let from = cube_of(entry);
                if from == to {
                    return;
                }
                let is_new = self.steps.insert([from.min(to), from.max(to)]);
                if is_new && !self.is_entry_kept {
                    self.points.push(Waypoint {
                        is_joined: false,
                        ..entry
                    });
                }
                is_new
            }
            _ => self.steps.insert([to, to]),
        };
        if is_new {
            self.points.push(point);
        }
        self.entry = Some(point);
        self.is_entry_kept = is_new;
    }

    /// Each new cube holds eight whole old ones, so errors do not add up.
    fn coarsen(&mut self) {
        let edge = self
            .edge
            .map_or_else(|| first_edge(&self.points), |it| 2.0 * it);
        let entry = self.entry.take();
        self.edge = Some(edge);
        self.steps.clear();
        for point in std::mem::take(&mut self.points) {
            self.add_if_new(point, edge);
        }
        self.entry = entry;
        self.is_entry_kept = false;
    }
}

/// A power of two. It goes by the median step, so that one wild point does not blur the others.
fn first_edge(points: &[Waypoint]) -> f64 {
    let steps = points
        .windows(2)
        .map(|it| it[0].position.distance(it[1].position));
    let mut steps = Vec::from_iter(steps.filter(|it| *it > 0.0));
    let middle = steps.len() / 2;
    let usual = if steps.is_empty() {
        0.0
    } else {
        *steps.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let edge = (usual / CUBES_IN_A_STEP).max(SMALLEST_CUBE);
    edge.log2().floor().exp2()
}

fn straightened(points: &[Waypoint], tolerance: f64) -> Vec<Waypoint> {
    let mut kept = Vec::new();
    for run in points.chunk_by(|_, next| next.is_joined) {
        kept.push(run[0]);
        for start in (0..run.len() - 1).step_by(PIECE_POINTS) {
            let end = (start + PIECE_POINTS).min(run.len() - 1);
            keep_corners(&run[start..=end], tolerance, &mut kept);
        }
    }
    kept
}

/// Douglas and Peucker's method. The first point has been kept already.
fn keep_corners(piece: &[Waypoint], tolerance: f64, kept: &mut Vec<Waypoint>) {
    let [first, between @ .., last] = piece else {
        return;
    };
    let distances = between
        .iter()
        .map(|it| distance_from_segment(it.position, [first.position, last.position]));
    match distances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((index, distance)) if distance > tolerance => {
            keep_corners(&piece[..=index + 1], tolerance, kept);
            keep_corners(&piece[index + 1..], tolerance, kept);
        }
        _ => kept.push(*last),
    }
}

pub(super) fn distance_from_segment(point: DVec3, [from, to]: [DVec3; 2]) -> f64 {
    let along = to - from;
    let share = (point - from).dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
    point.distance(from + along * share.clamp(0.0, 1.0))
}
