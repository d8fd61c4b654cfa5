//! Writes all the results of a run as one table.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;
use crossbeam_channel::Receiver;
use mads_core::Progress;
use mads_core::export::{ResultExport, ResultTable};
use mads_core::file::IfExists;
use mads_core::recording::Location;
use mads_core::source::{Feed, Request, Source};
use mads_core::store::HeldMessages;
use mads_core::text::counted;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::sources::OpenRun;

enum Messages {
    Held(Receiver<HeldMessages>),
    Recorded(Location),
}

pub fn start(run: OpenRun<'_>, path: PathBuf, if_exists: IfExists, effects: &mut Effects) {
    let messages = match run.source.playback() {
        Some(playback) => Messages::Recorded(playback.recording.location().clone()),
        None => Messages::Held(effects.store.held(run.source.id.clone())),
    };
    let export = ResultExport::new(Some(run.run.name().to_owned()));
    effects.spawn_shown(
        format!("Exporting to {}", format::file_name(&path)),
        move |outbox, progress| match write(export, messages, &path, if_exists, progress) {
            Ok((rows, warnings)) => outbox.done(
                format!(
                    "Wrote {} to {}.",
                    counted(rows as usize, "row"),
                    path.display()
                ),
                &warnings,
            ),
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

/// Gives the number of rows, and what the user should know.
fn write(
    mut export: ResultExport,
    messages: Messages,
    path: &Path,
    if_exists: IfExists,
    progress: &Progress,
) -> anyhow::Result<(u64, Vec<String>)> {
    let mut table = ResultTable::create(path, if_exists)?;
    let mut warnings = match messages {
        Messages::Held(answer) => {
            let HeldMessages { messages, missing } =
                answer.recv().context("the run has been closed")?;
            let goes_on =
                |(done, _): &(usize, _)| progress.goes_on(*done as f64 / messages.len() as f64);
            for (_, message) in messages.iter().enumerate().take_while(goes_on) {
                export.add(message, &mut table)?;
            }
            let lack = format!(
                "It lacks {} that were no longer in memory.",
                counted(missing as usize, "message")
            );
            Vec::from_iter((missing > 0).then_some(lack))
        }
        Messages::Recorded(recording) => {
            let is_output = |file: &PathBuf| same_file::is_same_file(file, path).unwrap_or(false);
            anyhow::ensure!(
                !recording.files().iter().any(is_output),
                "it is the recording that is being read"
            );
            let mut feed = Feed::open(&Source::Recording(recording), &Request::default())?;
            while progress.goes_on(feed.progress().unwrap_or(0.0))
                && let Some(messages) = feed.receive(Duration::MAX)?
            {
                messages
                    .iter()
                    .try_for_each(|it| export.add(it, &mut table))?;
            }
            feed.take_news()
        }
    };
    anyhow::ensure!(!progress.cancel.is_cancelled(), "cancelled");
    warnings.extend(export.finish(&mut table)?);
    Ok((table.finish()?, warnings))
}
