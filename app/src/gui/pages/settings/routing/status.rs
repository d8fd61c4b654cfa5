//! What is observed of each node of the graph.

use std::collections::{BTreeSet, HashMap, HashSet};

use mads_core::health::{AgentState, AgentStatus, problem_of_queue, receivers_of};
use mads_core::text;

use super::graph::{Graph, Kind, NOTE_CHAR_WIDTH, Node, Origin};
use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::problems::{ProblemsModel, word_for};
use crate::gui::model::session::Session;
use crate::gui::model::sources::{OpenSource, Sources};

/// A topic that has had no message for this long is called silent.
const SILENCE_SECONDS: f64 = 30.0;

#[derive(Default)]
pub struct Status {
    /// A few words under the node's name, those that matter most last.
    remarks: Vec<String>,
    /// Only a fault has a colour.
    pub tone: Option<Tone>,
    /// For an agent that is known not to run: nothing flows into it.
    pub is_down: bool,
    /// Messages per second, for a topic that is not silent.
    pub rate: Option<f64>,
    pub is_flowing: bool,
    /// For a topic that flows, the agents that get it now, where the broker tells.
    pub receivers: Option<BTreeSet<String>>,
}

pub fn of_nodes(graph: &Graph, session: &Session) -> Vec<Status> {
    let Session {
        broker,
        problems,
        settings,
        sources,
        ..
    } = session;
    let mut rows: HashMap<&str, Vec<&AgentStatus>> = HashMap::new();
    if !broker.is_stale() {
        for agent in broker.status.agents.iter() {
            rows.entry(&agent.name).or_default().push(agent);
        }
    }
    // A subscription with no publisher is a fault only if it looks like a slip.
    let slips = settings
        .draft
        .findings()
        .iter()
        .filter(|it| it.topic.is_some());
    let missing: HashSet<&str> = slips
        .filter_map(|it| Some(it.path.first()?.as_str()))
        .collect();
    let status = |node: &Node| match node.kind {
        Kind::Agent {
            lacks_publisher, ..
        } => {
            let agents = rows.get(node.name.as_str()).map_or(&[][..], Vec::as_slice);
            of_agent(
                node,
                agents,
                lacks_publisher,
                missing.contains(node.name.as_str()),
                problems,
            )
        }
        Kind::Topic { origin, .. } => of_topic(node, origin, broker, sources),
        Kind::Component | Kind::Queue => Status::default(),
    };
    graph.nodes.iter().map(status).collect()
}

pub fn of_exchange(graph: &Graph, source: &OpenSource, sources: &Sources) -> Vec<Status> {
    let noted = |remarks: &[&str], tone: Option<Tone>| Status {
        remarks: said(remarks),
        tone,
        ..Status::default()
    };
    let run = sources.run_of(source);
    let holding_up = Vec::from_iter(
        run.iter()
            .filter(|it| it.run.is_held_up(it.now))
            .flat_map(|it| it.run.awaited()),
    );
    let status = |node: &Node| match node.kind {
        Kind::Component
            if run
                .and_then(|it| it.run.failure.as_ref())
                .is_some_and(|it| it.is_of(&node.name)) =>
        {
            noted(&["failed"], Some(Tone::Error))
        }
        Kind::Component if holding_up.contains(&node.name.as_str()) => {
            noted(&["holds it up"], Some(Tone::Warning))
        }
        Kind::Queue
            if let Some(Ok(topology)) = source.survey()
                && let Some(queue) = topology.queue(&node.name) =>
        {
            let held = if queue.is_stream { "kept" } else { "waiting" };
            let waiting = queue
                .messages
                .map(|it| format!("{} {held}", text::count(it)))
                .unwrap_or_default();
            noted(
                &[&waiting, word_if(queue.consumers == Some(0), "unread")],
                problem_of_queue(queue).map(|_| Tone::Warning),
            )
        }
        Kind::Topic { is_read, .. } => {
            let held = sources
                .history
                .source(&source.id)
                .and_then(|it| it.topic(&node.name.as_str().into()));
            let rate = held
                .map(|it| it.rates(sources.history.counted_until(sources.now)).0)
                .filter(|rate| source.is_live() && *rate > 0.0);
            // It is the sum for all its senders, so it is not written on their lines.
            let pace = rate.map(format::rate).unwrap_or_default();
            Status {
                is_flowing: rate.is_some(),
                ..noted(&[&pace, word_if(!is_read, "no queue")], None)
            }
        }
        _ => Status::default(),
    };
    graph.nodes.iter().map(status).collect()
}

