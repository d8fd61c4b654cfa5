//! From what the broker sees of its agents to their problems. One cause is one problem.

mod clocks;
mod connections;
mod life;
mod settings;
mod work;

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::{AgentStatus, Facts, Problem, boards, compatibility};
use crate::text;

const MOST_NAMED: usize = 8;

pub(crate) fn problems_of_agents(facts: Facts<'_>) -> Vec<Problem> {
    let mut problems = life::problems(facts);
    problems.extend(work::problems(facts));
    problems.extend(clocks::problems(facts.agents));
    problems.extend(settings::problems(facts));
    problems.extend(connections::problems(facts));
    problems.extend(compatibility::problems(facts));
    let of_boards = boards::problems(facts);
    if !of_boards.is_empty() {
        // Their limits explain why they do not start.
        let boards = Vec::from_iter(facts.requests.iter().filter(|it| it.is_board));
        let is_of_board = |it: &Problem| {
            boards
                .iter()
                .any(|board| it.concerned.contains(&board.agent))
        };
        problems.retain(|it| it.code != "failed-start" || !is_of_board(it));
    }
    problems.extend(of_boards);
    problems
}

/// No group is empty.
fn grouped<'a, K: Ord>(
    agents: impl IntoIterator<Item = &'a AgentStatus>,
    key: impl Fn(&'a AgentStatus) -> K,
) -> BTreeMap<K, Vec<&'a AgentStatus>> {
    let mut groups: BTreeMap<K, Vec<&AgentStatus>> = BTreeMap::new();
    for agent in agents {
        groups.entry(key(agent)).or_default().push(agent);
    }
    groups
}

fn names_of(agents: &[&AgentStatus]) -> String {
    text::list(agents.iter().map(|it| &it.name), MOST_NAMED)
}

/// The computer of agents that share one. Not each may have given its name.
fn host_of(agents: &[&AgentStatus]) -> String {
    let hosts = agents.iter().filter_map(|it| it.host.as_deref());
    let best = hosts.min_by_key(|host| host.parse::<IpAddr>().is_ok());
    best.unwrap_or("this computer").to_owned()
}

/// Such as `scale on pi4 is`, or `scale, door on pi4 are`.
fn subject_of(agents: &[&AgentStatus]) -> String {
    let verb = if agents.len() == 1 { "is" } else { "are" };
    format!("{} on {} {verb}", names_of(agents), host_of(agents))
}
