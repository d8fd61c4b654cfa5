//! JSON inside a payload's strings, as gateways send it.

use super::{MAX_DEPTH, MAX_VALUES, parse_json};
use crate::Value;

/// Strings are parsed up to this much in one payload, which keeps them within the limit on values.
const MAX_BYTES: usize = 2 * MAX_VALUES;

/// Makes a [`Value::JsonText`] of each string that holds an object or an array, so that pointers
/// can step into it.
pub(crate) fn open_strings(payload: &mut Value) {
    open(payload, 0, &mut { MAX_BYTES });
}

fn open(value: &mut Value, depth: usize, bytes_left: &mut usize) {
    match value {
        _ if depth > MAX_DEPTH => {}
        Value::Array(items) => items
            .iter_mut()
            .filter(|it| !matches!(it, Value::Float(_) | Value::Integer(_)))
            .for_each(|it| open(it, depth + 1, bytes_left)),
        Value::Object(entries) => entries
            .iter_mut()
            .for_each(|(_, it)| open(it, depth + 1, bytes_left)),
        Value::Text(text)
            if text.len() <= *bytes_left && text.trim_start().starts_with(['{', '[']) =>
        {
            *bytes_left -= text.len();
            if let Ok(mut inner) = parse_json(text.as_bytes()) {
                open(&mut inner, depth + 1, bytes_left);
                *value = Value::JsonText(Box::new((std::mem::take(text), inner)));
            }
        }
        _ => {}
    }
}
