//! What is wrong with a simulation run.

use super::Problem;
use super::hold_up::{HoldUp, Party};
use super::queues::{problem_of_queue, problem_of_queue_as};
use crate::Severity;
use crate::amqp::BoundQueue;
use crate::simulation::{Failure, Skipped, Tracker, Warnings};
use crate::text::{counted, excerpt, list};

/// Those of its run and of its queues, the worst first. `name` is what the user knows the run or
/// its source by, and `now` is the latest time of which anything is known.
pub fn problems_of_exchange(
    tracker: &Tracker,
    name: &str,
    now: f64,
    queues: &[BoundQueue<'_>],
) -> Vec<Problem> {
    let name = excerpt(name, 80);
    let mut problems = Vec::new();
    if let Some(run) = tracker.run() {
        let hold_up = HoldUp::of(run, &name, now, queues);
        problems.extend(run.failure.as_ref().map(|it| failure(it, &name)));
        problems.extend(hold_up.problems);
        for (sender, warnings) in run.warnings.iter() {
            problems.push(warning(sender, warnings, &name));
        }
        for bound in queues
            .iter()
            .filter(|it| !hold_up.explained.contains(&it.0))
        {
            problems.extend(backlog(bound, &name));
        }
    } else {
        problems.extend(
            queues
                .iter()
                .filter_map(|(queue, _)| problem_of_queue(queue)),
        );
    }
    problems.extend(tracker.skipped().map(|it| skipped(it, &name)));
    sort_problems_of_runs(&mut problems);
    problems
}

/// The worst first. A manager's come before others as bad, since nothing goes on without it.
pub fn sort_problems_of_runs(problems: &mut [Problem]) {
    let is_of_manager = |it: &Problem| {
        it.code == "manager-lost" || (it.code == "epoch-held-up" && it.agent.is_none())
    };
    problems.sort_by_key(|it| (it.severity, !is_of_manager(it)));
}

fn backlog(bound @ (queue, bindings): &BoundQueue<'_>, run: &str) -> Option<Problem> {
    let owner = match Party::of(bound) {
        Party::Manager => "of the manager of",
        Party::Component => "of a component of",
        Party::Other => "on",
    };
    let subject = format!("The queue {} {owner} {run}", excerpt(&queue.name, 80));
    let problem = problem_of_queue_as(queue, &subject)?;
    let patterns = list(bindings.iter().map(|it| it.text()), 8);
    let evidence = format!("{} It is bound to {patterns}.", problem.evidence);
    Some(Problem {
        evidence: crate::text::printable(&evidence),
        ..problem
    })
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
    use crate::amqp::QueueStatus;
    use crate::simulation::tests::{epoch, ready, said, steady, tracked};
    use crate::topic::{Subscription, Syntax};
    use crate::wire::Message;

    /// Its one binding, and a depth that has not changed.
    type Queue<'a> = (&'a str, u64);

    /// Long after the last message.
    fn with_queues(rest: &[Message], queues: &[Queue<'_>]) -> Vec<Problem> {
        let queue = |(place, &(binding, depth)): (usize, &Queue<'_>)| {
            let status = QueueStatus {
                name: format!("amq_{place}"),
                is_exclusive: true,
                messages: Some(depth),
                consumers: Some(1),
                readers: vec![format!("sim at 10.0.0.{place}:5000")],
                incoming: Some(0.0),
                depths: vec![depth; 6],
                ..QueueStatus::default()
            };
            (status, Subscription::new(Syntax::Amqp, binding))
        };
        let owned = Vec::from_iter(queues.iter().enumerate().map(queue));
        let bound = Vec::from_iter(
            owned
                .iter()
                .map(|(status, binding)| (status, vec![binding])),
        );
        problems_of_exchange(&tracked(&[&steady(3), rest]), "Winter", 99.0, &bound)
    }

    #[test]
    fn the_queues_tell_who_has_gone_from_who_is_frozen() {
        const MANAGER: Queue<'_> = ("Status.#", 0);
        const IDLE: Queue<'_> = ("Epoch", 0);
        let without_b = [epoch(8.0, 4), ready(8.5, "a", 4)];
        let cases: [(&[Message], &[Queue<'_>], &str); 9] = [
            (
                &without_b,
                &[MANAGER, IDLE, ("#", 0)],
                "b has gone from Winter",
            ),
            (
                &without_b,
                &[MANAGER, IDLE, ("Epoch", 500)],
                "b holds up Winter: it is still connected",
            ),
            (
                &without_b,
                &[MANAGER, IDLE, IDLE, IDLE],
                "b holds up Winter: it is not ready",
            ),
            (
                &without_b,
                &[("#", 0)],
                "b holds up Winter: it is not ready",
            ),
            (&without_b[..1], &[MANAGER], "a, b have gone"),
            (&without_b[..1], &[MANAGER, IDLE], "Some of a, b have gone"),
            (
                &without_b,
                &[IDLE, IDLE, ("#", 0)],
                "The manager of Winter has gone",
            ),
            (&[], &[IDLE, IDLE], "The manager of Winter has gone"),
            (
                &[],
                &[("Status.Ready", 2), IDLE, IDLE],
                "manager is still connected",
            ),
        ];
        for (rest, queues, expected) in cases {
            let found = with_queues(rest, queues);
            assert_eq!(found.len(), 1, "{found:?}");
            assert!(found[0].message.contains(expected), "{found:?}");
        }
        let frozen = with_queues(&without_b, &[MANAGER, IDLE, ("Epoch", 500)]);
        assert!(
            frozen[0]
                .evidence
                .ends_with("amq_2, of sim at 10.0.0.2:5000, holds 500 messages.")
        );
    }

    #[test]
    fn a_dead_manager_comes_first_and_a_stalled_queue_has_its_consumer_and_its_run() {
        let failed = Problem::new("run-failed", Severity::Error, "Another run", "");
        let mut found = vec![failed];
        found.extend(with_queues(&[], &[("#", 500), ("Epoch", 0), ("Epoch", 0)]));
        sort_problems_of_runs(&mut found);
        let codes = Vec::from_iter(found.iter().map(|it| it.code.as_str()));
        assert_eq!(codes, ["manager-lost", "run-failed", "falling-behind"]);
        let expected =
            "The queue amq_0 on Winter falls behind: its consumer, sim at 10.0.0.0:5000,";
        assert!(found[2].message.starts_with(expected), "{found:?}");
    }

    #[test]
    fn each_trouble_names_its_component() {
        let found = |rest: &[_], now| {
            let problems = problems_of_exchange(&tracked(&[&steady(3), rest]), "Winter", now, &[]);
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
