//! A level and a hysteresis that suit a signal. Both come from the line's index and from a few of
//! its samples, so their cost does not grow with the line.

use std::ops::Range;

use super::Condition;
use super::oddness::quantile;
use crate::series::{ALL_TIME, Sweep};
use crate::signal::Channel;

/// A line is looked at in up to about this many parts.
const PARTS: usize = 128;
/// The noise is measured in this many samples on each side of a crossing. A line that has fewer
/// than one such stretch is taken as it is.
const NEIGHBOURS: usize = 32;
/// A spike counts as no further from the mean than this many standard deviations.
const MOST_DEVIATIONS: f64 = 3.0;
/// Hum and ripple are smooth, so they do not count as noise. This share of the swing covers them.
const LEAST_SHARE: f64 = 0.1;
/// Two samples of noise hardly ever differ by this many standard deviations.
const NOISE_DEVIATIONS: f64 = 8.0;
/// With more than this share of its usual way back, a cycle might fail to arm the trigger.
const MOST_SHARE: f64 = 0.6;
/// A signal that moves by more than this share of its range in a usual step has too few samples in
/// a cycle to tell noise from it.
const COARSE_STEP: f64 = 1.0 / 8.0;
/// The median size of the fourth difference of white noise, in its standard deviations.
const FOURTH_DIFFERENCE: f64 = 5.643;

/// Consecutive points of a sweep.
struct Part<'a> {
    sweep: &'a Sweep,
    positions: Range<usize>,
    /// Its least and its greatest quantity, in either order.
    extremes: [f64; 2],
}

/// A round number about half way between a signal's lows and its highs. There is none if it has no
/// number.
pub fn usual_level(channel: Channel<'_>) -> Option<f64> {
    let statistics = channel.line.statistics(ALL_TIME)?;
    let statistics = statistics.calibrated(channel.calibration);
    let reach = MOST_DEVIATIONS * statistics.std;
    let low = statistics.min.max(statistics.mean - reach);
    let high = statistics.max.min(statistics.mean + reach);
    Some(rounded(low.midpoint(high), (high - low) / 4.0))
}

/// What keeps the signal's noise from firing a trigger again. It is 0 for a signal of a few states.
pub fn usual_hysteresis(channel: Channel<'_>, condition: Condition) -> f64 {
    if condition.level().is_none() || channel.line.count(&ALL_TIME) < 2 * NEIGHBOURS {
        return 0.0;
    }
    let parts = parts_of(channel);
    let usual_reach = |sign: f64| {
        let reaches = parts.iter().map(|part| {
            let [one, other] = part.extremes.map(|it| sign * condition.margin(it));
            one.max(other)
        });
        quantile(reaches.filter(|it| *it >= 0.0).collect(), 0.75).unwrap_or(0.0)
    };
    let peak = usual_reach(1.0);
    let depth = usual_reach(-1.0);
    let mut steps = Vec::new();
    let mut roughness = Vec::new();
    for part in &parts {
        let values = part.around_crossing(channel, condition);
        steps.extend(values.windows(2).map(|it| (it[1] - it[0]).abs()));
        roughness.extend(
            values
                .windows(5)
                .map(|it| (it[0] - 4.0 * it[1] + 6.0 * it[2] - 4.0 * it[3] + it[4]).abs()),
        );
    }
    steps.retain(|it| it.is_finite());
    let noise = quantile(roughness, 0.5).unwrap_or(0.0) / FOURTH_DIFFERENCE;
    let hysteresis = (NOISE_DEVIATIONS * noise)
        .max(LEAST_SHARE * peak.min(depth))
        .min(MOST_SHARE * depth);
    let mean_step = steps.iter().sum::<f64>() / steps.len() as f64;
    let has_finer_steps = steps.iter().any(|&it| it > 0.0 && it < hysteresis);
    if has_finer_steps && mean_step <= COARSE_STEP * (peak + depth) {
        rounded(hysteresis, hysteresis / 10.0)
    } else {
        0.0
    }
}

/// Each has the first point of the next too, so that every crossing is inside one.
fn parts_of(channel: Channel<'_>) -> Vec<Part<'_>> {
    let length = (channel.line.count(&ALL_TIME) / PARTS).next_power_of_two();
    let mut parts = Vec::new();
    for sweep in channel.line.sweeps() {
        let held = sweep.held();
        for start in held.clone().step_by(length) {
            let positions = start..held.end.min(start + length + 1);
            if let Some(block) = sweep.summary(positions.clone()).filter(|it| it.count > 0) {
                parts.push(Part {
                    sweep,
                    positions,
                    extremes: [block.min, block.max].map(|it| channel.calibration.apply(it)),
                });
            }
        }
    }
    parts
}

impl Part<'_> {
    /// The quantities about its first crossing of the level, if it has one.
    fn around_crossing(&self, channel: Channel<'_>, condition: Condition) -> Vec<f64> {
        let [one, other] = self.extremes.map(|it| condition.holds(it));
        if one == other {
            return Vec::new();
        }
        let quantity = |value: f64| channel.calibration.apply(value);
        let firsts = [true, false].map(|truth| {
            let has_truth = |value: f64| condition.holds(quantity(value)) == truth;
            self.sweep.find(self.positions.clone(), |block, _| {
                block.count > 0 && (has_truth(block.min) || has_truth(block.max))
            })
        });
        let crossing = firsts.into_iter().flatten().max().unwrap_or(0);
        let near = crossing.saturating_sub(NEIGHBOURS)..crossing + NEIGHBOURS;
        Vec::from_iter(self.sweep.range(near).map(|it| quantity(it.value)))
    }
}

/// To the greatest power of ten that is no more than `step`.
fn rounded(value: f64, step: f64) -> f64 {
    let place = step.log10().floor();
    let digits = (value / 10_f64.powf(place)).round();
    format!("{digits}e{place}").parse().unwrap_or(value)
}
