//! Draws the whole window.

use eframe::egui::{CentralPanel, Frame, Margin, Ui};

use super::connect::ConnectInputs;
use super::pages::shown_pages;
use super::{Shell, banners, commands, drawer, player, rail, toolbar, welcome};
use crate::gui::kit::theme::palette;
use crate::gui::model::effects::Tasks;
use crate::gui::model::intent::{Intent, Page, Pane};
use crate::gui::model::preferences::Preferences;
use crate::gui::model::session::{Phase, Sessions};
use crate::gui::model::sources::Rooms;
use crate::gui::pages::plots::dragged_ui;
use crate::gui::parts::page::PageInputs;

#[derive(Clone, Copy)]
pub struct ShellInputs<'a> {
    pub sessions: &'a Sessions,
    pub preferences: &'a Preferences,
    pub rooms: &'a Rooms,
    pub tasks: &'a Tasks,
}

impl Shell {
    /// Returns the pages that are on show.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: ShellInputs<'_>,
        intents: &mut Vec<Intent>,
    ) -> Vec<Page> {
        let ShellInputs {
            sessions,
            preferences,
            rooms,
            tasks,
        } = inputs;
        let session = sessions.open();
        let command = self.take_pane_command(ui.ctx());
        let connect = ConnectInputs {
            saved: &preferences.connections,
            rooms,
            exchanges: sessions.exchanges.as_ref(),
            stored_runs: sessions.stored_runs.as_ref(),
            session,
            keys: sessions.key_flags(),
        };
        let mut offered = Vec::new();
        let mut shown = Vec::new();
        if let Some(session) = session {
            offered = self.pages.offered(session);
            shown = shown_pages(&self.arrangement, &offered);
        }
        let is_locked = session.is_some_and(|it| it.plots.is_locked);
        if is_locked {
            shown = vec![Page::Plots];
        }
        if self.dialogs.shown().is_none() {
            commands::take_keys(ui.ctx(), session, &shown, intents);
        }
        if let Some(session) = session {
            toolbar::toolbar_ui(ui, session, preferences, intents);
        }
        banners::banners_ui(ui, session, tasks, &self.notices, intents);
        if let Some(session) = session {
            player::player_ui(ui, session.plots_inputs(), intents);
            if !is_locked {
                let has_edits = session.settings.draft.is_unsaved();
                rail::rail_ui(ui, &offered, &shown, has_edits, intents);
            }
        }
        let frame = Frame::new()
            .fill(palette(ui.visuals()).frame)
            .inner_margin(Margin {
                left: if is_locked { 6 } else { 0 },
                right: 6,
                bottom: 4,
                ..Margin::ZERO
            });
        CentralPanel::default()
            .frame(frame)
            .show(ui, |ui| match &sessions.phase {
                Phase::Open(session) => {
                    let inputs = PageInputs {
                        session,
                        preferences,
                        command,
                    };
                    if self.arrangement.is_drawer_open && session.has_pane(Pane::Problems) {
                        drawer::drawer_ui(ui, inputs, intents);
                    }
                    self.pages
                        .ui(ui, &shown, &mut self.arrangement, inputs, intents);
                }
                Phase::Opening | Phase::Closing { .. } => {
                    ui.centered_and_justified(Ui::spinner);
                }
                Phase::Welcome => welcome::welcome_ui(
                    ui,
                    &preferences.files,
                    &sessions.installed,
                    connect,
                    &mut self.dialog_view.connect,
                    intents,
                ),
            });
        dragged_ui(ui);
        let dialog = self.dialogs.shown();
        self.dialog_view.ui(
            ui.ctx(),
            dialog,
            session,
            shown.first().copied(),
            connect,
            intents,
        );
        shown
    }
}
