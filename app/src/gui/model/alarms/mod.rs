//! Runs the alarms on a live network, and keeps what they have raised until it is acknowledged.

mod outages;
mod troubles;
pub mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use mads_core::Severity;
use mads_core::alarm::{AlarmService, AlarmStatus, Episode, Order};
use mads_core::health::{Problem, Remedy};
use mads_core::settings::Endpoint;
use mads_core::signal::{Outages, Signals, SourceId};
use mads_core::source::{JoinOptions, Source};
use mads_core::text::{self, counted, excerpt};
use mads_core::topic::Topic;
use mads_core::wire::Format;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;
use crate::gui::model::intent::AlarmsIntent;
use crate::gui::model::network::ALARMS_FILE;
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::{OpenSource, Sources};

/// Where changes are published, with the number of the request for it.
pub struct AlarmsOutcome(u64, anyhow::Result<Box<(Source, JoinOptions)>>);

impl Outcome for AlarmsOutcome {}

#[derive(Default)]
pub struct AlarmsModel {
    /// There is none for a recording.
    service: Option<AlarmService>,
    pub status: Arc<AlarmStatus>,
    /// The revision of the signals that it runs.
    kept: Option<u64>,
    /// The topics that the alarms read.
    topics: BTreeSet<(SourceId, Topic)>,
    outages: Outages,
    /// The sources that it reads, with when each was opened.
    listening: Vec<(SourceId, f64, Option<Format>)>,
    /// Where changes are published, if any are: the window's own address, and whether that is
    /// encrypted.
    announcing: Option<(Option<Endpoint>, bool)>,
    requests: u64,
    /// The number of the last episode that has been looked at for a notification.
    alerted: u64,
}

/// An alarm that is raised, or has been since somebody last acknowledged it.
pub struct OpenAlarm<'a> {
    pub latest: &'a Episode,
    pub unacknowledged: usize,
}

impl OpenAlarm<'_> {
    pub fn problem(&self, now: f64) -> Problem {
        let latest = self.latest;
        let mut message = format!(
            "Alarm {}: {}, at {}, {}.",
            latest.title(),
            excerpt(&latest.cause, 200),
            wording::moment(latest, now),
            wording::length(latest)
        );
        if self.unacknowledged > 1 {
            let earlier = counted(self.unacknowledged - 1, "other raising");
            message += &format!(" {earlier} came before it.");
        }
        let severity = match self.unacknowledged {
            0 => Severity::Warning,
            _ => Severity::Error,
        };
        Problem::new("alarm", severity, message, "")
            .with(Remedy::Acknowledge(latest.alarm.clone(), latest.number))
    }
}

impl AlarmsModel {
    /// `folder` is where the window keeps the files of that network.
    pub fn start(home: &OpenSource, folder: Option<&Path>, effects: &mut Effects) -> Self {
        let start = || match folder {
            Some(folder) => AlarmService::start(
                home.id.clone(),
                crate::folders::alarm_recordings(folder),
                Some(folder.join(ALARMS_FILE)),
                effects.waker(),
            ),
            None => AlarmService::start_temporary(home.id.clone(), effects.waker()),
        };
        let started = home.is_live().then(start).transpose();
        let service = started
            .inspect_err(|error| {
                effects.notify(Tone::Error, format!("No alarm is watched: {error}."))
            })
            .ok()
            .flatten();
        Self {
            service,
            ..Self::default()
        }
    }

    pub fn is_running(&self) -> bool {
        self.service.is_some()
    }

    /// The oldest first.
    pub fn episodes(&self) -> &[Episode] {
        &self.status.episodes
    }

