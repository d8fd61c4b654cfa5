//! Each agent's state and counts, from the connections that are its own.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::instance::{self, Instance};
use super::matching::{Basis, Label};
use super::{InstanceId, Roster};
use crate::health::{AgentState, AgentStatus, Change, ChangeKind, Peer};
use crate::settings::{Role, Settings};

/// Boards reconnect each minute, so an agent counts as gone only after this long.
const GRACE_SECONDS: f64 = 3.0;
/// One of an agent's two connections counts as missing after this long.
const RECONNECTING_SECONDS: f64 = 10.0;
const RATE_SECONDS: f64 = 5.0;
/// The engine reports counts each second for as long as they change.
const SILENCE_SECONDS: f64 = 1.5;
const MAX_RECORDS: usize = 4096;
const MAX_CHANGES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct AgentKey {
    name: String,
    address: Option<IpAddr>,
}

#[derive(Debug, Default)]
pub(super) struct Record {
    pub status: AgentStatus,
    /// The one that had a connection last.
    instance: InstanceId,
    gone_at: Option<f64>,
    /// What its earlier connections have published and been passed.
    retired: [u64; 2],
    /// Both totals, at the times of the last few counts.
    samples: VecDeque<(f64, [u64; 2])>,
}

impl AgentKey {
    pub(super) fn of(instance: &Instance) -> Self {
        Self {
            name: instance.name.clone(),
            address: instance.address,
        }
    }
}

impl Record {
    pub(super) fn restored(status: AgentStatus) -> (AgentKey, Self) {
        (
            AgentKey {
                name: status.name.clone(),
                address: status.address,
            },
            Self {
                status,
                ..Self::default()
            },
        )
    }

    fn count(&mut self, peers: &[(&Peer, Label)], at: f64) {
        let mut totals = self.retired;
        for (peer, _) in peers {
            totals[peer.role as usize] += peer.traffic.total.messages;
        }
        if self.samples.back().is_none_or(|(last, _)| at - last >= 0.5) {
            self.samples.push_back((at, totals));
            while self
                .samples
                .get(1)
                .is_some_and(|(time, _)| at - time >= RATE_SECONDS)
            {
                self.samples.pop_front();
            }
            let (since, earlier) = self.samples[0];
            let rate = |place: usize| {
                totals[place].saturating_sub(earlier[place]) as f64 / (at - since).max(0.5)
            };
            [self.status.published_rate, self.status.delivered_rate] = [0, 1].map(rate);
        }
        let status = &mut self.status;
        let subscribers = || {
            peers
                .iter()
                .filter(|(peer, _)| peer.role == Role::Subscriber)
                .map(|(peer, _)| &peer.traffic)
        };
        [status.published, status.delivered] = totals;
        status.queued_bytes = subscribers().map(|it| it.queued_bytes).sum();
        status.queued_seconds = subscribers()
            .map(|it| it.queued_seconds)
            .fold(0.0, f64::max);
        status.connections = peers.iter().map(|(peer, _)| peer.id).collect();
        if peers.is_empty() {
            status.published_rate = 0.0;
            status.delivered_rate = 0.0;
        }
    }

    /// Returns what has happened, if it has come or gone.
    fn follow(
        &mut self,
        is_present: bool,
        has_shut_down: bool,
        now: f64,
    ) -> Option<(ChangeKind, f64)> {
        let is_running = self.status.state == AgentState::Running;
        if is_present {
            self.status.state = AgentState::Running;
            self.status.last_seen = None;
            self.gone_at = None;
            return (!is_running).then_some((ChangeKind::Connected, now));
        }
        let gone_at = *self.gone_at.get_or_insert(now);
        let (state, kind) = match has_shut_down {
            true if is_running => (AgentState::Stopped, ChangeKind::Stopped),
            false if is_running && now - gone_at >= GRACE_SECONDS => {
                (AgentState::Lost, ChangeKind::Lost)
            }
            _ => return None,
        };
        self.status.state = state;
        self.status.last_seen = Some(gone_at);
        Some((kind, gone_at))
    }

