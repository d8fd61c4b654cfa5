//! The values at the cursors and the statistics of every line, in one table under the plots.

use std::ops::Range;

use eframe::egui::{Align, FontId, Label, Layout, Response, RichText, Sense, Ui, vec2};
use mads_core::text::excerpt;

use super::entry::{CHAR_WIDTH, paint_sample, sample_width};
use super::names::full_label;
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::layout::{Plot, Trace};
use crate::gui::model::plots::Plotted;
use crate::gui::pages::plots::chart::Pen;
use crate::gui::pages::plots::scene::{PlotLine, Reading, Scene};
use crate::gui::pages::plots::short_name::shortened;

const ROW_HEIGHT: f32 = 18.0;

const FONT_SIZE: f32 = 11.0;

const DIGIT_WIDTH: f32 = 6.65;

const CELL_GAP: f32 = 7.0;

const LEAST_NAME_WIDTH: f32 = 90.0;

const AT_CURSORS: [&str; 3] = ["A", "B", "B − A"];

const STATISTICS: [&str; 6] = ["Min", "Max", "Mean", "RMS", "Std", "P-P"];

/// What lasts from one frame to the next.
#[derive(Default)]
pub struct TableView {
    /// For each column, the most characters that it has had. Live figures then do not move it.
    chars: Vec<usize>,
    rows: usize,
}

pub struct Table {
    titles: Vec<&'static str>,
    rows: Vec<Row>,
    widths: Vec<f32>,
}

struct Row {
    name: String,
    label: String,
    unit: String,
    pen: Pen,
    cells: Vec<String>,
    /// Why its figures are not exact, or are missing.
    remark: Option<String>,
}

impl TableView {
    /// There is none without cursors or statistics. A line that is in several plots has one row.
    pub fn table(&mut self, ui: &Ui, plotted: Plotted<'_>, plots: &[&Plot]) -> Option<Table> {
        let layout = plotted.layout;
        let has_cursors = layout.time.cursors.is_some();
        let mut titles = Vec::new();
        if has_cursors {
            titles.extend(AT_CURSORS);
        }
        if layout.shows_statistics {
            titles.extend(STATISTICS);
        }
        let mut rows = Vec::new();
        let mut listed: Vec<(&Trace, &str)> = Vec::new();
        let has_figures =
            |plot: &&&Plot| !plot.features.is_of_one_message && !plot.features.shows_poses;
        for plot in plots.iter().filter(has_figures) {
            let is_read_by_cursors = has_cursors && plot.features.draws_lines;
            if !layout.shows_statistics && !is_read_by_cursors {
                continue;
            }
            for line in Scene::of(ui, plotted, plot, 0.0, None).lines {
                let trace = &plot.traces[line.trace];
                let is_listed = listed
                    .iter()
                    .any(|(it, sender)| *sender == line.sender && it.is_same(trace));
                if !is_listed && !trace.style.is_hidden {
                    listed.push((trace, line.sender));
                    rows.push(Row::of(plotted, trace, &line));
                }
            }
        }
        if self.rows != rows.len() || self.chars.len() != titles.len() {
            self.rows = rows.len();
            self.chars = vec![6; titles.len()];
        }
        for row in &rows {
            for (most, cell) in self.chars.iter_mut().zip(&row.cells) {
                *most = cell.chars().count().max(*most);
            }
        }
        let widths = self
            .chars
            .iter()
            .map(|&it| DIGIT_WIDTH * it as f32 + CELL_GAP);
        (!rows.is_empty()).then(|| Table {
            titles,
            rows,
            widths: widths.collect(),
        })
    }
}

impl Table {
    pub fn height(&self, width: f32) -> f32 {
        (self.bands(width).len() * (1 + self.rows.len())) as f32 * ROW_HEIGHT
    }

