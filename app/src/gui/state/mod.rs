//! What the window knows. Views read it; only `apply` changes it.

mod apply;
mod editor;
mod handover;
mod jobs;
mod keys;
mod memory;
mod opening;
mod picking;
mod plots;
mod question;
mod review;
mod saving;
mod session;

use std::io;

use eframe::egui;
use mads_core::Waker;
use mads_core::discovery::{Listener, Room};
use mads_core::store::{DEFAULT_BUDGET_BYTES, Store};

pub use editor::{Edit, Editor};
pub use opening::Opening;
pub use plots::{Plot, Plots};
pub use question::{Answer, Question};
pub use review::DiffLine;
pub use session::{Attached, Hosted, Role, Session};

use super::action::{Action, Purpose};
use super::preferences::{Preferences, PreferencesFile, ThemeChoice};
use super::theme::Tone;
use super::{Args, NAME};
use jobs::Jobs;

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
    /// The time of this frame, in seconds since the Unix epoch.
    pub now: f64,
    pub args: Args,
    pub jobs: Jobs,
    /// Runs only while a list of rooms is on show.
    listener: Option<io::Result<Listener>>,
    preferences_file: PreferencesFile,
    /// Why the preferences could not be read at the start.
    preferences_problem: Option<String>,
    context: egui::Context,
    sessions_begun: u64,
}

#[derive(Debug)]
pub enum Dialog {
    Question(Box<Question>),
    /// For a path, where the system has no dialog of its own.
    TypePath(Purpose),
    Connect,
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
        let mut state = Self {
            session: None,
            is_opening: false,
            is_quitting: false,
            store: Store::start(DEFAULT_BUDGET_BYTES, waker(context))?,
            dialog: None,
            notices,
            preferences,
            rooms: Ok(Vec::new()),
            now: mads_core::now(),
            args,
            jobs: Jobs::start(waker(context))?,
            listener: None,
            preferences_file,
            preferences_problem: problem,
            context: context.clone(),
            sessions_begun: 0,
        };

        state.open_from_args();
        Ok(state)
    }

    /// Takes in the workers' news.
    pub fn refresh(&mut self) {
        self.now = mads_core::now();
        self.use_theme();
        if let Some(session) = &mut self.session {
            session.refresh(&self.jobs);
            session.list_topics(&self.store);
        }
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
        match &mut self.session.as_mut()?.role {
            Role::Hosted(hosted) => Some(hosted),
            Role::Attached(_) => None,
        }
    }
}

fn waker(context: &egui::Context) -> Waker {
    let context: egui::Context = context.clone();
    // A request for now would cost two frames, and several pieces of news can share one.
    Waker::new(move || context.request_repaint_after_secs(0.02))
}
