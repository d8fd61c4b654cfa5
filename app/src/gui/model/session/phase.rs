//! How one session follows another. The next is prepared first, so a failure leaves the old one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mads_core::amqp::{Exchange, Topology};
use mads_core::broker::State;
use mads_core::recording::Location;
use mads_core::source::Source;

use super::memory::Choice;
use super::opening::{Opening, Risks};
use super::{Reached, Session, databases, handover, installed, opening, passwords};
use crate::cli::KeyFlags;
use crate::gui::kit::theme::Tone;
use crate::gui::model::args::Args;
use crate::gui::model::effects::{Effects, Envelope, Outcome};
use crate::gui::model::intent::{
    Dialog, Intent, OpeningId, PasswordUse, PlotsIntent, SessionIntent, ShellIntent,
};
use crate::gui::model::preferences::SavedConnection;
use crate::gui::model::sources::{ExchangeList, Guest, join_options};

pub enum Phase {
    Welcome,
    /// The first session is being prepared.
    Opening,
    Open(Box<Session>),
    /// The last one's ports are being freed.
    Closing {
        next: Option<Opening>,
    },
}

pub enum SessionOutcome {
    /// There is none if preparing it has failed, or was cancelled.
    Prepared(Option<Opening>),
    Closed,
    /// `mads-broker` did not start, for this reason, so the window takes the network back.
    NotHandedOver(Opening, String),
    Installed(Vec<PathBuf>),
    Listed(ExchangeList),
    Reached(Box<Reached>),
}

impl Outcome for SessionOutcome {
    fn outlives_its_session(&self) -> bool {
        true
    }
}

pub struct Sessions {
    pub phase: Phase,
    /// The settings files of the MADS installations on this computer.
    pub installed: Vec<PathBuf>,
    pub exchanges: Option<ExchangeList>,
    /// The LogWriter's database that was last opened, with its runs.
    pub stored_runs: Option<Arc<Reached>>,
    /// It waits for the user's answer. A later one takes its place.
    prepared: Option<Opening>,
    latest: OpeningId,
    args: Args,
    /// Why the preferences could not be read at the start.
    preferences_problem: Option<String>,
}

impl Sessions {
    /// Opens what the command line names, or else the usual file.
    pub fn start(args: Args, preferences_problem: Option<String>, effects: &mut Effects) -> Self {
        let mut this = Self {
            phase: Phase::Welcome,
            installed: Vec::new(),
            exchanges: None,
            stored_runs: None,
            prepared: None,
            latest: OpeningId::default(),
            args: args.clone(),
            preferences_problem,
        };
        let named = args.broker.plan.or(args.file).or(args.broker.settings);
        let recording = named
            .as_deref()
            .or(args.opened.as_deref())
            .and_then(Location::of_name)
            .map(Source::Recording);
        match args.attach.or(recording) {
            Some(Source::Recording(location)) => match location.database() {
                Some(database) => {
                    this.show_spinner();
                    databases::reach(database.clone(), PasswordUse::AsBefore, effects);
                }
                None => this.prepare_recording(location, effects),
            },
            Some(Source::Exchange(exchange)) => {
                this.prepare(effects, || Ok(Opening::guest(Guest::exchange(exchange))))
            }
            Some(Source::Network(address)) => {
                let editor = args.keys.editor_keys().map(|(_, name, _)| name);
                let connection = SavedConnection::new(address.to_string(), args.keys.client_keys())
                    .with_editor_key(editor);
                this.attach(connection, effects);
            }
            None if args.demo => this.prepare(effects, || opening::demo(named)),
            None if let Some(path) = named => this.prepare_file(path, Choice::Named, effects),
            None if let Some(path) = args.opened => {
                this.prepare_file(path, Choice::Picked, effects)
            }
            None => {
                let usual = args.keys.own.prefix().find_settings();
                if usual.is_none()
                    && let Some(connection) = effects.preferences().last_connection()
                {
                    this.attach(connection.clone(), effects);
                } else if let Some(path) = usual.or(effects.preferences().reopens.clone()) {
                    this.prepare_file(path, Choice::Found, effects);
                }
            }
        }
        effects
            .spawn(|outbox, _| outbox.send(SessionOutcome::Installed(installed::settings_files())));
        this
    }

    pub fn open(&self) -> Option<&Session> {
        match &self.phase {
            Phase::Open(session) => Some(session),
            Phase::Welcome | Phase::Opening | Phase::Closing { .. } => None,
        }
    }

    pub fn prepared(&self) -> Option<(OpeningId, &Risks)> {
        Some((self.latest, &self.prepared.as_ref()?.risks))
    }

    pub fn key_flags(&self) -> &KeyFlags {
        &self.args.keys.own
    }

    /// Where a file dialog begins.
    pub fn folder(&self) -> Option<&Path> {
        let broker = &self.open()?.broker;
        if broker.is_demo {
            return None;
        }
        broker.file()?.path.parent()
    }

