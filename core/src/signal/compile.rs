//! From a formula's tree to the series that work it out.

use std::collections::HashMap;

use super::evaluator::Filter;
use super::functions;
use super::key::Recipe;
use super::program::{Operator, Program, Step, Times};
use super::syntax::{self, Expression, FormulaError, Name};
use super::{Body, SeriesKey, Signal, Signals, SourceId};
use crate::series::Calibration;
use crate::settings::near_miss;
use crate::text::excerpt;

const MAX_DEPTH: usize = 32;
const MAX_PARTS: usize = 256;

/// Compiles the signals of one file, each once.
pub(super) struct Compiler<'a> {
    signals: &'a Signals,
    /// The source of the fields that name none.
    home: &'a SourceId,
    /// Each with the number of formulas beneath it.
    known: HashMap<String, (Operand, usize)>,
    open: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Operand {
    Constant(Step),
    Signal(Signal),
}

/// A signal against a level.
pub(super) struct Comparison {
    pub signal: Signal,
    /// One of the four that ask which is greater.
    pub operator: Operator,
    pub level: f64,
}

/// A program that is being put together.
#[derive(Default)]
struct Builder {
    steps: Vec<Step>,
    inputs: Vec<Signal>,
}

impl Operand {
    pub(super) fn into_signal(self, text: &str) -> Result<Signal, FormulaError> {
        match self {
            Self::Signal(signal) => Ok(signal),
            Self::Constant(_) => Err(FormulaError::new(
                0..text.len(),
                "it names no signal, so it has no times",
            )),
        }
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn new(signals: &'a Signals, home: &'a SourceId) -> Self {
        Self {
            signals,
            home,
            known: HashMap::new(),
            open: Vec::new(),
        }
    }

    /// The place of an error is in that signal's own formula.
    pub(super) fn named(&mut self, name: &str) -> Result<Operand, FormulaError> {
        if let Some((operand, _)) = self.known.get(name) {
            return Ok(operand.clone());
        }
        let Some(definition) = self.signals.signals.get(name) else {
            return Err(FormulaError::new(
                0..0,
                unknown(
                    "signal",
                    name,
                    self.signals.signals.keys().map(String::as_str),
                ),
            ));
        };
        let (operand, depth) = match &definition.body {
            Body::Field(field, source) => (
                Operand::Signal(
                    SeriesKey::field(
                        source.as_ref().unwrap_or(self.home).clone(),
                        (**field).clone(),
                    )
                    .into(),
                ),
                0,
            ),
            Body::Formula(text) => {
                self.open.push(name.to_owned());
                let compiled = self.formula(text);
                self.open.pop();
                compiled?
            }
        };
        let calibration = &definition.calibration;
        let operand = match operand {
            Operand::Constant(Step::Number(number)) => {
                Operand::Constant(Step::Number(calibration.apply(number)))
            }
            Operand::Signal(inner) => Operand::Signal(Signal {
                key: inner.key,
                calibration: calibration.after(&inner.calibration),
            }),
            text => text,
        };
        self.known.insert(name.to_owned(), (operand.clone(), depth));
        Ok(operand)
    }

    /// Also gives how many formulas deep it is.
    pub(super) fn formula(&mut self, text: &str) -> Result<(Operand, usize), FormulaError> {
        let tree = syntax::parse(text)?;
        let refuse = |cause: String| Err(FormulaError::new(0..text.len(), cause));
        let too_deep = format!("formulas use each other at most {MAX_DEPTH} deep");
        if self.open.len() > MAX_DEPTH {
            return refuse(too_deep);
        }
        let mut depth = 1;
        for name in tree.names() {
            self.input(name)?;
            depth = depth.max(1 + self.known[&name.text].1);
        }
        match self.operand(&tree)? {
            _ if depth > MAX_DEPTH => refuse(too_deep),
            Operand::Signal(signal) if SeriesKey::parts([&signal.key]).len() > MAX_PARTS => refuse(
                format!("a formula is made from at most {MAX_PARTS} signals and filters"),
            ),
            operand => Ok((operand, depth)),
        }
    }

    /// One series for both of an alarm's formulas, each of which has compiled by itself.
    pub(super) fn verdicts(&mut self, when: &str, until: &str) -> Result<Signal, FormulaError> {
        let parts = vec![syntax::parse(when)?, syntax::parse(until)?];
        let tree = Expression::Operation(Operator::Verdicts, parts);
        self.operand(&tree)?.into_signal(when)
    }

    /// There is none unless the whole formula asks which of two sides is greater.
    pub(super) fn comparison(&mut self, text: &str) -> Option<Comparison> {
        use Operand::Constant;
        let Expression::Operation(operator, sides) = syntax::parse(text).ok()? else {
            return None;
        };
        let mirrored = match operator {
            Operator::Greater => Operator::Less,
            Operator::AtLeast => Operator::AtMost,
            Operator::Less => Operator::Greater,
            Operator::AtMost => Operator::AtLeast,
            _ => return None,
        };
        let against = |signal: Signal, operator: Operator, level: f64| {
            Some(Comparison {
                signal,
                operator,
                level,
            })
        };
        match (self.operand(&sides[0]).ok()?, self.operand(&sides[1]).ok()?) {
            (Operand::Signal(it), Constant(Step::Number(level))) => against(it, operator, level),
            (Constant(Step::Number(level)), Operand::Signal(it)) => against(it, mirrored, level),
            _ => {
                let difference = self.operand(&Expression::Operation(Operator::Subtract, sides));
                against(difference.ok()?.into_signal(text).ok()?, operator, 0.0)
            }
        }
    }

    fn input(&mut self, Name { text, place }: &Name) -> Result<Operand, FormulaError> {
        if let Some(first) = self.open.iter().position(|open| open == text) {
            let circle = crate::text::list(&self.open[first..], 5);
            return Err(FormulaError::new(
                place.clone(),
                format!("these use themselves, in a circle: {circle}"),
            ));
        }
        self.named(text).map_err(|error| FormulaError {
            place: place.clone(),
            ..error
        })
    }

    fn operand(&mut self, tree: &Expression) -> Result<Operand, FormulaError> {
        let mut builder = Builder::default();
        let unit = self.emit(tree, &mut builder)?.unwrap_or_default();
        let Builder { steps, mut inputs } = builder;
        let program = Program {
            steps,
            times: times_of(tree),
        };
        Ok(match &program.steps[..] {
            [Step::Input(_)] => Operand::Signal(inputs.remove(0)),
            [only] => Operand::Constant(only.clone()),
            _ if inputs.is_empty() => {
                let result = program.run(&[], 1);
                let text = result.text(0).map(|text| Step::Text(text.into()));
                Operand::Constant(text.unwrap_or(Step::Number(result.numbers[0])))
            }
            _ => Operand::Signal(Signal {
                key: SeriesKey::new(Recipe::Program(program, inputs)),
                calibration: Calibration::of_unit(unit),
            }),
        })
    }

    /// Gives the unit where that is beyond doubt: empty if it is unknown, and none for a constant.
    fn emit(
        &mut self,
        tree: &Expression,
        builder: &mut Builder,
    ) -> Result<Option<String>, FormulaError> {
        use Operator as O;
        let (operator, parts): (Operator, &[Expression]) = match tree {
            Expression::Number(number) => {
                return Ok(builder.add(Operand::Constant(Step::Number(*number))));
            }
            Expression::Text(text) => {
                return Ok(builder.add(Operand::Constant(Step::Text(text.as_str().into()))));
            }
            Expression::Signal(name) => return Ok(builder.add(self.input(name)?)),
            Expression::Operation(O::Power, parts) if parts[1] == Expression::Number(2.0) => {
                (O::Square, &parts[..1])
            }
            Expression::Operation(operator, parts) => (*operator, parts),
            Expression::Call(name, parts) => match operator_of(name, parts.len())? {
                Some(operator) => (operator, parts),
                None => return Ok(builder.add(Operand::Signal(self.filtered(name, parts)?))),
            },
        };
        let mut units = Vec::new();
        for part in parts {
            // A sum inside a comparison, or a comparison inside a sum, keeps its own times.
            if times_of(part) != operator.times() && names_several(part) {
                units.extend(builder.add(self.operand(part)?));
            } else {
                units.extend(self.emit(part, builder)?);
            }
        }
        let times = if matches!(operator, O::Min | O::Max) {
            parts.len() - 1
        } else {
            1
        };
        builder
            .steps
            .extend(std::iter::repeat_n(Step::Apply(operator), times));
        units.dedup();
        let keeps_unit = matches!(
            operator,
            O::Add | O::Subtract | O::Negate | O::Abs | O::Min | O::Max
        ) && units.len() == 1;
        Ok(units.pop().map(|unit| match operator {
            O::Degrees => "°".to_owned(),
            O::Radians => "rad".to_owned(),
            _ if keeps_unit => unit,
            _ => String::new(),
        }))
    }

    fn filtered(&mut self, name: &Name, parts: &[Expression]) -> Result<Signal, FormulaError> {
        let refuse =
            |cause: &str| FormulaError::new(name.place.clone(), format!("{} {cause}", name.text));
        let Operand::Signal(mut input) = self.operand(&parts[0])? else {
            return Err(refuse("takes a signal first"));
        };
        let mut sizes = Vec::new();
        for part in &parts[1..] {
            match (name.text.as_str(), self.operand(part)?) {
                ("integral", Operand::Signal(reset)) => input = with_restarts(input, reset),
                ("integral", _) => {
                    return Err(refuse("takes a condition on a signal as its reset"));
                }
                (_, Operand::Constant(Step::Number(size))) if size > 0.0 && size.is_finite() => {
                    sizes.push(size);
                }
                _ => return Err(refuse("takes a fixed number above 0 after the signal")),
            }
        }
        let filter = functions::filter_of(&name.text, &sizes).map_err(refuse)?;
        let unit = functions::unit_after(filter, &input.calibration.unit);
        Ok(Signal {
            key: SeriesKey::new(Recipe::Filter(filter, input)),
            calibration: Calibration::of_unit(unit),
        })
    }
}

impl Builder {
    fn add(&mut self, operand: Operand) -> Option<String> {
        match operand {
            Operand::Constant(step) => {
                self.steps.push(step);
                None
            }
            Operand::Signal(signal) => {
                let known = self.inputs.iter().position(|it| *it == signal);
                let unit = signal.calibration.unit.clone();
                self.steps
                    .push(Step::Input(known.unwrap_or(self.inputs.len())));
                self.inputs.extend(known.is_none().then_some(signal));
                Some(unit)
            }
        }
    }
}

/// The same values, marked where `reset` becomes true.
fn with_restarts(signal: Signal, reset: Signal) -> Signal {
    let calibration = Calibration::of_unit(signal.calibration.unit.clone());
    let onsets = SeriesKey::new(Recipe::Filter(Filter::Onsets, reset));
    let program = Program {
        steps: vec![Step::Input(0)],
        times: Times::WithRestarts,
    };
    Signal {
        key: SeriesKey::new(Recipe::Program(program, vec![signal, onsets.into()])),
        calibration,
    }
}

fn times_of(tree: &Expression) -> Times {
    match tree {
        Expression::Operation(operator, _) => operator.times(),
        _ => Times::Fastest,
    }
}

fn names_several(tree: &Expression) -> bool {
    let names = tree.names();
    let mut names = names.into_iter().map(|name| &name.text);
    names
        .next()
        .is_some_and(|first| names.any(|it| it != first))
}

/// There is none for a function with a memory.
fn operator_of(
    Name { text, place }: &Name,
    count: usize,
) -> Result<Option<Operator>, FormulaError> {
    let cause = match functions::usage_of(text) {
        Some(usage) if functions::takes(usage, count) => {
            return Ok(functions::operator_of(text, count));
        }
        Some(usage) => format!("{text} is written as {usage}"),
        None => unknown("function", text, functions::names()),
    };
    Err(FormulaError::new(place.clone(), cause))
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let advice =
        near_miss(name, known).map(|near| format!(", but there is {:?}", excerpt(near, 60)));
    format!(
        "there is no {kind} {:?}{}",
        excerpt(name, 60),
        advice.unwrap_or_default()
    )
}
