//! The signals and the functions that can complete a word of a formula.

use eframe::egui::{Button, Popup, RichText, ScrollArea, Ui};
use mads_core::signal::{Body, FUNCTIONS, Signals, quoted_name};
use mads_core::text::excerpt;

use crate::gui::kit::widgets;

const CHAR_WIDTH: f32 = 7.6;

/// What the button for the rest of a row takes.
const MORE_WIDTH: f32 = 76.0;

/// A longer list is narrowed by typing.
const MAX_LISTED: usize = 200;

/// In each list, those that begin with the word come first.
pub struct Offers {
    word: String,
    signals: Vec<Offer>,
    functions: Vec<Offer>,
}

struct Offer {
    text: String,
    meaning: String,
}

impl Offers {
    pub fn for_word(word: &str, signals: &Signals) -> Self {
        let signals = signals.signals.iter().map(|(name, it)| Offer {
            text: quoted_name(name),
            meaning: match &it.body {
                Body::Field(field, _) => field.to_string(),
                Body::Formula(text) => text.clone(),
            },
        });
        let functions = FUNCTIONS.iter().map(|(usage, meaning)| Offer {
            text: usage[..=usage.find('(').unwrap_or(0)].to_owned(),
            meaning: format!("{usage}: {meaning}"),
        });
        Self {
            word: word.to_owned(),
            signals: fitting(word, signals),
            functions: fitting(word, functions),
        }
    }

    /// What Tab inserts.
    pub fn completion(&self) -> Option<&String> {
        let firsts = self
            .signals
            .first()
            .into_iter()
            .chain(self.functions.first());
        let best = firsts.min_by_key(|it| !it.begins_with(&self.word))?;
        (!self.word.is_empty() && best.text != self.word).then_some(&best.text)
    }

    /// A row for each list, so that neither crowds out the other. Returns what was clicked.
    pub fn ui(&self, ui: &mut Ui) -> Option<&String> {
        let signal = row_ui(ui, "Signals", &self.signals);
        row_ui(ui, "Functions", &self.functions).or(signal)
    }
}

impl Offer {
    fn begins_with(&self, word: &str) -> bool {
        self.text.to_lowercase().starts_with(&word.to_lowercase())
    }

    fn name(&self) -> String {
        format!("Insert {}", self.text)
    }
}

fn fitting(word: &str, offers: impl Iterator<Item = Offer>) -> Vec<Offer> {
    let sought = word.to_lowercase();
    let mut offers = Vec::from_iter(offers.filter(|it| it.text.to_lowercase().contains(&sought)));
    offers.sort_by_key(|it| !it.begins_with(word));
    offers
}

/// Those that do not fit are in a menu at its end.
fn row_ui<'a>(ui: &mut Ui, title: &str, offers: &'a [Offer]) -> Option<&'a String> {
    let mut taken = None;
    ui.horizontal(|ui| {
        widgets::column(ui, 62.0, |ui| ui.label(RichText::new(title).small().weak()));
        for (index, offer) in offers.iter().enumerate() {
            let shown = excerpt(&offer.text, 24);
            let after = if index + 1 < offers.len() {
                MORE_WIDTH
            } else {
                0.0
            };
            if ui.available_width() < CHAR_WIDTH * shown.chars().count() as f32 + 22.0 + after {
                taken = rest_ui(ui, title, &offers[index..]).or(taken);
                break;
            }
            let chip = ui
                .add(widgets::chip(&shown).small())
                .accessible_name(offer.name());
            if chip.on_hover_text(excerpt(&offer.meaning, 200)).clicked() {
                taken = Some(&offer.text);
            }
        }
    });
    taken
}

fn rest_ui<'a>(ui: &mut Ui, title: &str, offers: &'a [Offer]) -> Option<&'a String> {
    let mut taken = None;
    let button = ui
        .small_button(format!("{} more", offers.len()))
        .accessible_name(format!("More {}", title.to_lowercase()));
    Popup::menu(&button).show(|ui| {
        ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
            for offer in offers.iter().take(MAX_LISTED) {
                let text = RichText::new(excerpt(&offer.text, 40)).monospace();
                let item = Button::new(text).shortcut_text(excerpt(&offer.meaning, 60));
                if ui.add(item).accessible_name(offer.name()).clicked() {
                    taken = Some(&offer.text);
                }
            }
        });
    });
    taken
}
