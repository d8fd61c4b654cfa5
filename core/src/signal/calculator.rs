//! Works out some series from messages as they pass, and keeps only what is still needed.

use std::collections::HashMap;
use std::sync::Arc;

use super::derivation::REACH_SECONDS;
use super::key::Recipe;
use super::{SeriesKey, SeriesSet, SourceId};
use crate::series::{Curve, Epochs, Intake, Position, TimeUnit};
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
    fields: HashMap<Topic, Vec<usize>>,
    epochs: Epochs,
    needs_epochs: bool,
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
                        .push(place);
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
        if let Some(Reading {
            fields,
            epochs,
            needs_epochs,
        }) = self.sources.get_mut(source)
        {
            let mut by_topic: HashMap<usize, (&[usize], Vec<&Message>)> = HashMap::new();
            for message in messages {
                if *needs_epochs && let Some(epoch) = Epochs::read(message) {
                    epochs.add(epoch);
                }
                if let Some(places) = fields.get(message.topic()) {
                    by_topic
                        .entry(places[0])
                        .or_insert((places, Vec::new()))
                        .1
                        .push(message);
                }
            }
            let most = self.threads;
            let read = |(places, messages): &(&[usize], Vec<&Message>)| {
                let fields =
                    Vec::from_iter(places.iter().map(|&at| self.set.members[at].key.lead().1));
                (
                    places.to_vec(),
                    Intake::read(messages, &fields, epochs, most),
                )
            };
            for (places, parts) in Vec::from_iter(by_topic.values().map(read)) {
                for (&at, intake) in parts
                    .into_iter()
                    .flat_map(|intakes| places.iter().zip(intakes))
                {
                    self.set.members[at].add(intake);
                }
            }
        }
        self.set.derive(usize::MAX);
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
