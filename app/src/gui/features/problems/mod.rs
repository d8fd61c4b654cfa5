//! All that is wrong with the network, less what the user has silenced; and the doctor's checks.

mod view;

use std::collections::BTreeSet;
use std::sync::Arc;

use mads_core::health::{Check, Examination, Problem};
use mads_core::settings::{Draft, Severity};
pub use view::{problems_button_ui, problems_ui, verdict_tone};

use crate::gui::effects::Effects;
use crate::gui::features::broker::BrokerModel;
use crate::gui::features::sources::{OpenSource, Sources};
use crate::gui::shell::Pane;

#[derive(Clone, Debug, PartialEq)]
pub enum ProblemsIntent {
    Examine,
    /// Leaves the problem with this key out of the list and the count, or takes it back in.
    Silence(String, bool),
}

pub enum ProblemsOutcome {
    Examined(Vec<Check>),
}

pub struct ProblemsModel {
    /// The worst first, silenced ones too.
    all: Arc<[Problem]>,
    /// For a broker that cannot be observed: the revisions of the settings and of the live topics that `all` is of.
    made_from: Option<(u64, u64)>,
    silenced: BTreeSet<String>,
    /// What the silenced problems are remembered under, if they are.
    network: Option<String>,
    /// The keys of the losses that the user has been told of.
    announced: BTreeSet<String>,
    /// The options from the command line, which apply to every examination.
    usual: Examination,
    is_examining: bool,
    /// What was found last, and when.
    checks: Option<(f64, Vec<Check>)>,
}

impl ProblemsModel {
    pub fn new(usual: Examination) -> Self {
        Self {
            all: Arc::default(),
            made_from: None,
            silenced: BTreeSet::new(),
            network: None,
            announced: BTreeSet::new(),
            usual,
            is_examining: false,
            checks: None,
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
    }

    /// The errors and warnings that are not silenced.
    pub fn open(&self) -> impl Iterator<Item = &Problem> {
        self.all
            .iter()
            .filter(|it| it.severity != Severity::Note && !self.is_silenced(it))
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

    /// Of a broker that cannot be observed, only the file can be judged.
    pub fn refresh(
        &mut self,
        broker: &BrokerModel,
        draft: &Draft,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let made_from = Some((draft.revision(), sources.live_topics.revision));
        if broker.rights.observe && !Arc::ptr_eq(&self.all, &broker.status.problems) {
            (self.all, self.made_from) = (broker.status.problems.clone(), None);
            self.announce_losses(broker, effects);
        } else if !broker.rights.observe
            && std::mem::replace(&mut self.made_from, made_from) != made_from
        {
            let findings = draft
                .findings()
                .iter()
                .filter(|_| broker.status.served.is_some());
            let mut problems = Vec::from_iter(findings.map(Problem::from));
            problems.sort_by_key(|it| it.severity);
            self.all = problems.into();
        }
    }

    /// One that was lost before this window looked is in the list, and is no news.
    fn announce_losses(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        let losses = Vec::from_iter(self.open().filter(|it| it.code == "agent-lost"));
        let is_recent = |problem: &Problem| {
            let agents = broker
                .status
                .agents
                .iter()
                .filter(|it| problem.agent.as_ref() == Some(&it.name));
            agents
                .filter_map(|it| it.last_seen)
                .any(|at| at >= broker.watched_since)
        };
        let news = losses
            .iter()
            .filter(|it| !self.announced.contains(&it.key()) && is_recent(it));
        match Vec::from_iter(news)[..] {
            [] => {}
            [only] => effects.alerts.push(only.message.clone()),
            ref several => {
                let names =
                    mads_core::text::list(several.iter().filter_map(|it| it.agent.as_ref()), 5);
                effects
                    .alerts
                    .push(format!("These agents are lost: {names}."));
            }
        }
        self.announced = losses.into_iter().map(Problem::key).collect();
    }

    fn is_silenced(&self, problem: &Problem) -> bool {
        !self.silenced.is_empty() && self.silenced.contains(&problem.key())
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
            examination.keys = file.client_keys();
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
