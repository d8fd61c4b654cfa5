//! `mads-inspect match`.

use std::path::PathBuf;

use mads_core::settings::{Routing, Settings};
use mads_core::topic::{SlipIndex, Subscription, SubscriptionIndex, Syntax};

use super::{Common, say};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("receivers").required(true))]
pub struct Args {
    /// How subscriptions are read
    #[arg(long, value_enum, default_value = "mads", conflicts_with = "settings")]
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
        let names: Vec<String> = receivers(topic)
            .iter()
            .map(|name| format!("{name:?}"))
            .collect();
        say(format!(
            "{topic}: {}",
            if names.is_empty() {
                "nobody".to_owned()
            } else {
                names.join(", ")
            }
        ))?;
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
