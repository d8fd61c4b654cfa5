//! What agents of different versions of MADS cannot do together.

use std::collections::{BTreeMap, BTreeSet};

use super::{Facts, Identity, Peer, Problem, Remedy, Subscriber};
use crate::Severity;
use crate::settings::{Agent, Fix, Role};
use crate::topic::{CLOCKSYNC, Subscription, Syntax, Topic};
use crate::wire::{Encoding, Form};

const HEADERS: [u32; 3] = [2, 2, 0];
const WILDCARDS: [u32; 3] = [2, 4, 1];

impl Identity {
    /// Whether it can read that form. An agent whose version is not known is taken to.
    pub fn reads(&self, form: Form) -> bool {
        match (form, self.release()) {
            _ if self.is_board => form == Form::PlainJson,
            (Form::PlainJson | Form::MsgPack, Some(release)) => release >= HEADERS,
            (Form::BareJson, Some(release)) => release < HEADERS,
            _ => true,
        }
    }

    /// From `v2.5.2`, `v3.1.0-beta1` or `v1.2 or older`.
    fn release(&self) -> Option<[u32; 3]> {
        let numbers = self
            .version
            .trim_start_matches('v')
            .split(['-', ' '])
            .next()?;
        let mut parts = numbers.split('.').map(str::parse::<u32>);
        Some([
            parts.next()?.ok()?,
            parts.next()?.ok()?,
            parts.next().unwrap_or(Ok(0)).ok()?,
        ])
    }

    /// Whether it takes `+` and `#` as plain characters. One whose version is not known does not.
    pub(super) fn lacks_wildcards(&self) -> bool {
        self.is_board || self.release().is_some_and(|release| release < WILDCARDS)
    }

    pub(super) fn kind(&self) -> String {
        if self.is_board {
            "a board".to_owned()
        } else {
            format!("MADS {}", self.version)
        }
    }
}

/// The form that most of these agents read; `usual` if no other is better.
pub fn readable_encoding(readers: &[&Identity], usual: Encoding) -> Encoding {
    let left_out = |encoding: &Encoding| {
        readers
            .iter()
            .filter(|it| !it.reads((*encoding).into()))
            .count()
    };
    [usual, Encoding::Json, Encoding::PlainJson]
        .into_iter()
        .min_by_key(left_out)
        .unwrap_or(usual)
}

/// Only what really flows to a subscriber counts.
pub(super) fn problems(facts: Facts<'_>) -> Vec<Problem> {
    let mut flowing: BTreeMap<&Topic, BTreeMap<Form, &Peer>> = BTreeMap::new();
    for publisher in facts.peers {
        for (topic, form) in &publisher.traffic.forms {
            flowing.entry(topic).or_default().insert(*form, publisher);
        }
    }
    let mut problems = Vec::new();
    let mut reported = BTreeSet::new();
    for (peer, reader) in subscribers(facts) {
        problems.extend(literal_wildcard(peer, reader));
        for (topic, _) in &peer.traffic.by_topic {
            let unreadable = flowing
                .get(topic)
                .and_then(|forms| forms.iter().find(|(form, _)| !reader.reads(**form)));
            if let Some((form, publisher)) = unreadable
                && keeps(peer, reader, topic, facts)
                && reported.insert((&reader.name, topic))
            {
                let message = format!(
                    "{} cannot read {topic}: it comes as {}, which {} does not read.",
                    reader.name,
                    form.name(),
                    reader.kind()
                );
                let evidence =
                    format!("The publisher {publisher:#} has sent that form in the last minute.");
                let problem = Problem::new("unreadable-form", Severity::Error, message, evidence);
                problems.push(
                    problem
                        .of_agent(&reader.name)
                        .on_topic(topic)
                        .with(other_form(publisher, topic, facts)),
                );
            }
        }
    }
    problems
}

fn subscribers(facts: Facts<'_>) -> impl Iterator<Item = (&Peer, &Identity)> {
    facts
        .peers
        .iter()
        .filter(|peer| peer.role == Role::Subscriber)
        .filter_map(|peer| Some((peer, peer.agent.as_ref()?)))
}

/// An agent with patterns drops some of what the broker passes to it.
fn keeps(peer: &Peer, reader: &Identity, topic: &Topic, facts: Facts<'_>) -> bool {
    let section = Agent::of(facts.settings, &reader.name);
    topic.as_bytes() != CLOCKSYNC.as_bytes()
        && Subscriber::of(peer, section.as_ref(), facts.agents).keeps(topic.as_bytes())
}

/// There is none unless the publisher obeys its settings, and every subscriber reads the new form.
fn other_form(publisher: &Peer, topic: &Topic, facts: Facts<'_>) -> Option<Remedy> {
    let writer = publisher
        .agent
        .as_ref()
        .filter(|it| !it.is_board && it.release() >= Some(HEADERS))?;
    let readers = Vec::from_iter(
        subscribers(facts)
            .filter(|(peer, _)| peer.receives(topic.as_bytes()))
            .map(|(_, reader)| reader),
    );
    let encoding = readable_encoding(&readers, Encoding::Json);
    let form = Form::from(encoding);
    let compression = if encoding == Encoding::PlainJson {
        "none"
    } else {
        "snappy"
    };
    let keys = [("wire_format", "json"), ("compression", compression)];
    let fix = Fix::setting(
        format!("Make {} send {}", writer.name, form.name()),
        &writer.name,
        &keys,
    );
    readers
        .iter()
        .all(|reader| reader.reads(form))
        .then_some(Remedy::Edit(fix))
}

fn literal_wildcard(peer: &Peer, reader: &Identity) -> Option<Problem> {
    if !reader.lacks_wildcards() {
        return None;
    }
    let mut texts = peer.topics.iter().map(Topic::to_string);
    let pattern = texts.find(|text| !Subscription::new(Syntax::Mads, text).is_prefix())?;
    let message = format!(
        "{} takes {pattern:?} literally, because + and # need MADS 2.4.1.",
        reader.name
    );
    let evidence = format!(
        "It is {}, and has subscribed to that very text.",
        reader.kind()
    );
    Some(
        Problem::new("literal-wildcard", Severity::Warning, message, evidence)
            .of_agent(&reader.name)
            .on_topic(pattern),
    )
}
