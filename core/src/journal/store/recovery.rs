//! Opens a journal's folder, and mends what a kill or a bad disk has left there.

use std::{fs, io};

use super::{STAGED_PREFIX, Store};
use crate::bag::Admission;
use crate::file::{FolderLock, Owner};
use crate::journal::blocks::{BlockReader, BlockWriter};
use crate::journal::catalog::{Catalog, Listing, Names};
use crate::journal::directory::{Amount, Directory};
use crate::journal::draft::Draft;
use crate::journal::manifest::Manifest;
use crate::journal::part::{PartFile, PartName};
use crate::journal::totals::Totals;
use crate::journal::{Gap, GapCause, nanoseconds, seconds};

const LOCK: &str = "journal.lock";

/// A closed part, or what could be saved of a file.
struct Recovered {
    contents: Option<(Directory, Amount)>,
    is_damaged: bool,
}

impl Store {
    /// Messages come from `now` on. What is missing before that is a gap of that cause.
    pub(in crate::journal) fn open(
        catalog: Catalog,
        max_bytes: u64,
        now: f64,
        cause: GapCause,
    ) -> io::Result<Self> {
        let lock = FolderLock::take(catalog.path(), LOCK)?;
        let mut store = Self {
            manifest: Manifest::load(catalog.path(), Owner::Program)?,
            catalog,
            totals: Totals::default(),
            max_bytes,
            closed_bytes: 0,
            writer: BlockWriter::new()?,
            reader: BlockReader::new()?,
            admission: Admission::new(&[]),
            draft: Draft::default(),
            open_part: None,
            number: 1,
            era: 0,
            arrived: 0,
            next_time: 0,
            written_until: 0,
            lock,
        };
        let listing = store.load_parts(now)?;
        let complete_until = store.manifest.complete_until_after(&listing.parts);
        if let Some(since) = complete_until {
            store.manifest.mark(Gap {
                since: since.min(now),
                until: now,
                cause,
            });
        }
        let first = listing.parts.first().map(|it| seconds(it.amount.earliest));
        store.manifest.begins_at.get_or_insert(first.unwrap_or(now));
        store.era = listing.parts.last().map_or(0, |it| it.era);
        store.arrived = nanoseconds(complete_until.unwrap_or(now));
        store.next_time = store.arrived;
        store.arrive(now)?;
        store.written_until = store.next_time;
        store.manifest.save(store.catalog.path(), now)?;
        *store.catalog.lock() = listing;
        store.merge_last_parts()?;
        Ok(store)
    }

    fn load_parts(&mut self, now: f64) -> io::Result<Listing> {
        let names = Names::in_folder(self.catalog.path())?;
        self.remove_leftovers(&names)?;
        let mut listing = Listing {
            id: fastrand::u64(..),
            ..Listing::default()
        };
        // Where the latest damage began, until a sound part shows where it ends.
        let mut damaged_since = None;
        for name in names.current {
            self.number = name.last + 1;
            let recovered = self.recover(name)?;
            let earliest = recovered.contents.as_ref().map(|(_, it)| it.earliest);
            if recovered.is_damaged {
                let before = listing.parts.last().map(|it| it.amount.latest);
                let since = before.map(seconds).or(self.manifest.begins_at);
                damaged_since.get_or_insert(since.or(earliest.map(seconds)));
            } else if let Some(until) = earliest
                && let Some(since) = damaged_since.take()
            {
                self.mark_damage(since, seconds(until));
            }
            if let Some((directory, amount)) = recovered.contents {
                self.totals.add(&directory, name.first);
                listing.push(name.closed(), amount);
            }
        }
        if let Some(since) = damaged_since {
            self.mark_damage(since, now);
        }
        self.closed_bytes = listing.parts.iter().map(|it| it.disk_bytes()).sum();
        Ok(listing)
    }

    fn mark_damage(&mut self, since: Option<f64>, until: f64) {
        self.manifest.mark(Gap {
            since: since.map_or(until, |it| it.min(until)),
            until,
            cause: GapCause::Damaged,
        });
    }

    fn remove_leftovers(&self, names: &Names) -> io::Result<()> {
        for &name in &names.replaced {
            fs::remove_file(self.catalog.path_of(name))?;
        }
        for entry in self.catalog.path().read_dir()? {
            let entry = entry?;
            let name = entry.file_name();
            if name.to_string_lossy().starts_with(STAGED_PREFIX) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// A file with no directory is written again as a closed part.
    fn recover(&mut self, name: PartName) -> io::Result<Recovered> {
        let path = self.catalog.path_of(name);
        let mut file = PartFile::open(&path, &mut self.reader)?;
        if !name.is_open
            && let Some(directory) = file.directory.take()
        {
            let mut amount = directory.amount_of(|_| true);
            amount.stored_bytes = file.length;
            return Ok(Recovered {
                contents: Some((directory, amount)),
                is_damaged: false,
            });
        }
        let blocks = file.all_blocks(&mut self.reader)?;
        drop(file);
        // A kill may cut an open part short, and the gap after it covers that.
        let is_damaged = blocks.has_holes || !name.is_open;
        let draft = Draft::of(blocks.sound, &self.totals);
        let contents = match draft.bytes() {
            0 => None,
            _ => Some(self.write_part(name.closed(), draft, true)?),
        };
        if name.is_open || contents.is_none() {
            fs::remove_file(path)?;
        }
        Ok(Recovered {
            contents,
            is_damaged,
        })
    }
}
