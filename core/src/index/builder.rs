//! Builds series on disk: first the fields, in one pass over the messages, and then each formula.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::IndexFolder;
use super::folder::{Draft, Fingerprint};
use crate::open_files::OptionalFile;
use crate::series::{
    Archive, ChunkCache, Intake, MAX_MOVED_POINTS, Overflow, Position, SavedSeries, Series,
};
use crate::signal::{Calculator, Decoded, Derivation, SeriesKey};
use crate::topic::Topic;
use crate::wire::Message;

const ROUND_POINTS: usize = 1 << 20;
/// The folder and the disk are looked at whenever the files have grown by this much.
const CHECKED_BYTES: u64 = 4 << 20;

/// The series of some keys over all of one source's messages. One that the folder cannot take is
/// built all the same, but is not kept.
pub struct Index {
    folder: IndexFolder,
    /// The recording and how it is read, if the series are to be kept.
    origin: Option<(PathBuf, String, Fingerprint)>,
    cache: Arc<ChunkCache>,
    /// For the series that are being built. It is freed with the last of them.
    overflow: Arc<Overflow>,
    finished: HashMap<SeriesKey, (Arc<Series>, Arc<Archive>)>,
    /// The fields that are being read, and their files.
    calculator: Calculator,
    files: Vec<(Arc<Archive>, Option<Draft>)>,
    waiting: (Vec<Message>, usize),
    /// The round before, which is added while the next is decoded.
    decoded: Decoded,
    checked_bytes: Option<u64>,
    warnings: Vec<String>,
}

impl Index {
    /// For a live source. Its files go when it does.
    pub fn temporary() -> Self {
        Self {
            folder: IndexFolder::default(),
            origin: None,
            cache: Arc::default(),
            overflow: Arc::default(),
            finished: HashMap::new(),
            calculator: Calculator::default(),
            files: Vec::new(),
            waiting: Default::default(),
            decoded: Decoded::default(),
            checked_bytes: None,
            warnings: Vec::new(),
        }
    }

    /// For a recording. `reading` is all that decides which of its messages are read, and how.
    pub fn of_recording(path: &Path, reading: &str, folder: IndexFolder) -> Self {
        let origin = Fingerprint::of(path, reading)
            .ok()
            .map(|it| (path.to_owned(), reading.to_owned(), it));
        Self {
            folder,
            origin,
            ..Self::temporary()
        }
    }

    /// Opens the series that were built before, and forgets any others. Returns whether some
    /// field is missing, so that every message must be added.
    pub fn begin(&mut self, keys: &[SeriesKey]) -> bool {
        let parts = SeriesKey::parts(keys);
        self.drop_damaged();
        self.finished.retain(|key, _| parts.contains(&key));
        for key in &parts {
            if !self.finished.contains_key(key) {
                self.open(key);
            }
        }
        let missing = parts
            .into_iter()
            .filter(|key| key.as_field().is_some() && !self.finished.contains_key(key));
        (self.calculator, self.waiting, self.checked_bytes) = (
            Calculator::new(missing, usize::MAX),
            Default::default(),
            None,
        );
        self.decoded = Decoded::default();
        self.overflow = Arc::default();
        self.files.clear();
        self.files = self
            .calculator
            .set
            .members
            .iter()
            .map(|_| self.begin_file())
            .collect();
        !self.files.is_empty()
    }

