//! Two lines against each other: the delay between them, and their difference.

mod correlation;
mod difference;
#[cfg(test)]
mod tests;

use std::iter::Peekable;
use std::ops::RangeInclusive;

pub use correlation::{Correlation, Delay};
pub use difference::Difference;

use super::Channel;
use crate::Cancel;
use crate::series::{Line, Point};

/// Two channels, and the part of a span that both have.
struct Pair<'a> {
    channels: [Channel<'a>; 2],
    /// Where a clock has passed the span twice, the later pass counts.
    passes: [Line; 2],
    span: RangeInclusive<f64>,
}

/// Reads a channel at times that never go back.
struct Reader<'a, I: Iterator<Item = Point>> {
    channel: Channel<'a>,
    points: Peekable<I>,
    latest: Option<Point>,
}

impl<'a> Pair<'a> {
    fn of(channels: [Channel<'a>; 2], span: &RangeInclusive<f64>) -> Option<Self> {
        let [first, second] = channels.map(|channel| {
            let own = channel.own(span);
            let reaches =
                |it: RangeInclusive<f64>| it.start() <= own.end() && own.start() <= it.end();
            let mut passes = channel.line.passes().into_iter();
            passes.rfind(|pass| pass.span().is_some_and(reaches))
        });
        let mut pair = Self {
            channels,
            passes: [first?, second?],
            span: span.clone(),
        };
        for index in 0..2 {
            let own = pair.channel(index).span()?;
            pair.span = own.start().max(*pair.span.start())..=own.end().min(*pair.span.end());
        }
        (!pair.span.is_empty()).then_some(pair)
    }

    fn channel(&self, index: usize) -> Channel<'_> {
        Channel {
            line: &self.passes[index],
            ..self.channels[index]
        }
    }

    fn reader<'b>(
        &'b self,
        index: usize,
        cancel: &'b Cancel,
    ) -> Reader<'b, impl Iterator<Item = Point>> {
        let channel = self.channel(index);
        let beyond = channel.after(*self.span.end());
        Reader {
            channel,
            points: channel.points(&self.span, cancel).chain(beyond).peekable(),
            latest: channel.before(*self.span.start()),
        }
    }
}

impl<I: Iterator<Item = Point>> Reader<'_, I> {
    fn next_time(&mut self) -> Option<f64> {
        Some(self.points.peek()?.time)
    }

    /// Goes past the next point, if that is not after the time.
    fn advance(&mut self, time: f64) -> Option<Point> {
        let point = self.points.next_if(|it| it.time <= time)?;
        self.latest = Some(point);
        Some(point)
    }

    /// At a time from the latest point up to the next. NaN is a gap.
    fn value_at(&mut self, time: f64) -> f64 {
        match (self.latest, self.points.peek()) {
            (Some(latest), Some(&next)) => self.channel.between(latest, next, time),
            (Some(latest), None) => latest.value,
            (None, _) => f64::NAN,
        }
    }
}