    pub fn refresh(&mut self, effects: &mut Effects) {
        if let Phase::Open(session) = &mut self.phase {
            session.refresh(effects);
        }
    }

    /// For any other intent than its own, there must be a session.
    pub fn update(&mut self, intent: Intent, effects: &mut Effects) {
        match (intent, &mut self.phase) {
            (Intent::Session(intent), _) => self.change(intent, effects),
            (intent, Phase::Open(session)) => session.update(intent, effects),
            (Intent::Plots(PlotsIntent::OpenLayout(_)), _) => {
                effects.notify(
                    Tone::Info,
                    "Open a network or a recording first, and then its layout.",
                );
            }
            _ => {}
        }
        self.leave_if_empty(effects);
    }

    pub fn take_in(&mut self, mut envelope: Envelope, effects: &mut Effects) {
        if let Some(outcome) = envelope.take() {
            self.advance(outcome, effects);
        } else if let Phase::Open(session) = &mut self.phase {
            session.take_in(envelope, effects);
        }
        self.leave_if_empty(effects);
    }

    /// For when the window closes. The file opens again at the next start.
    pub fn close_for_good(&mut self, effects: &mut Effects) {
        if let Some(session) = self.take_session() {
            session.close(effects, |_| {});
        }
    }

    fn change(&mut self, intent: SessionIntent, effects: &mut Effects) {
        match intent {
            SessionIntent::OpenFile(path) => self.prepare_file(path, Choice::Picked, effects),
            SessionIntent::CreateFile(path) => self.prepare_file(path, Choice::Created, effects),
            SessionIntent::OpenRecording(location) => self.prepare_recording(location, effects),
            SessionIntent::OpenDatabase(database, password_use) => {
                self.show_spinner();
                databases::reach(*database, password_use, effects);
            }
            SessionIntent::StartDemo => self.prepare(effects, || opening::demo(None)),
            SessionIntent::Attach(connection) => self.attach(connection, effects),
            SessionIntent::Bind {
                exchange,
                bindings,
                stores_password,
            } => {
                self.show_spinner();
                passwords::bind(*exchange, bindings, stores_password, effects);
            }
            SessionIntent::ListExchanges(exchange) => self.list_exchanges(*exchange, effects),
            SessionIntent::Forget(address) => passwords::forget(address, effects),
            SessionIntent::Switch {
                to,
                may_listen_widely,
            } => {
                if let Some(mut opening) = self.prepared.take_if(|_| to == self.latest) {
                    if may_listen_widely {
                        opening.allow_listening_widely();
                    }
                    self.switch(Some(opening), effects);
                }
            }
            SessionIntent::EditOnly(to) => {
                if let Some(mut opening) = self.prepared.take_if(|_| to == self.latest) {
                    opening.stay_stopped();
                    self.switch(Some(opening), effects);
                }
            }
            SessionIntent::KeepLocal(to) => {
                if let Some(opening) = self.prepared.take_if(|_| to == self.latest)
                    && let opening::First::Hosted(hosted) = *opening.first
                {
                    let path = match hosted.purpose {
                        opening::Purpose::RunningPlan => hosted.memory.plan_path(),
                        _ => hosted.memory.path,
                    };
                    self.prepare_file(path, Choice::KeptLocal, effects);
                }
            }
            SessionIntent::Leave => self.switch(None, effects),
            SessionIntent::HandOver => {
                if let Some(session) = self.take_session() {
                    handover::start(*session, &self.args, effects);
                }
            }
        }
    }

    fn advance(&mut self, outcome: SessionOutcome, effects: &mut Effects) {
        match outcome {
            SessionOutcome::Prepared(opening) => {
                if matches!(self.phase, Phase::Opening) {
                    self.phase = Phase::Welcome;
                }
                if let Some(opening) = opening {
                    self.offer(opening, effects);
                }
            }
            SessionOutcome::Closed => {
                if let Phase::Closing { next } = &mut self.phase {
                    let next = next.take();
                    self.begin(next, effects);
                }
            }
            SessionOutcome::NotHandedOver(opening, reason) => {
                self.begin(Some(opening), effects);
                effects.notify(
                    Tone::Error,
                    format!("mads-broker did not take over: {reason}"),
                );
            }
            SessionOutcome::Installed(files) => self.installed = files,
            SessionOutcome::Listed(list) => self.exchanges = Some(list),
            SessionOutcome::Reached(reached) => self.open_database(*reached, effects),
        }
    }

    fn open_database(&mut self, reached: Reached, effects: &mut Effects) {
        let connection = reached.connection.clone();
        effects.remember(move |preferences| preferences.remember_connection(connection.clone()));
        if reached.runs.is_empty() {
            return self.prepare_recording(reached.database.into(), effects);
        }
        self.stored_runs = Some(Arc::new(reached));
        // The start screen has that dialog's form.
        match self.phase {
            Phase::Opening | Phase::Welcome => self.phase = Phase::Welcome,
            _ => effects.request(ShellIntent::Open(Dialog::Connect)),
        }
    }

