//! What agents report of themselves.

use crate::wire::{self, Message};
use crate::{Value, simulation, topic};

/// A larger message is not an agent's report, and is not worth decoding unasked.
const MAX_EVENT_BYTES: usize = 64 << 10;
const MAX_TEXT_CHARS: usize = 300;

/// A message on `agent_event`, or something that has happened in a simulation.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentEvent {
    /// When it arrived.
    pub at: f64,
    /// The agent's name.
    pub agent: String,
    /// Its computer.
    pub host: String,
    /// Such as `startup`, `shutdown`, `message` or `marker`.
    pub kind: String,
    /// What else it said, or the start of that.
    pub detail: String,
    /// Whether it reports an error.
    pub is_error: bool,
    /// In a simulation, the start of the epoch that it was in.
    pub simulated_at: Option<f64>,
}

impl AgentEvent {
    pub(super) fn of_run(event: simulation::Event, at: f64) -> Self {
        Self {
            at,
            agent: event.sender,
            host: String::new(),
            kind: event.kind.to_owned(),
            detail: event.detail.chars().take(MAX_TEXT_CHARS).collect(),
            is_error: event.kind == "error",
            simulated_at: event.simulated_at,
        }
    }

    pub(crate) fn of(message: &Message) -> Option<Self> {
        if message.topic() != topic::AGENT_EVENT.as_bytes() || message.size() > MAX_EVENT_BYTES {
            return None;
        }
        let payload = wire::decode(message).payload.ok()?;
        let text = |value: Option<&Value>| -> String {
            let whole = match value {
                None | Some(Value::Null) => String::new(),
                Some(Value::Text(text)) => text.clone(),
                Some(other) => other.to_string(),
            };
            whole.chars().take(MAX_TEXT_CHARS).collect()
        };
        let info = payload.get("info");
        let error = info.and_then(|info| info.get("error"));
        Some(Self {
            at: message.received_at(),
            agent: text(payload.get("name")),
            host: text(payload.get("hostname")),
            kind: text(Some(payload.get("event")?)),
            detail: text(error.or(info)),
            is_error: error.is_some(),
            simulated_at: None,
        })
    }
}
