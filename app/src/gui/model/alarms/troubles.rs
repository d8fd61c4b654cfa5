//! What the alarms could not see, as problems. One cause is one problem.

use std::collections::{BTreeMap, BTreeSet};

use mads_core::Severity;
use mads_core::alarm::{AlarmStatus, BlindSpan, blind_subject};
use mads_core::health::{Problem, Remedy};

use crate::units;

const MAX_CAUSES: usize = 10;

/// An outage in the night is still told in the morning.
pub fn past_blindness(status: &AlarmStatus) -> Vec<Problem> {
    let mut by_cause: BTreeMap<&str, Vec<&BlindSpan>> = BTreeMap::new();
    for span in &status.blind_spans {
        if span.to.is_some() && !span.is_dismissed {
            by_cause.entry(&span.cause).or_default().push(span);
        }
    }
    let problem = |(cause, spans): (&&str, &Vec<&BlindSpan>)| {
        let message = past_sentence(cause, spans);
        Problem::new("alarm-missed", Severity::Warning, message, "").with(Remedy::DismissMissed)
    };
    by_cause.iter().take(MAX_CAUSES).map(problem).collect()
}

fn past_sentence(cause: &str, spans: &[&BlindSpan]) -> String {
    let first = spans[0];
    let times = spans.iter().filter(|it| it.alarm == first.alarm).count();
    let end = spans
        .iter()
        .filter_map(|it| it.to)
        .fold(first.from, f64::max);
    let [from, to] = [first.from, end].map(|it| units::local_time(it, "%b %-d %H:%M:%S"));
    let when = match times {
        1 => format!("from {from} to {to}"),
        _ => format!("{times} times between {from} and {to}"),
    };
    let names = BTreeSet::from_iter(spans.iter().filter_map(|it| it.alarm.as_ref()));
    format!(
        "{} blind {when}: {cause}.",
        blind_subject(&names, "was", "were")
    )
}
