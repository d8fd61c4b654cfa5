//! Writes BSON as the JSON that it was made from.

use std::io::Write as _;

use mongodb::bson::{DateTime, RawBsonRef, RawDocument};

/// The server itself stops at 200 levels.
const MAX_DEPTH: usize = 256;

/// How a date was written before it was stored.
#[derive(Clone, Copy)]
pub(super) enum Dates {
    /// `{"$date": "2026-01-05T09:00:00.100Z"}`
    Wrapped,
    /// That text alone.
    Bare,
}

/// Appends a document without the `omitted` keys of its top level. It fails if that is damaged.
pub(super) fn write(
    document: &RawDocument,
    omitted: &[&str],
    dates: Dates,
    out: &mut Vec<u8>,
) -> Option<()> {
    Writer { out, dates }.object(document, omitted, 0)
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    dates: Dates,
}

impl Writer<'_> {
    fn object(&mut self, document: &RawDocument, omitted: &[&str], depth: usize) -> Option<()> {
        self.out.push(b'{');
        for entry in document {
            let (key, value) = entry.ok()?;
            if !omitted.contains(&key.as_str()) {
                self.plain(key.as_str())?;
                self.out.push(b':');
                self.value(value, depth + 1)?;
                self.out.push(b',');
            }
        }
        self.close(b'}');
        Some(())
    }

    fn value(&mut self, value: RawBsonRef<'_>, depth: usize) -> Option<()> {
        match value {
            _ if depth > MAX_DEPTH => None,
            // JSON has no NaN, so that becomes null, which is a gap too.
            RawBsonRef::Double(number) => self.plain(&number),
            RawBsonRef::Int32(number) => self.plain(&number),
            RawBsonRef::Int64(number) => self.plain(&number),
            RawBsonRef::Boolean(flag) => self.plain(&flag),
            RawBsonRef::String(text) | RawBsonRef::Symbol(text) => self.plain(text),
            RawBsonRef::DateTime(date) => self.date(date),
            RawBsonRef::Document(document) => self.object(document, &[], depth),
            RawBsonRef::Array(items) => {
                self.out.push(b'[');
                for item in items {
                    self.value(item.ok()?, depth + 1)?;
                    self.out.push(b',');
                }
                self.close(b']');
                Some(())
            }
            RawBsonRef::Decimal128(number) => self.plain(&number.to_string().parse::<f64>().ok()),
            RawBsonRef::Binary(binary) => self.plain(binary.bytes),
            RawBsonRef::ObjectId(id) => write!(self.out, r#"{{"$oid":"{id}"}}"#).ok(),
            _ => self.plain(&()),
        }
    }

    fn date(&mut self, date: DateTime) -> Option<()> {
        let millis = date.timestamp_millis();
        match (jiff::Timestamp::from_millisecond(millis), self.dates) {
            (Ok(instant), Dates::Wrapped) => write!(self.out, r#"{{"$date":"{instant:.3}"}}"#),
            (Ok(instant), Dates::Bare) => write!(self.out, r#""{instant:.3}""#),
            (Err(_), _) => write!(self.out, r#"{{"$date":{millis}}}"#),
        }
        .ok()
    }

    fn plain(&mut self, value: &(impl serde::Serialize + ?Sized)) -> Option<()> {
        serde_json::to_writer(&mut *self.out, value).ok()
    }

    /// The bracket takes the place of the last comma.
    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }
}

#[cfg(test)]
mod tests {
    use mongodb::bson::{RawDocumentBuf, doc};

    use super::*;

    #[test]
    fn every_kind_of_value_is_written() {
        let document = doc! {
            "_id": 1,
            "n": [1, 1_i64 << 60, 2.0, f64::NAN, null, true],
            "\"": { "_id": "é\n", "e": {}, "a": [] },
            "t": DateTime::from_millis(1500),
            "far": DateTime::MAX,
        };
        let document = RawDocumentBuf::try_from(&document).unwrap();
        let mut out = Vec::new();
        write(&document, &["_id"], Dates::Wrapped, &mut out).unwrap();
        assert_eq!(
            String::from_utf8(out).unwrap(),
            concat!(
                r#"{"n":[1,1152921504606846976,2.0,null,null,true],"#,
                r#""\"":{"_id":"é\n","e":{},"a":[]},"#,
                r#""t":{"$date":"1970-01-01T00:00:01.500Z"},"far":{"$date":9223372036854775807}}"#
            )
        );
    }
}
