//! Gives one sender's samples their final times, and says how they follow each other.
//!
//! Where a message alone does not show that, it is held until later ones do, for 2 s at most. What
//! comes out depends on the messages only, and never on when they are handed in.

mod batch;
mod dejitter;
mod drift;
mod lateness;
mod placing;
mod steadiness;
#[cfg(test)]
mod tests;
mod unit;

use std::collections::VecDeque;

pub(crate) use batch::Batch;
use batch::HeldBatch;
use lateness::Lateness;
use placing::{Decision, Placer};
pub(crate) use steadiness::Steadiness;
use unit::UnitGuess;

use super::pace::LEAST_SILENCE;
use super::{Column, Field, TimeUnit};

/// For how long a message waits for the next, to tell a late one from a jump, or a loss from a stall.
const HOLD_SECONDS: f64 = LEAST_SILENCE;
/// For how long a clock's first messages wait for the least delayed of them.
const SETTLING_SECONDS: f64 = 1.0;
/// A batch that comes this much late, and half its own length, may follow a lost one.
const LEAST_LOSS_SECONDS: f64 = 0.02;
/// By this share a sender's rate may be slower than it is said to be.
const SLOWEST_DRIFT: f64 = 0.03;

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    rules: Rules,
    unit: UnitGuess,
    held: VecDeque<HeldBatch>,
    /// When the first of those goes on with what is known by then, in elapsed time.
    deadline: Option<f64>,
    /// How many samples have come.
    count: u64,
    /// The least recent delay of counted batches.
    least_delay: f64,
    /// The batches up to this count are known to follow no loss.
    unbroken_until: u64,
    placer: Placer,
    lateness: Lateness,
}

/// How a field's samples are timed.
#[derive(Clone, Copy, Debug)]
struct Rules {
    is_stamped: bool,
    is_aligned: bool,
    is_batched: bool,
    is_simulated: bool,
    /// Its batches have only a rate, so the count of its samples is its clock.
    counting_rate: Option<f64>,
    rate: Option<f64>,
    holds: bool,
}

/// What has come after a message.
struct Outlook<'a> {
    later: &'a VecDeque<HeldBatch>,
    waited: f64,
}

impl Timeline {
    pub(crate) fn new(field: &Field) -> Self {
        let timing = &field.timing;
        let is_simulated = timing.unit == Some(TimeUnit::Epochs);
        let is_batched = field.pointer.unrolls();
        let is_counted = is_batched && !timing.has_own_times();
        let rules = Rules {
            is_stamped: timing.stamp.is_some(),
            is_aligned: timing.aligned && timing.stamp.is_some(),
            is_batched,
            is_simulated,
            counting_rate: if is_counted {
                timing.valid_rate()
            } else {
                None
            },
            rate: timing.valid_rate(),
            holds: field.hold || is_simulated,
        };
        Self {
            rules,
            unit: UnitGuess::default(),
            held: VecDeque::new(),
            deadline: None,
            count: 0,
            least_delay: 0.0,
            unbroken_until: 0,
            placer: Placer::new(rules),
            lateness: Lateness::default(),
        }
    }

    /// For how long after their times samples are waited for.
    pub(crate) fn allowed_lateness(&self) -> f64 {
        if self.rules.is_stamped || self.rules.is_batched {
            self.lateness.longest() + LEAST_SILENCE
        } else {
            0.0
        }
    }

    /// When [`Timeline::release`] is due, if it holds any message.
    pub(crate) fn deadline(&self) -> Option<f64> {
        self.deadline
    }

    /// The arrival of the first message that it holds.
    pub(crate) fn oldest_held(&self) -> Option<f64> {
        Some(self.held.front()?.batch().arrival.at)
    }

    /// The unit that the stamps' speed has suggested.
    pub(crate) fn guessed_unit(&self) -> Option<TimeUnit> {
        self.unit.unit
    }

    /// It cannot if the message lacks the field's stamp.
    pub(crate) fn can_time(&self, batch: &Batch<'_>) -> bool {
        !self.rules.is_stamped || !batch.stamps.is_empty()
    }

    #[inline]
    pub(crate) fn add(&mut self, batch: &Batch<'_>, out: &mut Column) {
        if !self.rules.is_stamped && !self.rules.is_batched && !self.rules.is_simulated {
            self.placer.place_single(batch, out);
        } else {
            self.add_timed(batch, out);
        }
    }

    fn add_timed(&mut self, batch: &Batch<'_>, out: &mut Column) {
        if batch.stamps.len() < 2 {
            return self.add_part(batch, out);
        }
        for part in batch.unbroken_parts() {
            match part.sorted() {
                Some(sorted) => self.add_part(&sorted.batch(), out),
                None => self.add_part(&part, out),
            }
        }
    }

