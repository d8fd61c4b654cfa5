//! What is done with each run that an exchange announces.

use eframe::egui::{Button, Checkbox, RichText, Ui};
use mads_core::store::SourceId;

use crate::gui::kit::icons;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::{FileIntent, Intent, Purpose, RunsIntent};
use crate::gui::model::preferences::RunChoices;

pub fn choices_ui(ui: &mut Ui, source: &SourceId, known: &RunChoices, intents: &mut Vec<Intent>) {
    let mut choices = known.clone();
    let mut keeps = known.keeps_in.is_some();
    ui.horizontal_wrapped(|ui| {
        let mut opens = choices.opens || keeps;
        if ui
            .add_enabled(!keeps, Checkbox::new(&mut opens, "Open each new run"))
            .changed()
        {
            choices.opens = opens;
        }
        ui.checkbox(&mut choices.plots, "Add it to the plots")
            .on_hover_text("Each plot of a run's results gets the new run's lines too");
        if ui
            .checkbox(&mut keeps, "Record it")
            .on_hover_text(keeping_help(known))
            .changed()
        {
            intents.push(keep_intent(source, known));
        }
    });
    if choices != *known {
        intents.push(RunsIntent::Choose(source.clone(), choices).into());
    }
}

/// The toolbar's button for an exchange that announces runs, and has little to record itself.
pub fn keep_ui(ui: &mut Ui, source: &SourceId, choices: &RunChoices, intents: &mut Vec<Intent>) {
    let colours = palette(ui.visuals());
    let button = |icon: &str, text: &str| {
        Button::new((RichText::new(icon).color(colours.error), text)).gap(6.0)
    };
    let button = match choices.keeps_in {
        Some(_) => ui
            .add(button(icons::STOP, "Recording each run").fill(colours.tint(colours.error)))
            .accessible_name("Stop recording each run"),
        None => ui
            .add(button(icons::RECORD, "Record each run"))
            .accessible_name("Record each run"),
    };
    if button.on_hover_text(keeping_help(choices)).clicked() {
        intents.push(keep_intent(source, choices));
    }
}

/// Asks for a folder, or stops.
pub fn keep_intent(source: &SourceId, choices: &RunChoices) -> Intent {
    match choices.keeps_in {
        Some(_) => RunsIntent::Keep(source.clone(), None).into(),
        None => FileIntent::Browse(Purpose::KeepRuns(source.clone())).into(),
    }
}

fn keeping_help(choices: &RunChoices) -> String {
    match &choices.keeps_in {
        Some(folder) => format!(
            "Each run gets a bag file in {}. Click to stop.",
            folder.display()
        ),
        None => "Choose a folder, in which each run gets a bag file of its own".to_owned(),
    }
}
