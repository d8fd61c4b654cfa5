//! Finds the subscriptions that match a topic, without trying each.

use std::collections::{BTreeMap, HashMap};

use super::{Subscription, Syntax};

/// Many subscriptions, which are known by their positions in the order given.
#[derive(Clone, Debug, Default)]
pub struct SubscriptionIndex {
    /// In order of text.
    prefixes: Vec<Prefix>,
    mads: Patterns,
    amqp: Patterns,
}

#[derive(Clone, Debug)]
struct Prefix {
    text: Box<[u8]>,
    /// The longest other prefix that this one begins with.
    parent: Option<usize>,
    positions: Vec<usize>,
}

/// A tree with a step for each level. The root, if there is one, comes first.
#[derive(Clone, Debug, Default)]
struct Patterns(Vec<Node>);

#[derive(Clone, Debug, Default)]
struct Node {
    literal: HashMap<Box<[u8]>, usize>,
    any_one: Option<usize>,
    any_number: Option<usize>,
    /// It was reached by `#`, and so takes further levels itself.
    repeats: bool,
    positions: Vec<usize>,
}

impl SubscriptionIndex {
    /// Indexes these, in time that follows their total length.
    pub fn new<'a>(subscriptions: impl IntoIterator<Item = &'a Subscription>) -> Self {
        let mut index = Self::default();
        let mut prefixes: BTreeMap<&[u8], Vec<usize>> = BTreeMap::new();
        for (position, subscription) in subscriptions.into_iter().enumerate() {
            let text = subscription.text();
            if subscription.is_prefix() {
                prefixes.entry(text.as_bytes()).or_default().push(position);
            } else if subscription.syntax() == Syntax::Amqp {
                index.amqp.add(words(text.as_bytes()), b"*", position);
            } else if !text.split('/').rev().skip(1).any(|level| level == "#") {
                index.mads.add(levels(text.as_bytes()), b"+", position);
            }
        }
        for (text, positions) in prefixes {
            let parent = index.longest_prefix_of(text);
            let text = text.into();
            index.prefixes.push(Prefix {
                text,
                parent,
                positions,
            });
        }
        index
    }

    /// Whether any subscription matches.
    pub fn matches(&self, topic: &[u8]) -> bool {
        self.longest_prefix_of(topic).is_some() || self.matching_patterns(topic).next().is_some()
    }

    /// The positions of those that match, in order.
    pub fn matching(&self, topic: &[u8]) -> Vec<usize> {
        let prefixes = self.with_parents(self.longest_prefix_of(topic));
        let mut positions: Vec<usize> = prefixes
            .flat_map(|at| &self.prefixes[at].positions)
            .chain(self.matching_patterns(topic))
            .copied()
            .collect();
        positions.sort_unstable();
        positions
    }

    /// Every prefix of the topic is also a prefix of the last entry that does not sort after it. So
    /// only that entry and its parents need checking.
    fn longest_prefix_of(&self, topic: &[u8]) -> Option<usize> {
        let after = self
            .prefixes
            .partition_point(|prefix| *prefix.text <= *topic);
        self.with_parents(after.checked_sub(1))
            .find(|&at| topic.starts_with(&self.prefixes[at].text))
    }

    fn with_parents(&self, first: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(first, |&at| self.prefixes[at].parent)
    }

    fn matching_patterns(&self, topic: &[u8]) -> impl Iterator<Item = &usize> {
        self.mads
            .matching(levels(topic))
            .chain(self.amqp.matching(words(topic)))
    }
}

impl Patterns {
    fn add<'a>(&mut self, steps: impl Iterator<Item = &'a [u8]>, any_one: &[u8], position: usize) {
        if self.0.is_empty() {
            self.0.push(Node::default());
        }
        let mut at = 0;
        for step in steps {
            let new = self.0.len();
            let node = &mut self.0[at];
            at = *match step {
                b"#" => node.any_number.get_or_insert(new),
                _ if step == any_one => node.any_one.get_or_insert(new),
                _ => node.literal.entry(step.into()).or_insert(new),
            };
            if at == new {
                self.0.push(Node {
                    repeats: step == b"#",
                    ..Node::default()
                });
            }
        }
        self.0[at].positions.push(position);
    }

    fn matching<'a>(&self, levels: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = &usize> {
        let mut reached = self.with_empty_steps((!self.0.is_empty()).then_some(0).into_iter());
        for level in levels {
            if reached.is_empty() {
                break;
            }
            let next = reached.iter().flat_map(|&at| {
                let node = &self.0[at];
                [
                    node.literal.get(level).copied(),
                    node.any_one,
                    node.repeats.then_some(at),
                ]
            });
            reached = self.with_empty_steps(next.flatten());
        }
        reached.into_iter().flat_map(|at| &self.0[at].positions)
    }

    /// Adds the nodes that are reached by a `#` which takes nothing.
    fn with_empty_steps(&self, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
        let onwards =
            |first| std::iter::successors(Some(first), |&at: &usize| self.0[at].any_number);
        let mut reached: Vec<usize> = nodes.flat_map(onwards).collect();
        reached.sort_unstable();
        reached.dedup();
        reached
    }
}

fn levels(topic: &[u8]) -> impl Iterator<Item = &[u8]> {
    topic.split(|&byte| byte == b'/')
}

/// For RabbitMQ the empty string has no words, rather than one empty word.
fn words(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split(|&byte| byte == b'.')
        .skip(usize::from(key.is_empty()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn it_agrees_with_trying_each(
            texts in proptest::collection::vec((0..3_usize, "([ab+*#]{0,2}[/.]?){0,3}"), 0..12),
            topics in proptest::collection::vec("([ab+]{0,2}[/.]?){0,4}", 8),
        ) {
            let syntaxes = [Syntax::Prefix, Syntax::Mads, Syntax::Amqp];
            let all: Vec<_> = texts.iter().map(|(n, text)| Subscription::new(syntaxes[*n], text)).collect();
            let index = SubscriptionIndex::new(&all);
            for topic in topics.iter().map(String::as_bytes) {
                let expected: Vec<usize> = (0..all.len()).filter(|&at| all[at].matches(topic)).collect();
                prop_assert_eq!(index.matches(topic), !expected.is_empty());
                prop_assert_eq!(index.matching(topic), expected);
            }
        }
    }
}
