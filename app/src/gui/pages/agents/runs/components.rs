//! A row for each component of a run, and the delays of the chosen one.

use eframe::egui::{
    Button, Color32, Frame, Margin, Panel, Rect, Response, RichText, Sense, Ui, Vec2, vec2,
};
use mads_core::simulation::{Component, Epoch, Run, RunState};
use mads_core::text::{self, counted, excerpt};

use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::sources::OpenRun;
use crate::gui::pages::agents::columns::{self, Column};

#[derive(Clone, Copy)]
enum Kind {
    Name,
    State,
    Delay,
    Mean,
    Longest,
    TimesSlowest,
    Bars,
}

const COLUMNS: [Column<Kind>; 7] = [
    Column::new(Kind::Name, "Component", 80.0).wide(),
    Column::new(Kind::State, "State", 84.0),
    Column::new(Kind::Delay, "Delay", 48.0),
    Column::new(Kind::Mean, "Mean", 50.0).expendable(2),
    Column::new(Kind::Longest, "Longest", 50.0).expendable(3),
    Column::new(Kind::TimesSlowest, "Times slowest", 78.0),
    Column::new(Kind::Bars, "Latest delays", 74.0)
        .wide()
        .expendable(1),
];

struct State {
    icon: &'static str,
    word: &'static str,
    tone: Option<Tone>,
}

const EPOCHS_IN_A_ROW: usize = 40;

#[derive(Clone, Copy)]
struct Scale {
    /// How many epochs the width has room for.
    places: usize,
    /// The delay of a full bar.
    top: f64,
    /// The delay from which a bar is marked.
    late: Option<f64>,
}

pub(super) fn components_ui(ui: &mut Ui, open: OpenRun<'_>, chosen: &mut Option<String>) {
    let components = Vec::from_iter(open.run.components());
    if components.is_empty() {
        return widgets::empty(
            ui,
            icons::CPU,
            "No component has said that it is ready yet.",
        );
    }
    let frame = Frame::new().inner_margin(Margin {
        top: 6,
        ..Margin::ZERO
    });
    let panel = Panel::bottom("component")
        .frame(frame)
        .resizable(false)
        .exact_size((ui.available_height() * 0.4).min(170.0));
    let shown = components
        .iter()
        .find(|(name, _)| chosen.as_deref() == Some(name));
    if let Some((name, component)) = shown {
        panel.show(ui, |ui| details_ui(ui, open.run, name, component));
    }
    let help = "A delay is the time from the start of an epoch until the component is ready. \
                Click a row to see each epoch's.";
    ui.label(RichText::new(help).small().weak());
    let latest = Vec::from_iter(
        open.run
            .epochs()
            .rev()
            .take(EPOCHS_IN_A_ROW)
            .rev()
            .filter(|it| it.number > 0),
    );
    // One scale for all rows, so that they can be compared.
    let top = components
        .iter()
        .flat_map(|(_, it)| latest.iter().filter_map(|epoch| it.delay_in(epoch)))
        .fold(0.0, f64::max);
    let scale = Scale {
        places: EPOCHS_IN_A_ROW,
        top,
        late: open.run.hold_up_seconds(),
    };
    let (table, kinds) = columns::table(ui, "components", &COLUMNS);
    table.body(|body| {
        body.rows(ROW_HEIGHT, components.len(), |mut row| {
            let (name, component) = components[row.index()];
            let state = state_of(name, component, open);
            row.set_selected(chosen.as_deref() == Some(name));
            let mut is_pressed = false;
            for &kind in &kinds {
                row.col(|ui| {
                    let response = match kind {
                        Kind::Name => name_ui(ui, name, &state, open.run),
                        Kind::State => state_ui(ui, &state),
                        Kind::Delay => seconds_ui(ui, latest_delay(component, open)),
                        Kind::Mean => seconds_ui(ui, component.mean_delay()),
                        Kind::Longest => {
                            seconds_ui(ui, component.longest.map(|(seconds, _)| seconds))
                        }
                        Kind::TimesSlowest => ui
                            .label(text::count(component.times_last.into()))
                            .on_hover_text("In how many epochs it was the last to be ready"),
                        Kind::Bars => {
                            let size = vec2(ui.available_width(), ROW_HEIGHT - 6.0);
                            bars_ui(ui, size, component, &latest, scale)
                        }
                    };
                    is_pressed |= response.clicked();
                });
            }
            if is_pressed || row.response().clicked() {
                *chosen = Some(name.to_owned());
            }
        });
    });
}

fn name_ui(ui: &mut Ui, name: &str, state: &State, run: &Run) -> Response {
    if let Some(warnings) = run.warnings.get(name) {
        widgets::tone_icon(ui, Tone::Warning)
            .on_hover_text(counted(warnings.count as usize, "warning"));
    }
    let shown = excerpt(name, 60);
    ui.add(Button::new(&shown).frame(false).truncate())
        .accessible_name(format!("Component {shown}: {}", state.word))
        .on_hover_text(shown)
}

