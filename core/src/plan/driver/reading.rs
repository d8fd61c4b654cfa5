//! Brings the processes' output to their screens and their files.

use super::Driver;
use crate::plan::output::LogFile;

/// One pass reads for this long at most, and the next goes on where it stopped.
const READING_SECONDS: f64 = 0.02;
const LAST_LINES: usize = 5;

impl Driver {
    pub(super) fn read_some_output(&mut self) {
        let start = crate::uptime();
        let mut runs = Vec::from_iter(&mut self.runs);
        let done = runs.partition_point(|(key, _)| **key <= self.read_last);
        runs.rotate_left(done);
        let mut outcome = Ok(());
        for (key, run) in runs {
            outcome = outcome.and(run.read(&self.shared.screens));
            if crate::uptime() - start > READING_SECONDS {
                self.read_last.clone_from(key);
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
            self.show_earlier_output_of(&process.name);
        }
    }

    fn show_earlier_output_of(&mut self, name: &str) {
        if self.shared.screens.lock().has(name) {
            return;
        }
        let stored = LogFile::at(&self.stem_of(name)).latest();
        self.shared.screens.lock().change(name, |screen, revision| {
            LogFile::replay(&stored, screen, revision);
        });
    }

    /// Adds what a process printed last, while no broker read it.
    pub(super) fn show_unread_output(&mut self, name: &str, output: &[u8]) {
        self.show_earlier_output_of(name);
        let mut log = LogFile::at(&self.stem_of(name));
        self.shared.screens.lock().change(name, |screen, revision| {
            screen.write(output, crate::now(), revision, |line| log.add(line));
            screen.reset(revision, |line| log.add(line));
        });
        self.report_disk_failure(log.flush());
    }

    pub(super) fn last_lines(&self, name: &str) -> Vec<String> {
        let mut screens = self.shared.screens.lock();
        screens.change(name, |screen, _| screen.last_words(LAST_LINES))
    }
}
