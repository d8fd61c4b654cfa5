//! What is observed of each node of the graph.

use super::RoutingInputs;
use super::graph::{Graph, Kind, Node, Origin};
use crate::gui::kit::format;

/// A topic that has had no message for this long is called silent.
const SILENCE_SECONDS: f64 = 30.0;

#[derive(Default)]
pub struct Status {
    /// A few words under the node's name.
    pub note: String,
    pub is_odd: bool,
    /// Messages per second, for a topic that is not silent.
    pub rate: Option<f64>,
}

pub fn of_nodes(graph: &Graph, inputs: RoutingInputs<'_>) -> Vec<Status> {
    let connected = inputs.broker.status.agent_names();
    let history = &inputs.sources.history;
    let rate_of = |name: &str| {
        let topic = history
            .source(&inputs.sources.first()?.id)?
            .topic(&name.into())?;
        (inputs.sources.now - topic.last_at() < SILENCE_SECONDS)
            .then(|| topic.rates(inputs.sources.now).0)
    };
    let status = |node: &Node| {
        let (remarks, is_odd, rate) = match node.kind {
            Kind::Agent {
                receives_everything,
            } => (
                vec![
                    (connected.contains(&*node.name), "connected"),
                    (receives_everything, "gets all"),
                ],
                false,
                None,
            ),
            Kind::Topic { origin, is_read } => {
                let rate = rate_of(&node.name);
                let is_silent = rate.is_none() && origin != Origin::Reserved;
                let is_unread = !is_read && graph.catch_alls.is_empty();
                let remarks = vec![
                    (origin == Origin::Reserved, "reserved"),
                    (origin == Origin::Undeclared, "undeclared"),
                    (is_silent, "silent"),
                    (is_unread, "unread"),
                    (
                        !is_read && !is_unread && origin == Origin::Declared,
                        "catch-all only",
                    ),
                ];
                (
                    remarks,
                    is_silent || is_unread || origin == Origin::Undeclared,
                    rate,
                )
            }
        };
        let words: Vec<&str> = remarks
            .into_iter()
            .filter_map(|(holds, word)| holds.then_some(word))
            .collect();
        Status {
            note: words.join(", "),
            is_odd,
            rate,
        }
    };
    graph.nodes.iter().map(status).collect()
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
