//! What the roster keeps across restarts, in a JSON file.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Roster;
use super::instance::Instance;
use super::record::Record;
use crate::file::{JsonFormat, Owner, Unusable};
use crate::health::{AgentStatus, Change};

const FORMAT: JsonFormat = JsonFormat::new("a history of agents", 1);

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
        let connected = std::collections::HashSet::<u64>::from_iter(
            self.labels.values().map(|label| label.instance),
        );
        let instances = self.instances.iter().filter(|(_, it)| it.has_connected);
        let lasting = |Record { status, .. }: &Record| {
            let AgentStatus {
                name,
                state,
                address,
                host,
                version,
                is_board,
                is_inferred,
                last_seen,
                ..
            } = status.clone();
            AgentStatus {
                name,
                state,
                address,
                host,
                version,
                is_board,
                is_inferred,
                last_seen,
                ..AgentStatus::default()
            }
        };
        let stored = Stored {
            version: FORMAT.version,
            saved_at: now,
            agents: self.records.values().map(lasting).collect(),
            instances: instances
                .map(|(id, it)| Instance {
                    is_expected: it.is_expected || connected.contains(id),
                    ..it.clone()
                })
                .collect(),
            changes: self.history.iter().cloned().collect(),
        };
        FORMAT.store(path, owner, &stored)
    }

    /// There is none if there is no file.
    pub(in crate::broker) fn restore(
        path: &Path,
        owner: Owner,
        now: f64,
    ) -> Result<Option<Self>, Unusable> {
        let Some(stored) = FORMAT.load::<Stored>(path, owner)? else {
            return Ok(None);
        };
        let mut roster = Self {
            records: stored.agents.into_iter().map(Record::restored).collect(),
            history: stored.changes.into(),
            ..Self::default()
        };
        for instance in stored.instances {
            // A computer with no clock of its own may start in the past.
            roster.add(Instance {
                at: instance.at.min(now),
                ..instance
            });
        }
        // After a crash, some are still listed as running.
        roster.disconnect_all(stored.saved_at);
        Ok(Some(roster))
    }
}
