//! The widget of each kind of control. Only a click, a drag or a key gives a value.

use eframe::egui::{Button, ComboBox, Event, PointerButton, Response, RichText, Slider, Ui};
use mads_core::text::excerpt;
use serde_json::Value;

use crate::gui::kit::widgets;
use crate::gui::model::layout::{Control, Input, number_like, on_a_step};

/// About the width of a letter on a button, and of the room around its text.
const CHAR_WIDTH: f32 = 7.5;
const PADDING: f32 = 24.0;

/// The user has used a control, with this value unless it is a button.
pub struct Used(pub Option<Value>);

/// `last_message` is what has last been sent, if anything has.
pub fn input_ui(
    ui: &mut Ui,
    control: &Control,
    name: &str,
    last_message: Option<&Value>,
) -> Option<Used> {
    let example = control.value_in(&control.message).unwrap_or(&Value::Null);
    let sent = last_message.and_then(|it| control.value_in(it));
    let value = match &control.input {
        Input::Button => {
            let label = if name.is_empty() { "Send" } else { name };
            let button = Button::new(label).truncate().min_size([96.0, 0.0].into());
            let button = ui.add(button).accessible_name(format!("Press {name}"));
            return button.clicked().then_some(Used(None));
        }
        Input::Switch { off, on } => {
            let options = [("Off".to_owned(), off), ("On".to_owned(), on)];
            options_ui(ui, name, &options, sent)
        }
        Input::Choice { options } => {
            let options = Vec::from_iter(options.iter().map(|it| (excerpt(&in_words(it), 40), it)));
            options_ui(ui, name, &options, sent)
        }
        &Input::Slider { min, max, step } => {
            let rail = Rail { min, max, step };
            slider_ui(ui, name, rail, example, sent).map(|it| number_like(example, it))
        }
        Input::Number { .. } => number_ui(ui, name, example, sent),
    };
    Some(Used(Some(value?)))
}

/// A text without its quotes, and an array without its brackets.
fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(Value::to_string)).join(", "),
        other => other.to_string(),
    }
}

/// None is shown as chosen until one has been sent, since the agent's state is not known.
fn options_ui(
    ui: &mut Ui,
    name: &str,
    options: &[(String, &Value)],
    sent: Option<&Value>,
) -> Option<Value> {
    let widths = options
        .iter()
        .map(|(label, _)| label.chars().count() as f32 * CHAR_WIDTH + PADDING);
    let mut picked = None;
    if widths.sum::<f32>() <= ui.available_width() {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (label, value) in options {
            let button = ui.add(Button::new(label).selected(sent == Some(value)));
            if button
                .accessible_name(format!("Set {name} to {label}"))
                .clicked()
            {
                picked = Some(*value);
            }
        }
    } else {
        let chosen = options.iter().find(|(_, value)| sent == Some(value));
        let list = ComboBox::from_id_salt("options")
            .truncate()
            .width(ui.available_width())
            .selected_text(chosen.map_or("Choose…", |(label, _)| label));
        let list = list.show_ui(ui, |ui| {
            for (label, value) in options {
                if widgets::option(ui, sent == Some(value), label) {
                    picked = Some(*value);
                }
            }
        });
        list.response.accessible_name(format!("Choose {name}"));
    }
    picked.cloned()
}

struct Rail {
    min: f64,
    max: f64,
    step: f64,
}

