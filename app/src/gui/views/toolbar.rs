//! The bar that is always there: the menu, the state, the controls, the address and the rates.

use eframe::egui::{Button, Frame, Margin, Panel, Popup, RichText, Ui};
use mads_core::broker::{Command, Rate, State as BrokerState};
use mads_core::discovery::Advertising;
use mads_core::source::Link;
use mads_core::text::{counted, excerpt};

use crate::gui::action::{Action, SourceAction};
use crate::gui::state::{Hosted, Kind, OpenSource, Session, State};
use crate::gui::theme::{self, Tone, palette};
use crate::gui::{commands, format, icons, widgets};
use crate::units;

const RELAUNCH_SECONDS: f64 = 0.8;

pub fn toolbar_ui(ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(Margin::symmetric(8, 7));
    Panel::top("toolbar")
        .frame(frame)
        .show_separator_line(false)
        .show(ui, |ui| {
            ui.horizontal(|ui| {
                let menu = widgets::icon_button(ui, icons::LIST, "Menu");
                Popup::menu(&menu).show(|ui| menu_ui(ui, state, actions));
                let Some(source) = session.sources.first() else {
                    return;
                };
                let record = |ui: &mut Ui, actions: &mut Vec<Action>| {
                    record_ui(ui, state, source, false, actions)
                };
                match &source.kind {
                    _ if let Some(hosted) = session.hosted() => {
                        hosted_ui(ui, hosted, record, actions)
                    }
                    Kind::Recording(_) => recording_ui(ui, source, actions),
                    _ => attached_ui(ui, source, record, actions),
                }
            });
        });
}

fn menu_ui(ui: &mut Ui, state: &State, actions: &mut Vec<Action>) {
    ui.set_min_width(220.0);
    for (index, group) in commands::of_menu().into_iter().enumerate() {
        for command in group {
            let keys: String = command
                .keys
                .map(|keys| ui.ctx().format_shortcut(&keys))
                .unwrap_or_default();
            if ui
                .add(Button::new(&command.label).shortcut_text(keys))
                .accessible_name(&command.label)
                .clicked()
            {
                actions.push(command.action);
            }
        }
        ui.separator();
        if index == 0 {
            let themes = commands::themes().into_iter();
            let chosen = themes.filter(|&(theme, label)| {
                ui.radio(state.preferences.theme == theme, label).clicked()
            });
            actions.extend(chosen.map(|(theme, _)| Action::SetTheme(theme)));
        }
    }
    ui.label(
        RichText::new(concat!("MADS Studio ", env!("CARGO_PKG_VERSION")))
            .small()
            .weak(),
    );
}

