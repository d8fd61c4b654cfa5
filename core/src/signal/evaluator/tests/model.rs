//! The rules, slowly and plainly, for steady sensors whose stamps are the time of day.

use super::day::Sample;

/// Ten periods of these sensors are less than this.
const STALE_AFTER: f64 = 2.0;

/// The latest value at or before a time, unless it is stale.
pub(super) fn value_at(samples: &[Sample], time: f64) -> f64 {
    match samples.iter().rfind(|it| it.0 <= time) {
        Some(&(at, value)) if time - at <= STALE_AFTER => value,
        _ => f64::NAN,
    }
}

/// A condition has the times of both sides.
pub(super) fn condition(
    a: &[Sample],
    b: &[Sample],
    of: impl Fn(f64, f64) -> Option<bool>,
) -> Vec<Sample> {
    let mut times = Vec::from_iter(a.iter().chain(b).map(|it| it.0));
    times.sort_by(f64::total_cmp);
    times.dedup();
    let point = |time| {
        (
            time,
            of(value_at(a, time), value_at(b, time)).map_or(f64::NAN, f64::from),
        )
    };
    times.into_iter().map(point).collect()
}

pub(super) fn above(value: f64, limit: f64) -> Option<bool> {
    value.partial_cmp(&limit).map(|it| it.is_gt())
}

pub(super) fn or(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    match (a, b) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (Some(false), Some(false)) => Some(false),
        _ => None,
    }
}

pub(super) fn and(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    or(a.map(|it| !it), b.map(|it| !it)).map(|it| !it)
}

/// Each sample, with the one before it unless a gap is between them.
fn steps(samples: &[Sample]) -> impl Iterator<Item = (Option<Sample>, Sample)> {
    samples.iter().enumerate().map(|(at, &sample)| {
        let before = at.checked_sub(1).map(|at| samples[at]);
        (
            before.filter(|it| it.1.is_finite() && sample.0 - it.0 <= STALE_AFTER),
            sample,
        )
    })
}

pub(super) fn derivative(samples: &[Sample]) -> Vec<Sample> {
    let point = |(before, (time, value)): (Option<Sample>, Sample)| {
        (
            time,
            before.map_or(f64::NAN, |it| (value - it.1) / (time - it.0)),
        )
    };
    steps(samples).map(point).collect()
}

pub(super) fn integral(samples: &[Sample]) -> Vec<Sample> {
    let mut total = 0.0;
    let point = |(before, (time, value)): (Option<Sample>, Sample)| {
        if value.is_nan() {
            return (time, value);
        }
        total += before.map_or(0.0, |it| (value + it.1) / 2.0 * (time - it.0));
        (time, total)
    };
    steps(samples).map(point).collect()
}

pub(super) fn highest(samples: &[Sample], seconds: f64) -> Vec<Sample> {
    let point = |&(time, value): &Sample| {
        let window = samples
            .iter()
            .filter(|it| it.0 > time - seconds && it.0 <= time);
        (
            time,
            if value.is_nan() {
                value
            } else {
                window.fold(value, |top, it| top.max(it.1))
            },
        )
    };
    samples.iter().map(point).collect()
}

/// It is 0 wherever the value has come above the limit.
pub(super) fn restarted_integral(samples: &[Sample], limit: f64) -> Vec<Sample> {
    let mut was_above = false;
    let mut at_restart = 0.0;
    let point = |(&(_, value), (time, total)): (&Sample, Sample)| {
        let is_above = above(value, limit).unwrap_or(was_above);
        if is_above && !was_above {
            at_restart = total;
        }
        was_above = is_above;
        (time, total - at_restart)
    };
    samples.iter().zip(integral(samples)).map(point).collect()
}

pub(super) fn median(samples: &[Sample], count: usize) -> Vec<Sample> {
    let mut since_gap = Vec::new();
    let point = |(before, (time, value)): (Option<Sample>, Sample)| {
        if value.is_nan() {
            return (time, value);
        } else if before.is_none() {
            since_gap.clear();
        }
        since_gap.push(value);
        let mut last = since_gap[since_gap.len().saturating_sub(count)..].to_vec();
        last.sort_by(f64::total_cmp);
        (
            time,
            last[last.len() / 2].midpoint(last[(last.len() - 1) / 2]),
        )
    };
    steps(samples).map(point).collect()
}

pub(super) fn unwrapped(samples: &[Sample], period: f64) -> Vec<Sample> {
    let mut last = f64::NAN;
    let point = |&(time, mut value): &Sample| {
        while (value - last).abs() > period / 2.0 {
            value -= period * (value - last).signum();
        }
        if value.is_finite() {
            last = value;
        }
        (time, value)
    };
    samples.iter().map(point).collect()
}

/// When `value > limit` has been known to hold for that long, and when it no longer holds.
pub(super) fn alarm(samples: &[Sample], limit: f64, seconds: f64) -> Vec<(bool, f64)> {
    let mut changes = Vec::new();
    let mut held_for = 0.0;
    for (at, &(time, value)) in samples.iter().enumerate() {
        let is_raised = changes.len() % 2 == 1;
        match at.checked_sub(1).map(|at| samples[at]) {
            Some(before) if time - before.0 > STALE_AFTER => held_for = 0.0,
            Some(before) if before.1 > limit => held_for += time - before.0,
            _ => {}
        }
        match above(value, limit) {
            Some(true) if !is_raised && held_for >= seconds => changes.push((true, time)),
            Some(false) => {
                held_for = 0.0;
                changes.extend(is_raised.then_some((false, time)));
            }
            _ => {}
        }
    }
    changes
}
