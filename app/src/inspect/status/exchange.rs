//! What `mads-inspect status` prints of an exchange, or of a recording of one.

use std::path::Path;
use std::time::{Duration, Instant};

use mads_core::amqp::{Exchange, QueueStatus, Topology};

use mads_core::health::{Problem, problem_of_queue, problems_of_run};
use mads_core::simulation::{Run, Tracker};
use mads_core::source::{Feed, Request, Source};
use mads_core::text::{self, counted};
use serde_json::{Value, json};

use super::{print_problems, problem_json};
use crate::inspect::{Common, say};
use crate::{cli, units};

pub struct Report {
    /// Each with its bindings. There are none if they cannot be seen.
    queues: Option<Vec<(QueueStatus, Vec<String>)>>,
    simulations: Tracker,
    /// The latest time of which anything is known.
    now: f64,
}

impl Report {
    pub fn of_recording(path: &Path, part: &crate::inspect::part::Args) -> anyhow::Result<Self> {
        let request = Request {
            from: part.from,
            to: part.to,
            ..Default::default()
        };
        let mut feed = Feed::open(&Source::Recording(path.to_owned()), &request)?;
        let mut report = Self {
            queues: None,
            simulations: Tracker::default(),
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
        let mut feed = Feed::open(
            &source,
            &Request {
                join: common.join_options()?,
                ..Request::default()
            },
        )?;
        let (mut simulations, started) = (Tracker::default(), Instant::now());
        let mut now = mads_core::now();
        while let Some(messages) = feed.receive(time.saturating_sub(started.elapsed()))? {
            messages.iter().for_each(|it| _ = simulations.add(it));
            now = mads_core::now();
            if started.elapsed() >= time {
                feed.stop_listening();
            }
        }
        feed.take_news().iter().for_each(|it| cli::complain(it));
        let queues = Topology::fetch(exchange, common.timeout).and_then(|topology| {
            let owned = |(queue, bindings): (&QueueStatus, Vec<&_>)| {
                (
                    queue.clone(),
                    bindings
                        .into_iter()
                        .map(mads_core::topic::Subscription::text)
                        .map(str::to_owned)
                        .collect(),
                )
            };
            Ok(topology
                .queues_of(&exchange.name)?
                .into_iter()
                .map(owned)
                .collect())
        });
        let queues = queues
            .map_err(|error| cli::complain(&format!("The queues cannot be seen: {error}.")))
            .ok();
        Ok(Self {
            queues,
            simulations,
            now,
        })
    }

    pub fn print(&self, as_json: bool) -> anyhow::Result<()> {
        let (run, problems) = (self.simulations.run(), self.problems());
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
        if let Some(queues) = &self.queues {
            say(format!(
                "Bound to the exchange: {}.",
                counted(queues.len(), "queue")
            ))?;
            for (queue, bindings) in queues {
                let figure = |count: Option<u64>, noun| {
                    count.map_or(format!("{noun}s not counted yet"), |it| {
                        counted(it as usize, noun)
                    })
                };
                let (messages, consumers) = (
                    figure(queue.messages, "message"),
                    figure(queue.consumers, "consumer"),
                );
                let QueueStatus {
                    name,
                    incoming,
                    outgoing,
                    ..
                } = queue;
                say(format!(
                    "  {name}: {messages}, {consumers}, {incoming:.1}/s in, {outgoing:.1}/s out, bound to {bindings:?}"
                ))?;
            }
        }
        print_problems(&problems)
    }

    fn problems(&self) -> Vec<Problem> {
        let name = self.simulations.run().map_or("The exchange", Run::name);
        let mut problems = problems_of_run(&self.simulations, name, self.now);
        problems.extend(
            self.queues
                .iter()
                .flatten()
                .filter_map(|(queue, _)| problem_of_queue(queue)),
        );
        problems
    }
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

fn queue_json((queue, bindings): &(QueueStatus, Vec<String>)) -> Value {
    json!({"name": queue.name, "bindings": bindings, "messages": queue.messages, "consumers": queue.consumers})
}
