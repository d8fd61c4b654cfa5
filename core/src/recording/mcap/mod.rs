//! MCAP files. Channels of JSON and MsgPack give payloads, and others give their bytes.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{Read as _, Seek as _};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use base64::Engine as _;
use mcap::records::{ChunkIndex, MessageHeader, Record, op};
use mcap::sans_io::{
    LinearReadEvent, LinearReader, LinearReaderOptions, SummaryReadEvent, SummaryReader,
    SummaryReaderOptions,
};
use mcap::{McapError, McapResult};

use super::sorting::{Sorted, Unsorted};
use super::{BATCH_BYTES, FileRequest, Reader, RecordingError, Span};
use crate::topic::Watch;
use crate::wire::{self, Compression, Format, Message};
use crate::{Elapsed, Value};

const MAX_RECORD_BYTES: usize = 1 << 30;
const READ_BYTES: usize = 256 << 10;
/// A larger chunk is not sorted in memory.
const MAX_CHUNK_BYTES: u64 = 16 << 20;
/// How the name of the library begins in the files that we write.
const OUR_LIBRARY: &str = "MADS Studio";

struct McapReader {
    path: PathBuf,
    file: File,
    size: u64,
    consumed: u64,
    records: LinearReader,
    contents: Contents,
    /// The times of the chunks from the present one on, if it sorts each of them.
    chunks: Option<VecDeque<RangeInclusive<f64>>>,
    keys: Vec<f64>,
    has_ended: bool,
    warnings: Vec<String>,
}

/// What the records so far have said.
struct Contents {
    span: Span,
    watch: Watch,
    /// There is none until the header has been read.
    is_ours: Option<bool>,
    /// Those that are not wanted have none.
    channels: HashMap<u16, Option<Channel>>,
    /// Of all messages, wanted or not.
    latest: Option<f64>,
    batch: Vec<Message>,
}

struct Channel {
    topic: String,
    /// The frame that names its format, if that is one that can be decoded.
    header: Option<Vec<u8>>,
}

pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let failed = |cause| request.error(cause);
    let file = request.open().map_err(failed)?;
    let options = LinearReaderOptions::default()
        .with_validate_chunk_crcs(true)
        .with_record_length_limit(MAX_RECORD_BYTES);
    let mut reader = McapReader {
        path: request.path.to_owned(),
        size: file.metadata().map_err(failed)?.len(),
        file,
        consumed: 0,
        records: LinearReader::new_with_options(options),
        contents: Contents {
            span: request.part.span,
            watch: request.part.watch(),
            is_ours: None,
            channels: HashMap::new(),
            latest: None,
            batch: Vec::new(),
        },
        chunks: None,
        keys: Vec::new(),
        has_ended: false,
        warnings: Vec::new(),
    };
    reader.read_until(|contents, _| contents.is_ours.is_some())?;
    if reader.contents.is_ours == Some(true) {
        return Ok(Box::new(reader));
    }
    reader.chunks = chunks_in_order(request.open().map_err(failed)?, reader.size).unwrap_or(None);
    Ok(if reader.chunks.is_some() {
        Box::new(reader)
    } else {
        Box::new(Sorted::new(reader))
    })
}

/// The times of each chunk, if the summary shows that they follow each other. A converter may well
/// write one channel after another.
fn chunks_in_order(mut file: File, size: u64) -> McapResult<Option<VecDeque<RangeInclusive<f64>>>> {
    let options = SummaryReaderOptions::default().with_file_size(size);
    let mut reader = SummaryReader::new_with_options(options);
    while let Some(event) = reader.next_event() {
        match event? {
            SummaryReadEvent::ReadRequest(wanted) => {
                let count = file.read(reader.insert(wanted))?;
                reader.notify_read(count);
            }
            SummaryReadEvent::SeekRequest(to) => reader.notify_seeked(file.seek(to)?),
        }
    }
    let mut chunks = reader
        .finish()
        .map(|it| it.chunk_indexes)
        .unwrap_or_default();
    chunks.sort_by_key(|it| it.chunk_start_offset);
    let follows = |pair: &[ChunkIndex]| {
        let overlap = seconds(pair[0].message_end_time) - seconds(pair[1].message_start_time);
        overlap < Elapsed::MAX_DISORDER && pair[0].message_start_time <= pair[1].message_start_time
    };
    let is_small = |chunk: &ChunkIndex| chunk.uncompressed_size <= MAX_CHUNK_BYTES;
    let times = |it: &ChunkIndex| seconds(it.message_start_time)..=seconds(it.message_end_time);
    let is_in_order =
        !chunks.is_empty() && chunks.windows(2).all(follows) && chunks.iter().all(is_small);
    Ok(is_in_order.then(|| chunks.iter().map(times).collect()))
}

fn seconds(nanoseconds: u64) -> f64 {
    (nanoseconds / 1_000_000_000) as f64 + (nanoseconds % 1_000_000_000) as f64 / 1e9
}

