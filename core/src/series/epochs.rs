//! The simulated time of a SimCES run's epochs.

use std::collections::BTreeMap;

use super::stamp::{FURTHEST, seconds_of};
use super::{Sample, Stamp, TimeUnit};
use crate::simulation::{EPOCH_TOPIC, payload_on};
use crate::wire::Message;

const MAX_EPOCHS: usize = 100_000;

/// When each epoch of one run begins and ends, in simulated time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Epochs(BTreeMap<i64, [f64; 2]>);

impl Epochs {
    /// The number, start and end that an `Epoch` message gives.
    pub(crate) fn read(message: &Message) -> Option<(i64, [f64; 2])> {
        let epoch = payload_on(EPOCH_TOPIC, message)?;
        let [start, end] = ["StartTime", "EndTime"].map(|key| seconds_of(epoch.get(key)?));
        let span = Some([start?, end?]).filter(|[start, end]| start < end)?;
        Some((epoch.get("EpochNumber")?.as_i64()?, span))
    }

    pub(crate) fn add(&mut self, (number, times): (i64, [f64; 2])) {
        self.0.insert(number, times);
        if self.0.len() > MAX_EPOCHS {
            self.0.pop_first();
        }
    }

    pub(crate) fn are_known(&self) -> bool {
        !self.0.is_empty()
    }

    /// The start of an epoch. One that was missed is reckoned from the nearest that was not.
    pub(crate) fn start_of(&self, number: f64) -> Option<f64> {
        let before = self.0.range(..=number as i64).next_back();
        let (&known, [start, end]) = before.or(self.0.first_key_value())?;
        let reckoned = start + (number - known as f64) * (end - start);
        (reckoned.abs() < FURTHEST).then_some(reckoned)
    }

    /// Turns a time that counts epochs into simulated time.
    pub(crate) fn place(&self, sample: &mut Sample<'_>) {
        if sample.unit == Some(TimeUnit::Epochs) {
            let start = sample
                .stamp
                .and_then(|number| self.start_of(number.seconds));
            sample.stamp = start.map(Stamp::at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_epoch_is_reckoned_from_a_known_one() {
        let mut epochs = Epochs::default();
        assert_eq!(epochs.start_of(3.0), None);
        let json = r#"{"EpochNumber":3,"StartTime":"1970-01-01T01:00:00Z","EndTime":"1970-01-01T01:15:00.000Z"}"#;
        epochs.add(Epochs::read(&Message::new(0.0, &["Epoch", json])).unwrap());
        assert_eq!(
            [1.0, 3.0, 4.0].map(|number| epochs.start_of(number).unwrap()),
            [1800.0, 3600.0, 4500.0]
        );
    }
}
