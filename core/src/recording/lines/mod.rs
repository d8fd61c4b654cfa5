//! JSON lines: those of `echo --json`, of the logger and its database, or any payload on each line.

use std::io::{BufRead as _, Read as _};
use std::path::PathBuf;

use super::table::{is_time_name, logged_topic};
use super::text::Text;
use super::{BATCH_BYTES, FileRequest, Reader, RecordingError};
use crate::Value;
use crate::series::seconds_under_key;
use crate::wire::{
    self, Compression, Encoding, Format, MAX_PAYLOAD_BYTES, Message, PayloadReader, Selection,
};

struct LinesReader {
    path: PathBuf,
    stem: String,
    text: Text,
    line: Vec<u8>,
    lines_read: u64,
    /// The frame that says that a payload is JSON.
    header: Vec<u8>,
    /// There is none before the first message.
    form: Option<Form>,
    previous: Option<f64>,
    has_ended: bool,
    lacks_blobs: bool,
    warnings: Vec<String>,
}

/// What the lines are, as the first shows.
#[derive(Clone)]
enum Form {
    /// `{"topic": …, "time": …, "payload": …}`
    Echoed,
    /// `{"_id": …, "timestamp": …, "message": …}`, as the logger's database exports it.
    Document,
    /// `{"TOPIC": PAYLOAD}`, as the logger wrote files up to MADS 2.5.
    Logged,
    /// A payload, with the key that has its time. With none, lines are numbered from 0.
    Payload(Option<String>),
}

pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let text = request.open().and_then(Text::new);
    Ok(Box::new(LinesReader {
        path: request.path.to_owned(),
        stem: request.stem(),
        text: text.map_err(|cause| request.error(cause))?,
        line: Vec::new(),
        lines_read: 0,
        header: wire::header(Format::Json, Compression::None),
        form: None,
        previous: None,
        has_ended: false,
        lacks_blobs: false,
        warnings: Vec::new(),
    }))
}

impl Form {
    fn of(line: &Value) -> Self {
        let has = |keys: [&str; 3]| keys.iter().all(|key| line.get(key).is_some());
        let is_time = |(key, value): &&(String, Value)| {
            is_time_name(key) && seconds_under_key(value, key, 0.0).is_some()
        };
        match line.entries() {
            _ if has(["topic", "time", "payload"]) => Self::Echoed,
            _ if has(["_id", "timestamp", "message"]) => Self::Document,
            [(_, payload)] if payload.get("timestamp").is_some() => Self::Logged,
            entries => Self::Payload(entries.iter().find(is_time).map(|(key, _)| key.clone())),
        }
    }
}

impl LinesReader {
    /// A line that is a payload is passed on as it is, so only its time is built.
    fn selection(&self) -> Selection {
        match &self.form {
            Some(Form::Payload(key)) => Selection::of(key.iter().map(std::slice::from_ref)),
            _ => Selection::of(std::iter::once(&[][..])),
        }
    }

    /// There is none for an empty line, or at the end.
    fn next_message(&mut self, parser: &mut PayloadReader<'_>) -> Result<Option<Message>, String> {
        self.line.clear();
        self.lines_read += 1;
        let mut limited = (&mut self.text).take(MAX_PAYLOAD_BYTES as u64);
        let length = limited
            .read_until(b'\n', &mut self.line)
            .map_err(|it| it.to_string())?;
        if length == MAX_PAYLOAD_BYTES {
            return Err(format!("it is longer than {} MiB", MAX_PAYLOAD_BYTES >> 20));
        }
        self.has_ended = !self.line.ends_with(b"\n");
        if self.line.trim_ascii().is_empty() {
            return Ok(None);
        }
        let line = match parser.read_json(&self.line) {
            Ok(line) => line,
            Err(_) if self.has_ended && self.form.is_some() => {
                let path = self.path.display();
                let line = self.lines_read;
                self.warnings.push(format!(
                    "{path} is cut short in line {line}, which is left out."
                ));
                return Ok(None);
            }
            Err(error) => return Err(error.to_string().replace(" line 1 column", " column")),
        };
        self.form.get_or_insert_with(|| Form::of(line));
        let message = self
            .message_of(line)
            .ok_or("it is not of the same form as the first")?;
        self.previous = Some(message.received_at());
        let has_blob = matches!(self.form, Some(Form::Echoed)) && line.get("blob_bytes").is_some();
        if has_blob && !std::mem::replace(&mut self.lacks_blobs, true) {
            let path = self.path.display();
            self.warnings
                .push(format!("{path} has only the metadata of its blobs."));
        }
        Ok(Some(message))
    }

    fn message_of(&self, line: &Value) -> Option<Message> {
        // A line that lacks its time has that of the one before.
        let time_in = |object: &Value, key: &str| match object.get(key) {
            Some(value) => seconds_under_key(value, key, self.previous.unwrap_or(0.0)),
            None => self.previous,
        };
        let message = |time, topic: &str, json: &[u8]| {
            Message::new(time, &[topic.as_bytes(), &self.header, json])
        };
        Some(match self.form.as_ref()? {
            Form::Echoed => Message::new(time_in(line, "time")?, &echoed_frames(line)?),
            Form::Document => {
                let json = line.get("message").or(line.get("error"))?.to_string();
                message(
                    time_in(line, "timestamp")?,
                    logged_topic(&self.stem),
                    json.as_bytes(),
                )
            }
            Form::Logged => {
                let [(topic, payload)] = line.entries() else {
                    return None;
                };
                message(
                    time_in(payload, "timestamp")?,
                    topic,
                    payload.to_string().as_bytes(),
                )
            }
            Form::Payload(key) => {
                let time = match key {
                    Some(key) => time_in(line, key)?,
                    None => self.previous.map_or(0.0, |it| it + 1.0),
                };
                message(time, &self.stem, self.line.trim_ascii())
            }
        })
    }
}

/// In the form in which they were sent.
fn echoed_frames(line: &Value) -> Option<Vec<Vec<u8>>> {
    let topic = line.get("topic")?.as_str()?.as_bytes();
    let payload = line.get("payload")?;
    let encoding = match line.get("format").and_then(Value::as_str) {
        Some("raw") => {
            let parts = payload.as_strings()?.into_iter().map(from_hex);
            return std::iter::once(Some(topic.to_vec())).chain(parts).collect();
        }
        Some("msgpack") => Encoding::MsgPack,
        _ if line.get("compressed") == Some(&Value::Bool(true)) => Encoding::Json,
        _ => Encoding::PlainJson,
    };
    wire::encode(topic, payload, encoding).ok()
}

fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect()
}

impl Reader for LinesReader {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        if self.has_ended {
            return Ok(None);
        }
        let mut batch = Vec::new();
        let mut bytes = 0;
        let selection = self.selection();
        let mut parser = PayloadReader::new(&selection);
        while !self.has_ended && bytes < BATCH_BYTES {
            let message = self.next_message(&mut parser).map_err(|cause| {
                RecordingError::reading(
                    self.path.display(),
                    format!("line {}: {cause}", self.lines_read),
                )
            })?;
            bytes += message.as_ref().map_or(1, Message::footprint);
            batch.extend(message);
        }
        Ok(Some(batch))
    }

    fn progress(&self) -> f64 {
        self.text.progress()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}
