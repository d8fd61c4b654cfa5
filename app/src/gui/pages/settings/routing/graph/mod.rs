//! The network as a graph of agents and topics: what is declared, beside what is observed.

mod exchange;
pub mod export;
mod layout;

use std::collections::{BTreeMap, BTreeSet};

use eframe::egui::{Vec2, vec2};
pub use layout::Layout;
use mads_core::settings::{Agent, Routing};
use mads_core::text::excerpt;
use mads_core::topic::{is_reserved, reserved};

/// Past this a drawing cannot be read, and its layout is slow. A filter shows the rest.
const MAX_AGENTS: usize = 120;

const MAX_UNDECLARED_TOPICS: usize = 40;

const MAX_EDGES: usize = 600;

const LABEL_CHARS: usize = 24;

#[derive(Debug, Default, PartialEq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Agents that receive every topic. An edge from each would hide all the others.
    pub catch_alls: Vec<String>,
    /// Agents, topics and edges that did not fit.
    pub left_out: usize,
}

#[derive(Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Agent {
        receives_everything: bool,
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
}

/// From an agent to its topic, or from a topic to an agent that receives it.
#[derive(Debug, PartialEq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// The agent asked for another topic, whose name this one begins with.
    pub is_accidental: bool,
}

impl Node {
    pub fn label(&self) -> String {
        // The keys of an exchange are long, and differ at their ends.
        excerpt(
            &self.name,
            if self.is_topic() && self.name.contains('.') {
                2 * LABEL_CHARS
            } else {
                LABEL_CHARS
            },
        )
    }

    pub fn is_agent(&self) -> bool {
        matches!(self.kind, Kind::Agent { .. })
    }

    pub fn is_topic(&self) -> bool {
        matches!(self.kind, Kind::Topic { .. })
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
        let has_short_notes = matches!(
            self.kind,
            Kind::Agent {
                receives_everything: false
            }
        );
        let for_notes: f32 = if has_short_notes { 112.0 } else { 120.0 };
        let for_label = self.label().chars().count() as f32 * 7.8 + 26.0;
        vec2(for_label.max(for_notes), 40.0)
    }
}

impl Graph {
    /// `live` are the topics seen. A filter keeps the nodes that match, and their neighbours.
    pub fn of(routing: &Routing, live: &[String], filter: &str) -> Self {
        let filter = filter.trim().to_lowercase();
        let fits = |name: &str| filter.is_empty() || name.to_lowercase().contains(&filter);
        let declared: BTreeSet<&str> = routing.topics().collect();
        let seen: BTreeSet<&str> = live.iter().map(String::as_str).collect();
        let fitting: Vec<&str> = declared
            .iter()
            .copied()
            .filter(|name| fits(name))
            .take(MAX_AGENTS)
            .collect();
        let is_shown = |agent: &&Agent| {
            fits(&agent.name)
                || agent.publishes.as_deref().is_some_and(fits)
                || fitting.iter().any(|topic| asks_for(agent, topic))
        };
        let mut agents: Vec<&Agent> = routing.agents.iter().filter(is_shown).collect();
        let mut left_out = agents.split_off(agents.len().min(MAX_AGENTS)).len();

        let is_asked_for = |topic: &str| agents.iter().any(|agent| asks_for(agent, topic));
        let mut topics: BTreeMap<&str, Origin> = BTreeMap::new();
        let own_topics = agents.iter().filter_map(|agent| {
            let topic = agent.publishes.as_deref()?;
            // A sink has a topic only because every section has one by default.
            let is_sink = !agent.subscriptions.is_empty()
                && !agent.declares_topic
                && !seen.contains(topic)
                && !is_asked_for(topic);
            (!is_sink).then_some(topic)
        });
        let wanted = declared
            .iter()
            .copied()
            .filter(|topic| is_asked_for(topic))
            .take(MAX_AGENTS);
        topics.extend(
            own_topics
                .chain(wanted)
                .map(|topic| (topic, Origin::Declared)),
        );
        for topic in reserved().filter(|topic| is_asked_for(topic)) {
            topics.entry(topic).or_insert(Origin::Reserved);
        }
        let mut undeclared = seen
            .iter()
            .copied()
            .filter(|name| !declared.contains(name) && !is_reserved(name) && fits(name));
        topics.extend(
            undeclared
                .by_ref()
                .take(MAX_UNDECLARED_TOPICS)
                .map(|topic| (topic, Origin::Undeclared)),
        );
        left_out += undeclared.count();

        let mut graph = Self {
            catch_alls: routing
                .agents
                .iter()
                .filter(|agent| agent.receives_everything())
                .map(|agent| agent.name.clone())
                .collect(),
            left_out,
            ..Self::default()
        };
        for agent in &agents {
            let kind = Kind::Agent {
                receives_everything: agent.receives_everything(),
            };
            graph.nodes.push(Node {
                name: agent.name.clone(),
                kind,
            });
        }
        for (topic, origin) in topics {
            let is_read = routing.agents.iter().any(|agent| asks_for(agent, topic));
            graph.nodes.push(Node {
                name: topic.to_owned(),
                kind: Kind::Topic { origin, is_read },
            });
            graph.connect_last(&agents, |name| {
                declared.contains(name) || seen.contains(name)
            });
        }
        graph.left_out += graph
            .edges
            .split_off(graph.edges.len().min(MAX_EDGES))
            .len();
        graph
    }

