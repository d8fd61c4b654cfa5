//! All that is wrong with the network, less what the user has silenced; and the doctor's checks.

mod agents;
mod exchanges;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub use agents::word_for;
use exchanges::ExchangeProblems;
use mads_core::Severity;
use mads_core::alarm::AlarmStatus;
use mads_core::health::{AgentKey, AgentStatus, Check, Examination, Problem};

use crate::gui::model::alarms::AlarmsModel;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::{Effects, Outcome};
use crate::gui::model::intent::{Pane, ProblemsIntent};
use crate::gui::model::settings::SettingsModel;
use crate::gui::model::sources::{OpenSource, Sources};

/// A run is held up by what does not arrive, so the list is also made anew by the clock.
const LISTING_SECONDS: f64 = 0.2;

pub enum ProblemsOutcome {
    Examined(Vec<Check>),
}

impl Outcome for ProblemsOutcome {}

/// The models that know of something wrong.
#[derive(Clone, Copy)]
pub struct ProblemsInputs<'a> {
    pub alarms: &'a AlarmsModel,
    pub broker: &'a BrokerModel,
    pub settings: &'a SettingsModel,
    pub sources: &'a Sources,
}

/// Changes whenever the list would.
#[derive(Clone, Copy, Default, PartialEq)]
struct Revision {
    draft: u64,
    rejected_entries: usize,
    live_topics: u64,
    sources: usize,
    is_observed: bool,
}

#[derive(Default)]
pub struct ProblemsModel {
    /// The errors and warnings that are not silenced, the worst first. The toolbar counts these.
    pub open: Vec<Problem>,
    by_agent: HashMap<String, Vec<usize>>,
    pub notes: Vec<Problem>,
    pub silenced_problems: Vec<Problem>,
    /// What those were made from, and when.
    of_broker: Arc<[Problem]>,
    of_exchanges: ExchangeProblems,
    alarm_status: Arc<AlarmStatus>,
    revision: Option<Revision>,
    listed_at: f64,
    /// The keys of the silenced problems.
    silenced: BTreeSet<String>,
    /// What the silenced problems are remembered under, if they are.
    network: Option<String>,
    /// The agents whose losses the user has been told of.
    announced: BTreeSet<AgentKey>,
    /// The options from the command line, which apply to every examination.
    usual: Examination,
    pub is_examining: bool,
    /// What was found last, and when.
    pub checks: Option<(f64, Vec<Check>)>,
}

impl ProblemsModel {
    pub fn new(usual: Examination) -> Self {
        Self {
            usual,
            ..Self::default()
        }
    }

    /// `network` is a settings file or an address.
    pub fn restore(&mut self, network: String, effects: &Effects) {
        self.silenced = effects
            .preferences()
            .silenced
            .get(&network)
            .cloned()
            .unwrap_or_default();
        self.network = Some(network);
        self.revision = None;
    }

    /// Why the queues of an exchange are not checked.
    pub fn hidden_queues(&self) -> Option<&str> {
        self.of_exchanges.hidden_queues.as_deref()
    }

    pub fn update(
        &mut self,
        intent: ProblemsIntent,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        match intent {
            ProblemsIntent::Examine => self.examine(broker, sources, effects),
            ProblemsIntent::Silence(key, is_silenced) => {
                let change = move |keys: &mut BTreeSet<String>| {
                    if is_silenced {
                        keys.insert(key.clone())
                    } else {
                        keys.remove(&key)
                    }
                };
                change(&mut self.silenced);
                self.revision = None;
                if let Some(network) = self.network.clone() {
                    effects.remember(move |preferences| {
                        _ = change(preferences.silenced.entry(network.clone()).or_default())
                    });
                }
            }
        }
    }

    pub fn take_in(
        &mut self,
        ProblemsOutcome::Examined(checks): ProblemsOutcome,
        effects: &Effects,
    ) {
        self.is_examining = false;
        self.checks = Some((effects.now, checks));
    }

