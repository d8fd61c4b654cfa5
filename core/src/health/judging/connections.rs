//! Agents that lack a connection, and scripts that use one wrongly.

use super::life::STRANDED;
use crate::Severity;
use crate::health::{AgentState, AgentStatus, Facts, Peer, Problem, Remedy};
use crate::text::counted;

pub(super) fn problems(facts: Facts<'_>) -> Vec<Problem> {
    let running = facts
        .agents
        .iter()
        .filter(|it| it.state == AgentState::Running);
    let mut problems = Vec::from_iter(running.filter_map(lacking_connection));
    problems.extend(facts.peers.iter().filter_map(no_topic));
    problems
}

fn lacking_connection(agent: &AgentStatus) -> Option<Problem> {
    let problem = if agent.is_stranded {
        let who = agent.name_and_host();
        let message = format!("{who} has lost one of its connections in the relaunch. Restart it.");
        Problem::new("stranded", Severity::Error, message, STRANDED)
            .with(Remedy::Restart(vec![agent.target()]))
    } else {
        let role = agent.lacks?;
        let who = agent.name_and_host();
        let message = format!("{who} has lost its {role}, and has not noticed. Restart it.");
        let evidence = "That connection ended, as after a fault of the link, and only the other has come back.";
        Problem::new("half-connected", Severity::Error, message, evidence)
    };
    Some(problem.of_agents(&[agent]))
}

fn no_topic(peer: &Peer) -> Option<Problem> {
    let count = peer.traffic.without_topic;
    if count == 0 {
        return None;
    }
    let message = format!(
        "The publisher at {peer} sends JSON with no topic, which agents drop. Send two frames: \
         the topic, and then the payload."
    );
    let evidence = format!(
        "It has sent {} of one frame, as send_json does. They are listed as (no topic).",
        counted(count as usize, "message")
    );
    let problem = Problem::new("no-topic", Severity::Warning, message, evidence);
    Some(match peer.agent.as_ref().filter(|it| !it.is_guess) {
        Some(agent) => problem.of_agent(&agent.name),
        None => problem,
    })
}