    /// The latest first.
    pub fn open(&self) -> Vec<OpenAlarm<'_>> {
        let mut by_name: BTreeMap<(&str, &str), OpenAlarm<'_>> = BTreeMap::new();
        for episode in self
            .episodes()
            .iter()
            .rev()
            .filter(|it| !it.is_acknowledged || it.cleared_at.is_none())
        {
            by_name
                .entry((&episode.alarm, &episode.sender))
                .or_insert(OpenAlarm {
                    latest: episode,
                    unacknowledged: 0,
                })
                .unacknowledged += usize::from(!episode.is_acknowledged);
        }
        let mut open = Vec::from_iter(by_name.into_values());
        open.sort_by_key(|it| std::cmp::Reverse(it.latest.number));
        open
    }

    /// The open alarms, and then what the alarms cannot or could not see.
    pub fn problems(&self, now: f64) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.open().iter().map(|it| it.problem(now)));
        problems.extend(troubles::of(&self.status));
        problems
    }

    pub fn update(&mut self, intent: AlarmsIntent) {
        self.send(match intent {
            AlarmsIntent::Acknowledge(alarm, number) => Order::Acknowledge(alarm, number),
            AlarmsIntent::DismissTroubles => Order::DismissTroubles,
        });
    }

    pub fn take_in(
        &mut self,
        AlarmsOutcome(request, destination): AlarmsOutcome,
        effects: &mut Effects,
    ) {
        match destination {
            _ if request != self.requests => {}
            Ok(destination) => self.send(Order::Announce(destination)),
            Err(error) => effects.notify(
                Tone::Warning,
                format!("Alarms are not published: {error:#}."),
            ),
        }
    }

    pub fn refresh(
        &mut self,
        model: &SignalsModel,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let (Some(service), Some(home)) = (&self.service, sources.first()) else {
            return;
        };
        let status = service.status();
        let signals = model.signals();
        if !Arc::ptr_eq(&std::mem::replace(&mut self.status, status), &self.status) {
            self.alert(effects);
        }
        if std::mem::replace(&mut self.kept, model.revision()) != self.kept {
            self.topics = signals.alarm_topics(&home.id);
            self.send(Order::Keep(signals.clone()));
        }
        self.listen(sources);
        let outages = outages::outages(&self.topics, sources, &broker.status.state);
        if outages != self.outages {
            self.outages = outages.clone();
            self.send(Order::Outages(outages));
        }
        self.announce(signals, home, broker, effects);
    }

    fn send(&self, order: Order) {
        if let Some(service) = &self.service {
            service.send(order);
        }
    }

    /// An alarm that waits to be acknowledged is no news when it is raised again.
    fn alert(&mut self, effects: &mut Effects) {
        let episodes = &self.status.episodes;
        let restored = self.status.restored;
        let (known, new) = episodes
            .split_at(episodes.partition_point(|it| it.number <= self.alerted.max(restored)));
        let is_waiting = |new: &Episode| {
            known
                .iter()
                .any(|it| it.number > restored && !it.is_acknowledged && it.title() == new.title())
        };
        let news = BTreeMap::from_iter(
            new.iter()
                .filter(|it| !is_waiting(it))
                .map(|it| (it.title(), &it.cause)),
        );
        match news.first_key_value() {
            Some((name, cause)) if news.len() == 1 => effects
                .alerts
                .push(format!("Alarm {name}: {}", excerpt(cause, 120))),
            Some(_) => effects.alerts.push(format!(
                "These alarms are raised: {}.",
                text::list(news.keys(), 5)
            )),
            None => {}
        }
        self.alerted = episodes.last().map_or(0, |it| it.number);
    }

    /// With no alarm, no message is copied.
    fn listen(&mut self, sources: &Sources) {
        let is_needed = |(place, source): &(usize, &OpenSource)| {
            source.is_live()
                && self
                    .topics
                    .iter()
                    .any(|(id, _)| *place == 0 || *id == source.id)
        };
        let needed = Vec::from_iter(
            sources
                .iter()
                .enumerate()
                .filter(is_needed)
                .map(|(_, it)| it),
        );
        let listening = Vec::from_iter(
            needed
                .iter()
                .map(|it| (it.id.clone(), it.opened_at, it.format)),
        );
        if listening != self.listening {
            self.listening = listening;
            self.send(Order::Listen(
                needed
                    .iter()
                    .map(|it| (it.id.clone(), it.inlet.branch(), it.format))
                    .collect(),
            ));
        }
    }

    fn announce(
        &mut self,
        signals: &Signals,
        home: &OpenSource,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let address = match &broker.status.bound {
            Some(bound) if home.is_own() => Some(bound.settings.clone()),
            _ => None,
        };
        let publishes = signals.alarms.values().any(|it| it.publish.is_some())
            && (address.is_some() || !home.is_own());
        let wanted = publishes.then(|| (address, broker.is_encrypted()));
        if std::mem::replace(&mut self.announcing, wanted) == self.announcing {
            return;
        }
        self.requests += 1;
        if publishes {
            let request = self.requests;
            let destination = broker.destination_on(home);
            effects.spawn(move |outbox, _| {
                outbox.send(AlarmsOutcome(request, destination().map(Box::new)))
            });
        }
    }
}
