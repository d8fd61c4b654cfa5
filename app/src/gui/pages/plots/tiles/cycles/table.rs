//! A row for each cycle. A title sorts by its column.

use eframe::egui::{Align, RichText, Ui};
use mads_core::signal::cycles::Figure;

use super::listing::{Choices, Column, Listing, Subject};
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::pages::plots::axes;
use crate::units;

const ROW_HEIGHT: f32 = 18.0;

pub struct Table<'a> {
    pub subject: &'a Subject<'a>,
    pub subjects: &'a [Subject<'a>],
    pub listing: &'a Listing,
    /// The index of the cycle at cursor A.
    pub selected: Option<usize>,
    pub wanted_row: Option<usize>,
    pub is_simulated: bool,
}

impl Table<'_> {
    /// Gives the index of a cycle that is clicked.
    pub fn ui(&self, ui: &mut Ui, choices: &mut Choices) -> Option<usize> {
        let columns = fitting_columns(ui.available_width(), self.listing.choices);
        let total: f32 = columns.iter().map(|it| width_of(*it)).sum();
        let shares = Vec::from_iter(columns.iter().map(|it| width_of(*it) / total));
        ui.spacing_mut().interact_size.y = ROW_HEIGHT;
        let mut table = widgets::table_builder(ui, "cycles", &shares).animate_scrolling(false);
        if let Some(row) = self.wanted_row {
            table = table.scroll_to_row(row, Some(Align::Center));
        }
        let table = table.header(ROW_HEIGHT, |mut row| {
            for &column in &columns {
                row.col(|ui| widgets::right_aligned(ui, |ui| title_ui(ui, column, choices)));
            }
        });
        let mut clicked = None;
        table.body(|body| {
            body.rows(ROW_HEIGHT, self.listing.order.len(), |mut row| {
                let index = self.listing.order[row.index()];
                row.set_selected(self.selected == Some(index));
                for &column in &columns {
                    row.col(|ui| widgets::right_aligned(ui, |ui| self.cell_ui(ui, index, column)));
                }
                let response = row
                    .response()
                    .on_hover_ui(|ui| _ = ui.label(self.details(index)));
                if response.clicked() {
                    clicked = Some(index);
                }
            });
        });
        clicked
    }

    fn cell_ui(&self, ui: &mut Ui, index: usize, column: Column) {
        let cycle = &self.subject.cycles()[index];
        let stands_out = cycle.oddness.is_some_and(|it| it.stands_out());
        let text = match (column, self.subject.value(index, column)) {
            (Column::Oddness, None) if cycle.has_gap => "gap".to_owned(),
            (_, None) => "–".to_owned(),
            (Column::Number, _) => self.subject.number(index),
            (Column::Start, Some(time)) => axes::time_label(time, 1e-3, self.is_simulated),
            (Column::Oddness, Some(score)) if stands_out => {
                format!("! {score:.1}")
            }
            (Column::Oddness, Some(score)) => format!("{score:.1}"),
            (Column::Figure(figure), Some(value)) => self.subject.show(figure, value),
        };
        let mut text = RichText::new(text).monospace().size(11.0);
        if column == Column::Oddness && (stands_out || cycle.has_gap) {
            text = text.color(palette(ui.visuals()).warning);
        }
        let cell = ui.label(text);
        if column == Column::Number {
            widgets::spoken_as(cell, format!("Cycle no. {}", self.subject.number(index)));
        }
    }

    /// All of its figures, since a narrow table leaves some out.
    fn details(&self, index: usize) -> String {
        let subject = self.subject;
        let cycle = &subject.cycles()[index];
        let mut rows = vec![format!("From {}", units::moment(cycle.start))];
        for figure in Figure::ALL {
            if let Some(value) = cycle.value(subject.channel, figure) {
                let unit = figure.unit(subject.unit);
                rows.push(format!(
                    "{} {} {unit}",
                    figure.name(),
                    subject.show(figure, value)
                ));
            }
        }
        if cycle.has_gap {
            rows.push("A part of it is missing, so it is not compared.".to_owned());
        }
        let oddity = subject.oddity(self.subjects, cycle);
        rows.extend(oddity.map(|it| format!("Least usual: {it}")));
        rows.join("\n")
    }
}

fn title_ui(ui: &mut Ui, column: Column, choices: &mut Choices) {
    let is_sorted = choices.sort.column == column;
    let is_reversed = is_sorted.then_some(choices.sort.is_ascending);
    let mut title = widgets::sort_title(ui, column.title(), is_reversed);
    if column == Column::Oddness {
        title =
            title.on_hover_text("How far its least usual figure is from the median, in deviations");
    }
    if title.clicked() && is_sorted {
        choices.sort.is_ascending = !choices.sort.is_ascending;
    } else if title.clicked() {
        choices.sort_by(column);
    }
}

fn width_of(column: Column) -> f32 {
    match column {
        Column::Number => 52.0,
        Column::Start => 96.0,
        _ => 68.0,
    }
}

/// The chosen ones and the most useful. They change with a choice only if that is not among them.
fn fitting_columns(room: f32, choices: Choices) -> Vec<Column> {
    let figures = [
        Figure::Max,
        Figure::Duration,
        Figure::Integral,
        Figure::Min,
        Figure::Mean,
        Figure::Rms,
    ];
    let wanted = [
        Column::Number,
        Column::Oddness,
        choices.sort.column,
        Column::Figure(choices.trend),
    ];
    let mut kept = Vec::new();
    let mut width = 0.0;
    for column in wanted
        .into_iter()
        .chain(figures.map(Column::Figure))
        .chain([Column::Start])
    {
        if !kept.contains(&column) && (kept.len() < 2 || width + width_of(column) <= room) {
            width += width_of(column);
            kept.push(column);
        }
    }
    let mut columns = Column::all();
    columns.retain(|it| kept.contains(it));
    columns
}
