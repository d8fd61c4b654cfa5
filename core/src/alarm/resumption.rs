//! Carries a raised alarm over a short break in the watch, such as a hand-over. It is not
//! announced a second time, and if it has cleared meanwhile, that is announced.

use std::collections::BTreeMap;

use super::Episode;
use super::history::History;
use crate::signal::{Blindness, Rule, Transition};

/// After a longer break, a raising is news again. A kill is known only to within a minute.
const LONGEST_BREAK_SECONDS: f64 = 180.0;
/// A condition that still holds is found this soon after its `for` has passed.
const GRACE_SECONDS: f64 = 5.0;

/// The episodes that the last watch left raised, and of which nothing is known yet.
#[derive(Default)]
pub(super) struct Resumption(Vec<Interrupted>);

struct Interrupted {
    episode: Episode,
    /// Since when its alarm can see, on a clock that never jumps.
    sees_since: Option<f64>,
}

impl Resumption {
    pub(super) fn of(history: &History, now: f64) -> Self {
        let was_interrupted = |episode: &&Episode| {
            let ended_at = *episode.arrivals(now).end();
            episode.is_cut_short && (0.0..LONGEST_BREAK_SECONDS).contains(&(now - ended_at))
        };
        let interrupted = |episode: &Episode| Interrupted {
            episode: episode.clone(),
            sees_since: None,
        };
        let episodes = history.episodes.iter();
        Self(episodes.filter(was_interrupted).map(interrupted).collect())
    }

    /// Returns whether a raising by that rule only continues an episode, which then lasts again.
    pub(super) fn resume(
        &mut self,
        raising: &Transition,
        rule: &str,
        history: &mut History,
    ) -> bool {
        let is_same = |it: &Episode| it.alarm == raising.alarm && it.sender == raising.sender;
        let earlier = self.0.extract_if(.., |it| is_same(&it.episode)).last();
        let Some(Interrupted { episode, .. }) = earlier else {
            return false;
        };
        match history.episodes.iter_mut().rfind(|it| is_same(it)) {
            Some(last) if last.number == episode.number && last.cause == rule => {
                last.cleared_at = None;
                last.is_cut_short = false;
                true
            }
            _ => false,
        }
    }

    /// Gives up those whose alarms have seen for long enough, and gives their clearings.
    pub(super) fn conclude(
        &mut self,
        rules: &BTreeMap<String, Rule>,
        blind: &BTreeMap<String, Blindness>,
        history: &History,
        uptime: f64,
    ) -> Vec<Transition> {
        let mut clearings = Vec::new();
        let mut place = 0;
        while let Some(waiting) = self.0.get_mut(place) {
            if !waiting.is_over(rules, blind, uptime) {
                place += 1;
                continue;
            }
            let Episode { alarm, sender, .. } = self.0.remove(place).episode;
            let mut lasting = history.episodes.iter().filter(|it| it.cleared_at.is_none());
            let has_others_raised = lasting.any(|it| it.alarm == alarm)
                || self.0.iter().any(|it| it.episode.alarm == alarm);
            let now = crate::now();
            clearings.push(Transition {
                alarm,
                sender,
                is_raised: false,
                has_others_raised,
                time: now,
                arrived_at: now,
            });
        }
        clearings
    }
}

impl Interrupted {
    fn is_over(
        &mut self,
        rules: &BTreeMap<String, Rule>,
        blind: &BTreeMap<String, Blindness>,
        uptime: f64,
    ) -> bool {
        match rules.get(&self.episode.alarm) {
            Some(rule) if !blind.contains_key(&self.episode.alarm) => {
                uptime - *self.sees_since.get_or_insert(uptime) > rule.seconds + GRACE_SECONDS
            }
            _ => {
                self.sees_since = None;
                false
            }
        }
    }
}
