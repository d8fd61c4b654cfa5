//! A field's `where`: the values that a message must have to count.

use std::collections::BTreeMap;

use mads_core::Pointer;
use serde_json::Value;

pub type Conditions = BTreeMap<Pointer, Value>;

/// A number or a boolean if the text is exactly how one is written, and else that text.
pub fn condition_value(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(Value::Bool(flag)) => flag.into(),
        Ok(Value::Number(number))
            if number.to_string() == text && (number.is_i64() || number.is_f64()) =>
        {
            number.into()
        }
        _ => text.into(),
    }
}

/// Such as `tank pc1`.
pub fn values_in_words(conditions: &Conditions) -> String {
    let word = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    Vec::from_iter(conditions.values().map(word))
        .join(" ")
        .trim()
        .to_owned()
}
