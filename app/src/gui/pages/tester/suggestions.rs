//! The known topics, to pick one from.

use eframe::egui::{Button, Popup, RichText, ScrollArea, Ui};
use mads_core::text::{counted, excerpt};

use super::names::KnownTopic;
use crate::gui::kit::{icons, widgets};

const MAX_SUGGESTIONS: usize = 12;

/// Those with data come first. Returns the one that was clicked.
pub fn suggestions_ui(ui: &mut Ui, topics: &[KnownTopic], typed: &str) -> Option<String> {
    let known = topics.iter().filter(|it| it.is_known);
    let is_complete = known.clone().any(|it| it.name == typed);
    let mut fitting = Vec::from_iter(known.filter(|it| is_complete || it.name.contains(typed)));
    fitting.sort_by_key(|it| !it.has_data);
    let mut picked = None;
    let mut chips_ui = |ui: &mut Ui, topics: &[&KnownTopic]| {
        for topic in topics {
            let shown = excerpt(&topic.name, 40);
            let is_chosen = topic.name == typed;
            let chip = if topic.has_data || is_chosen {
                widgets::chip(&shown).selected(is_chosen)
            } else {
                Button::new(RichText::new(&shown).monospace().weak()).corner_radius(12)
            };
            let chip = ui.add(chip).accessible_name(format!("Test {shown}"));
            if chip.clicked() {
                picked = Some(topic.name.clone());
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
