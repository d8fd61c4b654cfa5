//! Begins a session from what has been prepared.

use std::sync::Arc;

use mads_core::broker::{Broker, Options, StateFolder};
use mads_core::health::Examination;
use mads_core::plan::Setup;
use mads_core::settings::{Addresses, Draft, Settings};
use mads_core::source::{Inlet, JoinOptions};

use super::Session;
use super::opening::{First, Hosted, Opening, Purpose};
use crate::demo;
use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::alarms::AlarmsModel;
use crate::gui::model::args::Args;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::controls::ControlsModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{MessageIntent, Pane, PlotsIntent, Selected};
use crate::gui::model::layout::Dashboards;
use crate::gui::model::message::MessageModel;
use crate::gui::model::network::NetworkModel;
use crate::gui::model::plan::PlanModel;
use crate::gui::model::plots::PlotsModel;
use crate::gui::model::preferences::FileMemory;
use crate::gui::model::problems::ProblemsModel;
use crate::gui::model::publish::PublishModel;
use crate::gui::model::recording::Recorders;
use crate::gui::model::runs::Runs;
use crate::gui::model::security::SecurityModel;
use crate::gui::model::settings::{RESTORED, SettingsModel};
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::{Guest, OWN_BROKER, OpenSource, Sources, subscriptions};
use crate::gui::model::trials::TrialsModel;

const DEMO_PLOTS: &str = include_str!("../../../../../assets/demo-plots.json");

impl Session {
    pub(super) fn start(
        opening: Opening,
        args: &Args,
        effects: &mut Effects,
    ) -> anyhow::Result<Self> {
        let mut session = match *opening.first {
            First::Hosted(hosted) => Self::hosting(hosted, args, effects)?,
            First::Guest(guest) => Self::watching(guest, args, effects)?,
        };
        session.refresh(effects);
        Ok(session)
    }

    fn hosting(hosted: Hosted, args: &Args, effects: &mut Effects) -> anyhow::Result<Self> {
        let Hosted {
            draft,
            mut memory,
            store,
            purpose,
            demo,
            draft_problem,
        } = hosted;
        if let Some(problem) = draft_problem {
            effects.notify(Tone::Warning, problem);
        }
        let source = OpenSource::own(memory.watched.clone(), effects);
        let settings_at = Settings::parse(draft.saved())
            .ok()
            .and_then(|it| Addresses::of(&it, "broker").ok())
            .map(|it| it.settings.seen_from_here());
        let stand_in = settings_at.zip(memory.handed_to.take_if(|_| purpose != Purpose::Editing));
        let mut options = broker_options(&memory, source.inlet.clone(), args, effects);
        options.starts_stopped = purpose == Purpose::Editing || stand_in.is_some();
        if let Some((folder, _)) = &demo {
            options.journal_folder = Some(folder.path().join("journal"));
        } else {
            options.plan = Some(Setup::Offer(memory.plan_path()));
            options.state = args.state_folder(&memory.real_path, store.as_ref());
            options.journal_folder = crate::folders::journal_beside(options.state.as_ref());
            let state = options.state.as_ref();
            options.alarm_recordings = state.map(|it| crate::folders::alarm_recordings(it.path()));
            options.usual_states = store
                .as_ref()
                .and_then(|it| Some(it.folder().parent()?.to_owned()));
        }
        let usual_state = store
            .as_ref()
            .map(|it| StateFolder::of_file(it, &options.section));
        let has_state_elsewhere = options.state != usual_state;
        let broker = Broker::start(options)?;
        let name = memory.real_path.to_string_lossy().into_owned();
        let mut session = Self::new(source, name, demo.is_none(), args, effects);
        session.has_state_elsewhere = has_state_elsewhere;
        if let Some((folder, uri)) = demo {
            session.open_signals_and_alarms(Some(folder.path()), effects);
            session.demo = Some((
                demo::start(&uri, &JoinOptions::default(), &Default::default())?,
                folder,
            ));
            session.name = "demo".to_owned();
            let layout = Dashboards::restore(&serde_json::from_str(DEMO_PLOTS)?)
                .map_err(anyhow::Error::msg)?;
            effects.request(MessageIntent::Select(Selected::new(
                &OWN_BROKER.into(),
                &"imu".into(),
            )));
            effects.request(PlotsIntent::UseLayout(Box::new(layout)));
        } else {
            session.name = format::file_name(&memory.path);
            session.open_what_is_kept(effects);
            let served = memory.clone();
            effects.remember(move |preferences| {
                preferences.remember(served.clone());
                preferences.reconnects = None;
                preferences.reopens = (purpose != Purpose::Editing).then(|| served.path.clone());
            });
            if draft.is_unsaved() {
                effects.notify(Tone::Info, RESTORED);
            }
            let needs_attention =
                purpose != Purpose::Serving || draft.is_unsaved() || draft.settings().is_err();
            let has_plots = session.plots.shown.has_plots();
            effects.show(if purpose == Purpose::RunningPlan {
                session.plan.start_when_listed();
                Pane::Agents
            } else if has_plots && !needs_attention {
                Pane::Plots
            } else {
                Pane::Settings
            });
        }
        session.settings = SettingsModel::new(draft, store, effects);
        session.broker = BrokerModel::hosting(Arc::new(broker), memory, session.demo.is_some());
        if let Some((uri, process)) = stand_in {
            session.broker.take_over(uri, process, false, effects);
        }
        Ok(session)
    }

