//! The parts of a payload that are worth building when only a few fields are read.

use std::collections::{BTreeMap, HashMap};

use foldhash::fast::FixedState;

use crate::Pointer;

/// Some paths into a payload, as a tree. What is off them is skipped by the parser.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    is_whole: bool,
    children: Vec<Selection>,
    /// Which child each step leads to: as a key, as an index, and as `*`.
    by_key: HashMap<String, usize, FixedState>,
    by_index: BTreeMap<usize, usize>,
    every: Option<usize>,
    /// The mark of each key, which rules out most other keys at once.
    key_marks: u64,
}

pub(super) static WHOLE: Selection = Selection {
    is_whole: true,
    children: Vec::new(),
    by_key: HashMap::with_hasher(FixedState::with_seed(0)),
    key_marks: 0,
    by_index: BTreeMap::new(),
    every: None,
};

impl Selection {
    pub(crate) fn of<'a>(paths: impl Iterator<Item = &'a [String]>) -> Self {
        let mut selection = Self::default();
        for path in paths {
            selection.add(path);
        }
        selection
    }

    fn add(&mut self, path: &[String]) {
        let (step, rest) = match path {
            [step, rest @ ..] if path.len() <= super::MAX_DEPTH => (step, rest),
            _ => {
                self.is_whole = true;
                return;
            }
        };
        let child = *self
            .by_key
            .entry(step.clone())
            .or_insert(self.children.len());
        if child == self.children.len() {
            self.children.push(Self::default());
        }
        self.key_marks |= mark_of(step);
        if step == Pointer::EVERY {
            self.every = Some(child);
        } else if let Some(index) = crate::value::array_index(step) {
            self.by_index.insert(index, child);
        }
        self.children[child].add(rest);
    }

    #[inline(always)]
    pub(super) fn under_key(&self, key: &str) -> Option<&Self> {
        if self.is_whole {
            Some(self)
        } else if self.key_marks & mark_of(key) == 0 {
            None
        } else {
            self.child(key)
        }
    }

    #[inline(always)]
    pub(super) fn under_index(&self, index: usize) -> Option<&Self> {
        if self.is_whole {
            return Some(self);
        }
        match (self.by_index.get(&index).copied(), self.every) {
            (Some(_), Some(_)) => Some(&WHOLE),
            (one, other) => Some(&self.children[one.or(other)?]),
        }
    }

    fn child(&self, key: &str) -> Option<&Self> {
        Some(&self.children[*self.by_key.get(key)?])
    }
}

/// One bit, chosen by a key's length and its end, in which neighbours mostly differ.
#[inline]
fn mark_of(key: &str) -> u64 {
    let last = key.bytes().next_back().unwrap_or(0);
    1 << ((usize::from(last) + 11 * key.len()) % 64)
}
