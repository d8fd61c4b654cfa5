//! `director.toml`, as MADS's process manager reads it.

mod order;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use table::{Entry, Table};

use super::command_line::{self, BrokerCall};
use super::ready::Ready;
use crate::Value;
use crate::file::{self, Access, IfExists};
use crate::settings::{self, LoadError, SaveError, Settings, toml_string};
use crate::text::excerpt;

/// The name under which MADS looks for a plan.
pub const FILE_NAME: &str = "director.toml";
/// The one table that is not a process.
const DIRECTOR: &str = "director";
pub(super) const DEFAULT_SAMPLE_SECONDS: f64 = 2.0;
const MAX_INSTANCES: u64 = 1000;

/// The processes of a project.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Each follows those that it waits for.
    pub instances: Vec<Instance>,
    /// What was skipped in the file.
    pub warnings: Vec<String>,
    /// Between measurements of processor and memory.
    pub(super) sample_seconds: f64,
}

/// One process of a plan.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// Its table's name, with a number in brackets if that has several instances.
    pub name: String,
    /// What it runs.
    pub launch: Launch,
    /// Whether it starts with the others.
    pub is_enabled: bool,
    /// For the entry that our broker stands in for, and that is never run.
    pub broker: Option<BrokerCall>,
    /// The name of its table.
    pub table: String,
    /// Its command before the templates were filled in.
    pub(super) written_command: String,
    /// The table whose instances must be ready first.
    pub(super) after: Option<String>,
    pub(super) relaunches: bool,
    pub(super) has_tty: bool,
    pub(super) ready: Option<Ready>,
}

/// A command and its folder, which is what a user approves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// A line for the shell.
    pub command: String,
    /// Where it runs.
    pub workdir: String,
}

/// Why a plan cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PlanError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{}, {fault}", .path.display())]
    Invalid { path: PathBuf, fault: String },
    #[error(transparent)]
    Save(#[from] SaveError),
}

impl Plan {
    /// Reads and checks a file.
    pub fn read(path: &Path) -> Result<Self, PlanError> {
        Self::of(&Settings::read(path)?, path)
    }

    /// Whether a file is meant as a plan, though it may have faults. Settings are TOML too, and
    /// an agent's section may have a `command`.
    pub fn is_one(path: &Path) -> bool {
        if path.file_name().is_some_and(|name| name == FILE_NAME) {
            return true;
        }
        Settings::read(path).is_ok_and(|document| {
            let mut tables = document.sections().peekable();
            tables.peek().is_some()
                && tables.all(|(name, table)| name == DIRECTOR || table.get("command").is_some())
        })
    }

    /// The call of the entry that our broker stands in for.
    pub fn broker(&self) -> Option<&BrokerCall> {
        self.instances.iter().find_map(|it| it.broker.as_ref())
    }

    pub(super) fn of(document: &Settings, path: &Path) -> Result<Self, PlanError> {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let folder = absolute.parent().unwrap_or(&absolute);
        Self::in_folder(document, folder).map_err(|fault| PlanError::Invalid {
            path: path.to_owned(),
            fault,
        })
    }

    fn in_folder(document: &Settings, folder: &Path) -> Result<Self, String> {
        let mut warnings = Vec::new();
        let mut sample_seconds = DEFAULT_SAMPLE_SECONDS;
        let mut entries = Vec::new();
        for (name, value) in document.get(&[]).map_or(&[][..], Value::entries) {
            let table = Table { document, name };
            if !matches!(value, Value::Object(_)) {
                warnings.push(table.remark(&[], "is not a table, so it is skipped"));
            } else if name == DIRECTOR {
                sample_seconds = table.sample_seconds(&mut warnings)?;
            } else {
                entries.push(table.entry(&mut warnings)?);
            }
        }
        if entries.is_empty() {
            return Err("it lists no process: each is a table with a command".to_owned());
        }
        let count = entries
            .iter()
            .fold(0, |sum: u64, it| sum.saturating_add(it.scale));
        if count > MAX_INSTANCES {
            return Err(format!(
                "with its scale it lists {count} processes, and the most is {MAX_INSTANCES}"
            ));
        }
        let ordered = order::of(&entries)?;
        let mut instances = Vec::from_iter(ordered.iter().flat_map(|it| instances_of(it, folder)));
        keep_one_broker(&mut instances);
        for instance in &instances {
            let table = Table {
                document,
                name: &instance.table,
            };
            for command in instance.broker.iter().flat_map(|it| &it.skipped) {
                let text = format!(
                    "has \"{}\", which is not run, since our broker stands in for this entry. \
                     Give it a table of its own",
                    excerpt(command, 80)
                );
                warnings.push(table.remark(&["command"], &text));
            }
        }
        Ok(Self {
            instances,
            warnings,
            sample_seconds,
        })
    }
}

