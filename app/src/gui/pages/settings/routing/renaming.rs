//! The field that lies over a node while it is renamed.

use eframe::egui::{Align, Key, Layout, Rect, Response, Ui, UiBuilder, vec2};
use mads_core::settings::{Edit, Settings};

use super::super::editor::{Named, select_all};
use super::super::selection::Selection;
use super::graph::{Node, Origin};
use super::paint::Drawing;
use crate::gui::kit::{focus, widgets};

pub struct Renaming {
    pub node: Selection,
    typed: String,
    /// How many frames it has been shown for.
    frames: u32,
}

pub enum Progress {
    Typing,
    Cancelled,
    /// The edit, and the node under its new name.
    Done(Edit, Selection),
}

impl Renaming {
    /// Only what the file names can be renamed.
    pub fn of(node: &Node) -> Option<Self> {
        let is_in_file =
            node.is_agent() || matches!(node.origin(), Some(Origin::Declared | Origin::Missing));
        is_in_file.then(|| Self {
            node: node.selection(),
            typed: node.name.clone(),
            frames: 0,
        })
    }

    /// `place` is where the node is on the screen.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        node: &Node,
        place: Rect,
        settings: &Settings,
        drawing: &Drawing<'_>,
    ) -> Progress {
        let rect = Rect::from_center_size(
            place.center(),
            vec2((place.width() - 10.0).max(120.0), 26.0),
        );
        let layout = Layout::left_to_right(Align::Center);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(rect).layout(layout));
        let label = format!("New name of the {}", node.noun());
        let field = widgets::text_field(&mut ui, &mut self.typed, &label, "", rect.width());
        focus::start_in(&field, self.frames == 0);
        self.frames += 1;
        // A field drops its selection until it has had the focus for a frame.
        if self.frames <= 3 && self.typed == node.name {
            select_all(&field, &self.typed);
        }

        let new_name = self.typed.trim().to_owned();
        let is_changed = !new_name.is_empty() && new_name != node.name;
        let named = if node.is_agent() {
            Named::Agent(settings)
        } else {
            Named::Topic
        };
        if is_changed && let Some(problem) = named.problem(&new_name) {
            drawing.caption(rect.shrink(8.0), problem.to_owned(), drawing.colours.error);
            if widgets::entered(&field) {
                field.request_focus();
            }
            return if has_focus(&field) {
                Progress::Typing
            } else {
                Progress::Cancelled
            };
        }
        if has_focus(&field) {
            return Progress::Typing;
        }
        if !is_changed || ui.input(|input| input.key_pressed(Key::Escape)) {
            return Progress::Cancelled;
        }
        let name = node.name.clone();
        if node.is_agent() {
            let renamed = Selection::Section(new_name.clone());
            Progress::Done(Edit::RenameAgent { name, new_name }, renamed)
        } else {
            let renamed = Selection::Topic(new_name.clone());
            Progress::Done(Edit::RenameTopic { name, new_name }, renamed)
        }
    }
}

/// Unlike `Response::has_focus`, it still holds while another window is in front.
fn has_focus(field: &Response) -> bool {
    field.ctx.memory(|memory| memory.has_focus(field.id))
}
