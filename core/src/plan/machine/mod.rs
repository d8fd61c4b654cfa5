//! Decides which process starts and ends when. It is told the time and what has happened, and
//! answers with what to do.

mod process;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

pub(super) use process::Memory;
use process::{Phase, Process, Reason};

use super::name::table_of;
use super::ready::{Ready, Service};
use super::{Crash, Instance, Launch, ProcessStatus};

/// Between the request to end and the kill.
const GRACE_SECONDS: f64 = 5.0;
/// Past this many, the oldest approvals are forgotten.
const MAX_APPROVALS: usize = 4000;

#[derive(Debug, Default)]
pub(super) struct Machine {
    /// In the plan's order.
    processes: Vec<Process>,
    /// Without this, every command may be run.
    pub needs_approval: bool,
    approved: Vec<Launch>,
}

/// What the driver is to do.
#[derive(Debug)]
pub(super) enum Action {
    Spawn(Box<Instance>),
    /// Asks the process of that name, and its children, to end.
    Terminate(String),
    Kill(String),
    /// Tells that it stays down, because its command has changed to one that is not approved.
    Decline(String),
}

/// Why an order was not taken.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the plan has no process {0:?}")]
    Unknown(String),
    #[error("the command of {0} has not been approved in the window on its computer")]
    Unapproved(String),
    #[error("{0} is not running")]
    NotRunning(String),
    #[error("{0} has not taken the earlier lines yet, or the line is too long")]
    InputFull(String),
}

impl Machine {
    /// Takes up a plan, and starts and stops nothing. What it no longer lists stays while it runs.
    pub(super) fn load(&mut self, instances: &[Instance]) {
        let mut earlier = std::mem::take(&mut self.processes);
        for instance in instances.iter().filter(|it| it.broker.is_none()) {
            let known = earlier.iter().position(|it| it.is(&instance.name));
            let mut process = known.map(|index| earlier.remove(index)).unwrap_or_default();
            process.describe(instance.clone());
            self.processes.push(process);
        }
        for mut process in earlier.into_iter().filter(Process::is_alive) {
            process.is_listed = false;
            self.processes.push(process);
        }
    }

    pub(super) fn approve(&mut self, launches: Vec<Launch>) {
        for launch in launches {
            self.approved.retain(|it| *it != launch);
            self.approved.push(launch);
        }
        let excess = self.approved.len().saturating_sub(MAX_APPROVALS);
        self.approved.drain(..excess);
    }

    pub(super) fn approved(&self) -> &[Launch] {
        &self.approved
    }

    /// Starts those that are enabled and approved, each when its `after` is ready.
    pub(super) fn start_all(&mut self) {
        for index in 0..self.processes.len() {
            let process = &self.processes[index];
            if process.is_listed && process.instance.is_enabled && self.may_run(process) {
                self.processes[index].start(false);
            }
        }
    }

    /// Stops each once those that came after it have gone.
    pub(super) fn stop_all(&mut self) {
        for process in &mut self.processes {
            process.stop(Reason::StopInOrder);
        }
    }

    /// Kills all at once, with no request to end.
    pub(super) fn kill_all(&mut self) {
        for process in &mut self.processes {
            process.stop(Reason::Stop);
            if let Phase::Alive(run) = &mut process.phase {
                run.kill_at = Some(f64::NEG_INFINITY);
            }
        }
    }

    /// Starts it now, whatever it would wait for.
    pub(super) fn start(&mut self, name: &str) -> Result<(), Refusal> {
        if !self.is_beyond_scale(name) {
            self.startable(name)?.start(true);
        }
        Ok(())
    }

    /// An instance that a lower `scale` has removed is only stopped.
    pub(super) fn restart(&mut self, name: &str) -> Result<(), Refusal> {
        if self.is_beyond_scale(name) {
            return self.stop(name);
        }
        let process = self.startable(name)?;
        process.stop(Reason::Stop);
        process.start(true);
        Ok(())
    }

    pub(super) fn stop(&mut self, name: &str) -> Result<(), Refusal> {
        self.find(name)?.stop(Reason::Stop);
        Ok(())
    }

    pub(super) fn note_ready(&mut self, name: &str) {
        if let Ok(process) = self.find(name) {
            process.note_ready();
        }
    }

    /// The `ready` test that a process has not passed yet.
    pub(super) fn pending_test(&mut self, name: &str) -> Option<Ready> {
        let process = self.find(name).ok().filter(|it| it.holds_back_others())?;
        process.instance.ready.clone()
    }

    /// What must still answer for the processes that have ended well, by their names.
    pub(super) fn awaited_services(&self) -> HashMap<String, Service> {
        let awaited = |process: &Process| match (&process.phase, &process.instance.ready) {
            (Phase::Finished { .. }, Some(Ready::Answer(service))) => {
                Some((process.name().to_owned(), service.clone()))
            }
            _ => None,
        };
        self.processes.iter().filter_map(awaited).collect()
    }

    /// Its command has ended. Children of it may be left.
    pub(super) fn note_exit(&mut self, name: &str, code: Option<i32>) {
        if let Ok(process) = self.find(name) {
            process.note_exit(code);
        }
    }

