//! The thread that keeps a journal, and gets it going again after any failure.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;

use super::intake::{Arrival, Input, Inputs};
use super::store::Store;
use super::{Burst, Catalog, Gap, GapCause, Intake, JournalStatus};
use crate::{Cancel, Worker, file};

/// With the engine's delay, this is what a kill can lose.
const FLUSH_SECONDS: f64 = 0.5;
/// How often the folder and the disk are looked at while nothing is being stored.
const RETRY_SECONDS: f64 = 5.0;
/// With this much waiting, blocks are compressed less.
const HURRY_BYTES: usize = 8 << 20;
/// A clock that moves on by this much more than the uptime has been set.
const STEP_SECONDS: f64 = 2.0;

/// It stores what its intake is sent. Dropping it stores what still waits.
#[derive(Debug)]
pub(crate) struct Keeper {
    pub intake: Intake,
    pub handle: JournalHandle,
    worker: Worker,
}

/// For those who read a journal while it is kept.
#[derive(Clone, Debug)]
pub(crate) struct JournalHandle {
    pub catalog: Arc<Catalog>,
    status: Arc<ArcSwap<JournalStatus>>,
}

struct Work {
    inputs: Inputs,
    catalog: Catalog,
    status: Arc<ArcSwap<JournalStatus>>,
    max_bytes: u64,
    /// There is none after a failure.
    store: Option<Store>,
    /// What the folder was last seen to hold.
    contents: JournalStatus,
    /// Messages are being let go.
    outage: Option<Outage>,
    /// The time of day of the latest arrival or check, and how far that was ahead of the uptime.
    now: f64,
    clock_offset: f64,
    /// The uptime of the next check.
    check_due: f64,
}

struct Outage {
    since: f64,
    cause: GapCause,
    sentence: String,
}

impl Keeper {
    /// Returns at once. Whether the folder can be used shows in the status.
    pub(crate) fn start(folder: &Path, max_bytes: u64) -> io::Result<Self> {
        let (intake, inputs) = Intake::new();
        let catalog = Catalog::new(folder);
        let status = Arc::new(ArcSwap::from_pointee(JournalStatus {
            folder: folder.display().to_string(),
            max_bytes,
            ..JournalStatus::default()
        }));
        let now = crate::now();
        let work = Work {
            inputs,
            catalog: catalog.clone(),
            status: status.clone(),
            max_bytes,
            store: None,
            contents: JournalStatus::default(),
            outage: None,
            now,
            clock_offset: now - crate::uptime(),
            check_due: 0.0,
        };
        Ok(Self {
            intake,
            handle: JournalHandle {
                catalog: catalog.into(),
                status,
            },
            worker: Worker::spawn("journal", |cancel| work.run(&cancel))?,
        })
    }

    pub(crate) fn status(&self) -> Arc<JournalStatus> {
        self.handle.status.load_full()
    }

    pub(crate) fn set_max_bytes(&self, bytes: u64) {
        let _seen_by_has_ended = self.intake.inputs.send(Input::MaxBytes(bytes));
    }

    /// Whether its thread has panicked.
    pub(crate) fn has_ended(&self) -> bool {
        self.worker.has_ended()
    }
}

impl JournalHandle {
    /// It waits until the keeper has looked at the folder.
    pub(crate) fn loaded_status(&self) -> Arc<JournalStatus> {
        self.catalog.wait_until_loaded();
        self.status.load_full()
    }
}

impl Work {
    fn run(mut self, cancel: &Cancel) {
        self.check();
        self.catalog.set_loaded();
        loop {
            let is_busy = self.store.as_ref().is_some_and(Store::needs_thinning);
            let seconds = if is_busy {
                self.attempt(Store::thin);
                self.check_within(FLUSH_SECONDS);
                0.0
            } else {
                (self.check_due - crate::uptime()).max(0.0)
            };
            crossbeam_channel::select_biased! {
                recv(self.inputs.receiver) -> input => match input {
                    Ok(Input::Burst(burst)) => self.take(burst),
                    Ok(Input::MaxBytes(bytes)) => self.set_max_bytes(bytes),
                    Err(_) => break,
                },
                recv(cancel.receiver()) -> _ => break,
                default(Duration::from_secs_f64(seconds)) => {}
            }
            if crate::uptime() >= self.check_due {
                self.check();
            }
        }
        self.now = crate::now();
        self.mark_outage();
        if let Some(store) = self.store.take() {
            let _mended_at_the_next_start = store.finish(self.now);
        }
    }

    fn take(&mut self, burst: Burst) {
        let is_behind = self.inputs.waiting_bytes() >= HURRY_BYTES;
        self.attempt(|store| store.writer.hurry(is_behind));
        let mut start = 0;
        for arrival in &burst.arrivals {
            self.follow_clock(arrival);
            if self.outage.is_none() {
                self.attempt(|store| {
                    store.arrive(arrival.time)?;
                    store.add_wire(&burst.bytes[start..arrival.end])
                });
            }
            start = arrival.end;
        }
        if self.outage.is_none() {
            if let Some(times) = burst.missed {
                self.mark(*times.start(), *times.end(), GapCause::Overload);
            }
            self.check_room();
            self.check_within(FLUSH_SECONDS);
        }
        self.inputs.release(burst.bytes);
    }

