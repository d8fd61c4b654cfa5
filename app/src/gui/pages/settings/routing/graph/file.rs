//! The graph of a settings file, with the topics that are in the traffic.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;

use mads_core::settings::{Agent, Routing};
use mads_core::text::{counted, excerpt, list};
use mads_core::topic::{Subscription, SubscriptionIndex, is_reserved, reserved};

use super::{Edge, Graph, Kind, Link, MAX_AGENTS, MAX_EDGES, Node, Origin};

const MAX_UNDECLARED_TOPICS: usize = 40;

/// Which part of a network is wanted.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// In lower case. It keeps the nodes that match, and their neighbours.
    pub filter: &'a str,
    /// The agents that match by one of their keys.
    pub found: &'a [String],
    /// The agent that must be drawn, even if not all can be.
    pub selected: Option<&'a str>,
}

impl Scope<'_> {
    fn fits(&self, name: &str) -> bool {
        self.filter.is_empty() || name.to_lowercase().contains(self.filter)
    }
}

struct Topics<'a> {
    declared: BTreeSet<&'a str>,
    live: BTreeSet<&'a str>,
}

impl<'a> Topics<'a> {
    fn has(&self, name: &str) -> bool {
        self.declared.contains(name) || self.live.contains(name)
    }

    fn has_any_for(&self, subscription: &Subscription) -> bool {
        let mut all =
            matching(&self.declared, subscription).chain(matching(&self.live, subscription));
        all.next().is_some() || reserved().any(|it| subscription.matches(it.as_bytes()))
    }

    /// The subscriptions of an agent that match nothing.
    fn missing_for(&self, agent: &'a Agent) -> BTreeSet<&'a str> {
        named(agent)
            .filter(|it| !self.has_any_for(it))
            .map(Subscription::text)
            .collect()
    }
}

impl Graph {
    /// `live` are the topics seen.
    pub fn of(routing: &Routing, live: &[String], scope: Scope<'_>) -> Self {
        let known = Topics {
            declared: routing.topics().collect(),
            live: live.iter().map(String::as_str).collect(),
        };
        let catch_alls = routing.agents.iter().filter(|it| it.receives_everything());
        let mut graph = Self {
            catch_alls: catch_alls.map(|agent| agent.name.clone()).collect(),
            ..Self::default()
        };
        let agents = graph.choose_agents(routing, &known, scope);
        let topics = graph.choose_topics(routing, &agents, &known, scope);
        graph
            .nodes
            .extend(agents.iter().map(|agent| agent_node(agent, &known)));
        let asked = SubscriptionIndex::new(routing.agents.iter().flat_map(named));
        for (topic, origin) in topics {
            let is_read = origin == Origin::Missing || asked.matches(topic.as_bytes());
            graph.connect(topic, origin, &agents, &known);
            let mut node = Node::new(topic, Kind::Topic { origin, is_read });
            node.remark = graph.remark_on_topic(origin, is_read);
            graph.nodes.push(node);
        }
        graph.left_out += graph.edges.len().saturating_sub(MAX_EDGES);
        graph.edges.truncate(MAX_EDGES);
        graph
    }

    fn choose_agents<'a>(
        &mut self,
        routing: &'a Routing,
        known: &Topics<'_>,
        scope: Scope<'_>,
    ) -> Vec<&'a Agent> {
        let mut agents = Vec::from_iter(&routing.agents);
        if !scope.filter.is_empty() {
            let found = HashSet::<&String>::from_iter(scope.found);
            let fitting = Vec::from_iter(
                known
                    .declared
                    .iter()
                    .filter(|name| scope.fits(name))
                    .take(MAX_AGENTS),
            );
            agents.retain(|agent| {
                scope.fits(&agent.name)
                    || found.contains(&agent.name)
                    || agent.publishes.as_deref().is_some_and(|it| scope.fits(it))
                    || fitting.iter().any(|topic| agent.asks_for(topic))
            });
        }
        let selected = agents
            .iter()
            .position(|it| Some(it.name.as_str()) == scope.selected);
        let shown = agents
            .chunks(MAX_AGENTS)
            .nth(selected.unwrap_or(0) / MAX_AGENTS)
            .unwrap_or_default();
        self.left_out += agents.len() - shown.len();
        shown.to_vec()
    }

    fn choose_topics<'a>(
        &mut self,
        routing: &Routing,
        agents: &[&'a Agent],
        known: &Topics<'a>,
        scope: Scope<'_>,
    ) -> BTreeMap<&'a str, Origin> {
        let in_use = routing.topics_in_use();
        let subscriptions = || agents.iter().flat_map(|agent| named(agent));
        let mut topics = BTreeMap::new();
        for topic in agents.iter().filter_map(|agent| agent.publishes.as_deref()) {
            if in_use.contains(topic) || known.live.contains(topic) {
                topics.insert(topic, Origin::Declared);
            }
        }
        let mut add = |names: BTreeSet<&'a str>, origin: Origin, most: usize| {
            let mut new = names.into_iter().filter(|name| !topics.contains_key(name));
            let shown = Vec::from_iter(new.by_ref().take(most));
            self.left_out += new.count();
            topics.extend(shown.into_iter().map(|name| (name, origin)));
        };
        let asked_for =
            subscriptions().flat_map(|it| matching(&known.declared, it).take(MAX_EDGES));
        add(asked_for.collect(), Origin::Declared, MAX_AGENTS);
        let own = reserved().filter(|topic| subscriptions().any(|it| it.matches(topic.as_bytes())));
        add(own.collect(), Origin::Reserved, MAX_AGENTS);
        add(
            agents
                .iter()
                .flat_map(|agent| known.missing_for(agent))
                .collect(),
            Origin::Missing,
            MAX_AGENTS,
        );
        let undeclared = known.live.difference(&known.declared).copied();
        let undeclared = undeclared.filter(|name| !is_reserved(name) && scope.fits(name));
        add(
            undeclared.collect(),
            Origin::Undeclared,
            MAX_UNDECLARED_TOPICS,
        );
        topics
    }

    /// Adds the edges of the topic that is about to be added.
    fn connect(&mut self, topic: &str, origin: Origin, agents: &[&Agent], known: &Topics<'_>) {
        let at = self.nodes.len();
        for (index, agent) in agents.iter().enumerate() {
            if agent.publishes.as_deref() == Some(topic) {
                self.edges.push(Edge {
                    from: index,
                    to: at,
                    link: Link::Plain,
                });
            }
            let receives = match origin {
                Origin::Missing => named(agent).any(|it| it.text() == topic),
                _ => agent.asks_for(topic),
            };
            if receives {
                let link = match agent.mistakes_for(topic, |name| known.has(name)) {
                    Some(_) => Link::Accidental,
                    None => Link::Plain,
                };
                self.edges.push(Edge {
                    from: at,
                    to: index,
                    link,
                });
            }
        }
    }

    fn remark_on_topic(&self, origin: Origin, is_read: bool) -> String {
        match &self.catch_alls[..] {
            _ if origin == Origin::Missing => "no publisher".to_owned(),
            _ if is_read => String::new(),
            [] => "unread".to_owned(),
            _ if origin != Origin::Declared => String::new(),
            [only] => format!("only {} receives it", excerpt(only, 40)),
            several => format!("only {} receive it", list(several, 1)),
        }
    }
}

