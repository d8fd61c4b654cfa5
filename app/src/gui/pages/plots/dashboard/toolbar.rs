//! The row above the plots.

use eframe::egui::{Button, ComboBox, Key, Label, Modifiers, RichText, Ui};

use super::layout_form::layout_ui;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Dialog, Intent, PaneCommand, PlotsIntent, ShellIntent};
use crate::gui::model::layout::{Change, TimeView, Timeline, Trace};
use crate::gui::model::plots::{PlotsInputs, Plotted};
use crate::gui::model::sources::OpenSource;
use crate::gui::pages::plots::gestures;

const SPANS: [f64; 10] = [
    0.1, 1.0, 2.0, 10.0, 30.0, 120.0, 600.0, 3600.0, 86_400.0, 604_800.0,
];

/// In a narrower row, buttons lose their icons, and the tools go into a menu.
const FULL_WIDTH: f32 = 640.0;

/// A narrower toolbar takes two rows.
const ONE_ROW_WIDTH: f32 = 420.0;

struct Toolbar<'a> {
    inputs: PlotsInputs<'a>,
    ends: &'a [(Timeline, f64)],
    is_compact: bool,
}

struct Tool {
    icon: &'static str,
    name: &'static str,
    /// With none, it cannot be used now.
    intent: Option<Intent>,
}

/// `ends` is where each timeline on show ends.
pub fn toolbar_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    command: Option<PaneCommand>,
    ends: &[(Timeline, f64)],
    intents: &mut Vec<Intent>,
) {
    let layout = inputs.model.layout();
    let has_one_row = ui.available_width() >= ONE_ROW_WIDTH;
    let toolbar = Toolbar {
        inputs,
        ends,
        is_compact: ui.available_width() < FULL_WIDTH,
    };
    let mut time = layout.time.clone();
    if let Some((command, (timeline, end))) = command.zip(ends.first()) {
        gestures::follow_command(command, timeline, *end, &mut time);
    }
    ui.scope(|ui| {
        if toolbar.is_compact {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.spacing_mut().button_padding.x = 6.0;
        }
        ui.horizontal(|ui| {
            ui.add_enabled_ui(!layout.plots.is_empty(), |ui| {
                toolbar.freeze_ui(ui, command, &mut time);
                toolbar.span_ui(ui, &mut time);
                toolbar.cursors_ui(ui, &mut time);
                let statistics = Button::selectable(layout.shows_statistics, "Statistics");
                let help = "Of what is between the cursors, or else in view";
                if ui.add(statistics).on_hover_text(help).clicked() {
                    intents.push(Change::Statistics(!layout.shows_statistics).into());
                }
            });
            if has_one_row {
                widgets::right_aligned(ui, |ui| toolbar.tools_ui(ui, intents));
            }
        });
        if !has_one_row {
            ui.horizontal(|ui| widgets::right_aligned(ui, |ui| toolbar.tools_ui(ui, intents)));
        }
    });
    if time != layout.time {
        intents.push(Change::Time(time).into());
    }
}

