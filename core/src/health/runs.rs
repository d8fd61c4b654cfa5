//! What is wrong with a simulation run.

use super::Problem;
use crate::Severity;
use crate::simulation::{Failure, Run, Skipped, Tracker, Warnings};
use crate::text::{counted, excerpt};

/// The worst first. `name` is what the user knows the run or its source by, and `now` is the latest
/// time of which anything is known.
pub fn problems_of_run(tracker: &Tracker, name: &str, now: f64) -> Vec<Problem> {
    let name = excerpt(name, 80);
    let mut problems = Vec::new();
    if let Some(run) = tracker.run() {
        problems.extend(run.failure.as_ref().map(|it| failure(it, &name)));
        problems.extend(hold_ups(run, &name, now));
        problems.extend(
            run.warnings
                .iter()
                .map(|(sender, it)| warning(sender, it, &name)),
        );
    }
    problems.extend(tracker.skipped().map(|it| skipped(it, &name)));
    problems
}

fn failure(
    Failure {
        component,
        description,
        epoch,
    }: &Failure,
    run: &str,
) -> Problem {
    let description = if description.is_empty() {
        "It gave no description."
    } else {
        description
    };
    let culprit = component
        .as_ref()
        .map(|it| format!(": {it}"))
        .unwrap_or_default();
    let problem = Problem::new(
        "run-failed",
        Severity::Error,
        format!("{run} failed{}{culprit}. {description}", in_epoch(*epoch)),
        "The run does not go on after this.",
    );
    match component {
        Some(component) => problem.of_agent(component),
        None => problem,
    }
}

fn hold_ups(run: &Run, name: &str, now: f64) -> Vec<Problem> {
    let Some(epoch) = run.epoch().filter(|_| run.is_held_up(now)) else {
        return Vec::new();
    };
    let mut evidence = format!(
        "Epoch {} has taken {:.0} s so far",
        epoch.number,
        now - epoch.heard_at
    );
    evidence.extend(
        run.usual_seconds()
            .map(|usual| format!(", and the usual is {usual:.2} s")),
    );
    if epoch.repeats > 0 {
        evidence += &format!(
            ". The manager has sent it again {}",
            counted(epoch.repeats as usize, "time")
        );
    }
    let problem = |message: String| {
        Problem::new(
            "epoch-held-up",
            Severity::Warning,
            message,
            format!("{evidence}."),
        )
    };
    let cause = match epoch.repeats {
        0 => "Its manager may have stopped.",
        _ => "Its manager waits for one whose name is not known.",
    };
    let awaited = run
        .awaited()
        .map(|it| problem(format!("{it} holds up {name}: it is not ready.")).of_agent(it));
    match Vec::from_iter(awaited) {
        nobody if nobody.is_empty() => vec![problem(format!(
            "{name} is held up, though no known component is awaited. {cause}"
        ))],
        awaited => awaited,
    }
}

fn warning(
    sender: &str,
    Warnings {
        count,
        latest,
        epoch,
    }: &Warnings,
    run: &str,
) -> Problem {
    let evidence = format!(
        "{} had warnings. The latest{}: {latest}",
        counted(*count as usize, "message"),
        in_epoch(*epoch)
    );
    Problem::new(
        "component-warning",
        Severity::Warning,
        format!("{sender} has warned in {run}."),
        evidence,
    )
    .of_agent(sender)
}

fn skipped(
    Skipped {
        count,
        topic,
        reason,
    }: &Skipped,
    run: &str,
) -> Problem {
    let message = format!("{run} has messages that cannot be used. They are skipped.");
    let evidence = format!(
        "{} so far. The latest is on {topic:?}: {reason}.",
        counted(*count as usize, "message")
    );
    Problem::new("malformed-message", Severity::Warning, message, evidence).on_topic(topic)
}

fn in_epoch(number: Option<u32>) -> String {
    number
        .map(|number| format!(" in epoch {number}"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::tests::{epoch, ready, said, steady, tracked};

    #[test]
    fn each_trouble_names_its_component() {
        let found = |rest: &[_], now| {
            let problems = problems_of_run(&tracked(&[&steady(3), rest]), "Winter", now);
            Vec::from_iter(
                problems
                    .into_iter()
                    .map(|it| format!("{} {}", it.code, it.agent.unwrap_or_default())),
            )
        };
        let warned = said(
            8.2,
            "Result",
            "a",
            r#""EpochNumber":4,"Warnings":["warning.input"]"#,
        );
        assert!(found(&[], 8.0).is_empty());
        assert_eq!(found(&[], 99.0), ["epoch-held-up "]);
        assert_eq!(
            found(&[epoch(8.0, 4), warned, ready(8.5, "a", 4)], 99.0),
            ["epoch-held-up b", "component-warning a"]
        );
        assert_eq!(
            found(
                &[said(8.0, "Status.Error", "b", r#""Description":"x""#)],
                99.0
            ),
            ["run-failed b"]
        );
    }
}
