//! The store at one moment.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::past::Recalled;
use super::{Claim, Inspected, Journal, Probe, SeriesKey, SourceHistory, SourceId};
use crate::index::Indexed;
use crate::series::{ChunkCache, Series};

/// It never changes, and shares its points with the store.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub(super) sources: BTreeMap<SourceId, Arc<SourceHistory>>,
    /// Each with whether it has had all the messages that are held.
    pub(super) series: HashMap<SeriesKey, (Arc<Series>, bool)>,
    pub(super) indexes: BTreeMap<SourceId, Arc<Indexed>>,
    /// Each with the share that is done of what is being read from it.
    pub(super) journals: BTreeMap<SourceId, (Journal, Option<f64>)>,
    pub(super) recalled: HashMap<SeriesKey, Recalled>,
    /// The claims on the past, by their ids.
    pub(super) recalls: HashMap<u64, SeriesKey>,
    pub(super) cache: Arc<ChunkCache>,
    pub(super) inspected: Vec<(Probe, Arc<Inspected>)>,
    pub(super) used_bytes: usize,
    pub(super) restarts: u64,
    pub(super) busy_since: Option<f64>,
}

impl Snapshot {
    /// One source.
    pub fn source(&self, source: &SourceId) -> Option<&SourceHistory> {
        self.sources.get(source).map(Arc::as_ref)
    }

    /// The message that a probe asks for. Until that is decoded, it is another of the same topic.
    pub fn inspected(&self, probe: &Probe) -> Option<&Arc<Inspected>> {
        let of_topic = self
            .inspected
            .iter()
            .filter(|(known, _)| known.is_on_topic_of(probe));
        Some(&of_topic.max_by_key(|(known, _)| known == probe)?.1)
    }

    /// Whether [`Self::inspected`] gives the very message that the probe asks for.
    pub fn has_inspected(&self, probe: &Probe) -> bool {
        self.inspected.iter().any(|(known, _)| known == probe)
    }

    /// The journal in which a source's history goes on.
    pub fn journal(&self, source: &SourceId) -> Option<&Journal> {
        Some(&self.journals.get(source)?.0)
    }

    /// While that is being read, the share that is done.
    pub fn recalling(&self, source: &SourceId) -> Option<f64> {
        self.journals.get(source)?.1
    }

    /// Whether the series of a claim on the past has all of it that can be had.
    pub fn has_recalled(&self, claim: &Claim) -> bool {
        self.recalls.get(&claim.id).is_some_and(|key| {
            self.recalled.get(key).is_none_or(|past| {
                let is_catching_up = self
                    .series(key)
                    .is_some_and(|(_, is_complete)| !is_complete);
                !(past.is_reading || past.seam_at.is_some() && is_catching_up)
            })
        })
    }

    /// While a recording's index is being built, the share of that which is done.
    pub fn indexing(&self, source: &SourceId) -> Option<f64> {
        self.indexes.get(source)?.progress
    }

    /// The memory that messages, topics and series take.
    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// The time up to which the topics' messages are counted. That is `now`, unless the store is
    /// busy with a huge one, and a topic must not seem silent because of that.
    pub fn counted_until(&self, now: f64) -> f64 {
        self.busy_since.map_or(now, |since| since.min(now))
    }

    /// How often an internal error has made the worker start again, with empty series.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }
}
