//! Checks who would receive what.

use std::collections::{HashMap, HashSet};

use super::unfed::Unfed;
use super::{Checker, Fix, Severity, Step, owned};
use crate::settings::fix::resubscribe;
use crate::settings::renaming::TopicNames;
use crate::settings::{Agent, Routing, toml_string};
use crate::topic::{AGENT_EVENT, CONTROL, Subscription, SubscriptionIndex, Syntax};

/// Counting all the topics that each agent gets by accident would take agents times topics.
const MAX_STRAYS: usize = 20;

/// Which subscriptions match which published topics. Each text and each topic is listed once.
pub(super) struct Matches<'a> {
    pub published: TopicNames<'a>,
    pub topics_of: HashMap<&'a str, Vec<&'a str>>,
    pub subscriptions_of: HashMap<&'a str, Vec<&'a str>>,
    /// The agents that have each subscription.
    pub holders_of: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Matches<'a> {
    fn of(routing: &'a Routing, live: &'a [String]) -> Self {
        let mut distinct = Vec::new();
        let mut holders_of: HashMap<&str, Vec<&str>> = HashMap::new();
        for agent in &routing.agents {
            for subscription in &agent.subscriptions {
                let holders = holders_of.entry(subscription.text()).or_default();
                distinct.extend(holders.is_empty().then_some(subscription));
                holders.extend((holders.last() != Some(&&*agent.name)).then_some(&*agent.name));
            }
        }
        let index = SubscriptionIndex::new(distinct.iter().copied());
        let published = TopicNames::new(routing, live.iter().map(String::as_str));
        let mut topics_of: HashMap<_, Vec<_>> = HashMap::new();
        let mut subscriptions_of: HashMap<_, Vec<_>> = HashMap::new();
        for &topic in &published.all {
            for text in index
                .matching(topic.as_bytes())
                .into_iter()
                .map(|at| distinct[at].text())
            {
                topics_of.entry(text).or_default().push(topic);
                subscriptions_of.entry(topic).or_default().push(text);
            }
        }
        Self {
            published,
            topics_of,
            subscriptions_of,
            holders_of,
        }
    }

    /// If `text` is a topic's whole name: the first other topics that it alone brings to the agent.
    fn strays(&self, agent: &Agent, held: &HashSet<&str>, text: &str) -> Vec<&'a str> {
        if !self.published.all.contains(text) || held.contains("") || held.contains("#") {
            return Vec::new();
        }
        let caught = self.topics_of.get(text).into_iter().flatten();
        let is_stray = |topic: &&str| {
            let mut others = self.subscriptions_of[topic]
                .iter()
                .filter(|other| **other != text);
            *topic != text
                && agent.publishes.as_deref() != Some(topic)
                && !others.any(|other| held.contains(other))
        };
        caught
            .copied()
            .filter(is_stray)
            .take(MAX_STRAYS + 1)
            .collect()
    }
}

