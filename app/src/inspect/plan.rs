//! `mads-inspect plan` and `start`, and what other commands do for a plan's process.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::bail;
use mads_core::admin::Client;
use mads_core::broker::{Command, Status};
use mads_core::plan::{Order, Plan, ProcessState, ProcessStatus};
use mads_core::source::Address;
use mads_core::text::excerpt;
use serde_json::{Value, json};

use super::admin::Administered;
use super::{Common, say};
use crate::{cli, units};

const POLL_PERIOD: Duration = Duration::from_millis(100);
/// A process has 5 s to end, and 10 s to become ready.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A director.toml
    file: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct StartArgs {
    source: Address,
    /// A process of the broker's plan, or a table of it for all its instances
    name: String,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let plan = Plan::read(&args.file)?;
    for warning in &plan.warnings {
        cli::complain(&format!("Warning: {}, {warning}", args.file.display()));
    }
    if common.json {
        return Ok(say(Value::from_iter(plan.instances.iter().map(|it| {
            json!({
                "name": it.name,
                "command": it.launch.command,
                "workdir": it.launch.workdir,
                "enabled": it.is_enabled,
                "is_broker": it.broker.is_some(),
            })
        })))?);
    }
    let width = width_of(plan.instances.iter().map(|it| &it.name));
    for instance in &plan.instances {
        let remark = match (&instance.broker, instance.is_enabled) {
            (Some(_), _) => "  (our broker stands in for it)",
            (None, false) => "  (disabled)",
            (None, true) => "",
        };
        let launch = &instance.launch;
        say(format!(
            "{:<width$}  {}{remark}",
            instance.name, launch.command
        ))?;
        say(format!("{:<width$}  in {}", "", launch.workdir))?;
    }
    Ok(())
}

pub fn start(args: StartArgs, common: &Common) -> anyhow::Result<()> {
    let mut broker = Administered::at(args.source, common)?;
    let before = broker.ask(Client::status)?;
    let order = Command::Plan(Order::Start(args.name.clone()));
    broker.ask(|client| client.command(order.clone()))?;
    wait_for(&before.processes_named(&args.name), &mut broker, common)
}

/// Returns once these processes, as they were before an order, have gone or are back.
pub fn wait_for(
    before: &[&ProcessStatus],
    broker: &mut Administered,
    common: &Common,
) -> anyhow::Result<()> {
    let start = Instant::now();
    for earlier in before {
        loop {
            let status = broker.ask(Client::status)?;
            // One that the plan no longer lists is forgotten when it has gone.
            let Some(process) = status.processes.iter().find(|it| it.name == earlier.name) else {
                break;
            };
            let name = &process.name;
            if let Some(crash) = &process.crash {
                bail!("{name} has failed: {}", crash.last_lines.join(" | "));
            }
            match what_is_missing(process, earlier) {
                None if common.json => break,
                None => break say(format!("{name} is {}.", process.state))?,
                Some(missing) if start.elapsed() > TIMEOUT => bail!("{name} {missing}"),
                Some(_) if broker.wait(POLL_PERIOD) => {}
                Some(_) => {
                    bail!("the wait was interrupted, and the broker goes on with the command")
                }
            }
        }
    }
    Ok(())
}

fn what_is_missing(process: &ProcessStatus, earlier: &ProcessStatus) -> Option<&'static str> {
    match process.state {
        _ if process.is_ending => Some("does not end, though it was killed"),
        ProcessState::Waiting => Some("has not started"),
        ProcessState::Starting => Some("runs, but has not passed its ready test"),
        ProcessState::Running if earlier.agent.is_some() && process.agent.is_none() => {
            Some("runs, but has not joined the network again")
        }
        _ => None,
    }
}

pub fn processes_json(status: &Status) -> Value {
    Value::from_iter(status.processes.iter().map(|process| {
        json!({
            "name": process.name,
            "state": process.state.to_string(),
            "pid": process.pid,
            "restarts": process.restarts,
            "exit_code": process.exit_code,
            "agent": process.agent,
        })
    }))
}

/// A table and an empty line, if there are any.
pub fn print_processes(status: &Status) -> anyhow::Result<()> {
    if status.processes.is_empty() {
        return Ok(());
    }
    let width = width_of(status.processes.iter().map(|it| &it.name));
    let row = |[name, state, pid, restarts, processor, memory, remark]: [&str; 7]| {
        let figures = format!("{pid:>7}  {restarts:>8}  {processor:>9}  {memory:>9}");
        say(format!("{name:<width$}  {state:<8}  {figures}  {remark}").trim_end())
    };
    row([
        "Process",
        "State",
        "Id",
        "Restarts",
        "Processor",
        "Memory",
        "",
    ])?;
    for process in status.processes.iter() {
        let usage = process.usage.as_ref();
        let remark = match (&process.agent, &process.waits_for, process.exit_code) {
            (Some(agent), _, _) => format!("joined as {agent}"),
            (_, Some(other), _) => format!("waits for {other}"),
            (_, _, Some(code)) => format!("exit code {code}"),
            _ => String::new(),
        };
        row([
            &excerpt(&process.name, 40),
            &process.state.to_string(),
            &process.pid.map_or("-".to_owned(), |it| it.to_string()),
            &process.restarts.to_string(),
            &usage.map_or("-".to_owned(), |it| format!("{:.0} %", it.processor)),
            &usage.map_or("-".to_owned(), |it| units::bytes(it.memory as f64)),
            &remark,
        ])?;
    }
    Ok(say("")?)
}

fn width_of<'a>(names: impl Iterator<Item = &'a String>) -> usize {
    let longest = names.map(|it| it.chars().count()).max();
    longest.unwrap_or(0).clamp("Process".len(), 40)
}
