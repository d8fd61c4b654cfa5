//! The command that starts a section's agent. It is kept in the plan, and not in the settings.

use std::convert::Infallible;

use eframe::egui::{RichText, Ui};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, PlanIntent};

/// It draws nothing if this window cannot write the plan.
pub fn start_command_ui(
    ui: &mut Ui,
    section: &str,
    broker: &BrokerModel,
    intents: &mut Vec<Intent>,
) {
    if !broker.can_edit_plan() {
        return;
    }
    let processes = broker.status.processes_named(section);
    let process = processes.into_iter().find(|it| !it.is_unlisted);
    let table = process.map_or(section, |it| &it.table);
    let current = process.map_or("", |it| &it.written_command);
    widgets::section(ui, "Start command");
    let start_ui = |ui: &mut Ui| {
        let Some(process) = process else { return false };
        let (icon, label) = if process.state.is_alive() {
            (icons::ARROWS_CLOCKWISE, "Restart")
        } else {
            (icons::PLAY, "Start")
        };
        let button = widgets::button(ui, icon, label);
        button
            .accessible_name(format!("{label} this agent"))
            .clicked()
    };
    let field_ui = |ui: &mut Ui| {
        let hint = "Such as python3 agent.py";
        let trimmed = |text: &str| Ok::<_, Infallible>(text.trim().to_owned());
        widgets::typed_value(
            ui,
            "Command that starts it",
            current,
            hint,
            f32::INFINITY,
            trimmed,
        )
    };
    let (is_started, typed) = widgets::sides(ui, start_ui, field_ui);
    if let Some(command) = typed.filter(|it| !it.is_empty() && it != current) {
        let table = table.to_owned();
        intents.push(PlanIntent::SetCommand { table, command }.into());
    }
    if is_started {
        intents.push(PlanIntent::RestartTable(table.to_owned()).into());
    }
    let help =
        "It is saved at once, in the plan beside this file. The Agents page shows its output.";
    ui.label(RichText::new(help).small().weak());
}
