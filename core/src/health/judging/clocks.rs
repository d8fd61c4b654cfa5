//! Computers whose clocks are wrong.

use super::{grouped, host_of, names_of};
use crate::Severity;
use crate::health::{AgentState, AgentStatus, Problem, TOLERATED_SECONDS};

pub(super) fn problems(agents: &[AgentStatus]) -> Vec<Problem> {
    let is_timed = |it: &&AgentStatus| it.state == AgentState::Running && it.clock_offset.is_some();
    let timed = Vec::from_iter(agents.iter().filter(is_timed));
    let is_wrong = |it: &&AgentStatus| offset_of(it).abs() > TOLERATED_SECONDS;
    let wrong = Vec::from_iter(timed.iter().copied().filter(is_wrong));
    let by_host = grouped(wrong.iter().copied(), |it| it.address);

    let mut elsewhere = timed.iter().filter(|it| it.address.is_some());
    if by_host.len() > 1
        && !by_host.contains_key(&None)
        && elsewhere.all(|it| (offset_of(it) - offset_of(wrong[0])).abs() <= TOLERATED_SECONDS)
    {
        let offset = -offset_of(wrong[0]);
        let message = format!(
            "The broker's clock is {} those of all other computers. Set it, or turn on NTP there.",
            direction(offset)
        );
        return vec![problem(message, offset, &wrong)];
    }
    let of_host = |agents: &Vec<&AgentStatus>| {
        let offset = offset_of(agents[0]);
        let message = format!(
            "The clock of {} is {} the broker's. Set it, or turn on NTP there.",
            host_of(agents),
            direction(offset)
        );
        problem(message, offset, agents)
    };
    by_host.values().map(of_host).collect()
}

fn problem(message: String, offset: f64, agents: &[&AgentStatus]) -> Problem {
    let amount = match offset.abs() {
        seconds @ ..600.0 => format!("{seconds:.0} s"),
        seconds @ ..36_000.0 => format!("{:.0} min", seconds / 60.0),
        seconds @ ..864_000.0 => format!("{:.0} h", seconds / 3600.0),
        seconds => format!("{:.0} days", seconds / 86_400.0),
    };
    let evidence = format!("By {amount}, as the stamps of {} show.", names_of(agents));
    Problem::new("clock-offset", Severity::Warning, message, evidence).of_agents(agents)
}

fn offset_of(agent: &AgentStatus) -> f64 {
    agent.clock_offset.unwrap_or_default()
}

fn direction(offset: f64) -> &'static str {
    if offset > 0.0 { "ahead of" } else { "behind" }
}
