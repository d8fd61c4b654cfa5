//! Everything that the store holds, within one budget.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::past::{Context, Past};
use super::reserve::Reserve;
use super::source::HeldSource;
use super::topic::HeldTopic;
use super::tracking::Tracking;
use super::{Inspected, Journal, Probe, SeriesKey, Snapshot, SourceId};
use crate::index::Indexer;
use crate::series::{ChunkCache, TimeUnit};
use crate::stream::Arrived;
use crate::topic::Topic;
use crate::wire::{Format, Message};

/// The messages and series of every source. Only the worker sees it.
#[derive(Debug, Default)]
pub(super) struct Held {
    pub sources: BTreeMap<SourceId, HeldSource>,
    pub series: Tracking,
    /// Of the sources that are recordings.
    pub indexers: BTreeMap<SourceId, Indexer>,
    /// Of the sources that have a journal.
    pub pasts: BTreeMap<SourceId, Past>,
    /// The claims on those, by their ids.
    recalls: HashMap<u64, SeriesKey>,
    pub cache: Arc<ChunkCache>,
    pub inspected: Vec<(Probe, Arc<Inspected>)>,
    pub budget: usize,
    pub reserve: Reserve,
    /// While decoding takes long: when messages were last taken in.
    pub busy_since: Option<f64>,
    /// At least what the topics take: it is corrected whenever the budget is passed.
    message_bytes: usize,
    series_bytes: usize,
    past_bytes: usize,
    restarts: u64,
}

impl Held {
    pub(super) fn snapshot(&mut self) -> Snapshot {
        let mut series = self.series.snapshot();
        let mut recalled = HashMap::new();
        let mut journals = BTreeMap::new();
        for (id, past) in &self.pasts {
            if let Some(source) = self.sources.get(id) {
                recalled.extend(past.add_to(&mut series, source));
                journals.insert(id.clone(), (past.journal.clone(), past.progress()));
            }
        }
        Snapshot {
            sources: self
                .sources
                .iter_mut()
                .map(|(id, source)| (id.clone(), source.snapshot()))
                .collect(),
            series,
            journals,
            recalled,
            recalls: self.recalls.clone(),
            indexes: self
                .indexers
                .iter()
                .map(|(id, it)| (id.clone(), it.indexed()))
                .collect(),
            cache: self.cache.clone(),
            inspected: self.inspected.clone(),
            used_bytes: self.used_bytes(),
            restarts: self.restarts,
            busy_since: self.busy_since,
        }
    }

    pub(super) fn topic(&self, source: &SourceId, topic: &Topic) -> Option<&HeldTopic> {
        self.sources.get(source)?.topics.get(topic)
    }

    /// A series may be half changed, and a message that it was reading may be the cause.
    pub(crate) fn recover(&mut self) {
        self.restarts += 1;
        self.series.skip_all_held(&self.sources);
        self.pasts.values_mut().for_each(Past::restart);
    }

    /// Keeps the series of these keys, and no others. Those of one recording are its indexer's.
    pub(super) fn keep(&mut self, claimed: &[&SeriesKey]) {
        // A formula's fields are kept too, since they tell why it has no value.
        let mut keys = SeriesKey::parts(claimed.iter().copied());
        keys.retain(|key| key.as_field().is_some() || claimed.contains(key));
        let is_of =
            |key: &SeriesKey, id: &SourceId| key.fields().iter().all(|(source, _)| *source == id);
        for (id, indexer) in &self.indexers {
            let own = keys
                .iter()
                .filter(|key| is_of(key, id))
                .map(|key| (*key).clone());
            indexer.want(own.collect(), self.sources.get(id).and_then(|it| it.format));
        }
        let rest = keys
            .into_iter()
            .filter(|key| !self.indexers.keys().any(|id| is_of(key, id)));
        self.series.keep(&Vec::from_iter(rest), &self.sources);
    }

    /// Reads these spans of series from their sources' journals. Each comes with its claim's id.
    pub(super) fn recall(&mut self, claims: &[(u64, &SeriesKey, &Range<f64>)]) {
        self.recalls = claims.iter().map(|it| (it.0, it.1.clone())).collect();
        for (id, past) in &mut self.pasts {
            let is_own = |key: &SeriesKey| key.fields().iter().all(|(source, _)| *source == id);
            let own = claims.iter().filter(|it| is_own(it.1));
            past.want(&Vec::from_iter(own.map(|it| (it.1, it.2))), &self.series);
        }
    }

    /// Returns whether that changes more than how far the journal is written.
    pub(super) fn follow_journal(&mut self, id: SourceId, journal: Option<Journal>) -> bool {
        let Some((source, journal)) = self.sources.get_mut(&id).zip(journal) else {
            self.pasts.entry(id).and_modify(|it| it.is_readable = false);
            return true;
        };
        let added = source.list_topics_of(&journal);
        self.message_bytes += added;
        match self.pasts.get_mut(&id) {
            Some(past) => past.update(journal) || added > 0,
            None => self.pasts.insert(id, Past::new(journal)).is_none(),
        }
    }

    /// Returns whether anything has been read from a journal.
    pub(super) fn advance_pasts(&mut self, probes: &[&Probe], context: &Context) -> bool {
        let mut has_news = false;
        for (id, past) in &mut self.pasts {
            let own = Vec::from_iter(probes.iter().copied().filter(|it| it.source == *id));
            if let Some(source) = self.sources.get(id) {
                has_news |= past.advance(source, &mut self.series, &own, context);
            }
        }
        if has_news {
            let share = self.budget / 8 / self.pasts.len();
            self.past_bytes = self.pasts.values_mut().map(|it| it.tidy(share)).sum();
        }
        has_news
    }

