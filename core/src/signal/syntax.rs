//! From a formula's text to its tree.

use std::ops::Range;

use winnow::ascii::float;
use winnow::combinator::{
    Infix, Prefix, alt, cut_err, delimited, expression, not, opt, peek, preceded, separated,
    terminated,
};
use winnow::error::{ContextError, ErrMode};
use winnow::prelude::*;
use winnow::stream::{LocatingSlice, Location as _};
use winnow::token::{one_of, take_till, take_while};

use super::program::Operator;
use crate::Value;
use crate::text::excerpt;

const MAX_CHARS: usize = 2000;
/// These two bound the depth to which the parser and the compiler call themselves.
const MAX_OPERATORS: usize = 200;
const MAX_NESTING: usize = 32;
const KEYWORDS: [&str; 6] = ["and", "or", "not", "pi", "true", "false"];

type Input<'a> = LocatingSlice<&'a str>;
type Failure = ErrMode<ContextError<&'static str>>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expression {
    Number(f64),
    Text(String),
    Signal(Name),
    Call(Name, Vec<Expression>),
    Operation(Operator, Vec<Expression>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Name {
    pub text: String,
    pub place: Range<usize>,
}

/// What is wrong with a formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct FormulaError {
    /// In words.
    pub cause: String,
    /// The bytes of its text that are to blame.
    pub place: Range<usize>,
}

impl FormulaError {
    pub(super) fn new(place: Range<usize>, cause: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            place,
        }
    }
}

/// A signal's name as a formula has it: between backticks, unless it is a plain word.
pub fn quoted_name(name: &str) -> String {
    let is_plain =
        name.starts_with(begins_word) && name.chars().all(is_in_word) && !KEYWORDS.contains(&name);
    if is_plain {
        name.to_owned()
    } else {
        format!("`{name}`")
    }
}

pub(super) fn parse(text: &str) -> Result<Expression, FormulaError> {
    check_size(text).map_err(|cause| FormulaError::new(0..text.len(), cause))?;
    preceded(blanks, formula)
        .parse(Input::new(text))
        .map_err(|error| {
            let at = error.offset();
            let rest = &text[error.offset()..];
            let cause = match error.inner().context().next() {
                Some(expected) => format!("expected {expected}"),
                None if rest.starts_with('=') && !rest.starts_with("==") => {
                    "write == to compare".to_owned()
                }
                None if rest.starts_with(['<', '>', '=']) => {
                    "join two comparisons with `and`".to_owned()
                }
                None if rest.starts_with(')') => "this bracket was never opened".to_owned(),
                None if rest.starts_with(',') => {
                    "write a number with a point, as in 0.5".to_owned()
                }
                None => "expected an operator".to_owned(),
            };
            let place = if rest.is_empty() {
                "at the end".to_owned()
            } else {
                format!("at {:?}", excerpt(rest, 12))
            };
            FormulaError::new(
                at..text.ceil_char_boundary(at + 1),
                format!("{cause}, {place}"),
            )
        })
}

impl Expression {
    /// The signals that it names, from left to right.
    pub(super) fn names(&self) -> Vec<&Name> {
        match self {
            Self::Number(_) | Self::Text(_) => Vec::new(),
            Self::Signal(name) => vec![name],
            Self::Call(_, parts) | Self::Operation(_, parts) => {
                parts.iter().flat_map(Self::names).collect()
            }
        }
    }
}

