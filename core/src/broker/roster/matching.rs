//! Gives each data connection to the instance that it most likely belongs to.
//!
//! An agent names itself when it fetches the settings, but on another connection than those that
//! carry data. Only an `agent_event` names one of those for certain.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use super::claims::Claim;
use super::instance::{Fit, Instance, START_UP_SECONDS, Start, Topics};
use super::{InstanceId, Roster};
use crate::health::{Peer, is_tool};
use crate::settings::{Agent, Role, Settings};
use crate::topic::{CONTROL, Topic};

/// A connection that follows no request gets a name only at this age. By then an agent has sent
/// its `startup`, and a command that sends one message has gone.
pub(super) const SETTLING_SECONDS: f64 = 1.0;

/// Whose a connection is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Label {
    pub instance: InstanceId,
    pub basis: Basis,
}

/// How well a label is founded. Those below `Firm` are made anew when an agent goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Basis {
    /// Only its time fits, which is no sign of life.
    Timing,
    /// Its topics fit, and so they do for another agent.
    Likely,
    /// No other agent fits, but an inspector that has just asked could have any topics.
    Probable,
    /// Nothing else fits.
    Firm,
    /// It has said so.
    Certain,
}

/// The connection that an instance has in each role.
type Held<'a> = HashMap<(InstanceId, Role), &'a Peer>;

struct Candidate {
    id: InstanceId,
    fit: Fit,
    /// The connection came just after its request or its other connection, or as it was awaited.
    is_timely: bool,
    has_sibling: bool,
    seconds_apart: f64,
}

impl Roster {
    pub(super) fn label_peers(&mut self, served: &Settings, now: f64) {
        let peers = std::mem::take(&mut self.peers);
        let earlier = std::mem::take(&mut self.labels);
        let mut held = Held::new();
        let data_peers = || peers.values().filter(|peer| peer.role != Role::Settings);
        let keeps_guesses = !std::mem::take(&mut self.doubts_guesses);
        let mut processes = HashSet::new();
        let publishers = data_peers().filter(|peer| peer.role == Role::Publisher);
        self.shared_processes = publishers
            .filter_map(|peer| peer.process.filter(|it| !processes.insert(*it)))
            .collect();
        for peer in data_peers() {
            let is_settled = keeps_guesses && now - peer.since > 2.0 * START_UP_SECONDS;
            if let Some(&label) = earlier
                .get(&peer.id)
                .filter(|label| self.still_holds(label, peer, is_settled))
            {
                self.give(peer, label, &mut held);
            }
        }
        for peer in data_peers() {
            if let Some(claim) = self.claims.remove(&peer.id) {
                self.follow_claim(peer, claim, served, &mut held);
            }
        }
        let mut open =
            Vec::from_iter(data_peers().filter(|peer| !self.labels.contains_key(&peer.id)));
        // Publishers say more of themselves, and then lead to their subscribers.
        for role in [Role::Publisher, Role::Subscriber] {
            let of_role = open.extract_if(.., |peer| peer.role == role).collect();
            self.infer(of_role, &earlier, served, now, &mut held);
        }
        self.peers = peers;
    }

    /// Guessing again for each of a thousand subscribers that look alike would take long, so the
    /// best guess that can be had is kept once it has settled.
    fn still_holds(&self, label: &Label, peer: &Peer, is_settled: bool) -> bool {
        let Some(instance) = self.instances.get(&label.instance) else {
            return false;
        };
        let fits = instance.fit(peer).is_some();
        match label.basis {
            Basis::Certain => true,
            Basis::Firm => fits || peer.role == Role::Publisher,
            Basis::Likely | Basis::Probable => fits && is_settled,
            Basis::Timing => {
                fits && is_settled && instance.has_connected && peer.awaits_only_commands()
            }
        }
    }

    /// Most events only repeat what is known of their connection, which needs no new labels.
    pub(super) fn follow_known_claims(&mut self) {
        let is_known = |peer: &u64, claim: &mut Claim| {
            let label = self
                .labels
                .get(peer)
                .filter(|it| it.basis == Basis::Certain);
            let instance = label.and_then(|it| self.instances.get(&it.instance));
            instance.is_some_and(|it| it.name == claim.name) && !claim.has_started
        };
        for (peer, claim) in Vec::from_iter(self.claims.extract_if(is_known)) {
            self.take_in(self.labels[&peer].instance, claim, Start::InPlace);
        }
        self.needs_labels |= self.claims.keys().any(|peer| self.peers.contains_key(peer));
    }

