//! What a view can ask about the broker, besides its rights, in place of where it runs.

use mads_core::broker::Encryption;
use mads_core::keys::KeyFolder;

use super::BrokerModel;
use crate::gui::model::preferences::FileMemory;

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

    /// Whether it encrypts, or will once it is started.
    pub fn is_encrypted(&self) -> bool {
        self.file
            .as_ref()
            .map_or(self.status.encrypted, |it| it.encrypted)
    }

    /// Whether the user has agreed here that it listens beyond this computer.
    pub fn may_listen_widely(&self) -> bool {
        self.file.as_ref().is_some_and(|it| it.may_listen_widely)
    }

    /// Its key folder and its key's name, if this window can read and write there.
    pub fn key_folder(&self) -> Option<Encryption> {
        self.file.as_ref().map(FileMemory::keys)
    }

    /// The keys in that folder with which this window can join it as a client.
    pub fn client_keys(&self) -> Option<(KeyFolder, String, String)> {
        self.file.as_ref().and_then(FileMemory::client_keys)
    }
}
