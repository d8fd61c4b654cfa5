//! One key's row in a form.

use eframe::egui::{Id, Label, RichText, Ui};
use mads_core::Value;
use mads_core::settings::{Edit, Effect, Key};
use mads_core::text::excerpt;

use super::super::inputs::{OverlapPlace, is_overlap};
use super::fields::{Setting, is_number};
use super::{problems, sections, typed};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::Intent;

/// A key's name, its field, its problems and its comment. A table, or a list of more than plain
/// values, also has a row for each thing in it. `more` is drawn under the field.
pub fn row_ui(
    ui: &mut Ui,
    setting: &Setting<'_>,
    intents: &mut Vec<Intent>,
    more: &mut dyn FnMut(&mut Ui, &mut Vec<Intent>),
) {
    let nested = setting.nested();
    let mut is_open = true;
    ui.horizontal_top(|ui| {
        ui.add_space(12.0 * (setting.path.len() - 2) as f32);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            let name_width = (ui.available_width() * 0.5).min(220.0);
            let can_fold = !nested.is_empty();
            let is_one_line = has_short_field(setting) && fits(setting, name_width);
            if !is_one_line {
                is_open = name_ui(ui, setting, can_fold);
            }
            ui.horizontal_top(|ui| {
                if is_one_line {
                    is_open = widgets::column(ui, name_width, |ui| name_ui(ui, setting, can_fold));
                }
                value_ui(ui, setting, intents);
            });
            remarks_ui(ui, setting, nested.is_empty(), intents);
            more(ui, intents);
        });
    });
    ui.add_space(4.0);
    if is_open {
        for step in &nested {
            ui.push_id(step, |ui| {
                row_ui(ui, &setting.child(step), intents, &mut |_, _| {})
            });
        }
    }
}

fn has_short_field(setting: &Setting<'_>) -> bool {
    match setting.value() {
        Some(Value::Bool(_)) => true,
        Some(value) => is_number(value),
        None => false,
    }
}

/// Whether its name can be read whole in that width.
fn fits(setting: &Setting<'_>, width: f32) -> bool {
    let characters = setting.path.last().map_or(0, |name| name.chars().count());
    characters as f32 * 7.8 <= width
}

/// The field, and the button that removes the key.
fn value_ui(ui: &mut Ui, setting: &Setting<'_>, intents: &mut Vec<Intent>) {
    let is_editable = setting.inputs.is_editable;
    let width = (ui.available_width() - 42.0).clamp(50.0, 420.0);
    ui.vertical(|ui| {
        ui.set_width(width);
        ui.add_enabled_ui(is_editable, |ui| setting.field_ui(ui, intents));
    });
    if is_editable
        && setting.value().is_some()
        && widgets::icon_button(ui, icons::X, &format!("Remove {}", setting.name())).clicked()
    {
        intents.push(Edit::Unset(setting.owned_path()).into());
    }
}

/// Returns whether the rows inside it are to be shown.
fn name_ui(ui: &mut Ui, setting: &Setting<'_>, can_fold: bool) -> bool {
    let mut name = RichText::new(excerpt(setting.path.last().unwrap_or(&""), 120)).monospace();
    let is_found = is_found(setting);
    if is_found {
        name = name.background_color(palette(ui.visuals()).warning.gamma_multiply(0.35));
    }
    if !can_fold {
        let label = widgets::cell(ui, name);
        let label = if is_found {
            widgets::spoken_as(label, format!("Found in {}", setting.name()))
        } else {
            label
        };
        if let Some(key) = setting.key {
            label.on_hover_text(help(key));
        }
        return true;
    }
    let id = Id::unique(("folded", &setting.path));
    let is_folded: bool = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let is_open = !is_folded || is_found;
    if widgets::fold_button(ui, is_open, name, &setting.name()).clicked() {
        ui.data_mut(|data| data.insert_temp(id, is_open));
    }
    is_open
}

/// Whether its key or its value has what is being searched for.
pub fn is_found(setting: &Setting<'_>) -> bool {
    let word = setting.inputs.searched;
    let key = setting.path.last().unwrap_or(&"");
    !word.is_empty()
        && setting
            .value()
            .is_some_and(|value| sections::mentions(key, value, word))
}

fn remarks_ui(ui: &mut Ui, setting: &Setting<'_>, has_own_items: bool, intents: &mut Vec<Intent>) {
    let inputs = setting.inputs;
    let is_here = |path: &[String]| {
        path.get(..setting.path.len())
            .is_some_and(|start| start == setting.path)
            && has_own_items
    };
    for rejected in inputs.rejected.iter().filter(|it| is_here(&it.path)) {
        typed::rejected_ui(ui, rejected, intents);
    }
    for finding in inputs
        .draft
        .findings()
        .iter()
        .filter(|it| it.path == setting.path)
        .filter(|it| !is_overlap(it) || inputs.overlaps_in == OverlapPlace::Form)
    {
        problems::in_place_ui(ui, finding, inputs.is_editable, intents);
    }
    if let Some(comment) = setting.settings.comment_of(&setting.path) {
        ui.add(
            Label::new(
                RichText::new(format!("# {}", excerpt(&comment, 400)))
                    .small()
                    .weak(),
            )
            .wrap(),
        );
    } else if let Some(key) = setting.key {
        let line = Label::new(RichText::new(key.help).small().weak()).wrap();
        ui.add(line).on_hover_text(help(key));
    }
}

fn help(key: &Key) -> String {
    let default = match key.default {
        "" | "[]" | "\"\"" => String::new(),
        default => format!("; by default {}", default.trim_matches('"')),
    };
    let effect = match key.effect {
        Effect::Relaunch => "a relaunch",
        Effect::RelaunchAndRestart => "a relaunch and an agent restart",
        Effect::AgentRestart => "an agent restart",
    };
    let kind = format::capitalised(key.kind.to_string().trim_end_matches(", as text"));
    format!("{}\n{kind}{default}. A change needs {effect}.", key.help)
}