impl McapReader {
    /// `is_enough` is also given the bytes of the records that have been read.
    fn read_until(
        &mut self,
        is_enough: impl Fn(&Contents, usize) -> bool,
    ) -> Result<(), RecordingError> {
        let mut bytes = 0;
        while !self.has_ended && !is_enough(&self.contents, bytes) {
            let cause = match self.step() {
                Ok(count) => {
                    bytes += count;
                    continue;
                }
                Err(McapError::UnexpectedEof) if self.contents.latest.is_some() => {
                    self.has_ended = true;
                    self.warnings.push(format!(
                        "{} is cut short: it is read up to its last whole message.",
                        self.path.display()
                    ));
                    break;
                }
                Err(McapError::BadMagic) => "it is not an MCAP file".to_owned(),
                Err(McapError::UnexpectedEof) => "it ends before its first message".to_owned(),
                Err(McapError::Io(cause)) => cause.to_string(),
                Err(McapError::UnsupportedCompression(name)) => {
                    format!("it is compressed with {name:?}, and only zstd and lz4 are known")
                }
                Err(error) => format!("it is damaged before byte {}: {error}", self.consumed),
            };
            return Err(RecordingError::reading(self.path.display(), cause));
        }
        Ok(())
    }

    /// Within a chunk, messages may have any order, so they wait until no earlier one can come.
    fn take_due(&mut self) -> Vec<Message> {
        let Contents { batch, latest, .. } = &mut self.contents;
        let Some(chunks) = &mut self.chunks else {
            return std::mem::take(batch);
        };
        while chunks.front().is_some_and(|it| Some(*it.end()) < *latest) {
            chunks.pop_front();
        }
        batch.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
        let due = match chunks.front() {
            Some(chunk) if !self.has_ended => {
                batch.partition_point(|it| it.received_at() <= *chunk.start())
            }
            _ => batch.len(),
        };
        batch.drain(..due).collect()
    }

    /// Gives the size of the record that it has read, if any.
    fn step(&mut self) -> McapResult<usize> {
        match self.records.next_event().transpose()? {
            None
            | Some(LinearReadEvent::Record {
                opcode: op::DATA_END | op::FOOTER,
                ..
            }) => self.has_ended = true,
            Some(LinearReadEvent::ReadRequest(_)) => {
                let count = self.file.read(self.records.insert(READ_BYTES))?;
                self.records.notify_read(count);
                self.consumed += count as u64;
            }
            Some(LinearReadEvent::Record { opcode, data }) => {
                self.contents.add(opcode, data)?;
                return Ok(data.len() + size_of::<Message>());
            }
        }
        Ok(0)
    }
}

impl Contents {
    fn add(&mut self, opcode: u8, data: &[u8]) -> McapResult<()> {
        if ![op::HEADER, op::CHANNEL, op::MESSAGE].contains(&opcode) {
            return Ok(());
        }
        self.is_ours.get_or_insert(false);
        match mcap::parse_record(opcode, data)? {
            Record::Header(header) => self.is_ours = Some(header.library.starts_with(OUR_LIBRARY)),
            Record::Channel(channel) => {
                let format = match channel
                    .message_encoding
                    .to_ascii_lowercase()
                    .rsplit(['/', '-'])
                    .next()
                {
                    Some("json") => Some(Format::Json),
                    Some("msgpack" | "messagepack") => Some(Format::MsgPack),
                    _ => None,
                };
                let is_wanted = self.watch.takes(channel.topic.as_bytes());
                self.channels
                    .entry(channel.id)
                    .or_insert(is_wanted.then(|| Channel {
                        topic: channel.topic,
                        header: format.map(|it| wire::header(it, Compression::None)),
                    }));
            }
            Record::Message { header, data } => self.add_message(&header, &data)?,
            _ => {}
        }
        Ok(())
    }

    fn add_message(&mut self, about: &MessageHeader, data: &[u8]) -> McapResult<()> {
        let time = seconds(about.log_time);
        self.latest = Some(self.latest.map_or(time, |it| it.max(time)));
        let channel = match self.channels.get(&about.channel_id) {
            Some(Some(channel)) if self.span.contains(time) => channel,
            Some(_) => return Ok(()),
            None => return Err(McapError::UnknownChannel(about.sequence, about.channel_id)),
        };
        let topic = channel.topic.as_bytes();
        self.batch.push(match &channel.header {
            _ if self.is_ours == Some(true)
                && let Some((metadata, blob)) = blob_in(data) =>
            {
                Message::new(time, &[topic, metadata.as_bytes(), &blob])
            }
            Some(header) => Message::new(time, &[topic, header, data]),
            None => Message::new(time, &[topic, data]),
        });
        Ok(())
    }
}

/// The metadata and the bytes, if that is how we write a blob.
fn blob_in(json: &[u8]) -> Option<(String, Vec<u8>)> {
    json.strip_prefix(br#"{"metadata":"#)?;
    let payload = wire::parse_json(json).ok()?;
    match payload.entries() {
        [(_, metadata), (key, Value::Text(data))] if key == "data" => {
            let bytes = base64::engine::general_purpose::STANDARD.decode(data);
            Some((metadata.to_string(), bytes.ok()?))
        }
        _ => None,
    }
}

impl Reader for McapReader {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        if self.has_ended {
            return Ok(None);
        }
        self.read_until(|_, bytes| bytes >= BATCH_BYTES)?;
        let batch = self.take_due();
        self.keys = batch.iter().map(Message::received_at).collect();
        Ok(Some(batch))
    }

    fn progress(&self) -> f64 {
        (self.consumed as f64 / self.size.max(1) as f64).min(1.0)
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}

impl Unsorted for McapReader {
    fn take_keys(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.keys)
    }
}
