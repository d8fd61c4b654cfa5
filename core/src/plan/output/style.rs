//! Colours in a process's output.

use std::fmt;

use anstyle_parse::Params;
use serde::{Deserialize, Serialize};

/// How a part of a line looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Style {
    /// One of a terminal's 256, or else the usual one.
    pub colour: Option<u8>,
    /// Whether it stands out.
    pub is_bold: bool,
}

/// A style, from a place in a line to the next span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// In bytes.
    pub start: u16,
    /// How the text looks from there.
    pub style: Style,
}

impl Style {
    /// Obeys the parameters of `ESC [ … m`. Backgrounds are left out.
    pub(super) fn apply(&mut self, parameters: &Params) {
        let mut codes = parameters.iter().flatten().copied();
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                1 => self.is_bold = true,
                22 => self.is_bold = false,
                30..=37 => self.colour = Some(code as u8 - 30),
                38 => self.colour = extended_colour(&mut codes),
                39 => self.colour = None,
                48 | 58 => _ = extended_colour(&mut codes),
                90..=97 => self.colour = Some(code as u8 - 90 + 8),
                _ => {}
            }
        }
    }
}

fn extended_colour(codes: &mut impl Iterator<Item = u16>) -> Option<u8> {
    let mut next = || u8::try_from(codes.next()?).ok();
    match next()? {
        5 => next(),
        2 => {
            // The nearest in the cube of six levels each.
            let [red, green, blue] =
                [next()?, next()?, next()?].map(|it| it.saturating_sub(35) / 40);
            Some(16 + 36 * red + 6 * green + blue)
        }
        _ => None,
    }
}

/// The codes that give a terminal this style.
impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_bold { "\x1b[0;1" } else { "\x1b[0" })?;
        match self.colour {
            Some(colour) => write!(f, ";38;5;{colour}m"),
            None => f.write_str("m"),
        }
    }
}
