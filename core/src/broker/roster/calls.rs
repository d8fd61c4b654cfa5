//! Takes commands to agents, and follows what each does. Where it is not certain which subscriber
//! is an agent's, it first asks `info` of one after the other: the answer names the agent.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::addressing::Listeners;
use super::matching::{Basis, Label};
use super::record::Record;
use super::{InstanceId, Roster};
use crate::health::{AgentKey, AgentState, Instruction, Loss, Response, RollCall};
use crate::settings::near_miss;
use crate::text::excerpt;

/// How long one subscriber has to answer `info`, and how long the asking goes on with no answer.
const ANSWER_SECONDS: f64 = 2.0;
const ASKING_SECONDS: f64 = 10.0;
/// How long all agents have to answer `info`; an agent has to end; and it has to come back.
const REPORTING_SECONDS: f64 = 5.0;
const ENDING_SECONDS: f64 = 15.0;
pub(super) const RESTARTING_SECONDS: f64 = 30.0;
/// How many that are over stay in the status.
const KEPT_CALLS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
    count: u64,
    inquiry: Option<Inquiry>,
    /// A question has gone unanswered, so one answer no longer proves who was asked.
    may_answer_late: bool,
    /// The publishers that have answered `info` since the last update.
    answers: Vec<u64>,
    sendings: Vec<Sending>,
    /// Those that have ended, and that the log does not have yet.
    news: Vec<RollCall>,
}

/// A command for these subscribers alone.
#[derive(Debug, PartialEq)]
pub(in crate::broker) struct Sending {
    pub subscribers: Vec<u64>,
    pub instruction: Instruction,
}

#[derive(Debug)]
struct Call {
    shown: RollCall,
    /// In the order of its responses.
    errands: Vec<Errand>,
    asked: HashSet<u64>,
}

#[derive(Debug)]
struct Errand {
    agent: AgentKey,
    instances: Vec<InstanceId>,
    earlier_starts: u64,
    was_outdated: bool,
    /// When the search for its subscribers last got further.
    progressed_at: f64,
    sent_at: Option<f64>,
}

#[derive(Debug)]
struct Inquiry {
    subscriber: u64,
    asked_at: f64,
    /// The publisher that has answered once.
    answered_by: Option<u64>,
}

impl Calls {
    pub(super) fn note_answer(&mut self, publisher: u64) {
        self.answers.push(publisher);
    }

    fn ask(&mut self, inquiry: Inquiry) {
        self.sendings.push(Sending {
            subscribers: vec![inquiry.subscriber],
            instruction: Instruction::Info,
        });
        self.inquiry = Some(inquiry);
    }

    fn is_asking_all(&self) -> bool {
        let mut shown = self.calls.iter().map(|it| &it.shown);
        shown.any(|it| it.instruction == Instruction::Info && !it.is_over())
    }
}

impl Roster {
    /// Begins to tell the agents that these targets mean, and gives the number of the roll call.
    pub(in crate::broker) fn tell(
        &mut self,
        instruction: Instruction,
        targets: &[String],
        now: f64,
    ) -> Result<u64, String> {
        let mut agents = BTreeSet::new();
        for target in targets {
            let meant = self
                .running()
                .filter(|(_, it)| it.status.is_meant_by(target));
            let meant = Vec::from_iter(meant.map(|(key, _)| key.clone()));
            if meant.is_empty() {
                return Err(self.why_not_running(target));
            }
            agents.extend(meant);
        }
        Ok(self.begin_call(instruction, agents, None, now))
    }

    /// Somebody has published that on `control`.
    pub(in crate::broker) fn note_broadcast(&mut self, instruction: Instruction, now: f64) {
        if instruction == Instruction::Info {
            self.calls.may_answer_late = true;
            self.calls.inquiry = None;
            // The answers reach the broker only if it has asked for them in time.
            if !self.hears_answers {
                return;
            }
        }
        let obedient = self.running().filter(|(_, it)| it.status.takes_commands());
        let agents = BTreeSet::from_iter(obedient.map(|(key, _)| key.clone()));
        if !agents.is_empty() {
            self.begin_call(instruction, agents, Some(now), now);
        }
    }

    /// The agent of that name on this computer is being stopped or restarted on purpose.
    pub(in crate::broker) fn expect_restart(&mut self, name: &str, now: f64) {
        let key = AgentKey {
            name: name.to_owned(),
            address: None,
        };
        if let Some(record) = self.records.get_mut(&key) {
            record.is_start_planned = true;
            let instances = record.live.clone();
            self.excuse_ends(&instances, now + RESTARTING_SECONDS);
        }
    }

    pub(in crate::broker) fn roll_calls(&self) -> Vec<RollCall> {
        self.calls.calls.iter().map(|it| it.shown.clone()).collect()
    }

    pub(in crate::broker) fn take_sendings(&mut self) -> Vec<Sending> {
        std::mem::take(&mut self.calls.sendings)
    }

