//! The form of one trace: its field, its time, and what is done to its values.

use eframe::egui::{DragValue, Grid, Id, Popup, Response, RichText, Ui};
use mads_core::Pointer;
use mads_core::series::{Example, Filter, TimeUnit};
use mads_core::store::Detail;
use mads_core::text::excerpt;

use super::Tile;
use super::scene::Strand;
use crate::gui::features::message::{MessageIntent, Selected};
use crate::gui::features::plots::Trace;
use crate::gui::features::plots::layout::Style;
use crate::gui::intent::Intent;
use crate::gui::kit::{icons, theme, widgets};

const WIDTH: f32 = 400.0;
const MAX_OFFERED_CLOCKS: usize = 6;

pub fn popup_ui(button: &Response, tile: Tile<'_>, strand: &Strand, intents: &mut Vec<Intent>) {
    let shown = &tile.plot.traces[strand.trace];
    if button.clicked() {
        // The form offers the clocks of the message on show.
        intents
            .push(MessageIntent::Select(Selected::new(&shown.source, &shown.field.topic)).into());
    }
    // The legend is laid out anew as the form changes the trace, and the form must outlast that.
    let id = Id::unique((tile.plot.id, strand.trace));
    let is_first = tile
        .scene
        .strands
        .iter()
        .find(|it| it.trace == strand.trace)
        .is_some_and(|it| std::ptr::eq(it, strand));
    if !is_first {
        if button.clicked() {
            Popup::open_id(&button.ctx, id);
        }
        return;
    }
    widgets::form_popup(button).id(id).show(|ui| {
        ui.reset_style();
        ui.set_width(WIDTH);
        let mut trace = shown.clone();
        let (is_removed, _) = widgets::sides(
            ui,
            |ui| widgets::button(ui, icons::TRASH, "Remove").clicked(),
            |ui| {
                widgets::cell(
                    ui,
                    RichText::new(excerpt(&strand.name, 200)).font(theme::bold(13.5)),
                )
            },
        );
        Grid::new("trace")
            .num_columns(2)
            .min_col_width(56.0)
            .show(ui, |ui| {
                field_rows(ui, tile, &mut trace);
                style_rows(ui, &mut trace.style, tile.plot.view.is_of_one_message());
            });
        if is_removed {
            ui.close();
            intents.push(tile.edit(|plot| drop(plot.traces.remove(strand.trace))));
        } else if trace != *shown {
            intents.push(tile.edit(|plot| plot.traces[strand.trace] = trace));
        }
    });
}