    fn change(&self, kind: ChangeKind, at: f64) -> Change {
        Change {
            at,
            agent: self.status.name.clone(),
            host: self.status.host.clone().unwrap_or_default(),
            kind,
        }
    }
}

impl Roster {
    /// One for each section, in the file's order, and then for each other agent that was seen.
    pub(in crate::broker) fn agents(&self) -> Vec<AgentStatus> {
        let mut seen: BTreeMap<&str, Vec<AgentStatus>> = BTreeMap::new();
        for Record { status, .. } in self.records.values() {
            seen.entry(&status.name).or_default().push(status.clone());
        }
        let mut agents = Vec::new();
        for name in &self.sections.names {
            let unseen = || {
                vec![AgentStatus {
                    name: name.clone(),
                    ..AgentStatus::default()
                }]
            };
            agents.extend(seen.remove(name.as_str()).unwrap_or_else(unseen));
        }
        agents.extend(
            seen.into_values()
                .flatten()
                .filter(|it| it.state != AgentState::NotStarted),
        );
        agents
    }

    /// Takes the lost agents of that name as not started. Returns whether there was one.
    pub(in crate::broker) fn forget(&mut self, name: &str) -> bool {
        let before = self.records.len();
        self.records
            .retain(|key, record| key.name != name || record.status.state != AgentState::Lost);
        self.records.len() < before
    }

    /// The broker has stopped, so it knows nothing more of those that were running.
    pub(in crate::broker) fn disconnect_all(&mut self, now: f64) {
        let connected = self.labels.values().map(|label| label.instance);
        for id in Vec::from_iter(connected) {
            self.instances
                .entry(id)
                .and_modify(|it| it.is_expected = it.has_connected);
        }
        for instance in self.instances.values_mut() {
            instance.is_expected |= instance.awaited_until.iter().any(|until| now < *until);
            (instance.closed_at, instance.left_at) = Default::default();
        }
        self.peers.clear();
        self.labels.clear();
        for record in self
            .records
            .values_mut()
            .filter(|it| it.status.state == AgentState::Running)
        {
            record.count(&[], now);
            record.status.state = AgentState::NotStarted;
            record.status.last_seen = Some(now);
            self.history
                .push_back(record.change(ChangeKind::BrokerStopped, now));
        }
    }

    /// Keeps the counts of a connection that has left.
    pub(super) fn retire(&mut self, peer: &Peer, label: Label, now: f64) {
        let Some(instance) = self
            .instances
            .get(&label.instance)
            .filter(|it| !it.is_tool())
        else {
            return;
        };
        let key = AgentKey::of(instance);
        // It may have come and gone between two updates.
        if label.basis > Basis::Timing && !peer.is_unanswering {
            self.arrive(&key, label.instance, now);
        }
        if let Some(record) = self.records.get_mut(&key) {
            record.retired[peer.role as usize] += peer.traffic.total.messages;
        }
    }

