//! What agents report of themselves, and what the broker sees of them, as one list.

use eframe::egui::{Color32, Visuals};
use mads_core::health::{Change, ChangeKind};
use mads_core::store::AgentEvent;

use crate::gui::kit::icons;
use crate::gui::kit::theme::palette;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::sources::{OpenSource, Sources};

/// The broker's word on an agent's start or end is left out if the agent's own is this close.
const SAME_SECONDS: f64 = 5.0;

pub struct Happening<'a> {
    pub at: f64,
    pub agent: &'a str,
    pub host: &'a str,
    pub kind: &'a str,
    pub detail: &'a str,
    /// Whether the agent runs from here on, if this tells.
    pub is_running: Option<bool>,
    pub simulated_at: Option<f64>,
    is_error: bool,
}

impl<'a> From<&'a AgentEvent> for Happening<'a> {
    fn from(event: &'a AgentEvent) -> Self {
        let AgentEvent {
            at,
            agent,
            host,
            kind,
            detail,
            is_error,
            simulated_at,
        } = event;
        let is_running = match kind.as_str() {
            "startup" | "run started" => Some(true),
            "shutdown" | "run stopped" => Some(false),
            _ => None,
        };
        Self {
            at: *at,
            agent,
            host,
            kind,
            detail,
            is_running,
            simulated_at: *simulated_at,
            is_error: *is_error,
        }
    }
}

impl<'a> From<&'a Change> for Happening<'a> {
    fn from(change: &'a Change) -> Self {
        use ChangeKind as Kind;
        let (kind, detail) = match change.kind {
            Kind::Connected => ("connected", ""),
            Kind::Stopped => ("shutdown", ""),
            Kind::Lost => ("lost", ""),
            Kind::InstanceLost => ("instance lost", "(others still run)"),
            Kind::Crashed => ("crashed", "(and started again)"),
            Kind::Error => ("error", change.detail.as_str()),
            Kind::BrokerStopped => ("disconnected", "(the broker stopped)"),
            Kind::BrokerLost => (
                "disconnected",
                "(the broker was killed, or its computer went down)",
            ),
        };
        Self {
            at: change.at,
            agent: &change.agent,
            host: &change.host,
            kind,
            detail,
            is_running: match change.kind {
                Kind::Connected => Some(true),
                Kind::InstanceLost | Kind::Crashed | Kind::Error => None,
                Kind::Stopped | Kind::Lost | Kind::BrokerStopped | Kind::BrokerLost => Some(false),
            },
            simulated_at: None,
            is_error: !matches!(
                change.kind,
                Kind::Connected | Kind::Stopped | Kind::BrokerStopped
            ),
        }
    }
}

impl Happening<'_> {
    pub fn is_epoch(&self) -> bool {
        self.kind == "epoch"
    }

    pub fn look(&self, visuals: &Visuals) -> (&'static str, Color32) {
        let colours = palette(visuals);
        match self.is_running {
            _ if self.is_error => (icons::X_CIRCLE, colours.error),
            Some(true) => (icons::PLAY, colours.good),
            Some(false) => (icons::STOP, colours.weak),
            None if self.kind == "message" => (icons::INFO, colours.accent),
            None if self.is_epoch() => (icons::CARET_RIGHT, colours.weak),
            None if ["warning", "epoch sent again", "skipped"].contains(&self.kind) => {
                (icons::WARNING, colours.warning)
            }
            None => (icons::FLAG, colours.warning),
        }
    }
}

/// The oldest first. The broker's are of the first source only.
pub fn happenings<'a>(
    source: Option<&OpenSource>,
    sources: &'a Sources,
    broker: &'a BrokerModel,
) -> Vec<Happening<'a>> {
    let held = source.and_then(|open| sources.history.source(&open.id));
    let mut all = Vec::from_iter(
        held.into_iter()
            .flat_map(|it| it.events())
            .map(Happening::from),
    );
    all.sort_by(|a, b| a.at.total_cmp(&b.at));
    let is_first = source.map(|it| &it.id) == sources.first().map(|it| &it.id);
    let is_news = |seen: &Happening<'_>| {
        let near = all[all.partition_point(|it| it.at < seen.at - SAME_SECONDS)..]
            .iter()
            .take_while(|it| it.at <= seen.at + SAME_SECONDS);
        let mut own = near.filter(|it| it.agent == seen.agent);
        match seen.kind {
            "error" => !own.any(|it| it.is_error),
            _ => seen.is_error || !own.any(|it| it.is_running == seen.is_running),
        }
    };
    if is_first {
        let changes = broker.status.history.iter().map(Happening::from);
        let seen = Vec::from_iter(changes.filter(is_news));
        all.extend(seen);
    }
    all.sort_by(|a, b| a.at.total_cmp(&b.at));
    all
}