fn agent_node(agent: &Agent, known: &Topics<'_>) -> Node {
    let missing = known.missing_for(agent);
    let kind = Kind::Agent {
        receives_everything: agent.receives_everything(),
        lacks_publisher: !missing.is_empty(),
    };
    let mut node = Node::new(&agent.name, kind);
    node.remark = match missing.first() {
        Some(only) if missing.len() == 1 => format!("no publisher for \"{}\"", excerpt(only, 40)),
        Some(_) => format!("no publisher for {}", counted(missing.len(), "topic")),
        None if agent.receives_everything() => "gets all".to_owned(),
        None => String::new(),
    };
    node
}

/// Its subscriptions, but for those to everything.
fn named(agent: &Agent) -> impl Iterator<Item = &Subscription> {
    agent.subscriptions.iter().filter(|it| !it.is_catch_all())
}

fn matching<'a>(
    topics: &BTreeSet<&'a str>,
    subscription: &Subscription,
) -> impl Iterator<Item = &'a str> {
    let start = subscription.wire_prefix();
    let from_start = (Bound::Included(start), Bound::Unbounded);
    topics
        .range::<str, _>(from_start)
        .copied()
        .take_while(move |topic| topic.starts_with(start))
        .filter(move |topic| subscription.matches(topic.as_bytes()))
}

#[cfg(test)]
pub(super) mod tests {
    use mads_core::settings::Settings;

    use super::*;
    use crate::gui::pages::settings::selection::Selection;

    pub(in super::super) fn graph(text: &str, live: &[&str], filter: &str) -> Graph {
        let live: Vec<String> = live.iter().map(|&name| name.into()).collect();
        Graph::of(
            &Routing::of(&Settings::parse(text).unwrap()),
            &live,
            Scope {
                filter: &filter.to_lowercase(),
                ..Scope::default()
            },
        )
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
                    if e.link == Link::Accidental { "~" } else { ">" },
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
    fn a_subscription_with_no_publisher_is_drawn_and_named_beside_those_that_have_one() {
        let graph = graph(
            "[bus]\n[b]\nsub_topic = ['bus', 'htc', 'live/+', 'control']\n",
            &["live/1"],
            "",
        );
        let inputs = graph
            .edges
            .iter()
            .filter(|edge| edge.to == 1)
            .map(|edge| &graph.nodes[edge.from]);
        assert_eq!(
            Vec::from_iter(inputs.map(|node| (node.name.as_str(), node.origin().unwrap()))),
            [
                ("bus", Origin::Declared),
                ("control", Origin::Reserved),
                ("htc", Origin::Missing),
                ("live/1", Origin::Undeclared)
            ]
        );
        assert_eq!(graph.nodes[1].remark, "no publisher for \"htc\"");
    }

    #[test]
    fn of_a_thousand_agents_the_selected_one_is_drawn() {
        let text = String::from_iter((0..1000).map(|n| format!("[a{n:03}]\n")));
        let routing = Routing::of(&Settings::parse(text).unwrap());
        let graph = Graph::of(
            &routing,
            &[],
            Scope {
                selected: Some("a777"),
                ..Scope::default()
            },
        );
        assert!(graph.find(&Selection::Section("a777".into())).is_some());
        assert_eq!(graph.left_out, 1000 - MAX_AGENTS);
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
