//! What is wrong with a network now, and what would put it right.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize};

use super::{AgentState, AgentStatus, Peer, Subscriber, boards, compatibility};
use crate::Severity;
use crate::settings::{Agent, Fix, Role, Settings, near_miss};
use crate::text::{self, printable};

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Its kind, such as `agent-lost`.
    pub code: String,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, and why.
    pub message: String,
    /// What shows it.
    #[serde(default)]
    pub evidence: String,
    /// The agent or the section that it is about.
    pub agent: Option<String>,
    /// The topic that it is about.
    pub topic: Option<String>,
    /// What would put it right, where that is clear.
    #[serde(default, deserialize_with = "known_remedy")]
    pub remedy: Option<Remedy>,
}

/// A step that answers a [`Problem`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// Change the settings.
    Edit(Fix),
    /// Give the first section the second name, and keep its topic.
    RenameAgent(String, String),
    /// End the pause.
    Resume,
    /// Relaunch the broker.
    Relaunch,
    /// Tell all agents to restart.
    RestartAgents,
    /// Accept that the lost agent of this name is off.
    Forget(String),
    /// Acknowledge the episodes of that alarm, up to this number.
    Acknowledge(String, u64),
    /// Make that alarm forget its senders that have gone.
    ForgetSenders(String),
    /// Take note of what the alarms have missed.
    DismissMissed,
}

/// A request for the settings, by something that has not connected since.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub name: String,
    pub host: String,
    pub is_board: bool,
}

/// What the broker sees.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub settings: &'a Settings,
    pub agents: &'a [AgentStatus],
    pub peers: &'a [Peer],
    pub requests: &'a [Request],
}

impl Problem {
    /// Control characters in its texts are made visible.
    pub fn new(
        code: &str,
        severity: Severity,
        message: impl AsRef<str>,
        evidence: impl AsRef<str>,
    ) -> Self {
        Self {
            code: code.to_owned(),
            severity,
            message: printable(message.as_ref()),
            evidence: printable(evidence.as_ref()),
            agent: None,
            topic: None,
            remedy: None,
        }
    }

    pub(crate) fn of_agent(self, name: &str) -> Self {
        Self {
            agent: Some(name.to_owned()),
            ..self
        }
    }

    pub(crate) fn on_topic(self, topic: impl ToString) -> Self {
        Self {
            topic: Some(topic.to_string()),
            ..self
        }
    }

    /// Adds what would put it right.
    pub fn with(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self {
            remedy: remedy.into(),
            ..self
        }
    }

    /// Tells it from other problems. Figures that change are only in the evidence.
    pub fn key(&self) -> String {
        format!("{} {}", self.code, self.message)
    }
}

/// A later release may offer a remedy that this one lacks.
fn known_remedy<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Remedy>, D::Error> {
    Ok(Remedy::deserialize(serde_json::Value::deserialize(input)?).ok())
}

pub(crate) fn problems_of_agents(facts: Facts<'_>) -> Vec<Problem> {
    let mut problems = Vec::from_iter(
        facts
            .agents
            .iter()
            .filter_map(|it| state_problem(it, facts)),
    );
    problems.extend(facts.peers.iter().filter_map(backlog));
    problems.extend(
        facts
            .requests
            .iter()
            .filter_map(|it| missing_section(it, facts)),
    );
    problems.extend(compatibility::problems(facts));
    problems.extend(boards::problems(facts));
    problems
}

fn state_problem(agent: &AgentStatus, facts: Facts<'_>) -> Option<Problem> {
    const STRANDED: &str =
        "A relaunch changed a port or the encryption, and agents read those only when they start.";
    let who = agent.name_and_host();
    let problem = match agent.state {
        AgentState::Lost => {
            let (message, evidence) = match agent.is_stranded {
                true => (
                    format!(
                        "{who} is lost: it cannot reach the broker since the relaunch. Start it again."
                    ),
                    STRANDED,
                ),
                false if !agent.connections.is_empty() => (
                    format!("{who} is lost: its computer or its link is down."),
                    "Its computer answers nothing. Its connections and its messages are kept for its return.",
                ),
                false => (
                    format!(
                        "{who} is lost: it was killed or has crashed, or its computer or its link is down."
                    ),
                    "Its connections ended, and it sent no shutdown event.",
                ),
            };
            Problem::new("agent-lost", Severity::Error, message, evidence)
                .with(Remedy::Forget(agent.name.clone()))
        }
        AgentState::Running if agent.is_stranded => {
            let message =
                format!("{who} has lost one of its connections in the relaunch. Restart it.");
            Problem::new("stranded", Severity::Error, message, STRANDED).with(Remedy::RestartAgents)
        }
        AgentState::Running if let Some(role) = agent.lacks => {
            let message = format!("{who} has lost its {role}, and has not noticed. Restart it.");
            let evidence = "That connection ended, as after a fault of the link, and only the other has come back.";
            Problem::new("half-connected", Severity::Error, message, evidence)
        }
        AgentState::Running
            if agent.has_older_settings && facts.settings.get(&[&agent.name]).is_none() =>
        {
            let message = format!("{who} has lost its section, so it would not start again.");
            let evidence = format!(
                "It runs with the settings that it fetched. Put [{}] back, or start it under the name of another section.",
                agent.name
            );
            Problem::new("older-settings", Severity::Warning, message, evidence)
        }
        AgentState::Running if agent.has_older_settings => {
            let message = format!("{who} runs with older settings. Restart it.");
            let mut evidence = format!(
                "[{}] or [agents] has changed since it fetched them.",
                agent.name
            );
            let unwanted = text::list(unwanted_topics(agent, facts), 4);
            if !unwanted.is_empty() {
                evidence += &format!(" Until it is restarted, it still receives {unwanted}.");
            }
            // A board takes no commands.
            Problem::new("older-settings", Severity::Warning, message, evidence)
                .with((!agent.is_board).then_some(Remedy::RestartAgents))
        }
        _ => return None,
    };
    Some(problem.of_agent(&agent.name))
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

fn backlog(peer: &Peer) -> Option<Problem> {
    let traffic =
        (peer.role == Role::Subscriber && peer.falling_behind).then_some(&peer.traffic)?;
    let who = peer.agent.as_ref().map_or_else(
        || format!("The subscriber at {peer}"),
        |agent| agent.name.clone(),
    );
    let message = format!(
        "{who} reads too slowly. When the queues are full, it is disconnected and loses what waits."
    );
    let evidence = format!(
        "{} bytes wait for it, the oldest for {:.0} s.",
        text::count(traffic.queued_bytes),
        traffic.queued_seconds
    );
    Some(Problem {
        agent: peer.agent.as_ref().map(|agent| agent.name.clone()),
        ..Problem::new("falling-behind", Severity::Warning, message, evidence)
    })
}

fn missing_section(Request { name, host, .. }: &Request, facts: Facts<'_>) -> Option<Problem> {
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
            .with(remedy),
    )
}
