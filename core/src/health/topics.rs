//! What is wrong in the settings, given the topics that really flow.

use std::collections::BTreeSet;

use super::{Problem, Remedy};
use crate::Severity;
use crate::settings::{Agent, Finding, Fix, Routing, Settings, check_routed, near_miss};
use crate::topic::{Subscription, SubscriptionIndex, is_reserved};

/// The search for near misses ends after this many pairs of a subscription and a topic.
const MAX_COMPARISONS: usize = 100_000;
const OF_THE_SETTINGS: &str = " of the settings.";

pub(crate) fn problems_of_file(settings: &Settings, live: &[String]) -> Vec<Problem> {
    let routing = Routing::of(settings);
    let mut problems = near_misses(settings, &routing, live);
    problems.extend(
        check_routed(settings, &routing, live)
            .iter()
            .map(Problem::from),
    );
    problems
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
}

/// A subscription that gets any live topic is not a mistake, however close another comes.
fn near_misses(settings: &Settings, routing: &Routing, live: &[String]) -> Vec<Problem> {
    let all: Vec<(&Agent, &Subscription)> = routing
        .agents
        .iter()
        .flat_map(|agent| agent.subscriptions.iter().map(move |it| (agent, it)))
        .collect();
    let index = SubscriptionIndex::new(all.iter().map(|(_, subscription)| *subscription));
    let fed = BTreeSet::from_iter(
        live.iter()
            .flat_map(|topic| index.matching(topic.as_bytes())),
    );
    let declared = BTreeSet::from_iter(routing.topics());
    let unfed = all
        .iter()
        .enumerate()
        .filter(|(place, _)| !fed.contains(place))
        .map(|(_, pair)| *pair);
    let pairs = unfed
        .flat_map(|pair| live.iter().map(move |topic| (pair, topic)))
        .take(MAX_COMPARISONS);
    let problem = |((agent, subscription), topic): ((&Agent, &Subscription), &String)| {
        let text = subscription.text();
        // With both declared, one publisher has just not started.
        if is_reserved(topic) || (declared.contains(text) && declared.contains(topic.as_str())) {
            return None;
        }
        let reason = reason(subscription, topic).filter(|_| !agent.receives(topic.as_bytes()))?;
        let message = format!(
            "{} gets nothing from {topic:?}, because it subscribes to {text:?}: {reason}.",
            agent.name
        );
        let evidence = format!("Messages come on {topic:?}, and none that {text:?} matches.");
        let fix = Fix::resubscription(settings, &agent.name, text, topic);
        Some(
            Problem::new("near-miss", Severity::Warning, message, evidence)
                .of_agent(&agent.name)
                .on_topic(topic)
                .with(Remedy::Edit(fix)),
        )
    };
    pairs.filter_map(problem).collect()
}

fn reason(subscription: &Subscription, topic: &str) -> Option<String> {
    let text = subscription.text();
    // Names that differ in a number are usually two of a kind.
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let is_typo =
        || near_miss(text, [topic].into_iter()).is_some() && letters(text) != letters(topic);
    let slip = subscription.miss(topic).filter(|miss| miss.is_slip);
    slip.map(|miss| miss.reason)
        .or_else(|| is_typo().then(|| "one of them seems to be misspelt".to_owned()))
}
