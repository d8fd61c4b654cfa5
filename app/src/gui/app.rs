//! One frame of the window: take in the outcomes, draw, and apply the intents.

use std::io;
use std::path::PathBuf;

use eframe::egui::{self, Ui, ViewportCommand};
use mads_core::index::IndexFolder;

use crate::awake::Need;
use crate::folders::NAME;
use crate::gui::kit::focus::Focus;
use crate::gui::kit::theme;
use crate::gui::kit::theme::Tone;
use crate::gui::model::args::Args;
use crate::gui::model::confirm;
use crate::gui::model::confirm::Facts;
use crate::gui::model::effects::{Effects, Envelope, Outcome, SessionId};
use crate::gui::model::intent::{Dialog, Intent, Purpose, SettingsIntent, ShellIntent};
use crate::gui::model::preferences::PreferencesFile;
use crate::gui::model::recording::report_unfinished;
use crate::gui::model::session::{Phase, Session, Sessions};
use crate::gui::model::sources::Rooms;
use crate::gui::pages::plots::{save_report, view_kinds};
use crate::gui::shell::{Origin, Shell, ShellInputs};

pub struct Studio {
    sessions: Sessions,
    shell: Shell,
    rooms: Rooms,
    focus: Focus,
    title: String,
    is_full_screen: bool,
    /// The session that the dialogs and the pages are about.
    shown: SessionId,
    /// Dropped last, so that it finishes the jobs that closing the other fields has queued.
    effects: Effects,
}

/// A signal has told the program to end.
struct Signalled;

impl Outcome for Signalled {
    fn outlives_its_session(&self) -> bool {
        true
    }
}

impl Studio {
    /// `folder` is where preferences are kept; with none, nothing is remembered.
    pub fn new(
        context: &egui::Context,
        args: Args,
        folder: Option<PathBuf>,
        indexes: IndexFolder,
    ) -> io::Result<Self> {
        theme::install(context);
        let file = PreferencesFile::in_folder(folder);
        let read = file.read();
        let problem = read.as_ref().err().cloned();
        let mut effects = Effects::start(context, read.unwrap_or_default(), file)?;
        effects.indexes = indexes;
        effects.views = view_kinds();
        if let Some(problem) = &problem {
            effects.notify(
                Tone::Warning,
                format!("{problem} Starting with the defaults."),
            );
        }
        report_unfinished(&mut effects);
        Ok(Self {
            shell: Shell::new(
                effects.preferences(),
                !args.no_file_dialogs,
                problem.is_none(),
            ),
            rooms: Rooms::new(!args.broker.no_discovery),
            sessions: Sessions::start(args, problem, &mut effects),
            focus: Focus::default(),
            title: String::new(),
            is_full_screen: false,
            shown: effects.session(),
            effects,
        })
    }

    /// A call, from any thread, that closes the window with no questions.
    pub fn quitter(&self) -> impl Fn() + Send + use<> {
        let outbox = self.effects.outbox();
        move || outbox.send(Signalled)
    }

    pub fn runs_a_broker(&self) -> bool {
        self.sessions.open().is_some_and(Session::runs_a_broker)
    }

    /// What would be missed if the computer slept now.
    pub fn need_to_stay_awake(&self) -> Option<Need> {
        self.sessions.open()?.need_to_stay_awake()
    }

    /// What the desktop is to tell the user, since the last call.
    pub fn take_alerts(&mut self) -> Vec<String> {
        std::mem::take(&mut self.effects.alerts)
    }

    /// Carries out an intent, or asks first if it could cost something.
    fn apply(&mut self, intent: Intent, origin: Origin) {
        let facts = Facts::gather(&self.sessions, &self.effects.tasks);
        match confirm::question(&facts, &intent) {
            Some(question) => self.shell.ask(question, origin, &self.effects),
            None => self.carry_out(intent, origin),
        }
    }

