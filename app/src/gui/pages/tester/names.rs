//! The topics and the subscribers that the tester knows of, and what it has worked out from them.

use std::sync::Arc;

use mads_core::broker::Status;
use mads_core::health::{Answer, Listener, Observation, Reason, Reception, Supply, listeners};
use mads_core::settings::Overlap;
use mads_core::topic::{CONTROL, Subscription, Syntax, is_reserved};

use super::rows::MAX_TRIED;
use crate::gui::model::session::Session;
use crate::gui::model::sources::{OpenSource, Sources};

#[derive(Default)]
pub struct Names {
    /// In order of name.
    pub topics: Vec<KnownTopic>,
    /// The agents and the other connections of a broker.
    pub listeners: Vec<Listener>,
    /// Their answers for the typed topic, those that need attention first.
    pub rows: Vec<Row>,
    pub overlaps: Vec<JudgedOverlap>,
    declared_overlaps: Vec<Overlap>,
    /// What each was made from.
    topics_from: Option<[u64; 2]>,
    listeners_from: Option<Moment>,
    rows_for: Option<String>,
}

pub struct KnownTopic {
    pub name: String,
    /// It is in the settings or the traffic, or is one of MADS's own, rather than only typed.
    pub is_known: bool,
    /// It is neither one of MADS's own, nor merely the default of an agent that only receives.
    pub has_data: bool,
}

pub struct Row {
    /// Its place among the listeners.
    pub listener: usize,
    pub reception: Reception,
    pub reason: Reason,
    /// The shorter topic that it asks for, if only that brings it this one.
    pub asked_for: Option<String>,
}

pub struct JudgedOverlap {
    pub overlap: Overlap,
    /// That of the longer topic.
    pub supply: Supply,
    /// Agents for which the draft mends it, and which go on getting the longer topic.
    pub still_reached: Vec<(String, Answer)>,
    /// Those of the wrongly reached that a wildcard would leave with nothing.
    pub without_wildcards: Vec<String>,
}

/// Somebody whose subscriptions are all that is known of it.
pub struct PlainSubscriber {
    pub name: String,
    pub subscriptions: Vec<Subscription>,
}

struct Moment {
    draft_revision: u64,
    status: Arc<Status>,
    is_stale: bool,
}

impl KnownTopic {
    fn known(name: impl ToString) -> Self {
        Self {
            name: name.to_string(),
            is_known: true,
            has_data: true,
        }
    }

    pub fn is_reserved(&self) -> bool {
        is_reserved(&self.name)
    }
}

impl JudgedOverlap {
    pub fn is_harmful(&self) -> bool {
        let is_misdelivered =
            !self.overlap.wrongly_reached.is_empty() && self.supply != Supply::Ended;
        is_misdelivered || !self.still_reached.is_empty()
    }
}

impl Names {
    pub fn refresh(&mut self, session: &Session, typed: &str) {
        let has_new_topics = self.refresh_topics(session);
        let has_new_listeners = self.refresh_listeners(session);
        if has_new_topics || has_new_listeners {
            self.judge_overlaps(session);
        }
        if has_new_topics || has_new_listeners || self.rows_for.as_deref() != Some(typed) {
            self.rows_for = Some(typed.to_owned());
            self.judge_topic(typed);
        }
        self.add_typed(typed);
    }

    /// For a source that has no settings here.
    pub fn refresh_from_traffic(&mut self, sources: &Sources, source: &OpenSource, typed: &str) {
        if let Some(history) = sources.history.source(&source.id)
            && self.topics_from != Some([0, history.revision()])
        {
            self.topics_from = Some([0, history.revision()]);
            self.topics = Vec::from_iter(history.topics().map(|(name, _)| KnownTopic::known(name)));
            self.topics.sort_by(|a, b| a.name.cmp(&b.name));
        }
        self.add_typed(typed);
    }

    /// Returns whether they have changed.
    fn refresh_topics(&mut self, session: &Session) -> bool {
        let draft = &session.settings.draft;
        let live = &session.sources.live_topics;
        let revisions = [draft.revision(), live.revision];
        if self.topics_from.replace(revisions) == Some(revisions) {
            return false;
        }
        let live = live.names.iter().map(String::as_str);
        self.declared_overlaps = draft.routing().overlaps(live.clone());
        let mut in_use = draft.routing().topics_in_use();
        in_use.extend(live);
        let mut names = in_use.clone();
        names.extend(draft.routing().topics().chain([CONTROL]));
        let topic = |name: &str| KnownTopic {
            has_data: in_use.contains(name) && !is_reserved(name),
            ..KnownTopic::known(name)
        };
        self.topics = Vec::from_iter(names.into_iter().map(topic));
        true
    }

    /// Returns whether they have changed.
    fn refresh_listeners(&mut self, session: &Session) -> bool {
        let draft = &session.settings.draft;
        let broker = &session.broker;
        let is_current = |last: &Moment| {
            last.draft_revision == draft.revision()
                && Arc::ptr_eq(&last.status, &broker.status)
                && last.is_stale == broker.is_stale()
        };
        if self.listeners_from.as_ref().is_some_and(is_current) {
            return false;
        }
        self.listeners_from = Some(Moment {
            draft_revision: draft.revision(),
            status: broker.status.clone(),
            is_stale: broker.is_stale(),
        });
        self.listeners = listeners(draft.routing(), observation(session));
        true
    }

