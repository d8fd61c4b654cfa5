//! Which of the topics that the alarms read cannot come now, and why.

use std::collections::BTreeSet;

use mads_core::broker::State;
use mads_core::signal::{Outages, SourceId};
use mads_core::topic::{Subscription, Topic};

use crate::gui::model::sources::Sources;

/// `state` is that of the first source's broker.
pub fn outages(topics: &BTreeSet<(SourceId, Topic)>, sources: &Sources, state: &State) -> Outages {
    let outage = |it: &(SourceId, Topic)| Some((it.clone(), cause(&it.0, &it.1, sources, state)?));
    topics.iter().filter_map(outage).collect()
}

fn cause(id: &SourceId, topic: &Topic, sources: &Sources, state: &State) -> Option<String> {
    let Some(source) = sources.get(id).filter(|it| it.is_live()) else {
        return Some(format!("the source {id} is not open"));
    };
    let matches =
        |text: &String| Subscription::new(source.syntax(), text).matches(topic.as_bytes());
    if source.is_own() && matches!(state, State::Stopped | State::Failed(_)) {
        Some("no broker is running".to_owned())
    } else if matches!(state, State::Paused) && sources.first().is_some_and(|it| it.id == *id) {
        Some("the broker is paused".to_owned())
    } else if source.problem().is_some() || source.has_ended() {
        Some(format!(
            "there is no working connection to {}",
            source.name()
        ))
    } else {
        (!source.watched.is_empty() && !source.watched.iter().any(matches))
            .then(|| format!("the topic {topic:?} is not among the topics to watch"))
    }
}
