//! The plan of the session's broker: what it offers, its output, and edits of its file.

mod offers;
mod output;

use mads_core::broker::Command;
use mads_core::plan::{self, Order, Output};
use mads_core::settings::Tag;
use offers::Offers;
pub use output::FollowedOutput;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::{Effects, Outcome};
use crate::gui::model::intent::PlanIntent;

pub enum PlanOutcome {
    /// The answer to the request with this number. There is none if that has failed.
    Printed(u64, Option<Output>),
    /// A command could not be written in the plan.
    NotSaved,
}

impl Outcome for PlanOutcome {}

#[derive(Default)]
pub struct PlanModel {
    pub output: FollowedOutput,
    offers: Offers,
    /// The plan was opened in order to run it, and its broker has not listed it yet.
    is_to_start: bool,
    restart_when_served: Option<(Tag, Vec<String>)>,
    edit: Option<Edit>,
}

/// A change of a command that the broker has not read yet.
struct Edit {
    table: String,
    earlier_command: Option<String>,
    is_to_restart: bool,
}

fn command_of(table: &str, broker: &BrokerModel) -> Option<String> {
    let mut listed = broker.status.processes.iter().filter(|it| !it.is_unlisted);
    Some(listed.find(|it| it.table == table)?.written_command.clone())
}

impl PlanModel {
    pub fn start_when_listed(&mut self) {
        self.is_to_start = true;
        self.offers.withhold_start();
    }

    pub fn update(&mut self, intent: PlanIntent, broker: &BrokerModel, effects: &mut Effects) {
        match intent {
            PlanIntent::Restart(names) => broker.drive(effects, move |admin, outbox| {
                for name in names {
                    if let Err(failure) = admin.command(Command::Plan(Order::Restart(name))) {
                        outbox.notify(Tone::Error, format!("Not restarted, because {failure}."));
                    }
                }
            }),
            PlanIntent::RestartWhenServed(tag, names) => {
                self.restart_when_served = Some((tag, names));
            }
            PlanIntent::SetCommand { table, command } => {
                self.offers.withhold_start();
                self.edit = Some(Edit {
                    table: table.clone(),
                    earlier_command: command_of(&table, broker),
                    is_to_restart: false,
                });
                set_command(table, command, broker, effects);
            }
            PlanIntent::RestartTable(table) => match &mut self.edit {
                Some(edit) if edit.table == table => edit.is_to_restart = true,
                _ => effects.request(Command::Plan(Order::Restart(table))),
            },
            PlanIntent::Follow(process) => self.output.follow(process),
        }
    }

    pub fn take_in(&mut self, outcome: PlanOutcome) {
        match outcome {
            PlanOutcome::Printed(request, output) => self.output.take_in(request, output),
            PlanOutcome::NotSaved => self.edit = None,
        }
    }

    pub fn refresh(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        let status = &broker.status;
        if !status.processes.is_empty() && std::mem::take(&mut self.is_to_start) {
            effects.request(Command::Plan(Order::StartAll));
        }
        let is_served = |(tag, _): &mut (Tag, _)| status.served_tag == Some(*tag);
        if let Some((_, names)) = self.restart_when_served.take_if(is_served) {
            effects.request(PlanIntent::Restart(names));
        }
        let is_read = |edit: &mut Edit| command_of(&edit.table, broker) != edit.earlier_command;
        if let Some(edit) = self.edit.take_if(is_read)
            && edit.is_to_restart
        {
            effects.request(Command::Plan(Order::Restart(edit.table)));
        }
        self.offers.refresh(broker, effects);
        self.output.refresh(broker, effects);
    }
}

/// Whoever has typed a command has seen it, unless it is an edit of one that was not approved.
fn set_command(table: String, command: String, broker: &BrokerModel, effects: &mut Effects) {
    let Some(file) = broker.file().cloned() else {
        return;
    };
    let mut processes = broker.status.processes.iter();
    let is_seen = processes.all(|it| it.table != table || it.is_approved);
    effects.with_files(move |outbox| {
        let path = file.plan_path();
        match plan::set_command(&path, &file.path, &table, &command) {
            Ok(plan) => {
                if is_seen {
                    let typed = plan.instances.into_iter().filter(|it| it.table == table);
                    let launches = typed.map(|it| it.launch).collect();
                    outbox.request(Command::Plan(Order::Approve(launches)));
                }
                let name = format::file_name(&path);
                outbox.notify(
                    Tone::Good,
                    format!("The command of {table} is saved in {name}."),
                );
            }
            Err(error) => {
                outbox.send(PlanOutcome::NotSaved);
                outbox.notify(Tone::Error, format!("The plan has a fault: {error}."));
            }
        }
    });
}
