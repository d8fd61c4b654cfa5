//! The Message pane: the latest or an earlier payload of the selected topic.

mod filter;
mod history;
mod menu;
mod poses;
mod raw;
mod rows;
mod tree;

use std::sync::Arc;

use eframe::egui::{Image, RichText, Ui, vec2};
use filter::FilterView;
use mads_core::broker::Peer;
use mads_core::series::Field;
use mads_core::store::Inspected;
use mads_core::text::{self, excerpt};
use mads_core::wire::{DecodeError, Format};
use mads_core::{Pointer, Value};
use rows::{Row, Unfolded};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, theme, widgets};
use crate::gui::model::intent::{Intent, Selected, SourcesIntent};
use crate::gui::model::layout::{Change, Choice, PlotLayout, Target};
use crate::gui::model::message::{MessageModel, Preview};
use crate::gui::model::sources::Sources;
use crate::gui::pages::plots::tiles::camera;
use crate::units;

/// A payload with more rows than this gets a search field.
const FEW_ROWS: usize = 24;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Tree,
    Diff,
    Text,
    Hex,
}

#[derive(Default)]
pub struct MessageView {
    mode: Mode,
    search: String,
    filter: FilterView,
    unfolded: Unfolded,
    /// The message that the rows and the text were made from.
    shown: Option<Arc<Inspected>>,
    rows: Option<Vec<Row>>,
    text: Option<raw::Text>,
}

/// The message on show, and where it is from.
#[derive(Clone, Copy)]
struct Shown<'a> {
    sources: &'a Sources,
    layout: &'a PlotLayout,
    preview: &'a Preview,
    selected: &'a Selected,
    inspected: &'a Inspected,
}

impl MessageView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        model: &MessageModel,
        sources: &Sources,
        layout: &PlotLayout,
        peers: &[Peer],
        intents: &mut Vec<Intent>,
    ) {
        let Some(selected) = &model.selected else {
            let sentence = "Click a topic to read its messages. Then click any number to plot it.";
            return widgets::empty(ui, icons::BRACKETS_CURLY, sentence);
        };
        let topic = sources
            .history
            .source(&selected.source)
            .and_then(|it| it.topic(&selected.topic));
        let inspected = selected.inspected(sources).cloned();
        let held = topic.map(|it| it.held());
        let Some((inspected, held)) = inspected.zip(held) else {
            return widgets::empty(
                ui,
                icons::BRACKETS_CURLY,
                "Waiting for a message on this topic.",
            );
        };
        match self.shown.replace(inspected.clone()) {
            Some(earlier) if Arc::ptr_eq(&earlier, &inspected) => {}
            Some(earlier) if earlier.message.topic() == inspected.message.topic() => {
                self.rows = None;
                self.text = None;
            }
            _ => (self.rows, self.text, self.unfolded, self.search) = Default::default(),
        }
        let shown = Shown {
            sources,
            layout,
            preview: &model.preview,
            selected,
            inspected: &inspected,
        };
        ui.spacing_mut().item_spacing.y = 4.0;
        self.title_ui(ui, selected);
        self.filter.ui(ui, model, intents);
        if model.search().is_none_or(|it| it.failure.is_some()) {
            history::history_ui(ui, shown, &held, intents);
        } else if let Some(reason) = filter::why_not_shown(model, &inspected) {
            widgets::hint(ui, reason);
            return;
        }
        widgets::cell(ui, RichText::new(summary(&inspected)).small().weak());
        if let Some(id) = inspected.message.publisher() {
            let publisher = peers.iter().find(|peer| peer.id == id);
            let name = match publisher {
                Some(peer) => format!("{peer:#}"),
                // The list of connections can be a moment behind.
                None if sources.now - inspected.message.received_at() < 1.0 => {
                    "a new connection".to_owned()
                }
                None => "a connection that has closed".to_owned(),
            };
            widgets::cell(ui, RichText::new(format!("From {name}")).small().weak());
        }
        match (&inspected.decoded.payload, self.mode) {
            (Ok(payload), Mode::Tree | Mode::Diff) => self.rows_ui(ui, shown, payload, intents),
            (Ok(payload), Mode::Text) => self
                .text
                .get_or_insert_with(|| raw::Text::of(payload))
                .ui(ui),
            (Ok(_), Mode::Hex) => raw::hex_ui(ui, &inspected.message),
            (Err(error), _) => {
                unreadable_ui(ui, error, shown, intents);
                raw::hex_ui(ui, &inspected.message);
            }
        }
    }

    fn title_ui(&mut self, ui: &mut Ui, selected: &Selected) {
        let modes = [
            (Mode::Tree, "Tree"),
            (Mode::Diff, "Diff"),
            (Mode::Text, "Text"),
            (Mode::Hex, "Hex"),
        ];
        let before = self.mode;
        let name = excerpt(&selected.topic.to_string(), 200);
        widgets::sides(
            ui,
            |ui| {
                ui.spacing_mut().button_padding.x = 6.0;
                widgets::choice(ui, &mut self.mode, &modes);
            },
            |ui| widgets::cell(ui, RichText::new(name).font(theme::bold(13.5))),
        );
        self.rows.take_if(|_| self.mode != before);
    }

    fn rows_ui(
        &mut self,
        ui: &mut Ui,
        shown: Shown<'_>,
        payload: &Value,
        intents: &mut Vec<Intent>,
    ) {
        let previous = shown.inspected.previous.as_ref();
        let is_diff = self.mode == Mode::Diff;
        if shown.inspected.decoded.blob_bytes.is_some() && !is_diff {
            preview_ui(ui, shown, intents);
        }
        let rows = self
            .rows
            .get_or_insert_with(|| match (is_diff, self.search.trim()) {
                (true, _) => previous
                    .map(|previous| rows::differences(payload, previous))
                    .unwrap_or_default(),
                (false, "") => rows::tree(payload, previous, &self.unfolded),
                (false, words) => rows::found(payload, words),
            });
        let is_searched = !is_diff
            && (rows.len() > FEW_ROWS || !self.search.is_empty())
            && widgets::text_field(
                ui,
                &mut self.search,
                "Search fields",
                "Search the fields",
                f32::INFINITY,
            )
            .changed();
        if rows.is_empty() {
            widgets::hint(
                ui,
                match (is_diff, previous) {
                    (true, None) => {
                        "There is no readable message before this one to compare it with."
                    }
                    (true, Some(_)) => "It is the same as the message before.",
                    (false, _) => "No field has all these words in its pointer.",
                },
            );
        }
        if tree::rows_ui(ui, shown, rows, is_diff, &mut self.unfolded, intents) || is_searched {
            self.rows = None;
            ui.ctx().request_repaint();
        }
    }
}

