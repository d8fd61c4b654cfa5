//! The rows of the signals: every named field and formula, and the file that they are in.

use eframe::egui::{Align, Button, Layout, Popup, RichText, Sense, Ui};
use mads_core::signal::{Body, Definition};
use mads_core::text::excerpt;

use super::row::{INDENT, selectable_row};
use crate::gui::kit::theme;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::alarms::AlarmsModel;
use crate::gui::model::intent::{
    AlarmsIntent, Dialog, FileIntent, Intent, Purpose, ShellIntent, SignalsIntent,
};
use crate::gui::model::layout::{Change, Target, Trace, values_in_words};
use crate::gui::model::plots::PlotsInputs;
use crate::gui::model::session::Session;
use crate::gui::model::signals::SignalsFile;
use crate::gui::pages::plots::drag::{Dragged, drag_source};

pub fn heading_ui(ui: &mut Ui, session: &Session, is_folded: &mut bool, intents: &mut Vec<Intent>) {
    selectable_row(ui, false, |ui| {
        let title = RichText::new("Signals").font(theme::bold(13.0));
        *is_folded ^= widgets::fold_button(ui, !*is_folded, title, "the signals").clicked();
        widgets::right_aligned(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if let Some(file) = &session.signals.file {
                file_ui(ui, file, &session.alarms, intents);
            }
            if widgets::icon_button(ui, icons::PLUS, "New formula…").clicked() {
                intents.push(ShellIntent::Open(Dialog::Signal(None)).into());
            }
        });
    });
}

fn file_ui(ui: &mut Ui, file: &SignalsFile, alarms: &AlarmsModel, intents: &mut Vec<Intent>) {
    let button = widgets::icon_button(ui, icons::FOLDER_OPEN, "The file of the signals");
    Popup::menu(&button).show(|ui| {
        ui.weak(format::file_name(file.path_in_use()))
            .on_hover_text(file.path_in_use().display().to_string());
        if alarms.are_signals_shared() {
            ui.weak("The broker and its other desks have the same");
        }
        if alarms.offer().is_some() && ui.button("Move them to the broker").clicked() {
            intents.push(AlarmsIntent::Share(true).into());
        }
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

pub fn row_ui(ui: &mut Ui, name: &str, inputs: PlotsInputs<'_>, intents: &mut Vec<Intent>) {
    selectable_row(ui, false, |ui| {
        widgets::right_aligned(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if widgets::icon_button(ui, icons::TRASH, &format!("Remove the signal {name}"))
                .clicked()
            {
                intents.push(SignalsIntent::Remove(name.to_owned()).into());
            }
            if widgets::icon_button(ui, icons::PENCIL_SIMPLE, &format!("Edit the signal {name}"))
                .clicked()
            {
                intents.push(ShellIntent::Open(Dialog::Signal(Some(name.to_owned()))).into());
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                name_ui(ui, name, inputs, intents)
            });
        });
    });
}

fn name_ui(ui: &mut Ui, name: &str, inputs: PlotsInputs<'_>, intents: &mut Vec<Intent>) {
    let Some(definition) = inputs.signals.signals.get(name) else {
        return;
    };
    let meaning = excerpt(&meaning(definition), 200);
    ui.spacing_mut().item_spacing.x = 6.0;
    ui.add_space(INDENT + 7.0);
    let button = Button::new(excerpt(name, 200))
        .frame(false)
        .truncate()
        .sense(Sense::click_and_drag());
    let button = ui
        .add(button)
        .accessible_name(format!("Plot the signal {name}"))
        .on_hover_text(format!(
            "{meaning}\nClick to plot it, or drag it to a plot."
        ));
    if matches!(definition.body, Body::Formula(_)) && ui.available_width() > 30.0 {
        widgets::cell(ui, RichText::new(meaning).small().weak());
    }
    let trace = || Trace::of_signal(name, &inputs.home(), inputs.signals);
    drag_source(&button, || trace().map(|it| Dragged::Choice(it.into())));
    if button.clicked()
        && let Some(trace) = trace()
    {
        intents.push(Change::Add(trace.into(), Target::Fitting).into());
    }
}

fn meaning(definition: &Definition) -> String {
    match &definition.body {
        Body::Field(field, _) if field.conditions.is_empty() => field.to_string(),
        Body::Field(field, _) => format!("{field} [{}]", values_in_words(&field.conditions)),
        Body::Formula(text) => format!("= {text}"),
    }
}
