//! What is observed of each node of the graph.

use mads_core::health::{AgentState, problem_of_queue};
use mads_core::text;

use super::RoutingInputs;
use super::graph::{Graph, Kind, Node, Origin};
use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::sources::{OpenSource, Sources};

/// A topic that has had no message for this long is called silent.
const SILENCE_SECONDS: f64 = 30.0;

#[derive(Default)]
pub struct Status {
    /// A few words under the node's name.
    pub note: String,
    /// Only a fault has a colour.
    pub tone: Option<Tone>,
    /// For an agent that is known not to run: nothing flows into it.
    pub is_down: bool,
    /// Messages per second, for a topic that is not silent.
    pub rate: Option<f64>,
    pub is_flowing: bool,
}

pub fn of_nodes(graph: &Graph, inputs: RoutingInputs<'_>) -> Vec<Status> {
    let status = |node: &Node| match node.kind {
        Kind::Agent {
            receives_everything,
        } => of_agent(&node.name, receives_everything, inputs),
        Kind::Topic { origin, is_read } => of_topic(&node.name, origin, is_read, graph, inputs),
        Kind::Component | Kind::Queue => Status::default(),
    };
    graph.nodes.iter().map(status).collect()
}

pub fn of_exchange(graph: &Graph, source: &OpenSource, sources: &Sources) -> Vec<Status> {
    let noted = |note: &str, tone: Option<Tone>| Status {
        note: note.to_owned(),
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
            noted("failed", Some(Tone::Error))
        }
        Kind::Component if holding_up.contains(&node.name.as_str()) => {
            noted("holds it up", Some(Tone::Warning))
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
                &words([
                    (!waiting.is_empty(), &waiting),
                    (queue.consumers == Some(0), "unread"),
                ]),
                problem_of_queue(queue).map(|_| Tone::Warning),
            )
        }
        Kind::Topic { is_read, .. } => {
            let held = sources
                .history
                .source(&source.id)
                .and_then(|it| it.topic(&node.name.as_str().into()));
            let rate = held
                .filter(|_| source.is_live())
                .map(|it| it.rates(sources.history.counted_until(sources.now)).0)
                .filter(|rate| *rate > 0.0);
            // It is the sum for all its senders, so it is not written on their lines.
            let pace = rate.map(format::rate).unwrap_or_default();
            Status {
                is_flowing: rate.is_some(),
                ..noted(
                    &words([(rate.is_some(), &pace), (!is_read, "no queue")]),
                    None,
                )
            }
        }
        _ => Status::default(),
    };
    graph.nodes.iter().map(status).collect()
}

fn of_agent(name: &str, receives_everything: bool, inputs: RoutingInputs<'_>) -> Status {
    let RoutingInputs { broker, draft, .. } = inputs;
    let states = broker
        .status
        .agents
        .iter()
        .filter(|it| it.name == name && !broker.is_stale())
        .map(|it| it.state);
    let state = states
        .clone()
        .find(|it| *it == AgentState::Lost)
        .or(states.clone().find(|it| *it == AgentState::Running))
        .or(states.clone().next());
    let lacks_publisher = draft.findings().iter().any(|it| {
        it.code == "no-publisher" && it.path.first().is_some_and(|section| section == name)
    });
    let misses_topic = broker
        .status
        .problems
        .iter()
        .any(|it| it.code == "near-miss" && it.agent.as_deref() == Some(name));
    let is_unfed = lacks_publisher || misses_topic;
    let word = state.map(|it| it.to_string()).unwrap_or_default();
    Status {
        note: words([
            (state.is_some(), &word),
            (is_unfed, "not fed"),
            (receives_everything, "gets all"),
        ]),
        tone: if state == Some(AgentState::Lost) {
            Some(Tone::Error)
        } else {
            is_unfed.then_some(Tone::Warning)
        },
        is_down: state.is_some() && states.clone().all(|it| it != AgentState::Running),
        rate: None,
        is_flowing: false,
    }
}

fn of_topic(
    name: &str,
    origin: Origin,
    is_read: bool,
    graph: &Graph,
    inputs: RoutingInputs<'_>,
) -> Status {
    let sources = inputs.sources;
    let held = sources
        .first()
        .and_then(|first| sources.history.source(&first.id)?.topic(&name.into()));
    let rate = held
        .filter(|it| sources.now - it.last_at() < SILENCE_SECONDS)
        .map(|it| it.rates(sources.history.counted_until(sources.now)).0);
    let is_silent = rate.is_none() && origin != Origin::Reserved;
    let is_unread = !is_read && graph.catch_alls.is_empty();
    let note = words([
        (origin == Origin::Reserved, "reserved"),
        (origin == Origin::Undeclared, "undeclared"),
        (is_silent, "silent"),
        (is_unread, "unread"),
        (
            !is_read && !is_unread && origin == Origin::Declared,
            "catch-all only",
        ),
    ]);
    // A topic that has never flowed is not a fault: its agent may just not be in use.
    Status {
        note,
        tone: (is_silent && held.is_some()).then_some(Tone::Warning),
        is_down: false,
        rate,
        is_flowing: rate.is_some(),
    }
}

fn words<const N: usize>(remarks: [(bool, &str); N]) -> String {
    Vec::from_iter(
        remarks
            .into_iter()
            .filter_map(|(holds, word)| holds.then_some(word)),
    )
    .join(", ")
}

impl Status {
    pub fn spoken(&self) -> String {
        let parts = self
            .rate
            .map(format::rate)
            .into_iter()
            .chain((!self.note.is_empty()).then(|| self.note.clone()));
        parts.map(|part| format!(", {part}")).collect()
    }
}
