//! A formula that chooses messages by what they hold.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::key::Recipe;
use super::program::truth;
use super::syntax::{self, Name};
use super::{Body, Definition, FormulaError, Signal, Signals, SourceId};
use crate::pointer::Payload;
use crate::series::{Field, Values};
use crate::text::excerpt;
use crate::topic::Topic;
use crate::wire::{self, Message, Selection};
use crate::{Pointer, Value};

/// A formula whose names are places in one message, such as `` `/state` == "hot" ``. It does not
/// hold where it has no value. With a `*`, it holds if it does for any item. Clones are cheap.
#[derive(Clone)]
pub struct Predicate(Arc<Compiled>);

struct Compiled {
    text: String,
    signal: Signal,
    /// Those with a `*` come first.
    places: Vec<Pointer>,
    selection: Selection,
}

/// What some messages have at each place: a row for each message, or for each of its items.
struct Rows {
    columns: Vec<Values>,
    /// Which message each row is of.
    owners: Vec<usize>,
}

impl Predicate {
    /// For each message, whether it holds.
    pub fn test(&self, messages: &[Message]) -> Vec<bool> {
        let mut rows = Rows {
            columns: vec![Values::default(); self.0.places.len()],
            owners: Vec::with_capacity(messages.len()),
        };
        let mut reader = wire::PayloadReader::new(&self.0.selection);
        for (owner, message) in messages.iter().enumerate() {
            if let Ok(payload) = reader.read(message) {
                self.add_rows(&Payload::from(payload), owner, &mut rows);
            }
        }
        let mut verdicts = vec![false; messages.len()];
        let results = self.evaluate(&self.0.signal, &rows);
        for (&owner, &result) in rows.owners.iter().zip(&results.numbers) {
            verdicts[owner] |= truth(result) == 1.0;
        }
        verdicts
    }

    /// The places that it names.
    pub fn places(&self) -> &[Pointer] {
        &self.0.places
    }

    fn add_rows(&self, payload: &Payload<'_>, owner: usize, rows: &mut Rows) {
        let mut add_row = |indices: &[usize]| {
            rows.owners.push(owner);
            for (place, column) in self.0.places.iter().zip(&mut rows.columns) {
                push(column, payload.find(place, indices));
            }
        };
        // This row has no items, so that `a or item` holds by `a` alone if the array is empty.
        add_row(&[]);
        let mut visited = BTreeSet::new();
        for place in self.0.places.iter().take_while(|it| it.unrolls()) {
            payload.visit(place, &mut Vec::new(), |_, indices| {
                if visited.insert(indices.to_vec()) {
                    add_row(indices);
                }
            });
        }
    }

    fn evaluate(&self, signal: &Signal, rows: &Rows) -> Values {
        match signal.key.recipe() {
            Recipe::Field(_, field) => {
                let place = self.0.places.iter().position(|it| *it == field.pointer);
                place.map(|it| rows.columns[it].clone()).unwrap_or_default()
            }
            Recipe::Program(program, inputs) => {
                let inputs = Vec::from_iter(inputs.iter().map(|it| self.evaluate(it, rows)));
                program.run(&inputs, rows.owners.len())
            }
            Recipe::Filter(..) => Values::default(),
        }
    }
}

fn push(column: &mut Values, value: Option<&Value>) {
    let number = value.and_then(Value::as_point).unwrap_or(f64::NAN);
    let text = value.and_then(Value::as_state).map(Value::from);
    let digits = value.and_then(Value::as_long_integer).map(Value::Integer);
    column.push(number, text.or(digits).map(Arc::new));
}

