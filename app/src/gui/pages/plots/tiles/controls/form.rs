//! The form of one control.

use std::mem::discriminant;

use eframe::egui::{Grid, Ui};
use mads_core::text::excerpt;
use mads_core::wire::Encoding;
use serde_json::Value;

use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Control, Input, MAX_CONTROLS};
use crate::gui::model::sources::Sources;
use crate::gui::pages::plots::scene::TileInputs;

const WIDE: f32 = 330.0;
const NARROW: f32 = 64.0;

const FORMS: [(Option<Encoding>, &str); 4] = [
    (None, "Automatic"),
    (Some(Encoding::Json), "Compressed"),
    (Some(Encoding::PlainJson), "Plain"),
    (Some(Encoding::MsgPack), "MsgPack"),
];

pub fn form_ui(ui: &mut Ui, tile: TileInputs<'_>, index: usize, intents: &mut Vec<Intent>) {
    ui.set_width(430.0);
    let mut controls = tile.plot.controls.clone();
    Grid::new("control").num_columns(2).show(ui, |ui| {
        let control = &mut controls[index];
        widgets::form_row(ui, "Label", |ui| {
            widgets::text_field(ui, &mut control.label, "Label of the control", "", WIDE)
        });
        network_row(ui, control, tile.inputs.sources);
        message_rows(ui, control);
        kind_row(ui, control);
        if control.input != Input::Button {
            widgets::form_row(ui, "Value at", |ui| {
                let shown = control.pointer.to_string();
                let hint = "the whole message, or such as /speed";
                let typed =
                    widgets::typed_value(ui, "Place of the value", &shown, hint, WIDE, str::parse);
                if let Some(pointer) = typed {
                    control.pointer = pointer;
                }
            });
        }
        values_row(ui, &mut control.input);
        widgets::form_row(ui, "Form", |ui| {
            widgets::choice(ui, &mut control.form, &FORMS)
        });
        widgets::form_row(ui, "Control", |ui| commands_ui(ui, &mut controls, index));
    });
    if controls != tile.plot.controls {
        intents.push(tile.edit(|plot| plot.controls = controls));
    }
}

fn network_row(ui: &mut Ui, control: &mut Control, sources: &Sources) {
    let networks = Vec::from_iter(sources.iter().filter(|it| it.takes_messages()));
    if networks.iter().all(|it| it.id == control.source) {
        return;
    }
    widgets::form_row(ui, "Network", |ui| {
        for network in networks {
            let name = excerpt(&network.name(), 40);
            ui.selectable_value(&mut control.source, network.id.clone(), name);
        }
    });
}

fn message_rows(ui: &mut Ui, control: &mut Control) {
    widgets::form_row(ui, "Topic", |ui| {
        widgets::text_field(ui, &mut control.topic, "Topic of the control", "", WIDE)
    });
    widgets::form_row(ui, "Message", |ui| {
        json_ui(ui, "Message of the control", &mut control.message, WIDE)
    });
}

fn kind_row(ui: &mut Ui, control: &mut Control) {
    widgets::form_row(ui, "Kind", |ui| {
        let place = control.likely_place();
        let example = control.message.pointer(&place.to_string());
        for input in Input::each_for(example.unwrap_or(&Value::Null)) {
            let is_chosen = discriminant(&input) == discriminant(&control.input);
            let label = format::capitalised(input.name());
            if ui.selectable_label(is_chosen, label).clicked() && !is_chosen {
                control.input = input;
                control.pointer = place.clone();
            }
        }
    });
}

fn values_row(ui: &mut Ui, input: &mut Input) {
    match input {
        Input::Button => {}
        Input::Switch { off, on } => widgets::form_row(ui, "Off, on", |ui| {
            json_ui(ui, "Value for off", off, 110.0);
            json_ui(ui, "Value for on", on, 110.0);
        }),
        Input::Slider { min, max, step } => widgets::form_row(ui, "From", |ui| {
            number_ui(ui, "Lowest value", min);
            ui.weak("to");
            number_ui(ui, "Highest value", max);
            ui.weak("in steps of");
            number_ui(ui, "Step", step);
        }),
        Input::Number { min, max } => widgets::form_row(ui, "From", |ui| {
            widgets::optional_number(ui, "Lowest value", min, "any", NARROW);
            ui.weak("to");
            widgets::optional_number(ui, "Highest value", max, "any", NARROW);
        }),
        Input::Choice { options } => widgets::form_row(ui, "Options", |ui| {
            let shown = Vec::from_iter(options.iter().map(Value::to_string)).join(", ");
            let hint = r#"such as "slow", "fast""#;
            if let Some(typed) =
                widgets::typed_value(ui, "Options", &shown, hint, WIDE, parse_options)
            {
                *options = typed;
            }
        }),
    }
}

/// JSON values with commas between them, or else plain words.
fn parse_options(text: &str) -> Result<Vec<Value>, serde_json::Error> {
    match serde_json::from_str(&format!("[{text}]")) {
        Err(_) if !text.contains(['"', '[', '{']) => {
            Ok(widgets::listed(text).map(Value::from).collect())
        }
        parsed => parsed,
    }
}

fn json_ui(ui: &mut Ui, name: &str, value: &mut Value, width: f32) {
    let parse = |text: &str| serde_json::from_str(text);
    if let Some(typed) = widgets::typed_value(ui, name, &value.to_string(), "JSON", width, parse) {
        *value = typed;
    }
}

fn number_ui(ui: &mut Ui, name: &str, value: &mut f64) {
    let mut typed = Some(*value);
    widgets::optional_number(ui, name, &mut typed, "", NARROW);
    *value = typed.unwrap_or(*value);
}

fn commands_ui(ui: &mut Ui, controls: &mut Vec<Control>, index: usize) {
    let has_room = controls.len() < MAX_CONTROLS;
    if widgets::button_if(ui, has_room, "", "Duplicate").clicked() {
        controls.insert(index + 1, controls[index].clone());
        ui.close();
    }
    if widgets::icon_button_if(ui, index > 0, icons::ARROW_UP, "Move this control up").clicked() {
        controls.swap(index - 1, index);
        ui.close();
    }
    if widgets::icon_button(ui, icons::TRASH, "Remove this control").clicked() {
        controls.remove(index);
        ui.close();
    }
}
