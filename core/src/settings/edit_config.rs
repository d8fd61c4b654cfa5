//! The broker's keys for administration from other computers.

use std::path::{Path, PathBuf};

use super::broker_config::{BOOLEAN, Keys, POSITIVE, TEXT};
use super::{ConfigError, EditError, Endpoint, Settings};
use crate::{Value, password};

pub(crate) const DEFAULT_EDIT_PORT: u16 = 9094;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EditConfig {
    /// There is none unless `remote_edit` is on.
    pub address: Option<Endpoint>,
    /// As written.
    pub ipc: Option<String>,
    pub editors_folder: Option<PathBuf>,
    password_file: Option<PathBuf>,
    pub backups: usize,
}

impl EditConfig {
    pub(super) fn read(keys: &mut Keys<'_>, address: Option<Endpoint>) -> Self {
        // For its warning.
        keys.own("remote_edit", BOOLEAN);
        let mut text = |key: &str| keys.own(key, TEXT).filter(|text| !text.is_empty());
        Self {
            address,
            ipc: text("edit_ipc"),
            editors_folder: text("editors_dir").map(PathBuf::from),
            password_file: text("edit_password_file").map(PathBuf::from),
            backups: keys.own("edit_backups", POSITIVE).unwrap_or(10),
        }
    }

    pub(crate) fn password_file(&self, settings: &Path) -> PathBuf {
        self.password_file
            .clone()
            .unwrap_or_else(|| password::file_beside(settings))
    }
}

impl Settings {
    /// Where a broker takes remote edits, if its section turns them on.
    pub fn edit_address(&self, section: &str) -> Result<Option<Endpoint>, ConfigError> {
        if self.get(&[section, "remote_edit"]) != Some(&Value::Bool(true)) {
            return Ok(None);
        }
        let refuse = |why: String| ConfigError(format!("edit_address in [{section}]: {why}"));
        match self.get(&[section, "edit_address"]) {
            None => Ok(Some(Endpoint::tcp("127.0.0.1", DEFAULT_EDIT_PORT))),
            Some(Value::Text(text)) => text
                .parse()
                .map(Some)
                .map_err(|error| refuse(format!("{error}"))),
            Some(other) => Err(refuse(format!("{other} is not an address in quotes"))),
        }
    }

    /// With `remote_edit` on, and every tcp address of `[broker]` on all interfaces.
    pub fn opened_for_editing(&self) -> Result<Self, EditError> {
        let opened = self
            .with_broker_host("*")?
            .set(&["broker", "remote_edit"], "true")?;
        let port = opened.edit_address("broker")?.and_then(|at| at.port());
        opened.set(
            &["broker", "edit_address"],
            &format!(
                "\"{}\"",
                Endpoint::tcp("*", port.unwrap_or(DEFAULT_EDIT_PORT))
            ),
        )
    }

    /// With every address of `[broker]` that reaches other computers moved to loopback.
    pub fn kept_to_this_computer(&self) -> Result<Self, EditError> {
        let kept = self.with_broker_host("127.0.0.1")?;
        let outward = kept.edit_address("broker")?.filter(|at| !at.is_local());
        let Some(port) = outward.and_then(|at| at.port()) else {
            return Ok(kept);
        };
        let path = ["broker", "edit_address"];
        let moved = Endpoint::tcp("127.0.0.1", port).to_string();
        kept.set(&path, &super::toml_string(&moved, kept.source_of(&path)))
    }

    /// The file that checks the edit password of these settings, which are at `path`.
    pub fn password_file(&self, path: &Path) -> PathBuf {
        let written = self
            .get(&["broker", "edit_password_file"])
            .and_then(Value::as_str);
        written
            .filter(|text| !text.is_empty())
            .map_or_else(|| password::file_beside(path), PathBuf::from)
    }
}
