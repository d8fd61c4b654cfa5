//! Draws the blocks of a chapter.

use eframe::egui::{Align, Frame, Label, Layout, Margin, RichText, Ui, vec2};

use super::blocks::{Block, Span};
use super::chapters::chapter_of;
use crate::gui::kit::theme::{self, palette};
use crate::gui::kit::widgets;

const CELL_GAP: f32 = 14.0;

/// A link that is clicked goes into `followed`.
pub fn block_ui(ui: &mut Ui, block: &Block, followed: &mut Option<String>) {
    match block {
        Block::Heading { level, text } => {
            if *level > 1 {
                ui.add_space(8.0);
            }
            let size = (22.0 - 3.0 * *level as f32).max(13.5);
            ui.label(RichText::new(text).font(theme::bold(size)));
        }
        Block::Paragraph(spans) => spans_ui(ui, spans, followed),
        Block::Item(mark, spans) => {
            ui.horizontal_top(|ui| {
                ui.weak(mark);
                ui.vertical(|ui| spans_ui(ui, spans, followed));
            });
        }
        Block::Code(text) => widgets::card(ui, |ui| {
            ui.add(
                Label::new(RichText::new(text).monospace())
                    .wrap()
                    .selectable(true),
            );
        }),
        Block::Table(rows) => table_ui(ui, rows, followed),
    }
}

fn spans_ui(ui: &mut Ui, spans: &[Span], followed: &mut Option<String>) {
    ui.spacing_mut().interact_size.y = 19.0;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        for span in spans {
            let mut text = RichText::new(&span.text);
            if span.is_code {
                text = text.monospace();
            } else if span.is_stressed {
                text = text.font(theme::bold(13.0));
            }
            match &span.link {
                Some(link) if chapter_of(link).is_some() || link.starts_with('#') => {
                    if ui.link(text).clicked() {
                        *followed = Some(link.clone());
                    }
                }
                _ => _ = ui.label(text),
            }
        }
    });
}

fn table_ui(ui: &mut Ui, rows: &[Vec<Vec<Span>>], followed: &mut Option<String>) {
    let widths = column_widths(rows, ui.available_width() - CELL_GAP);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = vec2(CELL_GAP, 0.0);
        for (index, row) in rows.iter().enumerate() {
            let mut frame = Frame::new()
                .corner_radius(4)
                .inner_margin(Margin::symmetric(6, 4));
            if index % 2 == 1 {
                frame = frame.fill(palette(ui.visuals()).stripe);
            }
            frame.show(ui, |ui| {
                if index == 0 {
                    ui.visuals_mut().override_text_color = Some(palette(ui.visuals()).weak);
                }
                ui.horizontal_top(|ui| {
                    for (cell, &width) in row.iter().zip(&widths) {
                        ui.allocate_ui_with_layout(
                            vec2(width, 0.0),
                            Layout::top_down(Align::Min),
                            |ui| {
                                ui.set_width(width);
                                spans_ui(ui, cell, followed);
                            },
                        );
                    }
                });
            });
        }
    });
}

/// The square root leaves a short column enough room beside a very long one.
fn column_widths(rows: &[Vec<Vec<Span>>], room: f32) -> Vec<f32> {
    let length = |cell: &Vec<Span>| cell.iter().map(|span| span.text.len()).sum::<usize>();
    let longest = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(length)
            .max()
    };
    let count = rows.first().map_or(0, Vec::len);
    let weights: Vec<f32> = (0..count)
        .map(|it| (longest(it).unwrap_or(1) as f32).sqrt())
        .collect();
    let total: f32 = weights.iter().sum();
    let room = room - CELL_GAP * count.saturating_sub(1) as f32;
    weights.iter().map(|weight| room * weight / total).collect()
}
