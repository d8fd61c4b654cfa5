//! Whether a message crosses a bridge, and in what form.

use crate::Value;
use crate::topic::{AGENT_EVENT, CLOCKSYNC, CONTROL, Subscription, Syntax};
use crate::wire::{self, Encoding, Format, Message};

/// These belong to one network: they command its agents, or describe them and their clocks.
const ONLY_IF_NAMED: [&str; 3] = [AGENT_EVENT, CONTROL, CLOCKSYNC];
/// The key in which MADS's own `federate` lists who has relayed a payload.
const RELAY_PATH: &str = "mads_relay_path";

/// One direction of a bridge.
pub(super) struct Crossing {
    pub from: Syntax,
    pub to: Syntax,
    pub chosen: Vec<Subscription>,
    pub id: String,
    pub marks: bool,
    /// What cannot be marked does not cross this way, or it would go round.
    pub is_back: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Fate {
    Crosses(Message),
    /// It was not asked for, or it has been here before.
    Stays,
    /// The user should know: the words come before the topic's name.
    Refused(&'static str),
}

impl Crossing {
    pub fn fate(&self, message: &Message) -> Fate {
        let topic: Vec<u8> = respelt(message.topic(), self.from, self.to);
        if !self.is_chosen(message.topic()) {
            return Fate::Stays;
        }
        let is_for_agents: bool = self.from == Syntax::Amqp && self.to != Syntax::Amqp;
        if !self.marks && !is_for_agents {
            return Fate::Crosses(message.clone());
        }
        let decoded = wire::decode(message);
        let mut payload: Option<Value> = decoded
            .payload
            .ok()
            .filter(|_| decoded.blob_bytes.is_none());
        match payload.as_mut().filter(|_| self.marks).and_then(relay_path) {
            Some(path) if path.iter().any(|id| id.as_str() == Some(&self.id)) => {
                return Fate::Stays;
            }
            Some(path) => path.push(self.id.as_str().into()),
            None if self.is_back => {
                return Fate::Refused("A two-way bridge brings back only objects, unlike some on");
            }
            None if !is_for_agents => return Fate::Crosses(message.clone()),
            None => {}
        }
        // Agents of every version read compressed JSON; those that were sent MsgPack read that.
        let encoding: Encoding = if decoded.format == Format::MsgPack && !is_for_agents {
            Encoding::MsgPack
        } else {
            Encoding::Json
        };
        match payload {
            Some(payload) => Fate::Crosses(Message::new(
                message.received_at(),
                &wire::encode(&topic, &payload, encoding),
            )),
            None => Fate::Refused("There was neither JSON nor MsgPack on"),
        }
    }

    fn is_chosen(&self, topic: &[u8]) -> bool {
        let matches = |subscription: &Subscription| {
            subscription.matches(&respelt(topic, self.from, subscription.syntax()))
        };
        let first_level: &[u8] = crate::topic::first_level(topic);
        match ONLY_IF_NAMED
            .iter()
            .any(|name| name.as_bytes() == first_level)
        {
            true => (self.chosen.iter())
                .any(|named| named.text().as_bytes() == respelt(topic, self.from, named.syntax())),
            false => self.chosen.is_empty() || self.chosen.iter().any(matches),
        }
    }
}

/// MADS divides a topic's levels with `/`, and AMQP with `.`.
fn respelt(topic: &[u8], from: Syntax, to: Syntax) -> Vec<u8> {
    let [old, new] = [from, to].map(|syntax| if syntax == Syntax::Amqp { b'.' } else { b'/' });
    topic
        .iter()
        .map(|&byte| if byte == old { new } else { byte })
        .collect()
}

/// The list of marks, if the payload has one or can be given one.
fn relay_path(payload: &mut Value) -> Option<&mut Vec<Value>> {
    let Value::Object(entries) = payload else {
        return None;
    };
    if entries.iter().all(|(key, _)| key != RELAY_PATH) {
        entries.push((RELAY_PATH.to_owned(), Value::Array(Vec::new())));
    }
    match entries.iter_mut().rfind(|(key, _)| key == RELAY_PATH)? {
        (_, Value::Array(path)) => Some(path),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Syntax::{Amqp, Mads};

    #[track_caller]
    fn check(crossing: &Crossing, frames: &[&str], expected: &str) {
        let outcome = match crossing.fate(&Message::new(0.0, frames)) {
            Fate::Crosses(it) => format!(
                "{} {}",
                crate::topic::Topic::from(it.topic()),
                wire::decode(&it).payload.unwrap()
            ),
            Fate::Stays => "stays".to_owned(),
            Fate::Refused(_) => "refused".to_owned(),
        };
        assert_eq!(outcome, expected);
    }

    fn crossing(from: Syntax, to: Syntax, chosen: &[&str]) -> Crossing {
        let chosen = chosen
            .iter()
            .map(|text| Subscription::new(Mads, *text))
            .collect();
        Crossing {
            from,
            to,
            chosen,
            id: "me".into(),
            marks: false,
            is_back: false,
        }
    }

    #[test]
    fn a_networks_own_topics_cross_only_when_named() {
        for topic in ["control", "control.x", "agent_event", "clocksync"] {
            check(&crossing(Amqp, Mads, &[]), &[topic, "1"], "stays");
            check(
                &crossing(Mads, Mads, &["", "c", "#"]),
                &[topic, "1"],
                "stays",
            );
        }
        check(
            &crossing(Mads, Mads, &["control"]),
            &["control", "1"],
            "control 1",
        );
        check(
            &crossing(Mads, Mads, &[]),
            &["controller", "1"],
            "controller 1",
        );
    }

    #[test]
    fn on_the_way_back_a_key_is_matched_as_the_topic_that_it_becomes() {
        let back = crossing(Amqp, Mads, &["room/+/temp"]);
        check(&back, &["room.1.temp", "7"], "room/1/temp 7");
        check(&back, &["room.1.door", "7"], "stays");
        check(&back, &["room.1.temp", "{"], "refused");
    }

    #[test]
    fn what_is_marked_crosses_once_and_what_cannot_be_crosses_one_way() {
        let there = Crossing {
            marks: true,
            ..crossing(Mads, Mads, &[])
        };
        let back = Crossing {
            marks: true,
            is_back: true,
            ..crossing(Mads, Mads, &[])
        };
        check(
            &back,
            &["t", r#"{"mads_relay_path":["other"]}"#],
            r#"t {"mads_relay_path":["other","me"]}"#,
        );
        check(&there, &["t", r#"{"mads_relay_path":["me"]}"#], "stays");
        for frames in [
            &["t", "[1]"][..],
            &["t", r#"{"mads_relay_path":3}"#],
            &["t", "{}", "blob"],
        ] {
            check(&there, frames, &format!("t {}", frames[1]));
            check(&back, frames, "refused");
        }
    }
}
