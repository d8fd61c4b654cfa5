//! After a short break, a broker's alarms learn from its journal what their inputs last sent.

use std::collections::BTreeSet;
use std::io;

use super::Job;
use crate::Cancel;
use crate::alarm::history::LONGEST_BREAK_SECONDS;
use crate::journal::{Gap, JournalHandle, JournalStatus};
use crate::source::Lookback;
use crate::topic::{Topic, Watch};
use crate::wire::Message;

/// Enough of both to tell a steady sender from one that holds its value.
const LEAST_MESSAGES: usize = 32;
const LEAST_SECONDS: f64 = 12.0;
/// For all topics together.
const MAX_BYTES: usize = 64 << 20;

/// A broker's journal, and the topics that it stores now.
#[derive(Debug)]
pub(crate) struct Memory {
    pub journal: JournalHandle,
    pub topics: Watch,
    /// The alarms get the messages from this time on by themselves.
    pub started_at: f64,
}

impl Job {
    /// Gives the watcher the last messages of the conditions' inputs before this start.
    pub(super) fn recall(&mut self, memory: &Memory, cancel: &Cancel) {
        let Some(watched_until) = self.history.watched_until else {
            return;
        };
        let status = memory.journal.loaded_status();
        let Some(gap) = status.gaps.last().filter(|it| it.until > watched_until) else {
            return;
        };
        // After a kill, the journal knows better when that was.
        self.history.watched_until = Some(watched_until.max(gap.since));
        match self.last_messages(memory, &status, gap, cancel) {
            Ok(messages) if messages.is_empty() => {}
            Ok(messages) => self
                .watcher
                .catch_up(&messages, gap.since..memory.started_at),
            Err(error) => self.note_trouble(format!(
                "The alarms wait for their inputs to send again: {error}."
            )),
        }
    }

    /// The conditions' topics whose last values the journal has, for all that is known.
    fn known_topics(&self, memory: &Memory, stored_until: f64) -> BTreeSet<Topic> {
        let all = self.watcher.topics_of_conditions();
        let mut known = BTreeSet::from_iter(all.iter().map(|(_, topic)| topic.clone()));
        known.retain(|it| memory.topics.takes(it.as_bytes()));
        for (alarm, topic) in all {
            // A kill has lost the message that changed this alarm.
            if self.history.has_changed_after(alarm, stored_until) {
                known.remove(&topic);
            }
        }
        known
    }

    /// In order of arrival.
    fn last_messages(
        &self,
        memory: &Memory,
        status: &JournalStatus,
        last_gap: &Gap,
        cancel: &Cancel,
    ) -> io::Result<Vec<Message>> {
        // A value from before a long gap may have changed within it.
        let gaps = status.gaps.iter();
        let long_gaps = gaps.filter(|it| it.until - it.since >= LONGEST_BREAK_SECONDS);
        let start = long_gaps.fold(f64::NEG_INFINITY, |start, it| start.max(it.until));
        let topics = self.known_topics(memory, last_gap.since);
        let rules = self.signals.alarms.values();
        let lookback = Lookback {
            messages: LEAST_MESSAGES,
            seconds: LEAST_SECONDS + rules.map(|it| it.seconds).fold(0.0, f64::max),
            max_bytes: MAX_BYTES / topics.len().max(1),
        };
        let catalog = &*memory.journal.catalog;
        let mut messages = Vec::new();
        for topic in &topics {
            let tail = lookback.search(catalog, status, topic, start..last_gap.until, cancel)?;
            // From too few messages, a fast sender that has died would seem to hold its value.
            if !tail.is_cut {
                messages.extend(tail.messages);
            }
        }
        messages.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
        Ok(messages)
    }
}
