//! MsgPack, read by rmp's markers.

use std::borrow::Cow;

use rmp::Marker;

use super::tree::{Builder, Entries, Items, put_float, put_integer, put_text};
use super::{DecodeError, Selection, Step, WHOLE};
use crate::Value;
use crate::text::to_text;

/// The sender's announced length is not trusted, so no more items than this are reserved.
const MAX_RESERVED: usize = 1024;

pub(super) fn parse(
    builder: &mut Builder,
    bytes: &[u8],
    selection: &Selection,
    out: &mut Value,
) -> Step {
    let mut walk = Walk {
        builder,
        rest: bytes,
    };
    walk.value(selection, 0, out)?;
    match walk.rest.len() {
        0 => Ok(()),
        left => Err(refusal(&format!("{left} bytes follow the value"))),
    }
}

/// A whole value, or the beginning of an array or a map with its length.
enum Token<'a> {
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    /// It may not be UTF-8.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Extension(i8, &'a [u8]),
    Array(usize),
    Map(usize),
}

struct Walk<'b, 'a> {
    builder: &'b mut Builder,
    rest: &'a [u8],
}

impl<'a> Walk<'_, 'a> {
    #[inline(always)]
    fn value(&mut self, selection: &Selection, depth: usize, out: &mut Value) -> Step {
        let token = self.token(depth)?;
        self.build(token, selection, depth, out)
    }

    #[inline(always)]
    fn build(
        &mut self,
        token: Token<'a>,
        selection: &Selection,
        depth: usize,
        out: &mut Value,
    ) -> Step {
        match token {
            Token::Null => *out = Value::Null,
            Token::Bool(flag) => *out = Value::Bool(flag),
            Token::Signed(whole) => put_integer(out, whole),
            Token::Unsigned(whole) => put_integer(out, whole),
            Token::Float(number) => put_float(out, number),
            Token::Text(bytes) if let Ok(text) = str::from_utf8(bytes) => {
                put_text(out, text);
                self.builder.has_text = true;
            }
            Token::Text(bytes) | Token::Bytes(bytes) => *out = Value::Bytes(bytes.to_vec()),
            Token::Extension(kind, bytes) => *out = extension(kind, bytes),
            Token::Array(length) => self.array(length, selection, depth + 1, out)?,
            Token::Map(length) => self.map(length, selection, depth + 1, out)?,
        }
        Ok(())
    }

    fn array(
        &mut self,
        length: usize,
        selection: &Selection,
        depth: usize,
        out: &mut Value,
    ) -> Step {
        let mut items = Items::over(out, length.min(MAX_RESERVED));
        for index in 0..length {
            match selection.under_index(index) {
                Some(wanted) => self.value(wanted, depth, items.place(index))?,
                None => self.skip(depth)?,
            }
        }
        items.end();
        Ok(())
    }

    fn map(&mut self, length: usize, selection: &Selection, depth: usize, out: &mut Value) -> Step {
        let mut entries = Entries::over(out);
        for position in 0..length {
            let key = self.key(position, depth)?;
            match selection.under_key(&key) {
                Some(wanted) => self.value(wanted, depth, entries.place(&key))?,
                None => self.skip(depth)?,
            }
        }
        entries.end();
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, position: usize, depth: usize) -> Step<Cow<'a, str>> {
        match self.token(depth)? {
            Token::Text(bytes) if let Ok(text) = str::from_utf8(bytes) => Ok(text.into()),
            other => {
                let mut key = Value::Null;
                self.build(other, &WHOLE, depth, &mut key)?;
                Ok(key_text(key, position).into())
            }
        }
    }

    #[inline(always)]
    fn skip(&mut self, depth: usize) -> Step {
        match self.token(depth)? {
            Token::Array(length) => self.skip_values(length, depth + 1),
            Token::Map(length) => self.skip_values(length.saturating_mul(2), depth + 1),
            _ => Ok(()),
        }
    }

    fn skip_values(&mut self, count: usize, depth: usize) -> Step {
        for _ in 0..count {
            self.skip(depth)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn token(&mut self, depth: usize) -> Step<Token<'a>> {
        self.builder.admit(depth)?;
        let [marker] = self.take()?;
        Ok(match Marker::from_u8(marker) {
            Marker::Null => Token::Null,
            Marker::False => Token::Bool(false),
            Marker::True => Token::Bool(true),
            Marker::FixPos(whole) => Token::Unsigned(whole.into()),
            Marker::U8 => Token::Unsigned(u8::from_be_bytes(self.take()?).into()),
            Marker::U16 => Token::Unsigned(u16::from_be_bytes(self.take()?).into()),
            Marker::U32 => Token::Unsigned(u32::from_be_bytes(self.take()?).into()),
            Marker::U64 => Token::Unsigned(u64::from_be_bytes(self.take()?)),
            Marker::FixNeg(whole) => Token::Signed(whole.into()),
            Marker::I8 => Token::Signed(i8::from_be_bytes(self.take()?).into()),
            Marker::I16 => Token::Signed(i16::from_be_bytes(self.take()?).into()),
            Marker::I32 => Token::Signed(i32::from_be_bytes(self.take()?).into()),
            Marker::I64 => Token::Signed(i64::from_be_bytes(self.take()?)),
            Marker::F32 => Token::Float(f32::from_be_bytes(self.take()?).into()),
            Marker::F64 => Token::Float(f64::from_be_bytes(self.take()?)),
            Marker::FixStr(length) => Token::Text(self.bytes(length.into())?),
            Marker::Str8 => Token::Text(self.sized::<1>()?),
            Marker::Str16 => Token::Text(self.sized::<2>()?),
            Marker::Str32 => Token::Text(self.sized::<4>()?),
            Marker::Bin8 => Token::Bytes(self.sized::<1>()?),
            Marker::Bin16 => Token::Bytes(self.sized::<2>()?),
            Marker::Bin32 => Token::Bytes(self.sized::<4>()?),
            Marker::FixArray(length) => Token::Array(length.into()),
            Marker::Array16 => Token::Array(self.length::<2>()?),
            Marker::Array32 => Token::Array(self.length::<4>()?),
            Marker::FixMap(length) => Token::Map(length.into()),
            Marker::Map16 => Token::Map(self.length::<2>()?),
            Marker::Map32 => Token::Map(self.length::<4>()?),
            Marker::Reserved => return Err(refusal("wrong msgpack marker Reserved")),
            extension => {
                let (kind, bytes) = self.extension(extension, depth)?;
                Token::Extension(kind, bytes)
            }
        })
    }

    /// Its type and its bytes, which count as the items of an array do.
    fn extension(&mut self, marker: Marker, depth: usize) -> Step<(i8, &'a [u8])> {
        let length = match marker {
            Marker::FixExt1 => 1,
            Marker::FixExt2 => 2,
            Marker::FixExt4 => 4,
            Marker::FixExt8 => 8,
            Marker::FixExt16 => 16,
            Marker::Ext8 => self.length::<1>()?,
            Marker::Ext16 => self.length::<2>()?,
            _ => self.length::<4>()?,
        };
        self.builder.admit(depth + 1)?;
        let kind = i8::from_be_bytes(self.take()?);
        self.builder.admit(depth + 1)?;
        Ok((kind, self.bytes(length)?))
    }

    /// The bytes that follow a length of `N` bytes.
    #[inline]
    fn sized<const N: usize>(&mut self) -> Step<&'a [u8]> {
        let length = self.length::<N>()?;
        self.bytes(length)
    }

    #[inline]
    fn length<const N: usize>(&mut self) -> Step<usize> {
        let bytes = self.take::<N>()?.into_iter();
        Ok(bytes.fold(0, |length, byte| length << 8 | usize::from(byte)))
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Step<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn bytes(&mut self, length: usize) -> Step<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(cut_short)
    }
}

