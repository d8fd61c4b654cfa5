//! What a signal's name stands for.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::SourceId;
use super::entry::Entry;
use crate::series::{Calibration, Field};

/// What a signal's name stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Entry", into = "Entry")]
pub struct Definition {
    /// Where its values come from.
    pub body: Body,
    /// Where its unit is empty, a formula may have that of its inputs.
    pub calibration: Calibration,
    /// For plots.
    pub color: Option<Rgb>,
}

/// Where a signal's values come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// With no source, it is of whichever is being looked at.
    Field(Box<Field>, Option<SourceId>),
    /// As it was typed.
    Formula(String),
}

/// A colour, written as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub [u8; 3]);

impl Definition {
    /// Whether it gives the same values, whatever its colour.
    pub fn measures_the_same(&self, other: &Self) -> bool {
        self.body == other.body && self.calibration == other.calibration
    }
}

impl From<Body> for Definition {
    fn from(body: Body) -> Self {
        Self {
            body,
            calibration: Calibration::default(),
            color: None,
        }
    }
}

impl TryFrom<String> for Rgb {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text
            .strip_prefix('#')
            .filter(|it| it.len() == 6 && !it.starts_with('+'));
        let [_, rgb @ ..] = digits
            .and_then(|it| u32::from_str_radix(it, 16).ok())
            .ok_or("a colour is written as #rrggbb")?
            .to_be_bytes();
        Ok(Self(rgb))
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

impl From<Rgb> for String {
    fn from(colour: Rgb) -> Self {
        colour.to_string()
    }
}
