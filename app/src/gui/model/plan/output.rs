//! The output that the Agents page shows. It is fetched only while that page is on show.

use std::sync::Arc;

use mads_core::broker::{Command, Reply};
use mads_core::plan::{Output, OutputLine, ProcessStatus};

use super::PlanOutcome;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::Page;

const MAX_LINES: usize = 3000;
const POLL_SECONDS: f64 = 0.25;

#[derive(Default)]
pub struct FollowedOutput {
    /// Without one, it is that of all.
    pub process: Option<String>,
    /// In the order of their numbers.
    pub lines: Vec<OutputLine>,
    /// Counts the changes of `lines`.
    pub edition: u64,
    /// The broker's, up to which the lines are known.
    revision: u64,
    /// Of the latest request. An answer to another is dropped.
    request: u64,
    is_waiting: bool,
    asked_at: f64,
    /// As they were then. If they are the same and none runs, there is nothing new.
    asked_with: Arc<[ProcessStatus]>,
    /// Tells the broker from one that has replaced it.
    broker_started_at: f64,
}

impl FollowedOutput {
    pub(super) fn follow(&mut self, process: Option<String>) {
        *self = Self {
            process,
            edition: self.edition + 1,
            request: self.request + 1,
            asked_at: f64::NEG_INFINITY,
            broker_started_at: self.broker_started_at,
            ..Self::default()
        };
    }

    pub(super) fn refresh(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        let status = &broker.status;
        let started_at = std::mem::replace(&mut self.broker_started_at, status.started_at);
        let has_lost_its_plan = status.processes.is_empty() && self.revision > 0;
        if started_at != status.started_at || has_lost_its_plan {
            self.follow(self.process.clone());
        }
        let may_have_news = status.processes.iter().any(ProcessStatus::is_active)
            || self.asked_with != status.processes;
        let is_wanted = effects.pages_on_show.contains(&Page::Agents) && !broker.is_stale();
        if self.is_waiting || !may_have_news || !is_wanted || status.processes.is_empty() {
            return;
        }
        let wait = self.asked_at + POLL_SECONDS - effects.uptime;
        if wait > 0.0 {
            return effects.context.request_repaint_after_secs(wait as f32);
        }
        self.asked_at = effects.uptime;
        self.asked_with = status.processes.clone();
        self.is_waiting = true;
        let request = self.request;
        let command = Command::ReadOutput {
            process: self.process.clone(),
            after: self.revision,
        };
        broker.drive(effects, move |admin, outbox| {
            let output = admin.command(command).ok().map(Reply::into_output);
            outbox.send(PlanOutcome::Printed(request, output));
        });
    }

    pub(super) fn take_in(&mut self, request: u64, output: Option<Output>) {
        if request != self.request {
            return;
        }
        self.is_waiting = false;
        let Some(output) = output else { return };
        // A broker that was stopped and started counts anew.
        if output.revision < self.revision {
            return self.follow(self.process.clone());
        }
        self.revision = output.revision;
        self.edition += u64::from(!output.lines.is_empty());
        for line in output.lines {
            match self
                .lines
                .binary_search_by_key(&line.number, |it| it.number)
            {
                Ok(index) => self.lines[index] = line,
                Err(index) => self.lines.insert(index, line),
            }
        }
        self.lines
            .drain(..self.lines.len().saturating_sub(MAX_LINES));
    }
}
