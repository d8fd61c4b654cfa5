//! What `mads-inspect status` prints of a broker.

use mads_core::Severity;
use mads_core::broker::{Peer, State, Status};
use mads_core::health::{AgentState, AgentStatus, Problem};
use mads_core::journal::JournalStatus;
use mads_core::text::{self, counted, excerpt};
use serde_json::{Value, json};

use super::{print_problems, problem_json};
use crate::inspect::{plan, say};
use crate::units;

pub fn print(status: &Status, as_json: bool) -> anyhow::Result<()> {
    let state = if status.state == State::Paused {
        "paused"
    } else {
        "running"
    };
    if as_json {
        return Ok(say(json!({
            "state": state,
            "agents": Value::from_iter(status.agents.iter().map(agent_json)),
            "connections": Value::from_iter(status.peers.iter().map(connection_json)),
            "processes": plan::processes_json(status),
            "problems": Value::from_iter(status.problems.iter().map(problem_json)),
        }))?);
    }
    say(format!(
        "The broker is {state}, with {}. It serves {}.",
        counted(status.peers.len(), "connection"),
        status.path
    ))?;
    if let Some(journal) = &status.journal {
        say(journal_line(journal))?;
    }
    let width = status
        .agents
        .iter()
        .map(|it| it.name.chars().count())
        .max()
        .unwrap_or(0)
        .clamp(5, 40);
    let row = |[name, state, host, version, published, delivered, remark]: [&str; 7]| {
        say(format!("{name:<width$}  {state:<11}  {host:<15}  {version:<7}  {published:>11}  {delivered:>11}  {remark}").trim_end())
    };
    say("")?;
    row([
        "Agent",
        "State",
        "Host",
        "Version",
        "Published",
        "Delivered",
        "",
    ])?;
    for agent in status.agents.iter() {
        let [published, delivered] = [agent.published, agent.delivered].map(text::count);
        let [host, version] = [&agent.host, &agent.version].map(|it| it.as_deref().unwrap_or("-"));
        row([
            &excerpt(&agent.name, 40),
            &agent.state.to_string(),
            host,
            version,
            &published,
            &delivered,
            &remark(agent, &status.problems),
        ])?;
    }
    say("")?;
    plan::print_processes(status)?;
    for peer in status.peers.iter() {
        let topics = text::list(
            peer.topics
                .iter()
                .map(|topic| format!("{:?}", topic.to_string())),
            6,
        );
        let remark = if peer.is_unanswering {
            ", no answer"
        } else {
            ""
        };
        say(format!(
            "{:<10}  {peer:#}: {}{remark}  {topics}",
            peer.role.to_string(),
            counted(peer.traffic.total.messages as usize, "message")
        )
        .trim_end())?;
    }
    if !status.peers.is_empty() {
        say("")?;
    }
    print_problems(&status.problems)
}

fn journal_line(journal: &JournalStatus) -> String {
    let reach = match journal.since() {
        Some(time) => units::local_time(time, "reaches back to %Y-%m-%d %H:%M:%S"),
        None => "is empty".to_owned(),
    };
    format!("Its journal {reach}, and takes {}.", journal.usage())
}

fn remark(agent: &AgentStatus, problems: &[Problem]) -> String {
    let seen = agent
        .last_seen
        .map(|at| units::local_time(at, "last seen %Y-%m-%d %H:%M:%S"));
    let mut remarks = Vec::from_iter(seen);
    let is_about_it = |it: &&Problem| {
        it.severity != Severity::Note && !it.is_only_in_file() && it.concerns(agent)
    };
    remarks.extend(
        problems
            .iter()
            .filter(is_about_it)
            .map(|it| it.code.clone()),
    );
    remarks.dedup();
    if agent.instances > 1 {
        remarks.push(counted(agent.instances, "instance"));
    }
    if agent.restarts > 0 {
        remarks.push(counted(agent.restarts as usize, "restart"));
    }
    if agent.is_inferred {
        remarks.push("inferred".to_owned());
    }
    if agent.has_guessed_subscriber {
        remarks.push("its subscriber is a guess".to_owned());
    }
    remarks.join(", ")
}

fn agent_json(agent: &AgentStatus) -> Value {
    json!({
        "name": agent.name,
        "state": agent.state.to_string(),
        "host": agent.host,
        "version": agent.version,
        "last_seen": agent.last_seen.or((agent.state == AgentState::Running).then(mads_core::now)),
        "published": agent.published,
        "delivered": agent.delivered,
        "has_older_settings": agent.has_older_settings,
        "instances": agent.instances,
        "restarts": agent.restarts,
        "clock_offset": agent.clock_offset,
        "last_message": agent.last_message,
        "last_error": agent.last_error.as_ref().map(|it| &it.text),
    })
}

fn connection_json(peer: &Peer) -> Value {
    json!({
        "role": peer.role.to_string(),
        "address": peer.address,
        "agent": peer.agent.as_ref().map(|agent| &agent.name),
        "topics": Value::from_iter(peer.topics.iter().map(ToString::to_string)),
        "messages": peer.traffic.total.messages,
        "bytes": peer.traffic.total.bytes,
        "queued_bytes": peer.traffic.queued_bytes,
        "is_unanswering": peer.is_unanswering,
        "dropped": peer.traffic.dropped,
    })
}
