//! Keeps the journal running while the broker does, and the settings ask for one.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Supervisor;
use crate::Severity;
use crate::alarm::Memory;
use crate::broker::Level;
use crate::broker::engine::{JournalTap, Order};
use crate::health::Problem;
use crate::journal::{Gap, GapCause, JournalStatus, Keeper};
use crate::settings::JournalConfig;

const FOLDER: &str = "journal";
/// How long an overload stays a problem.
const OVERLOAD_SECONDS: f64 = 600.0;
/// And how long damage does.
const DAMAGE_TIME: Duration = Duration::from_secs(24 * 3600);

impl Supervisor {
    /// Takes up the launch's keys, and gives the engine, which may be new, its tap.
    pub(super) fn launch_journal(&mut self) {
        let config = self.journal_config().cloned();
        let Some((config, folder)) = config.zip(self.journal_folder().ok()) else {
            return self.end_journal();
        };
        match &self.journal {
            Some(keeper) if !keeper.has_ended() => keeper.set_max_bytes(config.max_bytes),
            _ => self.journal = Keeper::start(&folder, config.max_bytes).ok(),
        }
        let Some((keeper, launched)) = self.journal.as_ref().zip(self.launched.as_ref()) else {
            return self.end_journal();
        };
        *self.cell.catalog.lock() = Some(keeper.handle.catalog.clone());
        let tap = JournalTap::new(keeper.intake.clone(), config.watch());
        launched.send(Order::TapForJournal(Some(Box::new(tap))));
        let mib = config.max_bytes >> 20;
        let text = format!("The journal keeps {mib} MiB in {}", folder.display());
        self.log(Level::Banner, text);
    }

    /// Returns once all that has arrived is stored.
    pub(super) fn end_journal(&mut self) {
        if let Some(launched) = &self.launched {
            launched.carry_out(Order::TapForJournal(None));
        }
        *self.cell.catalog.lock() = None;
        self.journal = None;
    }

    /// A state folder can be lost and regained, and a thread can panic.
    pub(super) fn check_journal(&mut self) {
        let is_wanted = self.journal_config().is_some() && self.journal_folder().is_ok();
        let is_running = self.journal.as_ref().is_some_and(|it| !it.has_ended());
        if is_wanted != is_running {
            self.launch_journal();
        }
    }

    pub(super) fn memory_for_alarms(&self, started_at: f64) -> Option<Memory> {
        Some(Memory {
            journal: self.journal.as_ref()?.handle.clone(),
            topics: self.journal_config()?.watch(),
            started_at,
        })
    }

    pub(super) fn follow_journal(&mut self) {
        let status = match (&self.journal, self.journal_config()) {
            (Some(keeper), _) => Some(keeper.status()),
            (None, Some(config)) => {
                let reason = self.journal_folder().err();
                Some(Arc::new(JournalStatus {
                    max_bytes: config.max_bytes,
                    stopped: Some(reason.unwrap_or("Its thread cannot start.").to_owned()),
                    ..JournalStatus::default()
                }))
            }
            (None, None) => None,
        };
        let earlier = std::mem::replace(&mut self.status.journal, status);
        self.tell_of_damage(earlier.as_ref().and_then(|it| it.new_damage.as_ref()));
        let was_stopped = earlier.as_ref().and_then(|it| it.stopped.as_ref());
        match self.status.journal.as_ref().map(|it| it.stopped.as_ref()) {
            Some(Some(reason)) if was_stopped != Some(reason) => {
                self.log(Level::Error, format!("The journal has stopped. {reason}"));
            }
            Some(None) if was_stopped.is_some() => self.log(Level::Info, "The journal goes on"),
            _ => {}
        }
    }

    fn tell_of_damage(&mut self, known: Option<&Gap>) {
        let journal = self.status.journal.as_ref();
        let damage = journal.and_then(|it| it.new_damage.as_ref());
        if let Some(gap) = damage
            && damage != known
        {
            let text = gap.to_string();
            self.log(Level::Error, text.trim_end_matches('.'));
            self.note_occurrence(Severity::Warning, &text);
            self.damage_found = Some((Instant::now(), text));
        }
    }

    pub(super) fn journal_problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let Some(journal) = &self.status.journal else {
            return problems;
        };
        if let Some(reason) = &journal.stopped {
            let message = "The journal has stopped, so new messages are not kept.";
            problems.push(Problem::new(
                "journal-stopped",
                Severity::Error,
                message,
                reason,
            ));
        }
        if let Some((found_at, sentence)) = &self.damage_found
            && found_at.elapsed() < DAMAGE_TIME
        {
            let message =
                "A file of the journal is damaged. If that happens again, check the disk.";
            problems.push(Problem::new(
                "journal-damaged",
                Severity::Warning,
                message,
                sentence,
            ));
        }
        let is_recent_overload = |gap: &Gap| {
            gap.cause == GapCause::Overload
                && (0.0..OVERLOAD_SECONDS).contains(&(crate::now() - gap.until))
        };
        if journal.gaps.iter().any(is_recent_overload) {
            problems.push(Problem::new(
                "journal-overload",
                Severity::Warning,
                "Messages have come faster than the journal could store them.",
                "They were forwarded all the same. Leave out the fastest topics with journal_topics.",
            ));
        }
        problems
    }

    fn journal_config(&self) -> Option<&JournalConfig> {
        self.launched.as_ref()?.config.journal.as_ref()
    }

    /// Only the broker that holds the state folder keeps its journal, wherever that is.
    fn journal_folder(&self) -> Result<PathBuf, &'static str> {
        let state = self.writable_state();
        if self.options.state.is_some() && state.is_none() {
            return Err("The broker cannot use its state folder.");
        }
        let named = self.options.journal_folder.clone();
        named
            .or_else(|| state.map(|it| it.join(FOLDER)))
            .ok_or("The broker has no state folder. Name one with --state.")
    }
}
