//! The files of the indexes: their names, their limit, and which recording each is of.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use sha2::{Digest as _, Sha256};
use tempfile::TempPath;

use crate::open_files::OptionalFile;
use crate::recording::{Location, RecordingError, Survey};
use crate::series::Archive;
use crate::{Progress, file};

/// It is part of each file's name. Any change to the format, or to what a series has, raises it.
const VERSION: u32 = 7;
/// The most that the folder holds. The files that were used longest ago go first.
pub const MAX_INDEX_BYTES: u64 = 20 << 30;
const FINISHED: &str = "index";
const UNFINISHED: &str = "part";

/// Where indexes are kept. The default keeps none.
#[derive(Clone, Debug, Default)]
pub struct IndexFolder {
    path: Option<PathBuf>,
    pub(super) limit: Option<u64>,
}

/// A recording as it is now. Any change to it gives another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fingerprint(u128);

/// An index file that is being written. It is locked, and dropping it removes it.
pub(super) struct Draft(TempPath);

impl IndexFolder {
    /// In that folder, which is made when it is needed.
    pub fn at(path: PathBuf) -> Self {
        Self {
            path: Some(path),
            limit: None,
        }
    }

    /// Surveys a recording, unless that has been done before.
    pub fn survey(
        &self,
        location: impl Into<Location>,
        progress: &Progress,
    ) -> Result<Survey, RecordingError> {
        let location = location.into();
        let name = || Some(Fingerprint::of(&location, "survey")?.name(0));
        let before = name();
        let archive_in = |file| Archive::new(Some(file), Default::default(), Default::default());
        let known = before
            .as_ref()
            .and_then(|name| archive_in(self.open(name)?).table().ok());
        if let Some(findings) = known {
            return Ok(Survey::restored(location, findings));
        }
        let survey = Survey::of(location.clone(), progress)?;
        let is_whole = !progress.cancel.is_cancelled() && before == name();
        if is_whole && let Some((findings, name)) = survey.saved().zip(before) {
            // Without it, the recording is only surveyed again.
            let _ = self.begin().and_then(|(file, draft)| {
                archive_in(file).finish(findings)?;
                self.keep(draft, &name)
            });
        }
        Ok(survey)
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit.unwrap_or(MAX_INDEX_BYTES)
    }

    pub(super) fn open(&self, name: &str) -> Option<OptionalFile> {
        let path = self.path.as_ref()?.join(name);
        let file = File::options().read(true).write(true).open(path);
        let file = file.and_then(OptionalFile::new).ok()?;
        // The date says when it was last used.
        let _ = file.0.set_modified(SystemTime::now());
        Some(file)
    }

    pub(super) fn remove(&self, name: &str) {
        let _ = self
            .path
            .as_ref()
            .map(|folder| fs::remove_file(folder.join(name)));
    }

    /// Fails if the folder cannot take another file, or the program cannot hold one open.
    pub(super) fn begin(&self) -> io::Result<(OptionalFile, Draft)> {
        let folder = self.path.as_ref().ok_or(io::ErrorKind::NotFound)?;
        // An index holds the recording's values.
        file::create_private_folder(folder)?;
        file::check_room(folder, 0)?;
        let (file, path) = tempfile::Builder::new()
            .suffix(&format!(".{UNFINISHED}"))
            .tempfile_in(folder)?
            .into_parts();
        file.try_lock()?;
        Ok((OptionalFile::new(file)?, Draft(path)))
    }

    pub(super) fn keep(&self, draft: Draft, name: &str) -> io::Result<()> {
        let path = draft.0.with_file_name(name);
        draft.0.persist(path)?;
        self.tidy(0);
        Ok(())
    }

    /// Makes room within the limit for the unfinished series, which have that size.
    pub(super) fn make_room(&self, unfinished: u64) -> io::Result<()> {
        if unfinished > self.limit() {
            return Err(io::Error::other(format!(
                "it would pass the limit of {} GiB",
                self.limit() >> 30
            )));
        }
        self.tidy(unfinished);
        Ok(())
    }

    /// Whether its disk can take that much more.
    pub(super) fn has_room(&self, bytes: u64) -> bool {
        let folder = self.path.as_ref();
        folder.is_some_and(|it| file::check_room(it, bytes).is_ok())
    }

    /// Removes what killed programs have left, and the oldest files past the limit.
    fn tidy(&self, unfinished: u64) {
        let mut finished: Vec<(SystemTime, u64, PathBuf)> = Vec::new();
        for entry in self.path.iter().flat_map(fs::read_dir).flatten().flatten() {
            let (path, Ok(about)) = (entry.path(), entry.metadata()) else {
                continue;
            };
            match path.extension().and_then(|it| it.to_str()) {
                Some(FINISHED) => {
                    finished.extend(about.modified().ok().map(|at| (at, about.len(), path)))
                }
                // A new file is empty, and is not locked yet.
                Some(UNFINISHED)
                    if (about.len() > 0
                        || about
                            .modified()
                            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age.as_secs() > 60)))
                        && File::open(&path).is_ok_and(|it| it.try_lock().is_ok()) =>
                {
                    drop(fs::remove_file(path))
                }
                _ => {}
            }
        }
        finished.sort();
        let mut total = unfinished;
        for (_, size, path) in finished.into_iter().rev() {
            total += size;
            if total > self.limit() {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Fingerprint {
    /// `reading` is all else that decides which messages are read, and how.
    pub(super) fn of(location: &Location, reading: &str) -> Option<Self> {
        Some(Self::of_version(&location.open().version()?, reading))
    }

    pub(super) fn of_version(version: &str, reading: &str) -> Self {
        // Times that name no zone are local.
        let zone = jiff::tz::TimeZone::system();
        let offsets = [0, 1_719_792_000, 1_735_689_600]
            .map(|it| zone.to_offset(jiff::Timestamp::constant(it, 0)));
        let facts = (VERSION, reading, zone.iana_name(), offsets, version);
        let digest = Sha256::digest(format!("{facts:?}"));
        Self(u128::from_le_bytes(std::array::from_fn(|at| digest[at])))
    }

    pub(super) fn name(self, series: u128) -> String {
        format!("{:032x}-{series:032x}.{FINISHED}", self.0)
    }
}
