//! Turns a batch into a span, once it is known how it follows the one before.

use super::Rules;
use super::batch::{Batch, ROUNDING, Spacing};
use super::dejitter::Dejitter;
use super::drift::Drift;
use super::steadiness::Steadiness;
use crate::series::pace::{LEAST_SILENCE, Steps};
use crate::series::{Arrival, Column, Span, SpanKind, Stamp};

/// A sender's clock is taken as right if its first message arrives within this range after its stamp.
const USUAL_DELAYS: std::ops::Range<f64> = -2.0..60.0;
/// A clock's first step is a jump only if it is longer, since its speed is not known yet.
const MAX_FIRST_STEP: f64 = 32.0 * 86_400.0;
/// A smaller step back of this computer's clock does not break a line.
const LEAST_SETBACK: f64 = 0.01;

/// What the messages around a batch have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Decision {
    pub is_stray: bool,
    pub has_jumped: bool,
    /// The sender's clock is aligned anew, with this offset.
    pub offset: Option<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct Placer {
    rules: Rules,
    /// How many of the stamps make a second.
    pub per_second: f64,
    latest: Option<Latest>,
    message_steps: Steps,
    message_period: f64,
    sample_steps: Steps,
    /// From the sender's own clock to the times that are shown, and from those to elapsed time.
    alignment: Option<Drift>,
    to_elapsed: Option<Drift>,
    /// Since when stamps that are taken as right have been far behind their arrivals.
    behind_since: Option<f64>,
    steadiness: Steadiness,
    dejitter: Dejitter,
}

/// The last sample that came in order.
#[derive(Clone, Debug)]
struct Latest {
    arrival: Arrival,
    stamp: Option<Stamp>,
    span: Span,
    time: f64,
}

/// A batch in order, whose samples have got their times.
struct Placed {
    arrival: Arrival,
    length: usize,
    /// The times of its first sample and of its last, and what turns those into elapsed time.
    first: f64,
    last: f64,
    offset: f64,
    /// Its last.
    stamp: Option<Stamp>,
    /// From the sample before, where the sender's own clock gives that.
    own_step: Option<f64>,
    /// As far as that clock has shown it.
    kind: SpanKind,
}

/// How the samples of a batch follow each other.
struct Cadence {
    step: Option<f64>,
    period: f64,
    stale_after: f64,
    /// The step from the batch before is that of its samples too, whatever their times say.
    is_dejittered: bool,
}

impl Cadence {
    /// What functions of time see of the step before the batch.
    fn first_step(&self, step: f64, is_steady: bool) -> f64 {
        let Some(even) = self.step else {
            return step.max(0.0);
        };
        let is_even = if self.is_dejittered {
            is_steady || step <= LEAST_SILENCE.max(2.0 * even)
        } else {
            step <= 0.0 || (step - even).abs() <= ROUNDING
        };
        if is_even { even } else { step }
    }
}

