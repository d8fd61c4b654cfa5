//! Topics arranged by the `/` and `.` in their names, filtered, sorted and folded.

use std::collections::{HashMap, HashSet};

use mads_core::store::SourceId;
use mads_core::topic::Topic;

/// Deeper levels of a name stay together.
const MAX_DEPTH: usize = 8;

/// What tells one node from all others, also after the tree has been made anew.
pub type Key = (SourceId, String);

#[derive(Default)]
pub struct Tree {
    /// Every node comes after its parent.
    pub nodes: Vec<Node>,
}

pub struct Node {
    /// The name up to here is empty for a source.
    pub key: Key,
    pub topic: Option<Topic>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Of the topics from here down.
    pub figures: Figures,
}

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub topics: usize,
    pub messages: u64,
    pub rate: f64,
    pub bandwidth: f64,
    /// The largest latest message.
    pub size: usize,
    pub last_at: f64,
}

pub struct Row {
    pub node: usize,
    pub depth: usize,
    /// Where, in the node's name, its label begins.
    pub label_start: usize,
    pub is_folder: bool,
}

/// How a tree is listed.
#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    pub filter: String,
    pub is_flat: bool,
    pub order: Order,
    pub is_reversed: bool,
    pub folded: HashSet<Key>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Name,
    Rate,
    Age,
    Bandwidth,
    Size,
    Messages,
}

impl Figures {
    fn join(self, other: Self) -> Self {
        Self {
            topics: self.topics + other.topics,
            messages: self.messages + other.messages,
            rate: self.rate + other.rate,
            bandwidth: self.bandwidth + other.bandwidth,
            size: self.size.max(other.size),
            last_at: self.last_at.max(other.last_at),
        }
    }

    /// The largest comes first.
    fn rank(&self, order: Order) -> f64 {
        match order {
            Order::Name => 0.0,
            Order::Rate => self.rate,
            Order::Age => self.last_at,
            Order::Bandwidth => self.bandwidth,
            Order::Size => self.size as f64,
            Order::Messages => self.messages as f64,
        }
    }
}

impl Tree {
    /// The topics come in order of name.
    pub fn add_source(&mut self, source: &SourceId, topics: Vec<Topic>) {
        let root = self.add_node((source.clone(), String::new()), None);
        let mut known: HashMap<String, usize> = HashMap::new();
        for topic in topics {
            let name = topic.label();
            let ends = name
                .match_indices(['/', '.'])
                .map(|(at, _)| at)
                .filter(|&at| at > 0 && at + 1 < name.len());
            let mut node = root;
            for end in ends.take(MAX_DEPTH).chain([name.len()]) {
                // Two topics can be written alike, where one is not UTF-8.
                let existing = known
                    .get(&name[..end])
                    .filter(|&&it| end < name.len() || self.nodes[it].topic.is_none());
                node = existing.copied().unwrap_or_else(|| {
                    let added = self.add_node((source.clone(), name[..end].to_owned()), Some(node));
                    known.insert(name[..end].to_owned(), added);
                    added
                });
            }
            self.nodes[node].topic = Some(topic);
        }
    }

    fn add_node(&mut self, key: Key, parent: Option<usize>) -> usize {
        let index = self.nodes.len();
        if let Some(parent) = parent {
            self.nodes[parent].children.push(index);
        }
        self.nodes.push(Node {
            key,
            topic: None,
            parent,
            children: Vec::new(),
            figures: Figures::default(),
        });
        index
    }

    /// Gives each topic its figures, and each node above it their sum.
    pub fn measure(&mut self, figures_of: impl Fn(&SourceId, &Topic) -> Figures) {
        for node in &mut self.nodes {
            node.figures = node
                .topic
                .as_ref()
                .map(|topic| figures_of(&node.key.0, topic))
                .unwrap_or_default();
        }
        for index in (0..self.nodes.len()).rev() {
            if let Some(parent) = self.nodes[index].parent {
                self.nodes[parent].figures =
                    self.nodes[parent].figures.join(self.nodes[index].figures);
            }
        }
    }

