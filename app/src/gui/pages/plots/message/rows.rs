//! A payload as rows: the whole tree, what a search finds, or what differs from the one before.

use std::collections::HashMap;

use mads_core::series::ENVELOPE;
use mads_core::text::{self, counted, excerpt};
use mads_core::{Pointer, Value};

use crate::units;

/// A longer array starts folded.
const SHORT_ARRAY: usize = 8;

/// How many children are listed at first, and added by each request for more.
pub const PAGE: usize = 200;

/// Past this many rows, containers start folded, and a search or a comparison stops.
const MANY_ROWS: usize = 1000;

/// The most values that a search looks at.
const MAX_SEARCHED: usize = 50_000;

/// How many children the user wants listed, by place; 0 is folded.
pub type Unfolded = HashMap<Pointer, usize>;

pub struct Row {
    pub place: Pointer,
    pub label: String,
    pub depth: usize,
    pub text: String,
    pub kind: Kind,
    pub change: Change,
    /// It is part of what agents add to every payload.
    pub is_quiet: bool,
    /// What it is, if it is a text with a decimal comma.
    pub comma_number: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    /// It can be plotted as a state.
    Text,
    Other,
    Container {
        listed: usize,
    },
    /// The end of a container that has more children than are listed.
    More {
        listed: usize,
    },
    Remark,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Same,
    Added,
    Removed,
    /// With the previous value.
    Changed(String),
}

/// `previous` is the payload before, if that is known.
pub fn tree(payload: &Value, previous: Option<&Value>, unfolded: &Unfolded) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    list(
        payload,
        previous.map(Some),
        Pointer::default(),
        unfolded,
        &mut rows,
    );
    rows
}

/// The values whose pointer has all the words in it.
pub fn found(payload: &Value, words: &str) -> Vec<Row> {
    let words: Vec<String> = words.split_whitespace().map(str::to_lowercase).collect();
    let mut rows: Vec<Row> = Vec::new();
    let mut seen: usize = 0;
    let mut waiting = vec![(Pointer::default(), payload)];
    while let Some((place, value)) = waiting.pop() {
        if rows.len() == MANY_ROWS || seen > MAX_SEARCHED {
            rows.push(remark("The search stops here. Add a word to narrow it."));
            break;
        }
        // A long array is found as a whole.
        let is_leaf =
            child_count(value).is_none_or(|count| matches!(value, Value::Array(_)) && count > PAGE);
        let name = place.to_string().to_lowercase();
        if !is_leaf {
            let children = children(value, MAX_SEARCHED);
            seen += children.len();
            waiting.extend(
                children
                    .into_iter()
                    .rev()
                    .map(|(key, child)| (place.child(key), child)),
            );
        } else if words.iter().all(|word| name.contains(word)) {
            rows.push(flat(place, value, Change::Same));
        }
    }
    rows
}

/// What was added, removed or changed.
pub fn differences(payload: &Value, previous: &Value) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    list_differences(
        Some(payload),
        Some(previous),
        &Pointer::default(),
        &mut rows,
    );
    if rows.len() >= MANY_ROWS {
        rows.push(remark("There are more changes than these."));
    }
    rows
}

fn list_differences(
    value: Option<&Value>,
    before: Option<&Value>,
    place: &Pointer,
    rows: &mut Vec<Row>,
) {
    match (value.map(Value::opened), before.map(Value::opened)) {
        _ if rows.len() >= MANY_ROWS || is_unchanged(value, before) => {}
        (Some(Value::Array(items)), Some(Value::Array(earlier))) => {
            let differing = (0..items.len().max(earlier.len()))
                .filter(|&at| !is_unchanged(items.get(at), earlier.get(at)));
            for at in differing.take(MANY_ROWS) {
                list_differences(items.get(at), earlier.get(at), &place.child(at), rows);
            }
        }
        (Some(value @ Value::Object(entries)), Some(before @ Value::Object(earlier)))
            if child_count(value).is_some() =>
        {
            let mut left = before.by_key();
            for (key, child) in children(value, entries.len()) {
                list_differences(
                    Some(child),
                    left.remove(key.as_str()),
                    &place.child(key),
                    rows,
                );
            }
            for (key, gone) in earlier
                .iter()
                .filter(|(key, _)| left.contains_key(key.as_str()))
            {
                list_differences(None, Some(gone), &place.child(key), rows);
            }
        }
        (Some(value), before) => rows.extend(
            Some(flat(place.clone(), value, change(value, before)))
                .filter(|row| row.change != Change::Same),
        ),
        (None, Some(gone)) => rows.push(Row {
            kind: Kind::Other,
            ..flat(place.clone(), gone, Change::Removed)
        }),
        (None, None) => {}
    }
}