    /// Passes on the held messages that need wait no longer at that elapsed time.
    pub(crate) fn release(&mut self, now: f64, out: &mut Column) {
        self.deadline = None;
        let mut later = std::mem::take(&mut self.held);
        while let Some(first) = later.pop_front() {
            if !self.try_placing(&first.batch(), first.count, &later, now, out) {
                later.push_front(first);
                break;
            }
        }
        self.held = later;
    }

    fn add_part(&mut self, batch: &Batch<'_>, out: &mut Column) {
        let now = batch.arrival.elapsed();
        self.count += batch.len() as u64;
        self.unit.add(batch);
        if !self.held.is_empty() {
            self.held.push_back(batch.hold(self.count));
            self.release(now, out);
        } else if !self.try_placing(batch, self.count, &VecDeque::new(), now, out) {
            self.held.push_back(batch.hold(self.count));
        }
    }

    /// Returns whether the batch has been placed. If not, the deadline is set.
    fn try_placing(
        &mut self,
        batch: &Batch<'_>,
        count: u64,
        later: &VecDeque<HeldBatch>,
        now: f64,
        out: &mut Column,
    ) -> bool {
        let arrived = batch.arrival.elapsed();
        let outlook = Outlook {
            later,
            waited: now - arrived,
        };
        self.placer.per_second = self.unit.per_second();
        match self.decide(batch, count, &outlook) {
            Ok(decision) => {
                if let Some(first) = self.placer.place(batch, count, decision, out) {
                    self.lateness.add(arrived - first, arrived);
                }
                true
            }
            Err(Wait(seconds)) => {
                self.deadline = Some(arrived + seconds);
                false
            }
        }
    }

    fn decide(
        &mut self,
        batch: &Batch<'_>,
        count: u64,
        outlook: &Outlook<'_>,
    ) -> Result<Decision, Wait> {
        if self.unit.is_open() && !self.placer.has_begun() {
            outlook.wait(HOLD_SECONDS)?;
        }
        let mut decision = Decision::default();
        if self.placer.is_off(batch) {
            match outlook.later.front() {
                Some(next) => decision.is_stray = self.placer.is_continued_by(&next.batch()),
                None => outlook.wait(HOLD_SECONDS)?,
            }
            decision.has_jumped = !decision.is_stray;
        }
        let is_moved = self.rules.is_aligned || self.rules.counting_rate.is_some();
        if !is_moved || decision.is_stray {
            return Ok(decision);
        }
        if decision.has_jumped || !self.placer.has_begun() {
            outlook.wait(SETTLING_SECONDS)?;
        } else if !self.follows_loss(batch, count, outlook)? {
            return Ok(decision);
        }
        decision.offset = Some(self.settle(batch, count, outlook));
        Ok(decision)
    }

    /// A counted batch that comes late follows a loss, unless a later one is on time again.
    fn follows_loss(
        &mut self,
        batch: &Batch<'_>,
        count: u64,
        outlook: &Outlook<'_>,
    ) -> Result<bool, Wait> {
        let Some(rate) = self.rules.counting_rate else {
            return Ok(false);
        };
        let seconds = batch.len() as f64 / rate;
        let usual = self.least_delay + SLOWEST_DRIFT * seconds;
        let is_on_time = |delay: f64| delay <= usual + LEAST_LOSS_SECONDS.max(seconds / 2.0);
        let delay = self.placer.delay_of(batch, count);
        if is_on_time(delay) {
            self.least_delay = usual.min(delay);
        } else if let Some(newest) = outlook.later.back()
            && is_on_time(self.placer.delay_of(&newest.batch(), newest.count))
        {
            self.unbroken_until = newest.count;
        } else if count > self.unbroken_until {
            outlook.wait(HOLD_SECONDS)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// The least delay of a batch and of those that follow it on the same clock.
    fn settle(&mut self, batch: &Batch<'_>, count: u64, outlook: &Outlook<'_>) -> f64 {
        self.least_delay = self.placer.delay_of(batch, count);
        let mut previous = batch.clone();
        for later in outlook.later {
            let next = later.batch();
            if !self.placer.share_clock(&previous, &next) {
                break;
            }
            let delay = self.placer.delay_of(&next, later.count);
            if delay < self.least_delay {
                self.least_delay = delay;
                self.unbroken_until = later.count;
            }
            previous = next;
        }
        self.least_delay
    }
}

/// A message is to be held until that many seconds after its arrival.
struct Wait(f64);

impl Outlook<'_> {
    fn wait(&self, seconds: f64) -> Result<(), Wait> {
        // Rounding must not leave a message waiting at its own deadline.
        if self.waited >= seconds - 1e-5 {
            Ok(())
        } else {
            Err(Wait(seconds))
        }
    }
}
