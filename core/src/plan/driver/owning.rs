//! Passes the processes from one owner to the next, through the record.

use super::Driver;
use super::run::Run;
use crate::Severity;
use crate::plan::name::identity;
use crate::plan::record::{Entry, Record};
use crate::plan::system::{Exit, Remains, Table, Tree};

/// After a hand-over that nobody took up within this time, only what still runs goes on.
const HAND_OVER_SECONDS: f64 = 60.0;

impl Driver {
    pub(super) fn take_over(&mut self) {
        match Record::load(&self.folder) {
            Ok(record) => self.record = record,
            Err(unusable) => {
                let text = format!("Processes of an earlier broker are not known: {unusable}");
                (self.log)(Severity::Warning, text);
            }
        }
        let record = self.record.clone();
        self.shared.state.lock().machine.approve(record.approved);
        if record.boot != Table::boot() {
            return;
        }
        let is_recent = |at: f64| (crate::now() - at).abs() < HAND_OVER_SECONDS;
        let is_handed_over = record.handed_over_at.is_some_and(is_recent);
        for entry in record.processes {
            self.take_over_one(entry, is_handed_over);
        }
        if !self.runs.is_empty() {
            let count = self.runs.len();
            (self.log)(
                Severity::Note,
                format!("Running processes taken over: {count}"),
            );
        }
    }

    fn take_over_one(&mut self, entry: Entry, is_handed_over: bool) {
        let memory = entry.memory;
        let name = memory.name.clone();
        let stem = self.stem_of(&name);
        let now = crate::uptime();
        match entry
            .mark
            .map(|it| Tree::adopt(&it, &stem, &mut self.table))
        {
            Some(Ok(tree)) => {
                let launch = memory.running.clone().unwrap_or_default();
                let since = entry.since.unwrap_or_else(crate::now);
                let mut run = Run::new(&name, tree, &stem, &launch, Some(since));
                let mut state = self.shared.state.lock();
                state.machine.restore(memory, true, now);
                run.test_readiness(state.machine.pending_test(&name));
                drop(state);
                self.add_run(run, since);
            }
            Some(Err(Exit { code })) => {
                self.show_unread_output(&name, &Remains::take(&stem).unread_output);
                if !is_handed_over {
                    return self.report_unseen_end(&name, code);
                }
                let mut state = self.shared.state.lock();
                state.machine.restore(memory, true, now);
                state.machine.note_exit(&name, code);
                drop(state);
                self.conclude(&name, code);
            }
            None if is_handed_over => self.shared.state.lock().machine.restore(memory, false, now),
            None => {}
        }
    }

    fn report_unseen_end(&mut self, name: &str, code: Option<i32>) {
        let mut how = "while no broker ran".to_owned();
        if let Some(code) = code {
            how += &format!(", with exit code {code}");
        }
        let mut text = format!("Process {name} ended {how}");
        let last_lines = self.last_lines(name);
        if !last_lines.is_empty() {
            text += &format!(". Its last lines: {}", last_lines.join(" | "));
        }
        self.note(name, &format!("Ended {how}"));
        (self.log)(Severity::Warning, text);
    }

    pub(super) fn hand_over(&mut self) {
        for run in self.runs.values_mut() {
            run.end_line(&self.shared.screens);
        }
        self.store_record(Some(crate::now()));
    }

    pub(super) fn store_record(&mut self, handed_over_at: Option<f64>) {
        let boot = Table::boot();
        let state = self.shared.state.lock();
        let entries = state.machine.memories().map(|memory| Entry {
            mark: self
                .runs
                .get(identity(&memory.name))
                .map(|run| run.tree.mark()),
            since: state.runs.get(identity(&memory.name)).map(|run| run.since),
            memory,
        });
        let plan = match &self.following {
            Some(following) => Some(following.setup.path().display().to_string()),
            None => self.record.plan.clone(),
        };
        let record = Record {
            plan,
            version: Record::VERSION,
            boot,
            handed_over_at,
            approved: state.machine.approved().to_vec(),
            processes: entries.collect(),
        };
        drop(state);
        let has_nothing = |it: &Record| it.processes.is_empty() && it.approved.is_empty();
        if record != self.record && !(has_nothing(&record) && has_nothing(&self.record)) {
            let outcome = record.store(&self.folder);
            self.record = record;
            self.report_disk_failure(outcome);
        }
    }
}
