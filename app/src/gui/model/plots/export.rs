//! Writing plots as tables.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crossbeam_channel::{Sender, select};
use mads_core::Progress;
use mads_core::export::{Form, Table, write_line};
use mads_core::file::IfExists;
use mads_core::series::{ALL_TIME, Line};
use mads_core::signal::{Signal, Spectrum, name_with_sender};
use mads_core::store::{Claim, Detail};
use mads_core::text::{self, counted};

use super::plotted::Plotted;
use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{TableColumn, TableContents};
use crate::gui::model::layout::{Plot, Timeline, Trace};
use crate::gui::model::sources::Sources;

/// An export that waits for the indexes of its recordings, and for what a journal has.
pub struct Waiting {
    columns: Vec<(String, TableColumn)>,
    job: Sender<Vec<Part>>,
    _claims: Vec<Claim>,
    recalls: Vec<Claim>,
}

/// One sender's part of a column, in a form that does not need the store.
struct Part {
    name: String,
    signal: Signal,
    line: Line,
    column: TableColumn,
    is_partial: bool,
}

impl TableContents {
    /// The lines of these plots, each once. Unless it `is_all`, it has what is measured of them.
    pub fn of<'a>(
        plots: impl IntoIterator<Item = &'a Plot>,
        plotted: Plotted<'_>,
        is_all: bool,
        is_spectrum: bool,
    ) -> Self {
        let mut columns: Vec<TableColumn> = Vec::new();
        for plot in plots
            .into_iter()
            .filter(|it| !it.features.is_of_one_message)
        {
            let (timeline, edge) = plotted.timeline_of(plot);
            let span = if is_all {
                ALL_TIME
            } else {
                plotted.layout.time.measured(&timeline, edge)
            };
            let shown = plot.traces.iter().filter(|it| !it.style.is_hidden);
            for trace in shown.flat_map(Trace::columns) {
                let shift = plotted.shift(trace.lead_source(), &timeline);
                if !columns.iter().any(|it| it.trace.is_same(&trace)) {
                    columns.push(TableColumn {
                        trace,
                        span: span.start() - shift..=span.end() - shift,
                        shift,
                        window: plot.spectrum.window,
                    });
                }
            }
        }
        let has_units = columns
            .iter()
            .any(|it| !it.trace.calibration.unit.is_empty());
        Self {
            columns,
            form: Form {
                has_units,
                is_spectrum,
                ..plotted.layout.table_form
            },
        }
    }
}

pub fn start(
    plotted: Plotted<'_>,
    TableContents { columns, form }: TableContents,
    path: PathBuf,
    if_exists: IfExists,
    effects: &mut Effects,
) -> Waiting {
    let (job, parts) = crossbeam_channel::bounded::<Vec<Part>>(1);
    let recordings = Vec::from_iter(
        plotted
            .sources
            .iter()
            .filter_map(|it| it.playback())
            .flat_map(|it| it.recording.files().to_vec()),
    );
    effects.spawn_shown(
        format!("Exporting to {}", format::file_name(&path)),
        move |outbox, progress| {
            let parts = select! {
                recv(parts) -> parts => parts.unwrap_or_default(),
                recv(progress.cancel.receiver()) -> _ => Vec::new(),
            };
            let write = || {
                let is_open = |open| same_file::is_same_file(open, &path).unwrap_or(false);
                anyhow::ensure!(
                    !recordings.iter().any(is_open),
                    "it is a recording that is open"
                );
                write_table(&parts, form, &path, if_exists, progress)
            };
            match write() {
                Ok(rows) => {
                    let partial =
                        Vec::from_iter(parts.iter().filter(|it| it.is_partial).map(|it| &it.name));
                    let warning = (!partial.is_empty()).then(|| {
                        format!(
                            "Some samples of {} are missing: they were skipped, are no longer \
                             held, or fall in a gap of the journal.",
                            text::list(partial, 3)
                        )
                    });
                    outbox.done(
                        format!(
                            "Wrote {} to {}.",
                            counted(rows as usize, "row"),
                            path.display()
                        ),
                        warning.as_slice(),
                    );
                }
                Err(_) if progress.cancel.is_cancelled() => {
                    outbox.notify(Tone::Info, "The export was cancelled, and left no file.")
                }
                Err(error) => outbox.notify(
                    Tone::Error,
                    format!("Cannot write {}: {error:#}", path.display()),
                ),
            }
        },
    );
    let recall = |column: &TableColumn| {
        let key = column.trace.key()?.clone();
        let arrivals = plotted.arrivals_of(&column.trace, &Timeline::Live, &column.span);
        Some(
            effects
                .store
                .recall(key, *arrivals.start()..arrivals.end().next_up()),
        )
    };
    Waiting {
        _claims: columns
            .iter()
            .filter_map(|it| Some(effects.store.claim(it.trace.key()?.clone())))
            .collect(),
        recalls: columns.iter().filter_map(recall).collect(),
        columns: columns
            .into_iter()
            .map(|it| (plotted.series_name(&it.trace, None), it))
            .collect(),
        job,
    }
}

