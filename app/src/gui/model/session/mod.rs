//! What is on show: the models, from when a network or a recording is opened
//! until it is left.

mod databases;
mod handover;
mod installed;
mod keeping;
mod memory;
mod opening;
mod panes;
mod passwords;
mod phase;
mod start;

pub use databases::Reached;
pub use opening::Risks;
pub use phase::{Phase, Sessions};

use crate::awake::Need;
use crate::demo;
use crate::folders::NAME;
use crate::gui::model::alarms::{AlarmsInputs, AlarmsModel};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::controls::ControlsModel;
use crate::gui::model::effects::{Effects, Envelope, Outbox};
use crate::gui::model::intent::Intent;
use crate::gui::model::message::MessageModel;
use crate::gui::model::network::NetworkModel;
use crate::gui::model::notes;
use crate::gui::model::plan::PlanModel;
use crate::gui::model::plots::{PlotsInputs, PlotsModel};
use crate::gui::model::problems::{ProblemsInputs, ProblemsModel};
use crate::gui::model::publish::PublishModel;
use crate::gui::model::recording::Recorders;
use crate::gui::model::runs::Runs;
use crate::gui::model::security::SecurityModel;
use crate::gui::model::settings::SettingsModel;
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::Sources;
use crate::gui::model::trials::TrialsModel;

pub struct Session {
    /// The settings file, the source or the demo.
    name: String,
    demo: Option<(demo::Agents, tempfile::TempDir)>,
    /// The window's broker has another state folder than the one with the network's files.
    has_state_elsewhere: bool,
    pub alarms: AlarmsModel,
    pub broker: BrokerModel,
    controls: ControlsModel,
    pub message: MessageModel,
    network: NetworkModel,
    pub plan: PlanModel,
    pub plots: PlotsModel,
    pub problems: ProblemsModel,
    pub publish: PublishModel,
    pub recorders: Recorders,
    pub runs: Runs,
    pub security: SecurityModel,
    pub settings: SettingsModel,
    pub signals: SignalsModel,
    pub sources: Sources,
    pub trials: TrialsModel,
}

impl Session {
    /// For the window's title bar.
    pub fn title(&self) -> String {
        let edited = if self.settings.draft.is_unsaved() {
            " (edited)"
        } else {
            ""
        };
        format!("{NAME} – {}{edited}", self.name)
    }

    pub fn runs_a_broker(&self) -> bool {
        self.broker.ends_with_window() && self.broker.status.state.is_up()
    }

    /// How many alarms would not be watched without this window.
    pub fn watched_alarms(&self) -> usize {
        self.alarms
            .count_ending_with_window(self.signals.signals(), &self.broker)
    }

    /// Whether the first source's messages of that time are at hand, here or in a journal.
    pub fn has_plots_of(&self, time: f64) -> bool {
        /// A broker starts a little before the first message comes.
        const LEAD_SECONDS: f64 = 30.0;
        /// How well another computer's clock is known.
        const CLOCK_ERROR_SECONDS: f64 = 0.05;
        let Some(home) = self.sources.first() else {
            return false;
        };
        let history = &self.sources.history;
        let heard_since = history.source(&home.id).and_then(|it| it.first_at());
        let journal = history.journal(&home.id);
        let kept_since = journal.and_then(|it| Some(it.status.since()? + it.clock_offset));
        heard_since.is_some_and(|since| since <= time + CLOCK_ERROR_SECONDS)
            || kept_since.is_some_and(|since| since <= time + LEAD_SECONDS)
    }

    pub fn need_to_stay_awake(&self) -> Option<Need> {
        let awaits_runs = self.sources.iter().any(|source| {
            let choices = self.runs.choices(&source.id);
            choices.is_some_and(|it| it.keeps_in.is_some())
        });
        let serves_agents = self.runs_a_broker() && self.broker.status.connected_agents() > 0;
        // The demo's agents are simulated, and sleep with the computer.
        if serves_agents && self.demo.is_none() {
            Some(Need::Agents)
        } else if awaits_runs || self.recorders.iter().next().is_some() {
            Some(Need::Recording)
        } else if self.watched_alarms() > 0 {
            Some(Need::Alarms)
        } else {
            None
        }
    }

