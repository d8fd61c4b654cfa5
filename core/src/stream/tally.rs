//! What became of the messages that were to be published or recorded.

use std::collections::{BTreeMap, BTreeSet};

use crate::text::counted;
use crate::topic::Topic;

pub(crate) const NO_SUBSCRIBER: &str = "Nobody subscribes to";
/// Such messages are sent all the same, for its journal or its alarms.
const BROKER_ALONE: &str = "No agent subscribes to";
const MAX_LISTED_TOPICS: usize = 10;
const MAX_LISTED_BYTES: usize = 100;

/// How many messages have left, and why others have not.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub(crate) sent: u64,
    /// By the words that come before the topics' names.
    unsent: BTreeMap<&'static str, (u64, BTreeSet<Topic>)>,
}

impl Tally {
    /// Messages that have left.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// A sentence for each reason that kept messages from being sent.
    pub fn warnings(&self) -> Vec<String> {
        self.sentences("sent")
    }

    /// The same, for messages that were to be `verb`, such as "recorded".
    pub fn sentences(&self, verb: &str) -> Vec<String> {
        let sentence = |(reason, (count, topics)): (&&str, &(u64, BTreeSet<Topic>))| {
            let names = Vec::from_iter(topics.iter().map(|topic| format!("{topic:?}"))).join(", ");
            match count {
                _ if *reason == BROKER_ALONE => {
                    let messages = counted(*count as usize, "message");
                    format!("{NO_SUBSCRIBER} {names}, so only the broker itself got {messages}.")
                }
                1 => format!("{reason} {names}, so 1 message was not {verb}."),
                _ => format!("{reason} {names}, so {count} messages were not {verb}."),
            }
        };
        self.unsent.iter().map(sentence).collect()
    }

    /// Each reason for not sending, with each of the topics that it lists.
    pub(crate) fn causes(&self) -> impl Iterator<Item = (&'static str, &Topic)> {
        self.unsent
            .iter()
            .filter(|(reason, _)| **reason != BROKER_ALONE)
            .flat_map(|(reason, (_, topics))| topics.iter().map(|topic| (*reason, topic)))
    }

    pub(crate) fn has(&self, reason: &str) -> bool {
        self.unsent.contains_key(reason)
    }

    pub(crate) fn send_to_broker_alone(&mut self, topic: &[u8]) {
        self.sent += 1;
        self.refuse(BROKER_ALONE, topic);
    }

    pub(crate) fn refuse(&mut self, reason: &'static str, topic: &[u8]) {
        let (count, topics) = self.unsent.entry(reason).or_default();
        *count += 1;
        topics.extend(
            (topics.len() < MAX_LISTED_TOPICS)
                .then(|| topic[..topic.len().min(MAX_LISTED_BYTES)].into()),
        );
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.sent += other.sent;
        for (reason, (more, names)) in other.unsent {
            let (count, topics) = self.unsent.entry(reason).or_default();
            *count += more;
            topics.extend(
                names
                    .into_iter()
                    .take(MAX_LISTED_TOPICS.saturating_sub(topics.len())),
            );
        }
    }
}