    pub(super) fn update_records(&mut self, served: &Settings, now: f64) {
        let mut connections: HashMap<AgentKey, Vec<(&Peer, Label)>> = HashMap::new();
        let peers = std::mem::take(&mut self.peers);
        for peer in peers.values().filter(|peer| peer.role != Role::Settings) {
            if let Some(&label) = self.labels.get(&peer.id)
                && let Some(instance) = self
                    .instances
                    .get(&label.instance)
                    .filter(|it| !it.is_tool())
            {
                connections
                    .entry(AgentKey::of(instance))
                    .or_default()
                    .push((peer, label));
            }
        }
        let live = |peers: &[(&Peer, Label)]| {
            Vec::from_iter(
                peers
                    .iter()
                    .filter(|(peer, label)| label.basis > Basis::Timing && !peer.is_unanswering)
                    .map(|(_, label)| label.instance),
            )
        };
        for (key, peers) in &connections {
            if let Some(&latest) = live(peers).iter().max() {
                self.arrive(key, latest, now);
            }
        }
        let counted_at = if now - self.counted_at < SILENCE_SECONDS {
            self.counted_at
        } else {
            now
        };
        for (key, record) in &mut self.records {
            let peers = connections.get(key).map_or(&[][..], Vec::as_slice);
            let live = live(peers);
            let latest = self.instances.get(&record.instance);
            record.count(peers, counted_at);
            if let Some((kind, at)) = record.follow(
                !live.is_empty(),
                latest.is_some_and(|it| it.has_shut_down),
                now,
            ) {
                self.news.push(record.change(kind, at));
                self.history.push_back(record.change(kind, at));
            }
            let status = &mut record.status;
            let is_long_ago = |at: &f64| now - at >= GRACE_SECONDS;
            status.is_stranded = latest.is_some_and(|it| {
                !it.has_shut_down && it.closed_at.iter().flatten().any(is_long_ago)
            });
            let has_lost = |role: &Role| {
                latest
                    .and_then(|it| it.left_at[*role as usize])
                    .is_some_and(|at| now - at >= RECONNECTING_SECONDS)
            };
            status.lacks = [Role::Publisher, Role::Subscriber]
                .into_iter()
                .find(has_lost)
                .filter(|_| !live.is_empty());
            if !peers.is_empty() {
                status.is_inferred = peers.iter().all(|(_, label)| label.basis != Basis::Certain);
            }
            let is_at_work = status.state == AgentState::Running || status.is_stranded;
            let current = *self
                .digests
                .entry(key.name.clone())
                .or_insert_with(|| instance::digest(served, &key.name));
            let mut fetched = live
                .iter()
                .filter_map(|id| self.instances.get(id))
                .chain(latest);
            status.has_older_settings =
                is_at_work && fetched.any(|it| it.has_older_settings(current, served));
        }
        self.peers = peers;
        self.history
            .drain(..self.history.len().saturating_sub(MAX_CHANGES));
    }

    fn arrive(&mut self, key: &AgentKey, id: InstanceId, now: f64) {
        if !self.records.contains_key(key) {
            self.make_room_for(key);
        }
        let Some(instance) = self.instances.get(&id) else {
            return;
        };
        let host = self.host_of(instance);
        let record = self.records.entry(key.clone()).or_default();
        let status = &mut record.status;
        status.name = key.name.clone();
        status.address = key.address;
        // Its computer's name comes with its first event, and its history must stay one agent's.
        if let Some(earlier) = status
            .host
            .replace(host.clone())
            .filter(|earlier| *earlier != host)
        {
            for change in self
                .history
                .iter_mut()
                .filter(|it| it.agent == key.name && it.host == earlier)
            {
                change.host.clone_from(&host);
            }
        }
        status.version = Some(instance.version.clone()).filter(|it| !it.is_empty());
        status.is_board = instance.is_board;
        record.instance = id;
        if let Some((kind, at)) = record.follow(true, false, now) {
            self.news.push(record.change(kind, at));
            self.history.push_back(record.change(kind, at));
        }
    }

    /// An agent that appears at a new address has moved there, as with a new lease from DHCP.
    fn make_room_for(&mut self, key: &AgentKey) {
        let has_ended = |record: &Record| record.status.state != AgentState::Running;
        self.records
            .retain(|other, record| other.name != key.name || !has_ended(record));
        if self.records.len() >= MAX_RECORDS {
            let seen = |record: &Record| record.status.last_seen.unwrap_or(f64::MAX);
            let oldest = self
                .records
                .iter()
                .min_by(|a, b| seen(a.1).total_cmp(&seen(b.1)))
                .map(|(key, _)| key.clone());
            self.records
                .retain(|other, record| Some(other) != oldest.as_ref() || !has_ended(record));
        }
    }
}
