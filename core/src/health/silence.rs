//! Finds the steady senders that have stopped of their own accord. Times are on a clock that never
//! jumps.

use std::collections::{HashMap, HashSet};

use super::Peer;
use super::rhythm::Rhythm;
use crate::settings::Role;
use crate::topic::Topic;

const MAX_FLOWS: usize = 20_000;
const MAX_TOPICS_OF_SENDER: usize = 256;
/// No sender goes stale this soon, so a shorter silence needs no excuse.
const SHORT_SECONDS: f64 = 1.0;
/// A steady input has stopped after this share of the time that makes it stale.
const STOPPED_SHARE: f64 = 0.3;

/// One running program.
pub(crate) type SenderId = u64;

#[derive(Debug, Default)]
pub(crate) struct Silences {
    senders: HashMap<SenderId, Sender>,
    /// Each topic, whoever sends it.
    flows: HashMap<Topic, Flow>,
    /// Since when publishers have been asked for each prefix. They send nothing else.
    wanted: HashMap<Topic, f64>,
}

#[derive(Debug, Default)]
struct Sender {
    topics: HashMap<Topic, Rhythm>,
    last_at: f64,
    /// Until when it could not have sent, or not have been heard.
    excused_until: f64,
    state: State,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Working,
    /// It has stopped because that input has.
    Starved(Input),
    Silent(Topic),
}

#[derive(Debug)]
struct Flow {
    rhythm: Rhythm,
    sender: Option<SenderId>,
}

#[derive(Debug)]
struct Input {
    topic: Topic,
    last_at: f64,
    sender: Option<SenderId>,
}

impl Silences {
    /// Takes the arrival of a message.
    pub(crate) fn hear(&mut self, id: Option<SenderId>, topic: &Topic, at: f64) {
        if let Some(flow) = self.flows.get_mut(topic) {
            flow.rhythm.hear(at, false);
            flow.sender = id;
        } else if self.flows.len() < MAX_FLOWS {
            let rhythm = Rhythm::beginning_at(at);
            self.flows
                .insert(topic.clone(), Flow { rhythm, sender: id });
        }
        let Some(id) = id else { return };
        let sender = self.senders.entry(id).or_default();
        sender.last_at = at;
        sender.state = State::Working;
        if let Some(rhythm) = sender.topics.get_mut(topic) {
            let was_excused = at - rhythm.last_at > SHORT_SECONDS
                && sender.excused_until.max(wanted_since(&self.wanted, topic)) > rhythm.last_at;
            rhythm.hear(at, was_excused);
        } else if sender.topics.len() < MAX_TOPICS_OF_SENDER {
            sender
                .topics
                .insert(topic.clone(), Rhythm::beginning_at(at));
        }
    }

    /// These are all the prefixes that anybody subscribes to.
    pub(crate) fn set_wanted<'a>(&mut self, prefixes: impl Iterator<Item = &'a Topic>, now: f64) {
        let earlier = std::mem::take(&mut self.wanted);
        for prefix in prefixes {
            let since = earlier.get(prefix).copied().unwrap_or(now);
            self.wanted.insert(prefix.clone(), since);
        }
    }

    /// Forwarding is paused, or some arrivals were not seen.
    pub(crate) fn excuse_all(&mut self, now: f64) {
        for sender in self.senders.values_mut() {
            sender.excuse(now);
        }
    }

    /// Forgets the other senders, and makes room for new topics.
    pub(crate) fn retain(&mut self, is_known: impl Fn(SenderId) -> bool) {
        self.senders.retain(|id, _| is_known(*id));
        if self.flows.len() >= MAX_FLOWS {
            self.flows
                .retain(|_, it| it.rhythm.stale_after().is_finite());
        }
    }

    /// `present` has the connections of each sender that should be sending.
    pub(crate) fn judge(&mut self, present: &HashMap<SenderId, Vec<&Peer>>, now: f64) {
        for (id, sender) in &mut self.senders {
            match present.get(id) {
                Some(peers) => sender.judge(peers, &self.flows, &self.wanted, now),
                None => sender.excuse(now),
            }
        }
        self.break_circles(present);
    }

    /// The topic on which it is missed, and when it last sent anything.
    pub(crate) fn of(&self, id: SenderId) -> Option<(&Topic, f64)> {
        let sender = self.senders.get(&id)?;
        match &sender.state {
            State::Silent(topic) => Some((topic, sender.last_at)),
            State::Working | State::Starved(_) => None,
        }
    }

    /// In a control loop each waits for another. The one that stopped first is the cause.
    fn break_circles(&mut self, present: &HashMap<SenderId, Vec<&Peer>>) {
        let awaited_by = |id: &SenderId| match &self.senders.get(id)?.state {
            State::Starved(input) => input.sender,
            State::Working | State::Silent(_) => None,
        };
        // Beats are too coarse to tell.
        let last_sent = |id: &SenderId| {
            let peers = present.get(id).into_iter().flatten();
            peers
                .filter_map(|it| it.traffic.last_at)
                .fold(0.0, f64::max)
        };
        let mut visited = HashSet::new();
        let mut causes = Vec::new();
        for &start in self.senders.keys() {
            let chain = std::iter::successors(Some(start), awaited_by);
            let chain = Vec::from_iter(chain.take_while(|id| visited.insert(*id)));
            let next = chain.last().and_then(awaited_by);
            if let Some(place) = chain.iter().position(|id| Some(*id) == next) {
                let circle = chain[place..].iter().copied();
                causes.extend(circle.min_by(|a, b| last_sent(a).total_cmp(&last_sent(b))));
            }
        }
        for id in causes {
            if let Some(sender) = self.senders.get_mut(&id)
                && let Some(topic) = sender.latest_topic()
            {
                sender.state = State::Silent(topic);
            }
        }
    }
}

