//! One row for each agent.

use eframe::egui::{Button, RichText, Ui};
use mads_core::health::{AgentState, AgentStatus};
use mads_core::plan::ProcessStatus;
use mads_core::text::{counted, excerpt};

use super::state::state_text;
use super::{AgentsInputs, Choice};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{format, widgets};
use crate::gui::model::problems::{ProblemsModel, word_for};
use crate::gui::pages::agents::columns::{self, Column};
use crate::gui::pages::agents::processes::{self, Remark, Row};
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
    Processor,
    Memory,
    Remarks,
}

const COLUMNS: [Column<Kind>; 10] = [
    Column::new(Kind::Name, "Agent", 110.0).wide(),
    Column::new(Kind::State, "State", 88.0),
    Column::new(Kind::Host, "Host", 76.0).wide().expendable(2),
    Column::new(Kind::Version, "Version", 48.0).expendable(4),
    Column::new(Kind::LastSeen, "Last seen", 56.0).expendable(3),
    Column::new(Kind::Sends, "Sends", 48.0),
    Column::new(Kind::Gets, "Is sent", 52.0),
    Column::new(Kind::Processor, "Processor", 56.0).expendable(1),
    Column::new(Kind::Memory, "Memory", 60.0).expendable(1),
    Column::new(Kind::Remarks, "", 110.0).wide(),
];

/// Returns the row that was clicked.
pub fn table_ui(
    ui: &mut Ui,
    rows: &[Row<'_>],
    others: usize,
    chosen: Option<&Choice>,
    inputs: AgentsInputs<'_>,
) -> Option<Choice> {
    let mut wanted = COLUMNS.to_vec();
    if inputs.broker.status.processes.is_empty() {
        wanted.retain(|it| !matches!(it.kind, Kind::Processor | Kind::Memory));
    }
    let (table, kinds) = columns::table(ui, "agents", &wanted);
    let mut clicked = None;
    table.body(|body| {
        body.rows(
            ROW_HEIGHT,
            rows.len() + usize::from(others > 0),
            |mut row| {
                let shown = rows.get(row.index());
                let choice = shown.map_or(Choice::Others, Choice::of);
                row.set_selected(chosen == Some(&choice));
                let mut is_pressed = false;
                for &kind in &kinds {
                    row.col(|ui| match (kind, shown) {
                        (_, Some(shown)) => is_pressed |= row_cell_ui(ui, kind, shown, inputs),
                        (Kind::Name, None) => is_pressed = others_ui(ui, others),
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
fn row_cell_ui(ui: &mut Ui, kind: Kind, row: &Row<'_>, inputs: AgentsInputs<'_>) -> bool {
    let now = inputs.sources.now;
    if let Some(process) = row.process {
        let usage = process.usage.as_ref();
        match kind {
            Kind::Name => return processes::name_ui(ui, row, now),
            Kind::State => {
                processes::stage_ui(ui, row, inputs.problems, now);
                return false;
            }
            Kind::Processor if let Some(usage) = usage => {
                ui.label(format!("{:.0} %", usage.processor));
            }
            Kind::Memory if let Some(usage) = usage => {
                ui.label(units::bytes(usage.memory as f64));
            }
            Kind::Sends | Kind::Gets if row.is_one_of_several => {
                own_rate_ui(ui, kind, process);
                return false;
            }
            _ => {}
        }
    }
    match (kind, row.agent) {
        (Kind::Remarks, _) => remarks_ui(ui, row, inputs.problems),
        (Kind::Name, Some(agent)) => return name_ui(ui, agent, inputs.problems),
        (_, Some(agent)) => cell_ui(ui, kind, agent, inputs),
        (_, None) => {}
    }
    false
}

/// Returns whether it was pressed.
fn name_ui(ui: &mut Ui, agent: &AgentStatus, problems: &ProblemsModel) -> bool {
    let name = excerpt(&agent.name, 60);
    let mut spoken = format!("Agent {name}: {}", agent.state);
    for word in problems
        .of_agent(agent)
        .filter_map(|it| word_for(it, agent))
    {
        spoken += &format!(", {word}");
    }
    let button = ui
        .add(Button::new(&name).frame(false).truncate())
        .accessible_name(spoken);
    if agent.instances > 1 {
        ui.weak(format!("×{}", agent.instances))
            .on_hover_text(format!("{} run", counted(agent.instances, "instance")));
    }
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

fn cell_ui(ui: &mut Ui, kind: Kind, agent: &AgentStatus, inputs: AgentsInputs<'_>) {
    let now = inputs.sources.now;
    let silent_since = agent.silence.as_ref().map(|it| it.since);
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
            let worst = inputs.problems.of_agent(agent).next();
            ui.label(state_text(agent, worst, ui.visuals()));
        }
        Kind::Host => weak_ui(ui, agent.host.as_deref()),
        Kind::Version if agent.is_board => weak_ui(ui, Some("board")),
        Kind::Version => weak_ui(ui, agent.version.as_deref()),
        Kind::LastSeen if let Some(at) = agent.last_seen.or(silent_since) => {
            widgets::age(ui, at, now).on_hover_text(units::local_time(at, "%Y-%m-%d %H:%M:%S"));
        }
        Kind::LastSeen if is_running => weak_ui(ui, Some("now")),
        Kind::Sends if is_running => rate_ui(ui, agent.published_rate, agent.published),
        Kind::Gets if is_running && agent.has_guessed_subscriber => {
            let rate = RichText::new(format!("{}?", format::rate(agent.delivered_rate)));
            ui.label(rate.weak().italics()).on_hover_text(
                "A guess: only the time of connecting suggests which subscriber is this agent's.",
            );
        }
        Kind::Gets if is_running => rate_ui(ui, agent.delivered_rate, agent.delivered),
        _ => {}
    }
}

/// The rates of its agent are those of all the instances together.
fn own_rate_ui(ui: &mut Ui, kind: Kind, process: &ProcessStatus) {
    match (kind, process.rates) {
        (Kind::Sends, Some(rates)) => _ = ui.label(format::rate(rates.published)),
        (_, Some(rates)) => _ = ui.label(format::rate(rates.delivered)),
        (_, None) if process.agent.is_some() => {
            let help = "It is not known which of the agent's connections are this instance's.";
            ui.weak("?").on_hover_text(help);
        }
        (_, None) => {}
    }
}

/// There is room for one badge, so that counts the others.
fn remarks_ui(ui: &mut Ui, row: &Row<'_>, problems: &ProblemsModel) {
    let mut remarks = row.process.map(processes::remarks_on).unwrap_or_default();
    if let Some(agent) = row.agent {
        remarks.extend(problems.of_agent(agent).filter_map(|problem| {
            Some(Remark {
                tone: problem.severity.into(),
                text: word_for(problem, agent)?.to_owned(),
                help: excerpt(&problem.message, 300),
            })
        }));
    }
    remarks.sort_by_key(|it| !matches!(it.tone, Tone::Error));
    let Some(first) = remarks.first() else { return };
    let text = match remarks.len() - 1 {
        0 => first.text.clone(),
        more => format!("{} +{more}", first.text),
    };
    widgets::badge(ui, first.tone, &text).on_hover_ui(|ui| {
        for remark in &remarks {
            ui.label(format!("{}: {}", remark.text, remark.help));
        }
    });
}
