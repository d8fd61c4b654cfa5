//! How many digits a line's figures get. All get the same, so that they line up and stay still.

use mads_core::series::Statistics;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Digits {
    Decimals(usize),
    Scientific,
}

impl Digits {
    /// Five for a typical value, or more where those would not tell the values apart.
    pub fn of(figures: Option<Statistics>, value: Option<f64>) -> Self {
        let typical = figures
            .map(|it| it.rms())
            .filter(|it| it.is_normal())
            .or(value.map(f64::abs).filter(|it| it.is_normal()))
            .unwrap_or(1.0);
        let largest = figures
            .map_or(typical, |it| it.min.abs().max(it.max.abs()))
            .max(typical);
        let step = figures
            .map(|it| (it.max - it.min) / 100.0)
            .filter(|it| *it > typical * 1e-14)
            .unwrap_or(f64::INFINITY);
        if typical < 1e-4 || largest >= 1e16 {
            return Self::Scientific;
        }
        Self::Decimals(
            (4.0 - typical.log10().floor())
                .max(-step.log10().floor())
                .max(0.0) as usize,
        )
    }

    pub fn show(self, value: f64) -> String {
        let text = match self {
            Self::Decimals(decimals) if value.abs() < 1e16 => format!("{value:.decimals$}"),
            _ => format!("{value:.4e}"),
        };
        // What rounds to zero has no sign.
        text.strip_prefix('-')
            .filter(|rest| rest.chars().all(|c| "0.".contains(c)))
            .map(str::to_owned)
            .unwrap_or(text)
    }
}

#[cfg(test)]
mod tests {
    use mads_core::series::{ALL_TIME, Line};

    use super::*;

    #[track_caller]
    fn check(values: &[f64], expected: &str) {
        let line = Line::from_iter((0..).zip(values).map(|(time, &value)| [time.into(), value]));
        let digits = Digits::of(line.statistics(ALL_TIME), None);
        assert_eq!(
            Vec::from_iter(values.iter().map(|&it| digits.show(it))).join(" "),
            expected
        );
    }

    #[test]
    fn the_figures_of_one_line_have_the_same_decimals_and_differ() {
        check(&[4.0, 0.5, 45.52, -0.0001], "4.000 0.500 45.520 0.000");
        check(&[1e6, 1e6 + 0.02], "1000000.0000 1000000.0200");
        check(&[1e-7, 2.5e-7], "1.0000e-7 2.5000e-7");
        check(&[0.0, 0.0], "0.0000 0.0000");
    }
}
