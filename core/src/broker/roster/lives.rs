//! Follows the starts and the ends of each agent's instances.

use std::collections::{BTreeSet, HashMap};

use super::instance::{Instance, Start};
use super::matching::Basis;
use super::record::Labelled;
use super::{InstanceId, Roster};
use crate::health::{AgentKey, ChangeKind};
use crate::settings::Role;

/// A board's library may fetch the settings again as it reconnects, each minute.
const BOARD_PERIOD_SECONDS: f64 = 50.0;

pub(super) type Connections<'a> = HashMap<AgentKey, Vec<Labelled<'a>>>;

/// How many instances have a connection that shows them to be at work.
#[derive(Clone, Copy)]
pub(super) struct Headcount {
    pub publishers: usize,
    pub subscribers: usize,
}

impl Headcount {
    /// Instances of one agent look alike, so their subscribers may be swapped. The count of each
    /// kind is right all the same.
    pub(super) fn of(peers: &[Labelled<'_>], counts: impl Fn(InstanceId) -> bool) -> Self {
        let count = |role: Role| {
            let of_role = peers.iter().filter(|it| it.0.role == role && is_live(it));
            let instances = of_role.map(|(_, label)| label.instance);
            BTreeSet::from_iter(instances.filter(|id| counts(*id))).len()
        };
        Self {
            publishers: count(Role::Publisher),
            subscribers: count(Role::Subscriber),
        }
    }

    pub(super) fn instances(self) -> usize {
        self.publishers.max(self.subscribers)
    }
}

/// A name that only the timing suggests is no sign of life.
pub(super) fn is_live((peer, label): &Labelled<'_>) -> bool {
    label.basis > Basis::Timing && !peer.is_unanswering
}

impl Roster {
    /// It goes from the oldest, so that an end comes before the start that follows it.
    pub(super) fn follow_lives(&mut self, connections: &Connections<'_>, now: f64) {
        let is_open = |it: &Instance| it.has_connected && !it.is_over && !it.is_tool();
        let open = self.instances.iter().filter(|(_, it)| is_open(it));
        for (id, key) in Vec::from_iter(open.map(|(id, it)| (*id, it.key()))) {
            let peers = connections.get(&key).map_or(&[][..], Vec::as_slice);
            self.follow_start(id, &key, peers, now);
            self.follow_errors(id, &key, now);
            self.follow_end(id, &key, peers, now);
        }
    }

    fn follow_start(&mut self, id: InstanceId, key: &AgentKey, peers: &[Labelled<'_>], now: f64) {
        let Some(record) = self.records.get_mut(key) else {
            return;
        };
        let Some(start) = self.instances.get_mut(&id).and_then(|it| it.start.take()) else {
            return;
        };
        let is_older = |other: InstanceId| {
            let instance = self.instances.get(&other);
            other != id && instance.is_some_and(|it| it.start.is_none() && !it.is_over)
        };
        // Its own subscriber may have been given to an older instance.
        let others = match Headcount::of(peers, is_older) {
            _ if record.status.is_board && key.address.is_some() => 0,
            Headcount {
                publishers: 0,
                subscribers,
            } => subscribers,
            Headcount { publishers, .. } => publishers,
        };
        let is_routine =
            record.status.is_board && now - record.census.last_start >= BOARD_PERIOD_SECONDS;
        let is_planned =
            std::mem::take(&mut record.is_start_planned) || start == Start::InPlace || is_routine;
        let has_crashed = record.census.start(others, is_planned, now);
        if !peers
            .iter()
            .any(|it| it.1.instance == record.erring && record.erring != id)
        {
            record.dismiss_error();
        }
        if !std::mem::take(&mut record.is_loss_told) && has_crashed {
            let change = record.change(
                ChangeKind::Crashed,
                self.clock.unix(record.census.vacant_since(now)),
            );
            self.tell_of(change);
        }
    }

    fn follow_errors(&mut self, id: InstanceId, key: &AgentKey, now: f64) {
        let errors = self
            .instances
            .get_mut(&id)
            .map(|it| std::mem::take(&mut it.errors));
        for text in errors.unwrap_or_default() {
            let record = self.records.get_mut(key);
            if let Some(change) = record.and_then(|it| it.note_error(id, text, self.clock, now)) {
                self.tell_of(change);
            }
        }
    }

    fn follow_end(&mut self, id: InstanceId, key: &AgentKey, peers: &[Labelled<'_>], now: f64) {
        let (Some(record), Some(instance)) =
            (self.records.get_mut(key), self.instances.get_mut(&id))
        else {
            return;
        };
        let own = || {
            peers
                .iter()
                .filter(|(_, it)| it.instance == id && it.basis > Basis::Timing)
        };
        if own().next().is_none() && std::mem::take(&mut instance.has_just_left) {
            instance.has_shut_down |= now < instance.told_until || instance.is_one_shot(now);
        }
        if instance.has_shut_down && own().all(|(peer, _)| peer.role != Role::Publisher) {
            instance.is_over = true;
            record.census.end();
        }
    }
}
