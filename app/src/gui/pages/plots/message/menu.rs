//! The menu of a value: copying it, and every way to plot it, whatever the guess was.

use eframe::egui::Ui;
use mads_core::series::{Example, Field, MAX_SUGGESTED_LINES, Timing};
use mads_core::store::Inspected;
use mads_core::{Pointer, Value};

use super::poses::PoseOffer;
use super::{Shown, rows};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Change, Choice, Control, Target, View};
use crate::gui::pages::plots::tiles::{
    controls, curve, histogram, readout, spectrogram, spectrum, xy,
};

/// A larger message is too long for a control, and is not worth copying in each frame.
const MAX_COMMAND_BYTES: usize = 16 << 10;

pub fn menu_ui(ui: &mut Ui, shown: Shown<'_>, place: &Pointer, intents: &mut Vec<Intent>) {
    let source = &shown.selected.source;
    let topic = &shown.selected.topic;
    let Ok(payload) = &shown.inspected.decoded.payload else {
        return;
    };
    let Some(value) = place.find(payload) else {
        return;
    };
    ui.reset_style();
    eframe::egui::containers::menu::menu_style(ui.style_mut());
    if ui.button("Copy the value").clicked() {
        ui.ctx().copy_text(rows::copied(value));
    }
    if ui.button("Copy the pointer").clicked() {
        ui.ctx().copy_text(place.to_string());
    }
    if ui
        .button("Copy as TOPIC:/pointer")
        .on_hover_text("As mads-inspect export takes it")
        .clicked()
    {
        ui.ctx()
            .copy_text(Field::new(topic.clone(), place.clone()).to_string());
    }
    ui.separator();
    if let Some(offer) = PoseOffer::at(shown, place) {
        offer.menu_ui(ui, intents);
    }
    let example = Example::new(topic, payload, shown.inspected.previous.as_ref())
        .arrived_at(shown.inspected.message.received_at());
    let suggested = Choice::suggested(source, shown.inspected, place).ok();
    let lines = suggested.clone().filter(|choice| choice.view == View::TIME);
    let mut ways = vec![("In a new plot", suggested)];
    ways.push((
        "As a readout",
        lines.clone().map(|it| it.viewed_as(readout::VIEW)),
    ));
    let is_text = matches!(value.opened(), Value::Text(_)) && value.as_point().is_none();
    let numbers = if is_text { None } else { lines };
    for (label, view) in [
        ("As a spectrum", spectrum::VIEW),
        ("As a spectrogram", spectrogram::VIEW),
        ("As a histogram", histogram::VIEW),
    ] {
        ways.push((label, numbers.clone().map(|choice| choice.viewed_as(view))));
    }
    ways.push((
        "As an XY path",
        numbers
            .filter(|it| it.traces.len() > 1)
            .map(|it| it.viewed_as(xy::VIEW)),
    ));
    let choice = |fields: Vec<Field>| Some(Choice::of_fields(source, fields));
    let itself = || choice(vec![example.field(place.clone())]);
    match value.opened() {
        Value::Array(items) => {
            let (label, batch) = as_batch(&example, place, items);
            let each = (0..items.len().min(MAX_SUGGESTED_LINES))
                .map(|index| example.field(place.child(index)));
            let is_vector = items.len() <= MAX_SUGGESTED_LINES
                && items.iter().any(|it| it.as_point().is_some());
            ways.extend([
                (label, choice(batch)),
                (
                    "As a line for each item",
                    if is_vector {
                        choice(each.collect())
                    } else {
                        None
                    },
                ),
                (
                    "As a curve of this message",
                    itself().map(|it| it.viewed_as(curve::VIEW)),
                ),
                (
                    "As a heat map",
                    itself().map(|it| it.viewed_as(View::HEAT_MAP)),
                ),
            ]);
        }
        _ if ways[0]
            .1
            .as_ref()
            .is_some_and(|it| it.traces.iter().any(|trace| trace.field.pointer.unrolls())) =>
        {
            let alone = if value.entries().is_empty() {
                itself()
            } else {
                None
            };
            ways.push(("This item alone", alone));
        }
        _ => {}
    }
    for (label, choice) in ways {
        if let Some(choice) = choice.filter(|choice| !choice.traces.is_empty())
            && ui.button(label).clicked()
        {
            intents.push(Change::Add(choice, Target::New).into());
        }
    }
    if let Some(button) = as_button(shown, payload) {
        ui.separator();
        controls::value_offers_ui(ui, &button, place, intents);
    }
}

/// A control that sends the message on show again, if its network takes messages.
fn as_button(shown: Shown<'_>, payload: &Value) -> Option<Control> {
    let Inspected {
        message, decoded, ..
    } = shown.inspected;
    let source = shown.sources.get(&shown.selected.source)?;
    let is_command = message.size() <= MAX_COMMAND_BYTES && decoded.blob_bytes.is_none();
    if !source.takes_messages() || !is_command {
        return None;
    }
    Control::button(&source.id, str::from_utf8(message.topic()).ok()?, payload)
}

/// The array as samples that follow each other. Rows are timed by their first column.
fn as_batch(example: &Example<'_>, place: &Pointer, items: &[Value]) -> (&'static str, Vec<Field>) {
    let every = place.child(Pointer::EVERY);
    match items.first() {
        Some(Value::Array(cells)) => {
            let column = |index: usize| {
                let mut field = example.field(every.child(index));
                field.timing = Timing {
                    stamp: Some(every.child(0)),
                    aligned: true,
                    ..Timing::default()
                };
                field
            };
            (
                "As rows that begin with their time",
                (1..cells.len().min(MAX_SUGGESTED_LINES + 1))
                    .map(column)
                    .collect(),
            )
        }
        Some(Value::Object(entries)) => {
            let numbers = entries
                .iter()
                .filter(|(_, value)| value.as_point().is_some())
                .take(MAX_SUGGESTED_LINES);
            (
                "As samples in a row",
                numbers
                    .map(|(key, _)| example.field(every.child(key)))
                    .collect(),
            )
        }
        _ => ("As samples in a row", vec![example.field(every)]),
    }
}
