//! One word for a process and its agent together.

use std::fmt;

use eframe::egui::{RichText, Visuals};
use mads_core::health::AgentStatus;
use mads_core::plan::{ProcessState, ProcessStatus};

use crate::gui::kit::icons;
use crate::gui::kit::theme::palette;

/// How far a process has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Disabled,
    Stopped,
    Waiting,
    /// It is not ready, or its agent has not joined.
    Starting,
    /// It is no agent, as far as is known.
    Running,
    Joined,
    Publishing,
    Stopping,
    Failed,
}

/// A process that has not joined in this time may be one that never does.
const JOINING_SECONDS: f64 = 10.0;

impl Stage {
    pub fn of(process: &ProcessStatus, agent: Option<&AgentStatus>, now: f64) -> Self {
        let is_new = process.since.is_none_or(|at| now - at < JOINING_SECONDS);
        let has_joined = process.agent.is_some();
        match process.state {
            _ if process.crash.is_some() && !has_joined => Self::Failed,
            _ if process.is_ending => Self::Stopping,
            ProcessState::Failed => Self::Failed,
            ProcessState::Stopped if !process.is_enabled => Self::Disabled,
            ProcessState::Stopped => Self::Stopped,
            ProcessState::Waiting => Self::Waiting,
            ProcessState::Starting => Self::Starting,
            ProcessState::Running if has_joined => match agent {
                Some(agent) if agent.published_rate > 0.0 => Self::Publishing,
                _ => Self::Joined,
            },
            ProcessState::Running if is_new && process.section.is_some() => Self::Starting,
            ProcessState::Running => Self::Running,
        }
    }

    /// With its icon and in its colour. One that has a problem is not green.
    pub fn text(self, has_problem: bool, visuals: &Visuals) -> RichText {
        let colours = palette(visuals);
        let (icon, colour) = match self {
            Self::Failed => (icons::X_CIRCLE, colours.error),
            Self::Disabled => (icons::CIRCLE_DASHED, colours.weak),
            Self::Stopped => (icons::MINUS_CIRCLE, colours.weak),
            _ if has_problem => (icons::WARNING, colours.warning),
            Self::Waiting => (icons::PAUSE, colours.weak),
            Self::Starting | Self::Stopping => (icons::ARROWS_CLOCKWISE, colours.accent),
            Self::Running => (icons::PLAY, colours.accent),
            Self::Joined => (icons::CHECK_CIRCLE, colours.good),
            Self::Publishing => (icons::BROADCAST, colours.good),
        };
        RichText::new(format!("{icon} {self}")).color(colour)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Disabled => "disabled",
            Self::Stopped => "stopped",
            Self::Waiting => "waiting",
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Joined => "joined",
            Self::Publishing => "publishing",
            Self::Stopping => "stopping",
            Self::Failed => "failed",
        })
    }
}
