//! One claimed series: its evaluator, and how far it has read.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::slice::{Decoding, Ends, Reader, Slice};
use super::{Advance, Sources};
use crate::series::Series;
use crate::signal::{Clocks, Evaluator, Outputs, SeriesKey, SourceId};
use crate::topic::Topic;

/// How many times a field's clocks are copied while its topic's history turns over once.
const CHECKPOINTS: u64 = 32;

#[derive(Debug)]
pub(super) struct Job {
    key: SeriesKey,
    evaluator: Evaluator,
    readers: BTreeMap<SourceId, Vec<Reader>>,
    /// A field's clocks as they were before some of the held messages. A field with the same clock
    /// starts from one of these, and so gets exactly the same times.
    checkpoints: VecDeque<(u64, Clocks)>,
    pub series: Arc<Series>,
    is_behind: bool,
    /// Earlier messages had gone before it could read them.
    is_cut: bool,
    is_finished: bool,
}

impl Job {
    pub(super) fn new(key: &SeriesKey) -> Self {
        let mut by_topic: BTreeMap<(&SourceId, &Topic), Vec<SeriesKey>> = BTreeMap::new();
        for part in SeriesKey::parts([key]) {
            if let Some((source, field)) = part.as_field() {
                by_topic
                    .entry((source, &field.topic))
                    .or_default()
                    .push(part.clone());
            }
        }
        let mut readers: BTreeMap<SourceId, Vec<Reader>> = BTreeMap::new();
        for ((source, topic), fields) in by_topic {
            readers.entry(source.clone()).or_default().push(Reader {
                topic: topic.clone(),
                fields: fields.into(),
                next: 0,
                read_until: None,
            });
        }
        Self {
            key: key.clone(),
            evaluator: Evaluator::new([key]),
            readers,
            checkpoints: VecDeque::new(),
            series: Arc::default(),
            is_behind: true,
            is_cut: false,
            is_finished: false,
        }
    }

    /// Where a topic's first messages have gone, its fields go on from the clocks of others that
    /// have read those.
    pub(super) fn take_clocks_from(&mut self, others: &[&Self], sources: &Sources) {
        for (source, readers) in &mut self.readers {
            for reader in readers {
                let topic = sources
                    .get(source)
                    .and_then(|it| it.topics.get(&reader.topic));
                let first_held = topic.map_or(0, |it| it.history.held().start);
                let mut found: Vec<(u64, &SeriesKey, &Clocks)> = Vec::new();
                let cut_fields = if first_held > 0 {
                    &reader.fields[..]
                } else {
                    &[]
                };
                for key in cut_fields {
                    let twins = others.iter().filter(|it| shares_clock(&it.key, key));
                    let held = twins
                        .flat_map(|it| &it.checkpoints)
                        .filter(|it| it.0 >= first_held);
                    found.extend(held.map(|(number, clocks)| (*number, key, clocks)));
                }
                let Some(earliest) = found.iter().map(|it| it.0).min() else {
                    continue;
                };
                for (_, key, clocks) in found.into_iter().filter(|it| it.0 == earliest) {
                    self.evaluator.set_clocks(key, clocks);
                }
                reader.next = earliest;
                self.is_cut = true;
            }
        }
    }

    /// One that goes on from an evaluator of earlier messages, with the messages of those numbers.
    pub(super) fn resumed(
        key: &SeriesKey,
        evaluator: Option<Evaluator>,
        next: &BTreeMap<Topic, u64>,
    ) -> Self {
        let mut job = Self::new(key);
        if let Some(evaluator) = evaluator {
            job.evaluator = evaluator;
            job.evaluator.keep([key]);
        }
        for reader in job.readers.values_mut().flatten() {
            reader.next = next.get(&reader.topic).copied().unwrap_or(0);
        }
        job
    }

    pub(super) fn skip_all_held(&mut self, sources: &Sources) {
        for (source, readers) in &mut self.readers {
            for reader in readers {
                let topic = sources
                    .get(source)
                    .and_then(|it| it.topics.get(&reader.topic));
                reader.next = topic.map_or(0, |it| it.history.count());
            }
        }
    }

    pub(super) fn reads(&self, topic: &Topic) -> bool {
        self.readers.values().flatten().any(|it| it.topic == *topic)
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.evaluator.is_waiting()
    }

