//! `mads-inspect export`.

use std::io;
use std::path::PathBuf;

use anyhow::{Context as _, anyhow};
use mads_core::bag::Recording;
use mads_core::export::{Export, ResultExport, ResultTable, Table};
use mads_core::series::{Field, TimeUnit};
use mads_core::source::Source;
use mads_core::topic::Subscription;
use mads_core::{Pointer, Progress};

use super::{Common, listen};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    listen: listen::Args,

    /// TOPIC:/json/pointer, in which * unrolls an array; repeat it for several
    #[arg(long, required_unless_present = "results", allow_hyphen_values = true)]
    field: Vec<Field>,

    /// Write every result of a simulation run instead, with its epoch, component and unit
    #[arg(long, conflicts_with_all = ["field", "time", "rate", "split", "decimal_comma"])]
    results: bool,

    /// Where the payload has the time [default: the time of arrival]
    #[arg(long, value_name = "POINTER")]
    time: Option<Pointer>,

    /// What that time counts: s, ms, us, ns or epoch [default: as the key's name says, or else
    /// judged by its size]
    #[arg(long, value_name = "UNIT", requires = "time")]
    time_unit: Option<TimeUnit>,

    /// Samples per second, for a batch that has no times
    #[arg(long, value_name = "HZ", value_parser = super::positive)]
    rate: Option<f64>,

    /// Where the payload has what tells apart the senders on one topic
    #[arg(long, value_name = "POINTER")]
    split: Vec<Pointer>,

    /// Read strings such as "18,5" as numbers
    #[arg(long)]
    decimal_comma: bool,

    /// The file to write: Parquet if it ends in .parquet, or else CSV. - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    args.listen.check_output(&args.output)?;
    if args.results {
        return export_results(args, common);
    }
    let mut export = Export::new(args.field.iter().map(|it| args.completed(it)).collect());
    let mut request = args.listen.request(common)?;
    request.topics = args.subscriptions(&export);
    request.consumer.confirms_late = Table::saves_late(&args.output);
    // The source comes first, so that a wrong address replaces nothing.
    let mut listener = args.listen.open(&request)?;
    if !args.is_to_standard_output() {
        listener = listener.with_meter();
    }
    let create = if listener.is_live() {
        Table::create_live
    } else {
        Table::create
    };
    let failed = |error| args.failure(error);
    let mut table = create(&args.output, super::if_exists(args.force)).map_err(failed)?;
    let ending = loop {
        match listener.next_of(|message| export.reads(message)) {
            Ok(Some(messages)) => messages
                .iter()
                .try_for_each(|it| export.add(it, &mut table))
                .map_err(failed)?,
            Ok(None) => break Ok(()),
            // Live rows cannot be had again.
            Err(error) if listener.is_live() => break Err(error),
            Err(error) => return Err(error),
        }
        if table.flush().map_err(failed)? {
            listener.confirm();
        }
    };
    listener.check_complete()?;
    table.finish().map_err(failed)?;
    listener.confirm();
    drop(listener);
    for warning in &export.warnings() {
        cli::complain(warning);
    }
    ending
}

/// A run is recorded first: its table is whole only at its end, and live rows must survive a kill.
fn export_results(args: &Args, common: &Common) -> anyhow::Result<()> {
    let Source::Recording(path) = &args.listen.source else {
        anyhow::bail!(
            "--results takes a recording. Make one of the run with `mads-inspect record`"
        );
    };
    let recording = Recording::survey(path, &Progress::default())?;
    let run = recording
        .simulations()
        .run()
        .with_context(|| format!("{} has no simulation run", path.display()))?;
    let mut export = ResultExport::new(Some(run.name().to_owned()));
    let mut listener = args.listen.open(&args.listen.request(common)?)?;
    if !args.is_to_standard_output() {
        listener = listener.with_meter();
    }
    let failed = |error| args.failure(error);
    let mut table =
        ResultTable::create(&args.output, super::if_exists(args.force)).map_err(failed)?;
    while let Some(messages) = listener.next()? {
        messages
            .iter()
            .try_for_each(|it| export.add(it, &mut table))
            .map_err(failed)?;
    }
    listener.check_complete()?;
    let warnings = export.finish(&mut table).map_err(failed)?;
    table.finish().map_err(failed)?;
    drop(listener);
    warnings.iter().for_each(|it| cli::complain(it));
    Ok(())
}

impl Args {
    fn is_to_standard_output(&self) -> bool {
        self.output.as_os_str() == "-"
    }

    fn failure(&self, error: io::Error) -> anyhow::Error {
        let path = self.output.display();
        match error.kind() {
            io::ErrorKind::AlreadyExists => anyhow!("{path} already exists; --force replaces it"),
            _ if self.is_to_standard_output() => anyhow!(error).context("cannot write the output"),
            _ => anyhow!(error).context(format!("cannot write {path}")),
        }
    }

    fn completed(&self, field: &Field) -> Field {
        let mut field = field.clone();
        field.timing.stamp.clone_from(&self.time);
        (field.timing.unit, field.timing.rate) = (self.time_unit, self.rate);
        field.decimal_comma = self.decimal_comma;
        field.split.clone_from(&self.split);
        field
    }

    /// Unless told otherwise, publishers are asked for the fields' topics only.
    fn subscriptions(&self, export: &Export) -> Vec<String> {
        let names: Vec<String> = export.topics().map(|topic| topic.to_string()).collect();
        let catches_itself = |name: &String| {
            Subscription::new(self.listen.source.syntax(), name).matches(name.as_bytes())
        };
        if self.listen.topic.is_empty() && names.iter().all(catches_itself) {
            names
        } else {
            self.listen.topic.clone()
        }
    }
}
