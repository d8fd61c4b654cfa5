//! What a page shows while the broker cannot be observed, and the way in.

use eframe::egui::Ui;
use mads_core::admin::Contact;
use mads_core::source::Address;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{BrokerIntent, Intent};

#[derive(Default)]
pub struct ContactView {
    password: String,
    stores_password: bool,
}

impl ContactView {
    pub fn ui(&mut self, ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
        let Some(address) = &broker.address else {
            return widgets::empty(
                ui,
                icons::HARD_DRIVES,
                "No broker runs here. Open a settings file to run one.",
            );
        };
        match &broker.contact {
            _ if matches!(address, Address::Publisher(_)) => {
                widgets::empty(
                    ui,
                    icons::BROADCAST,
                    &format!("{address} is a plain publisher, with no broker and no settings."),
                );
            }
            Contact::NeedsPassword { was_refused } => widgets::card(ui, |ui| {
                self.password_ui(ui, *was_refused, broker.is_signing_in, intents)
            }),
            Contact::Limited(reason) => widgets::card(ui, |ui| {
                widgets::heading(ui, "Connected to another broker");
                let settings = if broker.rights.edit { "edited" } else { "read" };
                widgets::hint(
                    ui,
                    format!(
                        "Topics, messages, plots and the tester work on its traffic, and its settings can be {settings}. Only the broker itself knows who is connected to it."
                    ),
                );
                let end = if reason.ends_with('?') { "" } else { "." };
                widgets::statement(ui, Tone::Info, &(format::capitalised(reason) + end));
            }),
            Contact::Live | Contact::Connecting | Contact::Stale { .. } => {
                widgets::empty(
                    ui,
                    icons::PLUGS_CONNECTED,
                    &format!("Waiting for the broker at {address}."),
                );
            }
        }
    }

    fn password_ui(
        &mut self,
        ui: &mut Ui,
        was_refused: bool,
        is_busy: bool,
        intents: &mut Vec<Intent>,
    ) {
        widgets::heading(ui, "Connected to another broker");
        widgets::hint(
            ui,
            "You can watch its traffic. Give its edit password to see its agents and its log, to pause it, and to change its settings.",
        );
        ui.horizontal_wrapped(|ui| {
            let field = ui
                .add(widgets::text_edit(&mut self.password, "Edit password", 200.0).password(true))
                .accessible_name("Edit password");
            let is_ready = !self.password.is_empty() && !is_busy;
            let is_clicked = widgets::primary_button(ui, is_ready, icons::KEY, "Sign in").clicked();
            if is_clicked || (is_ready && widgets::entered(&field)) {
                // A wrong password is typed again at once.
                field.request_focus();
                let password = std::mem::take(&mut self.password).into();
                intents.push(
                    BrokerIntent::SignIn {
                        password,
                        is_stored: self.stores_password,
                    }
                    .into(),
                );
            }
            ui.checkbox(&mut self.stores_password, "Remember the password")
                .on_hover_text("In this system's key store, and nowhere else");
            if is_busy {
                ui.spinner();
            }
        });
        if was_refused && !is_busy {
            widgets::statement(
                ui,
                Tone::Error,
                "The broker refused that password. After five wrong ones, it refuses any for 30 s.",
            );
        }
    }
}
