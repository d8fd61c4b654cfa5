//! The form of one plot: its view, its axis, and what can be done with it.

use eframe::egui::{Grid, Ui};
use mads_core::signal::Taper;

use super::{Tile, exports};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Dialog, Intent, ShellIntent};
use crate::gui::model::layout::{Change, Plot, Trace, View};

const WIDTH: f32 = 420.0;

pub fn button_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    let first = tile.scene.lines.first().map_or("", |line| &line.name);
    let button = widgets::icon_button(ui, icons::DOTS_THREE, "View, axis, export");
    widgets::form_popup(&button.accessible_name(format!("Options of the plot of {first}"))).show(
        |ui| {
            ui.set_width(WIDTH);
            let mut plot = tile.plot.clone();
            Grid::new("plot").num_columns(2).show(ui, |ui| {
                view_rows(ui, &mut plot);
                axis_rows(ui, &mut plot);
                if !plot.view.is_of_one_message() {
                    exports::table_rows(ui, tile.plotted, &[tile.plot], intents);
                }
                let before = intents.len();
                widgets::form_row(ui, "Plot", |ui| commands_ui(ui, tile, intents));
                if intents.len() > before {
                    ui.close();
                }
            });
            if plot != *tile.plot {
                intents.push(Change::Replace(plot).into());
            }
        },
    );
}

fn view_rows(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "View", |ui| {
        let has_formula = plot.traces.iter().any(Trace::is_formula);
        for (view, name) in View::NAMED
            .into_iter()
            .filter(|(it, _)| !(has_formula && it.is_of_one_message()))
        {
            if ui.selectable_value(&mut plot.view, view, name).changed() {
                plot.range = None;
            }
        }
        if plot.view == View::Curve && plot.traces.len() > 1 {
            ui.checkbox(&mut plot.first_is_x, "The first is X");
        }
    });
    if matches!(plot.view, View::Spectrum | View::Spectrogram) {
        widgets::form_row(ui, "Window", |ui| {
            widgets::choice(ui, &mut plot.spectrum.window, &Taper::NAMED)
        });
    }
    widgets::form_row(ui, "Title", |ui| {
        widgets::text_field(
            ui,
            &mut plot.title,
            "Title of the plot",
            "above the plot",
            190.0,
        );
        widgets::text_field(
            ui,
            &mut plot.label,
            "Label of the axis",
            "beside the axis",
            120.0,
        );
    });
}

fn axis_rows(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "Axis", |ui| {
        let shown = plot
            .range
            .map(|range| range.map(format::reading).join(", "))
            .unwrap_or_default();
        let ends = |text: &str| match widgets::numbers(text)?[..] {
            [] => Ok(None),
            [low, high] if low < high => Ok(Some([low, high])),
            _ => Err("expected the low end, a comma, and the high end".to_owned()),
        };
        plot.range = widgets::typed_value(ui, "Range", &shown, "fit, or low, high", 150.0, ends)
            .unwrap_or(plot.range);
        if plot.view != View::Spectrogram && ui.checkbox(&mut plot.is_log, "Logarithmic").changed()
        {
            plot.spectrum.is_in_decibels = false;
        }
        if plot.view == View::Spectrum
            && ui
                .checkbox(&mut plot.spectrum.is_in_decibels, "dB")
                .changed()
        {
            (plot.is_log, plot.range) = (false, None);
        }
    });
    widgets::form_row(ui, "Thresholds", |ui| {
        let shown = Vec::from_iter(plot.thresholds.iter().map(f64::to_string)).join(", ");
        if let Some(typed) = widgets::typed_value(
            ui,
            "Thresholds",
            &shown,
            "such as -2.5, 80",
            150.0,
            widgets::numbers,
        ) {
            plot.thresholds = typed;
        }
    });
}

pub fn commands_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    let (layout, id) = (tile.plotted.layout, tile.plot.id);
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
    let is_first = layout.plots.first().is_some_and(|first| first.id == id);
    if widgets::icon_button_if(ui, !is_first, icons::ARROW_UP, "Move this plot up").clicked() {
        intents.push(Change::Raise(id).into());
    }
    if widgets::icon_button(ui, icons::TRASH, "Remove this plot").clicked() {
        intents.push(tile.edit(|plot| plot.traces.clear()));
    }
}
