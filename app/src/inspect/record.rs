//! `mads-inspect record`.

use std::path::{Path, PathBuf};

use mads_core::record::{BagError, MAX_RECORD_BYTES, Writer};
use mads_core::source::Source;

use super::{Common, listen};
use crate::{cli, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    listen: listen::Args,

    /// The recording to make
    #[arg(value_name = "FILE.bag", value_parser = bag_path)]
    file: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    if let Source::Recording(source) = &args.listen.source
        && same_file::is_same_file(source, &args.file).unwrap_or(false)
    {
        anyhow::bail!(
            "{} is the recording that is being read",
            args.file.display()
        );
    }
    // The source comes first, so that a wrong address replaces nothing.
    let mut listener = args.listen.open(common)?.with_meter();
    let mut writer = Writer::create(&args.file, args.force).map_err(|error| match error {
        BagError::Exists { .. } => anyhow::anyhow!("{error}; --force replaces it"),
        other => other.into(),
    })?;
    while let Some(messages) = listener.next()? {
        writer.write(&messages)?;
    }
    drop(listener);
    let (count, oversized): (u64, u64) = (writer.count(), writer.oversized());
    writer.finish()?;
    if oversized > 0 {
        let limit: usize = MAX_RECORD_BYTES >> 30;
        cli::complain(&format!(
            "{oversized} of the messages were over {limit} GiB, and are missing."
        ));
    }
    if !common.json {
        super::say(format!(
            "Recorded {} in {}.",
            units::counted(count as usize, "message"),
            args.file.display()
        ))?;
    }
    Ok(())
}

/// Only that name tells a recording from a host.
fn bag_path(text: &str) -> Result<PathBuf, &'static str> {
    (Source::recording(Path::new(text)).map(|_| text.into()))
        .ok_or("a recording's name ends in .bag")
}
