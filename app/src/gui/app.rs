//! One frame of the window: take in the outcomes, draw, and apply the intents.

use std::io;
use std::path::PathBuf;

use eframe::egui::{self, CentralPanel, Frame, Ui, ViewportCommand};
use mads_core::file::IfExists;
use mads_core::index::IndexFolder;

use super::confirm::{self, Facts};
use crate::awake::Need;
use crate::gui::effects::{Effects, Outcome, SessionId};
use crate::gui::features::plots::dragged_ui;
use crate::gui::features::recording::report_unfinished;
use crate::gui::features::settings::SettingsIntent;
use crate::gui::features::sources::{ConnectInputs, Rooms, player_ui};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::Focus;
use crate::gui::kit::theme;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::session::{Phase, Session, Sessions};
use crate::gui::shell::preferences::PreferencesFile;
use crate::gui::shell::{self, Dialog, Origin, Purpose, Shell, ShellIntent, Views};
use crate::gui::{Args, NAME};

pub struct Studio {
    sessions: Sessions,
    shell: Shell,
    rooms: Rooms,
    views: Views,
    focus: Focus,
    title: String,
    /// The session that the dialogs and the views are about.
    shown: SessionId,
    /// Dropped last, so that it finishes the jobs that closing the other fields has queued.
    effects: Effects,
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
            views: Views::default(),
            focus: Focus::default(),
            title: String::new(),
            shown: effects.session(),
            effects,
        })
    }

    /// A call, from any thread, that closes the window with no questions.
    pub fn quitter(&self) -> impl Fn() + Send + use<> {
        let outbox = self.effects.outbox();
        move || outbox.send(Outcome::Signalled)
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
            intent => self.sessions.update(intent, effects),
        }
        self.follow_up(origin);
    }

    fn take_in(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Request(intent) => self.apply(intent, Origin::Job),
            Outcome::Signalled => self.carry_out(ShellIntent::Quit.into(), Origin::Job),
            Outcome::Rooms(outcome) => self.rooms.take_in(outcome),
            outcome => self.sessions.take_in(outcome, &mut self.effects),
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
                self.views.reset();
            }
        }
        for intent in self.effects.take_requests() {
            self.apply(intent, origin);
            self.effects.context.request_repaint();
        }
    }

    fn draw(&mut self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let (session, preferences) = (self.sessions.open(), self.effects.preferences());
        let command = self.shell.take_pane_command(ui.ctx());
        let connect = ConnectInputs {
            saved: &preferences.connections,
            rooms: &self.rooms,
            exchanges: self.sessions.exchanges.as_ref(),
            keys: self.sessions.key_flags(),
        };
        if self.shell.dialogs.shown().is_none() {
            shell::take_keys(ui.ctx(), session, &self.effects.panes_on_show, intents);
        }
        if let Some(session) = session {
            shell::toolbar_ui(ui, session, preferences, intents);
        }
        shell::banners_ui(
            ui,
            session,
            &self.effects.tasks,
            &self.shell.notices,
            intents,
        );
        if let Some(session) = session {
            player_ui(ui, session.plots_inputs(), intents);
        }
        let mut on_show = Vec::new();
        let panel = CentralPanel::default().frame(Frame::new().fill(palette(ui.visuals()).frame));
        panel.show(ui, |ui| match &self.sessions.phase {
            Phase::Open(session) => {
                let has_edits = session.settings.draft.is_unsaved();
                self.shell.dock.offer(|pane| shell::applies(pane, session));
                self.shell.dock.ui(ui, has_edits, &mut |ui, pane| {
                    on_show.push(pane);
                    self.views
                        .pane_ui(ui, pane, session, preferences, command, intents);
                });
            }
            Phase::Opening | Phase::Closing { .. } => {
                ui.centered_and_justified(Ui::spinner);
            }
            Phase::Welcome => {
                let (recent, installed) = (&preferences.files, &self.sessions.installed);
                shell::welcome_ui(
                    ui,
                    recent,
                    installed,
                    connect,
                    &mut self.views.dialogs.connect,
                    intents,
                );
            }
        });
        dragged_ui(ui);
        self.views.dialogs.ui(
            ui.ctx(),
            self.shell.dialogs.shown(),
            session,
            connect,
            intents,
        );
        if on_show != self.effects.panes_on_show {
            self.effects.panes_on_show = on_show;
            ui.ctx().request_repaint();
        }
    }
}

impl eframe::App for Studio {
    /// Runs also while the window is hidden.
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        (self.effects.now, self.effects.uptime) = (mads_core::now(), mads_core::uptime());
        if context.input(|input| input.viewport().minimized) == Some(true) {
            self.effects.panes_on_show.clear();
        }
        // Outcomes are taken first, so that the statuses that are read next are at least as new.
        let outcomes = self.effects.take_outcomes();
        self.sessions.refresh(&mut self.effects);
        self.follow_up(Origin::Job);
        for (session, outcome) in outcomes {
            if self.effects.accepts(session, &outcome) {
                self.take_in(outcome);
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
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let dropped = |file: &egui::DroppedFileHandle| {
            Purpose::Open.intent(file.path().to_owned(), IfExists::Refuse)
        };
        let mut intents: Vec<Intent> =
            ui.input(|input| input.raw.dropped_files.iter().map(dropped).collect());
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
