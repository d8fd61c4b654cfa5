//! `mads-inspect export`.

use std::io;
use std::path::PathBuf;

use anyhow::Context as _;
use mads_core::record::{Export, Table};
use mads_core::series::{Field, Pointer, TimeUnit};
use mads_core::topic::Subscription;

use super::{Common, listen};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    listen: listen::Args,

    /// TOPIC:/json/pointer, in which * unrolls an array; repeat it for several
    #[arg(long, required = true, allow_hyphen_values = true)]
    field: Vec<Field>,

    /// Where the payload has the time [default: the time of arrival]
    #[arg(long, value_name = "POINTER")]
    time: Option<Pointer>,

    /// What that time counts: s, ms, us, ns or epoch [default: judged by its size]
    #[arg(long, value_name = "UNIT", requires = "time")]
    time_unit: Option<TimeUnit>,

    /// Samples per second, for a batch that has no times
    #[arg(long, value_name = "HZ", value_parser = super::positive)]
    rate: Option<f64>,

    /// Where the payload has what tells apart the senders on one topic
    #[arg(long, value_name = "POINTER")]
    split: Vec<Pointer>,

    /// The file to write: Parquet if it ends in .parquet, or else CSV [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let mut export = Export::new(
        args.field
            .iter()
            .map(|field| args.completed(field))
            .collect(),
    );
    let mut listener = args.listen.open_for(&args.subscriptions(&export), common)?;
    let failure = || match &args.output {
        Some(path) => format!("cannot write {}", path.display()),
        None => "cannot write the output".to_owned(),
    };
    let table: io::Result<Table> = match &args.output {
        Some(path) => {
            listener = listener.with_meter();
            Table::create(path)
        }
        None => Table::csv(io::stdout()),
    };
    let mut table: Table = table.with_context(failure)?;
    while let Some(messages) = listener.next_of(|message| export.reads(message))? {
        let added = messages
            .iter()
            .try_for_each(|message| export.add(message, &mut table));
        added.and_then(|()| table.flush()).with_context(failure)?;
    }
    drop(listener);
    table.finish().with_context(failure)?;
    export
        .warnings()
        .iter()
        .for_each(|warning| cli::complain(warning));
    Ok(())
}

impl Args {
    fn completed(&self, field: &Field) -> Field {
        let mut field: Field = field.clone();
        field.timing.stamp.clone_from(&self.time);
        (field.timing.unit, field.timing.rate) = (self.time_unit, self.rate);
        field.split.clone_from(&self.split);
        field
    }

    /// Unless told otherwise, publishers are asked for the fields' topics only.
    fn subscriptions(&self, export: &Export) -> Vec<String> {
        let names: Vec<String> = export.topics().map(|topic| topic.to_string()).collect();
        let catches_itself = |name: &String| {
            Subscription::new(self.listen.source.syntax(), name).matches(name.as_bytes())
        };
        match self.listen.topic.is_empty() && names.iter().all(catches_itself) {
            true => names,
            false => self.listen.topic.clone(),
        }
    }
}
