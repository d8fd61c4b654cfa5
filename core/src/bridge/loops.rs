//! Whether a bridge is part of a loop, judged from the routes that other bridges announce.
//!
//! A bridge publishes nothing of its own, so it announces a route as a subscription that no topic
//! matches: the broker passes those on to every publisher. At its source it announces the routes
//! that leave from there, and at its destination those that arrive there from an exchange.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::topic::{Subscription, Syntax};

/// What an announcement begins with. The number is the version of its form.
pub(super) const PREFIX: &[u8] = b"$mads-bridge/1 ";
/// The longest subscription that brokers pass on whole.
const MAX_BYTES: usize = 1024;
/// A longer list of subscriptions is announced as "everything".
const MAX_TOPIC_BYTES: usize = 400;
const MAX_ANNOUNCEMENTS: usize = 256;

/// One direction of a bridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hop {
    /// Different for each run. Both directions of a bridge share it.
    pub id: String,
    is_back: bool,
    /// It has not relayed anything yet.
    pub is_starting: bool,
    is_amqp: bool,
    topics: Vec<String>,
}

/// Hops that a message can take, one after the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Route {
    /// The exchange at which it begins, if it does not begin at this broker.
    pub from: Option<String>,
    pub hops: Vec<Hop>,
    /// The exchange at which it ends.
    pub to: Option<String>,
}

/// What one direction of a bridge knows.
#[derive(Clone, Debug)]
pub(super) struct Surroundings {
    pub own: Hop,
    /// The routes from exchanges to its source.
    pub before: Vec<Route>,
    /// The routes that leave its destination.
    pub after: Vec<Route>,
}

impl Hop {
    pub(super) fn new(id: &str, is_back: bool, syntax: Syntax, topics: &[String]) -> Self {
        let fits = topics.iter().map(|text| text.len() + 3).sum::<usize>() <= MAX_TOPIC_BYTES;
        let topics = if fits { topics.to_vec() } else { Vec::new() };
        Self {
            id: id.to_owned(),
            is_back,
            is_starting: true,
            is_amqp: syntax == Syntax::Amqp,
            topics,
        }
    }

    fn shares_a_topic_with(&self, other: &Self) -> bool {
        let ours = self.subscriptions();
        let theirs = other.subscriptions();
        ours.is_empty()
            || theirs.is_empty()
            || ours.iter().any(|a| theirs.iter().any(|b| a.intersects(b)))
    }

    fn subscriptions(&self) -> Vec<Subscription> {
        let syntax = if self.is_amqp {
            Syntax::Amqp
        } else {
            Syntax::Mads
        };
        self.topics
            .iter()
            .map(|text| Subscription::new(syntax, text))
            .collect()
    }
}

impl Route {
    pub(super) fn parse(subscription: &[u8]) -> Option<Self> {
        serde_json::from_slice(subscription.strip_prefix(PREFIX)?).ok()
    }

    fn written(&self) -> Option<Vec<u8>> {
        let bytes = [PREFIX, &serde_json::to_vec(self).ok()?].concat();
        (bytes.len() <= MAX_BYTES).then_some(bytes)
    }

    fn has(&self, hop: &Hop) -> bool {
        self.hops.iter().any(|it| it.id == hop.id)
    }
}

impl Surroundings {
    pub(crate) fn announcements_at_source(&self) -> BTreeSet<Vec<u8>> {
        let end = Route::default();
        let onwards = [&end]
            .into_iter()
            .chain(&self.after)
            .filter(|route| self.can_join(route));
        let extended = |route: &Route| Route {
            hops: [std::slice::from_ref(&self.own), &route.hops].concat(),
            ..route.clone()
        };
        onwards
            .filter_map(|route| extended(route).written())
            .take(MAX_ANNOUNCEMENTS)
            .collect()
    }

    pub(crate) fn announcements_at_destination(&self) -> BTreeSet<Vec<u8>> {
        let arriving = self.before.iter().filter(|route| self.can_join(route));
        let extended = |route: &Route| Route {
            hops: [&route.hops, std::slice::from_ref(&self.own)].concat(),
            ..route.clone()
        };
        arriving
            .filter_map(|route| extended(route).written())
            .take(MAX_ANNOUNCEMENTS)
            .collect()
    }

