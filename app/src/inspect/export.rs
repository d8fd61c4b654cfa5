//! `mads-inspect export`.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, anyhow};
use mads_core::Progress;
use mads_core::export::{Export, Form, Leaves, ResultExport, ResultTable, Table};
use mads_core::recording::Survey;
use mads_core::series::Timing;
use mads_core::signal::Signal;
use mads_core::source::Source;
use mads_core::text;

use super::fields::{self, Chosen};
use super::{Common, listen};
use crate::awake::{Need, Wakefulness};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub listen: listen::Args,

    #[command(flatten)]
    fields: fields::Args,

    /// Write every result of a simulation run instead, with its epoch, component and unit
    #[arg(long, conflicts_with_all = ["field", "signals", "time", "rate", "split", "decimal_comma", "wide", "time_format", "bom"])]
    results: bool,

    /// Write a row for each time, with a column for each series; with no --field, for each value
    /// of --topic
    #[arg(long)]
    wide: bool,

    /// With --wide: write a row at each multiple of this many seconds, with the values that hold then
    #[arg(long, value_name = "S", requires = "wide", value_parser = super::seconds)]
    every: Option<Duration>,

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
    let mut leaves = args.leaves()?;
    let mut chosen = match leaves {
        Some(_) => Vec::new(),
        None => args.fields.resolve()?,
    };
    let mut export = Export::new(signals_of(&chosen));
    if let Some(step) = args.every {
        export.resample(step);
        if let Source::Recording(location) = &args.listen.source {
            export.set_outages(location.open().outages());
        }
    }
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
    if args.listen.count().is_none() {
        request.fields = export.fields();
    }
    request.needs_epochs = chosen.iter().any(Chosen::needs_epochs);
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
    add_columns(&chosen, &mut table).map_err(failed)?;
    let ending = loop {
        let asked_at = mads_core::now();
        let next = listener.next_of(|message| match &leaves {
            Some(leaves) => leaves.reads(message),
            None => export.reads(message),
        });
        if let (Some(leaves), Ok(Some(messages))) = (&mut leaves, &next) {
            let fields = leaves.add(messages).map_err(failed)?;
            let new = Vec::from_iter(
                fields
                    .into_iter()
                    .map(|it| args.fields.plain(it.to_string(), it)),
            );
            if !new.is_empty() {
                add_columns(&new, &mut table).map_err(failed)?;
                export.include(signals_of(&new));
                chosen.extend(new);
            }
        }
        if listener.is_live() {
            export.compare_clocks(mads_core::now(), mads_core::uptime());
        }
        match next {
            Ok(Some(messages)) if messages.is_empty() && listener.is_live() => {
                export.wait_until(asked_at, &mut table).map_err(failed)?;
            }
            Ok(Some(messages)) => export.add(messages, &mut table).map_err(failed)?,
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
    let mut warnings = export.finish(&mut table).map_err(failed)?;
    if chosen.is_empty() {
        let topics = text::list(&args.listen.topic, 5);
        warnings.push(format!("No message on {topics} gave a value."));
    }
    table.finish().map_err(failed)?;
    listener.confirm();
    drop(listener);
    for warning in &warnings {
        cli::complain(warning);
    }
    ending
}

fn signals_of(chosen: &[Chosen]) -> Vec<(String, Signal, bool)> {
    let signal = |it: &Chosen| (it.name.clone(), it.signal.clone(), it.is_plain);
    chosen.iter().map(signal).collect()
}

/// A split series gets its columns as its senders appear.
fn add_columns(chosen: &[Chosen], table: &mut Table) -> io::Result<()> {
    let mut whole = chosen
        .iter()
        .filter(|it| it.signal.key.split_field().is_none());
    whole.try_for_each(|it| table.expect(&it.name, &it.signal.calibration.unit))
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
    let mut request = args.listen.request(common)?;
    request.needs_epochs = true;
    let mut listener = args.listen.open(&request)?;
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
    /// What finds the columns of a wide table that names no field.
    fn leaves(&self) -> anyhow::Result<Option<Leaves>> {
        let topics = &self.listen.topic;
        if !self.fields.field.is_empty() {
            Ok(None)
        } else if self.fields.needs_epochs() {
            Err(cli::misuse(
                "--time-unit epoch takes a --field. For every value of a run, use --results",
            ))
        } else if self.wide && !topics.is_empty() {
            Ok(Some(Leaves::new(self.listen.source.syntax(), topics)))
        } else {
            Err(cli::misuse(
                "name a series with --field, or take every value of a topic with --topic T --wide",
            ))
        }
    }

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
