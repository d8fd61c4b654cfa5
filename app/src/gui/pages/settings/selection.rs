//! What is chosen on the page, and what its parts ask of it.

use mads_core::settings::{Draft, Removal, Route};
use mads_core::text::excerpt;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection {
    #[default]
    Nothing,
    Section(String),
    Topic(String),
    Line(Line),
    /// A queue of an exchange, or a component of a run.
    Peer(String),
}

/// A line of the graph, between a topic and an agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub topic: String,
    pub agent: String,
    /// Whether it leads from the agent to the topic.
    pub is_publishing: bool,
}

pub enum Action {
    Select(Selection),
    /// Opens the form that adds agents.
    NewAgent,
    /// Shows where a problem is: at that line of the text, or in that section.
    Locate {
        line: usize,
        section: Option<String>,
    },
}

impl Selection {
    pub fn section(&self) -> Option<&str> {
        match self {
            Self::Section(name) => Some(name),
            _ => None,
        }
    }

    /// The agent that is chosen, or that the chosen line touches.
    pub fn agent(&self) -> Option<&str> {
        match self {
            Self::Line(line) => Some(&line.agent),
            other => other.section(),
        }
    }
}

impl Line {
    /// Where it starts, and where it ends.
    pub fn ends(&self) -> [String; 2] {
        let agent = excerpt(&self.agent, 60);
        let topic = excerpt(&self.topic, 60);
        if self.is_publishing {
            [agent, topic]
        } else {
            [topic, agent]
        }
    }

    /// Why it is there, and how it can be deleted. There is nothing once an edit has removed it.
    pub fn route(&self, draft: &Draft) -> Option<Route> {
        let [from, to] = self.ends();
        let plain = |reason: String, fix| Route {
            reason,
            is_accidental: false,
            removal: Removal::Plain(fix),
        };
        if !self.is_publishing {
            return draft.route(&self.topic, &self.agent).or_else(|| {
                let fix = draft.unsubscribing(&self.agent, &self.topic)?;
                Some(plain(
                    format!("{to} subscribes to \"{from}\", which has no publisher."),
                    fix,
                ))
            });
        }
        if draft.routing().agent(&self.agent)?.publishes.as_ref() != Some(&self.topic) {
            return None;
        }
        let reason = format!("{from} publishes on \"{to}\". Without this line, it has no topic.");
        Some(plain(reason, draft.publishing(&self.agent, "")?))
    }
}
