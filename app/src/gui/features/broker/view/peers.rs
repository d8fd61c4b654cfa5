//! Who is connected, and the commands that reach them.

use std::cmp::Reverse;

use eframe::egui::{Align, Grid, Layout, Popup, RichText, Ui, vec2};
use egui_extras::{Column, TableBuilder};
use mads_core::broker::{Count, Peer, Traffic};
use mads_core::settings::Role;
use mads_core::text::{self, counted, excerpt};
use mads_core::topic::Topic;

use crate::gui::features::broker::{BrokerIntent, BrokerModel, Control};
use crate::gui::features::security::agent_flags;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, widgets};
use crate::units;

/// Each column's title and width; the topics take the rest.
const COLUMNS: [(&str, f32); 5] = [
    ("Agent", 130.0),
    ("Role", 66.0),
    ("From", 130.0),
    ("Connected", 58.0),
    ("Messages", 70.0),
];
/// A connection's details name this many of its busiest topics.
const LISTED_TOPICS: usize = 12;

pub fn peers_ui(ui: &mut Ui, broker: &BrokerModel, now: f64, intents: &mut Vec<Intent>) {
    let status = &broker.status;
    widgets::sides(
        ui,
        |ui| commands_ui(ui, broker, intents),
        |ui| widgets::heading(ui, &counted(status.peers.len(), "connection")),
    );
    for warning in &status.version_warnings {
        widgets::notice(ui, Tone::Warning, warning, |_| {});
    }
    let Some(uri) = status.settings_uris.first() else {
        return;
    };
    if status.peers.is_empty() {
        widgets::hint(
            ui,
            "Nobody is connected. A MADS agent takes the settings address, as in:",
        );
        let keys = broker
            .file()
            .filter(|it| it.encrypted)
            .map(|it| agent_flags("NAME", &it.keys(), "FOLDER"));
        let example = format!("mads feedback -s {} {}", uri.uri, keys.unwrap_or_default());
        ui.add(
            eframe::egui::Label::new(RichText::new(example.trim_end()).monospace())
                .selectable(true),
        );
        return;
    }

    let mut peers: Vec<&Peer> = status.peers.iter().collect();
    peers.sort_by_key(|peer| {
        (
            peer.agent.is_none(),
            peer.agent.as_ref().map(|agent| &agent.name),
            peer.role,
        )
    });
    table_ui(ui, &peers, now);
}

fn commands_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let menu = widgets::button_if(
        ui,
        broker.status.state.is_up() && broker.rights.control,
        icons::CARET_DOWN,
        "Tell all agents",
    );
    Popup::menu(&menu).show(|ui| {
        for (label, command) in [
            ("Restart", Control::Restart),
            ("Shut down", Control::Shutdown),
            ("Report their settings", Control::Info),
        ] {
            if ui.button(label).clicked() {
                intents.push(BrokerIntent::Control(command).into());
            }
        }
    });
    if let Some(is_paused) = broker.status.logger_paused {
        let (icon, label) = if is_paused {
            (icons::PLAY, "Resume the logger")
        } else {
            (icons::PAUSE, "Pause the logger")
        };
        if widgets::button_if(ui, broker.rights.control, icon, label).clicked() {
            intents.push(BrokerIntent::PauseLogger(!is_paused).into());
        }
        let (tone, text) = if is_paused {
            (Tone::Warning, "logger is paused")
        } else {
            (Tone::Good, "logger is writing")
        };
        widgets::badge(ui, tone, text);
    }
}

fn table_ui(ui: &mut Ui, peers: &[&Peer], now: f64) {
    ui.spacing_mut().item_spacing = vec2(8.0, 0.0);
    let table = TableBuilder::new(ui)
        .striped(true)
        .vscroll(false)
        .cell_layout(Layout::left_to_right(Align::Center));
    let table = COLUMNS.iter().fold(table, |table, &(_, width)| {
        table.column(Column::exact(width).clip(true))
    });
    let table = table
        .column(Column::remainder().clip(true))
        .header(ROW_HEIGHT, |mut row| {
            for title in COLUMNS
                .map(|(title, _)| title)
                .into_iter()
                .chain(["Topics"])
            {
                row.col(|ui| {
                    ui.label(RichText::new(title).small().weak());
                });
            }
        });
    table.body(|body| {
        body.rows(ROW_HEIGHT, peers.len(), |mut row| {
            let peer = peers[row.index()];
            row.col(|ui| agent_ui(ui, peer));
            row.col(|ui| {
                ui.weak(peer.role.to_string());
            });
            row.col(|ui| {
                widgets::cell(
                    ui,
                    RichText::new(peer.address.map_or("ipc".to_owned(), |at| at.to_string()))
                        .weak(),
                );
            });
            row.col(|ui| {
                widgets::age(ui, peer.since, now)
                    .on_hover_text(units::local_time(peer.since, "Since %Y-%m-%d %H:%M:%S"));
            });
            row.col(|ui| {
                widgets::right_aligned(ui, |ui| {
                    ui.label(text::count(peer.traffic.total.messages))
                        .on_hover_ui(|ui| counts_ui(ui, &peer.traffic));
                });
            });
            row.col(|ui| topics_ui(ui, peer));
        });
    });
}