impl Placer {
    pub(super) fn new(rules: Rules) -> Self {
        Self {
            rules,
            per_second: 1.0,
            latest: None,
            message_steps: Steps::default(),
            message_period: 0.0,
            sample_steps: Steps::default(),
            alignment: None,
            to_elapsed: None,
            behind_since: None,
            steadiness: Steadiness::default(),
            dejitter: Dejitter::default(),
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.latest.is_some()
    }

    /// Whether its stamp is too far from the latest to be on the same clock.
    pub(super) fn is_off(&self, batch: &Batch<'_>) -> bool {
        let Some((latest, step)) = self.latest.as_ref().zip(self.stamp_step(batch)) else {
            return false;
        };
        self.is_jump(step, batch.arrival.elapsed() - latest.arrival.elapsed())
    }

    pub(super) fn is_continued_by(&self, batch: &Batch<'_>) -> bool {
        !self.is_off(batch) && self.stamp_step(batch).is_some_and(|step| step > 0.0)
    }

    pub(super) fn share_clock(&self, first: &Batch<'_>, second: &Batch<'_>) -> bool {
        let Some((a, b)) = first.stamps.last().zip(second.stamps.last()) else {
            return true;
        };
        let waited = second.arrival.elapsed() - first.arrival.elapsed();
        !self.is_jump(b.since(*a) / self.per_second, waited)
    }

    /// How long after its last sample's time on the sender's own clock a batch has come.
    pub(super) fn delay_of(&self, batch: &Batch<'_>, count: u64) -> f64 {
        let reference = match batch.stamps.last() {
            Some(stamp) if !self.rules.is_aligned => stamp.seconds / self.per_second,
            _ => batch.arrival.elapsed(),
        };
        reference - self.own_time(batch, count, batch.len() - 1)
    }

    /// `count` is that of the sender's samples by the batch's end. Returns the elapsed time of its
    /// first sample that is in order.
    pub(super) fn place(
        &mut self,
        batch: &Batch<'_>,
        count: u64,
        decision: Decision,
        out: &mut Column,
    ) -> Option<f64> {
        let late = self.late_samples(batch, decision);
        if late == 0 {
            return Some(self.place_in_order(batch, count, decision, out));
        }
        let after = (batch.len() - late) as u64;
        self.place_apart(&batch.part(0..late), count - after, decision, out);
        let rest = batch.part(late..batch.len());
        (after > 0).then(|| self.place_in_order(&rest, count, decision, out))
    }

    /// The same for a single value that goes by its arrival. It is the commonest kind, and has no
    /// clock of its own to follow.
    #[inline]
    pub(super) fn place_single(&mut self, batch: &Batch<'_>, out: &mut Column) {
        let arrival = batch.arrival;
        let mut has_jumped = false;
        if arrival.is_own_time
            && let Some(latest) = &self.latest
            && arrival.at < latest.time
        {
            if arrival.lag > 0.0 {
                return self.place_apart(batch, 0, Decision::default(), out);
            }
            has_jumped = true;
        }
        let since_message = self.follow_message(arrival, None, has_jumped);
        let cadence = self.cadence(1, None, since_message, arrival);
        out.times.push(arrival.at);
        out.values.extend(batch.values, batch.rows.clone());
        let placed = Placed {
            arrival,
            length: 1,
            first: arrival.at,
            last: arrival.at,
            offset: arrival.correction,
            stamp: None,
            own_step: None,
            kind: if has_jumped {
                SpanKind::AfterJump
            } else {
                SpanKind::Continues
            },
        };
        self.add_span(&placed, &cadence, out);
    }

    fn place_in_order(
        &mut self,
        batch: &Batch<'_>,
        count: u64,
        decision: Decision,
        out: &mut Column,
    ) -> f64 {
        let since_message =
            self.follow_message(batch.arrival, self.stamp_step(batch), decision.has_jumped);
        let has_moved = self.align(batch, count, decision);
        let cadence = self.cadence(
            batch.len(),
            batch.spacing(self.per_second),
            since_message,
            batch.arrival,
        );
        let start = out.times.len();
        self.put_times(batch, count, cadence.step, &mut out.times);
        out.values.extend(batch.values, batch.rows.clone());
        let first = out.times[start];
        let last = out.times[out.times.len() - 1];
        let kind = if decision.has_jumped {
            SpanKind::AfterJump
        } else if has_moved {
            SpanKind::AfterGap
        } else {
            SpanKind::Continues
        };
        let placed = Placed {
            arrival: batch.arrival,
            length: batch.len(),
            first,
            last,
            offset: self.offset_to_elapsed(batch.arrival, first, last, decision),
            stamp: batch.stamps.last().copied(),
            own_step: self.own_step(batch, first),
            kind,
        };
        self.add_span(&placed, &cadence, out);
        first + placed.offset
    }

    #[inline(always)]
    fn add_span(&mut self, placed: &Placed, cadence: &Cadence, out: &mut Column) {
        let mut span = Span {
            length: placed.length,
            kind: SpanKind::Continues,
            message: placed.arrival.number as u32,
            offset: placed.offset,
            arrived_at: placed.arrival.at,
            first_step: 0.0,
            step: cadence.step,
            period: cadence.period,
            stale_after: cadence.stale_after,
        };
        if self.rules.holds {
            span.stale_after = f64::INFINITY;
        }
        if let Some(latest) = &self.latest {
            let elapsed = (placed.first + span.offset) - (latest.time + latest.span.offset);
            let step = placed.own_step.unwrap_or(elapsed);
            let setting = (latest.arrival.setback() - placed.arrival.setback()).abs();
            let was_set = self.is_on_arrival_clock() && setting > LEAST_SETBACK;
            span.kind = placed.kind;
            if span.kind == SpanKind::Continues && (was_set || step > latest.span.stale_after) {
                span.kind = SpanKind::AfterGap;
            }
            span.first_step = if span.follows_gap() {
                elapsed.max(0.0)
            } else {
                let is_sampled =
                    self.rules.rate.is_some() && !self.rules.is_stamped && !self.rules.is_batched;
                cadence.first_step(step, is_sampled || latest.span.stale_after.is_finite())
            };
        }
        out.spans.push(span);
        self.latest = Some(Latest {
            arrival: placed.arrival,
            stamp: placed.stamp,
            span,
            time: placed.last,
        });
    }

    /// From the latest sample to a batch's first, where the sender's own clock gives that.
    fn own_step(&self, batch: &Batch<'_>, first: f64) -> Option<f64> {
        if let Some(rate) = self.rules.counting_rate {
            return Some(1.0 / rate);
        }
        let latest = self.latest.as_ref()?;
        let stamp = latest.stamp?;
        Some(if batch.stamps.len() == batch.len() {
            batch.stamps[0].since(stamp) / self.per_second
        } else {
            first - latest.time
        })
    }

    fn is_jump(&self, step: f64, waited: f64) -> bool {
        let tolerance = (4.0 * self.message_period).max(LEAST_SILENCE);
        let longest = if self.rules.is_simulated {
            f64::INFINITY
        } else if self.message_period == 0.0 {
            MAX_FIRST_STEP
        } else {
            waited + tolerance
        };
        step < -tolerance || step > longest
    }

    fn is_on_arrival_clock(&self) -> bool {
        !self.rules.is_stamped || self.rules.is_aligned
    }

    /// From the latest stamp to the batch's last.
    fn stamp_step(&self, batch: &Batch<'_>) -> Option<f64> {
        Some(batch.stamps.last()?.since(self.latest.as_ref()?.stamp?) / self.per_second)
    }

    /// How many of its first samples belong before the latest one.
    fn late_samples(&self, batch: &Batch<'_>, decision: Decision) -> usize {
        let Some(latest) = self.latest.as_ref().and_then(|it| it.stamp) else {
            return 0;
        };
        if decision.is_stray {
            return batch.len();
        } else if decision.has_jumped || self.rules.counting_rate.is_some() {
            return 0;
        }
        match batch.stamps.partition_point(|it| it.since(latest) < 0.0) {
            all if all == batch.stamps.len() => batch.len(),
            // Many senders stamp a batch by when they send it, so that batches overlap a little.
            few if batch.spacing(1.0).is_some_and(|it| it.is_even) && 4 * few < batch.len() => 0,
            late => late,
        }
    }

    /// For samples that are drawn, but that nothing follows from.
    fn place_apart(&self, batch: &Batch<'_>, count: u64, decision: Decision, out: &mut Column) {
        let Some(latest) = &self.latest else { return };
        let age = -self.stamp_step(batch).unwrap_or(0.0);
        let is_wild = decision.is_stray && !(0.0..USUAL_DELAYS.end).contains(&age);
        let mut span = Span {
            length: batch.len(),
            kind: SpanKind::Late,
            message: batch.arrival.number as u32,
            arrived_at: batch.arrival.at,
            ..latest.span
        };
        if is_wild && self.rules.is_aligned {
            out.times
                .extend(batch.rows.clone().map(|_| batch.arrival.at));
        } else {
            self.put_times(batch, count, latest.span.step, &mut out.times);
        }
        if is_wild && !self.rules.is_aligned {
            span.kind = SpanKind::Stray;
            span.offset = batch.arrival.elapsed() - out.times[out.times.len() - 1];
        }
        out.values.extend(batch.values, batch.rows.clone());
        out.spans.push(span);
    }

    /// Learns the sender's pace. Gives the time since the message before, unless a gap lies between.
    #[inline(always)]
    fn follow_message(
        &mut self,
        arrival: Arrival,
        stamp_step: Option<f64>,
        has_jumped: bool,
    ) -> Option<f64> {
        let latest = self.latest.as_ref()?;
        let waited = arrival.elapsed() - latest.arrival.elapsed();
        let step = stamp_step.unwrap_or(waited);
        if step > 0.0 {
            self.message_period = self.message_steps.add(step);
        }
        let stale_after = self.steadiness.stale_after();
        let step = if has_jumped { waited } else { step };
        self.steadiness.add(step.max(0.0));
        let longest = match stale_after {
            f64::INFINITY if self.rules.is_batched => 3.0 * self.message_period,
            f64::INFINITY => LEAST_SILENCE,
            stale_after => stale_after,
        };
        if has_jumped || step > longest {
            self.dejitter
                .pause(if stale_after.is_finite() { step } else { 0.0 });
            return None;
        }
        Some(step.max(0.0))
    }

    /// Returns whether the times that are shown have moved, so that the line breaks.
    fn align(&mut self, batch: &Batch<'_>, count: u64, decision: Decision) -> bool {
        let now = batch.arrival.elapsed();
        let first = self.own_time(batch, count, 0);
        if let Some(offset) = decision.offset {
            self.alignment = Some(Drift::new(offset, first, now));
            return true;
        }
        let last = self.own_time(batch, count, batch.len() - 1);
        let delay = self.delay_of(batch, count);
        let alignment = self.alignment.as_mut();
        alignment.is_some_and(|it| it.follow(first, last, delay, now))
    }

    #[inline(always)]
    fn cadence(
        &mut self,
        samples: usize,
        spacing: Option<Spacing>,
        since_message: Option<f64>,
        arrival: Arrival,
    ) -> Cadence {
        let may_be_bunched = !self.rules.is_stamped && !arrival.is_own_time;
        let dejittered = since_message.map(|it| self.dejitter.add(it, samples, may_be_bunched));
        let known_period = self
            .latest
            .as_ref()
            .map_or(f64::INFINITY, |it| it.span.period);
        let mut cadence = Cadence {
            step: dejittered,
            period: self.dejitter.mean().unwrap_or(known_period),
            stale_after: self.steadiness.stale_after(),
            is_dejittered: true,
        };
        if self.steadiness.stale_after().is_infinite() && since_message.is_none() {
            cadence.period = known_period.max(self.message_period / samples as f64);
        }
        let mut longest_step = None;
        if let Some(spacing) = spacing {
            cadence.step = self.even_step(&spacing);
            cadence.is_dejittered = spacing.repeats;
            if spacing.is_even {
                cadence.period = spacing.mean;
                longest_step = Some(self.sample_steps.add(spacing.longest));
            }
        }
        if let Some(rate) = self.rules.rate {
            cadence.step = Some(1.0 / rate);
            cadence.period = 1.0 / rate;
            cadence.is_dejittered = true;
            if self.rules.counting_rate.is_some() && samples > 1 {
                longest_step = Some(1.0 / rate);
            }
        }
        if let Some(step) = longest_step {
            // Half a batch, so that a lost one is a gap and the jitter of its stamps is none.
            cadence.stale_after = (2.5 * step).max(cadence.period * samples as f64 / 2.0);
        }
        cadence
    }

    fn even_step(&self, spacing: &Spacing) -> Option<f64> {
        if spacing.repeats {
            Some(self.dejitter.mean().unwrap_or(spacing.mean))
        } else if spacing.is_exact {
            Some(spacing.mean)
        } else {
            None
        }
    }

    /// A sample's time on the sender's own clock, or else its message's.
    fn own_time(&self, batch: &Batch<'_>, count: u64, index: usize) -> f64 {
        if let Some(rate) = self.rules.counting_rate {
            return (count - batch.len() as u64 + index as u64) as f64 / rate;
        }
        match batch.stamps.get(index).or(batch.stamps.first()) {
            Some(stamp) => stamp.seconds / self.per_second,
            None => batch.arrival.at,
        }
    }

    fn put_times(&self, batch: &Batch<'_>, count: u64, step: Option<f64>, times: &mut Vec<f64>) {
        let start = times.len();
        if let Some(rate) = self.rules.counting_rate {
            let first = (count - batch.len() as u64) as f64;
            let step = rate.recip();
            let indexes = 0..batch.len() as i32;
            times.extend(indexes.map(|index| (first + f64::from(index)) * step));
        } else if batch.stamps.len() == batch.len() {
            times.extend(batch.stamps.iter().map(|it| it.seconds / self.per_second));
        } else {
            // A batch with neither times nor a rate is spread over the time since the last message.
            let last = self.own_time(batch, count, 0);
            let room = self
                .latest
                .as_ref()
                .map_or(0.0, |it| last - self.message_time(it));
            let step = step.unwrap_or(0.0).min(room.max(0.0) / batch.len() as f64);
            times.extend(
                (0..batch.len())
                    .rev()
                    .map(|later| last - later as f64 * step),
            );
        }
        if let Some(alignment) = &self.alignment {
            let correction = if self.is_on_arrival_clock() {
                batch.arrival.correction
            } else {
                0.0
            };
            for time in &mut times[start..] {
                *time += alignment.offset_at(*time) - correction;
            }
        }
    }

    fn message_time(&self, latest: &Latest) -> f64 {
        let stamp = latest.stamp.map(|it| it.seconds / self.per_second);
        stamp.unwrap_or(latest.arrival.at)
    }

    /// Whether the stamps are this computer's time of day. A clock that has jumped away from that is
    /// wrong, and no later delay is taken for a late delivery.
    fn has_right_clock(&mut self, arrival: Arrival, stamp: f64, decision: Decision) -> bool {
        let delay = arrival.at - stamp;
        let Some(latest) = &self.latest else {
            return USUAL_DELAYS.contains(&delay);
        };
        let was_set = (latest.arrival.correction - arrival.correction).abs() > LEAST_SILENCE;
        if decision.has_jumped || was_set {
            self.behind_since = None;
            return delay.abs() <= LEAST_SILENCE;
        }
        // After a long stall, the backlog comes at once.
        self.behind_since =
            (delay > USUAL_DELAYS.end).then(|| self.behind_since.unwrap_or(arrival.elapsed()));
        let stays_behind = self
            .behind_since
            .is_some_and(|it| arrival.elapsed() - it > LEAST_SILENCE);
        self.to_elapsed.is_none() && delay >= USUAL_DELAYS.start && !stays_behind
    }

    /// `first` and `last` are the times that a batch is shown at.
    fn offset_to_elapsed(
        &mut self,
        arrival: Arrival,
        first: f64,
        last: f64,
        decision: Decision,
    ) -> f64 {
        let now = arrival.elapsed();
        if self.rules.is_simulated {
            return now - last;
        } else if self.is_on_arrival_clock() || self.has_right_clock(arrival, last, decision) {
            self.to_elapsed = None;
            return arrival.correction;
        }
        self.to_elapsed.take_if(|_| decision.has_jumped);
        let drift = self
            .to_elapsed
            .get_or_insert(Drift::new(now - last, first, now));
        drift.follow(first, last, now - last, now);
        drift.offset_at(first)
    }
}
