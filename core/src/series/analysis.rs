//! Other ways to look at the points of a line.

use std::cell::RefCell;
use std::f64::consts::TAU;

use realfft::RealFftPlanner;

use super::Point;

const FEWEST_FOR_A_SPECTRUM: usize = 16;

/// The amplitude at each frequency in hertz, through a Hann window and without the mean.
/// Unevenly spaced points are resampled first. It is empty if there are too few.
pub fn spectrum(points: &[Point]) -> Vec<[f64; 2]> {
    thread_local! {
        static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
    }
    let numbers: Vec<&Point> = points
        .iter()
        .filter(|point| !point.value.is_nan())
        .collect();
    if numbers.len() < FEWEST_FOR_A_SPECTRUM {
        return Vec::new();
    }
    // The FFT planner keeps a plan for each length, so only powers of two are used.
    let count: usize = 1 << numbers.len().ilog2();
    let numbers = &numbers[numbers.len() - count..];
    let step: f64 = (numbers[count - 1].time - numbers[0].time) / (count - 1) as f64;
    if step <= 0.0 {
        return Vec::new();
    }
    let mut samples = resampled(numbers, step);
    let mean = samples.iter().sum::<f64>() / count as f64;
    for (index, sample) in samples.iter_mut().enumerate() {
        *sample = (*sample - mean) * (1.0 - (TAU * index as f64 / count as f64).cos());
    }
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(count));
    let mut bins = transform.make_output_vec();
    if transform.process(&mut samples, &mut bins).is_err() {
        return Vec::new();
    }
    bins.iter()
        .enumerate()
        .skip(1)
        .map(|(index, bin)| [index as f64 / step, 2.0 * bin.norm()].map(|x| x / count as f64))
        .collect()
}

/// As many values as there are points, `step` apart.
fn resampled(points: &[&Point], step: f64) -> Vec<f64> {
    let mut next: usize = 1;
    let value = |index: usize| {
        let time = points[0].time + index as f64 * step;
        while next + 1 < points.len() && points[next].time < time {
            next += 1;
        }
        let (before, after) = (points[next - 1], points[next]);
        let share = (time - before.time) / (after.time - before.time).max(f64::MIN_POSITIVE);
        before.value + share.clamp(0.0, 1.0) * (after.value - before.value)
    };
    (0..points.len()).map(value).collect()
}

/// How many of the values fall in each of `bins` equal parts of `low..=high`.
pub fn histogram(values: impl Iterator<Item = f64>, low: f64, high: f64, bins: usize) -> Vec<u32> {
    let mut counts: Vec<u32> = vec![0; bins.max(1)];
    let last = counts.len() - 1;
    for value in values.filter(|value| (low..=high).contains(value)) {
        counts[(((value - low) / (high - low) * bins as f64) as usize).min(last)] += 1;
    }
    counts
}

/// The path of two lines against each other. At each point of either, the other holds its last
/// value; points of one time are paired in order.
pub fn pairs(x: &[Point], y: &[Point]) -> Vec<[f64; 2]> {
    let (mut x, mut y) = (x.iter().peekable(), y.iter().peekable());
    let mut held = [f64::NAN; 2];
    let mut path: Vec<[f64; 2]> = Vec::new();
    while let Some(time) = x
        .peek()
        .into_iter()
        .chain(y.peek())
        .map(|point| point.time)
        .reduce(f64::min)
    {
        for (points, value) in [&mut x, &mut y].into_iter().zip(&mut held) {
            *value = points
                .next_if(|point| point.time <= time)
                .map_or(*value, |point| point.value);
        }
        path.push(held);
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spectrum_gives_a_sines_frequency_and_amplitude_despite_jitter() {
        let sample = |n: u32| {
            let time = f64::from(n) / 1024.0 + if n % 3 == 1 { 2e-4 } else { 0.0 };
            Point::new(time, 7.0 + 3.0 * (TAU * 50.0 * time).sin())
        };
        let bins = spectrum(&Vec::from_iter((0..1024).map(sample)));
        let [hertz, amplitude] = bins
            .into_iter()
            .max_by(|a, b| a[1].total_cmp(&b[1]))
            .unwrap();
        assert_eq!(hertz, 50.0);
        assert!((amplitude - 3.0).abs() < 0.02, "{amplitude}");
        assert!(spectrum(&[Point::new(1.0, 1.0); 99]).is_empty());
    }

    #[test]
    fn a_histogram_counts_both_ends_and_no_gap() {
        let values = [0.0, 0.4, 0.5, 1.0, f64::NAN];
        assert_eq!(histogram(values.into_iter(), 0.0, 1.0, 2), [2, 2]);
    }

    #[test]
    fn a_path_pairs_points_of_one_time_in_order() {
        let x = [(0.0, 1.0), (0.0, 2.0), (2.0, 3.0)].map(|(t, v)| Point::new(t, v));
        let y = [(0.0, 5.0), (0.0, 6.0), (1.0, 7.0)].map(|(t, v)| Point::new(t, v));
        assert_eq!(
            pairs(&x, &y),
            [[1.0, 5.0], [2.0, 6.0], [2.0, 7.0], [3.0, 7.0]]
        );
    }
}
