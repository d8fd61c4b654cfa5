//! Checks who would receive what.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::{Checker, Fix, Severity, Step, near_miss, owned};
use crate::Value;
use crate::settings::{Settings, toml_string};
use crate::topic::{AGENT_EVENT, Agent, CONTROL, RESERVED, Routing, Subscription, Syntax};

/// Looking for the topic that was meant takes a pass over all of them.
const MAX_GUESSES: usize = 50;

impl Checker<'_> {
    pub(super) fn check_topics(&mut self) {
        let routing = Routing::of(self.settings);
        let published: BTreeSet<&str> = routing.topics().collect();
        let mut heard: BTreeSet<&str> = BTreeSet::new();
        let mut guesses: usize = 0;
        let has_catch_all: bool = routing.agents.iter().any(Agent::receives_everything);
        for agent in &routing.agents {
            for (index, subscription) in agent
                .subscriptions
                .iter()
                .enumerate()
                .filter(|(_, sub)| !sub.is_catch_all())
            {
                let path: [&str; 3] = [&agent.name, "sub_topic", &index.to_string()];
                let from = (
                    Bound::Included(subscription.wire_prefix()),
                    Bound::Unbounded,
                );
                let near = published
                    .range::<str, _>(from)
                    .take_while(|topic| topic.starts_with(subscription.wire_prefix()));
                let caught: Vec<&str> = near
                    .copied()
                    .filter(|topic| subscription.matches(topic.as_bytes()))
                    .collect();
                if self.check_wildcards(&path, subscription) {
                    continue;
                }
                if caught.is_empty()
                    && !RESERVED
                        .iter()
                        .any(|topic| subscription.matches(topic.as_bytes()))
                {
                    guesses += 1;
                    let candidates = published
                        .iter()
                        .chain(RESERVED)
                        .copied()
                        .filter(|_| guesses <= MAX_GUESSES);
                    self.no_publisher(
                        &path,
                        subscription.text(),
                        near_miss(subscription.text(), candidates),
                    );
                }
                self.check_caught(&path, agent, subscription.text(), &caught);
                heard.extend(caught);
            }
        }
        for agent in &routing.agents {
            let Some(topic) = agent.publishes.as_deref() else {
                continue;
            };
            let path: [&str; 2] = [&agent.name, "pub_topic"];
            if let Some(reserved) = [CONTROL, AGENT_EVENT]
                .into_iter()
                .find(|reserved| topic.starts_with(reserved))
            {
                let message: String = format!(
                    "Whoever subscribes to MADS's own topic {reserved} also gets {topic:?}."
                );
                self.add(
                    Severity::Warning,
                    "reserved-topic",
                    &path,
                    message,
                    Some(self.move_topic(&routing, agent, topic)),
                );
            } else if self.settings.get(&path).is_some() && !has_catch_all && !heard.contains(topic)
            {
                self.add(
                    Severity::Note,
                    "no-subscriber",
                    &path,
                    format!("No agent in this file subscribes to {topic:?}."),
                    None,
                );
            }
        }
    }

    /// Returns whether it found something.
    fn check_wildcards(&mut self, path: &[&str; 3], subscription: &Subscription) -> bool {
        let text: &str = subscription.text();
        let Some(problem) = subscription.misused_wildcard() else {
            return false;
        };
        let stem: &str = text.trim_end_matches(['*', '#', '+']);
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
        let fix: Option<Fix> = guesses
            .find(is_sound)
            .map(|guess| self.resubscription(path[0], text, &guess));
        self.add(
            Severity::Warning,
            "wildcard",
            path,
            format!("In {text:?}, {problem}."),
            fix,
        );
        true
    }

    fn no_publisher(&mut self, path: &[&str; 3], text: &str, meant: Option<&str>) {
        let mut message: String =
            format!("No agent in this file publishes a topic that {text:?} matches.");
        message.extend(meant.map(|meant| format!(" Is it {meant:?}?")));
        let fix: Option<Fix> = meant.map(|meant| self.resubscription(path[0], text, meant));
        self.add(Severity::Warning, "no-publisher", path, message, fix);
    }

    fn check_caught(&mut self, path: &[&str; 3], agent: &Agent, text: &str, caught: &[&str]) {
        // `name/#` still matches what is below the name.
        let exact_fix = |topic: &str| {
            let helps: bool = caught.contains(&text)
                && topic
                    .strip_prefix(text)
                    .is_some_and(|rest| !rest.is_empty() && !rest.starts_with('/'));
            helps.then(|| Fix::exact_subscription(self.settings, &agent.name, text))
        };
        let own: Option<&str> = agent
            .publishes
            .as_deref()
            .filter(|own| caught.contains(own));
        let is_stray = |topic: &&str| {
            *topic != text && Some(*topic) != own && agent.gets_by_accident(text, topic)
        };
        let strays: Vec<&str> = if caught.contains(&text) {
            caught.iter().copied().filter(is_stray).collect()
        } else {
            Vec::new()
        };
        let (loop_fix, overlap_fix) = (
            own.and_then(exact_fix),
            strays.iter().copied().find_map(exact_fix),
        );
        if let Some(own) = own {
            let message: String = format!(
                "{} receives its own messages: {text:?} matches its topic {own:?}.",
                agent.name
            );
            self.add(Severity::Warning, "self-loop", path, message, loop_fix);
        }
        if let Some(first) = strays.first() {
            let others: String = if strays.len() > 1 {
                format!(" and {} more", strays.len() - 1)
            } else {
                String::new()
            };
            let message: String = format!(
                "{text:?} also catches {first:?}{others}, since a subscription matches by its beginning."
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

    fn resubscription(&self, agent: &str, old: &str, new: &str) -> Fix {
        Fix::new(
            format!("Change to {new:?}"),
            resubscribe(self.settings, agent, old, new),
        )
    }

    /// Moves an agent's topic out of the way, and with it those who ask for it by name.
    fn move_topic(&self, routing: &Routing, agent: &Agent, topic: &str) -> Fix {
        let (moved, path): (String, [&str; 2]) =
            (format!("data/{topic}"), [&agent.name, "pub_topic"]);
        let mut steps: Vec<Step> = vec![Step::Set(
            owned(&path),
            toml_string(&moved, self.settings.source_of(&path)),
        )];
        // A subscription to the reserved name itself is for MADS's messages.
        for other in routing.agents.iter().filter(|_| !RESERVED.contains(&topic)) {
            steps.extend(resubscribe(self.settings, &other.name, topic, &moved));
        }
        Fix::new(format!("Move to {moved}"), steps)
    }
}

/// The steps that replace one of an agent's subscriptions.
pub(super) fn resubscribe(settings: &Settings, agent: &str, old: &str, new: &str) -> Vec<Step> {
    let set = |path: &[&str]| {
        let is_it: bool = settings.get(path).and_then(Value::as_str) == Some(old);
        is_it.then(|| Step::Set(owned(path), toml_string(new, settings.source_of(path))))
    };
    match settings.get(&[agent, "sub_topic"]) {
        Some(Value::Array(items)) => (0..items.len())
            .filter_map(|index| set(&[agent, "sub_topic", &index.to_string()]))
            .collect(),
        _ => set(&[agent, "sub_topic"]).into_iter().collect(),
    }
}
