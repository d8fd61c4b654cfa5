//! What the window knows. Views only read it. Their actions and the workers' news change it.

mod apply;
mod exchanges;
mod exporting;
mod handover;
mod hosted;
mod installed;
mod jobs;
mod keys;
mod memory;
mod opening;
mod picking;
mod playback;
mod plotting;
mod preview;
mod publishing;
mod question;
mod recording;
mod saving;
mod session;
mod source;
mod sources;
mod tasks;

use std::io;
use std::path::PathBuf;

use eframe::egui;
pub use hosted::Hosted;
use jobs::Jobs;
use mads_core::Waker;
use mads_core::discovery::{Listener, Room};
pub use mads_core::settings::review::{self, DiffLine};
pub use mads_core::settings::{Draft as Editor, Edit};
use mads_core::store::{Claim, Probe, SeriesKey, Store};
pub use opening::Opening;
pub use preview::Preview;
pub use question::{Answer, Question};
pub use session::{Selected, Session};
pub use source::{Attached, Bound, Kind, OpenSource, Playback, Running};
pub use sources::Guest;
use tasks::Tasks;

use super::action::{Action, Cue, Purpose};
use super::preferences::{Preferences, PreferencesFile, ThemeChoice};
use super::theme::Tone;
use super::{Args, NAME};

const MAX_NOTICES: usize = 3;

pub struct State {
    /// The network that is shown. It is first, so that its broker stops before the rest.
    pub session: Option<Session>,
    /// A session is on its way.
    pub is_opening: bool,
    pub is_quitting: bool,
    pub store: Store,
    pub dialog: Option<Dialog>,
    pub notices: Vec<(Tone, String)>,
    pub preferences: Preferences,
    /// The rooms on the local network, or why they are not known.
    pub rooms: Result<Vec<Room>, String>,
    /// The settings files of the MADS installations on this computer.
    pub installed: Vec<PathBuf>,
    /// The time of this frame, in seconds since the Unix epoch.
    pub now: f64,
    /// The same on a clock that never jumps, for timing waits.
    pub uptime: f64,
    pub args: Args,
    pub tasks: Tasks,
    pub jobs: Jobs,
    /// What the store has been told to keep and to decode.
    tracked: Vec<SeriesKey>,
    claims: [Vec<Claim>; 2],
    probes: Vec<Probe>,
    /// Runs only while a list of rooms is on show.
    listener: Option<io::Result<Listener>>,
    preferences_file: PreferencesFile,
    /// Why the preferences could not be read at the start.
    pub preferences_problem: Option<String>,
    context: egui::Context,
    sessions_begun: u64,
    store_restarts: u64,
    next_cue: Option<Cue>,
}

#[derive(Debug)]
pub enum Dialog {
    Question(Box<Question>),
    /// For a path, where the system has no dialog of its own.
    TypePath(Purpose),
    Connect,
    Commands,
}

impl State {
    pub fn new(
        context: &egui::Context,
        args: Args,
        preferences_file: PreferencesFile,
    ) -> io::Result<Self> {
        let (preferences, problem): (Preferences, Option<String>) = match preferences_file.read() {
            Ok(preferences) => (preferences, None),
            Err(problem) => (Preferences::default(), Some(problem)),
        };
        let notices = Vec::from_iter(problem.iter().map(|problem| {
            (
                Tone::Warning,
                format!("{problem} Starting with the defaults."),
            )
        }));
        let jobs = Jobs::start(waker(context))?;
        let mut state = Self {
            session: None,
            is_opening: false,
            is_quitting: false,
            store: Store::start(preferences.history_bytes(), waker(context))?,
            dialog: None,
            notices,
            preferences,
            rooms: Ok(Vec::new()),
            installed: Vec::new(),
            now: mads_core::now(),
            uptime: mads_core::uptime(),
            args,
            tasks: Tasks::new(jobs.poster()),
            jobs,
            tracked: Vec::new(),
            claims: Default::default(),
            probes: Vec::new(),
            listener: None,
            preferences_file,
            preferences_problem: problem,
            context: context.clone(),
            sessions_begun: 0,
            store_restarts: 0,
            next_cue: None,
        };

        state.open_from_args();
        Ok(state)
    }

