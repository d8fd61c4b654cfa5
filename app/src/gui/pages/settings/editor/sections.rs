//! The list of a file's sections, with a search and a way to add an agent.

use eframe::egui::{Button, RichText, ScrollArea, Ui, vec2};
use mads_core::Severity;
use mads_core::Value;
use mads_core::settings::{Edit, Finding, Settings, Template};
use mads_core::text::excerpt;

use super::Inputs;
use super::naming::{NameForm, Named};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::intent::{Intent, SettingsIntent};

const TEMPLATES: [(Template, &str, &str); 4] = [
    (
        Template::Source,
        "Publisher",
        "reads a sensor and publishes",
    ),
    (
        Template::Filter,
        "Filter",
        "receives, computes and publishes",
    ),
    (Template::Sink, "Subscriber", "only receives"),
    (Template::Logger, "Logger", "writes everything to MongoDB"),
];

#[derive(Default)]
pub struct SectionList {
    /// The sections that fit the search, and the search and the revision that they were found for.
    found: Vec<String>,
    found_for: Option<(String, u64)>,
    new_name: String,
    template: usize,
    /// The section that was last scrolled into view.
    revealed: String,
}

/// The chosen section or, while that does not exist, the first.
pub(super) fn selected<'a>(inputs: Inputs<'_>, settings: &'a Settings) -> Option<&'a str> {
    let names = || settings.sections().map(|(name, _)| name);
    names()
        .find(|name| *name == inputs.section)
        .or_else(|| names().next())
}

impl SectionList {
    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        settings: &Settings,
        intents: &mut Vec<Intent>,
    ) {
        let wanted = Some((inputs.searched.to_owned(), inputs.draft.revision()));
        let is_new_search = self
            .found_for
            .as_ref()
            .is_some_and(|(word, _)| word != inputs.searched);
        if let Some((word, _)) = wanted.as_ref().filter(|_| wanted != self.found_for) {
            self.found = settings
                .sections()
                .filter(|(name, value)| mentions(name, value, word))
                .map(|(name, _)| name.to_owned())
                .collect();
            self.found_for = wanted;
        }
        if self.found.is_empty() {
            widgets::hint(ui, "No section has that.");
        }
        let selected = selected(inputs, settings).unwrap_or_default();
        if is_new_search
            && !inputs.searched.is_empty()
            && self.found.iter().all(|name| name != selected)
        {
            intents.extend(
                self.found
                    .first()
                    .cloned()
                    .map(|it| SettingsIntent::OpenSection(it).into()),
            );
        }
        ui.spacing_mut().item_spacing.y = 1.0;
        let mut area = ScrollArea::vertical().auto_shrink(false);
        // One that was chosen elsewhere, as in the graph, may be out of view.
        if std::mem::replace(&mut self.revealed, selected.to_owned()) != selected
            && let Some(index) = self.found.iter().position(|name| name == selected)
        {
            area = area.vertical_scroll_offset(
                (index as f32 * (ROW_HEIGHT + 1.0) - ui.available_height() / 2.0).max(0.0),
            );
        }
        area.show_rows(ui, ROW_HEIGHT, self.found.len(), |ui, range| {
            for name in &self.found[range] {
                let shown = excerpt(name, 60);
                let button = Button::selectable(name == selected, shown.as_str()).right_text(mark(
                    ui,
                    name,
                    inputs.draft.findings(),
                ));
                let button = button
                    .truncate()
                    .min_size(vec2(ui.available_width(), ROW_HEIGHT));
                if ui
                    .add(button)
                    .accessible_name(format!("Section {shown}"))
                    .clicked()
                {
                    self.revealed.clone_from(name);
                    intents.push(SettingsIntent::OpenSection(name.clone()).into());
                    ui.ctx().request_repaint();
                }
            }
            focus::scroll_into_view(ui);
        });
    }

    /// Returns whether an agent was added.
    pub(super) fn add_ui(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        is_asked: bool,
        intents: &mut Vec<Intent>,
    ) -> bool {
        let button = Button::new(widgets::with_icon(icons::PLUS, "New agent"))
            .min_size(vec2(ui.available_width(), 0.0));
        let button = ui.add(button).accessible_name("New agent");
        let form = NameForm {
            named: Named::Agent(settings),
            note: "",
            verb: "Add the agent",
            is_asked,
        };
        let name = form.ui(&button, &mut self.new_name, |ui| {
            for (index, (_, name, help)) in TEMPLATES.into_iter().enumerate() {
                ui.radio_value(&mut self.template, index, format!("{name}: {help}"))
                    .accessible_name(name);
            }
        });
        name.map(|name| intents.push(Edit::AddAgent(name, TEMPLATES[self.template].0).into()))
            .is_some()
    }
}

/// The icon of a section's worst problem.
fn mark(ui: &Ui, section: &str, findings: &[Finding]) -> RichText {
    let own = findings
        .iter()
        .filter(|finding| finding.path.first().is_some_and(|name| name == section));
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
