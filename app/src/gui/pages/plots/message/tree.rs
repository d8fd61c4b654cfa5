//! Draws a payload's rows, in which a click on a value plots it.

use eframe::egui::{
    Align, Align2, Atom, AtomExt as _, Button, FontId, Key, Layout, Modifiers, Popup, RichText,
    ScrollArea, Sense, SetOpenCommand, TextStyle, Ui, vec2,
};

use super::poses::PoseOffer;
use super::rows::{Change, Kind, PAGE, Row, Unfolded};
use super::{Shown, menu};
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout;
use crate::gui::model::layout::{Choice, Target};
use crate::gui::pages::plots::drag::{Dragged, drag_source};

const ROW_HEIGHT: f32 = 22.0;

const INDENT: f32 = 14.0;

/// The room for the mark of a change.
const GUTTER: f32 = 10.0;

/// What a value's button needs beside its text: the icon, the gaps and the padding.
const BUTTON_MARGINS: f32 = 38.0;

/// Returns whether something was folded or unfolded.
pub fn rows_ui(
    ui: &mut Ui,
    shown: Shown<'_>,
    rows: &[Row],
    shows_old: bool,
    unfolded: &mut Unfolded,
    intents: &mut Vec<Intent>,
) -> bool {
    let mut has_changed = false;
    ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
    ui.spacing_mut().button_padding = vec2(5.0, 1.0);
    ui.spacing_mut().interact_size.y = ROW_HEIGHT - 2.0;
    let area = ScrollArea::vertical()
        .id_salt((&shown.selected.topic, shows_old))
        .auto_shrink(false);
    area.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, range| {
        let size = vec2(ui.available_width(), ROW_HEIGHT);
        for row in &rows[range] {
            // A row keeps its menu and its drag while the rows around it change.
            ui.push_id(
                (
                    &row.place,
                    row.kind == Kind::Remark || matches!(row.kind, Kind::More { .. }),
                ),
                |ui| {
                    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                        ui.set_min_size(size);
                        if let Some(listed) = row_ui(ui, shown, row, shows_old, intents) {
                            unfolded.insert(row.place.clone(), listed);
                            has_changed = true;
                        }
                    });
                },
            );
        }
        focus::scroll_into_view(ui);
    });
    has_changed
}

/// Returns how many children to list, if the user has asked for another number.
fn row_ui(
    ui: &mut Ui,
    shown: Shown<'_>,
    row: &Row,
    shows_old: bool,
    intents: &mut Vec<Intent>,
) -> Option<usize> {
    let colours = palette(ui.visuals());
    let line = ui.max_rect();
    let (mark, colour) = match row.change {
        Change::Same => ("", colours.weak),
        Change::Added => ("+", colours.good),
        Change::Removed => ("−", colours.error),
        Change::Changed(_) => (
            "•",
            if row.is_quiet {
                colours.weak
            } else {
                colours.warning
            },
        ),
    };
    ui.painter().text(
        line.left_center(),
        Align2::LEFT_CENTER,
        mark,
        FontId::proportional(13.0),
        colour,
    );
    ui.add_space(GUTTER + row.depth as f32 * INDENT);
    let key = RichText::new(&row.label).color(if row.is_quiet {
        colours.weak
    } else {
        colours.text
    });
    let wanted: Option<usize> = match row.kind {
        Kind::Remark => {
            widgets::cell(ui, RichText::new(&row.text).weak());
            return None;
        }
        Kind::More { listed } => return ui.link(&row.text).clicked().then_some(listed + PAGE),
        Kind::Container { listed } => {
            let button = widgets::fold_button(ui, listed > 0, key, &row.place.to_string());
            button
                .clicked()
                .then_some(if listed > 0 { 0 } else { PAGE })
        }
        Kind::Number | Kind::Text | Kind::Other => {
            ui.add_space(if row.label.starts_with('/') {
                0.0
            } else {
                INDENT
            });
            let limited = |ui: &mut Ui| {
                ui.set_max_width((ui.available_width() - 90.0).max(40.0));
                widgets::cell(ui, key)
            };
            ui.scope(limited);
            None
        }
    };
    // Values line up in one column, as far as the keys allow.
    ui.add_space((line.left() + (line.width() * 0.38).min(160.0) - ui.cursor().left()).max(0.0));
    match &row.change {
        Change::Removed => {
            let gone = widgets::cell(
                ui,
                RichText::new(&row.text)
                    .monospace()
                    .strikethrough()
                    .color(colour),
            );
            widgets::spoken_as(gone, format!("{} is gone, and was {}", row.place, row.text));
        }
        Change::Changed(was) if shows_old => {
            value_ui(ui, shown, row, 0.0, intents);
            let old = widgets::cell(ui, RichText::new(format!("was {was}")).small().weak());
            widgets::spoken_as(old, format!("{} was {was}", row.place));
        }
        _ => {
            value_ui(ui, shown, row, 132.0, intents);
            comma_ui(ui, shown, row, intents);
            if let Kind::Container { .. } = row.kind
                && let Some(offer) = PoseOffer::at(shown, &row.place)
            {
                offer.link_ui(ui, intents);
            }
        }
    }
    wanted
}

