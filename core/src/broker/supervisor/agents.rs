//! Keeps the agents' states in the status, in the log and in the history file.

use std::collections::BTreeSet;

use super::Supervisor;
use crate::broker::roster::Roster;
use crate::broker::{Level, LogLine};
use crate::health::{AgentState, Change, ChangeKind};
use crate::text::{self, counted};

/// How long agents have to come back after they were told to restart.
const ROLL_CALL_SECONDS: f64 = 15.0;
/// The history is written this soon after a change, and this often while agents run.
const SAVING_SECONDS: [f64; 2] = [5.0, 600.0];

/// The agents that were told to restart.
pub(super) struct RollCall {
    at: f64,
    called: usize,
    /// Those that have not fetched the settings since.
    silent: BTreeSet<String>,
    restarted: BTreeSet<String>,
}

/// When the history was last written, and whether it has changed since.
#[derive(Default)]
pub(super) struct Saving {
    at: f64,
    pub is_due: bool,
    has_failed: bool,
}

impl Supervisor {
    pub(super) fn follow_agents(&mut self) {
        let Some(served) = self.status.served.clone() else {
            return;
        };
        let left = self.roster.update(&served, crate::now());
        self.log_departures(&left);
        for change in self.roster.take_news() {
            self.saving.is_due = true;
            self.cell.log(line_for(&change));
        }
        self.status.peers = self.roster.peers().collect();
        self.status.agents = self.roster.agents().into();
        self.status.history = self.roster.history().collect();
        self.follow_roll_call();
    }

    /// Somebody has published that on `control`.
    pub(super) fn note_control(&mut self, command: &str) {
        self.cell.log(LogLine::new(
            Level::Info,
            format!(
                "All agents were sent the command {}",
                text::excerpt(command, 40)
            ),
        ));
        let running = self
            .status
            .agents
            .iter()
            .filter(|it| it.state == AgentState::Running);
        let silent = BTreeSet::from_iter(running.map(|it| it.name.clone()));
        if command == "restart" && !silent.is_empty() {
            self.roll_call = Some(RollCall {
                at: crate::uptime(),
                called: silent.len(),
                silent,
                restarted: BTreeSet::new(),
            });
        }
    }

    pub(super) fn note_start(&mut self, agent: &str) {
        if let Some(call) = &mut self.roll_call {
            call.restarted.extend(call.silent.take(agent));
        }
    }

    fn follow_roll_call(&mut self) {
        let Some(RollCall {
            at,
            called,
            silent,
            restarted,
        }) = &self.roll_call
        else {
            return;
        };
        let is_connected = |name: &&String| {
            self.status.agents.iter().any(|it| {
                it.name == **name && it.state == AgentState::Running && !it.connections.is_empty()
            })
        };
        let back = restarted.iter().filter(is_connected).count();
        if back < *called && crate::uptime() - at < ROLL_CALL_SECONDS {
            return;
        }
        let mut account = format!(
            "After the restart, {back} of {} came back",
            counted(*called, "agent")
        );
        let lists = [
            (
                "Did not restart",
                text::list(silent.iter().filter(is_connected), 20),
            ),
            (
                "Not back",
                text::list(
                    silent
                        .iter()
                        .chain(restarted)
                        .filter(|it| !is_connected(it)),
                    20,
                ),
            ),
        ];
        account.extend(
            lists
                .iter()
                .filter(|(_, names)| !names.is_empty())
                .map(|(title, names)| format!(". {title}: {names}")),
        );
        self.cell.log(LogLine::new(
            if back < *called {
                Level::Warning
            } else {
                Level::Info
            },
            account,
        ));
        self.roll_call = None;
    }

    pub(super) fn restore_history(&mut self) {
        let Some(path) = self.options.history_path.clone() else {
            return;
        };
        match Roster::restore(&path, self.options.history_owner, crate::now()) {
            Ok(Some(roster)) => self.roster = roster,
            Ok(None) => {}
            Err(unusable) => {
                let consequence = if unusable.kept_as.is_some() {
                    "The agents' history begins anew"
                } else {
                    self.options.history_path = None;
                    "No history of the agents is kept"
                };
                self.log(Level::Warning, format!("{consequence}: {unusable}"));
            }
        }
    }

    pub(super) fn save_history(&mut self, at_once: bool) {
        let waited = crate::uptime() - self.saving.at;
        let [soon, often] = SAVING_SECONDS;
        let has_running = || {
            self.status
                .agents
                .iter()
                .any(|it| it.state == AgentState::Running)
        };
        let is_due = (self.saving.is_due && (at_once || waited >= soon))
            || (waited >= often && has_running());
        let Some(path) = self.options.history_path.as_deref().filter(|_| is_due) else {
            return;
        };
        let outcome = self
            .roster
            .store(path, self.options.history_owner, crate::now());
        if let Err(error) = &outcome
            && !self.saving.has_failed
        {
            self.log(
                Level::Warning,
                format!("Cannot write {}: {error}", path.display()),
            );
        }
        self.saving = Saving {
            at: crate::uptime(),
            is_due: outcome.is_err(),
            has_failed: outcome.is_err(),
        };
    }
}

fn line_for(
    Change {
        agent, host, kind, ..
    }: &Change,
) -> LogLine {
    let (level, news) = match kind {
        ChangeKind::Connected => (Level::Info, "is running"),
        ChangeKind::Stopped | ChangeKind::BrokerStopped => (Level::Info, "has stopped"),
        ChangeKind::Lost => (
            Level::Warning,
            "is lost: it has gone or cannot be reached, and it sent no shutdown event",
        ),
    };
    LogLine::new(level, format!("Agent {agent} on {host} {news}"))
}
