//! The delay between two lines, by cross-correlation.

use std::ops::RangeInclusive;

use realfft::RealFftPlanner;
use realfft::num_complex::Complex64;

use super::Pair;
use crate::Cancel;
use crate::signal::Channel;

const FEWEST_SAMPLES: usize = 8;
/// More samples than this are averaged in longer steps.
const MOST_STEPS: usize = 1 << 19;
/// A lag counts only if the overlap has this share of each line's variation. A small part of one
/// line can look like any other.
const LEAST_SHARE: f64 = 0.2;
/// Peaks that differ by less than this fit equally well.
const SAME_FIT: f64 = 0.01;
/// A wave fits upside down too, so a negative peak must make up this share of what a positive lacks.
const INVERTED_LEAD: f64 = 0.2;

/// How alike two lines are when one is moved in time.
#[derive(Clone, Debug)]
pub struct Correlation {
    /// The seconds from one lag to the next.
    pub step: f64,
    /// Pearson's coefficient for each lag, or NaN. The one in the middle is for no lag.
    pub coefficients: Vec<f64>,
    /// There is none if the coefficients have no peak.
    pub delay: Option<Delay>,
}

/// The lag at which two lines are most alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Delay {
    /// It is negative if the line comes before its reference.
    pub seconds: f64,
    /// It is negative if one line is upside down.
    pub coefficient: f64,
    /// The next lag that fits as well, as for a signal that repeats.
    pub rival: Option<f64>,
}

/// The spectra of what is summed over the overlap: where a line has values, those, and their squares.
struct Spectra {
    presence: Vec<Complex64>,
    values: Vec<Complex64>,
    squares: Vec<Complex64>,
    variation: f64,
}

impl Correlation {
    /// For lags of up to half of the time that both have in the span. There is none if that has too
    /// few samples.
    pub fn of(
        channel: Channel<'_>,
        reference: Channel<'_>,
        span: &RangeInclusive<f64>,
        cancel: &Cancel,
    ) -> Option<Self> {
        let pair = Pair::of([channel, reference], span)?;
        let [own, other] = [0, 1].map(|index| pair.channel(index).count(&pair.span));
        let seconds = pair.span.end() - pair.span.start();
        if own.max(other) < FEWEST_SAMPLES || seconds <= 0.0 {
            return None;
        }
        let count = own.max(other).min(MOST_STEPS);
        let step = seconds / (count - 1) as f64;
        let values = [0, 1].map(|index| resampled(&pair, index, count, step, cancel));
        let coefficients = coefficients(&values)?;
        Some(Self {
            step,
            delay: best_delay(&coefficients, step),
            coefficients,
        })
    }

    /// Each lag in seconds, with its coefficient.
    pub fn points(&self) -> impl Iterator<Item = [f64; 2]> {
        let middle = (self.coefficients.len() / 2) as f64;
        let coefficients = self.coefficients.iter().enumerate();
        coefficients.map(move |(index, &it)| [(index as f64 - middle) * self.step, it])
    }
}

/// Each step has the mean of the line over its time, so that nothing faster folds into it.
fn resampled(pair: &Pair<'_>, index: usize, count: usize, step: f64, cancel: &Cancel) -> Vec<f64> {
    let mut reader = pair.reader(index, cancel);
    let start = *pair.span.start();
    let mut time = start;
    let mean_of = |number: usize| {
        let end = (start + (number as f64 + 0.5) * step).min(*pair.span.end());
        let mut area = 0.0;
        let mut seconds = 0.0;
        while time < end {
            while reader.advance(time).is_some() {}
            let next = reader.next_time().map_or(end, |it| it.min(end));
            let mean = reader.value_at(time.midpoint(next));
            if !mean.is_nan() {
                area += mean * (next - time);
                seconds += next - time;
            }
            time = next;
        }
        area / seconds
    };
    (0..count).map(mean_of).collect()
}

