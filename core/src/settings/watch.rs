//! Notices when the settings file changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::{Notify, mpsc};

use super::{LoadError, Settings, read_text};
use crate::file::link_target;

/// Network file systems send no events, and a save can keep both size and date, so the contents
/// are compared this often as well.
const POLL_PERIOD: Duration = Duration::from_secs(1);
/// A file that is being written in place may be valid TOML halfway. It counts once it has stayed
/// the same for this long.
const SETTLE_TIME: Duration = Duration::from_millis(50);

/// Sends what the file holds now, and again whenever that changes, until nobody listens.
pub(crate) async fn watch(path: PathBuf, changes: mpsc::Sender<Result<Settings, LoadError>>) {
    let touched: Arc<Notify> = Arc::default();
    let _events = watch_folders(&path, touched.clone());
    let mut sent = None;
    loop {
        let text = read(&path).await;
        if sent.as_ref() != Some(&comparable(&text)) {
            tokio::time::sleep(SETTLE_TIME).await;
            if comparable(&read(&path).await) != comparable(&text) {
                if changes.is_closed() {
                    return;
                }
                continue;
            }
            sent = Some(comparable(&text));
            let settings = text.and_then(|text| Settings::from_file(&path, text));
            if changes.send(settings).await.is_err() {
                return;
            }
        }
        let _ = tokio::time::timeout(POLL_PERIOD, touched.notified()).await;
    }
}

fn comparable(text: &Result<String, LoadError>) -> Result<String, String> {
    text.as_ref().cloned().map_err(LoadError::to_string)
}

/// Reads off the runtime's thread: a stalled disk must not hold up the broker's commands.
async fn read(path: &Path) -> Result<String, LoadError> {
    let owned = path.to_owned();
    let read = tokio::task::spawn_blocking(move || read_text(&owned)).await;
    read.unwrap_or_else(|failure| {
        Err(LoadError::Unreadable {
            path: path.to_owned(),
            cause: failure.into(),
        })
    })
}

/// Watches folders, because a watch on the file itself ends when an editor replaces it. Where
/// that fails, polling is left.
fn watch_folders(path: &Path, touched: Arc<Notify>) -> Option<RecommendedWatcher> {
    let files = [std::path::absolute(path).ok()?, link_target(path).ok()?];
    let watched = files.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_ours = |path: &PathBuf| {
            watched
                .iter()
                .any(|file| file.file_name() == path.file_name())
        };
        // Our own reads are access events, and would wake us for ever.
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_ours)) {
            touched.notify_one();
        }
    })
    .ok()?;
    for folder in files.iter().filter_map(|file| file.parent()) {
        let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    Some(watcher)
}
