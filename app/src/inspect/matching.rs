//! `mads-inspect match`.

use std::path::PathBuf;

use mads_core::admin::Client;
use mads_core::amqp::Topology;
use mads_core::health::{Observation, receivers_of};
use mads_core::settings::{Routing, Settings};
use mads_core::source::{Source, SourceError};
use mads_core::topic::{SlipIndex, Subscription, SubscriptionIndex, Syntax};

use super::admin::Administered;
use super::{Common, say};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("receivers").required(true))]
pub struct Args {
    /// How subscriptions are read
    #[arg(long, value_enum, default_value = "mads", conflicts_with_all = ["settings", "on"])]
    syntax: SyntaxName,

    /// A subscription to try; repeat it for several
    #[arg(
        long,
        value_name = "S",
        group = "receivers",
        allow_hyphen_values = true
    )]
    sub: Vec<String>,

    /// Try the agents of this settings file instead
    #[arg(short, long, value_name = "FILE", group = "receivers")]
    settings: Option<PathBuf>,

    /// Ask a broker or an exchange who receives each topic now
    #[arg(long, value_name = "SOURCE", group = "receivers")]
    on: Option<Source>,

    #[arg(value_name = "TOPIC", required = true)]
    topics: Vec<String>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum SyntaxName {
    /// ZeroMQ's rule: the topic begins with the subscription
    Prefix,
    /// The same, plus + for one level and # for the rest
    Mads,
    /// * for one word and # for any number
    Amqp,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    if let Some(source) = &args.on {
        return ask(source, &args.topics, common);
    }
    let syntax = match args.syntax {
        SyntaxName::Prefix => Syntax::Prefix,
        SyntaxName::Mads => Syntax::Mads,
        SyntaxName::Amqp => Syntax::Amqp,
    };
    let candidates: Vec<(String, Vec<Subscription>)> = match &args.settings {
        Some(path) => Routing::of(&Settings::read(path)?)
            .agents
            .into_iter()
            .map(|agent| (agent.name, agent.subscriptions))
            .collect(),
        None => args
            .sub
            .iter()
            .map(|text| (text.clone(), vec![Subscription::new(syntax, text)]))
            .collect(),
    };
    let (owners, subscriptions): (Vec<usize>, Vec<&Subscription>) = candidates
        .iter()
        .enumerate()
        .flat_map(|(owner, (_, subscriptions))| subscriptions.iter().map(move |it| (owner, it)))
        .unzip();
    let index = SubscriptionIndex::new(subscriptions.iter().copied());
    let receivers = |topic: &str| -> Vec<&str> {
        let mut found: Vec<usize> = index
            .matching(topic.as_bytes())
            .iter()
            .map(|&at| owners[at])
            .collect();
        found.dedup();
        found
            .iter()
            .map(|&owner| candidates[owner].0.as_str())
            .collect()
    };
    if common.json {
        return Ok(say(serde_json::Value::from_iter(
            args.topics.iter().map(|topic| (topic, receivers(topic))),
        ))?);
    }
    let slips = SlipIndex::new(subscriptions.iter().copied());
    for topic in &args.topics {
        say_receivers(topic, &receivers(topic))?;
        for subscription in slips
            .candidates(topic)
            .into_iter()
            .map(|at| subscriptions[at])
        {
            if let Some(miss) = subscription.miss(topic).filter(|miss| miss.is_slip) {
                say(format!("  not {:?}: {}", subscription.text(), miss.reason))?;
            }
        }
    }
    Ok(())
}

fn ask(source: &Source, topics: &[String], common: &Common) -> anyhow::Result<()> {
    let answers: Vec<Vec<String>> = match source {
        Source::Exchange(exchange) => {
            let topology = Topology::fetch(exchange, common.timeout)?;
            let queues = |key: &String| {
                let routes = topology.routes(&exchange.name, key.as_bytes());
                routes.map(|routes| routes.iter().map(|it| it.queue.name.clone()).collect())
            };
            topics.iter().map(queues).collect::<Result<_, _>>()?
        }
        Source::Network(address) => {
            let mut broker = Administered::at(address.clone(), common)?;
            let status = broker.ask(Client::status)?;
            let (_, text) = broker.ask(Client::get)?;
            // The broker goes on with the last good settings, so a bad file does not change who
            // receives.
            let routing = Settings::parse(text)
                .map(|it| Routing::of(&it))
                .unwrap_or_default();
            let seen = Observation {
                routing: &routing,
                agents: &status.agents,
                peers: &status.peers,
                problems: &status.problems,
            };
            let agents = |topic: &String| Vec::from_iter(receivers_of(topic.as_bytes(), seen));
            topics.iter().map(agents).collect()
        }
        Source::Recording(recording) => {
            return Err(SourceError::NotANetwork(recording.to_string()).into());
        }
    };
    if common.json {
        return Ok(say(serde_json::Value::from_iter(
            topics.iter().zip(answers),
        ))?);
    }
    Ok(topics
        .iter()
        .zip(&answers)
        .try_for_each(|(topic, names)| say_receivers(topic, names))?)
}

fn say_receivers(topic: &str, names: &[impl AsRef<str>]) -> std::io::Result<()> {
    let quoted = Vec::from_iter(names.iter().map(|name| format!("{:?}", name.as_ref())));
    say(format!(
        "{topic}: {}",
        if names.is_empty() {
            "nobody".to_owned()
        } else {
            quoted.join(", ")
        }
    ))
}