impl Toolbar<'_> {
    fn timeline(&self) -> &Timeline {
        self.ends
            .first()
            .map_or(&Timeline::Live, |(timeline, _)| timeline)
    }

    fn icon(&self, icon: &'static str) -> &'static str {
        if self.is_compact { "" } else { icon }
    }

    fn freeze(&self, time: &mut TimeView) {
        for (timeline, end) in self.ends {
            time.freeze(timeline, *end);
        }
    }

    fn freeze_ui(&self, ui: &mut Ui, command: Option<PaneCommand>, time: &mut TimeView) {
        // A recording has its own controls.
        let is_recorded = !self.ends.is_empty()
            && self
                .ends
                .iter()
                .all(|(it, _)| matches!(it, Timeline::Recording(_)));
        let can_move = self.inputs.sources.iter().any(OpenSource::is_live) && !is_recorded;
        let is_frozen = time.is_frozen();
        if !can_move && !is_frozen {
            return;
        }
        let (icon, label) = if is_frozen {
            (icons::PLAY, "Follow")
        } else {
            (icons::PAUSE, "Freeze")
        };
        let help = if is_frozen {
            "Let the plots follow the present again (Space)"
        } else {
            "Freeze the plots (Space). Data keeps coming."
        };
        let width = if self.is_compact { 76.0 } else { 82.0 };
        let button = Button::new(widgets::with_icon(icon, label))
            .selected(is_frozen)
            .min_size([width, 0.0].into());
        let is_toggled = ui
            .add(button)
            .accessible_name(label)
            .on_hover_text(help)
            .clicked()
            || widgets::is_free_key_pressed(ui, Modifiers::NONE, Key::Space)
            || command == Some(PaneCommand::FreezeOrFollow);
        if is_toggled && is_frozen {
            time.follow();
        } else if is_toggled {
            self.freeze(time);
        }
    }

    fn span_ui(&self, ui: &mut Ui, time: &mut TimeView) {
        let timeline = self.timeline();
        let span = time.seconds(timeline);
        let whole = match timeline {
            Timeline::Simulated => "Whole run",
            Timeline::Recording(_) => "Whole recording",
            _ => "All",
        };
        let is_fitted = time.shows_whole(timeline);
        let chosen = if is_fitted {
            whole.to_owned()
        } else {
            format::interval(span)
        };
        let spans = ComboBox::from_id_salt("span")
            .width(76.0)
            .height(380.0)
            .selected_text(chosen);
        let spans = spans.show_ui(ui, |ui| {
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
    }

    fn cursors_ui(&self, ui: &mut Ui, time: &mut TimeView) {
        let label = widgets::with_icon(self.icon(icons::RULER), "Cursors");
        let button = ui
            .add(Button::selectable(time.cursors.is_some(), label))
            .accessible_name("Cursors")
            .on_hover_text("Two cursors to drag, with the time and the values between them");
        if button.clicked() && time.cursors.take().is_none() {
            self.freeze(time);
            let span = time.seconds(self.timeline());
            time.cursors = self.ends.first().map(|(timeline, end)| {
                (
                    timeline.clone(),
                    [2.0, 1.0].map(|thirds| end - span * thirds / 3.0),
                )
            });
        }
    }

    /// Drawn from the right.
    fn tools_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        if self.inputs.model.is_locked {
            return;
        }
        ui.spacing_mut().item_spacing.x = 2.0;
        if self.is_compact {
            let more = widgets::icon_button(ui, icons::LIST, "More tools of the plots");
            widgets::form_popup(&more).show(|ui| self.menu_ui(ui, intents));
        } else {
            let help = widgets::icon_button(ui, icons::QUESTION, "Gestures and keys");
            widgets::form_popup(&help).show(|ui| ui.add(Label::new(gestures::HELP).extend()));
        }
        let button = widgets::button(ui, self.icon(icons::SQUARES_FOUR), "Layout");
        widgets::form_popup(&button).show(|ui| layout_ui(ui, self.inputs, intents));
        if !self.is_compact {
            for Tool { icon, name, intent } in self.tools().into_iter().rev() {
                if widgets::icon_button_if(ui, intent.is_some(), icon, name).clicked() {
                    intents.extend(intent);
                }
            }
        }
    }

    fn menu_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        ui.set_width(370.0);
        for Tool { icon, name, intent } in self.tools() {
            let item = ui.add_enabled_ui(intent.is_some(), |ui| {
                widgets::list_item(ui, widgets::with_icon(icon, name))
            });
            if item.inner.accessible_name(name).clicked() {
                intents.extend(intent);
                ui.close();
            }
        }
        ui.separator();
        ui.add(Label::new(RichText::new(gestures::HELP).weak()).extend());
    }

    fn tools(&self) -> [Tool; 4] {
        let undo = &self.inputs.model.shown.undo;
        let open = |dialog| Intent::from(ShellIntent::Open(dialog));
        [
            Tool {
                icon: icons::FUNCTION,
                name: "Add a formula",
                intent: Some(open(Dialog::Signal(None))),
            },
            Tool {
                icon: icons::NOTE_PENCIL,
                name: "Add a note, at cursor A or now",
                intent: note_dialog(self.inputs.plotted(), self.ends).map(open),
            },
            Tool {
                icon: icons::ARROW_U_UP_LEFT,
                name: "Undo in the plots",
                intent: undo.can_undo().then(|| PlotsIntent::Undo.into()),
            },
            Tool {
                icon: icons::ARROW_U_UP_RIGHT,
                name: "Redo in the plots",
                intent: undo.can_redo().then(|| PlotsIntent::Redo.into()),
            },
        ]
    }
}

/// The dialog for a note at cursor A, or else at the present of the first line's source.
fn note_dialog(plotted: Plotted<'_>, ends: &[(Timeline, f64)]) -> Option<Dialog> {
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
