//! The store at one moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Inspected, Probe, SeriesKey, SourceHistory, SourceId};
use crate::series::{Field, Series};

/// It never changes, and shares its points with the store.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub(super) sources: BTreeMap<SourceId, Arc<SourceHistory>>,
    pub(super) series: Vec<Tracked>,
    pub(super) inspected: Vec<(Probe, Arc<Inspected>)>,
    pub(super) used_bytes: usize,
    pub(super) restarts: u64,
}

/// The series of a field, under every filter that is claimed.
#[derive(Clone, Debug)]
pub(super) struct Tracked {
    pub source: SourceId,
    pub field: Field,
    pub series: Arc<Series>,
    /// The number of the next message of its topic that it is to be given.
    pub next: u64,
}

impl Tracked {
    pub(super) fn has(&self, key: &SeriesKey) -> bool {
        self.field == key.field && self.source == key.source
    }

    pub(crate) fn restart_at(&mut self, next: u64) {
        (self.series, self.next) = (Arc::new(self.series.emptied()), next);
    }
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

    /// The memory that messages, topics and series take.
    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// How often an internal error has made the worker start again, with empty series.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }
}
