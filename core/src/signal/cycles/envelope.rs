//! One cycle held still, over the least and the greatest values of those before it.

use std::ops::RangeInclusive;

use super::oddness::quantile;
use super::trigger::{Onset, Scan, mark_dropouts};
use super::{Passes, Trigger};
use crate::Cancel;
use crate::series::Point;
use crate::signal::Channel;

const MOST_EARLIER: usize = 100;
/// The search goes back no further than about this many samples.
const MOST_SAMPLES: usize = 1 << 22;
const COLUMNS: usize = 600;
/// This share of a cycle is shown before the trigger.
const PRE_TRIGGER: f64 = 0.1;
/// A cycle of more than the first of these usual durations widens the view, up to the second.
const LONG_CYCLE: RangeInclusive<f64> = 1.1..=3.0;
/// A cycle that takes this many seconds is watched as it is drawn. A faster one would flicker.
const SLOW_SECONDS: f64 = 2.0;

/// Which cycle is held still.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// The one that runs at that time.
    Within(f64),
    /// The latest by that time. Nothing after it counts, so a frozen view stays as it was.
    Latest(f64),
}

/// What an oscilloscope with persistence shows.
#[derive(Clone, Debug)]
pub struct Envelope {
    /// Of the cycle on show.
    pub start: f64,
    /// There is none until it has ended.
    pub duration: Option<f64>,
    /// How many cycles the bands are made from.
    pub earlier: usize,
    /// The seconds after the trigger that are covered.
    pub span: RangeInclusive<f64>,
    /// One for each channel.
    pub lines: Vec<EnvelopeLine>,
}

/// One channel's part of an envelope.
#[derive(Clone, Debug)]
pub struct EnvelopeLine {
    /// The cycle on show, against the seconds after the trigger. A NaN breaks it.
    pub outline: Vec<[f64; 2]>,
    /// The least and the greatest earlier value in each equal part of the span, or two NaNs.
    pub band: Vec<[f64; 2]>,
}

impl Envelope {
    /// There is none if the trigger has not fired by that moment.
    pub fn at(
        moment: Moment,
        trigger: &Trigger,
        source: Channel<'_>,
        channels: &[Channel<'_>],
        cancel: &Cancel,
    ) -> Option<Self> {
        let (moment, until) = match moment {
            Moment::Within(time) => (time, f64::INFINITY),
            Moment::Latest(time) => (time, time),
        };
        let passes = Passes::of(source);
        let pass = passes.reaching(&(moment..=moment)).pop();
        let pass = pass.or_else(|| passes.reaching(&(f64::NEG_INFINITY..=moment)).pop())?;
        let source = passes.get(pass);
        let latest = source.span()?.end().min(until);
        let mut onsets = onsets_around(moment.min(latest), trigger, source, cancel);
        onsets.pop_if(|it| it.time > until);
        let mut next = onsets.pop_if(|it| it.time > moment);
        let durations = onsets.windows(2).map(|pair| pair[1].time - pair[0].time);
        let usual = quantile(durations.collect(), 0.5);
        let running_for = latest - onsets.last()?.time;
        if until.is_finite() && usual.is_some_and(|it| it < SLOW_SECONDS && running_for < it) {
            next = onsets.pop();
        }
        let shown = *onsets.last()?;
        let duration = next.map(|it| it.time - shown.time);
        let span = span_for(usual.or(duration).unwrap_or(running_for), duration);
        let whole = onsets.windows(2).rev().filter(|pair| !pair[1].follows_gap);
        let earlier = Vec::from_iter(whole.take(MOST_EARLIER));
        // Between its samples, a level is crossed at any time. A held value changes at its sample.
        let is_ramp = source.is_steady() && !source.is_stepped;
        let origin = |onset: Onset| onset.time - if is_ramp { onset.lead } else { 0.0 };
        let line_of = |channel: &Channel<'_>| {
            let own = Passes::of(*channel);
            let outline_of = |onset: Onset, seconds: f64| {
                let origin = origin(onset);
                let during = origin + span.start()..=origin + seconds.min(*span.end());
                let channel = own.beside(&passes, pass, &during);
                channel.map_or_else(Vec::new, |it| outline(it, &during, origin))
            };
            let mut band = vec![[f64::NAN; 2]; COLUMNS];
            for pair in &earlier {
                let seconds = origin(pair[1]) - origin(pair[0]);
                widen(&mut band, &span, &outline_of(pair[0], seconds), seconds);
            }
            let outline = outline_of(shown, until - origin(shown));
            EnvelopeLine { outline, band }
        };
        Some(Self {
            start: shown.time,
            duration,
            earlier: earlier.len(),
            lines: channels.iter().map(line_of).collect(),
            span,
        })
    }
}

