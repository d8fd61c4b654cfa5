//! The keys that the broker lets in.

use eframe::egui::{RichText, Ui};
use mads_core::admin::Route;
use mads_core::broker::Encryption;
use mads_core::keys::NamedKey;
use mads_core::text::excerpt;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{FileIntent, Intent, Purpose, SecurityIntent};
use crate::gui::model::security::{SecurityModel, save_files};

struct KeyRow<'a> {
    named: &'a NamedKey,
    is_brokers_own: bool,
    /// The folder that has its secret key too, if this window can read that.
    pair_in: Option<&'a Encryption>,
}

pub fn keys_ui(
    ui: &mut Ui,
    model: &SecurityModel,
    broker: &BrokerModel,
    intents: &mut Vec<Intent>,
) {
    let Some(folder) = broker.key_folder() else {
        for named in &broker.status.authorised {
            let has_pair = model.listing.has_pair(named);
            let row = KeyRow {
                named,
                is_brokers_own: broker.status.own_key == Some(named.key),
                pair_in: if has_pair {
                    model.folder.as_ref()
                } else {
                    None
                },
            };
            key_ui(ui, &row, broker, intents);
        }
        return;
    };
    folder_ui(ui, &folder, broker.is_encrypted(), intents);
    // A copy under another name is the broker's own key too, and revoking takes every copy.
    let listing = &model.listing;
    let own = listing
        .keys
        .iter()
        .flatten()
        .find(|it| it.name == folder.key_name);
    for key in &listing.keys {
        match key {
            Ok(named) => {
                let row = KeyRow {
                    named,
                    is_brokers_own: own.is_some_and(|it| it.key == named.key),
                    pair_in: listing.has_pair(named).then_some(&folder),
                };
                key_ui(ui, &row, broker, intents);
            }
            Err(problem) => widgets::statement(ui, Tone::Error, problem),
        }
    }
    if listing.keys.is_empty() {
        widgets::hint(
            ui,
            "None yet. The broker's own pair is made when you turn on encryption.",
        );
    }
}

fn folder_ui(ui: &mut Ui, keys: &Encryption, is_encrypted: bool, intents: &mut Vec<Intent>) {
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        if widgets::icon_button(ui, icons::ARROWS_CLOCKWISE, "Read the folder again").clicked() {
            intents.push(SecurityIntent::Refresh.into());
        }
        let change =
            widgets::button_if(ui, !is_encrypted, icons::FOLDER_OPEN, "Change the folder…");
        if change
            .on_disabled_hover_text("Turn off encryption first")
            .clicked()
        {
            intents.push(FileIntent::Browse(Purpose::KeyFolder).into());
        }
    };
    widgets::hint(
        ui,
        format!("Every .pub file in {}", keys.folder.path().display()),
    );
    ui.horizontal(|ui| widgets::right_aligned(ui, buttons));
}

fn key_ui(ui: &mut Ui, row: &KeyRow<'_>, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let named = row.named;
    let name = excerpt(&named.name, 60);
    let buttons = |ui: &mut Ui| {
        if row.is_brokers_own {
            widgets::badge(ui, Tone::Info, "the broker's own");
        } else {
            if ui
                .button("Revoke")
                .accessible_name(format!("Revoke {name}"))
                .clicked()
            {
                intents.push(SecurityIntent::Revoke(named.clone()).into());
            }
            let save = format!("Save the files that {name} needs");
            if let Some(folder) = row.pair_in
                && widgets::icon_button(ui, icons::FLOPPY_DISK, &save).clicked()
            {
                intents.push(save_files(&named.name, folder));
            }
        }
        let mut peers = broker.status.peers.iter();
        let is_ours = |route: &Route| route.keys.contains(&named.key);
        if broker.route.as_ref().is_some_and(is_ours) {
            widgets::badge(ui, Tone::Good, "in use here");
        } else if peers.any(|peer| peer.key_name.as_ref() == Some(&named.name)) {
            widgets::badge(ui, Tone::Good, "connected");
        }
    };
    widgets::card(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        widgets::sides(ui, buttons, |ui| {
            widgets::cell(ui, widgets::with_icon(icons::KEY, &name))
        });
        let key = named.key.to_string();
        widgets::sides(
            ui,
            |ui| widgets::copy_button(ui, &key, &format!("Copy the public key of {name}")),
            |ui| widgets::cell(ui, RichText::new(&key).monospace().size(11.0).weak()),
        );
    });
}
