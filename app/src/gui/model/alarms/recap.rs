//! "Since you last looked": what the broker has seen while this window was closed or out of reach.

use std::collections::HashMap;
use std::path::PathBuf;

use mads_core::Severity;
use mads_core::alarm::{BLIND_SECONDS, BlindSpan, Episode};
use mads_core::broker::{AlarmReport, Occurrence};
use mads_core::topic::Topic;

use super::wording;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::Pane;

/// How far back it goes for somebody who has never looked.
const LATELY_SECONDS: f64 = 7.0 * 86_400.0;
/// What the window learns of this late has happened while it was asleep or out of reach.
const LATE_SECONDS: f64 = 60.0;
/// This near to the window's closing or opening, a stop or a start is its own doing.
const CLOSING_SECONDS: f64 = 15.0;
/// The time of the last look is stored no more often than this, and when the session ends.
const STORING_SECONDS: f64 = 60.0;
/// Of one thing that is repeated, only so many are listed.
const MAX_REPEATS: usize = 3;

#[derive(Default)]
pub(super) struct Recap {
    key: String,
    /// All until then has been shown. There is none for a network that is new to this user.
    looked_at: Option<f64>,
    stored_at: f64,
    has_had_report: bool,
    pub shown: Option<ShownRecap>,
}

pub struct ShownRecap {
    pub since: f64,
    /// Whether that is when the user last looked.
    pub is_since_last_look: bool,
    /// The worst first, and among those the latest.
    pub items: Vec<RecapItem>,
}

pub struct RecapItem {
    pub at: f64,
    pub severity: Severity,
    pub text: String,
    /// How many earlier ones like it are left out.
    pub earlier: usize,
    /// What shows it: an alarm's signals and recording, or some topics.
    pub alarm: Option<String>,
    pub recording: Option<PathBuf>,
    pub topics: Vec<Topic>,
    /// It is the same for those that are alike.
    kind: String,
    /// It is a stop, a start or an edit, which somebody may have meant.
    is_routine: bool,
    /// The number of its episode in the broker.
    episode: Option<u64>,
}

impl Recap {
    pub(super) fn new(key: &str, effects: &Effects) -> Self {
        Self {
            key: key.to_owned(),
            looked_at: effects.preferences().looked.get(key).copied(),
            ..Self::default()
        }
    }

    pub(super) fn take_in(
        &mut self,
        report: &AlarmReport,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let now = effects.now;
        let is_first = !std::mem::replace(&mut self.has_had_report, true);
        let looked_at = self.looked_at.replace(now);
        let since = looked_at.unwrap_or(now - LATELY_SECONDS);
        let is_own_doing = |at: f64| {
            let away = since + CLOSING_SECONDS..broker.status.started_at - CLOSING_SECONDS;
            broker.ends_with_window() && !(is_first && away.contains(&at))
        };
        let is_news = |item: &RecapItem| {
            let matters = !item.is_routine || (looked_at.is_some() && !is_own_doing(item.at));
            matters && item.at > since && (is_first || item.at < now - LATE_SECONDS)
        };
        if items_since(since, report, now).iter().any(is_news) {
            let since = self.shown.as_ref().map_or(since, |it| it.since.min(since));
            self.show(since, looked_at.is_some(), report, effects);
        } else if let Some(shown) = &mut self.shown {
            shown.follow(report);
        }
        if is_first || effects.uptime - self.stored_at >= STORING_SECONDS {
            self.store(effects);
        }
    }

    pub(super) fn show_lately(&mut self, report: &AlarmReport, effects: &mut Effects) {
        self.show(effects.now - LATELY_SECONDS, false, report, effects);
    }

    pub(super) fn close(&mut self) {
        self.shown = None;
    }

    pub(super) fn store(&mut self, effects: &mut Effects) {
        self.stored_at = effects.uptime;
        let key = self.key.clone();
        let now = effects.now;
        effects.remember(move |preferences| _ = preferences.looked.insert(key.clone(), now));
    }

    fn show(
        &mut self,
        since: f64,
        is_since_last_look: bool,
        report: &AlarmReport,
        effects: &mut Effects,
    ) {
        self.shown = Some(ShownRecap {
            since,
            is_since_last_look,
            items: without_repeats(items_since(since, report, effects.now)),
        });
        effects.show(Pane::Problems);
    }
}

impl ShownRecap {
    /// Says how each raising has gone on. No row comes or goes, so none moves under the pointer.
    fn follow(&mut self, report: &AlarmReport) {
        let episodes = &report.alarms.episodes;
        for item in &mut self.items {
            if let Some(number) = item.episode
                && let Ok(place) = episodes.binary_search_by_key(&number, |it| it.number)
            {
                *item = RecapItem {
                    earlier: item.earlier,
                    ..RecapItem::of_episode(&episodes[place])
                };
            }
        }
    }
}

/// Those that have begun since then, or have lasted until then.
fn items_since(since: f64, report: &AlarmReport, now: f64) -> Vec<RecapItem> {
    let episodes = report.alarms.episodes.iter();
    let raised = episodes.filter(|it| *it.arrivals(now).end() > since);
    let blind = report.alarms.blind_spans.iter().filter(|span| {
        let end = span.to.unwrap_or(now);
        end > since && end - span.from >= BLIND_SECONDS
    });
    let others = report.occurrences.iter().filter(|it| it.at > since);
    let mut items = Vec::from_iter(raised.map(RecapItem::of_episode));
    items.extend(blind.map(RecapItem::of_blindness));
    items.extend(others.map(RecapItem::of_occurrence));
    items
}

fn without_repeats(mut items: Vec<RecapItem>) -> Vec<RecapItem> {
    items.sort_by(|a, b| a.severity.cmp(&b.severity).then(b.at.total_cmp(&a.at)));
    let mut kept: Vec<RecapItem> = Vec::new();
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    for item in items {
        let alike = places.entry(item.kind.clone()).or_default();
        match alike.get(MAX_REPEATS - 1) {
            Some(last) => kept[*last].earlier += 1,
            None => {
                alike.push(kept.len());
                kept.push(item);
            }
        }
    }
    kept
}

impl RecapItem {
    fn of_episode(episode: &Episode) -> Self {
        Self {
            at: episode.began_at(),
            severity: Severity::Error,
            text: format!("{}, {}.", episode.headline(), wording::length(episode)),
            earlier: 0,
            alarm: Some(episode.alarm.clone()),
            recording: episode.recording.clone(),
            topics: Vec::new(),
            kind: episode.headline(),
            is_routine: false,
            episode: Some(episode.number),
        }
    }

    fn of_blindness(span: &BlindSpan) -> Self {
        Self {
            at: span.from,
            severity: Severity::Warning,
            text: format!("{}.", wording::blindness(span)),
            earlier: 0,
            alarm: span.alarm.clone(),
            recording: None,
            topics: Vec::new(),
            kind: format!("{:?} {}", span.alarm, span.cause),
            is_routine: span.alarm.is_none() && span.is_dismissed,
            episode: None,
        }
    }

    fn of_occurrence(occurrence: &Occurrence) -> Self {
        Self {
            at: occurrence.at,
            severity: occurrence.severity,
            text: occurrence.text.clone(),
            earlier: 0,
            alarm: None,
            recording: None,
            topics: occurrence.topics.clone(),
            kind: occurrence.text.clone(),
            is_routine: occurrence.severity == Severity::Note,
            episode: None,
        }
    }
}
