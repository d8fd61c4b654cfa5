//! Writes a span of a source's messages as a recording of its own.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use mads_core::Progress;
use mads_core::bag::Note;
use mads_core::export::MessageFile;
use mads_core::file::IfExists;
use mads_core::recording::Survey;
use mads_core::source::{Feed, Request, Source};
use mads_core::store::{HeldMessages, History};
use mads_core::text::counted;
use mads_core::wire::Format;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::sources::OpenSource;

enum Origin {
    /// With the notes that are stored beside it.
    File(Arc<Survey>, Option<Format>, Vec<Note>),
    Live {
        /// It answers if a journal has more than is held.
        history: Receiver<History>,
        held: Receiver<HeldMessages>,
        /// The time from which no held message has been lost.
        whole_since: f64,
    },
}

pub fn start(
    source: &OpenSource,
    span: RangeInclusive<f64>,
    mut path: PathBuf,
    mut if_exists: IfExists,
    in_use: Vec<PathBuf>,
    effects: &mut Effects,
) {
    if !MessageFile::is_meant(&path) {
        path.as_mut_os_string().push(".bag");
        if_exists = IfExists::Refuse;
    }
    let origin = match (
        source.playback(),
        effects.store.snapshot().source(&source.id),
    ) {
        (Some(playback), _) => Origin::File(
            playback.recording.clone(),
            source.format,
            playback.notes.clone(),
        ),
        (None, history) => {
            let skipped = history
                .into_iter()
                .flat_map(|it| it.gaps())
                .filter(|gap| gap.start() <= span.end())
                .map(|gap| *gap.end());
            Origin::Live {
                history: effects.store.history(source.id.clone(), None),
                held: effects.store.held(source.id.clone()),
                whole_since: skipped
                    .chain(history.and_then(|it| it.whole_since()))
                    .fold(f64::NEG_INFINITY, f64::max),
            }
        }
    };
    effects.spawn_shown(
        format!("Writing {}", format::file_name(&path)),
        move |outbox, progress| match super::check_unused(&path, &in_use)
            .and_then(|()| write(origin, &span, &path, if_exists, progress))
        {
            Ok((count, warnings)) => outbox.done(
                format!(
                    "Wrote {} to {}.",
                    counted(count as usize, "message"),
                    path.display()
                ),
                &warnings,
            ),
            Err(_) if progress.cancel.is_cancelled() => {
                outbox.notify(Tone::Info, "That was cancelled, and left no file.")
            }
            Err(error) => outbox.notify(Tone::Error, format!("Nothing was written: {error:#}.")),
        },
    );
}

/// Gives the number of messages, and what the file lacks.
fn write(
    origin: Origin,
    span: &RangeInclusive<f64>,
    path: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> anyhow::Result<(u64, Vec<String>)> {
    let mut file = MessageFile::create(path, if_exists, &[], false)?;
    let mut warnings = Vec::new();
    let mut notes = Vec::new();
    let mut add = |mut messages: Vec<mads_core::wire::Message>| {
        messages.retain(|it| span.contains(&it.received_at()));
        messages
            .chunks(256)
            .try_for_each(|few| file.write(few).map(drop))
    };
    match origin {
        Origin::Live { history, .. } if let Ok(history) = history.recv() => {
            warnings = history.read_earlier(span, &progress.cancel, |messages, share| {
                progress.goes_on(share);
                add(messages).map_err(std::io::Error::other)
            })?;
            add(history.latest)?;
        }
        Origin::Live {
            held, whole_since, ..
        } => {
            add(held.recv()?.messages)?;
            warnings.extend(
                (whole_since > *span.start()).then(|| {
                    "It lacks messages that were skipped, or are no longer held.".to_owned()
                }),
            );
        }
        Origin::File(recording, format, beside) => {
            let request = Request {
                span: span.clone().into(),
                shortcut: Some(recording.shortcut_to(span.clone().into())),
                format,
                ..Request::default()
            };
            let mut feed = Feed::open(&Source::Recording(recording.location().clone()), &request)?;
            while let Some(messages) = feed.receive(Duration::from_millis(100))? {
                add(messages)?;
                anyhow::ensure!(
                    progress.goes_on(feed.progress().unwrap_or(0.0)),
                    "cancelled"
                );
            }
            warnings.extend(feed.take_news());
            notes.extend(beside.into_iter().filter(|it| span.contains(&it.time)));
        }
    }
    warnings.extend(file.admission().warnings());
    if file.count() == 0 {
        anyhow::ensure!(!warnings.is_empty(), "no message arrived in that time");
        let causes = warnings.join(" ");
        anyhow::bail!(
            "no message of that time is left. {}",
            causes.trim_end_matches('.')
        );
    }
    let count = file.finish()?;
    if !notes.is_empty() {
        Note::change_beside(path, |stored| stored.clone_from(&notes))?;
    }
    Ok((count, warnings))
}
