//! The topics that are in use on a network, for the checks of the settings and for the graph.

use std::collections::HashSet;

use mads_core::broker::Peer;
use mads_core::settings::Role;
use mads_core::store::SourceHistory;
use mads_core::topic::Topic;

/// The list is made anew only this often, in seconds for each topic.
const LISTING_SECONDS: f64 = 5e-5;
/// How often it is looked at when no new topic comes.
const CHECK_SECONDS: f64 = 1.0;

#[derive(Default)]
pub struct LiveTopics {
    /// In order.
    pub names: Vec<String>,
    /// It changes with the names.
    pub revision: u64,
    history_revision: u64,
    /// How many topics the history had, also those that are left out.
    seen: usize,
    listed_at: f64,
}

impl LiveTopics {
    /// A silent topic whose publishers have all gone is left out, so that a renamed one no longer
    /// overlaps.
    pub fn refresh(
        &mut self,
        history: &SourceHistory,
        peers: Option<&[Peer]>,
        now: f64,
        uptime: f64,
    ) {
        let waited = uptime - self.listed_at;
        let has_news = history.revision() != self.history_revision;
        let is_due = has_news || (peers.is_some() && waited >= CHECK_SECONDS);
        if !is_due || waited < LISTING_SECONDS * self.seen as f64 {
            return;
        }
        let publishers = peers
            .into_iter()
            .flatten()
            .filter(|peer| peer.role == Role::Publisher);
        let published: HashSet<&Topic> = publishers.flat_map(|peer| peer.topics.iter()).collect();
        let mut names = Vec::new();
        self.seen = 0;
        for (topic, messages) in history.topics() {
            self.seen += 1;
            if peers.is_none() || published.contains(topic) || !messages.is_stale(now) {
                names.push(topic.to_string());
            }
        }
        if names != self.names {
            self.names = names;
            self.revision += 1;
        }
        self.history_revision = history.revision();
        self.listed_at = uptime;
    }
}
