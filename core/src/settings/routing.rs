//! Who publishes and who receives, as a settings file declares it.

use std::collections::{BTreeSet, HashMap};

use super::renaming::TopicNames;
use super::{Fix, SectionKind, Settings};
use crate::Value;
use crate::topic::{Subscription, SubscriptionIndex, Syntax};

const MAX_HARMLESS_OVERLAPS: usize = 1000;

/// The agents of a settings file, in file order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routing {
    /// One for each section that is not the broker's or `[agents]`.
    pub agents: Vec<Agent>,
}

/// One agent's topics.
#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// The name of its section.
    pub name: String,
    /// Its `pub_topic`, which defaults to its name. An empty one means that it publishes nothing.
    pub publishes: Option<String>,
    /// Whether it has a `pub_topic`, and so is meant to publish.
    pub declares_topic: bool,
    /// Its `sub_topic` entries.
    pub subscriptions: Vec<Subscription>,
}

/// A topic whose name begins with another's, so that subscribing to the shorter catches both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// The shorter name, such as `sensor`.
    pub short: String,
    /// The longer name, such as `sensor_backup`.
    pub long: String,
    /// Agents that ask for `short`, and get `long` for no other reason.
    pub wrongly_reached: Vec<String>,
    /// A new name for one of the two, if any agent is wrongly reached.
    pub renaming: Option<Fix>,
}

impl Agent {
    /// The agent of that section, if there is one. A key of the wrong type counts as absent.
    pub(crate) fn of(settings: &Settings, name: &str) -> Option<Self> {
        let section = settings.get(&[name])?;
        (settings.kind_of(name) == SectionKind::Agent).then(|| Self::of_section(name, section))
    }

    pub(crate) fn of_section(name: &str, section: &Value) -> Self {
        let topic = section
            .get("pub_topic")
            .and_then(Value::as_str)
            .unwrap_or(name);
        let entries = section.get("sub_topic").and_then(Value::as_strings);
        Self {
            name: name.to_owned(),
            publishes: (!topic.is_empty()).then(|| topic.to_owned()),
            declares_topic: section.get("pub_topic").is_some(),
            subscriptions: entries
                .unwrap_or_default()
                .into_iter()
                .map(|entry| Subscription::new(Syntax::Mads, entry))
                .collect(),
        }
    }

    /// Whether one of its subscriptions matches every topic.
    pub fn receives_everything(&self) -> bool {
        self.subscriptions.iter().any(Subscription::is_catch_all)
    }

    /// Whether any of its subscriptions matches.
    pub fn receives(&self, topic: &[u8]) -> bool {
        self.subscriptions.iter().any(|sub| sub.matches(topic))
    }

    /// Whether it receives `long` only because it subscribes to `short`.
    pub fn gets_by_accident(&self, short: &str, long: &str) -> bool {
        let mut catching = self
            .subscriptions
            .iter()
            .filter(|sub| sub.matches(long.as_bytes()));
        catching.clone().next().is_some() && catching.all(|sub| sub.text() == short)
    }

    /// Whether a subscription other than a catch-all matches.
    pub fn asks_for(&self, topic: &str) -> bool {
        let mut named = self.subscriptions.iter().filter(|sub| !sub.is_catch_all());
        named.any(|sub| sub.matches(topic.as_bytes()))
    }

    /// The other topic that it asks for, if only that brings it `topic`.
    pub fn mistakes_for(&self, topic: &str, is_topic: impl Fn(&str) -> bool) -> Option<&str> {
        let mut subscriptions = self.subscriptions.iter();
        let asked = subscriptions
            .find(|sub| sub.matches(topic.as_bytes()))?
            .text();
        (asked != topic && is_topic(asked) && self.gets_by_accident(asked, topic)).then_some(asked)
    }
}

impl Routing {
    /// Reads each agent's `pub_topic` and `sub_topic`.
    pub fn of(settings: &Settings) -> Self {
        let names = settings.sections().map(|(name, _)| name);
        Self {
            agents: names.filter_map(|name| Agent::of(settings, name)).collect(),
        }
    }

