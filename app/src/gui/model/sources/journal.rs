//! Tells the store of the journal in which a source's history goes on.

use std::sync::Arc;

use mads_core::admin::Admin;
use mads_core::journal::JournalStatus;
use mads_core::recording::Recording;
use mads_core::store::Journal;

use super::OpenSource;
use crate::gui::model::effects::Effects;

pub struct BrokerJournal {
    recording: Arc<dyn Recording>,
    status: Arc<JournalStatus>,
    clock_offset: f64,
}

impl BrokerJournal {
    pub fn of(admin: &dyn Admin) -> Option<Self> {
        Some(Self {
            recording: admin.journal()?,
            status: admin.status().journal.clone()?,
            clock_offset: admin.clock_offset(),
        })
    }
}

impl OpenSource {
    pub(super) fn follow_journal(&mut self, journal: Option<BrokerJournal>, effects: &Effects) {
        let journal = journal.map(|it| Journal {
            recording: it.recording,
            status: it.status,
            clock_offset: it.clock_offset,
            listening_since: self.listening_since,
            watched: self.watched.clone(),
            format: self.format,
            folder: effects.indexes.clone(),
        });
        let is_known = match (&journal, &self.journal) {
            (Some(new), Some(old)) => {
                Arc::ptr_eq(&new.status, &old.status)
                    && new.clock_offset == old.clock_offset
                    && new.listening_since == old.listening_since
                    && new.format == old.format
            }
            (new, old) => new.is_none() && old.is_none(),
        };
        if !is_known {
            self.journal.clone_from(&journal);
            effects.store.follow_journal(self.id.clone(), journal);
        }
    }
}
