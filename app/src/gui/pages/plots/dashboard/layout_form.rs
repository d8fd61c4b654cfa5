//! The form for all the plots: their columns, their file, and their exports.

use eframe::egui::{Grid, Ui};
use mads_core::text::counted;

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{
    Dialog, FileIntent, Intent, PlotsIntent, Purpose, ShellIntent, TabsIntent,
};
use crate::gui::model::layout::{Change, Choice, MAX_COLUMNS, Target};
use crate::gui::model::plots::PlotsInputs;
use crate::gui::pages::plots::menus::exports;
use crate::gui::pages::plots::tiles::view_kinds;

pub fn layout_ui(ui: &mut Ui, inputs: PlotsInputs<'_>, intents: &mut Vec<Intent>) {
    let plotted = inputs.plotted();
    let tabs = &inputs.model.shown;
    let layout = plotted.layout;
    let has_plots = !plotted.layout.plots.is_empty();
    ui.set_width(370.0);
    let mut columns = layout.columns;
    let before = intents.len();
    Grid::new("layout").num_columns(2).show(ui, |ui| {
        widgets::form_row(ui, "Columns", |ui| {
            for count in 1..=MAX_COLUMNS {
                ui.selectable_value(&mut columns, count, count.to_string())
                    .accessible_name(counted(count, "column"));
            }
        });
        add_row(ui, intents);
        widgets::form_row(ui, "Dashboard", |ui| {
            if widgets::button(ui, icons::PLUS, "New tab").clicked() {
                intents.push(TabsIntent::New.into());
            }
            let help = "Shows only the dashboards, locked against edits (F11)";
            let button = widgets::button_if(ui, has_plots, icons::CORNERS_OUT, "Full screen");
            if button.on_hover_text(help).clicked() {
                intents.push(PlotsIntent::FullScreen(true).into());
            }
        });
        widgets::form_row(ui, "Layout", |ui| {
            if ui
                .button("Open…")
                .accessible_name("Open a layout")
                .clicked()
            {
                intents.push(FileIntent::Browse(Purpose::OpenLayout).into());
            }
            if widgets::button_if(ui, tabs.has_plots(), "", "Save…")
                .accessible_name("Save the layout")
                .clicked()
            {
                let text = format!("{:#}\n", tabs.dashboards().stored());
                intents.push(FileIntent::save_text("plots.json", text).into());
            }
            if widgets::button_if(ui, has_plots, icons::TRASH, "Clear plots").clicked() {
                intents.push(Change::Clear.into());
            }
        });
        widgets::form_row(ui, "Picture", |ui| {
            if widgets::button_if(ui, has_plots, "", "Save…")
                .accessible_name("Save a picture of the plots")
                .clicked()
            {
                intents.push(ShellIntent::Open(Dialog::Report(None)).into());
            }
        });
        if intents.len() > before {
            ui.close();
        }
        let plots = Vec::from_iter(layout.of_series());
        exports::table_rows(ui, plotted, &plots, intents);
        exports::recording_rows(ui, plotted, &plots, intents);
    });
    if columns != layout.columns {
        intents.push(Change::Columns(columns).into());
    }
}

/// A plot that needs traces is made by choosing those. Any other kind is offered here.
fn add_row(ui: &mut Ui, intents: &mut Vec<Intent>) {
    let mut kinds = view_kinds();
    kinds.retain(|it| !it.features.needs_traces);
    if kinds.is_empty() {
        return;
    }
    widgets::form_row(ui, "Add", |ui| {
        for kind in kinds {
            if ui.button(kind.label).clicked() {
                let choice = Choice {
                    view: kind.view,
                    traces: Vec::new(),
                };
                intents.push(Change::Add(choice, Target::New).into());
            }
        }
    });
}
