//! Choosing a message to read, and sending one.

use std::sync::Arc;

use mads_core::Value;
use mads_core::series::Field;
use mads_core::store::{SourceId, Which};
use mads_core::topic::Topic;
use mads_core::wire::Encoding;

use crate::gui::model::preferences::SavedMessage;

#[derive(Clone, Debug, PartialEq)]
pub enum PublishIntent {
    Send(Outgoing),
    Save(SavedMessage),
    Forget(SavedMessage),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outgoing {
    pub to: SourceId,
    pub topic: String,
    pub payload: Value,
    pub encoding: Encoding,
}

/// A sample of a field.
#[derive(Clone, Debug, PartialEq)]
pub struct Sought {
    pub source: SourceId,
    pub field: Field,
    /// As it is plotted.
    pub time: f64,
    pub value: Sent,
    /// About when its message arrived, and by how many seconds that may be off.
    pub arrival: f64,
    pub reach: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sent {
    Number(f64),
    Text(Arc<str>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MessageIntent {
    Select(Selected),
    /// The same, without going to the page of messages.
    Peek(Selected),
    /// Lets go of a held message, if it is from this source.
    ShowLatest(SourceId),
    /// Shows the message that carried a sample.
    ShowFound(Box<Sought>),
    /// Lets go of that message.
    ForgetFound,
    /// Shows only the selected topic's messages that have these words, or meet this formula.
    Filter(String),
    /// Holds one of those on show.
    ShowHit(Which),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selected {
    pub source: SourceId,
    pub topic: Topic,
    /// The message that is held on show while newer ones arrive.
    pub held: Option<u64>,
    /// The message that a search has led to.
    pub found: Option<Which>,
    /// The hit of a filter that is on show while none is held.
    pub latest_hit: Option<Which>,
    /// Where the plots have been stopped. The message of that time is shown in place of the latest.
    pub moment: Option<f64>,
    /// The whole topic is plotted once one of its messages is decoded.
    pub is_to_be_plotted: bool,
}

impl Selected {
    pub fn new(source: &SourceId, topic: &Topic) -> Self {
        Self {
            source: source.clone(),
            topic: topic.clone(),
            held: None,
            found: None,
            latest_hit: None,
            moment: None,
            is_to_be_plotted: false,
        }
    }
}
