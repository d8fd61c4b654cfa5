//! When alarms were raised or blind, and whether somebody has seen that.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::capture::NEAR_ARRIVAL;
use crate::file::{JsonFormat, Owner, Unusable};
use crate::signal::{SightChange, Transition};

/// Version 1 had no senders and no blind spans.
const FORMAT: JsonFormat = JsonFormat::new("a history of alarms", 2);
const MAX_EPISODES: usize = 2000;
const MAX_BLIND_SPANS: usize = 4000;
/// A raising this soon after a clearing is part of the same episode.
const MERGED_SECONDS: f64 = 1.0;
/// After a longer break in the watch, a raising is news again.
pub(super) const LONGEST_BREAK_SECONDS: f64 = 180.0;

/// An alarm from its raising to its clearing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// Later ones have greater numbers.
    pub number: u64,
    /// The alarm's name.
    pub alarm: String,
    /// It is empty unless the signal is split.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub sender: String,
    /// What its rule was.
    pub cause: String,
    /// The time of the sample that raised it.
    pub raised_at: f64,
    /// The arrival of that sample.
    pub arrived_at: f64,
    /// There is none while it is raised.
    pub cleared_at: Option<f64>,
    /// How often it was raised, each time within a second of being cleared.
    pub raisings: u64,
    /// Whether somebody has seen it.
    pub is_acknowledged: bool,
    /// The watch ended while it was raised, so its real end is not known.
    #[serde(default)]
    pub is_cut_short: bool,
    /// The messages around it.
    pub recording: Option<PathBuf>,
}

/// A time in which an alarm could not see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlindSpan {
    /// There is none if no alarm could.
    pub alarm: Option<String>,
    /// Such as "oil has stopped coming".
    pub cause: String,
    /// By this computer's clock.
    pub from: f64,
    /// There is none while it lasts.
    pub to: Option<f64>,
    /// Somebody has seen it, or it is no news.
    pub is_dismissed: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    version: u64,
    /// The oldest first.
    pub episodes: Vec<Episode>,
    #[serde(default)]
    pub blind_spans: Vec<BlindSpan>,
    /// The last moment at which alarms are known to have run.
    pub watched_until: Option<f64>,
}

impl Episode {
    /// The alarm's name, with its sender.
    pub fn title(&self) -> String {
        crate::signal::name_with_sender(&self.alarm, &self.sender)
    }

    /// Such as `Alarm hot: oil > 80`.
    pub fn headline(&self) -> String {
        super::status::headline(&self.title(), &self.cause)
    }

    /// When it was raised, on the clock of the arrivals.
    pub fn began_at(&self) -> f64 {
        if (self.raised_at - self.arrived_at).abs() < NEAR_ARRIVAL {
            self.raised_at
        } else {
            self.arrived_at
        }
    }

    /// For one that is still raised when the watch ends, at that time.
    pub fn cut_short(&mut self, now: f64) {
        if self.cleared_at.is_none() {
            self.cleared_at = Some(self.raised_at + (now - self.arrived_at).max(0.0));
            self.is_cut_short = true;
        }
    }

    /// From its raising to its clearing or to `now`.
    pub fn arrivals(&self, now: f64) -> RangeInclusive<f64> {
        let start = self.began_at();
        let end = self
            .cleared_at
            .map_or(now, |end| start + (end - self.raised_at));
        start..=end.max(start)
    }
}

/// Adds one history's file to another's, which no service may be keeping.
pub fn merge_histories(from: &Path, into: &Path) -> io::Result<()> {
    let added = History::read(from)?;
    if added.is_empty() {
        return Ok(());
    }
    let mut history = History::read(into)?;
    let episodes = &mut history.episodes;
    episodes.extend(added.episodes);
    episodes.sort_by(|a, b| {
        a.arrived_at
            .total_cmp(&b.arrived_at)
            .then(a.title().cmp(&b.title()))
    });
    episodes.dedup_by(|a, b| a.title() == b.title() && a.arrived_at == b.arrived_at);
    for (episode, number) in episodes.iter_mut().zip(1..) {
        episode.number = number;
    }
    let spans = &mut history.blind_spans;
    spans.extend(added.blind_spans);
    spans.sort_by(|a, b| a.from.total_cmp(&b.from).then(a.alarm.cmp(&b.alarm)));
    spans.dedup();
    let ends = history.watched_until.into_iter().chain(added.watched_until);
    history.watched_until = ends.reduce(f64::max);
    history.write(into)
}

impl History {
    /// What still lasted when it was written has ended by now, for all that is known.
    pub(super) fn read(path: &Path) -> Result<Self, Unusable> {
        let mut history: Self = FORMAT.load(path, Owner::Program)?.unwrap_or_default();
        history.end_all(history.watched_until.unwrap_or(f64::NEG_INFINITY));
        Ok(history)
    }