fn check_size(text: &str) -> Result<(), String> {
    if text.chars().nth(MAX_CHARS).is_some() {
        return Err(format!("a formula has at most {MAX_CHARS} characters"));
    }
    let unquoted = without_quotes(text);
    let words = unquoted
        .split(|c| !is_in_word(c))
        .filter(|word| KEYWORDS[..3].contains(word));
    let depths = unquoted.chars().scan(0_usize, |depth, c| {
        *depth = (*depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        Some(*depth)
    });
    if unquoted
        .matches(['+', '-', '*', '/', '%', '^', '<', '>'])
        .count()
        + words.count()
        > MAX_OPERATORS
    {
        Err(format!("a formula has at most {MAX_OPERATORS} operators"))
    } else if depths.max() > Some(MAX_NESTING) {
        Err(format!(
            "a formula has at most {MAX_NESTING} levels of brackets"
        ))
    } else {
        Ok(())
    }
}

fn without_quotes(text: &str) -> String {
    let mut open: Option<char> = None;
    let blanked = text.chars().map(|c| {
        let was_open = open.is_some();
        open = if was_open {
            open.filter(|quote| *quote != c)
        } else {
            "\"'`".contains(c).then_some(c)
        };
        if was_open { ' ' } else { c }
    });
    blanked.collect()
}

fn formula(input: &mut Input<'_>) -> Result<Expression, Failure> {
    use Operator as O;
    macro_rules! infix {
        ($side:ident, $power:expr, $operator:expr) => {
            Infix::$side($power, |_, a, b| {
                Ok(Expression::Operation($operator, vec![a, b]))
            })
        };
    }
    let prefix = alt((
        symbol("-").value(Prefix(60, |_, a| {
            Ok(Expression::Operation(O::Negate, vec![a]))
        })),
        symbol("+").value(Prefix(60, |_, a| Ok(a))),
        keyword("not").value(Prefix(25, |_, a| {
            Ok(Expression::Operation(O::Not, vec![a]))
        })),
    ));
    let arithmetic = alt((
        symbol("+").value(infix!(Left, 40, O::Add)),
        symbol("-").value(infix!(Left, 40, O::Subtract)),
        symbol("*").value(infix!(Left, 50, O::Multiply)),
        symbol("/").value(infix!(Left, 50, O::Divide)),
        symbol("%").value(infix!(Left, 50, O::Remainder)),
        symbol("^").value(infix!(Right, 70, O::Power)),
    ));
    let comparison = alt((
        symbol("==").value(infix!(Neither, 30, O::Equal)),
        symbol("!=").value(infix!(Neither, 30, O::Unequal)),
        symbol("<=").value(infix!(Neither, 30, O::AtMost)),
        symbol(">=").value(infix!(Neither, 30, O::AtLeast)),
        symbol("<").value(infix!(Neither, 30, O::Less)),
        symbol(">").value(infix!(Neither, 30, O::Greater)),
    ));
    let logic = alt((
        keyword("and").value(infix!(Left, 20, O::And)),
        keyword("or").value(infix!(Left, 10, O::Or)),
    ));
    expression(terminated(operand, blanks))
        .prefix(cut_err(prefix).context("a number, a signal or a function"))
        .infix(alt((arithmetic, comparison, logic)))
        .parse_next(input)
}

/// A whole number that a float would round keeps its digits, as a text that counts as a number.
fn literal((number, digits): (f64, &str)) -> Expression {
    match Value::from(digits).as_long_integer() {
        Some(_) => Expression::Text(digits.to_owned()),
        None => Expression::Number(number),
    }
}

fn operand(input: &mut Input<'_>) -> Result<Expression, Failure> {
    let number = preceded(peek(one_of(('0'..='9', '.'))), float);
    alt((
        number.with_taken().map(literal),
        keyword("pi").value(Expression::Number(std::f64::consts::PI)),
        keyword("true").value(Expression::Number(1.0)),
        keyword("false").value(Expression::Number(0.0)),
        alt((quoted('"'), quoted('\''))).map(Expression::Text),
        quoted('`')
            .with_span()
            .map(|(text, place)| Expression::Signal(Name { text, place })),
        delimited(
            symbol("("),
            formula,
            cut_err(')').context("an operator or a closing bracket"),
        ),
        signal_or_call,
    ))
    .parse_next(input)
}

fn signal_or_call(input: &mut Input<'_>) -> Result<Expression, Failure> {
    let start = input.current_token_start();
    let word = (one_of(begins_word), take_while(0.., is_in_word)).take();
    let text: &str = word
        .verify(|word: &str| !KEYWORDS.contains(&word))
        .parse_next(input)?;
    let name = Name {
        text: text.to_owned(),
        place: start..start + text.len(),
    };
    let end = cut_err(')').context("a comma or a closing bracket");
    let arguments = delimited(
        (blanks, symbol("(")),
        separated(1.., formula, symbol(",")),
        end,
    );
    Ok(match opt(arguments).parse_next(input)? {
        Some(arguments) => Expression::Call(name, arguments),
        None => Expression::Signal(name),
    })
}

fn quoted<'a>(quote: char) -> impl Parser<Input<'a>, String, Failure> {
    delimited(
        quote,
        take_till(0.., quote),
        cut_err(quote).context("the closing quote"),
    )
    .map(str::to_owned)
}

fn symbol<'a>(text: &'static str) -> impl Parser<Input<'a>, (), Failure> {
    (text, blanks).void()
}

fn keyword<'a>(word: &'static str) -> impl Parser<Input<'a>, (), Failure> {
    (word, not(one_of(is_in_word)), blanks).void()
}

/// Also those that a word processor puts in.
fn blanks(input: &mut Input<'_>) -> Result<(), Failure> {
    take_while(0.., char::is_whitespace)
        .void()
        .parse_next(input)
}

fn begins_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
