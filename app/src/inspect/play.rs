//! `mads-inspect play`.

use std::path::PathBuf;
use std::time::Duration;

use mads_core::Progress;
use mads_core::record::{Replay, Replayed};
use mads_core::source::Source;

use super::Common;
use super::meter::Meter;
use crate::{cli, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The recording
    #[arg(value_name = "FILE.bag")]
    file: PathBuf,

    /// The network to publish on, such as localhost or tcp://rig:9092
    dest: Source,

    /// How many times faster than it was recorded, or max
    #[arg(long, value_name = "X", default_value = "1", value_parser = speed)]
    speed: f64,

    /// A prefix, or a pattern with + and #; repeat it for several
    /// [default: all but control, metadata, agent_event and clocksync]
    #[arg(long, value_name = "SUBSCRIPTION")]
    topic: Vec<String>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let mut replay = Replay::new(&args.file);
    (replay.speed, replay.topics) = (args.speed, args.topic.clone());
    let (options, progress) = (
        common.join_options()?,
        Progress::cancelled_by(cli::stop_flag()?),
    );
    let replayed: Replayed = std::thread::scope(|scope| {
        let meter = Meter::new();
        let playing = scope.spawn(|| replay.run(&args.dest, &options, &progress));
        while !playing.is_finished() {
            meter.show(progress.share());
            std::thread::sleep(Duration::from_millis(20));
        }
        playing
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    replayed
        .warnings
        .iter()
        .for_each(|warning| cli::complain(warning));
    if !common.json {
        super::say(format!(
            "Published {}.",
            units::counted(replayed.sent as usize, "message")
        ))?;
    }
    Ok(())
}

fn speed(text: &str) -> Result<f64, &'static str> {
    match text {
        "max" => Ok(f64::INFINITY),
        _ => super::positive(text).map_err(|_| "expected a number above 0, or max"),
    }
}
