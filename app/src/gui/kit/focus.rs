//! Shows where the keyboard is, and keeps its place.

use eframe::egui::scroll_area::ScrollAreaOutput;
use eframe::egui::{
    Context, Event, FocusDirection, Id, Key, Painter, Response, ScrollArea, StrokeKind, Ui,
};

use super::theme::palette;

const REMEMBERED: usize = 16;
/// Enough for the next row to be drawn, so that Tab finds it.
const SCROLL_MARGIN: f32 = 30.0;

#[derive(Default)]
pub struct Focus {
    /// What has had the focus, the latest last.
    trail: Vec<Id>,
}

impl Focus {
    /// Call this before anything is drawn. Once a form has closed, or Enter has left a field, Tab
    /// goes on from there and not from the top.
    pub fn begin(&self, context: &Context) {
        let latest = context.input(|input| {
            input.events.iter().rev().find_map(|event| match event {
                Event::Key { pressed: true, .. } => Some(true),
                Event::PointerButton { .. } => Some(false),
                _ => None,
            })
        });
        if let Some(is_key) = latest {
            context.data_mut(|data| data.insert_temp(by_keyboard_id(), is_key));
        }
        let is_lost = context.memory(|memory| memory.focused().is_none());
        if is_lost && context.input(|input| input.key_pressed(Key::Tab)) {
            let mut controls = self
                .trail
                .iter()
                .filter_map(|&id| context.read_response(id));
            if let Some(last) = controls.next_back() {
                last.request_focus();
            }
        }
    }

    /// Call this after everything is drawn. Many controls have no look of their own for the focus.
    pub fn end(&mut self, context: &Context) {
        let Some(control) = focused(context) else {
            return;
        };
        if self.trail.last() != Some(&control.id) {
            self.trail.retain(|id| *id != control.id);
            self.trail
                .drain(..self.trail.len().saturating_sub(REMEMBERED - 1));
            self.trail.push(control.id);
            context.request_repaint();
        }
        if is_by_keyboard(context) && control.interact_rect.is_positive() {
            let colour = palette(&context.global_style().visuals).accent;
            let painter = Painter::new(context.clone(), control.layer_id, context.content_rect());
            let ring = control.interact_rect.expand(1.0);
            painter.rect_stroke(ring, 6, (1.5, colour), StrokeKind::Outside);
        }
    }
}

/// Whether the last thing pressed was a key, and not a button of the mouse.
pub fn is_by_keyboard(context: &Context) -> bool {
    context.data(|data| data.get_temp(by_keyboard_id())) == Some(true)
}

/// Whether no dialog holds the focus. One does so for a frame after it has closed.
pub fn is_free(context: &Context) -> bool {
    context.memory(|memory| memory.top_modal_layer().is_none())
}

/// Gives the focus to the next control that is drawn.
pub fn give_to_next(ui: &Ui) {
    let stand_in = ui.scope_id().with("focus");
    ui.memory_mut(|memory| {
        memory.request_focus(stand_in);
        memory.move_focus(FocusDirection::Next);
        memory.interested_in_focus(stand_in, ui.layer_id());
    });
}

/// Gives the focus to the first field of a form. The click that opens the form counts as one
/// beside the field, and takes the focus away again, so it is also given in the frame after.
pub fn start_in(field: &Response, is_opening: bool) {
    let context = &field.ctx;
    let id = field.id.with("opened in");
    let frame = context.cumulative_frame_nr();
    if is_opening {
        context.data_mut(|data| data.insert_temp(id, frame));
    }
    if context
        .data(|data| data.get_temp(id))
        .is_some_and(|opened: u64| frame <= opened + 1)
    {
        field.request_focus();
        context.request_repaint();
    }
}

/// Call this inside a scroll area, after its contents.
pub fn scroll_into_view(ui: &Ui) {
    let control = match focused(ui.ctx()) {
        Some(control) if is_by_keyboard(ui.ctx()) => control,
        _ => return,
    };
    let is_inside =
        control.layer_id == ui.layer_id() && ui.min_rect().expand(1.0).contains_rect(control.rect);
    // A control outside this area can overlap the content that is scrolled out of view.
    let is_beside = control.interact_rect.is_positive()
        && !ui
            .clip_rect()
            .expand(1.0)
            .contains_rect(control.interact_rect);
    let fits = control.rect.height() < ui.clip_rect().height() - 2.0 * SCROLL_MARGIN;
    let id = ui.scope_id().with("in view");
    if is_inside && !is_beside && fits && ui.data(|data| data.get_temp(id)) != Some(control.id) {
        ui.data_mut(|data| data.insert_temp(id, control.id));
        ui.scroll_to_rect(control.rect.expand2([0.0, SCROLL_MARGIN].into()), None);
    }
}

/// A scroll area that keeps the focus in view, which egui's does not.
pub trait FollowFocus {
    fn follow_focus<R>(self, ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> ScrollAreaOutput<R>;
}

impl FollowFocus for ScrollArea {
    fn follow_focus<R>(self, ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> ScrollAreaOutput<R> {
        self.show(ui, |ui| {
            let inner = add(ui);
            scroll_into_view(ui);
            inner
        })
    }
}

fn focused(context: &Context) -> Option<Response> {
    context.read_response(context.memory(|memory| memory.focused())?)
}

fn by_keyboard_id() -> Id {
    Id::unique("by keyboard")
}
