//! A plot's legend: each line's name and value, and on request a table of figures.

use eframe::egui::{
    Align, Button, FontId, Label, Layout, RichText, ScrollArea, Sense, Ui, Vec2, vec2,
};
use mads_core::text::{excerpt, printable};

use super::digits::Digits;
use super::scene::{PlotLine, Reading};
use super::{Tile, trace_form};
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Intent, Medium, SignalsIntent};
use crate::gui::model::layout::{Plot, PlotLayout, View};
use crate::gui::pages::plots::drag::{Dragged, drag_source};

const ROW_HEIGHT: f32 = 20.0;

/// A longer legend scrolls.
const MAX_ROWS: usize = 5;

const CHAR_WIDTH: f32 = 7.6;

const CELL_CHAR_WIDTH: f32 = 6.95;

const LEAST_NAME_WIDTH: f32 = 104.0;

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
    let mut content = |ui: &mut Ui| {
        if is_table(tile.plotted.layout, tile.plot) {
            table_ui(ui, tile, intents)
        } else {
            entries_ui(ui, tile, intents)
        }
    };
    if tile.medium != Medium::Screen {
        return content(ui);
    }
    let height = ((MAX_ROWS + 1) as f32 * ROW_HEIGHT).min(ui.clip_rect().height() * 0.5);
    let area = ScrollArea::vertical()
        .id_salt("legend")
        .max_height(height)
        .min_scrolled_height(height);
    area.auto_shrink([false, true]).show(ui, content);
}

fn entries_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    let room = ui.available_width();
    let shows_value =
        matches!(tile.plot.view, View::Time | View::Xy) && tile.medium == Medium::Screen;
    ui.horizontal_wrapped(|ui| {
        for (index, line) in tile.scene.lines.iter().enumerate() {
            let unit = &tile.plot.traces[line.trace].calibration.unit;
            let mut value = value_text(tile, line, &line.reading, unit, plain_digits(line));
            let is_hidden = tile.plot.traces[line.trace].style.is_hidden;
            let cause = if is_hidden { None } else { absence(ui, line) };
            let mut whole = value.clone();
            if let Some(cause) = cause {
                // The name keeps about half of a row.
                let chars = ((room / 2.0 / CHAR_WIDTH) as usize).max(12);
                value += &format!(": {}", excerpt(cause, chars));
                whole += &format!(": {cause}");
            } else if let Some(age) = stale_remark(ui, line) {
                value += &format!(", {age}");
                whole.clone_from(&value);
            }
            // Padding keeps the entries still while the digits change.
            let padded = format!("{value:<width$} ", width = 8 + unit.chars().count());
            let fixed: f32 =
                57.0 + if line.stale_input.is_some() {
                    50.0
                } else {
                    0.0
                } + if shows_value {
                    CHAR_WIDTH * padded.chars().count() as f32
                } else {
                    0.0
                };
            let name = tail(
                line.label.as_ref().unwrap_or(&line.name),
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
                    let colour = if line.stale_for.is_some() || cause.is_some() {
                        palette(ui.visuals()).weak
                    } else {
                        line.colour
                    };
                    let label =
                        Label::new(RichText::new(padded).monospace().color(colour)).extend();
                    let label =
                        widgets::spoken_as(ui.add(label), format!("{} is {whole}", line.name));
                    if let Some(cause) = cause {
                        label.on_hover_text(cause);
                    }
                } else {
                    ui.weak(excerpt(unit, 12));
                    ui.add_space(10.0);
                }
            });
        }
    });
}

/// Such as `12 s ago`.
pub fn stale_remark(ui: &Ui, line: &PlotLine<'_>) -> Option<String> {
    let (age, period) = format::age(line.stale_for?);
    if line.has_ended {
        return Some("at its end".to_owned());
    }
    ui.ctx().request_repaint_after_secs(period as f32);
    Some(format!("{age} ago"))
}

/// Why it has no value.
pub fn absence<'a>(ui: &Ui, line: &'a PlotLine<'_>) -> Option<&'a String> {
    let cause = line.absence.as_ref()?;
    // Of the causes, only a silence changes without news, and that needs a line to have begun.
    if line.data.is_some() {
        ui.ctx().request_repaint_after_secs(1.0);
    }
    Some(cause)
}

