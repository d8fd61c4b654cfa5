//! The times of the cursors, and the tools that go with them.

use eframe::egui::{ComboBox, Label, RichText, Ui};

use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent, PlotsIntent};
use crate::gui::model::layout::{Snap, TimeView, Timeline};
use crate::gui::model::plots::{PlotsInputs, Plotted};
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::menus::exports;
use crate::units;

const SNAPS: [(Snap, &str); 3] = [
    (Snap::Samples, "Samples"),
    (Snap::Edges, "Edges"),
    (Snap::Anywhere, "Anywhere"),
];

pub fn cursor_bar_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    time: &mut TimeView,
    intents: &mut Vec<Intent>,
) {
    if let Some(figures) = cursor_figures(inputs.plotted()) {
        widgets::sides(
            ui,
            |ui| cursor_tools_ui(ui, inputs, time, intents),
            |ui| {
                // A row that is too long breaks between the times and their difference.
                let fits = 7.0 * figures.chars().count() as f32 <= ui.available_width();
                let shown = if fits {
                    figures.clone()
                } else {
                    figures.replace("  Δt", "\nΔt")
                };
                let label = Label::new(RichText::new(shown).monospace().size(11.5)).wrap();
                widgets::spoken_as(ui.add(label), figures)
            },
        );
    }
}

/// For a report: when its span ends, and what the cursors say.
pub fn caption(plotted: Plotted<'_>, ends: &[(Timeline, f64)]) -> Option<String> {
    let (timeline, end) = ends.first()?;
    let seconds = format::interval(plotted.layout.time.seconds(timeline));
    let is_dated = units::is_date(*end) && *timeline != Timeline::Simulated;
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

fn cursor_figures(plotted: Plotted<'_>) -> Option<String> {
    let time = &plotted.layout.time;
    let (timeline, [a, b]) = time.cursors.as_ref()?;
    let step = if a == b {
        time.seconds(timeline)
    } else {
        time.seconds(timeline).min((b - a).abs() * 10.0)
    } / 1000.0;
    let [first, second] = [a, b].map(|at| {
        axes::time_label(
            *at,
            step.clamp(1e-6, 59.0),
            *timeline == Timeline::Simulated,
        )
    });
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
    if let Some(onsets) = inputs.model.search.as_ref().and_then(|it| it.onsets()) {
        super::onsets::onsets_ui(ui, onsets, intents);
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