fn is_unchanged(value: Option<&Value>, before: Option<&Value>) -> bool {
    value
        .zip(before)
        .is_some_and(|(now, was)| now.is_same_as(was))
}

/// `before` is what the previous payload has at this place, if that payload is known.
fn list(
    value: &Value,
    before: Option<Option<&Value>>,
    place: Pointer,
    unfolded: &Unfolded,
    rows: &mut Vec<Row>,
) {
    let mut row = flat(
        place.clone(),
        value,
        before.map_or(Change::Same, |before| change(value, before)),
    );
    row.label = excerpt(place.steps().last().map_or("payload", String::as_str), 40);
    row.depth = place.steps().len().saturating_sub(1);
    let depth = row.depth;
    let is_array = matches!(value.opened(), Value::Array(_));
    let Some(count) = child_count(value) else {
        return rows.push(row);
    };
    let starts_folded = rows.len() > MANY_ROWS || (is_array && count > SHORT_ARRAY);
    let listed: usize =
        unfolded
            .get(&place)
            .copied()
            .unwrap_or(if starts_folded { 0 } else { PAGE });
    // A folded row stands for all that it hides.
    if listed == 0
        && before
            .flatten()
            .is_some_and(|before| !value.is_same_as(before))
        && row.change == Change::Same
    {
        row.change = Change::Changed(row.text.clone());
    }
    if !place.steps().is_empty() || is_array || count == 0 {
        rows.push(Row {
            kind: Kind::Container { listed },
            ..row
        });
    }
    for (key, child) in children(value, listed) {
        let before = before.map(|before| before.and_then(|before| before.child(&key)));
        list(child, before, place.child(key), unfolded, rows);
    }
    if (1..count).contains(&listed) {
        let text = format!(
            "Show more of the other {}",
            text::count((count - listed) as u64)
        );
        rows.push(Row {
            place,
            depth: depth + 1,
            kind: Kind::More { listed },
            ..remark(&text)
        });
    }
}

/// The keys that agents add to every payload come last.
fn children(value: &Value, most: usize) -> Vec<(String, &Value)> {
    let mut children: Vec<(String, &Value)> = match value.opened() {
        Value::Array(items) => items
            .iter()
            .take(most)
            .enumerate()
            .map(|(at, item)| (at.to_string(), item))
            .collect(),
        _ => value
            .entries()
            .iter()
            .take(most)
            .map(|(key, child)| (key.clone(), child))
            .collect(),
    };
    children.sort_by_key(|(key, _)| ENVELOPE.contains(&key.as_str()));
    children
}

/// `None` for a value that is shown on one row and cannot be unfolded.
fn child_count(value: &Value) -> Option<usize> {
    match value.opened() {
        Value::Object(entries) if date_in(value).is_none() => Some(entries.len()),
        Value::Array(items) => Some(items.len()),
        _ => None,
    }
}

fn date_in(value: &Value) -> Option<&str> {
    match value.entries() {
        [(key, Value::Text(date))] if key == "$date" => Some(date),
        _ => None,
    }
}

/// A container is judged by its size, since its children have rows of their own.
fn change(value: &Value, before: Option<&Value>) -> Change {
    let Some(before) = before else {
        return Change::Added;
    };
    let was = text_of(before);
    let is_same = match child_count(value) {
        Some(_) => was == text_of(value),
        None => value.is_same_as(before),
    };
    if is_same {
        Change::Same
    } else {
        Change::Changed(was)
    }
}

/// A row that is labelled with its whole pointer.
fn flat(place: Pointer, value: &Value, change: Change) -> Row {
    // NaN is a gap in a field that otherwise has numbers.
    let is_number = matches!(value, Value::Float(_)) || value.as_point().is_some();
    Row {
        label: excerpt(&place.to_string(), 80),
        depth: 0,
        text: text_of(value),
        kind: match value {
            _ if is_number => Kind::Number,
            Value::Text(_) => Kind::Text,
            _ => Kind::Other,
        },
        change,
        comma_number: value.as_comma_number(),
        is_quiet: place
            .steps()
            .first()
            .is_some_and(|key| ENVELOPE.contains(&key.as_str())),
        place,
    }
}