    /// `skipped` messages were lost just before these.
    pub(super) fn add(&mut self, id: &SourceId, arrived: Arrived) {
        let Arrived {
            skipped,
            unseen,
            messages,
        } = arrived;
        let Some(source) = self.sources.get_mut(id) else {
            return;
        };
        if skipped > 0 {
            source.note_gap(
                skipped,
                messages
                    .first()
                    .map_or_else(crate::now, Message::received_at),
            );
        }
        source.look_at_clock();
        let knew_epochs = source.epochs.are_known();
        let is_plotted = |topic: &_| self.series.reads(topic);
        for missed in &unseen {
            self.message_bytes += source.count(missed, &is_plotted);
        }
        for mut message in messages {
            message.declare(source.format);
            source.take_note_of(&message);
            self.reserve.note_message(message.footprint());
            self.message_bytes += source.add(message, &is_plotted);
        }
        // Such series have counted epochs so far, and can now have simulated times.
        if source.epochs.are_known() && !knew_epochs {
            self.series.restart(|source, field| {
                source == id && field.timing.unit == Some(TimeUnit::Epochs)
            });
        }
    }

    /// Gives each series a slice of what it has not had. Returns whether there was any. With
    /// `is_idle`, no message waits to be taken in.
    pub(super) fn advance_series(&mut self, is_idle: bool) -> bool {
        let advance = self.series.advance(&self.sources, is_idle);
        self.reserve.note_work(advance.working_bytes);
        for (id, span) in advance.unread {
            if let Some(source) = self.sources.get_mut(&id) {
                source.note_unread(span);
            }
        }
        advance.has_points
    }

    pub(super) fn declare(&mut self, id: &SourceId, format: Option<Format>) {
        let Some(source) = self.sources.get_mut(id) else {
            return;
        };
        source.declare(format);
        self.pasts.entry(id.clone()).and_modify(Past::restart);
        self.inspected.retain(|(probe, _)| probe.source != *id);
        self.series.restart(|source, _| source == id);
    }

    /// Empties a source and its series.
    pub(super) fn clear(&mut self, id: &SourceId) {
        self.series.restart(|source, _| source == id);
        self.inspected.retain(|(probe, _)| probe.source != *id);
        self.reserve = Reserve::default();
        self.pasts.entry(id.clone()).and_modify(Past::restart);
        self.past_bytes = 0;
        let source = self.sources.entry(id.clone()).or_default();
        *source = source.successor();
        self.message_bytes = self.fixed_bytes() + self.topic_sizes().sum::<usize>();
    }

    fn used_bytes(&self) -> usize {
        self.message_bytes + self.series_bytes
    }

    /// Cuts the largest lines, and then the largest topics, down to a common size, so that a
    /// chatty one never evicts a slow one. Lines come first, with up to three quarters of the
    /// budget, so they outlive the messages.
    pub(crate) fn keep_budget(&mut self) {
        self.series_bytes = self.series.line_sizes().sum();
        let for_indexes = if !self.indexers.is_empty() {
            self.budget / 4
        } else if self.past_bytes > 0 {
            self.budget / 16
        } else {
            0
        };
        self.cache.set_budget(for_indexes);
        // A large payload takes many times its size once it is decoded.
        let shown: usize = self.inspected.iter().map(|(_, it)| it.footprint).sum();
        let budget = self.budget - for_indexes;
        let budget =
            budget - (shown + self.past_bytes + self.reserve.bytes()).min(budget - budget / 6);
        self.series
            .use_spare(budget.saturating_sub(self.used_bytes()) / 2);
        if self.used_bytes() <= budget {
            return;
        }
        // A little more is freed than needed, so that this does not run for every message.
        let fixed = self.fixed_bytes();
        let room = (budget - budget / 64).saturating_sub(fixed);
        // The latest message must stay, to be read and shown.
        let for_messages = (room / 4).max(self.reserve.largest_message().min(room));
        let share: usize = fair_share(self.series.line_sizes().collect(), room - for_messages);
        self.series.shrink_lines_to(share);
        self.series_bytes = self.series.line_sizes().sum();

        let share: usize = fair_share(
            self.topic_sizes().collect(),
            room.saturating_sub(self.series_bytes),
        );
        for source in self.sources.values_mut() {
            source.shrink_topics_to(share);
        }
        self.message_bytes = fixed + self.topic_sizes().sum::<usize>();
    }

    fn fixed_bytes(&self) -> usize {
        self.sources.values().map(HeldSource::fixed_bytes).sum()
    }

    fn topic_sizes(&self) -> impl Iterator<Item = usize> {
        self.sources
            .values()
            .flat_map(|source| source.topics.values().map(|topic| topic.footprint))
    }
}

/// The largest size to which all can be capped so that they fit in `budget`.
fn fair_share(mut sizes: Vec<usize>, mut budget: usize) -> usize {
    sizes.sort_unstable();
    for (done, &size) in sizes.iter().enumerate() {
        let share = budget / (sizes.len() - done);
        if size > share {
            return share;
        }
        budget -= size;
    }
    usize::MAX
}
