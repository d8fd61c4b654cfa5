//! `mads-inspect pub`.

use std::time::Duration;

use mads_core::Value;
use mads_core::source::Address;
use mads_core::wire::{self, Encoding};

use super::Common;
use crate::cli;

/// A broker passes on its subscriptions right after the handshake, but never says "that is all".
const SUBSCRIPTION_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The network to publish on
    dest: Address,

    /// The topic
    topic: String,

    /// The payload. An object also gets the time and host that agents add.
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| wire::parse_json(text.as_bytes()))]
    payload: Value,

    /// Send it as MsgPack
    #[arg(long)]
    msgpack: bool,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let network = common.join(&args.dest)?;
    let mut publisher = network.publisher()?;
    let topic: &[u8] = args.topic.as_bytes();
    if !publisher.wait_for_subscriber(topic, SUBSCRIPTION_WAIT) {
        cli::complain(&format!(
            "Nobody subscribes to {:?}, so the message was not sent.",
            args.topic
        ));
        return Ok(());
    }
    let mut payload: Value = args.payload.clone();
    wire::stamp(&mut payload, network.settings().timecode_fps());
    let encoding = if args.msgpack {
        Encoding::MsgPack
    } else {
        Encoding::Json
    };
    publisher.send(&wire::encode(topic, &payload, encoding))?;
    Ok(publisher.finish(common.timeout)?)
}
