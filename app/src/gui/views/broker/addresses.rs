//! Where agents reach the broker.

use eframe::egui::{Checkbox, Label, RichText, Ui};
use mads_core::broker::Command;

use crate::gui::action::Action;
use crate::gui::state::{Hosted, Session};
use crate::gui::{format, widgets};

pub fn addresses_ui(
    ui: &mut Ui,
    session: &Session,
    hosted: &Hosted,
    room: &mut Option<String>,
    actions: &mut Vec<Action>,
) {
    ui.spacing_mut().item_spacing.y = 3.0;
    widgets::heading(ui, "Give agents this address");
    if hosted.status.settings_uris.is_empty() {
        widgets::hint(ui, "The broker has none while it is not running.");
    }
    for entry in &hosted.status.settings_uris {
        let uri: String = entry.uri.to_string();
        widgets::sides(
            ui,
            |ui| {
                widgets::copy_button(ui, &uri, &format!("Copy {uri}"));
                ui.label(RichText::new(&entry.label).small().weak());
            },
            |ui| widgets::cell(ui, RichText::new(&uri).monospace()),
        );
    }

    let mut is_open: bool = hosted.is_open_to_network();
    let obstacle: Option<&str> = match () {
        () if hosted.is_demo() => Some("The demo stays on this computer"),
        () if session.editor.is_unsaved() => Some("Save or revert the settings first"),
        () => (!hosted.status.state.is_up()).then_some("Start the broker first"),
    };
    let switch = Checkbox::new(&mut is_open, "Open to other computers");
    let switch = (ui.add_enabled(obstacle.is_none(), switch))
        .on_hover_text("Changes the three addresses in [broker], saves the file and relaunches");
    if let Some(reason) = obstacle {
        ui.add(Label::new(RichText::new(reason).small().weak()).wrap());
    }
    if switch.changed() {
        actions.push(Action::OpenToNetwork(is_open));
    }

    ui.horizontal(|ui| {
        ui.label("Room");
        let mut text: String = room.take().unwrap_or_else(|| hosted.status.room.clone());
        let field = widgets::text_field(ui, &mut text, "Room name", "", 110.0)
            .on_hover_text("Agents started with --room find the broker by this name");
        if field.has_focus() {
            *room = Some(text);
        } else if field.lost_focus() && !text.trim().is_empty() && text.trim() != hosted.status.room
        {
            actions.push(Action::Broker(Command::SetRoom(text.trim().to_owned())));
        }
    });
    ui.add(
        Label::new(
            RichText::new(format::capitalised(&hosted.status.advertising.to_string()))
                .small()
                .weak(),
        )
        .wrap(),
    );
}
