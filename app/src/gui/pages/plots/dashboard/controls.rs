//! The row above the plots.

use eframe::egui::{Button, ComboBox, Grid, Key, Label, Modifiers, Ui};
use mads_core::text::counted;

use super::{bars, exports, gestures};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{
    Dialog, FileIntent, Intent, PaneCommand, PlotsIntent, Purpose, ShellIntent,
};
use crate::gui::model::layout::{Change, MAX_COLUMNS, TimeView, Timeline, Trace};
use crate::gui::model::plots::{PlotsInputs, Plotted};
use crate::gui::model::sources::OpenSource;

const SPANS: [f64; 10] = [
    0.1, 1.0, 2.0, 10.0, 30.0, 120.0, 600.0, 3600.0, 86_400.0, 604_800.0,
];

/// `ends` is where each timeline on show ends.
pub fn controls_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    command: Option<PaneCommand>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) {
    let (plotted, layout) = (inputs.plotted(), inputs.model.layout());
    let mut time = layout.time.clone();
    ui.horizontal(|ui| {
        ui.add_enabled_ui(!layout.plots.is_empty(), |ui| {
            time_ui(ui, plotted, command, ends, &mut time);
            let statistics = Button::selectable(layout.shows_statistics, "Statistics");
            if ui
                .add(statistics)
                .on_hover_text("Of what is between the cursors, or else in view")
                .clicked()
            {
                intents.push(Change::Statistics(!layout.shows_statistics).into());
            }
            if layout.enlarged.is_some() && ui.button("Show all").clicked() {
                intents.push(Change::Enlarge(None).into());
            }
        });
        widgets::right_aligned(ui, |ui| tools_ui(ui, inputs, ends, intents));
    });
    if time != layout.time {
        intents.push(Change::Time(time).into());
    }
}

/// Drawn from the right.
fn tools_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let help = widgets::icon_button(ui, icons::QUESTION, "Gestures and keys");
    widgets::form_popup(&help).show(|ui| ui.add(Label::new(gestures::HELP).extend()));
    let button = widgets::button(ui, icons::SQUARES_FOUR, "Layout");
    widgets::form_popup(&button).show(|ui| layout_ui(ui, inputs.plotted(), intents));
    let (undo, open) = (&inputs.model.shown.undo, |dialog| {
        Intent::from(ShellIntent::Open(dialog))
    });
    let tools = [
        (
            icons::ARROW_U_UP_RIGHT,
            "Redo in the plots",
            undo.can_redo().then(|| PlotsIntent::Redo.into()),
        ),
        (
            icons::ARROW_U_UP_LEFT,
            "Undo in the plots",
            undo.can_undo().then(|| PlotsIntent::Undo.into()),
        ),
        (
            icons::NOTE_PENCIL,
            "Add a note, at cursor A or now",
            bars::note_dialog(inputs.plotted(), ends).map(open),
        ),
        (
            icons::FUNCTION,
            "Add a formula",
            Some(open(Dialog::Signal(None))),
        ),
    ];
    for (icon, name, intent) in tools {
        let button = widgets::icon_button_if(ui, intent.is_some(), icon, name);
        intents.extend(intent.filter(|_| button.clicked()));
    }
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
    let is_recorded = !ends.is_empty()
        && ends
            .iter()
            .all(|(it, _)| matches!(it, Timeline::Recording(_)));
    if (plotted.sources.iter().any(OpenSource::is_live) && !is_recorded) || time.is_frozen() {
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
    let whole = match timeline {
        _ if has_runs => "Whole run",
        Timeline::Recording(_) => "Whole recording",
        _ => "All",
    };
    let is_fitted = time.shows_whole(timeline);
    let spans = ComboBox::from_id_salt("span")
        .width(80.0)
        .selected_text(if is_fitted {
            whole.to_owned()
        } else {
            format::interval(span)
        });
    let spans = spans.height(380.0).show_ui(ui, |ui| {
        if widgets::option(ui, is_fitted, whole) {
            gestures::show_whole(timeline, time);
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

fn layout_ui(ui: &mut Ui, plotted: Plotted<'_>, intents: &mut Vec<Intent>) {
    let (layout, has_plots) = (plotted.layout, !plotted.layout.plots.is_empty());
    ui.set_width(370.0);
    let (mut columns, before) = (layout.columns, intents.len());
    Grid::new("layout").num_columns(2).show(ui, |ui| {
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
        let plots = Vec::from_iter(
            layout
                .plots
                .iter()
                .filter(|plot| !plot.view.is_of_one_message()),
        );
        exports::table_rows(ui, plotted, &plots, intents);
        exports::recording_rows(ui, plotted, &plots, intents);
    });
    if columns != layout.columns {
        intents.push(Change::Columns(columns).into());
    }
}
