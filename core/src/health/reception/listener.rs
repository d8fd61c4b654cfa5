//! All that decides what one agent receives: the draft, the saved settings and its connections.

use std::collections::{BTreeMap, HashMap};

use super::answer::{Answer, Reason, Reception, Share};
use super::subscriber::{Subscriber, literal_reader, syntax_of};
use crate::health::{AgentState, AgentStatus, Observation, Peer};
use crate::settings::{Agent, Role, Routing};
use crate::text::excerpt;
use crate::topic::{CLOCKSYNC, CONTROL, Subscription, Syntax};

const MAX_QUOTED_CHARS: usize = 60;

/// An agent with all its instances, or a connection of no known agent.
#[derive(Clone, Debug, Default)]
pub struct Listener {
    /// For a connection, where it comes from.
    pub name: String,
    /// It is not only a connection.
    pub is_agent: bool,
    /// The draft has its section.
    pub has_section: bool,
    /// Those of its connections that subscribe.
    pub connections: Vec<String>,
    /// There is none if the broker does not tell.
    state: Option<AgentState>,
    /// Its `sub_topic`, as it would read that.
    saved: Vec<Subscription>,
    draft: Vec<Subscription>,
    /// What it is, or was when it last ran, if it has no wildcards.
    literal_reader: Option<String>,
    instances: Vec<Subscriber>,
    /// Each topic that comes in a form which it cannot read, and the problem's words.
    unreadable: Vec<(String, String)>,
}

/// The agents of the draft in its order, then other agents, then other connections. `seen` has
/// only a routing if the broker does not tell who is connected.
pub fn listeners(draft: &Routing, seen: Observation<'_>) -> Vec<Listener> {
    let mut sections = by_name(seen.routing);
    let mut statuses: BTreeMap<&str, Vec<&AgentStatus>> = BTreeMap::new();
    for status in seen.agents {
        statuses.entry(&status.name).or_default().push(status);
    }
    let subscribers = seen.peers.iter().filter(|it| it.role == Role::Subscriber);
    let mut peers = BTreeMap::from_iter(subscribers.map(|peer| (peer.id, peer)));

    let in_draft = by_name(draft);
    let running = seen
        .agents
        .iter()
        .filter(|it| it.state == AgentState::Running);
    let mut undeclared = Vec::from_iter(running.map(|it| it.name.as_str()));
    undeclared.extend(sections.keys());
    undeclared.retain(|name| !in_draft.contains_key(name));
    undeclared.sort_unstable();
    undeclared.dedup();

    let mut listeners = Vec::new();
    let declared = draft.agents.iter().map(|it| it.name.as_str());
    for name in declared.chain(undeclared) {
        let saved = sections.remove(name);
        let mut listener = Listener {
            name: name.to_owned(),
            is_agent: true,
            ..Listener::default()
        };
        for status in statuses.remove(name).unwrap_or_default() {
            listener.observe(status, saved, &mut peers, seen);
        }
        listener.read_sections(saved, in_draft.get(name).copied());
        listeners.push(listener);
    }
    listeners.extend(peers.into_values().map(Listener::of_connection));
    listeners
}

fn by_name(routing: &Routing) -> HashMap<&str, &Agent> {
    HashMap::from_iter(routing.agents.iter().map(|it| (it.name.as_str(), it)))
}

impl Listener {
    /// Whether it asks for more than what every agent does, now or by its settings.
    pub fn subscribes(&self) -> bool {
        !self.saved.is_empty()
            || !self.draft.is_empty()
            || self.instances.iter().any(Subscriber::has_topics)
    }

    /// Whether it is known to take `+` and `#` as plain characters.
    pub fn lacks_wildcards(&self) -> bool {
        self.literal_reader.is_some()
    }

    /// Whether it runs with other subscriptions than those of the draft.
    pub fn is_behind_draft(&self) -> bool {
        let mut instances = self.instances.iter();
        instances.any(|it| it.is_outdated || self.saved != self.draft)
    }

    /// Its one answer for that topic.
    pub fn reception(&self, topic: &str) -> Reception {
        let each = Vec::from_iter(self.instances.iter().map(|it| self.of_instance(it, topic)));
        let Some(first) = each.iter().min_by_key(|it| it.answer) else {
            return self.by_settings(topic);
        };
        let share = Share {
            count: each.iter().filter(|it| it.answer == first.answer).count(),
            total: each.len(),
        };
        Reception {
            share: (share.count < share.total).then_some(share),
            ..first.clone()
        }
    }

