//! A recording of any size, of which any part can be loaded.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{BagError, MAX_NOTES, Note, Reader};
use crate::Progress;
use crate::simulation::Tracker;
use crate::topic::Topic;
use crate::wire::Message;

const MAX_TOPICS: usize = 20_000;
const MAX_TOPIC_BYTES: usize = 1024;

/// What one pass over a bag has found. It takes about 200 bytes for each megabyte of the file.
#[derive(Debug)]
pub struct Recording {
    path: PathBuf,
    survey: Survey,
    simulations: Tracker,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    pieces: Vec<Piece>,
    messages: u64,
    warnings: Vec<String>,
    topics: BTreeSet<Topic>,
    notes: Vec<Note>,
}

/// A stretch of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// From its earliest time to its latest.
    pub span: RangeInclusive<f64>,
    /// Where it is in the file.
    pub bytes: Range<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Piece {
    bytes: Range<u64>,
    earliest: f64,
    latest: f64,
    footprint: usize,
}

impl Recording {
    /// Reads and checks the whole file. If cancelled, the result covers the part read so far.
    pub fn survey(path: &Path, progress: &Progress) -> Result<Self, BagError> {
        let mut reader = Reader::open(path)?;
        let mut survey = Survey::default();
        let mut simulations = Tracker::default();
        while progress.goes_on(reader.progress()) {
            let start = reader.position();
            let messages = reader.next_few()?;
            if messages.is_empty() {
                break;
            }
            let times = || messages.iter().map(Message::received_at);
            survey.messages += messages.len() as u64;
            for message in &messages {
                simulations.add(message);
                survey
                    .notes
                    .extend(Note::of(message).filter(|_| survey.notes.len() < MAX_NOTES));
                let topic = message.topic();
                if !survey.topics.contains(topic)
                    && survey.topics.len() < MAX_TOPICS
                    && topic.len() <= MAX_TOPIC_BYTES
                {
                    survey.topics.insert(topic.into());
                }
            }
            survey.pieces.push(Piece {
                bytes: start..reader.position(),
                earliest: times().fold(f64::INFINITY, f64::min),
                latest: times().fold(f64::NEG_INFINITY, f64::max),
                footprint: messages.iter().map(Message::footprint).sum(),
            });
        }
        survey.warnings = reader.take_warnings();
        Ok(Self {
            path: path.to_owned(),
            survey,
            simulations,
        })
    }

    /// What can be kept of it. A simulation's run cannot, so it is read each time.
    pub(crate) fn saved(&self) -> Option<&Survey> {
        (self.simulations == Tracker::default()).then_some(&self.survey)
    }

    pub(crate) fn restored(path: &Path, survey: Survey) -> Self {
        Self {
            path: path.to_owned(),
            survey,
            simulations: Tracker::default(),
        }
    }

    /// Whether any of its messages is on that topic.
    pub fn has_topic(&self, topic: &Topic) -> bool {
        self.survey.topics.contains(topic)
    }

    /// Its `marker` events.
    pub fn notes(&self) -> &[Note] {
        &self.survey.notes
    }

    /// Bytes of the file that have every message of a span of time, if there is any.
    pub fn bytes_within(&self, span: &RangeInclusive<f64>) -> Option<Range<u64>> {
        let mut pieces = self
            .survey
            .pieces
            .iter()
            .filter(|it| it.latest >= *span.start() && it.earliest <= *span.end());
        let first = pieces.next()?;
        Some(first.bytes.start..pieces.next_back().unwrap_or(first).bytes.end)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many whole messages it has.
    pub fn messages(&self) -> u64 {
        self.survey.messages
    }

    /// What the whole of it says of simulation runs.
    pub fn simulations(&self) -> &Tracker {
        &self.simulations
    }

    /// What is wrong with the file.
    pub fn warnings(&self) -> &[String] {
        &self.survey.warnings
    }

    /// From its earliest time to its latest. There is none if it is empty.
    pub fn span(&self) -> Option<RangeInclusive<f64>> {
        span_of(&self.survey.pieces)
    }

    /// The part around that time whose messages take about `bytes` in a store.
    pub fn part_around(&self, time: f64, bytes: usize) -> Option<Part> {
        let pieces = self.around(time, bytes);
        Some(Part {
            span: span_of(pieces)?,
            bytes: pieces.first()?.bytes.start..pieces.last()?.bytes.end,
        })
    }

    fn around(&self, time: f64, bytes: usize) -> &[Piece] {
        let distance = |piece: &Piece| (piece.earliest - time).max(time - piece.latest).max(0.0);
        let nearest = self
            .survey
            .pieces
            .iter()
            .enumerate()
            .min_by(|(_, a), (_, b)| distance(a).total_cmp(&distance(b)));
        let Some((middle, piece)) = nearest else {
            return &[];
        };
        let mut chosen = middle..middle + 1;
        let mut taken = piece.footprint;
        while chosen.len() < self.survey.pieces.len() {
            let goes_back = chosen.end == self.survey.pieces.len()
                || (chosen.start > 0 && middle - chosen.start < chosen.end - middle);
            let next = if goes_back {
                chosen.start - 1
            } else {
                chosen.end
            };
            taken += self.survey.pieces[next].footprint;
            if taken > bytes {
                break;
            }
            chosen = chosen.start.min(next)..chosen.end.max(next + 1);
        }
        &self.survey.pieces[chosen]
    }
}

fn span_of(pieces: &[Piece]) -> Option<RangeInclusive<f64>> {
    let earliest = pieces.iter().map(|piece| piece.earliest).reduce(f64::min)?;
    Some(earliest..=pieces.iter().map(|piece| piece.latest).reduce(f64::max)?)
}
