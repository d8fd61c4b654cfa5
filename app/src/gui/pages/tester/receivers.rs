//! Who receives a topic: one row for each agent.

use eframe::egui::{RichText, Ui};
use mads_core::broker::State;
use mads_core::health::{Answer, Listener, Share};
use mads_core::text::{self, counted, excerpt};
use mads_core::topic::{CONTROL, is_reserved};

use super::marks;
use super::names::{Names, Row};
use super::rows::{Look, MAX_ROWS, more_ui, name_ui, reason_ui, row_ui};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, SettingsIntent};

pub fn receivers_ui(
    ui: &mut Ui,
    names: &Names,
    topic: &str,
    broker: &BrokerModel,
    intents: &mut Vec<Intent>,
) {
    if topic.is_empty() {
        ui.add_space(8.0);
        widgets::hint(ui, "Type a topic, or pick one, to see who receives it.");
        return;
    }
    widgets::section(ui, &summary(&names.rows));
    if is_reserved(topic) {
        let text = "This topic is reserved: MADS itself uses it.";
        widgets::statement(ui, Tone::Info, text);
    }
    if let Some(limit) = limit_of(broker) {
        widgets::statement(ui, Tone::Info, limit);
    }
    for row in names.rows.iter().take(MAX_ROWS) {
        agent_ui(ui, &names.listeners[row.listener], row, topic, intents);
    }
    more_ui(ui, names.rows.len(), MAX_ROWS);
    if topic != CONTROL {
        publishers_ui(ui, &names.listeners);
    }
    let awaits_restart = |row: &Row| row.reception.answer.awaits_restart();
    if names.rows.iter().any(awaits_restart) {
        restart_button(ui, broker, intents);
    }
}

pub fn restart_button(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let Some(restart) = broker.restart_of_outdated() else {
        return;
    };
    let label = "Restart the agents with older settings";
    if widgets::button(ui, icons::ARROWS_CLOCKWISE, label).clicked() {
        intents.push(restart);
    }
}

fn summary(rows: &[Row]) -> String {
    let count = |holds: fn(Answer) -> bool| {
        let answers = rows.iter().map(|row| row.reception.answer);
        answers.filter(|answer| holds(*answer)).count()
    };
    let unseen = count(|answer| answer == Answer::IfRunning);
    match (count(Answer::receives_now), count(Answer::receives_later)) {
        (0, 0) => "No agent receives it".to_owned(),
        (0, _) if unseen > 0 => format!("The settings send it to {}", counted(unseen, "agent")),
        (0, later) => format!("Not received now; {} will", counted(later, "agent")),
        (now, 0) => format!("Received by {}", counted(now, "agent")),
        (now, later) => format!("Received by {}; {later} more will", counted(now, "agent")),
    }
}

/// What holds for every answer.
fn limit_of(broker: &BrokerModel) -> Option<&'static str> {
    if broker.is_stale() {
        Some("The broker does not answer, so only the settings are known.")
    } else if !broker.rights.observe {
        Some("This broker does not tell who is connected, so only the settings are known.")
    } else if broker.status.state == State::Paused {
        Some("The broker is paused, and holds all messages until you resume it.")
    } else {
        None
    }
}

fn agent_ui(ui: &mut Ui, listener: &Listener, row: &Row, topic: &str, intents: &mut Vec<Intent>) {
    let answer = row.reception.answer;
    let look = match answer {
        Answer::Misses => Look::of_miss(row.reason.is_slip, ui),
        Answer::Receives if row.asked_for.is_some() => Look::of_tone(Tone::Warning, ui),
        _ => Look::of(answer, ui),
    };
    let name = excerpt(&listener.name, 60);
    let connections = text::list(&listener.connections, 8);
    let headline = |ui: &mut Ui| {
        let shown = name_ui(ui, &listener.name);
        if connections.is_empty() {
            widgets::spoken_as(shown, format!("{name} {answer}"));
        } else {
            let through = format!("Connected as {connections}");
            widgets::spoken_as(shown, format!("{name} {answer}. {through}")).on_hover_text(through);
        }
        widgets::sides(
            ui,
            |ui| section_button(ui, listener, intents),
            |ui| widgets::cell(ui, RichText::new(answer.to_string()).color(look.colour)),
        );
    };
    let details = |ui: &mut Ui| {
        if let Some(subscription) = &row.reception.subscription
            && subscription.matches(topic.as_bytes())
            && !subscription.is_catch_all()
        {
            marks::short_topic_ui(ui, topic, subscription, 0.5);
            ui.add_space(4.0);
        }
        reason_ui(ui, &reason_of(row));
    };
    row_ui(ui, look, headline, details);
}

fn reason_of(row: &Row) -> String {
    let mut reason = row.reason.text.clone();
    if let Some(asked) = &row.asked_for {
        reason += &format!("; it asked only for {}", excerpt(asked, 60));
    }
    if let Some(Share { count, total }) = row.reception.share {
        reason += &format!("; this holds for {count} of its {total} instances");
    }
    reason
}

fn section_button(ui: &mut Ui, listener: &Listener, intents: &mut Vec<Intent>) {
    let label = format!("Go to [{}] in mads.ini", excerpt(&listener.name, 60));
    if listener.has_section && widgets::icon_button(ui, icons::PENCIL_SIMPLE, &label).clicked() {
        intents.push(SettingsIntent::OpenSection(listener.name.clone()).into());
    }
}

/// Those that subscribe to nothing share one line.
fn publishers_ui(ui: &mut Ui, listeners: &[Listener]) {
    let others = listeners
        .iter()
        .filter(|it| it.is_agent && !it.subscribes());
    let names = text::list(others.map(|it| &it.name), 8);
    if !names.is_empty() {
        widgets::hint(ui, format!("These subscribe to nothing: {names}."));
    }
}