    pub fn refresh(&mut self, inputs: ProblemsInputs<'_>, effects: &mut Effects) {
        let ProblemsInputs {
            alarms,
            broker,
            settings,
            sources,
        } = inputs;
        if sources
            .iter()
            .any(|it| it.bound().is_some() && !it.has_ended())
        {
            effects.context.request_repaint_after_secs(1.0);
        }
        let revision = Some(Revision {
            draft: settings.draft.revision(),
            rejected_entries: settings.rejected.len(),
            live_topics: sources.live_topics.revision,
            sources: sources.iter().len(),
            is_observed: broker.rights.observe,
        });
        let is_due =
            self.revision != revision || effects.uptime - self.listed_at >= LISTING_SECONDS;
        let has_broker_news = !Arc::ptr_eq(&self.of_broker, &broker.status.problems);
        if !is_due && !has_broker_news && Arc::ptr_eq(&self.alarm_status, alarms.status()) {
            return;
        }
        if is_due {
            self.of_exchanges.check(sources, effects);
            self.listed_at = effects.uptime;
        }
        self.revision = revision;
        self.of_broker = broker.status.problems.clone();
        self.alarm_status = alarms.status().clone();

        let mut all = alarms.problems();
        all.extend(problems_of_network(broker, settings));
        all.extend(self.of_exchanges.problems.iter().cloned());
        self.sort(all);
        if has_broker_news {
            self.announce_losses(broker, effects);
        }
    }

    fn sort(&mut self, mut all: Vec<Problem>) {
        all.sort_by_key(|it| it.severity);
        self.silenced_problems = all
            .extract_if(.., |it| self.silenced.contains(&it.key()))
            .collect();
        self.notes = all.split_off(all.partition_point(|it| it.severity != Severity::Note));
        self.by_agent = agents::index(&all);
        self.open = all;
    }

    /// One that was lost before this window looked is in the list, and is no news.
    fn announce_losses(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        let is_lost = |it: &&AgentStatus| {
            let is_recent = it.lost_at.is_some_and(|at| at >= broker.watched_since);
            (is_recent || it.recent_crashes > 0) && self.of_agent(it).next().is_some()
        };
        let lost = Vec::from_iter(broker.status.agents.iter().filter(is_lost));
        let news = lost.iter().filter(|it| !self.announced.contains(&it.key()));
        match Vec::from_iter(news)[..] {
            [] => {}
            [only] => effects
                .alerts
                .extend(self.of_agent(only).next().map(|it| it.message.clone())),
            ref several => {
                let names = mads_core::text::list(several.iter().map(|it| &it.name), 5);
                effects
                    .alerts
                    .push(format!("These agents are lost: {names}."));
            }
        }
        self.announced = lost.into_iter().map(AgentStatus::key).collect();
    }

    fn examine(&mut self, broker: &BrokerModel, sources: &Sources, effects: &mut Effects) {
        effects.show(Pane::Problems);
        if std::mem::replace(&mut self.is_examining, true) {
            return;
        }
        let mut examination = self.usual.clone();
        if let Some(file) = broker.file() {
            examination.prefix = file.prefix();
            examination.settings_path = Some(file.path.clone());
            examination.listen_for_rooms &= !broker.is_demo;
            examination.keys = broker.client_keys();
        } else if let Some(bound) = sources.first().and_then(OpenSource::bound) {
            examination.exchange = Some(bound.exchange.clone());
        } else if let Some(attached) = sources.first().and_then(OpenSource::attached) {
            examination.address = Some(attached.address.clone());
            examination.keys = attached
                .saved
                .keys
                .clone()
                .map(|it| (it.folder(), it.own, it.broker));
        }
        effects.spawn(move |outbox, _| outbox.send(ProblemsOutcome::Examined(examination.run())));
    }
}

/// The draft's findings count while there are edits, and when the broker does not report its own.
/// What the edits mend stays wrong until they are saved.
fn problems_of_network(broker: &BrokerModel, settings: &SettingsModel) -> Vec<Problem> {
    let draft = &settings.draft;
    let mut problems = Vec::new();
    if broker.rights.observe {
        problems.extend_from_slice(&broker.status.problems);
        // The window lists those together with its own alarms.
        problems.retain(|it| !AlarmStatus::CODES.contains(&it.code.as_str()));
    }
    if draft.is_unsaved() || (!broker.rights.observe && broker.status.served.is_some()) {
        let of_draft = Vec::from_iter(draft.findings().iter().map(Problem::from));
        let messages: BTreeSet<&String> = of_draft.iter().map(|it| &it.message).collect();
        problems.retain(|it| !it.is_in_file() || !messages.contains(&it.message));
        for served in problems.iter_mut().filter(|it| it.is_in_file()) {
            served.evidence =
                "It is in the saved file, and not in your edits. Save them.".to_owned();
            served.remedy = None;
        }
        problems.extend(of_draft);
    }
    if let Ok(parsed) = draft.settings() {
        let rejected = settings.rejected.iter();
        problems.extend(rejected.map(|it| Problem::from(&it.finding(parsed))));
    }
    problems
}
