//! Agents that are connected, and do not send or do not read.

use std::collections::{HashMap, HashSet};

use super::{grouped, host_of, names_of};
use crate::Severity;
use crate::health::{AgentState, AgentStatus, Facts, Peer, Problem, Remedy, Silence};
use crate::settings::Role;
use crate::text;

/// Agents of one computer that stop within this time of each other have one cause.
const TOGETHER_SECONDS: f64 = 5.0;

pub(super) fn problems(facts: Facts<'_>) -> Vec<Problem> {
    let is_silent = |it: &&AgentStatus| it.state == AgentState::Running && it.silence.is_some();
    let silent = facts.agents.iter().filter(is_silent);
    let is_behind = |it: &&Peer| it.role == Role::Subscriber && it.falling_behind;
    let mut behind = Vec::from_iter(facts.peers.iter().filter(is_behind));
    let mut problems = Vec::new();
    for (address, agents) in grouped(silent, |it| it.address) {
        let times = || {
            agents
                .iter()
                .filter_map(|it| Some(it.silence.as_ref()?.since))
        };
        let first = times().fold(f64::INFINITY, f64::min);
        if address.is_some() && agents.len() > 1 && times().all(|at| at - first <= TOGETHER_SECONDS)
        {
            behind.retain(|peer| peer.address.map(|it| it.ip()) != address);
            problems.push(silent_together(&agents).since(first));
            continue;
        }
        for agent in agents {
            let is_own = |peer: &mut &Peer| agent.connections.contains(&peer.id) && is_named(peer);
            let reads_nothing = behind.extract_if(.., is_own).count() > 0;
            let silence = agent.silence.as_ref();
            problems.extend(silence.map(|it| silent_agent(agent, it, reads_nothing)));
        }
    }
    let ids = HashSet::<u64>::from_iter(behind.iter().map(|it| it.id));
    let mut owners = HashMap::new();
    for agent in facts.agents {
        let own = agent.connections.iter().filter(|id| ids.contains(id));
        owners.extend(own.map(|id| (*id, agent)));
    }
    problems.extend(
        behind
            .into_iter()
            .map(|it| backlog(it, owners.get(&it.id).copied())),
    );
    problems
}

fn is_named(peer: &Peer) -> bool {
    peer.agent.as_ref().is_some_and(|it| !it.is_guess)
}

fn silent_together(agents: &[&AgentStatus]) -> Problem {
    let message = format!(
        "{} have stopped sending together. Check {} and its link.",
        names_of(agents),
        host_of(agents)
    );
    let evidence = "Each sent steadily until then, and still has its connection.";
    Problem::new("agent-silent", Severity::Warning, message, evidence).of_agents(agents)
}

fn silent_agent(agent: &AgentStatus, silence: &Silence, reads_nothing: bool) -> Problem {
    let who = match agent.instances {
        0 | 1 => agent.name_and_host(),
        _ => format!("An instance of {}", agent.name_and_host()),
    };
    let message = format!("{who} is connected, but has stopped sending.");
    let topic = silence.topic.to_string();
    let cause = if reads_nothing {
        "It reads nothing either, so it may be frozen."
    } else {
        "It may be frozen, or its sensor may not answer."
    };
    let evidence = format!("It sent steadily on {topic:?}, which has a subscriber. {cause}");
    let can_restart = agent.takes_commands() && !reads_nothing;
    Problem::new("agent-silent", Severity::Warning, message, evidence)
        .of_agents(&[agent])
        .on_topic(topic)
        .since(silence.since)
        .with(can_restart.then(|| Remedy::Restart(vec![agent.target()])))
}

fn backlog(peer: &Peer, owner: Option<&AgentStatus>) -> Problem {
    let traffic = &peer.traffic;
    let agent = peer.agent.as_ref().filter(|it| !it.is_guess);
    let who = agent.map_or_else(|| format!("The subscriber at {peer}"), |it| it.name.clone());
    let (fault, evidence) = if traffic.queued_bytes > 0 {
        let bytes = text::count(traffic.queued_bytes);
        let seconds = traffic.queued_seconds;
        let evidence = format!("{bytes} bytes wait for it, the oldest for {seconds:.0} s.");
        ("reads too slowly", evidence)
    } else {
        let evidence = "It has not taken what it was sent 10 s ago. It is frozen, or its own queue \
                        is full.";
        ("has stopped reading, or is far behind", evidence.to_owned())
    };
    let message = format!(
        "{who} {fault}. When the queues are full, it is disconnected and loses what waits."
    );
    let problem = Problem::new("falling-behind", Severity::Warning, message, evidence)
        .since(traffic.stalled_since);
    match (agent, owner) {
        (Some(_), Some(owner)) => problem.of_agents(&[owner]),
        (Some(agent), None) => problem.of_agent(&agent.name),
        (None, _) => problem,
    }
}
