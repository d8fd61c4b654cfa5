//! What the program behind one connection keeps of what the broker sends it.

use std::collections::HashMap;

use crate::health::{AgentStatus, Identity, Peer};
use crate::settings::{Agent, Role};
use crate::topic::{Subscription, Syntax};

/// One running instance of an agent, as far as it subscribes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Subscriber {
    /// What the broker matches.
    prefixes: Vec<String>,
    /// Those that it has from its section.
    from_section: Vec<Subscription>,
    /// Those that its program adds, such as `control`.
    own: Vec<Subscription>,
    /// What it is, if it takes `+` and `#` as plain characters.
    pub(super) literal_reader: Option<String>,
    /// Its section has another `sub_topic` by now.
    pub(super) is_outdated: bool,
}

impl Subscriber {
    /// `section` is the agent's, as it is served now.
    pub(crate) fn of(peer: &Peer, section: Option<&Agent>, agents: &[AgentStatus]) -> Self {
        if peer.role != Role::Subscriber || peer.is_unanswering {
            return Self::default();
        }
        let served = section.iter().flat_map(|it| &it.subscriptions);
        let served = Vec::from_iter(served.map(Subscription::text));
        let prefixes = Vec::from_iter(peer.topics.iter().map(ToString::to_string));
        let has_older_settings = || {
            let mut outdated = agents.iter().filter(|it| it.has_older_settings);
            outdated.any(|it| it.connections.contains(&peer.id))
        };
        let told = peer.agent.as_ref().and_then(|it| it.sub_topic.as_deref());
        let is_outdated = told.map_or_else(has_older_settings, |entries| *entries != *served);
        let fetched: Vec<&str> = match told {
            Some(entries) => entries.iter().map(String::as_str).collect(),
            // An older broker does not tell, so all that it sends is taken to be kept.
            None if is_outdated => prefixes
                .iter()
                .map(String::as_str)
                .filter(|it| !Role::Subscriber.is_automatic(it.as_bytes()))
                .collect(),
            None => served,
        };
        let mut subscriber = Self {
            literal_reader: literal_reader(peer.agent.as_ref(), &prefixes),
            is_outdated,
            ..Self::default()
        };
        subscriber.explain_prefixes(&prefixes, &fetched);
        subscriber.prefixes = prefixes;
        subscriber
    }

    /// For an agent that runs, and has no connection that subscribes.
    pub(super) fn absent(agent: &AgentStatus) -> Self {
        Self {
            literal_reader: literal_reader(Some(&agent.into()), &[]),
            is_outdated: agent.has_older_settings,
            ..Self::default()
        }
    }

    /// Whether a message on that topic gets through to its program.
    pub(crate) fn keeps(&self, topic: &[u8]) -> bool {
        self.by_section(topic).is_some() || self.by_itself(topic).is_some()
    }

    pub(crate) fn by_section(&self, topic: &[u8]) -> Option<&Subscription> {
        self.from_section.iter().find(|it| it.matches(topic))
    }

    pub(super) fn by_itself(&self, topic: &[u8]) -> Option<&Subscription> {
        self.own.iter().find(|it| it.matches(topic))
    }

    /// The pattern whose beginning makes the broker send a topic, whether or not the rest fits.
    pub(super) fn sent_for(&self, topic: &[u8]) -> Option<&Subscription> {
        let mut subscriptions = self.from_section.iter();
        subscriptions.find(|it| topic.starts_with(it.wire_prefix().as_bytes()))
    }

    pub(super) fn has_topics(&self) -> bool {
        let mut prefixes = self.prefixes.iter();
        prefixes.any(|it| !Role::Subscriber.is_automatic(it.as_bytes()))
    }

    /// Finds the entries of `sub_topic` behind each prefix.
    fn explain_prefixes(&mut self, prefixes: &[String], fetched: &[&str]) {
        let syntax = syntax_of(self.literal_reader.as_deref());
        let mut behind: HashMap<String, Vec<Subscription>> = HashMap::new();
        for entry in fetched.iter().map(|text| Subscription::new(syntax, *text)) {
            let prefix = entry.wire_prefix().to_owned();
            behind.entry(prefix).or_default().push(entry);
        }
        for prefix in prefixes {
            match behind.remove(prefix) {
                Some(entries) => self.from_section.extend(entries),
                None => self.own.push(Subscription::new(Syntax::Prefix, prefix)),
            }
        }
    }
}

pub(super) fn syntax_of(literal_reader: Option<&str>) -> Syntax {
    literal_reader.map_or(Syntax::Mads, |_| Syntax::Prefix)
}

/// What the agent is, if it has no wildcards. One that has them never gives the broker a pattern.
pub(super) fn literal_reader(agent: Option<&Identity>, prefixes: &[String]) -> Option<String> {
    let is_pattern = |text: &String| Subscription::new(Syntax::Mads, text).wire_prefix() != text;
    match agent {
        Some(agent) if agent.lacks_wildcards() => Some(agent.kind()),
        _ if prefixes.iter().any(is_pattern) => Some("its program".to_owned()),
        _ => None,
    }
}

impl From<&AgentStatus> for Identity {
    fn from(agent: &AgentStatus) -> Self {
        Self {
            name: agent.name.clone(),
            version: agent.version.clone().unwrap_or_default(),
            inferred: agent.is_inferred,
            is_board: agent.is_board,
            ..Self::default()
        }
    }
}