impl Waiting {
    /// Gives the job its points once they are all there, and returns whether it has.
    pub fn proceed(&self, sources: &Sources) -> bool {
        let history = &sources.history;
        let is_being_indexed = |key: &mads_core::store::SeriesKey| {
            let is_recorded = sources
                .get(key.first_field().0)
                .is_some_and(|it| !it.is_live());
            is_recorded
                && history.index_failure(key).is_none()
                && history
                    .series(key)
                    .is_none_or(|(_, is_complete)| !is_complete)
        };
        if self
            .columns
            .iter()
            .filter_map(|(_, it)| it.trace.key())
            .any(is_being_indexed)
            || !self.recalls.iter().all(|it| history.has_recalled(it))
        {
            return false;
        }
        let mut parts = Vec::new();
        let mut taken = HashSet::new();
        for (name, column, signal) in self
            .columns
            .iter()
            .filter_map(|(name, it)| Some((name, it, it.trace.signal()?)))
        {
            let answer = history.query(&signal.key, column.span.clone(), Detail::default());
            for found in &answer.lines {
                let own = name_with_sender(name, found.sender);
                // One field can be plotted on two clocks.
                let mut names = [own.clone()]
                    .into_iter()
                    .chain((2..).map(|number| format!("{own} #{number}")));
                let name = names
                    .find(|it| taken.insert(it.clone()))
                    .unwrap_or_default();
                parts.push(Part {
                    name,
                    signal: signal.clone(),
                    line: found.line.complete(),
                    column: column.clone(),
                    is_partial: answer.lacks_samples(),
                });
            }
        }
        // The job has gone if it was cancelled.
        let _ = self.job.send(parts);
        true
    }
}

/// Gives the number of rows.
fn write_table(
    parts: &[Part],
    form: Form,
    path: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> anyhow::Result<u64> {
    let mut table = Table::create(path, if_exists, form)?;
    for (
        done,
        Part {
            name,
            signal,
            line,
            column,
            is_partial,
        },
    ) in parts.iter().enumerate()
    {
        let name = if *is_partial {
            format!("{name} (partial)")
        } else {
            name.clone()
        };
        let goes_on = |share: f64| progress.goes_on((done as f64 + share) / parts.len() as f64);
        table.expect(&name, &signal.calibration.unit)?;
        if !form.is_spectrum {
            write_line(
                &mut table,
                &name,
                signal,
                line,
                column.span.clone(),
                column.shift,
                goes_on,
            )?;
        } else if let Some(spectrum) =
            Spectrum::of(line, &column.span, signal, column.window, &progress.cancel)
        {
            for [hertz, amplitude] in spectrum.bins() {
                table.row_in(
                    &name,
                    &signal.calibration.unit,
                    Some(hertz),
                    &amplitude.into(),
                )?;
            }
        }
    }
    anyhow::ensure!(!progress.cancel.is_cancelled(), "cancelled");
    Ok(table.finish()?)
}
