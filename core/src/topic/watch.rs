//! The topics that an inspector asks for.

use std::collections::BTreeSet;

use super::{Subscription, SubscriptionIndex, Syntax};

/// What any of some subscriptions matches, or everything if there are none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Watch {
    subscriptions: Vec<Subscription>,
    index: SubscriptionIndex,
}

impl Watch {
    /// Of subscriptions in MADS's syntax.
    pub(crate) fn of(texts: &[String]) -> Self {
        let subscription = |text: &String| Subscription::new(Syntax::Mads, text);
        Vec::from_iter(texts.iter().map(subscription)).into()
    }

    pub(crate) fn takes(&self, topic: &[u8]) -> bool {
        self.subscriptions.is_empty() || self.index.matches(topic)
    }

    /// What publishers must be asked for.
    pub(crate) fn wire_prefixes(&self) -> BTreeSet<&str> {
        let prefixes = self.subscriptions.iter().map(Subscription::wire_prefix);
        prefixes
            .chain(self.subscriptions.is_empty().then_some(""))
            .collect()
    }
}

impl From<Vec<Subscription>> for Watch {
    fn from(subscriptions: Vec<Subscription>) -> Self {
        let index = SubscriptionIndex::new(&subscriptions);
        Self {
            subscriptions,
            index,
        }
    }
}
