//! What connections say of themselves: their names, their starts and ends, their errors and their
//! clocks.

use super::matching::Basis;
use super::{Roster, instance::Instance};
use crate::Value;
use crate::health::{self, TOLERATED_SECONDS};
use crate::wire::{self, Message};

const MAX_NAME_CHARS: usize = 128;
const MAX_ERROR_CHARS: usize = 300;
/// Of one connection's errors between two updates, the latest are kept.
const MAX_ERRORS: usize = 4;

/// All that one connection has said since the last update.
#[derive(Debug)]
pub(super) struct Claim {
    pub name: String,
    pub version: Option<String>,
    pub hostname: Option<String>,
    pub basis: Basis,
    pub has_started: bool,
    pub has_shut_down: Option<bool>,
    /// Its section, as it has read that.
    pub section: Option<Value>,
    pub clock_offset: Option<f64>,
    pub errors: Vec<String>,
    pub at: f64,
}

impl Roster {
    /// Takes in an `agent_event`, with the time of day at which it came.
    pub(in crate::broker) fn note_event(&mut self, peer: u64, event: &Value, arrived_at: f64) {
        let Some(claim) = self.claim(peer, event, "name", Basis::Certain, arrived_at) else {
            return;
        };
        claim.version = text_of(event, "version").or(claim.version.take());
        claim.clock_offset = health::offset_of_event(event, arrived_at).or(claim.clock_offset);
        match event.get("event").and_then(Value::as_str) {
            Some("shutdown") => claim.has_shut_down = Some(true),
            Some("startup") => {
                claim.has_started = true;
                claim.has_shut_down = Some(false);
                claim.section = event.get("settings").cloned();
            }
            _ => {}
        }
        if let Some(error) = error_of(event) {
            claim
                .errors
                .drain(..claim.errors.len().saturating_sub(MAX_ERRORS - 1));
            claim.errors.push(error);
        }
    }

    /// Takes in a message on `clocksync`. Only some kinds have their sender's name.
    pub(in crate::broker) fn note_clock(&mut self, peer: u64, message: &Value, arrived_at: f64) {
        let is_named = self.claims.contains_key(&peer)
            || self
                .labels
                .get(&peer)
                .is_some_and(|it| it.basis >= Basis::Firm);
        let kind = message.get("type").and_then(Value::as_str);
        if !is_named && matches!(kind, Some("announce" | "pong")) {
            self.claim(peer, message, "name", Basis::Firm, arrived_at);
        }
    }

    /// Takes in an answer to the command `info`.
    pub(in crate::broker) fn note_info(&mut self, peer: u64, answer: &Value, arrived_at: f64) {
        if self
            .claim(peer, answer, "agent", Basis::Certain, arrived_at)
            .is_some()
        {
            self.calls.note_answer(peer);
        }
    }

    /// Takes in a sample of a publisher's data.
    pub(in crate::broker) fn note_sample(&mut self, peer: u64, message: &Message) {
        let Some(label) = self.labels.get(&peer).filter(|it| it.basis >= Basis::Firm) else {
            return;
        };
        let Some(instance) = self.instances.get_mut(&label.instance) else {
            return;
        };
        let has_input = self
            .records
            .get(&instance.key())
            .is_none_or(|it| it.has_input);
        if has_input || !instance.clock.needs_samples() || !makes_its_stamps(instance, message) {
            return;
        }
        let Ok(payload) = wire::decode(message).payload else {
            return;
        };
        let hostnames = text_of(&payload, "hostname").zip(instance.hostname.as_ref());
        if payload.get("mads_relay_path").is_some() || hostnames.is_some_and(|(a, b)| a != *b) {
            return;
        }
        let Some(offset) = health::offset_of_stamp(&payload, message.received_at()) else {
            return;
        };
        let earlier = instance.clock.offset;
        instance
            .clock
            .note_sample(offset, self.clock.of_unix(message.received_at()));
        if let Some((earlier, later)) = earlier.zip(instance.clock.offset)
            && (earlier - later).abs() > TOLERATED_SECONDS
        {
            // Its neighbours had the same clock, and may never send a stamp of their own.
            let address = instance.address;
            for other in self
                .instances
                .values_mut()
                .filter(|it| it.address == address)
            {
                if other
                    .clock
                    .offset
                    .is_some_and(|it| (it - earlier).abs() <= TOLERATED_SECONDS)
                {
                    other.clock.offset = Some(later);
                }
            }
        }
    }

    /// There is none if the payload has no name under that key.
    fn claim(
        &mut self,
        peer: u64,
        payload: &Value,
        key: &str,
        basis: Basis,
        arrived_at: f64,
    ) -> Option<&mut Claim> {
        let name = text_of(payload, key)?;
        if self.claims.get(&peer).is_some_and(|it| it.name != name) {
            self.claims.remove(&peer);
        }
        let claim = self.claims.entry(peer).or_insert(Claim {
            name,
            version: None,
            hostname: None,
            basis,
            has_started: false,
            has_shut_down: None,
            section: None,
            clock_offset: None,
            errors: Vec::new(),
            at: 0.0,
        });
        claim.basis = basis;
        claim.hostname = text_of(payload, "hostname").or(claim.hostname.take());
        claim.at = self.clock.of_unix(arrived_at);
        Some(claim)
    }
}

/// A replay sends on others' topics, or has a name that says what it is.
fn makes_its_stamps(instance: &Instance, message: &Message) -> bool {
    let own = instance
        .topics
        .as_ref()
        .and_then(|it| it.publishes.as_ref());
    let is_player = instance.name.starts_with("play") || instance.name.contains("replay");
    !is_player && own.is_some_and(|own| message.topic().starts_with(own.as_bytes()))
}

fn text_of(payload: &Value, key: &str) -> Option<String> {
    let whole = payload.get(key)?.as_str().filter(|text| !text.is_empty())?;
    Some(whole.chars().take(MAX_NAME_CHARS).collect())
}

/// MADS's plugin loaders give the name of a function, and then its error.
fn error_of(event: &Value) -> Option<String> {
    let error = event.get("info")?.get("error")?;
    let text = match (error, error.as_strings()) {
        (Value::Null | Value::Bool(false), _) => return None,
        (_, Some(parts)) => parts.join(": "),
        (_, None) => error.to_string(),
    };
    (!text.is_empty()).then(|| crate::text::excerpt(&text, MAX_ERROR_CHARS))
}
