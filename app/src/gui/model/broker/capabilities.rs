//! What a view can ask about the broker, besides its rights, in place of where it runs.

use mads_core::admin::Contact;
use mads_core::broker::{AlarmSummary, Encryption, StateFolder};
use mads_core::keys::KeyFolder;

use super::BrokerModel;

impl BrokerModel {
    /// Whether it stops when this window closes.
    pub fn ends_with_window(&self) -> bool {
        self.file.is_some()
    }

    /// Whether this window can write the commands of its plan.
    pub fn can_edit_plan(&self) -> bool {
        self.file.is_some() && !self.is_demo && self.status.state.is_up()
    }

    /// Whether its processes take lines of input from this window.
    pub fn takes_input(&self) -> bool {
        self.rights.control && self.route.as_ref().is_none_or(|it| it.is_ipc)
    }

    /// Whether the files that it names can be opened here.
    pub fn shares_files(&self) -> bool {
        self.file.is_some() || self.route.as_ref().is_some_and(|it| it.is_ipc)
    }

    /// There is none unless it tells this window, now, that it runs alarms.
    pub fn alarms(&self) -> Option<&AlarmSummary> {
        if self.rights.observe && self.contact == Contact::Live {
            self.status.alarms.as_ref()
        } else {
            None
        }
    }

    /// Whether it encrypts, or will once it is started.
    pub fn is_encrypted(&self) -> bool {
        let is_kept = self.status.kept_encryption.is_some();
        self.file
            .as_ref()
            .map_or(self.status.encrypted, |it| it.encrypted || is_kept)
    }

    /// Whether the user has agreed here that it listens beyond this computer.
    pub fn may_listen_widely(&self) -> bool {
        self.file.as_ref().is_some_and(|it| it.may_listen_widely)
    }

    /// Its key folder and its key's name, if this window can read and write there.
    pub fn key_folder(&self) -> Option<Encryption> {
        let file = self.file.as_ref()?;
        Some(match &self.status.kept_encryption {
            Some(kept) => StateFolder::at(&kept.folder).keys(),
            None => file.keys(),
        })
    }

    /// The keys in that folder with which this window can join it as a client.
    pub fn client_keys(&self) -> Option<(KeyFolder, String, String)> {
        if !self.is_encrypted() {
            return None;
        }
        // A broker accepts its own key.
        let Encryption { folder, key_name } = self.key_folder()?;
        Some((folder, key_name.clone(), key_name))
    }

    /// Whether it would tell more, and take commands, for its edit password.
    pub fn needs_password(&self) -> bool {
        matches!(self.contact, Contact::NeedsPassword { .. })
    }
}
