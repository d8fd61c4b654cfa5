//! The Broker pane: its addresses, its traffic, who is connected, and its log.

mod addresses;
mod banners;
mod log;
mod peers;
mod toolbar;
mod traffic;

pub use banners::broker_banners;
use eframe::egui::{Frame, Margin, Panel, RichText, ScrollArea, Ui};
use mads_core::source::Address;
pub use toolbar::broker_toolbar_ui;

use super::BrokerModel;
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};

#[derive(Default)]
pub struct BrokerView {
    /// The room's name while it is being typed.
    room: Option<String>,
}

impl BrokerView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        broker: &BrokerModel,
        has_edits: bool,
        now: f64,
        intents: &mut Vec<Intent>,
    ) {
        if !broker.rights.observe {
            return attached_ui(ui, broker);
        }
        let frame = Frame::new().inner_margin(Margin {
            top: 6,
            ..Margin::ZERO
        });
        let log = Panel::bottom("log")
            .frame(frame)
            .resizable(true)
            .default_size(128.0)
            .size_range(60.0..=ui.available_height() * 0.7);
        log.show(ui, |ui| log::log_ui(ui, &broker.log));
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                if ui.available_width() > 620.0 {
                    ui.columns_const(|[left, right]| {
                        widgets::card(left, |ui| {
                            addresses::addresses_ui(ui, broker, has_edits, &mut self.room, intents)
                        });
                        widgets::card(right, |ui| traffic::traffic_ui(ui, &broker.status));
                    });
                } else {
                    widgets::card(ui, |ui| {
                        addresses::addresses_ui(ui, broker, has_edits, &mut self.room, intents)
                    });
                    widgets::card(ui, |ui| traffic::traffic_ui(ui, &broker.status));
                }
                ui.add_space(6.0);
                peers::peers_ui(ui, broker, now, intents);
            });
    }
}

/// What any agent could know of it.
fn attached_ui(ui: &mut Ui, broker: &BrokerModel) {
    let Some(address) = &broker.address else {
        return widgets::empty(
            ui,
            icons::HARD_DRIVES,
            "No broker runs here. Open a settings file to run one.",
        );
    };
    if let Address::Publisher(_) = address {
        return widgets::empty(
            ui,
            icons::BROADCAST,
            &format!("{address} is a plain publisher, with no broker and no settings."),
        );
    }
    let Some(network) = broker.shown_uri() else {
        return widgets::empty(
            ui,
            icons::PLUGS_CONNECTED,
            &format!("Waiting for the broker at {address}."),
        );
    };
    widgets::card(ui, |ui| {
        widgets::heading(ui, "Connected to another broker");
        ui.label(RichText::new(network.uri.to_string()).monospace());
        widgets::hint(
            ui,
            "Topics, messages, plots and the tester work on its traffic, and its settings can be \
             read. Only the broker itself knows who is connected to it, and only there can it be \
             paused.",
        );
    });
    widgets::statement(
        ui,
        Tone::Info,
        "Watching everything makes publishers send even the topics that no agent reads. The \
         Sources pane narrows that.",
    );
}
