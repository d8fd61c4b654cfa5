//! What the roster keeps across restarts, in a JSON file.

use std::io;

use serde::{Deserialize, Serialize};

use super::Roster;
use super::instance::Instance;
use super::record::Record;
use crate::health::{AgentStatus, Change};

/// A change that an older program would misread raises it.
const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    version: u64,
    saved_at: f64,
    agents: Vec<AgentStatus>,
    instances: Vec<Instance>,
    changes: Vec<Change>,
}

impl Roster {
    pub(in crate::broker) fn stored(&self, now: f64) -> serde_json::Result<Vec<u8>> {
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
        serde_json::to_vec(&Stored {
            version: VERSION,
            saved_at: now,
            agents: self.records.values().map(lasting).collect(),
            instances: instances
                .map(|(id, it)| Instance {
                    is_expected: it.is_expected || connected.contains(id),
                    ..it.clone()
                })
                .collect(),
            changes: self.history.iter().cloned().collect(),
        })
    }

    pub(in crate::broker) fn restore(bytes: &[u8], now: f64) -> io::Result<Self> {
        let stored: Stored = serde_json::from_str(&crate::text::to_exact_text(bytes)?)?;
        if stored.version != VERSION {
            return Err(io::Error::other(format!(
                "it has version {}, and this program reads {VERSION}",
                stored.version
            )));
        }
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
        Ok(roster)
    }
}
