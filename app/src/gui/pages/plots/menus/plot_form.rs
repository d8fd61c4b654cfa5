//! The form of one plot: its view, its axis, and what can be done with it.

use eframe::egui::{Grid, Response, Ui};

use super::exports;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Dialog, Intent, ShellIntent, TabsIntent};
use crate::gui::model::layout::{Change, Plot, Trace};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::tiles::{tile_for, view_kinds};

const WIDTH: f32 = 420.0;

pub fn plot_form_ui(button: &Response, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    widgets::form_popup(button).show(|ui| {
        ui.set_width(WIDTH);
        let mut plot = tile.plot.clone();
        Grid::new("plot").num_columns(2).show(ui, |ui| {
            if !plot.features.is_panel {
                widgets::form_row(ui, "View", |ui| views_ui(ui, &mut plot));
            }
            widgets::form_row(ui, "Title", |ui| {
                widgets::text_field(
                    ui,
                    &mut plot.title,
                    "Title of the plot",
                    "above the plot",
                    300.0,
                )
            });
            if let Some(own) = tile_for(&tile.plot.view) {
                own.form_rows(ui, &mut plot);
            }
            if tile.plotted.layout.of_series().any(|it| it.id == plot.id) {
                exports::table_rows(ui, tile.plotted, &[tile.plot], intents);
            }
            let before = intents.len();
            widgets::form_row(ui, "Plot", |ui| commands_ui(ui, tile, intents));
            move_row(ui, tile, intents);
            if intents.len() > before {
                ui.close();
            }
        });
        if plot != *tile.plot {
            intents.push(Change::Replace(vec![plot]).into());
        }
    });
}

fn move_row(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    let tabs = &tile.inputs.model.shown;
    let others = tabs.iter().filter(|it| it.name != tabs.name);
    let others = Vec::from_iter(others.filter(|it| it.is_temporary == tabs.is_temporary));
    if others.is_empty() {
        return;
    }
    widgets::form_row(ui, "Move to", |ui| {
        for other in others {
            let button = ui.button(other.label());
            let name = format!("Move to {}", other.label());
            if button.accessible_name(name).clicked() {
                intents.push(TabsIntent::MovePlot(tile.plot.id, other.name.clone()).into());
            }
        }
    });
}

/// Those that can show what the plot has.
fn views_ui(ui: &mut Ui, plot: &mut Plot) {
    let has_formula = plot.traces.iter().any(Trace::is_formula);
    for kind in view_kinds().into_iter().filter(|it| !it.features.is_panel) {
        let lacks_traces = kind.features.needs_traces && plot.traces.is_empty();
        let needs_fields = kind.features.is_of_one_message || kind.features.shows_poses;
        if lacks_traces || (has_formula && needs_fields) {
            continue;
        }
        if ui
            .selectable_value(&mut plot.view, kind.view, kind.label)
            .changed()
        {
            plot.range = None;
        }
    }
}

pub fn commands_ui(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    let layout = tile.plotted.layout;
    let id = tile.plot.id;
    if ui
        .button("Picture…")
        .accessible_name("Save a picture of this plot")
        .clicked()
    {
        intents.push(ShellIntent::Open(Dialog::Report(Some(id))).into());
    }
    let is_enlarged = layout.enlarged.is_some();
    if ui
        .button(if is_enlarged { "Show all" } else { "Enlarge" })
        .clicked()
    {
        intents.push(Change::Enlarge((!is_enlarged).then_some(id)).into());
    }
    if let Some(wider) = tile.plotted.compared(tile.plot)
        && ui.button("Add the other runs").clicked()
    {
        intents.push(Change::Replace(vec![wider]).into());
    }
    let is_first = layout.plots.first().is_some_and(|first| first.id == id);
    if widgets::icon_button_if(ui, !is_first, icons::ARROW_UP, "Move this plot up").clicked() {
        intents.push(Change::Raise(id).into());
    }
    if widgets::icon_button(ui, icons::TRASH, "Remove this plot").clicked() {
        intents.push(Change::Remove(id).into());
    }
}
