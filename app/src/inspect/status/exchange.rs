//! What `mads-inspect status` prints of an exchange, or of a recording of one.

use std::time::{Duration, Instant};

use mads_core::Cancel;
use mads_core::amqp::{AmqpError, Exchange, QueueStatus, Surveyor};
use mads_core::health::{Problem, is_queue_undecided, problems_of_exchange};
use mads_core::recording::Location;
use mads_core::simulation::{Run, Tracker};
use mads_core::source::{Feed, Request, Source};
use mads_core::text::{self, counted};
use mads_core::topic::Subscription;
use serde_json::{Value, json};

use super::{print_problems, problem_json};
use crate::inspect::{Common, say};
use crate::{cli, units};

/// How often the queues are asked for again, at the most.
const MAX_WAITS: usize = 4;

pub struct Report {
    /// There are none if they cannot be seen.
    queues: Option<Vec<BoundQueue>>,
    simulations: Tracker,
    is_recorded: bool,
    /// The latest time of which anything is known.
    now: f64,
}

struct BoundQueue {
    status: QueueStatus,
    bindings: Vec<Subscription>,
}

impl Report {
    pub fn of_recording(
        location: &Location,
        part: &crate::inspect::part::Args,
    ) -> anyhow::Result<Self> {
        let source = Source::Recording(part.settled(location));
        let mut feed = Feed::open(&source, &part.request())?;
        let mut report = Self {
            queues: None,
            simulations: Tracker::default(),
            is_recorded: true,
            now: 0.0,
        };
        while let Some(messages) = feed.receive(Duration::MAX)? {
            for message in &messages {
                report.simulations.add(message);
                report.now = report.now.max(message.received_at());
            }
        }
        feed.take_news().iter().for_each(|it| cli::complain(it));
        Ok(report)
    }

    pub fn of_exchange(
        exchange: &Exchange,
        time: Duration,
        common: &Common,
    ) -> anyhow::Result<Self> {
        // Reading a named queue would take its messages.
        let source = Source::Exchange(Exchange {
            queue: None,
            ..exchange.clone()
        });
        let request = Request {
            join: common.join_options()?,
            ..Request::default()
        };
        let mut feed = Feed::open(&source, &request)?;
        let mut simulations = Tracker::default();
        let started = Instant::now();
        let mut now = mads_core::now();
        while let Some(messages) = feed.receive(time.saturating_sub(started.elapsed()))? {
            messages.iter().for_each(|it| _ = simulations.add(it));
            now = mads_core::now();
            if started.elapsed() >= time {
                feed.stop_listening();
            }
        }
        feed.take_news().iter().for_each(|it| cli::complain(it));
        drop(feed);
        let queues = watch_queues(exchange, common.timeout, &request.join.cancel)
            .map_err(|error| cli::complain(&format!("The queues cannot be seen: {error}.")))
            .ok();
        Ok(Self {
            queues,
            simulations,
            is_recorded: false,
            now,
        })
    }

    pub fn print(&self, as_json: bool) -> anyhow::Result<()> {
        let run = self.simulations.run();
        let problems = self.problems();
        if as_json {
            return Ok(say(json!({
                "queues": self.queues.as_ref().map(|queues| Value::from_iter(queues.iter().map(queue_json))),
                "run": run.map(run_json),
                "problems": Value::from_iter(problems.iter().map(problem_json)),
            }))?);
        }
        match run {
            Some(run) => print_run(run, self.now)?,
            None => say("No simulation run was heard.")?,
        }
        if self.is_recorded
            && let Some(gaps) = run.and_then(Run::gaps_at_the_end)
        {
            say(format!("This is only a part of the run: {gaps}."))?;
        }
        if let Some(queues) = &self.queues {
            say(format!(
                "Bound to the exchange: {}.",
                counted(queues.len(), "queue")
            ))?;
            queues.iter().map(queue_line).try_for_each(say)?;
        }
        print_problems(&problems)
    }

