//! The network as a graph of agents and topics: what is declared, beside what is observed.

mod exchange;
pub mod export;
mod file;
mod layout;
mod placing;

use std::collections::BTreeMap;

use eframe::egui::{Vec2, vec2};
pub use file::Scope;
pub use layout::{Curve, Layout};
use mads_core::text::excerpt;

use super::super::selection::{Line, Selection};

/// Past this a drawing cannot be read, and its layout is slow. A search shows the rest.
pub const MAX_AGENTS: usize = 120;

const MAX_EDGES: usize = 600;

const LABEL_CHARS: usize = 24;

/// Below this zoom a note could not be read, so it is hidden.
pub const NOTES_ZOOM: f32 = 0.66;

/// About how wide a character of a node's note is.
pub const NOTE_CHAR_WIDTH: f32 = 5.1;

#[derive(Debug, Default, PartialEq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Agents that receive every topic. An edge from each would hide all the others.
    pub catch_alls: Vec<String>,
    /// Agents, topics and edges that did not fit.
    pub left_out: usize,
    /// Where MADS's own editor has placed agents, if that is to be followed.
    pub positions: BTreeMap<String, [f32; 2]>,
}

#[derive(Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub kind: Kind,
    /// What the file alone says about it, if anything.
    pub remark: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Agent {
        receives_everything: bool,
        /// One of its subscriptions matches no topic.
        lacks_publisher: bool,
    },
    /// A process of a simulation run.
    Component,
    Queue,
    /// `is_read`: somebody asks for it, other than by asking for everything.
    Topic {
        origin: Origin,
        is_read: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Declared,
    /// In the traffic, but no section publishes it.
    Undeclared,
    /// One of MADS's own.
    Reserved,
    /// A subscription that matches no topic.
    Missing,
}

/// From an agent to its topic, or from a topic to an agent that receives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Plain,
    /// The agent asked for another topic, whose name this one begins with.
    Accidental,
    /// The agent asked for everything.
    CatchAll,
}

impl Node {
    fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            remark: String::new(),
        }
    }

    pub fn label(&self) -> String {
        // The keys of an exchange are long, and differ at their ends.
        let is_key = self.is_topic() && self.name.contains('.');
        excerpt(
            &self.name,
            if is_key { 2 * LABEL_CHARS } else { LABEL_CHARS },
        )
    }

    pub fn is_agent(&self) -> bool {
        matches!(self.kind, Kind::Agent { .. })
    }

    pub fn is_topic(&self) -> bool {
        self.origin().is_some()
    }

    /// Only a topic has one.
    pub fn origin(&self) -> Option<Origin> {
        match self.kind {
            Kind::Topic { origin, .. } => Some(origin),
            _ => None,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Agent { .. } => "agent",
            Kind::Component => "component",
            Kind::Queue => "queue",
            Kind::Topic { .. } => "topic",
        }
    }

    /// Room for the label and for a line of notes under it.
    pub fn size(&self) -> Vec2 {
        let for_label = self.label().chars().count() as f32 * 7.8 + 26.0;
        let for_remark = self.remark.chars().count() as f32 * NOTE_CHAR_WIDTH + 22.0;
        vec2(for_label.max(for_remark.min(190.0)).max(100.0), 40.0)
    }

    /// What a click on it selects.
    pub fn selection(&self) -> Selection {
        let name = self.name.clone();
        match self.kind {
            Kind::Agent { .. } => Selection::Section(name),
            Kind::Topic { .. } => Selection::Topic(name),
            Kind::Component | Kind::Queue => Selection::Peer(name),
        }
    }
}

impl Graph {
    /// The node that is selected, if it is drawn.
    pub fn find(&self, selection: &Selection) -> Option<usize> {
        self.nodes.iter().position(|node| match selection {
            Selection::Section(name) => node.is_agent() && node.name == *name,
            Selection::Topic(name) => node.is_topic() && node.name == *name,
            Selection::Peer(name) => !node.is_agent() && !node.is_topic() && node.name == *name,
            Selection::Line(_) | Selection::Nothing => false,
        })
    }

    /// The two nodes of a line, in the order of its edge.
    pub fn ends_of(&self, line: &Line) -> Option<(usize, usize)> {
        let topic = self.find(&Selection::Topic(line.topic.clone()))?;
        let agent = self.find(&Selection::Section(line.agent.clone()))?;
        Some(if line.is_publishing {
            (agent, topic)
        } else {
            (topic, agent)
        })
    }

    pub fn line_of(&self, edge: &Edge) -> Line {
        let is_publishing = self.nodes[edge.to].is_topic();
        let agent = if is_publishing { edge.from } else { edge.to };
        Line {
            topic: self.nodes[self.topic_of(edge)].name.clone(),
            agent: self.nodes[agent].name.clone(),
            is_publishing,
        }
    }

    /// The topic that travels along an edge.
    pub fn topic_of(&self, edge: &Edge) -> usize {
        if self.nodes[edge.to].is_topic() {
            edge.to
        } else {
            edge.from
        }
    }

    /// The edges by which agents that take everything get a topic, or by which one gets each.
    pub fn catch_all_edges(&self, node: usize) -> Vec<Edge> {
        let takes_all = |node: &Node| {
            matches!(
                node.kind,
                Kind::Agent {
                    receives_everything: true,
                    ..
                }
            )
        };
        let flows = |node: &Node| node.origin().is_some_and(|it| it != Origin::Missing);
        let edge = |other: usize| {
            let (from, to) = if self.nodes[node].is_topic() {
                (node, other)
            } else {
                (other, node)
            };
            let is_drawn = || {
                self.edges
                    .iter()
                    .any(|it| (it.from, it.to) == (from, to) || (it.from, it.to) == (to, from))
            };
            (flows(&self.nodes[from]) && takes_all(&self.nodes[to]) && !is_drawn()).then_some(
                Edge {
                    from,
                    to,
                    link: Link::CatchAll,
                },
            )
        };
        (0..self.nodes.len()).filter_map(edge).collect()
    }
}
