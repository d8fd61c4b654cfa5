//! The Signals pane: every named field and formula, and the file that they are in.

use eframe::egui::{Button, Popup, RichText, ScrollArea, Sense, Ui};
use mads_core::signal::{Body, Definition};
use mads_core::text::excerpt;

use super::{SignalsFile, SignalsIntent, SignalsModel, values_in_words};
use crate::gui::features::plots::{Change, Dragged, PlotsInputs, Target, Trace, drag_source};
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::shell::{Dialog, FileIntent, Purpose, ShellIntent};

pub fn signals_ui(
    ui: &mut Ui,
    model: &SignalsModel,
    inputs: PlotsInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    ui.horizontal(|ui| {
        if widgets::button(ui, icons::PLUS, "Formula…").clicked() {
            intents.push(ShellIntent::Open(Dialog::Signal(None)).into());
        }
        if let Some(file) = &model.file {
            widgets::right_aligned(ui, |ui| file_ui(ui, file, intents));
        }
    });
    if let Some(fault) = model.fault() {
        widgets::statement(ui, Tone::Error, &fault);
    }
    let signals = Vec::from_iter(&model.signals.signals);
    if signals.is_empty() {
        return widgets::empty(
            ui,
            icons::WAVE_SINE,
            "To name a line, click it in its plot's legend. Named lines and formulas are listed here.",
        );
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        widgets::ROW_HEIGHT,
        signals.len(),
        |ui, range| {
            for (name, definition) in &signals[range] {
                ui.push_id(name, |ui| row_ui(ui, name, definition, inputs, intents));
            }
        },
    );
}

fn file_ui(ui: &mut Ui, file: &SignalsFile, intents: &mut Vec<Intent>) {
    let button = widgets::button(
        ui,
        icons::FOLDER_OPEN,
        &excerpt(&format::file_name(file.path_in_use()), 20),
    )
    .accessible_name("The file of the signals");
    Popup::menu(&button.on_hover_text(file.path_in_use().display().to_string())).show(|ui| {
        if ui
            .button("Copy its path")
            .on_hover_text("For mads-inspect --signals")
            .clicked()
        {
            ui.ctx().copy_text(file.path_in_use().display().to_string());
        }
        if ui.button("Use another file…").clicked() {
            intents.push(FileIntent::Browse(Purpose::UseSignals).into());
        }
        if file.chosen.is_some() && ui.button("Use the window's own file").clicked() {
            intents.push(SignalsIntent::UseFile(None).into());
        }
    });
}

fn row_ui(
    ui: &mut Ui,
    name: &str,
    definition: &Definition,
    inputs: PlotsInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    let trace = || Trace::of_signal(name, &inputs.home(), inputs.signals);
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let remove = widgets::icon_button(ui, icons::TRASH, &format!("Remove the signal {name}"))
            .clicked()
            .then(|| SignalsIntent::Remove(name.to_owned()).into());
        let edit =
            widgets::icon_button(ui, icons::PENCIL_SIMPLE, &format!("Edit the signal {name}"))
                .clicked();
        remove.or(edit.then(|| ShellIntent::Open(Dialog::Signal(Some(name.to_owned()))).into()))
    };
    let (pressed, button): (Option<Intent>, _) = widgets::sides(ui, buttons, |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        let button = Button::new(widgets::with_icon(icons::CHART_LINE, &excerpt(name, 24)))
            .frame_when_inactive(false)
            .sense(Sense::click_and_drag());
        let button = ui
            .add(button)
            .accessible_name(format!("Plot the signal {name}"))
            .on_hover_text("Click to plot it, or drag it to a plot");
        let text = match &definition.body {
            Body::Field(field, _) if field.conditions.is_empty() => field.to_string(),
            Body::Field(field, _) => format!("{field} [{}]", values_in_words(&field.conditions)),
            Body::Formula(text) => format!("= {text}"),
        };
        widgets::cell(ui, RichText::new(excerpt(&text, 200)).small().weak());
        button
    });
    drag_source(&button, || trace().map(|it| Dragged::Choice(it.into())));
    intents.extend(pressed.or_else(|| {
        button
            .clicked()
            .then(trace)
            .flatten()
            .map(|it| Change::Add(it.into(), Target::Fitting).into())
    }));
}
