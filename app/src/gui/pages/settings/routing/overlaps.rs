//! The card under the graph that explains a dashed line, and mends it.

use eframe::egui::{Frame, Margin, Panel, Ui};
use mads_core::settings::Fix;

use super::super::editor::fixes_ui;
use super::super::inputs::{Inputs, is_overlap};
use super::super::selection::Selection;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::Intent;

#[derive(Default)]
pub struct OverlapCard {
    /// Which of several is on show.
    shown: usize,
    /// The selection that it last turned to.
    turned_to: Selection,
}

impl OverlapCard {
    pub fn ui(&mut self, ui: &mut Ui, inputs: Inputs<'_>, intents: &mut Vec<Intent>) {
        let overlaps = Vec::from_iter(inputs.draft.findings().iter().filter(|it| is_overlap(it)));
        if overlaps.is_empty() {
            return;
        }
        let agent = inputs.selection.agent();
        if self.turned_to != *inputs.selection
            && let Some(own) = overlaps
                .iter()
                .position(|it| it.path.first().map(String::as_str) == agent)
        {
            self.turned_to = inputs.selection.clone();
            self.shown = own;
        }
        self.shown %= overlaps.len();
        let overlap = overlaps[self.shown];
        let colours = palette(ui.visuals());
        let frame = Frame::new()
            .fill(colours.tint(colours.warning))
            .corner_radius(6)
            .inner_margin(Margin::symmetric(10, 6))
            .outer_margin(Margin {
                top: 6,
                ..Margin::ZERO
            });
        let card = Panel::bottom("overlap")
            .frame(frame)
            .resizable(false)
            .show_separator_line(false);
        card.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            widgets::statement(ui, Tone::Warning, &overlap.message);
            if inputs.is_editable {
                fixes_ui(ui, overlap.fix.iter().flat_map(Fix::choices), intents);
            }
            if overlaps.len() > 1 {
                let label = format!("Next overlap ({} of {})", self.shown + 1, overlaps.len());
                self.shown +=
                    usize::from(widgets::button(ui, icons::CARET_RIGHT, &label).clicked());
            }
        });
    }
}
