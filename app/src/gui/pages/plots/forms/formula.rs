//! The field in which a formula is typed, with completion and its errors in place.

use std::ops::Range;

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Key, Modifiers, TextEdit, TextStyle, Ui, vec2};
use mads_core::signal::{Signal, Signals, SourceId};

use super::offers::Offers;
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, SignalsIntent};
use crate::gui::model::plots::PlotsInputs;

/// Room for the two rows of offers and an error, so that nothing moves while the user types.
const HELP_HEIGHT: f32 = 84.0;

/// What a formula can name: the signals, and the plotted fields under names that they would get.
pub struct Vocabulary<'a> {
    named: &'a Signals,
    pub all: Signals,
    /// The source of the fields that name none.
    pub home: SourceId,
}

impl<'a> Vocabulary<'a> {
    pub fn of(inputs: PlotsInputs<'a>) -> Self {
        let plotted = inputs.plotted();
        let mut all = inputs.signals.clone();
        let traces = plotted.layout.of_series().flat_map(|it| &it.traces);
        for trace in traces.filter(|it| it.pose.is_none()) {
            trace.named_in(&mut all, plotted.source_to_name(trace));
        }
        Self {
            named: inputs.signals,
            all,
            home: inputs.home(),
        }
    }

    /// The signals with `change`, and with the plotted fields that these formulas name.
    pub fn with(&self, formulas: &[&String], change: impl FnOnce(&mut Signals)) -> Signals {
        let mut signals = self.named.clone();
        let used = Vec::from_iter(formulas.iter().flat_map(|it| Signals::names_in(it)));
        signals.signals.extend(self.all.subset(&used).signals);
        change(&mut signals);
        signals
    }

    /// The intent that makes the signals so.
    pub fn edit(&self, formulas: &[&String], change: impl FnOnce(&mut Signals)) -> Intent {
        SignalsIntent::Edit(self.named.edits_to(&self.with(formulas, change))).into()
    }
}

/// Gives the formula's signal unless it has an error, and whether Enter was pressed.
pub fn formula_ui(
    ui: &mut Ui,
    name: &str,
    hint: &str,
    text: &mut String,
    vocabulary: &Vocabulary<'_>,
) -> (Option<Signal>, bool) {
    let id = ui.scope_id().with(name);
    let error_colour = palette(ui.visuals()).error;
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    let word = word_before(
        text,
        state
            .cursor
            .char_range()
            .map_or(usize::MAX, |it| it.primary.index.into()),
    );
    let offers = Offers::for_word(&text[word.clone()], &vocabulary.all);
    // Tab completes a word, and otherwise moves on as usual.
    let completion = offers.completion();
    let mut taken = None;
    if completion.is_some()
        && ui.memory(|memory| memory.has_focus(id))
        && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab))
    {
        taken = completion;
    }
    let field = widgets::text_edit(text, hint, f32::INFINITY)
        .id(id)
        .font(TextStyle::Monospace)
        .lock_focus(completion.is_some())
        .show(ui);
    let response = field.response.response.clone().accessible_name(name);
    if ui.memory(|memory| memory.focused().is_none()) && text.is_empty() {
        response.request_focus();
    }

    let compiled = vocabulary.all.compile(text, &vocabulary.home);
    ui.allocate_ui(vec2(ui.available_width(), HELP_HEIGHT), |ui| {
        ui.set_min_height(HELP_HEIGHT);
        ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
        taken = offers.ui(ui).or(taken);
        if let Err(error) = &compiled
            && !text.trim().is_empty()
        {
            let [from, to] = [error.place.start, error.place.end].map(|at| {
                field.galley.pos_from_cursor(CCursor::new(
                    text.get(..at).map_or(0, |it| it.chars().count()),
                ))
            });
            let [left, right] = [from.left(), to.left().max(from.left() + 7.0)]
                .map(|x| response.rect.x_range().clamp(field.galley_pos.x + x));
            ui.painter().hline(
                left..=right,
                field.galley_pos.y + from.bottom() + 1.0,
                (2.0, error_colour),
            );
            widgets::error_text(ui, &error.cause);
        }
    });
    if let Some(offer) = taken
        && text.get(word.clone()).is_some()
    {
        text.replace_range(word.clone(), offer);
        state
            .cursor
            .set_char_range(Some(CCursorRange::one(CCursor::new(
                text[..word.start + offer.len()].chars().count(),
            ))));
        state.store(ui.ctx(), id);
        response.request_focus();
    }
    (compiled.ok(), widgets::entered(&response))
}

/// The bytes of the name that ends after that many characters.
fn word_before(text: &str, chars: usize) -> Range<usize> {
    let end = text
        .char_indices()
        .nth(chars)
        .map_or(text.len(), |(at, _)| at);
    let start = text[..end]
        .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_')
        .len();
    if text[start..end].starts_with(|c: char| c.is_ascii_digit()) {
        end..end
    } else {
        start..end
    }
}
