//! Administering a broker from another computer.

use eframe::egui::{CollapsingHeader, RichText, Ui};
use mads_core::broker::Status;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;

const SERVICE_FILE: &str = "/etc/mads-studio/mads.ini";

pub fn administration_ui(ui: &mut Ui, status: &Status) {
    widgets::section(ui, "Administration from other computers");
    let (tone, state) = match &status.edit_address {
        None => (
            Tone::Info,
            "It is off. Only the broker's own user, on its computer, can administer it.".to_owned(),
        ),
        Some(at) if status.encrypted => (Tone::Info, format!("It is on, at {at}, and encrypted.")),
        Some(at) => (
            Tone::Warning,
            format!("It is on, at {at}, and needs the edit password."),
        ),
    };
    widgets::statement(ui, tone, &state);
    widgets::hint(
        ui,
        "Whoever can edit the settings can run code on the agents. Without encryption, others on \
         the network can read the settings and the log as they pass, but not the password.",
    );
    CollapsingHeader::new("Set up a Raspberry Pi").show(ui, |ui| {
        widgets::hint(
            ui,
            "Install the headless package there, and run these commands. Then connect to it from \
             this window, and sign in.",
        );
        let commands = setup_commands();
        ui.horizontal_top(|ui| {
            widgets::copy_button(ui, &commands, "Copy the commands");
            ui.add(eframe::egui::Label::new(RichText::new(commands).monospace().size(11.5)).wrap());
        });
    });
}

fn setup_commands() -> String {
    format!(
        "sudo -u mads-studio mads-inspect password {SERVICE_FILE} --open\nsudo systemctl enable \
         mads-studio-broker\nsudo systemctl restart mads-studio-broker"
    )
}