fn hosted_ui(
    ui: &mut Ui,
    hosted: &Hosted,
    record: impl FnOnce(&mut Ui, &mut Vec<Action>),
    actions: &mut Vec<Action>,
) {
    let state: &BrokerState = &hosted.status.state;
    match state {
        // A relaunch is too quick to be seen.
        BrokerState::Running if mads_core::uptime() - hosted.relaunched_at < RELAUNCH_SECONDS => {
            ui.ctx().request_repaint_after_secs(0.2);
            state_ui(ui, Some(Tone::Info), icons::ARROWS_CLOCKWISE, "Starting")
        }
        BrokerState::Running => state_ui(ui, Some(Tone::Good), icons::CHECK_CIRCLE, "Running"),
        BrokerState::Paused => state_ui(ui, Some(Tone::Warning), icons::PAUSE, "Paused"),
        BrokerState::Stopped => state_ui(ui, None, icons::MINUS_CIRCLE, "Stopped"),
        BrokerState::Failed(_) => state_ui(ui, Some(Tone::Error), icons::X_CIRCLE, "Failed"),
        _ => state_ui(ui, None, icons::CIRCLE_DASHED, "Starting"),
    }
    let mut control = |is_enabled: bool, icon: &str, label: &str, help: &str, command: Command| {
        // A fixed width keeps the other buttons still when the label changes.
        let button = Button::new(widgets::with_icon(icon, label)).min_size([86.0, 0.0].into());
        if ui
            .add_enabled(is_enabled, button)
            .accessible_name(label)
            .on_hover_text(help)
            .clicked()
        {
            actions.push(Action::Broker(command));
        }
    };
    let is_up: bool = state.is_up();
    if *state == BrokerState::Paused {
        control(
            true,
            icons::PLAY,
            "Resume",
            "Forward what was held, and go on (R)",
            Command::Resume,
        );
    } else {
        control(
            is_up,
            icons::PAUSE,
            "Pause",
            "Hold messages instead of forwarding them (P)",
            Command::Pause,
        );
    }
    control(
        is_up,
        icons::ARROWS_CLOCKWISE,
        "Relaunch",
        "Start again with the saved [broker] settings (X)",
        Command::Relaunch,
    );
    if is_up {
        control(
            true,
            icons::STOP,
            "Stop",
            "Release the ports",
            Command::Stop,
        );
    } else {
        control(true, icons::PLAY, "Start", "Bind the ports", Command::Start);
    }
    record(ui, actions);
    let Some(entry) = hosted.shown_uri() else {
        return;
    };
    ui.add_space(4.0);
    widgets::right_aligned(ui, |ui| {
        rates_ui(ui, hosted.status.rates.back().copied().unwrap_or_default());
        if hosted.status.encrypted {
            lock_ui(ui);
        }
        room_ui(ui, hosted);
        ui.with_layout(
            eframe::egui::Layout::left_to_right(eframe::egui::Align::Center),
            |ui| {
                let help: String = format!(
                    "The settings URI to give to agents ({}). N shows the next.",
                    entry.label
                );
                uri_ui(ui, &entry.uri.to_string(), &help);
            },
        );
    });
}

fn attached_ui(
    ui: &mut Ui,
    source: &OpenSource,
    record: impl FnOnce(&mut Ui, &mut Vec<Action>),
    actions: &mut Vec<Action>,
) {
    let (attached, bound) = (source.attached(), source.bound());
    match source.link {
        Link::Up { .. } => state_ui(ui, Some(Tone::Good), icons::PLUGS_CONNECTED, "Attached"),
        Link::Ended(_) => state_ui(ui, None, icons::MINUS_CIRCLE, "Ended"),
        Link::Failed(_) => state_ui(ui, Some(Tone::Error), icons::X_CIRCLE, "Refused"),
        Link::Connecting | Link::Down(_) => {
            state_ui(ui, Some(Tone::Warning), icons::CIRCLE_DASHED, "Connecting")
        }
    }
    if widgets::button(ui, icons::X, "Detach")
        .on_hover_text("Stop watching this network")
        .clicked()
    {
        actions.push(Action::Switch(None));
    }
    record(ui, actions);
    if attached.is_some_and(|it| it.saved.keys.is_some())
        || bound.is_some_and(|it| it.exchange.is_tls)
    {
        lock_ui(ui);
    }
    uri_ui(ui, &source.id.to_string(), "What this window watches");
}

fn recording_ui(ui: &mut Ui, source: &OpenSource, actions: &mut Vec<Action>) {
    state_ui(ui, Some(Tone::Info), icons::FILM_STRIP, "Playback");
    if widgets::button(ui, icons::X, "Close").clicked() {
        actions.push(Action::Switch(None));
    }
    widgets::cell(ui, RichText::new(source.id.to_string()).monospace());
}

