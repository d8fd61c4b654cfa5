//! `mads-inspect pub`.

use mads_core::Value;
use mads_core::source::{Outlet, Source};
use mads_core::wire::{self, Encoding};

use super::Common;
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The network to publish on, such as localhost or tcp://rig:9092
    dest: Source,

    /// The topic
    topic: String,

    /// The payload. For a MADS broker, an object also gets the time and host that agents add.
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| wire::parse_json(text.as_bytes()))]
    payload: Value,

    /// Send it as MsgPack
    #[arg(long)]
    msgpack: bool,

    /// Send uncompressed JSON after a header, which is all that Arduino boards read
    /// [default: if the served [agents] has compression = "none"]
    #[arg(long)]
    uncompressed: bool,

    /// Add no time and host. They take about 105 of the 128 bytes that a board usually has room for.
    #[arg(long)]
    as_is: bool,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let mut outlet = Outlet::open(&args.dest, &common.join_options()?)?;
    let encoding = if args.msgpack {
        Encoding::MsgPack
    } else if args.uncompressed {
        Encoding::PlainJson
    } else {
        outlet.encoding()
    };
    if args.as_is {
        outlet.publish_as_is(&args.topic, &args.payload, encoding)?;
    } else {
        outlet.publish(&args.topic, args.payload.clone(), encoding)?;
    }
    for warning in &outlet.finish()?.warnings() {
        cli::complain(warning);
    }
    Ok(())
}