    fn judge_topic(&mut self, topic: &str) {
        let mut judged = Vec::new();
        for (place, listener) in self.listeners.iter().enumerate() {
            let reception = listener.reception(topic);
            let is_concerned = listener.is_agent && listener.subscribes();
            if is_concerned || reception.answer != Answer::Misses {
                judged.push((place, reception));
            }
        }
        judged.sort_by_key(|(_, reception)| reception.answer);
        let overlaps = self.overlaps.iter().map(|judged| &judged.overlap);
        let overlaps = Vec::from_iter(overlaps.filter(|it| it.long == topic));
        self.rows.clear();
        for (place, reception) in judged {
            let reason = if self.rows.len() < MAX_TRIED {
                self.listeners[place].reason(topic, &reception)
            } else {
                Reason::default()
            };
            let name = &self.listeners[place].name;
            let accident = overlaps.iter().find(|it| it.wrongly_reached.contains(name));
            self.rows.push(Row {
                asked_for: accident.map(|it| it.short.clone()),
                listener: place,
                reception,
                reason,
            });
        }
        self.rows
            .sort_by_key(|row| (row.reception.answer, !row.reason.is_slip));
    }

    fn judge_overlaps(&mut self, session: &Session) {
        let sees_senders = session.broker.rights.observe && !session.broker.is_stale();
        let supply_of = |overlap: &Overlap| {
            if sees_senders && !overlap.wrongly_reached.is_empty() {
                let draft = session.settings.draft.routing();
                Supply::of(&overlap.long, draft, observation(session))
            } else {
                Supply::Lasting
            }
        };
        let behind = Vec::from_iter(self.listeners.iter().filter(|it| it.is_behind_draft()));
        let old = Vec::from_iter(self.listeners.iter().filter(|it| it.lacks_wildcards()));
        let judge = |overlap: &Overlap| JudgedOverlap {
            overlap: overlap.clone(),
            supply: supply_of(overlap),
            still_reached: behind
                .iter()
                .filter_map(|listener| still_reached(listener, overlap))
                .collect(),
            without_wildcards: old
                .iter()
                .map(|listener| listener.name.clone())
                .filter(|name| overlap.wrongly_reached.contains(name))
                .collect(),
        };
        self.overlaps = self.declared_overlaps.iter().map(judge).collect();
        self.overlaps.sort_by_key(|it| !it.is_harmful());
    }

    fn add_typed(&mut self, typed: &str) {
        self.topics.retain(|topic| topic.is_known);
        let place = self.topics.binary_search_by(|it| (*it.name).cmp(typed));
        if let Err(index) = place
            && !typed.is_empty()
        {
            let topic = KnownTopic {
                name: typed.to_owned(),
                is_known: false,
                has_data: false,
            };
            self.topics.insert(index, topic);
        }
    }
}

fn observation(session: &Session) -> Observation<'_> {
    let broker = &session.broker;
    let mut seen = Observation {
        routing: match broker.status.served {
            Some(_) => &broker.routing,
            None => session.settings.draft.routing(),
        },
        agents: &[],
        peers: &[],
        problems: &[],
    };
    // The last word of a broker that no longer answers says nothing of the present.
    if !broker.is_stale() {
        seen.agents = &broker.status.agents;
        seen.peers = &broker.status.peers;
        seen.problems = &broker.status.problems;
    }
    seen
}

fn still_reached(listener: &Listener, overlap: &Overlap) -> Option<(String, Answer)> {
    let reception = listener.reception(&overlap.long);
    let is_ending = reception.answer.receives_now() && reception.answer != Answer::Receives;
    let is_by_accident = reception.subscription?.text() == overlap.short;
    (is_ending && is_by_accident).then(|| (listener.name.clone(), reception.answer))
}

/// For a source that has no settings here: this window, and any queues.
pub fn plain_subscribers(source: &OpenSource) -> Vec<PlainSubscriber> {
    let syntax = source.syntax();
    let mut own = Vec::from_iter(
        source
            .watched
            .iter()
            .map(|it| Subscription::new(syntax, it)),
    );
    if own.is_empty() {
        let everything = if syntax == Syntax::Amqp { "#" } else { "" };
        own.push(Subscription::new(syntax, everything));
    }
    let mut subscribers = vec![PlainSubscriber {
        name: "this window".to_owned(),
        subscriptions: own,
    }];
    if let Some(Ok(topology)) = source.survey()
        && let Some(bound) = source.bound()
        && let Ok(queues) = topology.queues_of(&bound.exchange.name)
    {
        subscribers.extend(queues.into_iter().map(|(queue, bindings)| PlainSubscriber {
            name: queue.name.clone(),
            subscriptions: bindings.into_iter().cloned().collect(),
        }));
    }
    subscribers
}
