//! What the next owner of the processes needs to know.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Launch;
use super::machine::Memory;
use super::system::Mark;
use crate::file::{JsonFormat, Owner, Unusable};

const FILE_NAME: &str = "processes.json";
const FORMAT: JsonFormat = JsonFormat::new("a record of processes", 1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub version: u64,
    /// Its marks mean nothing after another.
    pub boot: String,
    /// The path of the plan that its processes come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// When its owner left the processes on purpose, in seconds since the Unix epoch.
    pub handed_over_at: Option<f64>,
    /// The commands that the user has seen and agreed to.
    pub approved: Vec<Launch>,
    pub processes: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub memory: Memory,
    /// While it runs.
    pub mark: Option<Mark>,
    /// When that run began, in seconds since the Unix epoch.
    pub since: Option<f64>,
}

impl Record {
    pub(super) const VERSION: u64 = FORMAT.version;

    pub(super) fn is_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    pub(super) fn load(folder: &Path) -> Result<Self, Unusable> {
        let record = FORMAT.load(&folder.join(FILE_NAME), Owner::Program)?;
        Ok(record.unwrap_or_default())
    }

    pub(super) fn store(&self, folder: &Path) -> io::Result<()> {
        FORMAT.store(&folder.join(FILE_NAME), Owner::Program, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_version_opens_whole() {
        let text = include_str!("../../../tests/fixtures/processes-v1.json");
        let stored = serde_json::from_str(text).unwrap();
        let record: Record = FORMAT.decode(&stored).unwrap();
        assert_eq!(record.processes[0].mark.as_ref().unwrap().leader.pid, 4321);
        assert_eq!(serde_json::to_value(record).unwrap(), stored);
    }
}
