//! `mads-inspect bridge`.

use mads_core::bridge::Bridge;
use mads_core::source::Source;
use mads_core::text::counted;
use mads_core::wire::Format;

use super::Common;
use crate::awake::{Need, Wakefulness};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The network or exchange to relay from
    source: Source,

    /// The network or exchange to relay to
    dest: Source,

    /// Relay in both directions
    #[arg(long)]
    both: bool,

    /// A subscription in the source's syntax; repeat it for several
    /// [default: all but control, metadata, info, agent_event and clocksync]
    #[arg(long, value_name = "SUBSCRIPTION")]
    topic: Vec<String>,

    /// Read the last frame of each message from a network as json or msgpack, for senders other
    /// than MADS's
    #[arg(long)]
    format: Option<Format>,

    #[command(flatten)]
    content: super::content::Args,

    /// The mark that --both puts in mads_relay_path [default: made from the two sides]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: Option<String>,

    /// How much is kept for a side that is down [default: 256]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u16).range(1..))]
    buffer: Option<u16>,
}

pub fn run(args: Args, common: &Common) -> anyhow::Result<()> {
    args.content.check(&args.source)?;
    let _awake = Wakefulness::while_reading(&args.source, Need::Relaying)?;
    let mut bridge = Bridge::new(args.source, args.dest);
    bridge.is_two_way = args.both;
    bridge.topics = args.topic;
    bridge.format = args.format;
    bridge.predicate = args.content.predicate;
    bridge.id = args.id.unwrap_or(bridge.id);
    bridge.buffer_bytes = args.buffer.map_or(bridge.buffer_bytes, |mib| {
        usize::from(mib).saturating_mul(1 << 20)
    });
    let [there, back] = bridge
        .run(&common.join_options()?, &cli::complain)?
        .map(|count| counted(count as usize, "message"));
    if !common.json {
        super::say(if args.both {
            format!("Relayed {there} there, and {back} back.")
        } else {
            format!("Relayed {there}.")
        })?;
    }
    Ok(())
}
