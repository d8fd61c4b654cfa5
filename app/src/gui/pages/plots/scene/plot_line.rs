//! One line of a plot, as it is in this frame.

use std::sync::Arc;

use eframe::egui::{Color32, Ui};
use mads_core::series::{Field, Lane, Line, Statistics};
use mads_core::text::excerpt;

use super::digits::Digits;
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::chart::Pen;

/// One sender's part of a trace. A trace that has no sender yet has one too.
#[derive(Default)]
pub struct PlotLine<'a> {
    /// The trace's index in its plot.
    pub trace: usize,
    pub sender: &'a str,
    pub data: Option<&'a Line>,
    /// What brings the times of its data to the timeline.
    pub shift: f64,
    pub name: String,
    /// A shorter name for the legend.
    pub label: Option<String>,
    /// Until when its last value holds.
    pub end: f64,
    pub pen: Pen,
    pub is_stepped: bool,
    /// For a time plot, the line to draw.
    pub outline: Vec<[f64; 2]>,
    /// On its sender's own clock.
    pub lane: Lane,
    /// At the pointer, or else at the end of the span.
    pub reading: Reading,
    /// Why it has no value at the end of the span.
    pub absence: Option<String>,
    /// The age of that reading, if its sender has been silent for unusually long.
    pub stale_for: Option<f64>,
    /// Its recording ends before the span does.
    pub has_ended: bool,
    pub at_cursors: Option<[Reading; 2]>,
    /// Between the cursors, or else of the span.
    pub statistics: Option<Statistics>,
    /// The statistics lack some of the samples.
    pub is_partial: bool,
    /// The statistics are taken across a gap in the line.
    pub has_gap: bool,
    /// Where its history begins, if that is cut by the budget.
    pub cut_at: Option<f64>,
    pub warning: Option<String>,
    /// The input of a formula that has stopped coming while others go on.
    pub stale_input: Option<Field>,
}

#[derive(Clone, Default)]
pub enum Reading {
    #[default]
    Nothing,
    Number {
        time: f64,
        value: f64,
    },
    State(Arc<str>),
}

impl Reading {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number { value, .. } => Some(*value),
            _ => None,
        }
    }

    pub fn text(&self, unit: &str, number: impl Fn(f64) -> String) -> String {
        match self {
            Self::Nothing => "no value".to_owned(),
            Self::Number { value, .. } => {
                format!("{} {unit}", number(*value)).trim_end().to_owned()
            }
            Self::State(text) => excerpt(text, 24),
        }
    }
}

impl PlotLine<'_> {
    /// Such as `12 s ago`.
    pub fn stale_remark(&self, ui: &Ui) -> Option<String> {
        let (age, period) = format::age(self.stale_for?);
        if self.has_ended {
            return Some("at its end".to_owned());
        }
        ui.ctx().request_repaint_after_secs(period as f32);
        Some(format!("{age} ago"))
    }

    /// Neighbours in the palette differ most, so states are coloured in their order of coming.
    pub fn state_colour(&self, ui: &Ui, text: &str) -> Color32 {
        let colours = palette(ui.visuals());
        let number = self.data.and_then(|it| it.states().number_of(text));
        number.map_or(colours.weak, |number| colours.series_colour(number))
    }

    pub fn digits(&self) -> Digits {
        Digits::of(self.statistics, self.reading.number())
    }

    /// A count or a switch is shown as the whole number that it is.
    pub fn show(&self, value: f64) -> String {
        let extremes = self.statistics.iter().flat_map(|it| [it.min, it.max]);
        if extremes
            .chain(self.reading.number())
            .all(|it| it.fract() == 0.0)
        {
            Digits::Decimals(0).show(value)
        } else {
            self.digits().show(value)
        }
    }

    /// Its reading, in words.
    pub fn value_text(&self, unit: &str) -> String {
        self.reading.text(unit, |value| self.show(value))
    }
}
