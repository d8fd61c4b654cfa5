//! The spans of a journal that are indexed once, and kept for any window that asks again.
//!
//! A block's length is a power of two, and it starts at a multiple of that. So a long span has few
//! blocks, and spans that overlap have most of theirs in common.

use std::ops::Range;

/// A shorter span is read again.
const LEAST_SECONDS: f64 = 4096.0;

/// The longest block at the start of a span, or else all of the span up to its first block.
pub(super) fn first_part(span: Range<f64>) -> Range<f64> {
    let start = (span.start / LEAST_SECONDS).ceil() * LEAST_SECONDS;
    if !start.is_finite() || !span.end.is_finite() || start + LEAST_SECONDS > span.end {
        return span;
    }
    if start > span.start {
        return span.start..start;
    }
    let mut seconds = LEAST_SECONDS;
    while start % (2.0 * seconds) == 0.0 && start + 2.0 * seconds <= span.end {
        seconds *= 2.0;
    }
    start..start + seconds
}

pub(super) fn is_block(span: &Range<f64>) -> bool {
    span.start % LEAST_SECONDS == 0.0 && span.end % LEAST_SECONDS == 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_a_few_blocks_between_two_short_ends() {
        let mut rest = 0.5 * LEAST_SECONDS..13.25 * LEAST_SECONDS;
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let part = first_part(rest.clone());
            parts.push((part.end / LEAST_SECONDS, is_block(&part)));
            rest.start = part.end;
        }
        let blocks = [2.0, 4.0, 8.0, 12.0, 13.0].map(|end| (end, true));
        assert_eq!(
            parts,
            [&[(1.0, false)], &blocks[..], &[(13.25, false)]].concat()
        );
    }
}
