//! The graph of an exchange: a run's components, the topics, and the queues that get them.

use std::collections::BTreeMap;

use mads_core::topic::Topic;

use super::{Edge, Graph, Kind, Link, MAX_AGENTS, MAX_EDGES, Node, Origin};
use crate::gui::model::sources::{OpenSource, Sources};

const MAX_TOPICS: usize = 60;

impl Graph {
    /// A filter keeps the nodes that match, and their neighbours.
    pub fn of_exchange(source: &OpenSource, sources: &Sources, filter: &str) -> Self {
        let filter = filter.trim().to_lowercase();
        let fits = |name: &str| filter.is_empty() || name.to_lowercase().contains(&filter);
        let server = source
            .survey()
            .and_then(|it| it.as_ref().ok())
            .zip(source.bound());
        let senders_of = |topic: &Topic| {
            let senders = sources
                .run_of(source)
                .and_then(|it| it.run.senders().get(topic));
            senders.into_iter().flatten().map(String::as_str)
        };
        let queues_of = |topic: &Topic| {
            let routes = server.and_then(|(topology, bound)| {
                topology.routes(&bound.exchange.name, topic.as_bytes()).ok()
            });
            routes.map(|routes| Vec::from_iter(routes.iter().map(|it| it.queue.name.as_str())))
        };
        let mut builder = Builder::default();
        let mut topics = sources
            .history
            .source(&source.id)
            .into_iter()
            .flat_map(|it| it.topics())
            .map(|(topic, _)| topic)
            // A run's `Start` went to another exchange.
            .filter(|topic| topic.as_bytes() != b"Start" || sources.is_management(source));
        let mut shown: usize = 0;
        while shown < MAX_TOPICS
            && let Some(topic) = topics.next()
        {
            let name = topic.to_string();
            let queues = queues_of(topic);
            let is_wanted = |other: &&str| fits(&name) || fits(other);
            let senders = Vec::from_iter(senders_of(topic).filter(is_wanted));
            let readers = Vec::from_iter(queues.iter().flatten().copied().filter(is_wanted));
            if fits(&name) || !senders.is_empty() || !readers.is_empty() {
                shown += 1;
                // If the queues cannot be seen, nothing says that it is unread.
                let is_read = queues.as_ref().is_none_or(|it| !it.is_empty()) || source.has_ended();
                builder.add_topic(name, is_read, &senders, &readers);
            }
        }
        builder.graph.left_out += topics.count();
        let bound =
            server.and_then(|(topology, bound)| topology.queues_of(&bound.exchange.name).ok());
        for (queue, _) in bound
            .iter()
            .flatten()
            .filter(|(queue, _)| fits(&queue.name))
        {
            builder.place_of(&queue.name, Kind::Queue);
        }
        builder.graph
    }
}

#[derive(Default)]
struct Builder<'a> {
    graph: Graph,
    /// By whether it is a queue, and by name. One that did not fit has none.
    places: BTreeMap<(bool, &'a str), Option<usize>>,
}

impl<'a> Builder<'a> {
    fn add_topic(&mut self, name: String, is_read: bool, senders: &[&'a str], queues: &[&'a str]) {
        let topic = self.graph.nodes.len();
        let origin = Origin::Declared;
        self.graph
            .nodes
            .push(Node::new(name, Kind::Topic { origin, is_read }));
        for (names, kind) in [(senders, Kind::Component), (queues, Kind::Queue)] {
            for name in names {
                let Some(other) = self.place_of(name, kind) else {
                    continue;
                };
                let (from, to) = if kind == Kind::Queue {
                    (topic, other)
                } else {
                    (other, topic)
                };
                if self.graph.edges.len() < MAX_EDGES {
                    self.graph.edges.push(Edge {
                        from,
                        to,
                        link: Link::Plain,
                    })
                } else {
                    self.graph.left_out += 1
                }
            }
        }
    }

    fn place_of(&mut self, name: &'a str, kind: Kind) -> Option<usize> {
        let has_room = self.places.len() < MAX_AGENTS;
        let graph = &mut self.graph;
        *self
            .places
            .entry((kind == Kind::Queue, name))
            .or_insert_with(|| {
                graph.left_out += usize::from(!has_room);
                has_room.then(|| {
                    graph.nodes.push(Node::new(name, kind));
                    graph.nodes.len() - 1
                })
            })
    }
}
