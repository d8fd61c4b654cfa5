//! Messages that the user keeps for sending again.

use eframe::egui::{Popup, ScrollArea, Ui};
use mads_core::text::excerpt;

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, PublishIntent};
use crate::gui::model::preferences::SavedMessage;

/// `typed` is the message in the pane, if that can be sent. Returns the one that was picked.
pub fn saved_ui<'a>(
    ui: &mut Ui,
    saved: &'a [SavedMessage],
    typed: Option<SavedMessage>,
    intents: &mut Vec<Intent>,
) -> Option<&'a SavedMessage> {
    let mut picked = None;
    Popup::menu(&widgets::icon_button(
        ui,
        icons::BOOKMARK_SIMPLE,
        "Saved messages",
    ))
    .show(|ui| {
        ui.set_width(300.0);
        let new = typed.filter(|it| !saved.contains(it));
        if widgets::button_if(ui, new.is_some(), icons::PLUS, "Save this message").clicked() {
            intents.extend(new.map(|it| PublishIntent::Save(it).into()));
        }
        ScrollArea::vertical().max_height(260.0).show(ui, |ui| {
            for message in saved {
                let words = Vec::from_iter(message.text.split_whitespace().take(20)).join(" ");
                let name = excerpt(&format!("{}  {words}", message.topic), 38);
                let (is_forgotten, is_picked) = widgets::sides(
                    ui,
                    |ui| widgets::icon_button(ui, icons::X, &format!("Forget {name}")).clicked(),
                    |ui| widgets::list_item(ui, &name).clicked(),
                );
                intents.extend(is_forgotten.then(|| PublishIntent::Forget(message.clone()).into()));
                picked = picked.or(is_picked.then_some(message));
            }
        });
    });
    picked
}
