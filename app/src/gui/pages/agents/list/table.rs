//! One row for each agent.

use eframe::egui::{Button, RichText, Ui, Visuals};
use mads_core::health::{AgentState, AgentStatus};
use mads_core::text::{counted, excerpt};

use super::Choice;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::pages::agents::columns::{self, Column};
use crate::units;

#[derive(Clone, Copy)]
enum Kind {
    Name,
    State,
    Host,
    Version,
    LastSeen,
    Sends,
    Gets,
    Remarks,
}

const COLUMNS: [Column<Kind>; 8] = [
    Column::new(Kind::Name, "Agent", 110.0).wide(),
    Column::new(Kind::State, "State", 88.0),
    Column::new(Kind::Host, "Host", 76.0).wide().expendable(1),
    Column::new(Kind::Version, "Version", 48.0).expendable(3),
    Column::new(Kind::LastSeen, "Last seen", 56.0).expendable(2),
    Column::new(Kind::Sends, "Sends", 48.0),
    Column::new(Kind::Gets, "Is sent", 52.0),
    Column::new(Kind::Remarks, "", 96.0).wide(),
];

/// A state, with its icon and in its colour.
pub fn state_text(state: AgentState, visuals: &Visuals) -> RichText {
    let colours = palette(visuals);
    let (icon, colour) = match state {
        AgentState::Running => (icons::CHECK_CIRCLE, colours.good),
        AgentState::Lost => (icons::X_CIRCLE, colours.error),
        AgentState::Stopped => (icons::MINUS_CIRCLE, colours.weak),
        AgentState::NotStarted => (icons::CIRCLE_DASHED, colours.weak),
    };
    RichText::new(format!("{icon} {state}")).color(colour)
}

/// Returns the row that was clicked.
pub fn table_ui(
    ui: &mut Ui,
    agents: &[&AgentStatus],
    others: usize,
    chosen: Option<&Choice>,
    now: f64,
) -> Option<Choice> {
    let (table, kinds) = columns::table(ui, "agents", &COLUMNS);
    let mut clicked = None;
    table.body(|body| {
        body.rows(
            ROW_HEIGHT,
            agents.len() + usize::from(others > 0),
            |mut row| {
                let agent = agents.get(row.index());
                let choice = agent.map_or(Choice::Others, |it| {
                    Choice::Agent(it.name.clone(), it.address)
                });
                row.set_selected(chosen == Some(&choice));
                let mut is_pressed = false;
                for &kind in &kinds {
                    row.col(|ui| match (kind, agent) {
                        (Kind::Name, Some(agent)) => is_pressed = name_ui(ui, agent),
                        (Kind::Name, None) => is_pressed = others_ui(ui, others),
                        (_, Some(agent)) => cell_ui(ui, kind, agent, now),
                        (_, None) => {}
                    });
                }
                if is_pressed || row.response().clicked() {
                    clicked = Some(choice);
                }
            },
        );
    });
    clicked
}

/// Returns whether it was pressed.
fn name_ui(ui: &mut Ui, agent: &AgentStatus) -> bool {
    let name = excerpt(&agent.name, 60);
    let button = ui
        .add(Button::new(&name).frame(false).truncate())
        .accessible_name(format!("Agent {name}: {}", agent.state));
    if agent.is_inferred {
        let help = "Inferred: it has not said who it is. The name fits its computer, its time of \
                    connecting and its topics.";
        ui.label(RichText::new("inferred").small().weak())
            .on_hover_text(help);
    }
    button.clicked()
}

fn others_ui(ui: &mut Ui, count: usize) -> bool {
    let text = RichText::new(counted(count, "other connection")).weak();
    ui.add(Button::new(text).frame(false).truncate()).clicked()
}

fn cell_ui(ui: &mut Ui, kind: Kind, agent: &AgentStatus, now: f64) {
    let is_running = agent.state == AgentState::Running;
    let weak_ui = |ui: &mut Ui, text: Option<&str>| {
        widgets::cell(
            ui,
            RichText::new(excerpt(text.unwrap_or_default(), 60)).weak(),
        );
    };
    let rate_ui = |ui: &mut Ui, rate: f64, total: u64| {
        ui.label(format::rate(rate))
            .on_hover_text(format!("{} so far", counted(total as usize, "message")));
    };
    match kind {
        Kind::State => {
            ui.label(state_text(agent.state, ui.visuals()));
        }
        Kind::Host => weak_ui(ui, agent.host.as_deref()),
        Kind::Version if agent.is_board => weak_ui(ui, Some("board")),
        Kind::Version => weak_ui(ui, agent.version.as_deref()),
        Kind::LastSeen if let Some(at) = agent.last_seen => {
            widgets::age(ui, at, now).on_hover_text(units::local_time(at, "%Y-%m-%d %H:%M:%S"));
        }
        Kind::LastSeen if is_running => weak_ui(ui, Some("now")),
        Kind::Sends if is_running => rate_ui(ui, agent.published_rate, agent.published),
        Kind::Gets if is_running => rate_ui(ui, agent.delivered_rate, agent.delivered),
        Kind::Remarks => remarks_ui(ui, agent),
        Kind::Name | Kind::LastSeen | Kind::Sends | Kind::Gets => {}
    }
}

fn remarks_ui(ui: &mut Ui, agent: &AgentStatus) {
    ui.spacing_mut().item_spacing.x = 4.0;
    if agent.queued_seconds >= 1.0 {
        let help = format!(
            "It reads too slowly: {} wait for it.",
            units::bytes(agent.queued_bytes as f64)
        );
        widgets::badge(
            ui,
            Tone::Error,
            &format!("{} behind", units::duration(agent.queued_seconds)),
        )
        .on_hover_text(help);
    }
    if agent.has_older_settings {
        widgets::badge(ui, Tone::Warning, "older settings")
            .on_hover_text("Its settings have changed since it fetched them. Restart it.");
    }
}