    /// Whether it has had all the messages that are held. A clock's first ones wait for a moment.
    pub(super) fn is_complete(&self) -> bool {
        let is_settling = self.key.as_field().is_some() && self.series.lines().len() == 0;
        !(self.is_behind || is_settling && self.is_waiting())
    }

    /// One for each of its sources that is open.
    pub(super) fn next_slices(
        &self,
        sources: &Sources,
        is_idle: bool,
        ends: &mut Ends,
    ) -> Vec<Slice> {
        let slice = |(id, readers): (&SourceId, &Vec<Reader>)| {
            Some(Slice::next_of(id, sources.get(id)?, readers, is_idle, ends))
        };
        self.readers.iter().filter_map(slice).collect()
    }

    pub(super) fn take(
        &mut self,
        slices: &[Slice],
        decoding: &mut Decoding<'_>,
        sources: &Sources,
        advance: &mut Advance,
    ) {
        let is_behind = slices.iter().any(|it| !it.is_last);
        let has_messages = slices.iter().any(|it| !it.is_empty());
        advance.has_points |= has_messages || is_behind != self.is_behind;
        self.is_behind = is_behind;
        for slice in slices {
            self.move_past(slice, sources, advance);
        }
        let is_waiting = self.is_waiting();
        let mut sink = |outputs: Outputs<'_>| {
            advance.has_points |= outputs.add_to(&mut self.series, &self.key);
        };
        if has_messages || is_waiting {
            for slice in slices.iter() {
                let columns = decoding.columns(slice, &sources[&slice.source]);
                self.evaluator.add(&slice.source, &columns, &mut sink);
            }
        }
        let has_ended = |id: &SourceId| sources.get(id).is_some_and(|it| it.has_ended);
        if !is_behind && !self.is_finished && self.readers.keys().all(has_ended) {
            self.evaluator.finish(&mut sink);
            self.is_finished = true;
        }
        if self.is_cut && self.series.lines().len() > 0 {
            Arc::make_mut(&mut self.series).mark_cut();
            self.is_cut = false;
        }
        if has_messages {
            self.add_checkpoint(sources);
        }
    }

    fn move_past(&mut self, slice: &Slice, sources: &Sources, advance: &mut Advance) {
        let readers = self.readers.get_mut(&slice.source).into_iter().flatten();
        for (reader, (part, _)) in readers.zip(&slice.parts) {
            let Some(topic) = sources[&slice.source].topics.get(&reader.topic) else {
                continue;
            };
            let arrival_of = |number: u64| topic.message(number).map(|it| it.received_at());
            if part.numbers.start > reader.next {
                self.is_cut = true;
                let to = arrival_of(part.numbers.start).unwrap_or(topic.history.last_at());
                advance.unread.extend(
                    reader
                        .read_until
                        .map(|from| (slice.source.clone(), from..=to)),
                );
            }
            reader.next = part.numbers.end;
            if !part.numbers.is_empty() {
                reader.read_until = arrival_of(part.numbers.end - 1);
            }
        }
    }

    fn add_checkpoint(&mut self, sources: &Sources) -> Option<()> {
        let (source, field) = self
            .key
            .as_field()
            .filter(|(_, it)| it.timing.follows_a_device())?;
        let held = sources
            .get(source)?
            .topics
            .get(&field.topic)?
            .history
            .held();
        let next = self.readers.get(source)?.first()?.next;
        self.checkpoints.retain(|(number, _)| *number >= held.start);
        let spacing = (held.end - held.start) / CHECKPOINTS;
        if self
            .checkpoints
            .back()
            .is_none_or(|(number, _)| next - number > spacing)
        {
            self.checkpoints
                .push_back((next, self.evaluator.clocks_of(&self.key)?));
        }
        Some(())
    }
}

fn shares_clock(a: &SeriesKey, b: &SeriesKey) -> bool {
    let (a_source, a) = a.first_field();
    let (b_source, b) = b.first_field();
    a_source == b_source
        && (&a.topic, &a.timing, &a.split, &a.conditions, a.hold)
            == (&b.topic, &b.timing, &b.split, &b.conditions, b.hold)
}
