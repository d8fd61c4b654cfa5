//! `mads-inspect record`.

use std::path::{Path, PathBuf};

use mads_core::bag::{BagError, Writer};
use mads_core::source::Source;
use mads_core::text::counted;

use super::{Common, listen};
use crate::cli;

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
    args.listen.check_output(&args.file)?;
    // The source comes first, so that a wrong address replaces nothing.
    let mut listener = args
        .listen
        .open(&args.listen.request(common)?)?
        .with_meter();
    let created = Writer::create(&args.file, super::if_exists(args.force), &args.listen.topic);
    let mut writer = created.map_err(|error| match error {
        BagError::Exists { .. } => anyhow::anyhow!("{error}; --force replaces it"),
        other => other.into(),
    })?;
    if listener.is_live() {
        writer.publish()?;
    }
    let ending = loop {
        match listener.next_of(|message| writer.takes(message.topic())) {
            Ok(Some(messages)) => writer.write(&messages)?,
            Ok(None) => break Ok(()),
            // Live messages cannot be had again.
            Err(error) if listener.is_live() => break Err(error),
            Err(error) => return Err(error),
        }
        listener.confirm();
    };
    listener.check_complete()?;
    drop(listener);
    let (count, warnings) = (writer.count(), writer.missing().sentences("recorded"));
    writer.finish()?;
    for warning in &warnings {
        cli::complain(warning);
    }
    ending?;
    if !common.json {
        super::say(format!(
            "Recorded {} in {}.",
            counted(count as usize, "message"),
            args.file.display()
        ))?;
    }
    Ok(())
}

/// The name must end in `.bag`, or it would later be taken for a host.
fn bag_path(text: &str) -> Result<PathBuf, &'static str> {
    Source::recording(Path::new(text))
        .map(|_| text.into())
        .ok_or("a recording's name ends in .bag")
}