    /// A guest source is added to the open session, unless that session's broker has failed.
    fn offer(&mut self, opening: Opening, effects: &mut Effects) {
        match (*opening.first, &mut self.phase) {
            (opening::First::Guest(guest), Phase::Open(session))
                if !matches!(session.broker.status.state, State::Failed(_)) =>
            {
                effects.show(guest.first_pane());
                session.sources.add(guest, effects);
            }
            (first, _) => {
                self.prepared = Some(Opening {
                    first: Box::new(first),
                    ..opening
                });
                self.latest = self.latest.next();
                effects.request(SessionIntent::Switch {
                    to: self.latest,
                    may_listen_widely: false,
                });
            }
        }
    }

    fn switch(&mut self, next: Option<Opening>, effects: &mut Effects) {
        if let Some(session) = self.take_session() {
            if session.broker.ends_with_window() && !session.broker.is_demo {
                effects.remember(|preferences| preferences.reopens = None);
            }
            let first = session.sources.first();
            if first.is_none_or(|it| it.is_live() && !it.is_own()) {
                effects.remember(|preferences| preferences.reconnects = None);
            }
            session.close(effects, |outbox| outbox.send(SessionOutcome::Closed));
        }
        match &mut self.phase {
            Phase::Closing { next: waiting } => *waiting = next,
            _ => self.begin(next, effects),
        }
    }

    fn begin(&mut self, opening: Option<Opening>, effects: &mut Effects) {
        self.phase = Phase::Welcome;
        let Some(opening) = opening else { return };
        effects.next_session();
        match Session::start(opening, &self.args, effects) {
            Ok(session) => self.phase = Phase::Open(Box::new(session)),
            Err(error) => effects.notify(Tone::Error, format!("Cannot start: {error:#}")),
        }
    }

    fn leave_if_empty(&mut self, effects: &mut Effects) {
        if self
            .open()
            .is_some_and(|session| session.sources.first().is_none())
        {
            self.switch(None, effects);
        }
    }

    /// The phase is then `Closing`, and the caller closes it.
    fn take_session(&mut self) -> Option<Box<Session>> {
        match std::mem::replace(&mut self.phase, Phase::Closing { next: None }) {
            Phase::Open(session) => Some(session),
            other => {
                self.phase = other;
                None
            }
        }
    }

    fn prepare_file(&mut self, path: PathBuf, choice: Choice, effects: &mut Effects) {
        let args = self.args.clone();
        let problem = self.preferences_problem.clone();
        let preferences = effects.preferences_file().clone();
        self.show_spinner();
        effects.with_files(move |outbox| {
            if matches!(choice, Choice::Named | Choice::Picked) && path.is_dir() {
                outbox.request(SessionIntent::OpenRecording(path.into()));
            } else {
                let prepared = opening::file(path, choice, args, &preferences, problem);
                opening::report(prepared, outbox);
            }
        });
    }

    fn attach(&mut self, connection: SavedConnection, effects: &mut Effects) {
        let connection = connection.with_password_from(effects.preferences());
        let preferences = effects.preferences_file().clone();
        // The system's key store may wait for the user.
        self.show_spinner();
        effects.spawn(move |outbox, _| {
            opening::report(opening::attachment(connection, &preferences), outbox)
        });
    }

    fn prepare_recording(&mut self, location: Location, effects: &mut Effects) {
        self.show_spinner();
        let indexes = effects.indexes.clone();
        effects.spawn_shown(
            format!("Reading {}", location.name()),
            move |outbox, progress| opening::recording(location, &indexes, progress, outbox),
        );
    }

    fn prepare(
        &mut self,
        effects: &mut Effects,
        job: impl FnOnce() -> anyhow::Result<Opening> + Send + 'static,
    ) {
        self.show_spinner();
        effects.with_files(|outbox| opening::report(job(), outbox));
    }

    fn list_exchanges(&mut self, exchange: Exchange, effects: &mut Effects) {
        self.exchanges = Some(ExchangeList {
            account: exchange.account(),
            names: None,
        });
        effects.spawn(move |outbox, _| {
            let names = Topology::fetch(&exchange, join_options().timeout)
                .map(|it| it.topic_exchanges().map(str::to_owned).collect());
            let names = Some(names.map_err(|error| error.to_string()));
            outbox.send(SessionOutcome::Listed(ExchangeList {
                account: exchange.account(),
                names,
            }));
        });
    }

    fn show_spinner(&mut self) {
        if matches!(self.phase, Phase::Welcome) {
            self.phase = Phase::Opening;
        }
    }
}