    /// Nothing of it is left. Returns whether that end was a failure.
    pub(super) fn note_gone(&mut self, name: &str, end: Crash, now: f64) -> bool {
        let has_failed = self.find(name).is_ok_and(|it| it.note_gone(end, now));
        self.processes.retain(|it| it.is_listed || it.is_alive());
        has_failed
    }

    pub(super) fn note_failed_spawn(&mut self, name: &str, cause: String, now: f64) {
        let end = Crash {
            exit_code: None,
            last_lines: vec![cause],
        };
        self.note_exit(name, None);
        self.note_gone(name, end, now);
    }

    pub(super) fn step(&mut self, now: f64) -> Vec<Action> {
        let mut actions = self.endings(now);
        let mut unready = HashSet::new();
        for index in 0..self.processes.len() {
            let may_run = self.may_run(&self.processes[index]);
            let process = &mut self.processes[index];
            if let Phase::Waiting { until, is_urgent } = process.phase {
                let after = process.instance.after.as_ref();
                let is_held = !is_urgent && after.is_some_and(|it| unready.contains(it));
                if !may_run {
                    process.give_up();
                    actions.push(Action::Decline(process.name().to_owned()));
                } else if now >= until && !is_held {
                    process.note_spawn(now);
                    actions.push(Action::Spawn(Box::new(process.instance.clone())));
                }
            }
            process.note_time(now);
            if process.holds_back_others() {
                unready.insert(process.instance.table.clone());
            }
        }
        actions
    }

    /// Goes through the plan backwards, so that each knows whether a later one still needs it.
    fn endings(&mut self, now: f64) -> Vec<Action> {
        let mut actions = Vec::new();
        let mut needed = HashSet::new();
        for process in self.processes.iter_mut().rev() {
            let is_needed = needed.contains(&process.instance.table);
            let name = process.name().to_owned();
            if let Phase::Alive(run) = &mut process.phase {
                match (run.reason_to_end, run.kill_at) {
                    (Some(Reason::StopInOrder), None) if is_needed && !run.has_exited => {}
                    (Some(_), None) => {
                        run.kill_at = Some(now + GRACE_SECONDS);
                        actions.push(Action::Terminate(name));
                    }
                    (_, Some(kill_at)) if now >= kill_at => actions.push(Action::Kill(name)),
                    _ => {}
                }
            }
            // One that was started again meanwhile would be waited for for ever.
            if is_needed || process.is_ending() {
                needed.extend(process.instance.after.clone());
            }
        }
        actions
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.processes.iter().any(Process::is_active)
    }

    pub(super) fn statuses(&self, now: f64) -> Vec<ProcessStatus> {
        // For each table that is not ready: whether nothing will start it.
        let mut unready: HashMap<&str, bool> = HashMap::new();
        let mut statuses = Vec::new();
        for process in &self.processes {
            let mut status = process.status(now);
            status.is_approved = self.may_run(process);
            if let Phase::Waiting { is_urgent, .. } = process.phase
                && !is_urgent
                && let Some(after) = &process.instance.after
                && let Some(&is_down) = unready.get(after.as_str())
            {
                status.waits_for = Some(after.clone());
                status.waits_in_vain = is_down;
            }
            if process.holds_back_others() {
                *unready.entry(&process.instance.table).or_default() |= !process.is_active();
            }
            statuses.push(status);
        }
        statuses
    }

    /// What the next owner of the processes needs.
    pub(super) fn memories(&self) -> impl Iterator<Item = Memory> {
        self.processes.iter().map(Process::memory)
    }

    /// Goes on from what an earlier owner has left. `is_alive` says that its run was taken over.
    pub(super) fn restore(&mut self, memory: Memory, is_alive: bool, now: f64) {
        if let Ok(process) = self.find(&memory.name) {
            process.restore(memory, is_alive, now);
        } else if is_alive {
            let mut process = Process::default();
            process.instance.name.clone_from(&memory.name);
            process.instance.table = table_of(&memory.name).to_owned();
            process.instance.launch = memory.running.clone().unwrap_or_default();
            process.restore(memory, is_alive, now);
            self.processes.push(process);
        }
    }

    fn may_run(&self, process: &Process) -> bool {
        !self.needs_approval || self.approved.contains(&process.instance.launch)
    }

    fn find(&mut self, name: &str) -> Result<&mut Process, Refusal> {
        let found = self.processes.iter_mut().find(|it| it.is(name));
        found.ok_or_else(|| Refusal::Unknown(name.to_owned()))
    }

    fn is_beyond_scale(&self, name: &str) -> bool {
        let mut listed = self.processes.iter().filter(|it| it.is_listed);
        let found = self.processes.iter().find(|it| it.is(name));
        found.is_some_and(|process| {
            !process.is_listed && listed.any(|it| it.instance.table == process.instance.table)
        })
    }

    fn startable(&mut self, name: &str) -> Result<&mut Process, Refusal> {
        let mut listed = self.processes.iter().filter(|it| it.is_listed);
        match listed.find(|it| it.is(name)) {
            None => Err(Refusal::Unknown(name.to_owned())),
            Some(process) if !self.may_run(process) => Err(Refusal::Unapproved(name.to_owned())),
            Some(_) => self.find(name),
        }
    }
}
