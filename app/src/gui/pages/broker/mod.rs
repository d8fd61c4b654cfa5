//! The Broker page: its addresses, its traffic, its journal, its log and its security.

mod addresses;
mod administration;
mod journal;
mod keys;
mod log;
mod security;
mod traffic;

use eframe::egui::{ScrollArea, Ui};
use security::SecurityView;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane};
use crate::gui::model::session::Session;
use crate::gui::parts::contact::ContactView;
use crate::gui::parts::page::{PageInputs, PageView};

/// The log keeps at least this much of the height.
const LOG_SHARE: f32 = 0.35;
const WIDTH_FOR_TWO_CARDS: f32 = 550.0;

#[derive(Default)]
pub struct BrokerPage {
    /// A narrow page shows either that or all the rest.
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
        let broker = &inputs.session.broker;
        if !broker.rights.observe {
            return widgets::centre_panel(ui, |ui| {
                inputs.begin_pane(ui, Pane::Broker);
                inputs.begin_pane(ui, Pane::Security);
                self.contact.ui(ui, broker, intents);
            });
        }
        let width = ui.available_width();
        if width >= widgets::NARROW_PAGE {
            widgets::right_panel(ui, "security", (width * 0.36).clamp(320.0, 560.0), |ui| {
                self.security_ui(ui, inputs, intents)
            });
            return widgets::centre_panel(ui, |ui| self.status_ui(ui, inputs, intents));
        }
        widgets::centre_panel(ui, |ui| {
            widgets::tabs(
                ui,
                &mut self.shows_security,
                &[(false, "Status"), (true, "Security")],
            );
            if self.shows_security {
                self.security_ui(ui, inputs, intents);
            } else {
                self.status_ui(ui, inputs, intents);
            }
        });
    }
}

impl BrokerPage {
    fn security_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Session {
            broker,
            security,
            sources,
            ..
        } = inputs.session;
        inputs.begin_pane(ui, Pane::Security);
        inputs.dim_if_stale(ui);
        self.security.ui(ui, security, broker, sources.now, intents);
    }

    fn status_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Session {
            broker,
            settings,
            sources,
            ..
        } = inputs.session;
        inputs.begin_pane(ui, Pane::Broker);
        inputs.dim_if_stale(ui);
        let has_edits = settings.draft.is_unsaved();
        let mut addresses = |ui: &mut Ui, intents: &mut Vec<Intent>| {
            widgets::card(ui, |ui| {
                addresses::addresses_ui(ui, broker, has_edits, &mut self.room, intents)
            })
        };
        let traffic = |ui: &mut Ui| widgets::card(ui, |ui| traffic::traffic_ui(ui, &broker.status));
        let cards = ScrollArea::vertical().max_height(ui.available_height() * (1.0 - LOG_SHARE));
        cards.follow_focus(ui, |ui| {
            if ui.available_width() >= WIDTH_FOR_TWO_CARDS {
                ui.columns_const(|[left, right]| {
                    addresses(left, intents);
                    traffic(right);
                });
            } else {
                addresses(ui, intents);
                traffic(ui);
            }
            widgets::card(ui, |ui| {
                journal::journal_ui(ui, broker, has_edits, sources.now, intents)
            });
        });
        ui.add_space(4.0);
        log::log_ui(ui, &broker.log, &mut self.log_filter);
    }
}
