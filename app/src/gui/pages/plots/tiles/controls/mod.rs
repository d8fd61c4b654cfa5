//! Buttons, switches, sliders, numbers and choices, which send messages.

mod form;
mod inputs;
mod offers;

use eframe::egui::{Align, Label, Layout, Rect, RichText, StrokeKind, Ui, UiBuilder, vec2};
use mads_core::Pointer;
use mads_core::store::SourceId;
use mads_core::text::excerpt;
pub use offers::{message_offers_ui, value_offers_ui};

use super::tile::{Height, Tile};
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{ControlsIntent, Intent, PlotsIntent};
use crate::gui::model::layout::{Control, Features, Input, MAX_CONTROLS, Plot, View, ViewKind};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

const CELL_HEIGHT: f32 = 56.0;
const LEAST_CELL_WIDTH: f32 = 380.0;
const GAP: f32 = 4.0;

/// A shorter wait is not shown, since the words would flicker.
const SLOW_SECONDS: f64 = 0.4;

pub struct ControlsTile;

impl Tile for ControlsTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: View::CONTROLS,
            label: "Controls",
            features: Features::of_panel(),
            analyse: None,
        }
    }

    fn height(&self, plot: &Plot, width: f32) -> Height {
        let rows = plot.controls.len().div_ceil(columns(plot, width)).max(1);
        Height::Fixed(rows as f32 * (CELL_HEIGHT + GAP) - GAP)
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, intents: &mut Vec<Intent>) {
        let area = ui.available_rect_before_wrap();
        if tile.plot.controls.is_empty() {
            return empty_ui(ui, tile, intents);
        }
        let columns = columns(tile.plot, area.width());
        let step = vec2((area.width() + GAP) / columns as f32, CELL_HEIGHT + GAP);
        for index in 0..tile.plot.controls.len() {
            let corner = area.min + step * vec2((index % columns) as f32, (index / columns) as f32);
            let cell = Rect::from_min_size(corner, step - vec2(GAP, GAP));
            let colours = palette(ui.visuals());
            ui.painter().rect(
                cell,
                4,
                colours.well,
                (1.0, colours.line),
                StrokeKind::Inside,
            );
            let inside = UiBuilder::new().max_rect(cell.shrink2(vec2(8.0, 5.0)));
            let mut ui = ui.new_child(inside.id_salt(index));
            ui.shrink_clip_rect(cell);
            control_ui(&mut ui, tile, index, intents);
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        let Some(last) = plot.controls.last() else {
            return;
        };
        let added = blank_control(&last.source);
        let has_room = plot.controls.len() < MAX_CONTROLS;
        widgets::form_row(ui, "Controls", |ui| {
            if widgets::button_if(ui, has_room, icons::PLUS, "Add a control").clicked() {
                plot.controls.push(added);
                ui.close();
            }
        });
    }
}

fn columns(plot: &Plot, width: f32) -> usize {
    let fitting = (width / LEAST_CELL_WIDTH) as usize;
    fitting.min(plot.controls.len()).max(1)
}

fn empty_ui(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    let advice = "Right-click a value in a message to make a control, or fill in a new one.";
    widgets::cell(ui, RichText::new(advice).weak());
    if tile.is_editable() && widgets::button(ui, icons::PLUS, "Add a control").clicked() {
        let control = blank_control(&tile.inputs.home());
        intents.push(tile.edit(|plot| plot.controls.push(control)));
    }
}

/// Its message has a place for a value, so that it can become any kind.
fn blank_control(source: &SourceId) -> Control {
    Control {
        label: String::new(),
        source: source.clone(),
        topic: String::new(),
        message: serde_json::json!({"value": 0}),
        pointer: Pointer::default().child("value"),
        input: Input::Button,
        form: None,
        needs_review: false,
    }
}

fn control_ui(ui: &mut Ui, tile: TileInputs<'_>, index: usize, intents: &mut Vec<Intent>) {
    let control = &tile.plot.controls[index];
    let model = tile.inputs.controls;
    let name = excerpt(control.name(), 60);
    let unreachable = || tile.inputs.reach().network(&control.source).err();
    let obstacle = control.fault().or_else(unreachable);
    let last_message = model.last_message(control);
    let mut used = None;
    let buttons = |ui: &mut Ui| {
        if tile.is_editable() {
            let edit = widgets::icon_button(ui, icons::PENCIL_SIMPLE, "Change this control")
                .accessible_name(format!("Change the control {name}"));
            widgets::form_popup(&edit).show(|ui| form::form_ui(ui, tile, index, intents));
        }
        if control.needs_review && obstacle.is_none() {
            let review = widgets::primary_button(ui, true, "", "Review…");
            if review.accessible_name(format!("Review {name}")).clicked() {
                intents.push(PlotsIntent::AllowControl(Box::new(control.clone())).into());
            }
        }
    };
    widgets::sides(ui, buttons, |ui| {
        if control.input != Input::Button {
            let width = (ui.available_width() * 0.3).min(130.0);
            widgets::column(ui, width, |ui| widgets::cell(ui, &name));
        }
        if obstacle.is_some() || control.needs_review {
            ui.disable();
        }
        used = inputs::input_ui(ui, control, &name, last_message);
    });
    if let Some(inputs::Used(value)) = used {
        intents.push(ControlsIntent::Use(Box::new(control.clone()), value).into());
    }

    let message = last_message.unwrap_or(&control.message);
    let sends = format!(
        "{} on {:?}",
        excerpt(&message.to_string(), 400),
        control.topic
    );
    let waits_since = model.waits_since(control);
    if waits_since.is_some() {
        ui.ctx().request_repaint_after_secs(SLOW_SECONDS as f32);
    }
    let is_slow = waits_since.is_some_and(|it| tile.inputs.sources.uptime - it > SLOW_SECONDS);
    let (tone, text) = match (obstacle, model.verdict_on(control)) {
        (Some(obstacle), _) => (Some(Tone::Warning), obstacle),
        _ if control.needs_review => (Some(Tone::Info), format!("From a file. It sends {sends}")),
        _ if is_slow => (Some(Tone::Warning), "Waiting for the broker…".to_owned()),
        (None, Some(verdict)) => (Some(verdict.tone), verdict.text.clone()),
        (None, None) => (None, format!("Not used yet. It sends {sends}")),
    };
    remark_ui(ui, tone, &text, &name, &sends);
}

/// One line, so that nothing moves when it changes.
fn remark_ui(ui: &mut Ui, tone: Option<Tone>, text: &str, name: &str, sends: &str) {
    let shown = RichText::new(widgets::with_icon(tone.map_or("", Tone::icon), text)).small();
    let shown = match tone {
        None | Some(Tone::Good) => shown.weak(),
        Some(tone) => shown.color(tone.colour(ui.visuals())),
    };
    ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
        let label = ui.add(Label::new(shown).truncate().show_tooltip_when_elided(false));
        let help = if text.contains(sends) {
            text.to_owned()
        } else {
            format!("{text}\nIt sends {sends}")
        };
        widgets::spoken_as(label, format!("{name}: {text}")).on_hover_text(help);
    });
}
