//! What names a series.

use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::evaluator::Filter;
use super::program::Program;
use crate::Value;
use crate::series::{Calibration, Field, Point};

/// The name of a source, such as its address.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId(Arc<str>);

/// Names a series: a field, or a formula over other series. Clones are cheap.
#[derive(Clone, Debug)]
pub struct SeriesKey(Arc<Node>);

/// A series, and what turns its values into a quantity.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// Its points.
    pub key: SeriesKey,
    /// Its scale, its offset and its unit.
    pub calibration: Calibration,
}

#[derive(Debug)]
struct Node {
    /// Of all that decides its points but the sources. Formulas share their parts, and comparing
    /// them part by part would visit those again and again.
    recipe_digest: u128,
    digest: u128,
    recipe: Recipe,
}

#[derive(Debug)]
pub(super) enum Recipe {
    Field(SourceId, Field),
    Program(Program, Vec<Signal>),
    Filter(Filter, Signal),
}

impl SeriesKey {
    /// The values of a field, as they were sent.
    pub fn field(source: SourceId, field: Field) -> Self {
        Self::new(Recipe::Field(source, field))
    }

    pub(super) fn new(recipe: Recipe) -> Self {
        let (own, source): (String, &str) = match &recipe {
            Recipe::Field(source, field) => {
                (format!("{:?}{field:?}", field.topic.as_bytes()), &source.0)
            }
            Recipe::Program(program, _) => (format!("{program:?}"), ""),
            Recipe::Filter(filter, _) => (format!("{filter:?}"), ""),
        };
        let digest = |source: &str, of_input: fn(&Node) -> u128| {
            let mut hash = Sha256::new_with_prefix(&own).chain_update(source);
            for Signal { key, calibration } in recipe.inputs() {
                let Calibration { scale, offset, .. } = calibration;
                hash.update(of_input(&key.0).to_le_bytes());
                hash.update([scale.to_le_bytes(), offset.to_le_bytes()].as_flattened());
            }
            hash.finalize()
                .first_chunk()
                .map_or(0, |bytes| u128::from_le_bytes(*bytes))
        };
        Self(Arc::new(Node {
            recipe_digest: digest("", |it| it.recipe_digest),
            digest: digest(source, |it| it.digest),
            recipe,
        }))
    }

    /// The field that it is, unless it is a formula.
    pub fn as_field(&self) -> Option<(&SourceId, &Field)> {
        match self.recipe() {
            Recipe::Field(source, field) => Some((source, field)),
            Recipe::Program(..) | Recipe::Filter(..) => None,
        }
    }

    /// The field that it is, or the first that it is made from.
    pub fn first_field(&self) -> (&SourceId, &Field) {
        match self.recipe() {
            Recipe::Field(source, field) => (source, field),
            Recipe::Program(_, inputs) => inputs[0].key.first_field(),
            Recipe::Filter(_, input) => input.key.first_field(),
        }
    }

    /// The first of its fields that is split, whose senders it has.
    pub fn split_field(&self) -> Option<(&SourceId, &Field)> {
        let mut fields = self.fields().into_iter();
        fields.find(|(_, field)| !field.split.is_empty())
    }

    /// Every field that it is made from.
    pub fn fields(&self) -> Vec<(&SourceId, &Field)> {
        Self::parts([self])
            .into_iter()
            .filter_map(Self::as_field)
            .collect()
    }

    /// These and all that they are made from, each once and after its inputs.
    pub(crate) fn parts<'a>(keys: impl IntoIterator<Item = &'a Self>) -> Vec<&'a Self> {
        fn add<'a>(key: &'a SeriesKey, seen: &mut HashSet<u128>, parts: &mut Vec<&'a SeriesKey>) {
            if seen.insert(key.0.digest) {
                key.inputs().for_each(|input| add(input, seen, parts));
                parts.push(key);
            }
        }
        let mut seen = HashSet::new();
        let mut parts = Vec::new();
        keys.into_iter()
            .for_each(|key| add(key, &mut seen, &mut parts));
        parts
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Self> {
        self.recipe().inputs().iter().map(|input| &input.key)
    }

    /// Whether both are the same series, of whichever sources.
    pub fn is_like(&self, other: &Self) -> bool {
        self.recipe_digest() == other.recipe_digest()
    }

    /// It is the same for the same series of any source.
    pub(crate) fn recipe_digest(&self) -> u128 {
        self.0.recipe_digest
    }

    pub(super) fn recipe(&self) -> &Recipe {
        &self.0.recipe
    }
}

/// The name of one sender's line or alarm, such as `oil [tank]`.
pub fn name_with_sender(name: &str, sender: &str) -> String {
    if sender.is_empty() {
        name.to_owned()
    } else {
        format!("{name} [{sender}]")
    }
}

impl Recipe {
    pub(super) fn inputs(&self) -> &[Signal] {
        match self {
            Self::Field(..) => &[],
            Self::Program(_, inputs) => inputs,
            Self::Filter(_, input) => std::slice::from_ref(input),
        }
    }
}

impl Signal {
    /// The quantity that a value of its series stands for.
    pub fn apply(&self, value: f64) -> f64 {
        self.calibration.apply(value)
    }

    pub(super) fn apply_to(&self, values: &mut [f64]) {
        if !self.calibration.is_identity() {
            values.iter_mut().for_each(|it| *it = self.apply(*it));
        }
    }

    /// The same, with every digit that was sent unless it is scaled.
    pub fn value_of(&self, point: Point) -> Value {
        if self.calibration.is_identity() {
            point.exact()
        } else {
            self.apply(point.value).into()
        }
    }
}

impl From<SeriesKey> for Signal {
    fn from(key: SeriesKey) -> Self {
        Self {
            key,
            calibration: Calibration::default(),
        }
    }
}

impl PartialEq for SeriesKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest
    }
}

impl Eq for SeriesKey {}

impl Hash for SeriesKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.digest.hash(state);
    }
}

impl From<&str> for SourceId {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
