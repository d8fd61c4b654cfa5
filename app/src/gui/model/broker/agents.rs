//! What the window knows of the agents, and its commands to some of them.

use mads_core::broker::Command;
use mads_core::health::{AgentStatus, Instruction, Observation, RollCall};

use super::BrokerModel;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{Intent, ShellIntent};

impl BrokerModel {
    /// What it sees now.
    pub fn observation(&self) -> Observation<'_> {
        Observation {
            routing: &self.routing,
            agents: &self.status.agents,
            peers: &self.status.peers,
            problems: &self.status.problems,
        }
    }

    /// Those that would read other values if they started again. One whose section has gone would
    /// not start.
    pub fn outdated_agents(&self) -> Vec<&AgentStatus> {
        let outdated = self.status.agents.iter().filter(|it| it.has_older_settings);
        outdated
            .filter(|it| self.routing.agent(&it.name).is_some())
            .collect()
    }

    /// There is none if no command can reach any of them, or one is on its way.
    pub fn restart_of_outdated(&self) -> Option<Intent> {
        let obedient = self
            .outdated_agents()
            .into_iter()
            .filter(|it| it.takes_commands());
        let targets = Vec::from_iter(obedient.map(AgentStatus::target));
        let is_possible = self.rights.control && !targets.is_empty() && self.open_call().is_none();
        is_possible.then(|| Command::Tell(Instruction::Restart, targets).into())
    }

    /// The latest command for which agents are still awaited.
    pub fn open_call(&self) -> Option<&RollCall> {
        self.status.roll_calls.iter().rfind(|it| !it.is_over())
    }

    /// Says what has come of the commands that have ended since those of the last status.
    pub(super) fn tell_of_calls(&mut self, earlier: &[RollCall], effects: &mut Effects) {
        let was_over = |call: &RollCall| {
            earlier
                .iter()
                .any(|it| it.number == call.number && it.is_over())
        };
        for call in self
            .status
            .roll_calls
            .iter()
            .filter(|it| it.is_over() && !was_over(it))
        {
            let tone = if call.has_succeeded() {
                Tone::Good
            } else {
                Tone::Warning
            };
            let text = call.summary();
            if let Some(earlier) = self.call_notice.take() {
                effects.request(ShellIntent::DismissNotice(earlier));
            }
            self.call_notice = call.has_succeeded().then(|| text.clone());
            effects.notify(tone, text);
        }
    }
}
