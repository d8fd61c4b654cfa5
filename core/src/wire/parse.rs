//! JSON and MsgPack to a [`Value`], within the limits.

use std::collections::VecDeque;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::lenient::standardise;
use super::selection::{NOTHING, Selection, WHOLE};
use super::{DecodeError, MAX_DEPTH, MAX_PAYLOAD_BYTES, MAX_VALUES};
use crate::Value;
use crate::text::to_text;

/// Parses JSON, also as firmware and libraries write it: with `NaN`, `inf` or a final NUL.
pub fn parse_json(bytes: &[u8]) -> Result<Value, DecodeError> {
    parse_json_parts(bytes, &WHOLE)
}

pub(super) fn parse_json_parts(bytes: &[u8], selection: &Selection) -> Result<Value, DecodeError> {
    check_size(bytes)?;
    let text = to_text(bytes);
    let json = standardise(&text);
    let mut builder = Builder {
        may_skip: json.is_small && json.non_finite.is_empty(),
        non_finite: json.non_finite,
        ..Builder::new(selection)
    };
    let mut parser = serde_json::Deserializer::from_str(&json.text);
    let parsed = builder.deserialize(&mut parser);
    let whole = parsed.and_then(|value| parser.end().map(|()| value));
    whole.map_err(|error| {
        builder
            .passed
            .unwrap_or(DecodeError::Json(error.to_string()))
    })
}

pub(super) fn parse_msgpack_parts(
    mut bytes: &[u8],
    selection: &Selection,
) -> Result<Value, DecodeError> {
    check_size(bytes)?;
    let mut builder = Builder::new(selection);
    let mut parser = rmp_serde::Deserializer::new(&mut bytes);
    let value = builder.deserialize(&mut parser).map_err(|error| {
        builder.passed.unwrap_or(DecodeError::MsgPack(match error {
            rmp_serde::decode::Error::InvalidMarkerRead(_)
            | rmp_serde::decode::Error::InvalidDataRead(_) => "it ends in mid-value".into(),
            other => other.to_string(),
        }))
    })?;
    match bytes.len() {
        0 => Ok(value),
        left => Err(DecodeError::MsgPack(format!(
            "{left} bytes follow the value"
        ))),
    }
}

fn check_size(bytes: &[u8]) -> Result<(), DecodeError> {
    match bytes.len() {
        length if length > MAX_PAYLOAD_BYTES => Err(DecodeError::TooLarge(length)),
        _ => Ok(()),
    }
}

/// Builds the tree from either parser's events.
struct Builder<'a> {
    /// What is wanted of the value that comes next.
    selection: &'a Selection,
    depth: usize,
    values: usize,
    /// Whether what is not wanted can be passed over, rather than checked and dropped.
    may_skip: bool,
    /// Of the last array, if that was short. The rows of a table all have one length.
    row_length: usize,
    nulls: usize,
    /// The numbers that some `null`s stand for, by their place among the `null`s.
    non_finite: VecDeque<(usize, f64)>,
    /// The limit that stopped the parser, whose own error can carry only text.
    passed: Option<DecodeError>,
}

impl<'a> Builder<'a> {
    fn new(selection: &'a Selection) -> Self {
        Self {
            selection,
            depth: 0,
            values: 0,
            may_skip: false,
            row_length: 0,
            nulls: 0,
            non_finite: VecDeque::new(),
            passed: None,
        }
    }

    /// Counts a value that begins.
    fn admit<E: de::Error>(&mut self) -> Result<(), E> {
        self.values += 1;
        if self.depth > MAX_DEPTH || self.values > MAX_VALUES {
            self.passed = Some(if self.depth > MAX_DEPTH {
                DecodeError::TooDeep
            } else {
                DecodeError::TooManyValues
            });
            return Err(de::Error::custom("past a limit"));
        }
        Ok(())
    }

    fn array_of(&mut self, items: Vec<Value>) -> Value {
        // A `Vec` that grows by itself begins with room for four.
        self.row_length = if items.len() < 4 { items.len() } else { 0 };
        Value::Array(items)
    }

