//! The broker's log.

use std::collections::VecDeque;

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::broker::{Level, LogLine};
use mads_core::text::counted;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::units;

const LINE_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub struct Filter {
    text: String,
    is_only_trouble: bool,
}

pub fn log_ui(ui: &mut Ui, whole: &VecDeque<LogLine>, filter: &mut Filter) {
    let word = filter.text.trim().to_lowercase();
    let is_only_trouble = filter.is_only_trouble;
    let is_shown = |line: &&LogLine| {
        (!is_only_trouble || matches!(line.level, Level::Warning | Level::Error))
            && (word.is_empty() || line.text.to_lowercase().contains(&word))
    };
    let log = Vec::from_iter(whole.iter().filter(is_shown));
    let now = mads_core::now();
    let stamp = |line: &LogLine| units::dated_time(line.time, now);
    widgets::sides(
        ui,
        |ui| {
            if widgets::icon_button(ui, icons::COPY, "Copy the log").clicked() {
                ui.ctx().copy_text(
                    log.iter()
                        .map(|line| format!("{} {}\n", stamp(line), line.text))
                        .collect(),
                );
            }
            ui.checkbox(&mut filter.is_only_trouble, "Warnings and errors only");
            widgets::text_field(ui, &mut filter.text, "Filter the log", "Filter", 110.0);
        },
        |ui| {
            widgets::heading(ui, "Log");
            if let Some(first) = whole.front().filter(|first| first.number > 0) {
                let count = counted(first.number as usize, "older line");
                widgets::cell(ui, RichText::new(format!("without {count}")).small().weak());
            }
        },
    );
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().interact_size.y = LINE_HEIGHT;
    let area = ScrollArea::vertical()
        .id_salt("log")
        .auto_shrink(false)
        .min_scrolled_height(0.0)
        .stick_to_bottom(true);
    area.show_rows(ui, LINE_HEIGHT, log.len(), |ui, range| {
        for line in &log[range] {
            let tone = match line.level {
                Level::Warning => Some(Tone::Warning),
                Level::Error => Some(Tone::Error),
                Level::Banner | Level::Info => None,
            };
            ui.horizontal(|ui| {
                ui.label(RichText::new(stamp(line)).monospace().size(11.5).weak());
                let text = match tone {
                    Some(tone) => RichText::new(format!("{} {}", tone.icon(), line.text))
                        .color(tone.colour(ui.visuals())),
                    None => RichText::new(&line.text),
                };
                widgets::cell(ui, text.size(12.0));
            });
        }
    });
}

#[cfg(test)]
mod tests {
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable as _;

    use super::*;

    #[test]
    fn it_says_how_many_lines_have_left_it() {
        let log = VecDeque::from([LogLine {
            number: 7,
            time: 0.0,
            level: Level::Info,
            text: "Resumed".to_owned(),
        }]);
        let mut window = Harness::new_ui_state(
            |ui, has_fonts: &mut bool| {
                if std::mem::replace(has_fonts, true) {
                    log_ui(ui, &log, &mut Filter::default());
                } else {
                    crate::gui::kit::theme::install(ui.ctx());
                }
            },
            false,
        );
        window.run_steps(2);
        window.get_by_label("without 7 older lines");
    }
}
