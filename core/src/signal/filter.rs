//! The functions that have a memory. Each reads it from its input's line and its own last points.

use std::ops::Range;

use biquad::{Biquad as _, Coefficients, DirectForm2Transposed, Q_BUTTERWORTH_F64, Type};

use super::Signal;
use crate::series::{Pace, Run};

/// How many earlier samples help to tell a signal's rate.
const RATE_SAMPLES: usize = 512;
const ABOVE_NYQUIST: &str = "A filter's frequency is not below half of its signal's sample rate.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Filter {
    Derivative,
    Integral,
    /// Over the samples of that many seconds.
    Window(Figure, f64),
    /// The mean of that many samples, or of those since a gap.
    Average(usize),
    /// With the frequency in hertz.
    LowPass(f64),
    HighPass(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Figure {
    Mean,
    Rms,
    Lowest,
    Highest,
}

/// What a filter works on. `output` has a point for each of the input's before `positions`.
pub(super) struct Pass<'a> {
    pub signal: &'a Signal,
    pub input: &'a Run,
    pub output: &'a Run,
    pub pace: Pace,
    pub positions: Range<usize>,
}

#[derive(Clone, Copy)]
struct Totals {
    count: f64,
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
}

impl Filter {
    /// The seconds and the samples before a point that it may read.
    pub(super) fn memory(self) -> (f64, usize) {
        match self {
            Self::Window(_, seconds) => (seconds, 1),
            Self::Average(count) => (0.0, count),
            _ => (0.0, RATE_SAMPLES),
        }
    }

    /// A value for each of `points`, which are those of the pass. An error says why there are none.
    pub(super) fn run(
        self,
        pass: &Pass<'_>,
        points: &[[f64; 2]],
    ) -> Result<Vec<f64>, &'static str> {
        Ok(match self {
            Self::Derivative => pass
                .steps(points)
                .map(|[[t0, x0], [t1, x1]]| (x1 - x0) / (t1 - t0))
                .collect(),
            Self::Integral => pass.integral(points),
            Self::Window(figure, seconds) => {
                pass.windows(points, &pass.starts_by_time(points, seconds), figure)
            }
            Self::Average(count) => {
                pass.windows(points, &pass.starts_by_count(points, count), Figure::Mean)
            }
            Self::LowPass(hertz) => pass.butterworth(points, Type::LowPass, hertz, 1.0)?,
            Self::HighPass(hertz) => pass.butterworth(points, Type::HighPass, hertz, 0.0)?,
        })
    }
}