impl Checker<'_> {
    pub(super) fn check_topics(&mut self, routing: &Routing, live: &[String]) {
        let matches = Matches::of(routing, live);
        let mut unfed = Unfed::new(routing, live, &matches);
        for agent in &routing.agents {
            let held: HashSet<&str> = agent.subscriptions.iter().map(Subscription::text).collect();
            for (index, subscription) in agent.subscriptions.iter().enumerate() {
                let path = [&agent.name, "sub_topic", &index.to_string()];
                let text = subscription.text();
                if subscription.is_catch_all() || self.check_wildcards(&path, subscription) {
                    continue;
                }
                if matches.topics_of.contains_key(text) {
                    self.check_caught(&path, agent, subscription, &held, &matches);
                }
                unfed.check(self, &path, subscription);
            }
        }
        for agent in &routing.agents {
            let Some(topic) = agent.publishes.as_deref() else {
                continue;
            };
            let path = [&agent.name, "pub_topic"];
            if let Some(reserved) = [CONTROL, AGENT_EVENT]
                .into_iter()
                .find(|reserved| topic.starts_with(reserved))
            {
                let message = format!(
                    "Whoever subscribes to MADS's own topic {reserved} also gets {topic:?} from {}.",
                    agent.name
                );
                self.add(
                    Severity::Warning,
                    "reserved-topic",
                    &path,
                    message,
                    Some(self.move_topic(&matches, agent, topic)),
                );
            } else if self.settings.get(&path).is_some()
                && !matches.subscriptions_of.contains_key(topic)
                && !unfed.suggested.contains(topic)
            {
                self.add(
                    Severity::Note,
                    "no-subscriber",
                    &path,
                    format!(
                        "No agent in this file subscribes to {topic:?}, which {} publishes.",
                        agent.name
                    ),
                    None,
                );
            }
        }
    }

    /// Returns whether it found something.
    fn check_wildcards(&mut self, path: &[&str; 3], subscription: &Subscription) -> bool {
        let text = subscription.text();
        let Some(problem) = subscription.misused_wildcard() else {
            return false;
        };
        let stem = text.trim_end_matches(['*', '#', '+']);
        let mut guesses = [
            stem.to_owned(),
            text.replace('*', "+"),
            text.replace("#/", "+/"),
        ]
        .into_iter();
        let is_sound = |guess: &String| {
            Subscription::new(Syntax::Mads, guess)
                .misused_wildcard()
                .is_none()
        };
        let fix = guesses
            .find(is_sound)
            .map(|guess| self.resubscription(path, &guess));
        self.add(
            Severity::Warning,
            "wildcard",
            path,
            format!("{} subscribes to {text:?}, but {problem}.", path[0]),
            fix,
        );
        true
    }

    fn check_caught(
        &mut self,
        path: &[&str; 3],
        agent: &Agent,
        subscription: &Subscription,
        held: &HashSet<&str>,
        matches: &Matches<'_>,
    ) {
        let text = subscription.text();
        let fix_for = |strays: &[&str]| {
            if !matches.published.all.contains(text) || strays.contains(&text) {
                return None;
            }
            // `name/#` still matches what is below the name.
            let is_beside = |topic: &&str| {
                topic
                    .strip_prefix(text)
                    .is_some_and(|rest| !rest.starts_with('/'))
            };
            let exact = strays
                .iter()
                .any(is_beside)
                .then(|| Fix::exact_subscription(self.settings, &agent.name, text));
            Fix::either(exact, matches.published.separate(text, strays))
        };
        let own = agent
            .publishes
            .as_deref()
            .filter(|own| subscription.matches(own.as_bytes()));
        let strays = matches.strays(agent, held, text);
        let loop_fix = own.and_then(|own| fix_for(&[own]));
        let overlap_fix = if strays.is_empty() {
            None
        } else {
            fix_for(&strays)
        };
        if let Some(own) = own {
            let message = format!(
                "{} receives its own messages: {text:?} matches its topic {own:?}.",
                agent.name
            );
            self.add(Severity::Warning, "self-loop", path, message, loop_fix);
        }
        if let Some(first) = strays.first() {
            let others = match strays.len() - 1 {
                0 => String::new(),
                MAX_STRAYS => " and many more".to_owned(),
                count => format!(" and {count} more"),
            };
            let message = format!(
                "{} asks for {text:?}, and also gets {first:?}{others}, since a subscription \
                 matches by its beginning.",
                agent.name
            );
            self.add(
                Severity::Warning,
                "prefix-overlap",
                path,
                message,
                overlap_fix,
            );
        }
    }

    /// Replaces the subscription at `path`, which may be the key's only value rather than an item.
    fn resubscription(&self, path: &[&str; 3], new: &str) -> Fix {
        let path = if self.settings.get(path).is_some() {
            path
        } else {
            &path[..2]
        };
        let toml = toml_string(new, self.settings.source_of(path));
        Fix::new(
            format!("Change to {new:?}"),
            vec![Step::Set(owned(path), toml)],
        )
    }

    /// Moves an agent's topic under `data/`, and updates the subscriptions that name it exactly.
    fn move_topic(&self, matches: &Matches<'_>, agent: &Agent, topic: &str) -> Fix {
        let moved = format!("data/{topic}");
        let path = [&agent.name, "pub_topic"];
        let mut steps = vec![Step::Set(
            owned(&path),
            toml_string(&moved, self.settings.source_of(&path)),
        )];
        // A subscription to the reserved name itself is for MADS's messages.
        if !crate::topic::is_reserved(topic) {
            for holder in matches.holders_of.get(topic).into_iter().flatten() {
                steps.extend(resubscribe(self.settings, holder, topic, &moved));
            }
        }
        Fix::new(format!("Move to {moved}"), steps)
    }
}