    /// The store itself notices a clock that is set back.
    fn follow_clock(&mut self, arrival: &Arrival) {
        let offset = arrival.time - arrival.uptime;
        let step = offset - std::mem::replace(&mut self.clock_offset, offset);
        if step >= STEP_SECONDS {
            self.mark(arrival.time - step, arrival.time, GapCause::ClockSet);
        }
        self.now = arrival.time;
    }

    fn set_max_bytes(&mut self, bytes: u64) {
        self.max_bytes = bytes;
        self.attempt(|store| {
            store.max_bytes = bytes;
            store.close_part()
        });
        self.check_within(0.0);
    }

    fn check_within(&mut self, seconds: f64) {
        self.check_due = self.check_due.min(crate::uptime() + seconds);
    }

    /// Writes what is new, and tries whether an outage is over.
    fn check(&mut self) {
        if self.outage.is_some() && self.inputs.receiver.is_empty() {
            self.now = crate::now();
        }
        if self.store.is_none() {
            self.open();
        }
        self.mark_outage();
        self.check_room();
        self.attempt(Store::flush);
        if self.outage.is_none() && self.inputs.receiver.is_empty() {
            // The engine may still hold the latest arrivals.
            self.attempt(|store| store.note_silence(crate::now() - 2.0 * FLUSH_SECONDS));
        }
        self.post();
        self.check_due = crate::uptime() + RETRY_SECONDS;
    }

    fn open(&mut self) {
        let cause = self.outage.as_ref().map(|it| it.cause);
        let cause = cause.unwrap_or(GapCause::NotRunning);
        match Store::open(self.catalog.clone(), self.max_bytes, self.now, cause) {
            Ok(store) => {
                self.store = Some(store);
                self.outage = None;
            }
            Err(error) => {
                self.begin_outage(&error);
                if !file::is_busy(&error) {
                    self.open_for_reading();
                }
            }
        }
    }

    /// The past can be read even on a disk that is full.
    fn open_for_reading(&mut self) {
        let snapshot = self.catalog.take_snapshot();
        if let Ok(contents) = snapshot.and_then(|()| self.catalog.status()) {
            if !contents.topics.is_empty() {
                self.extend_outage_back_to(contents.written_until);
            }
            self.contents = contents;
        }
    }

    /// The room must do for the open part, and for what is written in its place.
    fn check_room(&mut self) {
        let Some(store) = &self.store else { return };
        match file::check_room(self.catalog.path(), 2 * store.part_bytes()) {
            Ok(()) => self.outage = None,
            Err(error) => self.begin_outage(&error),
        }
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Store) -> io::Result<()>) {
        if let Some(store) = &mut self.store
            && let Err(error) = step(store)
        {
            let written_until = store.written_until();
            self.store = None;
            self.begin_outage(&error);
            self.extend_outage_back_to(written_until);
        }
    }

    fn extend_outage_back_to(&mut self, time: f64) {
        if let Some(outage) = &mut self.outage {
            outage.since = outage.since.min(time);
        }
    }

    fn begin_outage(&mut self, error: &io::Error) {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        let folder = self.catalog.path().display();
        let (cause, sentence) = match error.kind() {
            StorageFull | QuotaExceeded => (
                GapCause::DiskFull,
                format!("The disk of {folder} is nearly full. Make room, or lower journal_mib."),
            ),
            _ if file::is_busy(error) => (
                GapCause::NotRunning,
                format!("Another broker is using {folder}. Give each its own folder with --state."),
            ),
            _ => (
                GapCause::WriteFailed,
                format!("Cannot use {folder}: {error}."),
            ),
        };
        self.outage = Some(Outage {
            since: self.outage.as_ref().map_or(self.now, |it| it.since),
            cause,
            sentence,
        });
    }

    fn gap_of_outage(&self) -> Option<Gap> {
        self.outage.as_ref().map(|outage| Gap {
            since: outage.since.min(self.now),
            until: self.now,
            cause: outage.cause,
        })
    }

    fn mark_outage(&mut self) {
        if let Some(gap) = self.gap_of_outage() {
            self.mark(gap.since, gap.until, gap.cause);
        }
    }

    fn mark(&mut self, since: f64, until: f64, cause: GapCause) {
        if let Some(store) = &mut self.store {
            store.manifest.mark(Gap {
                since,
                until,
                cause,
            });
        }
    }

    fn post(&mut self) {
        if let Some(store) = &self.store {
            self.contents = store.status();
        }
        let mut status = self.contents.clone();
        if self.store.is_none()
            && let Some(gap) = self.gap_of_outage()
        {
            // The manifest may have its beginning.
            status
                .gaps
                .pop_if(|last| last.cause == gap.cause && last.since >= gap.since);
            status.gaps.push(gap);
        }
        status.folder = self.catalog.path().display().to_string();
        status.max_bytes = self.max_bytes;
        status.stopped = self.outage.as_ref().map(|it| it.sentence.clone());
        self.status.store(status.into());
    }
}

/// Readers must not wait for a thread that has panicked.
impl Drop for Work {
    fn drop(&mut self) {
        self.catalog.set_loaded();
    }
}
