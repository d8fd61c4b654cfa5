//! Puts each process in one row with its agent.

use mads_core::broker::Status;
use mads_core::health::{AgentState, AgentStatus};
use mads_core::plan::ProcessStatus;

use super::Stage;
use crate::gui::model::problems::ProblemsModel;

/// It has a process, an agent, or both.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub process: Option<&'a ProcessStatus>,
    pub agent: Option<&'a AgentStatus>,
    /// Other processes of the plan run the same agent.
    pub is_one_of_several: bool,
}

/// The plan's processes in its order, and then the other agents.
pub fn rows(status: &Status) -> Vec<Row<'_>> {
    let mut others = Vec::from_iter(status.agents.iter());
    let mut rows = Vec::new();
    for process in status.processes.iter() {
        let agent = status.agents.iter().find(|it| is_run_by(it, process));
        others.retain(|it| !is_run_by(it, process));
        let mut siblings = status.processes.iter().filter(|it| it.name != process.name);
        rows.push(Row {
            is_one_of_several: siblings.any(|it| it.agent.is_some() && it.agent == process.section),
            process: Some(process),
            agent,
        });
    }
    // What has never run comes last. The others keep their places, so that no row moves as it
    // changes.
    others.sort_by_key(|it| it.host.is_none());
    rows.extend(others.into_iter().map(|agent| Row {
        process: None,
        agent: Some(agent),
        is_one_of_several: false,
    }));
    rows
}

/// One that is connected while the process is down was started in another way.
fn is_run_by(agent: &AgentStatus, process: &ProcessStatus) -> bool {
    process.section.as_ref() == Some(&agent.name)
        && agent.address.is_none()
        && (process.state.is_alive() || agent.connections.is_empty())
}

impl Row<'_> {
    /// `filter` is in lower case.
    pub fn matches(&self, filter: &str) -> bool {
        let has = |name: &str| name.to_lowercase().contains(filter);
        self.process.is_some_and(|it| has(&it.name))
            || self.agent.is_some_and(|it| has(&it.name_and_host()))
    }

    pub fn has_failed(&self) -> bool {
        self.process
            .is_some_and(|it| it.crash.is_some() && it.agent.is_none())
    }

    /// For counting it among the agents.
    pub fn state(&self) -> AgentState {
        match (self.process, self.agent) {
            (Some(process), _) if process.state.is_alive() => AgentState::Running,
            (Some(process), _) if process.exit_code.is_some() => AgentState::Stopped,
            (None, Some(agent)) => agent.state,
            _ => AgentState::NotStarted,
        }
    }

    pub fn has_problem(&self, problems: &ProblemsModel) -> bool {
        self.process
            .is_some_and(|it| it.is_late || it.waits_in_vain)
            || self
                .agent
                .is_some_and(|it| problems.of_agent(it).next().is_some())
    }

    pub(super) fn stage(&self, now: f64) -> Option<Stage> {
        Some(Stage::of(self.process?, self.agent, now))
    }
}
