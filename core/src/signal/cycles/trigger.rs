//! Where a cycle begins.

use super::oddness::quantile;
use crate::series::Point;
use crate::signal::compile::Compiler;
use crate::signal::program::Operator;
use crate::signal::{FormulaError, Signal, Signals, SourceId};

/// A step of this many times a usual cycle's longest is a dropout, even if it is too short for its
/// sender to go stale.
const DROPOUT_STEPS: f64 = 10.0;
/// A signal with fewer samples in a cycle may be sent only when it changes.
const FEWEST_SAMPLES: f64 = 10.0;

/// It fires where its condition becomes true.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trigger {
    /// On a signal's quantities.
    pub condition: Condition,
    /// How far the signal must go back past the level before it can fire again. Without that, noise
    /// would fire it several times on each edge.
    pub hysteresis: f64,
    /// For how many seconds after firing it does not fire again.
    pub holdoff: f64,
}

/// What holds for a value, with the level that it is compared to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Condition {
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
    NotZero,
}

/// A sample at which the trigger has fired.
#[derive(Clone, Copy, Debug)]
pub(super) struct Onset {
    pub time: f64,
    /// How many samples came before it.
    pub number: usize,
    /// By how many seconds the level was crossed before that sample.
    pub lead: f64,
    /// There has been a gap since the onset before.
    pub follows_gap: bool,
    /// The seconds since the sample before.
    step: f64,
    /// The longest such step since the onset before.
    longest_step: f64,
}

/// Goes through a signal's points in order.
pub(super) struct Scan<'a> {
    trigger: &'a Trigger,
    /// There is none after a gap.
    previous: Option<Point>,
    is_armed: bool,
    fired_at: f64,
    has_gap: bool,
    samples: usize,
    longest_step: f64,
    /// How often the condition has become true without firing.
    pub ignored: usize,
}

impl Condition {
    /// The signal that a formula is a condition on, and that condition. A comparison keeps the
    /// values that it compares, so that noise can be told from a new cycle.
    pub fn of_formula(
        formula: &str,
        signals: &Signals,
        home: &SourceId,
    ) -> Result<(Signal, Self), FormulaError> {
        let whole = signals.compile(formula, home)?;
        let Some(comparison) = Compiler::new(signals, home).comparison(formula) else {
            return Ok((whole, Self::NotZero));
        };
        let condition = match comparison.operator {
            Operator::Greater => Self::Above,
            Operator::AtLeast => Self::AtLeast,
            Operator::Less => Self::Below,
            _ => Self::AtMost,
        };
        Ok((comparison.signal, condition(comparison.level)))
    }

    /// There is none for a condition that is only true or false.
    pub fn level(self) -> Option<f64> {
        match self {
            Self::Above(level) | Self::AtLeast(level) => Some(level),
            Self::Below(level) | Self::AtMost(level) => Some(level),
            Self::NotZero => None,
        }
    }

    /// How far a value is past the level, towards the side on which the condition holds.
    #[inline]
    pub(super) fn margin(self, value: f64) -> f64 {
        match self {
            Self::Above(level) | Self::AtLeast(level) => value - level,
            Self::Below(level) | Self::AtMost(level) => level - value,
            Self::NotZero => f64::from(value != 0.0),
        }
    }

    #[inline]
    pub(super) fn holds(self, value: f64) -> bool {
        match self {
            Self::AtLeast(_) | Self::AtMost(_) => self.margin(value) >= 0.0,
            _ => self.margin(value) > 0.0,
        }
    }
}

impl<'a> Scan<'a> {
    pub(super) fn new(trigger: &'a Trigger) -> Self {
        Self {
            trigger,
            previous: None,
            is_armed: false,
            fired_at: f64::NEG_INFINITY,
            has_gap: false,
            samples: 0,
            longest_step: 0.0,
            ignored: 0,
        }
    }

    /// Gives an onset if the trigger fires at that point. It does not at the first after a gap,
    /// since nobody knows when the condition became true.
    #[inline]
    pub(super) fn next(&mut self, point: Point) -> Option<Onset> {
        let condition = self.trigger.condition;
        self.samples += 1;
        if point.value.is_nan() {
            self.previous = None;
            self.has_gap = true;
            return None;
        }
        let previous = self.previous.replace(point);
        let step = previous.map_or(0.0, |it| point.time - it.time);
        self.longest_step = self.longest_step.max(step);
        if !condition.holds(point.value) {
            self.is_armed |= -condition.margin(point.value) >= self.trigger.hysteresis;
            return None;
        }
        let was_armed = std::mem::take(&mut self.is_armed);
        let previous = previous.filter(|it| !condition.holds(it.value))?;
        if !was_armed || point.time - self.fired_at <= self.trigger.holdoff {
            self.ignored += 1;
            return None;
        }
        self.fired_at = point.time;
        let [before, after] = [previous, point].map(|it| condition.margin(it.value));
        Some(Onset {
            time: point.time,
            number: self.samples - 1,
            lead: step * after / (after - before),
            follows_gap: std::mem::take(&mut self.has_gap),
            step,
            longest_step: std::mem::take(&mut self.longest_step),
        })
    }
}

/// Takes each dropout as a gap: it marks its cycle, and begins none.
pub(super) fn mark_dropouts(onsets: &mut Vec<Onset>) {
    let samples = onsets
        .windows(2)
        .map(|it| (it[1].number - it[0].number) as f64);
    if quantile(samples.collect(), 0.5).is_none_or(|it| it < FEWEST_SAMPLES) {
        return;
    }
    let steps = onsets.iter().map(|it| it.longest_step);
    let limit = DROPOUT_STEPS * quantile(steps.collect(), 0.5).unwrap_or(f64::INFINITY);
    let mut was_removed = false;
    onsets.retain_mut(|onset| {
        onset.follows_gap |= was_removed || onset.longest_step > limit;
        was_removed = onset.step > limit;
        !was_removed
    });
}
