//! The offer to make a dashboard from a section for MADS's Rerun plugin.

use eframe::egui::Ui;
use mads_core::Value;
use mads_core::text::excerpt;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, PlotsIntent};
use crate::gui::model::layout::RerunSection;
use crate::gui::model::session::Session;

const MAX_OFFERS: usize = 6;

const HELP: &str = "Plots what this section lists for Rerun";

/// For an empty dashboard: a button for each such section.
pub fn offer_ui(ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) {
    let Ok(settings) = session.settings.draft.settings() else {
        return;
    };
    let sections = settings
        .sections()
        .filter(|(_, it)| RerunSection::of(it).is_some());
    let names = Vec::from_iter(sections.map(|(name, _)| name).take(MAX_OFFERS));
    if names.is_empty() {
        return;
    }
    ui.add_space(16.0);
    ui.vertical_centered(|ui| {
        ui.weak("The settings list plots for Rerun.");
        for name in names {
            let label = format!("Make the dashboard of {}", excerpt(name, 30));
            if widgets::button(ui, icons::SQUARES_FOUR, &label)
                .on_hover_text(HELP)
                .clicked()
            {
                intents.extend(dashboard_intents(session, name));
            }
        }
    });
}

/// For the form of a section. Any other kind of section has no button.
pub fn button_ui(
    ui: &mut Ui,
    session: &Session,
    name: &str,
    section: &Value,
    intents: &mut Vec<Intent>,
) {
    if RerunSection::of(section).is_none() {
        return;
    }
    let button = widgets::button(ui, icons::SQUARES_FOUR, "Make its dashboard");
    if button.on_hover_text(HELP).clicked() {
        intents.extend(dashboard_intents(session, name));
    }
}

fn dashboard_intents(session: &Session, name: &str) -> Vec<Intent> {
    let draft = &session.settings.draft;
    let section = draft.settings().ok().and_then(|it| it.get(&[name]));
    let Some((section, source)) = section
        .and_then(RerunSection::of)
        .zip(session.sources.first())
    else {
        return Vec::new();
    };
    let live = session.sources.live_topics.names.iter().map(String::as_str);
    let topics = Vec::from_iter(draft.routing().topics().chain(live));
    let dashboard = section.dashboard(&source.id, &topics);
    let mut intents = Vec::new();
    if !dashboard.layout.plots.is_empty() {
        let name = name.to_owned();
        let layout = Box::new(dashboard.layout);
        intents.push(PlotsIntent::AddDashboard { name, layout }.into());
    }
    if !dashboard.omissions.is_empty() {
        intents.push(Intent::notify(Tone::Warning, dashboard.omissions.join(" ")));
    }
    intents
}
