//! One row for each agent.

use eframe::egui::{Align, Button, Color32, Layout, RichText, Sense, Ui, Visuals, vec2};
use egui_extras::{Column, TableBuilder, TableRow};
use mads_core::health::{AgentState, AgentStatus};
use mads_core::text::{counted, excerpt};

use super::Choice;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{format, icons, widgets};
use crate::units;

/// Each column's title and width; remarks take the rest.
const COLUMNS: [(&str, f32); 7] = [
    ("Agent", 136.0),
    ("State", 88.0),
    ("Host", 84.0),
    ("Version", 48.0),
    ("Last seen", 56.0),
    ("Sends", 50.0),
    ("Gets", 50.0),
];

/// The icon and the colour of a state.
fn state_look(state: AgentState, visuals: &Visuals) -> (&'static str, Color32) {
    let colours = palette(visuals);
    match state {
        AgentState::Running => (icons::CHECK_CIRCLE, colours.good),
        AgentState::Lost => (icons::X_CIRCLE, colours.error),
        AgentState::Stopped => (icons::MINUS_CIRCLE, colours.weak),
        AgentState::NotStarted => (icons::CIRCLE_DASHED, colours.weak),
    }
}

/// Returns the row that was clicked.
pub fn table_ui(
    ui: &mut Ui,
    agents: &[&AgentStatus],
    others: usize,
    chosen: Option<&Choice>,
    now: f64,
) -> Option<Choice> {
    ui.spacing_mut().item_spacing = vec2(8.0, 0.0);
    ui.style_mut().interaction.selectable_labels = false;
    // Names get a share of any room to spare.
    let spare = (ui.available_width() - 760.0).clamp(0.0, 240.0) / 2.0;
    let table = TableBuilder::new(ui)
        .id_salt("agents")
        .striped(true)
        .sense(Sense::click())
        .auto_shrink(false)
        .min_scrolled_height(0.0)
        .cell_layout(Layout::left_to_right(Align::Center));
    let width = |(title, width): (&str, f32)| {
        if matches!(title, "Agent" | "Host") {
            width + spare
        } else {
            width
        }
    };
    let table = COLUMNS.into_iter().fold(table, |table, column| {
        table.column(Column::exact(width(column)).clip(true))
    });
    let table = table
        .column(Column::remainder().clip(true))
        .header(ROW_HEIGHT, |mut row| {
            for (title, _) in COLUMNS {
                row.col(|ui| _ = ui.label(RichText::new(title).small().weak()));
            }
        });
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
                let (name, spoken) = match agent {
                    Some(agent) => (
                        RichText::new(excerpt(&agent.name, 60)),
                        format!("Agent {}: {}", excerpt(&agent.name, 60), agent.state),
                    ),
                    None => (
                        RichText::new(counted(others, "other connection")).weak(),
                        counted(others, "other connection"),
                    ),
                };
    let mut is_pressed = false;
row.col(|ui| {
is_pressed = ui.add(Button::new(name).frame(false).truncate()).accessible_name(spoken).clicked();

if agent.is_some_and(|it| it.is_inferred) {
let help = "Inferred: it has not said who it is. The name fits its computer, its time of connecting and its topics.";

ui.label(RichText::new("inferred").small().weak()).on_hover_text(help);

}

});

            match agent {
                    Some(agent) => cells(&mut row, agent, now),
                    None => (0..COLUMNS.len()).for_each(|_| _ = row.col(|_| {})),
                }
                if is_pressed || row.response().clicked() {
                    clicked = Some(choice);
                }
            },
        );
    });
    clicked
}

fn cells(row: &mut TableRow<'_, '_>, agent: &AgentStatus, now: f64) {
    let is_running = agent.state == AgentState::Running;
    row.col(|ui| {
        let (icon, colour) = state_look(agent.state, ui.visuals());
        ui.label(RichText::new(format!("{icon} {}", agent.state)).color(colour));
    });
    let version = agent
        .version
        .as_deref()
        .map(|it| if agent.is_board { "board" } else { it });
    for text in [agent.host.as_deref(), version] {
        row.col(|ui| {
            _ = widgets::cell(
                ui,
                RichText::new(excerpt(text.unwrap_or_default(), 60)).weak(),
            )
        });
    }
    row.col(|ui| match agent.last_seen {
        Some(at) => {
            _ = widgets::age(ui, at, now).on_hover_text(units::local_time(at, "%Y-%m-%d %H:%M:%S"))
        }
        None => _ = ui.weak(if is_running { "now" } else { "" }),
    });
    for (rate, total) in [
        (agent.published_rate, agent.published),
        (agent.delivered_rate, agent.delivered),
    ] {
        let text = if is_running {
            format::rate(rate)
        } else {
            String::new()
        };
        row.col(|ui| {
            _ = ui
                .label(text)
                .on_hover_text(format!("{} so far", counted(total as usize, "message")))
        });
    }
    row.col(|ui| remarks_ui(ui, agent));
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
