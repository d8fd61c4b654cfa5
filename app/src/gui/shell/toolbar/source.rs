//! The toolbar of a session that only watches a source.

use eframe::egui::{RichText, Ui};
use mads_core::source::Link;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, SessionIntent};
use crate::gui::model::sources::OpenSource;

/// `record` draws the record button.
pub fn source_toolbar_ui(
    ui: &mut Ui,
    source: &OpenSource,
    needs_password: bool,
    record: impl FnOnce(&mut Ui, &mut Vec<Intent>),
    intents: &mut Vec<Intent>,
) {
    if !source.is_live() {
        return recording_ui(ui, source, intents);
    }
    let attached = source.attached();
    let bound = source.bound();
    match source.link {
        Link::Up { .. } if needs_password => {
            widgets::state_pill(ui, Some(Tone::Warning), icons::KEY, "Not signed in")
        }
        Link::Up { .. } => {
            widgets::state_pill(ui, Some(Tone::Good), icons::PLUGS_CONNECTED, "Connected")
        }
        Link::Ended(_) => widgets::state_pill(ui, None, icons::MINUS_CIRCLE, "Ended"),
        Link::Failed(_) => widgets::state_pill(ui, Some(Tone::Error), icons::X_CIRCLE, "Refused"),
        Link::Connecting | Link::Down(_) => {
            widgets::state_pill(ui, Some(Tone::Warning), icons::CIRCLE_DASHED, "Connecting")
        }
    }
    if widgets::button(ui, icons::X, "Disconnect")
        .on_hover_text("Stop watching this network")
        .clicked()
    {
        intents.push(SessionIntent::Leave.into());
    }
    record(ui, intents);
    if attached.is_some_and(|it| it.saved.keys.is_some())
        || bound.is_some_and(|it| it.exchange.is_tls)
    {
        widgets::lock(ui);
    }
    widgets::settings_uri(ui, &source.id.to_string(), "What this window watches");
}

fn recording_ui(ui: &mut Ui, source: &OpenSource, intents: &mut Vec<Intent>) {
    widgets::state_pill(ui, Some(Tone::Info), icons::FILM_STRIP, "Playback");
    if widgets::button(ui, icons::X, "Close").clicked() {
        intents.push(SessionIntent::Leave.into());
    }
    widgets::cell(ui, RichText::new(source.id.to_string()).monospace());
}
