//! The commands that reach all agents, and the logger.

use eframe::egui::{Popup, Ui};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{BrokerIntent, Control, Intent};

pub fn commands_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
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
    if let Some(is_paused) = broker.status.logger_paused {
        let (icon, label) = if is_paused {
            (icons::PLAY, "Resume the logger")
        } else {
            (icons::PAUSE, "Pause the logger")
        };
        if widgets::button_if(ui, broker.rights.control, icon, label).clicked() {
            intents.push(BrokerIntent::PauseLogger(!is_paused).into());
        }
        let (tone, text) = if is_paused {
            (Tone::Warning, "paused")
        } else {
            (Tone::Good, "writing")
        };
        widgets::spoken_as(
            widgets::badge(ui, tone, text),
            format!("The logger is {text}"),
        );
    }
}