    /// The agent of that name.
    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.name == name)
    }

    /// The topics that the agents publish on. Several agents may share one.
    pub fn topics(&self) -> impl Iterator<Item = &str> {
        self.agents
            .iter()
            .filter_map(|agent| agent.publishes.as_deref())
    }

    /// Those topics, less that of each agent which only receives. Such an agent has one merely by
    /// default, so it counts only if somebody asks for it.
    pub fn topics_in_use(&self) -> BTreeSet<&str> {
        let subscriptions = self.agents.iter().flat_map(|agent| &agent.subscriptions);
        let asked = SubscriptionIndex::new(subscriptions.filter(|sub| !sub.is_catch_all()));
        let mut topics = BTreeSet::new();
        for agent in &self.agents {
            let is_meant = agent.declares_topic || agent.subscriptions.is_empty();
            let topic = agent.publishes.as_deref();
            topics.extend(topic.filter(|topic| is_meant || asked.matches(topic.as_bytes())));
        }
        topics
    }

    /// The overlapping pairs among the declared topics and `also`. Pairs that send an agent the
    /// wrong topic come first. Of the other pairs, only the first thousand are given.
    pub fn overlaps<'a>(&'a self, also: impl IntoIterator<Item = &'a str>) -> Vec<Overlap> {
        let taken = TopicNames::new(self, also);
        let names = Vec::from_iter(taken.all.iter().copied().filter(|name| !name.is_empty()));
        let mut subscribers: HashMap<&str, Vec<&Agent>> = HashMap::new();
        for agent in &self.agents {
            for subscription in &agent.subscriptions {
                subscribers
                    .entry(subscription.text())
                    .or_default()
                    .push(agent);
            }
        }
        let mut overlaps: Vec<Overlap> = Vec::new();
        for (index, &short) in names.iter().enumerate() {
            let subscribers: &[&Agent] = subscribers.get(short).map_or(&[], Vec::as_slice);
            // In sorted order, everything that begins with a name comes right after it.
            for &long in names[index + 1..]
                .iter()
                .take_while(|long| long.starts_with(short))
            {
                if subscribers.is_empty() && overlaps.len() >= MAX_HARMLESS_OVERLAPS {
                    break;
                }
                let misled = subscribers
                    .iter()
                    .filter(|agent| agent.gets_by_accident(short, long));
                let mut wrongly_reached: Vec<String> =
                    misled.map(|agent| agent.name.clone()).collect();
                wrongly_reached.dedup();
                let renaming = if wrongly_reached.is_empty() {
                    None
                } else {
                    taken.separate(short, &[long])
                };
                overlaps.push(Overlap {
                    short: short.to_owned(),
                    long: long.to_owned(),
                    wrongly_reached,
                    renaming,
                });
            }
        }
        overlaps.sort_by_key(|overlap| overlap.wrongly_reached.is_empty());
        overlaps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn routing(text: &str) -> Routing {
        Routing::of(&Settings::parse(text).unwrap())
    }

    #[test]
    fn an_agent_publishes_under_its_name_unless_told_otherwise() {
        let routing = routing("[agents]\n[broker]\n[a]\n[b]\npub_topic='x'\n[c]\npub_topic=''\n");
        assert_eq!(routing.topics().collect::<Vec<_>>(), ["a", "x"]);
        assert_eq!(routing.agents.len(), 3);
    }

    #[test]
    fn an_overlap_names_only_those_who_did_not_ask_for_the_longer_topic() {
        let routing = routing(
            "[oven]\n[plot]\nsub_topic='oven'\n[log]\nsub_topic=['']\n\
             [both]\nsub_topic=['oven','oven_door']\n",
        );
        let overlaps = routing.overlaps(["oven_door", "log2"]);
        let found: Vec<_> = overlaps
            .iter()
            .map(|o| (&*o.short, &*o.long, o.wrongly_reached.join(",")))
            .collect();
        let expected = [
            ("oven", "oven_door", "plot".to_owned()),
            ("log", "log2", String::new()),
        ];
        assert_eq!(found, expected);
    }
}
