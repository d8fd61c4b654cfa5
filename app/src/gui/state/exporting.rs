//! Writing plots as tables and pictures.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{ColorImage, Rect};
use mads_core::export::{Export, Table};
use mads_core::file::IfExists;
use mads_core::series::{Field, Line};
use mads_core::source::{Feed, Request, Source};
use mads_core::store::{Detail, SenderLine};
use mads_core::text::counted;
use mads_core::{Progress, Value};

use super::State;
use crate::gui::action::{Action, Extent, Output, Purpose};
use crate::gui::board::{Style, Trace};
use crate::gui::format;
use crate::gui::theme::Tone;

const ALL_TIME: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

/// What is to be written, apart from the store.
enum Part {
    Drawn {
        name: String,
        line: Line,
        states: Vec<(f64, Option<Arc<str>>)>,
        style: Style,
        span: RangeInclusive<f64>,
    },
    Recorded(PathBuf, Vec<Field>),
}

impl State {
    pub(super) fn export(
        &mut self,
        traces: Vec<(Trace, Extent)>,
        path: PathBuf,
        if_exists: IfExists,
    ) {
        let parts: Vec<Part> = self.parts(traces);
        self.tasks.run(
            format!("Exporting to {}", format::file_name(&path)),
            move |progress| {
                Some(match write_table(&parts, &path, if_exists, progress) {
                    _ if progress.cancel.is_cancelled() => Action::Notify(
                        Tone::Info,
                        "The export was cancelled, and left no file.".into(),
                    ),
                    Ok((rows, warnings)) => {
                        let count: String = counted(rows as usize, "row");
                        Action::done(format!("Wrote {count} to {}.", path.display()), &warnings)
                    }
                    Err(error) => {
                        Action::error(format!("Cannot write {}: {error:#}", path.display()))
                    }
                })
            },
        );
    }

    fn parts(&self, traces: Vec<(Trace, Extent)>) -> Vec<Part> {
        let (history, mut parts) = (self.store.snapshot(), Vec::new());
        let Some(session) = &self.session else {
            return parts;
        };
        for (trace, extent) in traces {
            let playback = session
                .source(&trace.source)
                .and_then(|source| source.playback());
            let span: RangeInclusive<f64> = match (extent, playback) {
                (Extent::Span(span), _) => span,
                (Extent::WholeFile, Some(playback)) => {
                    let path: &Path = playback.recording.path();
                    match parts
                        .iter_mut()
                        .find(|part| matches!(part, Part::Recorded(known, _) if known == path))
                    {
                        Some(Part::Recorded(_, fields)) => {
                            fields.extend((!fields.contains(&trace.field)).then_some(trace.field))
                        }
                        _ => parts.push(Part::Recorded(path.to_owned(), vec![trace.field])),
                    }
                    continue;
                }
                _ => ALL_TIME,
            };
            let answer = history.query(&trace.key(), span.clone(), Detail::default());
            for SenderLine {
                sender,
                line,
                curve,
                ..
            } in &answer.lines
            {
                parts.push(Part::Drawn {
                    name: session.series_name(&trace, (answer.lines.len() > 1).then_some(sender)),
                    line: (*line).clone(),
                    states: curve.states(span.clone(), 0.0),
                    style: trace.style.clone(),
                    span: span.clone(),
                });
            }
        }
        parts
    }

    /// Takes that part of the window as it is drawn next, and then asks where to save it.
    pub(super) fn photograph(&mut self, area: Rect) {
        let (post, scale) = (self.jobs.poster(), self.context.pixels_per_point());
        self.context
            .request_screenshot(move |window: Arc<ColorImage>| {
                let whole = Rect::from_min_size(
                    [0.0; 2].into(),
                    window.size.map(|side| side as f32 / scale).into(),
                );
                let area: Rect = area.intersect(whole.shrink(0.01));
                if area.is_positive() {
                    let picture = Output::Picture(Arc::new(window.region(&area, Some(scale))));
                    post(Action::Browse(Purpose::Write("plot.png".into(), picture)));
                }
            });
    }
}

pub(super) fn png(picture: &ColorImage) -> io::Result<Vec<u8>> {
    let opaque: Vec<u8> = picture
        .pixels
        .iter()
        .flat_map(|it| [it.r(), it.g(), it.b()])
        .collect();
    let [width, height] = picture.size.map(|side| side as u32);
    let mut out = io::Cursor::new(Vec::new());
    image::write_buffer_with_format(
        &mut out,
        &opaque,
        width,
        height,
        image::ColorType::Rgb8,
        image::ImageFormat::Png,
    )
    .map_err(io::Error::other)?;
    Ok(out.into_inner())
}

/// Gives the number of rows, and what the user should know.
fn write_table(
    parts: &[Part],
    path: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> anyhow::Result<(u64, Vec<String>)> {
    for part in parts {
        let is_read = matches!(part, Part::Recorded(read, _) if same_file::is_same_file(read, path).unwrap_or(false));
        anyhow::ensure!(!is_read, "it is the recording that is being read");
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
                let count: f64 = line
                    .statistics(span.clone())
                    .map_or(1.0, |figures| figures.count as f64);
                let is_as_sent: bool = (style.scale, style.offset) == (1.0, 0.0);
                let points = line
                    .points(span.clone())
                    .filter(|point| !point.value.is_nan());
                for (_, point) in points
                    .enumerate()
                    .take_while(|(index, _)| goes_on(*index as f64 / count))
                {
                    let value: Value = if is_as_sent {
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
            Part::Recorded(recording, fields) => {
                let mut feed =
                    Feed::open(&Source::Recording(recording.clone()), &Request::default())?;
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
