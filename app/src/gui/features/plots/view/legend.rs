//! A plot's legend: each strand's name and value, and on request a table of figures.

use eframe::egui::{
    Align, Button, FontId, Label, Layout, RichText, ScrollArea, Sense, Ui, Vec2, vec2,
};
use mads_core::text::{excerpt, printable};

use super::scene::{Reading, Strand};
use super::{Dragged, Tile, axes, drag_source, trace_form};
use crate::gui::features::plots::layout::Plot;
use crate::gui::features::plots::{PlotLayout, View};
use crate::gui::intent::Intent;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{format, icons, widgets};

const ROW_HEIGHT: f32 = 20.0;
/// A longer legend scrolls.
const MAX_ROWS: usize = 5;
const CELL_WIDTH: f32 = 71.0;
const CHAR_WIDTH: f32 = 7.6;

fn is_table(layout: &PlotLayout, plot: &Plot) -> bool {
    (layout.shows_statistics || (layout.time.cursors.is_some() && plot.view == View::Time))
        && !plot.view.is_of_one_message()
}

/// What a table takes beyond a plain legend.
pub fn table_height(layout: &PlotLayout, plot: &Plot) -> f32 {
    if is_table(layout, plot) {
        plot.traces.len().min(MAX_ROWS) as f32 * ROW_HEIGHT
    } else {
        0.0
    }
}

pub fn legend_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    ui.spacing_mut().interact_size = vec2(0.0, ROW_HEIGHT);
    ui.spacing_mut().item_spacing = vec2(4.0, 0.0);
    let height = ((MAX_ROWS + 1) as f32 * ROW_HEIGHT).min(ui.clip_rect().height() * 0.5);
    let is_table = is_table(tile.plotted.layout, tile.plot);
    let area = ScrollArea::new([is_table, true])
        .id_salt("legend")
        .max_height(height)
        .min_scrolled_height(height);
    area.auto_shrink([false, true]).show(ui, |ui| {
        if is_table {
            return table_ui(ui, tile, intents);
        }
        let room = ui.available_width();
        ui.horizontal_wrapped(|ui| {
            for (index, strand) in tile.scene.strands.iter().enumerate() {
                // Padding keeps the entries still while the digits change.
                let unit = &tile.plot.traces[strand.trace].style.unit;
                let value = value_text(tile, strand, &strand.reading, unit);
                let padded = format!("{value:<width$}", width = 9 + unit.chars().count());
                let shows_value = matches!(tile.plot.view, View::Time | View::Xy);
                let fixed: f32 = 57.0
                    + if shows_value {
                        CHAR_WIDTH * padded.chars().count() as f32
                    } else {
                        0.0
                    };
                let name = tail(
                    strand.label.as_ref().unwrap_or(&strand.name),
                    (((room - fixed) / 7.0) as usize).clamp(8, 60),
                );
                if index > 0
                    && ui.available_size_before_wrap().x < fixed + 6.4 * name.chars().count() as f32
                {
                    ui.end_row();
                }
                ui.horizontal(|ui| {
                    name_ui(ui, tile, index, &name, intents);
                    if shows_value {
                        ui.add_space(5.0);
                        let label =
                            Label::new(RichText::new(padded).monospace().color(strand.colour))
                                .extend();
                        widgets::spoken_as(ui.add(label), format!("{} is {value}", strand.name));
                    }
                });
            }
        });
    });
}

fn table_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    let has_cursors = tile
        .scene
        .strands
        .iter()
        .any(|strand| strand.at_cursors.is_some());
    let titles = (if has_cursors {
        &["A", "B", "B − A"][..]
    } else {
        &["Value"][..]
    })
    .iter();
    let has_statistics = tile.plotted.layout.shows_statistics;
    let titles: Vec<&&str> = titles
        .chain(
            ["Min", "Max", "Mean", "RMS"]
                .iter()
                .filter(|_| has_statistics),
        )
        .collect();
    // One width for the names keeps the columns of all plots in line.
    let name_width: f32 =
        (ui.available_width() - (CELL_WIDTH + 4.0) * titles.len() as f32).clamp(110.0, 320.0);
    let cell = |ui: &mut Ui, text: RichText| {
        let size = vec2(CELL_WIDTH, ROW_HEIGHT);
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
            ui.set_min_size(size);
            widgets::cell(ui, text)
        })
    };
    ui.horizontal(|ui| {
        ui.add_space(name_width + 4.0);
        for title in &titles {
            drop(cell(ui, RichText::new(**title).small().weak()));
        }
    });
    for (index, strand) in tile.scene.strands.iter().enumerate() {
        ui.horizontal(|ui| {
            let (left, is_marked) = (
                ui.cursor().left(),
                tile.plot.traces[strand.trace].style.is_on_right_axis || strand.warning.is_some(),
            );
            let chars: usize = (name_width / 6.8) as usize - if is_marked { 10 } else { 4 };
            name_ui(
                ui,
                tile,
                index,
                &tail(strand.label.as_ref().unwrap_or(&strand.name), chars),
                intents,
            );
            ui.add_space((left + name_width + 4.0 - ui.cursor().left()).max(0.0));
            let value = |reading: &Reading| value_text(tile, strand, reading, "");
            let mut cells = match &strand.at_cursors {
                Some([a, b]) => {
                    let difference = a.number().zip(b.number()).map(|(a, b)| b - a);
                    vec![
                        value(a),
                        value(b),
                        difference.map(format::reading).unwrap_or_default(),
                    ]
                }
                None if has_cursors => vec![String::new(); 3],
                None => vec![value(&strand.reading)],
            };
            let figures = strand
                .statistics
                .iter()
                .flat_map(|it| [it.min, it.max, it.mean, it.rms]);
            cells.extend(figures.map(|figure| precise(strand, figure)));
            for (title, text) in titles.iter().zip(cells) {
                let label = cell(ui, RichText::new(&text).font(FontId::monospace(11.5))).inner;
                widgets::spoken_as(label, format!("{title} of {} is {text}", strand.name));
            }
        });
    }
}

