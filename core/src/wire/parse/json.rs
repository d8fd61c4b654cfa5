//! JSON, read with jiter.

use jiter::{Jiter, JiterError, JsonErrorType, LinePosition, NumberAny, NumberInt, Peek};

use super::example::Scalar;
use super::tree::{Builder, Entries, Items, put_float, put_integer, put_text};
use super::{DecodeError, Selection, Step};
use crate::Value;

/// A number with no exponent needs more characters than this to pass the largest double.
const LONGEST_FINITE: usize = f64::MAX_10_EXP as usize;

/// With `scalars`, it also notes where those are.
pub(super) fn parse(
    builder: &mut Builder,
    text: &[u8],
    selection: &Selection,
    scalars: Option<&mut Vec<Scalar>>,
    out: &mut Value,
) -> Step {
    let mut walk = Walk {
        builder,
        text,
        tokens: tokens_of(text),
        scalars,
    };
    let peek = walk.tokens.peek().map_err(refusal(text))?;
    walk.value(peek, selection, 0, out)?;
    walk.tokens.finish().map_err(refusal(text))
}

/// Passes the number, string or boolean that a text begins with, and builds it if there is a
/// place. Gives its length, or `None` if it begins with anything else.
#[inline]
pub(super) fn scalar(builder: &mut Builder, text: &[u8], out: Option<&mut Value>) -> Option<usize> {
    let peek = Peek::new(*text.first()?);
    let mut walk = Walk {
        builder,
        text,
        tokens: tokens_of(text),
        scalars: None,
    };
    match out {
        Some(out) => walk.scalar(peek, out).ok()?,
        None => walk.skip_scalar(peek).ok()?,
    }
    Some(walk.tokens.current_index())
}

#[inline(always)]
fn tokens_of(text: &[u8]) -> Jiter<'_> {
    Jiter::new(text).with_allow_inf_nan()
}

/// One pass over a text. In each step, `peek` is the first byte of the value that comes next.
struct Walk<'a> {
    builder: &'a mut Builder,
    text: &'a [u8],
    tokens: Jiter<'a>,
    scalars: Option<&'a mut Vec<Scalar>>,
}

