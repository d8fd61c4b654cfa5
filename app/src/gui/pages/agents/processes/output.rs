//! The output of one process, or that of all merged with the broker's log.

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{FontId, Label, RichText, ScrollArea, Ui};
use mads_core::broker::{Command, Level, LogLine};
use mads_core::plan::{Order, OutputLine, ProcessStatus, Span, Style};
use mads_core::text::excerpt;

use super::colours::colour_of;
use crate::gui::kit::theme::{Palette, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, PlanIntent};
use crate::gui::model::plan::FollowedOutput;
use crate::units;

const LINE_HEIGHT: f32 = 17.0;
const INPUT_HEIGHT: f32 = 32.0;
const NAME_WIDTH: usize = 14;
const BROKER: &str = "broker";

#[derive(Clone, Copy)]
pub struct OutputInputs<'a> {
    pub broker: &'a BrokerModel,
    pub output: &'a FollowedOutput,
    /// Without one, all is shown.
    pub process: Option<&'a ProcessStatus>,
}

#[derive(Default)]
pub struct OutputView {
    search: String,
    input: String,
    /// The lines on show, and what they were chosen from.
    rows: Vec<Row>,
    rows_of: Option<Contents>,
}

#[derive(PartialEq)]
struct Contents {
    edition: u64,
    last_of_log: Option<u64>,
    search: String,
}

/// An index among the lines of the processes, or of the broker.
#[derive(Clone, Copy)]
enum Row {
    Printed(usize),
    Logged(usize),
}

impl OutputView {
    pub fn ui(&mut self, ui: &mut Ui, inputs: OutputInputs<'_>, intents: &mut Vec<Intent>) {
        let name = inputs.process.map(|it| &it.name);
        if inputs.output.process.as_ref() != name {
            self.input.clear();
            return intents.push(PlanIntent::Follow(name.cloned()).into());
        }
        self.choose_rows(inputs);
        let title = name.map_or("All processes, and the broker".to_owned(), |it| {
            format!("Output of {}", excerpt(it, 60))
        });
        widgets::sides(
            ui,
            |ui| {
                if widgets::icon_button(ui, icons::COPY, "Copy these lines").clicked() {
                    let colours = palette(ui.visuals());
                    let lines = self
                        .rows
                        .iter()
                        .map(|&it| line(it, inputs, colours).text + "\n");
                    ui.ctx().copy_text(lines.collect());
                }
                widgets::text_field(ui, &mut self.search, "Search the output", "Search", 110.0);
            },
            |ui| widgets::cell(ui, RichText::new(title).strong()),
        );
        let takes_input = if inputs.broker.takes_input() {
            inputs.process
        } else {
            None
        };
        let height = ui.available_height() - takes_input.map_or(0.0, |_| INPUT_HEIGHT);
        ui.scope(|ui| self.lines_ui(ui, inputs, height));
        if let Some(process) = takes_input {
            self.input_ui(ui, process, intents);
        }
    }

    fn choose_rows(&mut self, inputs: OutputInputs<'_>) {
        let log = &inputs.broker.log;
        let lines = &inputs.output.lines;
        let search = self.search.trim().to_lowercase();
        let contents = Some(Contents {
            edition: inputs.output.edition,
            last_of_log: log.back().map(|it| it.number),
            search: search.clone(),
        });
        if self.rows_of == contents {
            return;
        }
        self.rows_of = contents;
        let is_found = |text: &str| search.is_empty() || text.to_lowercase().contains(&search);
        let is_merged = inputs.process.is_none();
        self.rows.clear();
        for (index, line) in lines.iter().enumerate() {
            // The broker's log has the same news as the notes.
            let is_shown = if is_merged {
                !line.is_note && (is_found(&line.text) || is_found(&line.process))
            } else {
                is_found(&line.text)
            };
            self.rows.extend(is_shown.then_some(Row::Printed(index)));
        }
        if is_merged {
            let logged = (0..log.len()).filter(|&it| is_found(&log[it].text) || is_found(BROKER));
            self.rows.extend(logged.map(Row::Logged));
            let time = |row: &Row| match *row {
                Row::Printed(index) => lines[index].time,
                Row::Logged(index) => log[index].time,
            };
            self.rows.sort_by(|a, b| time(a).total_cmp(&time(b)));
        }
    }

    fn lines_ui(&self, ui: &mut Ui, inputs: OutputInputs<'_>, height: f32) {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = LINE_HEIGHT;
        let area = ScrollArea::both()
            // One that has shown only the hint would not begin at its end.
            .id_salt(("output", &inputs.output.process, self.rows.is_empty()))
            .stick_to_bottom(true)
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .max_height(height.max(0.0));
        if self.rows.is_empty() {
            let hint = match self.search.trim() {
                "" => "Nothing is printed yet.",
                _ => "No line has that text.",
            };
            area.show(ui, |ui| ui.weak(hint));
            return;
        }
        area.show_rows(ui, LINE_HEIGHT, self.rows.len(), |ui, range| {
            for &row in &self.rows[range] {
                let text = line(row, inputs, palette(ui.visuals()));
                ui.horizontal(|ui| ui.add(Label::new(text).extend().selectable(true)));
            }
        });
    }

    fn input_ui(&mut self, ui: &mut Ui, process: &ProcessStatus, intents: &mut Vec<Intent>) {
        ui.add_enabled_ui(process.state.is_alive(), |ui| {
            let hint = "Type a line for its input, and press Enter";
            let field = widgets::text_field(ui, &mut self.input, "Input", hint, f32::INFINITY);
            if widgets::entered(&field) {
                let order = Order::Input {
                    process: process.name.clone(),
                    line: std::mem::take(&mut self.input),
                };
                intents.push(Command::Plan(order).into());
                field.request_focus();
            }
        });
    }
}

fn line(row: Row, inputs: OutputInputs<'_>, colours: &Palette) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut add = |text: &str, colour| {
        job.append(
            text,
            0.0,
            TextFormat::simple(FontId::monospace(12.0), colour),
        );
    };
    let mut add_heading = |time: f64, name: &str| {
        add(&units::local_time(time, "%H:%M:%S%.3f  "), colours.weak);
        if inputs.process.is_none() {
            let name = excerpt(name, NAME_WIDTH - 1);
            add(&format!("{name:<NAME_WIDTH$}  "), colours.accent);
        }
    };
    match row {
        Row::Logged(index) => {
            let LogLine {
                time, level, text, ..
            } = &inputs.broker.log[index];
            add_heading(*time, BROKER);
            match level {
                Level::Error => add(&format!("Error: {text}"), colours.error),
                Level::Warning => add(&format!("Warning: {text}"), colours.warning),
                Level::Banner | Level::Info => add(text, colours.weak),
            }
        }
        Row::Printed(index) => {
            let line = &inputs.output.lines[index];
            add_heading(line.time, &line.process);
            if line.is_note {
                add(&format!("--- {}", line.text), colours.weak);
            } else {
                for (text, style) in parts(line) {
                    add(text, colour_of(style, colours));
                }
            }
        }
    }
    job
}

/// A span that does not fit its text, as a faulty broker might send, is skipped.
fn parts(line: &OutputLine) -> Vec<(&str, Style)> {
    let mut parts = Vec::new();
    let mut done = 0;
    let mut current = Style::default();
    for &Span { start, style } in &line.spans {
        if let Some(text) = line.text.get(done..start.into()) {
            parts.push((text, current));
            done = start.into();
            current = style;
        }
    }
    parts.push((&line.text[done..], current));
    parts
}
