//! How an agent is doing, in a few words. One that runs is green only if nothing is wrong with it.

use eframe::egui::{RichText, Visuals};
use mads_core::health::{AgentState, AgentStatus, Problem};
use mads_core::text::counted;

use crate::gui::kit::icons;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::model::problems::ProblemsModel;
use crate::gui::pages::agents::processes::Row;

/// Its state, with an icon and in its colour.
pub fn state_text(agent: &AgentStatus, worst: Option<&Problem>, visuals: &Visuals) -> RichText {
    let colours = palette(visuals);
    let (icon, colour) = match (agent.state, worst) {
        (AgentState::Lost, _) => (icons::X_CIRCLE, colours.error),
        (AgentState::Running, Some(problem)) => {
            (icons::WARNING, Tone::from(problem.severity).colour(visuals))
        }
        (AgentState::Running, None) => (icons::CHECK_CIRCLE, colours.good),
        (AgentState::Stopped, _) => (icons::MINUS_CIRCLE, colours.weak),
        (AgentState::NotStarted, _) => (icons::CIRCLE_DASHED, colours.weak),
    };
    RichText::new(format!("{icon} {}", agent.state)).color(colour)
}

/// Such as `9 running (2 with problems), 1 lost`.
pub fn summary(rows: &[Row<'_>], problems: &ProblemsModel) -> String {
    let (failed, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|it| it.has_failed());
    let mut parts = Vec::new();
    for state in [
        AgentState::Running,
        AgentState::Lost,
        AgentState::Stopped,
        AgentState::NotStarted,
    ] {
        let alike = || others.iter().filter(|it| it.state() == state);
        let troubled = alike().filter(|it| it.has_problem(problems)).count();
        match alike().count() {
            0 => {}
            count if state != AgentState::Running || troubled == 0 => {
                parts.push(format!("{count} {state}"))
            }
            count if troubled == 1 => parts.push(format!("{count} {state} (1 with a problem)")),
            count => parts.push(format!("{count} {state} ({troubled} with problems)")),
        }
    }
    if !failed.is_empty() {
        parts.push(format!("{} failed", failed.len()));
    }
    if parts.is_empty() {
        counted(0, "agent")
    } else {
        parts.join(", ")
    }
}
