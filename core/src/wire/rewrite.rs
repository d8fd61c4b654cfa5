//! Changes the top-level entries of a payload, and leaves its form and every other byte alone.

use serde::Deserialize as _;
use serde::de::IgnoredAny;

use super::decode::Layout;
use super::parse::{key_text, parse, parse_json};
use super::selection::WHOLE;
use super::{Compression, Format, Message};
use crate::Value;

/// An entry's key, and its bytes with those of its value.
type Entry<'a> = (String, &'a [u8]);

/// The message without the entries called `removed`, and with `added` at the end. There is none if
/// its payload is not an object that [`decode`](super::decode) can read.
pub(crate) fn rewrite(
    message: &Message,
    removed: &[&str],
    added: Option<(&str, &Value)>,
) -> Option<Message> {
    let layout = Layout::of(message).ok()?;
    let mut expanded = Vec::new();
    let bytes = layout.uncompressed_in(&mut expanded).ok()?;
    let is_kept = |(key, _): &Entry<'_>| !removed.contains(&key.as_str());
    let payload = if layout.format == Format::MsgPack {
        let mut entries = msgpack_entries(bytes)?;
        entries.retain(is_kept);
        let mut out = Vec::new();
        let count = entries.len() + usize::from(added.is_some());
        rmp::encode::write_map_len(&mut out, count.try_into().ok()?).ok()?;
        out.extend(entries.iter().flat_map(|(_, bytes)| *bytes));
        if let Some((key, value)) = added {
            rmp_serde::encode::write(&mut out, key).ok()?;
            rmp_serde::encode::write(&mut out, value).ok()?;
        }
        out
    } else {
        let added = added.map(|(key, value)| format!("{}:{value}", Value::from(key)));
        let kept = json_entries(bytes)?.into_iter().filter(is_kept);
        let mut entries: Vec<&[u8]> = kept.map(|(_, bytes)| bytes).collect();
        entries.extend(added.as_ref().map(String::as_bytes));
        json_object(&entries)
    };
    with_payload(message, &layout, payload)
}

/// The message with the values under `keys` as `change` gives them, each in its place. There is
/// none if it changes nothing.
pub(crate) fn replace_values(
    message: &Message,
    keys: &[&str],
    change: impl Fn(&str, &Value) -> Option<Value>,
) -> Option<Message> {
    let layout = Layout::of(message).ok()?;
    let mut expanded = Vec::new();
    let bytes = layout.uncompressed_in(&mut expanded).ok()?;
    let is_packed = layout.format == Format::MsgPack;
    let old_entries = if is_packed {
        msgpack_entries(bytes)?
    } else {
        json_entries(bytes)?
    };
    let replaced = |(key, entry): &Entry<'_>| {
        if !keys.contains(&key.as_str()) {
            return None;
        }
        if is_packed {
            let old = parse(&[b"\x81", *entry].concat(), Format::MsgPack, &WHOLE).ok()?;
            let mut out = rmp_serde::to_vec(key).ok()?;
            pack(&change(key, old.get(key)?)?, &mut out)?;
            Some(out)
        } else {
            let old = parse_json(&json_object(&[entry])).ok()?;
            let new = change(key, old.get(key)?)?;
            Some(format!("{}:{new}", Value::from(key.as_str())).into_bytes())
        }
    };
    let new_entries = Vec::from_iter(old_entries.iter().map(replaced));
    new_entries.iter().flatten().next()?;
    let both = new_entries.iter().zip(&old_entries);
    let entries = Vec::from_iter(both.map(|(new, (_, old))| new.as_deref().unwrap_or(old)));
    let payload = if is_packed {
        let mut out = Vec::new();
        rmp::encode::write_map_len(&mut out, entries.len().try_into().ok()?).ok()?;
        [out, entries.concat()].concat()
    } else {
        json_object(&entries)
    };
    with_payload(message, &layout, payload)
}

fn json_object(entries: &[&[u8]]) -> Vec<u8> {
    [b"{", &entries.join(&b","[..])[..], b"}"].concat()
}

/// Unlike serde, it writes a time as MsgPack's own type.
fn pack(value: &Value, out: &mut Vec<u8>) -> Option<()> {
    const TIMESTAMP: i8 = -1;
    match value {
        Value::Time(text) => {
            let instant: jiff::Timestamp = text.parse().ok()?;
            let nanos = u64::try_from(instant.subsec_nanosecond()).ok()?;
            let seconds = u64::try_from(instant.as_second()).ok()?;
            rmp::encode::write_ext_meta(out, 8, TIMESTAMP).ok()?;
            out.extend((nanos << 34 | seconds).to_be_bytes());
        }
        Value::Object(entries) => {
            rmp::encode::write_map_len(out, entries.len().try_into().ok()?).ok()?;
            for (key, value) in entries {
                rmp::encode::write_str(out, key).ok()?;
                pack(value, out)?;
            }
        }
        other => rmp_serde::encode::write(out, other).ok()?,
    }
    Some(())
}