fn slider_ui(
    ui: &mut Ui,
    name: &str,
    Rail { min, max, step }: Rail,
    example: &Value,
    sent: Option<&Value>,
) -> Option<f64> {
    // While it is held, it stays under the pointer whatever becomes of its messages.
    let id = ui.scope_id().with("held");
    let held: Option<f64> = ui.data_mut(|data| data.remove_temp(id));
    let known = held.or(sent.and_then(Value::as_f64));
    let before = known.or(example.as_f64()).unwrap_or(min);
    let mut value = before;
    ui.spacing_mut().slider_width = (ui.available_width() - 70.0).max(30.0);
    // egui's slider follows any button, but the right one is pressed for a menu.
    let is_other_button = ui.input(|input| {
        let pointer = &input.pointer;
        let is_primary = pointer.primary_down() || pointer.primary_released();
        !is_primary && (pointer.any_down() || pointer.any_released())
    });
    let get_or_set = |wanted: Option<f64>| {
        if !is_other_button {
            value = wanted.unwrap_or(value);
        }
        value
    };
    let slider = Slider::from_get_set(min..=max, get_or_set)
        .step_by(step)
        .smart_aim(false)
        .show_value(false)
        .trailing_fill(known.is_some());
    let slider = widgets::slider(ui, slider).accessible_name(format!("Slider {name}"));
    let tap = tapped_share(ui, &slider);
    if let Some(share) = tap {
        value = min + share * (max - min);
    }
    let is_pressed = tap.is_some() || slider.interact_pointer_pos().is_some();
    let is_held = ui.is_enabled() && is_pressed && !is_other_button;
    let is_keyed = ui.is_enabled() && !is_pressed && value != before;
    let value = if is_held || is_keyed {
        on_a_step(value, min, max, step)
    } else {
        before
    };
    if is_held {
        ui.data_mut(|data| data.insert_temp(id, value));
    }
    let text = RichText::new(number_like(example, value).to_string()).monospace();
    widgets::cell(ui, if known.is_some() { text } else { text.weak() });
    (is_keyed || (is_held && held != Some(value))).then_some(value)
}

/// Where on its rail it was clicked within one frame, as on a touchpad. egui's slider misses that.
fn tapped_share(ui: &Ui, slider: &Response) -> Option<f64> {
    if !slider.hovered() || !ui.input(|input| input.pointer.primary_clicked()) {
        return None;
    }
    let pressed_at = |event: &Event| match *event {
        Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed: true,
            ..
        } if slider.rect.contains(pos) => Some(pos.x),
        _ => None,
    };
    let x = ui.input(|input| input.events.iter().rev().find_map(pressed_at))?;
    let handle_radius = slider.rect.height() / 2.5;
    let rail = slider.rect.x_range().shrink(handle_radius);
    Some(f64::from((x - rail.min) / rail.span()).clamp(0.0, 1.0))
}

/// Enter or its button sends it. Leaving the field does not.
fn number_ui(ui: &mut Ui, name: &str, example: &Value, sent: Option<&Value>) -> Option<Value> {
    let id = ui.scope_id().with("typed");
    let current = in_words(sent.unwrap_or(example));
    let typed: Option<String> = ui.data_mut(|data| data.remove_temp(id));
    let mut text = typed.unwrap_or_else(|| current.clone());
    let width = (ui.available_width() - 80.0).clamp(30.0, 200.0);
    let field = widgets::text_field(ui, &mut text, &format!("Value of {name}"), "", width);
    let parsed = parse(&text, example);
    let mut button = widgets::button_if(ui, parsed.is_ok(), "", "Send");
    button = button.accessible_name(format!("Send {name}"));
    if let Err(cause) = &parsed {
        widgets::mark_as_wrong(ui, &field, cause);
    }
    match parsed {
        Ok(value) if button.clicked() || widgets::entered(&field) => return Some(value),
        _ if text != current => ui.data_mut(|data| _ = data.insert_temp(id, text)),
        _ => {}
    }
    None
}

fn parse(text: &str, example: &Value) -> Result<Value, String> {
    let Value::Array(examples) = example else {
        let number = widgets::number(text)?.ok_or("type a number")?;
        return Ok(number_like(example, number));
    };
    let numbers = widgets::numbers(text)?;
    if numbers.len() != examples.len() {
        return Err(format!("type {} numbers, with commas", examples.len()));
    }
    let pairs = examples.iter().zip(numbers);
    Ok(pairs.map(|(it, number)| number_like(it, number)).collect())
}
