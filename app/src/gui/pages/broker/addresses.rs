//! Where agents reach the broker.

use eframe::egui::{Checkbox, Label, RichText, Ui};
use mads_core::broker::Command;

use crate::gui::kit::{format, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, SettingsIntent};

pub fn addresses_ui(
    ui: &mut Ui,
    broker: &BrokerModel,
    has_edits: bool,
    room: &mut Option<String>,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.y = 3.0;
    widgets::heading(ui, "Give agents this address");
    ui.label(
        RichText::new("An agent fetches its settings there: start it with -s ADDRESS.")
            .small()
            .weak(),
    );
    if broker.status.settings_uris.is_empty() {
        widgets::hint(ui, "The broker has none while it is not running.");
    }
    for entry in &broker.status.settings_uris {
        let uri = entry.uri.to_string();
        widgets::sides(
            ui,
            |ui| widgets::copy_button(ui, &uri, &format!("Copy {uri}")),
            |ui| {
                widgets::cell(ui, RichText::new(&uri).monospace());
                // A cell with no room still takes that of its dots.
                if ui.available_width() > 24.0 {
                    widgets::cell(ui, RichText::new(&entry.label).small().weak());
                }
            },
        );
    }
    ui.add_space(4.0);

    let mut is_open = broker.status.is_open_to_network();
    let obstacles = [
        (
            !broker.rights.edit || !broker.rights.configure,
            "This window may not change it",
        ),
        (broker.is_demo, "The demo stays on this computer"),
        (has_edits, "Save or revert the settings first"),
        (!broker.status.state.is_up(), "Start the broker first"),
    ];
    let obstacle = obstacles
        .into_iter()
        .find_map(|(holds, reason)| holds.then_some(reason));
    let switch = Checkbox::new(&mut is_open, "Open to other computers");
    let switch = ui
        .add_enabled(obstacle.is_none(), switch)
        .on_hover_text("Changes the three addresses in [broker], saves the file and relaunches");
    if let Some(reason) = obstacle {
        ui.add(Label::new(RichText::new(reason).small().weak()).wrap());
    }
    if switch.changed() {
        intents.push(SettingsIntent::OpenToNetwork(is_open).into());
    }

    ui.horizontal(|ui| {
        ui.label("Room");
        if !broker.rights.configure {
            ui.disable();
        }
        let mut text = room.take().unwrap_or_else(|| broker.status.room.clone());
        let field = widgets::text_field(ui, &mut text, "Room name", "", 110.0)
            .on_hover_text("Agents started with --room find the broker by this name");
        if field.has_focus() {
            *room = Some(text);
        } else if field.lost_focus() && !text.trim().is_empty() && text.trim() != broker.status.room
        {
            intents.push(Command::SetRoom(text.trim().to_owned()).into());
        }
    });
    ui.add(
        Label::new(
            RichText::new(format::capitalised(&broker.status.advertising.to_string()))
                .small()
                .weak(),
        )
        .wrap(),
    );
}
