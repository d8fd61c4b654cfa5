//! Keeps the list of problems in the status.

use std::collections::{BTreeSet, HashMap};

use super::Supervisor;
use crate::Severity;
use crate::broker::{Refusal, State};
use crate::discovery::Advertising;
use crate::health::{self, AgentState, Facts, Loss, Problem, Remedy};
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
    /// When each problem that is listed began, by its key.
    beginnings: HashMap<String, f64>,
}

impl Supervisor {
    pub(super) fn list_problems(&mut self) {
        let mut problems = self.problems_of_broker();
        if let Some(settings) = self.status.served.clone() {
            self.recheck(&settings);
            let now = self.now();
            let requests = self.roster.unanswered_requests(now);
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
        problems.extend(self.journal_problems());
        problems.extend(self.problems_of_alarms());
        self.add_problems_of_plan(&mut problems);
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
        let earlier = std::mem::take(&mut self.checked.beginnings);
        for problem in &mut problems {
            let key = problem.key();
            let since = earlier
                .get(&key)
                .copied()
                .or(problem.since)
                .unwrap_or_else(crate::now);
            problem.since = Some(since);
            self.checked.beginnings.insert(key, since);
        }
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
        let refusals = status.refusals.iter();
        let recent = refusals.filter(|it| crate::now() - it.last_at < REFUSAL_SECONDS);
        problems.extend(recent.filter_map(|it| self.problem_of_refusal(it)));
        problems
    }

    /// There is none if an agent's loss says the same.
    fn problem_of_refusal(&self, refusal: &Refusal) -> Option<Problem> {
        let address = self.roster.remote(refusal.host);
        let mut lost = self
            .status
            .agents
            .iter()
            .filter(|it| it.state == AgentState::Lost);
        if refusal.is_revoked && lost.any(|it| it.loss == Loss::Denied && it.address == address) {
            return None;
        }
        let place = refusal
            .host
            .map_or("this computer".to_owned(), |host| host.to_string());
        let attempts = format!(
            "It has made {}.",
            counted(refusal.attempts as usize, "attempt")
        );
        let (Some((kind, tried)), Some(bound)) = (refusal.misplaced.as_deref(), &self.status.bound)
        else {
            let message = format!("A client at {place} was refused: {}.", refusal.reason);
            return Some(Problem::new(
                "refused",
                Severity::Warning,
                message,
                attempts,
            ));
        };
        let socket_of = |role: Role| {
            let (_, at) = bound.by_role()[role as usize];
            let number = at
                .port()
                .map_or(at.to_string(), |port| format!("port {port}"));
            format!("{number} (the {})", role.socket_name())
        };
        let advice = match kind.as_str() {
            "PUB" | "XPUB" => format!("Publish to {}", socket_of(Role::Publisher)),
            "SUB" | "XSUB" => format!("Subscribe at {}", socket_of(Role::Subscriber)),
            "REQ" | "DEALER" => format!("Ask at {}", socket_of(Role::Settings)),
            _ => format!(
                "Use a PUB socket at {}, or a SUB socket at {}",
                socket_of(Role::Publisher),
                socket_of(Role::Subscriber)
            ),
        };
        let message = format!(
            "A {kind} socket at {place} connects to {}, where it cannot work. {advice}.",
            socket_of(*tried)
        );
        Some(Problem::new(
            "wrong-port",
            Severity::Warning,
            message,
            attempts,
        ))
    }
}
