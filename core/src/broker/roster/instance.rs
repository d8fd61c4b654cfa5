//! One start of a program, and the connections that could be its own.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::health::{AgentKey, BOARD_VERSION, Peer, SenderClock, is_tool};
use crate::settings::{Agent, AgentValues, Role, Settings, Tag};
use crate::topic::{Subscription, Topic};

/// An agent connects within this long of fetching its settings, and a tool sooner.
pub(super) const START_UP_SECONDS: f64 = 5.0;
const TOOL_START_UP_SECONDS: f64 = 2.0;
/// The two times come from different turns of the engine.
pub(super) const SLACK_SECONDS: f64 = 0.05;
/// A script that only publishes, sends no event and ends this soon has done what it was for.
const ONE_SHOT_SECONDS: f64 = 8.0;

/// A program from when it fetched the settings, or was first recognised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Instance {
    pub name: String,
    pub version: String,
    /// There is none on the broker's own computer.
    pub address: Option<IpAddr>,
    pub hostname: Option<String>,
    pub at: f64,
    /// Of the values that it fetched, if that was seen.
    pub digest: Option<Tag>,
    /// As its section had them then. There are none if it had no section.
    pub topics: Option<Topics>,
    /// Those are from its start-up event, since the served settings have no section for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_own_settings: bool,
    pub is_board: bool,
    /// A connection has been recognised as its own.
    pub has_connected: bool,
    pub has_shut_down: bool,
    /// It had a connection when the broker last ran.
    pub is_expected: bool,
    /// For its publisher and its subscriber: until when a reconnection is likely.
    #[serde(skip)]
    pub awaited_until: [f64; 2],
    /// Likewise: when a relaunch closed one that has not come back.
    #[serde(skip)]
    pub closed_at: [Option<f64>; 2],
    /// The same for one that ended in any way.
    #[serde(skip)]
    pub left_at: [Option<f64>; 2],
    /// The values that it fetched.
    #[serde(skip)]
    pub fetched: Option<AgentValues>,
    /// Of the first in a row of requests that no connection followed.
    #[serde(skip)]
    pub first_asked_at: f64,
    /// A connection that could be its own has come and gone.
    #[serde(skip)]
    pub may_have_connected: bool,
    /// Its start, until that is counted.
    #[serde(skip)]
    pub start: Option<Start>,
    /// It has sent a start-up event.
    #[serde(skip)]
    pub has_announced: bool,
    #[serde(skip)]
    pub has_subscribed: bool,
    /// It has closed a connection, and it is not yet decided whether it has ended properly.
    #[serde(skip)]
    pub has_just_left: bool,
    /// Until then, its end is what it was told to do.
    #[serde(skip)]
    pub told_until: f64,
    /// It has ended properly, and that is counted.
    #[serde(skip)]
    pub is_over: bool,
    /// Those that its agent's record does not have yet.
    #[serde(skip)]
    pub errors: Vec<String>,
    #[serde(skip)]
    pub clock: SenderClock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    /// With new connections.
    Anew,
    /// A second start-up event on the same connection.
    InPlace,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Topics {
    pub publishes: Option<String>,
    /// What its subscriber tells the broker: from MADS 2.4.1, and before.
    pub prefixes: [BTreeSet<Topic>; 2],
    /// The entries behind those. An older history does not have them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sub_topic: Option<Arc<[String]>>,
}

/// How a connection's topics go with an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// They are those of its section.
    Match,
    /// Nothing speaks against it.
    Open,
}

impl Topics {
    pub(super) fn of(agent: &Agent) -> Self {
        let prefixes = |read: fn(&Subscription) -> &str| {
            let texts = agent.subscriptions.iter().map(read);
            texts
                .filter(|text| !Role::Subscriber.is_automatic(text.as_bytes()))
                .map(Topic::from)
                .collect()
        };
        Self {
            publishes: agent.publishes.clone(),
            sub_topic: Some(entries_of(agent)),
            prefixes: [
                prefixes(Subscription::wire_prefix),
                prefixes(Subscription::text),
            ],
        }
    }

    fn are_those_of(&self, peer: &Peer) -> bool {
        match peer.role {
            Role::Publisher => self
                .publishes
                .as_ref()
                .is_some_and(|own| peer.own_topics().any(|seen| seen == own.as_bytes())),
            _ => self
                .prefixes
                .iter()
                .any(|own| own.iter().map(Topic::as_bytes).eq(peer.own_topics())),
        }
    }