fn instances_of<'a>(entry: &'a Entry, folder: &Path) -> impl Iterator<Item = Instance> + use<'a> {
    let workdir = match entry.workdir {
        Some(workdir) => folder.join(workdir),
        None => folder.to_owned(),
    };
    (0..entry.scale).map(move |index| {
        let table = entry.table.name;
        let command = entry
            .command
            .replace("${PWD}", &workdir.to_string_lossy())
            .replace("${ID}", &(entry.base_id + index).to_string());
        Instance {
            name: match entry.scale {
                1 => table.to_owned(),
                _ => format!("{table}[{}]", index + 1),
            },
            is_enabled: entry.is_enabled,
            broker: command_line::broker_call(&command, &workdir),
            launch: Launch {
                command,
                workdir: workdir.to_string_lossy().into_owned(),
            },
            table: table.to_owned(),
            written_command: entry.command.to_owned(),
            after: entry.after.map(str::to_owned),
            relaunches: entry.relaunches,
            has_tty: entry.has_tty,
            ready: entry.ready.clone(),
        }
    })
}

/// Any other entry that runs a broker is for another network, and so an ordinary process.
fn keep_one_broker(instances: &mut [Instance]) {
    let brokers = instances.iter().filter(|it| it.broker.is_some());
    let ours = brokers.min_by_key(|it| (!it.is_enabled, it.table != "broker"));
    let ours = ours.map(|it| it.name.clone());
    for instance in instances {
        if ours.as_ref() != Some(&instance.name) {
            instance.broker = None;
        }
    }
}

/// Gives a table its command, and changes no other byte. A missing file is begun with an entry for
/// the broker of `settings`, so that MADS's own tools can run it.
pub fn set_command(
    path: &Path,
    settings: &Path,
    table: &str,
    command: &str,
) -> Result<Plan, PlanError> {
    let edit = |document: &Settings| {
        let key = [table, "command"];
        let edited = document.set(&key, &toml_string(command, document.source_of(&key)))?;
        let broker = Plan::of(document, path).ok().and_then(|plan| {
            let entry = plan.instances.into_iter().find(|it| it.broker.is_some());
            entry.map(|it| it.table)
        });
        match broker {
            Some(broker) if document.get(&[table]).is_none() => {
                edited.set(&[table, "after"], &toml_string(&broker, None))
            }
            _ => Ok(edited),
        }
    };
    let invalid = |fault: &str| PlanError::Invalid {
        path: path.to_owned(),
        fault: fault.to_owned(),
    };
    if table == DIRECTOR {
        return Err(invalid("no process can be called director"));
    }
    if command.trim().is_empty() {
        return Err(invalid("a command cannot be empty"));
    }
    if !path.exists() {
        let text = first_text(path, settings);
        file::write(path, text.as_bytes(), IfExists::Refuse, Access::Usual).map_err(|cause| {
            SaveError::Unwritable {
                path: path.to_owned(),
                cause,
            }
        })?;
    }
    settings::edit_file(path, edit)?;
    Plan::read(path)
}

fn first_text(path: &Path, settings: &Path) -> String {
    let folder = path.parent().unwrap_or(path);
    let settings = settings.strip_prefix(folder).unwrap_or(settings);
    let command = format!("mads broker -s \"{}\"", settings.display());
    let command = toml_string(&command, Some("''"));
    format!("[broker]\ncommand = {command}\ntty = true\n")
}