    /// Adds the edges of the topic that was added last.
    fn connect_last(&mut self, agents: &[&Agent], is_topic: impl Fn(&str) -> bool) {
        let (at, topic) = (
            self.nodes.len() - 1,
            self.nodes.last().map_or("", |node| &node.name),
        );
        for (index, agent) in agents.iter().enumerate() {
            if agent.publishes.as_deref() == Some(topic) {
                self.edges.push(Edge {
                    from: index,
                    to: at,
                    is_accidental: false,
                });
            }
            if asks_for(agent, topic) {
                let mut asked = agent
                    .subscriptions
                    .iter()
                    .map(|subscription| subscription.text());
                let is_accidental = asked.any(|name| {
                    name != topic && is_topic(name) && agent.gets_by_accident(name, topic)
                });
                self.edges.push(Edge {
                    from: at,
                    to: index,
                    is_accidental,
                });
            }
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
}

fn asks_for(agent: &Agent, topic: &str) -> bool {
    agent
        .subscriptions
        .iter()
        .any(|subscription| !subscription.is_catch_all() && subscription.matches(topic.as_bytes()))
}

#[cfg(test)]
mod tests {
    use mads_core::settings::Settings;

    use super::*;

    pub(super) fn graph(text: &str, live: &[&str], filter: &str) -> Graph {
        let live: Vec<String> = live.iter().map(|&name| name.into()).collect();
        Graph::of(&Routing::of(&Settings::parse(text).unwrap()), &live, filter)
    }

    const RIG: &str =
        "[oven]\n[oven2]\n[fan]\n[plot]\nsub_topic = ['oven']\n[logger]\nsub_topic = ['']\n";

    #[test]
    fn a_catch_all_has_a_box_but_no_lines_and_the_default_topics_of_sinks_stay_out() {
        let graph = graph(RIG, &["oven", "stray", "agent_event"], "");
        let name = |index: usize| &graph.nodes[index].name;
        let edges: Vec<_> = graph
            .edges
            .iter()
            .map(|e| {
                format!(
                    "{}{}{}",
                    name(e.from),
                    if e.is_accidental { "~" } else { ">" },
                    name(e.to)
                )
            })
            .collect();
        assert_eq!(
            edges,
            [
                "fan>fan",
                "oven>oven",
                "oven>plot",
                "oven2>oven2",
                "oven2~plot"
            ]
        );
        assert_eq!(
            (graph.nodes.len(), graph.catch_alls),
            (9, vec!["logger".to_owned()])
        );
        assert_eq!(
            graph.nodes[8].kind,
            Kind::Topic {
                origin: Origin::Undeclared,
                is_read: false
            }
        );
    }

    #[test]
    fn a_filter_keeps_the_neighbours() {
        let names: Vec<_> = graph(RIG, &[], "OVEN2")
            .nodes
            .into_iter()
            .map(|node| node.name)
            .collect();
        assert_eq!(names, ["oven2", "plot", "oven", "oven2"]);
    }
}
