//! Writes cells at their places in a payload, in time that grows only with the cells that are there.

use std::collections::HashMap;

use super::cell::write_json;

/// One step from an object or an array to what is in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

/// The places of one payload.
pub(super) struct Shape {
    /// The first is the payload itself.
    nodes: Vec<Node>,
    children: HashMap<(usize, Step), usize>,
}

#[derive(Default)]
struct Node {
    is_taken: bool,
    children: usize,
    has_keys: bool,
    highest_index: usize,
}

/// The way to one place. Routes sort in the order in which they must be written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Route(Vec<Turn>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// The index in an array, or else a number that grows with each new key.
    order: usize,
    /// As JSON, with its colon. There is none in an array.
    key: Option<Vec<u8>>,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            nodes: vec![Node::default()],
            children: HashMap::new(),
        }
    }
}

impl Shape {
    /// Whether a value can be there without taking the place of another.
    pub(super) fn has_room_for(&self, steps: &[Step]) -> bool {
        let mut node = 0;
        for step in steps {
            match self.children.get(&(node, step.clone())) {
                _ if self.nodes[node].is_taken => return false,
                Some(child) => node = *child,
                None => return true,
            }
        }
        !self.nodes[node].is_taken && self.nodes[node].children == 0
    }

    pub(super) fn add(&mut self, steps: &[Step]) {
        let mut node = 0;
        for step in steps {
            let fresh = self.nodes.len();
            let child = *self.children.entry((node, step.clone())).or_insert(fresh);
            if child == fresh {
                self.nodes.push(Node::default());
                let parent = &mut self.nodes[node];
                parent.children += 1;
                match step {
                    Step::Key(_) => parent.has_keys = true,
                    Step::Index(index) => parent.highest_index = parent.highest_index.max(*index),
                }
            }
            node = child;
        }
        self.nodes[node].is_taken = true;
    }

    /// To a place that was added. It holds until another is.
    pub(super) fn route(&self, steps: &[Step]) -> Route {
        let mut node = 0;
        let turn = |step: &Step| {
            let is_array = self.nodes[node].is_array();
            node = *self.children.get(&(node, step.clone()))?;
            let name = match step {
                Step::Index(index) if is_array => {
                    return Some(Turn {
                        order: *index,
                        key: None,
                    });
                }
                Step::Index(index) => &index.to_string(),
                Step::Key(name) => name,
            };
            let mut key = Vec::new();
            write_json(name, &mut key);
            key.push(b':');
            Some(Turn {
                order: node,
                key: Some(key),
            })
        };
        Route(steps.iter().map_while(turn).collect())
    }
}

impl Node {
    /// An array that would be mostly gaps is an object, in which a pointer finds the same.
    fn is_array(&self) -> bool {
        !self.has_keys && self.highest_index < 2 * self.children + 32
    }
}

/// Writes the payload that has those values, which are in the order of their routes.
pub(super) fn write<'a, T>(
    values: impl Iterator<Item = (&'a Route, T)>,
    write_value: impl Fn(T, &mut Vec<u8>),
    out: &mut Vec<u8>,
) {
    let close = |turns: &[Turn], out: &mut Vec<u8>| {
        let closer = |turn: &Turn| if turn.key.is_some() { b'}' } else { b']' };
        out.extend(turns.iter().rev().map(closer));
    };
    let mut previous: Option<&[Turn]> = None;
    for (Route(turns), value) in values {
        let mut shared = 0;
        // The items that the first array to be entered has already.
        let mut items = None;
        if let Some(previous) = previous {
            let pairs = previous.iter().zip(turns);
            shared = pairs.take_while(|(a, b)| a.order == b.order).count();
            // The value before it has taken its place.
            let Some((last, deeper)) = previous[shared..].split_first() else {
                continue;
            };
            close(deeper, out);
            items = Some(last.order + 1);
        }
        for turn in &turns[shared..] {
            out.push(match (items, &turn.key) {
                (Some(_), _) => b',',
                (None, Some(_)) => b'{',
                (None, None) => b'[',
            });
            match &turn.key {
                Some(key) => out.extend_from_slice(key),
                None => (items.unwrap_or(0)..turn.order).for_each(|_| out.extend(b"null,")),
            }
            items = None;
        }
        write_value(value, out);
        previous = Some(turns);
    }
    match previous {
        Some(turns) => close(turns, out),
        None => out.extend(b"{}"),
    }
}
