//! Why a line has no value.

use mads_core::series::{Field, Line};
use mads_core::store::{Answer, SeriesKey, SourceId};
use mads_core::text::excerpt;

use crate::gui::kit::format;
use crate::gui::model::layout::{Trace, values_in_words};
use crate::gui::model::sources::Sources;

/// The likeliest cause, as a clause. `moment` is the time that is read, unless that is the present.
pub fn cause(
    trace: &Trace,
    answer: &Answer<'_>,
    line: Option<&Line>,
    moment: Option<f64>,
    sources: &Sources,
) -> String {
    let Some(key) = trace.key() else {
        return trace.fault().cloned().unwrap_or_default();
    };
    let fields = key.fields();
    if let Some((source, _)) = fields.iter().find(|(it, _)| sources.get(it).is_none()) {
        return format!("{source} is not open");
    }
    if answer.is_catching_up && answer.notes.trouble.is_none() {
        return "still being read".to_owned();
    }
    let line = line.filter(|it| it.span().is_some());
    if let Some((line, moment)) = line.zip(moment)
        && line.at(moment).is_none()
    {
        return "its first sample comes later".to_owned();
    }
    let silence = || {
        fields
            .iter()
            .find_map(|it| of_topic(it.0, it.1, moment, sources))
    };
    let input = || {
        fields
            .iter()
            .find_map(|it| of_field(it.0, it.1, moment, sources))
    };
    let shortfall = || {
        let notes = &answer.notes;
        // Older troubles do not explain a line that has had points since.
        let shortfall = notes.shortfall()?;
        (line.is_none() || notes.trouble.is_some())
            .then(|| shortfall.trim_end_matches('.').to_owned())
    };
    silence()
        .or_else(shortfall)
        .or_else(input)
        .unwrap_or_else(|| "the result is not a number".to_owned())
}

fn of_topic(
    source: &SourceId,
    field: &Field,
    moment: Option<f64>,
    sources: &Sources,
) -> Option<String> {
    let name = excerpt(&field.topic.to_string(), 40);
    let open = sources.get(source)?;
    // Only a part of a large recording is loaded, and the topic may be in another.
    if open.playback().is_some_and(|it| it.part_remark().is_some()) {
        return None;
    }
    match sources
        .history
        .source(source)
        .and_then(|it| it.topic(&field.topic))
    {
        None => Some(format!("nothing has come on {name}")),
        Some(topic) if moment.is_none() && topic.is_stale(sources.now) => {
            let (age, _) = format::age(sources.now - topic.last_at());
            Some(format!("{name} has been silent for {age}"))
        }
        Some(_) => None,
    }
}

fn of_field(
    source: &SourceId,
    field: &Field,
    moment: Option<f64>,
    sources: &Sources,
) -> Option<String> {
    let key = SeriesKey::field(source.clone(), field.clone());
    let (series, _) = sources.history.series(&key)?;
    let name = excerpt(&field.to_string(), 40);
    if series.lines().all(|(_, it)| it.span().is_none()) {
        return Some(match series.notes.shortfall() {
            Some(shortfall) => format!("{name}: {}", shortfall.trim_end_matches('.')),
            None if field.conditions.is_empty() => format!("no message has {name}"),
            None => format!(
                "no message of {} has {name}",
                values_in_words(&field.conditions)
            ),
        });
    }
    series.lines().find_map(|(_, line)| {
        let last = moment.map_or(line.latest(), |it| line.at(it))?;
        last.value
            .is_nan()
            .then(|| match line.states().at(last.time) {
                Some(text) => format!("{name} is the text {:?}", excerpt(text, 20)),
                None => format!("{name} is null, missing or not a number"),
            })
    })
}
