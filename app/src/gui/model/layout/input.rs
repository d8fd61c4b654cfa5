//! The kinds of control, and the values that each can send.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Input {
    /// It sends its message as it is.
    Button,
    Switch {
        off: Value,
        on: Value,
    },
    Slider {
        min: f64,
        max: f64,
        step: f64,
    },
    /// One number or, where the message has an array, as many as that has.
    Number {
        min: Option<f64>,
        max: Option<f64>,
    },
    Choice {
        options: Vec<Value>,
    },
}

impl Input {
    /// One of each kind, set up for a message that has this value.
    pub fn each_for(value: &Value) -> [Self; 5] {
        let switch = if value.is_number() {
            Self::Switch {
                off: 0.into(),
                on: 1.into(),
            }
        } else {
            Self::Switch {
                off: false.into(),
                on: true.into(),
            }
        };
        let number = Self::Number {
            min: None,
            max: None,
        };
        let options = vec![value.clone()];
        let choice = Self::Choice { options };
        [Self::Button, switch, slider_for(value), number, choice]
    }

    /// Those that a value of this type is likely to want.
    pub(super) fn suiting(value: &Value) -> Vec<Self> {
        let [_, switch, slider, number, choice] = Self::each_for(value);
        match value {
            Value::Bool(_) => vec![switch],
            Value::Number(_) if *value == 0 || *value == 1 => vec![switch, slider, number],
            Value::Number(_) => vec![slider, number],
            Value::String(_) => vec![choice],
            Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_number) => {
                vec![number]
            }
            _ => Vec::new(),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Button => "button",
            Self::Switch { .. } => "switch",
            Self::Slider { .. } => "slider",
            Self::Number { .. } => "number",
            Self::Choice { .. } => "choice",
        }
    }

    /// What it can send, such as `a number from 0 to 5`. A button sends no value.
    pub fn values_in_words(&self) -> Option<String> {
        let limits = |min: Option<f64>, max: Option<f64>| match (min, max) {
            (Some(min), Some(max)) => format!("a number from {min} to {max}"),
            (Some(min), None) => format!("a number of {min} or more"),
            (None, Some(max)) => format!("a number of {max} or less"),
            (None, None) => "any number".to_owned(),
        };
        Some(match self {
            Self::Button => return None,
            Self::Switch { off, on } => format!("{off} for off, or {on} for on"),
            Self::Slider { min, max, .. } => limits(Some(*min), Some(*max)),
            Self::Number { min, max } => limits(*min, *max),
            Self::Choice { options } => {
                Vec::from_iter(options.iter().map(Value::to_string)).join(" or ")
            }
        })
    }

    pub fn takes(&self, value: &Value) -> bool {
        let is_within = |value: &Value, min: Option<f64>, max: Option<f64>| {
            value.as_f64().is_some_and(|number| {
                min.is_none_or(|min| number >= min) && max.is_none_or(|max| number <= max)
            })
        };
        match (self, value) {
            (Self::Button, _) => false,
            (Self::Switch { off, on }, _) => value == off || value == on,
            (Self::Slider { min, max, .. }, _) => is_within(value, Some(*min), Some(*max)),
            (Self::Number { min, max }, Value::Array(items)) => {
                items.iter().all(|it| is_within(it, *min, *max))
            }
            (Self::Number { min, max }, _) => is_within(value, *min, *max),
            (Self::Choice { options }, _) => options.contains(value),
        }
    }

    pub(super) fn fault(&self) -> Option<&'static str> {
        match self {
            Self::Slider { min, max, .. }
            | Self::Number {
                min: Some(min),
                max: Some(max),
            } if min >= max || (max - min).is_infinite() => {
                Some("Its lowest value must be below its highest.")
            }
            Self::Slider { step, .. } if *step <= 0.0 => Some("Its step must be above 0."),
            Self::Choice { options } if options.is_empty() => Some("It has nothing to choose."),
            _ => None,
        }
    }
}

/// A whole number stays one if the example is one, since an agent may read only such.
pub fn number_like(example: &Value, number: f64) -> Value {
    if !example.is_f64() && number.fract() == 0.0 && number.abs() < 9e15 {
        (number as i64).into()
    } else {
        // This takes the sign off a zero.
        (number + 0.0).into()
    }
}

/// The nearest of a slider's steps, with no more decimals than those have.
pub fn on_a_step(number: f64, min: f64, max: f64, step: f64) -> f64 {
    let decimals_of = |it: f64| it.to_string().split('.').nth(1).map_or(0, str::len);
    let decimals = decimals_of(min).max(decimals_of(step));
    let stepped = min + ((number - min) / step).round() * step;
    let rounded: f64 = format!("{stepped:.decimals$}").parse().unwrap_or(stepped);
    rounded.max(min).min(max)
}

/// From 0 to a round number that is at least twice the value, in a hundred steps or more.
fn slider_for(value: &Value) -> Input {
    let number = value.as_f64().unwrap_or_default();
    let reach = match 2.0 * number.abs() {
        reach if (1e-9..1e15).contains(&reach) => reach,
        _ if value.is_f64() => 1.0,
        _ => 100.0,
    };
    let exponent = reach.log10().floor() as i32;
    let times_ten_to =
        |digit: u8, exponent: i32| format!("{digit}e{exponent}").parse().unwrap_or(1.0);
    let mut ends = [1, 2, 5, 10]
        .map(|it| times_ten_to(it, exponent))
        .into_iter();
    let max: f64 = ends.find(|it| *it >= reach).unwrap_or(reach);
    let step: f64 = times_ten_to(1, exponent - 2);
    Input::Slider {
        min: if number < 0.0 { -max } else { 0.0 },
        max,
        step: if value.is_f64() { step } else { step.max(1.0) },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_slider_is_set_up_around_its_example() {
        let slider = |min, max, step| Input::Slider { min, max, step };
        assert_eq!(slider_for(&json!(24.0)), slider(0.0, 50.0, 0.1));
        assert_eq!(slider_for(&json!(24)), slider(0.0, 50.0, 1.0));
        assert_eq!(slider_for(&json!(-0.003)), slider(-0.01, 0.01, 0.00001));
        assert_eq!(slider_for(&json!(0)), slider(0.0, 100.0, 1.0));
    }

    #[test]
    fn a_number_is_sent_as_a_person_would_write_it() {
        assert_eq!(on_a_step(0.31, 0.0, 1.0, 0.1), 0.3);
        assert_eq!(on_a_step(9.9, 0.5, 10.0, 2.0), 10.0);
        assert_eq!(number_like(&json!(1), 3.0).to_string(), "3");
        assert_eq!(number_like(&json!(1), 3.5).to_string(), "3.5");
        assert_eq!(number_like(&json!(1.5), -0.0).to_string(), "0.0");
    }
}
