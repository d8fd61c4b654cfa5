//! From the two programs' documents back to messages.

use mongodb::bson::{Bson, DateTime, Document, RawDocument, doc};

use super::json::{self, Dates};
use crate::recording::Part;
use crate::text::{counted, excerpt};
use crate::topic::{AGENT_EVENT, SETTINGS_KEYS};
use crate::wire::{self, Compression, Format, Message};

const TOPIC_KEY: &str = "Topic";

/// Who has written a collection.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Its name is the topic. A document has `timestamp`, and `message` or else `error`. A blob's
    /// has `data` too.
    Logger { hides_settings: bool },
    /// A document is the message, with its `Topic` added.
    LogWriter,
}

/// Makes messages, and counts the documents that give none.
pub(super) struct Converter {
    json: Vec<u8>,
    compressed: Vec<u8>,
    encoder: snap::raw::Encoder,
    header: Vec<u8>,
    /// Documents in which the logger says why it could not store a message.
    errors: Skipped,
    foreign: Skipped,
    /// Events whose settings have been taken out.
    cleaned: usize,
}

#[derive(Default)]
struct Skipped {
    count: usize,
    /// Where the first was, and what it said.
    first: String,
}

impl Layout {
    /// The key of the time that stands for the arrival.
    pub(super) fn time_key(self) -> &'static str {
        match self {
            Self::Logger { .. } => "timestamp",
            Self::LogWriter => "Timestamp",
        }
    }

    /// A query for a part, which may give a little more.
    pub(super) fn filter(self, part: &Part) -> Document {
        let date = |millis: f64| DateTime::from_millis(millis as i64);
        let mut times = Document::new();
        if let Some(since) = part.span.since {
            times.insert("$gte", date((since * 1e3).floor()));
        }
        if let Some(until) = part.span.until {
            times.insert("$lte", date((until * 1e3).ceil()));
        }
        let mut filter = Document::new();
        if !times.is_empty() {
            filter.insert(self.time_key(), times);
        }
        if matches!(self, Self::LogWriter) && !part.topics.is_empty() {
            let begins_with = |prefix: &str| {
                Bson::from(
                    doc! { TOPIC_KEY: { "$gte": prefix, "$lt": format!("{prefix}{}", char::MAX) } },
                )
            };
            let watch = part.watch();
            filter.insert(
                "$or",
                Vec::from_iter(watch.wire_prefixes().into_iter().map(begins_with)),
            );
        }
        filter
    }
}

impl Converter {
    pub(super) fn new() -> Self {
        Self {
            json: Vec::new(),
            compressed: Vec::new(),
            encoder: snap::raw::Encoder::new(),
            header: wire::header(Format::Json, Compression::None),
            errors: Skipped::default(),
            foreign: Skipped::default(),
            cleaned: 0,
        }
    }

    pub(super) fn message(
        &mut self,
        document: &RawDocument,
        collection: &str,
        layout: Layout,
    ) -> Option<Message> {
        self.json.clear();
        let message = match layout {
            Layout::Logger { hides_settings } => self.logged(document, collection, hides_settings),
            Layout::LogWriter => self.of_run(document),
        };
        if message.is_none() {
            match document.get_str("error") {
                Ok(error) => self
                    .errors
                    .add(|| format!("{collection:?}: {}", excerpt(error, 200))),
                Err(_) => self.foreign.add(|| format!("{collection:?}")),
            }
        }
        message
    }

    /// Names and counts all that has been left out since the last call.
    pub(super) fn take_warnings(&mut self) -> Vec<String> {
        let mut warnings = Vec::new();
        let Skipped { count, first } = std::mem::take(&mut self.errors);
        if count > 0 {
            let count = counted(count, "message");
            warnings.push(format!(
                "The logger could not store {count}. The first, on {first}."
            ));
        }
        let Skipped { count, first } = std::mem::take(&mut self.foreign);
        if count > 0 {
            let count = counted(count, "document");
            warnings.push(format!(
                "Left out {count} with no message or no time. The first is in {first}."
            ));
        }
        if self.cleaned > 0 {
            let count = counted(std::mem::take(&mut self.cleaned), "message");
            warnings.push(format!(
                "Agents' settings were taken out of {count} on {AGENT_EVENT:?}."
            ));
        }
        warnings
    }

    /// In the forms that agents of every version read, since it may be replayed.
    fn logged(
        &mut self,
        document: &RawDocument,
        topic: &str,
        hides_settings: bool,
    ) -> Option<Message> {
        let time = seconds_of(document.get_datetime("timestamp").ok()?);
        let payload = document.get_document("message").ok()?;
        let omitted: &[&str] = if hides_settings { &SETTINGS_KEYS } else { &[] };
        json::write(payload, omitted, Dates::Wrapped, &mut self.json)?;
        let has = |key: &&str| matches!(payload.get(key), Ok(Some(_)));
        self.cleaned += usize::from(omitted.iter().any(has));
        if let Some(blob) = document.get("data").ok()?.and_then(|it| it.as_binary()) {
            return Some(Message::new(
                time,
                &[topic.as_bytes(), &self.json, blob.bytes],
            ));
        }
        self.compressed
            .resize(snap::raw::max_compress_len(self.json.len()), 0);
        let length = self
            .encoder
            .compress(&self.json, &mut self.compressed)
            .ok()?;
        Some(Message::new(
            time,
            &[topic.as_bytes(), &self.compressed[..length]],
        ))
    }

    /// As it would come from the run's exchange.
    fn of_run(&mut self, document: &RawDocument) -> Option<Message> {
        let time = seconds_of(document.get_datetime("Timestamp").ok()?);
        let topic = document.get_str(TOPIC_KEY).ok()?;
        json::write(document, &["_id", TOPIC_KEY], Dates::Bare, &mut self.json)?;
        Some(Message::new(
            time,
            &[topic.as_bytes(), &self.header, &self.json],
        ))
    }
}

impl Skipped {
    fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = describe();
        }
        self.count += 1;
    }
}

pub(super) fn seconds_of(date: DateTime) -> f64 {
    date.timestamp_millis() as f64 / 1e3
}