/// Each lag has its own means and variances, so neither a gap nor a shorter overlap moves the peak.
fn coefficients(values: &[Vec<f64>; 2]) -> Option<Vec<f64>> {
    let count = values[0].len();
    let reach = count / 2;
    let size = (count + reach).next_power_of_two();
    let mut planner = RealFftPlanner::new();
    let own = Spectra::of(&values[0], size, &mut planner)?;
    let other = Spectra::of(&values[1], size, &mut planner)?;
    let inverse = planner.plan_fft_inverse(size);
    let sums = |own: &[Complex64], other: &[Complex64]| {
        let mut product = Vec::from_iter(own.iter().zip(other).map(|(a, b)| a * b.conj()));
        let mut sums = inverse.make_output_vec();
        inverse.process(&mut product, &mut sums).ok()?;
        let by_lag = sums[size - reach..].iter().chain(&sums[..=reach]);
        Some(Vec::from_iter(by_lag.map(|sum| sum / size as f64)))
    };
    let counts = sums(&own.presence, &other.presence)?;
    let products = sums(&own.values, &other.values)?;
    let own_sums = sums(&own.values, &other.presence)?;
    let own_squares = sums(&own.squares, &other.presence)?;
    let other_sums = sums(&own.presence, &other.values)?;
    let other_squares = sums(&own.presence, &other.squares)?;
    let coefficient = |lag: usize| {
        let count = counts[lag].round();
        let own_variation = own_squares[lag] - own_sums[lag].powi(2) / count;
        let other_variation = other_squares[lag] - other_sums[lag].powi(2) / count;
        let is_enough = count >= (FEWEST_SAMPLES / 2) as f64
            && own_variation > LEAST_SHARE * own.variation
            && other_variation > LEAST_SHARE * other.variation;
        if !is_enough {
            return f64::NAN;
        }
        let covariation = products[lag] - own_sums[lag] * other_sums[lag] / count;
        (covariation / (own_variation * other_variation).sqrt()).clamp(-1.0, 1.0)
    };
    Some((0..counts.len()).map(coefficient).collect())
}

impl Spectra {
    fn of(values: &[f64], size: usize, planner: &mut RealFftPlanner<f64>) -> Option<Self> {
        let known = || values.iter().filter(|it| it.is_finite());
        let mean = known().sum::<f64>() / known().count() as f64;
        let forward = planner.plan_fft_forward(size);
        let spectrum = |power: i32| {
            let term = |value: &f64| {
                if value.is_finite() {
                    (value - mean).powi(power)
                } else {
                    0.0
                }
            };
            let mut terms = Vec::from_iter(values.iter().map(term));
            terms.resize(size, 0.0);
            let mut spectrum = forward.make_output_vec();
            forward.process(&mut terms, &mut spectrum).ok()?;
            Some(spectrum)
        };
        let variation: f64 = known().map(|it| (it - mean).powi(2)).sum();
        // What rounding leaves of a constant is no variation.
        let is_constant = known().all(|it| (it - mean).abs() <= 1e-12 * mean.abs());
        Some(Self {
            presence: spectrum(0)?,
            values: spectrum(1)?,
            squares: spectrum(2)?,
            variation: if is_constant {
                f64::INFINITY
            } else {
                variation
            },
        })
    }
}

/// Of the peaks that fit best, the one nearest to no lag.
fn best_delay(coefficients: &[f64], step: f64) -> Option<Delay> {
    let [upright, inverted] = [1.0, -1.0].map(|sign| peaks(coefficients, sign, step));
    let height = |peaks: &[Delay]| {
        peaks
            .iter()
            .fold(0.0, |top, it| it.coefficient.abs().max(top))
    };
    let lead = SAME_FIT.max(INVERTED_LEAD * (1.0 - height(&upright)));
    let mut peaks = if height(&inverted) > height(&upright) + lead {
        inverted
    } else {
        upright
    };
    let top = height(&peaks);
    peaks.retain(|it| it.coefficient.abs() >= top - SAME_FIT);
    peaks.sort_by(|a, b| a.seconds.abs().total_cmp(&b.seconds.abs()));
    Some(Delay {
        rival: peaks.get(1).map(|it| it.seconds),
        ..*peaks.first()?
    })
}

/// The highest point of each lobe of that sign, so that noise on a broad peak makes no others.
fn peaks(coefficients: &[f64], sign: f64, step: f64) -> Vec<Delay> {
    let height = |index: usize| coefficients.get(index).map_or(f64::NAN, |it| sign * it);
    let top = (0..coefficients.len()).map(height).fold(0.0, f64::max);
    let is_high = |index: usize| height(index) > top / 2.0;
    let indices = Vec::from_iter((0..coefficients.len()).filter(|&it| is_high(it)));
    let peak_of = |lobe: &[usize]| {
        let index = *lobe
            .iter()
            .max_by(|&&a, &&b| height(a).total_cmp(&height(b)))?;
        let [before, middle, after] = [index.wrapping_sub(1), index, index + 1].map(height);
        // The top of the parabola through the three. At the end of the lags there is none.
        let offset = (before - after) / (2.0 * (before - 2.0 * middle + after));
        offset.is_finite().then(|| Delay {
            seconds: (index as f64 + offset - (coefficients.len() / 2) as f64) * step,
            coefficient: sign * (middle - (before - after) * offset / 4.0).min(1.0),
            rival: None,
        })
    };
    indices
        .chunk_by(|a, b| a + 1 == *b)
        .filter_map(peak_of)
        .collect()
}
