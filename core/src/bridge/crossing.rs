//! Whether a message crosses a bridge, and in what form.

use super::Bridge;
use crate::Value;
use crate::topic::{Purpose, ReservedTopics, Subscription, Syntax, Watch};
use crate::wire::{self, Encoding, Message};

/// The key in which MADS's own `federate` lists who has relayed a payload.
const RELAY_PATH: &str = "mads_relay_path";

/// One direction of a bridge.
pub(super) struct Crossing {
    from: Syntax,
    to: Syntax,
    /// The syntax in which the topics were chosen.
    chosen_in: Syntax,
    chosen: Watch,
    reserved: ReservedTopics,
    /// A two-way bridge's id.
    mark: Option<Value>,
    /// Whether to refuse a message that cannot be marked, because it would loop for ever.
    needs_mark: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Fate {
    Crosses(Message),
    /// It was not asked for, or it has been here before.
    Stays,
    /// The reason to show to the user, to be followed by the topic's name.
    Refused(&'static str),
}

impl Crossing {
    pub(super) fn new(bridge: &Bridge, is_back: bool) -> Self {
        let chosen_in = bridge.source.syntax();
        let other = bridge.destination.syntax();
        let (from, to) = if is_back {
            (other, chosen_in)
        } else {
            (chosen_in, other)
        };
        let chosen = bridge
            .topics
            .iter()
            .map(|text| Subscription::new(chosen_in, text));
        Self {
            from,
            to,
            chosen_in,
            chosen: chosen.collect::<Vec<_>>().into(),
            reserved: ReservedTopics::new(Purpose::Bridge, &bridge.topics),
            mark: bridge.is_two_way.then(|| bridge.id.as_str().into()),
            // Between two exchanges, the trail in a message's headers already prevents loops.
            needs_mark: is_back && (from, to) != (Syntax::Amqp, Syntax::Amqp),
        }
    }

    /// Names and counts what has stayed because its topic is reserved.
    pub(super) fn warning(&self) -> Option<String> {
        self.reserved.warning()
    }

    pub(super) fn fate(&mut self, message: &Message) -> Fate {
        let name = respelt(message.topic(), self.from, self.chosen_in);
        if !self.chosen.takes(&name) || self.reserved.withholds(&name) {
            return Fate::Stays;
        }
        let marked = match self.mark.as_ref().map(|mark| (mark, relay_path(message))) {
            Some((mark, Some(path))) if path.contains(mark) => return Fate::Stays,
            Some((mark, Some(mut path))) => {
                path.push(mark.clone());
                wire::rewrite(
                    message,
                    &[RELAY_PATH],
                    Some((RELAY_PATH, &Value::Array(path))),
                )
            }
            _ => None,
        };
        if marked.is_none() && self.needs_mark {
            return Fate::Refused("A two-way bridge brings back only objects, unlike some on");
        }
        let message = marked.unwrap_or_else(|| message.clone());
        if self.from != Syntax::Amqp || self.to == Syntax::Amqp {
            return Fate::Crosses(message);
        }
        let topic = respelt(message.topic(), self.from, self.to);
        let Ok(payload) = wire::decode(&message).payload else {
            return Fate::Refused("There was neither JSON nor MsgPack on");
        };
        match wire::encode(&topic, &payload, Encoding::PlainJson) {
            Ok(frames) => Fate::Crosses(Message::new(message.received_at(), &frames)),
            Err(_) => Fate::Refused("Some payloads were too large on"),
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

/// The marks so far, if the payload has a list of them or can be given one.
fn relay_path(message: &Message) -> Option<Vec<Value>> {
    let decoded = wire::decode(message);
    let payload = decoded
        .payload
        .ok()
        .filter(|it| matches!(it, Value::Object(_)) && decoded.blob_bytes.is_none())?;
    match payload.get(RELAY_PATH) {
        None => Some(Vec::new()),
        Some(Value::Array(path)) => Some(path.clone()),
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use Syntax::{Amqp, Mads};

    use super::*;

    #[track_caller]
    fn check(crossing: &mut Crossing, frames: &[&str], expected: &str) {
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

    fn bridge(from: Syntax, to: Syntax, chosen: &[&str]) -> Bridge {
        let side = |syntax| {
            if syntax == Amqp {
                "amqp://a?exchange=x"
            } else {
                "a"
            }
            .parse()
            .unwrap()
        };
        let topics = chosen.iter().map(ToString::to_string).collect();
        Bridge {
            topics,
            id: "me".into(),
            ..Bridge::new(side(from), side(to))
        }
    }

    fn crossing(from: Syntax, to: Syntax, chosen: &[&str]) -> Crossing {
        Crossing::new(&bridge(from, to, chosen), false)
    }

    #[test]
    fn a_networks_own_topics_cross_only_when_named() {
        for topic in [
            "control",
            "control.x",
            "agent_event",
            "clocksync",
            "info",
            "metadata",
        ] {
            check(&mut crossing(Amqp, Mads, &[]), &[topic, "1"], "stays");
            check(
                &mut crossing(Mads, Mads, &["", "c", "#"]),
                &[topic, "1"],
                "stays",
            );
        }
        check(
            &mut crossing(Mads, Mads, &["control"]),
            &["control", "1"],
            "control 1",
        );
        check(
            &mut crossing(Mads, Mads, &[]),
            &["controller", "1"],
            "controller 1",
        );
    }

    #[test]
    fn on_the_way_back_a_key_is_matched_as_the_topic_that_it_becomes() {
        let back = Crossing::new(&bridge(Mads, Amqp, &["room/+/temp"]), true);
        let mut back = Crossing {
            needs_mark: false,
            ..back
        };
        check(&mut back, &["room.1.temp", "7"], "room/1/temp 7");
        check(&mut back, &["room.1.door", "7"], "stays");
        check(&mut back, &["room.1.temp", "{"], "refused");
    }

    #[test]
    fn what_is_marked_crosses_once_and_what_cannot_be_crosses_one_way() {
        let both = Bridge {
            is_two_way: true,
            ..bridge(Mads, Mads, &[])
        };
        let mut there = Crossing::new(&both, false);
        let mut back = Crossing::new(&both, true);
        let Fate::Crosses(marked) = there.fate(&Message::new(0.0, &["t", r#"{"v": NaN}"#])) else {
            panic!("it did not cross");
        };
        assert_eq!(
            marked,
            Message::new(0.0, &["t", r#"{"v": NaN,"mads_relay_path":["me"]}"#])
        );
        check(
            &mut back,
            &["t", r#"{"mads_relay_path":["other"]}"#],
            r#"t {"mads_relay_path":["other","me"]}"#,
        );
        check(&mut there, &["t", r#"{"mads_relay_path":["me"]}"#], "stays");
        for frames in [
            &["t", "[1]"][..],
            &["t", r#"{"mads_relay_path":3}"#],
            &["t", "{}", "blob"],
        ] {
            check(&mut there, frames, &format!("t {}", frames[1]));
            check(&mut back, frames, "refused");
        }
    }
}