    /// Why that is the answer. This takes longer than finding it.
    pub fn reason(&self, topic: &str, reception: &Reception) -> Reason {
        let Some(subscription) = &reception.subscription else {
            return self.why_it_misses(topic);
        };
        let shown = quoted(subscription);
        let matching = self.why_it_matches(topic, subscription);
        let text = match reception.answer {
            Answer::CannotRead => self
                .unreadable_problem(topic)
                .unwrap_or_default()
                .to_owned(),
            Answer::NotSubscribed => {
                format!("its section has {shown}, but no connection of it has asked for that")
            }
            Answer::UntilRestarted | Answer::UntilSavedAndRestarted => {
                format!("it started with {shown}, and reads its settings only when it starts")
            }
            Answer::OnceRestarted => format!("{matching}, but it started with older settings"),
            Answer::OnceSaved | Answer::OnceSavedAndRestarted => {
                format!("{matching}, in edits that are not saved")
            }
            Answer::NotOnceSaved => format!("only the saved settings have {shown}"),
            Answer::WhenRunning if let Some(state) = self.state => {
                format!("{matching}; it is {state}")
            }
            Answer::Discards => {
                let prefix = excerpt(subscription.wire_prefix(), MAX_QUOTED_CHARS);
                format!("the broker matches only \"{prefix}\", and the agent then applies {shown}")
            }
            Answer::Sent => format!("{matching}; no agent is known for this connection"),
            _ => matching,
        };
        Reason {
            text,
            is_slip: false,
        }
    }

    fn of_connection(peer: &Peer) -> Self {
        // A name that is only a guess says nothing of what the program keeps.
        let unnamed = Peer {
            agent: None,
            ..peer.clone()
        };
        Self {
            name: format!("{peer:#}"),
            instances: vec![Subscriber::of(&unnamed, None, &[])],
            ..Self::default()
        }
    }

    /// Takes in the agent on one computer, and takes its connections out of `peers`.
    fn observe(
        &mut self,
        status: &AgentStatus,
        saved: Option<&Agent>,
        peers: &mut BTreeMap<u64, &Peer>,
        seen: Observation<'_>,
    ) {
        let own = || status.connections.iter();
        if status.state != AgentState::Running {
            if self.instances.is_empty() {
                self.state = Some(status.state);
                self.literal_reader = literal_reader(Some(&status.into()), &[]);
            }
            return;
        }
        self.state = Some(AgentState::Running);
        let before = self.instances.len();
        for peer in own().filter_map(|id| peers.remove(id)) {
            // One that answers nothing has been replaced, since the agent runs.
            if !peer.is_unanswering {
                let status = std::slice::from_ref(status);
                self.instances.push(Subscriber::of(peer, saved, status));
                self.connections.push(format!("{peer:#}"));
            }
        }
        if self.instances.len() == before {
            self.instances.push(Subscriber::absent(status));
        }
        let mut readers = self.instances.iter().map(|it| &it.literal_reader);
        self.literal_reader = readers.find_map(Clone::clone);
        let about_it = seen.problems.iter().filter(|problem| {
            problem.code == "unreadable-form" && problem.agent.as_ref() == Some(&self.name)
        });
        let words = |text: &str| text.trim_end_matches('.').to_owned();
        self.unreadable =
            Vec::from_iter(about_it.filter_map(|it| Some((it.topic.clone()?, words(&it.message)))));
    }

    fn read_sections(&mut self, saved: Option<&Agent>, draft: Option<&Agent>) {
        let entries =
            |section: Option<&Agent>| section.map_or_else(Vec::new, |it| it.subscriptions.clone());
        self.has_section = draft.is_some();
        self.saved = entries(saved);
        self.draft = entries(draft);
    }

