//! Tells of the messages that a bridge drops, before their source may forget them.

use std::collections::BTreeSet;

use crate::stream::Tally;
use crate::topic::Topic;

/// After this many, further causes are only counted.
const MAX_TOLD: usize = 100;

#[derive(Default)]
pub(super) struct Drops {
    pub total: Tally,
    /// The reasons and topics that have been reported since the far side last connected.
    told: BTreeSet<(&'static str, Topic)>,
}

impl Drops {
    pub(super) fn add(&mut self, tally: Tally, report: impl Fn(&str)) {
        for (reason, topic) in tally.causes() {
            if self.told.len() < MAX_TOLD && self.told.insert((reason, topic.clone())) {
                report(&format!(
                    "{reason} {topic:?}. Such messages are dropped, and counted at the end."
                ));
                if self.told.len() == MAX_TOLD {
                    report("Messages on further topics are dropped with no line of their own.");
                }
            }
        }
        self.total.add(tally);
    }

    pub(super) fn add_one(&mut self, reason: &'static str, topic: &[u8], report: impl Fn(&str)) {
        let mut tally = Tally::default();
        tally.refuse(reason, topic);
        self.add(tally, report);
    }

    pub(super) fn tell_again(&mut self) {
        self.told.clear();
    }
}
