//! Works out a journal's status, also for a broker that cannot write in its folder.

use std::cmp::Reverse;
use std::io;

use super::blocks::{BlockReader, BlockWriter};
use super::catalog::{Catalog, PartInfo};
use super::draft::Draft;
use super::manifest::Manifest;
use super::part::PartFile;
use super::totals::Totals;
use super::{JournalStatus, MAX_LISTED_TOPICS, Reach};
use crate::file::Owner;

/// It has neither the sizes nor `written_until`.
pub(super) fn of_topics(mut topics: Vec<Reach>, manifest: &Manifest) -> JournalStatus {
    topics.sort_by_cached_key(|it| (Reverse(it.bytes), it.topic.clone()));
    let unlisted = topics.split_off(topics.len().min(MAX_LISTED_TOPICS));
    topics.sort_by(|a, b| a.topic.cmp(&b.topic));
    JournalStatus {
        version: manifest.id.clone(),
        topics,
        unlisted_topics: unlisted.len(),
        unlisted_since: unlisted.iter().map(|it| it.since).reduce(f64::min),
        gaps: manifest.gaps.clone(),
        new_damage: manifest.new_damage.clone(),
        ..JournalStatus::default()
    }
}

/// It changes nothing in the folder.
pub(super) fn of_snapshot(catalog: &Catalog) -> io::Result<JournalStatus> {
    let manifest = Manifest::load(catalog.path(), Owner::User)?;
    let parts = catalog.lock().parts.clone();
    let mut reader = BlockReader::new()?;
    let mut totals = Totals::default();
    for part in &parts {
        let mut file = PartFile::open(&catalog.path_of(part.name), &mut reader)?;
        let directory = match file.directory.take() {
            Some(directory) => directory,
            None => {
                let draft = Draft::of(file.all_blocks(&mut reader)?.sound, &totals);
                draft.pack(&mut BlockWriter::new()?)?.directory
            }
        };
        totals.add(&directory, part.name.first);
    }
    let topics = totals.reaches(std::iter::empty(), &manifest.thinned);
    Ok(JournalStatus {
        written_until: manifest.complete_until_after(&parts).unwrap_or_default(),
        bytes: parts.iter().map(PartInfo::disk_bytes).sum(),
        ..of_topics(topics, &manifest)
    })
}
