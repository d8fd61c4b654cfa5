//! Chooses each message's channel.
//!
//! A channel's schema cannot change once it is written, so a topic gets another channel when a
//! payload has a shape that none of its schemas describes.

use std::collections::{BTreeMap, HashMap};
use std::io::{Seek, Write};

use mcap::McapResult;

use super::shape::Shape;
use crate::topic::Topic;

/// MCAP numbers its channels in 16 bits.
const MAX_CHANNELS: usize = 65_000;
/// Past any of these, new shapes go to a channel whose schema lists no property. Keys that are
/// data would otherwise bring a new and longer schema with every message.
const MAX_SHAPES_OF_A_TOPIC: usize = 32;
const MAX_SHAPES: usize = 20_000;
const MAX_SCHEMA_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Channels {
    topics: HashMap<Topic, TopicChannels>,
    count: usize,
    schema_bytes: usize,
}

#[derive(Default)]
struct TopicChannels {
    /// The oldest first, each with its channel.
    shapes: Vec<(Shape, u16)>,
    /// The channels for further shapes.
    any_object: Option<u16>,
    any_value: Option<u16>,
    messages: u32,
}

/// Where a message goes.
pub(super) struct Place {
    pub channel_id: u16,
    /// Its number within its topic.
    pub sequence: u32,
}

impl Channels {
    /// Adds a channel if it needs one. There is no place if the file has no room for that.
    pub(super) fn place(
        &mut self,
        name: &[u8],
        shape: &Shape,
        writer: &mut mcap::Writer<impl Write + Seek>,
    ) -> McapResult<Option<Place>> {
        let known = self.topics.get(name).and_then(|it| it.channel_for(shape));
        let channel_id = match known {
            Some(id) => id,
            None if self.count < MAX_CHANNELS => self.add(name.into(), shape.clone(), writer)?,
            None => return Ok(None),
        };
        Ok(self.topics.get_mut(name).map(|topic| {
            topic.messages = topic.messages.wrapping_add(1);
            Place {
                channel_id,
                sequence: topic.messages,
            }
        }))
    }

    fn add(
        &mut self,
        name: Topic,
        mut shape: Shape,
        writer: &mut mcap::Writer<impl Write + Seek>,
    ) -> McapResult<u16> {
        let text = name.to_string();
        let mut add_channel = |schema_name: &str, schema: &str| {
            let schema_id = writer.add_schema(schema_name, "jsonschema", schema.as_bytes())?;
            writer.add_channel(schema_id, &text, "json", &BTreeMap::new())
        };
        let topic = self.topics.entry(name).or_default();
        self.count += 1;
        if topic.shapes.len() < MAX_SHAPES_OF_A_TOPIC && self.count <= MAX_SHAPES {
            let mut earlier = topic.shapes.iter().map(|(it, _)| it);
            if let Some(latest) = earlier.rfind(|it| it.is_object() == shape.is_object()) {
                shape.inherit(latest);
            }
            let schema = shape.schema().to_string();
            if self.schema_bytes + schema.len() <= MAX_SCHEMA_BYTES {
                self.schema_bytes += schema.len();
                // Readers tell schemas apart by their names, which must not be empty.
                let id = add_channel(&format!("{text}#{}", topic.shapes.len() + 1), &schema)?;
                topic.shapes.push((shape, id));
                return Ok(id);
            }
        }
        if shape.is_object() {
            let schema = Shape::Object(BTreeMap::new()).schema().to_string();
            Ok(*topic.any_object.insert(add_channel("object", &schema)?))
        } else {
            let schema = Shape::Other.schema().to_string();
            Ok(*topic.any_value.insert(add_channel("value", &schema)?))
        }
    }
}

impl TopicChannels {
    fn channel_for(&self, shape: &Shape) -> Option<u16> {
        match self.shapes.iter().rfind(|(it, _)| it.covers(shape)) {
            Some((_, id)) => Some(*id),
            None if shape.is_object() => self.any_object,
            None => self.any_value,
        }
    }
}
