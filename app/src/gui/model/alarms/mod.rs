//! A live network's alarms: those that its broker runs, and the rest, which run here.

mod asking;
mod brokers;
mod combined;
mod outages;
mod own;
mod recap;
mod sharing;
mod troubles;
pub mod wording;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use brokers::BrokersAlarms;
use combined::Combined;
pub use combined::Runner;
use mads_core::admin::Shared;
use mads_core::alarm::{AlarmStatus, Episode, Order};
use mads_core::broker::{AlarmReport, AlarmRequest, Failure};
use mads_core::health::Problem;
use mads_core::signal::{Rule, Signals};
use mads_core::source::{Identity, JoinOptions, Source};
use own::OwnAlarms;
use recap::Recap;
pub use recap::{RecapItem, ShownRecap};
use sharing::{Division, Sharing};

use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::{Effects, Outcome};
use crate::gui::model::intent::{AlarmsIntent, SessionIntent, Subject};
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::{OpenSource, Sources};

/// What a job reports, with the key of the network that it is about.
pub struct AlarmsOutcome(String, News);

enum News {
    /// Where changes are published, with the number of the request for it.
    Destination(u64, anyhow::Result<Box<(Source, JoinOptions)>>),
    /// What the broker had when the window last knew.
    LastShared(Option<Signals>),
    Shared(Result<Box<Shared>, Failure>),
    Report(Result<AlarmReport, Failure>),
}

impl Outcome for AlarmsOutcome {}

/// Where a network's alarms keep their files.
pub struct Keeping<'a> {
    pub key: &'a str,
    pub folder: &'a Path,
    pub history: PathBuf,
}

#[derive(Clone, Copy)]
pub struct AlarmsInputs<'a> {
    pub signals: &'a SignalsModel,
    pub broker: &'a BrokerModel,
    pub sources: &'a Sources,
    /// There is none until the broker has said who it is.
    pub network: Option<&'a Identity>,
}

#[derive(Default)]
pub struct AlarmsModel {
    key: String,
    /// There are none for a recording.
    own: Option<OwnAlarms>,
    brokers: BrokersAlarms,
    sharing: Sharing,
    division: Division,
    combined: Combined,
    recap: Recap,
}

/// An alarm in the list.
pub struct Listed<'a> {
    pub name: &'a str,
    pub rule: &'a Rule,
    /// There is none while that is being settled.
    pub runner: Option<Runner>,
    /// It is not one that only the broker's file has.
    pub is_editable: bool,
}

impl AlarmsModel {
    pub fn start(home: &OpenSource, keeping: Option<Keeping<'_>>, effects: &mut Effects) -> Self {
        let key = keeping.as_ref().map_or("", |it| it.key).to_owned();
        let folder = keeping.as_ref().map(|it| it.folder);
        Self {
            own: OwnAlarms::start(home, keeping.as_ref(), effects),
            brokers: BrokersAlarms::new(folder.map(crate::folders::alarm_recordings)),
            sharing: Sharing::new(effects),
            recap: Recap::new(&key, effects),
            key,
            ..Self::default()
        }
    }

    pub fn is_running(&self) -> bool {
        self.own.is_some()
    }

    /// The broker's and the window's together.
    pub fn status(&self) -> &Arc<AlarmStatus> {
        &self.combined.status
    }

    /// The oldest first.
    pub fn episodes(&self) -> &[Episode] {
        &self.status().episodes
    }

