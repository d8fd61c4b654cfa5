//! `mads-inspect rooms`.

use std::time::Duration;

use mads_core::discovery::{Listener, Room};
use mads_core::{Cancel, Waker};
use serde_json::json;

use super::{Common, say};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How long to listen
    #[arg(long, value_name = "S", default_value = "2.5", value_parser = super::seconds)]
    seconds: Duration,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let listener = Listener::start(Waker::default())?;
    let stop = Cancel::default();
    cli::signals::stop_on_signals(&stop)?;
    stop.sleep(args.seconds);
    let rooms = listener.rooms();
    if common.json {
        let entry = |room: &Room| {
            json!({
                "room": room.name, "hostname": room.hostname, "ip": room.ip,
                "ports": room.ports, "version": room.version, "encrypted": room.encrypted,
            })
        };
        return Ok(say(serde_json::Value::from_iter(rooms.iter().map(entry)))?);
    }
    if rooms.is_empty() {
        return Ok(say(
            "No room was heard. Adverts need UDP port 39092, and do not cross routers.",
        )?);
    }
    let row = |[room, host, uri, version]: [&str; 4]| {
        say(format!("{room:<16} {host:<20} {uri:<28} {version}"))
    };
    row(["ROOM", "HOST", "SETTINGS", "VERSION"])?;
    for room in &rooms {
        let uri = room
            .settings_uri()
            .map_or("none".to_owned(), |uri| uri.to_string());
        let version = format!(
            "{}{}",
            room.version,
            if room.encrypted { ", encrypted" } else { "" }
        );
        row([&room.name, &room.hostname, &uri, &version])?;
    }
    Ok(())
}
