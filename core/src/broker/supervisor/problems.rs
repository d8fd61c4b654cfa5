//! Keeps the list of problems in the status.

use std::collections::BTreeSet;

use super::Supervisor;
use crate::Severity;
use crate::broker::State;
use crate::discovery::Advertising;
use crate::health::{self, Facts, Problem, Remedy};
use crate::settings::{Role, Settings, Tag};
use crate::text::{self, counted};

const MAX_PROBLEMS: usize = 1000;
/// The checks of the file are repeated for new topics, and those of this computer, only this often.
const RECHECK_SECONDS: [f64; 2] = [1.0, 10.0];
/// How long a refusal stays a problem.
const REFUSAL_SECONDS: f64 = 600.0;

/// What is slow to work out, and what it was worked out from.
#[derive(Default)]
pub(super) struct Checked {
    settings: Option<Tag>,
    live: Vec<String>,
    file: (f64, Vec<Problem>),
    computer: (f64, Vec<Problem>),
}

impl Supervisor {
    pub(super) fn list_problems(&mut self) {
        let mut problems = self.problems_of_broker();
        if let Some(settings) = self.status.served.clone() {
            self.recheck(&settings);
            let requests = self.roster.unanswered_requests(crate::now());
            problems.extend(health::problems_of_agents(Facts {
                settings: &settings,
                agents: &self.status.agents,
                peers: &self.status.peers,
                requests: &requests,
            }));
            problems.extend(
                [&self.checked.file.1, &self.checked.computer.1]
                    .into_iter()
                    .flatten()
                    .cloned(),
            );
        }
        problems.sort_by_key(|problem| problem.severity);
        let excess = problems.split_off(problems.len().min(MAX_PROBLEMS));
        problems.extend(excess.first().map(|worst| {
            Problem::new(
                "more-problems",
                worst.severity,
                "There are more problems than can be listed.",
                format!("{} are left out.", text::count(excess.len() as u64)),
            )
        }));
        self.status.problems = problems.into();
    }

    fn recheck(&mut self, settings: &Settings) {
        let checked = &mut self.checked;
        let now = crate::uptime();
        let is_new = checked.settings.replace(settings.tag()) != Some(settings.tag());
        if is_new || now - checked.file.0 >= RECHECK_SECONDS[0] {
            let publishers = self
                .status
                .peers
                .iter()
                .filter(|peer| peer.role == Role::Publisher);
            let topics = BTreeSet::from_iter(publishers.flat_map(|peer| peer.topics.iter()));
            let live = Vec::from_iter(topics.into_iter().map(ToString::to_string));
            if is_new || live != checked.live {
                checked.file = (now, health::problems_of_file(settings, &live));
                checked.live = live;
            }
        }
        match &self.launched {
            Some(launched) if is_new || now - checked.computer.0 >= RECHECK_SECONDS[1] => {
                checked.computer = (
                    now,
                    health::problems_of_computer(settings, &launched.config, &self.options.prefix),
                );
            }
            Some(_) => {}
            None => checked.computer = (f64::NEG_INFINITY, Vec::new()),
        }
    }

    fn problems_of_broker(&self) -> Vec<Problem> {
        use Severity::{Error, Warning};
        let status = &self.status;
        let mut problems = Vec::new();
        match &status.state {
            State::Paused => {
                let evidence = format!(
                    "It holds {}.",
                    counted(status.counters.held as usize, "message")
                );
                problems.push(
                    Problem::new(
                        "paused",
                        Warning,
                        "Forwarding is paused, so no agent gets any message.",
                        evidence,
                    )
                    .with(Remedy::Resume),
                );
            }
            State::Failed(failure) => problems.push(Problem::new(
                "not-running",
                Error,
                "The broker did not start.",
                &failure.message,
            )),
            _ => {}
        }
        if let Some(cause) = &status.file_problem {
            problems.push(Problem::new(
                "syntax",
                Error,
                "The settings file cannot be served, so agents get the last good one.",
                cause,
            ));
        }
        if let Some(cause) = &status.relaunch_problem {
            problems.push(Problem::new(
                "relaunch-failed",
                Error,
                "The last relaunch failed, so the earlier addresses stay.",
                cause,
            ));
        } else if status.needs_relaunch {
            let evidence = format!(
                "[{}] has changed since the broker read it.",
                self.options.section
            );
            problems.push(
                Problem::new(
                    "needs-relaunch",
                    Warning,
                    "The broker runs with older settings of its own.",
                    evidence,
                )
                .with(Remedy::Relaunch),
            );
        }
        if let Advertising::RoomTaken { .. } | Advertising::Failed(_) = status.advertising {
            let message = format!(
                "Agents cannot find this broker by its room, {}.",
                status.room
            );
            problems.push(Problem::new(
                "room",
                Warning,
                message,
                format!("The room is {}.", status.advertising),
            ));
        }
        problems.extend(self.state_problem());
        problems.extend(self.editing.problems.iter().map(|cause| {
            Problem::new(
                "remote-edit",
                Warning,
                "A socket for administration is not open.",
                cause,
            )
        }));
        problems.extend(self.key_problems.iter().map(|cause| {
            Problem::new(
                "keys",
                Warning,
                "A key in the key folder is skipped.",
                cause,
            )
        }));
        for refusal in status
            .refusals
            .iter()
            .filter(|it| crate::now() - it.last_at < REFUSAL_SECONDS)
        {
            let place = refusal
                .host
                .map_or("this computer".to_owned(), |host| host.to_string());
            let message = format!("A client at {place} was refused: {}.", refusal.reason);
            problems.push(Problem::new(
                "refused",
                Warning,
                message,
                format!(
                    "It has made {}.",
                    counted(refusal.attempts as usize, "attempt")
                ),
            ));
        }
        problems
    }
}
