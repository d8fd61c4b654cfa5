//! What the alarms cannot or could not see, as problems. One cause is one problem.

use std::collections::{BTreeMap, BTreeSet};

use mads_core::alarm::{AlarmStatus, BlindSpan};
use mads_core::health::{Problem, Remedy};
use mads_core::{Severity, text};

use crate::units;

const MAX_OF_A_KIND: usize = 10;

/// Those of now first. An outage in the night is still told in the morning.
pub fn of(status: &AlarmStatus) -> Vec<Problem> {
    let spans = || status.blind_spans.iter();
    let lasting = by_cause(spans().filter(|it| it.to.is_none()));
    let present = lasting.iter().take(MAX_OF_A_KIND).map(|(cause, spans)| {
        let mut alarms = spans.iter().filter_map(|it| it.alarm.as_ref());
        let forgetful = alarms.find(|name| {
            status
                .blind
                .get(*name)
                .is_some_and(|it| it.is_of_one_sender)
        });
        let message = format!("{} blind: {cause}.", subject(spans, "is", "are"));
        Problem::new("alarm-blind", Severity::Warning, message, "")
            .with(forgetful.cloned().map(Remedy::ForgetSenders))
    });
    let ended = by_cause(spans().filter(|it| it.to.is_some() && !it.is_dismissed));
    let past = ended
        .iter()
        .take(MAX_OF_A_KIND)
        .map(|(cause, spans)| past_sentence(cause, spans));
    let dismissable = past.chain(status.troubles.iter().cloned()).map(|text| {
        Problem::new("alarm-missed", Severity::Warning, text, "").with(Remedy::DismissMissed)
    });
    present.chain(dismissable).collect()
}

fn by_cause<'a>(
    spans: impl Iterator<Item = &'a BlindSpan>,
) -> BTreeMap<&'a str, Vec<&'a BlindSpan>> {
    let mut groups: BTreeMap<&str, Vec<&BlindSpan>> = BTreeMap::new();
    for span in spans {
        groups.entry(&span.cause).or_default().push(span);
    }
    groups
}

fn subject(spans: &[&BlindSpan], singular: &str, plural: &str) -> String {
    let names = BTreeSet::from_iter(spans.iter().filter_map(|it| it.alarm.as_ref()));
    match names.len() {
        0 => format!("All alarms {plural}"),
        1 => format!("The alarm {} {singular}", text::list(names.iter(), 1)),
        _ => format!("The alarms {} {plural}", text::list(names.iter(), 3)),
    }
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
    format!("{} blind {when}: {cause}.", subject(spans, "was", "were"))
}
