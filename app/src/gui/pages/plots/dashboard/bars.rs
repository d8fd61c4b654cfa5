//! The rows under the toolbar: for a recording on show, for overlays, for runs and for the cursors.

use eframe::egui::{Grid, RichText, Ui};
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use super::cursor_bar::cursor_bar_ui;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Intent, PlotsIntent};
use crate::gui::model::layout::{Change, TimeView, Timeline};
use crate::gui::model::plots::{PlotsInputs, Plotted};
use crate::gui::model::sources::OpenSource;
use crate::gui::pages::plots::legend::runs_key_ui;

pub fn bars_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) {
    let plotted = inputs.plotted();
    let mut time = inputs.model.layout().time.clone();
    if let Some(source) = inputs.model.visited().and_then(|id| inputs.sources.get(id)) {
        visit_ui(ui, plotted, source, intents);
    } else if ends
        .iter()
        .any(|(timeline, _)| *timeline == Timeline::Overlay)
    {
        let align = |ui: &mut Ui| {
            widgets::form_popup(&ui.button("Align…"))
                .show(|ui| align_ui(ui, plotted, &mut time, intents))
        };
        widgets::sides(ui, align, |ui| {
            widgets::cell(
                ui,
                RichText::new("Each run has its own time 0. Ctrl+drag a line to move its run.")
                    .weak(),
            )
        });
    }
    runs_ui(ui, plotted, intents);
    cursor_bar_ui(ui, inputs, &mut time, intents);
    if inputs.model.search.as_ref().is_some_and(|it| it.is_busy()) {
        ui.horizontal(|ui| (ui.spinner(), ui.weak("Searching all of it…")));
    }
    if time != plotted.layout.time {
        intents.push(Change::Time(time).into());
    }
}

fn runs_ui(ui: &mut Ui, plotted: Plotted<'_>, intents: &mut Vec<Intent>) {
    let wider = Vec::from_iter(
        plotted
            .layout
            .plots
            .iter()
            .filter_map(|it| plotted.compared(it)),
    );
    if wider.is_empty() && plotted.runs().len() < 2 {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = [4.0, 0.0].into();
        runs_key_ui(ui, plotted);
        let help = "Adds the plotted fields from every open run";
        if !wider.is_empty() && ui.button("Compare runs").on_hover_text(help).clicked() {
            intents.push(Change::Replace(wider).into());
        }
    });
}

fn visit_ui(ui: &mut Ui, plotted: Plotted<'_>, source: &OpenSource, intents: &mut Vec<Intent>) {
    let home = excerpt(
        &plotted
            .sources
            .first()
            .map(OpenSource::name)
            .unwrap_or_default(),
        24,
    );
    let buttons = |ui: &mut Ui| {
        if ui
            .button("Overlay")
            .on_hover_text(format!("Lays this recording over the plots of {home}"))
            .clicked()
        {
            intents.push(PlotsIntent::Overlay(source.id.clone(), true).into());
        }
        if widgets::button(ui, icons::CARET_LEFT, &home)
            .accessible_name(format!("Back to the plots of {home}"))
            .clicked()
        {
            intents.push(PlotsIntent::Visit(None).into());
        }
    };
    widgets::sides(ui, buttons, |ui| {
        widgets::cell(
            ui,
            widgets::with_icon(
                icons::FILM_STRIP,
                &format!("These plots are of {}", source.name()),
            ),
        )
    });
}

fn align_ui(ui: &mut Ui, plotted: Plotted<'_>, time: &mut TimeView, intents: &mut Vec<Intent>) {
    ui.set_width(460.0);
    widgets::hint(
        ui,
        "Time 0 of each run, in seconds after its first message:",
    );
    Grid::new("align").num_columns(2).show(ui, |ui| {
        for (place, source) in plotted.sources.iter().enumerate().filter(|(_, it)| {
            plotted
                .layout
                .traces()
                .any(|trace| *trace.lead_source() == it.id)
        }) {
            let name = excerpt(&source.name(), 20);
            widgets::form_row(ui, &name, |ui| {
                if let Some(origin) = origin_ui(ui, plotted, &source.id, &name) {
                    time.origins.insert(source.id.clone(), origin);
                }
                if place > 0
                    && !source.is_live()
                    && widgets::icon_button(ui, icons::X, &format!("Take {name} off the plots"))
                        .clicked()
                {
                    intents.push(PlotsIntent::Overlay(source.id.clone(), false).into());
                }
            });
        }
    });
}

fn origin_ui(ui: &mut Ui, plotted: Plotted<'_>, source: &SourceId, name: &str) -> Option<f64> {
    let time = &plotted.layout.time;
    let start = plotted.start_of(source);
    let origin = time.origins.get(source).copied().unwrap_or(0.0);
    let mut chosen = widgets::typed_value(
        ui,
        &format!("Time 0 of {name}"),
        &format::reading(origin),
        "",
        80.0,
        widgets::number,
    )
    .flatten();
    let cursor = time
        .cursors_on(&Timeline::Overlay)
        .map(|[a, _]| ("Cursor A".to_owned(), origin + a));
    let now = plotted
        .sources
        .get(source)
        .filter(|it| it.is_live())
        .map(|_| ("Now".to_owned(), plotted.sources.now - start));
    let notes = plotted
        .sources
        .notes_of(source)
        .take(8)
        .map(|note| (excerpt(&note.text, 16), note.time - start));
    for (label, seconds) in [("Start".to_owned(), 0.0)]
        .into_iter()
        .chain(cursor)
        .chain(now)
        .chain(notes)
    {
        if ui
            .selectable_label(seconds == origin, &label)
            .accessible_name(format!("{label} of {name}"))
            .clicked()
        {
            chosen = Some(seconds);
        }
    }
    chosen
}
