//! The commands to one agent, to all, and to the logger.

use eframe::egui::{Popup, Ui};
use mads_core::broker::Command;
use mads_core::health::{AgentStatus, Instruction};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{BrokerIntent, Intent};

/// It draws nothing for an agent that no command can reach.
pub fn tell_one_ui(
    ui: &mut Ui,
    agent: &AgentStatus,
    broker: &BrokerModel,
    intents: &mut Vec<Intent>,
) {
    if !agent.takes_commands() {
        return;
    }
    for (icon, label, instruction, help) in [
        (
            icons::ARROWS_CLOCKWISE,
            "Restart agent",
            Instruction::Restart,
            "Only this agent starts again, with the settings as they are now",
        ),
        (
            icons::STOP,
            "Stop agent",
            Instruction::Shutdown,
            "Only this agent ends",
        ),
    ] {
        let button = widgets::button_if(ui, broker.rights.control, icon, label);
        if button.on_hover_text(help).clicked() {
            intents.push(Command::Tell(instruction, vec![agent.target()]).into());
        }
    }
}

pub fn tell_all_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let menu = widgets::button_if(
        ui,
        broker.status.state.is_up() && broker.rights.control,
        icons::CARET_DOWN,
        "Tell all agents",
    );
    Popup::menu(&menu).show(|ui| {
        for (label, command) in [
            ("Restart", Instruction::Restart),
            ("Shut down", Instruction::Shutdown),
            ("Report their settings", Instruction::Info),
        ] {
            if ui.button(label).clicked() {
                intents.push(BrokerIntent::TellAll(command).into());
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
