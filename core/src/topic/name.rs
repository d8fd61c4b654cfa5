//! The name of a topic.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A topic, or a prefix of topics. On the wire it is any bytes, so it is kept as bytes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Topic(Arc<[u8]>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Topic> for Stored {
    fn from(topic: Topic) -> Self {
        String::from_utf8(topic.0.to_vec())
            .map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl From<Stored> for Topic {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Text(text) => text.as_str().into(),
            Stored::Bytes(bytes) => Self(bytes.into()),
        }
    }
}

impl Topic {
    /// The bytes of the topic frame.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Its text for a list, where an empty one would not show.
    pub fn label(&self) -> String {
        match self.as_bytes() {
            [] => "(no topic)".to_owned(),
            _ => self.to_string(),
        }
    }
}

/// Whether a first frame looks like JSON, as when a script sends a payload with no topic.
pub(crate) fn is_payload(frame: &[u8]) -> bool {
    let [open @ (b'{' | b'['), rest @ ..] = frame else {
        return false;
    };
    matches!(
        (open, rest.trim_ascii()),
        (b'{', [b'}'] | [b'"', .., b'}'])
            | (
                b'[',
                [b']'] | [b'"' | b'{' | b'[' | b'-' | b'0'..=b'9', .., b']']
            )
    )
}

impl From<&[u8]> for Topic {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<&str> for Topic {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl Borrow<[u8]> for Topic {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

/// The text, with bytes that are not UTF-8 written `\xNN`.
impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            f.write_str(chunk.valid())?;
            for byte in chunk.invalid() {
                write!(f, "\\x{byte:02x}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.to_string())
    }
}
