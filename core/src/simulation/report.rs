//! What one message says about its run.

use std::sync::LazyLock;

use super::{EPOCH_TOPIC, ERROR_TOPIC, MAX_COMPONENTS, READY_TOPIC, SENDER_KEY, STATE_TOPIC};
use crate::Value;
use crate::wire::{self, Message, Selection};

/// Announcements, states and epochs are all small.
const MAX_BYTES: usize = 1 << 20;
const MAX_NAME_CHARS: usize = 255;
const MAX_TEXT_CHARS: usize = 2000;

/// A result can be large, and only these of its keys matter here.
static ENVELOPE: LazyLock<Selection> = LazyLock::new(|| {
    let paths = ["SimulationId", SENDER_KEY, "EpochNumber", "Warnings"].map(|key| [key.to_owned()]);
    Selection::of(paths.iter().map(|path| &path[..]))
});

/// Why a message cannot be used.
pub(super) type Malformed = &'static str;

#[derive(Debug)]
pub(super) struct Report {
    pub at: f64,
    pub run_id: Option<String>,
    pub id: Option<MessageId>,
    pub sender: Option<String>,
    pub epoch: Option<u32>,
    pub warnings: Option<String>,
    pub content: Content,
}

/// Written as `SENDER-NUMBER`. Each sender counts its messages from 1.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct MessageId {
    pub sender: String,
    pub number: u64,
}

#[derive(Debug, PartialEq)]
pub(super) enum Content {
    State {
        is_running: bool,
        name: Option<String>,
    },
    Epoch {
        number: u32,
        /// Its start and end in simulated time.
        simulated: Option<[f64; 2]>,
        /// The manager's latest `Status.Ready` messages, all of one epoch.
        triggers: Vec<MessageId>,
    },
    /// The sender has done the epoch of this number.
    Ready(u32),
    Error(String),
    Result,
}

/// Whether the topic is one by which a run is steered.
pub(crate) fn is_control(topic: &[u8]) -> bool {
    [STATE_TOPIC, EPOCH_TOPIC, READY_TOPIC, ERROR_TOPIC]
        .iter()
        .any(|it| it.as_bytes() == topic)
}

impl Report {
    pub(super) fn read(message: &Message) -> Result<Self, Malformed> {
        let payload = if is_control(message.topic()) {
            small_payload(message)?
        } else {
            wire::decode_selection(message, &ENVELOPE).map_err(|_| "it cannot be decoded")?
        };
        let sender = payload.get(SENDER_KEY).and_then(name_in);
        let epoch = payload.get("EpochNumber").and_then(epoch_number);
        let numbered = || epoch.ok_or("its EpochNumber is not a whole number from 0");
        let content = match std::str::from_utf8(message.topic()).unwrap_or_default() {
            STATE_TOPIC => Content::State {
                is_running: match payload.get("SimulationState").and_then(Value::as_str) {
                    Some("running") => true,
                    Some("stopped") => false,
                    _ => return Err("its SimulationState is neither running nor stopped"),
                },
                name: payload.get("Name").and_then(name_in),
            },
            EPOCH_TOPIC => Content::Epoch {
                number: numbered()?,
                simulated: simulated_span(&payload),
                triggers: triggers_of(&payload),
            },
            READY_TOPIC | ERROR_TOPIC if sender.is_none() => {
                return Err("it has no SourceProcessId");
            }
            READY_TOPIC => Content::Ready(numbered()?),
            ERROR_TOPIC => {
                Content::Error(payload.get("Description").map(text_of).unwrap_or_default())
            }
            _ => Content::Result,
        };
        Ok(Self {
            at: message.received_at(),
            id: payload.get("MessageId").and_then(MessageId::read),
            run_id: payload.get("SimulationId").and_then(name_in),
            warnings: payload
                .get("Warnings")
                .map(text_of)
                .filter(|text| !text.is_empty()),
            sender,
            epoch,
            content,
        })
    }
}

impl MessageId {
    fn read(value: &Value) -> Option<Self> {
        let (sender, number) = value.as_str()?.rsplit_once('-')?;
        Some(Self {
            sender: name_in(&sender.into())?,
            number: number.parse().ok()?,
        })
    }
}

fn triggers_of(epoch: &Value) -> Vec<MessageId> {
    let Some(Value::Array(ids)) = epoch.get("TriggeringMessageIds") else {
        return Vec::new();
    };
    ids.iter()
        .filter_map(MessageId::read)
        .take(MAX_COMPONENTS)
        .collect()
}

pub(super) fn small_payload(message: &Message) -> Result<Value, Malformed> {
    if message.size() > MAX_BYTES {
        return Err("it has over 1 MiB");
    }
    wire::decode(message)
        .payload
        .map_err(|_| "it cannot be decoded")
}

pub(crate) fn payload_on(topic: &str, message: &Message) -> Option<Value> {
    (message.topic() == topic.as_bytes()).then(|| small_payload(message).ok())?
}

pub(crate) fn is_end_of_run(message: &Message) -> bool {
    payload_on(STATE_TOPIC, message)
        .is_some_and(|state| state.get("SimulationState") == Some(&"stopped".into()))
}

pub(super) fn name_in(value: &Value) -> Option<String> {
    let name = value.as_str().filter(|name| !name.trim().is_empty())?;
    Some(name.chars().take(MAX_NAME_CHARS).collect())
}

pub(super) fn epoch_number(value: &Value) -> Option<u32> {
    value.as_i64()?.try_into().ok()
}

fn text_of(value: &Value) -> String {
    let whole = match value.as_strings() {
        Some(texts) => texts.join(", "),
        None if *value == Value::Null => String::new(),
        None => value.to_string(),
    };
    whole.chars().take(MAX_TEXT_CHARS).collect()
}

fn simulated_span(epoch: &Value) -> Option<[f64; 2]> {
    let seconds = |key: &str| {
        let time: jiff::Timestamp = epoch.get(key)?.as_str()?.parse().ok()?;
        Some(time.as_duration().as_secs_f64())
    };
    Some([seconds("StartTime")?, seconds("EndTime")?]).filter(|[start, end]| start < end)
}