    /// The number of bridges in a loop that this bridge must break by stopping. A bridge that is
    /// still starting is the first choice, so that running bridges continue.
    pub(crate) fn loop_to_open(&self) -> Option<usize> {
        let is_own = |hop: &Hop| (&hop.id, hop.is_back) == (&self.own.id, self.own.is_back);
        let returning = self
            .after
            .iter()
            .filter(|route| route.to.is_none() && route.hops.last().is_some_and(is_own));
        let direct = returning.map(|route| route.hops.iter().collect::<Vec<_>>());
        let pairs = self
            .before
            .iter()
            .flat_map(|before| self.after.iter().map(move |after| (before, after)));
        let through_exchange = pairs
            .filter(|(before, after)| {
                before.from == after.to && self.can_join(before) && self.can_join(after)
            })
            .map(|(before, after)| {
                before
                    .hops
                    .iter()
                    .chain([&self.own])
                    .chain(&after.hops)
                    .collect::<Vec<_>>()
            })
            .filter(|hops| hops.len() > 1);
        let is_ours = |hops: &Vec<&Hop>| {
            let is_real = |(at, a): (usize, &&Hop)| {
                hops[..at]
                    .iter()
                    .all(|b| a.id != b.id && a.shares_a_topic_with(b))
            };
            let chosen = hops.iter().max_by_key(|hop| (hop.is_starting, &hop.id));
            hops.iter().enumerate().all(is_real) && chosen.is_some_and(|hop| hop.id == self.own.id)
        };
        direct
            .chain(through_exchange)
            .find(is_ours)
            .map(|hops| hops.len())
    }

    /// Whether a message that has been at `place` would come back to it, if it crossed.
    pub(crate) fn leads_to(&self, place: &[u8]) -> bool {
        let is_it = |name: &String| name.as_bytes() == place;
        let leads = |route: &Route| match route.hops.first() {
            Some(first) => is_it(&first.id),
            None => route.to.as_ref().is_some_and(is_it),
        };
        self.after.iter().any(leads)
    }

    fn can_join(&self, route: &Route) -> bool {
        !route.has(&self.own)
            && route
                .hops
                .iter()
                .all(|hop| hop.shares_a_topic_with(&self.own))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each bridge is its source, its destination and its topic. Capitals are exchanges, and the
    /// last bridge is the one that starts. Gives the positions of those that refuse.
    fn refusing(bridges: &[(&str, &str, &str)]) -> Vec<usize> {
        let is_exchange = |place: &str| place.chars().all(char::is_uppercase);
        let mut all: Vec<Surroundings> = Vec::new();
        for (position, (_, _, topic)) in bridges.iter().enumerate() {
            let mut own = Hop::new(
                &(9 - position).to_string(),
                false,
                Syntax::Mads,
                &[topic.to_string()],
            );
            own.is_starting = position == bridges.len() - 1;
            all.push(Surroundings {
                own,
                before: Vec::new(),
                after: Vec::new(),
            });
        }
        for _ in 0..=bridges.len() {
            let known = all.clone();
            let heard_at = |place: &str| -> Vec<Route> {
                let announced = bridges.iter().zip(&known).flat_map(|((from, to, _), it)| {
                    let at_source = it
                        .announcements_at_source()
                        .into_iter()
                        .filter(move |_| *from == place);
                    at_source.chain(
                        it.announcements_at_destination()
                            .into_iter()
                            .filter(move |_| *to == place),
                    )
                });
                announced.filter_map(|bytes| Route::parse(&bytes)).collect()
            };
            for ((from, to, _), it) in bridges.iter().zip(&mut all) {
                it.before = heard_at(from);
                it.after = heard_at(to);
                it.before.retain(|route| route.from.is_some());
                it.after.retain(|route| route.from.is_none());
                if is_exchange(from) {
                    it.before = vec![Route {
                        from: Some(from.to_string()),
                        ..Route::default()
                    }];
                }
                if is_exchange(to) {
                    it.after = vec![Route {
                        to: Some(to.to_string()),
                        ..Route::default()
                    }];
                }
            }
        }
        (0..all.len())
            .filter(|&at| all[at].loop_to_open().is_some())
            .collect()
    }

    #[test]
    fn the_bridge_that_closes_a_loop_refuses() {
        assert_eq!(refusing(&[("a", "a", "")]), [0]);
        assert_eq!(refusing(&[("a", "b", "rig"), ("b", "a", "rig/+")]), [1]);
        assert_eq!(
            refusing(&[("a", "b", ""), ("c", "a", ""), ("b", "c", "")]),
            [2]
        );
        assert_eq!(refusing(&[("a", "X", ""), ("X", "a", "")]), [1]);
        assert_eq!(refusing(&[("X", "a", ""), ("a", "X", "")]), [1]);
        assert_eq!(
            refusing(&[("X", "a", ""), ("b", "X", ""), ("a", "b", "")]),
            [2]
        );
    }

    #[test]
    fn bridges_that_carry_nothing_round_all_run() {
        let none = [0; 0];
        assert_eq!(refusing(&[("a", "b", "data"), ("b", "a", "cmd")]), none);
        assert_eq!(refusing(&[("a", "X", "data"), ("X", "a", "cmd")]), none);
        assert_eq!(
            refusing(&[("a", "b", ""), ("b", "c", ""), ("a", "c", "")]),
            none
        );
        assert_eq!(refusing(&[("X", "a", ""), ("a", "Y", "")]), none);
    }
}
