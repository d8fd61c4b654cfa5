//! Finding a word in the file's text.

use eframe::egui::{Response, Ui};
use mads_core::settings::Draft;
use mads_core::text::counted;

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

    /// Says how often `word` is found, and returns the line to go to, if the user has asked for one.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        draft: &Draft,
        field: &Response,
        word: &str,
    ) -> Option<usize> {
        let has_any = self.first_from(draft, word, 0).is_some();
        if word.is_empty() {
            return None;
        }
        let row = ui.horizontal(|ui| {
            let next =
                widgets::icon_button_if(ui, has_any, icons::CARET_DOWN, "Find the next (Enter)");
            ui.weak(match self.lines.binary_search(&self.line) {
                Ok(index) => format!("Line {}: {} of {}", self.line, index + 1, self.lines.len()),
                Err(_) => format!("In {}", counted(self.lines.len(), "line")),
            });
            next.clicked()
        });
        let is_entered = widgets::entered(field);
        if is_entered {
            field.request_focus();
        }
        if field.changed() {
            self.first_from(draft, word, self.line)
        } else if row.inner || is_entered {
            self.first_from(draft, word, self.line + 1)
        } else {
            None
        }
    }
}
