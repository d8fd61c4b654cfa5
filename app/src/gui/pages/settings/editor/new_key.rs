//! The form that adds a key to a section.

use eframe::egui::{self, Atom, Button, Response, RichText, ScrollArea, Ui, vec2};
use mads_core::settings::{Key, KeyType, Settings, parse_key};
use mads_core::text::excerpt;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{focus, icons, widgets};

const WIDTH: f32 = 430.0;

/// What a plugin's own key can start as.
const NEW_VALUES: [(&str, &str); 7] = [
    ("text", "\"\""),
    ("a whole number", "0"),
    ("a decimal number", "0.0"),
    ("a switch", "false"),
    ("a list of texts", "[]"),
    ("a list of numbers", "[0]"),
    ("a table", "{}"),
];

/// A key within the section, and its first value in TOML.
type Addition = (Vec<String>, &'static str);

#[derive(Default)]
pub struct NewKey {
    typed: String,
}

impl NewKey {
    /// `absent` are the known keys that the section lacks.
    pub fn ui<'a>(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        section: &str,
        absent: impl Iterator<Item = &'a Key>,
    ) -> Option<Addition> {
        let button = widgets::button(ui, icons::PLUS, "Add a setting");
        let form = widgets::form_popup(&button).width(WIDTH).show(|ui| {
            let hint = "Search, or name a plugin's own key";
            let search =
                widgets::text_field(ui, &mut self.typed, "Name of the setting", hint, WIDTH);
            focus::start_in(&search, button.clicked());
            let is_down =
                search.has_focus() && ui.input(|input| input.key_pressed(egui::Key::ArrowDown));
            // A height that never changes keeps the form in its place during the search.
            let area = ScrollArea::vertical()
                .max_height(240.0)
                .min_scrolled_height(240.0)
                .auto_shrink(false);
            let rows = area
                .follow_focus(ui, |ui| self.rows_ui(ui, settings, section, absent))
                .inner;
            if let Some((first, _)) = rows.first()
                && (is_down || widgets::entered(&search))
            {
                first.request_focus();
                ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
            }
            let (_, chosen) = rows.into_iter().find(|(row, _)| row.clicked())?;
            self.typed.clear();
            ui.close();
            Some(chosen)
        });
        form?.inner
    }

    fn rows_ui<'a>(
        &self,
        ui: &mut Ui,
        settings: &Settings,
        section: &str,
        absent: impl Iterator<Item = &'a Key>,
    ) -> Vec<(Response, Addition)> {
        ui.spacing_mut().item_spacing.y = 0.0;
        let typed = self.typed.trim();
        // A dotted name reaches into a table.
        let key = parse_key(typed).unwrap_or(vec![typed.to_owned()]);
        let path = Vec::from_iter([section].into_iter().chain(key.iter().map(String::as_str)));
        let mut is_new = !typed.is_empty() && settings.get(&path).is_none();
        let mut rows: Vec<(Response, Addition)> = Vec::new();
        for known in absent.filter(|known| known.name.contains(typed)) {
            is_new &= known.name != typed;
            let help = RichText::new(excerpt(known.help, 62 - known.name.len().min(36) * 3 / 2))
                .small()
                .weak();
            let row = Button::selectable(
                false,
                (RichText::new(known.name).monospace(), Atom::grow(), help),
            );
            let row = ui.add(row.min_size(vec2(ui.available_width(), 0.0)));
            let row = row
                .accessible_name(format!("Add {}", known.name))
                .on_hover_text(known.help);
            rows.push((row, (vec![known.name.to_owned()], first_value(known))));
        }
        if !is_new {
            return rows;
        }
        for (kind, toml) in NEW_VALUES {
            let label = format!("Add {} as {kind}", excerpt(typed, 24));
            rows.push((widgets::list_item(ui, label), (key.clone(), toml)));
        }
        rows
    }
}

/// What a known key holds when it has just been added.
fn first_value(key: &Key) -> &'static str {
    match key.kind {
        _ if !key.default.is_empty() => key.default,
        KeyType::Bool => "false",
        KeyType::Integer => "0",
        KeyType::Number => "0.0",
        KeyType::Integers => "[0]",
        KeyType::Address => "\"ipc://\"",
        KeyType::Texts | KeyType::Subscriptions => "[]",
        _ => "\"\"",
    }
}
