//! The topics and the subscriptions that the tester knows of, and where each comes from.

use std::sync::Arc;

use mads_core::broker::Peer;
use mads_core::settings::{Overlap, Role};
use mads_core::topic::{CLOCKSYNC, CONTROL, Subscription, Syntax, is_reserved};

use super::TesterInputs;
use crate::gui::kit::widgets;
use crate::gui::model::sources::OpenSource;

/// What the user has typed and chosen.
#[derive(Clone, Default, PartialEq)]
pub struct Trial {
    pub topic: String,
    pub subscription: String,
    pub syntax: Syntax,
}

#[derive(Default)]
pub struct Names {
    /// In order of name.
    pub topics: Vec<KnownTopic>,
    pub listeners: Vec<Listener>,
    pub overlaps: Vec<Overlap>,
    /// The inputs from which the topics and the listeners were made.
    topics_from: Option<(u64, u64)>,
    listeners_from: Option<(u64, Trial, Arc<[Peer]>)>,
}

pub struct KnownTopic {
    pub name: String,
    /// It is in the settings or the traffic, or is one of MADS's own, rather than only typed.
    pub is_known: bool,
}

/// Somebody who subscribes.
pub struct Listener {
    /// For a connection, its agent's name, if that is known.
    pub agent: Option<String>,
    pub name: String,
    pub origin: Origin,
    pub subscriptions: Vec<Subscription>,
    /// Those that the agent adds by itself.
    pub automatic: Vec<Subscription>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A section of the settings.
    File,
    /// A live connection, with the prefixes that it really gave the broker.
    Connection,
    Typed,
}

impl Trial {
    fn listener(&self) -> Option<Listener> {
        let typed = || {
            Listener::new(
                format!("{:?}", self.subscription),
                Origin::Typed,
                self.subscriptions(),
            )
        };
        (!self.subscription.is_empty()).then(typed)
    }

    /// Commas separate several. With none typed, it is the empty one.
    pub fn subscriptions(&self) -> Vec<Subscription> {
        let parted = |text| Subscription::new(self.syntax, text);
        if self.subscription.contains(',') {
            widgets::listed(&self.subscription).map(parted).collect()
        } else {
            vec![parted(&self.subscription)]
        }
    }
}

impl KnownTopic {
    pub fn is_reserved(&self) -> bool {
        is_reserved(&self.name)
    }
}

impl Listener {
    fn new(name: String, origin: Origin, subscriptions: Vec<Subscription>) -> Self {
        Self {
            agent: None,
            name,
            origin,
            subscriptions,
            automatic: Vec::new(),
        }
    }

    /// The first subscription that matches, and whether it is one that the agent adds by itself.
    pub fn catching(&self, topic: &str) -> Option<(&Subscription, bool)> {
        let own = self
            .subscriptions
            .iter()
            .map(|subscription| (subscription, false));
        own.chain(
            self.automatic
                .iter()
                .map(|subscription| (subscription, true)),
        )
        .find(|(subscription, _)| subscription.matches(topic.as_bytes()))
    }
}

impl Names {
    pub fn refresh(&mut self, inputs: TesterInputs<'_>, trial: &Trial) {
        let revision = inputs.draft.revision();
        if self
            .topics_from
            .replace((revision, inputs.sources.live_topics.revision))
            != Some((revision, inputs.sources.live_topics.revision))
        {
            let live = inputs.sources.live_topics.names.iter().map(String::as_str);
            let mut names: Vec<&str> = live.chain(inputs.draft.routing().topics()).collect();
            names.sort();
            names.dedup();
            self.overlaps = inputs.draft.routing().overlaps(names.iter().copied());
            if let Err(index) = names.binary_search(&CONTROL) {
                names.insert(index, CONTROL);
            }
            self.topics = names
                .into_iter()
                .map(|name| KnownTopic {
                    name: name.to_owned(),
                    is_known: true,
                })
                .collect();
        }
        self.add_typed(trial);
        let peers = inputs.broker.status.peers.clone();
        let made_from = Some((revision, trial.clone(), peers.clone()));
        if self.listeners_from != made_from {
            (self.listeners, self.listeners_from) = (listeners(inputs, trial, &peers), made_from);
        }
    }

    /// For a source that has no settings here, the listeners are this window and any queues.
    pub fn refresh_from_traffic(
        &mut self,
        inputs: TesterInputs<'_>,
        source: &OpenSource,
        trial: &Trial,
    ) {
        if let Some(history) = inputs.sources.history.source(&source.id)
            && self.topics_from.replace((0, history.revision())) != Some((0, history.revision()))
        {
            self.topics = history
                .topics()
                .map(|(name, _)| KnownTopic {
                    name: name.to_string(),
                    is_known: true,
                })
                .collect();
            self.topics.sort_by(|a, b| a.name.cmp(&b.name));
        }
        self.add_typed(trial);
        let everything = if source.syntax() == Syntax::Amqp {
            "#"
        } else {
            ""
        };
        let watched = source
            .watched
            .iter()
            .map(String::as_str)
            .chain(source.watched.is_empty().then_some(everything));
        let own = watched
            .map(|text| Subscription::new(source.syntax(), text))
            .collect();
        self.listeners = trial
            .listener()
            .into_iter()
            .chain([Listener::new(
                "this window".to_owned(),
                Origin::Connection,
                own,
            )])
            .chain(queues(source))
            .collect();
    }

    fn add_typed(&mut self, trial: &Trial) {
        self.topics.retain(|topic| topic.is_known);
        if let Err(index) = self
            .topics
            .binary_search_by(|topic| topic.name.cmp(&trial.topic))
            && !trial.topic.is_empty()
        {
            self.topics.insert(
                index,
                KnownTopic {
                    name: trial.topic.clone(),
                    is_known: false,
                },
            );
        }
    }
}

fn queues(source: &OpenSource) -> impl Iterator<Item = Listener> {
    let server = source
        .survey()
        .and_then(|it| it.as_ref().ok())
        .zip(source.bound());
    let queues = server.and_then(|(topology, bound)| topology.queues_of(&bound.exchange.name).ok());
    queues.into_iter().flatten().map(|(queue, bindings)| {
        Listener::new(
            queue.name.clone(),
            Origin::Connection,
            bindings.into_iter().cloned().collect(),
        )
    })
}

fn listeners(inputs: TesterInputs<'_>, trial: &Trial, peers: &[Peer]) -> Vec<Listener> {
    let declared = inputs.draft.routing().agents.iter().map(|agent| {
        let own: Vec<Subscription> = agent
            .subscriptions
            .iter()
            .map(|sub| Subscription::new(trial.syntax, sub.text()))
            .collect();
        let added = [CONTROL]
            .into_iter()
            .chain((!own.is_empty()).then_some(CLOCKSYNC));
        Listener {
            automatic: added
                .filter(|_| trial.syntax != Syntax::Amqp)
                .map(|name| Subscription::new(Syntax::Prefix, name))
                .collect(),
            ..Listener::new(agent.name.clone(), Origin::File, own)
        }
    });
    let connected = peers
        .iter()
        .filter(|peer| peer.role == Role::Subscriber && trial.syntax != Syntax::Amqp)
        .map(|peer| {
            let prefixes = peer
                .topics
                .iter()
                .map(|prefix| Subscription::new(Syntax::Prefix, prefix.to_string()));
            Listener {
                agent: peer.agent.as_ref().map(|agent| agent.name.clone()),
                ..Listener::new(format!("{peer:#}"), Origin::Connection, prefixes.collect())
            }
        });
    trial
        .listener()
        .into_iter()
        .chain(declared)
        .chain(connected)
        .collect()
}
