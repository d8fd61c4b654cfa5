//! The spectra that a plot shows, and how high their amplitudes are drawn.

use mads_core::series::Line;
use mads_core::signal::Spectrum;

use crate::gui::pages::plots::scene::{PlotLine, TileInputs};

/// What the job makes of one line.
pub struct Transformed {
    pub spectrum: Spectrum,
    /// Its amplitudes against their frequency.
    pub bins: Line,
}

pub struct Shown<'a> {
    pub line: &'a PlotLine<'a>,
    pub unit: &'a str,
    pub spectrum: &'a Spectrum,
    pub bins: &'a Line,
}

#[derive(Clone, Copy)]
pub struct Heights {
    pub is_in_decibels: bool,
    /// Rounding noise, many decades down, would squeeze a logarithmic axis.
    floor: f64,
}

pub fn decibels(amplitude: f64) -> f64 {
    20.0 * amplitude.log10()
}

impl<'a> Shown<'a> {
    /// Of the lines that have enough points for one.
    pub fn all_of(tile: TileInputs<'a>) -> Vec<Self> {
        let Some((spectra, lines)) = tile.figures::<Vec<Option<Transformed>>>() else {
            return Vec::new();
        };
        let shown = lines.into_iter().zip(spectra).filter_map(|(line, it)| {
            let Transformed { spectrum, bins } = it.as_ref()?;
            Some(Self {
                line,
                unit: tile.unit_of(line),
                spectrum,
                bins,
            })
        });
        shown.collect()
    }

    pub fn highest_hz(&self) -> f64 {
        self.spectrum.resolution * self.spectrum.amplitudes.len() as f64
    }
}

impl Heights {
    pub fn of(shown: &[Shown<'_>], is_in_decibels: bool) -> Self {
        let amplitudes = shown.iter().flat_map(|it| &it.spectrum.amplitudes);
        Self {
            is_in_decibels,
            floor: amplitudes.fold(f64::MIN_POSITIVE, |most, it| most.max(it * 1e-8)),
        }
    }

    pub fn of_amplitude(self, amplitude: f64) -> f64 {
        let amplitude = amplitude.max(self.floor);
        if self.is_in_decibels {
            decibels(amplitude)
        } else {
            amplitude
        }
    }

    pub fn title(self, unit: &str) -> String {
        if self.is_in_decibels {
            format!("dB re 1 {unit}").trim_end().to_owned()
        } else {
            unit.to_owned()
        }
    }
}
