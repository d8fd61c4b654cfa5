//! `journal.json`: what a journal knows besides its messages.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::catalog::PartInfo;
use super::{Gap, GapCause, MAX_LISTED_TOPICS, seconds};
use crate::file::{JsonFormat, Owner};
use crate::topic::Topic;

const NAME: &str = "journal.json";
const FORMAT: JsonFormat = JsonFormat::new("a journal's manifest", 1);
const MAX_GAPS: usize = 500;
/// Losses to overload that are closer together than this are one gap.
const OVERLOAD_SECONDS: f64 = 10.0;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u64,
    /// It is replaced whenever the past may gain messages.
    pub id: String,
    /// It has no older message. So a loss of its oldest part has a start too.
    pub begins_at: Option<f64>,
    /// The journal has all up to this time, and perhaps more.
    complete_until: Option<f64>,
    pub gaps: Vec<Gap>,
    /// Topics that have lost their oldest messages.
    pub thinned: BTreeSet<Topic>,
    /// The latest since it was loaded.
    #[serde(skip)]
    pub new_damage: Option<Gap>,
    #[serde(skip)]
    pub is_unsaved: bool,
}

/// Whether a folder is a broker's journal.
pub(crate) fn is_journal(folder: &Path) -> bool {
    folder.join(NAME).is_file()
}

/// Those of the journal in a folder.
pub(crate) fn gaps_in(folder: &Path) -> io::Result<Vec<Gap>> {
    Ok(Manifest::load(folder, Owner::User)?.gaps)
}

impl Manifest {
    /// A new one if there is none, or if a damaged one could be set aside.
    pub(super) fn load(folder: &Path, owner: Owner) -> io::Result<Self> {
        let stored = match FORMAT.load(&folder.join(NAME), owner) {
            Err(unusable) if unusable.kept_as.is_some() => None,
            loaded => loaded?,
        };
        Ok(stored.unwrap_or_else(|| Self {
            version: FORMAT.version,
            id: new_id(),
            begins_at: None,
            complete_until: None,
            gaps: Vec::new(),
            thinned: BTreeSet::new(),
            new_damage: None,
            is_unsaved: true,
        }))
    }

    pub(super) fn save(&mut self, folder: &Path, complete_until: f64) -> io::Result<()> {
        self.complete_until = Some(complete_until);
        FORMAT.store(&folder.join(NAME), Owner::Program, self)?;
        self.is_unsaved = false;
        Ok(())
    }

    /// Up to when a journal with those parts has every message that no gap covers.
    pub(super) fn complete_until_after(&self, parts: &[PartInfo]) -> Option<f64> {
        let latest = parts.last().map(|it| it.amount.latest);
        let written = latest.map(|it| seconds(it.saturating_add(1000)));
        written
            .into_iter()
            .chain(self.complete_until)
            .reduce(f64::max)
    }

    pub(super) fn saved_until(&self) -> f64 {
        self.complete_until.unwrap_or(f64::NEG_INFINITY)
    }

    pub(super) fn renew_id(&mut self) {
        self.id = new_id();
        self.is_unsaved = true;
    }

    /// Adds a gap, or makes the latest one longer.
    pub(super) fn mark(&mut self, gap: Gap) {
        if gap.cause == GapCause::Damaged {
            self.new_damage = Some(gap.clone());
        }
        let slack = match gap.cause {
            GapCause::Overload => OVERLOAD_SECONDS,
            _ => 0.0,
        };
        if let Some(last) = self.gaps.last_mut()
            && last.cause == gap.cause
            && (last.since..=last.until + slack).contains(&gap.since)
        {
            last.until = last.until.max(gap.until);
            // A full disk can last for days, and is spared a write each few seconds.
            self.is_unsaved |= gap.cause != GapCause::DiskFull;
            return;
        }
        self.gaps.push(gap);
        if self.gaps.len() > MAX_GAPS {
            self.join_closest_gaps();
        }
        self.is_unsaved = true;
    }

    /// The same damage can be found again and again.
    pub(super) fn mark_once(&mut self, gap: Gap) {
        let covers =
            |it: &Gap| it.cause == gap.cause && it.since <= gap.since && it.until >= gap.until;
        if !self.gaps.iter().any(covers) {
            self.mark(gap);
        }
    }

    pub(super) fn note_thinned(&mut self, topic: &Topic) {
        if self.thinned.len() < MAX_LISTED_TOPICS {
            self.is_unsaved |= self.thinned.insert(topic.clone());
        }
    }

    /// Forgetting a gap instead would make its span look whole.
    fn join_closest_gaps(&mut self) {
        let distance = |place: &usize| (self.gaps[*place].since - self.gaps[place - 1].until).abs();
        let places = 1..self.gaps.len();
        let Some(place) = places.min_by(|a, b| distance(a).total_cmp(&distance(b))) else {
            return;
        };
        let later = self.gaps.remove(place);
        let earlier = &mut self.gaps[place - 1];
        if later.until - later.since > earlier.until - earlier.since {
            earlier.cause = later.cause;
        }
        earlier.since = earlier.since.min(later.since);
        earlier.until = earlier.until.max(later.until);
    }
}

fn new_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}
