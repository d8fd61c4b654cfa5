//! The row above the plots.

use eframe::egui::{Button, ComboBox, Grid, Key, Label, Modifiers, Ui};
use mads_core::text::counted;

use super::{gestures, plot_form};
use crate::gui::features::plots::layout::MAX_COLUMNS;
use crate::gui::features::plots::{Change, Extent, Plotted, TimeView, Timeline, Trace};
use crate::gui::features::sources::OpenSource;
use crate::gui::intent::Intent;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::shell::{FileIntent, PaneCommand, Purpose};

const SPANS: [f64; 10] = [
    0.1, 1.0, 2.0, 10.0, 30.0, 120.0, 600.0, 3600.0, 86_400.0, 604_800.0,
];

/// `ends` is where each timeline on show ends. Returns whether a picture of all plots is wanted.
pub fn controls_ui(
    ui: &mut Ui,
    plotted: Plotted<'_>,
    command: Option<PaneCommand>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) -> bool {
    let layout = plotted.layout;
    let mut time = layout.time.clone();
    let row = ui.horizontal(|ui| {
        ui.add_enabled_ui(!layout.plots.is_empty(), |ui| {
            time_ui(ui, plotted, command, ends, &mut time);
            let statistics = Button::selectable(layout.shows_statistics, "Statistics");
            if ui
                .add(statistics)
                .on_hover_text("Min, max, mean and RMS of what is in view")
                .clicked()
            {
                intents.push(Change::Statistics(!layout.shows_statistics).into());
            }
            if layout.enlarged.is_some() && ui.button("Show all").clicked() {
                intents.push(Change::Enlarge(None).into());
            }
        });
        widgets::right_aligned(ui, |ui| {
            let help = widgets::icon_button(ui, icons::QUESTION, "Gestures and keys");
            widgets::form_popup(&help).show(|ui| ui.add(Label::new(gestures::HELP).extend()));
            let button = widgets::button(ui, icons::SQUARES_FOUR, "Layout");
            widgets::form_popup(&button)
                .show(|ui| layout_ui(ui, plotted, ends, intents))
                .is_some_and(|it| it.inner)
        })
    });
    if time != layout.time {
        intents.push(Change::Time(time).into());
    }
    row.inner
}

fn time_ui(
    ui: &mut Ui,
    plotted: Plotted<'_>,
    command: Option<PaneCommand>,
    ends: &[(Timeline, f64)],
    time: &mut TimeView,
) {
    let freeze = |time: &mut TimeView| {
        for (timeline, end) in ends {
            time.freeze(timeline, *end);
        }
    };
    // A recording has its own controls.
    if plotted.sources.iter().any(OpenSource::is_live) || time.is_frozen() {
        let (icon, label) = if time.is_frozen() {
            (icons::PLAY, "Follow")
        } else {
            (icons::PAUSE, "Freeze")
        };
        let button = Button::new(widgets::with_icon(icon, label))
            .selected(time.is_frozen())
            .min_size([82.0, 0.0].into());
        let button = ui.add(button).accessible_name(label);
        let was_pressed = widgets::is_free_key_pressed(ui, Modifiers::NONE, Key::Space)
            || command == Some(PaneCommand::FreezeOrFollow);
        if button
            .on_hover_text("Stop or resume scrolling (Space). Data keeps coming either way.")
            .clicked()
            || was_pressed
        {
            if time.is_frozen() {
                time.follow()
            } else {
                freeze(time)
            }
        }
    }
    let timeline = ends
        .first()
        .map_or(&Timeline::Live, |(timeline, _)| timeline);
    let span = time.seconds(timeline);
    if let Some((command, (_, end))) = command.zip(ends.first()) {
        gestures::follow_command(command, timeline, *end, time);
    }
    let has_runs =
        matches!(timeline, Timeline::Stamps(_)) && plotted.layout.traces().any(Trace::is_simulated);
    let is_fitted = has_runs && time.fits_runs;
    let spans = ComboBox::from_id_salt("span")
        .width(80.0)
        .selected_text(if is_fitted {
            "Whole run".to_owned()
        } else {
            format::interval(span)
        });
    let spans = spans.height(340.0).show_ui(ui, |ui| {
        if has_runs && widgets::option(ui, is_fitted, "Whole run") {
            time.follow();
            time.fits_runs = true;
        }
        for seconds in SPANS {
            if widgets::option(ui, seconds == span && !is_fitted, format::interval(seconds)) {
                time.set_seconds(timeline, seconds);
            }
        }
    });
    spans
        .response
        .accessible_name("Time span")
        .on_hover_text("The span of time that is shown");

    let cursors = Button::selectable(
        time.cursors.is_some(),
        widgets::with_icon(icons::RULER, "Cursors"),
    );
    let cursors = ui.add(cursors).accessible_name("Cursors");
    if cursors
        .on_hover_text("Two cursors to drag, with the time and the values between them")
        .clicked()
        && time.cursors.take().is_none()
    {
        freeze(time);
        let thirds = |end: f64| [2.0, 1.0].map(|thirds| end - span * thirds / 3.0);
        time.cursors = ends
            .first()
            .map(|(timeline, end)| (timeline.clone(), thirds(*end)));
    }
}

fn layout_ui(
    ui: &mut Ui,
    plotted: Plotted<'_>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) -> bool {
    let (layout, has_plots) = (plotted.layout, !plotted.layout.plots.is_empty());
    ui.set_width(340.0);
    let (mut columns, before) = (layout.columns, intents.len());
    let form = Grid::new("layout").num_columns(2).show(ui, |ui| {
        widgets::form_row(ui, "Columns", |ui| {
            for count in 1..=MAX_COLUMNS {
                ui.selectable_value(&mut columns, count, count.to_string())
                    .accessible_name(counted(count, "column"));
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
            if widgets::button_if(ui, has_plots, "", "Save…")
                .accessible_name("Save the layout")
                .clicked()
            {
                intents.push(
                    FileIntent::save_text("plots.json", format!("{:#}\n", layout.stored())).into(),
                );
            }
            if widgets::button_if(ui, has_plots, icons::TRASH, "Clear plots").clicked() {
                intents.push(Change::Clear.into());
            }
        });
        let series = layout
            .plots
            .iter()
            .filter(|plot| !plot.view.is_of_one_message())
            .flat_map(|plot| &plot.traces);
        let traces: Vec<&Trace> = series.filter(|trace| !trace.style.is_hidden).collect();
        plot_form::export_rows(
            ui,
            plotted,
            &traces,
            |trace| in_view(trace, plotted, ends),
            intents,
        );
        widgets::form_row(ui, "Picture", |ui| {
            widgets::button_if(ui, has_plots, "", "Save all as PNG").clicked()
        })
    });
    if form.inner || intents.len() > before {
        ui.close();
    }
    if columns != layout.columns {
        intents.push(Change::Columns(columns).into());
    }
    form.inner
}

fn in_view(trace: &Trace, plotted: Plotted<'_>, ends: &[(Timeline, f64)]) -> Extent {
    let (arrival, edge) = plotted.sources.present(&trace.source);
    let has_own_clock = trace.field.timing.stamp.is_some() && !trace.field.timing.aligned;
    let stamps = ends
        .iter()
        .find(|(timeline, _)| has_own_clock && *timeline == Timeline::Stamps(trace.source.clone()));
    let (timeline, edge) = stamps.cloned().unwrap_or((arrival, edge));
    Extent::Span(plotted.layout.time.span(&timeline, edge))
}