    fn of_instance(&self, instance: &Subscriber, topic: &str) -> Reception {
        let bytes = topic.as_bytes();
        let reader = instance.literal_reader.as_deref();
        let saved = matching(&self.saved, reader, topic);
        let draft = matching(&self.draft, reader, topic);
        let own = instance.by_itself(bytes);
        if let Some(now) = instance.by_section(bytes).or(own) {
            let answer = if !self.is_agent {
                Answer::Sent
            } else if self.unreadable_problem(topic).is_some() {
                Answer::CannotRead
            } else if draft.is_some() || own.is_some() {
                Answer::Receives
            } else if saved.is_some() {
                Answer::UntilSavedAndRestarted
            } else {
                Answer::UntilRestarted
            };
            return Reception::new(answer, Some(now));
        }
        let answer = match (saved, &draft) {
            (None, Some(_)) => Answer::OnceSavedAndRestarted,
            (Some(_), Some(_)) if instance.is_outdated => Answer::OnceRestarted,
            (Some(_), Some(_)) => Answer::NotSubscribed,
            (_, None) if let Some(pattern) = instance.sent_for(bytes) => {
                return Reception::new(Answer::Discards, Some(pattern));
            }
            (_, None) => Answer::Misses,
        };
        Reception::new(answer, draft.as_ref())
    }

    /// For an agent that is not seen to run.
    fn by_settings(&self, topic: &str) -> Reception {
        let reader = self.literal_reader.as_deref();
        let once_started = match self.state {
            Some(_) => Answer::WhenRunning,
            None => Answer::IfRunning,
        };
        let saved = matching(&self.saved, reader, topic);
        match (saved, matching(&self.draft, reader, topic)) {
            (Some(_), Some(draft)) => Reception::new(once_started, Some(&draft)),
            (None, Some(draft)) => Reception::new(Answer::OnceSaved, Some(&draft)),
            _ if let Some(added) = self.added_by_agents(topic) => {
                Reception::new(once_started, Some(&added))
            }
            (Some(saved), None) => Reception::new(Answer::NotOnceSaved, Some(&saved)),
            (None, None) => Reception::new(Answer::Misses, None),
        }
    }

    fn added_by_agents(&self, topic: &str) -> Option<Subscription> {
        let name = if self.has_section && topic.starts_with(CONTROL) {
            CONTROL
        } else if !self.draft.is_empty() && topic.starts_with(CLOCKSYNC) {
            CLOCKSYNC
        } else {
            return None;
        };
        Some(Subscription::new(Syntax::Prefix, name))
    }

    fn unreadable_problem(&self, topic: &str) -> Option<&str> {
        let found = self.unreadable.iter().find(|(name, _)| name == topic);
        found.map(|(_, problem)| problem.as_str())
    }

    fn why_it_matches(&self, topic: &str, subscription: &Subscription) -> String {
        let text = subscription.text();
        let is_in_draft = self.draft.iter().any(|it| it.text() == text);
        if Role::Subscriber.is_automatic(text.as_bytes()) && !is_in_draft {
            format!("agents subscribe to {text} by themselves")
        } else if subscription.is_catch_all() {
            "it subscribes to everything".to_owned()
        } else if text == topic {
            "it subscribes to exactly this".to_owned()
        } else if subscription.is_prefix() {
            format!("the topic begins with {}", quoted(subscription))
        } else {
            format!("the topic fits {}", quoted(subscription))
        }
    }

    fn why_it_misses(&self, topic: &str) -> Reason {
        if let Some(reader) = &self.literal_reader
            && let Some(pattern) = matching(&self.draft, None, topic)
        {
            let pattern = quoted(&pattern);
            return Reason {
                text: format!("{reader} takes {pattern} literally: + and # need MADS 2.4.1"),
                is_slip: true,
            };
        }
        let misses = self.draft.iter().filter_map(|entry| {
            let miss = entry.miss(topic)?;
            Some(Reason {
                text: format!("{} misses: {}", quoted(entry), excerpt(&miss.reason, 200)),
                is_slip: miss.is_slip,
            })
        });
        let without_entries = || Reason {
            text: if self.has_section {
                "its section has no sub_topic".to_owned()
            } else {
                "it has no section, and does not subscribe to this".to_owned()
            },
            is_slip: false,
        };
        misses
            .min_by_key(|it| !it.is_slip)
            .unwrap_or_else(without_entries)
    }
}

/// The first entry that matches, as that reader takes it.
fn matching(
    entries: &[Subscription],
    literal_reader: Option<&str>,
    topic: &str,
) -> Option<Subscription> {
    let is_match = |entry: &&Subscription| match literal_reader {
        Some(_) => topic.starts_with(entry.text()),
        None => entry.matches(topic.as_bytes()),
    };
    let entry = entries.iter().find(is_match)?;
    Some(Subscription::new(syntax_of(literal_reader), entry.text()))
}

fn quoted(subscription: &Subscription) -> String {
    format!("\"{}\"", excerpt(subscription.text(), MAX_QUOTED_CHARS))
}
