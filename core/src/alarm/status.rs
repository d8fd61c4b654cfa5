//! What is known of some alarms at one moment, and the problems that this makes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{BlindSpan, Episode};
use crate::Severity;
use crate::health::{Problem, Remedy};
use crate::signal::Blindness;
use crate::text::{self, counted, excerpt};

/// What a service knows at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AlarmStatus {
    /// The oldest first.
    pub episodes: Vec<Episode>,
    /// The number of the last episode of earlier runs of the program.
    pub restored: u64,
    /// The recordings that are not complete yet.
    pub recording: Vec<PathBuf>,
    /// The alarms that cannot see now.
    pub blind: BTreeMap<String, Blindness>,
    /// Those of them for which that has lasted too long.
    pub overdue: BTreeSet<String>,
    /// The oldest first.
    pub blind_spans: Vec<BlindSpan>,
    /// Why something else may have been missed.
    pub troubles: Vec<String>,
}

/// An alarm that is raised, or has been since somebody last acknowledged it.
#[derive(Debug)]
pub struct OpenAlarm<'a> {
    /// Its latest such episode.
    pub latest: &'a Episode,
    /// How many wait to be acknowledged.
    pub unacknowledged: usize,
}

impl AlarmStatus {
    /// The codes of its problems.
    pub const CODES: [&str; 3] = ["alarm-raised", "alarm-blind", "alarm-missed"];

    /// One for each alarm and sender, the latest first.
    pub fn open(&self) -> Vec<OpenAlarm<'_>> {
        let mut by_name: BTreeMap<(&str, &str), OpenAlarm<'_>> = BTreeMap::new();
        for episode in self.episodes.iter().rev() {
            if episode.is_acknowledged && episode.cleared_at.is_some() {
                continue;
            }
            let open = by_name
                .entry((&episode.alarm, &episode.sender))
                .or_insert(OpenAlarm {
                    latest: episode,
                    unacknowledged: 0,
                });
            open.unacknowledged += usize::from(!episode.is_acknowledged);
        }
        let mut open = Vec::from_iter(by_name.into_values());
        open.sort_by_key(|it| Reverse(it.latest.number));
        open
    }

    /// The open alarms, those that have been blind for too long, and the troubles.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.open().iter().map(OpenAlarm::problem));
        problems.extend(self.blindness_problems());
        problems.extend(self.troubles.iter().map(|text| {
            Problem::new("alarm-missed", Severity::Warning, text, "").with(Remedy::DismissMissed)
        }));
        problems
    }

    /// Whether it knows of a time in which all alarms were blind from then on.
    pub(crate) fn has_span_from(&self, time: f64) -> bool {
        let mut spans = self.blind_spans.iter();
        spans.any(|it| it.alarm.is_none() && it.from == time)
    }

    /// Moves its times to another computer's clock.
    pub(crate) fn shift(&mut self, seconds: f64) {
        for episode in &mut self.episodes {
            episode.raised_at += seconds;
            episode.arrived_at += seconds;
            episode.cleared_at = episode.cleared_at.map(|at| at + seconds);
        }
        for span in &mut self.blind_spans {
            span.from += seconds;
            span.to = span.to.map(|at| at + seconds);
        }
    }

    /// One cause is one problem.
    fn blindness_problems(&self) -> Vec<Problem> {
        let mut by_cause: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
        for (name, blindness) in &self.blind {
            if self.overdue.contains(name) {
                by_cause.entry(&blindness.cause).or_default().insert(name);
            }
        }
        let problem = |(cause, names): (&str, BTreeSet<&String>)| {
            let message = format!("{} blind: {cause}.", blind_subject(&names, "is", "are"));
            let since = self.blind_spans.iter().find(|span| {
                span.to.is_none() && span.alarm.as_ref().is_some_and(|it| names.contains(it))
            });
            let forgetful = names.iter().find(|it| self.blind[**it].is_of_one_sender);
            let evidence = "A limit could be passed unnoticed.";
            Problem::new("alarm-blind", Severity::Warning, message, evidence)
                .since(since.map(|it| it.from))
                .with(forgetful.map(|it| Remedy::ForgetSenders((*it).clone())))
        };
        by_cause.into_iter().map(problem).collect()
    }
}

impl OpenAlarm<'_> {
    /// It is an error until it is acknowledged.
    pub fn problem(&self) -> Problem {
        let latest = self.latest;
        let mut evidence = match latest.cleared_at {
            None => "It is still raised.",
            Some(_) if latest.is_cut_short => "It was raised until the watch ended.",
            Some(_) => "It has cleared.",
        }
        .to_owned();
        if self.unacknowledged > 1 {
            let earlier = counted(self.unacknowledged - 1, "other raising");
            evidence += &format!(" {earlier} came before it.");
        }
        let severity = match self.unacknowledged {
            0 => Severity::Warning,
            _ => Severity::Error,
        };
        let message = format!("{}.", headline(&latest.title(), &latest.cause));
        Problem::new("alarm-raised", severity, message, evidence)
            .since(latest.began_at())
            .with(Remedy::Acknowledge(latest.alarm.clone(), latest.number))
    }
}

/// Such as `Alarm hot: oil > 80`.
pub(super) fn headline(title: &str, rule: &str) -> String {
    format!("Alarm {}: {}", excerpt(title, 160), excerpt(rule, 200))
}

/// Such as `The alarms a, b are`. With no names, it is of all.
pub fn blind_subject(names: &BTreeSet<&String>, singular: &str, plural: &str) -> String {
    match names.len() {
        0 => format!("All alarms {plural}"),
        1 => format!("The alarm {} {singular}", text::list(names, 1)),
        _ => format!("The alarms {} {plural}", text::list(names, 3)),
    }
}
