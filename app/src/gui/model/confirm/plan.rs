//! The questions about a plan's processes.

use mads_core::broker::{Command, Status};
use mads_core::health::Instruction;
use mads_core::plan::{Order, ProcessStatus};
use mads_core::settings::Settings;
use mads_core::text::{counted, list, printable};

use super::Facts;
use crate::gui::model::intent::{Answer, BrokerIntent, Intent, PlanIntent, Question, Review};

/// Shows the commands that an intent would run, and that the user has not approved.
pub(super) fn about_commands(facts: &Facts<'_>, intent: &Intent) -> Option<Question> {
    if facts.runs_elsewhere {
        return None;
    }
    let status = facts.status?;
    let mut processes = started_by(intent, status);
    processes.retain(|it| !it.is_approved && !it.is_unlisted);
    processes.first()?;
    let mut paragraphs = vec![format!(
        "The plan {} has {} that you have not approved. A command can do all that you can do on \
         this computer, so run only what you trust.",
        status.plan.as_ref()?.path,
        counted(processes.len(), "command")
    )];
    let mut folder = None;
    for process in &processes {
        let launch = &process.launch;
        if folder.replace(&launch.workdir) != Some(&launch.workdir) {
            paragraphs.push(format!("In {}:", visible(&launch.workdir)));
        }
        paragraphs.push(format!(
            "•  {}:  {}",
            visible(&process.name),
            visible(&launch.command)
        ));
    }
    let launches = processes.iter().map(|it| it.launch.clone()).collect();
    let approve = Command::Plan(Order::Approve(launches));
    let intents = vec![approve.into(), intent.clone()];
    super::with_one_answer("Run these commands?", paragraphs, "Run them", intents)
}

fn started_by<'a>(intent: &Intent, status: &'a Status) -> Vec<&'a ProcessStatus> {
    match intent {
        Intent::Broker(BrokerIntent::Command(command)) => match command {
            Command::Plan(Order::StartAll) => {
                status.processes.iter().filter(|it| it.is_enabled).collect()
            }
            Command::Plan(Order::Start(name) | Order::Restart(name)) => {
                status.processes_named(name)
            }
            Command::Tell(Instruction::Restart, targets) => {
                let meant = targets.iter().flat_map(|it| status.processes_meant_by(it));
                meant.collect()
            }
            _ => Vec::new(),
        },
        Intent::Plan(PlanIntent::Restart(names)) => {
            let all = status.processes.iter();
            all.filter(|it| names.contains(&it.name)).collect()
        }
        _ => Vec::new(),
    }
}

/// No part of a command can hide behind line ends or a long gap.
fn visible(text: &str) -> String {
    let text = printable(&text.replace('\n', " [new line] "));
    let words = text.split(' ').filter(|it| !it.is_empty());
    Vec::from_iter(words).join(" ")
}

/// Adds the answer that also restarts the processes whose settings a save changes.
pub(super) fn offer_restart(question: &mut Question, facts: &Facts<'_>, review: &Review) {
    let Some(status) = facts.status.filter(|it| !it.processes.is_empty()) else {
        return;
    };
    let (Some(served), Ok(edited)) = (&status.served, Settings::parse(review.text.as_str())) else {
        return;
    };
    let differs = |section: &str| served.get(&[section]) != edited.get(&[section]);
    // A process whose section has gone would not start again.
    let is_removed = |section: &str| differs(section) && edited.get(&[section]).is_none();
    let is_concerned = |process: &&ProcessStatus| {
        let is_meant_to_run = process.is_active() || process.crash.is_some();
        let section = process.section.as_deref();
        is_meant_to_run
            && !process.is_unlisted
            && section.is_some_and(|it| !is_removed(it) && (differs(it) || differs("agents")))
    };
    let concerned = status.processes.iter().filter(is_concerned);
    let names = Vec::from_iter(concerned.map(|it| it.name.clone()));
    if names.is_empty() {
        return;
    }
    let effect = format!("Save and restart also restarts {}.", list(&names, 8));
    question.paragraphs.push(effect);
    let mut intents = vec![PlanIntent::RestartWhenServed(edited.tag(), names).into()];
    intents.extend(question.answers.iter().flat_map(|it| it.intents.clone()));
    question.answers.push(Answer {
        label: "Save and restart",
        intents,
    });
}

/// A paragraph, if the end of the broker would end any process.
pub(super) fn about_processes(facts: &Facts<'_>) -> Option<String> {
    let running = facts.status?.processes.iter().filter(|it| it.is_active());
    let names = list(running.map(|it| &it.name), 8);
    (!names.is_empty()).then(|| format!("The plan's processes end with the broker: {names}."))
}
