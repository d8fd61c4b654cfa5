//! The Publish pane: a message written as JSON, and sent in either format.

use std::sync::Arc;

use eframe::egui::{
    ComboBox, Key, KeyboardShortcut, Modifiers, RichText, ScrollArea, TextEdit, Ui,
};
use mads_core::Value;
use mads_core::series::ENVELOPE;
use mads_core::store::{Inspected, SourceId};
use mads_core::wire::{self, DecodeError, Encoding};

use super::{PublishIntent, PublishModel};
use crate::gui::features::message::Selected;
use crate::gui::features::sources::{OpenSource, Sources};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::units;

const SEND: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Enter);
/// The editor lays out its whole text on the window's thread.
const MAX_COPIED_BYTES: usize = 256 << 10;

pub struct PublishView {
    destination: Option<SourceId>,
    topic: String,
    text: String,
    payload: Result<Value, DecodeError>,
    encoding: Encoding,
}

impl Default for PublishView {
    fn default() -> Self {
        Self {
            destination: None,
            topic: String::new(),
            text: "{}".to_owned(),
            payload: Ok(Value::object([])),
            encoding: Encoding::Json,
        }
    }
}

impl PublishView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        model: &PublishModel,
        sources: &Sources,
        selected: Option<&Selected>,
        intents: &mut Vec<Intent>,
    ) {
        let networks: Vec<&OpenSource> = sources
            .iter()
            .filter(|source| source.is_live() && !source.has_ended())
            .collect();
        let chosen = networks
            .iter()
            .find(|source| Some(&source.id) == self.destination.as_ref());
        let Some(&destination) = chosen.or(networks.first()) else {
            return widgets::empty(
                ui,
                icons::PAPER_PLANE_TILT,
                "Connect to a network in the Sources, and publish on it from here.",
            );
        };
        if networks.len() > 1 {
            let list = ComboBox::from_id_salt("destination")
                .truncate()
                .width(ui.available_width())
                .selected_text(destination.name());
            let list = list.show_ui(ui, |ui| {
                for source in &networks {
                    if widgets::option(ui, source.id == destination.id, source.name()) {
                        self.destination = Some(source.id.clone());
                    }
                }
            });
            list.response.accessible_name("Network to publish on");
        }
        let was_pressed = ui.input_mut(|input| input.consume_shortcut(&SEND));
        let (is_copied, _) = widgets::sides(
            ui,
            |ui| {
                widgets::icon_button_if(
                    ui,
                    selected.is_some(),
                    icons::COPY,
                    "Start from the selected message",
                )
                .clicked()
            },
            |ui| {
                widgets::text_field(
                    ui,
                    &mut self.topic,
                    "Topic to publish on",
                    "Topic",
                    f32::INFINITY,
                )
            },
        );
        if is_copied && let Err(reason) = self.copy(selected.and_then(|it| it.inspected(sources))) {
            intents.push(Intent::notify(Tone::Info, reason));
        }
        self.editor_ui(ui);
        let is_ready = self.payload.is_ok() && !self.topic.is_empty();
        let (is_clicked, ()) = widgets::sides(
            ui,
            |ui| {
                let button =
                    widgets::primary_button(ui, is_ready, icons::PAPER_PLANE_TILT, "Publish");
                button
                    .on_hover_text(ui.ctx().format_shortcut(&SEND))
                    .clicked()
            },
            |ui| {
                widgets::choice(
                    ui,
                    &mut self.encoding,
                    &[(Encoding::Json, "JSON"), (Encoding::MsgPack, "MsgPack")],
                )
            },
        );
        if let Some(payload) = self
            .payload
            .as_ref()
            .ok()
            .filter(|_| is_ready && (is_clicked || was_pressed))
        {
            let message = PublishIntent {
                to: destination.id.clone(),
                topic: self.topic.clone(),
                payload: payload.clone(),
                encoding: self.encoding,
            };
            intents.push(message.into());
        }
        let remark = match (&self.payload, &model.latest) {
            (Err(error), _) => RichText::new(format::capitalised(&error.to_string()))
                .color(ui.visuals().error_fg_color),
            (_, Some((topic, at))) => RichText::new(format!(
                "Published on {topic:?} at {}.",
                units::local_time(*at, "%H:%M:%S")
            ))
            .weak(),
            _ if destination.bound().is_some() => {
                RichText::new("The topic is the routing key.").weak()
            }
            _ => RichText::new("An object also gets the time and host.").weak(),
        };
        widgets::cell(ui, remark.small());
    }

    fn editor_ui(&mut self, ui: &mut Ui) {
        let height: f32 = (ui.available_height() - 56.0).max(40.0);
        ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                let editor = TextEdit::multiline(&mut self.text)
                    .font(eframe::egui::TextStyle::Monospace)
                    .desired_rows(1);
                if ui
                    .add_sized([ui.available_width(), height], editor)
                    .accessible_name("Payload to publish")
                    .changed()
                {
                    self.payload = wire::parse_json(self.text.as_bytes());
                }
            });
    }

    fn copy(&mut self, inspected: Option<&Arc<Inspected>>) -> Result<(), &'static str> {
        let inspected = inspected.ok_or("The selected topic has no message yet.")?;
        let mut payload = inspected
            .decoded
            .payload
            .clone()
            .map_err(|_| "The selected message cannot be read.")?;
        if let Value::Object(entries) = &mut payload {
            entries.retain(|(key, _)| !ENVELOPE.contains(&key.as_str()));
        }
        let text = serde_json::to_string_pretty(&payload)
            .ok()
            .filter(|text| text.len() <= MAX_COPIED_BYTES);
        self.text =
            text.ok_or("The selected message is over 256 KiB, which is too much to edit here.")?;
        self.payload = wire::parse_json(self.text.as_bytes());
        self.topic = String::from_utf8_lossy(inspected.message.topic()).into();
        Ok(())
    }
}