impl Pass<'_> {
    /// The input's times and quantities.
    pub(super) fn read(&self, positions: Range<usize>) -> Vec<[f64; 2]> {
        let mut points = self.input.read(positions);
        points
            .iter_mut()
            .for_each(|[_, value]| *value = self.signal.apply(*value));
        points
    }

    fn before(&self, count: usize) -> Vec<[f64; 2]> {
        self.read(self.positions.start.saturating_sub(count)..self.positions.start)
    }

    /// Each point with the one before it.
    fn steps(&self, points: &[[f64; 2]]) -> impl Iterator<Item = [[f64; 2]; 2]> {
        let mut previous = self.before(1).pop().unwrap_or([f64::NAN; 2]);
        points
            .iter()
            .map(move |&point| [std::mem::replace(&mut previous, point), point])
    }

    /// Nothing is added across a gap, and the sum goes on after it.
    fn integral(&self, points: &[[f64; 2]]) -> Vec<f64> {
        let latest = self
            .output
            .rfind(self.output.held(), |block, _| block.count > 0);
        let mut sum = latest
            .and_then(|at| self.output.get(at))
            .map_or(0.0, |it| it.value);
        let add = |[[t0, x0], [t1, x1]]: [[f64; 2]; 2]| {
            let area = (x0 + x1) / 2.0 * (t1 - t0);
            sum += if area.is_nan() { 0.0 } else { area };
            if x1.is_nan() { x1 } else { sum }
        };
        self.steps(points).map(add).collect()
    }

    /// Where each point's window begins. There is none if that may be among dropped points.
    fn starts_by_time(&self, points: &[[f64; 2]], seconds: f64) -> Vec<Option<usize>> {
        // Rounding must not decide about a sample that is exactly that old.
        let seconds = seconds - (seconds / 1000.0).min(1e-6);
        let start_of = |[time, _]: [f64; 2]| self.input.partition_point(|it| time - it > seconds);
        let (first, last) = (start_of(points[0]), start_of(points[points.len() - 1]));
        let mut leaving = self.input.range(first..last).peekable();
        let mut start = first;
        let next = |&[time, _]: &[f64; 2]| {
            while leaving.next_if(|it| time - it.time > seconds).is_some() {
                start += 1;
            }
            (start == 0 || start > self.input.held().start).then_some(start)
        };
        points.iter().map(next).collect()
    }

    fn starts_by_count(&self, points: &[[f64; 2]], count: usize) -> Vec<Option<usize>> {
        let earlier = self
            .positions
            .start
            .saturating_sub(count)
            .max(self.input.held().start)..self.positions.start;
        let mut gap = self
            .input
            .rfind(earlier, |block, points| block.count < points as u64);
        let next = |(at, [_, value]): (usize, &[f64; 2])| {
            let start = (at + 1)
                .saturating_sub(count)
                .max(gap.map_or(0, |gap| gap + 1));
            gap = if value.is_nan() { Some(at) } else { gap };
            (start >= self.input.held().start).then_some(start)
        };
        self.positions.clone().zip(points).map(next).collect()
    }

    /// A running sum would keep the rounding error of one huge value for good. So the points are
    /// taken in groups whose windows overlap, and each window is put together from three parts:
    /// what is about to leave, what all have in common, and what has come since.
    fn windows(&self, points: &[[f64; 2]], starts: &[Option<usize>], figure: Figure) -> Vec<f64> {
        let mut results = vec![f64::NAN; starts.iter().take_while(|it| it.is_none()).count()];
        let (first, starts) = (
            self.positions.start,
            Vec::from_iter(starts.iter().map(|it| it.unwrap_or(0))),
        );
        let Some(&oldest) = starts.get(results.len()) else {
            return results;
        };
        let older = self.read(oldest..starts[starts.len() - 1].min(first));
        let totals_at = |at: usize| {
            Totals::of(if at < first {
                older.get(at - oldest)
            } else {
                points.get(at - first)
            })
        };
        let mut leaving: Vec<Totals> = Vec::new();
        while results.len() < points.len() {
            let next = results.len();
            let group = next..next
                + starts[next..]
                    .iter()
                    .take_while(|it| **it <= first + next)
                    .count()
                    .max(1);
            let common = starts[group.end - 1];
            let mut arrived = (common.max(first)..first + next)
                .map(totals_at)
                .fold(self.totals(common..first), Totals::and);
            leaving.clear();
            leaving.push(Totals::NONE);
            for at in (starts[next]..common).rev() {
                leaving.push(leaving[leaving.len() - 1].and(totals_at(at)));
            }
            for row in group {
                arrived = arrived.and(totals_at(first + row));
                let result = arrived.and(leaving[common - starts[row]]).figure(figure);
                results.push(if points[row][1].is_nan() {
                    f64::NAN
                } else {
                    result
                });
            }
        }
        results
    }

    fn totals(&self, positions: Range<usize>) -> Totals {
        self.input
            .summary(positions)
            .filter(|it| it.count > 0)
            .map_or(Totals::NONE, |block| {
                let [low, high, mean] =
                    [block.min, block.max, block.mean()].map(|it| self.signal.apply(it));
                let (count, variance) = (
                    block.count as f64,
                    block.variance() * self.signal.scale.powi(2),
                );
                Totals {
                    count,
                    sum: count * mean,
                    squares: count * (variance + mean * mean),
                    min: low.min(high),
                    max: low.max(high),
                }
            })
    }

    /// After a gap it starts as if the value had always been there, with that `gain`.
    fn butterworth(
        &self,
        points: &[[f64; 2]],
        kind: Type<f64>,
        hertz: f64,
        gain: f64,
    ) -> Result<Vec<f64>, &'static str> {
        let before = self.before(RATE_SAMPLES);
        let times = || before.iter().chain(points).map(|[time, _]| time);
        let steps = times()
            .zip(times().skip(1))
            .map(|(a, b)| b - a)
            .filter(|step| *step <= self.pace.gap());
        let (count, sum) = steps.fold((0.0, 0.0), |(count, sum): (f64, f64), step| {
            (count + 1.0, sum + step)
        });
        if sum == 0.0 {
            return Ok(points.iter().map(|[_, value]| gain * value).collect());
        }
        let c = Coefficients::from_normalized_params(
            kind,
            2.0 * hertz * sum / count,
            Q_BUTTERWORTH_F64,
        )
        .map_err(|_| ABOVE_NYQUIST)?;
        let mut filter = DirectForm2Transposed::<f64>::new(c);
        let resume =
            |filter: &mut DirectForm2Transposed<f64>, [x2, x1]: [f64; 2], [y2, y1]: [f64; 2]| {
                filter.s1 = c.b1 * x1 - c.a1 * y1 + c.b2 * x2 - c.a2 * y2;
                filter.s2 = c.b2 * x1 - c.a2 * y1;
            };
        let outputs = self
            .output
            .read(self.output.held().end.saturating_sub(2)..self.output.held().end);
        let last_two = |points: &[[f64; 2]]| match points {
            [.., [_, a], [_, b]] if !a.is_nan() => [*a, *b],
            _ => [points.last().map_or(f64::NAN, |[_, value]| *value); 2],
        };
        resume(&mut filter, last_two(&before), last_two(&outputs));
        let next = |[[earlier, _], [time, value]]: [[f64; 2]; 2]| {
            if !filter.s1.is_finite() || time - earlier > self.pace.silence() {
                resume(&mut filter, [value; 2], [gain * value; 2]);
            }
            filter.run(value)
        };
        Ok(self.steps(points).map(next).collect())
    }
}

impl Totals {
    const NONE: Self = Self {
        count: 0.0,
        sum: 0.0,
        squares: 0.0,
        min: f64::NAN,
        max: f64::NAN,
    };

    fn of(point: Option<&[f64; 2]>) -> Self {
        match point {
            Some(&[_, value]) if !value.is_nan() => Self {
                count: 1.0,
                sum: value,
                squares: value * value,
                min: value,
                max: value,
            },
            _ => Self::NONE,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn figure(self, figure: Figure) -> f64 {
        match figure {
            Figure::Mean => self.sum / self.count,
            Figure::Rms => (self.squares / self.count).sqrt(),
            Figure::Lowest => self.min,
            Figure::Highest => self.max,
        }
    }
}
