//! The cycles of a repeating signal: where each begins, its figures, and which is the odd one.

mod envelope;
mod figures;
mod oddness;
#[cfg(test)]
mod tests;
mod trigger;
mod tuning;

use std::ops::RangeInclusive;

pub use envelope::{Envelope, EnvelopeLine, Moment};
pub use figures::{Figure, Figures};
pub use oddness::Oddness;
pub use trigger::{Condition, Trigger};
use trigger::{Scan, mark_dropouts};
pub use tuning::{usual_hysteresis, usual_level};

use super::Channel;
use crate::Cancel;
use crate::series::{ALL_TIME, Line};

/// All the whole cycles of one sender.
#[derive(Clone, Debug, Default)]
pub struct Cycles {
    /// In the order in which they happened.
    pub list: Vec<Cycle>,
    /// How many earlier ones there was no room for.
    pub left_out: usize,
    /// How often the condition became true within the hysteresis or the holdoff.
    pub ignored: usize,
}

/// From one time that the trigger fires to the next.
#[derive(Clone, Debug)]
pub struct Cycle {
    /// The time of the first sample for which the condition holds.
    pub start: f64,
    /// The start of the next.
    pub end: f64,
    /// The trigger or one of the channels has no value for a part of it.
    pub has_gap: bool,
    /// For each channel. There are none where that has no number.
    pub figures: Vec<Option<Figures>>,
    /// There is none for a cycle with a gap, or among too few.
    pub oddness: Option<Oddness>,
    /// How many samples the trigger has in it.
    samples: usize,
}

/// A channel's line for each time that its clock began anew.
struct Passes<'a> {
    whole: Channel<'a>,
    lines: Vec<Line>,
}

impl Cycles {
    /// The latest `most` that the trigger finds in `source`, with the figures of the `channels`.
    /// None reaches across a restart of the clock.
    pub fn find(
        trigger: &Trigger,
        source: Channel<'_>,
        channels: &[Channel<'_>],
        most: usize,
        cancel: &Cancel,
    ) -> Self {
        let source = Passes::of(source);
        let channels = Vec::from_iter(channels.iter().copied().map(Passes::of));
        let mut cycles = Self::default();
        let mut bounds = Vec::new();
        for pass in 0..source.lines.len() {
            let mut scan = Scan::new(trigger);
            let points = source.get(pass).points(&ALL_TIME, cancel);
            let mut onsets = Vec::from_iter(points.filter_map(|point| scan.next(point)));
            mark_dropouts(&mut onsets);
            bounds.extend(onsets.windows(2).map(|pair| (pass, [pair[0], pair[1]])));
            cycles.ignored += scan.ignored;
        }
        cycles.left_out = bounds.len().saturating_sub(most);
        for &(pass, [first, next]) in &bounds[cycles.left_out..] {
            let span = first.time..=next.time;
            let measure = |channel: &Passes<'_>| {
                Figures::of(channel.beside(&source, pass, &span)?, &span, cancel)
            };
            let figures = Vec::from_iter(channels.iter().map(measure));
            let lacks_values = figures.iter().any(|it| it.is_none_or(|it| it.has_gap));
            cycles.list.push(Cycle {
                start: first.time,
                end: next.time,
                has_gap: next.follows_gap || lacks_values,
                figures,
                oddness: None,
                samples: next.number - first.number,
            });
        }
        oddness::judge(&mut cycles.list);
        cycles
    }

    /// The index of the cycle that is least like the others.
    pub fn oddest(&self) -> Option<usize> {
        let cycles = self.list.iter().enumerate();
        let scores = cycles.filter_map(|(index, it)| Some((index, it.oddness?.score)));
        Some(scores.max_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }
}

impl Cycle {
    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.end - self.start
    }

    /// One figure of the channel with that index.
    pub fn value(&self, channel: usize, figure: Figure) -> Option<f64> {
        let figures = self.figures.get(channel).copied().flatten();
        Some(match figure {
            Figure::Duration => self.duration(),
            Figure::Min => figures?.min,
            Figure::Max => figures?.max,
            Figure::Mean => figures?.mean,
            Figure::Rms => figures?.rms,
            Figure::Integral => figures?.integral,
        })
    }
}

/// Whether a sender's line is measured in the cycles of that one. `senders` are all of its series',
/// and `triggering` all of the trigger's. Each sender has its own cycles, and a series of other
/// senders is measured in all.
pub fn is_measured_in(
    cycles_of: &str,
    sender: &str,
    senders: &[&str],
    triggering: &[&str],
) -> bool {
    sender == cycles_of || !senders.iter().any(|it| triggering.contains(it))
}

impl<'a> Passes<'a> {
    fn of(whole: Channel<'a>) -> Self {
        Self {
            whole,
            lines: whole.line.passes(),
        }
    }

    fn get(&self, pass: usize) -> Channel<'_> {
        Channel {
            line: &self.lines[pass],
            ..self.whole
        }
    }

    /// Those that have some of that span.
    fn reaching(&self, span: &RangeInclusive<f64>) -> Vec<usize> {
        let reaches = |&pass: &usize| {
            let own = self.get(pass).span();
            own.is_some_and(|own| own.start() <= span.end() && span.start() <= own.end())
        };
        (0..self.lines.len()).filter(reaches).collect()
    }

    /// The pass that goes with one of the trigger's during that span, unless that is in doubt.
    fn beside(
        &self,
        trigger: &Passes<'_>,
        pass: usize,
        span: &RangeInclusive<f64>,
    ) -> Option<Channel<'_>> {
        if self.lines.len() == trigger.lines.len() {
            return Some(self.get(pass));
        }
        let own = self.reaching(span);
        let triggering = trigger.reaching(span);
        let place = triggering.iter().position(|it| *it == pass)?;
        (own.len() == triggering.len()).then(|| self.get(own[place]))
    }
}
