//! Builds series on disk: the evaluator's sink for a whole source, in one pass over its messages.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use super::IndexFolder;
use super::folder::{Draft, Fingerprint};
use crate::open_files::OptionalFile;
use crate::recording::Location;
use crate::series::{
    Archive, ArrivalClock, ChunkCache, Field, MAX_MOVED_POINTS, Overflow, SavedSeries, Series,
};
use crate::signal::{Columns, Evaluator, Outputs, ParallelDecoder, SeriesKey, SourceId};
use crate::topic::Topic;
use crate::wire::Message;

/// The folder and the disk are looked at whenever the files have grown by this much.
const CHECKED_BYTES: u64 = 4 << 20;

/// The series of some keys over all of one source's messages. One that the folder cannot take is
/// built all the same, but is not kept.
pub struct Index {
    folder: IndexFolder,
    /// There is one if the series are to be kept.
    fingerprint: Option<Fingerprint>,
    /// The recording and how it is read, if it could change meanwhile.
    origin: Option<(Location, String)>,
    cache: Arc<ChunkCache>,
    /// For the series that are being built. It is freed with the last of them.
    overflow: Arc<Overflow>,
    finished: HashMap<SeriesKey, (Arc<Series>, Arc<Archive>)>,
    /// Their files are not opened again, even if they could not be removed.
    damaged: HashSet<SeriesKey>,
    pass: Pass,
    checked_bytes: Option<u64>,
    warnings: Vec<String>,
}

/// One reading of the messages.
#[derive(Default)]
struct Pass {
    source: SourceId,
    decoding: ParallelDecoder,
    evaluator: Evaluator,
    growing: Vec<Growing>,
}

struct Growing {
    key: SeriesKey,
    series: Arc<Series>,
    archive: Arc<Archive>,
    draft: Option<Draft>,
}

impl Index {
    /// For a live source. Its files go when it does.
    pub fn temporary() -> Self {
        Self {
            folder: IndexFolder::default(),
            fingerprint: None,
            origin: None,
            cache: Arc::default(),
            overflow: Arc::default(),
            finished: HashMap::new(),
            damaged: HashSet::new(),
            pass: Pass::default(),
            checked_bytes: None,
            warnings: Vec::new(),
        }
    }

    /// The same, with its files in that folder.
    pub(crate) fn temporary_in(folder: IndexFolder) -> Self {
        Self {
            folder,
            ..Self::temporary()
        }
    }

    /// For a recording. `reading` is all that decides which of its messages are read, and how.
    pub fn of_recording(location: impl Into<Location>, reading: &str, folder: IndexFolder) -> Self {
        let location = location.into();
        Self {
            folder,
            fingerprint: Fingerprint::of(&location, reading),
            origin: Some((location, reading.to_owned())),
            ..Self::temporary()
        }
    }

    /// For messages that never change while they have that version.
    pub(crate) fn of_version(version: &str, reading: &str, folder: IndexFolder) -> Self {
        Self {
            folder,
            fingerprint: Some(Fingerprint::of_version(version, reading)),
            ..Self::temporary()
        }
    }

    /// Opens the series that were built before, and forgets any others. Returns whether some is
    /// missing, so that every message must be added. All must be of one source.
    pub fn begin(&mut self, keys: &[SeriesKey]) -> bool {
        self.drop_damaged();
        self.finished.retain(|key, _| keys.contains(key));
        self.pass = Pass::default();
        self.overflow = Arc::default();
        self.checked_bytes = None;
        let mut missing: Vec<&SeriesKey> = Vec::new();
        let mut seen = HashSet::new();
        for key in keys.iter().filter(|key| seen.insert(*key)) {
            if !self.finished.contains_key(key) && self.open(key).is_none() {
                missing.push(key);
            }
        }
        let Some(first) = missing.first() else {
            return false;
        };
        self.pass = Pass {
            source: first.first_field().0.clone(),
            decoding: ParallelDecoder::new(missing.iter().copied()),
            evaluator: Evaluator::new(missing.iter().copied()),
            growing: missing.iter().map(|key| self.begin_series(key)).collect(),
        };
        true
    }