#[cold]
fn cut_short() -> Box<DecodeError> {
    refusal("it ends in mid-value")
}

#[cold]
fn refusal(cause: &str) -> Box<DecodeError> {
    Box::new(DecodeError::MsgPack(cause.to_owned()))
}

/// MsgPack's keys can be any value.
pub(in crate::wire) fn key_text(key: Value, position: usize) -> String {
    match key {
        Value::Text(text) | Value::Time(text) => text,
        Value::Bytes(bytes) => to_text(&bytes).into_owned(),
        // Written as JSON, keys nested in keys would double their escapes at each level.
        Value::Array(_) | Value::Object(_) => format!("(key {position})"),
        scalar => scalar.to_string(),
    }
}

pub(super) fn extension(kind: i8, bytes: &[u8]) -> Value {
    match timestamp(bytes) {
        Some(time) if kind == -1 => Value::Time(time.to_string()),
        _ => Value::object([
            ("$ext", Value::Integer(kind.into())),
            ("bytes", Value::Bytes(bytes.to_vec())),
        ]),
    }
}

/// The three sizes of MsgPack's timestamp extension.
fn timestamp(bytes: &[u8]) -> Option<jiff::Timestamp> {
    let (seconds, nanos): (i64, u32) = match bytes.len() {
        4 => (u32::from_be_bytes(bytes.try_into().ok()?).into(), 0),
        8 => {
            let bits = u64::from_be_bytes(bytes.try_into().ok()?);
            ((bits & ((1 << 34) - 1)) as i64, (bits >> 34) as u32)
        }
        12 => (
            i64::from_be_bytes(*bytes.last_chunk()?),
            u32::from_be_bytes(*bytes.first_chunk()?),
        ),
        _ => return None,
    };
    jiff::Timestamp::new(seconds, nanos.try_into().ok()?).ok()
}
