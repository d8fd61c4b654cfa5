//! When an alarm is raised, and what is done then.

use serde::{Deserialize, Serialize};

use super::compile::Compiler;
use super::{SeriesKey, Signal};
use crate::topic;

/// The longest time that is recorded on either side of a raising.
const MAX_CAPTURE_SECONDS: f64 = 86_400.0;

/// An alarm, as its file has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// The formula that raises it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// Or else the signal whose silence does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silent: Option<String>,
    /// For how long that must last.
    #[serde(rename = "for", skip_serializing_if = "is_zero")]
    pub seconds: f64,
    /// The formula that clears it, unless that is the opposite of `when`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// What is recorded when it is raised.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Capture>,
    /// The topic on which each change is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publish: Option<String>,
}

/// The seconds that are recorded on each side of a raising.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Capture {
    pub before: f64,
    pub after: f64,
}

/// The series that a rule judges.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Trigger {
    Condition(Signal),
    /// Both `when` and `until`, as [`Operator::Verdicts`](super::program::Operator::Verdicts) has them.
    Verdicts(Signal),
    Silence(SeriesKey),
}

impl Capture {
    /// What the window gives a new alarm.
    pub const USUAL: Self = Self {
        before: 5.0,
        after: 5.0,
    };
}

impl Rule {
    /// Such as `force > 2000 for 2 s`.
    pub fn describe(&self) -> String {
        let what = self
            .when
            .clone()
            .or_else(|| Some(format!("{} is silent", self.silent.as_ref()?)))
            .unwrap_or_default();
        if self.seconds > 0.0 {
            format!("{what} for {} s", self.seconds)
        } else {
            what
        }
    }

    pub(super) fn compile(&self, compiler: &mut Compiler<'_>) -> Result<Trigger, String> {
        self.check()?;
        let mut condition = |key: &str, text: &str| {
            let compiled = compiler
                .formula(text)
                .and_then(|(operand, _)| operand.into_signal(text));
            compiled.map_err(|error| format!("in `{key}`, {error}"))
        };
        match (&self.when, &self.silent, &self.until) {
            (Some(when), None, None) => Ok(Trigger::Condition(condition("when", when)?)),
            (Some(when), None, Some(until)) => {
                condition("when", when)?;
                condition("until", until)?;
                let both = compiler.verdicts(when, until);
                Ok(Trigger::Verdicts(both.map_err(|error| error.to_string())?))
            }
            (None, Some(_), Some(_)) => {
                Err("`silent` is cleared by the next sample, and takes no `until`".to_owned())
            }
            (None, Some(_), None) if self.seconds == 0.0 => {
                Err("`silent` needs `for`, the seconds of silence".to_owned())
            }
            (None, Some(name), None) => Ok(Trigger::Silence(
                condition("silent", &super::quoted_name(name))?.key,
            )),
            _ => Err("it takes either `when` or `silent`".to_owned()),
        }
    }

    fn check(&self) -> Result<(), String> {
        let is_capture_time = |it: &f64| (0.0..=MAX_CAPTURE_SECONDS).contains(it);
        // Agents subscribe by prefix, so they would get `controller` too.
        let reserved = self
            .publish
            .as_ref()
            .and_then(|it| topic::reserved().find(|name| it.starts_with(name)));
        if !(self.seconds.is_finite() && self.seconds >= 0.0) {
            Err("`for` is a number of seconds, from 0 up".to_owned())
        } else if self
            .record
            .is_some_and(|it| ![it.before, it.after].iter().all(is_capture_time))
        {
            Err(format!(
                "`before` and `after` are from 0 to {MAX_CAPTURE_SECONDS} seconds"
            ))
        } else if let Some(name) = reserved {
            Err(format!(
                "`publish` cannot begin with {name:?}, which is reserved for MADS itself"
            ))
        } else if self.publish.as_deref() == Some("") {
            Err("`publish` needs a topic".to_owned())
        } else {
            Ok(())
        }
    }
}

impl Trigger {
    pub(super) fn key(&self) -> &SeriesKey {
        match self {
            Self::Condition(signal) | Self::Verdicts(signal) => &signal.key,
            Self::Silence(key) => key,
        }
    }
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}
