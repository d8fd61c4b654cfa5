//! The Publish pane: a message written as JSON, and sent in any form.

mod saved;

use std::collections::BTreeSet;
use std::sync::Arc;

use eframe::egui::{
    ComboBox, Key, KeyboardShortcut, Label, Modifiers, Popup, Response, RichText, ScrollArea,
    TextEdit, Ui,
};
use mads_core::Value;
use mads_core::series::ENVELOPE;
use mads_core::settings::Role;
use mads_core::store::{Inspected, SourceId};
use mads_core::text::excerpt;
use mads_core::topic::is_reserved;
use mads_core::wire::{self, DecodeError, Encoding};
use saved::saved_ui;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, Outgoing, PublishIntent, Selected};
use crate::gui::model::layout::Control;
use crate::gui::model::preferences::SavedMessage;
use crate::gui::model::publish::{PublishModel, is_administered, is_window, loss, subscribers};
use crate::gui::model::sources::{OpenSource, Sources};
use crate::gui::pages::plots::tiles::controls::message_offers_ui;

const SEND: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Enter);

/// The editor lays out its whole text on the window's thread.
const MAX_COPIED_BYTES: usize = 256 << 10;

const MAX_COMPLETIONS: usize = 8;

/// Each with its name, and who reads it.
const FORMS: [(Encoding, &str, &str); 3] = [
    (
        Encoding::Json,
        "Compressed JSON",
        "Agents of every version read it. Arduino boards do not.",
    ),
    (
        Encoding::PlainJson,
        "Plain JSON",
        "Arduino boards read it, and so do agents from MADS 2.2.",
    ),
    (
        Encoding::MsgPack,
        "MsgPack",
        "Agents from MADS 2.2 read it. Arduino boards do not.",
    ),
];

#[derive(Clone, Copy)]
pub struct PublishInputs<'a> {
    pub model: &'a PublishModel,
    pub broker: &'a BrokerModel,
    pub sources: &'a Sources,
    pub selected: Option<&'a Selected>,
    pub saved: &'a [SavedMessage],
}

pub struct PublishView {
    destination: Option<SourceId>,
    message: SavedMessage,
    payload: Result<Value, DecodeError>,
}

impl Default for PublishView {
    fn default() -> Self {
        Self {
            destination: None,
            message: SavedMessage {
                topic: String::new(),
                text: "{}".to_owned(),
                form: None,
            },
            payload: Ok(Value::object([])),
        }
    }
}

impl PublishView {
    pub fn ui(&mut self, ui: &mut Ui, inputs: PublishInputs<'_>, intents: &mut Vec<Intent>) {
        let Some(destination) = self.destination_ui(ui, inputs.sources) else {
            return widgets::empty(
                ui,
                icons::PAPER_PLANE_TILT,
                "Connect to a broker or an exchange, and publish on it from here.",
            );
        };
        let was_pressed = ui.input_mut(|input| input.consume_shortcut(&SEND));
        self.topic_ui(ui, inputs, destination, intents);
        self.editor_ui(ui);
        let (is_clicked, encoding) = widgets::sides(
            ui,
            {
                let is_ready = self.is_ready();
                move |ui| {
                    let button =
                        widgets::primary_button(ui, is_ready, icons::PAPER_PLANE_TILT, "Publish");
                    button
                        .on_hover_text(ui.ctx().format_shortcut(&SEND))
                        .clicked()
                }
            },
            |ui| self.form_ui(ui, destination, inputs),
        );
        if (is_clicked || was_pressed)
            && self.is_ready()
            && let Ok(payload) = &self.payload
        {
            let to = destination.id.clone();
            let topic = self.message.topic.clone();
            intents.push(
                PublishIntent::Send(Outgoing {
                    to,
                    topic,
                    payload: payload.clone(),
                    encoding,
                })
                .into(),
            );
        }
        let is_observed = is_administered(destination, inputs.broker, inputs.sources)
            && !self.message.topic.is_empty();
        let before = match &self.payload {
            Err(error) => RichText::new(format::capitalised(&error.to_string()))
                .color(ui.visuals().error_fg_color),
            Ok(payload) if is_observed => remark(
                ui,
                &audience(&self.message.topic, payload, encoding, inputs.broker),
            ),
            _ if destination.bound().is_some() => {
                RichText::new("The topic is the routing key.").weak()
            }
            _ => RichText::new(
                FORMS
                    .iter()
                    .find(|it| it.0 == encoding)
                    .map_or("", |it| it.2),
            )
            .weak(),
        };
        ui.spacing_mut().item_spacing.y = 2.0;
        let latest = inputs.model.latest.as_ref();
        let is_repeated = latest.is_some_and(|(text, _)| text.ends_with(before.text()));
        let before = (!is_repeated).then_some(before);
        for text in before.into_iter().chain(latest.map(|it| remark(ui, it))) {
            ui.add(Label::new(text.small()).wrap());
        }
    }