    /// Takes in the workers' news.
    pub fn refresh(&mut self) {
        self.now = mads_core::now();
        let earlier = std::mem::replace(&mut self.uptime, mads_core::uptime());
        self.use_theme();
        if let Some(session) = &mut self.session {
            session.refresh(&self.jobs);
            session.list_topics(&self.store, self.uptime);
        }
        let restarts: u64 = self.store.snapshot().restarts();
        if std::mem::replace(&mut self.store_restarts, restarts) < restarts {
            self.notify(
                Tone::Error,
                "An internal error has restarted the plots. Forwarding and recordings went on."
                    .to_owned(),
            );
        }
        self.follow_runs();
        self.follow_recorders();
        self.follow_playback(self.uptime - earlier);
        self.follow_blob();
        self.plot_selected_topic()
            .into_iter()
            .for_each(self.jobs.poster());
        self.keep_board(false);
        self.keep_draft(false);
        let shows_rooms: bool = matches!(self.dialog, Some(Dialog::Connect))
            || (self.session.is_none() && !self.is_opening);
        if self.args.broker.no_discovery {
            self.rooms = Err("Discovery is turned off".to_owned());
        } else if shows_rooms {
            let listener = self
                .listener
                .get_or_insert_with(|| Listener::start(waker(&self.context)));
            self.rooms = listener
                .as_ref()
                .map(Listener::rooms)
                .map_err(io::Error::to_string);
        } else {
            self.listener = None;
        }
    }

    /// Call this before each frame is drawn. A cue waits until a closed dialog has let go of the focus.
    pub fn hand_out_cue(&mut self) {
        let is_free: bool = super::focus::is_free(&self.context);
        let cue: Option<Cue> = self.next_cue.take_if(|_| is_free);
        (self.session.iter_mut()).for_each(|session| session.cue = cue);
        if self.next_cue.is_some() && self.dialog.is_none() {
            self.context.request_repaint();
        }
    }

    pub fn title(&self) -> String {
        match &self.session {
            Some(session) if session.editor.is_unsaved() => {
                format!("{NAME} – {} (edited)", session.name())
            }
            Some(session) => format!("{NAME} – {}", session.name()),
            None => NAME.to_owned(),
        }
    }

    /// Changes the preferences, here and on disk.
    pub fn remember(&mut self, change: impl Fn(&mut Preferences) + Send + 'static) {
        change(&mut self.preferences);
        let file: PreferencesFile = self.preferences_file.clone();
        self.jobs
            .run(move || file.update(change).err().map(Action::error));
    }

    fn notify(&mut self, tone: Tone, text: String) {
        log::info!(target: "notice", "{text}");
        self.notices.retain(|(_, shown)| *shown != text);
        self.notices
            .drain(..self.notices.len().saturating_sub(MAX_NOTICES - 1));
        self.notices.push((tone, text));
    }

    fn use_theme(&self) {
        self.context.set_theme(match self.preferences.theme {
            ThemeChoice::System => egui::ThemePreference::System,
            ThemeChoice::Light => egui::ThemePreference::Light,
            ThemeChoice::Dark => egui::ThemePreference::Dark,
        });
    }

    fn hosted(&self) -> Option<&Hosted> {
        self.session.as_ref()?.hosted()
    }

    fn hosted_mut(&mut self) -> Option<&mut Hosted> {
        self.session.as_mut()?.hosted.as_deref_mut()
    }
}

fn waker(context: &egui::Context) -> Waker {
    let context: egui::Context = context.clone();
    // A request for now would cost two frames, and several pieces of news can share one.
    Waker::new(move || context.request_repaint_after_secs(0.02))
}
