//! MongoDB's canonical JSON, in which a number is an object such as `{"$numberDouble": "1.5"}`.

use crate::{Value, wire};

/// The line with plain numbers, and with dates as the database gives them, if it has any others.
pub(super) fn relaxed(line: &[u8]) -> Option<Value> {
    memchr::memmem::find(line, br#""$number"#)?;
    let mut value = wire::parse_json(line).ok()?;
    relax(&mut value);
    Some(value)
}

fn relax(value: &mut Value) {
    match value {
        _ if let Some(plain) = plain(value) => *value = plain,
        Value::Object(entries) => entries.iter_mut().for_each(|(_, it)| relax(it)),
        Value::Array(items) => items.iter_mut().for_each(relax),
        _ => {}
    }
}

fn plain(value: &Value) -> Option<Value> {
    let Value::Object(entries) = value else {
        return None;
    };
    let [(key, inner)] = &entries[..] else {
        return None;
    };
    match key.as_str() {
        "$numberInt" | "$numberLong" => inner.as_str()?.parse().ok().map(Value::Integer),
        "$numberDouble" | "$numberDecimal" => match inner.as_str()?.parse::<f64>().ok()? {
            number if number.is_finite() => Some(Value::Float(number)),
            _ => Some(Value::Null),
        },
        "$date" => {
            let instant = jiff::Timestamp::from_millisecond(plain(inner)?.as_i64()?).ok()?;
            let text = Value::Text(format!("{instant:.3}"));
            Some(Value::object([("$date", text)]))
        }
        _ => None,
    }
}
