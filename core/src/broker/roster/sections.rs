//! Finds a section from its topics.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::instance::Topics;
use crate::settings::{Routing, Settings};
use crate::topic::Topic;

/// The sections that a topic, or a set of subscriptions, points to. There is none if several do.
#[derive(Debug, Default)]
pub(super) struct Sections {
    pub names: Vec<String>,
    pub publisher_of: HashMap<Topic, Option<String>>,
    pub subscriber_of: BTreeMap<BTreeSet<Topic>, Option<String>>,
}

impl Sections {
    pub(super) fn of(settings: &Settings) -> Self {
        let mut sections = Self::default();
        for agent in Routing::of(settings).agents {
            let Topics {
                publishes,
                prefixes: [prefixes, _],
                ..
            } = Topics::of(&agent);
            if let Some(topic) = publishes {
                sections
                    .publisher_of
                    .entry(topic.as_str().into())
                    .and_modify(|it| *it = None)
                    .or_insert(Some(agent.name.clone()));
            }
            if !prefixes.is_empty() {
                sections
                    .subscriber_of
                    .entry(prefixes)
                    .and_modify(|it| *it = None)
                    .or_insert(Some(agent.name.clone()));
            }
            sections.names.push(agent.name);
        }
        sections
    }
}
