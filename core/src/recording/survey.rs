//! One pass over a recording of any size, after which any part of it can be loaded.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Location, Part, Reader, RecordingError, Shortcut, Span};
use crate::Progress;
use crate::bag::{MAX_NOTES, Note};
use crate::simulation::Tracker;
use crate::topic::Topic;
use crate::wire::Message;

const MAX_TOPICS: usize = 20_000;
const MAX_TOPIC_BYTES: usize = 1024;

/// What is in a recording. It takes about 200 bytes for each megabyte of messages.
#[derive(Debug)]
pub struct Survey {
    location: Location,
    files: Vec<PathBuf>,
    findings: Findings,
    simulations: Tracker,
}

/// The part of a survey that can be stored.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    /// Those of each member.
    pieces: Vec<Vec<Piece>>,
    messages: u64,
    warnings: Vec<String>,
    topics: BTreeSet<Topic>,
    notes: Vec<Note>,
}

/// One batch of messages.
#[derive(Debug, Serialize, Deserialize)]
struct Piece {
    positions: Option<Range<u64>>,
    earliest: f64,
    latest: f64,
    footprint: usize,
}

impl Survey {
    /// Reads and checks all of it. If cancelled, the result covers the part read so far.
    pub fn of(location: impl Into<Location>, progress: &Progress) -> Result<Self, RecordingError> {
        let mut survey = Self::restored(location.into(), Findings::default());
        let recording = survey.location.open();
        let mut members = recording.members()?;
        if members.is_empty() {
            members.push(recording);
        }
        for (done, member) in members.iter().enumerate() {
            let goes_on = |share| progress.goes_on((done as f64 + share) / members.len() as f64);
            if goes_on(0.0) {
                let mut reader = member.read(&Part::default(), &progress.cancel)?;
                survey.add_member(&mut *reader, goes_on)?;
            }
        }
        Ok(survey)
    }

    /// What can be kept of it. A simulation's run cannot, so it is read each time.
    pub(crate) fn saved(&self) -> Option<&Findings> {
        (self.simulations == Tracker::default()).then_some(&self.findings)
    }

    pub(crate) fn restored(location: Location, findings: Findings) -> Self {
        Self {
            files: location.files(),
            location,
            findings,
            simulations: Tracker::default(),
        }
    }

    /// Where the recording is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The files that it was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether any of its messages is on that topic.
    pub fn has_topic(&self, topic: &Topic) -> bool {
        self.findings.topics.contains(topic)
    }

    /// Its `marker` events.
    pub fn notes(&self) -> &[Note] {
        &self.findings.notes
    }

    /// How many whole messages it has.
    pub fn messages(&self) -> u64 {
        self.findings.messages
    }

    /// What the whole of it says of simulation runs.
    pub fn simulations(&self) -> &Tracker {
        &self.simulations
    }

    /// What is wrong with it.
    pub fn warnings(&self) -> &[String] {
        &self.findings.warnings
    }

    /// From its earliest time to its latest. There is none if it is empty.
    pub fn span(&self) -> Option<RangeInclusive<f64>> {
        let earliest = self.pieces().map(|it| it.earliest).reduce(f64::min)?;
        let latest = self.pieces().map(|it| it.latest).reduce(f64::max)?;
        Some(earliest..=latest)
    }

    /// The span around that time whose messages take about `bytes` in a store.
    pub fn span_around(&self, time: f64, bytes: usize) -> Option<RangeInclusive<f64>> {
        let whole = self.span()?;
        let distance = |piece: &Piece| (piece.earliest - time).max(time - piece.latest).max(0.0);
        let mut pieces = Vec::from_iter(self.pieces());
        pieces.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let nearest = distance(pieces.first()?);
        let mut taken = 0;
        let fitting = pieces.iter().take_while(|piece| {
            taken += piece.footprint;
            taken <= bytes || distance(piece) == nearest
        });
        let (_, left_out) = pieces.split_at(fitting.count());
        let mut since = *whole.start();
        let mut until = *whole.end();
        for piece in left_out {
            if piece.latest < time {
                since = since.max(piece.latest.next_up());
            } else {
                until = until.min(piece.earliest.next_down());
            }
        }
        Some(since..=until)
    }

    /// Where the messages of that span are.
    pub fn shortcut_to(&self, span: Span) -> Shortcut {
        let of_member = |pieces: &Vec<Piece>| {
            let mut within = pieces
                .iter()
                .filter(|it| span.meets(it.earliest, it.latest));
            let Some(first) = within.next() else {
                return Some(0..0);
            };
            let last = within.next_back().unwrap_or(first);
            Some(first.positions.as_ref()?.start..last.positions.as_ref()?.end)
        };
        Shortcut(self.findings.pieces.iter().map(of_member).collect())
    }

    fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.findings.pieces.iter().flatten()
    }

    fn add_member(
        &mut self,
        reader: &mut dyn Reader,
        goes_on: impl Fn(f64) -> bool,
    ) -> Result<(), RecordingError> {
        let mut pieces = Vec::new();
        while goes_on(reader.progress()) {
            let start = reader.position();
            let Some(messages) = reader.next_batch()? else {
                break;
            };
            if messages.is_empty() {
                continue;
            }
            messages.iter().for_each(|message| self.add(message));
            let times = || messages.iter().map(Message::received_at);
            pieces.push(Piece {
                positions: start.zip(reader.position()).map(|(start, end)| start..end),
                earliest: times().fold(f64::INFINITY, f64::min),
                latest: times().fold(f64::NEG_INFINITY, f64::max),
                footprint: messages.iter().map(Message::footprint).sum(),
            });
        }
        self.findings.pieces.push(pieces);
        self.findings.warnings.extend(reader.take_warnings());
        Ok(())
    }

    fn add(&mut self, message: &Message) {
        self.simulations.add(message);
        let findings = &mut self.findings;
        findings.messages += 1;
        if findings.notes.len() < MAX_NOTES {
            findings.notes.extend(Note::of(message));
        }
        let topic = message.topic();
        if !findings.topics.contains(topic)
            && findings.topics.len() < MAX_TOPICS
            && topic.len() <= MAX_TOPIC_BYTES
        {
            findings.topics.insert(topic.into());
        }
    }
}
