//! `mads-inspect stop-encrypting`.

use std::path::PathBuf;

use anyhow::Context as _;
use mads_core::broker::StateFolder;

use super::{Common, say};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The broker's state folder, or its settings file if it was started without --state
    path: PathBuf,
}

pub fn run(Args { path }: &Args, common: &Common) -> anyhow::Result<()> {
    let found =
        std::fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    let folder = if found.is_dir() {
        StateFolder::at(path)
    } else {
        crate::folders::state_of_broker(path, "broker")
            .context("this user has no home folder: name the state folder")?
    };
    let place = folder.path().display();
    let was_on = folder
        .stop_encrypting()
        .with_context(|| format!("cannot write in {place}: run this as the broker's own user"))?;
    anyhow::ensure!(
        was_on,
        "no encryption is kept in {place}. A broker that is started with --crypto encrypts for as \
         long as it has that flag"
    );
    if !common.json {
        say("Encryption is off. A running broker follows within 2 s.")?;
    }
    Ok(())
}
