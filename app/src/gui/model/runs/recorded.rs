//! The bag files of runs that have been recorded.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::gui::model::effects::{Effects, Outcome};
use crate::gui::model::recording::Recorders;
use crate::gui::model::sources::Sources;

#[derive(Default)]
pub struct RecordedRuns {
    pub listing: Listing,
    /// What that is a listing of.
    places: Places,
}

#[derive(Default)]
pub struct Listing {
    /// The latest first.
    pub runs: Vec<RecordedRun>,
    /// A sentence for each folder that cannot be read.
    pub failures: Vec<String>,
}

impl Outcome for Listing {}

pub struct RecordedRun {
    pub path: PathBuf,
    pub ended_at: f64,
    pub bytes: u64,
}

#[derive(Clone, Default, PartialEq)]
struct Places {
    /// Those that have been chosen for all of a platform's runs.
    folders: BTreeSet<PathBuf>,
    /// Those in which a run has been recorded in this session.
    files: BTreeSet<PathBuf>,
    /// Those that are still being written.
    growing: BTreeSet<PathBuf>,
}

impl RecordedRuns {
    pub fn has_places(&self) -> bool {
        !self.places.folders.is_empty() || !self.places.files.is_empty()
    }

    pub(super) fn refresh(
        &mut self,
        folders: BTreeSet<PathBuf>,
        sources: &Sources,
        recorders: &Recorders,
        effects: &mut Effects,
    ) {
        let growing = BTreeSet::from_iter(recorders.iter().map(|(_, it)| it.path.clone()));
        if folders == self.places.folders && growing == self.places.growing {
            return;
        }
        for (id, recorder) in recorders.iter() {
            if sources
                .get(id)
                .is_some_and(|it| it.is_run() || sources.run_of(it).is_some())
            {
                self.places.files.insert(recorder.path.clone());
            }
        }
        self.places.folders = folders;
        self.places.growing = growing;
        self.list(effects);
    }

    /// File jobs run in order, so a recording that has just ended is complete by then.
    pub(super) fn list(&self, effects: &mut Effects) {
        let places = self.places.clone();
        effects.with_files(move |outbox| outbox.send(places.list()));
    }
}

impl Places {
    fn list(self) -> Listing {
        let mut listing = Listing::default();
        let mut paths = self.files;
        for folder in &self.folders {
            match folder.read_dir() {
                Ok(entries) => {
                    let inside = entries.flatten().map(|it| it.path());
                    paths.extend(inside.filter(|it| it.extension() == Some("bag".as_ref())));
                }
                // It is made with the first recording.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    let failure = format!("{} cannot be read: {error}.", folder.display());
                    listing.failures.push(failure);
                }
            }
        }
        listing.runs = paths
            .difference(&self.growing)
            .filter_map(|it| RecordedRun::at(it))
            .collect();
        listing
            .runs
            .sort_by(|a, b| b.ended_at.total_cmp(&a.ended_at));
        listing
    }
}

impl RecordedRun {
    fn at(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|it| it.is_file())?;
        let modified = file
            .modified()
            .ok()?
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Some(Self {
            path: path.to_owned(),
            ended_at: modified.as_secs_f64(),
            bytes: file.len(),
        })
    }
}
