//! Keeps one row for each agent, from the connections that are its own.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use super::census::{Census, GRACE_SECONDS};
use super::instance::{self, Instance};
use super::lives::{Connections, Headcount, is_live};
use super::matching::{Basis, Label};
use super::record::{Interruption, Labelled, Record};
use super::{InstanceId, RETURN_SECONDS, Roster};
use crate::health::{AgentKey, AgentState, AgentStatus, Change, ChangeKind, Loss, Peer, Silence};
use crate::settings::{Role, Settings};

/// One of an agent's two connections counts as missing after this long.
const RECONNECTING_SECONDS: f64 = 10.0;
/// The engine reports counts each second for as long as they change.
const SILENCE_SECONDS: f64 = 1.5;
/// After a clean stop of the broker that was longer, its agents may have been turned off too.
const SHORT_STOP_SECONDS: f64 = 600.0;
const MAX_RECORDS: usize = 4096;
const MAX_CHANGES: usize = 2000;

/// The computers and the roles of the data connections that have no name.
type Nameless = HashSet<(Option<IpAddr>, Role)>;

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
        let others = seen.into_values().flatten();
        agents.extend(others.filter(|it| it.state != AgentState::NotStarted));
        agents
    }

    /// Takes what is lost of the agents that the target means as not started, and dismisses the
    /// error of one that it names.
    pub(in crate::broker) fn forget(&mut self, target: &str) {
        self.records.retain(|_, record| {
            if !record.status.is_meant_by(target) {
                return true;
            }
            if !target.starts_with('@') {
                record.census.forget_missing();
                record.dismiss_error();
            }
            record.status.state != AgentState::Lost
        });
    }

    /// The broker has ended at that time of day, so it knows nothing more of those that ran.
    pub(in crate::broker) fn disconnect_all(&mut self, at: f64, was_clean: bool) {
        let now = self.clock.of_unix(at);
        for label in self.labels.values() {
            if let Some(instance) = self.instances.get_mut(&label.instance) {
                instance.is_expected = instance.has_connected;
            }
        }
        for instance in self.instances.values_mut() {
            instance.is_expected |= instance.is_awaited(now);
            instance.closed_at = Default::default();
            instance.left_at = Default::default();
        }
        self.peers.clear();
        self.labels.clear();
        self.askers.clear();
        self.has_new_subscriptions = true;
        let kind = if was_clean {
            ChangeKind::BrokerStopped
        } else {
            ChangeKind::BrokerLost
        };
        for record in self.records.values_mut() {
            if record.due_back.take().is_some() || record.status.state == AgentState::Running {
                record.interruption = Some(Interruption { at, was_clean });
            }
            if record.status.state == AgentState::Running {
                record.count(&[], now);
                record.census = Census::restored(record.census.restarts, false);
                record.status.state = AgentState::NotStarted;
                record.status.last_seen = Some(at);
                self.history.push_back(record.change(kind, at));
            }
        }
    }

    /// The agents that were connected when the broker last ran reconnect with no request.
    pub(in crate::broker) fn expect_agents(&mut self, now: f64) {
        for instance in self.instances.values_mut().filter(|it| it.is_expected) {
            instance.awaited_until = [now + RETURN_SECONDS; 2];
            instance.is_expected = false;
        }
        for record in self.records.values_mut() {
            if let Some(Interruption { at, was_clean }) = record.interruption.take()
                && (!was_clean || self.clock.unix(now) - at < SHORT_STOP_SECONDS)
            {
                record.due_back = Some(now + RETURN_SECONDS);
            }
        }
    }

    pub(super) fn declare_lost(&mut self, key: &AgentKey, loss: Loss, now: f64) {
        if let Some(record) = self.records.get_mut(key) {
            record.status.loss = loss;
            let change = record.be_lost(self.clock.unix(now));
            self.tell_of(change);
        }
    }

    /// Keeps the counts of a connection that has left.
    pub(super) fn retire(&mut self, peer: &Peer, label: Label, was_denied: bool, now: f64) {
        let instance = self.instances.get(&label.instance);
        let Some(key) = instance.filter(|it| !it.is_tool()).map(Instance::key) else {
            return;
        };
        // It may have come and gone between two updates.
        if is_live(&(peer, label)) {
            self.arrive(&key, label.instance, now);
        }
        if let Some(record) = self.records.get_mut(&key) {
            record.retire(peer);
            if label.basis > Basis::Timing {
                record.status.loss = if was_denied {
                    Loss::Denied
                } else {
                    Loss::Unexplained
                };
            }
        }
    }

    pub(super) fn update_records(&mut self, served: &Settings, now: f64) {
        let peers = std::mem::take(&mut self.peers);
        let mut connections: Connections<'_> = HashMap::new();
        let mut nameless = Nameless::new();
        for peer in peers.values().filter(|peer| peer.role != Role::Settings) {
            let Some(&label) = self.labels.get(&peer.id) else {
                nameless.insert((self.address_of(peer), peer.role));
                continue;
            };
            if let Some(instance) = self
                .instances
                .get(&label.instance)
                .filter(|it| !it.is_tool())
            {
                connections
                    .entry(instance.key())
                    .or_default()
                    .push((peer, label));
            }
        }
        for (key, peers) in &connections {
            let live = peers.iter().filter(|it| is_live(it));
            if let Some(latest) = live.map(|(_, label)| label.instance).max() {
                self.arrive(key, latest, now);
            }
        }
        self.follow_lives(&connections, now);
        let mut records = std::mem::take(&mut self.records);
        for (key, record) in &mut records {
            let peers = connections.get(key).map_or(&[][..], Vec::as_slice);
            self.follow_presence(record, peers, &nameless, now);
            self.describe(record, served);
        }
        self.records = records;
        self.peers = peers;
        self.history
            .drain(..self.history.len().saturating_sub(MAX_CHANGES));
    }

    pub(super) fn tell_of(&mut self, change: Change) {
        self.news.push(change.clone());
        self.history.push_back(change);
    }

    fn follow_presence(
        &mut self,
        record: &mut Record,
        peers: &[Labelled<'_>],
        nameless: &Nameless,
        now: f64,
    ) {
        let is_counted = now - self.counted_at < SILENCE_SECONDS;
        record.count(peers, if is_counted { self.counted_at } else { now });
        let live = peers.iter().filter(|it| is_live(it));
        record.live = BTreeSet::from_iter(live.map(|(_, it)| it.instance))
            .into_iter()
            .collect();

        let instance = |id: InstanceId| self.instances.get(&id);
        let stays = |id: InstanceId| instance(id).is_some_and(|it| !it.has_shut_down);
        // A second connection that only gives the same name need not be a second program.
        let has_started =
            |id: InstanceId| stays(id) && instance(id).is_some_and(Instance::was_seen_starting);
        let headcount = Headcount::of(peers, |_| true);
        let is_single = record.status.is_board && record.status.address.is_some();
        let most = if is_single { 1 } else { usize::MAX };
        let staying = Headcount::of(peers, has_started).instances();
        let staying = staying.max(record.live.iter().any(|id| stays(*id)).into());
        record.status.instances = headcount.instances().min(most);
        record
            .census
            .count(record.status.instances, staying.min(most), now);

        let latest = instance(record.instance);
        let is_nameless = |role: Role| nameless.contains(&(record.status.address, role));
        let lacks = [
            (Role::Publisher, headcount.publishers),
            (Role::Subscriber, headcount.subscribers),
        ];
        let lacks = lacks.into_iter().find(|&(role, count)| {
            let left_at = latest.and_then(|it| it.left_at[role as usize]);
            left_at.is_some_and(|at| now - at >= RECONNECTING_SECONDS)
                && count < headcount.instances()
                && !is_nameless(role)
        });
        let may_be_back =
            !peers.is_empty() || is_nameless(Role::Publisher) || is_nameless(Role::Subscriber);
        record.status.lacks = lacks.map(|(role, _)| role);
        record.status.is_stranded = latest.is_some_and(|it| {
            !it.has_shut_down
                && it
                    .closed_at
                    .iter()
                    .flatten()
                    .any(|at| now - at >= GRACE_SECONDS)
        });

        let mut changes = Vec::new();
        if record.live.is_empty() {
            let has_shut_down = latest.is_some_and(|it| it.has_shut_down);
            let is_unanswering = peers.iter().any(|(peer, _)| peer.is_unanswering);
            changes.extend(record.be_absent(has_shut_down, is_unanswering, self.clock, now));
        }
        if record.due_back.is_some_and(|due| now >= due) && !may_be_back {
            record.status.loss = Loss::BrokerRestart;
            changes.push(record.be_lost(self.clock.unix(now)));
        }
        changes.extend(record.follow_census(self.clock, now));
        for change in changes {
            self.tell_of(change);
        }
    }

    /// Adds what its instances know: their settings, their clocks and their silences.
    fn describe(&mut self, record: &mut Record, served: &Settings) {
        let status = &mut record.status;
        let live = || record.live.iter().filter_map(|id| self.instances.get(id));
        let offsets = live().filter_map(|it| it.clock.offset);
        let worst = offsets.max_by(|a, b| a.abs().total_cmp(&b.abs()));
        status.clock_offset = worst.map(|offset| (offset * 1e3).round() / 1e3);
        let silence = record.live.iter().find_map(|id| self.silences.of(*id));
        status.silence = silence.map(|(topic, since)| Silence {
            since: self.clock.unix(since),
            topic: topic.clone(),
        });

        if !self.digests.contains_key(&status.name) {
            self.digests
                .insert(status.name.clone(), instance::digest(served, &status.name));
        }
        let current = self.digests[&status.name];
        let mut fetched = live().chain(self.instances.get(&record.instance));
        let is_at_work = status.state == AgentState::Running || status.is_stranded;
        let outdated = fetched.find(|it| is_at_work && it.has_older_settings(current, served));
        status.has_older_settings = outdated.is_some();
        status.changed_settings = outdated.map(|it| it.changes_in(served)).unwrap_or_default();
    }

    fn arrive(&mut self, key: &AgentKey, id: InstanceId, now: f64) {
        let Some(instance) = self.instances.get(&id) else {
            return;
        };
        let host = self.host_of(instance);
        let version = Some(instance.version.clone()).filter(|it| !it.is_empty());
        let is_board = instance.is_board;
        if self
            .records
            .get(key)
            .is_none_or(|it| it.status.host.as_ref() != Some(&host))
        {
            self.move_in(key, host);
        }
        let record = self.records.entry(key.clone()).or_default();
        record.status.version = version;
        record.status.is_board = is_board;
        record.instance = id;
        if let Some(change) = record.be_present(self.clock.unix(now)) {
            self.tell_of(change);
        }
    }

    /// The agent is new at its address, or its computer's name has come with its first event.
    fn move_in(&mut self, key: &AgentKey, host: String) {
        self.make_room_for(key, &host);
        let status = &mut self.records.entry(key.clone()).or_default().status;
        status.name.clone_from(&key.name);
        status.address = key.address;
        // Its history must stay one agent's.
        if let Some(earlier) = status.host.replace(host.clone()) {
            let own = self.history.iter_mut();
            for change in own.filter(|it| it.agent == key.name && it.host == earlier) {
                change.host.clone_from(&host);
            }
        }
    }

    /// A namesake that is off gives way. One that is lost does so only if it was the one agent on a
    /// computer of this name, which then has a new address, as with a new lease from DHCP.
    fn make_room_for(&mut self, key: &AgentKey, host: &str) {
        let is_namesake = |other: &AgentKey| other.name == key.name && other != key;
        let has_moved = |record: &Record| record.status.host.as_deref() == Some(host);
        let namesakes = self.records.iter().filter(|(other, _)| is_namesake(other));
        let is_unique = namesakes.filter(|(_, it)| has_moved(it)).count() == 1;
        self.records
            .retain(|other, record| match record.status.state {
                _ if !is_namesake(other) => true,
                AgentState::Running => true,
                _ if is_unique && has_moved(record) => false,
                AgentState::Lost => true,
                AgentState::Stopped | AgentState::NotStarted => {
                    record.due_back.is_some() || record.status.current_error().is_some()
                }
            });
        if self.records.len() >= MAX_RECORDS {
            let seen = self
                .records
                .iter()
                .filter_map(|(key, it)| Some((key, it.status.last_seen?)));
            if let Some((oldest, _)) = seen.min_by(|a, b| a.1.total_cmp(&b.1)) {
                self.records.remove(&oldest.clone());
            }
        }
    }
}
