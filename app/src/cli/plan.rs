//! Stands in for the entry of a plan that runs a broker.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use clap::Parser as _;
use mads_core::plan::{BrokerCall, Plan};

use super::{BrokerFlags, KeyFlags};

/// What `mads broker` and `mads-broker` take.
#[derive(Debug, Default, clap::Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Entry {
    #[command(flatten)]
    broker: BrokerFlags,
    #[command(flatten)]
    keys: KeyFlags,
    #[arg(short, long)]
    daemon: bool,
    // These mean nothing to the broker that stands in.
    #[arg(short, long)]
    nic: Option<String>,
    #[arg(long)]
    docker: bool,
    #[arg(long)]
    history: Option<PathBuf>,
    #[arg(long)]
    log: Option<PathBuf>,
}

/// Checks the plan, and fills in the flags that were not given from its broker's entry. With no
/// settings file named in either, it is the `mads.ini` in that entry's folder, if there is one.
pub fn take_flags(
    path: &Path,
    broker: &mut BrokerFlags,
    keys: &mut KeyFlags,
) -> anyhow::Result<()> {
    let plan = Plan::read(path)?;
    let beside = BrokerCall {
        folder: std::path::absolute(path)?.with_file_name(""),
        ..BrokerCall::default()
    };
    let call = plan.broker().unwrap_or(&beside);
    let entry = Entry::try_parse_from(&call.arguments)
        .map_err(|error| anyhow::anyhow!(super::cause_of(&error)))
        .with_context(|| format!("{}, in the command of the broker", path.display()))?;
    let in_folder = |path: PathBuf| call.folder.join(path);

    let usual = Some(call.folder.join("mads.ini")).filter(|it| it.exists());
    fill(&mut broker.settings, entry.broker.settings.map(in_folder));
    fill(&mut broker.settings, usual);
    fill(&mut broker.room, entry.broker.room);
    fill(&mut broker.state, entry.broker.state.map(in_folder));
    broker.no_discovery |= entry.broker.no_discovery;
    fill(&mut keys.crypto, entry.keys.crypto);
    fill(
        &mut keys.keys_dir,
        entry.keys.keys_dir.map(|it| it.map(in_folder)),
    );
    fill(&mut keys.prefix, entry.keys.prefix.map(in_folder));
    Ok(())
}

fn fill<T>(given: &mut Option<T>, of_entry: Option<T>) {
    if given.is_none() {
        *given = of_entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_of_the_entry_count_from_its_folder_unless_others_are_given() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("director.toml");
        let take = |arguments: &str| {
            let text = format!("[hub]\ncommand = 'mads broker {arguments}'\nworkdir = 'etc'");
            std::fs::write(&path, text).unwrap();
            let mut broker = BrokerFlags {
                room: Some("given".into()),
                ..BrokerFlags::default()
            };
            let mut keys = KeyFlags::default();
            take_flags(&path, &mut broker, &mut keys).map(|()| (broker, keys))
        };
        let (broker, keys) = take("-d -n eth0 -s lab.ini --room=lab --crypto").unwrap();
        assert_eq!(broker.settings, Some(folder.path().join("etc/lab.ini")));
        assert_eq!(
            (broker.room.as_deref(), keys.crypto),
            (Some("given"), Some(None))
        );
        let refusal = format!("{:#}", take("--crpyto").unwrap_err());
        assert!(refusal.contains("--crpyto"), "{refusal}");
    }
}
