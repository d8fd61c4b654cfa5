//! The commands that reach all agents, and the logger.

use eframe::egui::{Popup, Ui};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{BrokerIntent, Control, Intent};

pub fn tell_all_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let menu = widgets::button_if(
        ui,
        broker.status.state.is_up() && broker.rights.control,
        icons::CARET_DOWN,
        "Tell all agents",
    );
    Popup::menu(&menu).show(|ui| {
        for (label, command) in [
            ("Restart", Control::Restart),
            ("Shut down", Control::Shutdown),
            ("Report their settings", Control::Info),
        ] {
            if ui.button(label).clicked() {
                intents.push(BrokerIntent::Control(command).into());
            }
        }
    });
}

/// It draws nothing until a logger has said what it does.
pub fn logger_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let Some(is_paused) = broker.status.logger_paused else {
        return;
    };
    ui.horizontal(|ui| {
        let button = if is_paused {
            widgets::badge(ui, Tone::Warning, "The logger is paused");
            widgets::button_if(ui, broker.rights.control, icons::PLAY, "Resume the logger")
        } else {
            widgets::badge(ui, Tone::Good, "The logger is writing");
            widgets::button_if(ui, broker.rights.control, icons::PAUSE, "Pause the logger")
        };
        if button.clicked() {
            intents.push(BrokerIntent::PauseLogger(!is_paused).into());
        }
    });
}
