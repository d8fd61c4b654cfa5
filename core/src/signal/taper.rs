//! The window through which a segment of samples is seen before it is transformed.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

/// A spectrum's window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Taper {
    /// Good for most signals.
    #[default]
    Hann,
    /// Shows a weak tone beside a strong one.
    BlackmanHarris,
    /// Every bin near a tone has the tone's amplitude.
    FlatTop,
    /// None, for a burst that begins and ends within the span.
    Rectangular,
}

impl Taper {
    /// Each with its name.
    pub const NAMED: [(Self, &str); 4] = [
        (Self::Hann, "Hann"),
        (Self::BlackmanHarris, "Blackman-Harris"),
        (Self::FlatTop, "Flat top"),
        (Self::Rectangular, "Rectangular"),
    ];

    /// Their mean is 1.
    pub(super) fn weights(self, length: usize) -> Vec<f64> {
        let weight = |index: usize| {
            let term = |(k, a): (usize, &f64)| {
                a * (k as f64 * (TAU * index as f64 / length as f64 + PI)).cos()
            };
            self.cosines().iter().enumerate().map(term).sum::<f64>() / self.cosines()[0]
        };
        (0..length).map(weight).collect()
    }

    /// The share of a tone's amplitude that a bin has, that many bins away from it.
    pub(super) fn response(self, bins: f64) -> f64 {
        let sinc = |x: f64| {
            if x.abs() < 1e-9 {
                1.0
            } else {
                (PI * x).sin() / (PI * x)
            }
        };
        let term =
            |(k, a): (usize, &f64)| a / 2.0 * (sinc(bins - k as f64) + sinc(bins + k as f64));
        (self.cosines().iter().enumerate().map(term).sum::<f64>() / self.cosines()[0]).abs()
    }

    /// Over how many bins on each side a tone spreads.
    pub(super) fn reach(self) -> usize {
        self.cosines().len()
    }

    fn cosines(self) -> &'static [f64] {
        match self {
            Self::Hann => &[0.5, 0.5],
            Self::BlackmanHarris => &[0.35875, 0.48829, 0.14128, 0.01168],
            Self::FlatTop => &[
                0.215_578_95,
                0.416_631_58,
                0.277_263_158,
                0.083_578_947,
                0.006_947_368,
            ],
            Self::Rectangular => &[1.0],
        }
    }
}

impl std::str::FromStr for Taper {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Self::NAMED
            .into_iter()
            .find(|(_, name)| name.replace(' ', "-").eq_ignore_ascii_case(text));
        Ok(named
            .ok_or("expected hann, blackman-harris, flat-top or rectangular")?
            .0)
    }
}