    /// What is raised, and what the alarms cannot or could not see.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = self.status().problems();
        problems.extend(troubles::past_blindness(self.status()));
        problems
    }

    /// The window's alarms, and then those that only the broker has.
    pub fn list<'a>(&'a self, signals: &'a Signals) -> impl Iterator<Item = Listed<'a>> {
        let own = signals.alarms.iter().map(|(name, rule)| Listed {
            name,
            rule,
            runner: self.division.runner_of(name),
            is_editable: true,
        });
        let others = self
            .division
            .only_brokers
            .iter()
            .map(|(name, rule)| Listed {
                name,
                rule,
                runner: Some(Runner::Broker),
                is_editable: false,
            });
        own.chain(others)
    }

    /// Whether the window runs it only until the broker says that it does.
    pub fn stands_in_for(&self, alarm: &str) -> bool {
        self.division.stand_ins.contains(alarm)
    }

    /// How many would not be watched without this window.
    pub fn count_ending_with_window(&self, signals: &Signals, broker: &BrokerModel) -> usize {
        if !self.is_running() {
            0
        } else if broker.ends_with_window() {
            self.list(signals).count()
        } else {
            self.division.own.len() - self.division.stand_ins.len() + self.division.on_their_way
        }
    }

    /// What has happened since the user last looked, until that is closed.
    pub fn recap(&self) -> Option<&ShownRecap> {
        self.recap.shown.as_ref()
    }

    /// Whether the broker has told what has happened.
    pub fn knows_the_past(&self) -> bool {
        self.brokers.report.is_some()
    }

    /// What the broker would gain from this window, and whether the user has declined that.
    pub fn offer(&self) -> Option<(&Signals, bool)> {
        Some((self.sharing.offer()?, self.sharing.is_declined))
    }

    /// Whether every desk that administers the broker has the window's signals.
    pub fn are_signals_shared(&self) -> bool {
        self.sharing.is_in_step()
    }

    /// Why changes do not reach the broker.
    pub fn sharing_fault(&self) -> Option<&str> {
        self.sharing.fault()
    }

    /// What to plot for an alarm. Signals that only the broker has are shown by their topics.
    pub fn subjects_of(&self, alarm: &str, signals: &Signals) -> Vec<Subject> {
        let of_broker = self
            .division
            .only_brokers
            .get(alarm)
            .zip(self.sharing.brokers());
        if let Some((rule, brokers)) = of_broker {
            let mut only = brokers.subset(&rule.inputs());
            only.alarms.insert(alarm.to_owned(), rule.clone());
            let topics = only.alarm_topics(&Default::default()).into_iter();
            return topics.map(|(_, topic)| Subject::Topic(topic)).collect();
        }
        let inputs = signals
            .alarms
            .get(alarm)
            .map(Rule::inputs)
            .unwrap_or_default();
        BTreeSet::from_iter(inputs)
            .into_iter()
            .map(Subject::Signal)
            .collect()
    }

    pub fn update(&mut self, intent: AlarmsIntent, broker: &BrokerModel, effects: &mut Effects) {
        match intent {
            AlarmsIntent::Acknowledge(alarm, number) => {
                self.acknowledge(alarm, number, broker, effects)
            }
            AlarmsIntent::DismissTroubles => {
                self.order(Order::DismissTroubles);
                if self.brokers.report.is_some() {
                    brokers::request(AlarmRequest::DismissTroubles, broker, effects);
                }
            }
            AlarmsIntent::OpenRecording(path) => {
                if !self.brokers.fetch_recording(&path, broker, effects) {
                    effects.request(SessionIntent::OpenRecording(path.into()));
                }
            }
            AlarmsIntent::Share(is_agreed) => self.sharing.answer(is_agreed, &self.key, effects),
            AlarmsIntent::SetWebhook(webhook) => {
                brokers::request(AlarmRequest::SetWebhook(webhook), broker, effects)
            }
            AlarmsIntent::TestWebhook => {
                brokers::request(AlarmRequest::TestWebhook, broker, effects)
            }
            AlarmsIntent::ShowRecap => {
                if let Some(report) = &self.brokers.report {
                    self.recap.show_lately(report, effects);
                }
            }
            AlarmsIntent::CloseRecap => self.recap.close(),
        }
    }

    pub fn take_in(&mut self, outcome: AlarmsOutcome, broker: &BrokerModel, effects: &mut Effects) {
        let AlarmsOutcome(key, news) = outcome;
        let (Some(own), true) = (&self.own, key == self.key) else {
            return;
        };
        match news {
            News::Destination(request, destination) => own.direct(request, destination, effects),
            News::LastShared(signals) => self.sharing.remember(signals),
            News::Shared(shared) => self.sharing.take_in(shared, effects),
            News::Report(report) => {
                if let Some(report) = self.brokers.take_in(report, broker, effects) {
                    self.recap.take_in(report, broker, effects);
                }
            }
        }
    }

    pub fn refresh(&mut self, inputs: AlarmsInputs<'_>, effects: &mut Effects) {
        let Some(own) = &mut self.own else { return };
        self.brokers.refresh(&self.key, inputs.broker, effects);
        self.sharing.refresh(&self.key, inputs, effects);
        if let Some(division) = self.sharing.new_division(inputs, effects) {
            own.keep(inputs, &division);
            self.division = division;
        }
        own.refresh(&self.key, inputs, effects);
        let twins = self
            .combined
            .refresh(own.status(), &self.brokers, &self.division, effects);
        if !twins.is_empty() {
            own.send(Order::Forget(twins));
        }
    }

    /// Notes until when the user has looked, as the session ends.
    pub fn store(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        if self.brokers.is_current() || (self.knows_the_past() && broker.ends_with_window()) {
            self.recap.store(effects);
        }
    }

    /// The number 0 is of no episode, and only has the senders that have gone forgotten.
    fn acknowledge(
        &self,
        alarm: Option<String>,
        number: u64,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let last_of = |runner| self.combined.last_waiting(runner, alarm.as_deref(), number);
        let of_broker = last_of(Runner::Broker);
        self.order(Order::Acknowledge(
            alarm.clone(),
            last_of(Runner::Window).unwrap_or(0),
        ));
        if of_broker.is_some() || self.brokers.is_current() {
            let number = of_broker.unwrap_or(0);
            brokers::request(AlarmRequest::Acknowledge { alarm, number }, broker, effects);
        }
    }

    fn order(&self, order: Order) {
        if let Some(own) = &self.own {
            own.send(order);
        }
    }
}
