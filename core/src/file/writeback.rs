//! Has the disk write a file while that is being made, so that the sync at its end is short.

use std::fs::File;

const STEP_BYTES: usize = 2 << 20;

#[derive(Debug, Default)]
pub(super) struct Writeback {
    waiting_bytes: usize,
}

impl Writeback {
    /// That much has been added to the file.
    pub(super) fn add(&mut self, file: &File, bytes: usize) {
        self.waiting_bytes += bytes;
        if self.waiting_bytes >= STEP_BYTES {
            self.waiting_bytes = 0;
            start_writeback(file);
        }
    }
}

/// It does not wait for the disk. The sync at the end reports any failure.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library can only sync and wait")]
pub(crate) fn start_writeback(file: &File) {
    use std::os::fd::AsRawFd as _;
    // SAFETY: the descriptor is open, and the call takes no memory of ours.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn start_writeback(_: &File) {}