    pub(super) fn write(&mut self, path: &Path) -> io::Result<()> {
        self.version = FORMAT.version;
        FORMAT.store(path, Owner::Program, self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.episodes.is_empty() && self.blind_spans.is_empty() && self.watched_until.is_none()
    }

    /// The watch has ended at that time.
    pub(super) fn end_all(&mut self, now: f64) {
        self.cut_short(now, |_| true);
        for span in &mut self.blind_spans {
            span.to.get_or_insert(now.max(span.from));
        }
    }

    /// The same for the episodes of some alarms.
    pub(super) fn cut_short(&mut self, now: f64, is_meant: impl Fn(&str) -> bool) {
        for episode in &mut self.episodes {
            if is_meant(&episode.alarm) {
                episode.cut_short(now);
            }
        }
    }

    /// Lets the episodes that a short break has cut short last again, if `goes_on` agrees.
    pub(super) fn resume(&mut self, now: f64, mut goes_on: impl FnMut(&Episode) -> bool) {
        let mut titles = HashSet::new();
        for episode in self.episodes.iter_mut().rev() {
            let is_latest = titles.insert(episode.title());
            let pause = now - episode.arrivals(now).end();
            let is_interrupted = episode.is_cut_short && pause.abs() < LONGEST_BREAK_SECONDS;
            if is_latest && is_interrupted && goes_on(episode) {
                episode.cleared_at = None;
                episode.is_cut_short = false;
            }
        }
    }

    /// Whether that alarm was raised or cleared after that time of arrival.
    pub(super) fn has_changed_after(&self, alarm: &str, time: f64) -> bool {
        let mut own = self.episodes.iter().filter(|it| it.alarm == alarm);
        own.any(|it| it.arrived_at > time || (!it.is_cut_short && *it.arrivals(time).end() > time))
    }

    pub(super) fn latest(&mut self, alarm: &str) -> Option<&mut Episode> {
        self.episodes.iter_mut().rfind(|it| it.alarm == alarm)
    }

    pub(super) fn add(&mut self, change: Transition, cause: String) {
        let number = self.episodes.last().map_or(1, |last| last.number + 1);
        // An alarm can be raised before its first sender is known.
        let is_same = |it: &&mut Episode| {
            let is_unnamed = it.sender.is_empty() && it.cleared_at.is_none();
            it.alarm == change.alarm && (it.sender == change.sender || is_unnamed)
        };
        let is_recent = |at: f64| (change.time - at).abs() < MERGED_SECONDS;
        match self.episodes.iter_mut().rfind(is_same) {
            Some(last) if !change.is_raised => _ = last.cleared_at.get_or_insert(change.time),
            Some(last) if !last.is_acknowledged && last.cleared_at.is_some_and(is_recent) => {
                last.cleared_at = None;
                last.is_cut_short = false;
                last.raisings += 1;
            }
            _ if change.is_raised => self.episodes.push(Episode {
                number,
                alarm: change.alarm,
                sender: change.sender,
                cause,
                raised_at: change.time,
                arrived_at: change.arrived_at,
                cleared_at: None,
                raisings: 1,
                is_acknowledged: false,
                is_cut_short: false,
                recording: None,
            }),
            _ => {}
        }
        if self.episodes.len() > MAX_EPISODES {
            let entries = self.episodes.iter();
            let worths = entries.map(|it| {
                (
                    it.cleared_at.is_none(),
                    !it.is_acknowledged,
                    it.alarm.as_str(),
                )
            });
            self.episodes.remove(least_worth(&Vec::from_iter(worths)));
        }
    }

    pub(super) fn add_sight(&mut self, change: SightChange) {
        let is_open =
            |it: &&mut BlindSpan| it.to.is_none() && it.alarm.as_ref() == Some(&change.alarm);
        if let Some(open) = self.blind_spans.iter_mut().rfind(is_open) {
            open.to = Some(change.at.max(open.from));
        }
        if let Some(blindness) = change.blindness {
            self.add_span(BlindSpan {
                alarm: Some(change.alarm),
                cause: blindness.cause,
                from: change.at,
                to: None,
                is_dismissed: blindness.is_initial,
            });
        }
    }

    pub(super) fn add_span(&mut self, span: BlindSpan) {
        self.blind_spans.push(span);
        if self.blind_spans.len() > MAX_BLIND_SPANS {
            let entries = self.blind_spans.iter();
            let worths =
                entries.map(|it| (it.to.is_none(), false, it.alarm.as_deref().unwrap_or("")));
            self.blind_spans
                .remove(least_worth(&Vec::from_iter(worths)));
        }
    }
}

/// Each entry is whether it lasts, whether it waits to be seen, and its alarm. Among those that
/// are alike, the oldest of the alarm that has most goes, so one that chatters spares the others.
fn least_worth(entries: &[(bool, bool, &str)]) -> usize {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for (.., alarm) in entries {
        *counts.entry(alarm).or_default() += 1;
    }
    let worth = |&at: &usize| {
        let (lasts, is_unseen, alarm) = entries[at];
        (lasts, is_unseen, Reverse(counts[alarm]))
    };
    (0..entries.len()).min_by_key(worth).unwrap_or(0)
}
