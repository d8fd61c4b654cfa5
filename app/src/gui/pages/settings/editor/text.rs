//! The file as text, with line numbers.

use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align, Align2, FontId, Frame, Galley, Id, Margin, Pos2, Rect, ScrollArea, TextBuffer, TextEdit,
    TextStyle, Ui, pos2,
};
use mads_core::settings::Edit;

use super::super::inputs::Inputs;
use super::highlight::highlight;
use super::typed::take_undo_keys;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::model::intent::Intent;

const GUTTER: i8 = 48;

#[derive(Default)]
pub struct TextView {
    text: String,
    /// The revision of the draft that `text` shows.
    revision: Option<u64>,
    /// The last highlighting, and whether it was for the dark theme.
    highlighted: Option<(LayoutJob, bool)>,
    wanted_line: Option<usize>,
}

impl TextView {
    pub fn go_to(&mut self, line: usize) {
        self.wanted_line = Some(line);
    }

    pub fn ui(&mut self, ui: &mut Ui, inputs: Inputs<'_>, intents: &mut Vec<Intent>) {
        let Inputs {
            draft, is_editable, ..
        } = inputs;
        if self.revision.replace(draft.revision()) != Some(draft.revision()) {
            self.text = draft.plain_text();
        }
        let id = Id::unique("settings text");
        if ui.memory(|memory| memory.has_focus(id)) {
            take_undo_keys(ui, intents);
        }
        let colours = palette(ui.visuals());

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
                            let is_dark = ui.visuals().dark_mode;
                            highlighted.take_if(|(job, was_dark)| {
                                job.text != text.as_str() || *was_dark != is_dark
                            });
                            let (job, _) = highlighted
                                .get_or_insert_with(|| (highlight(ui, text.as_str()), is_dark));
                            ui.fonts_mut(|fonts| fonts.layout_job(job.clone()))
                        };
                    let mut read_only = if is_editable { "" } else { &self.text.clone() };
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
                    margins_ui(ui, &output.galley, output.galley_pos, inputs);
                    if let Some(row) = self
                        .wanted_line
                        .take()
                        .and_then(|line| output.galley.rows.get(line - 1))
                    {
                        let start = Rect::from_min_size(
                            output.galley_pos + row.rect().min.to_vec2(),
                            [1.0, row.height()].into(),
                        );
                        ui.scroll_to_rect(start, Some(Align::Center));
                    }
                    if output
                        .response
                        .response
                        .accessible_name("Settings text")
                        .changed()
                    {
                        intents.push(Edit::Type(self.text.clone()).into());
                    }
                });
            });
    }
}

/// The numbers at the left of the lines in view, what is found in them, and the problems at their
/// right.
fn margins_ui(ui: &Ui, galley: &Galley, origin: Pos2, inputs: Inputs<'_>) {
    let findings = inputs.draft.findings();
    let word = Vec::from_iter(inputs.searched.chars());
    let colours = palette(ui.visuals());
    let visible = ui.clip_rect();
    let font = TextStyle::Monospace.resolve(ui.style());
    let first = galley
        .rows
        .partition_point(|row| origin.y + row.rect().bottom() < visible.top());
    for (number, row) in (1..).zip(&galley.rows).skip(first) {
        let line = row.rect().translate(origin.to_vec2());
        if line.top() > visible.bottom() {
            break;
        }
        for glyphs in row.glyphs.windows(word.len().max(1)) {
            if glyphs
                .iter()
                .flat_map(|it| it.chr.to_lowercase())
                .eq(word.iter().copied())
            {
                let span =
                    line.left() + glyphs[0].pos.x..=line.left() + glyphs[glyphs.len() - 1].max_x();
                ui.painter().rect_filled(
                    Rect::from_x_y_ranges(span, line.y_range()),
                    2,
                    colours.warning.gamma_multiply(0.35),
                );
            }
        }
        // They are in order of line, and then the worst first.
        let finding = findings
            .get(findings.partition_point(|finding| finding.line < number))
            .filter(|finding| finding.line == number);
        let mut colour = colours.weak.gamma_multiply(0.7);
        if let Some(finding) = finding {
            let tone: Tone = finding.severity.into();
            colour = tone.colour(ui.visuals());
            ui.painter().rect_filled(
                Rect::from_x_y_ranges(visible.x_range(), line.y_range()),
                0,
                colour.gamma_multiply(0.12),
            );
            let note = format!("{} {}", tone.icon(), finding.message);
            let start = line.right_top() + [20.0, 0.0].into();
            let mut note = LayoutJob::simple_singleline(note, FontId::proportional(12.0), colour);
            note.wrap =
                TextWrapping::truncate_at_width((visible.right() - start.x - 12.0).max(0.0));
            ui.painter()
                .galley(start, ui.painter().layout_job(note), colour);
        }
        ui.painter().text(
            pos2(origin.x - 12.0, line.top()),
            Align2::RIGHT_TOP,
            number,
            font.clone(),
            colour,
        );
    }
}