    fn has_subscriptions(&self) -> bool {
        !self.prefixes[0].is_empty()
    }
}

impl Instance {
    pub(super) fn new(name: &str, address: Option<IpAddr>, at: f64, settings: &Settings) -> Self {
        Self {
            name: name.to_owned(),
            address,
            at,
            topics: Agent::of(settings, name).as_ref().map(Topics::of),
            ..Self::default()
        }
    }

    pub(super) fn fetching(
        name: &str,
        address: Option<IpAddr>,
        at: f64,
        settings: &Settings,
    ) -> Self {
        Self {
            digest: Some(digest(settings, name)),
            fetched: Some(AgentValues::of(settings, name)),
            first_asked_at: at,
            start: Some(Start::Anew),
            ..Self::new(name, address, at, settings)
        }
    }

    pub(super) fn key(&self) -> AgentKey {
        AgentKey {
            name: self.name.clone(),
            address: self.address,
        }
    }

    pub(super) fn is_awaited(&self, now: f64) -> bool {
        self.awaited_until.iter().any(|until| now < *until)
    }

    pub(super) fn was_seen_starting(&self) -> bool {
        self.digest.is_some() || self.has_announced
    }

    /// For one that has just left.
    pub(super) fn is_one_shot(&self, now: f64) -> bool {
        let is_script = !self.has_announced && !self.has_subscribed && !self.is_board;
        is_script && now - self.at < ONE_SHOT_SECONDS
    }

    /// There are none if it is not known what it fetched.
    pub(super) fn changes_in(&self, served: &Settings) -> Vec<String> {
        let fetched = self.fetched.as_ref();
        fetched
            .map(|it| it.changes_in(served, &self.name))
            .unwrap_or_default()
    }

    pub(super) fn sub_topic(&self) -> Option<&Arc<[String]>> {
        self.topics.as_ref()?.sub_topic.as_ref()
    }

    /// `current` is the digest of the served settings for this agent.
    pub(super) fn has_older_settings(&self, current: Tag, served: &Settings) -> bool {
        match (self.digest, self.sub_topic()) {
            (Some(digest), _) => digest != current,
            (None, _) if self.has_own_settings => false,
            // Its request was not seen, but its subscriptions are those of an earlier text.
            (None, Some(entries)) => {
                Agent::of(served, &self.name).is_none_or(|now| entries_of(&now) != *entries)
            }
            (None, None) => false,
        }
    }

    pub(super) fn is_tool(&self) -> bool {
        self.topics.is_none() && is_tool(&self.name)
    }

    pub(super) fn is_board_with(&self, peer: &Peer) -> bool {
        peer.has_old_protocol && self.version == BOARD_VERSION
    }

    /// There is none if the connection cannot be its own.
    pub(super) fn fit(&self, peer: &Peer) -> Option<Fit> {
        let Some(topics) = &self.topics else {
            return Some(Fit::Open);
        };
        if peer.own_topics().next().is_none() {
            let lacks_subscriptions = peer.awaits_only_commands() && topics.has_subscriptions();
            return (!lacks_subscriptions).then_some(Fit::Open);
        }
        // A board's sketch may choose its own topics.
        topics
            .are_those_of(peer)
            .then_some(Fit::Match)
            .or(self.is_board_with(peer).then_some(Fit::Open))
    }

    pub(super) fn precedes(&self, peer: &Peer) -> bool {
        self.digest.is_none() || self.at <= peer.since + SLACK_SECONDS
    }

    pub(super) fn has_just_fetched(&self, peer: &Peer) -> bool {
        let seconds = if self.topics.is_some() {
            START_UP_SECONDS
        } else {
            TOOL_START_UP_SECONDS
        };
        self.digest.is_some() && peer.since - self.at <= seconds
    }
}

fn entries_of(agent: &Agent) -> Arc<[String]> {
    let subscriptions = agent.subscriptions.iter();
    subscriptions.map(|it| it.text().to_owned()).collect()
}

/// Stands for the values that an agent reads. Comments and other agents' keys do not count.
pub(super) fn digest(settings: &Settings, agent: &str) -> Tag {
    let values = ["agents", agent].map(|section| {
        settings
            .get(&[section])
            .map(ToString::to_string)
            .unwrap_or_default()
    });
    Tag::of(&values.join("\n"))
}
