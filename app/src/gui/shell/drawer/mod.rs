//! The drawer under the pages, with the problems and the alarms.

mod alarms;
mod problems;
mod recap;
mod webhook;

pub use alarms::alarm_banner;
use eframe::egui::{Frame, Margin, Panel, Ui};
pub use problems::problems_button_ui;
pub use webhook::webhook_form_ui;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane, ShellIntent};
use crate::gui::parts::page::PageInputs;

pub fn drawer_ui(ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
    let room = ui.available_height();
    let panel = Panel::bottom("drawer")
        .frame(Frame::new().inner_margin(Margin {
            top: 6,
            ..Margin::ZERO
        }))
        .show_separator_line(false)
        .resizable(true)
        .default_size(room * 0.35)
        .size_range(120.0..=(room * 0.8).max(120.0));
    panel.show(ui, |ui| {
        ui.painter()
            .rect_filled(ui.max_rect(), 8, palette(ui.visuals()).pane);
        let session = inputs.session;
        let close_ui = |ui: &mut Ui, intents: &mut Vec<Intent>| {
            if widgets::icon_button(ui, icons::X, "Close the drawer").clicked() {
                intents.push(ShellIntent::ToggleDrawer.into());
            }
        };
        let has_alarms = session.has_pane(Pane::Alarms);
        if has_alarms {
            let width = ui.available_width() * 0.42;
            widgets::right_panel(ui, "alarms", width, |ui| {
                inputs.begin_pane(ui, Pane::Alarms);
                alarms::alarms_ui(ui, session, close_ui, intents);
            });
        }
        widgets::centre_panel(ui, |ui| {
            inputs.begin_pane(ui, Pane::Problems);
            inputs.dim_if_stale(ui);
            let corner_ui = |ui: &mut Ui, intents: &mut Vec<Intent>| {
                if !has_alarms {
                    close_ui(ui, intents);
                }
            };
            problems::problems_ui(ui, session, corner_ui, intents);
        });
    });
}
