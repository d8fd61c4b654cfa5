//! One agent's state and counts.

use std::collections::VecDeque;

use super::InstanceId;
use super::census::{Census, GRACE_SECONDS};
use super::clock::Clock;
use super::matching::{Basis, Label};
use crate::health::{AgentState, AgentStatus, Change, ChangeKind, Loss, Peer, ReportedError};
use crate::settings::Role;

const RATE_SECONDS: f64 = 5.0;
/// A computer counts as not answering once nothing has come from it for this long.
const UNANSWERED_SECONDS: f64 = 20.0;
/// After this many errors of one start, each further one waits twice as long for a place in the
/// history as the one before, up to an hour.
const PROMPT_ERRORS: i32 = 3;
const LONGEST_ERROR_WAIT_SECONDS: f64 = 3600.0;

/// A data connection, and how it is known to be the agent's.
pub(super) type Labelled<'a> = (&'a Peer, Label);

#[derive(Debug, Default)]
pub(super) struct Record {
    pub status: AgentStatus,
    pub census: Census,
    /// The one that had a connection last, and all that have one which answers.
    pub instance: InstanceId,
    pub live: Vec<InstanceId>,
    gone_at: Option<f64>,
    /// Its next start is one that it was told to make.
    pub is_start_planned: bool,
    /// It ran when the broker stopped.
    pub interruption: Option<Interruption>,
    /// Since then the broker has started again, and it must be back by this time.
    pub due_back: Option<f64>,
    /// The history has its latest loss.
    pub is_loss_told: bool,
    /// It has been passed something, so its stamps may be others'.
    pub has_input: bool,
    /// The instance that reported the last error.
    pub erring: InstanceId,
    /// How many errors of that instance the history has, and when it got the last.
    told_errors: i32,
    error_told_at: f64,
    /// What its earlier connections have published and been passed.
    retired: [u64; 2],
    /// Both totals, at the times of the last few counts.
    samples: VecDeque<(f64, [u64; 2])>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Interruption {
    /// In seconds since the Unix epoch.
    pub at: f64,
    pub was_clean: bool,
}

impl Record {
    pub(super) fn restored(status: AgentStatus) -> Self {
        let is_lost = status.state == AgentState::Lost;
        Self {
            census: Census::restored(status.restarts, is_lost),
            is_loss_told: is_lost,
            status,
            ..Self::default()
        }
    }

    /// Keeps the counts of a connection that has left.
    pub(super) fn retire(&mut self, peer: &Peer) {
        self.retired[peer.role as usize] += peer.traffic.total.messages;
        self.status.last_message = peer.traffic.last_at.or(self.status.last_message);
    }