    fn give<'a>(&mut self, peer: &'a Peer, label: Label, held: &mut Held<'a>) {
        self.labels.insert(peer.id, label);
        // The agent may give this one up and connect again, while the broker still keeps it.
        if !peer.is_unanswering {
            held.insert((label.instance, peer.role), peer);
        }
        if let Some(instance) = self.instances.get_mut(&label.instance) {
            instance.closed_at[peer.role as usize] = None;
            instance.left_at[peer.role as usize] = None;
            instance.has_connected |= label.basis > Basis::Timing;
            instance.has_subscribed |= peer.role == Role::Subscriber;
            instance.is_board |= instance.is_board_with(peer);
        }
    }

    fn follow_claim<'a>(
        &mut self,
        peer: &'a Peer,
        claim: Claim,
        served: &Settings,
        held: &mut Held<'a>,
    ) {
        let address = self.address_of(peer);
        let earlier = self.labels.get(&peer.id).copied();
        if earlier.is_some_and(|label| label.basis > claim.basis) {
            return;
        }
        if let Some(label) = earlier {
            held.remove(&(label.instance, peer.role));
        }
        let is_its = |(id, it): &(&InstanceId, &Instance)| {
            let is_own = earlier.is_some_and(|label| label.instance == **id);
            let is_free =
                !held.contains_key(&(**id, peer.role)) && !it.has_shut_down && it.precedes(peer);
            it.name == claim.name && it.address == address && (is_own || is_free)
        };
        let fitting = self.instances.iter().filter(is_its).map(|(id, _)| *id);
        let found =
            fitting.max_by_key(|id| (earlier.is_some_and(|label| label.instance == *id), *id));
        let id = found.unwrap_or_else(|| {
            let mut instance = Instance::new(&claim.name, address, peer.since, served);
            instance.start = claim.has_started.then_some(Start::Anew);
            self.add(instance)
        });
        let label = Label {
            instance: id,
            basis: claim.basis,
        };
        let start = if earlier == Some(label) {
            Start::InPlace
        } else {
            Start::Anew
        };
        self.take_in(id, claim, start);
        self.give(peer, label, held);
    }

    /// `start` is what a start-up event means, if it is not the instance's first.
    fn take_in(&mut self, id: InstanceId, claim: Claim, start: Start) {
        if claim.has_started && start == Start::InPlace {
            self.adopt_later_request(id);
        }
        let Some(instance) = self.instances.get_mut(&id) else {
            return;
        };
        if let Some(version) = claim.version {
            instance.version = version;
        }
        instance.hostname = claim.hostname.or(instance.hostname.take());
        instance.has_shut_down = claim.has_shut_down.unwrap_or(instance.has_shut_down);
        instance.errors.extend(claim.errors);
        if let Some(offset) = claim.clock_offset {
            instance.clock.note_event(offset);
        }
        if claim.has_started && std::mem::replace(&mut instance.has_announced, true) {
            instance.start = Some(start);
        }
        if let Some(section) = claim.section
            && instance.topics.is_none()
            && !is_tool(&instance.name)
        {
            instance.topics = Some(Topics::of(&Agent::of_section(&instance.name, &section)));
            instance.has_own_settings = true;
        }
    }

    /// A program that starts again on the same connections may have fetched the settings again.
    fn adopt_later_request(&mut self, id: InstanceId) {
        let key = self.instances.get(&id).map(Instance::key);
        let mut later = self.instances.range(id + 1..).rev().map(|(_, it)| it);
        let request = later
            .find(|it| !it.has_connected && Some(it.key()) == key)
            .cloned();
        if let Some((instance, request)) = self.instances.get_mut(&id).zip(request) {
            instance.digest = request.digest;
            instance.fetched = request.fetched;
            instance.topics = request.topics;
        }
    }

    /// Those with the fewest candidates choose first.
    fn infer<'a>(
        &mut self,
        peers: Vec<&'a Peer>,
        earlier: &HashMap<u64, Label>,
        served: &Settings,
        now: f64,
        held: &mut Held<'a>,
    ) {
        let mut on_host: HashMap<Option<IpAddr>, Vec<InstanceId>> = HashMap::new();
        for (id, instance) in &self.instances {
            on_host.entry(instance.address).or_default().push(*id);
        }
        let with_candidates = |peer: &'a Peer| {
            let neighbours = on_host
                .get(&self.address_of(peer))
                .map_or(&[][..], Vec::as_slice);
            (peer, self.candidates(peer, neighbours, held, now))
        };
        let mut choices = Vec::from_iter(peers.into_iter().map(with_candidates));
        choices.sort_by_key(|(_, (candidates, _))| candidates.len());
        for (peer, (mut candidates, is_firm)) in choices {
            let instances = candidates.iter().map(|it| &self.instances[&it.id]);
            let has_no_rival = are_one_agent(instances.filter(|it| !it.is_tool()));
            candidates.retain(|it| !held.contains_key(&(it.id, peer.role)));
            let was_chosen = |it: &Candidate| {
                earlier
                    .get(&peer.id)
                    .is_some_and(|label| label.instance == it.id)
            };
            let rank = |it: &Candidate| (!it.has_sibling, !was_chosen(it));
            let best = candidates.iter().min_by(|a, b| {
                rank(a)
                    .cmp(&rank(b))
                    .then(a.seconds_apart.total_cmp(&b.seconds_apart))
            });
            let label = match best {
                Some(best) if is_firm => Label {
                    instance: best.id,
                    basis: Basis::Firm,
                },
                Some(best) if best.fit == Fit::Match => Label {
                    instance: best.id,
                    basis: if has_no_rival {
                        Basis::Probable
                    } else {
                        Basis::Likely
                    },
                },
                Some(best) => Label {
                    instance: best.id,
                    basis: Basis::Timing,
                },
                None if now - peer.since >= SETTLING_SECONDS
                    && let Some(instance) = self.by_section(peer, served, held) =>
                {
                    Label {
                        instance,
                        basis: Basis::Firm,
                    }
                }
                None => continue,
            };
            self.give(peer, label, held);
        }
    }

    /// The instances that fit best, and whether that is beyond doubt.
    fn candidates(
        &self,
        peer: &Peer,
        neighbours: &[InstanceId],
        held: &Held<'_>,
        now: f64,
    ) -> (Vec<Candidate>, bool) {
        let instance = |id: InstanceId| &self.instances[&id];
        let mut found = Vec::from_iter(
            neighbours
                .iter()
                .filter_map(|&id| candidate(id, instance(id), peer, held)),
        );
        let sibling = |it: &Candidate| held.get(&(it.id, other_role(peer.role)));
        let shares_process = |it: &Candidate| {
            peer.process
                .is_some_and(|it| !self.shared_processes.contains(&it))
                && sibling(it).is_some_and(|other| other.process == peer.process)
        };
        if found.iter().filter(|it| shares_process(it)).count() == 1 {
            found.retain(shares_process);
            return (found, true);
        }
        let is_alone_there = self.address_of(peer).is_some()
            && are_one_agent(
                neighbours
                    .iter()
                    .map(|&id| instance(id))
                    .filter(|it| !it.is_tool()),
            );
        if found.iter().any(|it| it.is_timely) {
            found.retain(|it| it.is_timely);
        } else {
            let has_settled = now - peer.since >= SETTLING_SECONDS;
            found.retain(|it| {
                has_settled
                    && may_return(instance(it.id), it.has_sibling)
                    && (it.fit == Fit::Match || is_alone_there)
            });
        }
        if found.iter().any(|it| it.fit == Fit::Match) {
            found.retain(|it| it.fit == Fit::Match || instance(it.id).is_tool());
        }
        let is_sound = |it: &Candidate| {
            it.fit == Fit::Match || (is_alone_there && instance(it.id).topics.is_some())
        };
        let is_firm =
            found.iter().all(is_sound) && are_one_agent(found.iter().map(|it| instance(it.id)));
        (found, is_firm)
    }

    /// For an agent whose request was not seen: the only section with those topics.
    fn by_section(
        &mut self,
        peer: &Peer,
        served: &Settings,
        held: &Held<'_>,
    ) -> Option<InstanceId> {
        let sections = &self.sections;
        let name = match peer.role {
            Role::Publisher => peer
                .own_topics()
                .find_map(|topic| sections.publisher_of.get(topic)?.clone())?,
            // A program that only listens could be anybody's inspector.
            _ if !peer.topics.contains(&CONTROL.into()) => return None,
            _ => sections
                .subscriber_of
                .get(&BTreeSet::from_iter(peer.own_topics().map(Topic::from)))?
                .clone()?,
        };
        let address = self.address_of(peer);
        let mut namesakes = self
            .instances
            .iter()
            .filter(|(_, it)| it.name == name && it.address == address)
            .map(|(id, _)| *id);
        if namesakes
            .clone()
            .any(|id| held.contains_key(&(id, peer.role)))
        {
            return None;
        }
        let running = namesakes.find(|&id| held.contains_key(&(id, other_role(peer.role))));
        Some(running.unwrap_or_else(|| self.add(Instance::new(&name, address, peer.since, served))))
    }
}