/// Compresses the payload as the old one was.
fn with_payload(message: &Message, layout: &Layout<'_>, mut payload: Vec<u8>) -> Option<Message> {
    match layout.compression {
        Compression::None => {}
        Compression::Snappy => payload = snap::raw::Encoder::new().compress_vec(&payload).ok()?,
        Compression::Gzip | Compression::Deflate => return None,
    }
    let mut frames: Vec<&[u8]> = message.frames().collect();
    frames[layout.position] = &payload;
    let mut rewritten = Message::new(message.received_at(), &frames);
    rewritten.declare(message.declared);
    Some(rewritten)
}

fn msgpack_entries(mut rest: &[u8]) -> Option<Vec<Entry<'_>>> {
    let skip_value =
        |rest: &mut &[u8]| IgnoredAny::deserialize(&mut rmp_serde::Deserializer::new(rest)).ok();
    let mut entries = Vec::new();
    for _ in 0..rmp::decode::read_map_len(&mut rest).ok()? {
        let start = rest;
        skip_value(&mut rest)?;
        let key = parse(&start[..start.len() - rest.len()], Format::MsgPack, &WHOLE).ok()?;
        skip_value(&mut rest)?;
        entries.push((
            key_text(key, entries.len()),
            &start[..start.len() - rest.len()],
        ));
    }
    Some(entries)
}

/// Splits the text by hand, because JSON parsers refuse the bare `NaN` that a payload may hold.
fn json_entries(text: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut entries = Vec::new();
    let mut key = None;
    let mut depth = 0_usize;
    let mut start = 0;
    let mut in_string = false;
    let mut escaped = false;
    for (at, &byte) in text.iter().enumerate() {
        match (byte, depth) {
            _ if in_string => {
                in_string = byte != b'"' || escaped;
                escaped = byte == b'\\' && !escaped;
            }
            (b'"' | b'[', 0) => return None,
            (b'"', _) => in_string = true,
            (b'{', 0) => {
                depth = 1;
                start = at + 1;
            }
            (b'{' | b'[', _) => depth += 1,
            (b':', 1) => key = Some(key_text(parse_json(&text[start..at]).ok()?, 0)),
            (b',' | b'}', 1) => {
                entries.extend(key.take().map(|key| (key, &text[start..at])));
                start = at + 1;
                if byte == b'}' {
                    return Some(entries);
                }
            }
            (b'}' | b']', _) => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::wire::{Encoding, decode, encode};

    fn rewritten(frames: &[&[u8]]) -> Option<Vec<Vec<u8>>> {
        let message = rewrite(
            &Message::new(0.0, frames),
            &["s"],
            Some(("m", &Value::Integer(1))),
        )?;
        Some(message.frames().map(Vec::from).collect())
    }

    #[test]
    fn what_is_not_changed_keeps_its_bytes() {
        let header = crate::wire::header(Format::Json, Compression::None);
        let json = br#"{"a": NaN, "\u0073": {"s": "\"},"}, "b":[1.50,123456789012345678901234]}"#;
        let expected = br#"{"a": NaN, "b":[1.50,123456789012345678901234],"m":1}"#;
        assert_eq!(
            rewritten(&[b"t", &header, json]).unwrap(),
            [b"t", &header[..], expected]
        );

        let header = crate::wire::header(Format::MsgPack, Compression::None);
        let packed = b"\x83\x07\xca\x3f\xc0\0\0\xa1s\x01\xc4\x01s\x01";
        let expected = b"\x82\x07\xca\x3f\xc0\0\0\xa1m\x01";
        assert_eq!(
            rewritten(&[b"t", &header, packed]).unwrap(),
            [b"t", &header[..], expected]
        );
        for other in ["[{}]", r#""{}""#, "7"] {
            assert_eq!(rewritten(&[b"t", other.as_bytes()]), None);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_form_reads_back_as_changed(
            entries in proptest::collection::vec(("s|[s\"\\\\:,{]{0,3}", "[\"\\\\:,}\\[]{0,4}"), 0..20),
            form in 0..3_usize,
        ) {
            let nested = |text: &str| Value::Array(vec![Value::object([("s", text.into())])]);
            let mut entries: Vec<_> = entries.into_iter().map(|(key, text)| (key, nested(&text))).collect();
            let encoding = [Encoding::Json, Encoding::PlainJson, Encoding::MsgPack][form];
            let before = Message::new(0.0, &encode(b"t", &Value::Object(entries.clone()), encoding).unwrap());
            let after = decode(&rewrite(&before, &["s"], None).unwrap());
            entries.retain(|(key, _)| key != "s");
            prop_assert_eq!(after.compressed, encoding == Encoding::Json);
            prop_assert_eq!(after.payload, Ok(Value::Object(entries)));
        }
    }
}
