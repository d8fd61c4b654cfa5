//! `mads-inspect play`.

use std::path::Path;
use std::time::Duration;

use mads_core::recording::Location;
use mads_core::source::{Replay, Source};
use mads_core::text::counted;
use mads_core::{Progress, Worker};

use super::Common;
use super::meter::Meter;
use crate::{cli, units};

const REDRAW_PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The recording, or with --since a broker that keeps a journal
    #[arg(value_name = "RECORDING", value_parser = recording)]
    pub recording: Source,

    /// The network to publish on, such as localhost or tcp://rig:9092
    dest: Source,

    /// How many times faster than it was recorded, or max
    #[arg(long, value_name = "X", default_value = "1", value_parser = speed)]
    speed: f64,

    /// Wait no longer than this between two messages
    #[arg(long, value_name = "S", value_parser = gap)]
    max_gap: Option<Duration>,

    /// A prefix, or a pattern with + and #; repeat it for several
    /// [default: all but control, metadata, info, agent_event and clocksync]
    #[arg(long, value_name = "SUBSCRIPTION")]
    topic: Vec<String>,

    /// Begin again at the end, until interrupted
    #[arg(long = "loop")]
    loops: bool,

    /// Move each message's timestamp and timecode to now
    #[arg(long)]
    restamp: bool,

    #[command(flatten)]
    content: super::content::Args,

    #[command(flatten)]
    pub part: super::part::Args,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    args.part.check(&args.recording)?;
    let Source::Recording(recording) = &args.recording else {
        anyhow::bail!(
            "there is no recording of that name. To play the journal of the broker at {}, add --since",
            args.recording
        );
    };
    let replay = Replay {
        span: args.part.span(),
        from: args.part.from,
        to: args.part.to,
        speed: args.speed,
        loops: args.loops,
        restamps: args.restamp,
        predicate: args.content.predicate.clone(),
        topics: args.topic.clone(),
        max_gap: args.max_gap.unwrap_or(Duration::MAX),
        ..Replay::new(args.part.settled(recording))
    };
    let options = common.join_options()?;
    let progress = Progress::new(options.cancel.clone());
    let meter = Meter::new();
    let shared = progress.clone();
    let shown = meter.clone();
    let redrawing = Worker::spawn("meter", move |cancel| {
        while cancel.sleep(REDRAW_PERIOD) {
            shown.show(shared.share());
        }
    })?;
    let announce = |wait: Duration| {
        let wait = units::duration(wait.as_secs_f64().round());
        meter.beside(|| {
            cli::complain(&format!(
                "Waiting {wait} for the next message. --max-gap shortens such gaps."
            ))
        });
    };
    let replayed = replay.run(&args.dest, &options, &progress, &announce)?;
    drop((redrawing, meter));
    for warning in &replayed.warnings {
        cli::complain(warning);
    }
    if !common.json {
        super::say(format!(
            "Published {}.",
            counted(replayed.sent as usize, "message")
        ))?;
    }
    Ok(())
}

/// A file may have any name.
fn recording(text: &str) -> anyhow::Result<Source> {
    Ok(match (Location::parse(text)?, text.parse()) {
        (Some(location), _) => Source::Recording(location),
        (None, Ok(address)) if !Path::new(text).exists() => Source::Network(address),
        (None, _) => Source::Recording(text.into()),
    })
}

fn speed(text: &str) -> Result<f64, &'static str> {
    match text {
        "max" => Ok(f64::INFINITY),
        _ => super::positive(text).map_err(|_| "expected a number above 0, or max"),
    }
}

fn gap(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("expected a number of seconds, 0 or more")
}
