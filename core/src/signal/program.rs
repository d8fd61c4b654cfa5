//! The part of a formula that has no memory. It is run on whole columns of values.

use std::sync::Arc;

use crate::series::State;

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
    Atan2,
    Min,
    Max,
    Floor,
    Round,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Number(f64),
    Text(Arc<str>),
    Input(usize),
    Apply(Operator),
}

/// Steps for a stack, each operator after its operands.
#[derive(Clone, Debug, Default)]
pub(super) struct Program(pub Vec<Step>);

/// A number that is not finite is a gap, unless there is a text in its place.
#[derive(Clone, Debug, Default)]
pub(super) struct Column {
    pub numbers: Vec<f64>,
    /// It is empty if there is no text at all.
    pub texts: Vec<State>,
}

impl Program {
    pub(super) fn run(&self, inputs: &[Column], rows: usize) -> Column {
        let mut stack: Vec<Column> = Vec::new();
        for step in &self.0 {
            let column = match step {
                Step::Number(number) => Column {
                    numbers: vec![*number; rows],
                    texts: Vec::new(),
                },
                // A field reads such a text as a number too.
                Step::Text(text) => {
                    match text.trim().parse().ok().filter(|it: &f64| it.is_finite()) {
                        Some(number) => Column {
                            numbers: vec![number; rows],
                            texts: Vec::new(),
                        },
                        None => Column {
                            numbers: vec![f64::NAN; rows],
                            texts: vec![Some(text.clone()); rows],
                        },
                    }
                }
                Step::Input(index) => inputs[*index].clone(),
                Step::Apply(operator) => operator.apply(&mut || stack.pop().unwrap_or_default()),
            };
            stack.push(column);
        }
        stack.pop().unwrap_or_default()
    }
}

impl Operator {
    /// `pop` gives the operands, the last first.
    fn apply(self, pop: &mut dyn FnMut() -> Column) -> Column {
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
            Self::And => pop().with(&last, |a, b| (a != 0.0 && b != 0.0).into()),
            Self::Or => pop().with(&last, |a, b| (a != 0.0 || b != 0.0).into()),
            Self::Equal => pop().equals(&last),
            Self::Unequal => pop().equals(&last).map(|same| 1.0 - same),
            Self::If => {
                let chosen = pop();
                pop().choose(&chosen, &last)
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
            Self::Floor => last.map(f64::floor),
            Self::Round => last.map(f64::round),
        }
    }
}

impl Column {
    fn text(&self, row: usize) -> Option<&Arc<str>> {
        self.texts.get(row)?.as_ref()
    }

    fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        for a in &mut self.numbers {
            *a = if a.is_finite() {
                function(*a)
            } else {
                f64::NAN
            };
        }
        Self {
            numbers: self.numbers,
            texts: Vec::new(),
        }
    }

    fn with(mut self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self {
        for (a, b) in self.numbers.iter_mut().zip(&other.numbers) {
            *a = if a.is_finite() & b.is_finite() {
                function(*a, *b)
            } else {
                f64::NAN
            };
        }
        Self {
            numbers: self.numbers,
            texts: Vec::new(),
        }
    }

    fn equals(self, other: &Self) -> Self {
        let has_value = |column: &Self, row: usize| {
            column.numbers[row].is_finite() || column.text(row).is_some()
        };
        let is_same = |row: usize| match (self.text(row), other.text(row)) {
            (None, None) => self.numbers[row] == other.numbers[row],
            (a, b) => a == b,
        };
        let answer = |row: usize| {
            if has_value(&self, row) && has_value(other, row) {
                is_same(row).into()
            } else {
                f64::NAN
            }
        };
        Self {
            numbers: (0..self.numbers.len()).map(answer).collect(),
            texts: Vec::new(),
        }
    }

    /// Only the branch that is taken must have a value.
    fn choose(self, if_true: &Self, if_false: &Self) -> Self {
        let branches = || {
            let branch = |it: &f64| {
                it.is_finite()
                    .then_some(if *it == 0.0 { if_false } else { if_true })
            };
            self.numbers.iter().map(branch).enumerate()
        };
        let has_texts = !if_true.texts.is_empty() || !if_false.texts.is_empty();
        Self {
            numbers: branches()
                .map(|(row, it)| it.map_or(f64::NAN, |it| it.numbers[row]))
                .collect(),
            texts: branches()
                .take_while(|_| has_texts)
                .map(|(row, it)| it?.text(row).cloned())
                .collect(),
        }
    }
}