    pub fn plots_inputs(&self) -> PlotsInputs<'_> {
        PlotsInputs {
            model: &self.plots,
            broker: &self.broker,
            controls: &self.controls,
            trials: &self.trials,
            sources: &self.sources,
            signals: self.signals.signals(),
            episodes: self.alarms.episodes(),
        }
    }

    fn update(&mut self, intent: Intent, effects: &mut Effects) {
        let Self {
            broker, sources, ..
        } = self;
        match intent {
            Intent::Alarms(intent) => self.alarms.update(intent, broker, effects),
            Intent::Broker(intent) => broker.update(intent, effects),
            Intent::Controls(intent) => {
                let reach = self.plots.reach(broker, sources);
                self.controls.update(intent, reach, effects);
            }
            Intent::Message(intent) => self.message.update(intent, effects),
            Intent::Network(intent) => {
                let step = self.network.update(intent);
                self.follow_network(step, effects);
            }
            Intent::Notes(intent) => notes::update(intent, broker, sources, effects),
            Intent::Plan(intent) => self.plan.update(intent, broker, effects),
            Intent::Plots(intent) => self.plots.update(
                intent,
                sources,
                self.signals.signals(),
                self.message.selected(),
                effects,
            ),
            Intent::Problems(intent) => self.problems.update(intent, broker, sources, effects),
            Intent::Publish(intent) => self.publish.update(intent, broker, sources, effects),
            Intent::Recording(intent) => self.recorders.update(intent, broker, sources, effects),
            Intent::Runs(intent) => self.runs.update(intent, sources, effects),
            Intent::Security(intent) => self.security.update(intent, broker, sources, effects),
            Intent::Settings(intent) => self.settings.update(intent, broker, effects),
            Intent::Signals(intent) => self.signals.update(intent, effects),
            Intent::Sources(intent) => sources.update(intent, effects),
            Intent::Trials(intent) => self.trials.update(intent, sources, effects),
            Intent::Shell(_) | Intent::Files(_) | Intent::Report(_) | Intent::Session(_) => {}
        }
    }

    /// Gives an outcome to the model whose `take_in` has its type.
    fn take_in(&mut self, mut envelope: Envelope, effects: &mut Effects) {
        if let Some(outcome) = envelope.take() {
            self.alarms.take_in(outcome, &self.broker, effects);
        } else if let Some(outcome) = envelope.take() {
            self.broker.take_in(outcome, effects);
        } else if let Some(outcome) = envelope.take() {
            self.message.take_in(outcome, effects);
        } else if let Some(outcome) = envelope.take() {
            let step = self.network.take_in(outcome, effects);
            self.follow_network(step, effects);
        } else if let Some(outcome) = envelope.take() {
            self.plan.take_in(outcome);
        } else if let Some(outcome) = envelope.take() {
            self.plots.take_in(outcome, &self.sources, effects);
        } else if let Some(outcome) = envelope.take() {
            self.problems.take_in(outcome, effects);
        } else if let Some(outcome) = envelope.take() {
            self.publish.take_in(outcome, &self.broker, effects);
        } else if let Some(outcome) = envelope.take() {
            self.recorders.take_in(outcome, &self.sources, effects);
        } else if let Some(outcome) = envelope.take() {
            self.runs.take_in(outcome);
        } else if let Some(outcome) = envelope.take() {
            self.security.take_in(outcome, &self.broker, effects);
        } else if let Some(outcome) = envelope.take() {
            self.settings.take_in(outcome, &self.broker, effects);
        } else if let Some(outcome) = envelope.take() {
            self.signals.take_in(outcome, effects);
        } else if let Some(receipt) = envelope.take() {
            let reach = self.plots.reach(&self.broker, &self.sources);
            self.controls.take_in(receipt, reach, effects);
        } else if let Some(markers) = envelope.take() {
            self.trials.take_in(markers, &self.sources, effects);
        } else if let Some(overlay) = envelope.take() {
            self.plots.overlay_trials(overlay, &self.sources, effects);
        } else if let Some(guest) = envelope.take() {
            self.sources.add(guest, effects);
        } else {
            debug_assert!(false, "no model takes this outcome");
        }
    }

    /// Reads what the workers know now.
    fn refresh(&mut self, effects: &mut Effects) {
        self.sources.refresh(effects);
        self.network.refresh(&self.sources, effects);
        self.broker.refresh(&self.sources, effects);
        self.sources.follow_journal(self.broker.journal(), effects);
        self.plan.refresh(&self.broker, effects);
        self.security.refresh(&self.broker, &self.sources, effects);
        let knows_peers = self.broker.rights.observe && self.broker.status.state.is_up();
        self.sources
            .list_topics(knows_peers.then_some(&self.broker.status.peers));
        self.settings
            .refresh(&self.broker, &self.sources.live_topics, effects);
        self.recorders.refresh(&self.broker, &self.sources, effects);
        self.controls.refresh(&self.sources, effects);
        self.trials.refresh(&self.sources, effects);
        let running = self.trials.running(&self.sources).map(|it| it.start);
        self.recorders.follow_trial(running, effects);
        self.runs.refresh(&self.sources, &self.recorders, effects);
        let moment = self.plots.moment_of(self.message.selected(), &self.sources);
        self.message.refresh(&self.sources, moment, effects);
        self.signals.refresh(effects);
        if self.network.is_known() {
            let inputs = AlarmsInputs {
                signals: &self.signals,
                broker: &self.broker,
                sources: &self.sources,
                network: self.network.identity(),
            };
            self.alarms.refresh(inputs, effects);
        }
        let inputs = ProblemsInputs {
            alarms: &self.alarms,
            broker: &self.broker,
            settings: &self.settings,
            sources: &self.sources,
        };
        self.problems.refresh(inputs, effects);
        self.plots.refresh(&self.sources, &self.signals, effects);
    }

    /// Stores what is to be remembered. Stopping waits for sockets, so that is a job, which ends
    /// with `then` once the ports are free.
    fn close(mut self, effects: &mut Effects, then: impl FnOnce(&Outbox) + Send + 'static) {
        self.store(effects);
        effects.tasks.cancel_shown();
        for source in self.sources.iter() {
            effects.store.close(source.id.clone());
        }
        let Self {
            demo,
            alarms,
            broker,
            sources,
            recorders,
            controls,
            ..
        } = self;
        effects.with_broker(move |outbox| {
            // In this order alarms are published, the demo's agents say goodbye, and a recording
            // gets the last messages.
            let (agents, folder) = demo.unzip();
            drop(controls);
            drop((alarms, agents, broker, sources, folder));
            recorders.finish(outbox);
            then(outbox);
        });
        effects.next_session();
    }
}
