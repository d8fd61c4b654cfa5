//! The values and states for which a readout changes its colour.

use eframe::egui::Ui;
use serde::{Deserialize, Serialize};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;
use crate::gui::pages::plots::scene::Reading;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    good: Level,
    warning: Level,
    error: Level,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Level {
    #[serde(skip_serializing_if = "Option::is_none")]
    below: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    above: Option<f64>,
    /// Texts, numbers, `true` or `false`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    states: Vec<String>,
}

impl Limits {
    /// The gravest level that it is at, and why. A number within all limits is good.
    pub fn judge(&self, reading: &Reading) -> Option<(Tone, String)> {
        let levels = [
            (Tone::Error, &self.error, "error"),
            (Tone::Warning, &self.warning, "warning"),
            (Tone::Good, &self.good, "good"),
        ];
        for (tone, level, word) in levels {
            if let Some(limit) = reading.number().and_then(|it| level.passed_by(it)) {
                return Some((tone, limit));
            }
            if level.states.iter().any(|it| is_in_state(reading, it)) {
                return Some((tone, word.to_owned()));
            }
        }
        let has_limits = self.error.has_limits() || self.warning.has_limits();
        (has_limits && reading.number().is_some()).then(|| (Tone::Good, "within limits".to_owned()))
    }

    pub fn form_rows(&mut self, ui: &mut Ui) {
        widgets::form_row(ui, "Error", |ui| self.error.ui(ui, "Error"));
        widgets::form_row(ui, "Warning", |ui| self.warning.ui(ui, "Warning"));
        widgets::form_row(ui, "Good", |ui| {
            ui.weak("within those limits, or in");
            self.good.states_ui(ui, "Good");
        });
    }
}

impl Level {
    fn has_limits(&self) -> bool {
        self.below.is_some() || self.above.is_some()
    }

    fn passed_by(&self, value: f64) -> Option<String> {
        match (self.below, self.above) {
            (Some(limit), _) if value < limit => Some(format!("below {limit}")),
            (_, Some(limit)) if value > limit => Some(format!("above {limit}")),
            _ => None,
        }
    }

    fn ui(&mut self, ui: &mut Ui, name: &str) {
        ui.weak("below");
        widgets::optional_number(ui, &format!("{name} below"), &mut self.below, "", 52.0);
        ui.weak("above");
        widgets::optional_number(ui, &format!("{name} above"), &mut self.above, "", 52.0);
        ui.weak("or in");
        self.states_ui(ui, name);
    }

    fn states_ui(&mut self, ui: &mut Ui, name: &str) {
        let parse = |text: &str| -> Result<Vec<String>, String> {
            Ok(widgets::listed(text).map(str::to_owned).collect())
        };
        let name = format!("{name} states");
        let shown = self.states.join(", ");
        if let Some(typed) = widgets::typed_value(ui, &name, &shown, "these states", 104.0, parse) {
            self.states = typed;
        }
    }
}

/// A boolean is plotted as 0 or 1.
fn is_in_state(reading: &Reading, state: &str) -> bool {
    match (reading, state) {
        (Reading::Nothing, _) => false,
        (Reading::State(text), _) => text.trim().to_lowercase() == state.to_lowercase(),
        (Reading::Number { value, .. }, "true") => *value == 1.0,
        (Reading::Number { value, .. }, "false") => *value == 0.0,
        (Reading::Number { value, .. }, _) => state.parse() == Ok(*value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gravest_level_counts_and_what_is_not_known_is_not_good() {
        let limits: Limits = serde_json::from_str(
            r#"{"warning": {"below": 10, "above": 80}, "error": {"above": 100, "states": ["Jam", "42"]},
                "good": {"states": ["run"]}}"#,
        )
        .unwrap();
        let number = |value| Reading::Number { time: 0.0, value };
        for (reading, expected) in [
            (number(80.0), Some((Tone::Good, "within limits"))),
            (number(9.5), Some((Tone::Warning, "below 10"))),
            (number(101.0), Some((Tone::Error, "above 100"))),
            (number(42.0), Some((Tone::Error, "error"))),
            (Reading::State("jam".into()), Some((Tone::Error, "error"))),
            (Reading::State("run".into()), Some((Tone::Good, "good"))),
            (Reading::State("other".into()), None),
            (Reading::Nothing, None),
        ] {
            let expected = expected.map(|(tone, why)| (tone, why.to_owned()));
            assert_eq!(limits.judge(&reading), expected);
        }
        assert_eq!(Limits::default().judge(&number(1.0)), None);
    }
}
