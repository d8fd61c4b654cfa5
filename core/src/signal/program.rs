//! The part of a formula that has no memory. It is run on whole columns of values.

use std::sync::Arc;

use crate::Value;
use crate::pose::{roll_pitch_yaw, rotation_of};
use crate::series::Values;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Square,
    Negate,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    And,
    Or,
    Not,
    If,
    Abs,
    Sqrt,
    Exp,
    Ln,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Degrees,
    Radians,
    Min,
    Max,
    Floor,
    Round,
    /// Roll, pitch or yaw, of the rotation that so many operands give.
    Angle {
        axis: usize,
        operands: usize,
    },
    /// For an alarm: the truth of `when`, plus three times that of `until`. A gap counts as 2.
    Verdicts,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Number(f64),
    Text(Arc<str>),
    Input(usize),
    Apply(Operator),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    /// For a stack, each operator after its operands.
    pub steps: Vec<Step>,
    pub times: Times,
}

/// At which of its inputs' samples a program has points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Times {
    #[default]
    Fastest,
    All,
    /// Those of the first input. Each sample of the second restarts an integral.
    WithRestarts,
}

impl Program {
    pub(super) fn run(&self, inputs: &[Values], rows: usize) -> Values {
        let mut stack: Vec<Values> = Vec::new();
        for step in &self.steps {
            let values = match step {
                Step::Number(number) => Values::of_numbers(vec![*number; rows]),
                Step::Text(text) => repeated_text(text, rows),
                Step::Input(index) => inputs[*index].clone(),
                Step::Apply(operator) => operator.apply(&mut || stack.pop().unwrap_or_default()),
            };
            stack.push(values);
        }
        stack.pop().unwrap_or_default()
    }
}

impl Operator {
    pub(super) fn times(self) -> Times {
        use Operator::*;
        match self {
            Equal | Unequal | Less | AtMost | Greater | AtLeast | And | Or | Not | Verdicts => {
                Times::All
            }
            _ => Times::Fastest,
        }
    }

    /// `pop` gives the operands, the last first.
    fn apply(self, pop: &mut dyn FnMut() -> Values) -> Values {
        let last = pop();
        match self {
            Self::Add => pop().with(&last, |a, b| a + b),
            Self::Subtract => pop().with(&last, |a, b| a - b),
            Self::Multiply => pop().with(&last, |a, b| a * b),
            Self::Divide => pop().with(&last, |a, b| a / b),
            // It has the divisor's sign, so that an angle wraps into one turn.
            Self::Remainder => {
                pop().with(&last, |a, b| b.signum() * (a * b.signum()).rem_euclid(b))
            }
            Self::Power => pop().with(&last, f64::powf),
            Self::Atan2 => pop().with(&last, f64::atan2),
            Self::Min => pop().with(&last, f64::min),
            Self::Max => pop().with(&last, f64::max),
            Self::Less => pop().with(&last, |a, b| (a < b).into()),
            Self::AtMost => pop().with(&last, |a, b| (a <= b).into()),
            Self::Greater => pop().with(&last, |a, b| (a > b).into()),
            Self::AtLeast => pop().with(&last, |a, b| (a >= b).into()),
            Self::And => pop().decided_by(0.0, &last),
            Self::Or => pop().decided_by(1.0, &last),
            Self::Verdicts => pop().zip(&last, |a, b| truth(a) + 3.0 * truth(b)),
            Self::Equal => pop().equals(&last),
            Self::Unequal => pop().equals(&last).map(|same| 1.0 - same),
            Self::If => {
                let chosen = pop();
                pop().choose(&chosen, &last)
            }
            Self::Angle { axis, operands } => {
                let mut parts = vec![last];
                parts.extend(std::iter::repeat_with(pop).take(operands - 1));
                parts.reverse();
                angles(&parts, axis)
            }
            Self::Not => last.map(|a| (a == 0.0).into()),
            Self::Negate => last.map(|a| -a),
            Self::Square => last.map(|a| a * a),
            Self::Abs => last.map(f64::abs),
            Self::Sqrt => last.map(f64::sqrt),
            Self::Exp => last.map(f64::exp),
            Self::Ln => last.map(f64::ln),
            Self::Log10 => last.map(f64::log10),
            Self::Sin => last.map(f64::sin),
            Self::Cos => last.map(f64::cos),
            Self::Tan => last.map(f64::tan),
            Self::Asin => last.map(f64::asin),
            Self::Acos => last.map(f64::acos),
            Self::Atan => last.map(f64::atan),
            Self::Degrees => last.map(f64::to_degrees),
            Self::Radians => last.map(f64::to_radians),
            Self::Floor => last.map(f64::floor),
            Self::Round => last.map(f64::round),
        }
    }
}

