//! `mads-inspect record`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use mads_core::bag::{Admission, Rotation};
use mads_core::export::MessageFile;
use mads_core::text::{self, counted};
use mads_core::wire::Message;

use super::{Common, listen};
use crate::awake::{Need, Wakefulness};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub listen: listen::Args,

    /// The recording to make: a .bag, or a .mcap for Foxglove and PlotJuggler
    #[arg(value_name = "FILE", value_parser = recording_path)]
    file: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,

    /// Write NAME-0001.bag and so on, each of up to this size
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rotate_mib: Option<u32>,

    /// Delete the older parts of this run, and keep this many
    #[arg(long, value_name = "COUNT", requires = "rotate_mib", value_parser = clap::value_parser!(u32).range(1..))]
    keep: Option<u32>,
}

enum Output {
    One(MessageFile),
    Parts(Box<Rotation>),
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let is_mcap = MessageFile::is_mcap(&args.file);
    if is_mcap && args.rotate_mib.is_some() {
        return Err(cli::misuse("--rotate-mib writes .bag files"));
    } else if args.rotate_mib.is_none() {
        args.listen.check_output(&args.file)?;
    }
    let mut request = args.listen.request(common)?;
    let _awake = Wakefulness::while_reading(&args.listen.source, Need::Recording)?;
    request.consumer.confirms_late = is_mcap;
    // The source comes first, so that a wrong address replaces nothing.
    let mut listener = args.listen.open(&request)?.with_meter();
    let mut output = Output::create(args, listener.is_live())?;
    let ending = loop {
        match listener.next_of(|message| output.admission().takes(message.topic())) {
            Ok(Some(messages)) => match output.write(&messages) {
                Ok(true) => listener.confirm(),
                Ok(false) => {}
                Err(error) => {
                    complain_of(&output.admission().warnings());
                    return Err(error);
                }
            },
            Ok(None) => break Ok(()),
            // Live messages cannot be had again.
            Err(error) if listener.is_live() => break Err(error),
            Err(error) => return Err(error),
        }
    };
    listener.check_complete()?;
    let warnings = output.admission().warnings();
    let finished = output.finish(&args.file).inspect(|_| listener.confirm());
    drop(listener);
    complain_of(&warnings);
    let (count, files) = finished?;
    ending?;
    if !common.json {
        let files = if let [only] = &files[..] {
            only.display().to_string()
        } else {
            text::list(files.iter().map(|it| it.to_string_lossy()), 3)
        };
        let deleted = if args.keep.is_some() {
            ", and in any parts that --keep has deleted"
        } else {
            ""
        };
        super::say(format!(
            "Recorded {} in {files}{deleted}.",
            counted(count as usize, "message")
        ))?;
    }
    Ok(())
}

fn complain_of(warnings: &[String]) {
    for warning in warnings {
        cli::complain(warning);
    }
}

impl Output {
    fn create(args: &Args, is_live: bool) -> anyhow::Result<Self> {
        let path = &args.file;
        let topics = &args.listen.topic;
        if let Some(mib) = args.rotate_mib {
            let keep = args.keep.map_or(usize::MAX, |count| count as usize);
            return Ok(Self::Parts(Box::new(Rotation::create(
                path,
                u64::from(mib) << 20,
                keep,
                topics,
                is_live,
            )?)));
        }
        match MessageFile::create(path, super::if_exists(args.force), topics, is_live) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(anyhow!(
                "{} already exists; --force replaces it",
                path.display()
            )),
            created => Ok(Self::One(created?)),
        }
    }

    fn admission(&self) -> &Admission {
        match self {
            Self::One(file) => file.admission(),
            Self::Parts(rotation) => rotation.admission(),
        }
    }

    /// Returns whether all that has been written would survive a killed program.
    fn write(&mut self, messages: &[Message]) -> anyhow::Result<bool> {
        Ok(match self {
            Self::One(file) => file.write(messages)?,
            Self::Parts(rotation) => rotation.write(messages).map(|()| true)?,
        })
    }

    /// Gives the number of messages, and the files.
    fn finish(self, path: &Path) -> anyhow::Result<(u64, Vec<PathBuf>)> {
        Ok(match self {
            Self::One(file) => (file.finish()?, vec![path.to_owned()]),
            Self::Parts(rotation) => (rotation.count(), rotation.finish()?),
        })
    }
}

/// A bag's name must end in `.bag`, or it would later be taken for a host.
fn recording_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    MessageFile::is_meant(&path)
        .then_some(path)
        .ok_or("a recording's name ends in .bag or .mcap")
}
