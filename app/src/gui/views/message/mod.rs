//! The Message pane: the latest payload of the selected topic.

mod raw;
mod tree;

use std::sync::Arc;

use eframe::egui::{RichText, Ui};
use mads_core::store::Inspected;

use super::topics::format_name;
use crate::gui::action::Action;
use crate::gui::state::{Session, State};
use crate::gui::theme::{self, Tone};
use crate::gui::{format, icons, widgets};
use crate::units;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Tree,
    Text,
    Hex,
}

#[derive(Default)]
pub struct MessageView {
    mode: Mode,
    /// Keeps this message on show while newer ones arrive.
    is_held: bool,
    shown: Option<Arc<Inspected>>,
    tree: tree::Tree,
    text: Option<raw::Text>,
}

impl MessageView {
    pub fn ui(&mut self, ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
        let Some(topic) = &session.selected else {
            return widgets::empty(
                ui,
                icons::BRACKETS_CURLY,
                "Click a topic to read its messages. Then click any number to plot it.",
            );
        };
        let is_selected =
            |inspected: &Arc<Inspected>| inspected.message.topic() == topic.as_bytes();
        if self.shown.take_if(|shown| !is_selected(shown)).is_some() {
            (self.is_held, self.tree) = Default::default();
        }
        let latest: Option<Arc<Inspected>> =
            state.store.read().inspected().cloned().filter(is_selected);
        if let Some(latest) = latest.filter(|_| !self.is_held)
            && self
                .shown
                .as_ref()
                .is_none_or(|shown| !Arc::ptr_eq(shown, &latest))
        {
            (self.shown, self.text) = (Some(latest), None);
            self.tree.outdate();
        }
        let Some(shown) = self.shown.clone() else {
            return widgets::empty(
                ui,
                icons::BRACKETS_CURLY,
                "Waiting for a message on this topic.",
            );
        };

        widgets::sides(
            ui,
            |ui| {
                widgets::choice(
                    ui,
                    &mut self.mode,
                    &[
                        (Mode::Tree, "Tree"),
                        (Mode::Text, "Text"),
                        (Mode::Hex, "Hex"),
                    ],
                )
            },
            |ui| {
                widgets::cell(
                    ui,
                    RichText::new(format::excerpt(&topic.to_string(), 200)).font(theme::bold(13.5)),
                )
            },
        );
        widgets::sides(
            ui,
            |ui| {
                ui.checkbox(&mut self.is_held, "Hold")
                    .on_hover_text("Keep this message while newer ones arrive")
            },
            |ui| widgets::cell(ui, RichText::new(summary(&shown)).small().weak()),
        );
        match (&shown.decoded.payload, self.mode) {
            (Ok(payload), Mode::Tree) => self.tree.ui(ui, payload, session, topic, actions),
            (Ok(payload), Mode::Text) => self
                .text
                .get_or_insert_with(|| raw::Text::of(payload))
                .ui(ui),
            (Ok(_), Mode::Hex) => raw::hex_ui(ui, &shown.message),
            (Err(error), _) => {
                widgets::notice(
                    ui,
                    Tone::Warning,
                    &format!(
                        "Shown as bytes: {}",
                        format::excerpt(&error.to_string(), 300)
                    ),
                    |_| {},
                );
                raw::hex_ui(ui, &shown.message);
            }
        }
    }
}

fn summary(
    Inspected {
        message, decoded, ..
    }: &Inspected,
) -> String {
    let mut parts: Vec<String> = vec![
        units::local_time(message.received_at(), "%H:%M:%S%.3f"),
        format_name(decoded.format).to_owned()
            + if decoded.compressed {
                ", compressed"
            } else {
                ""
            },
        units::bytes(message.size() as f64),
    ];
    parts.extend(
        decoded
            .blob_bytes
            .map(|bytes| format!("blob of {}", units::bytes(bytes as f64))),
    );
    parts.join("  ·  ")
}
