//! The list of a journal's parts, which its writer shares with its readers.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::blocks::{BlockReader, Sorted};
use super::directory::Amount;
use super::part::{PartFile, PartName};
use super::{Gap, GapCause, JournalStatus, seconds, summary};

/// How often a folder is listed again if a broker changes it meanwhile.
const LISTING_ATTEMPTS: usize = 20;

#[derive(Clone, Debug)]
pub(crate) struct Catalog(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    /// A folder, or one part.
    path: PathBuf,
    is_one_part: bool,
    listing: Mutex<Listing>,
    /// Readers wait until the writer has looked at the folder.
    loaded: OnceLock<()>,
}

#[derive(Debug, Default)]
pub(super) struct Listing {
    /// In order of arrival. A file is deleted only after it has left this list.
    pub parts: Vec<PartInfo>,
    /// Tells the positions of this list from those of another.
    pub id: u64,
    /// Nobody keeps the list up to date.
    pub is_snapshot: bool,
    /// Files that have no readable message.
    pub unreadable: Vec<PartName>,
    /// Damage that readers have found, for the writer to mark.
    pub found_damage: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PartInfo {
    pub name: PartName,
    pub era: u32,
    /// `stored_bytes` is the length of the file.
    pub amount: Amount,
}

/// The place of a message in the order of arrival. No two have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    /// It counts the times that the clock was set back.
    pub era: u32,
    pub time: i64,
}

/// The parts in a folder, the oldest first.
#[derive(Default)]
pub(super) struct Names {
    pub current: Vec<PartName>,
    /// Those that another has replaced, and that a kill has left behind.
    pub replaced: Vec<PartName>,
}

impl Catalog {
    /// For a writer, which is to fill it.
    pub(super) fn new(folder: &Path) -> Self {
        Self::at(folder, false)
    }

    /// What a folder or one part has now. It changes nothing there.
    pub(crate) fn snapshot(path: &Path) -> io::Result<Self> {
        let catalog = Self::at(path, !path.is_dir());
        catalog.take_snapshot()?;
        catalog.set_loaded();
        Ok(catalog)
    }

    fn at(path: &Path, is_one_part: bool) -> Self {
        Self(Arc::new(Shared {
            path: path.to_owned(),
            is_one_part,
            listing: Mutex::default(),
            loaded: OnceLock::new(),
        }))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    /// Of a snapshot. One part by itself has no known losses.
    pub(crate) fn status(&self) -> io::Result<JournalStatus> {
        if self.0.is_one_part {
            return Ok(JournalStatus::default());
        }
        summary::of_snapshot(self)
    }

    pub(super) fn path_of(&self, name: PartName) -> PathBuf {
        if self.0.is_one_part {
            self.0.path.clone()
        } else {
            self.0.path.join(name.to_string())
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Listing> {
        self.0.listing.lock()
    }

    pub(super) fn set_loaded(&self) {
        self.0.loaded.get_or_init(|| ());
    }

    pub(super) fn wait_until_loaded(&self) {
        self.0.loaded.wait();
    }

    pub(super) fn take_snapshot(&self) -> io::Result<()> {
        let mut listing = self.list();
        for _ in 1..LISTING_ATTEMPTS {
            match listing {
                Err(error) if error.kind() == io::ErrorKind::NotFound => listing = self.list(),
                _ => break,
            }
        }
        *self.lock() = listing?;
        Ok(())
    }

    fn list(&self) -> io::Result<Listing> {
        let names = if self.0.is_one_part {
            let file_name = self.path().file_name().and_then(|it| it.to_str());
            vec![file_name.and_then(PartName::parse).unwrap_or_default()]
        } else {
            Names::in_folder(self.path())?.current
        };
        let mut reader = BlockReader::new()?;
        let mut listing = Listing {
            is_snapshot: true,
            ..Listing::default()
        };
        for name in names {
            let file = PartFile::open(&self.path_of(name), &mut reader)?;
            if self.0.is_one_part && !file.has_head() {
                return Err(io::Error::other(
                    "it is not a part of a broker's journal. Unpack any other file with `zstd -d`",
                ));
            }
            match amount_in(&file, &mut reader)? {
                Some(amount) => listing.push(name, amount),
                None if name.is_open => {}
                None => listing.unreadable.push(name),
            }
        }
        Ok(listing)
    }
}

/// Of a part with no directory, it finds only the times.
fn amount_in(file: &PartFile, reader: &mut BlockReader) -> io::Result<Option<Amount>> {
    let mut amount = Amount::NONE;
    if let Some(directory) = &file.directory {
        amount = directory.amount_of(|_| true);
    } else if let Some(times) = Sorted::of(file.all_blocks(reader)?.sound, |_| true).times() {
        [amount.earliest, amount.latest] = times;
    } else {
        return Ok(None);
    }
    amount.stored_bytes = file.length;
    Ok(Some(amount))
}

impl Listing {
    /// Adds the next part of a folder.
    pub(super) fn push(&mut self, name: PartName, amount: Amount) {
        let era = self.parts.last().map_or(0, |last| {
            last.era + u32::from(amount.earliest <= last.amount.latest)
        });
        self.parts.push(PartInfo { name, era, amount });
    }
}

impl PartInfo {
    /// That of its last message.
    pub(super) fn end(&self) -> Position {
        Position {
            era: self.era,
            time: self.amount.latest,
        }
    }

    pub(super) fn gap_of_damage(&self) -> Gap {
        Gap {
            since: seconds(self.amount.earliest),
            until: seconds(self.amount.latest),
            cause: GapCause::Damaged,
        }
    }

    /// A file takes whole blocks of the disk.
    pub(super) fn disk_bytes(&self) -> u64 {
        self.amount.stored_bytes.next_multiple_of(4096)
    }
}

impl Names {
    pub(super) fn in_folder(folder: &Path) -> io::Result<Self> {
        let mut all = Vec::new();
        for entry in folder.read_dir()? {
            all.extend(entry?.file_name().to_str().and_then(PartName::parse));
        }
        all.sort_by_key(|name| (name.first, Reverse(name.last), name.is_open));
        let mut names = Self::default();
        for name in all {
            if names.current.last().is_some_and(|it| name.last <= it.last) {
                names.replaced.push(name);
            } else {
                names.current.push(name);
            }
        }
        Ok(names)
    }
}
