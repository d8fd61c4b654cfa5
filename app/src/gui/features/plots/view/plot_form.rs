//! The form of one plot: its view, its axis, and what can be done with it.

use eframe::egui::{Grid, Ui};

use super::Tile;
use crate::gui::features::plots::layout::Plot;
use crate::gui::features::plots::{Change, Extent, Plotted, Trace, View};
use crate::gui::intent::Intent;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::shell::{FileIntent, Purpose};

const WIDTH: f32 = 370.0;

/// Returns whether a picture of the plot is wanted.
pub fn button_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) -> bool {
    let first = tile.scene.strands.first().map_or("", |strand| &strand.name);
    let button = widgets::icon_button(ui, icons::DOTS_THREE, "View, axis, export");
    let button = button.accessible_name(format!("Options of the plot of {first}"));
    let popup = widgets::form_popup(&button).show(|ui| {
        ui.set_width(WIDTH);
        let mut plot = tile.plot.clone();
        let before = intents.len();
        let form = Grid::new("plot").num_columns(2).show(ui, |ui| {
            look_rows(ui, &mut plot);
            let traces: Vec<&Trace> = tile
                .plot
                .traces
                .iter()
                .filter(|trace| !trace.style.is_hidden)
                .collect();
            if !plot.view.is_of_one_message() {
                export_rows(
                    ui,
                    tile.plotted,
                    &traces,
                    |_| Extent::Span(tile.scene.span.clone()),
                    intents,
                );
            }
            widgets::form_row(ui, "Plot", |ui| commands_ui(ui, tile, intents))
        });
        if form.inner || intents.len() > before {
            ui.close();
        }
        if plot != *tile.plot {
            intents.push(Change::Replace(plot).into());
        }
        form.inner
    });
    popup.is_some_and(|popup| popup.inner)
}

fn look_rows(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "View", |ui| {
        for (view, name) in View::NAMED {
            if ui.selectable_value(&mut plot.view, view, name).changed() {
                plot.range = None;
            }
        }
        if plot.view == View::Curve && plot.traces.len() > 1 {
            ui.checkbox(&mut plot.first_is_x, "The first is X");
        }
    });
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
        ui.checkbox(&mut plot.is_log, "Logarithmic");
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

/// `in_view` gives the span that each trace shows.
pub fn export_rows(
    ui: &mut Ui,
    plotted: Plotted<'_>,
    traces: &[&Trace],
    in_view: impl Fn(&Trace) -> Extent,
    intents: &mut Vec<Intent>,
) {
    let has_recording = traces.iter().any(|trace| {
        plotted
            .sources
            .get(&trace.source)
            .is_some_and(|it| !it.is_live())
    });
    let extents = [
        ("In view", None, "The span that is shown, as it is plotted"),
        (
            "All held",
            Some(Extent::Held),
            "Every point in memory, as it is plotted",
        ),
        (
            "Whole file",
            Some(Extent::WholeFile),
            "Every sample in the recording, as it was sent",
        ),
    ];
    for (format, extension) in [("CSV", "csv"), ("Parquet", "parquet")] {
        widgets::form_row(ui, format, |ui| {
            for (label, extent, help) in extents.iter().take(if has_recording { 3 } else { 2 }) {
                let button =
                    widgets::button_if(ui, !traces.is_empty(), "", label).on_hover_text(*help);
                if button
                    .accessible_name(format!("{label} as {format}"))
                    .clicked()
                {
                    let part = |trace: &&Trace| {
                        (
                            (*trace).clone(),
                            extent.clone().unwrap_or_else(|| in_view(trace)),
                        )
                    };
                    let table = traces.iter().map(part).collect();
                    intents.push(
                        FileIntent::Browse(Purpose::Export(format!("series.{extension}"), table))
                            .into(),
                    );
                }
            }
        });
    }
}

fn commands_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) -> bool {
    let (layout, id) = (tile.plotted.layout, tile.plot.id);
    let wants_picture = ui.button("Save as PNG").clicked();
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
    wants_picture
}