/// The button that starts and stops recording a source.
pub(super) fn record_ui(
    ui: &mut Ui,
    state: &State,
    source: &OpenSource,
    is_small: bool,
    actions: &mut Vec<Action>,
) {
    let red = palette(ui.visuals()).error;
    let of: String = if is_small {
        format!(" {}", source.name())
    } else {
        String::new()
    };
    let button = |icon: &str, text: String| match is_small {
        true => Button::new(RichText::new(icon).color(red)).frame_when_inactive(false),
        false => Button::new((RichText::new(icon).color(red), text))
            .gap(6.0)
            .min_size([86.0, 0.0].into()),
    };
    let Some(running) = &source.recorder else {
        let button = ui
            .add(button(icons::RECORD, "Record".into()))
            .accessible_name(format!("Record{of}"));
        if button
            .on_hover_text("Record the messages in a bag file")
            .clicked()
        {
            actions.push(commands::start_recording(source, state.now));
        }
        return;
    };
    ui.ctx().request_repaint_after_secs(1.0);
    let seconds = (state.uptime - running.started_at) as u64;
    let button = button(icons::STOP, format!("{}:{:02}", seconds / 60, seconds % 60));
    let button = ui
        .add(button.fill(palette(ui.visuals()).tint(red)))
        .accessible_name(format!("Stop recording{of}"));
    let help: String = format!(
        "Stop recording. {} has {} ({}).",
        format::file_name(&running.path),
        counted(running.status.messages as usize, "message"),
        units::bytes(running.status.bytes as f64)
    );
    if button.on_hover_text(help).clicked() {
        actions.push(Action::Source(
            source.id.clone(),
            SourceAction::StopRecording,
        ));
    }
}

fn state_ui(ui: &mut Ui, tone: Option<Tone>, icon: &str, word: &str) {
    let colours = palette(ui.visuals());
    let colour = tone.map_or(colours.weak, |tone| tone.colour(ui.visuals()));
    let frame = Frame::new()
        .fill(colours.tint(colour))
        .corner_radius(12)
        .inner_margin(Margin::symmetric(10, 0));
    frame.show(ui, |ui| {
        ui.set_min_size([76.0, 24.0].into());
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.label(RichText::new(icon).size(15.0).color(colour));
        ui.label(RichText::new(word).font(theme::bold(13.0)).color(colour));
    });
}

fn uri_ui(ui: &mut Ui, uri: &str, help: &str) {
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.scope(|ui| {
        ui.set_max_width((ui.available_width() - 28.0).max(20.0));
        widgets::cell(ui, RichText::new(uri).monospace()).on_hover_text(help);
    });
    widgets::copy_button(ui, uri, "Copy the settings URI");
}

fn lock_ui(ui: &mut Ui) {
    let lock = RichText::new(icons::LOCK)
        .size(15.0)
        .color(palette(ui.visuals()).good);
    widgets::spoken_as(ui.label(lock), "Encrypted").on_hover_text("The connection is encrypted");
}

fn room_ui(ui: &mut Ui, hosted: &Hosted) {
    let (room, advertising) = (excerpt(&hosted.status.room, 14), &hosted.status.advertising);
    let colours = palette(ui.visuals());
    let (icon, colour) = match advertising {
        Advertising::On => (icons::BROADCAST, colours.text),
        Advertising::RoomTaken { .. } | Advertising::Failed(_) => (icons::WARNING, colours.warning),
        _ => (icons::BROADCAST, colours.weak),
    };
    let label = ui.label(RichText::new(format!("{icon} {room}")).color(colour));
    label.on_hover_text(format!("Room {}: {advertising}", hosted.status.room));
}

fn rates_ui(ui: &mut Ui, rate: Rate) {
    let sides = [
        (
            "out",
            "Forwarded to subscribers",
            rate.messages_out,
            rate.bytes_out,
        ),
        (
            "in",
            "Received from publishers",
            rate.messages_in,
            rate.bytes_in,
        ),
    ];
    for (word, help, messages, bytes) in sides {
        ui.scope(|ui| {
            ui.set_min_width(76.0);
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.label(format::rate(messages))
                .on_hover_text(format!("{help}: {}", format::bandwidth(bytes)));
            ui.weak(word);
        });
    }
}
