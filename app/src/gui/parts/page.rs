//! What the shell asks of each page.

use eframe::egui::Ui;

use crate::gui::kit::focus;
use crate::gui::model::intent::{Intent, Pane, PaneCommand};
use crate::gui::model::preferences::Preferences;
use crate::gui::model::session::Session;

/// A page keeps for itself only what is being typed, and what is chosen, folded or scrolled.
pub trait PageView {
    /// Its icon and its name in the rail. It has none if it has nothing to show for these sources.
    fn label(&self, session: &Session) -> Option<(&'static str, &'static str)>;

    /// Brings one of its panes into view.
    fn reveal(&mut self, _pane: Pane) {}

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>);
}

#[derive(Clone, Copy)]
pub struct PageInputs<'a> {
    pub session: &'a Session,
    pub preferences: &'a Preferences,
    pub command: Option<PaneCommand>,
}

impl PageInputs<'_> {
    /// Call this where a pane begins, so that a shortcut can put the focus there.
    pub fn begin_pane(&self, ui: &Ui, pane: Pane) {
        if self.command == Some(PaneCommand::Enter(pane)) {
            focus::give_to_next(ui);
        }
    }

    /// What comes from a broker that no longer answers looks as doubtful as it is.
    pub fn dim_if_stale(&self, ui: &mut Ui) {
        if self.session.broker.is_stale() {
            ui.multiply_opacity(0.45);
        }
    }
}