    pub(in crate::broker) fn take_ended_calls(&mut self) -> Vec<RollCall> {
        std::mem::take(&mut self.calls.news)
    }

    pub(super) fn follow_calls(&mut self, now: f64) {
        let answers = std::mem::take(&mut self.calls.answers);
        let has_progressed = self.follow_inquiry(&answers, now);
        let answered = answers
            .iter()
            .filter_map(|peer| Some(self.labels.get(peer)?.instance));
        let answered = HashSet::from_iter(answered);
        let may_ask = !self.calls.is_asking_all();
        let mut calls = std::mem::take(&mut self.calls.calls);
        for call in calls.iter_mut().filter(|it| !it.shown.is_over()) {
            if has_progressed || !may_ask {
                call.errands
                    .iter_mut()
                    .for_each(|it| it.progressed_at = now);
            }
            self.deliver(call, may_ask, now);
            for (errand, (_, response)) in call.errands.iter().zip(&mut call.shown.responses) {
                if *response == Response::Awaited {
                    *response = self.response_to(call.shown.instruction, errand, &answered, now);
                }
            }
            if call.shown.is_over() {
                self.calls.news.push(call.shown.clone());
            }
        }
        let mut excess = calls.len().saturating_sub(KEPT_CALLS);
        calls.retain(|call| {
            let goes = excess > 0 && call.shown.is_over();
            excess -= usize::from(goes);
            !goes
        });
        self.calls.calls = calls;
    }

    fn running(&self) -> impl Iterator<Item = (&AgentKey, &Record)> {
        let records = self.records.iter();
        records.filter(|(_, it)| it.status.state == AgentState::Running)
    }

    fn why_not_running(&self, target: &str) -> String {
        let agents = self.agents();
        let shown = excerpt(target, 80);
        if let Some(agent) = agents.iter().find(|it| it.is_meant_by(target)) {
            return format!(
                "{} is {}, so it takes no command",
                agent.name_and_host(),
                agent.state
            );
        }
        match near_miss(target, agents.iter().map(|it| it.name.as_str())) {
            Some(near) => format!("there is no agent {shown}, but there is {near}"),
            None => format!("there is no agent {shown}"),
        }
    }

    fn begin_call(
        &mut self,
        instruction: Instruction,
        agents: BTreeSet<AgentKey>,
        sent_at: Option<f64>,
        now: f64,
    ) -> u64 {
        let mut rows: HashMap<String, usize> = HashMap::new();
        for key in self.records.keys() {
            *rows.entry(key.name.clone()).or_default() += 1;
        }
        self.calls.count += 1;
        let mut call = Call {
            shown: RollCall {
                number: self.calls.count,
                instruction,
                at: self.clock.unix(now),
                responses: Vec::new(),
            },
            errands: Vec::new(),
            asked: HashSet::new(),
        };
        for agent in agents {
            let Some(record) = self.records.get(&agent) else {
                continue;
            };
            let name = match rows.get(&agent.name) {
                Some(1) => agent.name.clone(),
                _ => record.status.name_and_host(),
            };
            call.shown.responses.push((name, Response::Awaited));
            call.errands.push(Errand {
                agent,
                instances: record.live.clone(),
                earlier_starts: record.census.starts,
                was_outdated: record.status.has_older_settings,
                progressed_at: now,
                sent_at,
            });
        }
        self.note_sent(&call, now);
        self.calls.calls.push(call);
        self.calls.count
    }

    /// Returns whether a subscriber has got its name.
    fn follow_inquiry(&mut self, answers: &[u64], now: f64) -> bool {
        let Some(inquiry) = self.calls.inquiry.take() else {
            return false;
        };
        let address_of = |peer: &u64| self.peers.get(peer).map(|it| self.address_of(it));
        let is_neighbour = |peer: &&u64| address_of(peer) == address_of(&inquiry.subscriber);
        let neighbours = Vec::from_iter(answers.iter().filter(is_neighbour).copied());
        let Some(&publisher) = neighbours.last() else {
            if now - inquiry.asked_at < ANSWER_SECONDS {
                self.calls.inquiry = Some(inquiry);
            } else {
                self.calls.may_answer_late = true;
            }
            return false;
        };
        let is_proof = neighbours.len() == 1
            && (!self.calls.may_answer_late || inquiry.answered_by == Some(publisher));
        if !is_proof {
            self.calls.ask(Inquiry {
                asked_at: now,
                answered_by: Some(publisher),
                ..inquiry
            });
            return false;
        }
        let Some(&Label { instance, .. }) = self.labels.get(&publisher) else {
            return false;
        };
        self.prove(inquiry.subscriber, instance);
        true
    }