/// Offers to plot a text such as `18,5` as a number.
fn comma_ui(ui: &mut Ui, shown: Shown<'_>, row: &Row, intents: &mut Vec<Intent>) {
    let Some(number) = row.comma_number else {
        return;
    };
    let offer = ui
        .link(RichText::new(format!("as {number}")).small())
        .accessible_name(format!("Plot {} as a number", row.place));
    if offer
        .on_hover_text("Plot it as a number with a decimal comma")
        .clicked()
        && let Ok(mut choice) =
            Choice::suggested(&shown.selected.source, shown.inspected, &row.place)
    {
        for trace in &mut choice.traces {
            trace.field.decimal_comma = true;
        }
        intents.push(layout::Change::Add(choice, Target::Fitting).into());
    }
}

fn characters_that_fit(ui: &Ui) -> usize {
    let font = TextStyle::Monospace.resolve(ui.style());
    let width = ui.fonts_mut(|fonts| fonts.glyph_width(&font, '0'));
    ((ui.available_width() - BUTTON_MARGINS) / width) as usize
}

/// Cuts digits before an exponent, since a number that is cut at its end would lose that.
fn shortened(number: &str, room: usize) -> String {
    match number.split_once('e') {
        Some((digits, exponent)) if number.len() > room && digits.len() > 5 => {
            let kept = room.saturating_sub(exponent.len() + 2).max(4);
            format!(
                "{}…e{exponent}",
                String::from_iter(digits.chars().take(kept))
            )
        }
        _ => number.to_owned(),
    }
}

/// A fixed `width` keeps the target still while the digits change.
fn value_ui(ui: &mut Ui, shown: Shown<'_>, row: &Row, width: f32, intents: &mut Vec<Intent>) {
    let source = &shown.selected.source;
    let topic = &shown.selected.topic;
    let is_plotted = shown
        .layout
        .traces()
        .any(|trace| trace.draws(source, topic, &row.place));
    let colours = palette(ui.visuals());
    let text = RichText::new(match row.kind {
        Kind::Number => shortened(&row.text, characters_that_fit(ui)),
        _ => row.text.clone(),
    });
    let text = match row.kind {
        Kind::Container { .. } => text.weak(),
        _ if row.is_quiet => text.monospace().weak(),
        Kind::Number if !is_plotted => text.monospace().color(colours.accent),
        _ => text.monospace(),
    };
    // The icon comes first, so that it stays in place while the digits change.
    let button = if is_plotted || (row.kind != Kind::Other && !row.is_quiet && width > 0.0) {
        let icon = RichText::new(icons::CHART_LINE).color(if is_plotted {
            colours.accent
        } else {
            colours.weak
        });
        let width = if row.comma_number.is_some() {
            0.0
        } else {
            ui.available_width().min(width)
        };
        Button::selectable(is_plotted, (icon, text.atom_shrink(true), Atom::grow()))
            .min_size(vec2(width, 0.0))
    } else {
        Button::selectable(is_plotted, text)
    };
    let button = button.truncate().sense(Sense::click_and_drag());
    let button = ui
        .add(button)
        .accessible_name(format!("Plot {}: {}", row.place, row.text));
    let suggested = || Choice::suggested(source, shown.inspected, &row.place);
    let pose = || PoseOffer::at(shown, &row.place);
    drag_source(&button, || {
        let choice = pose().and_then(|it| it.dragged());
        choice.or_else(|| suggested().ok()).map(Dragged::Choice)
    });
    let mut popup = Popup::context_menu(&button);
    if button.has_focus() && ui.input_mut(|input| input.consume_key(Modifiers::SHIFT, Key::F10)) {
        popup = popup.open_memory(SetOpenCommand::Bool(true));
    }
    if focus::is_by_keyboard(ui.ctx()) {
        popup = popup.anchor(button.rect);
    }
    popup.show(|ui| menu::menu_ui(ui, shown, &row.place, intents));
    let button = button.on_hover_text(if is_plotted {
        "Click to take it off the plot. Right-click for more."
    } else {
        "Click to plot it, or drag it to a plot. Right-click for more."
    });
    // The second click of a double-click must not undo the first.
    if button.clicked() && !button.double_clicked() {
        intents.push(match suggested() {
            _ if is_plotted => {
                layout::Change::Withdraw(source.clone(), topic.clone(), row.place.clone()).into()
            }
            _ if let Some(intent) = pose().and_then(|it| it.click()) => intent,
            Ok(choice) => layout::Change::Add(choice, Target::Fitting).into(),
            Err(reason) => Intent::notify(Tone::Info, reason),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_does_not_fit_keeps_its_exponent() {
        assert_eq!(shortened("6.123233995736766e-17", 12), "6.12323…e-17");
        assert_eq!(shortened("-6.123233995736766e-17", 0), "-6.1…e-17");
        assert_eq!(shortened("6.125e-17", 12), "6.125e-17");
    }
}
