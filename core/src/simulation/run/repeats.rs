//! What the manager's repeats tell. It sends an epoch again while a component is silent, and in
//! epoch 0 its `SimState`. When it gives up it sends no error: it only stops the run.

use std::sync::Arc;

use super::{Failure, Run, RunState, Step};
use crate::simulation::report::MessageId;
use crate::text;

/// What is known of the manager's wait in the current epoch.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Repeats {
    /// Whether a further component has become ready since the manager's latest message.
    pub is_answered: bool,
    /// Whether the manager's count of its messages shows a repeat, of this epoch or an earlier one.
    is_counted: bool,
    /// The triggers of the first of its messages that was heard.
    first_triggers: Arc<[MessageId]>,
}

impl Run {
    /// Takes the manager's `Epoch`, or for epoch 0 its `SimState`.
    pub(in crate::simulation) fn note_epoch(
        &mut self,
        number: u32,
        simulated: Option<[f64; 2]>,
        id: Option<&MessageId>,
        triggers: Vec<MessageId>,
        at: f64,
    ) -> Step {
        let mut step = self.begin_epoch(number, simulated, at);
        if step == Step::Ignored {
            return step;
        }
        if step == Step::Began
            && self.is_joined_at_a_repeat(&triggers)
            && let Some(epoch) = self.epochs.back_mut()
        {
            let epoch = Arc::make_mut(epoch);
            epoch.is_timed = false;
            epoch.repeats = 1;
            step = Step::Repeated;
        }
        self.repeats.is_answered = false;
        self.repeats.is_counted = id.is_some_and(|it| it.number > u64::from(number) + 1);
        match step {
            Step::Repeated => self.note_triggers(number, &triggers),
            _ => self.repeats.first_triggers = triggers.into(),
        }
        step
    }

    /// Returns whether that is news.
    pub(in crate::simulation) fn stop(&mut self, at: f64) -> bool {
        if self.state() == RunState::Running {
            if self.is_given_up() {
                self.failure = Some(self.silence())
            } else {
                self.close_epoch(None, at)
            }
        }
        !std::mem::replace(&mut self.has_stopped, true)
    }

    /// An epoch's first message names all components, since all were ready in the one before.
    fn is_joined_at_a_repeat(&self, triggers: &[MessageId]) -> bool {
        let is_known = |id: &MessageId| self.components.contains_key(id.sender.as_str());
        self.epochs.len() == 1
            && self.has_plan_of_components
            && (1..self.components.len()).contains(&triggers.len())
            && triggers.iter().all(is_known)
    }

    /// A repeat names those who are ready. While nobody is, it still names those of the epoch before.
    fn note_triggers(&mut self, number: u32, triggers: &[MessageId]) {
        let first = std::mem::take(&mut self.repeats.first_triggers);
        for id in first.iter().chain(triggers) {
            // Past the limit, their own messages are counted as skipped.
            let _ = self.enrol(&id.sender);
        }
        let is_of_earlier_epoch = |id: &MessageId| {
            self.components
                .get(id.sender.as_str())
                .is_some_and(|it| it.ready_message >= Some(id.number) && it.ready_in < Some(number))
        };
        let names_everybody =
            self.has_plan_of_components && triggers.len() >= self.components.len();
        if names_everybody || triggers.iter().any(is_of_earlier_epoch) {
            return;
        }
        for id in triggers {
            if let Some(component) = self.components.get_mut(id.sender.as_str())
                && component.ready_in < Some(number)
            {
                component.ready_in = Some(number);
                component.ready_message = Some(id.number);
            }
        }
    }

    fn is_given_up(&self) -> bool {
        let Some(epoch) = self.epoch() else {
            return false;
        };
        if epoch.repeats == 0 {
            // The one message that was heard may itself be the last repeat.
            let is_unanswered = epoch.number == 0 || !self.repeats.is_answered;
            return self.epochs.len() == 1 && self.repeats.is_counted && is_unanswered;
        }
        // A late answer to the last epoch is followed by a stop too.
        let may_be_last = epoch.number >= self.planned_epochs.unwrap_or(1);
        !(may_be_last && self.repeats.is_answered && self.awaited().next().is_none())
    }

    fn silence(&self) -> Failure {
        let is_repeated = self.epoch().is_some_and(|it| it.repeats > 0);
        let silent = if is_repeated {
            Vec::from_iter(self.awaited())
        } else {
            Vec::new()
        };
        let who = match silent[..] {
            [] => "a component whose name is not known".to_owned(),
            _ => text::list(&silent, 5),
        };
        Failure {
            component: silent.first().map(|&name| name.to_owned()),
            description: format!("The manager stopped the run after no answer from {who}."),
            epoch: self.epoch().map(|it| it.number),
        }
    }
}