    /// The topics of the missing series.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.pass.decoding.decoder.topics()
    }

    /// The fields that those are made from.
    pub fn fields(&self) -> Vec<Field> {
        self.pass.decoding.decoder.fields()
    }

    /// Takes the next messages.
    pub fn add(&mut self, messages: Vec<Message>) -> io::Result<()> {
        self.pass.decoding.add(messages);
        while let Some(decoded) = self.pass.decoding.next_due() {
            self.check_room()?;
            self.pass.evaluate(&decoded.columns)?;
        }
        Ok(())
    }

    /// There are no more messages. `warnings` are about the source, and are kept with the series.
    pub fn end(&mut self, warnings: Vec<String>) -> io::Result<()> {
        self.check_room()?;
        self.pass.finish()?;
        self.warnings = warnings;
        let is_unchanged = self.is_recording_unchanged();
        for growing in std::mem::take(&mut self.pass).growing {
            self.finish(growing, is_unchanged);
        }
        Ok(())
    }

    /// A series that is complete.
    pub fn series(&self, key: &SeriesKey) -> Option<&Arc<Series>> {
        Some(&self.finished.get(key)?.0)
    }

    /// What was wrong with the source when it was read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Removes each series that could not be read back, and returns whether there was any.
    pub fn drop_damaged(&mut self) -> bool {
        let damaged = Vec::from_iter(
            self.finished
                .extract_if(|_, (_, archive)| archive.is_damaged()),
        );
        for (key, _) in &damaged {
            self.damaged.insert(key.clone());
            if let Some(name) = self.name_of(key) {
                self.folder.remove(&name);
            }
        }
        !damaged.is_empty()
    }

    /// The clock of the messages that follow has been set by so much before them.
    pub(crate) fn correct_clock(&mut self, correction: f64) {
        self.pass.decoding.decoder.clock = ArrivalClock::corrected_by(correction);
    }

    /// Begins the series anew. The evaluator still knows each sender's pace, clock and last value.
    pub(crate) fn forget_points(&mut self) -> io::Result<()> {
        self.pass.catch_up()?;
        self.pass.evaluator.flush(&mut |_| {});
        self.pass.evaluator.restart_filters();
        for growing in &mut self.pass.growing {
            growing.series = Arc::default();
        }
        Ok(())
    }

    /// No message has come until that time, where filters and integrals begin anew.
    pub(crate) fn restart_filters_at(&mut self, time: f64) -> io::Result<()> {
        self.pass.catch_up()?;
        let silence = self.pass.decoding.decoder.silence_until(time);
        self.pass.evaluate(&silence)?;
        self.pass.evaluator.restart_filters();
        Ok(())
    }

    /// Ends the series here, and gives the evaluator for messages whose clock has that correction.
    /// There is none if the clock was set back among those so far.
    pub(crate) fn hand_over(
        &mut self,
        correction: f64,
        warnings: Vec<String>,
    ) -> io::Result<Option<Evaluator>> {
        self.warnings = warnings;
        self.pass.catch_up()?;
        if self.pass.decoding.decoder.clock.look_at(0.0).correction != correction {
            return self.pass.finish().map(|()| None);
        }
        for growing in &mut self.pass.growing {
            for (_, line) in Arc::make_mut(&mut growing.series).lines_mut() {
                line.store(0, &growing.archive)?;
            }
        }
        Ok(Some(std::mem::take(&mut self.pass.evaluator)))
    }

    pub(crate) fn with_cache(self, cache: Arc<ChunkCache>) -> Self {
        Self { cache, ..self }
    }

    /// Every series, and whether it is complete.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&SeriesKey, &Series, bool)> {
        let growing = self
            .pass
            .growing
            .iter()
            .map(|it| (&it.key, &*it.series, false));
        growing.chain(
            self.finished
                .iter()
                .map(|(key, (series, _))| (key, &**series, true)),
        )
    }

    fn name_of(&self, key: &SeriesKey) -> Option<String> {
        Some(self.fingerprint?.name(key.recipe_digest()))
    }

    fn open(&mut self, key: &SeriesKey) -> Option<()> {
        if self.damaged.contains(key) {
            return None;
        }
        let archive = self.archive_in(Some(self.folder.open(&self.name_of(key)?)?));
        let (saved, warnings): (SavedSeries, Vec<String>) = archive.table().ok()?;
        self.warnings = warnings;
        self.finished.insert(
            key.clone(),
            (Arc::new(Series::restored(saved, &archive)), archive),
        );
        Some(())
    }

    fn begin_series(&self, key: &SeriesKey) -> Growing {
        let (file, draft) = self.folder.begin().ok().unzip();
        Growing {
            key: key.clone(),
            series: Arc::default(),
            archive: self.archive_in(file),
            draft,
        }
    }

    fn archive_in(&self, file: Option<OptionalFile>) -> Arc<Archive> {
        Archive::new(file, self.overflow.clone(), self.cache.clone())
    }

    fn check_room(&mut self) -> io::Result<()> {
        let growing = &self.pass.growing;
        let size = growing.iter().map(|it| it.archive.added_bytes()).sum();
        if self
            .checked_bytes
            .is_none_or(|checked| size >= checked + CHECKED_BYTES)
        {
            self.checked_bytes = Some(size);
            self.folder.make_room(size)?;
            if size > 0 && !self.folder.has_room(CHECKED_BYTES) {
                growing.iter().for_each(|it| it.archive.spare_disk());
            }
        }
        Ok(())
    }

    fn finish(&mut self, growing: Growing, is_recording_unchanged: bool) {
        let Growing {
            key,
            series,
            archive,
            draft,
        } = growing;
        if let Some(draft) = draft
            && let Some(name) = self.name_of(&key)
            && is_recording_unchanged
            && archive.finish(&(series.saved(), &self.warnings)).is_ok()
        {
            // The folder may have been deleted meanwhile. The file is open, and serves until then.
            let _ = self.folder.keep(draft, &name);
        }
        self.finished.insert(key, (series, archive));
    }

    fn is_recording_unchanged(&self) -> bool {
        let origin = self.origin.as_ref();
        origin.is_none_or(|(location, reading)| {
            Fingerprint::of(location, reading) == self.fingerprint
        })
    }
}