    fn is_ready(&self) -> bool {
        self.payload.is_ok() && !self.message.topic.is_empty()
    }

    fn destination_ui<'a>(&mut self, ui: &mut Ui, sources: &'a Sources) -> Option<&'a OpenSource> {
        let networks: Vec<&OpenSource> = sources.iter().filter(|it| it.takes_messages()).collect();
        let chosen = networks
            .iter()
            .find(|it| Some(&it.id) == self.destination.as_ref());
        let destination = *chosen.or(networks.first())?;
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
        Some(destination)
    }

    fn topic_ui(
        &mut self,
        ui: &mut Ui,
        inputs: PublishInputs<'_>,
        destination: &OpenSource,
        intents: &mut Vec<Intent>,
    ) {
        let typed = self.is_ready().then(|| self.message.clone());
        let mut topic = self.message.topic.clone();
        let ((picked, is_copied), field) = widgets::sides(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                let picked = saved_ui(ui, inputs.saved, typed, intents);
                self.make_control_ui(ui, destination, intents);
                let copy = widgets::icon_button_if(
                    ui,
                    inputs.selected.is_some(),
                    icons::COPY,
                    "Start from the selected message",
                );
                (picked, copy.clicked())
            },
            |ui| {
                widgets::text_field(
                    ui,
                    &mut topic,
                    "Topic to publish on",
                    "Topic",
                    f32::INFINITY,
                )
            },
        );
        self.message.topic = topic;
        self.complete(&field, inputs, destination);
        if let Some(message) = picked {
            (self.message, self.payload) =
                (message.clone(), wire::parse_json(message.text.as_bytes()));
        }
        if is_copied
            && let Err(reason) =
                self.copy(inputs.selected.and_then(|it| it.inspected(inputs.sources)))
        {
            intents.push(Intent::notify(Tone::Info, reason));
        }
    }

    fn make_control_ui(&self, ui: &mut Ui, destination: &OpenSource, intents: &mut Vec<Intent>) {
        let name = "Make a control from this message";
        let button = widgets::icon_button_if(ui, self.is_ready(), icons::SLIDERS_HORIZONTAL, name);
        Popup::menu(&button).show(|ui| {
            ui.set_width(260.0);
            let payload = self.payload.as_ref().ok();
            match payload.and_then(|it| Control::button(&destination.id, &self.message.topic, it)) {
                Some(mut control) => {
                    control.form = self.message.form;
                    message_offers_ui(ui, &control, intents);
                }
                None => _ = widgets::hint(ui, "A control's message has 4 KiB at most."),
            }
        });
    }

    /// Offers the topics that are subscribed to or seen, and that have the typed text in them.
    fn complete(&mut self, field: &Response, inputs: PublishInputs<'_>, destination: &OpenSource) {
        let id = field.id.with("completions");
        let is_pointed_at = field
            .ctx
            .pointer_hover_pos()
            .and_then(|at| field.ctx.layer_id_at(at))
            .is_some_and(|layer| layer.id == id);
        if !field.has_focus() && !is_pointed_at {
            return;
        }
        let peers = inputs.broker.status.peers.iter().filter(|it| {
            it.role == Role::Subscriber
                && is_administered(destination, inputs.broker, inputs.sources)
        });
        let seen = inputs
            .sources
            .history
            .source(&destination.id)
            .into_iter()
            .flat_map(|it| it.topics())
            .map(|(topic, _)| topic);
        let names = peers
            .flat_map(|it| it.topics.iter())
            .chain(seen)
            .map(ToString::to_string);
        let typed = self.message.topic.clone();
        let fitting = names.filter(|it| {
            !it.is_empty() && !is_reserved(it) && it.to_lowercase().contains(&typed.to_lowercase())
        });
        let offered: BTreeSet<String> = fitting.take(MAX_COMPLETIONS).collect();
        if offered.is_empty() || offered.contains(&typed) {
            return;
        }
        if field.has_focus()
            && let Some(first) = offered.first()
            && field
                .ctx
                .input_mut(|input| input.consume_key(Modifiers::NONE, Key::ArrowDown))
        {
            self.message.topic.clone_from(first);
        }
        Popup::from_response(field)
            .id(id)
            .width(field.rect.width())
            .show(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for name in offered {
                    if widgets::list_item(ui, excerpt(&name, 40))
                        .accessible_name(format!("Complete to {name}"))
                        .clicked()
                    {
                        self.message.topic = name;
                    }
                }
            });
    }

    /// Gives the form that is chosen, or else one that the topic's subscribers read.
    fn form_ui(
        &mut self,
        ui: &mut Ui,
        destination: &OpenSource,
        inputs: PublishInputs<'_>,
    ) -> Encoding {
        // An exchange gets JSON as it is.
        let forms = &FORMS[usize::from(destination.bound().is_some())..];
        let wanted = self.message.form.unwrap_or_else(|| {
            if is_administered(destination, inputs.broker, inputs.sources) {
                inputs.broker.encoding_for(&self.message.topic)
            } else {
                inputs.broker.encoding_on(destination)
            }
        });
        let (encoding, name, _) = *forms.iter().find(|it| it.0 == wanted).unwrap_or(&forms[0]);
        let list = ComboBox::from_id_salt("form")
            .width(140.0)
            .selected_text(name)
            .show_ui(ui, |ui| {
                for &(form, name, _) in forms {
                    if widgets::option(ui, form == encoding, name) {
                        self.message.form = Some(form);
                    }
                }
            });
        list.response.accessible_name("Form of the message");
        encoding
    }

    fn editor_ui(&mut self, ui: &mut Ui) {
        let height = (ui.available_height() - 100.0).max(40.0);
        let area = ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink(false);
        area.follow_focus(ui, |ui| {
            let editor = TextEdit::multiline(&mut self.message.text)
                .font(eframe::egui::TextStyle::Monospace)
                .desired_rows(1);
            if ui
                .add_sized([ui.available_width(), height], editor)
                .accessible_name("Payload to publish")
                .changed()
            {
                self.payload = wire::parse_json(self.message.text.as_bytes());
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
        self.message.text =
            text.ok_or("The selected message is over 256 KiB, which is too much to edit here.")?;
        self.payload = wire::parse_json(self.message.text.as_bytes());
        self.message.topic = String::from_utf8_lossy(inspected.message.topic()).into();
        Ok(())
    }
}

/// Who would get a message, or a warning if any of them would drop it.
fn audience(
    topic: &str,
    payload: &Value,
    encoding: Encoding,
    broker: &BrokerModel,
) -> (String, bool) {
    let subscribed = broker.status.subscribers_of(topic.as_bytes());
    let peers = Vec::from_iter(subscribed.filter(|it| !is_window(it)));
    if peers.is_empty() {
        return ("Nobody subscribes to this topic now.".to_owned(), false);
    }
    if let Some(loss) = loss(topic, payload, encoding, broker) {
        return (loss, true);
    }
    let agents = peers.iter().filter_map(|it| it.agent.as_ref());
    let mut text = format!("It goes to {}.", subscribers(agents, peers.len()));
    if broker.is_for_board(topic) {
        text += " For a board, no time and host are added.";
    }
    (text, false)
}

fn remark(ui: &Ui, (text, is_warning): &(String, bool)) -> RichText {
    if *is_warning {
        RichText::new(text).color(ui.visuals().warn_fg_color)
    } else {
        RichText::new(text).weak()
    }
}