    /// The topics of the missing fields.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.calculator.topics()
    }

    /// Takes the next messages.
    pub fn add(&mut self, mut messages: Vec<Message>) -> io::Result<()> {
        self.waiting.1 += messages.iter().map(Message::footprint).sum::<usize>();
        self.waiting.0.append(&mut messages);
        if self.waiting.1 >= Intake::bytes_for_all_cores() {
            self.read_waiting()
        } else {
            Ok(())
        }
    }

    /// There are no more messages. `warnings` are about the source, and are kept with the series.
    pub fn end_fields(&mut self, warnings: Vec<String>) -> io::Result<()> {
        // The second round adds what the first has decoded.
        self.read_waiting()?;
        self.read_waiting()?;
        for (member, (archive, _)) in self.calculator.set.members.iter_mut().zip(&self.files) {
            store(Arc::make_mut(&mut member.series), archive, 0)?;
        }
        self.warnings = warnings;
        for (member, file) in std::mem::take(&mut self.calculator)
            .set
            .members
            .into_iter()
            .zip(std::mem::take(&mut self.files))
        {
            self.finish(member.key, member.series, file);
        }
        Ok(())
    }

    /// Works out the formulas. `goes_on` is shown each as it grows, with the share that is done.
    pub fn derive(
        &mut self,
        keys: &[SeriesKey],
        mut goes_on: impl FnMut(&SeriesKey, &Series, f64) -> bool,
    ) -> io::Result<()> {
        for key in SeriesKey::parts(keys) {
            let inputs: Option<Vec<Arc<Series>>> =
                key.inputs().map(|it| self.series(it).cloned()).collect();
            let Some(inputs) =
                inputs.filter(|it| !it.is_empty() && !self.finished.contains_key(key))
            else {
                continue;
            };
            let (inputs, file) = (
                Vec::from_iter(inputs.iter().map(Arc::as_ref)),
                self.begin_file(),
            );
            let (mut derivation, mut series, mut is_behind) =
                (Derivation::default(), Series::default(), true);
            self.checked_bytes = None;
            while is_behind {
                is_behind = derivation.advance(key, &inputs, &mut series, ROUND_POINTS);
                self.check_room(std::slice::from_ref(&file.0))?;
                store(&mut series, &file.0, 0)?;
                if is_behind && !goes_on(key, &series, points_of(&series) / points_of(inputs[0])) {
                    return Err(io::ErrorKind::Interrupted.into());
                }
            }
            if self.drop_damaged() {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    "a file of the index was damaged, and has been removed",
                ));
            }
            self.finish(key.clone(), Arc::new(series), file);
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
        damaged
            .iter()
            .filter_map(|(key, _)| self.name_of(key))
            .for_each(|name| self.folder.remove(&name));
        !damaged.is_empty()
    }

    pub(super) fn with_cache(self, cache: Arc<ChunkCache>) -> Self {
        Self { cache, ..self }
    }

    /// Every series, and whether it is complete.
    pub(super) fn all(&self) -> impl Iterator<Item = (&SeriesKey, &Series, bool)> {
        let growing = self
            .calculator
            .set
            .members
            .iter()
            .map(|it| (&it.key, &*it.series, false));
        growing.chain(
            self.finished
                .iter()
                .map(|(key, (series, _))| (key, &**series, true)),
        )
    }

    fn name_of(&self, key: &SeriesKey) -> Option<String> {
        Some(self.origin.as_ref()?.2.name(key.recipe_digest()))
    }

    fn open(&mut self, key: &SeriesKey) -> Option<()> {
        let archive = self.archive_in(Some(self.folder.open(&self.name_of(key)?)?));
        let (saved, warnings): (SavedSeries, Vec<String>) = archive.table().ok()?;
        self.warnings = warnings;
        self.finished.insert(
            key.clone(),
            (Arc::new(Series::restored(saved, &archive)), archive),
        );
        Some(())
    }

    fn begin_file(&self) -> (Arc<Archive>, Option<Draft>) {
        let (file, draft) = self.folder.begin().ok().unzip();
        (self.archive_in(file), draft)
    }

    fn archive_in(&self, file: Option<OptionalFile>) -> Arc<Archive> {
        Archive::new(file, self.overflow.clone(), self.cache.clone())
    }

    /// The last points of each curve stay in memory, where a late one can get among them.
    fn read_waiting(&mut self) -> io::Result<()> {
        let (messages, _) = std::mem::take(&mut self.waiting);
        let archives = Vec::from_iter(self.files.iter().map(|(archive, _)| archive.clone()));
        self.check_room(&archives)?;
        let earlier = std::mem::take(&mut self.decoded);
        self.decoded = self
            .calculator
            .add_overlapped(&messages, earlier, |at, series| {
                store(series, &self.files[at].0, MAX_MOVED_POINTS)
            })?;
        Ok(())
    }

    fn check_room(&mut self, growing: &[Arc<Archive>]) -> io::Result<()> {
        let size = growing.iter().map(|it| it.added_bytes()).sum();
        if self
            .checked_bytes
            .is_none_or(|checked| size >= checked + CHECKED_BYTES)
        {
            self.checked_bytes = Some(size);
            self.folder.make_room(size)?;
            if size > 0 && !self.folder.has_room(CHECKED_BYTES) {
                growing.iter().for_each(|it| it.spare_disk());
            }
        }
        Ok(())
    }

    fn finish(
        &mut self,
        key: SeriesKey,
        series: Arc<Series>,
        (archive, draft): (Arc<Archive>, Option<Draft>),
    ) {
        if let Some(draft) = draft
            && let Some(name) = self.name_of(&key)
            && self.is_recording_unchanged()
            && archive.finish(&(series.saved(), &self.warnings)).is_ok()
        {
            // The folder may have been deleted meanwhile. The file is open, and serves until then.
            let _ = self.folder.keep(draft, &name);
        }
        self.finished.insert(key, (series, archive));
    }

    fn is_recording_unchanged(&self) -> bool {
        self.origin.as_ref().is_some_and(|(path, reading, known)| {
            Fingerprint::of(path, reading).is_ok_and(|it| it == *known)
        })
    }
}

fn store(series: &mut Series, archive: &Arc<Archive>, spare: usize) -> io::Result<()> {
    for (_, curve) in series.curves_mut() {
        let end = curve.line().end();
        let unsettled = curve
            .unsettled_from()
            .filter(|_| spare > 0)
            .map(|time| curve.line().position_after(time.next_down()));
        let place = Position {
            at: end.at.saturating_sub(spare),
            ..end
        };
        curve.store_before(unsettled.map_or(place, |it| it.min(place)), archive)?;
    }
    Ok(())
}

fn points_of(series: &Series) -> f64 {
    series
        .curves()
        .map(|(_, curve)| curve.line().count(&crate::series::ALL_TIME))
        .sum::<usize>() as f64
}
