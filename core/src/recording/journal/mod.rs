//! A broker's journal as a recording: through that broker, or from its folder or one of its parts.

use std::io;
use std::ops::Range;
use std::path::Path;

use super::{FileRequest, Part, Reader, Recording, RecordingError, Span};
use crate::Cancel;
use crate::bag::format;
use crate::journal::{self, Catalog, Gap, JournalStatus, Query, Reach, Scan};
use crate::text::counted;
use crate::wire::{Message, Packer};

/// Of each kind of loss.
const MAX_SENTENCES: usize = 10;

struct JournalReader {
    catalog: Catalog,
    scan: Scan,
    span: Span,
    warnings: Vec<String>,
}

/// With no broker to tell of them, its losses are warnings.
pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let open = || {
        let catalog = Catalog::snapshot(request.path)?;
        let mut reader = JournalReader::new(&catalog, request.part)?;
        reader.warnings = match catalog.status() {
            Ok(status) => request.part.losses_in(&status),
            Err(error) => vec![format!("The gaps are not known: {error}.")],
        };
        io::Result::Ok(reader)
    };
    Ok(Box::new(open().map_err(|cause| request.error(cause))?))
}

/// A reading warns if they are not known.
pub(super) fn outages_in(folder: &Path) -> Vec<Range<f64>> {
    let gaps = journal::gaps_in(folder).unwrap_or_default();
    gaps.iter().map(Gap::span).collect()
}

impl Part {
    /// Sentences on what a journal with that status lacks of it.
    pub fn losses_in(&self, journal: &JournalStatus) -> Vec<String> {
        let watch = self.watch();
        let is_cut = |reach: &&Reach| {
            let begins_earlier = self.span.since.is_none_or(|it| it < reach.since);
            reach.is_thinned && begins_earlier && watch.takes(reach.topic.as_bytes())
        };
        let cut = journal.topics.iter().filter(is_cut);
        let mut sentences = first_few(cut.map(Reach::sentence_on_loss), "more such topic");
        sentences.extend(self.span.sentences_on(&journal.gaps));
        if let Some(reason) = &journal.stopped {
            sentences.push(format!("The journal has stopped. {reason}"));
        }
        sentences
    }

    pub(crate) fn journal_query(&self) -> Query {
        Query::new(&self.topics, self.span.since, self.span.until)
    }
}

impl Span {
    fn sentences_on(&self, gaps: &[Gap]) -> Vec<String> {
        let within = gaps.iter().filter(|it| self.meets(it.since, it.until));
        first_few(within.map(Gap::to_string), "more gap")
    }

    /// Those of a journal's records that are within it. They share their memory.
    pub(crate) fn messages_among(&self, records: &[u8]) -> Vec<Message> {
        let mut messages = Packer::with_capacity(0, records.len() * 5 / 4);
        for (record, _) in format::plain_records(records) {
            let time = journal::seconds(record.nanoseconds);
            if self.contains(time) {
                messages.add(time, None, record.frames());
            }
        }
        messages.into_shared()
    }
}

impl Recording for Catalog {
    fn read(&self, part: &Part, _: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        let reader = JournalReader::new(self, part).map_err(|cause| failure(self, cause))?;
        Ok(Box::new(reader))
    }
}

impl JournalReader {
    fn new(catalog: &Catalog, part: &Part) -> io::Result<Self> {
        Ok(Self {
            catalog: catalog.clone(),
            scan: Scan::begin(catalog, &part.journal_query())?,
            span: part.span,
            warnings: Vec::new(),
        })
    }
}

impl Reader for JournalReader {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        let records = self.scan.next_records();
        let records = records.map_err(|cause| failure(&self.catalog, cause))?;
        Ok(records.map(|records| self.span.messages_among(&records)))
    }

    fn progress(&self) -> f64 {
        self.scan.progress()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.extend(self.scan.take_warnings());
        std::mem::take(&mut self.warnings)
    }
}

/// The rest are counted, as that many of `noun`.
fn first_few(mut sentences: impl Iterator<Item = String>, noun: &str) -> Vec<String> {
    let mut few = Vec::from_iter(sentences.by_ref().take(MAX_SENTENCES));
    let rest = sentences.count();
    if rest > 0 {
        few.push(format!("It also has {}.", counted(rest, noun)));
    }
    few
}

fn failure(catalog: &Catalog, cause: io::Error) -> RecordingError {
    RecordingError::reading(catalog.path().display(), cause)
}
