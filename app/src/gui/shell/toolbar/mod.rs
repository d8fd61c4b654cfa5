//! The bar that is always there: the menu, and what the session is about.

mod broker;
mod locked;
mod source;

use broker::broker_toolbar_ui;
use eframe::egui::{Button, Frame, Margin, Panel, Popup, RichText, Ui};
use source::source_toolbar_ui;

use super::commands;
use super::drawer::problems_button_ui;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane, ShellIntent};
use crate::gui::model::preferences::Preferences;
use crate::gui::model::session::Session;
use crate::gui::pages::agents::keep_ui;
use crate::gui::parts::record::record_ui;

pub fn toolbar_ui(
    ui: &mut Ui,
    session: &Session,
    preferences: &Preferences,
    intents: &mut Vec<Intent>,
) {
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(Margin::symmetric(8, 7));
    Panel::top("toolbar")
        .frame(frame)
        .show_separator_line(false)
        .show(ui, |ui| {
            if session.plots.is_locked {
                return locked::locked_toolbar_ui(ui, session, intents);
            }
            ui.horizontal(|ui| {
                let menu = widgets::icon_button(ui, icons::LIST, "Menu");
                Popup::menu(&menu).show(|ui| menu_ui(ui, preferences, intents));
                let Session {
                    broker,
                    recorders,
                    sources,
                    ..
                } = session;
                let Some(source) = sources.first() else {
                    return;
                };
                let record = |ui: &mut Ui, intents: &mut Vec<Intent>| {
                    match session.runs.choices(&source.id) {
                        Some(choices) => keep_ui(ui, &source.id, choices, intents),
                        None => record_ui(ui, source, recorders, false, intents),
                    }
                    problems_ui(ui, session, intents);
                };
                if broker.rights.observe {
                    broker_toolbar_ui(ui, broker, record, intents);
                } else {
                    source_toolbar_ui(ui, source, broker.needs_password(), record, intents);
                }
            });
        });
}

fn problems_ui(ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) {
    if session.has_pane(Pane::Problems) {
        let is_unknown = session.broker.is_stale() || session.broker.needs_password();
        let sees_agents = session.broker.rights.observe || !session.has_pane(Pane::Broker);
        problems_button_ui(ui, &session.problems, is_unknown, sees_agents, intents);
    }
}

fn menu_ui(ui: &mut Ui, preferences: &Preferences, intents: &mut Vec<Intent>) {
    ui.set_min_width(220.0);
    for (index, group) in commands::of_menu().into_iter().enumerate() {
        for command in group {
            let keys = command
                .keys
                .map(|keys| ui.ctx().format_shortcut(&keys))
                .unwrap_or_default();
            if ui
                .add(Button::new(&command.label).shortcut_text(keys))
                .accessible_name(&command.label)
                .clicked()
            {
                intents.push(command.intent);
            }
        }
        ui.separator();
        if index == 0 {
            let themes = commands::themes().into_iter();
            let chosen = themes
                .filter(|&(theme, label)| ui.radio(preferences.theme == theme, label).clicked());
            intents.extend(chosen.map(|(theme, _)| ShellIntent::SetTheme(theme).into()));
        }
    }
    ui.label(
        RichText::new(concat!("MADS Studio ", env!("CARGO_PKG_VERSION")))
            .small()
            .weak(),
    );
}