    pub fn rows(&self, listing: &Listing) -> Vec<Row> {
        let fits = listing.matcher();
        let is_match = |node: &Node| node.topic.is_some() && fits(&node.key.1);
        let matches: Vec<bool> = self.nodes.iter().map(is_match).collect();
        let mut is_shown = matches.clone();
        for index in (0..self.nodes.len()).rev() {
            if let Some(parent) = self.nodes[index].parent {
                is_shown[parent] |= is_shown[index];
            }
        }
        let roots: Vec<usize> = (0..self.nodes.len())
            .filter(|&index| self.nodes[index].parent.is_none())
            .collect();
        let mut lister = Lister {
            tree: self,
            listing,
            is_shown,
            rows: Vec::new(),
        };
        for &root in &roots {
            let depth = 1;
            lister.rows.push(Row {
                node: root,
                depth: 0,
                label_start: 0,
                is_folder: true,
            });
            if !listing.is_open(&self.nodes[root].key) {
                continue;
            } else if listing.is_flat {
                let topics = (root..self.nodes.len())
                    .filter(|&it| matches[it] && self.nodes[it].key.0 == self.nodes[root].key.0);
                let rows = lister.sorted(topics).into_iter().map(|node| Row {
                    node,
                    depth,
                    label_start: 0,
                    is_folder: false,
                });
                lister.rows.extend(rows);
            } else {
                lister.list_children(root, depth);
            }
        }
        lister.rows
    }
}

impl Listing {
    /// Whether a name has all the filter's words.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let words: Vec<String> = self
            .filter
            .split_whitespace()
            .map(str::to_lowercase)
            .collect();
        move |name| words.iter().all(|word| name.to_lowercase().contains(word))
    }

    /// A filter shows all that it finds.
    pub fn is_open(&self, key: &Key) -> bool {
        !self.filter.trim().is_empty() || !self.folded.contains(key)
    }
}

struct Lister<'a> {
    tree: &'a Tree,
    listing: &'a Listing,
    is_shown: Vec<bool>,
    rows: Vec<Row>,
}

impl Lister<'_> {
    fn list_children(&mut self, parent: usize, depth: usize) {
        let nodes = &self.tree.nodes;
        let label_start = Some(nodes[parent].key.1.len())
            .filter(|&it| it > 0)
            .map_or(0, |it| it + 1);
        for mut node in self.sorted(
            nodes[parent]
                .children
                .iter()
                .copied()
                .filter(|&child| self.is_shown[child]),
        ) {
            // A level with just one thing in it needs no row of its own.
            while let (None, &[only]) = (&nodes[node].topic, nodes[node].children.as_slice()) {
                node = only;
            }
            let is_folder = !nodes[node].children.is_empty();
            self.rows.push(Row {
                node,
                depth,
                label_start,
                is_folder,
            });
            if is_folder && self.listing.is_open(&nodes[node].key) {
                self.list_children(node, depth + 1);
            }
        }
    }

    fn sorted(&self, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut nodes: Vec<usize> = nodes.collect();
        let rank = |&node: &usize| self.tree.nodes[node].figures.rank(self.listing.order);
        nodes.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        if self.listing.is_reversed {
            nodes.reverse();
        }
        nodes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(prepare: impl FnOnce(&mut Listing), expected: &str) {
        let names = [
            "/x",
            "Epoch",
            "a.b.c",
            "lab",
            "lab/1/force",
            "lab/2/Force",
            "lab/2/speed",
            "z/",
        ];
        let mut tree = Tree::default();
        let mut listing = Listing::default();
        tree.add_source(&"s".into(), names.map(Topic::from).into());
        tree.measure(|_, topic| Figures {
            rate: topic.as_bytes().len() as f64,
            ..Figures::default()
        });
        prepare(&mut listing);
        let row =
            |row: Row| "-".repeat(row.depth - 1) + &tree.nodes[row.node].key.1[row.label_start..];
        assert_eq!(
            Vec::from_iter(tree.rows(&listing).into_iter().skip(1).map(row)).join(" "),
            expected
        );
    }

    #[test]
    fn names_are_split_at_slashes_and_dots_and_can_be_folded_filtered_and_sorted() {
        check(|_| {}, "/x Epoch a.b.c lab -1/force -2 --Force --speed z/");
        check(
            |it| it.folded = [("s".into(), "lab".into())].into(),
            "/x Epoch a.b.c lab z/",
        );
        check(|it| it.filter = "force 2".into(), "lab -2 --Force");
        check(
            |it| it.order = Order::Rate,
            "lab -2 --Force --speed -1/force Epoch a.b.c /x z/",
        );
        check(
            |it| (it.is_flat, it.filter) = (true, "orce".into()),
            "lab/1/force lab/2/Force",
        );
    }
}
