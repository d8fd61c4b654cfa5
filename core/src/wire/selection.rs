//! The parts of a payload that are worth building when only a few fields are read.

use crate::series::Pointer;

/// Some paths into a payload, as a tree. What is off them is skipped by the parser.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    is_whole: bool,
    /// Each step, the index that it is on an array, and what is wanted under it.
    children: Vec<(String, Option<usize>, Selection)>,
}

pub(super) static WHOLE: Selection = Selection {
    is_whole: true,
    children: Vec::new(),
};

impl Selection {
    pub(crate) fn of<'a>(paths: impl Iterator<Item = &'a [String]>) -> Self {
        let mut selection = Self::default();
        paths.for_each(|path| selection.add(path));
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
        let known: Option<usize> = self.children.iter().position(|(key, ..)| key == step);
        let place: usize = known.unwrap_or(self.children.len());
        (self.children).extend(
            known
                .is_none()
                .then(|| (step.clone(), step.parse().ok(), Self::default())),
        );
        self.children[place].2.add(rest);
    }

    pub(super) fn under_key(&self, key: &str) -> Option<&Self> {
        match self.is_whole {
            true => Some(self),
            false => {
                (self.children.iter()).find_map(|(step, _, child)| (step == key).then_some(child))
            }
        }
    }

    pub(super) fn under_index(&self, index: usize) -> Option<&Self> {
        if self.is_whole {
            return Some(self);
        }
        let mut wanted = (self.children.iter())
            .filter(|(step, at, _)| *at == Some(index) || step == Pointer::EVERY);
        let (.., first) = wanted.next()?;
        Some(wanted.next().map_or(first, |_| &WHOLE))
    }
}
