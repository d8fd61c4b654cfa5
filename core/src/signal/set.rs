//! The series of some keys, with all that they are made from.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Derivation, SeriesKey};
use crate::series::{Change, Intake, Series};

/// Its owner adds to the fields, and then has the formulas follow.
#[derive(Debug, Default)]
pub(crate) struct SeriesSet {
    /// Each after its inputs.
    pub members: Vec<Member>,
    places: HashMap<SeriesKey, usize>,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub key: SeriesKey,
    pub series: Arc<Series>,
    /// It has not had all of its input yet. For a field, the set's owner says so.
    pub is_behind: bool,
    /// What changed in the last call of [`SeriesSet::derive`].
    pub(super) changes: Vec<(Arc<str>, Change)>,
    pub(super) inputs: Vec<usize>,
    derivation: Derivation,
    has_news: bool,
}

impl SeriesSet {
    /// Keeps the series of these keys, and no others.
    pub(crate) fn keep<'a>(&mut self, keys: impl IntoIterator<Item = &'a SeriesKey>) {
        let mut earlier: HashMap<SeriesKey, Member> = self
            .members
            .drain(..)
            .map(|it| (it.key.clone(), it))
            .collect();
        self.places.clear();
        for key in SeriesKey::parts(keys) {
            let inputs = key
                .inputs()
                .filter_map(|input| self.place_of(input))
                .collect();
            let member = earlier.remove(key).unwrap_or_else(|| Member::new(key));
            self.places.insert(key.clone(), self.members.len());
            self.members.push(Member { inputs, ..member });
        }
    }

    pub(crate) fn place_of(&self, key: &SeriesKey) -> Option<usize> {
        self.places.get(key).copied()
    }

    pub(crate) fn get(&self, key: &SeriesKey) -> Option<&Member> {
        Some(&self.members[self.place_of(key)?])
    }

    /// Empties the series of these keys, and those that are made from them.
    pub(crate) fn restart(&mut self, is_meant: impl Fn(&SeriesKey) -> bool) {
        let mut is_restarted: Vec<bool> = Vec::new();
        for member in &mut self.members {
            if *is_restarted
                .push_mut(is_meant(&member.key) || member.inputs.iter().any(|&at| is_restarted[at]))
            {
                *member = Member {
                    inputs: std::mem::take(&mut member.inputs),
                    ..Member::new(&member.key)
                };
            }
        }
    }

    /// Gives each formula up to about `most` more points. Returns whether any has got some.
    pub(crate) fn derive(&mut self, most: usize) -> bool {
        let mut has_advanced = false;
        for place in 0..self.members.len() {
            let (earlier, later) = self.members.split_at_mut(place);
            let member = &mut later[0];
            if !member.inputs.is_empty() {
                has_advanced |= member.follow(earlier, most);
            }
            member.changes.clear();
            if std::mem::take(&mut member.has_news) {
                let curves = Arc::make_mut(&mut member.series).curves_mut();
                member
                    .changes
                    .extend(curves.filter_map(|(sender, curve)| {
                        Some((sender.clone(), curve.take_change()?))
                    }));
            }
        }
        has_advanced
    }
}

impl Member {
    fn new(key: &SeriesKey) -> Self {
        Self {
            key: key.clone(),
            series: Arc::default(),
            is_behind: true,
            changes: Vec::new(),
            inputs: Vec::new(),
            derivation: Derivation::default(),
            has_news: false,
        }
    }

    /// For a field: takes in what some messages hold for it.
    pub(crate) fn add(&mut self, parts: Vec<Intake>) {
        Arc::make_mut(&mut self.series).add(parts, &self.key.lead().1.timing);
        self.has_news = true;
    }

    fn follow(&mut self, earlier: &[Self], most: usize) -> bool {
        for (index, &at) in self.inputs.iter().enumerate() {
            for (sender, change) in &earlier[at].changes {
                self.derivation.note(index, sender, *change);
                self.is_behind = true;
            }
        }
        // Going on before the inputs have caught up would join values that do not belong together.
        let must_wait = self.inputs.iter().any(|&at| earlier[at].is_behind);
        self.is_behind |= must_wait;
        self.has_news = self.is_behind && !must_wait;
        if self.has_news {
            let inputs = Vec::from_iter(self.inputs.iter().map(|&at| &*earlier[at].series));
            self.is_behind =
                self.derivation
                    .advance(&self.key, &inputs, Arc::make_mut(&mut self.series), most);
        }
        self.has_news
    }
}
