//! The buttons and the facts of a process.

use eframe::egui::{Button, Grid, Label, RichText, Ui};
use mads_core::broker::Command;
use mads_core::plan::{Crash, Order, ProcessStatus};
use mads_core::text::{counted, excerpt, printable};

use super::Row;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::Intent;
use crate::gui::model::problems::ProblemsModel;
use crate::units;

/// It draws nothing without a plan.
pub fn all_buttons_ui(ui: &mut Ui, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let status = &broker.status;
    let processes = &status.processes;
    if processes.is_empty() {
        return;
    }
    let may_order = broker.rights.control;
    let can_start = may_order && processes.iter().any(|it| it.is_enabled && !it.is_active());
    let can_stop = may_order && processes.iter().any(ProcessStatus::is_active);
    ui.horizontal(|ui| {
        let start = if can_stop {
            widgets::button_if(ui, can_start, icons::PLAY, "Start all")
        } else {
            widgets::primary_button(ui, can_start, icons::PLAY, "Start all")
        };
        if start.clicked() {
            intents.push(Command::Plan(Order::StartAll).into());
        }
        if widgets::button_if(ui, can_stop, icons::STOP, "Stop all").clicked() {
            intents.push(Command::Plan(Order::StopAll).into());
        }
        if let Some(plan) = &status.plan {
            widgets::cell(ui, RichText::new(printable(&plan.path)).small().weak());
        }
    });
}

/// Returns whether it was pressed.
pub fn name_ui(ui: &mut Ui, row: &Row<'_>, now: f64) -> bool {
    let Some((process, stage)) = row.process.zip(row.stage(now)) else {
        return false;
    };
    let name = excerpt(&process.name, 60);
    let button = ui.add(Button::new(&name).frame(false).truncate());
    if let Some(agent) = row.agent.filter(|it| it.name != process.table) {
        widgets::cell(ui, RichText::new(excerpt(&agent.name, 60)).small().weak());
    }
    button
        .accessible_name(format!("Process {name}: {stage}"))
        .clicked()
}

pub fn stage_ui(ui: &mut Ui, row: &Row<'_>, problems: &ProblemsModel, now: f64) {
    if let Some(stage) = row.stage(now) {
        ui.label(stage.text(row.has_problem(problems), ui.visuals()));
    }
}

pub fn details_ui(
    ui: &mut Ui,
    row: &Row<'_>,
    broker: &BrokerModel,
    problems: &ProblemsModel,
    now: f64,
    intents: &mut Vec<Intent>,
) {
    let Some(process) = row.process else { return };
    widgets::sides(
        ui,
        |ui| stage_ui(ui, row, problems, now),
        |ui| widgets::cell(ui, RichText::new(excerpt(&process.name, 60)).heading()),
    );
    ui.horizontal_wrapped(|ui| buttons_ui(ui, process, broker, intents));
    facts_ui(ui, process);
}

fn buttons_ui(
    ui: &mut Ui,
    process: &ProcessStatus,
    broker: &BrokerModel,
    intents: &mut Vec<Intent>,
) {
    let is_alive = process.state.is_alive();
    let is_listed = !process.is_unlisted;
    let mut button_ui = |is_possible: bool, icon, label, order: fn(String) -> Order| {
        let button = widgets::button_if(ui, is_possible && broker.rights.control, icon, label);
        let name = format!("{label} {}", excerpt(&process.name, 60));
        if button.accessible_name(name).clicked() {
            intents.push(Command::Plan(order(process.name.clone())).into());
        }
    };
    button_ui(is_listed && !is_alive, icons::PLAY, "Start", Order::Start);
    let can_stop = process.is_active() || process.crash.is_some();
    button_ui(can_stop, icons::STOP, "Stop", Order::Stop);
    button_ui(
        is_listed && is_alive,
        icons::ARROWS_CLOCKWISE,
        "Restart",
        Order::Restart,
    );
}

fn facts_ui(ui: &mut Ui, process: &ProcessStatus) {
    if let Some(crash) = &process.crash {
        crash_ui(ui, crash);
    }
    let mut facts = vec![("Folder", printable(&process.launch.workdir))];
    if let (Some(pid), Some(since)) = (process.pid, process.since) {
        facts.push(("Id", pid.to_string()));
        facts.push(("Started", units::local_time(since, "%b %-d %H:%M:%S")));
    } else if let Some(code) = process.exit_code {
        facts.push(("Exit code", code.to_string()));
    }
    if process.restarts > 0 {
        facts.push(("Restarted", counted(process.restarts as usize, "time")));
    }
    if let Some(usage) = &process.usage {
        facts.push(("Processor", format!("{:.0} % of a core", usage.processor)));
        facts.push(("Memory", units::bytes(usage.memory as f64)));
    }
    widgets::card(ui, |ui| {
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            widgets::copy_button(ui, &process.launch.command, "Copy the command");
            let lines = process.launch.command.trim().lines();
            let lines = Vec::from_iter(lines.map(|it| printable(&it.replace('\t', "    "))));
            let text = RichText::new(lines.join("\n")).monospace();
            ui.add(Label::new(text).wrap().selectable(true));
        });
    });
    let grid = Grid::new("process").num_columns(2).spacing([12.0, 2.0]);
    grid.min_row_height(18.0).show(ui, |ui| {
        for (title, text) in facts {
            ui.weak(title);
            ui.add(Label::new(text).wrap());
            ui.end_row();
        }
    });
}

fn crash_ui(ui: &mut Ui, crash: &Crash) {
    let text = match crash.exit_code {
        Some(code) => format!("It has failed with exit code {code}."),
        None => "It was killed, or could not start.".to_owned(),
    };
    widgets::card(ui, |ui| {
        widgets::statement(ui, Tone::Error, &text);
        if let Some(line) = crash.last_lines.last() {
            let text = RichText::new(printable(line)).monospace().size(12.0);
            ui.add(Label::new(text).wrap().selectable(true));
        }
    });
}

/// A word for the badge of a row.
pub struct Remark {
    pub tone: Tone,
    pub text: String,
    pub help: String,
}

pub fn remarks_on(process: &ProcessStatus) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut add = |tone, text: &str, help: &str| {
        remarks.push(Remark {
            tone,
            text: text.to_owned(),
            help: help.to_owned(),
        });
    };
    if let Some(crash) = &process.crash {
        let text = crash
            .exit_code
            .map_or("no exit code".to_owned(), |it| format!("exit code {it}"));
        add(Tone::Error, &text, "Its output says why.");
    }
    if let Some(other) = &process.waits_for {
        let text = format!("after {}", excerpt(other, 30));
        add(Tone::Info, &text, "It starts when that process is ready.");
    }
    if process.is_unlisted {
        add(
            Tone::Warning,
            "not in the plan",
            "It runs until you stop it.",
        );
    }
    if process.has_older_command {
        add(
            Tone::Warning,
            "older command",
            "The plan has changed. Restart it.",
        );
    }
    if let Some(file) = &process.rebuilt {
        let help = format!("{} has changed. Restart it.", excerpt(file, 80));
        add(Tone::Warning, "older program", &help);
    }
    remarks
}
