//! The file as text, with line numbers.

use std::sync::Arc;

use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align2, Frame, Galley, Id, Key, Margin, Modifiers, Panel, Rect, ScrollArea, TextBuffer,
    TextEdit, TextStyle, Ui, pos2,
};

use super::highlight::highlight;
use crate::gui::state::{Edit, Editor};
use crate::gui::theme::{Tone, palette};
use crate::gui::widgets;

const GUTTER: i8 = 48;

#[derive(Default)]
pub struct TextView {
    text: String,
    /// The revision of the draft that `text` shows.
    revision: Option<u64>,
    /// The last highlighting, and whether it was for the dark theme.
    highlighted: Option<(LayoutJob, bool)>,
}

impl TextView {
    pub fn ui(&mut self, ui: &mut Ui, editor: &Editor, is_editable: bool, edits: &mut Vec<Edit>) {
        if self.revision.replace(editor.revision()) != Some(editor.revision()) {
            self.text = editor.plain_text();
        }
        let id = Id::unique("settings text");
        if ui.memory(|memory| memory.has_focus(id)) {
            take_undo_keys(ui, edits);
        }
        // Below the text, so that it does not move while the user types.
        if let Err(error) = editor.settings() {
            let frame = Frame::new().inner_margin(Margin {
                top: 6,
                ..Margin::ZERO
            });
            Panel::bottom("syntax")
                .frame(frame)
                .show_separator_line(false)
                .show(ui, |ui| {
                    widgets::notice(
                        ui,
                        Tone::Error,
                        &format!("Line {}: {}", error.line, error.message),
                        |_| {},
                    );
                });
        }
        let colours = palette(ui.visuals());
        let bad_line: Option<usize> = editor.settings().err().map(|error| error.line);
        Frame::new()
            .fill(colours.well)
            .stroke((1.0, colours.line))
            .corner_radius(6)
            .show(ui, |ui| {
                let size = ui.available_size();
                ScrollArea::both().auto_shrink(false).show(ui, |ui| {
                    let highlighted = &mut self.highlighted;
                    let mut layouter =
                        |ui: &Ui, text: &dyn TextBuffer, _width: f32| -> Arc<Galley> {
                            let is_dark: bool = ui.visuals().dark_mode;
                            highlighted.take_if(|(job, was_dark)| {
                                job.text != text.as_str() || *was_dark != is_dark
                            });
                            let (job, _) = highlighted
                                .get_or_insert_with(|| (highlight(ui, text.as_str()), is_dark));
                            ui.fonts_mut(|fonts| fonts.layout_job(job.clone()))
                        };
                    let mut read_only: &str = if is_editable { "" } else { &self.text.clone() };
                    let buffer: &mut dyn TextBuffer = if is_editable {
                        &mut self.text
                    } else {
                        &mut read_only
                    };
                    let frame = Frame::new().inner_margin(Margin {
                        left: GUTTER,
                        ..Margin::same(8)
                    });
                    let field = TextEdit::multiline(buffer)
                        .id(id)
                        .code_editor()
                        .frame(frame)
                        .min_size(size)
                        .desired_width(size.x);
                    let output = field.layouter(&mut layouter).show(ui);
                    gutter_ui(ui, &output.galley, output.galley_pos, bad_line);
                    if output
                        .response
                        .response
                        .accessible_name("Settings text")
                        .changed()
                    {
                        edits.push(Edit::Type(self.text.clone()));
                    }
                });
            });
    }
}

/// The field has an undo history of its own, which knows nothing of the forms.
fn take_undo_keys(ui: &Ui, edits: &mut Vec<Edit>) {
    let keys = [
        (Modifiers::COMMAND | Modifiers::SHIFT, Key::Z, Edit::Redo),
        (Modifiers::COMMAND, Key::Y, Edit::Redo),
        (Modifiers::COMMAND, Key::Z, Edit::Undo),
    ];
    let pressed = keys
        .into_iter()
        .filter(|&(held, key, _)| ui.input_mut(|input| input.consume_key(held, key)));
    edits.extend(pressed.map(|(.., edit)| edit));
}

fn gutter_ui(ui: &Ui, galley: &Galley, origin: eframe::egui::Pos2, bad_line: Option<usize>) {
    let (colours, visible) = (palette(ui.visuals()), ui.clip_rect());
    let font = TextStyle::Monospace.resolve(ui.style());
    for (number, row) in (1..).zip(&galley.rows) {
        let line: Rect = row.rect().translate(origin.to_vec2());
        if line.bottom() < visible.top() || line.top() > visible.bottom() {
            continue;
        }
        let is_bad: bool = bad_line == Some(number);
        if is_bad {
            ui.painter().rect_filled(
                Rect::from_x_y_ranges(visible.x_range(), line.y_range()),
                0,
                colours.error.gamma_multiply(0.16),
            );
        }
        let colour = if is_bad {
            colours.error
        } else {
            colours.weak.gamma_multiply(0.7)
        };
        ui.painter().text(
            pos2(origin.x - 12.0, line.top()),
            Align2::RIGHT_TOP,
            number,
            font.clone(),
            colour,
        );
    }
}
