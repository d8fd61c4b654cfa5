//! One line in a legend: its colour, its name and its value.

use std::sync::Arc;

use eframe::egui::{Button, Label, Rect, RichText, Sense, TextStyle, TextWrapMode, Ui, vec2};
use mads_core::text::excerpt;

use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Medium, SignalsIntent};
use crate::gui::pages::plots::chart::Pen;
use crate::gui::pages::plots::drag::{Dragged, drag_source};
use crate::gui::pages::plots::menus::line_form_ui;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::short_name::shortened;

pub const ROW_HEIGHT: f32 = 20.0;

/// About that of a name's letters.
pub const CHAR_WIDTH: f32 = 6.8;

const NARROW_ROW: f32 = 260.0;

const LEAST_NAME_CHARS: usize = 6;
const MAX_NAME_CHARS: usize = 60;

/// A state that has no room for its label is told by this key. More would crowd the legend.
const MAX_STATES: usize = 6;

pub struct Entry<'a> {
    tile: TileInputs<'a>,
    pub line: &'a PlotLine<'a>,
    /// With none, the value stands in its place.
    name: Option<String>,
    value: Option<Value>,
    pub width: f32,
}

struct Value {
    shown: RichText,
    whole: String,
    /// Why there is none.
    cause: Option<String>,
}

/// A short piece of the line.
pub fn paint_sample(ui: &Ui, area: Rect, pen: Pen, is_bold: bool) {
    let ends = [
        area.left_center() + vec2(1.0, 0.0),
        area.right_center() - vec2(1.0, 0.0),
    ];
    let width = if pen.style == 0 { 3.5 } else { 2.5 };
    pen.paint_sample(
        ui.painter(),
        ends,
        if is_bold { 2.0 * width } else { width },
    );
}

/// Dashes need room to be told apart.
pub fn sample_width(pen: Pen) -> f32 {
    if pen.style == 0 { 16.0 } else { 26.0 }
}

impl<'a> Entry<'a> {
    /// `room` is the width of a row.
    pub fn of(ui: &Ui, tile: TileInputs<'a>, line: &'a PlotLine<'a>, room: f32) -> Self {
        let mut entry = Self::unnamed(ui, tile, line, room);
        let side = if entry.is_on_right_axis() {
            " (right)"
        } else {
            ""
        };
        let whole = line.label.as_ref().unwrap_or(&line.name);
        let cut_to = |chars: usize| shortened(whole, chars) + side;
        let fits = |name: &String| entry.width + text_width(ui, name, TextStyle::Button) <= room;
        let longest = whole.chars().count().min(MAX_NAME_CHARS);
        let name = (LEAST_NAME_CHARS..=longest).rev().map(cut_to).find(fits);
        entry.set_name(ui, name.unwrap_or_else(|| cut_to(LEAST_NAME_CHARS)));
        entry
    }

    /// It follows the entry of the same result in another run, so it needs no name of its own.
    pub fn of_further_run(
        ui: &Ui,
        tile: TileInputs<'a>,
        line: &'a PlotLine<'a>,
        room: f32,
    ) -> Self {
        let mut entry = Self::unnamed(ui, tile, line, room);
        if entry.value.is_none() {
            let run = tile.plotted.run_of(tile.trace_of(line));
            entry.set_name(
                ui,
                excerpt(run.as_ref().map_or(&line.name, |it| it.name()), 16),
            );
        }
        entry
    }

