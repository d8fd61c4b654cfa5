//! `mads-inspect status`.

mod broker;
mod exchange;

use std::time::Duration;

use mads_core::Severity;
use mads_core::admin::Client;
use mads_core::health::Problem;
use mads_core::source::Source;
use serde_json::{Value, json};

use super::admin::Administered;
use super::{Common, say};
use crate::units;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A broker, an exchange, or a recording of an exchange
    source: Source,

    /// For how long an exchange's run is listened to
    #[arg(long, value_name = "S", default_value = "2", value_parser = super::seconds)]
    seconds: Duration,

    #[command(flatten)]
    part: super::part::Args,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    args.part.check(&args.source)?;
    match &args.source {
        Source::Network(address) => {
            let status = Administered::at(address.clone(), common)?.ask(Client::status)?;
            broker::print(&status, common.json)
        }
        Source::Exchange(exchange) => {
            exchange::Report::of_exchange(exchange, args.seconds, common)?.print(common.json)
        }
        Source::Recording(location) => {
            exchange::Report::of_recording(location, &args.part)?.print(common.json)
        }
    }
}

fn print_problems(problems: &[Problem]) -> anyhow::Result<()> {
    if problems.iter().all(|it| it.severity == Severity::Note) {
        say("No problems.")?;
    }
    for Problem {
        severity,
        code,
        message,
        evidence,
        since,
        ..
    } in problems
    {
        let since = since.map(|at| units::local_time(at, " Since %Y-%m-%d %H:%M:%S."));
        let since = since.unwrap_or_default();
        say(format!("{severity} ({code}): {message} {evidence}{since}"))?;
    }
    Ok(())
}

fn problem_json(problem: &Problem) -> Value {
    json!({
        "code": problem.code,
        "severity": problem.severity.to_string(),
        "message": problem.message,
        "agent": problem.agent,
        "topic": problem.topic,
        "evidence": problem.evidence,
        "since": problem.since,
    })
}
