//! What the workers tell the supervisor.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::mpsc;

use super::engine::{Beats, Departure, Overheard};
use super::{Count, Level, LogLine, Peer, Refusal};
use crate::settings::Settings;

const MAX_WAITING_REPORTS: usize = 8192;

#[derive(Debug)]
pub(super) enum Report {
    Log(LogLine),
    /// All the connections.
    Peers {
        peers: Vec<Peer>,
        /// Whether more than their counters has changed.
        have_changed: bool,
    },
    /// An agent was given the settings.
    Fetched(Fetch),
    /// Messages that say who a publisher is or what agents are doing, and samples of data.
    Overheard(Vec<Overheard>),
    Beats(Beats),
    /// The alarms or the webhook have news.
    Alarms,
    /// An administrator was not let in.
    Refused(Refusal),
    /// A connection has ended, with these counts.
    Departed {
        peer: Box<Peer>,
        departure: Departure,
        lost: Count,
    },
}

#[derive(Debug)]
pub(super) struct Fetch {
    pub peer: u64,
    pub has_old_protocol: bool,
    pub host: Option<IpAddr>,
    pub agent: String,
    pub version: String,
    pub at: f64,
    pub settings: Settings,
}

/// The workers' end. It never waits: a report that finds no room is counted instead.
#[derive(Clone, Debug)]
pub(super) struct Reporter {
    sender: mpsc::Sender<Report>,
    skipped: Arc<AtomicU64>,
    is_for_editing: bool,
}

impl Reporter {
    pub(super) fn new() -> (Self, mpsc::Receiver<Report>) {
        let (sender, receiver) = mpsc::channel(MAX_WAITING_REPORTS);
        let skipped: Arc<AtomicU64> = Arc::default();
        (
            Self {
                sender,
                skipped,
                is_for_editing: false,
            },
            receiver,
        )
    }

    /// For the edit service's engine, whose peers are not agents.
    pub(super) fn for_editing(&self) -> Self {
        Self {
            is_for_editing: true,
            ..self.clone()
        }
    }

    /// Returns whether it was sent.
    pub(super) fn send(&self, report: Report) -> bool {
        let report = match report {
            Report::Departed {
                departure: Departure::Refused(refusal),
                ..
            } if self.is_for_editing => Report::Refused(Refusal::new(
                refusal.host,
                &format!("{}, at the edit port", refusal.reason),
                refusal.last_at,
            )),
            Report::Departed { .. } | Report::Peers { .. } if self.is_for_editing => return true,
            other => other,
        };
        let sent = self.sender.try_send(report).is_ok();
        self.skipped.fetch_add(u64::from(!sent), Ordering::Relaxed);
        sent
    }

    pub(super) fn log(&self, level: Level, text: impl AsRef<str>) {
        self.send(Report::Log(LogLine::new(level, text)));
    }

    pub(super) fn take_skipped(&self) -> u64 {
        self.skipped.swap(0, Ordering::Relaxed)
    }
}
