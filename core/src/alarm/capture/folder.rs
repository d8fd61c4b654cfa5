//! The folder of the alarms' recordings: their names, and the room that they may take.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::bag::{BagError, Writer};
use crate::simulation::file_stem;
use crate::{file, text};

/// The folder is looked through no more often than this, to notice what somebody has removed.
const MEASURE_PERIOD: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub capture_bytes: u64,
    pub folder_bytes: u64,
    pub captures: u64,
}

/// Why nothing more is recorded.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error("it has reached the limit of {} GiB. The next raising begins another", .0 >> 30)]
    CaptureFull(u64),
    #[error(
        "the alarms' recordings in {} have reached the limit of {limit}. Move or delete some",
        folder.display()
    )]
    FolderFull { folder: PathBuf, limit: String },
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error(transparent)]
    Bag(#[from] BagError),
}

pub(super) struct Folder {
    path: PathBuf,
    pub limits: Limits,
    /// Of the recordings in it, but for the one that may still grow.
    bytes: u64,
    count: u64,
    measured_at: Option<Instant>,
    /// The bytes that last found no room. With less room than that, a new file would stay empty.
    refused: u64,
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            path,
            limits: Limits {
                capture_bytes: 1 << 30,
                folder_bytes: 10 << 30,
                captures: 20_000,
            },
            bytes: 0,
            count: 0,
            measured_at: None,
            refused: 0,
        }
    }

    /// Begins a recording that is named after an alarm and a time.
    pub(super) fn create(&mut self, alarm: &str, time: f64) -> Result<Writer, Stop> {
        file::create_private_folder(&self.path).map_err(|cause| BagError::Create {
            path: self.path.clone(),
            cause,
        })?;
        self.measure(None);
        if self.count >= self.limits.captures {
            return Err(self.full(format!("{} files", text::count(self.limits.captures))));
        }
        self.check_room(0, self.refused)?;
        let instant = jiff::Timestamp::from_second(time as i64)
            .unwrap_or_default()
            .to_zoned(jiff::tz::TimeZone::system());
        let stem = format!("{}-{}", file_stem(alarm), instant.strftime("%Y%m%d-%H%M%S"));
        Ok(Writer::create_in(&self.path, &stem)?)
    }

    /// Fails unless the open recording may grow by that many bytes.
    pub(super) fn allow(&mut self, open: &Writer, growth: u64) -> Result<(), Stop> {
        let size = open.finished_bytes() + growth;
        if size > self.limits.capture_bytes {
            return Err(Stop::CaptureFull(self.limits.capture_bytes));
        }
        if self.bytes + size > self.limits.folder_bytes {
            self.measure(Some(open.path()));
        }
        let room = self.check_room(open.bytes(), size - open.bytes());
        self.refused = if room.is_ok() { 0 } else { size - open.bytes() };
        room
    }

    /// Counts a recording that grows no more.
    pub(super) fn add(&mut self, closed: &Writer) {
        self.bytes += closed.finished_bytes();
        self.count += 1;
    }

    fn check_room(&self, written: u64, unwritten: u64) -> Result<(), Stop> {
        if self.bytes + written + unwritten >= self.limits.folder_bytes {
            return Err(self.full(format!("{} GiB", self.limits.folder_bytes >> 30)));
        }
        Ok(file::check_room(&self.path, unwritten)?)
    }

    fn full(&self, limit: String) -> Stop {
        Stop::FolderFull {
            folder: self.path.clone(),
            limit,
        }
    }

    fn measure(&mut self, open: Option<&Path>) {
        if self
            .measured_at
            .is_some_and(|at| at.elapsed() < MEASURE_PERIOD)
        {
            return;
        }
        self.bytes = 0;
        self.count = 0;
        for entry in self.path.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(is_capture)
                && open != Some(&entry.path())
                && let Ok(about) = entry.metadata()
            {
                self.bytes += about.len();
                self.count += 1;
            }
        }
        self.measured_at = Some(Instant::now());
    }
}

/// Whether it is named as `ALARM-DATE-TIME.bag`. The folder may be one with the user's other bags.
fn is_capture(name: &str) -> bool {
    let has_digits = |word: &str, count| word.len() == count && word.parse::<u32>().is_ok();
    name.strip_suffix(".bag").is_some_and(|stem| {
        let words = Vec::from_iter(stem.split('-'));
        words
            .array_windows()
            .any(|[date, time]| has_digits(date, 8) && has_digits(time, 6))
    })
}
