//! The broker's counters, and the last two minutes of its traffic.

use eframe::egui::{RichText, Ui, vec2};
use mads_core::broker::{Count, Status};
use mads_core::text;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, icons, widgets};
use crate::units;

/// The seconds that the chart shows, however few are known.
const SECONDS: usize = 120;

pub fn traffic_ui(ui: &mut Ui, status: &Status) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.spacing_mut().interact_size.y = 18.0;
    let counters = &status.counters;
    let colours = palette(ui.visuals());
    let rate = status.rates.back().copied().unwrap_or_default();
    widgets::sides(
        ui,
        |ui| {
            ui.weak(format!(
                "{}  ·  {}",
                format::rate(rate.messages_out),
                format::bandwidth(rate.bytes_out)
            ))
            .on_hover_text("What is forwarded now")
        },
        |ui| widgets::heading(ui, "Traffic"),
    );
    let mut history: Vec<f64> = vec![0.0; SECONDS.saturating_sub(status.rates.len())];
    history.extend(status.rates.iter().map(|rate| rate.messages_out));
    let peak = format::rate(history.iter().copied().fold(0.0, f64::max));
    widgets::sparkline(
        ui,
        vec2(ui.available_width(), 34.0),
        &history,
        colours.accent,
    )
    .on_hover_text(format!(
        "Messages forwarded in each second of the last two minutes. The peak is {peak}."
    ));

    let row = |ui: &mut Ui, name: String, value: RichText| {
        widgets::sides(
            ui,
            |ui| ui.label(value),
            |ui| widgets::cell(ui, RichText::new(name).weak()),
        );
    };
    let total = |count: Count| {
        RichText::new(format!(
            "{}  ·  {}",
            text::count(count.messages),
            units::bytes(count.bytes as f64)
        ))
    };
    row(
        ui,
        format!("{} Received", icons::ARROW_DOWN),
        total(counters.received),
    );
    row(
        ui,
        format!("{} Forwarded", icons::ARROW_UP),
        total(counters.forwarded),
    );
    row(
        ui,
        "Subscription changes".into(),
        text::count(counters.subscriptions_received.messages).into(),
    );
    row(
        ui,
        "Settings handed out".into(),
        text::count(counters.settings_served).into(),
    );
    if counters.queued_bytes >= 1 << 20 {
        row(
            ui,
            "Queued for slow subscribers".into(),
            RichText::new(units::bytes(counters.queued_bytes as f64)).color(colours.warning),
        );
    }
    for (name, count) in [
        ("Messages lost in pauses", counters.dropped),
        ("Subscribers disconnected as too slow", counters.overflows),
        ("Messages not delivered", counters.undelivered),
    ] {
        if count > 0 {
            row(
                ui,
                name.into(),
                RichText::new(text::count(count)).color(colours.error),
            );
        }
    }
}