fn candidate(
    id: InstanceId,
    instance: &Instance,
    peer: &Peer,
    held: &Held<'_>,
) -> Option<Candidate> {
    let sibling = held.get(&(id, other_role(peer.role)));
    let is_over = instance.has_shut_down && sibling.is_none();
    if is_over || held.contains_key(&(id, peer.role)) || !instance.precedes(peer) {
        return None;
    }
    let fit = instance.fit(peer)?;
    let seconds_apart = (peer.since - sibling.map_or(instance.at, |it| it.since)).abs();
    let is_awaited = peer.since <= instance.awaited_until[peer.role as usize];
    let is_timely = match sibling {
        Some(_) => is_awaited || seconds_apart <= START_UP_SECONDS,
        None => {
            (is_awaited && fit == Fit::Match)
                || (instance.has_just_fetched(peer)
                    && (fit == Fit::Match || !instance.has_connected))
        }
    };
    Some(Candidate {
        id,
        fit,
        is_timely,
        has_sibling: sibling.is_some() && instance.has_connected,
        seconds_apart,
    })
}

/// No cable can fail between programs on one computer, so one that has left there has ended.
fn may_return(instance: &Instance, has_sibling: bool) -> bool {
    instance.topics.is_some()
        && (instance.address.is_some() || !instance.has_connected || has_sibling)
}

fn are_one_agent<'a>(mut instances: impl Iterator<Item = &'a Instance>) -> bool {
    instances
        .next()
        .is_some_and(|first| instances.all(|other| other.name == first.name))
}

fn other_role(role: Role) -> Role {
    if role == Role::Publisher {
        Role::Subscriber
    } else {
        Role::Publisher
    }
}