    pub fn ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        self.swatch_ui(ui, intents);
        let label = self.name.as_ref().map(RichText::new);
        if let Some(label) = label.or(self.value.as_ref().map(|it| it.shown.clone())) {
            self.button_ui(ui, label, intents);
        }
        self.remarks_ui(ui, intents);
        match &self.value {
            Some(value) => {
                let shown = if self.name.is_some() {
                    value.shown.clone()
                } else {
                    RichText::default()
                };
                let label = ui.add(Label::new(shown).truncate().show_tooltip_when_elided(false));
                let label =
                    widgets::spoken_as(label, format!("{} is {}", self.line.name, value.whole));
                if let Some(cause) = &value.cause {
                    label.on_hover_text(cause);
                }
            }
            None => {
                ui.weak(excerpt(self.tile.unit_of(self.line), 12));
                ui.add_space(8.0);
            }
        }
    }

    /// The colours of its states that are in view.
    pub fn states_ui(&self, ui: &mut Ui) {
        let lane = &self.line.lane;
        let texts = lane.bands.iter().flat_map(|it| &it.texts);
        let mut states: Vec<&Arc<str>> = texts.chain(lane.marks.iter().map(|(_, it)| it)).collect();
        states.sort();
        states.dedup();
        if !(2..=MAX_STATES).contains(&states.len()) {
            return;
        }
        for state in states {
            let ground = self.line.state_colour(ui, state).gamma_multiply(0.28);
            let text = RichText::new(format!(" {} ", excerpt(state, 16)))
                .small()
                .background_color(ground);
            if ui.available_size_before_wrap().x < CHAR_WIDTH * text.text().chars().count() as f32 {
                ui.end_row();
            }
            ui.horizontal(|ui| ui.add(Label::new(text).extend()));
        }
    }

    fn unnamed(ui: &Ui, tile: TileInputs<'a>, line: &'a PlotLine<'a>, room: f32) -> Self {
        let has_value = tile.plot.features.shows_values && tile.medium == Medium::Screen;
        let value = has_value.then(|| Value::of(ui, tile, line, room));
        let mut width = sample_width(line.pen) + 10.0;
        width += match &value {
            Some(value) => text_width(ui, value.shown.text(), TextStyle::Monospace),
            None => text_width(ui, &excerpt(tile.unit_of(line), 12), TextStyle::Body) + 12.0,
        };
        if line.warning.is_some() {
            width += 18.0;
        }
        if line.stale_input.is_some() {
            width += 32.0;
        }
        Self {
            tile,
            line,
            name: None,
            value,
            width,
        }
    }

    fn set_name(&mut self, ui: &Ui, name: String) {
        self.width += text_width(ui, &name, TextStyle::Button);
        self.name = Some(name);
    }

    fn is_on_right_axis(&self) -> bool {
        self.tile.trace_of(self.line).style.is_on_right_axis && self.tile.plot.features.draws_lines
    }

    fn if_editable(&self, sense: Sense) -> Sense {
        if self.tile.is_editable() {
            sense
        } else {
            Sense::hover()
        }
    }

    fn swatch_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let Self { tile, line, .. } = *self;
        let is_hidden = tile.trace_of(line).style.is_hidden;
        let size = vec2(sample_width(line.pen), ROW_HEIGHT);
        let swatch = Button::new("").frame(false).min_size(size);
        let swatch = ui.add(swatch.sense(self.if_editable(Sense::click())));
        let mut pen = line.pen;
        if is_hidden {
            pen.colour = palette(ui.visuals()).line;
        }
        paint_sample(ui, swatch.rect, pen, swatch.hovered());
        let verb = if is_hidden { "Show" } else { "Hide" };
        let swatch = swatch.accessible_name(format!("{verb} {}", line.name));
        if tile.is_editable() && swatch.on_hover_text(verb).clicked() {
            let is_alone = ui.input(|input| input.modifiers.alt);
            intents.push(tile.edit(|plot| {
                for trace in &mut plot.traces {
                    trace.style.is_hidden |= is_alone;
                }
                plot.traces[line.trace].style.is_hidden = !is_alone && !is_hidden;
            }));
        }
    }

    fn button_ui(&self, ui: &mut Ui, label: RichText, intents: &mut Vec<Intent>) {
        let Self { tile, line, .. } = *self;
        let button = Button::new(label)
            .frame(false)
            .sense(self.if_editable(Sense::click_and_drag()))
            .wrap_mode(TextWrapMode::Extend);
        let button = ui
            .add(button)
            .accessible_name(format!("Change {}", line.name));
        if !tile.is_editable() {
            return;
        }
        drag_source(&button, || {
            Some(Dragged::Trace(
                tile.plot.id,
                line.trace,
                shortened(&line.name, MAX_NAME_CHARS),
            ))
        });
        let axis = if self.is_on_right_axis() {
            ", on the right axis"
        } else {
            ""
        };
        let help = format!(
            "{}{axis}\nClick to change it, or drag it to another plot.",
            excerpt(&line.name, 200)
        );
        line_form_ui(&button.on_hover_text(help), tile, line, intents);
    }

    fn remarks_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        if let Some(warning) = &self.line.warning {
            let icon = RichText::new(icons::WARNING).color(Tone::Warning.colour(ui.visuals()));
            widgets::spoken_as(ui.label(icon), warning).on_hover_text(warning);
        }
        if let Some(input) = &self.line.stale_input
            && self.tile.is_editable()
        {
            let name = format!("Hold the last value of {input}");
            let link = ui
                .link(RichText::new("Hold").small())
                .accessible_name(&name);
            if link
                .on_hover_text(format!("{name}, as for a set-point"))
                .clicked()
            {
                intents.push(SignalsIntent::Hold(Box::new(input.clone())).into());
            }
        }
    }
}

impl Value {
    fn of(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'_>, room: f32) -> Self {
        let unit = tile.unit_of(line);
        let mut colour = palette(ui.visuals()).weak;
        let mut whole = line.value_text(unit);
        let mut shown = whole.clone();
        let mut cause = None;
        if tile.trace_of(line).style.is_hidden {
            whole = "hidden".to_owned();
            shown.clone_from(&whole);
        } else if let Some(absence) = &line.absence {
            // Of the causes, only a silence changes without news, and that needs a line to have begun.
            if line.data.is_some() {
                ui.ctx().request_repaint_after_secs(1.0);
            }
            // The name keeps about half of a row.
            if let chars @ 16.. = (room / 2.0 / CHAR_WIDTH) as usize {
                shown += &format!(": {}", excerpt(absence, chars));
            }
            whole += &format!(": {absence}");
            cause = Some(absence.clone());
        } else if let Some(age) = line.stale_remark(ui) {
            whole += &format!(", {age}");
            shown.clone_from(&whole);
        } else {
            colour = line.pen.colour;
        }
        // Padding keeps the entries still while the digits change. A narrow row has only one.
        let chars = if room < NARROW_ROW {
            0
        } else {
            8 + unit.chars().count()
        };
        let padded = format!("{shown:<chars$} ");
        Self {
            shown: RichText::new(padded).monospace().color(colour),
            whole,
            cause,
        }
    }
}

fn text_width(ui: &Ui, text: &str, style: TextStyle) -> f32 {
    let font = style.resolve(ui.style());
    ui.fonts_mut(|fonts| text.chars().map(|c| fonts.glyph_width(&font, c)).sum())
}
