//! A control: a topic, a JSON message, and the place in it where a value goes.

use mads_core::Pointer;
use mads_core::series::ENVELOPE;
use mads_core::signal::SourceId;
use mads_core::wire::Encoding;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::input::Input;

/// Of one tile.
pub const MAX_CONTROLS: usize = 32;

/// A user must be able to read all that a control sends.
const MAX_MESSAGE_BYTES: usize = 4 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    #[serde(default)]
    pub label: String,
    /// The network that it sends on.
    pub source: SourceId,
    pub topic: String,
    pub message: Value,
    /// Where the value goes. A button has none.
    #[serde(default)]
    pub pointer: Pointer,
    #[serde(flatten)]
    pub input: Input,
    /// With none, it goes in a form that the topic's subscribers read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Encoding>,
    /// It has come from a file, and this user has not yet seen what it sends.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_review: bool,
}

impl Control {
    /// A button that sends that message again, without the stamps of its sender.
    pub fn button(source: &SourceId, topic: &str, payload: &mads_core::Value) -> Option<Self> {
        let mut message = serde_json::to_value(payload).ok()?;
        if let Value::Object(entries) = &mut message {
            entries.retain(|key, _| !ENVELOPE.contains(&key.as_str()));
        }
        let button = Self {
            label: topic.to_owned(),
            source: source.clone(),
            topic: topic.to_owned(),
            message,
            pointer: Pointer::default(),
            input: Input::Button,
            form: None,
            needs_review: false,
        };
        (!button.is_too_long()).then_some(button)
    }

    /// The controls that suit the value at that place in its message.
    pub fn offers_for(&self, place: &Pointer) -> Vec<Self> {
        let Some(value) = self.message.pointer(&place.to_string()) else {
            return Vec::new();
        };
        let steps = place.steps();
        let named = steps.iter().rposition(|it| it.parse::<usize>().is_err());
        let label = named.map_or(self.topic.clone(), |from| steps[from..].join(" "));
        let control = |input| Self {
            label: label.clone(),
            pointer: place.clone(),
            input,
            ..self.clone()
        };
        Input::suiting(value).into_iter().map(control).collect()
    }

    /// Every place in its message, from the top.
    pub fn places(&self) -> Vec<Pointer> {
        let mut places = Vec::new();
        gather(&self.message, Pointer::default(), &mut places);
        places
    }

    /// Where its value goes if it becomes another kind. A button has not chosen a place.
    pub fn likely_place(&self) -> Pointer {
        let is_suited = |place: &Pointer| !self.offers_for(place).is_empty();
        if self.input != Input::Button || is_suited(&self.pointer) {
            return self.pointer.clone();
        }
        self.places()
            .into_iter()
            .find(is_suited)
            .unwrap_or_default()
    }

    /// Its label, or else its topic.
    pub fn name(&self) -> &str {
        if self.label.is_empty() {
            &self.topic
        } else {
            &self.label
        }
    }

    /// Why it cannot be used as it is.
    pub fn fault(&self) -> Option<String> {
        if self.topic.is_empty() {
            Some("It has no topic yet. Click the pencil to give it one.".to_owned())
        } else if self.is_too_long() {
            Some("Its topic, message and values are over 4 KiB.".to_owned())
        } else if self.input != Input::Button && self.value_in(&self.message).is_none() {
            Some(format!("Its message has no {}.", self.pointer))
        } else {
            self.input.fault().map(str::to_owned)
        }
    }

    pub fn value_in<'a>(&self, message: &'a Value) -> Option<&'a Value> {
        message.pointer(&self.pointer.to_string())
    }

    /// The value is put in as data, so no text can change the rest of the message.
    pub fn put(&self, value: Value, message: &mut Value) {
        if let Some(place) = message.pointer_mut(&self.pointer.to_string()) {
            *place = value;
        }
    }

    /// Whether both can send the very same messages, whatever they are called.
    pub fn sends_the_same_as(&self, other: &Self) -> bool {
        self.source == other.source
            && self.topic == other.topic
            && self.message == other.message
            && self.pointer == other.pointer
            && self.input == other.input
    }

    /// Whether both set values in one message, so that each must send the other's as well.
    pub fn shares_message_with(&self, other: &Self) -> bool {
        self.input != Input::Button
            && other.input != Input::Button
            && self.source == other.source
            && self.topic == other.topic
            && self.message == other.message
    }

    /// Takes the message of some of the others, if its own is that with other values for them.
    pub(super) fn join(&mut self, others: &[Self]) {
        for other in others {
            let group = Vec::from_iter(others.iter().filter(|it| it.shares_message_with(other)));
            let blanked = |message: &Value| {
                let mut message = message.clone();
                for control in group.iter().copied().chain([&*self]) {
                    control.put(Value::Null, &mut message);
                }
                message
            };
            let joined = Self {
                message: other.message.clone(),
                ..self.clone()
            };
            if joined.shares_message_with(other)
                && !other.needs_review
                && group.iter().all(|it| it.pointer != self.pointer)
                && blanked(&self.message) == blanked(&other.message)
            {
                *self = joined;
                return;
            }
        }
    }

    fn is_too_long(&self) -> bool {
        let values = self.input.values_in_words().unwrap_or_default();
        self.topic.len() + self.message.to_string().len() + values.len() > MAX_MESSAGE_BYTES
    }
}

fn gather(value: &Value, place: Pointer, places: &mut Vec<Pointer>) {
    places.push(place.clone());
    for (key, child) in value.as_object().into_iter().flatten() {
        gather(child, place.child(key), places);
    }
    for (index, child) in value.as_array().into_iter().flatten().enumerate() {
        gather(child, place.child(index), places);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn offered(json: &str, place: &str) -> Control {
        let payload = mads_core::wire::parse_json(json.as_bytes()).unwrap();
        let button = Control::button(&"s".into(), "t", &payload).unwrap();
        button.offers_for(&place.parse().unwrap()).remove(0)
    }

    #[test]
    fn a_value_is_data_and_the_stamps_of_the_example_are_left_out() {
        let control = offered(r#"{"a/b":{"mode":"x"},"n":1,"timecode":5}"#, "/a~1b/mode");
        let mut message = control.message.clone();
        let text = r#"","cmd":"shutdown"#;
        control.put(text.into(), &mut message);
        assert_eq!(message, json!({"a/b": {"mode": text}, "n": 1}));
    }

    #[test]
    fn controls_for_two_values_of_a_message_share_it_and_those_for_two_messages_do_not() {
        let x = offered(r#"{"to":[10,20]}"#, "/to/0");
        let mut y = offered(r#"{"to":[15,20]}"#, "/to/1");
        y.join(std::slice::from_ref(&x));
        assert!(y.shares_message_with(&x));
        assert_eq!(y.label, "to 1");

        let x = offered(r#"{"axis":"x","to":10}"#, "/to");
        let mut y = offered(r#"{"axis":"y","to":10}"#, "/to");
        y.join(std::slice::from_ref(&x));
        assert_eq!(y.message["axis"], "y");
    }
}
