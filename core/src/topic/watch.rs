//! The topics that an inspector asks for.

use std::collections::BTreeSet;

use super::Subscription;

/// What any of some subscriptions matches, or everything if there are none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Watch(Vec<Subscription>);

impl Watch {
    pub fn takes(&self, topic: &[u8]) -> bool {
        self.0.is_empty()
            || self
                .0
                .iter()
                .any(|subscription| subscription.matches(topic))
    }

    /// What publishers must be asked for.
    pub fn wire_prefixes(&self) -> BTreeSet<&str> {
        let prefixes = self.0.iter().map(Subscription::wire_prefix);
        prefixes.chain(self.0.is_empty().then_some("")).collect()
    }
}

impl From<Vec<Subscription>> for Watch {
    fn from(subscriptions: Vec<Subscription>) -> Self {
        Self(subscriptions)
    }
}
