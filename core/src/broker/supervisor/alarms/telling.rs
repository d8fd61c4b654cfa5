//! Tells the log, the webhook and the chronicle of what is new.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Running, Supervisor};
use crate::Severity;
use crate::alarm::{AlarmStatus, Notice};
use crate::broker::Level;
use crate::broker::report::Reporter;
use crate::health::{Change, Problem};

/// The chronicle has these from the agents' own changes.
const CODES_OF_CHANGES: [&str; 2] = ["agent-lost", "agent-error"];

impl Supervisor {
    /// The errors that a broker starts with were told by the one before, or are seen at its start.
    pub(in crate::broker::supervisor) fn tell_of_errors(&mut self) {
        let Some(running) = &mut self.alarms.running else {
            return;
        };
        let errors = Vec::from_iter(self.status.problems.iter().filter(|it| {
            it.severity == Severity::Error && !AlarmStatus::CODES.contains(&it.code.as_str())
        }));
        let keys = BTreeSet::from_iter(errors.iter().copied().map(Problem::key));
        let Some(known) = running.known_errors.replace(keys) else {
            return;
        };
        for error in errors.into_iter().filter(|it| !known.contains(&it.key())) {
            // The evidence may be an agent's output.
            let time = error.since.unwrap_or_else(crate::now);
            running
                .notifier
                .send(Notice::new(&error.code, &error.message, time));
            if !CODES_OF_CHANGES.contains(&error.code.as_str()) {
                running.chronicle.note_error(error);
            }
        }
    }

    /// It is called before the status has these changes.
    pub(in crate::broker::supervisor) fn tell_of_agents(&mut self, changes: &[Change]) {
        let (Some(running), [_, ..]) = (&mut self.alarms.running, changes) else {
            return;
        };
        running.chronicle.remember_topics(&self.status.peers);
        for (place, change) in changes.iter().enumerate() {
            let mut history = self.status.history.iter().chain(&changes[..place]);
            let before = history.rfind(|it| it.agent == change.agent && it.host == change.host);
            running
                .chronicle
                .note_agent(change, before.map(|it| it.kind));
        }
    }
}

impl Running {
    /// Returns whether there is anything new.
    pub(super) fn tell_of_alarms(&mut self, reporter: &Reporter) -> bool {
        let status = self.service.status();
        let earlier = std::mem::replace(&mut self.status, status.clone());
        if Arc::ptr_eq(&earlier, &status) || earlier == status {
            return false;
        }
        self.problems = status.problems();
        let known = earlier
            .episodes
            .last()
            .map_or(0, |it| it.number)
            .max(status.restored);
        let raisings = status.episodes.iter().filter(|it| it.number > known);
        let mut notices = Vec::from_iter(
            raisings.map(|it| Notice::raised(&it.title(), &it.cause, it.began_at())),
        );
        for name in status.overdue.difference(&earlier.overdue) {
            let blindness = status.blind.get(name);
            notices.extend(blindness.map(|it| Notice::blind(name, &it.cause, crate::now())));
        }
        for span in &status.blind_spans {
            if span.to >= Some(self.started_at)
                && let Some(notice) = Notice::of_absence(span)
                && !earlier.has_span_from(span.from)
            {
                notices.push(notice);
            }
        }
        for notice in notices {
            reporter.log(Level::Warning, notice.text.trim_end_matches('.'));
            self.notifier.send(notice);
        }
        for trouble in status
            .troubles
            .iter()
            .filter(|it| !earlier.troubles.contains(it))
        {
            reporter.log(Level::Warning, trouble);
        }
        true
    }
}
