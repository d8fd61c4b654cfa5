//! When alarms were raised, and whether somebody has seen that.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::capture::NEAR_ARRIVAL;
use crate::file::{self, Access, IfExists};
use crate::signal::Transition;
use crate::text::to_exact_text;

/// The version of the file's format.
const VERSION: u64 = 1;
const MAX_EPISODES: usize = 2000;
/// A raising this soon after a clearing is part of the same episode.
const MERGED_SECONDS: f64 = 1.0;

/// An alarm from its raising to its clearing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// Later ones have greater numbers.
    pub number: u64,
    /// The alarm's name.
    pub alarm: String,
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

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    version: u64,
    /// The oldest first.
    pub episodes: Vec<Episode>,
}

impl Episode {
    /// From its raising to its clearing or to `now`, on the clock of the arrivals.
    pub fn arrivals(&self, now: f64) -> RangeInclusive<f64> {
        let is_on_that_clock = (self.raised_at - self.arrived_at).abs() < NEAR_ARRIVAL;
        let start = if is_on_that_clock {
            self.raised_at
        } else {
            self.arrived_at
        };
        start
            ..=self
                .cleared_at
                .map_or(now, |end| start + (end - self.raised_at))
                .max(start)
    }
}

/// Adds the episodes of one history's file to another's, which no service may be keeping.
pub fn merge_histories(from: &Path, into: &Path) -> io::Result<()> {
    let added = History::read(from)?.episodes;
    if added.is_empty() {
        return Ok(());
    }
    let mut history = History::read(into)?;
    let episodes = &mut history.episodes;
    episodes.extend(added);
    episodes.sort_by(|a, b| {
        a.arrived_at
            .total_cmp(&b.arrived_at)
            .then(a.alarm.cmp(&b.alarm))
    });
    episodes.dedup_by(|a, b| a.alarm == b.alarm && a.arrived_at == b.arrived_at);
    for (episode, number) in episodes.iter_mut().zip(1..) {
        episode.number = number;
    }
    history.write(into)
}

impl History {
    /// What was still raised when it was written has ended by now, for all that is known.
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let mut history: Self = match std::fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => serde_json::from_str(&to_exact_text(&bytes?)?)?,
        };
        if history.version > VERSION {
            return Err(io::Error::other("it is from a newer MADS Studio"));
        }
        for episode in history
            .episodes
            .iter_mut()
            .filter(|it| it.cleared_at.is_none())
        {
            (episode.cleared_at, episode.is_cut_short) = (Some(episode.raised_at), true);
        }
        Ok(history)
    }

    pub(super) fn write(&mut self, path: &Path) -> io::Result<()> {
        self.version = VERSION;
        path.parent().map_or(Ok(()), file::create_private_folder)?;
        file::write(
            path,
            &serde_json::to_vec(self)?,
            IfExists::Replace,
            Access::Private,
        )
    }

    pub(super) fn latest(&mut self, alarm: &str) -> Option<&mut Episode> {
        self.episodes.iter_mut().rfind(|it| it.alarm == alarm)
    }

    /// Past the limit, the oldest episode that has been acknowledged goes, or else the oldest of
    /// the alarm that has most. So one that chatters does not push out the others.
    pub(super) fn add(
        &mut self,
        Transition {
            alarm,
            is_raised,
            time,
            arrived_at,
        }: Transition,
        cause: String,
    ) {
        let number = self.episodes.last().map_or(1, |last| last.number + 1);
        match self.latest(&alarm) {
            Some(last) if !is_raised => last.cleared_at = last.cleared_at.or(Some(time)),
            Some(last)
                if !last.is_acknowledged
                    && last
                        .cleared_at
                        .is_some_and(|at| (time - at).abs() < MERGED_SECONDS) =>
            {
                (last.cleared_at, last.raisings) = (None, last.raisings + 1);
            }
            _ if is_raised => self.episodes.push(Episode {
                number,
                alarm,
                cause,
                raised_at: time,
                arrived_at,
                cleared_at: None,
                raisings: 1,
                is_acknowledged: false,
                is_cut_short: false,
                recording: None,
            }),
            _ => {}
        }
        if self.episodes.len() > MAX_EPISODES {
            let mut counts: std::collections::HashMap<&str, usize> = Default::default();
            self.episodes
                .iter()
                .for_each(|it| *counts.entry(&it.alarm).or_default() += 1);
            let worth = |it: &Episode| {
                (
                    it.cleared_at.is_none(),
                    !it.is_acknowledged,
                    std::cmp::Reverse(counts[it.alarm.as_str()]),
                    it.number,
                )
            };
            let least = (0..self.episodes.len()).min_by_key(|&at| worth(&self.episodes[at]));
            self.episodes.remove(least.unwrap_or(0));
        }
    }
}
