//! Samples on their way through the evaluator.

use std::ops::Range;
use std::sync::Arc;

use crate::Value;

/// Spans whose offsets differ by no more are on one clock, so their times can be compared.
pub(crate) const SAME_CLOCK_SECONDS: f64 = 0.25;

/// A value as it was sent, where its number does not say all: a text, or a long integer.
pub(crate) type Detail = Option<Arc<Value>>;

/// A number that is not finite is a gap, unless its detail is a text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    pub numbers: Vec<f64>,
    /// It may be shorter than `numbers`: the rest have none.
    details: Vec<Detail>,
}

/// One sender's samples, in order. What neighbours share is kept once, in their span.
#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub spans: Vec<Span>,
    /// As they are drawn and exported.
    pub times: Vec<f64>,
    pub values: Values,
}

/// Consecutive samples of one message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub length: usize,
    pub kind: SpanKind,
    /// The low bits of its message's number, which tell messages of one moment apart.
    pub message: u32,
    /// A sample's time plus this is its elapsed time.
    pub offset: f64,
    pub arrived_at: f64,
    /// The seconds that functions of time see before its first sample.
    pub first_step: f64,
    /// The same between its samples, unless their times give that.
    pub step: Option<f64>,
    /// The sender's usual step. It is infinite until that is known.
    pub period: f64,
    /// For how long a sample's value holds. It is infinite unless the sender is steady.
    pub stale_after: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpanKind {
    Continues,
    /// Samples are missing before it.
    AfterGap,
    /// Its sender's clock has jumped, as at a restart.
    AfterJump,
    /// No sample, but a value that time alone has changed: an input has gone stale, or a held one has
    /// moved a filter on.
    Timer,
    /// It belongs before samples that have been passed on.
    Late,
    /// Its time fits neither those before it nor those after.
    Stray,
    /// Its message lacks the field's time.
    Untimed,
}

impl Values {
    pub(crate) fn of_numbers(numbers: Vec<f64>) -> Self {
        Self {
            numbers,
            details: Vec::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.numbers.len()
    }

    pub(crate) fn has_details(&self) -> bool {
        !self.details.is_empty()
    }

    pub(crate) fn detail(&self, row: usize) -> Option<&Arc<Value>> {
        self.details.get(row)?.as_ref()
    }

    pub(crate) fn text(&self, row: usize) -> Option<&str> {
        if self.numbers[row].is_finite() {
            return None;
        }
        self.detail(row)?.as_state()
    }

    pub(crate) fn has_value(&self, row: usize) -> bool {
        self.numbers[row].is_finite() || self.text(row).is_some()
    }

    #[inline]
    pub(crate) fn push(&mut self, number: f64, detail: Detail) {
        if detail.is_some() {
            self.details.resize(self.numbers.len(), None);
            self.details.push(detail);
        }
        self.numbers.push(number);
    }

    #[inline]
    pub(crate) fn extend(&mut self, other: &Self, rows: Range<usize>) {
        let known = other.details.len();
        if rows.start < known {
            self.details.resize(self.numbers.len(), None);
            let details = &other.details[rows.start..rows.end.min(known)];
            self.details.extend_from_slice(details);
        }
        match other.numbers[rows] {
            [only] => self.numbers.push(only),
            ref numbers => self.numbers.extend_from_slice(numbers),
        }
    }

    pub(crate) fn footprint(&self) -> usize {
        self.numbers.capacity() * size_of::<f64>() + self.details.len() * 4 * size_of::<Value>()
    }

    fn split_off(&mut self, row: usize) -> Self {
        Self {
            numbers: self.numbers.split_off(row),
            details: self.details.split_off(row.min(self.details.len())),
        }
    }

    fn clear(&mut self) {
        self.numbers.clear();
        self.details.clear();
    }
}

impl Column {
    pub(crate) fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Each span with its rows.
    pub(crate) fn spans(&self) -> impl Iterator<Item = (&Span, Range<usize>)> {
        let mut end = 0;
        self.spans.iter().map(move |span| {
            end += span.length;
            (span, end - span.length..end)
        })
    }

    /// Adds those rows of another column, as that span.
    pub(crate) fn extend(&mut self, other: &Self, span: Span, rows: Range<usize>) {
        self.spans.push(span);
        self.times.extend_from_slice(&other.times[rows.clone()]);
        self.values.extend(&other.values, rows);
    }

    /// Takes away the spans from that one on.
    pub(crate) fn split_off(&mut self, span: usize) -> Self {
        let spans = self.spans.split_off(span);
        let row = self.times.len() - spans.iter().map(|it| it.length).sum::<usize>();
        Self {
            spans,
            times: self.times.split_off(row),
            values: self.values.split_off(row),
        }
    }

    /// It keeps its memory, unless one huge message has made that large.
    pub(crate) fn clear(&mut self) {
        if self.times.capacity() > 1 << 16 {
            *self = Self::default();
        }
        self.spans.clear();
        self.times.clear();
        self.values.clear();
    }
}

impl Span {
    /// Whether its samples come in order of time after those before.
    pub(crate) fn is_in_order(&self) -> bool {
        use SpanKind::{Late, Stray, Untimed};
        !matches!(self.kind, Late | Stray | Untimed)
    }

    pub(crate) fn follows_gap(&self) -> bool {
        matches!(self.kind, SpanKind::AfterGap | SpanKind::AfterJump)
    }

    /// The step before a row of the column whose times those are. `start` is the span's first row.
    #[inline]
    pub(crate) fn step_before(&self, row: usize, start: usize, times: &[f64]) -> f64 {
        match self.step {
            _ if row == start => self.first_step,
            Some(step) => step,
            None => times[row] - times[row - 1],
        }
    }
}
