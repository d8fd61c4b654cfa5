//! The Security pane: who can reach the broker, its keys, and whom it has refused.

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::broker::Refusal;
use mads_core::keys::{NamedKey, PublicKey};
use mads_core::text::{counted, excerpt};

use super::administration::administration_ui;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{FileIntent, Intent, Purpose, SecurityIntent};
use crate::gui::model::preferences::FileMemory;
use crate::gui::model::security::SecurityModel;
use crate::gui::model::security::save_files;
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
        if !broker.rights.observe {
            return widgets::empty(
                ui,
                icons::SHIELD_CHECK,
                "This window does not administer a broker, so it has no keys to show.",
            );
        }
        let (status, file) = (&broker.status, broker.file());
        ScrollArea::vertical().auto_shrink(false).follow_focus(ui, |ui| {
reach_ui(ui, broker, file.map_or(status.encrypted, |it| it.encrypted), intents);

if broker.rights.manage_keys {
widgets::section(ui, "Allowed keys");

match file {
Some(file) => own_keys_ui(ui, model, broker, file, intents),
None => for named in &status.authorised { key_ui(ui, broker, named, status.own_key == Some(named.key), false, intents); },
}

widgets::section(ui, "Add a client");

self.add_ui(ui, file.is_some(), intents);

} else if !status.encrypted {
widgets::hint(ui, "To encrypt, start that broker with --crypto. Its keys can then be managed from here.");

}

                widgets::section(ui, "Refused");
                if broker.status.refusals.is_empty() {
                    widgets::hint(ui, "Nobody has been refused.");
                }
                for refusal in broker.status.refusals.iter().rev() {
                    self.refusal_ui(ui, refusal, now); }
administration_ui(ui, status);

            });
    }

    /// A pair is made only where the key folder is, so that no secret key crosses the network.
    fn add_ui(&mut self, ui: &mut Ui, can_make_pair: bool, intents: &mut Vec<Intent>) {
        widgets::hint(
            ui,
            match can_make_pair {
                true => {
                    "Paste the public key of a client that has its own pair, or leave that empty to make a pair for it."
                }
                false => {
                    "Make a pair on the client with `mads-inspect keypair NAME`, and paste its public key here."
                }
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
        let (is_asked, is_entered) = widgets::sides(
            ui,
            |ui| widgets::button_if(ui, is_ready, icons::PLUS, label).clicked(),
            |ui| {
                let name = widgets::text_field(
                    ui,
                    &mut self.name,
                    "Client name",
                    "Name, such as client",
                    150.0,
                );
                if self.asks_for_name {
                    name.scroll_to_me(None);
                }
                focus::start_in(&name, std::mem::take(&mut self.asks_for_name));
                widgets::text_field(
                    ui,
                    &mut self.public_key,
                    "Client's public key",
                    "Public key",
                    f32::INFINITY,
                );
                widgets::entered(&name)
            },
        );
        if !is_key_fine {
            widgets::statement(
                ui,
                Tone::Error,
                "A public key is the 40 characters in the client's .pub file.",
            );
        }
        if is_asked || (is_entered && is_ready) {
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
            if let Some(key) = refusal.unknown_key.filter(|_| !refusal.is_revoked)
                && ui
                    .button("Use its key")
                    .on_hover_text(format!(
                        "Fills in {key} above. Compare that with the client's .pub file. A \
                         refused agent has given up, and needs a restart."
                    ))
                    .clicked()
            {
                (self.public_key, self.asks_for_name) = (key.to_string(), true);
                ui.ctx().request_repaint();
            }
        });
    }
}

fn reach_ui(ui: &mut Ui, broker: &BrokerModel, is_encrypted: bool, intents: &mut Vec<Intent>) {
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
    widgets::notice(ui, tone, text, |ui| {
        if !broker.rights.configure {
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
    });
}

fn own_keys_ui(
    ui: &mut Ui,
    model: &SecurityModel,
    broker: &BrokerModel,
    file: &FileMemory,
    intents: &mut Vec<Intent>,
) {
    folder_ui(ui, file, intents);
    // A copy under another name is the broker's own key too, and revoking takes every copy.
    let own = model
        .keys
        .iter()
        .flatten()
        .find(|it| it.name == file.key_name)
        .map(|it| it.key);
    for key in &model.keys {
        match key {
            Ok(named) => key_ui(
                ui,
                broker,
                named,
                own == Some(named.key),
                model.pairs.contains(&named.name),
                intents,
            ),
            Err(problem) => widgets::statement(ui, Tone::Error, problem),
        }
    }
    if model.keys.is_empty() {
        widgets::hint(
            ui,
            "None yet. The broker's own pair is made when you turn on encryption.",
        );
    }
}

fn folder_ui(ui: &mut Ui, file: &FileMemory, intents: &mut Vec<Intent>) {
    widgets::sides(
        ui,
        |ui| {
            let change = widgets::button_if(
                ui,
                !file.encrypted,
                icons::FOLDER_OPEN,
                "Change the folder…",
            );
            if change
                .on_disabled_hover_text("Turn off encryption first")
                .clicked()
            {
                intents.push(FileIntent::Browse(Purpose::KeyFolder).into());
            }
            if widgets::icon_button(ui, icons::ARROWS_CLOCKWISE, "Read the folder again").clicked()
            {
                intents.push(SecurityIntent::Refresh.into());
            }
        },
        |ui| {
            widgets::cell(
                ui,
                RichText::new(format!("Every .pub file in {}", file.key_folder.display())).weak(),
            )
        },
    );
}

fn key_ui(
    ui: &mut Ui,
    broker: &BrokerModel,
    named: &NamedKey,
    is_own: bool,
    has_secret: bool,
    intents: &mut Vec<Intent>,
) {
    let is_connected = broker
        .status
        .peers
        .iter()
        .any(|peer| peer.key_name.as_ref() == Some(&named.name));
    let name = excerpt(&named.name, 60);
    widgets::sides(
        ui,
        |ui| {
            if is_own {
                widgets::badge(ui, Tone::Info, "the broker's own");
            } else if ui
                .button("Revoke")
                .accessible_name(format!("Revoke {name}"))
                .clicked()
            {
                intents.push(SecurityIntent::Revoke(named.clone()).into());
            }
            if let Some(file) = broker.file().filter(|_| has_secret && !is_own)
                && widgets::icon_button(
                    ui,
                    icons::FLOPPY_DISK,
                    &format!("Save the files that {name} needs"),
                )
                .clicked()
            {
                intents.push(save_files(&named.name, &file.keys()));
            }
            if is_connected {
                widgets::badge(ui, Tone::Good, "connected");
            }
        },
        |ui| {
            widgets::column(ui, 130.0, |ui| {
                widgets::cell(ui, widgets::with_icon(icons::KEY, &name))
            });
            widgets::copy_button(
                ui,
                &named.key.to_string(),
                &format!("Copy the public key of {name}"),
            );
            widgets::cell(ui, RichText::new(named.key.to_string()).monospace().weak());
        },
    );
}
