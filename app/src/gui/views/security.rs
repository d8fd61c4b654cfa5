//! The Security pane: who can reach the broker, its keys, and whom it has refused.

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::broker::Refusal;
use mads_core::keys::{NamedKey, PublicKey};
use mads_core::text::{counted, excerpt};

use crate::gui::action::{Action, KeyAction, Purpose};
use crate::gui::focus::FollowFocus as _;
use crate::gui::state::{Hosted, Session, State};
use crate::gui::theme::Tone;
use crate::gui::{icons, widgets};
use crate::units;

#[derive(Default)]
pub struct SecurityView {
    name: String,
    public_key: String,
}

impl SecurityView {
    pub fn ui(&mut self, ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
        let Some(hosted) = session.hosted() else {
            return widgets::empty(
                ui,
                icons::SHIELD_CHECK,
                "Keys are managed where the broker runs. This window only watches it.",
            );
        };
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                reach_ui(ui, hosted, actions);
                widgets::section(ui, "Keys that get in");
                folder_ui(ui, hosted, actions);
                for key in &hosted.keys {
                    match key {
                        Ok(named) => key_ui(ui, hosted, named, actions),
                        Err(problem) => widgets::statement(ui, Tone::Error, problem),
                    }
                }
                if hosted.keys.is_empty() {
                    widgets::hint(
                        ui,
                        "None yet. The broker's own pair is made when you turn on encryption.",
                    );
                }
                widgets::section(ui, "Add a client");
                self.add_ui(ui, actions);
                widgets::section(ui, "Refused");
                if hosted.status.refusals.is_empty() {
                    widgets::hint(ui, "Nobody has been turned away.");
                }
                for refusal in hosted.status.refusals.iter().rev() {
                    self.refusal_ui(ui, refusal, state.now);
                }
            });
    }

    fn add_ui(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        widgets::hint(
            ui,
            "Paste the public key of a client that has its own pair, or leave that empty to make \
             a pair for it.",
        );
        let key: Option<PublicKey> = PublicKey::parse(&self.public_key);
        let is_key_fine: bool = key.is_some() || self.public_key.trim().is_empty();
        let is_ready: bool = is_key_fine && !self.name.trim().is_empty();
        let label: &str = if self.public_key.trim().is_empty() {
            "Make a key pair"
        } else {
            "Add the key"
        };
        let (is_asked, ()) = widgets::sides(
            ui,
            |ui| widgets::button_if(ui, is_ready, icons::PLUS, label).clicked(),
            |ui| {
                widgets::text_field(
                    ui,
                    &mut self.name,
                    "Client name",
                    "Name, such as client",
                    150.0,
                );
                widgets::text_field(
                    ui,
                    &mut self.public_key,
                    "Client's public key",
                    "Public key",
                    f32::INFINITY,
                );
            },
        );
        if !is_key_fine {
            widgets::statement(
                ui,
                Tone::Error,
                "A public key is the 40 characters in the client's .pub file.",
            );
        }
        if is_asked {
            actions.push(Action::Keys(KeyAction::AddClient(
                self.name.trim().to_owned(),
                key,
            )));
            *self = Self::default();
        }
    }

    fn refusal_ui(&mut self, ui: &mut Ui, refusal: &Refusal, now: f64) {
        let place: String = refusal
            .host
            .map_or("This computer, over ipc".to_owned(), |host| {
                host.to_string()
            });
        let attempts: String = counted(refusal.attempts as usize, "attempt");
        let text: String = format!(
            "{place}: {}. {attempts}, the last {} ago.",
            refusal.reason,
            units::duration(now - refusal.last_at)
        );
        widgets::notice(ui, Tone::Warning, &text, |ui| {
            if let Some(key) = refusal.unknown_key
                && ui
                    .button("Use its key")
                    .on_hover_text(format!(
                        "Fills in {key} above. Compare that with the client's .pub file. A \
                         refused agent has given up, and needs a restart."
                    ))
                    .clicked()
            {
                self.public_key = key.to_string();
            }
        });
    }
}

fn reach_ui(ui: &mut Ui, hosted: &Hosted, actions: &mut Vec<Action>) {
    let is_encrypted: bool = hosted.memory.encrypted;
    let (tone, text): (Tone, &str) = match (hosted.is_open_to_network(), is_encrypted) {
        _ if !hosted.status.state.is_up() => (
            Tone::Info,
            "The broker is not running, so nobody can reach it.",
        ),
        (true, false) => (
            Tone::Warning,
            "Anybody on the network can read the settings, and read and send every message.",
        ),
        (false, false) => (
            Tone::Info,
            "Only programs on this computer can connect. Messages are not encrypted.",
        ),
        (true, true) => (
            Tone::Good,
            "Messages are encrypted. From anywhere on the network, only the keys below get in.",
        ),
        (false, true) => (
            Tone::Good,
            "Messages are encrypted. Only the keys below get in, and only from this computer.",
        ),
    };
    widgets::notice(ui, tone, text, |ui| {
        let label: &str = if is_encrypted {
            "Turn off encryption"
        } else {
            "Turn on encryption"
        };
        let button = widgets::button_if(ui, !hosted.is_demo(), icons::LOCK, label);
        if button
            .on_disabled_hover_text("The demo's agents have no keys. Open a file of your own.")
            .clicked()
        {
            actions.push(Action::Keys(KeyAction::Encrypt(!is_encrypted)));
        }
    });
}

fn folder_ui(ui: &mut Ui, hosted: &Hosted, actions: &mut Vec<Action>) {
    widgets::sides(
        ui,
        |ui| {
            let change = widgets::button_if(
                ui,
                !hosted.memory.encrypted,
                icons::FOLDER_OPEN,
                "Change the folder…",
            );
            if change
                .on_disabled_hover_text("Turn off encryption first")
                .clicked()
            {
                actions.push(Action::Browse(Purpose::KeyFolder));
            }
            if widgets::icon_button(ui, icons::ARROWS_CLOCKWISE, "Read the folder again").clicked()
            {
                actions.push(Action::Keys(KeyAction::Refresh));
            }
        },
        |ui| {
            widgets::cell(
                ui,
                RichText::new(format!(
                    "Every .pub file in {}",
                    hosted.memory.key_folder.display()
                ))
                .weak(),
            )
        },
    );
}

fn key_ui(ui: &mut Ui, hosted: &Hosted, named: &NamedKey, actions: &mut Vec<Action>) {
    // A copy under another name is the broker's own key too, and revoking takes every copy.
    let is_own: bool = hosted
        .keys
        .iter()
        .flatten()
        .any(|own| own.name == hosted.memory.key_name && own.key == named.key);
    let is_connected: bool = hosted
        .status
        .peers
        .iter()
        .any(|peer| peer.key_name.as_ref() == Some(&named.name));
    let name: String = excerpt(&named.name, 60);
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
                actions.push(Action::Keys(KeyAction::Revoke(named.clone())));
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