fn remark(text: &str) -> Row {
    Row {
        text: text.to_owned(),
        kind: Kind::Remark,
        ..flat(Pointer::default(), &Value::Null, Change::Same)
    }
}

fn text_of(value: &Value) -> String {
    match value {
        _ if let Some(date) = date_in(value) => excerpt(date, 200),
        Value::Object(entries) => counted(entries.len(), "field"),
        Value::Array(items) => counted(items.len(), "item"),
        Value::JsonText(both) => format!("JSON in a text: {}", text_of(&both.1)),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => format!("\"{}\"", excerpt(text, 300)),
        Value::Time(time) => time.clone(),
        Value::Bytes(bytes) if bytes.len() <= 16 => format!("bytes {}", units::hex(bytes, " ")),
        Value::Bytes(bytes) => format!(
            "{}: {} …",
            counted(bytes.len(), "byte"),
            units::hex(&bytes[..16], " ")
        ),
        other => other.to_string(),
    }
}

/// A value for the clipboard: whole, and with every digit.
pub fn copied(value: &Value) -> String {
    match value {
        Value::Text(text) | Value::Time(text) => text.clone(),
        Value::JsonText(both) => both.0.clone(),
        Value::Float(number) => format!("{number:?}"),
        Value::Bytes(bytes) => units::hex(bytes, " "),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(json: &str) -> Value {
        mads_core::wire::parse_json(json.as_bytes()).unwrap()
    }

    #[test]
    fn a_comparison_lists_what_was_added_removed_and_changed() {
        let before = parsed(r#"{"same":NaN,"a":{"n":1,"gone":true},"v":[1,2,3],"t":{"x":1}}"#);
        let after = parsed(r#"{"same":NaN,"a":{"n":2},"v":[1,5],"t":"off","new":[0]}"#);
        let rows = differences(&after, &before)
            .into_iter()
            .map(|row| format!("{} {} {:?}", row.label, row.text, row.change));
        let expected = [
            r#"/a/n 2 Changed("1")"#,
            "/a/gone true Removed",
            r#"/v/1 5 Changed("2")"#,
            "/v/2 3 Removed",
            r#"/t "off" Changed("1 field")"#,
            "/new 1 item Added",
        ];
        assert_eq!(Vec::from_iter(rows), expected);
    }

    #[test]
    fn a_folded_array_is_marked_when_an_item_has_changed() {
        let batch = |last: u8| parsed(&format!(r#"{{"v":[NaN,1,2,3,4,5,6,7,{last}]}}"#));
        let is_marked =
            |last| tree(&batch(last), Some(&batch(8)), &Unfolded::new())[0].change != Change::Same;
        assert_eq!([8, 9].map(is_marked), [false, true]);
    }

    #[test]
    fn a_folded_row_is_marked_exactly_when_a_comparison_lists_something() {
        let batch = |item: &str| parsed(&format!(r#"{{"v":[0,1,2,3,4,5,6,7,{item}]}}"#));
        for (before, after, is_changed) in [
            (r#"{"a":1,"b":NaN}"#, r#"{"b":NaN,"a":1}"#, false),
            (r#"{"a":1,"b":2}"#, r#"{"a":1,"c":2}"#, true),
            ("0.0", "-0.0", true),
            ("1", "1.0", true),
            ("[1]", "[1,1]", true),
        ] {
            let before = batch(before);
            let after = batch(after);
            let folded = &tree(&after, Some(&before), &Unfolded::new())[0];
            assert_eq!(folded.change != Change::Same, is_changed, "{after}");
            assert_eq!(!differences(&after, &before).is_empty(), is_changed);
        }
    }

    #[test]
    fn a_search_takes_words_in_any_order_and_case() {
        let payload = parsed(r#"{"joints":{"NEC":{"crd":[1,2],"n":2},"HIP":{"crd":[3]}}}"#);
        let labels = found(&payload, "crd nec").into_iter().map(|row| row.label);
        assert_eq!(
            Vec::from_iter(labels),
            ["/joints/NEC/crd/0", "/joints/NEC/crd/1"]
        );
    }
}