/// `agents` are its rows: one for each computer.
fn of_agent(
    node: &Node,
    agents: &[&AgentStatus],
    lacks_publisher: bool,
    has_slip: bool,
    problems: &ProblemsModel,
) -> Status {
    let is_any = |state: &AgentState| agents.iter().any(|it| it.state == *state);
    let state = [AgentState::Lost, AgentState::Running]
        .into_iter()
        .find(is_any)
        .or(agents.first().map(|it| it.state));
    let word = state.map(|it| it.to_string()).unwrap_or_default();
    let worst = agents
        .iter()
        .flat_map(|agent| problems.of_agent(agent).map(move |it| (it, *agent)));
    // The node's own remark says that nobody publishes its topic.
    let worst = worst
        .filter(|(it, _)| !lacks_publisher || it.code != "near-miss")
        .min_by_key(|(it, _)| it.severity);
    let trouble = worst.and_then(|(problem, agent)| word_for(problem, agent));
    Status {
        remarks: said(&[&word, &node.remark, trouble.unwrap_or_default()]),
        tone: match worst {
            _ if state == Some(AgentState::Lost) => Some(Tone::Error),
            Some((problem, _)) => Some(problem.severity.into()),
            None => has_slip.then_some(Tone::Warning),
        },
        is_down: state.is_some() && !is_any(&AgentState::Running),
        ..Status::default()
    }
}

fn of_topic(node: &Node, origin: Origin, broker: &BrokerModel, sources: &Sources) -> Status {
    let held = sources.first().and_then(|first| {
        sources
            .history
            .source(&first.id)?
            .topic(&node.name.as_str().into())
    });
    let rate = held
        .filter(|it| sources.now - it.last_at() < SILENCE_SECONDS)
        .map(|it| it.rates(sources.history.counted_until(sources.now)).0);
    let is_silent = rate.is_none() && matches!(origin, Origin::Declared | Origin::Undeclared);
    // A topic that has never flowed is not a fault: its agent may just not be in use.
    let is_fault = is_silent && held.is_some();
    let mut receivers = None;
    if rate.is_some() && broker.rights.observe {
        let seen = broker.observation();
        let mut names = receivers_of(node.name.as_bytes(), seen);
        names.retain(|name| seen.agents.iter().any(|it| it.name == *name));
        receivers = Some(names);
    }
    // The node's own remark is from the file, which a running agent may not have read yet.
    let is_still_read = node.remark == "unread" && receivers.iter().any(|it| !it.is_empty());
    Status {
        remarks: said(&[
            word_if(origin == Origin::Reserved, "reserved"),
            word_if(origin == Origin::Undeclared, "undeclared"),
            word_if(is_silent, "silent"),
            if is_still_read {
                "still read"
            } else {
                &node.remark
            },
        ]),
        tone: is_fault.then_some(Tone::Warning),
        is_down: false,
        rate,
        is_flowing: rate.is_some(),
        receivers,
    }
}

fn word_if(holds: bool, word: &str) -> &str {
    if holds { word } else { "" }
}

fn said(remarks: &[&str]) -> Vec<String> {
    remarks
        .iter()
        .filter(|it| !it.is_empty())
        .map(|&it| it.to_owned())
        .collect()
}

impl Status {
    /// Whether this topic's messages go along a line to that node.
    pub fn flows_to(&self, node: &Node, status: &Status) -> bool {
        let is_left_out =
            node.is_agent() && self.receivers.iter().any(|it| !it.contains(&node.name));
        self.is_flowing && !status.is_down && !is_left_out
    }

    pub fn note(&self) -> String {
        self.remarks.join(", ")
    }

    /// As much of the note as fits that width. A colour never comes without its word.
    pub fn note_within(&self, width: f32) -> String {
        let fits = |note: &String| note.chars().count() as f32 * NOTE_CHAR_WIDTH <= width;
        let whole = self.note();
        if fits(&whole) {
            return whole;
        }
        let is_alarming = |remark: &&String| match self.tone {
            Some(Tone::Error) => true,
            Some(_) => *remark == "silent",
            None => false,
        };
        let chosen = self
            .remarks
            .iter()
            .find(is_alarming)
            .or(self.remarks.last());
        chosen.cloned().unwrap_or_default()
    }

    pub fn spoken(&self) -> String {
        let rate = self.rate.map(format::rate);
        rate.iter()
            .chain(&self.remarks)
            .map(|part| format!(", {part}"))
            .collect()
    }
}
