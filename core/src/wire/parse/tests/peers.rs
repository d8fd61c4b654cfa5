//! Compares the parser with serde_json and rmp-serde, on whole payloads and on damaged ones.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::Index;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::super::msgpack::extension;
use super::super::{Format, Parser, Selection, key_text, parse};
use super::{WHOLE, values};
use crate::{Pointer, Value};

/// A value as either peer reads it.
struct Peer(Value);

impl<'de> Deserialize<'de> for Peer {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(Value::Integer(whole.into()))
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(Value::Integer(whole.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Peer(item)) = seq.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((Peer(key), Peer(value))) = map.next_entry()? {
            entries.push((key_text(key, entries.len()), value));
        }
        Ok(Value::Object(entries))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        match Deserialize::deserialize(parser)? {
            (kind, Peer(Value::Bytes(bytes))) => Ok(extension(kind, &bytes)),
            _ => panic!("an extension is a type and bytes"),
        }
    }
}

/// There is none for JSON that only we can read: with a number past the largest, or half a pair
/// of surrogates.
fn by_peer(mut bytes: &[u8], format: Format) -> Option<Option<Value>> {
    if format == Format::MsgPack {
        let read = Peer::deserialize(&mut rmp_serde::Deserializer::new(&mut bytes));
        let value = read.ok().map(|it| it.0);
        return Some(if bytes.is_empty() { value } else { None });
    }
    let text = crate::text::to_text(bytes);
    match serde_json::from_str(text.trim_end_matches(['\0', ' ', '\t', '\n', '\x0c', '\r'])) {
        Ok(Peer(value)) => Some(Some(value)),
        Err(_) if super::super::lenient::standardise(text.as_bytes()) != text => None,
        Err(_) => Some(None),
    }
}

/// A payload in which up to two bytes are replaced, left out, or the last.
fn payloads() -> impl Strategy<Value = (Vec<u8>, Format)> {
    let byte = prop_oneof![
        any::<u8>(),
        proptest::sample::select(&br#"{}[]",:\-+.e09 "#[..])
    ];
    let harms = proptest::collection::vec((any::<Index>(), 0..4, byte), 0..3);
    (values(), any::<bool>(), harms).prop_map(|(value, is_json, harms)| {
        let (mut bytes, format) = if is_json {
            (value.to_string().into_bytes(), Format::Json)
        } else {
            (rmp_serde::to_vec(&value).unwrap(), Format::MsgPack)
        };
        for (place, kind, byte) in harms {
            let at = place.index(bytes.len());
            match kind {
                0 => bytes.truncate(at + 1),
                1 if bytes.len() > 1 => drop(bytes.remove(at)),
                _ => bytes[at] = byte,
            }
        }
        (bytes, format)
    })
}

fn selection_of(pointers: &[String]) -> Selection {
    let pointers = Vec::from_iter(pointers.iter().map(|it| it.parse::<Pointer>().unwrap()));
    Selection::of(pointers.iter().map(Pointer::steps))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::testing::seeded() })]

    #[test]
    fn a_payload_is_what_the_peers_read((bytes, format) in payloads()) {
        if let Some(expected) = by_peer(&bytes, format) {
            let ours = parse(&bytes, format, &WHOLE).ok();
            prop_assert_eq!(format!("{ours:?}"), format!("{expected:?}"));
        }
    }

    #[test]
    fn nothing_is_left_of_the_payloads_before(
        payloads in proptest::collection::vec(payloads(), 2..5),
        pointers in proptest::collection::vec("(/[ab01*]){0,3}", 1..4),
    ) {
        let selection = selection_of(&pointers);
        let mut parser = Parser::new(&selection);
        for (bytes, format) in payloads {
            let over_others = parser.parse(&bytes, format).map(|()| &parser.tree);
            let alone = parse(&bytes, format, &selection);
            prop_assert_eq!(format!("{over_others:?}"), format!("{alone:?}"));
            prop_assert_eq!(alone.is_ok(), parse(&bytes, format, &WHOLE).is_ok());
        }
    }

    #[test]
    fn a_payload_that_is_like_the_one_before_is_read_as_it_is_alone(
        parts in proptest::collection::vec(
            (0..9_usize, r#"(-?[0-9]{1,2}(\.5|e|e999)?|9{20}|"(a|\\n|\\|\[1\])?"|true|false|null|NaN|nan| |,|\]|\[2\]|\{\}){1,2}|[0-9]|"[ab]""#),
            1..12,
        ),
        pointers in proptest::collection::vec("(/[ab01*]){0,3}", 0..4),
    ) {
        let selection = selection_of(&pointers);
        let mut parser = Parser::new(&selection);
        for (place, part) in &parts {
            let mut scalars = ["1", "22", "\"x\"", "true", "3.5", "-4", "null", "\"a\"", "5"];
            for is_changed in [false, false, false, true] {
                if is_changed {
                    scalars[*place] = part;
                }
                let [a, b, c, d, e, f, g, key, h] = scalars;
                let json = format!(r#"{{"a":[{a},[{b},{c}],{d}],"b": {{"a":{e},"0":[{f},{g}]}},{key}:{h}}}"#);
                let found = parser.parse(json.as_bytes(), Format::Json).map(|()| &parser.tree);
                let alone = parse(json.as_bytes(), Format::Json, &selection);
                prop_assert_eq!(format!("{found:?}"), format!("{alone:?}"), "{}", json);
            }
        }
    }
}
