//! Which prefixes the subscribers want, and so which ones publishers must be told of.

use std::collections::{BTreeMap, BTreeSet};

use crate::Value;
use crate::topic::Topic;

/// Who sent a subscription or a cancellation.
pub(super) enum Sender<'a> {
    /// A connection, with its prefixes so far.
    Live(&'a mut BTreeSet<Topic>),
    Closed,
    Unknown,
}

#[derive(Debug, Default)]
pub(super) struct Demand(BTreeMap<Topic, Entry>);

/// Subscriptions minus cancellations would be wrong by itself: a client may subscribe twice, and
/// its disconnect cancels once. So that tally decides only where the senders are not known.
#[derive(Debug, Default)]
struct Entry {
    holders: u64,
    tally: u64,
    has_unknown_holder: bool,
}

impl Entry {
    fn subscribers(&self) -> u64 {
        if self.has_unknown_holder {
            self.holders.max(self.tally)
        } else {
            self.holders
        }
    }
}

impl Demand {
    /// Returns whether this was the first subscriber to the prefix, or the last.
    pub(super) fn apply(&mut self, is_subscribe: bool, prefix: &Topic, from: Sender<'_>) -> bool {
        self.update(prefix, |entry| {
            match (is_subscribe, from) {
                (true, Sender::Live(own)) => entry.holders += u64::from(own.insert(prefix.clone())),
                (true, Sender::Unknown) => entry.has_unknown_holder = true,
                (false, Sender::Live(own)) => match own.remove(prefix) {
                    true => entry.holders = entry.holders.saturating_sub(1),
                    // Nobody can cancel what is another's.
                    false => return,
                },
                _ => {}
            }
            entry.tally = entry
                .tally
                .saturating_add_signed(if is_subscribe { 1 } else { -1 });
            entry.has_unknown_holder &= entry.tally > 0;
        })
    }

    /// A connection that held the prefix has closed. Returns whether it was the last.
    pub(super) fn release(&mut self, prefix: &Topic) -> bool {
        self.update(prefix, |entry| {
            entry.holders = entry.holders.saturating_sub(1)
        })
    }

    /// The number of subscribers to each prefix that has any.
    pub(super) fn table(&self) -> Value {
        let wanted = self.0.iter().filter(|(_, entry)| entry.subscribers() > 0);
        let row = |(prefix, entry): (&Topic, &Entry)| {
            (
                prefix.to_string(),
                Value::Integer(entry.subscribers().into()),
            )
        };
        Value::Object(wanted.map(row).collect())
    }

    fn update(&mut self, prefix: &Topic, change: impl FnOnce(&mut Entry)) -> bool {
        let entry: &mut Entry = self.0.entry(prefix.clone()).or_default();
        let was_wanted: bool = entry.subscribers() > 0;
        change(entry);
        let is_wanted: bool = entry.subscribers() > 0;
        if entry.holders == 0 && entry.tally == 0 {
            self.0.remove(prefix);
        }
        is_wanted != was_wanted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn publishers_hear_of_the_first_subscriber_and_the_last() {
        let (mut demand, topic) = (Demand::default(), Topic::from("t"));
        let (mut a, mut b) = (BTreeSet::new(), BTreeSet::new());
        assert!(demand.apply(true, &topic, Sender::Live(&mut a)));
        assert!(
            !demand.apply(true, &topic, Sender::Live(&mut a)),
            "twice from one client"
        );
        assert!(
            !demand.apply(false, &topic, Sender::Live(&mut b)),
            "not its to cancel"
        );
        assert!(!demand.apply(true, &topic, Sender::Live(&mut b)));
        assert_eq!(demand.table().to_string(), r#"{"t":2}"#);

        assert!(!demand.apply(false, &topic, Sender::Live(&mut b)));
        assert!(
            !demand.apply(false, &topic, Sender::Unknown),
            "libzmq's word of the disconnect"
        );
        assert!(demand.release(&topic));
        assert_eq!(demand.table().to_string(), "{}");
    }

    #[test]
    fn a_subscriber_that_cannot_be_told_apart_is_never_forgotten_early() {
        let (mut demand, topic) = (Demand::default(), Topic::from("t"));
        assert!(demand.apply(true, &topic, Sender::Live(&mut BTreeSet::new())));
        assert!(!demand.apply(true, &topic, Sender::Unknown));
        assert!(!demand.release(&topic));
        assert!(!demand.apply(false, &topic, Sender::Unknown));
        assert!(demand.apply(false, &topic, Sender::Unknown));
        assert!(demand.0.is_empty());
    }
}
