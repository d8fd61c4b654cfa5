//! A message as text, and as bytes.

use eframe::egui::{Label, RichText, ScrollArea, TextStyle, Ui};
use mads_core::Value;
use mads_core::text::{counted, excerpt};
use mads_core::wire::Message;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;
use crate::units;

/// The text is made on the window's thread, so it has a bound.
const MAX_TEXT_BYTES: usize = 256 << 10;

const MAX_LINE_CHARS: usize = 2000;

/// A payload as indented JSON.
pub struct Text {
    lines: Vec<String>,
    is_cut: bool,
}

impl Text {
    pub fn of(payload: &Value) -> Self {
        let mut buffer: Vec<u8> = vec![0; MAX_TEXT_BYTES];
        let mut cursor = std::io::Cursor::new(buffer.as_mut_slice());
        let is_cut = serde_json::to_writer_pretty(&mut cursor, payload).is_err();
        let length = cursor.position() as usize;
        let lines = String::from_utf8_lossy(&buffer[..length])
            .lines()
            .map(str::to_owned)
            .collect();
        Self { lines, is_cut }
    }

    pub fn ui(&self, ui: &mut Ui) {
        if self.is_cut {
            widgets::statement(
                ui,
                Tone::Info,
                "This is the first 256 KiB. The tree and the hex view have the rest.",
            );
        }
        lines_ui(ui, "text", self.lines.len(), |index| {
            RichText::new(excerpt(&self.lines[index], MAX_LINE_CHARS))
        });
    }
}

/// Each frame after the topic, exactly as it crossed the wire.
pub fn hex_ui(ui: &mut Ui, message: &Message) {
    let per_row: usize = if ui.available_width() > 580.0 { 16 } else { 8 };
    let rows_of = |frame: &[u8]| 1 + frame.len().div_ceil(per_row);
    let frames = || (1..).zip(message.parts());
    let line = |mut row: usize| {
        for (number, frame) in frames() {
            if row == 0 {
                return RichText::new(format!("Frame {number}: {}", counted(frame.len(), "byte")))
                    .weak();
            } else if let Some(bytes) = frame.chunks(per_row).nth(row - 1) {
                let letter = |&byte: &u8| {
                    if (b' '..=b'~').contains(&byte) {
                        char::from(byte)
                    } else {
                        '·'
                    }
                };
                let hex: String = units::hex(bytes, " ");
                let letters: String = bytes.iter().map(letter).collect();
                return RichText::new(format!(
                    "{:04x}  {hex:<width$} {letters}",
                    (row - 1) * per_row,
                    width = per_row * 3
                ));
            }
            row -= rows_of(frame);
        }
        RichText::default()
    };
    lines_ui(
        ui,
        "hex",
        frames().map(|(_, frame)| rows_of(frame)).sum(),
        line,
    );
}

fn lines_ui(ui: &mut Ui, id: &str, count: usize, line: impl Fn(usize) -> RichText) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let height = ui.text_style_height(&TextStyle::Monospace);
    ScrollArea::both()
        .id_salt(id)
        .auto_shrink(false)
        .show_rows(ui, height, count, |ui, range| {
            for index in range {
                ui.add(
                    Label::new(line(index).monospace())
                        .extend()
                        .selectable(true),
                );
            }
        });
}
