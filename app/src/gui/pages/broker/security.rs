//! Who can reach the broker, its keys, and whom it has refused.

use eframe::egui::{Label, RichText, ScrollArea, Ui};
use mads_core::broker::{KeptEncryption, Refusal};
use mads_core::keys::PublicKey;
use mads_core::text::counted;

use super::administration::administration_ui;
use super::keys::keys_ui;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, SecurityIntent};
use crate::gui::model::security::SecurityModel;
use crate::units;

#[derive(Default)]
pub struct SecurityView {
    name: String,
    public_key: String,
    asks_for_name: bool,
}

impl SecurityView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        model: &SecurityModel,
        broker: &BrokerModel,
        now: f64,
        intents: &mut Vec<Intent>,
    ) {
        let status = &broker.status;
        let area = ScrollArea::vertical()
            .id_salt("security")
            .auto_shrink(false);
        area.follow_focus(ui, |ui| {
            reach_ui(ui, broker, intents);
            if broker.rights.manage_keys {
                widgets::section(ui, "Allowed keys");
                keys_ui(ui, model, broker, intents);
                widgets::section(ui, "Add a client");
                self.add_ui(ui, model.folder.is_some(), intents);
            }
            widgets::section(ui, "Refused");
            if status.refusals.is_empty() {
                widgets::hint(ui, "Nobody has been refused.");
            }
            for refusal in status.refusals.iter().rev() {
                self.refusal_ui(ui, refusal, now);
            }
            administration_ui(ui, status);
        });
    }

    /// A pair is made only on this computer, so that no secret key crosses the network.
    fn add_ui(&mut self, ui: &mut Ui, can_make_pair: bool, intents: &mut Vec<Intent>) {
        widgets::hint(
            ui,
            if can_make_pair {
                "Paste the public key of a client that has its own pair, or leave that empty to make a pair for it."
            } else {
                "Make a pair on the client with `mads-inspect keypair NAME`, and paste its public key here."
            },
        );
        let key = PublicKey::parse(&self.public_key);
        let is_key_fine = key.is_some() || self.public_key.trim().is_empty();
        let is_ready =
            is_key_fine && (can_make_pair || key.is_some()) && !self.name.trim().is_empty();
        let label = if can_make_pair && self.public_key.trim().is_empty() {
            "Make a key pair"
        } else {
            "Add the key"
        };
        let name = widgets::text_field(
            ui,
            &mut self.name,
            "Client name",
            "Name, such as client",
            f32::INFINITY,
        );
        if self.asks_for_name {
            name.scroll_to_me(None);
        }
        focus::start_in(&name, std::mem::take(&mut self.asks_for_name));
        let (add, key_field) = widgets::sides(
            ui,
            |ui| widgets::button_if(ui, is_ready, icons::PLUS, label),
            |ui| {
                widgets::text_field(
                    ui,
                    &mut self.public_key,
                    "Client's public key",
                    "Public key",
                    f32::INFINITY,
                )
            },
        );
        let is_entered = widgets::entered(&name) || widgets::entered(&key_field);
        if !is_key_fine {
            widgets::statement(
                ui,
                Tone::Error,
                "A public key is the 40 characters in the client's .pub file.",
            );
        }
        if add.clicked() || (is_entered && is_ready) {
            intents.push(SecurityIntent::AddClient(self.name.trim().to_owned(), key).into());
            *self = Self::default();
        }
    }

    fn refusal_ui(&mut self, ui: &mut Ui, refusal: &Refusal, now: f64) {
        let place = refusal
            .host
            .map_or("This computer, over ipc".to_owned(), |host| {
                host.to_string()
            });
        let attempts = counted(refusal.attempts as usize, "attempt");
        let text = format!(
            "{place}: {}. {attempts}, the last {} ago.",
            refusal.reason,
            units::duration(now - refusal.last_at)
        );
        widgets::notice(ui, Tone::Warning, &text, |ui| {
            if let Some(key) = refusal.unknown_key
                && !refusal.is_revoked
                && ui
                    .button("Use its key")
                    .on_hover_text(format!(
                        "Fills in {key} above. Compare that with the client's .pub file. A \
                         refused agent has given up, and needs a restart."
                    ))
                    .clicked()
            {
                self.public_key = key.to_string();
                self.asks_for_name = true;
                ui.ctx().request_repaint();
            }
        });
    }
}

fn reach_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let is_encrypted = broker.is_encrypted();
    let (tone, text) = match (broker.status.is_open_to_network(), is_encrypted) {
        _ if !broker.status.state.is_up() => (
            Tone::Info,
            "The broker is not running, so nobody can reach it.",
        ),
        (true, false) => (
            Tone::Warning,
            "Anybody on the network can read the settings, and read and send every message.",
        ),
        (false, false) => (
            Tone::Info,
            "Only programs on the broker's computer can connect. Messages are not encrypted.",
        ),
        (true, true) => (
            Tone::Good,
            "Messages are encrypted. From anywhere on the network, only the keys below can connect.",
        ),
        (false, true) => (
            Tone::Good,
            "Messages are encrypted. Only the keys below can connect, and only from the broker's computer.",
        ),
    };
    let button_ui = |ui: &mut Ui| {
        let may_switch = if is_encrypted {
            broker.rights.stop_encrypting
        } else {
            broker.rights.control
        };
        if !may_switch {
            return;
        }
        let label = if is_encrypted {
            "Turn off encryption"
        } else {
            "Turn on encryption"
        };
        let button = widgets::button_if(ui, !broker.is_demo, icons::LOCK, label);
        if button
            .on_disabled_hover_text("The demo's agents have no keys. Open a file of your own.")
            .clicked()
        {
            intents.push(SecurityIntent::Encrypt(!is_encrypted).into());
        }
    };
    widgets::sides(ui, button_ui, |ui| {
        widgets::heading(ui, &widgets::with_icon(icons::SHIELD_CHECK, "Security"))
    });
    widgets::notice(ui, tone, text, |_| {});
    if let Some(kept) = &broker.status.kept_encryption {
        kept_ui(ui, kept, broker.rights.stop_encrypting);
    }
}

fn kept_ui(ui: &mut Ui, kept: &KeptEncryption, may_stop: bool) {
    if kept.awaited.is_some() {
        let text = "It goes back to plain text unless the administrator's window reconnects.";
        return widgets::statement(ui, Tone::Warning, text);
    }
    if may_stop {
        widgets::hint(ui, "It stays encrypted across restarts.");
        return;
    }
    widgets::hint(
        ui,
        "It stays encrypted across restarts. To turn that off, the broker's own user runs this \
         on its computer:",
    );
    let command = kept.command_to_stop();
    ui.horizontal_top(|ui| {
        widgets::copy_button(ui, &command, "Copy the command that turns off encryption");
        ui.add(Label::new(RichText::new(command).monospace().size(11.5)).wrap());
    });
}
