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
use crate::units;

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

/// The messages of a span, ready for a job to write.
pub struct Cut {
    origin: Origin,
    span: RangeInclusive<f64>,
    /// When the window began to listen, or began again, if that was within the span.
    deaf_until: Option<f64>,
}

pub struct Written {
    count: u64,
    /// No message of the span has been lost before it could be written.
    pub is_whole: bool,
    /// What the file lacks.
    warnings: Vec<String>,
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
    let cut = Cut::of(source, span, effects);
    effects.spawn_shown(
        format!("Writing {}", format::file_name(&path)),
        move |outbox, progress| match super::check_unused(&path, &in_use)
            .and_then(|()| cut.write(&path, if_exists, progress))
        {
            Ok(Written {
                count, warnings, ..
            }) => outbox.done(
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

impl Cut {
    pub fn of(source: &OpenSource, span: RangeInclusive<f64>, effects: &Effects) -> Self {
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
        let since = source.listening_since;
        let is_late = span.start().is_finite() && span.contains(&since);
        Self {
            origin,
            span,
            deaf_until: is_late.then_some(since),
        }
    }

    pub fn write(
        self,
        path: &Path,
        if_exists: IfExists,
        progress: &Progress,
    ) -> anyhow::Result<Written> {
        let Self {
            origin,
            span,
            deaf_until,
        } = self;
        let mut is_whole = true;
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
                warnings = history.read_earlier(&span, &progress.cancel, |messages, share| {
                    progress.goes_on(share);
                    add(messages).map_err(std::io::Error::other)
                })?;
                is_whole = warnings.is_empty();
                add(history.latest)?;
            }
            Origin::Live {
                held, whole_since, ..
            } => {
                add(held.recv()?.messages)?;
                if let Some(time) = deaf_until {
                    let time = units::local_time(time, "%H:%M:%S");
                    warnings.push(format!(
                        "It lacks what came while this window was not connected, until {time}."
                    ));
                }
                is_whole = whole_since <= *span.start() && deaf_until.is_none();
                if whole_since > *span.start() {
                    warnings
                        .push("It lacks messages that were skipped, or are no longer held.".into());
                }
            }
            Origin::File(recording, format, beside) => {
                let request = Request {
                    span: span.clone().into(),
                    shortcut: Some(recording.shortcut_to(span.clone().into())),
                    format,
                    ..Request::default()
                };
                let mut feed =
                    Feed::open(&Source::Recording(recording.location().clone()), &request)?;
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
        Ok(Written {
            count,
            is_whole,
            warnings,
        })
    }
}
