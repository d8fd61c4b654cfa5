//! What the roster keeps across restarts, in a JSON file.

use std::collections::HashSet;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Roster;
use super::instance::Instance;
use super::record::{Interruption, Record};
use crate::file::{JsonFormat, Owner, Unusable};
use crate::health::{AgentState, AgentStatus, Change};

const FORMAT: JsonFormat = JsonFormat::new("a history of agents", 2);
/// While agents run, the file is written this often. In between, only its time is changed.
pub(in crate::broker) const WRITING_SECONDS: f64 = 600.0;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    saved_at: f64,
    agents: Vec<AgentStatus>,
    instances: Vec<Instance>,
    changes: Vec<Change>,
}

impl Roster {
    pub(in crate::broker) fn store(&self, path: &Path, owner: Owner, now: f64) -> io::Result<()> {
        let connected = HashSet::<u64>::from_iter(self.labels.values().map(|it| it.instance));
        let instances = self.instances.iter().filter(|(_, it)| it.has_connected);
        let is_due_back = |it: &Instance| {
            let record = self.records.get(&it.key());
            record.is_some_and(|it| it.due_back.is_some())
        };
        let stored = Stored {
            version: FORMAT.version,
            saved_at: self.clock.unix(now),
            agents: self.records.values().map(lasting).collect(),
            instances: instances
                .map(|(id, it)| Instance {
                    is_expected: it.is_expected || connected.contains(id) || is_due_back(it),
                    ..it.clone()
                })
                .collect(),
            changes: self.history.iter().cloned().collect(),
        };
        FORMAT.store(path, owner, &stored)
    }

    /// Marks the file as still true, so that a later broker knows when this one was killed.
    pub(in crate::broker) fn confirm(path: &Path) -> io::Result<()> {
        let file = fs::File::options().write(true).open(path)?;
        file.set_modified(SystemTime::now())
    }

    /// Takes in the file, if there is one.
    pub(in crate::broker) fn restore(
        &mut self,
        path: &Path,
        owner: Owner,
        now: f64,
    ) -> Result<(), Unusable> {
        let Some(stored) = FORMAT.load::<Stored>(path, owner)? else {
            return Ok(());
        };
        let records = stored
            .agents
            .into_iter()
            .map(|it| (it.key(), Record::restored(it)));
        self.records = records.collect();
        self.history = stored.changes.into();
        for mut instance in stored.instances {
            // A computer with no clock of its own may start in the past.
            instance.at = instance.at.min(now);
            instance.is_over = instance.has_shut_down;
            if let Some(record) = self.records.get_mut(&instance.key())
                && record.status.state == AgentState::NotStarted
                && instance.is_expected
                && !instance.has_shut_down
            {
                record.interruption = Some(Interruption {
                    at: stored.saved_at,
                    was_clean: true,
                });
            }
            self.add(instance);
        }
        // After a crash, some are still listed as running.
        self.disconnect_all(last_confirmed(path, stored.saved_at), false);
        Ok(())
    }
}

fn lasting(record: &Record) -> AgentStatus {
    let status = record.status.clone();
    AgentStatus {
        name: status.name,
        state: status.state,
        address: status.address,
        host: status.host,
        version: status.version,
        is_board: status.is_board,
        is_inferred: status.is_inferred,
        last_seen: status.last_seen,
        lost_at: status.lost_at,
        loss: status.loss,
        restarts: status.restarts,
        last_message: status.last_message,
        last_error: status.last_error,
        ..AgentStatus::default()
    }
}

/// A time that is too late for a broker to have set is that of a copy.
fn last_confirmed(path: &Path, saved_at: f64) -> f64 {
    let modified = fs::metadata(path).and_then(|it| it.modified()).ok();
    let seconds = modified.and_then(|it| it.duration_since(UNIX_EPOCH).ok());
    let possible = saved_at..saved_at + 1.1 * WRITING_SECONDS;
    let confirmed = seconds.map(|it| it.as_secs_f64());
    confirmed
        .filter(|at| possible.contains(at))
        .unwrap_or(saved_at)
}