    pub fn ui(&self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        ui.spacing_mut().interact_size = vec2(0.0, ROW_HEIGHT);
        let width = ui.available_width();
        let bands = self.bands(width);
        let widest = bands.iter().map(|it| self.width_of(it)).fold(0.0, f32::max);
        let longest = self
            .rows
            .iter()
            .map(|it| it.label.chars().count() + it.unit.chars().count());
        let wanted = 40.0 + CHAR_WIDTH * longest.max().unwrap_or(0) as f32;
        let name_width = wanted.min(width - widest).max(LEAST_NAME_WIDTH / 2.0);
        // Several bands all end at the right edge.
        let most_spare = if bands.len() > 1 { width } else { 24.0 };
        for band in bands {
            let spare = (width - name_width - self.width_of(&band)) / band.len() as f32;
            let cell_ui = |ui: &mut Ui, column: usize, text: RichText| {
                right_aligned_cell(ui, self.widths[column] + spare.clamp(0.0, most_spare), text)
            };
            ui.horizontal(|ui| {
                let top = ui.cursor().top();
                ui.painter().hline(
                    ui.max_rect().x_range(),
                    top,
                    (1.0, palette(ui.visuals()).line),
                );
                ui.add_space(name_width);
                for column in band.clone() {
                    cell_ui(
                        ui,
                        column,
                        RichText::new(self.titles[column]).small().weak(),
                    );
                }
            });
            for row in &self.rows {
                ui.horizontal(|ui| {
                    row.name_ui(ui, name_width);
                    for column in band.clone() {
                        let text = &row.cells[column];
                        let cell = cell_ui(
                            ui,
                            column,
                            RichText::new(text).font(FontId::monospace(FONT_SIZE)),
                        );
                        let words = format!("{} of {} is {text}", self.titles[column], row.name);
                        let cell = widgets::spoken_as(cell, words);
                        if let Some(remark) = &row.remark {
                            cell.on_hover_text(remark);
                        }
                    }
                });
            }
        }
    }

    /// Columns that do not fit go on below, so that no figure is cut or out of sight.
    fn bands(&self, width: f32) -> Vec<Range<usize>> {
        let count = self.titles.len();
        // Counting from the last column keeps the statistics together.
        let split = |size: usize| {
            let ends = (1..=count).filter(|end| (count - end).is_multiple_of(size));
            Vec::from_iter(ends.map(|end| end.saturating_sub(size)..end))
        };
        let fits = |bands: &Vec<Range<usize>>| {
            bands
                .iter()
                .all(|it| LEAST_NAME_WIDTH + self.width_of(it) <= width)
        };
        [9, 6, 3, 2]
            .map(split)
            .into_iter()
            .find(fits)
            .unwrap_or_else(|| split(1))
    }

    fn width_of(&self, band: &Range<usize>) -> f32 {
        self.widths[band.clone()].iter().sum()
    }
}

impl Row {
    fn of(plotted: Plotted<'_>, trace: &Trace, line: &PlotLine<'_>) -> Self {
        let digits = line.digits();
        let mut cells = Vec::new();
        if let Some([a, b]) = &line.at_cursors {
            let value = |reading: &Reading| reading.text("", |value| digits.show(value));
            let rise = a.number().zip(b.number()).map(|(a, b)| digits.show(b - a));
            cells.extend([value(a), value(b), rise.unwrap_or_default()]);
        } else if plotted.layout.time.cursors.is_some() {
            cells.resize(AT_CURSORS.len(), String::new());
        }
        let doubt = if line.is_partial {
            Some(
                "≈ leaves out samples that were skipped, are no longer held, or are still being read.",
            )
        } else {
            line.has_gap
                .then_some("≈ is taken across a gap in the line.")
        };
        let sign = if doubt.is_some() { "≈" } else { "" };
        match line.statistics {
            Some(it) => {
                let figures = [it.min, it.max, it.mean, it.rms(), it.std, it.max - it.min];
                cells.extend(figures.map(|figure| format!("{sign}{}", digits.show(figure))));
            }
            None => cells.extend(STATISTICS.map(|_| "–".to_owned())),
        }
        Self {
            name: line.name.clone(),
            label: full_label(plotted, trace, line),
            unit: excerpt(&trace.calibration.unit, 8),
            pen: line.pen,
            cells,
            remark: doubt.map(str::to_owned).or(line.absence.clone()),
        }
    }

    fn name_ui(&self, ui: &mut Ui, width: f32) {
        let left = ui.cursor().left();
        let size = vec2(sample_width(self.pen), ROW_HEIGHT);
        let (area, _) = ui.allocate_exact_size(size, Sense::hover());
        paint_sample(ui, area, self.pen, false);
        ui.add_space(4.0);
        let chars = ((width - size.x - 8.0) / 6.2) as usize;
        let name = shortened(
            &self.label,
            chars.saturating_sub(self.unit.chars().count() + 1).max(3),
        );
        ui.scope(|ui| {
            ui.set_max_width(width - size.x - 4.0);
            let label = Label::new(RichText::new(name).small())
                .truncate()
                .show_tooltip_when_elided(false);
            ui.add(label).on_hover_text(excerpt(&self.name, 200));
            ui.add_space(4.0);
            widgets::cell(ui, RichText::new(&self.unit).small().weak());
        });
        ui.add_space((left + width - ui.cursor().left()).max(0.0));
    }
}

fn right_aligned_cell(ui: &mut Ui, width: f32, text: RichText) -> Response {
    let size = vec2(width, ROW_HEIGHT);
    let filled = |ui: &mut Ui| {
        ui.set_min_size(size);
        ui.add(Label::new(text).extend())
    };
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), filled)
        .inner
}
