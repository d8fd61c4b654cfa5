//! What a line from one node to another would do to the file.

use mads_core::settings::{Draft, Edit, toml_string};
use mads_core::text::{excerpt, list};

use super::super::selection::Selection;
use super::graph::{Edge, Graph, Link, Node, Origin};

pub struct Joining {
    pub sentence: String,
    /// There is none if the line cannot be made.
    pub edit: Option<Edit>,
    /// The agent whose section changes.
    pub agent: String,
    /// The topic that the line would start from, if that is drawn.
    pub via: Option<usize>,
    /// The lines that would come with it by accident.
    pub strays: Vec<Edge>,
}

impl Joining {
    /// Two topics cannot be joined, and nor can a node with itself.
    pub fn of(graph: &Graph, draft: &Draft, from: usize, to: usize) -> Option<Self> {
        let start = &graph.nodes[from];
        let end = &graph.nodes[to];
        if from == to {
            None
        } else if end.is_agent() {
            Self::subscribing(graph, draft, start, to)
        } else if start.is_agent() {
            Self::publishing(draft, &start.name, end)
        } else {
            None
        }
    }

    fn subscribing(graph: &Graph, draft: &Draft, start: &Node, to: usize) -> Option<Self> {
        let receiver = draft.routing().agent(&graph.nodes[to].name)?;
        let mut topic = start.name.as_str();
        if start.is_agent() {
            topic = draft
                .routing()
                .agent(topic)?
                .publishes
                .as_deref()
                .unwrap_or(topic);
        }
        let who = excerpt(&receiver.name, 40);
        let what = excerpt(topic, 40);
        let refusal = |sentence: String| Some(Self::new(sentence, None, &receiver.name));
        if receiver.subscribes_to(topic)
            && (start.is_topic() || draft.routing().agent(&start.name)?.publishes.is_some())
        {
            return refusal(format!("{who} subscribes to {what} already."));
        }
        if receiver.receives_everything() {
            return refusal(format!(
                "{who} takes everything, so it gets {what} already."
            ));
        }
        if receiver.publishes.as_deref() == Some(topic) {
            return refusal(format!("{who} would receive its own messages."));
        }
        let edit = if start.is_agent() {
            Edit::Fix(draft.joining(&start.name, &receiver.name)?)
        } else {
            Edit::PushItem(
                vec![receiver.name.clone(), "sub_topic".to_owned()],
                toml_string(topic, None),
            )
        };
        let mut joining = Self::new(
            format!("{who} will receive {what}."),
            Some(edit),
            &receiver.name,
        );
        joining.via = graph.find(&Selection::Topic(topic.to_owned()));
        for (from, node) in graph.nodes.iter().enumerate() {
            if node.origin().is_some_and(|it| it != Origin::Missing)
                && node.name != topic
                && node.name.starts_with(topic)
                && !receiver.receives(node.name.as_bytes())
            {
                joining.strays.push(Edge {
                    from,
                    to,
                    link: Link::Accidental,
                });
            }
        }
        if !joining.strays.is_empty() {
            let names = list(
                joining.strays.iter().map(|it| &graph.nodes[it.from].name),
                3,
            );
            joining.sentence = format!(
                "{who} will receive {what}, and also {names}, which begins alike. You can mend that next."
            );
        }
        Some(joining)
    }

    fn publishing(draft: &Draft, agent: &str, topic: &Node) -> Option<Self> {
        let who = excerpt(agent, 40);
        let what = excerpt(&topic.name, 40);
        let refusal = |sentence: String| Some(Self::new(sentence, None, agent));
        let sentence = match draft.routing().agent(agent)?.publishes.as_deref() {
            Some(own) if own == topic.name => {
                return refusal(format!("{who} publishes on {what} already."));
            }
            _ if topic.origin() == Some(Origin::Reserved) => {
                return refusal(format!("{what} is MADS's own topic."));
            }
            _ if topic.name.contains(['+', '#']) => {
                return refusal(format!("{what} is a pattern, and not a topic's name."));
            }
            Some(own) => format!(
                "{who} will publish on {what}, instead of {}.",
                excerpt(own, 40)
            ),
            None => format!("{who} will publish on {what}."),
        };
        Some(Self::new(
            sentence,
            Some(Edit::Fix(draft.publishing(agent, &topic.name)?)),
            agent,
        ))
    }

    fn new(sentence: String, edit: Option<Edit>, agent: &str) -> Self {
        Self {
            sentence,
            edit,
            agent: agent.to_owned(),
            via: None,
            strays: Vec::new(),
        }
    }
}
