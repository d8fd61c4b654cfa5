//! Turns the encryption of a broker in another program on and off, and follows it there.

use std::sync::Arc;

use anyhow::Context as _;
use mads_core::admin::{Admin as _, Contact, Login, Remote};
use mads_core::broker::{Command, TRIAL_SECONDS};
use mads_core::source::Address;

use super::{OwnKeys, SecurityOutcome};
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::preferences::{ClientKeys, SavedConnection};
use crate::gui::model::sources::{Guest, OpenSource, Sources};

/// How often a broker that cannot be reached with the new keys is asked whether it has gone back.
const ASKING_SECONDS: f64 = 5.0;

/// A broker that is administered from here, and how the window is connected to it.
#[derive(Clone)]
pub struct Elsewhere {
    address: Address,
    saved: SavedConnection,
    remote: Arc<Remote>,
    pub keys: OwnKeys,
}

/// The broker encrypts, and waits for this window to come back.
pub struct Trial {
    address: Address,
    /// With which the window connects if the broker goes back.
    saved: SavedConnection,
    login: Login,
    keys: OwnKeys,
    /// There is none while a job is asking.
    asks_at: Option<f64>,
}

impl Elsewhere {
    /// There is none for the window's own broker, or if the window can keep no keys.
    pub fn of(sources: &Sources, effects: &Effects) -> Option<Self> {
        let source = sources.first()?;
        let attached = OpenSource::attached(source)?;
        let preferences = effects.preferences_file().folder()?;
        Some(Self {
            address: attached.address.clone(),
            saved: SavedConnection {
                watched: source.watched.clone(),
                ..attached.saved.clone()
            },
            remote: attached.remote.clone()?,
            keys: OwnKeys::at(preferences, &attached.saved.address),
        })
    }

    pub fn uses_own_keys(&self) -> bool {
        self.keys.is_used_by(&self.saved)
    }

    pub fn turn_on(self, effects: &mut Effects) {
        effects.with_broker(move |outbox| match self.begin_trial() {
            Ok((trial, guest)) => {
                outbox.send(guest);
                outbox.send(SecurityOutcome::OnTrial(Box::new(trial)));
            }
            Err(error) => outbox.notify(Tone::Error, format!("{error:#}.")),
        });
    }

    pub fn turn_off(self, effects: &mut Effects) {
        effects.with_broker(move |outbox| {
            let login = self.remote.login();
            if let Err(failure) = self.remote.command(Command::SetEncryption(None)) {
                return outbox.notify(Tone::Error, format!("It stays on, because {failure}."));
            }
            self.keys.note_plain_text(true);
            reconnect_without_keys(self.saved, login, outbox);
        });
    }

    fn begin_trial(self) -> anyhow::Result<(Trial, Guest)> {
        const NOT_ON: &str = "Encryption was not turned on";
        let login = self.remote.login();
        let own_key = self.keys.public_key().context(NOT_ON)?;
        let broker_key = self.remote.try_encryption(own_key).context(NOT_ON)?;
        let goes_back = || format!("The broker goes back to plain text in {TRIAL_SECONDS} s");
        self.keys
            .store_broker_key(broker_key)
            .with_context(goes_back)?;
        let keys = Some(self.keys.for_connection());
        let guest = guest(self.saved.clone(), keys, login.clone()).with_context(goes_back)?;
        let trial = Trial {
            address: self.address,
            saved: self.saved,
            login,
            keys: self.keys,
            asks_at: Some(mads_core::uptime() + ASKING_SECONDS),
        };
        Ok((trial, guest))
    }
}

impl Trial {
    /// Returns whether it goes on.
    pub fn follow(&mut self, broker: &BrokerModel, effects: &mut Effects) -> bool {
        if broker.address.as_ref() != Some(&self.address) {
            return false;
        }
        let kept = broker.status.kept_encryption.as_ref();
        if broker.contact == Contact::Live && kept.is_some_and(|it| it.awaited.is_none()) {
            effects.notify(
                Tone::Good,
                "Encryption is on, and stays on across restarts. Now give each agent a key.",
            );
            return false;
        }
        effects.context.request_repaint_after_secs(1.0);
        if self.asks_at.take_if(|at| *at <= effects.uptime).is_some() {
            let keys = self.keys.clone();
            let address = self.address.clone();
            effects.spawn(move |outbox, _| {
                let has_gone_back = !keys.are_needed(&address);
                outbox.send(SecurityOutcome::Asked { has_gone_back });
            });
        }
        true
    }

    pub fn ask_again(&mut self, effects: &Effects) {
        self.asks_at = Some(effects.uptime + ASKING_SECONDS);
    }

    pub fn go_back(self, effects: &mut Effects) {
        effects.notify(
            Tone::Error,
            "Encryption is off again: this window could not sign in with its new key, or the \
             broker was restarted first. The broker's log says more.",
        );
        effects.with_files(move |outbox| reconnect_without_keys(self.saved, self.login, outbox));
    }
}

fn reconnect_without_keys(saved: SavedConnection, login: Login, outbox: &Outbox) {
    match guest(saved, None, login) {
        Ok(guest) => outbox.send(guest),
        Err(error) => outbox.notify(Tone::Error, format!("{error:#}")),
    }
}

fn guest(saved: SavedConnection, keys: Option<ClientKeys>, login: Login) -> anyhow::Result<Guest> {
    Guest::network(SavedConnection { keys, ..saved }, login.password)
}
