//! A file that is whole MCAP at every moment while it grows.
//!
//! A kill can cut a long write anywhere. So until the end, the records are followed by a private
//! record that readers skip, and then by a footer with no summary. New records are written inside
//! that padding, and the last step, a write of 9 bytes, brings them out of it.

use std::io;

use mcap::records::op;

use crate::file::NewFile;

/// The first of the opcodes that are left to applications.
const PADDING: u8 = 0x80;
/// A record's opcode and length.
const HEAD_BYTES: usize = 9;
/// The footer moves this much further than it must, so that it seldom has to.
const SPARE_BYTES: u64 = 64 << 10;
/// The footer is shorter than this and begins at a multiple, so it is in one sector of the disk.
const FOOTER_ALIGNMENT: u64 = 64;

pub(super) struct WholeFile {
    file: NewFile,
    /// Where the records end, and the padding begins.
    end: u64,
    footer_at: u64,
}

/// One step from a whole file to another.
pub(super) struct Patch {
    pub at: u64,
    pub bytes: Vec<u8>,
}

impl WholeFile {
    /// `start` is the magic number and the header.
    pub(super) fn create(mut file: NewFile, start: &[u8]) -> io::Result<Self> {
        let end = start.len() as u64;
        let footer_at = (end + HEAD_BYTES as u64).next_multiple_of(FOOTER_ALIGNMENT);
        file.write_at(0, &[start, &padding(end, footer_at)].concat())?;
        file.write_at(footer_at, &footer())?;
        Ok(Self {
            file,
            end,
            footer_at,
        })
    }

    pub(super) fn publish(&mut self) -> io::Result<()> {
        self.file.publish()
    }

    /// Adds whole records. Call it now and then even with none, so that the last ones are synced.
    pub(super) fn append(&mut self, records: &[u8]) -> io::Result<()> {
        for patch in self.patches_for(records) {
            self.file.write_at(patch.at, &patch.bytes)?;
        }
        self.file.sync_if_due()
    }

    /// Adds the last records, which end with the real footer.
    pub(super) fn finish(mut self, records: &[u8]) -> io::Result<()> {
        self.append(records)?;
        self.file.truncate(self.end)?;
        self.file.finish()
    }

    /// The writes that add these records, in order. They are taken as done.
    pub(super) fn patches_for(&mut self, records: &[u8]) -> Vec<Patch> {
        let Some((head, rest)) = records.split_at_checked(HEAD_BYTES) else {
            return Vec::new();
        };
        let start = self.end;
        self.end += records.len() as u64;
        let mut patches = Vec::new();
        if self.footer_at < self.end + HEAD_BYTES as u64 {
            self.footer_at = (self.end + SPARE_BYTES).next_multiple_of(FOOTER_ALIGNMENT);
            patches.push(Patch {
                at: self.footer_at,
                bytes: footer(),
            });
            patches.push(Patch {
                at: start,
                bytes: padding(start, self.footer_at),
            });
        }
        patches.push(Patch {
            at: start + HEAD_BYTES as u64,
            bytes: [rest, &padding(self.end, self.footer_at)].concat(),
        });
        patches.push(Patch {
            at: start,
            bytes: head.to_vec(),
        });
        patches
    }
}

/// The head of a record that fills the bytes from `start` to `end`.
fn padding(start: u64, end: u64) -> Vec<u8> {
    head(PADDING, end - start - HEAD_BYTES as u64)
}

/// Zeros say that there is no checksum and no summary.
fn footer() -> Vec<u8> {
    [
        head(op::DATA_END, 4),
        vec![0; 4],
        head(op::FOOTER, 20),
        vec![0; 20],
        mcap::MAGIC.to_vec(),
    ]
    .concat()
}

fn head(opcode: u8, length: u64) -> Vec<u8> {
    [&[opcode][..], &length.to_le_bytes()].concat()
}