impl FromStr for Predicate {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        let refuse = |cause: &str| FormulaError::new(0..text.len(), cause);
        let mut signals = Signals::default();
        let mut places = Vec::new();
        for name in syntax::parse(text)?.names() {
            let place = place_of(name)?;
            let field = Field::new(Topic::from(""), place.clone());
            let definition = Definition::from(Body::Field(Box::new(field), None));
            if signals
                .signals
                .insert(name.text.clone(), definition)
                .is_none()
            {
                places.push(place);
            }
        }
        if places.is_empty() {
            return Err(refuse("it names no place in the message, such as `/state`"));
        }
        let signal = signals.compile(text, &SourceId::default())?;
        let parts = super::SeriesKey::parts([&signal.key]);
        if parts
            .iter()
            .any(|it| matches!(it.recipe(), Recipe::Filter(..)))
        {
            return Err(refuse(
                "it sees one message at a time, so it takes no function of time, such as mean",
            ));
        }
        places.sort_by_key(|it| !it.unrolls());
        Ok(Self(Arc::new(Compiled {
            text: text.to_owned(),
            selection: Selection::of(places.iter().map(Pointer::steps)),
            signal,
            places,
        })))
    }
}

fn place_of(name: &Name) -> Result<Pointer, FormulaError> {
    name.text.parse().map_err(|error| {
        let word = excerpt(&name.text, 60);
        let cause = match error {
            crate::PointerError::NoSlash => {
                format!("write `/{word}` for a place in the message, or \"{word}\" for a text")
            }
            other => other.to_string(),
        };
        FormulaError::new(name.place.clone(), cause)
    })
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Predicate").field(&self.0.text).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAYLOADS: [&str; 6] = [
        r#"{"s":"hot","v":1,"on":true,"d":[{"id":1,"t":20},{"t":90},{"id":2,"t":80}]}"#,
        r#"{"s":"cold","v":"2.5","on":false,"d":[{"id":1,"t":85}]}"#,
        r#"{"v":null,"on":true,"d":[],"a/b":"{\"c\":7}"}"#,
        "not JSON",
        "4",
        r#"{"s":"hot","v":NaN}"#,
    ];

    #[test]
    fn it_chooses_the_messages_for_which_it_holds() {
        let messages = PAYLOADS.map(|json| Message::new(0.0, &["t", json]));
        for (formula, expected) in [
            ("`/s` == 'hot'", &[0, 5][..]),
            ("`/s` != 'hot'", &[1]),
            ("`/s` == 'hot' and `/v` >= 1", &[0]),
            ("`/on`", &[0, 2]),
            ("not `/on`", &[1]),
            ("`/on` or `/v` > 2", &[0, 1, 2]),
            ("abs(`/v` + `/d/0/t`) > 2 * `/v` + 20", &[1]),
            ("`/d/*/t` > 84", &[0, 1]),
            ("`/d/*/id` == 1 and `/d/*/t` > 70", &[1]),
            ("`/d/*/id` == 9 or `/d/*/t` == 90", &[0]),
            ("`/on` or `/d/*/t` > 999", &[0, 2]),
            ("`/a~1b/c` == 7", &[2]),
            ("`` > 3", &[4]),
            ("`/missing` == 0", &[]),
        ] {
            let verdicts = formula.parse::<Predicate>().unwrap().test(&messages);
            let chosen = Vec::from_iter((0..messages.len()).filter(|&it| verdicts[it]));
            assert_eq!(chosen, expected, "{formula}");
        }
    }

    #[test]
    fn long_whole_numbers_are_compared_by_all_their_digits() {
        let payloads = [
            "9007199254740992",
            "9007199254740993",
            r#""9007199254740993""#,
        ];
        let messages = payloads.map(|id| Message::new(0.0, &["t", &format!(r#"{{"id":{id}}}"#)]));
        for (formula, expected) in [
            ("`/id` == 9007199254740993", [false, true, true]),
            ("`/id` != '9007199254740992'", [false, true, true]),
            ("`/id` / 9007199254740993 > 0.5", [true; 3]),
        ] {
            let verdicts = formula.parse::<Predicate>().unwrap().test(&messages);
            assert_eq!(verdicts, expected, "{formula}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (formula, cause) in [
            ("`/s` == hot", "or \"hot\" for a text"),
            ("`/s` = 1", "write == to compare"),
            ("1 < 2", "names no place"),
            ("mean(`/v`, 5) > 1", "one message at a time"),
            ("`/a~b` > 1", "~0"),
        ] {
            let error = formula.parse::<Predicate>().unwrap_err().to_string();
            assert!(error.contains(cause), "{formula}: {error}");
        }
    }
}
