//! What is wrong with a network now, and what would put it right.

use serde::{Deserialize, Deserializer, Serialize};

use super::{AgentKey, AgentStatus, Peer};
use crate::Severity;
use crate::settings::{Fix, Settings};
use crate::text::printable;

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
    /// The rows of agents that it is about, if it tells namesakes apart or is about several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub concerned: Vec<AgentKey>,
    /// When it began, in seconds since the Unix epoch, if that is known.
    #[serde(default)]
    pub since: Option<f64>,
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
    /// Tell these agents to restart. Each is an [`AgentStatus::target`].
    Restart(Vec<String>),
    /// Accept that these agents are off, and take note of their errors.
    Forget(String),
    /// Acknowledge the episodes of that alarm, up to this number.
    Acknowledge(String, u64),
    /// Make that alarm forget its senders that have gone.
    ForgetSenders(String),
    /// Take note of what the alarms have missed.
    DismissMissed,
}

/// A request for the settings, by something that has not connected since.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub agent: AgentKey,
    pub host: String,
    pub is_board: bool,
    /// Of its first attempt, in seconds since the Unix epoch.
    pub at: f64,
    /// It has a section, and its time to connect is over.
    pub has_failed: bool,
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
            concerned: Vec::new(),
            since: None,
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

    pub(crate) fn of_agents(mut self, agents: &[&AgentStatus]) -> Self {
        self.concerned = agents.iter().map(|it| it.key()).collect();
        match agents {
            [only] => self.of_agent(&only.name),
            _ => self,
        }
    }

    pub(crate) fn since(self, at: impl Into<Option<f64>>) -> Self {
        Self {
            since: at.into(),
            ..self
        }
    }

    /// Whether it is about that agent.
    pub fn concerns(&self, agent: &AgentStatus) -> bool {
        if self.concerned.is_empty() {
            self.agent.as_ref() == Some(&agent.name)
        } else {
            self.concerned.iter().any(|key| agent.is(key))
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