/// A count or a switch is shown as the whole number that it is.
pub fn plain_digits(line: &PlotLine<'_>) -> Digits {
    let mut values = line
        .statistics
        .iter()
        .flat_map(|it| [it.min, it.max])
        .chain(line.reading.number());
    if values.all(|it| it.fract() == 0.0) {
        Digits::Decimals(0)
    } else {
        Digits::of(line.statistics, line.reading.number())
    }
}

/// Columns that do not fit are on further pages, so that no figure is ever cut.
fn table_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    let lines = &tile.scene.lines;
    let has_cursors = lines.iter().any(|line| line.at_cursors.is_some());
    let mut titles = if has_cursors {
        vec!["A", "B", "B − A"]
    } else {
        vec!["Value"]
    };
    titles.extend(
        ["Min", "Max", "Mean", "RMS", "Std", "P-P"]
            .into_iter()
            .filter(|_| tile.plotted.layout.shows_statistics),
    );
    let rows = Vec::from_iter(lines.iter().map(|line| cells(ui, tile, line, has_cursors)));
    let longest = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|it| it.chars().count())
            .fold(7, usize::max)
    };
    let mut widths = Vec::from_iter(
        (0..titles.len()).map(|column| CELL_CHAR_WIDTH * longest(column) as f32 + 3.0),
    );
    let spare = (ui.available_width()
        - 1.8 * LEAST_NAME_WIDTH
        - widths.iter().map(|it| it + 4.0).sum::<f32>())
        / widths.len() as f32;
    widths
        .iter_mut()
        .for_each(|it| *it += spare.clamp(0.0, 14.0));
    let pages = pages(&widths, ui.available_width() - LEAST_NAME_WIDTH);
    let id = ui.scope_id().with("page");
    let page: usize = ui.data(|data| data.get_temp(id)).unwrap_or(0) % pages.len();
    let columns = pages[page].clone();
    let name_width = (ui.available_width()
        - widths[columns.clone()]
            .iter()
            .map(|it| it + 4.0)
            .sum::<f32>()
        - 4.0)
        .min(320.0);
    let cell = |ui: &mut Ui, column: usize, text: RichText| {
        let size = vec2(widths[column], ROW_HEIGHT);
        let filled = |ui: &mut Ui| {
            ui.set_min_size(size);
            ui.add(Label::new(text).extend())
        };
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), filled)
            .inner
    };
    let row_ui = |ui: &mut Ui, add: &mut dyn FnMut(&mut Ui)| {
        let left = ui.cursor().left();
        add(ui);
        ui.add_space((left + name_width + 4.0 - ui.cursor().left()).max(0.0));
    };
    ui.horizontal(|ui| {
        row_ui(ui, &mut |ui| {
            if pages.len() > 1
                && tile.medium == Medium::Screen
                && ui.link(RichText::new("More figures").small()).clicked()
            {
                ui.data_mut(|data| data.insert_temp(id, page + 1));
            }
        });
        for column in columns.clone() {
            cell(ui, column, RichText::new(titles[column]).small().weak());
        }
    });
    for (index, (line, row)) in lines.iter().zip(&rows).enumerate() {
        ui.horizontal(|ui| {
            let style = &tile.plot.traces[line.trace].style;
            let unit = excerpt(&tile.plot.traces[line.trace].calibration.unit, 8);
            let taken = 4
                + unit.chars().count()
                + 7 * usize::from(style.is_on_right_axis)
                + 3 * usize::from(line.warning.is_some())
                + 5 * usize::from(line.stale_input.is_some());
            let name = shortened(
                line.label.as_ref().unwrap_or(&line.name),
                ((name_width / 6.8) as usize).saturating_sub(taken).max(3),
            );
            row_ui(ui, &mut |ui| {
                name_ui(ui, tile, index, &name, intents);
                ui.weak(&unit);
            });
            if let (None, Some(cause)) = (line.data, &line.absence) {
                let text = RichText::new(format!("no value: {cause}")).weak();
                let label = ui.add(Label::new(text).truncate());
                widgets::spoken_as(label, format!("{} is no value: {cause}", line.name));
                return;
            }
            for (column, text) in columns
                .clone()
                .filter_map(|column| Some((column, row.get(column)?)))
            {
                let label = cell(
                    ui,
                    column,
                    RichText::new(text).font(FontId::monospace(11.5)),
                );
                let label = widgets::spoken_as(
                    label,
                    format!("{} of {} is {text}", titles[column], line.name),
                );
                if text.starts_with('≈') {
                    label.on_hover_text(if line.is_partial {
                        "It leaves out samples that were skipped, are no longer held, or are \
                         still being read."
                    } else {
                        "The line has a gap in this span."
                    });
                } else if let Some(cause) = &line.absence {
                    label.on_hover_text(cause);
                }
            }
        });
    }
}

