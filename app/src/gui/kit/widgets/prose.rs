//! Sentences that name commands and keys between backticks, as the terminal shows them too.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Align, FontFamily, FontSelection, RichText, Ui};

use crate::gui::kit::format;

/// What is between backticks is set in the code font. `look` styles every part.
pub fn prose(ui: &Ui, text: &str, look: impl Fn(RichText) -> RichText) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (place, part) in parts(text).into_iter().enumerate() {
        let mut part = look(RichText::new(part));
        if place % 2 == 1 {
            part = part.family(FontFamily::Monospace);
        }
        part.append_to(&mut job, ui.style(), FontSelection::Default, Align::Center);
    }
    job
}

/// Why a form cannot be accepted.
pub fn error_text(ui: &mut Ui, cause: &str) {
    let colour = ui.visuals().error_fg_color;
    let text = prose(ui, &format::capitalised(cause), |part| part.color(colour));
    ui.label(text);
}

/// Words and code by turns. A backtick inside a word or inside quotes is the user's own, and stays.
fn parts(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    for (at, character) in text.char_indices() {
        if at < start {
            continue;
        }
        is_quoted ^= character == '"';
        if character == '`'
            && !is_quoted
            && (at == 0 || text[..at].ends_with([' ', '(']))
            && let Some((code, rest)) = text[at + 1..].split_once('`')
            && !code.is_empty()
            && !rest.starts_with(char::is_alphanumeric)
        {
            parts.extend([&text[start..at], code]);
            start = text.len() - rest.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_backticks_mark_code() {
        for (text, expected) in [
            ("Run `a b`, then `é`.", "Run |a b|, then |é|."),
            ("`for` is a number", "|for| is a number"),
            ("a`b` c and `d`e", "a`b` c and `d`e"),
            (
                "the topic \"a `b` c\" needs `x`",
                "the topic \"a `b` c\" needs |x|",
            ),
            ("one ` alone", "one ` alone"),
            ("an empty ``", "an empty ``"),
        ] {
            assert_eq!(parts(text).join("|"), expected);
        }
    }
}
