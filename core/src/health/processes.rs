//! What is wrong with a plan and its processes.

use super::Problem;
use crate::Severity;
use crate::plan::{Crash, PlanStatus, ProcessState, ProcessStatus};

pub(crate) fn problems_of_plan(
    plan: Option<&PlanStatus>,
    processes: &[ProcessStatus],
) -> Vec<Problem> {
    let mut problems = Vec::from_iter(processes.iter().filter_map(problem_of));
    let Some(plan) = plan else { return problems };
    if let Some(fault) = &plan.fault {
        let message = match processes {
            [] => "The plan cannot be used.",
            _ => "The plan cannot be used, so the last good one is followed.",
        };
        problems.push(Problem::new("plan", Severity::Error, message, fault));
    }
    for warning in &plan.warnings {
        let message = format!("In the plan, {warning}");
        problems.push(Problem::new(
            "plan-key",
            Severity::Warning,
            message,
            &plan.path,
        ));
    }
    problems
}

fn problem_of(process: &ProcessStatus) -> Option<Problem> {
    let name = &process.name;
    let problem = if let Some(crash) = &process.crash {
        let message = match process.state {
            ProcessState::Failed => format!("The process {name} has failed."),
            _ => format!("The process {name} has failed, and is started again."),
        };
        Problem::new(
            "process-failed",
            Severity::Error,
            message,
            account_of(crash),
        )
    } else if process.is_late {
        let message = format!("The process {name} has not passed its ready test.");
        let evidence = "Those that come after it go on waiting.";
        Problem::new("process-not-ready", Severity::Warning, message, evidence)
    } else if process.waits_in_vain {
        let other = process.waits_for.as_ref()?;
        let message = format!("The process {name} waits for {other}, which is not running.");
        let evidence = format!("Start {other}, or start {name} by itself.");
        Problem::new("process-waiting", Severity::Warning, message, evidence)
    } else {
        return None;
    };
    Some(problem.of_agent(process.section.as_ref().unwrap_or(name)))
}

fn account_of(crash: &Crash) -> String {
    let lines = crash.last_lines.join(" | ");
    match crash.exit_code {
        Some(code) if lines.is_empty() => format!("Exit code {code}. It printed nothing."),
        Some(code) => format!("Exit code {code}. Its last lines: {lines}"),
        None if lines.is_empty() => "It was killed.".to_owned(),
        None => format!("It has no exit code: {lines}"),
    }
}
