//! Agents that are lost, keep crashing, report errors or fail to start.

use std::collections::HashSet;

use super::{grouped, subject_of};
use crate::Severity;
use crate::health::{AgentState, AgentStatus, Facts, Loss, Problem, Remedy, Request};
use crate::text::counted;

/// An error that was reported this shortly before a loss is its cause.
const LAST_WORDS_SECONDS: f64 = 10.0;

pub(super) const STRANDED: &str =
    "A relaunch changed a port or the encryption, and agents read those only when they start.";

pub(super) fn problems(facts: Facts<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut lost = Vec::new();
    for agent in facts.agents {
        if agent.recent_crashes > 0 {
            problems.push(crash_loop(agent));
            continue;
        }
        problems.extend(reported_error(agent));
        if has_died_of_its_error(agent) {
            continue;
        }
        if agent.state == AgentState::Lost {
            lost.push(agent);
        } else if agent.lost_instances > 0 {
            problems.push(lost_instances(agent));
        }
    }
    let by_cause = grouped(lost, |it| (it.address, it.is_stranded, it.loss));
    problems.extend(by_cause.values().map(|it| loss(it, facts.requests)));

    let named = problems.iter().flat_map(|it| &it.concerned).cloned();
    let named = HashSet::<_>::from_iter(named);
    let failed = facts.requests.iter().filter(|it| it.has_failed);
    problems.extend(
        failed
            .filter(|it| !named.contains(&it.agent))
            .map(failed_start),
    );
    problems
}

fn crash_loop(agent: &AgentStatus) -> Problem {
    let message = format!(
        "{} keeps crashing and starting again.",
        agent.name_and_host()
    );
    let mut evidence = format!(
        "It has started again {} in five minutes, with no shutdown.",
        counted(agent.recent_crashes, "time")
    );
    match &agent.last_error {
        Some(error) => evidence += &format!(" Its last error: {}", error.text),
        None => evidence += " Its own output may say why.",
    }
    Problem::new("crash-loop", Severity::Error, message, evidence).of_agents(&[agent])
}

fn has_died_of_its_error(agent: &AgentStatus) -> bool {
    let times = agent.current_error().zip(agent.lost_at);
    times.is_some_and(|(error, lost_at)| (lost_at - error.at).abs() <= LAST_WORDS_SECONDS)
}

fn reported_error(agent: &AgentStatus) -> Option<Problem> {
    let error = agent.current_error()?;
    let fate = match agent.state {
        AgentState::Lost if has_died_of_its_error(agent) => ", and is lost",
        _ if has_died_of_its_error(agent) => ", and has lost an instance",
        AgentState::Stopped => ", and has stopped",
        _ => "",
    };
    let message = format!("{} has reported an error{fate}.", agent.name_and_host());
    let remedy = if agent.takes_commands() {
        Remedy::Restart(vec![agent.target()])
    } else {
        Remedy::Forget(agent.target())
    };
    let problem = Problem::new("agent-error", Severity::Error, message, &error.text);
    Some(problem.of_agents(&[agent]).since(error.at).with(remedy))
}

fn lost_instances(agent: &AgentStatus) -> Problem {
    let message = format!(
        "{} has lost {}.",
        agent.name_and_host(),
        counted(agent.lost_instances, "instance")
    );
    let evidence = format!(
        "{} of {} still run. The rest were killed, crashed, or did not return from a restart.",
        agent.instances,
        agent.instances + agent.lost_instances
    );
    Problem::new("agent-lost", Severity::Error, message, evidence)
        .of_agents(&[agent])
        .since(agent.lost_at)
        .with(Remedy::Forget(agent.target()))
}

/// These are on one computer, and are lost in the same way.
fn loss(agents: &[&AgentStatus], requests: &[Request]) -> Problem {
    let is_one = agents.len() == 1;
    let is_unanswering = agents.iter().any(|it| !it.connections.is_empty());
    let (cause, evidence) = match agents[0].loss {
        _ if agents[0].is_stranded && is_one => (
            "it cannot reach the broker since the relaunch. Start it again",
            STRANDED,
        ),
        _ if agents[0].is_stranded => (
            "they cannot reach the broker since the relaunch. Start them again",
            STRANDED,
        ),
        Loss::Denied => (
            "the key or the address is no longer allowed",
            "The broker has closed the connections, and refuses new ones.",
        ),
        Loss::BrokerRestart => (
            "not back since the broker started again",
            "There was a connection when the broker last ran, and none has come in 30 s.",
        ),
        Loss::OwnRestart => (
            "not back after the command to restart",
            "The connections ended, and none has come in 30 s.",
        ),
        Loss::Unexplained if is_unanswering => (
            "the computer or its link is down",
            "The computer answers nothing. The connections and the messages are kept for its return.",
        ),
        Loss::Unexplained if agents[0].address.is_none() => (
            "killed, or crashed",
            "The connections ended with no shutdown event.",
        ),
        Loss::Unexplained => (
            "killed or crashed, or the computer or its link is down",
            "The connections ended with no shutdown event.",
        ),
    };
    let mut evidence = evidence.to_owned();
    for request in requests.iter().filter(|it| it.has_failed) {
        if agents.iter().any(|it| it.is(&request.agent)) {
            let name = &request.agent.name;
            evidence += &format!(" Since then, {name} has fetched its settings and not connected.");
        }
    }
    let message = format!("{} lost: {cause}.", subject_of(agents));
    let times = agents.iter().filter_map(|it| it.lost_at.or(it.last_seen));
    let target = if is_one {
        agents[0].target()
    } else {
        agents[0].target_of_host()
    };
    Problem::new("agent-lost", Severity::Error, message, evidence)
        .of_agents(agents)
        .since(times.reduce(f64::min))
        .with(Remedy::Forget(target))
}

fn failed_start(request: &Request) -> Problem {
    let Request { agent, host, .. } = request;
    let message = format!(
        "{} on {host} fetched its settings, and did not start. Its own output may say why.",
        agent.name
    );
    let evidence = "No connection has come from it. A bad setting, a missing plugin or device, or \
                    a firewall on the data ports can do that.";
    let mut problem = Problem::new("failed-start", Severity::Warning, message, evidence);
    problem.concerned.push(agent.clone());
    problem.of_agent(&agent.name).since(request.at)
}
