//! The buttons that write plots as tables, and their messages as recordings.

use eframe::egui::Ui;

use crate::gui::kit::widgets;
use crate::gui::model::intent::{FileIntent, Intent, Purpose, TableContents};
use crate::gui::model::layout::{Change, Plot};
use crate::gui::model::plots::Plotted;

const TABLE_FORMATS: [(&str, &str); 2] = [("CSV", "csv"), ("Parquet", "parquet")];

/// Each way to export all the plots as a table, with its name.
pub fn table_exports(plotted: Plotted<'_>) -> Vec<(String, Intent)> {
    let plots = Vec::from_iter(plotted.layout.of_series());
    let mut exports = Vec::new();
    for (format, extension) in TABLE_FORMATS {
        for (extent, is_all) in extents(plotted, &plots) {
            let name = format!("Export the plots as {format}: {}…", extent.to_lowercase());
            let purpose = table(plotted, &plots, is_all, extension);
            exports.push((name, FileIntent::Browse(purpose).into()));
        }
    }
    exports
}

fn table(plotted: Plotted<'_>, plots: &[&Plot], is_all: bool, extension: &str) -> Purpose {
    let is_spectrum = plots.iter().all(|it| it.features.exports_spectrum);
    let stem = if is_spectrum { "spectrum" } else { "series" };
    let contents = TableContents::of(plots.iter().copied(), plotted, is_all, is_spectrum);
    Purpose::Export(format!("{stem}.{extension}"), contents)
}

/// What the two extents of these plots are called.
fn extents(plotted: Plotted<'_>, plots: &[&Plot]) -> [(&'static str, bool); 2] {
    let has_cursors = plots.iter().any(|it| {
        plotted
            .layout
            .time
            .between_cursors(&plotted.timeline_of(it).0)
            .is_some()
    });
    let history = &plotted.sources.history;
    let traces = plots.iter().flat_map(|it| &it.traces);
    let has_journal = traces
        .clone()
        .any(|it| history.journal(it.lead_source()).is_some());
    // With a recording laid over a network, more than the file is written.
    let mut sources = traces.filter_map(|it| plotted.sources.get(it.lead_source()));
    let is_recorded = sources.clone().next().is_some() && sources.all(|it| !it.is_live());
    [
        (
            if has_cursors {
                "Between the cursors"
            } else {
                "In view"
            },
            false,
        ),
        (
            if is_recorded {
                "Whole file"
            } else if has_journal {
                "Whole journal"
            } else {
                "All held"
            },
            true,
        ),
    ]
}

fn row(
    ui: &mut Ui,
    plotted: Plotted<'_>,
    plots: &[&Plot],
    format: &str,
    purpose: impl Fn(bool) -> Option<Purpose>,
    intents: &mut Vec<Intent>,
) {
    widgets::form_row(ui, format, |ui| {
        for (label, is_all) in extents(plotted, plots) {
            if widgets::button_if(ui, !plots.is_empty(), "", label)
                .accessible_name(format!("{label} as {format}"))
                .clicked()
            {
                intents.extend(purpose(is_all).map(|it| FileIntent::Browse(it).into()));
                ui.close();
            }
        }
    });
}

pub fn table_rows(ui: &mut Ui, plotted: Plotted<'_>, plots: &[&Plot], intents: &mut Vec<Intent>) {
    for (format, extension) in TABLE_FORMATS {
        let purpose = |is_all| Some(table(plotted, plots, is_all, extension));
        row(ui, plotted, plots, format, purpose, intents);
    }
    let mut form = plotted.layout.table_form;
    widgets::form_row(ui, "", |ui| {
        ui.checkbox(&mut form.is_wide, "Wide")
            .on_hover_text("A column for each line, and a row for each time");
        ui.checkbox(&mut form.has_iso_times, "Clock times")
            .on_hover_text("In CSV, local times with their offset instead of seconds");
        ui.checkbox(&mut form.has_bom, "For Excel")
            .on_hover_text("CSV begins with the mark that tells Excel its encoding");
    });
    intents.extend((form != plotted.layout.table_form).then(|| Change::TableForm(form).into()));
}

pub fn recording_rows(
    ui: &mut Ui,
    plotted: Plotted<'_>,
    plots: &[&Plot],
    intents: &mut Vec<Intent>,
) {
    for (format, extension) in [("Bag", "bag"), ("MCAP", "mcap")] {
        row(
            ui,
            plotted,
            plots,
            format,
            |is_all| cut(plotted, plots.first()?, is_all, extension),
            intents,
        );
    }
}

/// Every message of the source of a plot's first line, whatever its topic.
pub fn cut(plotted: Plotted<'_>, plot: &Plot, is_all: bool, extension: &str) -> Option<Purpose> {
    let trace = plotted.open_traces(plot).next()?;
    let (timeline, edge) = plotted.timeline_of(plot);
    let span = if is_all {
        mads_core::series::ALL_TIME
    } else {
        plotted.arrivals_of(
            trace,
            &timeline,
            &plotted.layout.time.measured(&timeline, edge),
        )
    };
    Some(Purpose::Cut(
        format!("part.{extension}"),
        trace.lead_source().clone(),
        span,
    ))
}
