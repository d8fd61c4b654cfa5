//! The form for a field's `where`.

use eframe::egui::Ui;
use mads_core::Pointer;
use serde_json::Value;

use crate::gui::kit::widgets;
use crate::gui::model::layout::{Conditions, condition_value};

/// A text field for each, and an empty one for another.
pub fn conditions_ui(ui: &mut Ui, conditions: &mut Conditions) {
    let known = conditions.clone().into_iter().map(Some);
    for (number, old) in (1..).zip(known.chain([None])) {
        let text = old
            .as_ref()
            .map(|(at, value)| format!("{at} = {}", written(value)));
        let hint = if number == 1 {
            "/agent_id = tank"
        } else {
            "and…"
        };
        let name = format!("Where {number}");
        let text = text.unwrap_or_default();
        if let Some(new) = widgets::typed_value(ui, &name, &text, hint, 148.0, parse) {
            if let Some((pointer, _)) = &old {
                conditions.remove(pointer);
            }
            conditions.extend(new);
        }
    }
}

/// A text has quotes only where it would be misread without them.
fn written(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.is_empty() && read(text) == *value => text.to_owned(),
        _ => value.to_string(),
    }
}

fn read(text: &str) -> Value {
    serde_json::from_str(text).map_or_else(|_| condition_value(text.trim()), Value::String)
}

/// An empty text is no condition.
fn parse(text: &str) -> Result<Option<(Pointer, Value)>, String> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let (pointer, value) = text
        .split_once('=')
        .ok_or("expected a pointer and its value, such as /agent_id = tank")?;
    let pointer: Pointer = pointer.trim().parse().map_err(|error| format!("{error}"))?;
    Ok(Some((pointer, read(value.trim_start_matches('=')))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_value_is_read_as_it_is_shown() {
        let values = json!([
            "left tank",
            "007",
            "7",
            7,
            1.5,
            true,
            "true",
            "",
            " a",
            "a=\"b\""
        ]);
        for value in values.as_array().unwrap() {
            let (_, read) = parse(&format!("/id = {}", written(value)))
                .unwrap()
                .unwrap();
            assert_eq!(read, *value);
        }
        assert!(parse("tank").is_err() && parse("id = tank").is_err());
    }
}
