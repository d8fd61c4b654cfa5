//! Works out some series from messages as they pass, and keeps only what is still needed.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use super::derivation::REACH_SECONDS;
use super::key::Recipe;
use super::{SeriesKey, SeriesSet, SourceId};
use crate::series::{Curve, Epochs, Intake, Position, Series, TimeUnit};
use crate::simulation::EPOCH_TOPIC;
use crate::topic::Topic;
use crate::wire::Message;

/// Late messages correct no more points than this.
const MAX_REACH_POINTS: usize = 1 << 16;
/// A window that has more samples than this gives gaps.
const MAX_WINDOW_POINTS: usize = 1 << 24;

#[derive(Debug, Default)]
pub(crate) struct Calculator {
    pub set: SeriesSet,
    sources: HashMap<SourceId, Reading>,
    /// For each member, the seconds and the samples that filters read of it.
    memories: Vec<(f64, usize)>,
    threads: usize,
}

#[derive(Debug, Default)]
struct Reading {
    /// The members that are fields of each topic.
    fields: HashMap<Topic, Vec<(usize, SeriesKey)>>,
    epochs: Epochs,
    needs_epochs: bool,
}

/// What some messages hold, each with the place of its member.
#[derive(Debug, Default)]
pub(crate) struct Decoded(Vec<(usize, Vec<Intake>)>);

impl Reading {
    fn decode(&mut self, messages: &[Message], threads: usize) -> Decoded {
        let mut decoded = Vec::new();
        let mut start = 0;
        for (at, message) in messages.iter().enumerate() {
            if self.needs_epochs
                && let Some(epoch) = Epochs::read(message)
            {
                // The results of a run must not get the times of the next.
                if self.epochs.is_changed_by(&epoch) {
                    decoded.append(&mut self.read(&messages[start..at], threads).0);
                    start = at;
                }
                self.epochs.add(epoch);
            }
        }
        decoded.append(&mut self.read(&messages[start..], threads).0);
        Decoded(decoded)
    }

    fn read(&self, messages: &[Message], threads: usize) -> Decoded {
        let mut by_topic: HashMap<&[u8], Vec<&Message>> = HashMap::new();
        for message in messages {
            by_topic.entry(message.topic()).or_default().push(message);
        }
        let mut decoded = Vec::new();
        for (members, messages) in by_topic
            .iter()
            .filter_map(|(topic, messages)| Some((self.fields.get(*topic)?, messages)))
        {
            let fields = Vec::from_iter(members.iter().map(|(_, key)| key.lead().1));
            let intakes = Intake::read(messages, &fields, &self.epochs, threads);
            decoded.extend(members.iter().map(|(at, _)| *at).zip(intakes));
        }
        Decoded(decoded)
    }
}

impl Calculator {
    /// It decodes on up to that many threads.
    pub(crate) fn new<'a>(keys: impl IntoIterator<Item = &'a SeriesKey>, threads: usize) -> Self {
        let mut this = Self {
            threads,
            ..Self::default()
        };
        this.keep(keys);
        this
    }

    /// Series that it had before go on.
    pub(crate) fn keep<'a>(&mut self, keys: impl IntoIterator<Item = &'a SeriesKey>) {
        self.set.keep(keys);
        self.memories = vec![(0.0, 0); self.set.members.len()];
        self.sources.values_mut().for_each(|it| it.fields.clear());
        for (place, member) in self.set.members.iter_mut().enumerate() {
            match member.key.recipe() {
                Recipe::Field(source, field) => {
                    let reading = self.sources.entry(source.clone()).or_default();
                    reading
                        .fields
                        .entry(field.topic.clone())
                        .or_default()
                        .push((place, member.key.clone()));
                    reading.needs_epochs |= field.timing.unit == Some(TimeUnit::Epochs);
                    member.is_behind = false;
                }
                Recipe::Filter(filter, _) => {
                    let (known, (seconds, points)) =
                        (&mut self.memories[member.inputs[0]], filter.memory());
                    *known = (known.0.max(seconds), known.1.max(points));
                }
                Recipe::Program(..) => {}
            }
        }
    }

    /// The topics that it needs.
    pub(crate) fn topics(&self) -> impl Iterator<Item = Topic> {
        self.sources.values().flat_map(|it| {
            it.fields
                .keys()
                .cloned()
                .chain(it.needs_epochs.then(|| EPOCH_TOPIC.into()))
        })
    }

    pub(crate) fn reads(&self, message: &Message) -> bool {
        self.sources
            .values()
            .any(|it| it.fields.contains_key(message.topic()))
    }

    pub(crate) fn add(&mut self, source: &SourceId, messages: &[Message]) {
        let decoded = self
            .sources
            .get_mut(source)
            .map(|it| it.decode(messages, self.threads));
        for (at, parts) in decoded.unwrap_or_default().0 {
            self.set.members[at].add(parts);
        }
        self.set.derive(usize::MAX);
    }

    /// For fields of one source: decodes these messages while the `earlier` ones are added. `store`
    /// gets a member's place and series after every few parts, while those are in the processor's cache.
    pub(crate) fn add_overlapped(
        &mut self,
        messages: &[Message],
        earlier: Decoded,
        mut store: impl FnMut(usize, &mut Series) -> io::Result<()>,
    ) -> io::Result<Decoded> {
        const FEW_PARTS: usize = 8;
        std::thread::scope(|scope| {
            let decoding = scope.spawn(|| {
                let reading = self.sources.values_mut().next();
                reading.map(|it| it.decode(messages, self.threads))
            });
            for (at, mut parts) in earlier.0 {
                let member = &mut self.set.members[at];
                while !parts.is_empty() {
                    member.add(parts.drain(..parts.len().min(FEW_PARTS)).collect());
                    store(at, Arc::make_mut(&mut member.series))?;
                }
            }
            self.set.derive(usize::MAX);
            let decoded = decoding
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(decoded.unwrap_or_default())
        })
    }

    /// Drops the points that nothing will read again, where each curve is wanted from `wanted` on.
    pub(crate) fn trim(&mut self, wanted: impl Fn(&Curve) -> Position) {
        for (member, &(seconds, points)) in self.set.members.iter_mut().zip(&self.memories) {
            for (_, curve) in Arc::make_mut(&mut member.series).curves_mut() {
                let place = wanted(curve);
                let Some(run) = curve
                    .line()
                    .runs()
                    .iter()
                    .rfind(|run| run.number == place.run)
                else {
                    continue;
                };
                let back = |from: usize, seconds: f64, most: usize| {
                    let time = run
                        .get(from.saturating_sub(1))
                        .map_or(f64::NEG_INFINITY, |it| it.time);
                    run.partition_point(|it| it < time - seconds)
                        .max(from.saturating_sub(most))
                        .min(from)
                };
                let at = back(
                    back(place.at, REACH_SECONDS, MAX_REACH_POINTS),
                    seconds,
                    MAX_WINDOW_POINTS,
                );
                curve.drop_before(Position {
                    at: at.saturating_sub(points + 1),
                    ..place
                });
            }
        }
    }
}