impl Walk<'_> {
    #[inline(always)]
    fn value(&mut self, peek: Peek, selection: &Selection, depth: usize, out: &mut Value) -> Step {
        self.builder.admit(depth)?;
        match peek {
            Peek::Array => self.array(selection, depth + 1, out),
            Peek::Object => self.object(selection, depth + 1, out),
            Peek::Null => {
                *out = Value::Null;
                self.tokens.known_null().map_err(refusal(self.text))
            }
            _ => {
                let start = self.tokens.current_index();
                self.scalar(peek, out)?;
                self.note_scalar(start, true);
                Ok(())
            }
        }
    }

    #[inline(always)]
    fn scalar(&mut self, peek: Peek, out: &mut Value) -> Step {
        let refused = refusal(self.text);
        match peek {
            Peek::String => {
                put_text(out, self.tokens.known_str().map_err(refused)?);
                self.builder.has_text = true;
            }
            Peek::True | Peek::False => {
                *out = Value::Bool(self.tokens.known_bool(peek).map_err(refused)?);
            }
            _ => self.number(peek, out)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn note_scalar(&mut self, start: usize, is_built: bool) {
        if let Some(scalars) = &mut self.scalars {
            scalars.push(Scalar {
                start,
                end: self.tokens.current_index(),
                is_built,
            });
        }
    }

    fn array(&mut self, selection: &Selection, depth: usize, out: &mut Value) -> Step {
        let refused = refusal(self.text);
        let mut items = Items::over(out, self.builder.row_length);
        let mut next = self.tokens.known_array().map_err(refused)?;
        let mut index = 0;
        while let Some(peek) = next {
            match selection.under_index(index) {
                Some(wanted) => self.value(peek, wanted, depth, items.place(index))?,
                None => self.skip(peek, depth)?,
            }
            index += 1;
            next = self.tokens.array_step().map_err(refused)?;
        }
        // A `Vec` that grows by itself begins with room for four.
        let length = items.end();
        self.builder.row_length = if length < 4 { length } else { 0 };
        Ok(())
    }

    fn object(&mut self, selection: &Selection, depth: usize, out: &mut Value) -> Step {
        let refused = refusal(self.text);
        let mut entries = Entries::over(out);
        let mut next = self.tokens.known_object().map_err(refused)?;
        while let Some(key) = next {
            self.builder.admit(depth)?;
            let wanted = selection.under_key(key).map(|it| (it, entries.place(key)));
            let peek = self.tokens.peek().map_err(refused)?;
            match wanted {
                Some((wanted, place)) => self.value(peek, wanted, depth, place)?,
                None => self.skip(peek, depth)?,
            }
            next = self.tokens.next_key().map_err(refused)?;
        }
        entries.end();
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, peek: Peek, out: &mut Value) -> Step {
        let start = self.tokens.current_index();
        match self.tokens.known_number(peek) {
            Ok(NumberAny::Float(number)) if number.is_finite() => put_float(out, number),
            Ok(NumberAny::Int(NumberInt::Int(0))) if peek == Peek::Minus => put_float(out, -0.0),
            Ok(NumberAny::Int(NumberInt::Int(whole))) => put_integer(out, whole),
            Ok(NumberAny::Float(_)) => *out = self.unusual_number(start)?,
            // jiter has no integer past 63 bits, but can find the end of one.
            Err(_) => {
                let digits = self.tokens.known_number_bytes(peek);
                digits.map_err(refusal(self.text))?;
                *out = self.unusual_number(start)?;
            }
        }
        Ok(())
    }

    /// The number that has just been passed. Only a word or an exponent can make it infinite.
    #[cold]
    fn unusual_number(&self, start: usize) -> Step<Value> {
        let written = String::from_utf8_lossy(self.tokens.slice_to_current(start));
        if let Ok(whole) = written.parse::<u64>() {
            return Ok(Value::Integer(whole.into()));
        }
        match written.parse::<f64>() {
            Ok(number) if number.is_finite() || written.contains(char::is_alphabetic) => {
                Ok(Value::Float(number))
            }
            _ => {
                let last = self.tokens.current_index() - 1;
                Err(refusal_at(self.text, last, JsonErrorType::NumberOutOfRange))
            }
        }
    }

    #[inline(always)]
    fn skip(&mut self, peek: Peek, depth: usize) -> Step {
        self.builder.admit(depth)?;
        match peek {
            Peek::Array => self.skip_array(depth + 1),
            Peek::Object => self.skip_object(depth + 1),
            Peek::Null => self.tokens.known_null().map_err(refusal(self.text)),
            _ => {
                let start = self.tokens.current_index();
                self.skip_scalar(peek)?;
                self.note_scalar(start, false);
                Ok(())
            }
        }
    }

    #[inline(always)]
    fn skip_scalar(&mut self, peek: Peek) -> Step {
        let refused = refusal(self.text);
        match peek {
            Peek::String => _ = self.tokens.known_bytes().map_err(refused)?,
            Peek::True | Peek::False => _ = self.tokens.known_bool(peek).map_err(refused)?,
            _ => {
                let start = self.tokens.current_index();
                if self.tokens.known_number_bytes(peek).map_err(refused)?.len() > LONGEST_FINITE {
                    self.unusual_number(start)?;
                }
            }
        }
        Ok(())
    }

    /// jiter could skip it in one call, but would not keep to our limits.
    fn skip_array(&mut self, depth: usize) -> Step {
        let refused = refusal(self.text);
        let mut next = self.tokens.known_array().map_err(refused)?;
        while let Some(peek) = next {
            self.skip(peek, depth)?;
            next = self.tokens.array_step().map_err(refused)?;
        }
        Ok(())
    }

    fn skip_object(&mut self, depth: usize) -> Step {
        let refused = refusal(self.text);
        let mut has_key = self.tokens.next_object_bytes().map_err(refused)?.is_some();
        while has_key {
            self.builder.admit(depth)?;
            let peek = self.tokens.peek().map_err(refused)?;
            self.skip(peek, depth)?;
            has_key = self.tokens.next_key_bytes().map_err(refused)?.is_some();
        }
        Ok(())
    }
}

/// Turns jiter's errors about that text into ours.
fn refusal(text: &[u8]) -> impl Fn(JiterError) -> Box<DecodeError> + Copy {
    move |error| refusal_at(text, error.index, error.error_type)
}

#[cold]
fn refusal_at(text: &[u8], index: usize, cause: impl std::fmt::Display) -> Box<DecodeError> {
    let position = LinePosition::find(text, index);
    Box::new(DecodeError::Json(format!("{cause} at {position}")))
}