    fn problems(&self) -> Vec<Problem> {
        let name = self.simulations.run().map_or("The exchange", Run::name);
        let queues = self.queues.iter().flatten();
        let bound = Vec::from_iter(queues.map(|it| (&it.status, it.bindings.iter().collect())));
        problems_of_exchange(&self.simulations, name, self.now, &bound)
    }
}

/// Where the server keeps no earlier depths, a backlog is watched until it can be judged.
fn watch_queues(
    exchange: &Exchange,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Vec<BoundQueue>, AmqpError> {
    let mut surveyor = Surveyor::new(exchange, timeout)?;
    let mut queues = bound_queues(&mut surveyor, exchange)?;
    for waits in 0..MAX_WAITS {
        let mut undecided = queues.iter().filter(|it| is_queue_undecided(&it.status));
        let Some(wait) = undecided.find_map(|it| surveyor.wait_for_depth(&it.status.name)) else {
            break;
        };
        if waits == 0 {
            cli::complain(
                "The server keeps no statistics, so a backlog is watched for up to 20 s.",
            );
        }
        if !cancel.sleep(wait) {
            break;
        }
        queues = bound_queues(&mut surveyor, exchange)?;
    }
    Ok(queues)
}

fn bound_queues(
    surveyor: &mut Surveyor,
    exchange: &Exchange,
) -> Result<Vec<BoundQueue>, AmqpError> {
    let topology = surveyor.survey()?;
    let queues = topology.queues_of(&exchange.name)?.into_iter();
    let owned = queues.map(|(status, bindings)| BoundQueue {
        status: status.clone(),
        bindings: bindings.into_iter().cloned().collect(),
    });
    Ok(owned.collect())
}

fn queue_line(BoundQueue { status, bindings }: &BoundQueue) -> String {
    let bindings = texts(bindings);
    let count = |count: Option<u64>, noun: &str| match count {
        Some(count) => counted(count as usize, noun),
        None => format!("{noun}s not known"),
    };
    let rates = match status.incoming.zip(status.outgoing) {
        Some((incoming, outgoing)) => format!("{incoming:.1}/s in, {outgoing:.1}/s out"),
        None => "rates not known".to_owned(),
    };
    format!(
        "  {}: {}{}, {}, {rates}, bound to {bindings:?}",
        status.name,
        if status.is_stream { "a stream, " } else { "" },
        count(status.messages, "message"),
        count(status.consumers, "consumer"),
    )
}

fn print_run(run: &Run, now: f64) -> std::io::Result<()> {
    let mut line = format!("{}. {run}.", run.name());
    line.extend(
        run.seconds_left(now)
            .map(|left| format!(" About {} left.", units::duration(left))),
    );
    if run.awaited().next().is_some() {
        line += &format!(" Waiting for {}.", text::list(run.awaited(), 20));
    }
    say(line)?;
    for (name, component) in run.components() {
        if let Some((mean, (longest, epoch))) = component.mean_delay().zip(component.longest) {
            say(format!(
                "  {name}: ready after {mean:.3} s on average, and at most {longest:.3} s, in epoch {epoch}"
            ))?;
        }
    }
    Ok(())
}

fn run_json(run: &Run) -> Value {
    json!({
        "name": run.name(),
        "state": run.state().to_string(),
        "epoch": run.epoch().map(|it| it.number),
        "awaited": Value::from_iter(run.awaited()),
        "error": run.failure.as_ref().map(|it| json!({"component": it.component, "description": it.description})),
    })
}

fn queue_json(BoundQueue { status, bindings }: &BoundQueue) -> Value {
    json!({"name": status.name, "bindings": texts(bindings), "messages": status.messages, "consumers": status.consumers})
}

fn texts(bindings: &[Subscription]) -> Vec<&str> {
    bindings.iter().map(Subscription::text).collect()
}