/// Enough of those up to that moment, and the first after it.
fn onsets_around(
    moment: f64,
    trigger: &Trigger,
    source: Channel<'_>,
    cancel: &Cancel,
) -> Vec<Onset> {
    let mut seconds = 1e-3;
    loop {
        let from = moment - seconds;
        let mut scan = Scan::new(trigger);
        let mut onsets = Vec::new();
        let samples = source.count(&(from..=moment));
        let is_last_try = samples >= MOST_SAMPLES || source.before(from).is_none();
        seconds *= 3.0;
        if samples < 2 * MOST_EARLIER && !is_last_try {
            continue;
        }
        let mut points = source.points(&(from..=f64::INFINITY), cancel).peekable();
        while let Some(point) = points.next_if(|it| it.time <= moment) {
            onsets.extend(scan.next(point));
        }
        if is_last_try || onsets.len() > MOST_EARLIER + 1 {
            onsets.extend(points.take(MOST_SAMPLES).find_map(|point| scan.next(point)));
            mark_dropouts(&mut onsets);
            return onsets;
        }
    }
}

/// It stays the same while the cycles are about as long as usual.
fn span_for(usual: f64, duration: Option<f64>) -> RangeInclusive<f64> {
    let usual = usual.max(1e-6);
    let end = match duration {
        Some(duration) if duration > LONG_CYCLE.start() * usual => {
            duration.min(LONG_CYCLE.end() * usual)
        }
        _ => usual,
    };
    -PRE_TRIGGER * usual..=end
}

/// Against the seconds after `origin`, with a step wherever a value holds.
fn outline(channel: Channel<'_>, span: &RangeInclusive<f64>, origin: f64) -> Vec<[f64; 2]> {
    let points = channel
        .line
        .outline(channel.own(span), COLUMNS, f64::INFINITY);
    let mut outline = Vec::with_capacity(points.len());
    let mut previous: Option<Point> = None;
    for [time, value] in points {
        let seconds = time + channel.shift - origin;
        let point = Point::new(seconds, channel.calibration.apply(value));
        if let Some(previous) = previous.replace(point)
            && channel.holds(previous, point)
        {
            outline.push([point.time, previous.value]);
        }
        outline.push([point.time, point.value]);
    }
    outline
}

/// Makes the band take in the outline, up to that many seconds after the trigger.
fn widen(band: &mut [[f64; 2]], span: &RangeInclusive<f64>, outline: &[[f64; 2]], until: f64) {
    let column_at =
        |time: f64| (time - span.start()) / (span.end() - span.start()) * COLUMNS as f64;
    let end = column_at(until).min(COLUMNS as f64 - 1e-6);
    for ends in outline.windows(2) {
        let [left, right] = [ends[0][0], ends[1][0]].map(column_at);
        let [first, last] = [ends[0][1], ends[1][1]];
        if right < 0.0 || left > end || (first + last).is_nan() {
            continue;
        }
        let value_at = |place: f64| first + (last - first) * (place - left) / (right - left);
        let right_end = right.min(end);
        let columns = band.iter_mut().enumerate().take(right_end as usize + 1);
        for (column, [low, high]) in columns.skip(left as usize) {
            let values = if right > left {
                [left.max(column as f64), right_end.min(column as f64 + 1.0)].map(value_at)
            } else {
                [first, last]
            };
            *low = low.min(values[0].min(values[1]));
            *high = high.max(values[0].max(values[1]));
        }
    }
}
