//! The lines of a menu that make a control from a message.

use eframe::egui::Ui;
use mads_core::Pointer;
use mads_core::text::excerpt;

use crate::gui::kit::widgets;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Change, Control, Input};

const MAX_PLACES: usize = 12;

const HELP: &str = "Adds a control to the dashboard. Nothing is sent until you use it.";

/// For one value of the message that the `button` sends.
pub fn value_offers_ui(ui: &mut Ui, button: &Control, place: &Pointer, intents: &mut Vec<Intent>) {
    for control in button.offers_for(place).into_iter().chain([button.clone()]) {
        let label = match control.input {
            Input::Button => "Make a button that sends this message".to_owned(),
            _ => format!("Make a {} that sends this value", control.input.name()),
        };
        if ui.button(label).on_hover_text(HELP).clicked() {
            intents.push(Change::AddControl(Box::new(control)).into());
        }
    }
}

/// For the whole message, and for each of its first values.
pub fn message_offers_ui(ui: &mut Ui, button: &Control, intents: &mut Vec<Intent>) {
    let mut offer = |ui: &mut Ui, label: String, control: Control| {
        if widgets::list_item(ui, label).on_hover_text(HELP).clicked() {
            intents.push(Change::AddControl(Box::new(control)).into());
            ui.close();
        }
    };
    offer(ui, "A button for this message".to_owned(), button.clone());
    let places = button.places();
    let controls = places.iter().flat_map(|place| button.offers_for(place));
    for control in controls.take(MAX_PLACES) {
        let label = format!(
            "A {} for {}",
            control.input.name(),
            excerpt(&control.label, 30)
        );
        offer(ui, label, control);
    }
}
