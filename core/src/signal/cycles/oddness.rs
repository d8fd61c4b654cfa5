//! How unlike the others a cycle is.

use super::{Cycle, Figure};

/// Among fewer cycles, nothing is usual.
const FEWEST_CYCLES: usize = 3;
/// The standard deviation of normal scatter, in median distances from the median.
const DEVIATION_PER_MAD: f64 = 1.4826;
/// However alike the cycles are, this share of their size counts as scatter.
const LEAST_SCATTER: f64 = 1e-3;

/// Each end of a cycle is rounded to a sample, which scatters its length by this many samples.
const SAMPLING_SCATTER: f64 = 0.41;
/// Among a million figures with normal scatter, hardly one is this many deviations out.
const OUTLIER: f64 = 6.0;

/// The figure in which a cycle differs most from the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Oddness {
    /// Its distance from the median, in robust standard deviations.
    pub score: f64,
    /// The index of that figure's channel.
    pub channel: usize,
    /// Which figure it is.
    pub figure: Figure,
    /// Its median over the cycles.
    pub usual: f64,
}

impl Oddness {
    /// Whether it is more than the cycles' scatter explains.
    pub fn stands_out(&self) -> bool {
        self.score >= OUTLIER
    }
}

/// Gives each cycle with no gap its oddness.
pub(super) fn judge(cycles: &mut [Cycle]) {
    let mut whole = Vec::from_iter(cycles.iter_mut().filter(|it| !it.has_gap));
    if whole.len() < FEWEST_CYCLES {
        return;
    }
    let duration = median(&whole, |it| Some(it.duration()));
    let samples = median(&whole, |it| Some(it.samples as f64));
    let share = SAMPLING_SCATTER / samples;
    judge_by(
        &mut whole,
        0,
        Figure::Duration,
        LEAST_SCATTER.max(share) * duration,
    );
    // A sample more or less is at the trigger's level, about half of the range from the others.
    let resolution = LEAST_SCATTER.max(share / 2.0);
    for channel in 0..whole[0].figures.len() {
        let range = median(&whole, |it| it.figures[channel].map(|it| it.max - it.min));
        let size = median(&whole, |it| it.value(channel, Figure::Rms));
        for figure in [Figure::Min, Figure::Max, Figure::Mean, Figure::Rms] {
            judge_by(&mut whole, channel, figure, resolution * range);
        }
        let least_scatter = resolution * range.max(size) * duration;
        judge_by(&mut whole, channel, Figure::Integral, least_scatter);
    }
}

fn judge_by(cycles: &mut [&mut Cycle], channel: usize, figure: Figure, least_scatter: f64) {
    let usual = median(cycles, |it| it.value(channel, figure));
    let distance = |cycle: &Cycle| Some((cycle.value(channel, figure)? - usual).abs());
    let mut scatter = least_scatter.max(DEVIATION_PER_MAD * median(cycles, distance));
    if scatter <= usual.abs() * 1e-12 {
        // Most cycles have exactly the same value, as a set-point does.
        let total: f64 = cycles.iter().filter_map(|it| distance(it)).sum();
        scatter = (total / cycles.len() as f64).max(LEAST_SCATTER * usual.abs());
    }
    for cycle in cycles {
        let score = match distance(cycle) {
            Some(distance) if distance > 0.0 => distance / scatter,
            _ => 0.0,
        };
        if cycle.oddness.is_none_or(|known| score > known.score) {
            cycle.oddness = Some(Oddness {
                score,
                channel,
                figure,
                usual,
            });
        }
    }
}

fn median(cycles: &[&mut Cycle], value: impl Fn(&Cycle) -> Option<f64>) -> f64 {
    let values = cycles.iter().filter_map(|it| value(it));
    quantile(values.collect(), 0.5).unwrap_or(f64::NAN)
}

/// The one of the finite values that has that share of them below it.
pub(super) fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.retain(|it| it.is_finite());
    let place = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}
