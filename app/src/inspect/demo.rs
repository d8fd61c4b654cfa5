//! `mads-inspect demo`.

use std::time::Duration;

use mads_core::amqp::Exchange;
use mads_core::source::{Network, Source, SourceError};

use super::Common;
use crate::demo;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The network to join, or the exchange to play a simulation into
    dest: Source,

    /// Stop after this long
    #[arg(long, value_name = "S", value_parser = super::seconds)]
    seconds: Option<Duration>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let address = match &args.dest {
        Source::Network(address) => address,
        Source::Exchange(exchange) => return simulate(exchange, args, common),
        recording => return Err(SourceError::NotANetwork(recording.to_string()).into()),
    };
    // The agents would keep trying in silence, so a wrong address is found here.
    let options = common.join_options()?;
    let network = Network::join(address, &options)?;
    network.publisher()?;
    let ended = options.cancel.child();
    let _agents = demo::start(network.uri(), &options, &ended)?;
    if !common.json {
        super::say(format!(
            "Simulated agents are running on {}. Ctrl-C stops them.",
            network.uri()
        ))?;
    }
    ended.sleep(args.seconds.unwrap_or(Duration::MAX));
    Ok(())
}

fn simulate(exchange: &Exchange, args: &Args, common: &Common) -> anyhow::Result<()> {
    let options = common.join_options()?;
    let simulation = demo::Simulation::announce(exchange, &options)?;
    if !common.json {
        super::say(format!(
            "A simulated day is playing into {}. Ctrl-C stops it.",
            simulation.exchange()
        ))?;
    }
    Ok(simulation.play(&options.cancel, args.seconds.unwrap_or(Duration::MAX))?)
}
