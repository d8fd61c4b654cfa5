//! Guesses what a small whole number counts, from how fast it advances beside the arrivals.

use super::batch::Batch;
use crate::series::TimeUnit;

/// The guess is final once the arrivals span this long.
pub(super) const SURE_SECONDS: f64 = 1.0;
/// Over a shorter span, bunching would decide.
const LEAST_SECONDS: f64 = 0.05;
/// By this factor a clock may seem faster or slower than its unit says.
const LEEWAY: f64 = 5.0;

#[derive(Clone, Debug, Default)]
pub(super) struct UnitGuess {
    /// The first stamp, and its elapsed time.
    first: Option<(f64, f64)>,
    is_sure: bool,
    /// There is none for seconds.
    pub unit: Option<TimeUnit>,
}

impl UnitGuess {
    /// How many of its stamps make a second.
    pub(super) fn per_second(&self) -> f64 {
        self.unit.map_or(1.0, TimeUnit::per_second)
    }

    /// Whether later messages may still change how that one is read.
    pub(super) fn is_open(&self) -> bool {
        self.first.is_some() && !self.is_sure
    }

    pub(super) fn add(&mut self, batch: &Batch<'_>) {
        let Some(stamp) = batch.stamps.last().filter(|it| it.has_unknown_unit) else {
            return;
        };
        let now = batch.arrival.elapsed();
        self.first.take_if(|(first, _)| stamp.seconds < *first);
        let (first, since) = *self.first.get_or_insert((stamp.seconds, now));
        if self.is_sure || now - since < LEAST_SECONDS {
            return;
        }
        let speed = (stamp.seconds - first) / (now - since);
        let fits = |unit: &TimeUnit| (1.0 / LEEWAY..LEEWAY).contains(&(speed / unit.per_second()));
        let units = [
            TimeUnit::Milliseconds,
            TimeUnit::Microseconds,
            TimeUnit::Nanoseconds,
        ];
        self.unit = units.into_iter().find(fits);
        self.is_sure = now - since >= SURE_SECONDS;
    }
}
