//! The rows of a line's form that say where its values and its times are.

use eframe::egui::Ui;
use mads_core::Pointer;
use mads_core::series::{Example, TimeUnit};
use mads_core::text::excerpt;

use super::conditions::conditions_ui;
use crate::gui::kit::widgets;
use crate::gui::model::layout::Trace;
use crate::gui::pages::plots::scene::TileInputs;

const MAX_OFFERED_CLOCKS: usize = 6;

pub fn field_rows(ui: &mut Ui, tile: TileInputs<'_>, trace: &mut Trace) {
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
    if tile.plot.features.is_of_one_message {
        return;
    }
    widgets::form_row(ui, "", |ui| {
        ui.checkbox(
            &mut trace.field.hold,
            "Its last value holds through any silence",
        )
    });
    time_rows(ui, tile, trace);
    widgets::form_row(ui, "Where", |ui| {
        conditions_ui(ui, &mut trace.field.conditions)
    });
    widgets::form_row(ui, "Split by", |ui| {
        let split = Vec::from_iter(trace.field.split.iter().map(Pointer::to_string)).join(", ");
        if let Some(typed) =
            widgets::typed_value(ui, "Split by", &split, "/agent_id", 300.0, pointers)
        {
            trace.field.split = typed;
        }
    });
}

fn time_rows(ui: &mut Ui, tile: TileInputs<'_>, trace: &mut Trace) {
    let history = &tile.plotted.sources.history;
    let clocks_in = |it: &std::sync::Arc<mads_core::store::Inspected>| {
        Some(
            Example::new(&trace.field.topic, it.decoded.payload.as_ref().ok()?, None)
                .arrived_at(it.message.received_at())
                .clocks(),
        )
    };
    let clocks = history
        .inspected(&tile.plotted.probe_of(trace))
        .and_then(clocks_in)
        .unwrap_or_default();
    let unit_read = trace
        .key()
        .and_then(|key| history.series(key)?.0.notes.unit);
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
            let auto = match unit_read {
                Some(unit) if timing.unit.is_none() => format!("By size: {unit}"),
                _ => "By size".to_owned(),
            };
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
    if !timing.stamp.as_ref().is_some_and(Pointer::unrolls) {
        widgets::form_row(ui, "Rate", |ui| {
            let rate = timing.rate.map(|rate| rate.to_string()).unwrap_or_default();
            if let Some(typed) = widgets::typed_value(
                ui,
                "Sample rate",
                &rate,
                if unrolls {
                    "spread evenly"
                } else {
                    "as they come"
                },
                110.0,
                widgets::number,
            ) {
                timing.rate = typed.filter(|rate| *rate > 0.0);
            }
            ui.weak("samples per second");
        });
    }
}

fn pointers(text: &str) -> Result<Vec<Pointer>, mads_core::PointerError> {
    widgets::listed(text).map(str::parse).collect()
}
