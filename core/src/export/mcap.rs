//! Messages as MCAP, which Foxglove and PlotJuggler read.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufWriter};
use std::path::Path;
use std::time::{Duration, Instant};

use base64::Engine as _;
use mcap::records::MessageHeader;
use mcap::write::NoSeek;

use crate::Value;
use crate::bag::Admission;
use crate::file::{Access, IfExists, NewFile};
use crate::topic::Topic;
use crate::wire::{self, Message};

/// A live file gets a whole chunk at least this often.
const FLUSH_PERIOD: Duration = Duration::from_secs(1);
const MAX_CHANNELS: usize = 60_000;

/// Writes a schemaless JSON channel for each topic, timed by arrival.
pub(super) struct McapWriter {
    writer: mcap::Writer<NoSeek<BufWriter<NewFile>>>,
    admission: Admission,
    /// Each topic's channel, and how many messages it has.
    channels: HashMap<Topic, (u16, u32)>,
    count: u64,
    flushed_at: Option<Instant>,
}

impl McapWriter {
    /// Whether a file of that name is to be MCAP.
    pub(super) fn is_meant(path: &Path) -> bool {
        super::output::has_extension(path, "mcap")
    }

    /// The file of a live source appears at once, and any other when it is finished.
    pub(super) fn create(
        path: &Path,
        if_exists: IfExists,
        subscriptions: &[String],
        is_live: bool,
    ) -> io::Result<Self> {
        let mut file = NewFile::create(path, if_exists, Access::Usual)?;
        if is_live {
            file.publish()?;
        }
        let options = mcap::WriteOptions::new()
            .disable_seeking(true)
            .library(concat!("MADS Studio ", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            writer: options
                .create(NoSeek::new(BufWriter::new(file)))
                .map_err(into_io)?,
            admission: Admission::new(subscriptions),
            channels: HashMap::new(),
            count: 0,
            flushed_at: is_live.then(Instant::now),
        })
    }

    /// Call it now and then even with no messages. Returns whether all would survive a killed
    /// program.
    pub(super) fn write(&mut self, messages: &[Message]) -> io::Result<bool> {
        for message in messages {
            if let Some(message) = self.admission.admit(message) {
                self.add(&message).map_err(into_io)?;
            }
        }
        let is_due = self
            .flushed_at
            .is_some_and(|at| at.elapsed() >= FLUSH_PERIOD);
        if is_due {
            self.writer.flush().map_err(into_io)?;
            self.flushed_at = Some(Instant::now());
        }
        Ok(is_due)
    }

    /// What it takes, and what it has had to leave out.
    pub(super) fn admission(&self) -> &Admission {
        &self.admission
    }

    /// How many messages it has.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// Adds the summary, and gives the file its name.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.writer.finish().map_err(into_io)?;
        self.writer
            .into_inner()
            .into_inner()
            .into_inner()
            .map_err(|error| error.into_error())?
            .finish()
    }

    fn add(&mut self, message: &Message) -> mcap::McapResult<()> {
        let topic = Topic::from(message.topic());
        let Ok(mut payload) = wire::decode(message).payload else {
            self.admission.missing.refuse(
                "MCAP takes only payloads that can be read, unlike some on",
                message.topic(),
            );
            return Ok(());
        };
        if let Some(blob) = message.blob() {
            let bytes = Value::Text(base64::engine::general_purpose::STANDARD.encode(blob));
            payload = Value::object([("metadata", payload), ("data", bytes)]);
        }
        if !self.channels.contains_key(&topic) && self.channels.len() < MAX_CHANNELS {
            let channel =
                self.writer
                    .add_channel(0, &topic.to_string(), "json", &BTreeMap::new())?;
            self.channels.insert(topic.clone(), (channel, 0));
        }
        let Some((channel_id, sequence)) = self.channels.get_mut(&topic) else {
            self.admission
                .missing
                .refuse("MCAP has no room for more topics, such as", message.topic());
            return Ok(());
        };
        (*sequence, self.count) = (sequence.wrapping_add(1), self.count + 1);
        let log_time = ((message.received_at() * 1e6).round() as u64).saturating_mul(1000);
        let header = MessageHeader {
            channel_id: *channel_id,
            sequence: *sequence,
            log_time,
            publish_time: log_time,
        };
        self.writer
            .write_to_known_channel(&header, payload.to_string().as_bytes())
    }
}

fn into_io(error: mcap::McapError) -> io::Error {
    match error {
        mcap::McapError::Io(error) => error,
        other => io::Error::other(other),
    }
}
