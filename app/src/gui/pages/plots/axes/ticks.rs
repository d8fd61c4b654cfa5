//! Chooses the marks whose labels fit along an axis. There are always two labels at least.

use super::Axis;
use super::marks::Mark;

/// No digit of the labels' font is wider than this, in points.
const CHAR_WIDTH: f32 = 7.5;

pub const LABEL_HEIGHT: f32 = 13.0;

/// The room between two labels that stand side by side.
const GAP: f32 = 8.0;

/// The least distance between marks that looks calm, along an upright and a level axis.
const UPRIGHT_SPACING: f32 = 26.0;
const LEVEL_SPACING: f32 = 60.0;

/// How often the marks are made twice as dense, in search of two labels that fit.
const ATTEMPTS: usize = 5;

/// An axis on the screen. Distances are in points from its low end.
#[derive(Clone, Copy)]
pub struct Ruler {
    length: f32,
    /// How far a label may stick out at the low and at the high end.
    overhang: [f32; 2],
    is_upright: bool,
}

#[derive(Clone, Debug)]
pub struct Tick {
    pub at: f32,
    /// It is empty where there is no room for one.
    pub label: String,
    /// The middle of the label. At the ends of the axis it is moved inwards.
    pub label_at: f32,
}

/// The most that a label takes.
pub fn label_width(label: &str) -> f32 {
    let width = |c: char| match c {
        '.' | ':' | ' ' => CHAR_WIDTH / 2.0,
        'a'..='z' | '0'..='9' | '-' => CHAR_WIDTH,
        _ => CHAR_WIDTH * 1.4,
    };
    label.chars().map(width).sum()
}

impl Ruler {
    pub fn upright(length: f32) -> Self {
        Self {
            length,
            overhang: [2.0; 2],
            is_upright: true,
        }
    }

    pub fn level(length: f32, overhang: [f32; 2]) -> Self {
        Self {
            length,
            overhang,
            is_upright: false,
        }
    }

    pub fn ticks(self, axis: &Axis) -> Vec<Tick> {
        let mut parts = f64::from(self.length / self.spacing(axis));
        for _ in 0..ATTEMPTS {
            if let Some(ticks) = self.legible(self.place(axis, axis.marks(parts))) {
                return ticks;
            }
            parts = 2.0 * parts.max(2.0);
        }
        let mut ends = self.place(axis, axis.end_marks());
        if let [first, last] = &mut ends[..] {
            let outermost = self.size_of(&first.label) / 2.0 - self.overhang[0];
            let clear = last.label_at - self.least_distance(first, last);
            first.label_at = first.label_at.min(clear).max(outermost);
        }
        ends
    }

    /// It leaves room for a label to be moved inwards by half its size.
    fn spacing(self, axis: &Axis) -> f32 {
        if self.is_upright {
            return UPRIGHT_SPACING;
        }
        let densest = axis.marks((self.length / LEVEL_SPACING).into());
        let needed = densest.iter().map(|it| 1.5 * label_width(&it.label) + GAP);
        needed.fold(LEVEL_SPACING, f32::max)
    }

    fn size_of(self, label: &str) -> f32 {
        if self.is_upright {
            LABEL_HEIGHT
        } else {
            label_width(label)
        }
    }

    /// Between the middles of two labels.
    fn least_distance(self, a: &Tick, b: &Tick) -> f32 {
        let gap = if self.is_upright { 0.0 } else { GAP };
        self.size_of(&a.label).midpoint(self.size_of(&b.label)) + gap
    }

    fn place(self, axis: &Axis, marks: Vec<Mark>) -> Vec<Tick> {
        let [before, after] = self.overhang;
        let tick = |Mark { position, label }| {
            let at = self.length * ((position - axis.low) / (axis.high - axis.low)) as f32;
            let half = self.size_of(&label) / 2.0;
            Tick {
                at,
                label_at: at.min(self.length + after - half).max(half - before),
                label,
            }
        };
        marks.into_iter().map(tick).collect()
    }

    /// With all of their labels, or else with the outermost two, if those keep apart.
    fn legible(self, mut ticks: Vec<Tick>) -> Option<Vec<Tick>> {
        let are_apart = |a: &Tick, b: &Tick| {
            b.label_at - a.label_at >= self.least_distance(a, b) && a.label != b.label
        };
        let are_all_apart = ticks.windows(2).all(|it| are_apart(&it[0], &it[1]));
        let [first, between @ .., last] = &mut ticks[..] else {
            return None;
        };
        if !are_all_apart {
            if !are_apart(first, last) {
                return None;
            }
            between.iter_mut().for_each(|it| it.label.clear());
        }
        Some(ticks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ruler: Ruler, axis: &Axis) -> Vec<String> {
        let labels = ruler.ticks(axis).into_iter().map(|it| it.label);
        labels.filter(|it| !it.is_empty()).collect()
    }

    #[track_caller]
    fn check(values: &[f64], is_log: bool, height: f32, expected: &str) {
        let axis = Axis::fitting(values.iter().copied(), is_log);
        assert_eq!(labels(Ruler::upright(height), &axis).join(" "), expected);
    }

    #[test]
    fn any_values_get_an_axis_whose_labels_differ() {
        check(
            &[24.71, f64::NAN, 25.38],
            false,
            130.0,
            "24.8 25.0 25.2 25.4",
        );
        check(&[42.0], false, 130.0, "40 41 42 43 44");
        check(
            &[16_777_216.0, 16_777_219.0],
            false,
            130.0,
            "16777216 16777217 16777218 16777219",
        );
        check(&[0.0, 3e-9, f64::MAX], false, 130.0, "0 1e-9 2e-9 3e-9");
        check(&[0.01, -5.0, 0.0, 100.0], true, 130.0, "0.01 0.1 1 10 100");
        check(&[1.0, 20.0], true, 130.0, "1 2 5 10 20");
        check(&[20.0, 50.0], true, 130.0, "20 30 40 50");
    }

    #[test]
    fn a_low_plot_still_shows_its_scale() {
        check(&[-15.0, 15.0], false, 60.0, "-10 0 10");
        check(&[-15.0, 15.0], false, 30.0, "-10 10");
    }

    #[test]
    fn every_span_gets_times_that_differ() {
        for end in [13.0, 1_750_000_000.0] {
            for seconds in (-3..9).map(|power| 10_f64.powi(power)) {
                let axis = Axis::of_time(&(end - seconds..=end), false);
                let mut labels = labels(Ruler::level(800.0, [0.0; 2]), &axis);
                let count = labels.len();
                labels.dedup();
                assert!(
                    (2..=11).contains(&count) && labels.len() == count,
                    "{seconds}: {labels:?}"
                );
            }
        }
    }

    #[test]
    fn the_marks_of_a_scrolling_plot_keep_their_distance() {
        for width in [300.0, 380.0, 900.0] {
            let distances = Vec::from_iter((0..240).map(|second| {
                let end = 1_750_000_000.0 + f64::from(second);
                let axis = Axis::of_time(&(end - 120.0..=end), false);
                let ticks = Ruler::level(width, [40.0, 0.0]).ticks(&axis);
                (ticks[1].at - ticks[0].at).round()
            }));
            assert!(distances.iter().all(|it| *it == distances[0]), "{width}");
        }
    }
}