fn unreadable_ui(ui: &mut Ui, error: &DecodeError, shown: Shown<'_>, intents: &mut Vec<Intent>) {
    let id = &shown.selected.source;
    let (cause, offers) = match error {
        DecodeError::Undeclared(cause) => (
            &**cause,
            &[
                ("JSON", Some(Format::Json)),
                ("MsgPack", Some(Format::MsgPack)),
            ][..],
        ),
        _ if shown.sources.get(id).is_some_and(|it| it.format.is_some()) => {
            (error, &[("MADS", None)][..])
        }
        _ => (error, &[][..]),
    };
    widgets::notice(
        ui,
        Tone::Warning,
        &format!("Shown as bytes: {}", excerpt(&cause.to_string(), 300)),
        |_| {},
    );
    if !offers.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.weak("Read this source as");
            for &(name, format) in offers {
                if ui
                    .button(name)
                    .accessible_name(format!("Read as {name}"))
                    .clicked()
                {
                    intents.push(SourcesIntent::Declare(id.clone(), format).into());
                }
            }
        });
    }
}

fn preview_ui(ui: &mut Ui, shown: Shown<'_>, intents: &mut Vec<Intent>) {
    match &shown.preview.picture {
        Some(Ok(picture)) => {
            if widgets::button(ui, icons::CHART_LINE, "Show beside the plots").clicked() {
                let field = Field::new(shown.selected.topic.clone(), Pointer::default());
                intents.push(
                    Change::Add(
                        Choice::of_fields(&shown.selected.source, vec![field])
                            .viewed_as(camera::VIEW),
                        Target::New,
                    )
                    .into(),
                );
            }
            let [width, height] = picture.size;
            let room = vec2(
                ui.available_width(),
                (ui.available_height() * 0.6).max(60.0),
            );
            let image = Image::new(&picture.texture)
                .fit_to_exact_size(room)
                .corner_radius(4);
            let name = format!("A picture of {width} by {height} pixels");
            ui.add(image.alt_text(&name)).on_hover_text(name);
        }
        Some(Err(reason)) => {
            widgets::hint(ui, format!("No preview: {}.", excerpt(reason, 200)));
        }
        None => {}
    }
}

fn summary(
    Inspected {
        number,
        excerpt,
        message,
        decoded,
        ..
    }: &Inspected,
) -> String {
    let compression = if decoded.compressed {
        ", compressed"
    } else {
        ""
    };
    let (place, pattern) = match excerpt {
        Some(_) => ("Journal".to_owned(), "%Y-%m-%d %H:%M:%S%.3f"),
        None => (format!("No. {}", text::count(number + 1)), "%H:%M:%S%.3f"),
    };
    let mut parts = vec![
        place,
        units::local_time(message.received_at(), pattern),
        units::bytes(message.size() as f64),
        format!("{}{compression}", format::payload_format(decoded.format)),
    ];
    parts.extend(
        decoded
            .blob_bytes
            .map(|bytes| format!("blob of {}", units::bytes(bytes as f64))),
    );
    parts.join(" · ")
}
