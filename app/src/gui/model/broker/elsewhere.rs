//! A broker in another program: following it, signing in, and taking a network back from it.

use std::sync::Arc;

use mads_core::admin::{Admin, Client, Contact, Login};
use mads_core::broker::{Command, State};
use mads_core::password::Password;
use mads_core::settings::Endpoint;
use mads_core::source::{Address, JoinError, Link, Network};

use super::{BrokerModel, BrokerOutcome};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::{Effects, key_store};
use crate::gui::model::sources::{OpenSource, join_options};

/// The broker that holds the ports which ours needs.
#[derive(Clone, Debug)]
pub struct Rival {
    pub uri: Endpoint,
    /// Its process, if it serves the same file and this user may stop it.
    pub process: Option<u32>,
}

impl BrokerModel {
    /// With no broker of its own, a session is about that of its first source.
    pub(super) fn attach(&mut self, source: Option<&OpenSource>, effects: &mut Effects) {
        let attached = source.and_then(OpenSource::attached);
        let remote = attached.and_then(|it| it.remote.clone());
        let is_same = remote.as_ref().map(Arc::as_ptr) == self.remote.as_ref().map(Arc::as_ptr)
            && attached.map(|it| &it.address) == self.address.as_ref();
        if !is_same {
            let admin = remote.clone().map(|it| it as Arc<dyn Admin>);
            let next = Self {
                admin,
                remote,
                address: attached.map(|it| it.address.clone()),
                ..Self::default()
            };
            effects.dispose(std::mem::replace(self, next));
        }
        // A broker that has started again may have other settings.
        let is_up = source.is_some_and(|it| matches!(it.link, Link::Up { .. }));
        if std::mem::replace(&mut self.was_up, is_up) != is_up
            && let Some(remote) = &self.remote
        {
            remote.refresh();
        }
    }

    /// Only a password that the broker takes is stored.
    pub(super) fn sign_in(&mut self, password: Password, is_stored: bool, effects: &mut Effects) {
        let Some((remote, address)) = self
            .remote
            .clone()
            .zip(self.address.as_ref().map(Address::to_string))
        else {
            return;
        };
        self.is_signing_in = true;
        effects.spawn(move |outbox, _| {
            remote.sign_in(password.clone());
            outbox.send(BrokerOutcome::SignInEnded);
            if is_stored
                && !matches!(remote.contact(), Contact::NeedsPassword { .. })
                && key_store::write(&address, &password, outbox)
            {
                outbox.send(BrokerOutcome::PasswordStored(address));
            }
        });
    }

    /// Stops the `mads-broker` of that process at that address, and starts ours. A paused one is
    /// stopped only if the user has asked.
    pub fn take_over(&self, uri: Endpoint, process: u32, is_asked: bool, effects: &mut Effects) {
        self.drive(effects, move |own, outbox| {
            let mut options = join_options();
            options.timeout = std::time::Duration::from_secs(1);
            let mut other = Client::new(uri.into(), &options, Login::default());
            if let Ok(status) = other.status()
                && status.process == process
                && (is_asked || status.state == State::Running)
            {
                // Its processes can be found only through the state folder.
                let is_shared = status.state_folder == own.status().state_folder;
                let command = if is_shared && !status.processes.is_empty() {
                    Command::HandOver
                } else {
                    Command::Stop
                };
                match other.command(command) {
                    Ok(_) => outbox.notify(
                        Tone::Info,
                        "This window has taken the network back from mads-broker.",
                    ),
                    Err(error) => {
                        outbox.notify(Tone::Error, format!("mads-broker did not stop: {error}."))
                    }
                }
            }
            let _shown_in_the_status = own.command(Command::Start);
        });
    }

    pub(super) fn look_for_rival(&self, uri: Endpoint, effects: &mut Effects) {
        let own_path = self.file.as_ref().map(|it| it.real_path.clone());
        effects.spawn(move |outbox, cancel| {
            let mut options = join_options();
            options.cancel = cancel.clone();
            let status = Client::new(uri.clone().into(), &options, Login::default())
                .status()
                .ok();
            let answers = status.is_some()
                || matches!(
                    Network::join(&uri.clone().into(), &options),
                    Ok(_) | Err(JoinError::NeedsKeys { .. })
                );
            let same_file = status.filter(|it| std::fs::canonicalize(&it.path).ok() == own_path);
            if answers {
                outbox.send(BrokerOutcome::RivalFound(Rival {
                    uri,
                    process: same_file.map(|it| it.process),
                }));
            }
        });
    }
}
