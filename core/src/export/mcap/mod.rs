//! Messages as MCAP, which Foxglove and PlotJuggler read.

mod channels;
mod payloads;
mod shape;
#[cfg(test)]
mod tests;
mod whole;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use channels::Channels;
use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use parking_lot::Mutex;
use payloads::{Payload, payloads_of};
use whole::WholeFile;

use crate::bag::Admission;
use crate::file::{Access, IfExists, NewFile};
use crate::wire::{self, Message};

/// A live file gets a whole chunk at least this often.
const FLUSH_PERIOD: Duration = Duration::from_secs(1);

/// Writes each payload as JSON, timed by arrival, on a channel whose schema describes it.
pub(super) struct McapWriter {
    writer: mcap::Writer<NoSeek<Encoded>>,
    encoded: Encoded,
    file: WholeFile,
    admission: Admission,
    channels: Channels,
    count: u64,
    flushed_at: Option<Instant>,
}

/// What the writer has encoded, and the file has yet to get. Between calls it has whole records.
#[derive(Clone, Default)]
struct Encoded(Arc<Mutex<Vec<u8>>>);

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
        let encoded = Encoded::default();
        let writer = mcap::WriteOptions::new()
            .compression(None)
            .disable_seeking(true)
            .library(concat!("MADS Studio ", env!("CARGO_PKG_VERSION")))
            .create(NoSeek::new(encoded.clone()))
            .map_err(io::Error::other)?;
        let file = NewFile::create(path, if_exists, Access::Usual)?;
        let mut file = WholeFile::create(file, &encoded.take())?;
        if is_live {
            file.publish()?;
        }
        Ok(Self {
            writer,
            encoded,
            file,
            admission: Admission::new(subscriptions),
            channels: Channels::default(),
            count: 0,
            flushed_at: is_live.then(Instant::now),
        })
    }

    /// Call it now and then even with no messages. Returns whether all would survive a killed
    /// program.
    pub(super) fn write(&mut self, messages: &[Message]) -> io::Result<bool> {
        let admitted = Vec::from_iter(messages.iter().filter_map(|it| self.admission.admit(it)));
        let payloads = wire::side_by_side(&admitted, payloads_of);
        for (message, payload) in admitted.iter().zip(payloads.into_iter().flatten()) {
            self.add(message, payload).map_err(io::Error::other)?;
        }
        let is_due = self
            .flushed_at
            .is_some_and(|at| at.elapsed() >= FLUSH_PERIOD);
        if is_due {
            self.writer.flush().map_err(io::Error::other)?;
            self.flushed_at = Some(Instant::now());
        }
        self.file.append(&self.encoded.take())?;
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
        self.writer.finish().map_err(io::Error::other)?;
        self.file.finish(&self.encoded.take())
    }

    fn add(&mut self, message: &Message, payload: Option<Payload>) -> mcap::McapResult<()> {
        let topic = message.topic();
        let Some(Payload { json, shape }) = payload else {
            let reason = "MCAP takes only payloads that can be read, unlike some on";
            self.admission.missing.refuse(reason, topic);
            return Ok(());
        };
        let Some(place) = self.channels.place(topic, &shape, &mut self.writer)? else {
            let reason = "MCAP has no room for more topics, such as";
            self.admission.missing.refuse(reason, topic);
            return Ok(());
        };
        self.count += 1;
        let log_time = ((message.received_at() * 1e6).round() as u64).saturating_mul(1000);
        let header = MessageHeader {
            channel_id: place.channel_id,
            sequence: place.sequence,
            log_time,
            publish_time: log_time,
        };
        self.writer.write_to_known_channel(&header, &json)
    }
}

impl Encoded {
    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Write for Encoded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
