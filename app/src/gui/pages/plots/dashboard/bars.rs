//! The rows under the controls: for a recording on show, for overlaid runs, and for the cursors.

use eframe::egui::{ComboBox, Grid, RichText, Ui};
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use super::{axes, exports};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Dialog, FileIntent, Intent, PlotsIntent};
use crate::gui::model::layout::{Change, Snap, TimeView, Timeline, Trace};
use crate::gui::model::plots::{PlotsInputs, Plotted};
use crate::gui::model::sources::OpenSource;
use crate::units;

const SNAPS: [(Snap, &str); 3] = [
    (Snap::Samples, "Samples"),
    (Snap::Edges, "Edges"),
    (Snap::Anywhere, "Anywhere"),
];

pub fn bars_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) {
    let (plotted, mut time) = (inputs.plotted(), inputs.model.layout().time.clone());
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
    if let Some(figures) = cursor_figures(plotted) {
        widgets::sides(
            ui,
            |ui| cursor_tools_ui(ui, inputs, &mut time, intents),
            |ui| {
                ui.add(
                    eframe::egui::Label::new(RichText::new(figures).monospace().size(11.5)).wrap(),
                )
            },
        );
    }
    if inputs.model.search.as_ref().is_some_and(|it| it.is_busy()) {
        ui.horizontal(|ui| (ui.spinner(), ui.weak("Searching all of it…")));
    }
    if time != plotted.layout.time {
        intents.push(Change::Time(time).into());
    }
}

/// For a report: when its span ends, and what the cursors say.
pub fn caption(inputs: PlotsInputs<'_>, ends: &[(Timeline, f64)]) -> Option<String> {
    let ((timeline, end), plotted) = (ends.first()?, inputs.plotted());
    let seconds = format::interval(plotted.layout.time.seconds(timeline));
    let is_dated = units::is_date(*end) && !is_simulated(plotted, timeline);
    let span = is_dated.then(|| {
        format!(
            "{seconds} up to {}",
            units::local_time(*end, "%Y-%m-%d %H:%M:%S %:z")
        )
    });
    span.into_iter()
        .chain(cursor_figures(plotted))
        .reduce(|a, b| format!("{a}   ·   {b}"))
}

/// The dialog for a note at cursor A, or else at the present of the first line's source.
pub fn note_dialog(plotted: Plotted<'_>, ends: &[(Timeline, f64)]) -> Option<Dialog> {
    let trace = plotted
        .layout
        .plots
        .iter()
        .find_map(|plot| plotted.open_traces(plot).next());
    let source = trace
        .map(Trace::lead_source)
        .or(plotted.sources.first().map(|it| &it.id))
        .filter(|it| plotted.sources.takes_notes(it))?;
    let at_cursor = ends.iter().find_map(|(timeline, _)| {
        let [a, _] = plotted.layout.time.cursors_on(timeline)?;
        Some(*plotted.arrivals_of(trace?, timeline, &(a..=a)).start())
    });
    Some(Dialog::Note(
        source.clone(),
        at_cursor.unwrap_or(plotted.sources.present(source).1),
    ))
}

fn is_simulated(plotted: Plotted<'_>, timeline: &Timeline) -> bool {
    matches!(timeline, Timeline::Stamps(_)) && plotted.layout.traces().any(Trace::is_simulated)
}

fn cursor_figures(plotted: Plotted<'_>) -> Option<String> {
    let time = &plotted.layout.time;
    let (timeline, [a, b]) = time.cursors.as_ref()?;
    let step = if a == b {
        time.seconds(timeline)
    } else {
        time.seconds(timeline).min((b - a).abs() * 10.0)
    } / 1000.0;
    let [first, second] =
        [a, b].map(|at| axes::time_label(*at, step.max(1e-6), is_simulated(plotted, timeline)));
    // A time of day has its last true digit at a microsecond.
    let apart = ((b - a) * 1e6).round() / 1e6;
    Some(match apart {
        0.0 => format!("A {first}"),
        _ => format!(
            "A {first}  B {second}  Δt {} s  1/Δt {} Hz",
            format::reading(apart),
            format::reading(apart.abs().recip())
        ),
    })
}

/// Drawn from the right.
fn cursor_tools_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    time: &mut TimeView,
    intents: &mut Vec<Intent>,
) {
    let plotted = inputs.plotted();
    ui.spacing_mut().item_spacing.x = 2.0;
    let plot = plotted
        .layout
        .plots
        .iter()
        .find(|it| time.between_cursors(&plotted.timeline_of(it).0).is_some());
    if widgets::icon_button_if(
        ui,
        plot.is_some(),
        icons::SCISSORS,
        "Save the messages between the cursors as a recording",
    )
    .clicked()
    {
        intents.extend(
            plot.and_then(|it| exports::cut(plotted, it, false, "bag"))
                .map(|it| FileIntent::Browse(it).into()),
        );
    }
    if let Some((plot, goal)) = inputs.model.last_condition()
        && widgets::icon_button(
            ui,
            icons::CARET_RIGHT,
            "Go to the next time that the condition holds",
        )
        .clicked()
    {
        intents.push(PlotsIntent::Find(plot, goal.clone()).into());
    }
    let chosen = SNAPS
        .iter()
        .find(|(snap, _)| *snap == time.snap)
        .map_or("", |(_, name)| name);
    let snaps = ComboBox::from_id_salt("snap")
        .width(86.0)
        .selected_text(chosen)
        .show_ui(ui, |ui| {
            for (snap, name) in SNAPS {
                if widgets::option(ui, snap == time.snap, name) {
                    time.snap = snap;
                }
            }
        });
    snaps
        .response
        .accessible_name("Cursors snap to")
        .on_hover_text("Where a dragged cursor comes to rest");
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
    let (time, start) = (&plotted.layout.time, plotted.start_of(source));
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
