//! `mads-inspect demo`.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use mads_core::source::Address;

use super::Common;
use crate::{cli, demo};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The network to join
    dest: Address,

    /// Stop after this long
    #[arg(long, value_name = "S", value_parser = super::seconds)]
    seconds: Option<Duration>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    // The agents would keep trying in silence, so a wrong address is found here.
    let network = common.join(&args.dest)?;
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
