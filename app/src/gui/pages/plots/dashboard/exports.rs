//! The buttons that write plots as tables, and their messages as recordings.

use eframe::egui::Ui;

use crate::gui::kit::widgets;
use crate::gui::model::intent::{FileIntent, Intent, Purpose, TableContents};
use crate::gui::model::layout::{Change, Plot, View};
use crate::gui::model::plots::Plotted;

/// What the two extents of these plots are called.
fn extents(plotted: Plotted<'_>, plots: &[&Plot]) -> [(&'static str, bool); 2] {
    let has_cursors = plots.iter().any(|it| {
        plotted
            .layout
            .time
            .between_cursors(&plotted.timeline_of(it).0)
            .is_some()
    });
    let is_recorded = plots.iter().flat_map(|it| &it.traces).any(|it| {
        plotted
            .sources
            .get(it.lead_source())
            .is_some_and(|it| !it.is_live())
    });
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
    let is_spectrum = plots.iter().all(|it| it.view == View::Spectrum);
    for (format, extension) in [("CSV", "csv"), ("Parquet", "parquet")] {
        let name = format!(
            "{}.{extension}",
            if is_spectrum { "spectrum" } else { "series" }
        );
        let purpose = |is_all| {
            Some(Purpose::Export(
                name.clone(),
                TableContents::of(plots.iter().copied(), plotted, is_all, is_spectrum),
            ))
        };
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
    let (trace, (timeline, edge)) = (plotted.open_traces(plot).next()?, plotted.timeline_of(plot));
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