fn state_ui(ui: &mut Ui, state: &State) -> Response {
    let weak = palette(ui.visuals()).weak;
    let colour = state.tone.map_or(weak, |it| it.colour(ui.visuals()));
    ui.colored_label(colour, format!("{} {}", state.icon, state.word))
}

fn seconds_ui(ui: &mut Ui, seconds: Option<f64>) -> Response {
    ui.label(seconds.map(format::interval).unwrap_or_default())
}

/// While it holds the run up, that is the time so far.
fn latest_delay(component: &Component, OpenRun { run, now, .. }: OpenRun<'_>) -> Option<f64> {
    if run.state() == RunState::Running && run.awaits(component) && run.is_held_up(now) {
        return run.epoch().map(|it| (now - it.heard_at).round());
    }
    run.epochs()
        .rev()
        .take(2)
        .find_map(|epoch| component.delay_in(epoch))
}

fn state_of(name: &str, component: &Component, OpenRun { run, now, .. }: OpenRun<'_>) -> State {
    let state = |icon, word, tone| State { icon, word, tone };
    match run.state() {
        _ if run.failure.as_ref().is_some_and(|it| it.is_of(name)) => {
            state(icons::X_CIRCLE, "failed", Some(Tone::Error))
        }
        RunState::Failed | RunState::Finished => state(icons::MINUS_CIRCLE, "stopped", None),
        RunState::Running if run.awaits(component) && run.is_held_up(now) => {
            state(icons::WARNING, "holds it up", Some(Tone::Warning))
        }
        RunState::Running if run.awaits(component) => {
            state(icons::CIRCLE_DASHED, "awaited", Some(Tone::Info))
        }
        RunState::Running if run.epoch().is_some_and(|it| component.is_ready_in(it)) => {
            state(icons::CHECK_CIRCLE, "ready", Some(Tone::Good))
        }
        RunState::Running => state(icons::QUESTION, "not known", None),
    }
}

fn details_ui(ui: &mut Ui, run: &Run, name: &str, component: &Component) {
    ui.spacing_mut().item_spacing.y = 3.0;
    let topics = run
        .senders()
        .iter()
        .filter(|(_, senders)| senders.contains(name))
        .map(|(topic, _)| topic.to_string());
    ui.horizontal(|ui| {
        widgets::heading(ui, &excerpt(name, 60));
        widgets::cell(
            ui,
            RichText::new(format!("sends {}", text::list(topics, 12))).weak(),
        );
    });
    if let Some(warnings) = run.warnings.get(name) {
        let text = format!(
            "{}. The latest: {}",
            counted(warnings.count as usize, "warning"),
            excerpt(&warnings.latest, 300)
        );
        widgets::cell(
            ui,
            RichText::new(text).color(Tone::Warning.colour(ui.visuals())),
        );
    }
    let epochs = Vec::from_iter(run.epochs().filter(|it| it.number > 0));
    let (Some((longest, at)), [first, .., last] | [first @ last]) =
        (component.longest, &epochs[..])
    else {
        return;
    };
    let caption = format!(
        "Its delay in epochs {} to {}. The mean is {}. The longest was {}, in epoch {at}.",
        first.number,
        last.number,
        format::interval(component.mean_delay().unwrap_or(longest)),
        format::interval(longest)
    );
    ui.label(RichText::new(caption).small().weak());
    let top = epochs
        .iter()
        .filter_map(|it| component.delay_in(it))
        .fold(0.0, f64::max);
    let places = epochs.len().max(EPOCHS_IN_A_ROW);
    let bars = bars_ui(
        ui,
        ui.available_size(),
        component,
        &epochs,
        Scale {
            places,
            top,
            late: run.hold_up_seconds(),
        },
    );
    let pointed = bars.hover_pos().and_then(|at| {
        epochs.get(((at.x - bars.rect.left()) / bars.rect.width() * places as f32) as usize)
    });
    if let Some(epoch) = pointed {
        let delay = component
            .delay_in(epoch)
            .map_or("not known".to_owned(), format::interval);
        bars.on_hover_text_at_pointer(format!("Epoch {}: {delay}", epoch.number));
    }
}

/// Where several epochs share a bar, it shows the longest delay.
fn bars_ui(
    ui: &mut Ui,
    size: Vec2,
    component: &Component,
    epochs: &[&Epoch],
    Scale { places, top, late }: Scale,
) -> Response {
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let colours = palette(ui.visuals());
    let per_bar = places.div_ceil((rect.width() / 2.0).max(1.0) as usize);
    let width = rect.width() * per_bar as f32 / places as f32;
    for (place, group) in epochs.chunks(per_bar).enumerate() {
        let Some(delay) = group
            .iter()
            .filter_map(|it| component.delay_in(it))
            .reduce(f64::max)
        else {
            continue;
        };
        let left = rect.left() + place as f32 * width;
        let height = ((delay / top) as f32 * rect.height()).max(1.0);
        let colour: Color32 = if late.is_some_and(|late| delay >= late) {
            colours.warning
        } else {
            colours.accent
        };
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(
                left..=left + width * 0.8,
                rect.bottom() - height..=rect.bottom(),
            ),
            0,
            colour,
        );
    }
    response
}
