//! What surrounds the pages: the rail, the toolbar, the drawer, notices, dialogs and the manual.

mod arrangement;
mod banners;
mod commands;
mod connect;
mod dialog_view;
mod dialogs;
mod drawer;
mod files;
mod forms;
mod manual;
mod pages;
mod palette;
mod player;
mod python_agent;
mod rail;
mod toolbar;
mod view;
mod welcome;

use arrangement::Arrangement;
use dialog_view::DialogView;
use dialogs::Dialogs;
pub use dialogs::Origin;
use eframe::egui::{Context, ViewportCommand};
use files::Files;
use pages::Pages;
pub use view::ShellInputs;

use crate::gui::kit::focus;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{
    Banner, Dialog, Intent, Pane, PaneCommand, Question, SessionIntent, ShellIntent,
};
use crate::gui::model::preferences::{Preferences, WindowMemory};

const MAX_NOTICES: usize = 3;

pub struct Shell {
    pub dialogs: Dialogs,
    pub files: Files,
    pub is_quitting: bool,
    /// Preferences that could not be read are not written after each click.
    pub may_store_layout: bool,
    arrangement: Arrangement,
    pages: Pages,
    dialog_view: DialogView,
    notices: Vec<Banner>,
    pane_command: Option<PaneCommand>,
}

impl Shell {
    pub fn new(preferences: &Preferences, has_file_dialogs: bool, may_store_layout: bool) -> Self {
        Self {
            arrangement: Arrangement::restore(&preferences.layout),
            pages: Pages::default(),
            dialog_view: DialogView::default(),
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
            ShellIntent::Show(pane) => self.show(pane),
            ShellIntent::GoTo(page) => self.arrangement.show(page),
            ShellIntent::ShowBeside(page) => self.arrangement.show_beside(page),
            ShellIntent::ToggleDrawer => self.arrangement.is_drawer_open ^= true,
            ShellIntent::Tell(command) => {
                self.show(command.pane());
                self.pane_command = Some(command);
            }
            ShellIntent::ResetLayout => self.arrangement = Arrangement::default(),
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

    fn show(&mut self, pane: Pane) {
        match pane.page() {
            Some(page) => {
                self.arrangement.show(page);
                self.pages.get_mut(page).reveal(pane);
            }
            None => self.arrangement.is_drawer_open = true,
        }
    }

    /// The command for this frame. It waits until a closed dialog has let go of the focus.
    fn take_pane_command(&mut self, context: &Context) -> Option<PaneCommand> {
        let command = self.pane_command.take_if(|_| focus::is_free(context));
        if self.pane_command.is_some() && self.dialogs.shown().is_none() {
            context.request_repaint();
        }
        command
    }

    /// Errors and offers are about the session before, but for an offer to open a recording.
    pub fn begin_session(&mut self) {
        self.pages = Pages::default();
        let opens_recording =
            |intent: &Intent| matches!(intent, Intent::Session(SessionIntent::OpenRecording(_)));
        self.notices.retain(|it| {
            it.tone != Tone::Error && it.buttons.iter().all(|(_, intent)| opens_recording(intent))
        });
    }

    pub fn store_layout(&self, effects: &mut Effects) {
        let layout = self.arrangement.saved();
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
