//! The bar of the full screen, which still tells of problems and alarms.

use eframe::egui::{Key, Popup, RichText, Ui};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, PlotsIntent};
use crate::gui::model::session::Session;

pub fn locked_toolbar_ui(ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) {
    let buttons = |ui: &mut Ui| {
        let leave = ui
            .button("Leave the full screen")
            .on_hover_text("F11, or Esc");
        if leave.clicked() || is_escaped(ui, session) {
            intents.push(PlotsIntent::FullScreen(false).into());
        }
        super::problems_ui(ui, session, intents);
    };
    let title = widgets::with_icon(icons::LOCK, &session.title());
    widgets::sides(ui, buttons, |ui| {
        widgets::cell(ui, RichText::new(title).weak())
    });
}

/// Esc first closes a form or a dialog, or removes the cursors.
fn is_escaped(ui: &Ui, session: &Session) -> bool {
    let id = ui.scope_id().with("had focus");
    // egui takes the focus away at Esc, before anything is drawn.
    let has_focus = ui.ctx().text_edit_focused();
    let had_focus =
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, false), has_focus));
    let is_for_another = had_focus
        || Popup::is_any_open(ui.ctx())
        || ui.memory(|memory| memory.top_modal_layer().is_some())
        || session.plots.layout().time.cursors.is_some();
    !is_for_another && ui.input(|input| input.key_pressed(Key::Escape))
}
