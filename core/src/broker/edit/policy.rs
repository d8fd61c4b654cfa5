//! Who may administer the broker over tcp, as the password file and the key folders say now.

use std::io::ErrorKind;
use std::path::Path;

use crate::broker::Options;
use crate::keys::{KeyError, KeyFolder, NamedKey};
use crate::password::Verifier;
use crate::settings::EditConfig;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Policy {
    pub verifier: Option<Verifier>,
    /// With encryption, the keys that get in: the editors', or else those of the clients.
    pub keys: Option<Vec<NamedKey>>,
    pub backups: usize,
}

impl Policy {
    /// Fails with the reason why nobody may. `clients` are the keys of an encrypted broker.
    pub(super) fn read(
        config: &EditConfig,
        options: &Options,
        clients: Option<Vec<NamedKey>>,
    ) -> Result<Self, String> {
        let path = config.password_file(&options.settings_path);
        // Taking a damaged file for none would let in an editor's key with no password.
        let verifier = Verifier::read(&path)
            .map_err(|error| format!("{} cannot be used: {error}", path.display()))?;
        let folder = options.encryption.as_ref().map(|it| {
            config
                .editors_folder
                .clone()
                .unwrap_or_else(|| it.folder.path().join("editors"))
        });
        let editors = folder
            .as_deref()
            .map(editors_in)
            .transpose()?
            .unwrap_or_default();
        if verifier.is_none() && editors.is_empty() {
            return Err(format!(
                "there is no password. Set one with `mads-inspect password {}`",
                options.settings_path.display()
            ));
        }
        Ok(Self {
            verifier,
            keys: clients.map(|clients| if editors.is_empty() { clients } else { editors }),
            backups: config.backups,
        })
    }

    /// A connection may outlast the policy that let it in.
    pub(super) fn admits(&self, has_key: bool) -> bool {
        if self.keys.is_some() {
            has_key
        } else {
            self.verifier.is_some()
        }
    }
}

/// With no good key in it, a folder that has a bad one must not count as empty.
fn editors_in(folder: &Path) -> Result<Vec<NamedKey>, String> {
    let mut keys = Vec::new();
    let mut problem = None;
    for file in KeyFolder::new(folder).public_keys() {
        match file {
            Ok(key) => keys.push(key),
            Err(KeyError::Unreadable { cause, .. }) if cause.kind() == ErrorKind::NotFound => {}
            Err(error) => problem = Some(error.to_string()),
        }
    }
    match problem {
        Some(problem) if keys.is_empty() => Err(problem),
        _ => Ok(keys),
    }
}
