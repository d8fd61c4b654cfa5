//! How far a sender's clock is from the broker's.

use std::collections::VecDeque;

use crate::Value;
use crate::series::seconds_of;

/// A clock that is further off than this is wrong.
pub(crate) const TOLERATED_SECONDS: f64 = 2.0;
/// Samples decide once there are this many, over this long.
const LEAST_SAMPLES: usize = 3;
const WINDOW_SECONDS: f64 = 10.0;
/// Offsets that differ by less are the same.
const NOISE_SECONDS: f64 = 0.5;
/// MADS dates a start-up and a shutdown this much early.
const EARLY_SECONDS: f64 = 0.5;
/// Time zones differ by multiples of this.
const ZONE_SECONDS: f64 = 900.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct SenderClock {
    /// Its clock less the broker's.
    pub offset: Option<f64>,
    /// Its events give a time, which no replay and no queue of data can distort.
    has_timed_events: bool,
    /// When each sample came, and the offset that it suggests. A delay makes that lower.
    samples: VecDeque<(f64, f64)>,
}

impl SenderClock {
    pub(crate) fn note_event(&mut self, offset: f64) {
        self.offset = Some(offset);
        self.has_timed_events = true;
    }

    /// Whether a sample could change what is known.
    pub(crate) fn needs_samples(&self) -> bool {
        !self.has_timed_events || self.offset.is_none_or(|it| it.abs() > TOLERATED_SECONDS)
    }

    /// Takes the offset of a stamp that it has made itself.
    pub(crate) fn note_sample(&mut self, offset: f64, at: f64) {
        let samples = &mut self.samples;
        samples.push_back((at, offset));
        while samples.len() > LEAST_SAMPLES && at - samples[1].0 >= WINDOW_SECONDS {
            samples.pop_front();
        }
        let offsets = || samples.iter().map(|(_, offset)| *offset);
        let best = offsets().fold(f64::NEG_INFINITY, f64::max);
        // Old stamps cannot agree with the present by chance, so that shows a mended clock.
        let is_right = best.abs() <= TOLERATED_SECONDS;
        // A wrong clock gives one offset. A replay at another speed, or a backlog, does not.
        let agreeing = offsets().filter(|it| best - it <= 1.0).count();
        let is_wrong = !self.has_timed_events
            && samples.len() >= LEAST_SAMPLES
            && at - samples[0].0 >= WINDOW_SECONDS
            && 2 * agreeing > samples.len();
        let is_news = self
            .offset
            .is_none_or(|it| (it - best).abs() > NOISE_SECONDS);
        if (is_right || is_wrong) && is_news && self.needs_samples() {
            self.offset = Some(best);
        }
    }

    /// The broker's own clock has been set.
    pub(crate) fn forget(&mut self) {
        self.offset = None;
        self.samples.clear();
    }
}

/// What an `agent_event` says of its sender's clock.
pub(crate) fn offset_of_event(event: &Value, arrived_at: f64) -> Option<f64> {
    let measured = event.get("timecode_offset").and_then(Value::as_point);
    let Some(offset) = offset_of_stamp(event, arrived_at) else {
        // It compares local times of day, the other way round.
        return measured.map(|it| ZONE_SECONDS * (it / ZONE_SECONDS).round() - it);
    };
    let kind = event.get("event").and_then(Value::as_str);
    let is_early = measured.is_some() && matches!(kind, Some("startup" | "shutdown"));
    Some(if is_early {
        offset + EARLY_SECONDS
    } else {
        offset
    })
}

/// There is none for a stamp that is no date, such as the time since a board started.
pub(crate) fn offset_of_stamp(payload: &Value, arrived_at: f64) -> Option<f64> {
    let stamp = payload.get("timestamp")?;
    let seconds = seconds_of(stamp)?;
    let is_date = stamp.get("$date").is_some() || seconds >= 1e9;
    is_date.then_some(seconds - arrived_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The offset after a sample in each of 30 seconds.
    fn after(event: Option<f64>, offset_at: impl Fn(f64) -> f64) -> Option<f64> {
        let mut clock = SenderClock::default();
        event.into_iter().for_each(|it| clock.note_event(it));
        for second in (0..30).map(f64::from) {
            clock.note_sample(offset_at(second), second);
        }
        clock.offset
    }

    #[test]
    fn the_least_delay_counts_and_only_a_constant_offset_is_a_clock() {
        assert_eq!(after(None, |_| -40.0), Some(-40.0));
        assert_eq!(
            after(None, |t| if t % 5.0 == 0.0 { -8.0 } else { 40.0 }),
            Some(40.0)
        );
        assert_eq!(
            after(None, |t| if t < 5.0 { -40.0 } else { 0.0 }),
            Some(0.0)
        );
        assert_eq!(after(None, |t| -9e4 + 2.0 * t), None);
        assert_eq!(after(None, |t| -t), Some(-2.0));
    }

    #[test]
    fn events_outweigh_old_stamps_but_not_stamps_of_the_present() {
        assert_eq!(after(Some(0.1), |_| -9e4), Some(0.1));
        assert_eq!(after(Some(-40.0), |_| -40.3), Some(-40.0));
        assert_eq!(
            after(Some(-40.0), |t| if t < 28.0 { -40.0 } else { 0.0 }),
            Some(0.0)
        );
    }

    #[test]
    fn an_event_gives_its_stamp_or_else_its_own_measurement_without_the_zone() {
        for (event, offset) in [
            (
                r#"{"timestamp": {"$date": "2001-09-09T03:46:00+0200"}}"#,
                Some(-40.0),
            ),
            (
                r#"{"timestamp": {"$date": 999999999500}, "event": "startup", "timecode_offset": 0}"#,
                Some(0.0),
            ),
            (r#"{"timecode_offset": 3640.0}"#, Some(-40.0)),
            (r#"{"timestamp": 12.5}"#, None),
        ] {
            let event = crate::wire::parse_json(event.as_bytes()).unwrap();
            assert_eq!(offset_of_event(&event, 1e9), offset);
        }
    }
}