fn field_rows(ui: &mut Ui, tile: Tile<'_>, trace: &mut Trace) {
    widgets::form_row(ui, "Field", |ui| {
        let typed = widgets::typed_value(
            ui,
            "Pointer",
            &trace.field.pointer.to_string(),
            "/data/*/1",
            300.0,
            str::parse,
        );
        trace.field.pointer = typed.unwrap_or(std::mem::take(&mut trace.field.pointer));
    });
    widgets::form_row(ui, "", |ui| {
        ui.checkbox(
            &mut trace.field.decimal_comma,
            "Read texts such as \"18,5\" as numbers",
        )
    });
    if tile.plot.view.is_of_one_message() {
        return;
    }
    let (clocks, unit_read) = {
        let history = &tile.plotted.sources.history;
        let inspected = history.inspected(&tile.plotted.probe_of(trace));
        let payload = inspected.and_then(|it| it.decoded.payload.as_ref().ok());
        let clocks =
            payload.map(|payload| Example::new(&trace.field.topic, payload, None).clocks());
        (
            clocks.unwrap_or_default(),
            history
                .query(&trace.key(), tile.scene.span.clone(), Detail::default())
                .unit,
        )
    };
    let unrolls = trace.field.pointer.unrolls();
    let timing = &mut trace.field.timing;
    widgets::form_row(ui, "Time", |ui| {
        if ui
            .selectable_label(timing.stamp.is_none(), "Arrival")
            .clicked()
        {
            timing.stamp = None;
        }
        for mut clock in clocks.into_iter().take(MAX_OFFERED_CLOCKS) {
            let Some(stamp) = clock
                .stamp
                .as_ref()
                .filter(|stamp| unrolls || !stamp.unrolls())
            else {
                continue;
            };
            if ui
                .selectable_label(timing.stamp == clock.stamp, excerpt(&stamp.to_string(), 24))
                .clicked()
            {
                clock.rate = timing.rate;
                *timing = clock;
            }
        }
        let stamp = timing
            .stamp
            .as_ref()
            .map(Pointer::to_string)
            .unwrap_or_default();
        if let Some(typed) =
            widgets::typed_value(ui, "Time pointer", &stamp, "or a pointer", 110.0, pointers)
        {
            timing.stamp = typed.into_iter().next();
        }
    });
    if timing.stamp.is_some() {
        widgets::form_row(ui, "", |ui| {
            let guessed = unit_read.filter(|_| timing.unit.is_none());
            let auto = guessed.map_or("By size".to_owned(), |unit| format!("By size: {unit}"));
            ui.selectable_value(&mut timing.unit, None, auto);
            for &unit in TimeUnit::ALL {
                ui.selectable_value(&mut timing.unit, Some(unit), unit.to_string());
            }
            ui.checkbox(&mut timing.aligned, "Align with arrival")
                .on_hover_text(
                    "Shifts a device's own clock to the time of day, so that it fits beside other \
                     fields",
                );
        });
    }
    if unrolls && !timing.stamp.as_ref().is_some_and(Pointer::unrolls) {
        widgets::form_row(ui, "Rate", |ui| {
            let rate = timing.rate.map(|rate| rate.to_string()).unwrap_or_default();
            if let Some(typed) = widgets::typed_value(
                ui,
                "Sample rate",
                &rate,
                "spread evenly",
                110.0,
                widgets::number,
            ) {
                timing.rate = typed.filter(|rate| *rate > 0.0);
            }
            ui.weak("samples per second");
        });
    }
    widgets::form_row(ui, "Split by", |ui| {
        let split = Vec::from_iter(trace.field.split.iter().map(Pointer::to_string)).join(", ");
        if let Some(typed) =
            widgets::typed_value(ui, "Split by", &split, "/agent_id", 300.0, pointers)
        {
            trace.field.split = typed;
        }
    });
}

fn pointers(text: &str) -> Result<Vec<Pointer>, mads_core::PointerError> {
    widgets::listed(text).map(str::parse).collect()
}

fn style_rows(ui: &mut Ui, style: &mut Style, is_of_one_message: bool) {
    widgets::form_row(ui, "Value", |ui| {
        for (sign, name, number) in [
            ("×", "Scale", &mut style.scale),
            ("+", "Offset", &mut style.offset),
        ] {
            ui.weak(sign);
            let typed =
                widgets::typed_value(ui, name, &number.to_string(), "", 70.0, widgets::number);
            *number = typed.flatten().unwrap_or(*number);
        }
        ui.weak("in");
        widgets::text_field(ui, &mut style.unit, "Unit", "unit", 70.0);
    });
    if is_of_one_message {
        return;
    }
    widgets::form_row(ui, "Filter", |ui| {
        let average = Some(style.filter)
            .filter(|it| matches!(it, Filter::Average(_)))
            .unwrap_or(Filter::Average(10));
        widgets::choice(
            ui,
            &mut style.filter,
            &[
                (Filter::None, "None"),
                (Filter::Derivative, "Derivative"),
                (average, "Moving average"),
            ],
        );
        if let Filter::Average(count) = &mut style.filter {
            let field = DragValue::new(count)
                .range(2..=Filter::MAX_AVERAGED)
                .update_while_editing(false);
            ui.add(field)
                .accessible_name("Points to average")
                .on_hover_text("Points to average");
        }
    });
    widgets::form_row(ui, "Draw", |ui| {
        ui.checkbox(&mut style.is_stepped, "As steps");
        ui.checkbox(&mut style.is_on_right_axis, "On the right axis");
    });
}
