//! What surrounds the panes: the dock, the toolbar, notices, dialogs, the palette and preferences.

mod banners;
mod commands;
mod dialog_view;
mod dialogs;
mod dock;
mod files;
mod forms;
mod help;
mod palette;
mod panes;
pub mod preferences;
mod toolbar;
mod welcome;

pub use banners::{Banner, banners_ui};
pub use commands::take_keys;
use dialogs::Dialogs;
pub use dialogs::{Dialog, Origin};
use dock::Dock;
pub use dock::Pane;
use eframe::egui::{Context, ViewportCommand};
use files::Files;
pub use files::{Contents, FileIntent, Purpose};
pub use panes::{PaneCommand, Views, applies};
use preferences::{Preferences, ThemeChoice, WindowMemory};
pub use toolbar::toolbar_ui;
pub use welcome::welcome_ui;

use crate::gui::confirm::Question;
use crate::gui::effects::{Effects, TaskId};
use crate::gui::intent::Intent;
use crate::gui::kit::focus;
use crate::gui::kit::theme::Tone;
use crate::gui::session::SessionIntent;

const MAX_NOTICES: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum ShellIntent {
    Open(Dialog),
    CloseDialog,
    /// Chooses among the answers of the question on show.
    Answer(usize),
    Notify(Banner),
    DismissNotice(String),
    Show(Pane),
    /// Shows the command's pane, which then carries it out.
    Tell(PaneCommand),
    ResetLayout,
    SetTheme(ThemeChoice),
    CancelTask(TaskId),
    Quit,
}

pub struct Shell {
    pub dock: Dock,
    pub dialogs: Dialogs,
    pub files: Files,
    pub notices: Vec<Banner>,
    pub is_quitting: bool,
    /// Preferences that could not be read are not written after each click.
    pub may_store_layout: bool,
    pane_command: Option<PaneCommand>,
}

impl Shell {
    pub fn new(preferences: &Preferences, has_file_dialogs: bool, may_store_layout: bool) -> Self {
        Self {
            dock: Dock::restore(&preferences.layout),
            dialogs: Dialogs::default(),
            files: Files {
                has_dialogs: has_file_dialogs,
            },
            notices: Vec::new(),
            is_quitting: false,
            may_store_layout,
            pane_command: None,
        }
    }

    pub fn update(&mut self, intent: ShellIntent, origin: Origin, effects: &mut Effects) {
        match intent {
            ShellIntent::Open(dialog) => self.dialogs.open(dialog, origin),
            ShellIntent::CloseDialog | ShellIntent::Answer(_) => self.dialogs.close(),
            ShellIntent::Notify(notice) => {
                log::info!(target: "notice", "{}", notice.text);
                self.notices.retain(|shown| shown.text != notice.text);
                self.notices
                    .drain(..self.notices.len().saturating_sub(MAX_NOTICES - 1));
                self.notices.push(notice);
            }
            ShellIntent::DismissNotice(text) => self.notices.retain(|shown| shown.text != text),
            ShellIntent::Show(pane) => self.dock.show(pane),
            ShellIntent::Tell(command) => {
                self.dock.show(command.pane());
                self.pane_command = Some(command);
            }
            ShellIntent::ResetLayout => self.dock = Dock::default(),
            ShellIntent::SetTheme(theme) => {
                effects.remember(move |preferences| preferences.theme = theme)
            }
            ShellIntent::CancelTask(id) => effects.tasks.cancel(id),
            ShellIntent::Quit => {
                self.is_quitting = true;
                effects.context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    pub fn ask(&mut self, question: Question, origin: Origin, effects: &Effects) {
        let context = &effects.context;
        // A minimised window can be closed from the taskbar, and its question must be visible.
        if context.input(|input| input.viewport().minimized) == Some(true) {
            context.send_viewport_cmd(ViewportCommand::Minimized(false));
            context.send_viewport_cmd(ViewportCommand::Focus);
        }
        self.dialogs
            .open(Dialog::Question(Box::new(question)), origin);
    }

    /// The command for this frame. It waits until a closed dialog has let go of the focus.
    pub fn take_pane_command(&mut self, context: &Context) -> Option<PaneCommand> {
        let command = self.pane_command.take_if(|_| focus::is_free(context));
        if self.pane_command.is_some() && self.dialogs.shown().is_none() {
            context.request_repaint();
        }
        command
    }

    /// Errors and offers are about the session before, but for an offer to open a recording.
    pub fn begin_session(&mut self) {
        let opens_recording =
            |intent: &Intent| matches!(intent, Intent::Session(SessionIntent::OpenRecording(_)));
        self.notices.retain(|it| {
            it.tone != Tone::Error && it.buttons.iter().all(|(_, intent)| opens_recording(intent))
        });
    }

    pub fn store_layout(&self, effects: &mut Effects) {
        let layout = self.dock.saved();
        if layout != effects.preferences().layout {
            effects.remember(move |preferences| preferences.layout = layout.clone());
        }
        let stored = effects.preferences().window;
        if let Some(window) =
            WindowMemory::now(&effects.context, stored).filter(|it| Some(*it) != stored)
        {
            effects.remember(move |preferences| preferences.window = Some(window));
        }
    }
}
