//! The Broker pane: its addresses, its traffic and its log.

mod addresses;
mod banners;
mod contact;
mod log;
mod toolbar;
mod traffic;

pub use banners::broker_banners;
pub use contact::ContactView;
use eframe::egui::{ScrollArea, Ui};
pub use toolbar::broker_toolbar_ui;

use super::BrokerModel;
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::widgets;

/// The log keeps at least this much of the pane.
const LOG_SHARE: f32 = 0.4;

#[derive(Default)]
pub struct BrokerView {
    /// The room's name while it is being typed.
    room: Option<String>,
    log_filter: log::Filter,
    contact: ContactView,
}

impl BrokerView {
    pub fn ui(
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
