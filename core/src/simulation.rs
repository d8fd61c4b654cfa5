//! SimCES simulations: how a run is announced and ends.

use crate::Value;
use crate::wire::{self, Message};

/// The exchange on which runs are announced, unless a platform has chosen another name.
pub const MANAGEMENT_EXCHANGE: &str = "procem-management";
pub(crate) const RUN_PREFIX: &str = "procem.";
pub(crate) const STATE_TOPIC: &str = "SimState";
pub(crate) const EPOCH_TOPIC: &str = "Epoch";
const START_TOPIC: &str = "Start";
/// A larger message is not decoded: announcements, states and epochs are all small.
const MAX_BYTES: usize = 1 << 20;
const MAX_NAME_CHARS: usize = 255;

/// A run, as its `Start` message announced it.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// When the announcement arrived.
    pub announced_at: f64,
    /// Its name, or else its id.
    pub name: String,
    /// The name of its own exchange.
    pub exchange: String,
}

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
        let start = payload_on(START_TOPIC, message)?;
        let text = |key: &str| {
            Some(String::from_iter(
                start.get(key)?.as_str()?.chars().take(MAX_NAME_CHARS + 1),
            ))
        };
        let exchange = text("SimulationSpecificExchange").filter(|name| !name.is_empty())?;
        Some(Self {
            announced_at: message.received_at(),
            name: text("SimulationName")
                .or_else(|| text("SimulationId"))
                .unwrap_or_else(|| exchange.clone()),
            exchange,
        })
    }
}

pub(crate) fn is_end_of_run(message: &Message) -> bool {
    payload_on(STATE_TOPIC, message)
        .is_some_and(|state| state.get("SimulationState") == Some(&"stopped".into()))
}

pub(crate) fn payload_on(topic: &str, message: &Message) -> Option<Value> {
    let is_meant = message.topic() == topic.as_bytes() && message.size() <= MAX_BYTES;
    is_meant.then(|| wire::decode(message).payload.ok())?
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
}
