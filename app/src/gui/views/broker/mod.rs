//! The Broker pane: its addresses, its traffic, who is connected, and its log.

mod addresses;
mod log;
mod peers;
mod traffic;

use eframe::egui::{Frame, Margin, Panel, RichText, ScrollArea, Ui};

use crate::gui::action::Action;
use crate::gui::focus::FollowFocus as _;
use crate::gui::state::{Attached, Session, State};
use crate::gui::theme::Tone;
use crate::gui::{icons, widgets};

#[derive(Default)]
pub struct BrokerView {
    /// The room's name while it is being typed.
    room: Option<String>,
}

impl BrokerView {
    pub fn ui(&mut self, ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
        let hosted = match (session.hosted(), session.attached()) {
            (Some(hosted), _) => hosted,
            (None, Some(attached)) => return attached_ui(ui, attached),
            (None, None) => {
                return widgets::empty(
                    ui,
                    icons::HARD_DRIVES,
                    "No broker runs here. Open a settings file to run one.",
                );
            }
        };
        let frame = Frame::new().inner_margin(Margin {
            top: 6,
            ..Margin::ZERO
        });
        let log = Panel::bottom("log")
            .frame(frame)
            .resizable(true)
            .default_size(128.0)
            .size_range(60.0..=ui.available_height() * 0.7);
        log.show(ui, |ui| log::log_ui(ui, &hosted.log));
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                if ui.available_width() > 620.0 {
                    ui.columns_const(|[left, right]| {
                        widgets::card(left, |ui| {
                            addresses::addresses_ui(ui, session, hosted, &mut self.room, actions)
                        });
                        widgets::card(right, |ui| traffic::traffic_ui(ui, &hosted.status));
                    });
                } else {
                    widgets::card(ui, |ui| {
                        addresses::addresses_ui(ui, session, hosted, &mut self.room, actions)
                    });
                    widgets::card(ui, |ui| traffic::traffic_ui(ui, &hosted.status));
                }
                ui.add_space(6.0);
                peers::peers_ui(ui, hosted, state.now, actions);
            });
    }
}

fn attached_ui(ui: &mut Ui, attached: &Attached) {
    let Some(network) = &attached.network else {
        return widgets::empty(
            ui,
            icons::PLUGS_CONNECTED,
            &format!("Waiting for the broker at {}.", attached.address),
        );
    };
    widgets::card(ui, |ui| {
        widgets::heading(ui, "Attached to another broker");
        ui.label(RichText::new(network.uri().to_string()).monospace());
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
        "Watching everything makes publishers send even the topics that no agent reads. The Sources pane narrows that.",
    );
}