    fn carry_out(&mut self, intent: Intent, origin: Origin) {
        let effects = &mut self.effects;
        match intent {
            Intent::Shell(ShellIntent::Answer(index)) => {
                for agreed in self.shell.dialogs.answer(index) {
                    self.carry_out(agreed, origin);
                }
            }
            Intent::Shell(intent) => self.shell.update(intent, origin, effects),
            Intent::Files(intent) => {
                self.shell
                    .files
                    .update(intent, self.sessions.folder(), effects)
            }
            Intent::Report(request) => {
                if let Some(session) = self.sessions.open() {
                    save_report(request, session.plots_inputs(), effects);
                }
            }
            intent => self.sessions.update(intent, effects),
        }
        self.follow_up(origin);
    }

    fn take_in(&mut self, mut envelope: Envelope) {
        if let Some(intent) = envelope.take() {
            self.apply(intent, Origin::Job);
        } else if let Some(Signalled) = envelope.take() {
            self.carry_out(ShellIntent::Quit.into(), Origin::Job);
        } else if let Some(outcome) = envelope.take() {
            self.rooms.take_in(outcome);
        } else {
            self.sessions.take_in(envelope, &mut self.effects);
        }
        self.follow_up(Origin::Job);
    }

    /// Applies what the last update has requested.
    fn follow_up(&mut self, origin: Origin) {
        if self.shown != self.effects.session() {
            self.shown = self.effects.session();
            self.shell.dialogs.end_session();
            if self.sessions.open().is_some() {
                self.shell.begin_session();
            }
        }
        for intent in self.effects.take_requests() {
            self.apply(intent, origin);
            self.effects.context.request_repaint();
        }
    }

    fn draw(&mut self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let inputs = ShellInputs {
            sessions: &self.sessions,
            preferences: self.effects.preferences(),
            rooms: &self.rooms,
            tasks: &self.effects.tasks,
        };
        let on_show = self.shell.ui(ui, inputs, intents);
        if on_show != self.effects.pages_on_show {
            self.effects.pages_on_show = on_show;
            ui.ctx().request_repaint();
        }
    }
}

impl eframe::App for Studio {
    /// Runs also while the window is hidden.
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        self.effects.now = mads_core::now();
        self.effects.uptime = mads_core::uptime();
        if context.input(|input| input.viewport().minimized) == Some(true) {
            self.effects.pages_on_show.clear();
        }
        // Outcomes are taken first, so that the statuses that are read next are at least as new.
        let outcomes = self.effects.take_outcomes();
        self.sessions.refresh(&mut self.effects);
        self.follow_up(Origin::Job);
        for envelope in outcomes {
            if envelope.is_for(self.effects.session()) {
                self.take_in(envelope);
                context.request_repaint_after_secs(0.02);
            }
        }
        if context.input(|input| input.viewport().close_requested()) && !self.shell.is_quitting {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.apply(ShellIntent::Quit.into(), Origin::User);
        }
        let lists_rooms = matches!(self.sessions.phase, Phase::Welcome)
            || self.shell.dialogs.shown() == Some(&Dialog::Connect);
        self.rooms.refresh(lists_rooms, &mut self.effects);
        context.set_theme(self.effects.preferences().theme);
        let title = self
            .sessions
            .open()
            .map_or_else(|| NAME.to_owned(), Session::title);
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
        let is_locked = self.sessions.open().is_some_and(|it| it.plots.is_locked);
        if is_locked != self.is_full_screen {
            context.send_viewport_cmd(ViewportCommand::Fullscreen(is_locked));
            self.is_full_screen = is_locked;
        }
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let dropped = ui.input(|input| {
            let files = input.raw.dropped_files.iter();
            files.map(|file| file.path().to_owned()).collect()
        });
        let mut intents = Purpose::Open.intents(dropped);
        self.focus.begin(ui.ctx());
        self.draw(ui, &mut intents);
        self.focus.end(ui.ctx());
        // Windows ends a program at logoff without warning, so the layout is stored at each click.
        if ui.input(|input| input.pointer.any_released()) && self.shell.may_store_layout {
            self.shell.store_layout(&mut self.effects);
        }
        // A save is applied last, so that it includes every edit of this frame.
        intents.sort_by_key(|intent| matches!(intent, Intent::Settings(SettingsIntent::Save)));
        for intent in intents {
            self.apply(intent, Origin::User);
            ui.ctx().request_repaint();
        }
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        self.sessions.close_for_good(&mut self.effects);
        self.shell.store_layout(&mut self.effects);
    }
}
