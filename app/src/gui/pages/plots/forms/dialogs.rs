//! The forms for a report picture, and for a condition to search for.

use eframe::egui::{Grid, Ui};

use super::formula::{Vocabulary, formula_ui};
use crate::gui::kit::widgets;
use crate::gui::model::intent::{FileIntent, Goal, Intent, Medium, PlotsIntent, Purpose, Report};
use crate::gui::model::layout::PlotId;
use crate::gui::model::plots::PlotsInputs;

pub fn report_form_ui(ui: &mut Ui, report: &mut Report, intents: &mut Vec<Intent>) {
    ui.heading("Save a picture");
    Grid::new("report").num_columns(2).show(ui, |ui| {
        widgets::form_row(ui, "Title", |ui| {
            widgets::text_field(ui, &mut report.title, "Title of the picture", "none", 400.0)
        });
        widgets::form_row(ui, "Size", |ui| {
            let pixels = |text: &str| {
                text.trim()
                    .parse()
                    .ok()
                    .filter(|it| Report::SIDES.contains(it))
                    .ok_or(format!(
                        "expected {} to {}",
                        Report::SIDES.start(),
                        Report::SIDES.end()
                    ))
            };
            for (side, (name, after)) in report
                .size
                .iter_mut()
                .zip([("Width", "×"), ("Height", "pixels")])
            {
                *side = widgets::typed_value(ui, name, &side.to_string(), "", 60.0, pixels)
                    .unwrap_or(*side);
                ui.weak(after);
            }
        });
        widgets::form_row(ui, "Colours", |ui| {
            widgets::choice(ui, &mut report.is_dark, &[(false, "Light"), (true, "Dark")])
        });
        widgets::form_row(ui, "Format", |ui| {
            widgets::choice(
                ui,
                &mut report.medium,
                &[(Medium::Bitmap, "PNG"), (Medium::Vector, "SVG")],
            )
        });
    });
    widgets::dialog_buttons(ui, |ui| {
        if widgets::primary_button(ui, true, "", "Save the picture").clicked() {
            let name = if report.medium == Medium::Vector {
                "plots.svg"
            } else {
                "plots.png"
            };
            intents
                .push(FileIntent::Browse(Purpose::Report(name.to_owned(), report.clone())).into());
        }
    });
}

pub fn condition_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    plot: PlotId,
    text: &mut String,
    intents: &mut Vec<Intent>,
) {
    let vocabulary = Vocabulary::of(inputs);
    ui.heading("Go to a condition");
    widgets::hint(
        ui,
        "Finds when it next begins to hold: after cursor A, or else from the start.",
    );
    let (compiled, was_entered) =
        formula_ui(ui, "Condition", "such as force > 2000", text, &vocabulary);
    widgets::dialog_buttons(ui, |ui| {
        if widgets::primary_button(ui, compiled.is_some(), "", "Find").clicked()
            || (was_entered && compiled.is_some())
        {
            intents.extend([
                vocabulary.edit(&[text], |_| {}),
                PlotsIntent::Find(plot, Goal::Condition(text.clone())).into(),
            ]);
        }
    });
}
