//! The Broker page: its addresses, its traffic, its log and its security.

mod addresses;
mod administration;
mod log;
mod security;
mod traffic;

use eframe::egui::{ScrollArea, Ui};
use security::SecurityView;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::icons;
use crate::gui::kit::widgets;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::Intent;
use crate::gui::model::intent::Pane;
use crate::gui::model::session::Session;
use crate::gui::parts::contact::ContactView;
use crate::gui::parts::page::{PageInputs, PageView};

/// The log keeps at least this much of the pane.
const LOG_SHARE: f32 = 0.4;

#[derive(Default)]
pub struct BrokerPage {
    shows_security: bool,
    security: SecurityView,
    /// The room's name while it is being typed.
    room: Option<String>,
    log_filter: log::Filter,
    contact: ContactView,
}

impl PageView for BrokerPage {
    fn label(&self, session: &Session) -> Option<(&'static str, &'static str)> {
        session
            .has_pane(Pane::Broker)
            .then_some((icons::HARD_DRIVES, "Broker"))
    }

    fn reveal(&mut self, pane: Pane) {
        self.shows_security = pane == Pane::Security;
    }

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Session {
            broker,
            security,
            settings,
            sources,
            ..
        } = inputs.session;
        widgets::centre_panel(ui, |ui| {
            widgets::tabs(
                ui,
                &mut self.shows_security,
                &[(false, "Status"), (true, "Security")],
            );
            inputs.dim_if_stale(ui);
            if self.shows_security {
                inputs.begin_pane(ui, Pane::Security);
                self.security.ui(ui, security, broker, sources.now, intents);
            } else {
                inputs.begin_pane(ui, Pane::Broker);
                self.status_ui(ui, broker, settings.draft.is_unsaved(), intents);
            }
        });
    }
}

impl BrokerPage {
    fn status_ui(
        &mut self,
        ui: &mut Ui,
        broker: &BrokerModel,
        has_edits: bool,
        intents: &mut Vec<Intent>,
    ) {
        if !broker.rights.observe {
            return self.contact.ui(ui, broker, intents);
        }
        let cards = ScrollArea::vertical().max_height(ui.available_height() * (1.0 - LOG_SHARE));
        cards.follow_focus(ui, |ui| {
            let mut addresses = |ui: &mut Ui| {
                widgets::card(ui, |ui| {
                    addresses::addresses_ui(ui, broker, has_edits, &mut self.room, intents)
                })
            };
            let traffic =
                |ui: &mut Ui| widgets::card(ui, |ui| traffic::traffic_ui(ui, &broker.status));
            if ui.available_width() > 620.0 {
                ui.columns_const(|[left, right]| {
                    addresses(left);
                    traffic(right);
                });
            } else {
                addresses(ui);
                traffic(ui);
            }
        });
        ui.add_space(4.0);
        log::log_ui(ui, &broker.log, &mut self.log_filter);
    }
}
