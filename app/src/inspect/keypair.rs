//! `mads-inspect keypair`.

use mads_core::keys::KeyError;

use super::Common;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The pair's name: broker, client, or that of a device
    name: String,

    /// Replace a pair of that name
    #[arg(short, long)]
    force: bool,
}

pub fn run(Args { name, force }: &Args, common: &Common) -> anyhow::Result<()> {
    let folder = common.keys.own.folder();
    match folder.generate(name, super::if_exists(*force)) {
        Err(error @ KeyError::Exists { .. }) => anyhow::bail!("{error}: --force replaces the pair"),
        Err(error) => Err(error.into()),
        Ok(_) if common.json => Ok(()),
        Ok(_) => Ok(super::say(format!(
            "Wrote {name}.key and {name}.pub in {}",
            folder.path().display()
        ))?),
    }
}