    fn selecting(&mut self, selection: &'a Selection) -> &mut Self {
        self.selection = selection;
        self
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.admit()?;
        self.depth += 1;
        let value = parser.deserialize_any(&mut *self);
        self.depth -= 1;
        value
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        let number = self
            .non_finite
            .pop_front_if(|(place, _)| *place == self.nulls);
        self.nulls += 1;
        Ok(number.map_or(Value::Null, |(_, number)| number.into()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Integer(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Float(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        // The sender's announced length is not trusted, so only a little is reserved.
        let expected = seq.size_hint().unwrap_or(self.row_length);
        let mut items: Vec<Value> = Vec::with_capacity(expected.min(1024));
        if let Some(wanted) = self.selection.under_every_index() {
            while seq
                .next_element_seed(Item(self.selecting(wanted), &mut items))?
                .is_some()
            {}
            return Ok(self.array_of(items));
        }
        let selection: &Selection = self.selection;
        let mut skipped: usize = 0;
        loop {
            match selection.under_index(items.len() + skipped) {
                Some(wanted) => {
                    let Some(item) = seq.next_element_seed(self.selecting(wanted))? else {
                        break;
                    };
                    items.resize(items.len() + std::mem::take(&mut skipped), Value::Null);
                    items.push(item);
                }
                None if self.may_skip => match seq.next_element::<IgnoredAny>()? {
                    Some(_) => skipped += 1,
                    None => break,
                },
                None if seq.next_element_seed(self.selecting(&NOTHING))?.is_some() => skipped += 1,
                None => break,
            }
        }
        Ok(self.array_of(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries: Vec<(String, Value)> = Vec::new();
        let selection: &Selection = self.selection;
        let mut position: usize = 0;
        while let Some(key) = map.next_key_seed(self.selecting(&WHOLE))? {
            let key = key_text(key, position);
            position += 1;
            match selection.under_key(&key) {
                Some(wanted) => entries.push((key, map.next_value_seed(self.selecting(wanted))?)),
                None if self.may_skip => drop(map.next_value::<IgnoredAny>()?),
                None => drop(map.next_value_seed(self.selecting(&NOTHING))?),
            }
        }
        Ok(Value::Object(entries))
    }

    /// This is how rmp-serde hands over a MsgPack extension: as its type and its bytes.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        let parts = parser.deserialize_any(self.selecting(&WHOLE))?;
        if let Value::Array(items) = &parts
            && let [Value::Integer(kind), Value::Bytes(bytes)] = items.as_slice()
        {
            return Ok(match timestamp(bytes) {
                Some(time) if *kind == -1 => Value::Time(time.to_string()),
                _ => Value::object([
                    ("$ext", Value::Integer(*kind)),
                    ("bytes", Value::Bytes(bytes.clone())),
                ]),
            });
        }
        Ok(parts)
    }
}

/// Adds the next value to an array. A batch of numbers is parsed much faster when each goes
/// straight to its place, rather than being returned through the parser.
struct Item<'b, 'a>(&'b mut Builder<'a>, &'b mut Vec<Value>);

impl<'de> DeserializeSeed<'de> for Item<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        self.0.admit()?;
        self.0.depth += 1;
        let added = parser.deserialize_any(Item(self.0, self.1));
        self.0.depth -= 1;
        added
    }
}

impl Item<'_, '_> {
    /// `push` would make it on the stack first, and copying it from there stalls the processor.
    fn add<E>(self, make: impl FnOnce() -> Value) -> Result<(), E> {
        self.1.extend(std::iter::once_with(make));
        Ok(())
    }
}

macro_rules! add_as_built {
    ($($visit:ident[$($bounds:tt)*]($($value:ident: $kind:ty)?) -> $error:ty;)*) => {$(
        fn $visit<$($bounds)*>(self, $($value: $kind)?) -> Result<(), $error> {
            self.1.push(self.0.$visit($($value)?)?);
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Item<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.add(|| Value::Integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.add(|| Value::Integer(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.add(|| Value::Float(value))
    }

    add_as_built! {
        visit_unit[E: de::Error]() -> E;
        visit_bool[E: de::Error](value: bool) -> E;
        visit_str[E: de::Error](text: &str) -> E;
        visit_bytes[E: de::Error](bytes: &[u8]) -> E;
        visit_seq[A: SeqAccess<'de>](seq: A) -> A::Error;
        visit_map[A: MapAccess<'de>](map: A) -> A::Error;
        visit_newtype_struct[D: Deserializer<'de>](parser: D) -> D::Error;
    }
}

/// MsgPack's keys can be any value.
pub(super) fn key_text(key: Value, position: usize) -> String {
    match key {
        Value::Text(text) | Value::Time(text) => text,
        Value::Bytes(bytes) => to_text(&bytes).into_owned(),
        // Written as JSON, keys nested in keys would double their escapes at each level.
        Value::Array(_) | Value::Object(_) => format!("(key {position})"),
        scalar => scalar.to_string(),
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Pointer;
    use crate::series::Field;

    fn parse_msgpack(bytes: &[u8]) -> Result<Value, DecodeError> {
        parse_msgpack_parts(bytes, &WHOLE)
    }

    #[test]
    fn what_is_not_selected_is_skipped_whatever_it_holds() {
        let selection = Selection::of([&["v".to_owned()][..]].into_iter());
        let only_v = Ok(Value::object([("v", Value::Integer(1))]));
        assert_eq!(
            parse_json_parts(br#"{"w":[1,{"v":2}],"v":1}"#, &selection),
            only_v
        );
        assert_eq!(
            parse_msgpack_parts(
                b"\x83\xa1t\xd4\x05\x09\x07\xc4\x01\xff\xa1v\x01",
                &selection
            ),
            only_v
        );
        let deep = [&b"\x81\xa1w"[..], &[0x91; 100_000], &[1]].concat();
        assert!(parse_msgpack_parts(&deep, &selection).is_err());
    }

    #[test]
    fn pythons_words_are_numbers_outside_strings_only() {
        let value = parse_json(br#"[null,NaN,"\"NaN\\",-Infinity,null,Infinity]"#).unwrap();
        let expected =
            r#"Array([Null, Float(NaN), Text("\"NaN\\"), Float(-inf), Null, Float(inf)])"#;
        assert_eq!(format!("{value:?}"), expected);
    }

    #[test]
    fn msgpack_keeps_odd_keys_bytes_and_extensions() {
        let json = |bytes: &[u8]| parse_msgpack(bytes).unwrap().to_string();
        assert_eq!(json(b"\x82\x01\x0a\xc3\x14"), r#"{"1":10,"true":20}"#);
        assert_eq!(
            json(b"\xd6\xff\x65\x53\xf1\x00"),
            r#""2023-11-14T22:13:20Z""#
        );
        assert_eq!(json(b"\xd4\x05\x09"), r#"{"$ext":5,"bytes":[9]}"#);
        assert_eq!(json(b"\x81\x81\x01\x02\x03"), r#"{"(key 0)":3}"#);
        assert_eq!(parse_msgpack(b"\xc4\x01\xff"), Ok(Value::Bytes(vec![255])));
        assert!(parse_msgpack(b"\x01\x02").is_err());
    }

    #[test]
    fn the_limits_are_exact() {
        let nested = |depth: usize| [vec![0x91; depth], vec![1]].concat();
        assert!(parse_msgpack(&nested(MAX_DEPTH)).is_ok());
        assert_eq!(
            parse_msgpack(&nested(MAX_DEPTH + 1)),
            Err(DecodeError::TooDeep)
        );
        assert_eq!(parse_json(&[b'['; 5000]), Err(DecodeError::TooDeep));
        let wide = [b"\xdd\xff\xff\xff\xff".to_vec(), vec![0; MAX_VALUES]].concat();
        assert_eq!(parse_msgpack(&wide), Err(DecodeError::TooManyValues));
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::Bool),
            any::<i64>().prop_map(|n| Value::Integer(n.into())),
            any::<u64>().prop_map(|n| Value::Integer(n.into())),
            proptest::num::f64::NORMAL.prop_map(Value::Float),
            "(NaN|null|\"|\\\\|.){0,4}".prop_map(Value::Text),
        ];
        leaf.prop_recursive(3, 24, 4, |inner| {
            prop_oneof![
                proptest::collection::vec(inner.clone(), 0..4).prop_map(Value::Array),
                proptest::collection::vec(("[ab01*]|.{0,3}", inner), 0..4).prop_map(Value::Object),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_field_has_the_same_samples_in_a_selection_as_in_the_whole(
            value in values(),
            pointers in proptest::collection::vec("(/[ab01*]){0,3}", 1..4),
        ) {
            let fields: Vec<Field> = pointers.iter().map(|at| format!("t:{at}").parse().unwrap()).collect();
            let selection = Selection::of(fields.iter().flat_map(Field::pointers).map(Pointer::steps));
            let json = parse_json_parts(value.to_string().as_bytes(), &selection).unwrap();
            let packed = parse_msgpack_parts(&rmp_serde::to_vec(&value).unwrap(), &selection).unwrap();
            for field in &fields {
                let [whole, json, packed] = [&value, &json, &packed].map(|it| format!("{:?}", field.samples(it, 0.0)));
                prop_assert_eq!([&json, &packed], [&whole; 2]);
            }
        }

        #[test]
        fn a_selection_is_readable_exactly_if_the_whole_is(
            text in r#"(\[|\]|,|"|\\ud800|\\udc00|\\|nan|null|-|1e999|1e9|0|9{330}|\[{101}1\]{101}|é){1,5}"#,
        ) {
            let json = format!(r#"{{"w":[{text}],"v":1}}"#);
            let selection = Selection::of([&["v".to_owned()][..]].into_iter());
            prop_assert_eq!(parse_json_parts(json.as_bytes(), &selection).is_ok(), parse_json(json.as_bytes()).is_ok());
        }

        #[test]
        fn what_is_written_is_read_back(value in values()) {
            prop_assert_eq!(&parse_msgpack(&rmp_serde::to_vec(&value).unwrap()).unwrap(), &value);
            let with_word = parse_json(format!("[{value},Infinity]").as_bytes()).unwrap();
            prop_assert_eq!(with_word, Value::Array(vec![value, f64::INFINITY.into()]));
        }
    }
}
