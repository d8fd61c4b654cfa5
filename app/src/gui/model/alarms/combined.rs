//! The broker's alarms and the window's as one history.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mads_core::alarm::{AlarmStatus, Episode};
use mads_core::broker::AlarmReport;
use mads_core::text::{self, excerpt};

use super::brokers::BrokersAlarms;
use super::sharing::Division;
use crate::gui::model::effects::Effects;

/// The window and the broker find one raising within this time of each other.
const TWIN_SECONDS: f64 = 5.0;

/// Where an alarm runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runner {
    Broker,
    Window,
}

#[derive(Default)]
pub(super) struct Combined {
    /// Its episodes are numbered from 1, by their places.
    pub status: Arc<AlarmStatus>,
    /// For each of those, who has found it, and its number there.
    origins: Vec<(Runner, u64)>,
    /// What it was made from.
    own: Arc<AlarmStatus>,
    report: Option<Arc<AlarmReport>>,
    is_current: bool,
    /// The alarms, with their senders, that the desktop has told of and nobody has acknowledged.
    alerted: BTreeSet<String>,
}

impl Combined {
    /// Gives the numbers of the window's episodes that the broker has too.
    pub(super) fn refresh(
        &mut self,
        own: Arc<AlarmStatus>,
        brokers: &BrokersAlarms,
        division: &Division,
        effects: &mut Effects,
    ) -> Vec<u64> {
        let is_same = Arc::ptr_eq(&own, &self.own)
            && brokers.report.as_ref().map(Arc::as_ptr) == self.report.as_ref().map(Arc::as_ptr)
            && brokers.is_current() == self.is_current;
        if is_same {
            return Vec::new();
        }
        self.own = own;
        self.report = brokers.report.clone();
        self.is_current = brokers.is_current();

        let mut theirs = self
            .report
            .as_ref()
            .map(|it| it.alarms.clone())
            .unwrap_or_default();
        let mut ours = AlarmStatus::clone(&self.own);
        let mut twins = Vec::new();
        match brokers.lost_at {
            Some(at) => end_watch(&mut theirs, at),
            None => {
                let is_twin = |it: &mut Episode| {
                    division.brokers.contains(&it.alarm) && has_twin(it, &theirs, effects.now)
                };
                twins.extend(ours.episodes.extract_if(.., is_twin).map(|it| it.number));
            }
        }
        self.combine(theirs, ours);
        self.alert(brokers.last_old, effects);
        twins
    }

    /// The runner's own number of its last episode, up to ours, that waits to be acknowledged.
    pub(super) fn last_waiting(
        &self,
        runner: Runner,
        alarm: Option<&str>,
        number: u64,
    ) -> Option<u64> {
        let mut all = self.status.episodes.iter().zip(&self.origins);
        let last = all.rfind(|(episode, (origin, _))| {
            *origin == runner
                && episode.number <= number
                && !episode.is_acknowledged
                && alarm.is_none_or(|name| name == episode.alarm)
        });
        last.map(|(_, (_, number))| *number)
    }

    /// Each side's episodes stay in their own order, whatever its clock has done.
    fn combine(&mut self, mut status: AlarmStatus, ours: AlarmStatus) {
        let mut theirs = std::mem::take(&mut status.episodes).into_iter().peekable();
        let mut all = Vec::new();
        for episode in ours.episodes {
            while let Some(earlier) = theirs.next_if(|it| it.arrived_at <= episode.arrived_at) {
                all.push((Runner::Broker, earlier));
            }
            all.push((Runner::Window, episode));
        }
        all.extend(theirs.map(|it| (Runner::Broker, it)));
        self.origins = all
            .iter()
            .map(|(runner, it)| (*runner, it.number))
            .collect();
        let numbered = all.into_iter().zip(1..);
        status.episodes = numbered
            .map(|((_, it), number)| Episode { number, ..it })
            .collect();
        status.blind_spans.extend(ours.blind_spans);
        status.blind_spans.sort_by(|a, b| a.from.total_cmp(&b.from));
        status.blind.extend(ours.blind);
        status.overdue.extend(ours.overdue);
        status.recording.extend(ours.recording);
        status.troubles.extend(ours.troubles);
        self.status = Arc::new(status);
    }

    /// An alarm that waits to be acknowledged is no news when it is raised again.
    fn alert(&mut self, brokers_last_old: u64, effects: &mut Effects) {
        let mut waiting = BTreeMap::new();
        for (episode, (runner, number)) in self.status.episodes.iter().zip(&self.origins) {
            let last_old = match runner {
                Runner::Broker => brokers_last_old,
                Runner::Window => self.own.restored,
            };
            if *number > last_old && !episode.is_acknowledged {
                waiting.insert(episode.title(), episode);
            }
        }
        let news = Vec::from_iter(waiting.iter().filter(|it| !self.alerted.contains(it.0)));
        match news[..] {
            [] => {}
            [(_, only)] => effects.alerts.push(excerpt(&only.headline(), 200)),
            _ => {
                let titles = text::list(news.iter().map(|it| it.0), 5);
                effects
                    .alerts
                    .push(format!("These alarms are raised: {titles}."));
            }
        }
        self.alerted = waiting.into_keys().collect();
    }
}

/// Nothing is known of a broker's alarms from that time on.
fn end_watch(status: &mut AlarmStatus, at: f64) {
    status.episodes.iter_mut().for_each(|it| it.cut_short(at));
    status.blind_spans.retain(|it| it.to.is_some());
    status.blind.clear();
    status.overdue.clear();
    status.recording.clear();
}

fn has_twin(episode: &Episode, brokers: &AlarmStatus, now: f64) -> bool {
    brokers.episodes.iter().any(|other| {
        let span = other.arrivals(now);
        other.alarm == episode.alarm
            && other.sender == episode.sender
            && (span.start() - TWIN_SECONDS..=span.end() + TWIN_SECONDS)
                .contains(&episode.began_at())
    })
}
