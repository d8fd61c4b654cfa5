//! The list of a file's sections.

use eframe::egui::{Button, Frame, Margin, Panel, RichText, ScrollArea, Ui, vec2};
use mads_core::settings::{SectionKind, Settings};

use crate::gui::state::Edit;
use crate::gui::widgets::{self, ROW_HEIGHT};
use crate::gui::{format, icons};

#[derive(Default)]
pub struct SectionList {
    selected: String,
    new_name: String,
}

impl SectionList {
    /// The chosen section or, while that does not exist, the first.
    pub fn selected<'a>(&self, settings: &'a Settings) -> Option<&'a str> {
        let names = || settings.sections().map(|(name, _)| name);
        names()
            .find(|name| *name == self.selected)
            .or_else(|| names().next())
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        is_editable: bool,
        edits: &mut Vec<Edit>,
    ) {
        if is_editable {
            let frame = Frame::new().inner_margin(Margin {
                top: 8,
                ..Margin::ZERO
            });
            Panel::bottom("new agent")
                .frame(frame)
                .show_separator_line(false)
                .show(ui, |ui| self.add_ui(ui, settings, edits));
        }
        let names: Vec<&str> = settings.sections().map(|(name, _)| name).collect();
        let selected: Option<&str> = self.selected(settings);
        ui.spacing_mut().item_spacing.y = 1.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            names.len(),
            |ui, range| {
                for &name in &names[range] {
                    let note: &str = match settings.kind_of(name) {
                        SectionKind::Fleet => "shared",
                        _ => "",
                    };
                    let shown: String = format::excerpt(name, 60);
                    let button = Button::selectable(selected == Some(name), shown.as_str())
                        .right_text(RichText::new(note).small().weak());
                    let button = button
                        .truncate()
                        .min_size(vec2(ui.available_width(), ROW_HEIGHT));
                    if ui
                        .add(button)
                        .accessible_name(format!("Section {shown}"))
                        .clicked()
                    {
                        self.selected = name.to_owned();
                    }
                }
            },
        );
    }

    fn add_ui(&mut self, ui: &mut Ui, settings: &Settings, edits: &mut Vec<Edit>) {
        let name: String = self.new_name.trim().to_owned();
        let is_free: bool = !name.is_empty() && settings.get(&[&name]).is_none();
        let (was_clicked, was_entered): (bool, bool) = widgets::sides(
            ui,
            |ui| {
                ui.add_enabled_ui(is_free, |ui| {
                    widgets::icon_button(ui, icons::PLUS, "Add the agent")
                })
                .inner
                .clicked()
            },
            |ui| {
                widgets::entered(&widgets::text_field(
                    ui,
                    &mut self.new_name,
                    "Name of a new agent",
                    "New agent",
                    f32::INFINITY,
                ))
            },
        );
        if is_free && (was_clicked || was_entered) {
            edits.push(Edit::AddSection(name.clone()));
            (self.selected, self.new_name) = (name, String::new());
        }
    }
}
