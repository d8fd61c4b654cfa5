//! `mads-inspect export`.

use std::io;
use std::path::PathBuf;

use anyhow::{Context as _, anyhow};
use mads_core::Progress;
use mads_core::export::{Export, Form, ResultExport, ResultTable, Table};
use mads_core::recording::Survey;
use mads_core::series::Timing;
use mads_core::source::Source;

use super::fields::{self, Chosen};
use super::{Common, listen};
use crate::awake::{Need, Wakefulness};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    listen: listen::Args,

    #[command(flatten)]
    fields: fields::Args,

    /// Write every result of a simulation run instead, with its epoch, component and unit
    #[arg(long, conflicts_with_all = ["field", "signals", "time", "rate", "split", "decimal_comma", "wide", "time_format", "bom"])]
    results: bool,

    /// Write a row for each time, with a column for each series
    #[arg(long)]
    wide: bool,

    /// How CSV has its times
    #[arg(long, value_name = "FORMAT", default_value = "seconds")]
    time_format: TimeFormat,

    /// Begin CSV with the byte order mark that Excel needs
    #[arg(long)]
    bom: bool,

    /// The file to write: Parquet if it ends in .parquet, or else CSV. - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum TimeFormat {
    /// Since 1970, or on the sender's own clock
    Seconds,
    /// Local time, with its offset
    Iso,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    args.listen.check_output(&args.output)?;
    let _awake = Wakefulness::while_reading(&args.listen.source, Need::Recording)?;
    if args.results {
        return export_results(args, common);
    }
    let chosen = args.fields.resolve()?;
    let signals = chosen
        .iter()
        .map(|it| (it.name.clone(), it.signal.clone(), it.is_plain));
    let mut export = Export::new(signals.collect());
    let form = Form {
        is_wide: args.wide,
        has_units: chosen
            .iter()
            .any(|it| !it.signal.calibration.unit.is_empty()),
        has_iso_times: args.time_format == TimeFormat::Iso,
        has_bom: args.bom,
        is_spectrum: false,
    };
    let mut request = args.listen.request(common)?;
    request.topics = args.listen.subscriptions_for(export.topics());
    let may_wait = |it: &Chosen| {
        it.signal
            .key
            .as_field()
            .is_none_or(|(_, field)| field.timing != Timing::default())
    };
    request.consumer.confirms_late =
        Table::saves_late(&args.output) || args.wide || chosen.iter().any(may_wait);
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
    let mut table = create(&args.output, super::if_exists(args.force), form).map_err(failed)?;
    for whole in chosen
        .iter()
        .filter(|it| it.signal.key.split_field().is_none())
    {
        table
            .expect(&whole.name, &whole.signal.calibration.unit)
            .map_err(failed)?;
    }
    let ending = loop {
        let asked_at = mads_core::now();
        let next = listener.next_of(|message| export.reads(message));
        if listener.is_live() {
            export.compare_clocks(mads_core::now(), mads_core::uptime());
        }
        match next {
            Ok(Some(messages)) if messages.is_empty() && listener.is_live() => {
                export.wait_until(asked_at, &mut table).map_err(failed)?;
            }
            Ok(Some(messages)) => export.add(&messages, &mut table).map_err(failed)?,
            Ok(None) => break Ok(()),
            // Live rows cannot be had again.
            Err(error) if listener.is_live() => break Err(error),
            Err(error) => return Err(error),
        }
        if table.flush().map_err(failed)? {
            listener.confirm_first(export.written());
        }
    };
    listener.check_complete()?;
    let warnings = export.finish(&mut table).map_err(failed)?;
    table.finish().map_err(failed)?;
    listener.confirm();
    drop(listener);
    for warning in &warnings {
        cli::complain(warning);
    }
    ending
}

/// A run is recorded first: its table is whole only at its end, and live rows must survive a kill.
fn export_results(args: &Args, common: &Common) -> anyhow::Result<()> {
    let Source::Recording(location) = args.listen.settled_source() else {
        anyhow::bail!(
            "--results takes a recording. Make one of the run with `mads-inspect record`"
        );
    };
    let recording = Survey::of(location.clone(), &Progress::default())?;
    let run = recording
        .simulations()
        .run()
        .with_context(|| format!("{location} has no simulation run"))?;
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
}
