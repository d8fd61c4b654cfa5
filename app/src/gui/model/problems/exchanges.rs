//! The problems of runs, and of the queues on their exchanges.

use std::collections::BTreeSet;

use mads_core::health::{Problem, problems_of_exchange, sort_problems_of_runs};
use mads_core::text::excerpt;

use crate::gui::model::effects::Effects;
use crate::gui::model::sources::{Sources, queues_unknown};

#[derive(Default)]
pub struct ExchangeProblems {
    pub problems: Vec<Problem>,
    /// Why the queues of an exchange are not checked.
    pub hidden_queues: Option<String>,
}

impl ExchangeProblems {
    /// A live run that has newly failed, or lost its manager, raises an alert.
    pub fn check(&mut self, sources: &Sources, effects: &mut Effects) {
        let earlier = std::mem::take(self).problems;
        let mut seen_queues = BTreeSet::new();
        for source in sources.iter() {
            let Some(tracker) = sources.simulations(source) else {
                continue;
            };
            let queues = match source.survey().zip(source.bound()) {
                Some((Ok(topology), bound)) => {
                    topology.queues_of(&bound.exchange.name).unwrap_or_default()
                }
                Some((Err(cause), _)) => {
                    self.hidden_queues = Some(queues_unknown(Some(cause)));
                    Vec::new()
                }
                None => Vec::new(),
            };
            let found = match sources.run_of(source) {
                Some(run) => problems_of_exchange(tracker, run.name(), run.now, &queues),
                None => problems_of_exchange(tracker, &source.name(), sources.now, &queues),
            };
            for problem in found {
                let has_ended = matches!(problem.code.as_str(), "run-failed" | "manager-lost");
                if source.is_live()
                    && has_ended
                    && earlier.iter().all(|it| it.key() != problem.key())
                {
                    effects.alerts.push(excerpt(&problem.message, 200));
                }
                // A queue may be bound to several exchanges.
                if problem.code != "falling-behind" || seen_queues.insert(problem.agent.clone()) {
                    self.problems.push(problem);
                }
            }
        }
        sort_problems_of_runs(&mut self.problems);
    }
}
