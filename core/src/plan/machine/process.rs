//! The life of one process.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::plan::name::identity;
use crate::plan::ready::Ready;
use crate::plan::{Crash, Instance, Launch, ProcessState, ProcessStatus, command_line};

/// The delay before a relaunch doubles from the first of these to the second.
const FIRST_DELAY_SECONDS: f64 = 0.1;
const MAX_DELAY_SECONDS: f64 = 30.0;
/// A run this long makes earlier failures count no more.
const STEADY_SECONDS: f64 = 10.0;
/// A `ready` test that takes longer is reported.
const LATE_SECONDS: f64 = 10.0;

#[derive(Debug, Default)]
pub(super) struct Process {
    pub instance: Instance,
    pub is_listed: bool,
    pub phase: Phase,
    likely_names: Arc<[String]>,
    /// Since it was last stopped. Its failing later keeps nobody from starting.
    has_been_ready: bool,
    starts: u32,
    exit_code: Option<i32>,
    crash: Option<Crash>,
    /// Before the latest relaunch, or 0.
    delay: f64,
}

#[derive(Debug, Default)]
pub(super) enum Phase {
    #[default]
    Down,
    Waiting {
        until: f64,
        /// It does not wait for its `after`.
        is_urgent: bool,
    },
    Alive(Run),
    /// It has ended well, as a launcher does, and its `ready` test goes on.
    Finished {
        /// When that run began.
        since: f64,
    },
}

#[derive(Debug, Default)]
pub(super) struct Run {
    launch: Launch,
    since: f64,
    is_ready: bool,
    pub reason_to_end: Option<Reason>,
    /// Set once it has been asked to end.
    pub kill_at: Option<f64>,
    pub has_exited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    Stop,
    /// After those that wait for it.
    StopInOrder,
    Restart {
        is_urgent: bool,
    },
    /// Its command has ended by itself, and only children can be left.
    Exit,
}

/// What is stored of a process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::plan) struct Memory {
    pub name: String,
    /// The command of its present run.
    pub running: Option<Launch>,
    /// It runs and is to go on, or it waits to start.
    pub is_wanted: bool,
    pub has_been_ready: bool,
    /// It has ended well, and its `ready` test goes on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_finished: bool,
    pub starts: u32,
    pub exit_code: Option<i32>,
    pub crash: Option<Crash>,
}

impl Process {
    pub(super) fn name(&self) -> &str {
        &self.instance.name
    }

    /// Whether that is its name, or would be at another `scale`.
    pub(super) fn is(&self, name: &str) -> bool {
        identity(self.name()) == identity(name)
    }

    pub(super) fn describe(&mut self, instance: Instance) {
        let names = command_line::agent_names(&instance.launch.command, &instance.table);
        self.likely_names = names.into();
        self.instance = instance;
        self.is_listed = true;
    }

    pub(super) fn is_alive(&self) -> bool {
        matches!(self.phase, Phase::Alive(_))
    }

