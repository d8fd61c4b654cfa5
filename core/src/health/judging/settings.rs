//! Agents whose settings have changed, or that have none.

use std::collections::BTreeSet;

use super::{grouped, names_of};
use crate::Severity;
use crate::health::{AgentState, AgentStatus, Facts, Problem, Remedy, Request, Subscriber};
use crate::settings::{Agent, Fix, near_miss};
use crate::text;

const MOST_CHANGES: usize = 6;

pub(super) fn problems(facts: Facts<'_>) -> Vec<Problem> {
    let is_outdated = |it: &&AgentStatus| {
        it.state == AgentState::Running && it.has_older_settings && !it.is_stranded
    };
    let (kept, orphaned): (Vec<_>, Vec<_>) = (facts.agents.iter().filter(is_outdated))
        .partition(|it| facts.settings.get(&[&it.name]).is_some());
    let mut problems = Vec::from_iter(orphaned.into_iter().map(lost_section));
    // A change in [agents] concerns many.
    for (evidence, agents) in grouped(kept, |it| evidence_of_change(it, facts)) {
        problems.push(older_settings(&agents, &evidence));
    }
    let requests = facts.requests.iter();
    problems.extend(requests.filter_map(|it| missing_section(it, facts)));
    problems
}

fn lost_section(agent: &AgentStatus) -> Problem {
    let who = agent.name_and_host();
    let message = format!("{who} has lost its section, so it would not start again.");
    let evidence = format!(
        "It runs with the settings that it fetched. Put [{}] back, or start it under the name of another section.",
        agent.name
    );
    Problem::new("older-settings", Severity::Warning, message, evidence).of_agents(&[agent])
}

fn older_settings(agents: &[&AgentStatus], evidence: &str) -> Problem {
    let message = match agents {
        [agent] => format!(
            "{} runs with older settings. Restart it.",
            agent.name_and_host()
        ),
        _ => format!(
            "{} run with older settings. Restart them.",
            names_of(agents)
        ),
    };
    let obedient = agents.iter().filter(|it| it.takes_commands());
    let targets = Vec::from_iter(obedient.map(|it| it.target()));
    Problem::new("older-settings", Severity::Warning, message, evidence)
        .of_agents(agents)
        .with((!targets.is_empty()).then_some(Remedy::Restart(targets)))
}

fn evidence_of_change(agent: &AgentStatus, facts: Facts<'_>) -> String {
    let mut evidence = match text::list(&agent.changed_settings, MOST_CHANGES) {
        unknown if unknown.is_empty() => {
            format!(
                "[{}] or [agents] has changed since it fetched them.",
                agent.name
            )
        }
        changes => format!("Changed since the start: {changes}."),
    };
    let unwanted = text::list(unwanted_topics(agent, facts), 4);
    if !unwanted.is_empty() {
        evidence += &format!(" Until it is restarted, it still receives {unwanted}.");
    }
    evidence
}

/// Those that an agent has been sent and keeps, and that its section no longer asks for.
fn unwanted_topics(agent: &AgentStatus, facts: Facts<'_>) -> BTreeSet<String> {
    let section = Agent::of(facts.settings, &agent.name);
    let is_asked_for = |topic: &[u8]| section.as_ref().is_some_and(|it| it.receives(topic));
    let mut unwanted = BTreeSet::new();
    let peers = facts.peers.iter();
    for peer in peers.filter(|peer| agent.connections.contains(&peer.id)) {
        let subscriber = Subscriber::of(peer, section.as_ref(), std::slice::from_ref(agent));
        for (topic, _) in &peer.traffic.by_topic {
            let bytes = topic.as_bytes();
            if subscriber.by_section(bytes).is_some() && !is_asked_for(bytes) {
                unwanted.insert(topic.to_string());
            }
        }
    }
    unwanted
}

fn missing_section(request: &Request, facts: Facts<'_>) -> Option<Problem> {
    let name = &request.agent.name;
    let host = &request.host;
    if facts.settings.get(&[name]).is_some() {
        return None;
    }
    let near = near_miss(name, facts.settings.sections().map(|(section, _)| section));
    let advice = near.map_or(
        "Add one, or start it with -n and the name of another.".to_owned(),
        |near| format!("The file has [{near}]."),
    );
    let is_in_use = |section: &str| {
        facts
            .agents
            .iter()
            .any(|it| it.name == section && it.state == AgentState::Running)
    };
    let remedy = match near {
        Some(near) if !is_in_use(near) => Remedy::RenameAgent(near.to_owned(), name.clone()),
        _ => Remedy::Edit(Fix::setting(
            format!("Add [{name}]"),
            name,
            &[("pub_topic", name)],
        )),
    };
    let message =
        format!("The agent {name} cannot start, because there is no section [{name}]. {advice}");
    let evidence = format!("It asked for the settings from {host}, and did not connect.");
    Some(
        Problem::new("missing-section", Severity::Error, message, evidence)
            .of_agent(name)
            .since(request.at)
            .with(remedy),
    )
}