impl Pass {
    fn evaluate(&mut self, columns: &Columns) -> io::Result<()> {
        let mut stored = Ok(());
        let mut sink = |outputs: Outputs<'_>| store(&mut self.growing, outputs, &mut stored);
        self.evaluator.add(&self.source, columns, &mut sink);
        stored
    }

    fn catch_up(&mut self) -> io::Result<()> {
        while let Some(decoded) = self.decoding.next() {
            self.evaluate(&decoded.columns)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.catch_up()?;
        let mut stored = Ok(());
        let mut sink = |outputs: Outputs<'_>| store(&mut self.growing, outputs, &mut stored);
        self.evaluator.finish(&mut sink);
        stored
    }
}

/// The last points of each line stay in memory until the end, so that a late one can get among
/// them. `stored` keeps the first failure.
fn store(all: &mut [Growing], outputs: Outputs<'_>, stored: &mut io::Result<()>) {
    let spare = if outputs.has_ended {
        0
    } else {
        MAX_MOVED_POINTS
    };
    for Growing {
        key,
        series,
        archive,
        ..
    } in all
    {
        if stored.is_ok() && (outputs.add_to(series, key) || outputs.has_ended) {
            let mut lines = Arc::make_mut(series).lines_mut();
            *stored = lines.try_for_each(|(_, line)| line.store(spare, archive));
        }
    }
}
