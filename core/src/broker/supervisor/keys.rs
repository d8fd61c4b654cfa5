//! Keeps the broker in step with its key folder.

use std::io;
use std::time::Duration;

use super::Supervisor;
use crate::broker::{Failure, Level};
use crate::keys::{KeyError, KeyFolder, NamedKey, PublicKey};

/// An editor leaves a file empty for a moment, and a client that is refused once stays away.
const SETTLE_TIME: Duration = Duration::from_millis(100);

impl Supervisor {
    pub(super) async fn follow_keys(&mut self) {
        let is_news =
            |(keys, problems)| keys != self.status.authorised || problems != self.key_problems;
        if self.read_keys().is_some_and(is_news) {
            tokio::time::sleep(SETTLE_TIME).await;
            self.reload_keys();
        }
    }

    /// Lets in the keys that are in the folder now, and disconnects the holders of any other.
    pub(super) fn reload_keys(&mut self) {
        let Some((keys, problems)) = self.read_keys() else {
            return;
        };
        for problem in problems.iter().filter(|it| !self.key_problems.contains(it)) {
            self.log(Level::Warning, format!("Skipping a key: {problem}"));
        }
        self.key_problems = problems;
        self.read_revoked();
        self.log(
            Level::Info,
            format!("Reloaded the keys: {} are allowed", keys.len()),
        );
        let is_known = |key| keys.iter().any(|named| named.key == key);
        self.status
            .refusals
            .retain(|refusal| !refusal.unknown_key.is_some_and(is_known));
        if let Some(launched) = &mut self.launched {
            launched.admit_only(keys);
        }
        self.describe_launch();
    }

    pub(super) fn enrol(&mut self, NamedKey { name, key }: &NamedKey) -> Result<(), Failure> {
        self.change_keys(|folder| folder.authorise(name, *key))
    }

    pub(super) fn revoke(&mut self, key: PublicKey) -> Result<(), Failure> {
        if self.status.own_key == Some(key) {
            return Err(Failure::new("that is the broker's own key"));
        }
        self.change_keys(|folder| folder.revoke(key))
    }

    fn change_keys(
        &mut self,
        change: impl FnOnce(&KeyFolder) -> Result<(), KeyError>,
    ) -> Result<(), Failure> {
        let encryption = self
            .options
            .encryption
            .as_ref()
            .ok_or_else(|| Failure::new("the broker does not use encryption"))?;
        change(&encryption.folder).map_err(Failure::new)?;
        self.reload_keys();
        self.follow_editing();
        Ok(())
    }

    pub(super) fn read_revoked(&mut self) {
        let folder = self.options.encryption.as_ref().map(|it| &it.folder);
        self.revoked = folder.map(KeyFolder::revoked_keys).unwrap_or_default();
    }

    /// The good keys, and what is wrong with the others: one bad file must not keep a revoked key
    /// in force. There is no answer while the system fails, as at the limit on open files.
    fn read_keys(&self) -> Option<(Vec<NamedKey>, Vec<String>)> {
        use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
        let encryption = self
            .launched
            .as_ref()
            .and(self.options.encryption.as_ref())?;
        let mut keys = Vec::new();
        let mut problems = Vec::new();
        for file in encryption.folder.public_keys() {
            match file {
                Ok(key) => keys.push(key),
                Err(KeyError::Unreadable { cause, .. })
                    if !matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied) =>
                {
                    return None;
                }
                Err(problem) => problems.push(problem.to_string()),
            }
        }
        Some((keys, problems))
    }
}
