//! The broker's journal: the latest messages, in a folder of a bounded size.
//!
//! The engine hands bursts to the `keeper`. Its `store` gathers them by topic in a `draft`, adds
//! what is new to the open part twice a second, and writes a full draft as a closed part. There
//! each topic has blocks of its own, so a `scan` reads no others, and `thinning` can drop some.

mod blocks;
mod catalog;
mod directory;
mod draft;
mod intake;
mod keeper;
mod manifest;
mod page;
mod part;
mod scan;
mod status;
mod store;
mod summary;
#[cfg(test)]
mod tests;
mod thinning;
mod totals;

use std::io;
use std::path::Path;

pub(crate) use catalog::Catalog;
#[cfg(any(test, fuzzing))]
pub(crate) use directory::{check_directory, directory_seed};
pub(crate) use intake::{Burst, Intake};
pub(crate) use keeper::{JournalHandle, Keeper};
pub(crate) use manifest::{gaps_in, is_journal};
pub(crate) use page::{Page, PageRequest};
pub(crate) use scan::{Query, Scan};
pub use status::{Gap, GapCause, JournalStatus, Reach};

use crate::bag::format::{Record, nanoseconds};
use crate::topic;
use crate::wire::Message;

/// A journal's times are rounded to microseconds, which is less than this many seconds.
pub(crate) const ROUNDING: f64 = 1e-5;
/// Of more topics, the status lists the largest.
const MAX_LISTED_TOPICS: usize = 2000;

/// Adds messages of the past, in their order, to a journal that no broker has open. It is made if
/// need be.
pub fn import(folder: &Path, messages: impl IntoIterator<Item = Message>) -> io::Result<()> {
    let mut messages = messages.into_iter().peekable();
    let start = messages.peek().map_or(0.0, Message::received_at);
    let catalog = Catalog::new(folder);
    let mut store = store::Store::open(catalog, u64::MAX, start, GapCause::NotRunning)?;
    let mut end = start;
    for message in messages {
        end = message.received_at();
        store.arrive(end)?;
        store.add_message(&message)?;
    }
    store.finish(end)
}

/// The time of a record. The digits below a microsecond only keep the order of arrival.
pub(crate) fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds.div_euclid(1000) as f64 / 1e6
}

/// As [`Message::topic`] has it.
fn topic_of(first_frame: &[u8], is_alone: bool) -> &[u8] {
    if is_alone && topic::is_payload(first_frame) {
        &[]
    } else {
        first_frame
    }
}

fn topic_of_record<'a>(record: &Record<'a>) -> &'a [u8] {
    let mut frames = record.frames();
    let first = frames.next().unwrap_or_default();
    topic_of(first, frames.next().is_none())
}
