//! The window's log. Whoever logs only queues a line; a thread of its own writes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use directories::ProjectDirs;
use log::{Level, LevelFilter, Log, Metadata, Record};
use mads_core::Worker;
use mads_core::text::printable;

use crate::rotating_log::RotatingLog;

const QUEUED_LINES: usize = 4096;
const LINE_BYTES: usize = 2048;
const FLUSH_TIME: Duration = Duration::from_secs(2);

/// Where this system keeps logs.
pub fn folder(folders: &ProjectDirs) -> PathBuf {
    #[cfg(target_os = "macos")]
    if let Some(user) = directories::BaseDirs::new() {
        return user
            .home_dir()
            .join("Library/Logs")
            .join(crate::folders::NAME);
    }
    folders
        .state_dir()
        .unwrap_or(folders.data_local_dir())
        .to_owned()
}

/// Dropping it writes what is queued.
pub struct LogFile {
    path: PathBuf,
    queue: Sender<Entry>,
    _writer: Worker,
}

enum Entry {
    Line(String),
    /// The sender is dropped once all before it has been written.
    Flush(Sender<()>),
    End,
}

impl LogFile {
    /// Opens the log in `folder`, and makes it that of the `log` macros.
    pub fn install(folder: &Path) -> anyhow::Result<Self> {
        let (file, logger) = Self::open(folder)?;
        log::set_logger(Box::leak(Box::new(logger))).map_err(anyhow::Error::msg)?;
        log::set_max_level(LevelFilter::Info);
        Ok(file)
    }

    fn open(folder: &Path) -> anyhow::Result<(Self, Logger)> {
        let path = folder.join("mads-studio.log");
        let file = RotatingLog::open(&path)?;
        let (queue, queued) = crossbeam_channel::bounded(QUEUED_LINES);
        let writer = Worker::spawn("log", move |_| write(file, &queued))?;
        let logger = Logger {
            queue: queue.clone(),
            lost: AtomicUsize::new(0),
        };
        Ok((
            Self {
                path,
                queue,
                _writer: writer,
            },
            logger,
        ))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let _ = self.queue.send(Entry::End);
    }
}

fn write(mut file: RotatingLog, queued: &Receiver<Entry>) {
    for entry in queued {
        match entry {
            Entry::Line(line) => file.write(&line),
            Entry::Flush(done) => drop(done),
            Entry::End => return,
        }
    }
}

struct Logger {
    queue: Sender<Entry>,
    /// Lines that found the queue full, since the last one that did not.
    lost: AtomicUsize,
}

impl Log for Logger {
    /// Of the libraries, only warnings and errors are kept.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let target = metadata.target();
        let is_ours = matches!(target, "broker" | "notice") || target.starts_with("mads_");
        metadata.level() <= if is_ours { Level::Info } else { Level::Warn }
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let time = jiff::Timestamp::now();
        let lost = self.lost.swap(0, Ordering::Relaxed);
        let mut line = String::new();
        if lost > 0 {
            line += &format!("{time:.3} WARN  log: {lost} lines came too fast, and were lost\n");
        }
        let text = record.args().to_string().replace('\n', " ");
        let text = printable(&text[..text.floor_char_boundary(LINE_BYTES)]);
        line += &format!(
            "{time:.3} {:5} {}: {text}\n",
            record.level(),
            record.target()
        );
        if self.queue.try_send(Entry::Line(line)).is_err() {
            self.lost.fetch_add(lost + 1, Ordering::Relaxed);
        }
    }

    fn flush(&self) {
        let (done, wait) = crossbeam_channel::bounded(0);
        if self
            .queue
            .send_timeout(Entry::Flush(done), FLUSH_TIME)
            .is_ok()
        {
            let _ = wait.recv_timeout(FLUSH_TIME);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::rotating_log::{FILE_BYTES, OLDER_FILES};

    fn say(logger: &Logger, level: Level, target: &str, text: &str) {
        let mut record = Record::builder();
        logger.log(
            &record
                .level(level)
                .target(target)
                .args(format_args!("{text}"))
                .build(),
        );
    }

    #[test]
    fn it_keeps_our_news_and_the_warnings_of_libraries_a_line_each() {
        let home = tempfile::tempdir().unwrap();
        let (file, logger) = LogFile::open(&home.path().join("Niccolò Rossi")).unwrap();
        say(&logger, Level::Info, "broker", "one\ntwo");
        say(&logger, Level::Info, "winit", "chatter");
        say(&logger, Level::Warn, "winit", "trouble");
        logger.flush();
        let text = fs::read_to_string(file.path()).unwrap();
        let lines: Vec<&str> = text
            .lines()
            .map(|line| line.split_once(' ').unwrap().1)
            .collect();
        assert_eq!(lines, ["INFO  broker: one two", "WARN  winit: trouble"]);
    }

    #[test]
    fn the_files_stay_few_and_small() {
        let folder = tempfile::tempdir().unwrap();
        let (file, logger) = LogFile::open(folder.path()).unwrap();
        for _ in 0..3000 {
            say(&logger, Level::Info, "broker", &"é".repeat(LINE_BYTES));
        }
        drop(file);
        let sizes: Vec<u64> = fs::read_dir(folder.path())
            .unwrap()
            .map(|entry| entry.unwrap().metadata().unwrap().len())
            .collect();
        assert_eq!(sizes.len(), 1 + OLDER_FILES);
        assert!(
            sizes
                .iter()
                .all(|&size| size < (FILE_BYTES + 2 * LINE_BYTES) as u64)
        );
    }

    #[test]
    fn a_stalled_disk_loses_lines_and_says_how_many() {
        let (queue, queued) = crossbeam_channel::bounded(1);
        let logger = Logger {
            queue,
            lost: AtomicUsize::new(0),
        };
        for text in ["kept", "lost", "lost"] {
            say(&logger, Level::Info, "notice", text);
        }
        queued.recv().unwrap();
        say(&logger, Level::Info, "notice", "later");
        assert!(matches!(queued.recv(), Ok(Entry::Line(line)) if line.contains("log: 2 lines")));
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_an_error_that_names_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = LogFile::open(&file.path().join("logs")).err().unwrap();
        assert!(error.to_string().contains("logs"), "{error}");
    }
}