    fn watching(guest: Guest, args: &Args, effects: &mut Effects) -> anyhow::Result<Self> {
        let source = guest.open(effects)?;
        let name = source.id.to_string();
        if source.is_live() {
            let address = source.can_reconnect().then(|| name.clone());
            effects.remember(move |preferences| preferences.reconnects.clone_from(&address));
        }
        let mut session = Self::new(source, name, true, args, effects);
        session.open_what_is_kept(effects);
        let sources = &session.sources;
        let is_of_runs = sources
            .iter()
            .any(|it| it.is_run() || sources.is_management(it) || sources.run_of(it).is_some());
        effects.show(if is_of_runs {
            Pane::Agents
        } else {
            Pane::Topics
        });
        Ok(session)
    }

    /// `name` is a settings file, an address or a recording.
    fn new(
        source: OpenSource,
        name: String,
        may_remember: bool,
        args: &Args,
        effects: &mut Effects,
    ) -> Self {
        let examination = Examination {
            prefix: args.keys.own.prefix(),
            listen_for_rooms: !args.broker.no_discovery,
            ..Examination::default()
        };
        let is_remembered = may_remember && effects.preferences_file().folder().is_some();
        Self {
            name: source.name(),
            demo: None,
            has_state_elsewhere: false,
            alarms: AlarmsModel::default(),
            broker: BrokerModel::default(),
            controls: ControlsModel::default(),
            trials: TrialsModel::default(),
            message: MessageModel::default(),
            network: NetworkModel::new(name, &source, is_remembered, effects)
                .hearing_rooms(!args.broker.no_discovery),
            plan: PlanModel::default(),
            plots: PlotsModel::default(),
            problems: ProblemsModel::new(examination),
            publish: PublishModel::default(),
            recorders: Recorders::default(),
            runs: Runs::default(),
            security: SecurityModel::default(),
            settings: SettingsModel::new(Draft::new(String::new()), None, effects),
            signals: SignalsModel::default(),
            sources: Sources::new(source, effects),
        }
    }
}

fn broker_options(memory: &FileMemory, tap: Inlet, args: &Args, effects: &Effects) -> Options {
    let mut options = Options::new(&memory.path);
    options.prefix = memory.prefix();
    options.room = memory.room.clone();
    options.discovery = !args.broker.no_discovery;
    options.may_listen_widely = memory.may_listen_widely;
    options.encryption = memory.encryption();
    options.tap = Some(tap);
    options.watched = subscriptions(&memory.watched);
    options.waker = effects.waker();
    options
}
