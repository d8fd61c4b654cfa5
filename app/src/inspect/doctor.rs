//! `mads-inspect doctor`.

use std::path::PathBuf;

use mads_core::Severity;
use mads_core::health::{Check, Examination};
use mads_core::settings::Endpoint;
use mads_core::source::{Source, SourceError};
use serde_json::json;

use super::{Common, say};
use crate::cli::Exit;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A broker or an exchange that should answer [default: the settings file's]
    source: Option<Source>,

    /// The settings file of a broker on this computer [default: the one that mads-broker finds]
    #[arg(short, long, value_name = "FILE")]
    settings: Option<PathBuf>,

    /// Do not listen for rooms
    #[arg(long)]
    no_discovery: bool,
}

pub fn run(args: Args, common: &Common) -> anyhow::Result<()> {
    let mut examination = Examination {
        prefix: common.keys.own.prefix(),
        ..Examination::default()
    };
    let mut address = None;
    match args.source {
        Some(Source::Network(network)) => address = Some(network),
        Some(Source::Exchange(exchange)) => examination.exchange = Some(exchange),
        Some(recording) => {
            return Err(SourceError::NotANetwork(recording.to_string()).into());
        }
        None => {}
    }
    examination.address = address;
    examination.settings_path = args.settings;
    if examination.address.is_none() && examination.settings_path.is_none() {
        match examination.prefix.find_settings() {
            Some(path) => examination.settings_path = Some(path),
            None => examination.address = Some(Endpoint::tcp("localhost", 9092).into()),
        }
    }
    examination.keys = common.keys.client_keys();
    examination.listen_for_rooms = !args.no_discovery;
    examination.timeout = common.timeout;

    let checks = examination.run();
    if common.json {
        let entry = |check: &Check| json!({ "check": check.name, "status": check.status(), "message": check.message });
        say(serde_json::Value::from_iter(checks.iter().map(entry)))?;
    } else {
        for check in &checks {
            say(format!(
                "{:<8} {:<11} {}",
                check.status(),
                check.name,
                check.message
            ))?;
        }
    }
    if checks
        .iter()
        .any(|check| check.severity == Some(Severity::Error))
    {
        return Err(Exit(1).into());
    }
    Ok(())
}
