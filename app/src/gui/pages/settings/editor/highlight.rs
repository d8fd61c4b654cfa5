//! Colours for TOML. It goes line by line, so that text which is broken still looks right.

use eframe::egui::text::LayoutJob;
use eframe::egui::{TextFormat, TextStyle, Ui};

use crate::gui::kit::theme::palette;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    Plain,
    Header,
    Comment,
    Text,
    /// A number, a boolean or a date.
    Literal,
}

pub fn highlight(ui: &Ui, text: &str) -> LayoutJob {
    let colours = palette(ui.visuals());
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut job = LayoutJob::default();
    for (token, part) in text.split_inclusive('\n').flat_map(tokens) {
        let colour = match token {
            Token::Plain => colours.text,
            Token::Header => colours.accent,
            Token::Comment => colours.weak,
            Token::Text => colours.good,
            Token::Literal => colours.series[1],
        };
        job.append(
            part,
            0.0,
            TextFormat {
                line_height: Some(18.0),
                ..TextFormat::simple(font.clone(), colour)
            },
        );
    }
    job
}

fn tokens(line: &str) -> impl Iterator<Item = (Token, &str)> {
    let is_header = line.trim_start().starts_with('[')
        && !line
            .split('#')
            .next()
            .is_some_and(|code| code.contains(','));
    let mut rest = line;
    let mut is_value = false;
    std::iter::from_fn(move || {
        let (token, length): (Token, usize) = match rest.chars().next()? {
            '#' => (Token::Comment, rest.len()),
            quote @ ('"' | '\'') => (Token::Text, string_length(rest, quote)),
            '=' => {
                is_value = true;
                (Token::Plain, 1)
            }
            _ => {
                let token = if is_value {
                    Token::Literal
                } else if is_header {
                    Token::Header
                } else {
                    Token::Plain
                };
                (
                    token,
                    rest.find(['#', '"', '\'', '=']).unwrap_or(rest.len()),
                )
            }
        };
        let (part, after) = rest.split_at(length);
        rest = after;
        let is_punctuation = token == Token::Literal && !part.contains(char::is_alphanumeric);
        Some((if is_punctuation { Token::Plain } else { token }, part))
    })
}

/// Up to the closing quote, or to the end of the line.
fn string_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let closes = |&(_, c): &(usize, char)| {
        let was_escaped = is_escaped;
        is_escaped = quote == '"' && c == '\\' && !was_escaped;
        c == quote && !was_escaped
    };
    text.char_indices()
        .skip(1)
        .find(closes)
        .map_or(text.len(), |(at, _)| at + 1)
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn a_hash_in_a_string_is_not_a_comment() {
        let found: Vec<_> = tokens(r#"t = "a\"/#" # è"#).collect();
        assert_eq!(
            found,
            [
                (Plain, "t "),
                (Plain, "="),
                (Plain, " "),
                (Text, r#""a\"/#""#),
                (Plain, " "),
                (Comment, "# è")
            ]
        );
    }

    #[test]
    fn no_character_is_lost() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let line: String = (0..8)
                .filter_map(|_| random.choice(['a', 'è', '"', '\'', '\\', '#', '=', '[', ' ']))
                .collect();
            assert_eq!(
                tokens(&line).map(|(_, part)| part).collect::<String>(),
                line
            );
        }
    }
}
