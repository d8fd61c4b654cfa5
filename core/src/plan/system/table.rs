//! The system's list of processes.

use std::collections::{HashMap, HashSet};
use std::io;

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// One process, and no later one that gets its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::plan) struct ProcessId {
    pub pid: u32,
    /// In seconds: on Linux since the boot, and elsewhere since the Unix epoch.
    pub started: u64,
}

/// It shows the moment of its last refresh.
pub(in crate::plan) struct Table {
    system: System,
    /// Linux moves the times at which its processes started whenever its clock is set.
    origin: u64,
    children: HashMap<u32, Vec<ProcessId>>,
    sessions: HashMap<u32, Vec<ProcessId>>,
}

impl Table {
    pub(in crate::plan) fn new() -> io::Result<Self> {
        let system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
        let origin = if cfg!(target_os = "linux") {
            System::boot_time().unwrap_or(0)
        } else {
            0
        };
        Ok(Self {
            system,
            origin,
            children: HashMap::new(),
            sessions: HashMap::new(),
        })
    }

    /// Tells this boot from others, where the times of processes do not.
    pub(in crate::plan) fn boot() -> String {
        let id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id");
        id.unwrap_or_default().trim().to_owned()
    }

    pub(in crate::plan) fn refresh(&mut self) {
        self.refresh_with(ProcessRefreshKind::nothing());
    }

    /// Also measures the processes, over the time since the last call.
    pub(in crate::plan) fn measure(&mut self) {
        self.refresh_with(ProcessRefreshKind::nothing().with_cpu().with_memory());
    }

    fn refresh_with(&mut self, kind: ProcessRefreshKind) {
        let all = ProcessesToUpdate::All;
        self.system
            .refresh_processes_specifics(all, true, kind.without_tasks());
        self.children.clear();
        self.sessions.clear();
        for process in self.system.processes().values() {
            let Some(id) = self.id_if_alive(process) else {
                continue;
            };
            if let Some(parent) = process.parent() {
                self.children.entry(parent.as_u32()).or_default().push(id);
            }
            if cfg!(unix)
                && let Some(session) = process.session_id()
            {
                self.sessions.entry(session.as_u32()).or_default().push(id);
            }
        }
    }

    /// The process that has this number at this moment.
    pub(in crate::plan) fn look_up(&mut self, pid: u32) -> Option<ProcessId> {
        let only = ProcessesToUpdate::Some(&[Pid::from_u32(pid)]);
        let kind = ProcessRefreshKind::nothing().without_tasks();
        self.system.refresh_processes_specifics(only, true, kind);
        self.id_of(pid)
    }

    /// Those of `known` that live, the session of `leader`, and all that descend from them.
    pub(super) fn family(&self, leader: ProcessId, known: &[ProcessId]) -> Vec<ProcessId> {
        let mut waiting = Vec::from_iter(known.iter().copied().chain([leader]));
        waiting.retain(|it| self.id_of(it.pid) == Some(*it));
        // A number is not given out again while a session has it.
        if self.id_of(leader.pid).is_none_or(|it| it == leader) {
            waiting.extend(self.sessions.get(&leader.pid).into_iter().flatten());
        }
        let mut family = HashSet::new();
        while let Some(member) = waiting.pop() {
            if family.insert(member) {
                let children = self.children.get(&member.pid).into_iter().flatten();
                // Windows goes on naming a parent whose number another has by now.
                waiting.extend(children.filter(|child| child.started >= member.started));
            }
        }
        let mut family = Vec::from_iter(family);
        family.sort_by_key(|it| it.pid);
        family
    }

    /// In percent of one core, and in bytes.
    pub(in crate::plan) fn processor_and_memory(&self, members: &[ProcessId]) -> (f32, u64) {
        let find = |id: &ProcessId| self.system.process(Pid::from_u32(id.pid));
        let processes = members.iter().filter_map(find);
        let processor = processes.clone().map(Process::cpu_usage).sum();
        (processor, processes.map(Process::memory).sum())
    }

    fn id_of(&self, pid: u32) -> Option<ProcessId> {
        self.id_if_alive(self.system.process(Pid::from_u32(pid))?)
    }

    /// In a container, a process that has ended can stay in the list for ever.
    fn id_if_alive(&self, process: &Process) -> Option<ProcessId> {
        match process.status() {
            ProcessStatus::Zombie => None,
            _ => Some(ProcessId {
                pid: process.pid().as_u32(),
                started: process.start_time().saturating_sub(self.origin),
            }),
        }
    }
}
