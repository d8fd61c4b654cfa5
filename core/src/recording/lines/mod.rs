//! JSON lines: those of `echo --json`, of the logger and its database, or any payload on each line.

mod canonical;
mod form;

use std::io::{BufRead as _, Read as _};
use std::path::PathBuf;

use self::form::Form;
use super::table::logged_topic;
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
    form: Form,
    has_messages: bool,
    previous: Option<f64>,
    has_ended: bool,
    lacks_blobs: bool,
    warnings: Vec<String>,
}

pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let form = Form::of(request)?;
    let text = request.open().and_then(Text::new);
    Ok(Box::new(LinesReader {
        path: request.path.to_owned(),
        stem: request.stem(),
        text: text.map_err(|cause| request.error(cause))?,
        line: Vec::new(),
        lines_read: 0,
        header: wire::header(Format::Json, Compression::None),
        previous: form.first_time(),
        form,
        has_messages: false,
        has_ended: false,
        lacks_blobs: false,
        warnings: Vec::new(),
    }))
}

/// Gives its length, which is 0 at the end.
fn read_line(text: &mut Text, line: &mut Vec<u8>) -> Result<usize, String> {
    line.clear();
    let mut limited = text.take(MAX_PAYLOAD_BYTES as u64);
    match limited.read_until(b'\n', line) {
        Ok(MAX_PAYLOAD_BYTES) => Err(format!("it is longer than {} MiB", MAX_PAYLOAD_BYTES >> 20)),
        outcome => outcome.map_err(|it| it.to_string()),
    }
}

impl LinesReader {
    /// A line that is a payload is passed on as it is, so only its time is built.
    fn selection(&self) -> Selection {
        match &self.form {
            Form::Timed(clock) => Selection::of(clock.keys().iter().map(std::slice::from_ref)),
            Form::Numbered => Selection::of(std::iter::empty::<&[String]>()),
            _ => Selection::of(std::iter::once(&[][..])),
        }
    }

    /// There is none for an empty line, or at the end.
    fn next_message(&mut self, parser: &mut PayloadReader<'_>) -> Result<Option<Message>, String> {
        self.lines_read += 1;
        read_line(&mut self.text, &mut self.line)?;
        self.has_ended = !self.line.ends_with(b"\n");
        if self.line.trim_ascii().is_empty() {
            return Ok(None);
        }
        let is_as_sent = matches!(self.form, Form::Echoed | Form::Logged(_));
        if !is_as_sent && let Some(relaxed) = canonical::relaxed(&self.line) {
            self.line = relaxed.to_string().into_bytes();
        }
        let line = match parser.read_json(&self.line) {
            Ok(line) => line,
            Err(_) if self.has_ended && self.has_messages => {
                let path = self.path.display();
                let line = self.lines_read;
                self.warnings.push(format!(
                    "{path} is cut short in line {line}, which is left out."
                ));
                return Ok(None);
            }
            Err(error) => return Err(error.to_string().replace(" line 1 column", " column")),
        };
        if let Form::Timed(clock) = &mut self.form {
            self.previous = clock.read(line)?.or(self.previous);
        }
        let message = self
            .message_of(line)
            .ok_or("it is not of the same form as the first")?;
        self.has_messages = true;
        self.previous = Some(message.received_at());
        let has_blob = matches!(self.form, Form::Echoed) && line.get("blob_bytes").is_some();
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
        Some(match &self.form {
            Form::Echoed => Message::new(time_in(line, "time")?, &echoed_frames(line)?),
            Form::Document => {
                let json = line.get("message").or(line.get("error"))?.to_string();
                message(
                    time_in(line, "timestamp")?,
                    logged_topic(&self.stem),
                    json.as_bytes(),
                )
            }
            Form::Logged(_) => {
                let [(topic, payload)] = line.entries() else {
                    return None;
                };
                message(
                    time_in(payload, "timestamp")?,
                    topic,
                    payload.to_string().as_bytes(),
                )
            }
            Form::Timed(_) => {
                let mut timed = message(self.previous?, &self.stem, self.line.trim_ascii());
                timed.has_own_time = true;
                timed
            }
            Form::Numbered => {
                let time = self.previous.map_or(0.0, |it| it + 1.0);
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
