//! The open problems of each agent.

use std::collections::{BTreeSet, HashMap};

use mads_core::health::{AgentState, AgentStatus, Problem};

use super::ProblemsModel;

/// For each name, the places in `problems` of those that are about an agent which has it.
pub(super) fn index(problems: &[Problem]) -> HashMap<String, Vec<usize>> {
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    for (place, problem) in problems
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.is_only_in_file())
    {
        let names = problem
            .concerned
            .iter()
            .map(|it| &it.name)
            .chain(&problem.agent);
        for name in BTreeSet::from_iter(names) {
            places.entry(name.clone()).or_default().push(place);
        }
    }
    places
}

/// A word or two beside the agent's state. There is none if that state says it all.
pub fn word_for(problem: &Problem, agent: &AgentStatus) -> Option<&'static str> {
    Some(match problem.code.as_str() {
        "agent-lost" if agent.state == AgentState::Lost => return None,
        "process-failed" | "process-waiting" => return None,
        "process-not-ready" => "not ready",
        "agent-lost" => "instance lost",
        "agent-silent" => "silent",
        "agent-error" => "error",
        "crash-loop" => "crash loop",
        "failed-start" => "failed to start",
        "falling-behind" => "behind",
        "clock-offset" => "wrong clock",
        "older-settings" => "older settings",
        "near-miss" => "misses a topic",
        "literal-wildcard" => "literal wildcard",
        "no-topic" => "no topic",
        "missing-section" => "no section",
        "unreadable-form" => "cannot read",
        "stranded" | "half-connected" => "half connected",
        _ => "a problem",
    })
}

impl ProblemsModel {
    /// The worst first. What is wrong in the file is the file's.
    pub fn of_agent<'a>(&'a self, agent: &'a AgentStatus) -> impl Iterator<Item = &'a Problem> {
        let places = self.by_agent.get(&agent.name).into_iter().flatten();
        places
            .map(|&place| &self.open[place])
            .filter(|it| it.concerns(agent))
    }
}
