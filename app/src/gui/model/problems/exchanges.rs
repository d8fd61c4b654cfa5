//! The problems of runs, and of the queues on their exchanges.

use std::collections::BTreeSet;

use mads_core::health::{Problem, problem_of_queue, problems_of_run};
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
    /// A live run that has newly failed raises an alert.
    pub fn check(&mut self, sources: &Sources, effects: &mut Effects) {
        let earlier = std::mem::take(self).problems;
        let mut seen_queues = BTreeSet::new();
        for source in sources.iter() {
            let Some(tracker) = sources.simulations(source) else {
                continue;
            };
            let found = match sources.run_of(source) {
                Some(run) => problems_of_run(tracker, run.name(), run.now),
                None => problems_of_run(tracker, &source.name(), sources.now),
            };
            for problem in found {
                if source.is_live() && problem.code == "run-failed" && !earlier.contains(&problem) {
                    effects.alerts.push(excerpt(&problem.message, 200));
                }
                self.problems.push(problem);
            }
            match source.survey().zip(source.bound()) {
                Some((Ok(topology), bound)) => {
                    for (queue, _) in topology.queues_of(&bound.exchange.name).unwrap_or_default() {
                        if seen_queues.insert(&queue.name) {
                            self.problems.extend(problem_of_queue(queue));
                        }
                    }
                }
                Some((Err(cause), _)) => self.hidden_queues = Some(queues_unknown(Some(cause))),
                None => {}
            }
        }
    }
}
