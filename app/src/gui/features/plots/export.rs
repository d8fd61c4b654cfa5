//! Writing plots as tables.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mads_core::export::{Export, Table};
use mads_core::file::IfExists;
use mads_core::series::{Field, Line};
use mads_core::source::{Feed, Request, Source};
use mads_core::store::{Detail, SenderLine};
use mads_core::text::{self, counted};
use mads_core::wire::Format;
use mads_core::{Progress, Value};

use super::layout::Style;
use super::{Plotted, Trace};
use crate::gui::effects::Effects;
use crate::gui::features::sources::OpenSource;
use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;

const ALL_TIME: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

/// How much of a trace is exported.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Span(RangeInclusive<f64>),
    Held,
    /// Every sample in its recording, as it was sent. For a live source, what is held.
    WholeFile,
}

/// Data to write, in a form that does not need the store.
enum Part {
    Drawn {
        name: String,
        line: Line,
        states: Vec<(f64, Option<Arc<str>>)>,
        style: Style,
        span: RangeInclusive<f64>,
    },
    Recorded(PathBuf, Option<Format>, Vec<Field>),
}

pub fn start(
    plotted: Plotted<'_>,
    traces: Vec<(Trace, Extent)>,
    path: PathBuf,
    if_exists: IfExists,
    effects: &mut Effects,
) {
    let (parts, partial) = parts(plotted, traces);
    effects.spawn_shown(
        format!("Exporting to {}", format::file_name(&path)),
        move |outbox, progress| match write_table(&parts, &path, if_exists, progress) {
            Ok((rows, mut warnings)) => {
                if !partial.is_empty() {
                    warnings.push(format!(
                        "Some samples of {} are missing: they were skipped, or are not in memory.",
                        text::list(partial, 3)
                    ));
                }
                outbox.done(
                    format!(
                        "Wrote {} to {}.",
                        counted(rows as usize, "row"),
                        path.display()
                    ),
                    &warnings,
                );
            }
            Err(_) if progress.cancel.is_cancelled() => {
                outbox.notify(Tone::Info, "The export was cancelled, and left no file.")
            }
            Err(error) => outbox.notify(
                Tone::Error,
                format!("Cannot write {}: {error:#}", path.display()),
            ),
        },
    );
}

/// Also gives the fields of which the store has only a part.
fn parts(plotted: Plotted<'_>, traces: Vec<(Trace, Extent)>) -> (Vec<Part>, Vec<String>) {
    let (mut parts, mut partial) = (Vec::new(), Vec::new());
    for (trace, extent) in traces {
        let span = match (
            extent,
            plotted
                .sources
                .get(&trace.source)
                .and_then(OpenSource::playback),
        ) {
            (Extent::Span(span), _) => span,
            (Extent::WholeFile, Some(playback)) => {
                let format = plotted.sources.get(&trace.source).and_then(|it| it.format);
                add_recorded(&mut parts, playback.recording.path(), format, trace.field);
                continue;
            }
            (Extent::Held | Extent::WholeFile, _) => ALL_TIME,
        };
        let answer = plotted
            .sources
            .history
            .query(&trace.key(), span.clone(), Detail::default());
        if answer.is_partial() {
            partial.push(trace.field.to_string());
        }
        for SenderLine {
            sender,
            line,
            curve,
            ..
        } in &answer.lines
        {
            parts.push(Part::Drawn {
                name: plotted.series_name(&trace, (answer.lines.len() > 1).then_some(sender)),
                line: (*line).clone(),
                states: curve.states(span.clone(), 0.0),
                style: trace.style.clone(),
                span: span.clone(),
            });
        }
    }
    (parts, partial)
}

/// The fields of one file are read in one pass.
fn add_recorded(parts: &mut Vec<Part>, path: &Path, format: Option<Format>, field: Field) {
    let known = parts.iter_mut().find_map(|part| match part {
        Part::Recorded(known, _, fields) if known == path => Some(fields),
        _ => None,
    });
    match known {
        Some(fields) if fields.contains(&field) => {}
        Some(fields) => fields.push(field),
        None => parts.push(Part::Recorded(path.to_owned(), format, vec![field])),
    }
}

/// Gives the number of rows, and what the user should know.
fn write_table(
    parts: &[Part],
    path: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> anyhow::Result<(u64, Vec<String>)> {
    for part in parts {
        if let Part::Recorded(read, ..) = part
            && same_file::is_same_file(read, path).unwrap_or(false)
        {
            anyhow::bail!("it is the recording that is being read");
        }
    }
    let (mut table, mut warnings): (Table, Vec<String>) =
        (Table::create(path, if_exists)?, Vec::new());
    for (done, part) in parts.iter().enumerate() {
        let goes_on = |share: f64| progress.goes_on((done as f64 + share) / parts.len() as f64);
        match part {
            Part::Drawn {
                name,
                line,
                states,
                style,
                span,
            } => {
                let count = line
                    .statistics(span.clone())
                    .map_or(1.0, |figures| figures.count as f64);
                let is_as_sent = (style.scale, style.offset) == (1.0, 0.0);
                let points = line
                    .points(span.clone())
                    .filter(|point| !point.value.is_nan());
                for (_, point) in points
                    .enumerate()
                    .take_while(|(index, _)| goes_on(*index as f64 / count))
                {
                    let value = if is_as_sent {
                        point.exact()
                    } else {
                        style.apply(point.value).into()
                    };
                    table.row(name, Some(point.time), &value)?;
                }
                for (time, state) in states {
                    table.row(
                        name,
                        Some(*time),
                        &state.as_deref().map_or(Value::Null, Value::from),
                    )?;
                }
            }
            Part::Recorded(recording, format, fields) => {
                let mut feed = Feed::open(
                    &Source::Recording(recording.clone()),
                    &Request {
                        format: *format,
                        ..Request::default()
                    },
                )?;
                let mut export = Export::new(fields.clone());
                while goes_on(feed.progress().unwrap_or(0.0))
                    && let Some(messages) = feed.receive(Duration::MAX)?
                {
                    messages
                        .iter()
                        .try_for_each(|message| export.add(message, &mut table))?;
                }
                warnings.extend(feed.take_news().into_iter().chain(export.warnings()));
            }
        }
    }
    anyhow::ensure!(!progress.cancel.is_cancelled(), "cancelled");
    Ok((table.finish()?, warnings))
}
