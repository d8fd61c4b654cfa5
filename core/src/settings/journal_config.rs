//! The keys of the broker's journal.

use super::broker_config::{Expected, Keys, NOT_NEGATIVE};
use crate::topic::Watch;

/// The key that turns the journal on, and gives its size.
pub const JOURNAL_KEY: &str = "journal_mib";
/// The size that new files have.
pub const USUAL_JOURNAL_MIB: u64 = 1024;

const SUBSCRIPTIONS: Expected<Vec<String>> = ("a list of topics in quotes", |value| {
    Some(value.as_strings()?.into_iter().map(str::to_owned).collect())
});

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JournalConfig {
    pub max_bytes: u64,
    /// Every topic if there are none.
    topics: Vec<String>,
}

impl JournalConfig {
    /// There is none if the journal is off.
    pub(super) fn read(keys: &mut Keys<'_>) -> Option<Self> {
        let mib = keys.own(JOURNAL_KEY, NOT_NEGATIVE).unwrap_or(0) as u64;
        let topics = keys.own("journal_topics", SUBSCRIPTIONS);
        (mib > 0).then(|| Self {
            max_bytes: mib.saturating_mul(1 << 20),
            topics: topics.unwrap_or_default(),
        })
    }

    pub(crate) fn watch(&self) -> Watch {
        Watch::of(&self.topics)
    }
}
