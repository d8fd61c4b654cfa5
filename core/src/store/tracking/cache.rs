//! Columns of long batches that have been decoded, so that a new formula need not decode them again.
//!
//! It only uses memory that nothing else wants.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use crate::series::Intake;
use crate::signal::SeriesKey;

/// With fewer samples to a message, the columns take too much memory for the time that they save.
const DENSE_SAMPLES: usize = 32;

#[derive(Debug, Default)]
pub(super) struct ColumnCache {
    /// The pieces of each field follow each other with no message left out.
    fields: HashMap<SeriesKey, VecDeque<Piece>>,
    bytes: usize,
}

#[derive(Debug)]
struct Piece {
    /// Of the messages, in their topic.
    numbers: Range<u64>,
    intakes: Vec<Arc<Intake>>,
    bytes: usize,
}

impl ColumnCache {
    /// They may have other messages too, before and after those.
    pub(super) fn get(&self, field: &SeriesKey, numbers: &Range<u64>) -> Option<Vec<Arc<Intake>>> {
        let pieces = self.fields.get(field)?;
        if numbers.start < pieces.front()?.numbers.start || pieces.back()?.numbers.end < numbers.end
        {
            return None;
        }
        let first = pieces.partition_point(|it| it.numbers.end <= numbers.start);
        let wanted = pieces
            .range(first..)
            .take_while(|it| it.numbers.start < numbers.end);
        Some(wanted.flat_map(|it| it.intakes.iter().cloned()).collect())
    }

    pub(super) fn add(&mut self, field: &SeriesKey, numbers: &Range<u64>, intakes: &[Arc<Intake>]) {
        let samples: usize = intakes.iter().map(|it| it.samples()).sum();
        let is_dense = samples >= DENSE_SAMPLES * (numbers.end - numbers.start) as usize;
        // An intake's count of unreadable messages cannot be had for a part of it.
        if !is_dense || intakes.iter().any(|it| it.unreadable > 0) {
            return;
        }
        let pieces = self.fields.entry(field.clone()).or_default();
        let end = pieces.back().map_or(numbers.start, |it| it.numbers.end);
        if numbers.start < end {
            return;
        }
        if numbers.start > end {
            self.bytes -= pieces.drain(..).map(|it| it.bytes).sum::<usize>();
        }
        let bytes = intakes.iter().map(|it| it.footprint()).sum();
        self.bytes += bytes;
        pieces.push_back(Piece {
            numbers: numbers.clone(),
            intakes: intakes.to_vec(),
            bytes,
        });
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&SeriesKey) -> bool) {
        self.fields.retain(|field, _| is_wanted(field));
        self.bytes = self.fields.values().flatten().map(|it| it.bytes).sum();
    }

    /// The oldest pieces go first.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        while self.bytes > bytes {
            for oldest in self.fields.values_mut().filter_map(VecDeque::pop_front) {
                self.bytes -= oldest.bytes;
            }
        }
    }
}
