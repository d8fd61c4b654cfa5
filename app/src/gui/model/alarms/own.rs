//! The alarms that run in this window.

use std::collections::BTreeSet;
use std::sync::Arc;

use mads_core::alarm::{AlarmService, AlarmStatus, Order};
use mads_core::settings::Endpoint;
use mads_core::signal::{Outages, SourceId};
use mads_core::source::{JoinOptions, Source};
use mads_core::topic::Topic;
use mads_core::wire::Format;

use super::sharing::Division;
use super::{AlarmsInputs, AlarmsOutcome, Keeping, News, outages};
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::sources::{OpenSource, Sources};

pub(super) struct OwnAlarms {
    service: AlarmService,
    home: SourceId,
    /// The topics that the alarms read.
    topics: BTreeSet<(SourceId, Topic)>,
    publishes: bool,
    outages: Outages,
    listening: Vec<Heard>,
    /// Where changes are published, if any are: the window's own address, and whether that is
    /// encrypted.
    announcing: Option<(Option<Endpoint>, bool)>,
    requests: u64,
}

/// A source that is read.
#[derive(PartialEq)]
struct Heard {
    id: SourceId,
    opened_at: f64,
    format: Option<Format>,
}

impl OwnAlarms {
    /// There are none for a recording.
    pub(super) fn start(
        home: &OpenSource,
        keeping: Option<&Keeping<'_>>,
        effects: &mut Effects,
    ) -> Option<Self> {
        if !home.is_live() {
            return None;
        }
        let started = match keeping {
            Some(keeping) => AlarmService::start(
                home.id.clone(),
                crate::folders::alarm_recordings(keeping.folder),
                Some(keeping.history.clone()),
                effects.waker(),
            ),
            None => AlarmService::start_temporary(home.id.clone(), effects.waker()),
        };
        let service = started
            .inspect_err(|error| {
                effects.notify(Tone::Error, format!("No alarm is watched: {error}."))
            })
            .ok()?;
        Some(Self {
            service,
            home: home.id.clone(),
            topics: BTreeSet::new(),
            publishes: false,
            outages: Outages::new(),
            listening: Vec::new(),
            announcing: None,
            requests: 0,
        })
    }

    pub(super) fn status(&self) -> Arc<AlarmStatus> {
        self.service.status()
    }

    pub(super) fn send(&self, order: Order) {
        self.service.send(order);
    }

    /// Runs the window's share from now on.
    pub(super) fn keep(&mut self, inputs: AlarmsInputs<'_>, division: &Division) {
        let mut signals = inputs.signals.signals().clone();
        signals.alarms.retain(|name, _| division.own.contains(name));
        self.topics = signals.alarm_topics(&self.home);
        let mut alarms = signals.alarms.iter();
        self.publishes =
            alarms.any(|(name, rule)| rule.publish.is_some() && !division.stand_ins.contains(name));
        self.send(Order::StandIn(division.stand_ins.clone()));
        self.send(Order::Keep(signals));
    }

    pub(super) fn refresh(&mut self, key: &str, inputs: AlarmsInputs<'_>, effects: &mut Effects) {
        let AlarmsInputs {
            broker, sources, ..
        } = inputs;
        self.listen(sources);
        let outages = outages::outages(&self.topics, sources, &broker.status.state);
        if outages != self.outages {
            self.outages = outages.clone();
            self.send(Order::Outages(outages));
        }
        if let Some(home) = sources.first() {
            self.announce(key, home, broker, effects);
        }
    }

    pub(super) fn direct(
        &self,
        request: u64,
        destination: anyhow::Result<Box<(Source, JoinOptions)>>,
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
        let listening = Vec::from_iter(needed.iter().map(|it| Heard {
            id: it.id.clone(),
            opened_at: it.opened_at,
            format: it.format,
        }));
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
        key: &str,
        home: &OpenSource,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let address = match &broker.status.bound {
            Some(bound) if home.is_own() => Some(bound.settings.clone()),
            _ => None,
        };
        let publishes = self.publishes && (address.is_some() || !home.is_own());
        let wanted = publishes.then(|| (address, broker.is_encrypted()));
        if std::mem::replace(&mut self.announcing, wanted) == self.announcing {
            return;
        }
        self.requests += 1;
        if publishes {
            let key = key.to_owned();
            let request = self.requests;
            let destination = broker.destination_on(home);
            effects.spawn(move |outbox, _| {
                let news = News::Destination(request, destination().map(Box::new));
                outbox.send(AlarmsOutcome(key, news));
            });
        }
    }
}
