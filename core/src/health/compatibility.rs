//! What agents of different versions of MADS cannot do together.

use std::collections::{BTreeMap, BTreeSet};

use super::{AgentState, AgentStatus, Facts, Identity, Peer, Problem, Remedy, Subscriber};
use crate::settings::{Agent, Fix, Role};
use crate::topic::{CLOCKSYNC, Subscription, Syntax, Topic};
use crate::wire::{Encoding, Form};
use crate::{Severity, Value, text};

const HEADERS: [u32; 3] = [2, 2, 0];
const WILDCARDS: [u32; 3] = [2, 4, 1];
/// The window and `mads-inspect` give a version of MADS, and read every form.
const OUR_READERS: [&str; 2] = ["studio", "inspector"];

impl Identity {
    /// Whether it can read that form. An agent whose version is not known is taken to.
    pub fn reads(&self, form: Form) -> bool {
        match (form, self.release()) {
            _ if OUR_READERS.contains(&self.name.as_str()) => true,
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
    let mut unreadable: BTreeMap<(&Topic, Form), BTreeMap<&str, &Identity>> = BTreeMap::new();
    for (peer, reader) in subscribers(facts) {
        problems.extend(literal_wildcard(peer, reader));
        for (topic, _) in &peer.traffic.by_topic {
            for &form in flowing.get(topic).into_iter().flat_map(BTreeMap::keys) {
                if !reader.reads(form) && keeps(peer, reader, topic, facts) {
                    let readers = unreadable.entry((topic, form)).or_default();
                    readers.insert(&reader.name, reader);
                }
            }
        }
    }
    for ((topic, form), readers) in unreadable {
        let publisher = flowing[topic][&form];
        problems.push(unreadable_form(publisher, topic, form, &readers, facts));
    }
    problems
}

fn unreadable_form(
    publisher: &Peer,
    topic: &Topic,
    form: Form,
    readers: &BTreeMap<&str, &Identity>,
    facts: Facts<'_>,
) -> Problem {
    let kinds = BTreeSet::from_iter(readers.values().map(|it| it.kind()));
    let message = format!(
        "{} cannot read {topic}: it comes as {}, which {} does not read.",
        text::list(readers.keys(), 5),
        form.name(),
        Vec::from_iter(kinds).join(" or ")
    );
    let (advice, remedy) = way_out(publisher, topic, form, facts);
    let evidence =
        format!("The publisher {publisher:#} has sent that form in the last minute. {advice}");
    let is_reader = |it: &&AgentStatus| {
        it.state == AgentState::Running && readers.contains_key(it.name.as_str())
    };
    let rows = facts.agents.iter().filter(is_reader);
    Problem {
        agent: readers.keys().next().map(ToString::to_string),
        concerned: rows.map(AgentStatus::key).collect(),
        ..Problem::new(
            "unreadable-form",
            Severity::Error,
            message,
            evidence.trim_end(),
        )
    }
    .on_topic(topic)
    .with(remedy)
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

/// What to do, in words. There is a fix too if the publisher obeys its settings.
fn way_out(
    publisher: &Peer,
    topic: &Topic,
    sent: Form,
    facts: Facts<'_>,
) -> (String, Option<Remedy>) {
    let receiving = subscribers(facts).filter(|(peer, _)| peer.receives(topic.as_bytes()));
    let readers = Vec::from_iter(receiving.map(|(_, reader)| reader));
    let encoding = readable_encoding(&readers, Encoding::Json);
    let wanted = Form::from(encoding);
    if !readers.iter().all(|reader| reader.reads(wanted)) {
        let advice = "No form suits all who subscribe. Upgrade those before MADS 2.2.";
        return (advice.to_owned(), None);
    }
    let (compression, frames) = if encoding == Encoding::PlainJson {
        (
            "none",
            r#"three frames: the topic, the header b"MADS\x01" + bytes(7), and the JSON"#,
        )
    } else {
        (
            "snappy",
            "two frames: the topic, and the JSON compressed with Snappy (snappy.compress in Python)",
        )
    };
    let for_script = format!("The settings cannot change a script: make it send {frames}.");
    let Some(writer) = &publisher.agent else {
        return (for_script, None);
    };
    let name = &writer.name;
    let is_set = |key: &str, text: &str| {
        facts.settings.get(&[name, key]).and_then(Value::as_str) == Some(text)
    };
    let asks_for_msgpack = facts.settings.encoding_of(name) == Encoding::MsgPack;
    let has_the_fix = is_set("compression", compression) && !asks_for_msgpack;
    let mut agents = facts.agents.iter();
    let is_outdated = agents.any(|it| it.name == *name && it.has_older_settings);
    let is_unasked = sent == Form::BareJson || (sent == Form::MsgPack && !asks_for_msgpack);
    match writer.release() {
        _ if writer.is_board => {
            let advice = "A board cannot send another form. Upgrade the reader to MADS 2.2.";
            (advice.to_owned(), None)
        }
        Some(release) if release < HEADERS => {
            let advice = format!("If {name} is built with MADS, upgrade it to 2.2. {for_script}");
            (advice, None)
        }
        _ if has_the_fix && is_outdated => (
            format!(
                "Its settings ask for {} now: restart {name}.",
                wanted.name()
            ),
            None,
        ),
        Some(_) if !has_the_fix && !is_unasked => {
            let keys = [("wire_format", "json"), ("compression", compression)];
            let fix = Fix::setting(format!("Make {name} send {}", wanted.name()), name, &keys);
            // A script that has fetched the settings looks like an agent that sent no event.
            let advice = if writer.inferred {
                format!("If {name} is a script, make it send {frames}.")
            } else {
                String::new()
            };
            (advice, Some(Remedy::Edit(fix)))
        }
        _ => (for_script, None),
    }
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
