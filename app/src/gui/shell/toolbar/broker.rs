//! The broker's part of the toolbar: its state, its controls, its address and its rates.

use eframe::egui::{Align, Button, Layout, RichText, Ui};
use mads_core::broker::{Command, Rate, State};
use mads_core::discovery::Advertising;
use mads_core::text::excerpt;

use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, SessionIntent};

const WIDTH_FOR_RATES: f32 = 500.0;
const WIDTH_FOR_ROOM: f32 = 300.0;

/// `record` draws the buttons that follow the controls.
pub fn broker_toolbar_ui(
    ui: &mut Ui,
    broker: &BrokerModel,
    record: impl FnOnce(&mut Ui, &mut Vec<Intent>),
    intents: &mut Vec<Intent>,
) {
    let state = &broker.status.state;
    match state {
        _ if broker.is_stale() => {
            widgets::state_pill(ui, Some(Tone::Error), icons::CIRCLE_DASHED, "No link")
        }
        State::Running => widgets::state_pill(ui, Some(Tone::Good), icons::CHECK_CIRCLE, "Running"),
        State::Paused => widgets::state_pill(ui, Some(Tone::Warning), icons::PAUSE, "Paused"),
        State::Stopped => widgets::state_pill(ui, None, icons::MINUS_CIRCLE, "Stopped"),
        State::Failed(_) => widgets::state_pill(ui, Some(Tone::Error), icons::X_CIRCLE, "Failed"),
        State::Starting => widgets::state_pill(ui, None, icons::CIRCLE_DASHED, "Starting"),
    }
    let mut control = |is_enabled: bool, icon: &str, label: &str, help: &str, command: Command| {
        // A fixed width keeps the other buttons still when the label changes.
        let button = Button::new(widgets::with_icon(icon, label)).min_size([86.0, 0.0].into());
        if ui
            .add_enabled(is_enabled, button)
            .accessible_name(label)
            .on_hover_text(help)
            .on_disabled_hover_text(help)
            .clicked()
        {
            intents.push(command.into());
        }
    };
    let is_up = state.is_up();
    let rights = broker.rights;
    if *state == State::Paused {
        control(
            rights.control,
            icons::PLAY,
            "Resume",
            "Resume forwarding: the broker delivers the messages that it holds (F5)",
            Command::Resume,
        );
    } else {
        control(
            is_up && rights.control,
            icons::PAUSE,
            "Pause",
            "Pause forwarding: the broker holds messages until you resume (F6)",
            Command::Pause,
        );
    }
    control(
        is_up && rights.control,
        icons::ARROWS_CLOCKWISE,
        "Relaunch",
        "Relaunch the broker, to apply the saved [broker] settings",
        Command::Relaunch,
    );
    if !rights.configure {
        if widgets::button(ui, icons::X, "Disconnect")
            .on_hover_text("Stop watching this broker. It goes on running.")
            .clicked()
        {
            intents.push(SessionIntent::Leave.into());
        }
    } else if is_up {
        control(
            true,
            icons::POWER,
            "Stop",
            "Stop the broker, and free its ports",
            Command::Stop,
        );
    } else {
        control(
            true,
            icons::PLAY,
            "Start",
            "Start the broker",
            Command::Start,
        );
    }
    record(ui, intents);
    let Some(entry) = broker.shown_uri() else {
        return;
    };
    ui.add_space(4.0);
    widgets::right_aligned(ui, |ui| {
        // The address matters most. The Broker page has the rates and the room too.
        if !broker.is_stale() && ui.available_width() >= WIDTH_FOR_RATES {
            rates_ui(ui, broker.status.rates.back().copied().unwrap_or_default());
        }
        if broker.status.encrypted {
            widgets::lock(ui);
        }
        if ui.available_width() >= WIDTH_FOR_ROOM {
            room_ui(ui, broker);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let help = format!(
                "The settings address to give to agents ({}). The Broker page lists the others.",
                entry.label
            );
            widgets::settings_uri(ui, &entry.uri.to_string(), &help);
        });
    });
}

fn room_ui(ui: &mut Ui, broker: &BrokerModel) {
    let room = excerpt(&broker.status.room, 14);
    let advertising = &broker.status.advertising;
    let colours = palette(ui.visuals());
    let (icon, colour) = match advertising {
        Advertising::On => (icons::BROADCAST, colours.text),
        Advertising::RoomTaken { .. } | Advertising::Failed(_) => (icons::WARNING, colours.warning),
        _ => (icons::BROADCAST, colours.weak),
    };
    let label = ui.label(RichText::new(format!("{icon} {room}")).color(colour));
    label.on_hover_text(format!("Room {}: {advertising}", broker.status.room));
}

fn rates_ui(ui: &mut Ui, rate: Rate) {
    let rate_ui = |ui: &mut Ui, word: &str, help: &str, messages: f64, bytes: f64| {
        ui.scope(|ui| {
            ui.set_min_width(76.0);
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.label(format::rate(messages))
                .on_hover_text(format!("{help}: {}", format::bandwidth(bytes)));
            ui.weak(word);
        });
    };
    rate_ui(
        ui,
        "out",
        "Forwarded to subscribers",
        rate.messages_out,
        rate.bytes_out,
    );
    rate_ui(
        ui,
        "in",
        "Received from publishers",
        rate.messages_in,
        rate.bytes_in,
    );
}
