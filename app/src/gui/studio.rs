//! One frame of the window: follow the workers, draw, apply what was asked.

use std::io;
use std::path::PathBuf;

use eframe::egui::{self, CentralPanel, Frame, Ui, ViewportCommand};

use super::action::{Action, Purpose};
use super::dock::Dock;
use super::focus::Focus;
use super::state::State;
use super::theme::{self, palette};
use super::views::{self, Views};
use super::{Args, PreferencesFile, commands};

pub struct Studio {
    state: State,
    views: Views,
    /// Apart from the state because drawing moves its tabs.
    dock: Dock,
    focus: Focus,
    title: String,
}

impl Studio {
    /// `folder` is where preferences are kept; with none, nothing is remembered.
    pub fn new(context: &egui::Context, args: Args, folder: Option<PathBuf>) -> io::Result<Self> {
        theme::install(context);
        let state = State::new(context, args, PreferencesFile::in_folder(folder))?;
        Ok(Self {
            dock: Dock::restore(&state.preferences.layout),
            state,
            views: Views::default(),
            focus: Focus::default(),
            title: String::new(),
        })
    }

    /// A call, from any thread, that closes the window with no questions.
    pub fn quitter(&self) -> impl Fn() + Send + use<> {
        let post = self.state.jobs.poster();
        move || post(Action::Quit.confirmed())
    }

    /// How many agents depend on this window's broker; `None` while it runs no broker.
    pub fn agents_served(&self) -> Option<usize> {
        let hosted = self.state.session.as_ref()?.hosted()?;
        (hosted.status.state.is_up()).then(|| hosted.connected_agents())
    }

    fn apply(&mut self, mut actions: Vec<Action>) {
        // A save covers every edit of its frame, wherever in the window that was made.
        actions.sort_by_key(|action| matches!(action, Action::Save(_)));
        for action in actions {
            self.state.apply(action, &mut self.dock);
        }
        self.state.follow_plots();
    }

    fn keep_layout(&mut self) {
        let layout: serde_json::Value = self.dock.saved();
        if layout != self.state.preferences.layout {
            (self.state).remember(move |preferences| preferences.layout = layout.clone());
        }
    }

    fn keys(&self, context: &egui::Context, actions: &mut Vec<Action>) {
        if self.state.dialog.is_some() {
            return;
        }
        let is_pressed =
            |event: &egui::Event| matches!(event, egui::Event::Key { pressed: true, .. });
        if !context.input(|input| input.events.iter().any(is_pressed)) {
            return;
        }
        let is_typing: bool = context.text_edit_focused() || egui::Popup::is_any_open(context);
        for command in commands::all(&self.state)
            .into_iter()
            .filter(|it| it.interrupts_typing || !is_typing)
        {
            if command
                .keys
                .is_some_and(|keys| context.input_mut(|input| input.consume_shortcut(&keys)))
            {
                actions.push(command.action);
            }
        }
    }
}

impl eframe::App for Studio {
    /// Runs also while the window is hidden.
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        let mut actions: Vec<Action> = self.state.jobs.finished();
        if context.input(|input| input.viewport().close_requested()) && !self.state.is_quitting {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            actions.push(Action::Quit);
        }
        self.state.refresh();
        self.apply(actions);
        if self.title != self.state.title() {
            self.title = self.state.title();
            context.send_viewport_cmd(ViewportCommand::Title(self.title.clone()));
        }
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let mut actions: Vec<Action> = Vec::new();
        self.focus.begin(ui.ctx());
        self.state.hand_out_cue();
        self.keys(ui.ctx(), &mut actions);
        ui.input(|input| {
            let dropped = input.raw.dropped_files.iter();
            actions
                .extend(dropped.map(|file| Action::Picked(Purpose::Open, file.path().to_owned())));
        });
        let (state, views) = (&self.state, self.views.of(&self.state));
        if let Some(session) = &state.session {
            views::toolbar_ui(ui, state, session, &mut actions);
        }
        views::banners_ui(ui, state, &mut actions);
        views::playback_ui(ui, state, &mut actions);
        CentralPanel::default()
            .frame(Frame::new().fill(palette(ui.visuals()).frame))
            .show(ui, |ui| match &state.session {
                Some(session) => self
                    .dock
                    .ui(ui, session.editor.is_unsaved(), &mut |ui, pane| {
                        views.pane_ui(ui, pane, state, session, &mut actions);
                    }),
                None if state.is_opening => drop(ui.centered_and_justified(Ui::spinner)),
                None => views.welcome_ui(ui, state, &mut actions),
            });
        views::dragged_ui(ui);
        views.dialog_ui(ui, state, &mut actions);
        self.focus.end(ui.ctx());
        // Windows ends a program at logoff without a word, so nothing waits for the end.
        if ui.input(|input| input.pointer.any_released())
            && self.state.preferences_problem.is_none()
        {
            self.keep_layout();
        }
        if !actions.is_empty() {
            self.apply(actions);
            ui.ctx().request_repaint();
        }
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        self.state.keep_draft(true);
        self.state.keep_board(true);
        self.keep_layout();
    }
}
