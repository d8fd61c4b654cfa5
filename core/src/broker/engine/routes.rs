//! Which subscribers get which topic.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

use foldhash::HashMap;

use super::PeerId;
use crate::Value;
use crate::topic::Topic;

/// Past either of these, the cache starts again.
const MAX_CACHED_ROUTES: usize = 1 << 16;
const MAX_CACHED_BYTES: usize = 32 << 20;

/// The subscribers that get a topic, in the order of their ids.
pub(super) type Audience = Arc<[PeerId]>;

/// The subscriptions, and a cache of who gets each topic that has been seen.
#[derive(Default)]
pub(super) struct Routes {
    holders: BTreeMap<Topic, BTreeSet<PeerId>>,
    /// It rises at each change of the subscriptions, which makes every cached route stale.
    revision: u64,
    places: HashMap<Topic, usize>,
    cached: Vec<Route>,
    cached_bytes: usize,
}

pub(super) struct Route {
    pub topic: Topic,
    pub subscribers: Audience,
    /// Among the topics of the batch that is being routed.
    pub place_in_batch: Option<usize>,
    revision: Option<u64>,
}

impl Routes {
    /// Returns whether that is the first subscriber to the prefix.
    pub(super) fn subscribe(&mut self, prefix: Topic, peer: PeerId) -> bool {
        self.revision += 1;
        let holders = self.holders.entry(prefix).or_default();
        holders.insert(peer) && holders.len() == 1
    }

    /// Returns whether that was the last.
    pub(super) fn cancel(&mut self, prefix: &[u8], peer: PeerId) -> bool {
        self.revision += 1;
        let holders = self.holders.get_mut(prefix);
        let was_last = holders.is_some_and(|holders| holders.remove(&peer) && holders.is_empty());
        if was_last {
            self.holders.remove(prefix);
        }
        was_last
    }

    /// The number of subscribers to each prefix.
    pub(super) fn table(&self) -> Value {
        let row = |(prefix, holders): (&Topic, &BTreeSet<PeerId>)| {
            (
                prefix.to_string(),
                Value::Integer((holders.len() as u64).into()),
            )
        };
        Value::Object(self.holders.iter().map(row).collect())
    }

    /// Call this between batches: it makes the places of [`Routes::find`] invalid.
    pub(super) fn limit_cache(&mut self) {
        if self.cached.len() > MAX_CACHED_ROUTES || self.cached_bytes > MAX_CACHED_BYTES {
            self.places = Default::default();
            self.cached = Default::default();
            self.cached_bytes = 0;
        }
    }

    /// The place of a topic's route, which is then up to date.
    pub(super) fn find(&mut self, topic: &[u8]) -> usize {
        let place = self.places.get(topic).copied().unwrap_or_else(|| {
            let topic = Topic::from(topic);
            self.cached_bytes += topic.as_bytes().len();
            self.places.insert(topic.clone(), self.cached.len());
            self.cached.push(Route {
                topic,
                subscribers: Audience::default(),
                place_in_batch: None,
                revision: None,
            });
            self.cached.len() - 1
        });
        if self.cached[place].revision != Some(self.revision) {
            let subscribers = self.matching(topic);
            let route = &mut self.cached[place];
            self.cached_bytes +=
                subscribers.len().saturating_sub(route.subscribers.len()) * size_of::<PeerId>();
            route.subscribers = subscribers.into();
            route.revision = Some(self.revision);
        }
        place
    }

    pub(super) fn get_mut(&mut self, place: usize) -> &mut Route {
        &mut self.cached[place]
    }

    /// Every prefix of a topic sorts before it, and so does every prefix that is left to find
    /// before the nearest key. So this skips what does not match.
    pub(super) fn matching(&self, topic: &[u8]) -> Vec<PeerId> {
        let mut found = Vec::new();
        let mut rest = Some(topic);
        while let Some(topic) = rest
            && let Some((key, holders)) = self
                .holders
                .range::<[u8], _>((Unbounded, Included(topic)))
                .next_back()
        {
            let common = key
                .as_bytes()
                .iter()
                .zip(topic)
                .take_while(|(a, b)| a == b)
                .count();
            rest = if common == key.as_bytes().len() {
                found.extend(holders);
                common.checked_sub(1).map(|shorter| &topic[..shorter])
            } else {
                Some(&topic[..common])
            };
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn looking_up_agrees_with_trying_each_prefix(
            prefixes in proptest::collection::vec("[ab]{0,4}", 0..8),
            topic in "[abc]{0,5}",
        ) {
            let mut routes = Routes::default();
            let mut expected = Vec::new();
            for (peer, prefix) in (0..).zip(&prefixes) {
                routes.subscribe(prefix.as_str().into(), peer);
                expected.extend(topic.starts_with(prefix).then_some(peer));
                let place = routes.find(topic.as_bytes());
                prop_assert_eq!(&routes.get_mut(place).subscribers[..], &expected[..]);
            }
        }
    }
}