    /// Sends to each agent whose subscribers are certain, and asks the next doubtful one.
    fn deliver(&mut self, call: &mut Call, may_ask: bool, now: f64) {
        let is_open = |errand: &Errand, response: Response| {
            errand.sent_at.is_none() && response == Response::Awaited
        };
        let errands = call.errands.iter().zip(&call.shown.responses);
        let open = errands.filter(|(errand, (_, response))| is_open(errand, *response));
        let meant = HashSet::from_iter(open.flat_map(|(errand, _)| errand.instances.clone()));
        let mut by_host: HashMap<_, Listeners<'_>> = HashMap::new();
        let mut subscribers = BTreeSet::new();
        let mut next = None;
        for (errand, (_, response)) in call.errands.iter_mut().zip(&mut call.shown.responses) {
            if !is_open(errand, *response) {
                continue;
            }
            let address = errand.agent.address;
            let listeners = by_host
                .entry(address)
                .or_insert_with(|| self.listeners_at(address, now));
            let reach = listeners.reach(&errand.instances, &meant);
            let is_likely = |peer: &u64| {
                let label = self.labels.get(peer);
                label.is_some_and(|it| errand.instances.contains(&it.instance))
            };
            let unasked = reach.doubtful.iter().filter(|it| !call.asked.contains(it));
            let candidate = unasked.min_by_key(|peer| !is_likely(peer));
            let asked = self.calls.inquiry.as_ref().map(|it| it.subscriber);
            let is_asking = asked.is_some_and(|it| reach.doubtful.contains(&it));
            if (candidate.is_some() || is_asking) && now - errand.progressed_at < ASKING_SECONDS {
                next = next.or(candidate.copied());
            } else if !reach.certain.is_empty() {
                subscribers.extend(reach.certain);
                errand.sent_at = Some(now);
            } else if reach.doubtful.is_empty() {
                *response = Response::Deaf;
            } else {
                *response = Response::Ambiguous;
            }
        }
        self.note_sent(call, now);
        if !subscribers.is_empty() {
            self.calls.sendings.push(Sending {
                subscribers: subscribers.into_iter().collect(),
                instruction: call.shown.instruction,
            });
        }
        if let Some(subscriber) = next
            && may_ask
            && self.calls.inquiry.is_none()
        {
            call.asked.insert(subscriber);
            self.calls.ask(Inquiry {
                subscriber,
                asked_at: now,
                answered_by: None,
            });
        }
    }

    /// Only the instances that have got the command end by it, and not those that replace them.
    fn note_sent(&mut self, call: &Call, now: f64) {
        for errand in &call.errands {
            if errand.sent_at == Some(now) && call.shown.instruction != Instruction::Info {
                self.excuse_ends(&errand.instances, now + ENDING_SECONDS);
            }
        }
    }

    fn excuse_ends(&mut self, instances: &[InstanceId], until: f64) {
        for id in instances {
            if let Some(instance) = self.instances.get_mut(id) {
                instance.told_until = until;
            }
        }
    }

    fn response_to(
        &mut self,
        instruction: Instruction,
        errand: &Errand,
        answered: &HashSet<InstanceId>,
        now: f64,
    ) -> Response {
        let Some(sent_at) = errand.sent_at else {
            return Response::Awaited;
        };
        let Some(record) = self.records.get_mut(&errand.agent) else {
            return Response::NotBack;
        };
        let waited = now - sent_at;
        let goes_on = errand.instances.iter().any(|id| record.live.contains(id));
        let starts = record.census.starts.saturating_sub(errand.earlier_starts);
        let is_back = starts >= errand.instances.len().max(1) as u64 && !record.live.is_empty();
        match instruction {
            Instruction::Info if errand.instances.iter().any(|id| answered.contains(id)) => {
                Response::Obeyed
            }
            Instruction::Info if waited >= REPORTING_SECONDS => Response::Ignored,
            Instruction::Shutdown if !goes_on => Response::Obeyed,
            Instruction::Restart if is_back => {
                if errand.was_outdated && !record.status.has_older_settings {
                    Response::Updated
                } else {
                    Response::Obeyed
                }
            }
            _ if goes_on && waited >= ENDING_SECONDS => Response::Ignored,
            _ if waited >= RESTARTING_SECONDS => {
                if record.status.state == AgentState::Stopped {
                    self.declare_lost(&errand.agent, Loss::OwnRestart, now);
                } else {
                    let absent = errand.instances.len().saturating_sub(starts as usize);
                    record.census.expect_again(absent);
                }
                Response::NotBack
            }
            _ => Response::Awaited,
        }
    }

    /// The subscriber has shown whose it is, so the guesses about others may be wrong.
    fn prove(&mut self, subscriber: u64, instance: InstanceId) {
        let peers = &self.peers;
        let role = peers.get(&subscriber).map(|it| it.role);
        self.labels.retain(|id, label| {
            label.instance != instance || peers.get(id).map(|it| it.role) != role
        });
        let basis = Basis::Certain;
        self.labels.insert(subscriber, Label { instance, basis });
        self.needs_labels = true;
        self.doubts_guesses = true;
    }
}