fn value_text(tile: Tile<'_>, strand: &Strand, reading: &Reading, unit: &str) -> String {
    if tile.plot.traces[strand.trace].style.is_hidden {
        "hidden".to_owned()
    } else {
        reading.text(unit, |value| precise(strand, value))
    }
}

/// Five digits, or more where those would not tell apart the values in view.
fn precise(strand: &Strand, value: f64) -> String {
    match strand
        .statistics
        .map(|figures| (figures.max - figures.min) / 100.0)
    {
        Some(step) if step > 0.0 && step < value.abs() * 1e-5 && value.fract() != 0.0 => {
            axes::value_label(value, step)
        }
        _ => format::reading(value),
    }
}

/// The end of a name tells most.
fn tail(name: &str, chars: usize) -> String {
    let start = name
        .char_indices()
        .rev()
        .nth(chars)
        .map(|(at, c)| at + c.len_utf8());
    printable(&start.map_or(name.to_owned(), |start| format!("…{}", &name[start..])))
}

fn name_ui(ui: &mut Ui, tile: Tile<'_>, index: usize, shown: &str, intents: &mut Vec<Intent>) {
    let strand = &tile.scene.strands[index];
    let trace = &tile.plot.traces[strand.trace];
    let (is_hidden, name) = (trace.style.is_hidden, &strand.name);
    let swatch = ui.add(
        Button::new("")
            .frame(false)
            .min_size(vec2(16.0, ROW_HEIGHT)),
    );
    let colour = if is_hidden {
        palette(ui.visuals()).line
    } else {
        strand.colour
    };
    let bar = eframe::egui::Rect::from_center_size(
        swatch.rect.center(),
        Vec2::new(12.0, if swatch.hovered() { 8.0 } else { 4.0 }),
    );
    ui.painter().rect_filled(bar, 2, colour);
    let verb = if is_hidden { "Show" } else { "Hide" };
    if swatch
        .accessible_name(format!("{verb} {name}"))
        .on_hover_text(verb)
        .clicked()
    {
        let is_alone = ui.input(|input| input.modifiers.alt);
        intents.push(tile.edit(|plot| {
            for trace in &mut plot.traces {
                trace.style.is_hidden |= is_alone;
            }
            plot.traces[strand.trace].style.is_hidden = !is_alone && !is_hidden;
        }));
    }
    let side = if trace.style.is_on_right_axis && tile.plot.view == View::Time {
        " (right)"
    } else {
        ""
    };
    let button = Button::new(format!("{shown}{side}"))
        .frame(false)
        .sense(Sense::click_and_drag());
    let button = ui
        .add(button.wrap_mode(eframe::egui::TextWrapMode::Extend))
        .accessible_name(format!("Change {name}"));
    let axis = if side.is_empty() {
        ""
    } else {
        ", on the right axis"
    };
    let help = format!(
        "{}{axis}\nClick to change it, or drag it to another plot.",
        excerpt(name, 200)
    );
    drag_source(&button, || {
        Some(Dragged::Trace(tile.plot.id, strand.trace, shown.to_owned()))
    });
    trace_form::popup_ui(&button.on_hover_text(help), tile, strand, intents);
    if let Some(warning) = &strand.warning {
        let icon =
            ui.label(RichText::new(icons::WARNING).color(Tone::Warning.colour(ui.visuals())));
        widgets::spoken_as(icon, warning).on_hover_text(warning);
    }
}
