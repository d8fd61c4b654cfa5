//! A scan in pieces, for an administrator elsewhere. The broker keeps nothing between them.

use std::io;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::blocks::{BlockReader, BlockWriter};
use super::scan::Bookmark;
use super::{Catalog, Query, Scan};

/// A change that an older program would misread raises it.
const VERSION: u64 = 1;
/// A page ends at the first of these, so that neither a link nor another reader waits for long.
const PACKED_BYTES: usize = 1 << 20;
const RECORD_BYTES: usize = 32 << 20;
const PAGE_TIME: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PageRequest {
    version: u64,
    query: Query,
    /// There is none for the first page.
    after: Option<Bookmark>,
}

/// Its blocks travel beside it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Page {
    /// There is none after the last page.
    next: Option<Bookmark>,
    pub progress: f64,
    pub warnings: Vec<String>,
}

impl PageRequest {
    pub(crate) fn first(query: Query) -> Self {
        Self {
            version: VERSION,
            query,
            after: None,
        }
    }

    /// The request that follows this one's page, if any does.
    pub(crate) fn following(self, page: &Page) -> Option<Self> {
        Some(Self {
            after: Some(page.next?),
            ..self
        })
    }

    /// The page, and its blocks.
    pub(crate) fn answer(&self, catalog: &Catalog) -> io::Result<(Page, Vec<u8>)> {
        if self.version != VERSION {
            return Err(io::Error::other(format!(
                "the request has version {}, and this broker serves version {VERSION}. Upgrade the older program",
                self.version
            )));
        }
        let start = Instant::now();
        let mut scan = match self.after {
            Some(bookmark) => Scan::resume(catalog, &self.query, bookmark)?,
            None => Scan::begin(catalog, &self.query)?,
        };
        let mut writer = BlockWriter::new()?;
        let mut blocks = Vec::new();
        let mut record_bytes = 0;
        let next = loop {
            let Some(records) = scan.next_records()? else {
                break None;
            };
            if !records.is_empty() {
                record_bytes += records.len();
                blocks.extend(writer.pack(&records)?);
            }
            let is_full = blocks.len() >= PACKED_BYTES || record_bytes >= RECORD_BYTES;
            if is_full || start.elapsed() >= PAGE_TIME {
                break Some(scan.bookmark);
            }
        };
        let page = Page {
            next,
            progress: scan.progress(),
            warnings: scan.take_warnings(),
        };
        Ok((page, blocks))
    }
}

impl Page {
    /// The records in a page's blocks, a few at a time.
    pub(crate) fn unpack(blocks: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let blocks = BlockReader::new()?.unpack_all(blocks);
        if blocks.has_holes || blocks.is_cut {
            return Err(io::Error::other("a page arrived damaged"));
        }
        Ok(blocks.sound)
    }
}