/// The operators of formulas. Any that is not `and`, `or` or `if` gives a gap for a gap.
trait Operations: Sized {
    fn map(self, function: impl Fn(f64) -> f64) -> Self;
    fn zip(self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self;
    fn equals(self, other: &Self) -> Self;
    fn choose(self, if_true: &Self, if_false: &Self) -> Self;

    fn with(self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.zip(other, |a, b| {
            if a.is_finite() & b.is_finite() {
                function(a, b)
            } else {
                f64::NAN
            }
        })
    }

    /// `and` or `or`. One side that has the `decisive` truth is enough, whatever the other is.
    fn decided_by(self, decisive: f64, other: &Self) -> Self {
        self.zip(other, |a, b| {
            if truth(a) == decisive || truth(b) == decisive {
                decisive
            } else if a.is_finite() && b.is_finite() {
                1.0 - decisive
            } else {
                f64::NAN
            }
        })
    }
}

impl Operations for Values {
    fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        for a in &mut self.numbers {
            *a = if a.is_finite() {
                function(*a)
            } else {
                f64::NAN
            };
        }
        Self::of_numbers(self.numbers)
    }

    fn zip(mut self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self {
        for (a, b) in self.numbers.iter_mut().zip(&other.numbers) {
            *a = function(*a, *b);
        }
        Self::of_numbers(self.numbers)
    }

    fn equals(self, other: &Self) -> Self {
        let answer = |row: usize| match (self.text(row), other.text(row)) {
            _ if !self.has_value(row) || !other.has_value(row) => f64::NAN,
            (None, None) if self.numbers[row] != other.numbers[row] => 0.0,
            (None, None) => match (long_integer(&self, row), long_integer(other, row)) {
                (Some(a), Some(b)) => (a == b).into(),
                _ => 1.0,
            },
            (a, b) => (a == b).into(),
        };
        Self::of_numbers((0..self.len()).map(answer).collect())
    }

    /// Only the branch that is taken must have a value.
    fn choose(self, if_true: &Self, if_false: &Self) -> Self {
        let mut chosen = Self::default();
        for (row, &condition) in self.numbers.iter().enumerate() {
            let branch = if condition == 0.0 { if_false } else { if_true };
            if condition.is_finite() {
                let text = branch.text(row).and(branch.detail(row));
                chosen.push(branch.numbers[row], text.cloned());
            } else {
                chosen.push(f64::NAN, None);
            }
        }
        chosen
    }
}

/// What is no rotation gives a gap.
fn angles(parts: &[Values], axis: usize) -> Values {
    let mut numbers = Vec::new();
    let angle = |row: usize| {
        numbers.clear();
        numbers.extend(parts.iter().map(|it| it.numbers[row]));
        rotation_of(&numbers).map_or(f64::NAN, |it| roll_pitch_yaw(it)[axis])
    };
    Values::of_numbers((0..parts[0].len()).map(angle).collect())
}

/// 0 for false, 1 for true, and 2 for a gap.
pub(super) fn truth(value: f64) -> f64 {
    if value.is_finite() {
        (value != 0.0).into()
    } else {
        2.0
    }
}

fn long_integer(values: &Values, row: usize) -> Option<i128> {
    values.detail(row)?.as_long_integer()
}

/// A text that is a number counts as that, as in a field.
fn repeated_text(text: &str, rows: usize) -> Values {
    let detail = Arc::new(Value::from(text));
    let number = text.trim().parse().ok().filter(|it: &f64| it.is_finite());
    if let Some(number) = number
        && detail.as_long_integer().is_none()
    {
        return Values::of_numbers(vec![number; rows]);
    }
    let number = number.unwrap_or(f64::NAN);
    let mut values = Values::default();
    (0..rows).for_each(|_| values.push(number, Some(detail.clone())));
    values
}
