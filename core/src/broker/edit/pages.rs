//! Reads the journal for administrators, on a thread of its own, so that no other request waits.

use std::io;

use bytes::Bytes;
use crossbeam_channel::Sender;

use super::service::{Frames, error, ok};
use crate::Worker;
use crate::broker::status::StatusCell;
use crate::journal::PageRequest;

/// Each connection has one request at a time.
const MAX_WAITING: usize = 256;

/// It sends its own reply.
pub(super) type Job = Box<dyn FnOnce() + Send>;

pub(super) fn start() -> io::Result<(Sender<Job>, Worker)> {
    let (jobs, waiting) = crossbeam_channel::bounded::<Job>(MAX_WAITING);
    let worker = Worker::spawn("journal pages", move |cancel| {
        while let Ok(job) = crossbeam_channel::select_biased! {
            recv(cancel.receiver()) -> _ => return,
            recv(waiting) -> job => job,
        } {
            job();
        }
    })?;
    Ok((jobs, worker))
}

pub(super) fn answer(cell: &StatusCell, request: &[u8]) -> Frames {
    let Some(catalog) = cell.catalog.lock().clone() else {
        return error("the broker keeps no journal. Set journal_mib in [broker], and relaunch it");
    };
    let read = || {
        let request: PageRequest = serde_json::from_slice(request)?;
        let (page, blocks) = request.answer(&catalog)?;
        io::Result::Ok([Bytes::from(serde_json::to_vec(&page)?), blocks.into()])
    };
    read().map_or_else(error, ok)
}
