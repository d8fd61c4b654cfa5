//! The list of a file's sections, with a search and a way to add an agent.

use eframe::egui::{Button, Frame, Margin, Panel, RichText, ScrollArea, SetOpenCommand, Ui, vec2};
use mads_core::Value;
use mads_core::settings::{Edit, Finding, SectionKind, Settings, Severity, Template};
use mads_core::text::excerpt;

use super::Inputs;
use crate::gui::features::settings::SettingsIntent;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::shell::PaneCommand;

const TEMPLATES: [(Template, &str, &str); 4] = [
    (Template::Source, "Source", "reads a sensor and publishes"),
    (
        Template::Filter,
        "Filter",
        "receives, computes and publishes",
    ),
    (Template::Sink, "Sink", "only receives"),
    (Template::Logger, "Logger", "writes everything to MongoDB"),
];

#[derive(Default)]
pub struct SectionList {
    search: String,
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

/// A field for an agent's name, with the reason if the name cannot be had. Returns whether it
/// can, and whether the user has pressed Enter.
pub fn name_ui(
    ui: &mut Ui,
    name: &mut String,
    settings: &Settings,
    takes_focus: bool,
) -> (bool, bool) {
    let field = widgets::text_field(ui, name, "Name of the agent", "Name, such as oven", 250.0);
    focus::start_in(&field, takes_focus);
    let is_taken = settings.get(&[name.trim()]).is_some()
        || settings.kind_of(name.trim()) != SectionKind::Agent;
    if is_taken {
        ui.label(
            RichText::new("That name is taken.")
                .small()
                .color(ui.visuals().error_fg_color),
        );
    }
    (
        !is_taken && !name.trim().is_empty(),
        widgets::entered(&field),
    )
}

impl SectionList {
    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        settings: &Settings,
        intents: &mut Vec<Intent>,
    ) {
        if inputs.is_editable {
            let frame = Frame::new().inner_margin(Margin::symmetric(0, 6));
            Panel::bottom("new agent")
                .frame(frame)
                .show_separator_line(false)
                .show(ui, |ui| {
                    self.add_ui(
                        ui,
                        settings,
                        inputs.command == Some(PaneCommand::NewAgent),
                        intents,
                    )
                });
        }
        let search = widgets::text_field(
            ui,
            &mut self.search,
            "Search the settings",
            "Search",
            f32::INFINITY,
        )
        .on_hover_text("Finds sections by their name, keys or values");
        let wanted = Some((self.search.trim().to_lowercase(), inputs.draft.revision()));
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
        if search.changed() && self.found.iter().all(|name| name != selected) {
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

    fn add_ui(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        is_asked: bool,
        intents: &mut Vec<Intent>,
    ) {
        let button = widgets::button(ui, icons::PLUS, "New agent");
        let mut form = widgets::form_popup(&button);
        if is_asked {
            form = form.open_memory(SetOpenCommand::Bool(true));
        }
        form.show(|ui| {
            let (is_free, was_entered) = name_ui(
                ui,
                &mut self.new_name,
                settings,
                button.clicked() || is_asked,
            );
            for (index, (_, name, help)) in TEMPLATES.into_iter().enumerate() {
                ui.radio_value(&mut self.template, index, format!("{name}: {help}"))
                    .accessible_name(name);
            }
            if widgets::primary_button(ui, is_free, "", "Add the agent").clicked()
                || (is_free && was_entered)
            {
                let name = std::mem::take(&mut self.new_name).trim().to_owned();
                intents.push(Edit::AddAgent(name, TEMPLATES[self.template].0).into());
                self.search.clear();
                ui.close();
            }
        });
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
fn mentions(key: &str, value: &Value, word: &str) -> bool {
    key.to_lowercase().contains(word)
        || match value {
            Value::Object(entries) => entries
                .iter()
                .any(|(key, value)| mentions(key, value, word)),
            Value::Array(items) => items.iter().any(|item| mentions("", item, word)),
            other => other.to_string().to_lowercase().contains(word),
        }
}
