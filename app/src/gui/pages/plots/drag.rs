//! Dragging a field, a signal or a line to a plot.

use eframe::egui::{DragAndDrop, Label, Rect, Response, Sense, StrokeKind, Ui};
use mads_core::text;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Change, Choice, PlotId, Target};

/// What can be dropped on a plot.
pub enum Dragged {
    Choice(Choice),
    Trace(PlotId, usize, String),
}

/// Makes something draggable to a plot.
pub fn drag_source(response: &Response, what: impl FnOnce() -> Option<Dragged>) {
    if response.drag_started()
        && let Some(what) = what()
    {
        DragAndDrop::set_payload(&response.ctx, what);
    }
}

/// The name of what is being dragged, at the pointer.
pub fn dragged_ui(ui: &Ui) {
    let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()) else {
        return;
    };
    let name = match &*dragged {
        Dragged::Choice(choice) => text::list(choice.traces.iter().map(|trace| trace.title()), 3),
        Dragged::Trace(.., name) => name.clone(),
    };
    let id = ui.scope_id().with("dragged");
    let pointer = eframe::egui::PopupAnchor::Pointer;
    eframe::egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), id, pointer)
        .gap(14.0)
        .show(|ui| ui.add(Label::new(widgets::with_icon(icons::CHART_LINE, &name)).extend()));
}

pub fn drop_zone(ui: &Ui, rect: Rect, target: Target, invitation: &str, intents: &mut Vec<Intent>) {
    let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()) else {
        return;
    };
    let colours = palette(ui.visuals());
    let is_under_pointer = ui.rect_contains_pointer(rect);
    if !invitation.is_empty() {
        ui.painter()
            .rect_filled(rect, 6, colours.tint(colours.accent));
        let font = eframe::egui::TextStyle::Body.resolve(ui.style());
        ui.painter().text(
            rect.center(),
            eframe::egui::Align2::CENTER_CENTER,
            invitation,
            font,
            colours.text,
        );
        widgets::spoken_as(
            ui.interact(rect, ui.scope_id().with("invitation"), Sense::hover()),
            invitation,
        );
    }
    if is_under_pointer {
        let fill = colours.accent.gamma_multiply(0.08);
        ui.painter()
            .rect(rect, 6, fill, (2.0, colours.accent), StrokeKind::Inside);
    }
    if is_under_pointer && ui.input(|input| input.pointer.any_released()) {
        DragAndDrop::clear_payload(ui.ctx());
        intents.push(Intent::from(match &*dragged {
            Dragged::Choice(choice) => Change::Add(choice.clone(), target),
            Dragged::Trace(plot, index, _) => Change::Move(*plot, *index, target),
        }));
    }
}
