//! Brings the processes' output to their screens and their files.

use super::Driver;
use crate::plan::output::LogFile;

/// One pass reads for this long at most, and the next goes on where it stopped.
const READING_SECONDS: f64 = 0.02;

impl Driver {
    pub(super) fn read_some_output(&mut self) {
        let start = crate::uptime();
        let mut runs = Vec::from_iter(self.runs.values_mut());
        let done = runs.partition_point(|run| run.name <= self.read_last);
        runs.rotate_left(done);
        let mut outcome = Ok(());
        for run in runs {
            outcome = outcome.and(run.read(&self.shared.screens));
            if crate::uptime() - start > READING_SECONDS {
                self.read_last.clone_from(&run.name);
                break;
            }
        }
        self.report_disk_failure(outcome);
    }

    /// Adds a line of our own to a process's output.
    pub(super) fn note(&mut self, name: &str, text: &str) {
        let mut log = LogFile::at(&self.stem_of(name));
        self.shared.screens.lock().change(name, |screen, revision| {
            screen.note(text, crate::now(), revision, |line| log.add(line));
        });
        let folder = crate::file::create_private_folder(&self.folder);
        self.report_disk_failure(folder.and_then(|()| log.flush()));
    }

    /// What they printed under an earlier broker.
    pub(super) fn show_earlier_output(&mut self) {
        let processes = Vec::from_iter(self.shared.state.lock().machine.memories());
        for process in processes {
            let stored = LogFile::at(&self.stem_of(&process.name)).latest();
            let mut screens = self.shared.screens.lock();
            screens.change(&process.name, |screen, revision| {
                LogFile::replay(&stored, screen, revision);
            });
        }
    }
}
