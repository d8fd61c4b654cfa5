//! Finding a word in the file's text.

use eframe::egui::{Align, Key, Response, Ui};
use mads_core::settings::Draft;

use crate::gui::kit::{icons, widgets};

#[derive(Default)]
pub struct Finder {
    /// The lines that have the word, and the word and the revision that they were found for.
    lines: Vec<usize>,
    found_for: (String, u64),
    /// The line that was last gone to.
    pub line: usize,
}

impl Finder {
    /// The first line with the word, from `line` on and then from the top. `word` is in lower case.
    pub fn first_from(&mut self, draft: &Draft, word: &str, line: usize) -> Option<usize> {
        if self.found_for != (word.to_owned(), draft.revision()) {
            self.found_for = (word.to_owned(), draft.revision());
            let has_word =
                |(_, text): &(usize, &str)| !word.is_empty() && text.to_lowercase().contains(word);
            self.lines = (1..)
                .zip(draft.text().lines())
                .filter(has_word)
                .map(|(number, _)| number)
                .collect();
        }
        self.lines
            .iter()
            .find(|&&found| found >= line)
            .or(self.lines.first())
            .copied()
    }

    /// Returns the line to go to, if the user has asked for one.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        draft: &Draft,
        field: impl FnOnce(&mut Ui) -> (Response, String),
    ) -> Option<usize> {
        let row = ui.with_layout(eframe::egui::Layout::left_to_right(Align::Min), |ui| {
            let (field, word) = field(ui);
            let has_any = self.first_from(draft, &word, 0).is_some();
            let is_clicked =
                widgets::icon_button_if(ui, has_any, icons::CARET_DOWN, "Find the next (Enter)")
                    .clicked();
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if is_entered {
                field.request_focus();
            }
            if !word.is_empty() {
                widgets::column(ui, 150.0, |ui| match self.lines.binary_search(&self.line) {
                    Ok(index) => ui.weak(format!(
                        "Line {}: {} of {}",
                        self.line,
                        index + 1,
                        self.lines.len()
                    )),
                    Err(_) => ui.weak(format!(
                        "In {}",
                        mads_core::text::counted(self.lines.len(), "line")
                    )),
                });
            }
            let from = self.line + usize::from(!field.changed());
            (field.changed() || is_clicked || is_entered)
                .then(|| self.first_from(draft, &word, from))?
        });
        row.inner
    }
}
