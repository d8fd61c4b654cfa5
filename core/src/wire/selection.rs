//! The parts of a payload that are worth building when only a few fields are read.

use std::collections::BTreeMap;

use crate::Pointer;

/// Some paths into a payload, as a tree. What is off them is skipped by the parser.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    is_whole: bool,
    children: Vec<Selection>,
    /// Which child each step leads to: as a key, as an index, and as `*`.
    by_key: BTreeMap<String, usize>,
    by_index: BTreeMap<usize, usize>,
    every: Option<usize>,
}

pub(super) static WHOLE: Selection = Selection {
    is_whole: true,
    children: Vec::new(),
    by_key: BTreeMap::new(),
    by_index: BTreeMap::new(),
    every: None,
};

pub(super) static NOTHING: Selection = Selection {
    is_whole: false,
    children: Vec::new(),
    by_key: BTreeMap::new(),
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
        let Some((step, rest)) = path
            .split_first()
            .filter(|_| path.len() <= super::MAX_DEPTH)
        else {
            self.is_whole = true;
            return;
        };
        let child = *self
            .by_key
            .entry(step.clone())
            .or_insert(self.children.len());
        if child == self.children.len() {
            self.children.push(Self::default());
        }
        if step == Pointer::EVERY {
            self.every = Some(child);
        } else if let Some(index) = crate::value::array_index(step) {
            self.by_index.insert(index, child);
        }
        self.children[child].add(rest);
    }

    pub(super) fn under_key(&self, key: &str) -> Option<&Self> {
        if self.is_whole {
            return Some(self);
        }
        Some(&self.children[*self.by_key.get(key)?])
    }

    pub(super) fn under_index(&self, index: usize) -> Option<&Self> {
        match (self.by_index.get(&index).copied(), self.every) {
            _ if self.is_whole => Some(self),
            (Some(_), Some(_)) => Some(&WHOLE),
            (one, other) => Some(&self.children[one.or(other)?]),
        }
    }

    /// What is wanted of every item, if that is the same for all.
    pub(super) fn under_every_index(&self) -> Option<&Self> {
        self.under_index(0)
            .filter(|_| self.is_whole || self.by_index.is_empty())
    }
}