    pub(super) fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Down)
    }

    pub(super) fn is_ending(&self) -> bool {
        matches!(&self.phase, Phase::Alive(run) if run.reason_to_end.is_some())
    }

    pub(super) fn holds_back_others(&self) -> bool {
        self.is_listed && !self.has_been_ready
    }

    pub(super) fn start(&mut self, is_urgent: bool) {
        match &mut self.phase {
            Phase::Alive(run) if run.reason_to_end.is_some() => {
                run.reason_to_end = Some(Reason::Restart { is_urgent });
            }
            Phase::Alive(_) => return,
            _ => self.wait(f64::NEG_INFINITY, is_urgent),
        }
        self.forget_failures();
    }

    pub(super) fn stop(&mut self, reason: Reason) {
        match &mut self.phase {
            Phase::Alive(run) => run.reason_to_end = Some(reason),
            _ => self.phase = Phase::Down,
        }
        self.has_been_ready = false;
        self.forget_failures();
    }

    /// Its command has changed while it waited, to one that is not approved.
    pub(super) fn give_up(&mut self) {
        self.phase = Phase::Down;
    }

    pub(super) fn note_spawn(&mut self, now: f64) {
        self.phase = Phase::Alive(Run {
            launch: self.instance.launch.clone(),
            since: now,
            ..Run::default()
        });
        self.starts = self.starts.saturating_add(1);
        self.exit_code = None;
    }

    pub(super) fn note_time(&mut self, now: f64) {
        let Some(age) = self.age(now) else { return };
        if age >= STEADY_SECONDS && !self.is_ending() {
            self.forget_failures();
        }
        match self.instance.ready {
            None => self.note_ready(),
            Some(Ready::Delay(seconds)) if age >= seconds => self.note_ready(),
            Some(_) => {}
        }
    }

    fn age(&self, now: f64) -> Option<f64> {
        match self.phase {
            Phase::Alive(Run { since, .. }) | Phase::Finished { since } => Some(now - since),
            _ => None,
        }
    }

    pub(super) fn note_ready(&mut self) {
        match &mut self.phase {
            Phase::Alive(run) if run.reason_to_end.is_none() => run.is_ready = true,
            Phase::Finished { .. } => self.phase = Phase::Down,
            _ => return,
        }
        self.has_been_ready = true;
    }

    pub(super) fn note_exit(&mut self, code: Option<i32>) {
        if let Phase::Alive(run) = &mut self.phase {
            run.has_exited = true;
            run.reason_to_end.get_or_insert(Reason::Exit);
            self.exit_code = code;
        }
    }

    /// Returns whether that end was a failure.
    pub(super) fn note_gone(&mut self, end: Crash, now: f64) -> bool {
        let Phase::Alive(run) = std::mem::take(&mut self.phase) else {
            return false;
        };
        match run.reason_to_end {
            Some(Reason::Restart { is_urgent }) => self.wait(now, is_urgent),
            Some(Reason::Stop | Reason::StopInOrder) => {}
            _ if end.exit_code == Some(0) => {
                let can_pass = matches!(
                    self.instance.ready,
                    Some(Ready::Delay(_) | Ready::Answer(_))
                );
                if can_pass && !self.has_been_ready {
                    self.phase = Phase::Finished { since: run.since };
                }
                self.forget_failures();
            }
            _ => {
                self.crash = Some(end);
                if self.instance.relaunches {
                    self.delay = (self.delay * 2.0).clamp(FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS);
                    self.wait(now + self.delay, true);
                }
                return true;
            }
        }
        false
    }

    fn wait(&mut self, until: f64, is_urgent: bool) {
        self.phase = Phase::Waiting { until, is_urgent };
    }

    fn forget_failures(&mut self) {
        self.crash = None;
        self.delay = 0.0;
    }

    pub(super) fn status(&self, now: f64) -> ProcessStatus {
        let mut status = ProcessStatus {
            name: self.name().to_owned(),
            restarts: self.starts.saturating_sub(1),
            exit_code: self.exit_code,
            table: self.instance.table.clone(),
            written_command: self.instance.written_command.clone(),
            launch: self.instance.launch.clone(),
            is_enabled: self.instance.is_enabled,
            is_ending: self.is_ending(),
            is_unlisted: !self.is_listed,
            crash: self.crash.clone(),
            likely_names: self.likely_names.clone(),
            ..ProcessStatus::default()
        };
        status.state = match &self.phase {
            Phase::Down if self.crash.is_some() => ProcessState::Failed,
            Phase::Down | Phase::Finished { .. } => ProcessState::Stopped,
            Phase::Waiting { .. } => ProcessState::Waiting,
            Phase::Alive(run) if run.is_ready => ProcessState::Running,
            Phase::Alive(_) => ProcessState::Starting,
        };
        if let Phase::Alive(run) = &self.phase {
            status.has_older_command = run.launch != self.instance.launch;
        }
        let has_test = matches!(self.instance.ready, Some(Ready::Answer(_) | Ready::Log(_)));
        status.is_late = has_test
            && status.state != ProcessState::Running
            && self.age(now).is_some_and(|it| it >= LATE_SECONDS);
        status
    }

    pub(super) fn memory(&self) -> Memory {
        let mut memory = Memory {
            name: self.name().to_owned(),
            running: None,
            is_wanted: matches!(self.phase, Phase::Waiting { .. }),
            is_finished: matches!(self.phase, Phase::Finished { .. }),
            has_been_ready: self.has_been_ready,
            starts: self.starts,
            exit_code: self.exit_code,
            crash: self.crash.clone(),
        };
        if let Phase::Alive(run) = &self.phase {
            memory.running = Some(run.launch.clone());
            memory.is_wanted =
                !matches!(run.reason_to_end, Some(Reason::Stop | Reason::StopInOrder));
        }
        memory
    }

    pub(super) fn restore(&mut self, memory: Memory, is_alive: bool, now: f64) {
        self.has_been_ready = memory.has_been_ready;
        self.starts = memory.starts;
        self.exit_code = memory.exit_code;
        self.crash = memory.crash;
        if is_alive {
            self.phase = Phase::Alive(Run {
                launch: memory.running.unwrap_or_default(),
                since: now,
                is_ready: memory.has_been_ready,
                reason_to_end: (!memory.is_wanted).then_some(Reason::Stop),
                ..Run::default()
            });
        } else if memory.is_finished {
            self.phase = Phase::Finished { since: now };
        } else if memory.is_wanted {
            self.wait(now, false);
        }
    }
}