    pub(super) fn count(&mut self, peers: &[Labelled<'_>], at: f64) {
        let mut totals = self.retired;
        for (peer, _) in peers {
            totals[peer.role as usize] += peer.traffic.total.messages;
        }
        if self.samples.back().is_none_or(|(last, _)| at - last >= 0.5) {
            self.samples.push_back((at, totals));
            while self
                .samples
                .get(1)
                .is_some_and(|(time, _)| at - time >= RATE_SECONDS)
            {
                self.samples.pop_front();
            }
            let (since, earlier) = self.samples[0];
            let rate = |place: usize| {
                totals[place].saturating_sub(earlier[place]) as f64 / (at - since).max(0.5)
            };
            self.status.published_rate = rate(0);
            self.status.delivered_rate = rate(1);
        }
        let status = &mut self.status;
        let subscribers = || {
            peers
                .iter()
                .filter(|(peer, _)| peer.role == Role::Subscriber)
        };
        let queues = || subscribers().map(|(peer, _)| &peer.traffic);
        [status.published, status.delivered] = totals;
        status.queued_bytes = queues().map(|it| it.queued_bytes).sum();
        status.queued_seconds = queues().map(|it| it.queued_seconds).fold(0.0, f64::max);
        status.connections = peers.iter().map(|(peer, _)| peer.id).collect();
        let sent_at = peers.iter().filter_map(|(peer, _)| peer.traffic.last_at);
        status.last_message = sent_at.reduce(f64::max).or(status.last_message);
        // Those that only await commands are all passed the same.
        status.has_guessed_subscriber = subscribers()
            .any(|(peer, label)| label.basis == Basis::Timing && !peer.awaits_only_commands());
        let mut passed = queues().flat_map(|it| &it.by_topic);
        self.has_input = passed.any(|(topic, _)| !Role::Subscriber.is_automatic(topic.as_bytes()));
        if peers.is_empty() {
            status.published_rate = 0.0;
            status.delivered_rate = 0.0;
        } else {
            status.is_inferred = peers.iter().all(|(_, label)| label.basis != Basis::Certain);
        }
    }

    /// It has a connection. Returns the change, if that is news.
    pub(super) fn be_present(&mut self, at: f64) -> Option<Change> {
        let earlier = std::mem::replace(&mut self.status.state, AgentState::Running);
        self.status.last_seen = None;
        self.gone_at = None;
        self.interruption = None;
        self.due_back = None;
        if earlier == AgentState::Running {
            return None;
        }
        self.status.loss = Loss::default();
        self.status.lost_at = None;
        Some(self.change(ChangeKind::Connected, at))
    }

    /// It has none.
    pub(super) fn be_absent(
        &mut self,
        has_shut_down: bool,
        is_unanswering: bool,
        clock: Clock,
        now: f64,
    ) -> Option<Change> {
        let gone_at = *self.gone_at.get_or_insert(now);
        if self.status.state != AgentState::Running {
            return None;
        }
        let unnoticed = if is_unanswering {
            UNANSWERED_SECONDS
        } else {
            0.0
        };
        let at = clock.unix(gone_at - unnoticed);
        if has_shut_down {
            self.status.state = AgentState::Stopped;
            self.status.last_seen = Some(at);
            return Some(self.change(ChangeKind::Stopped, at));
        }
        (now - gone_at >= GRACE_SECONDS).then(|| {
            self.status.last_seen = Some(at);
            self.be_lost(at)
        })
    }

    pub(super) fn be_lost(&mut self, at: f64) -> Change {
        self.status.state = AgentState::Lost;
        self.status.lost_at = Some(at);
        self.due_back = None;
        self.is_loss_told = true;
        self.change(ChangeKind::Lost, at)
    }

    /// Takes the census into the status. Returns the change, if an instance is newly lost.
    pub(super) fn follow_census(&mut self, clock: Clock, now: f64) -> Option<Change> {
        let status = &mut self.status;
        status.restarts = self.census.restarts;
        status.recent_crashes = match status.state {
            AgentState::Running | AgentState::Lost => self.census.recent_crashes(now),
            AgentState::Stopped | AgentState::NotStarted => 0,
        };
        if status.state == AgentState::Lost {
            status.lost_instances = 0;
            self.census.lost = 0;
            return None;
        }
        let earlier = std::mem::replace(&mut status.lost_instances, self.census.lost);
        if self.census.lost == 0 {
            status.lost_at = None;
        }
        if self.census.lost <= earlier {
            return None;
        }
        let at = clock.unix(self.census.missing_since);
        status.lost_at = Some(at);
        self.is_loss_told = true;
        Some(self.change(ChangeKind::InstanceLost, at))
    }

    /// Returns the change, unless the history has had enough of these for now.
    pub(super) fn note_error(
        &mut self,
        instance: InstanceId,
        text: String,
        clock: Clock,
        now: f64,
    ) -> Option<Change> {
        if std::mem::replace(&mut self.erring, instance) != instance {
            self.told_errors = 0;
        }
        let is_repeated = self
            .status
            .current_error()
            .is_some_and(|it| it.text == text);
        let wait = match self.told_errors {
            0 => 0.0,
            1..PROMPT_ERRORS if !is_repeated => 0.0,
            count => (5.0 * 2_f64.powi(count)).min(LONGEST_ERROR_WAIT_SECONDS),
        };
        let at = clock.unix(now);
        self.status.last_error = Some(ReportedError {
            at,
            text: text.clone(),
            is_current: true,
        });
        if now - self.error_told_at < wait {
            return None;
        }
        self.told_errors += 1;
        self.error_told_at = now;
        Some(Change {
            detail: text,
            ..self.change(ChangeKind::Error, at)
        })
    }

    pub(super) fn dismiss_error(&mut self) {
        if let Some(error) = &mut self.status.last_error {
            error.is_current = false;
        }
    }

    pub(super) fn change(&self, kind: ChangeKind, at: f64) -> Change {
        Change {
            at,
            agent: self.status.name.clone(),
            host: self.status.host.clone().unwrap_or_default(),
            kind,
            detail: String::new(),
        }
    }
}
