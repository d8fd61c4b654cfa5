//! One run of a process.

use std::io;
use std::path::Path;

use parking_lot::Mutex;
use regex::Regex;

use crate::Worker;
use crate::plan::Launch;
use crate::plan::output::{LogFile, Screens};
use crate::plan::program_files::ProgramFiles;
use crate::plan::ready::Ready;
use crate::plan::system::{Exit, Table, Tree};

/// As much as a pipe holds.
const READ_BYTES: usize = 64 << 10;
const PIECE_BYTES: usize = 4 << 10;
/// A `ready` pattern is also tried on the raw end of the output, which has the colour codes.
const RAW_TAIL_BYTES: usize = 4 << 10;

pub(super) struct Run {
    pub name: String,
    pub tree: Tree,
    pub programs: ProgramFiles,
    /// It has been asked to end.
    pub is_ending: bool,
    pub exit: Option<Exit>,
    log: LogFile,
    test: Option<Test>,
    is_released: bool,
    is_pid_known: bool,
}

/// A `ready` test that the machine cannot make.
enum Test {
    /// It ends once the service answers.
    Probe(Worker),
    Log {
        pattern: Regex,
        raw_tail: Vec<u8>,
    },
    Passed,
}

impl Run {
    /// `adopted_since` is the start of a run that another broker began.
    pub(super) fn new(
        name: &str,
        tree: Tree,
        stem: &Path,
        launch: &Launch,
        adopted_since: Option<f64>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            tree,
            programs: ProgramFiles::of(launch, adopted_since),
            is_ending: false,
            exit: None,
            log: LogFile::at(stem),
            test: None,
            is_released: adopted_since.is_some(),
            is_pid_known: false,
        }
    }

    pub(super) fn test_readiness(&mut self, ready: Option<Ready>) {
        self.test = match ready {
            Some(Ready::Answer(service)) => service.probe().map(Test::Probe),
            Some(Ready::Log(pattern)) => Some(Test::Log {
                pattern,
                raw_tail: Vec::new(),
            }),
            Some(Ready::Delay(_)) | None => None,
        };
    }

    /// Lets its command begin.
    pub(super) fn release(&mut self) {
        if !std::mem::replace(&mut self.is_released, true) {
            self.tree.release();
        }
    }

    pub(super) fn take_readiness(&mut self) -> bool {
        let has_passed = |test: &mut Test| match test {
            Test::Probe(probe) => probe.has_ended(),
            Test::Log { .. } => false,
            Test::Passed => true,
        };
        self.test.take_if(has_passed).is_some()
    }

    pub(super) fn take_new_pid(&mut self) -> Option<u32> {
        if self.is_pid_known {
            return None;
        }
        self.tree.pid().inspect(|_| self.is_pid_known = true)
    }

    pub(super) fn take_new_exit(&mut self, table: &mut Table) -> Option<Exit> {
        if self.exit.is_some() {
            return None;
        }
        self.exit = self.tree.exit(table);
        self.exit
    }

    /// Takes what waits in its pipe. It fails if that cannot be stored.
    pub(super) fn read(&mut self, screens: &Mutex<Screens>) -> io::Result<()> {
        let mut piece = [0; PIECE_BYTES];
        for _ in 0..READ_BYTES / PIECE_BYTES {
            match self.tree.read(&mut piece) {
                0 => break,
                count => self.show(&piece[..count], screens),
            }
        }
        self.log.flush()
    }

    fn show(&mut self, bytes: &[u8], screens: &Mutex<Screens>) {
        let mut is_matched = false;
        let mut pattern = None;
        if let Some(Test::Log {
            pattern: wanted,
            raw_tail,
        }) = &mut self.test
        {
            raw_tail.extend(bytes);
            let raw = String::from_utf8_lossy(raw_tail);
            is_matched = raw.lines().any(|line| wanted.is_match(line));
            raw_tail.drain(..raw_tail.len().saturating_sub(RAW_TAIL_BYTES));
            pattern = Some(&*wanted);
        }
        screens.lock().change(&self.name, |screen, revision| {
            screen.write(bytes, crate::now(), revision, |line| {
                is_matched |= pattern.is_some_and(|it| it.is_match(&line.text));
                self.log.add(line);
            });
        });
        if is_matched {
            self.test = Some(Test::Passed);
        }
    }

    /// Stores a last line that has no line end.
    pub(super) fn end_line(&mut self, screens: &Mutex<Screens>) {
        screens.lock().change(&self.name, |screen, revision| {
            screen.reset(revision, |line| self.log.add(line));
        });
        let _reported_by_other_writes = self.log.flush();
    }
}
