//! The place of a number in a topic's payloads.

use std::fmt;

use super::SourceId;
use crate::Value;
use crate::topic::Topic;

/// What a series is drawn from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// Where the messages come from.
    pub source: SourceId,
    /// Their topic, matched exactly.
    pub topic: Topic,
    /// Keys and indices from the top of the payload. On an array, `*` takes every element.
    pub path: Vec<String>,
}

impl Field {
    /// The value at `path` in the payloads of `topic`.
    pub fn new(source: SourceId, topic: Topic, path: Vec<String>) -> Self {
        Self {
            source,
            topic,
            path,
        }
    }

    /// The path as a JSON pointer (RFC 6901).
    pub fn pointer(&self) -> String {
        let escaped = |step: &String| format!("/{}", step.replace('~', "~0").replace('/', "~1"));
        self.path.iter().map(escaped).collect()
    }

    /// The points in one payload. What is there but is no number gives NaN, which is a gap.
    pub(super) fn points(&self, payload: &Value) -> Vec<f64> {
        let mut points: Vec<f64> = Vec::new();
        collect(payload, &self.path, &mut points);
        points
    }
}

fn collect(value: &Value, path: &[String], points: &mut Vec<f64>) {
    let Some((step, rest)) = path.split_first() else {
        return points.push(value.as_point().unwrap_or(f64::NAN));
    };
    let child: Option<&Value> = match value {
        Value::Array(items) if step == "*" => {
            return items.iter().for_each(|item| collect(item, rest, points));
        }
        Value::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
        _ => value.get(step),
    };
    if let Some(child) = child {
        collect(child, rest, points);
    }
}

/// `TOPIC:/json/pointer`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.topic, self.pointer())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_keys_stay_apart_and_a_star_unrolls() {
        let json = br#"{"a.b":1,"a/b":2,"a":{"b":3},"a~1b":4,"":5,"*":6,"r":[[0,7],[1,null]]}"#;
        let payload = crate::wire::parse_json(json).unwrap();
        let cases: [(&[&str], &str); 9] = [
            (&["a.b"], "t:/a.b [1.0]"),
            (&["a/b"], "t:/a~1b [2.0]"),
            (&["a", "b"], "t:/a/b [3.0]"),
            (&["a~1b"], "t:/a~01b [4.0]"),
            (&[""], "t:/ [5.0]"),
            (&["*"], "t:/* [6.0]"),
            (&["r", "*", "1"], "t:/r/*/1 [7.0, NaN]"),
            (&["a"], "t:/a [NaN]"),
            (&["r", "2"], "t:/r/2 []"),
        ];
        for (path, expected) in cases {
            let field = Field::new(
                "s".into(),
                "t".into(),
                path.iter().map(|&step| step.into()).collect(),
            );
            assert_eq!(format!("{field} {:?}", field.points(&payload)), expected);
        }
    }
}
