//! `mads-inspect demo`.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use mads_core::amqp::Exchange;
use mads_core::source::{Source, SourceError};

use super::Common;
use crate::{cli, demo};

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
        recording => return Err(SourceError::NotANetwork(recording.to_string().into()).into()),
    };
    // The agents would keep trying in silence, so a wrong address is found here.
    let network = common.join(address)?;
    network.publisher()?;
    let should_stop = cli::stop_flag()?;
    let agents = demo::start(network.uri(), &common.join_options()?)?;
    if !common.json {
        super::say(format!(
            "Simulated agents are running on {}. Ctrl-C stops them.",
            network.uri()
        ))?;
    }
    let start: Instant = Instant::now();
    let is_over = || args.seconds.is_some_and(|limit| start.elapsed() >= limit);
    while !should_stop.load(Ordering::Relaxed) && !is_over() && !agents.have_ended() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

fn simulate(exchange: &Exchange, args: &Args, common: &Common) -> anyhow::Result<()> {
    let should_stop = cli::stop_flag()?;
    let simulation = demo::Simulation::announce(exchange, &common.join_options()?)?;
    if !common.json {
        super::say(format!(
            "A simulated day is playing into {}. Ctrl-C stops it.",
            simulation.exchange()
        ))?;
    }
    let start: Instant = Instant::now();
    Ok(simulation.play(|| {
        !should_stop.load(Ordering::Relaxed)
            && args.seconds.is_none_or(|limit| start.elapsed() < limit)
    })?)
}
