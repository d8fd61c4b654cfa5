//! Refuses a text that would take too much memory or stack, before it is parsed.

use toml_parser::lexer::TokenKind;

use super::SyntaxError;
use super::syntax::line_at;

/// The largest settings file that is read or written.
pub const MAX_FILE_BYTES: usize = 4 << 20;
/// Brackets and the dots of keys count together.
const MAX_DEPTH: usize = 100;
/// Keys, tables and items of lists. Each takes up to 2 kB while it is being edited.
const MAX_VALUES: usize = 250_000;

/// An open bracket.
struct Level {
    depth: usize,
    is_list: bool,
}

/// Checks a file or, if it `is_value`, what would follow the `=` of a key.
pub(super) fn check(text: &str, mut is_value: bool) -> Result<(), SyntaxError> {
    let mut open: Vec<Level> = Vec::new();
    let mut depth = 0;
    let mut values = 0;
    for token in toml_parser::Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot if !is_value => (depth, values) = (depth + 1, values + 1),
            TokenKind::Equals => (is_value, values) = (true, values + 1),
            kind @ (TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket) => {
                is_value &= kind == TokenKind::LeftSquareBracket;
                depth += 1;
                values += usize::from(kind == TokenKind::LeftSquareBracket);
                open.push(Level {
                    depth,
                    is_list: is_value,
                });
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                depth = open.pop().map_or(0, |level| level.depth - 1);
            }
            TokenKind::Comma => {
                depth = open.last().map_or(0, |it| it.depth);
                is_value = open.last().is_some_and(|it| it.is_list);
                values += usize::from(is_value);
            }
            TokenKind::Newline if open.is_empty() => (depth, is_value) = (0, false),
            _ => {}
        }
        let message = if depth > MAX_DEPTH {
            format!("nested more than {MAX_DEPTH} levels deep")
        } else if values > MAX_VALUES {
            "the file has more than 250,000 keys, tables and items of lists".to_owned()
        } else {
            continue;
        };
        let line = line_at(text, token.span().start());
        return Err(SyntaxError {
            line,
            message,
            mended: None,
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{EditError, Settings, parse_key};

    fn lists(levels: usize) -> String {
        format!("{}1.5{}", "[".repeat(levels), "]".repeat(levels))
    }

    #[test]
    fn nesting_is_refused_from_the_stated_level_on() {
        let parse = |value: &str| Settings::parse(format!("[a]\nx = {value}"));
        assert!(parse(&lists(MAX_DEPTH)).is_ok());
        let refusal = parse(&lists(MAX_DEPTH + 1)).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "line 2: nested more than 100 levels deep"
        );

        let tables = |levels: usize| {
            let opening = format!("{{{} = ", ["k"; 10].join("."));
            format!("{}1{}", opening.repeat(levels), "}".repeat(levels))
        };
        assert!(parse(&(tables(10) + &"\n[[b.c]]\ny = [1.5, 2.5]".repeat(200))).is_ok());
        assert!(parse(&tables(11)).is_err());
    }

    #[test]
    fn no_edit_gets_past_a_limit() {
        let settings = Settings::parse("[a]\n").unwrap();
        let set = |value: &str| settings.set(&["a", "x"], value).unwrap_err().to_string();
        assert!(set(&lists(100_000)).contains("100 levels"));
        assert!(set(&format!("[{}]", "1,".repeat(MAX_VALUES))).contains("250,000"));
        assert!(set(&format!("'{}'", "x".repeat(MAX_FILE_BYTES))).contains("4 MiB"));
        assert!(matches!(
            parse_key(&["k"; 100_000].join(".")),
            Err(EditError::NotAKey(_))
        ));
    }
}
