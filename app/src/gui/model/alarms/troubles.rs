//! What the alarms cannot or could not see, as sentences. One cause is one sentence.

use std::collections::{BTreeMap, BTreeSet};

use mads_core::alarm::{AlarmStatus, BlindSpan};
use mads_core::text;

use crate::units;

const MAX_OF_A_KIND: usize = 10;

pub struct Trouble {
    pub text: String,
    pub remedy: Remedy,
}

pub enum Remedy {
    None,
    Dismiss,
    /// Forget the senders of this alarm that have gone.
    Forget(String),
}

/// Those of now first. An outage in the night is still told in the morning.
pub fn of(status: &AlarmStatus) -> Vec<Trouble> {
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
        Trouble {
            text: format!("{} blind: {cause}.", subject(spans, "is", "are")),
            remedy: forgetful.cloned().map_or(Remedy::None, Remedy::Forget),
        }
    });
    let ended = by_cause(spans().filter(|it| it.to.is_some() && !it.is_dismissed));
    let past = ended
        .iter()
        .take(MAX_OF_A_KIND)
        .map(|(cause, spans)| past_sentence(cause, spans));
    let dismissable = past
        .chain(status.troubles.iter().cloned())
        .map(|text| Trouble {
            text,
            remedy: Remedy::Dismiss,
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