impl Sender {
    fn excuse(&mut self, now: f64) {
        self.excused_until = now;
        if let State::Silent(_) = self.state {
            self.state = State::Working;
        }
    }

    fn judge(
        &mut self,
        peers: &[&Peer],
        flows: &HashMap<Topic, Flow>,
        wanted: &HashMap<Topic, f64>,
        now: f64,
    ) {
        match &self.state {
            State::Silent(topic) if wanted_since(wanted, topic).is_finite() => {}
            State::Starved(input)
                if flows
                    .get(&input.topic)
                    .is_none_or(|it| it.rhythm.last_at == input.last_at) =>
            {
                self.excused_until = now;
            }
            State::Starved(_) | State::Silent(_) => {
                self.state = State::Working;
                self.excused_until = now;
            }
            State::Working => {
                if let Some((topic, allowance)) = self.overdue(wanted, now) {
                    let input = self.stopped_input(peers, flows, allowance, now);
                    self.state = input.map_or(State::Silent(topic), State::Starved);
                }
            }
        }
    }

    /// A topic that it has given up while it went on with others does not count.
    fn overdue(&self, wanted: &HashMap<Topic, f64>, now: f64) -> Option<(Topic, f64)> {
        let quiet = now - self.quiet_since();
        if quiet <= SHORT_SECONDS {
            return None;
        }
        self.topics.iter().find_map(|(topic, rhythm)| {
            let allowance = rhythm.allowance();
            let is_overdue = quiet > allowance
                && self.last_at - rhythm.last_at <= allowance
                && now - wanted_since(wanted, topic) > allowance;
            is_overdue.then(|| (topic.clone(), allowance))
        })
    }

    /// An input explains its silence if that stopped at about the same time, and either was steady
    /// or was the last of all its inputs.
    fn stopped_input(
        &self,
        peers: &[&Peer],
        flows: &HashMap<Topic, Flow>,
        allowance: f64,
        now: f64,
    ) -> Option<Input> {
        let subscribers = peers.iter().filter(|it| it.role == Role::Subscriber);
        let received = subscribers.flat_map(|it| &it.traffic.by_topic);
        let mut inputs = Vec::from_iter(received.filter_map(|(it, _)| flows.get_key_value(it)));
        inputs.sort_by(|a, b| b.1.rhythm.last_at.total_cmp(&a.1.rhythm.last_at));
        inputs.retain(|(topic, _)| !self.topics.contains_key(*topic));
        let same_time =
            self.last_at - allowance - SHORT_SECONDS..=self.quiet_since() + allowance / 2.0;
        let (_, (topic, flow)) = inputs.into_iter().enumerate().find(|(place, (_, flow))| {
            let rhythm = &flow.rhythm;
            let has_stopped = now - rhythm.last_at > STOPPED_SHARE * rhythm.stale_after();
            same_time.contains(&rhythm.last_at) && (*place == 0 || has_stopped)
        })?;
        Some(Input {
            topic: topic.clone(),
            last_at: flow.rhythm.last_at,
            sender: flow.sender,
        })
    }

    fn quiet_since(&self) -> f64 {
        self.last_at.max(self.excused_until)
    }

    fn latest_topic(&self) -> Option<Topic> {
        let topics = self.topics.iter();
        let (topic, _) = topics.max_by(|a, b| a.1.last_at.total_cmp(&b.1.last_at))?;
        Some(topic.clone())
    }
}

/// It is infinite for a topic that nobody wants.
fn wanted_since(wanted: &HashMap<Topic, f64>, topic: &Topic) -> f64 {
    let bytes = topic.as_bytes();
    let since = (0..=bytes.len()).filter_map(|length| wanted.get(&bytes[..length]));
    since.copied().fold(f64::INFINITY, f64::min)
}