fn cells(ui: &Ui, tile: Tile<'_>, line: &PlotLine<'_>, has_cursors: bool) -> Vec<String> {
    let digits = Digits::of(line.statistics, line.reading.number());
    let value = |reading: &Reading| value_text(tile, line, reading, "", digits);
    let mut cells = match &line.at_cursors {
        Some([a, b]) => vec![
            value(a),
            value(b),
            a.number()
                .zip(b.number())
                .map(|(a, b)| digits.show(b - a))
                .unwrap_or_default(),
        ],
        None if has_cursors => vec![String::new(); 3],
        None => vec![stale_remark(ui, line).map_or_else(
            || value(&line.reading),
            |age| format!("{}, {age}", value(&line.reading)),
        )],
    };
    let figures = line
        .statistics
        .iter()
        .flat_map(|it| [it.min, it.max, it.mean, it.rms(), it.std, it.max - it.min]);
    cells.extend(figures.map(|figure| {
        format!(
            "{}{}",
            if line.is_partial || line.has_gap {
                "≈"
            } else {
                ""
            },
            digits.show(figure)
        )
    }));
    cells
}

/// Each has at least one column.
fn pages(widths: &[f32], room: f32) -> Vec<std::ops::Range<usize>> {
    let (mut pages, mut start, mut used) = (Vec::new(), 0, 0.0);
    for (column, width) in widths.iter().enumerate() {
        if column > start && used + width + 4.0 > room {
            pages.push(start..column);
            (start, used) = (column, 0.0);
        }
        used += width + 4.0;
    }
    pages.push(start..widths.len());
    pages
}

fn value_text(
    tile: Tile<'_>,
    line: &PlotLine<'_>,
    reading: &Reading,
    unit: &str,
    digits: Digits,
) -> String {
    if tile.plot.traces[line.trace].style.is_hidden {
        "hidden".to_owned()
    } else {
        reading.text(unit, |value| digits.show(value))
    }
}

/// A source in brackets gives way first.
fn shortened(name: &str, chars: usize) -> String {
    match name.strip_suffix(')').and_then(|it| it.split_once(" (")) {
        Some((own, source)) => {
            let for_source = chars.saturating_sub(own.chars().count() + 3).max(chars / 2);
            let source = source
                .strip_suffix(".bag")
                .filter(|_| source.chars().count() > for_source)
                .unwrap_or(source);
            format!(
                "{} ({})",
                tail(
                    own,
                    chars
                        .saturating_sub(for_source.min(source.chars().count()) + 3)
                        .max(4)
                ),
                tail(source, for_source)
            )
        }
        None => tail(name, chars),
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
    let line = &tile.scene.lines[index];
    let trace = &tile.plot.traces[line.trace];
    let (is_hidden, name) = (trace.style.is_hidden, &line.name);
    let swatch = ui.add(
        Button::new("")
            .frame(false)
            .min_size(vec2(16.0, ROW_HEIGHT)),
    );
    let colour = if is_hidden {
        palette(ui.visuals()).line
    } else {
        line.colour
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
            plot.traces[line.trace].style.is_hidden = !is_alone && !is_hidden;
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
        Some(Dragged::Trace(tile.plot.id, line.trace, shown.to_owned()))
    });
    trace_form::popup_ui(&button.on_hover_text(help), tile, line, intents);
    if let Some(warning) = &line.warning {
        let icon =
            ui.label(RichText::new(icons::WARNING).color(Tone::Warning.colour(ui.visuals())));
        widgets::spoken_as(icon, warning).on_hover_text(warning);
    }
    if let Some(input) = line
        .stale_input
        .as_ref()
        .filter(|_| tile.medium == Medium::Screen)
    {
        let link = ui.link(RichText::new("Hold").small());
        let help = format!("Go on with the last value of {input}, as for a set-point");
        if link
            .accessible_name(format!("Hold the last value of {input}"))
            .on_hover_text(help)
            .clicked()
        {
            intents.push(SignalsIntent::Hold(Box::new(input.clone())).into());
        }
    }
}
