//! Which columns some fields need, so that the others cost nothing.

use std::collections::{HashMap, HashSet};

use super::shape::Step;
use crate::Pointer;
use crate::series::Field;

/// Past this many pairs of a column and a pointer, comparing them could take longer than it saves.
const MAX_COMPARISONS: usize = 4_000_000;

/// A column's number, its topic, and its place in the payload.
type Column = (usize, (String, Vec<Step>));

/// A topic keeps all its columns if the fields need none of them, so that it still has messages.
pub(super) fn keep_columns_of(fields: &[Field], columns: &mut Vec<Column>) {
    if fields.len() * columns.len() > MAX_COMPARISONS {
        return;
    }
    let mut pointers: HashMap<&[u8], Vec<&Pointer>> = HashMap::new();
    for field in fields {
        let of_topic = pointers.entry(field.topic.as_bytes()).or_default();
        of_topic.extend(field.pointers());
    }
    let mut needed: HashSet<usize> = HashSet::new();
    let mut narrowed: HashSet<String> = HashSet::new();
    for (column, (topic, steps)) in columns.iter() {
        let mut of_topic = pointers.get(topic.as_bytes()).into_iter().flatten();
        if of_topic.any(|pointer| overlaps(pointer, steps)) {
            needed.insert(*column);
            narrowed.insert(topic.clone());
        }
    }
    columns.retain(|(column, (topic, _))| needed.contains(column) || !narrowed.contains(topic));
}

/// Whether it leads to that place, into it, or to something that has it.
fn overlaps(pointer: &Pointer, steps: &[Step]) -> bool {
    let mut pairs = pointer.steps().iter().zip(steps);
    pairs.all(|(wanted, step)| match step {
        Step::Key(key) => wanted == key,
        Step::Index(index) => wanted == Pointer::EVERY || *wanted == index.to_string(),
    })
}
