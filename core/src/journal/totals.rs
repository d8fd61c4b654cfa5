//! What the closed parts have of each topic, and which topics are to lose their oldest messages.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::directory::{Amount, Directory};
use super::{Reach, seconds};
use crate::topic::Topic;

/// Further topics, and those with longer names, are counted as the empty one.
const MAX_TOPICS: usize = 50_000;
const MAX_TOPIC_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Totals(HashMap<Topic, Total>);

struct Total {
    amount: Amount,
    /// No part that ends before this number has the topic.
    first_part: u64,
}

/// The largest topic, and those that can lose messages along with it.
pub(super) struct Largest {
    pub topics: HashSet<Topic>,
    pub first_part: u64,
    pub stored_bytes: u64,
}

impl Totals {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, topic: &Topic) -> bool {
        self.0.contains_key(topic)
    }

    /// Whether a topic gets an entry of its own in a part that has that many.
    pub(super) fn admits(&self, topic: &[u8], entries: usize) -> bool {
        let has_room = self.0.len() + entries < MAX_TOPICS && topic.len() <= MAX_TOPIC_BYTES;
        has_room || self.0.contains_key(topic)
    }

    pub(super) fn add(&mut self, directory: &Directory, first_part: u64) {
        for entry in &directory.entries {
            let total = self.0.entry(entry.topic.clone()).or_insert(Total {
                amount: Amount::NONE,
                first_part,
            });
            total.amount = total.amount.plus(entry.amount);
        }
    }

    pub(super) fn subtract(&mut self, directory: &Directory) {
        for entry in &directory.entries {
            let Some(Total { amount, .. }) = self.0.get_mut(&entry.topic) else {
                continue;
            };
            let lost = entry.amount;
            amount.messages = amount.messages.saturating_sub(lost.messages);
            amount.record_bytes = amount.record_bytes.saturating_sub(lost.record_bytes);
            amount.stored_bytes = amount.stored_bytes.saturating_sub(lost.stored_bytes);
            if amount.messages == 0 {
                self.0.remove(&entry.topic);
            }
        }
    }

    /// The topic has nothing left before that part, or up to that time.
    pub(super) fn begin_later(&mut self, topic: &Topic, first_part: u64, time: Option<i64>) {
        if let Some(total) = self.0.get_mut(topic) {
            total.first_part = total.first_part.max(first_part);
            total.amount.earliest = time.unwrap_or(total.amount.earliest);
        }
    }

    pub(super) fn remove(&mut self, topic: &Topic) {
        self.0.remove(topic);
    }

    /// Topics of half its size go with it, or a part would be written again for each of them. One
    /// that has older messages does not, since that would leave a hole in it.
    pub(super) fn largest(&self) -> Option<Largest> {
        let leader = self.0.values().max_by_key(|it| it.amount.stored_bytes)?;
        let mut largest = Largest {
            topics: HashSet::default(),
            first_part: leader.first_part,
            stored_bytes: 0,
        };
        for (topic, total) in &self.0 {
            let bytes = total.amount.stored_bytes;
            if bytes >= leader.amount.stored_bytes / 2 && total.first_part >= leader.first_part {
                largest.topics.insert(topic.clone());
                largest.stored_bytes += bytes;
            }
        }
        Some(largest)
    }

    /// With those of the open part, in no order.
    pub(super) fn reaches<'a>(
        &'a self,
        open: impl Iterator<Item = (&'a Topic, Amount)>,
        thinned: &BTreeSet<Topic>,
    ) -> Vec<Reach> {
        let mut amounts = HashMap::from_iter(self.0.iter().map(|(topic, it)| (topic, it.amount)));
        for (topic, amount) in open {
            let sum = amounts.entry(topic).or_insert(Amount::NONE);
            *sum = sum.plus(amount);
        }
        let reach = |(topic, amount): (&Topic, Amount)| Reach {
            topic: topic.clone(),
            since: seconds(amount.earliest),
            is_thinned: thinned.contains(topic),
            until: seconds(amount.latest),
            messages: amount.messages,
            bytes: amount.stored_bytes,
        };
        amounts.into_iter().map(reach).collect()
    }
}
