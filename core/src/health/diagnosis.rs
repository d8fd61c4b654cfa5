//! Follows the way from the publishers to one agent, and says where it is broken.

use super::receivers::feeders_of;
use super::{AgentState, AgentStatus, Check, Checks, Peer, Problem};
use crate::Severity;
use crate::settings::{Role, Routing};
use crate::text::{self, counted};
use crate::topic::Subscription;

/// What a broker sees at one moment.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    /// As the served settings declare it.
    pub routing: &'a Routing,
    /// Declared or seen.
    pub agents: &'a [AgentStatus],
    /// Every connection.
    pub peers: &'a [Peer],
    /// All that is known to be wrong.
    pub problems: &'a [Problem],
}

/// The reasons why an agent gets nothing, the worst first; or else what it does get.
pub fn why_nothing_arrives(agent: &AgentStatus, seen: Observation<'_>) -> Vec<Check> {
    let name = &agent.name;
    let mut checks = Checks::default();
    let is_about_it = |it: &&Problem| {
        it.severity != Severity::Note && (it.code == "paused" || it.concerns(agent))
    };
    for problem in seen.problems.iter().filter(is_about_it) {
        checks.fail("problem", &problem.message);
    }

    let subscriptions = seen
        .routing
        .agent(name)
        .map_or(&[][..], |it| &it.subscriptions);
    let own = Vec::from_iter(
        seen.peers
            .iter()
            .filter(|it| it.role == Role::Subscriber && agent.connections.contains(&it.id)),
    );
    let subscribes = own.iter().any(|peer| peer.own_topics().next().is_some());
    let obstacle = match agent.state {
        AgentState::NotStarted => Some(format!("{name} has not started.")),
        AgentState::Stopped => Some(format!("{name} has stopped.")),
        _ if subscriptions.is_empty() && !subscribes => Some(format!(
            "{name} subscribes to nothing: its section has no sub_topic."
        )),
        AgentState::Running if !subscribes => Some(format!(
            "No connection of {name} has subscribed to its topics. Check that it can reach the backend's port, and restart it."
        )),
        AgentState::Running | AgentState::Lost => None,
    };
    if let Some(obstacle) = obstacle {
        checks.fail("agent", obstacle);
    }
    for subscription in subscriptions {
        check_subscription(subscription, seen, &mut checks);
    }
    let is_sent_messages = agent.state == AgentState::Running && agent.delivered_rate > 0.0;
    if is_sent_messages && feeders_of(&agent.connections, seen).is_empty() {
        checks.warn(
            "traffic",
            "It is sent messages, but no connected publisher has a topic that it keeps.",
        );
    } else if is_sent_messages {
        let count = counted(agent.delivered as usize, "message");
        checks.pass(
            "traffic",
            format!("The broker has passed it {count}, and goes on doing so."),
        );
    }
    checks.0.sort_by_key(Check::rank);
    checks.0
}

fn check_subscription(subscription: &Subscription, seen: Observation<'_>, checks: &mut Checks) {
    let shown = format!("{:?}", subscription.text());
    let is_match = |topic: &[u8]| subscription.matches(topic);
    let senders = seen
        .peers
        .iter()
        .filter(|it| it.role == Role::Publisher && it.own_topics().any(is_match));
    let is_silent = |peer: &Peer| {
        seen.agents
            .iter()
            .any(|it| it.connections.contains(&peer.id) && it.published_rate == 0.0)
    };
    let are_silent = senders.clone().all(is_silent);
    let senders = text::list(
        senders.map(|it| {
            it.agent
                .as_ref()
                .map_or_else(|| it.to_string(), |agent| agent.name.clone())
        }),
        4,
    );
    if !senders.is_empty() {
        return if are_silent {
            checks.warn("subscription",
            format!(
                "{shown} matches what came from {senders}, but nothing has come in the last 5 s."
            ),
        )
        } else {
            checks.pass(
                "subscription",
                format!("{shown} matches what comes from {senders}."),
            )
        };
    }
    let publishes = |name: &str| {
        seen.routing
            .agent(name)
            .and_then(|it| it.publishes.as_deref())
            .is_some_and(|topic| is_match(topic.as_bytes()))
    };
    let state = |it: &AgentStatus| match it.state {
        AgentState::Running => format!(
            "{} (running, but it has sent nothing on that topic)",
            it.name
        ),
        state => format!("{} ({state})", it.name),
    };
    match text::list(
        seen.agents
            .iter()
            .filter(|it| publishes(&it.name))
            .map(state),
        4,
    ) {
        declared if declared.is_empty() => checks.fail(
            "subscription",
            format!("Nobody publishes a topic that {shown} matches."),
        ),
        declared => checks.fail(
            "subscription",
            format!("Nothing comes on {shown}. It should come from {declared}."),
        ),
    }
}
