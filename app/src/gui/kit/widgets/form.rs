//! The rows and fields of small forms.

use std::fmt::Display;
use std::path::PathBuf;

use eframe::egui::{Align, Layout, Response, StrokeKind, Tooltip, Ui};
use mads_core::settings::TypedNumber;

use super::text_edit;

/// A row of a two-column grid, whose controls wrap.
pub fn form_row<R>(ui: &mut Ui, label: &str, add: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::top_down(Align::Min), |ui| {
        ui.add_space(4.0);
        ui.add(eframe::egui::Label::new(eframe::egui::RichText::new(label).weak()).extend());
    });
    let wrapped = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing = [4.0, 4.0].into();
        add(ui)
    };
    let inner = ui.vertical(|ui| ui.horizontal_wrapped(wrapped).inner).inner;
    ui.end_row();
    inner
}

/// A field that shows `current`, and gives a new value when the user leaves it or presses Enter.
/// While its text cannot be parsed, it says why.
pub fn typed_value<T, E: Display>(
    ui: &mut Ui,
    name: &str,
    current: &str,
    hint: &str,
    width: f32,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Option<T> {
    let id = ui.scope_id().with(name);
    let typed = ui.data_mut(|data| data.remove_temp(id));
    let mut text = typed.unwrap_or_else(|| current.to_owned());
    let field = ui
        .add(text_edit(&mut text, hint, width).id(id))
        .accessible_name(name);
    // A click elsewhere may close the form, which would then never see the focus go.
    let is_left = !field.has_focus() || field.clicked_elsewhere();
    if text == current || ui.input(|input| input.key_pressed(eframe::egui::Key::Escape)) {
        return None;
    }
    match parse(&text) {
        Ok(value) if is_left => return Some(value),
        Ok(_) => {}
        Err(error) => mark_as_wrong(ui, &field, &error.to_string()),
    }
    if !is_left {
        ui.data_mut(|data| data.insert_temp(id, text));
    }
    None
}

/// A [`typed_value`] for one number, or for none if it is left empty.
pub fn optional_number(ui: &mut Ui, name: &str, value: &mut Option<f64>, hint: &str, width: f32) {
    let shown = value.map(|it| it.to_string()).unwrap_or_default();
    if let Some(typed) = typed_value(ui, name, &shown, hint, width, number) {
        *value = typed;
    }
}

/// Gives a field a red edge, and says why while it has the focus.
pub fn mark_as_wrong(ui: &Ui, field: &Response, cause: &str) {
    let colour = ui.visuals().error_fg_color;
    ui.painter()
        .rect_stroke(field.rect, 5, (1.0, colour), StrokeKind::Inside);
    if field.has_focus() || field.lost_focus() || field.hovered() {
        Tooltip::for_widget(field).show(|ui| super::error_text(ui, cause));
    }
}

/// What is between the commas.
pub fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// One number, with a decimal point or comma, or none if the text is empty.
pub fn number(text: &str) -> Result<Option<f64>, String> {
    match TypedNumber::read(text, false) {
        TypedNumber::Plain(plain) if plain.contains(',') => {
            Err(format!("{text:?} is not a number"))
        }
        TypedNumber::Plain(plain) => Ok(numbers(&plain)?.pop()),
        TypedNumber::Ambiguous([decimal, whole]) => Err(format!("write {decimal} or {whole}")),
    }
}

pub fn numbers(text: &str) -> Result<Vec<f64>, String> {
    let number = |item: &str| {
        item.parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
            .ok_or(format!("{item:?} is not a number"))
    };
    listed(text).map(number).collect()
}

/// A path as people type or paste it: perhaps in quotes, perhaps from `~`.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches('"');
    match text.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => text.into(),
    }
}

/// A dialog's buttons from the right, and then Cancel.
pub fn dialog_buttons(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        super::right_aligned(ui, |ui| {
            add(ui);
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    });
}
