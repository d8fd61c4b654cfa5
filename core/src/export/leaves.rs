//! Finds every value that some topics have, for a table that names no field.

use std::io;

use foldhash::HashMap;

use super::wide::{MAX_COLUMNS, too_many_columns};
use crate::series::Field;
use crate::topic::{Subscription, Syntax, Topic};
use crate::wire::{Message, PayloadReader};
use crate::{Pointer, Value};

/// Every column of a topic is looked for in each of its messages, so the time would grow with
/// their product if each message brought keys of its own.
const MAX_ABSENT: usize = 1000;

/// The places at which messages have had a number, a boolean or a text.
#[derive(Debug)]
pub struct Leaves {
    subscriptions: Vec<Subscription>,
    topics: HashMap<Topic, Shape>,
    count: usize,
}

/// What the messages of one topic have had.
#[derive(Debug, Default)]
struct Shape {
    root: Place,
    leaves: usize,
    most_in_a_message: usize,
}

#[derive(Debug, Default)]
struct Place {
    is_leaf: bool,
    keys: HashMap<String, Place>,
    items: Vec<Place>,
}

impl Leaves {
    /// For these topics. A name with no wildcard is matched exactly, as a field's topic is.
    pub fn new(syntax: Syntax, topics: &[String]) -> Self {
        let subscription = |text: &String| Subscription::new(syntax, text);
        Self {
            subscriptions: topics.iter().map(subscription).collect(),
            topics: HashMap::default(),
            count: 0,
        }
    }

    /// Whether a message is on one of its topics.
    pub fn reads(&self, message: &Message) -> bool {
        self.subscriptions.iter().any(|it| {
            if it.is_prefix() {
                it.text().as_bytes() == message.topic()
            } else {
                it.matches(message.topic())
            }
        })
    }

    /// The fields that these messages are the first to have, in the order in which they have them.
    pub fn add(&mut self, messages: &[Message]) -> io::Result<Vec<Field>> {
        let mut fields = Vec::new();
        let mut reader = PayloadReader::of_whole_payloads();
        for message in messages {
            fields.extend(self.new_in(message, &mut reader)?);
            if self.count + fields.len() > MAX_COLUMNS {
                return Err(too_many_columns());
            }
        }
        self.count += fields.len();
        Ok(fields)
    }

    fn new_in(
        &mut self,
        message: &Message,
        reader: &mut PayloadReader<'_>,
    ) -> io::Result<Vec<Field>> {
        let mut found = Vec::new();
        if !self.reads(message) {
            return Ok(Vec::new());
        }
        let topic = Topic::from(message.topic());
        if let Ok(payload) = reader.read(message) {
            let known = self.topics.entry(topic.clone()).or_default();
            let count = known.root.add(payload, &mut found);
            known.leaves += found.len();
            known.most_in_a_message = known.most_in_a_message.max(count);
            if known.leaves > known.most_in_a_message + MAX_ABSENT {
                return Err(io::Error::other(format!(
                    "the keys of {topic} keep changing: it would have over {MAX_ABSENT} more columns than any of its messages has values. Name the series with --field"
                )));
            }
        }
        let field =
            |steps: Vec<String>| Field::new(topic.clone(), Pointer::from_iter(steps.iter().rev()));
        Ok(found.into_iter().map(field).collect())
    }
}

impl Place {
    /// `found` gets the steps to each new leaf, the last step first. Gives the number of leaves.
    fn add(&mut self, value: &Value, found: &mut Vec<Vec<String>>) -> usize {
        let mut count = 0;
        match value.opened() {
            Value::Object(entries) => {
                for (key, child) in entries {
                    let known = found.len();
                    count += match self.keys.get_mut(key) {
                        Some(place) => place.add(child, found),
                        None => self.keys.entry(key.clone()).or_default().add(child, found),
                    };
                    found[known..]
                        .iter_mut()
                        .for_each(|it| it.push(key.clone()));
                }
            }
            Value::Array(items) => {
                let length = items.len().max(self.items.len());
                self.items.resize_with(length, Self::default);
                for (index, (place, item)) in self.items.iter_mut().zip(items).enumerate() {
                    let known = found.len();
                    count += place.add(item, found);
                    found[known..]
                        .iter_mut()
                        .for_each(|it| it.push(index.to_string()));
                }
            }
            leaf if leaf.as_point().is_some() || leaf.as_state().is_some() => {
                count = 1;
                if !std::mem::replace(&mut self.is_leaf, true) {
                    found.push(Vec::new());
                }
            }
            _ => {}
        }
        count
    }
}
