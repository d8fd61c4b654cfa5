//! The known topics, to pick one from.

use eframe::egui::{Popup, ScrollArea, Ui};
use mads_core::text::{counted, excerpt};

use super::names::KnownTopic;
use crate::gui::kit::{icons, widgets};

const MAX_SUGGESTIONS: usize = 12;

/// Returns the one that was clicked.
pub fn suggestions_ui(ui: &mut Ui, topics: &[KnownTopic], typed: &str) -> Option<String> {
    let known = topics.iter().filter(|it| it.is_known).map(|it| &it.name);
    let is_complete = known.clone().any(|name| name == typed);
    let fitting = Vec::from_iter(known.filter(|name| is_complete || name.contains(typed)));
    let mut picked = None;
    let mut chips_ui = |ui: &mut Ui, names: &[&String]| {
        for &name in names {
            let shown = excerpt(name, 40);
            let chip = ui.add(widgets::chip(&shown).selected(name == typed));
            if chip.accessible_name(format!("Test {shown}")).clicked() {
                picked = Some(name.clone());
            }
        }
    };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = [4.0, 4.0].into();
        chips_ui(ui, &fitting[..fitting.len().min(MAX_SUGGESTIONS)]);
        if fitting.len() > MAX_SUGGESTIONS {
            let label = format!("All {}", counted(fitting.len(), "topic"));
            let all = widgets::button(ui, icons::CARET_DOWN, &label);
            Popup::menu(&all).width(320.0).show(|ui| {
                let height = ui.spacing().interact_size.y;
                ScrollArea::vertical()
                    .max_height(300.0)
                    .auto_shrink([false, true])
                    .show_rows(ui, height, fitting.len(), |ui, range| {
                        chips_ui(ui, &fitting[range])
                    });
            });
        }
    });
    picked
}