fn agent_ui(ui: &mut Ui, peer: &Peer) {
    let key = peer
        .key_name
        .as_ref()
        .map(|name| format!(" Its key is {name}."))
        .unwrap_or_default();
    let Some(agent) = &peer.agent else {
        let reason = if peer.awaits_only_commands() {
            "It listens only for commands, as every agent that just publishes does."
        } else {
            "It has not said who it is, and no settings request fits it."
        };
        ui.weak("unnamed").on_hover_text(format!("{reason}{key}"));
        return;
    };
    let (name, version) = (excerpt(&agent.name, 60), excerpt(&agent.version, 30));
    let basis = if agent.inferred {
        "Inferred from a settings request that fits this connection"
    } else {
        "The connection gave this name itself"
    };
    let mut text = eframe::egui::text::LayoutJob::default();
    let mut append =
        |part: RichText| part.append_to(&mut text, ui.style(), Default::default(), Align::Center);
    append(RichText::new(&name).color(ui.visuals().text_color()));
    if agent.inferred {
        append(RichText::new("  inferred").small().weak());
    }
    widgets::cell(ui, text).on_hover_text(format!("{basis}. MADS {version}.{key}"));
}

/// A connection's messages and bytes, by topic.
fn counts_ui(ui: &mut Ui, traffic: &Traffic) {
    let mut busiest: Vec<&(Topic, Count)> = traffic.by_topic.iter().collect();
    busiest.sort_by_key(|(_, count)| Reverse(count.messages));
    busiest.truncate(LISTED_TOPICS);
    let others = busiest
        .iter()
        .fold(traffic.total, |rest, (_, count)| rest - *count);
    let named = busiest
        .iter()
        .map(|(topic, count)| (excerpt(&topic.to_string(), 60), *count));
    let rest = (others.messages > 0 || busiest.is_empty()).then(|| {
        let name = if busiest.is_empty() {
            "All topics"
        } else {
            "Other topics"
        };
        (name.to_owned(), others)
    });
    Grid::new("counts").show(ui, |ui| {
        for (name, count) in named.chain(rest) {
            ui.label(name);
            ui.label(counted(count.messages as usize, "message"));
            ui.weak(units::bytes(count.bytes as f64));
            ui.end_row();
        }
    });
}

fn topics_ui(ui: &mut Ui, peer: &Peer) {
    let traffic = &peer.traffic;
    if peer.falling_behind {
        let (bytes, age) = (
            units::bytes(traffic.queued_bytes as f64),
            units::duration(traffic.queued_seconds),
        );
        widgets::badge(ui, Tone::Error, &format!("{bytes}, {age} behind"))
            .on_hover_text("It reads too slowly. This much waits for it, and the oldest message has waited this long.");
    }
    if traffic.dropped > 0 {
        widgets::badge(
            ui,
            Tone::Error,
            &format!("{} lost", text::count(traffic.dropped)),
        )
        .on_hover_text("These of its messages did not fit in a pause");
    }
    if peer
        .agent
        .as_ref()
        .is_some_and(|agent| agent.has_older_settings)
    {
        widgets::badge(ui, Tone::Warning, "older settings")
            .on_hover_text("Its settings have changed since it fetched them. Restart it.");
    }
    let name = |topic: &Topic| match topic.as_bytes() {
        [] if peer.role == Role::Subscriber => "everything".to_owned(),
        _ => excerpt(&topic.to_string(), 60),
    };
    widgets::cell(
        ui,
        peer.topics
            .iter()
            .map(name)
            .collect::<Vec<String>>()
            .join(", "),
    );
}
