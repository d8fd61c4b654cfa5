//! SimCES simulations: how a run is announced and ends, and the simulated time of its epochs.

use std::collections::BTreeMap;

use crate::Value;
use crate::series::{Sample, TimeUnit, seconds_of};
use crate::wire::{self, Message};

/// The exchange on which runs are announced, unless a platform has chosen another name.
pub const MANAGEMENT_EXCHANGE: &str = "procem-management";
pub(crate) const RUN_PREFIX: &str = "procem.";
pub(crate) const STATE_TOPIC: &str = "SimState";
pub(crate) const EPOCH_TOPIC: &str = "Epoch";
const START_TOPIC: &str = "Start";
/// A larger message is none of these, and is not worth decoding unasked.
const MAX_BYTES: usize = 1 << 20;
const MAX_EPOCHS: usize = 100_000;
const MAX_NAME_CHARS: usize = 255;

/// A run, as its `Start` message announced it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// When the announcement arrived.
    pub announced_at: f64,
    /// Its name, or else its id.
    pub name: String,
    /// The name of its own exchange.
    pub exchange: String,
}

/// When each epoch of one run begins and ends, in simulated time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Epochs(BTreeMap<i64, [f64; 2]>);

impl Run {
    /// The exchange that a user means by a simulation id, or by the exchange's own name.
    pub fn exchange_of(id_or_name: &str) -> String {
        match id_or_name.trim() {
            id if id.parse::<jiff::Timestamp>().is_ok() => {
                format!(
                    "{RUN_PREFIX}{}",
                    id.replace(['-', ':', 'Z'], "").replace(['T', '.'], "-")
                )
            }
            name => name.to_owned(),
        }
    }

    pub(crate) fn of(message: &Message) -> Option<Self> {
        let start: Value = payload_on(START_TOPIC, message)?;
        let text = |key: &str| {
            Some(String::from_iter(
                start.get(key)?.as_str()?.chars().take(MAX_NAME_CHARS + 1),
            ))
        };
        let exchange: String =
            text("SimulationSpecificExchange").filter(|name| !name.is_empty())?;
        Some(Self {
            announced_at: message.received_at(),
            name: (text("SimulationName").or_else(|| text("SimulationId")))
                .unwrap_or_else(|| exchange.clone()),
            exchange,
        })
    }
}

pub(crate) fn is_end_of_run(message: &Message) -> bool {
    payload_on(STATE_TOPIC, message)
        .is_some_and(|state| state.get("SimulationState") == Some(&"stopped".into()))
}

fn payload_on(topic: &str, message: &Message) -> Option<Value> {
    let is_meant: bool = message.topic() == topic.as_bytes() && message.size() <= MAX_BYTES;
    is_meant.then(|| wire::decode(message).payload.ok())?
}

impl Epochs {
    /// The number, start and end that an `Epoch` message gives.
    pub fn read(message: &Message) -> Option<(i64, [f64; 2])> {
        let epoch: Value = payload_on(EPOCH_TOPIC, message)?;
        let [start, end] = ["StartTime", "EndTime"].map(|key| seconds_of(epoch.get(key)?));
        Some((epoch.get("EpochNumber")?.as_i64()?, [start?, end?]))
    }

    pub fn add(&mut self, (number, times): (i64, [f64; 2])) {
        self.0.insert(number, times);
        if self.0.len() > MAX_EPOCHS {
            self.0.pop_first();
        }
    }

    /// The start of an epoch. One that was missed is reckoned from the nearest that was not. With
    /// none at all, it is the number itself.
    pub fn start_of(&self, number: f64) -> f64 {
        let known = self
            .0
            .range(..=number as i64)
            .next_back()
            .or(self.0.first_key_value());
        let reckoned =
            known.map(|(&known, [start, end])| start + (number - known as f64) * (end - start));
        reckoned
            .filter(|time| time.abs() < crate::series::FURTHEST)
            .unwrap_or(number)
    }

    /// Turns the times that count epochs into simulated time.
    pub fn place(&self, samples: &mut [Sample<'_>]) {
        for sample in samples
            .iter_mut()
            .filter(|sample| sample.unit == Some(TimeUnit::Epochs))
        {
            sample.time = self.start_of(sample.time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_gives_its_exchange_and_a_name_stays() {
        assert_eq!(
            Run::exchange_of(" 2027-11-02T08:00:59.007Z"),
            "procem.20271102-080059-007"
        );
        assert_eq!(Run::exchange_of("my-run.Z"), "my-run.Z");
    }

    #[test]
    fn a_missed_epoch_is_reckoned_from_a_known_one() {
        let mut epochs = Epochs::default();
        assert_eq!(epochs.start_of(3.0), 3.0);
        let json = r#"{"EpochNumber":3,"StartTime":"1970-01-01T01:00:00Z","EndTime":"1970-01-01T01:15:00.000Z"}"#;
        epochs.add(Epochs::read(&Message::new(0.0, &["Epoch", json])).unwrap());
        assert_eq!(
            [1.0, 3.0, 4.0].map(|number| epochs.start_of(number)),
            [1800.0, 3600.0, 4500.0]
        );
    }
}
