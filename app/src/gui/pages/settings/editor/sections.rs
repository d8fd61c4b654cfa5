//! The list of a file's sections.

use eframe::egui::{Button, RichText, ScrollArea, Ui, vec2};
use mads_core::settings::Finding;
use mads_core::text::excerpt;
use mads_core::{Severity, Value};

use super::super::inputs::{Inputs, is_overlap};
use super::super::selection::{Action, Selection};
use crate::gui::kit::focus;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets::{self, ROW_HEIGHT};

#[derive(Default)]
pub struct SectionList {
    /// The sections that fit the search, and the search and the revision that they were found for.
    found: Vec<String>,
    found_for: Option<(String, u64)>,
    /// The section that was last scrolled into view.
    revealed: String,
}

impl SectionList {
    pub fn found(&self) -> &[String] {
        &self.found
    }

    /// Follows the search, which selects its first finding. While the text is not TOML, the list
    /// stays as it was.
    pub fn search(&mut self, inputs: Inputs<'_>, actions: &mut Vec<Action>) {
        let word = inputs.searched;
        let wanted = Some((word.to_owned(), inputs.draft.revision()));
        let Ok(settings) = inputs.draft.settings() else {
            return;
        };
        if wanted == self.found_for {
            return;
        }
        let earlier = std::mem::replace(&mut self.found_for, wanted);
        self.found = settings
            .sections()
            .filter(|(name, value)| mentions(name, value, word))
            .map(|(name, _)| name.to_owned())
            .collect();
        let is_new_search = !word.is_empty() && earlier.is_some_and(|(earlier, _)| earlier != word);
        let selected = inputs.selection.section();
        if is_new_search
            && self
                .found
                .iter()
                .all(|name| Some(name.as_str()) != selected)
            && let Some(first) = self.found.first()
        {
            actions.push(Action::Select(Selection::Section(first.clone())));
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, inputs: Inputs<'_>, actions: &mut Vec<Action>) {
        if inputs.draft.settings().is_err() {
            ui.disable();
        } else if self.found.is_empty() && !inputs.searched.is_empty() {
            widgets::hint(ui, "No section has that.");
        }
        let selected = inputs.selection.section();
        ui.spacing_mut().item_spacing.y = 1.0;
        let mut area = ScrollArea::vertical()
            .id_salt("sections")
            .auto_shrink(false);
        // One that was chosen elsewhere, as in the graph, may be out of view.
        if let Some(selected) = selected
            && std::mem::replace(&mut self.revealed, selected.to_owned()) != selected
            && let Some(index) = self.found.iter().position(|name| name == selected)
        {
            let offset = index as f32 * (ROW_HEIGHT + 1.0) - ui.available_height() / 2.0;
            area = area.vertical_scroll_offset(offset.max(0.0));
        }
        area.show_rows(ui, ROW_HEIGHT, self.found.len(), |ui, range| {
            for name in &self.found[range] {
                let shown = excerpt(name, 60);
                let button = Button::selectable(Some(name.as_str()) == selected, shown.as_str())
                    .right_text(mark(ui, name, inputs.draft.findings()))
                    .truncate()
                    .min_size(vec2(ui.available_width(), ROW_HEIGHT));
                if ui
                    .add(button)
                    .accessible_name(format!("Section {shown}"))
                    .clicked()
                {
                    self.revealed.clone_from(name);
                    actions.push(Action::Select(Selection::Section(name.clone())));
                }
            }
            focus::scroll_into_view(ui);
        });
    }
}

/// The icon of a section's worst problem.
fn mark(ui: &Ui, section: &str, findings: &[Finding]) -> RichText {
    let own = findings.iter().filter(|finding| {
        finding.path.first().is_some_and(|name| name == section) && !is_overlap(finding)
    });
    match own
        .map(|finding| finding.severity)
        .min()
        .filter(|&worst| worst != Severity::Note)
        .map(Tone::from)
    {
        Some(tone) => RichText::new(tone.icon()).color(tone.colour(ui.visuals())),
        None => RichText::new(if section == "agents" { "shared" } else { "" })
            .small()
            .weak(),
    }
}

/// `word` is in lower case.
pub(super) fn mentions(key: &str, value: &Value, word: &str) -> bool {
    key.to_lowercase().contains(word)
        || match value {
            Value::Object(entries) => entries
                .iter()
                .any(|(key, value)| mentions(key, value, word)),
            Value::Array(items) => items.iter().any(|item| mentions("", item, word)),
            other => other.to_string().to_lowercase().contains(word),
        }
}
