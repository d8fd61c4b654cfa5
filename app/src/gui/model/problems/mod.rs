//! All that is wrong with the network, less what the user has silenced; and the doctor's checks.

use std::collections::BTreeSet;
use std::sync::Arc;

use mads_core::health::{Check, Examination, Problem, problem_of_queue, problems_of_run};
use mads_core::settings::{Draft, Severity};
use mads_core::text::excerpt;

use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;
use crate::gui::model::intent::{Pane, ProblemsIntent};
use crate::gui::model::sources::{OpenSource, Sources, queues_unknown};

const LISTING_SECONDS: f64 = 0.2;

pub enum ProblemsOutcome {
    Examined(Vec<Check>),
}

impl Outcome for ProblemsOutcome {}

pub struct ProblemsModel {
    of_broker: Arc<[Problem]>,
    of_exchanges: Vec<Problem>,
    /// When those were worked out, and of how many sources.
    listed_at: f64,
    source_count: usize,
    /// Why the queues of an exchange are not checked.
    pub hidden_queues: Option<String>,
    /// For a broker that cannot be observed: the revisions of the settings and of the live topics
    /// that `of_broker` is of.
    made_from: Option<(u64, u64)>,
    silenced: BTreeSet<String>,
    /// What the silenced problems are remembered under, if they are.
    network: Option<String>,
    /// The keys of the losses that the user has been told of.
    announced: BTreeSet<String>,
    /// The options from the command line, which apply to every examination.
    usual: Examination,
    pub is_examining: bool,
    /// What was found last, and when.
    pub checks: Option<(f64, Vec<Check>)>,
}

impl ProblemsModel {
    pub fn new(usual: Examination) -> Self {
        Self {
            of_broker: Arc::default(),
            of_exchanges: Vec::new(),
            listed_at: 0.0,
            source_count: 0,
            hidden_queues: None,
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
        self.all()
            .filter(|it| it.severity != Severity::Note && !self.is_silenced(it))
    }

    /// The worst first, silenced ones too.
    pub fn all(&self) -> impl Iterator<Item = &Problem> {
        let mut all = Vec::from_iter(self.of_broker.iter().chain(&self.of_exchanges));
        all.sort_by_key(|it| it.severity);
        all.into_iter()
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
        self.check_exchanges(sources, effects);
        let made_from = Some((draft.revision(), sources.live_topics.revision));
        if broker.rights.observe && !Arc::ptr_eq(&self.of_broker, &broker.status.problems) {
            (self.of_broker, self.made_from) = (broker.status.problems.clone(), None);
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
            self.of_broker = problems.into();
        }
    }

    /// A run is held up by what does not arrive, so this goes by the clock.
    fn check_exchanges(&mut self, sources: &Sources, effects: &mut Effects) {
        if sources
            .iter()
            .any(|it| it.bound().is_some() && !it.has_ended())
        {
            effects.context.request_repaint_after_secs(1.0);
        }
        let count = sources.iter().len();
        if std::mem::replace(&mut self.source_count, count) == count
            && effects.uptime - self.listed_at < LISTING_SECONDS
        {
            return;
        }
        let earlier = std::mem::take(&mut self.of_exchanges);
        (self.listed_at, self.hidden_queues) = (effects.uptime, None);
        let mut queues = BTreeSet::new();
        for (source, tracker) in sources
            .iter()
            .filter_map(|it| Some((it, sources.simulations(it)?)))
        {
            let (name, now) = sources
                .run_of(source)
                .map_or((source.name(), sources.now), |it| {
                    (it.name().to_owned(), it.now)
                });
            let found = problems_of_run(tracker, &name, now);
            let is_news = |it: &&Problem| {
                source.is_live() && it.code == "run-failed" && !earlier.contains(it)
            };
            effects.alerts.extend(
                found
                    .iter()
                    .filter(is_news)
                    .map(|it| excerpt(&it.message, 200)),
            );
            self.of_exchanges.extend(found);
            match source.survey().zip(source.bound()) {
                Some((Ok(topology), bound)) => {
                    let bound = topology.queues_of(&bound.exchange.name).unwrap_or_default();
                    let unseen = bound
                        .into_iter()
                        .filter(|(queue, _)| queues.insert(&queue.name));
                    self.of_exchanges
                        .extend(unseen.filter_map(|(queue, _)| problem_of_queue(queue)));
                }
                Some((Err(cause), _)) => self.hidden_queues = Some(queues_unknown(Some(cause))),
                None => {}
            }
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

    pub fn is_silenced(&self, problem: &Problem) -> bool {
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
