//! What is wrong in the settings, given the topics that really flow.

use super::{Problem, Remedy};
use crate::settings::{Finding, Routing, Settings, check_routed};

const OF_THE_SETTINGS: &str = " of the settings.";

pub(crate) fn problems_of_file(settings: &Settings, live: &[String]) -> Vec<Problem> {
    let findings = check_routed(settings, &Routing::of(settings), live);
    findings.iter().map(Problem::from).collect()
}

impl From<&Finding> for Problem {
    fn from(finding: &Finding) -> Self {
        let problem = Self::new(
            finding.code,
            finding.severity,
            &finding.message,
            format!("Line {}{OF_THE_SETTINGS}", finding.line),
        );
        Self {
            agent: finding.path.first().cloned(),
            topic: finding.topic.clone(),
            ..problem
        }
        .with(finding.fix.clone().map(Remedy::Edit))
    }
}

impl Problem {
    /// Whether it was made from a [`Finding`]. Only its evidence says so in the edit protocol.
    pub fn is_in_file(&self) -> bool {
        self.evidence.starts_with("Line ") && self.evidence.ends_with(OF_THE_SETTINGS)
    }

    /// Whether it says nothing of how an agent is doing. One that misses real messages is not well.
    pub fn is_only_in_file(&self) -> bool {
        self.is_in_file() && self.code != "near-miss"
    }
}
