//! Why a run does not go on.
//!
//! Each process of SimCES reads one queue, which goes when its connection ends. The queues have
//! made-up names, so only their bindings and their number tell who is still there.

use super::Problem;
use crate::Severity;
use crate::amqp::{BoundQueue, QueueStatus};
use crate::simulation::{EPOCH_TOPIC, READY_TOPIC, Run};
use crate::text::{counted, excerpt, list};

/// Whose a queue is, by its bindings.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Party {
    Manager,
    Component,
    /// Such as LogWriter, which takes everything.
    Other,
}

/// The problems of a run that is held up, and the queues whose backlog those explain.
#[derive(Default)]
pub(super) struct HoldUp<'a> {
    pub problems: Vec<Problem>,
    pub explained: Vec<&'a QueueStatus>,
}

impl Party {
    pub(super) fn of((_, bindings): &BoundQueue<'_>) -> Self {
        let gets = |topic: &str| bindings.iter().any(|it| it.matches(topic.as_bytes()));
        match (gets(EPOCH_TOPIC), gets(READY_TOPIC)) {
            (true, false) => Self::Component,
            (false, true) => Self::Manager,
            _ => Self::Other,
        }
    }
}

impl<'a> HoldUp<'a> {
    pub(super) fn of(run: &Run, name: &str, now: f64, queues: &[BoundQueue<'a>]) -> Self {
        let Some(delay) = delay(run, now) else {
            return Self::default();
        };
        let of_party = |party: Party| {
            let is_alive =
                |queue: &&QueueStatus| queue.is_exclusive || queue.is_read() == Some(true);
            let bound = queues.iter().filter(|it| Party::of(it) == party);
            Vec::from_iter(bound.map(|(queue, _)| *queue).filter(is_alive))
        };
        let managers = of_party(Party::Manager);
        let components = of_party(Party::Component);
        // A manager with other bindings than the usual would still get these.
        let is_listening = |(queue, bindings): &BoundQueue<'_>| {
            let mut named = bindings.iter().filter(|it| !it.is_catch_all());
            (queue.is_exclusive || queue.is_read() != Some(false))
                && named.any(|it| it.matches(READY_TOPIC.as_bytes()))
        };
        if !components.is_empty() && !queues.iter().any(is_listening) {
            let message = format!(
                "The manager of {name} has gone: it was killed, has crashed or has lost its link."
            );
            let evidence = format!("Its queue is no longer on the server. {delay}");
            return Self {
                problems: vec![Problem::new(
                    "manager-lost",
                    Severity::Error,
                    message,
                    evidence,
                )],
                explained: Vec::new(),
            };
        }
        if run.awaited().next().is_none() {
            return Self::by_manager(run, name, &delay, &managers);
        }
        // With no queue of the run in sight, a missing one means nothing.
        let is_seen = !managers.is_empty() || !components.is_empty();
        let missing = run.components().len().checked_sub(components.len());
        match missing {
            Some(0) if is_seen => Self::by_frozen(run, name, &delay, &components),
            Some(missing) if is_seen => Self::by_missing(run, name, &delay, missing),
            _ => Self::by_awaited(run, name, &delay, "it is not ready"),
        }
    }

    fn by_manager(run: &Run, name: &str, delay: &str, managers: &[&'a QueueStatus]) -> Self {
        let stalled = Vec::from_iter(managers.iter().copied().filter(has_messages));
        let repeats = run.epoch().is_some_and(|it| it.repeats > 0);
        let cause = if repeats {
            "Its manager waits for one whose name is not known."
        } else if managers.is_empty() {
            "Its manager may have stopped."
        } else {
            "Its manager is still connected, so it is frozen or busy."
        };
        let message = format!("{name} is held up, though no known component is awaited. {cause}");
        Self {
            problems: vec![held_up(
                message,
                &format!("{delay}{}", waiting_in(&stalled)),
            )],
            explained: stalled,
        }
    }

    fn by_frozen(run: &Run, name: &str, delay: &str, components: &[&'a QueueStatus]) -> Self {
        let mut stalled = Vec::from_iter(components.iter().copied().filter(has_messages));
        if stalled.len() > run.awaited().count() {
            stalled.clear();
        }
        let evidence = format!(
            "{delay} Each component still has its queue.{}",
            waiting_in(&stalled)
        );
        let cause = "it is still connected, so it is frozen or busy";
        Self {
            explained: stalled,
            ..Self::by_awaited(run, name, &evidence, cause)
        }
    }

    /// Which of several have gone cannot be told, unless all have.
    fn by_missing(run: &Run, name: &str, delay: &str, missing: usize) -> Self {
        let awaited = Vec::from_iter(run.awaited());
        let who = match awaited[..] {
            [only] => format!("{only} has"),
            _ if missing >= awaited.len() => format!("{} have", list(&awaited, 5)),
            _ => format!("Some of {} have", list(&awaited, 5)),
        };
        let message = if run.epoch().is_some_and(|it| it.number == 0) {
            format!("{who} not joined {name}: not started yet, or crashed.")
        } else {
            format!("{who} gone from {name}: killed, crashed or cut off.")
        };
        let evidence = format!(
            "The server has no queue for {missing} of its {}. {delay}",
            counted(run.components().len(), "component")
        );
        let mut problem = Problem::new("component-lost", Severity::Error, message, evidence);
        if let [only] = awaited[..] {
            problem = problem.of_agent(only);
        }
        Self {
            problems: vec![problem],
            explained: Vec::new(),
        }
    }

    fn by_awaited(run: &Run, name: &str, evidence: &str, cause: &str) -> Self {
        let problem =
            |it: &str| held_up(format!("{it} holds up {name}: {cause}."), evidence).of_agent(it);
        Self {
            problems: run.awaited().map(problem).collect(),
            explained: Vec::new(),
        }
    }
}

/// Sentences on how late it is, if it is held up.
fn delay(run: &Run, now: f64) -> Option<String> {
    if !run.is_held_up(now) {
        return None;
    }
    let epoch = run.epoch()?;
    let seconds = now - epoch.heard_at;
    let mut text = format!("Epoch {} has taken {seconds:.0} s so far", epoch.number);
    if let Some(usual) = run.usual_seconds() {
        text += &format!(", and the usual is {usual:.2} s");
    }
    if epoch.repeats > 0 {
        let times = counted(epoch.repeats as usize, "time");
        text += &format!(". The manager has sent it again {times}");
    }
    Some(text + ".")
}

fn held_up(message: String, evidence: &str) -> Problem {
    Problem::new("epoch-held-up", Severity::Warning, message, evidence)
}

fn has_messages(queue: &&QueueStatus) -> bool {
    queue.messages > Some(0)
}

/// A sentence for each of the first, with a space before it.
fn waiting_in(queues: &[&QueueStatus]) -> String {
    let sentence = |queue: &&QueueStatus| {
        let name = excerpt(&queue.name, 80);
        let held = counted(queue.messages.unwrap_or(0) as usize, "message");
        match list(&queue.readers, 3) {
            readers if readers.is_empty() => format!(" The queue {name} holds {held}."),
            readers => format!(" The queue {name}, of {readers}, holds {held}."),
        }
    };
    queues.iter().take(3).map(sentence).collect()
}
