//! What MADS's Arduino library cannot read in a settings file, or receive.

use std::collections::BTreeSet;

use super::{AgentState, Facts, Peer, Problem, Remedy};
use crate::Severity;
use crate::Value;
use crate::settings::{Fix, Role, Settings};

/// The version that a board gives. Unlike MADS 2.4.0 itself, it speaks ZMTP 3.0.
pub(crate) const BOARD_VERSION: &str = "v2.4.0";
const NEEDED_KEYS: [&str; 3] = ["frontend_address", "backend_address", "timecode_fps"];
const MAX_LINE_BYTES: usize = 127;
const MAX_KEYS: usize = 8;
/// A sketch chooses its own buffers. These are what those of the library's example hold.
const USUAL_PAYLOAD_BYTES: usize = 128;
const USUAL_TOPIC_BYTES: usize = 31;

/// Why a board with the usual buffers drops that message, though it comes as plain JSON.
pub fn too_long_for_board(topic: &str, payload: &Value) -> Option<String> {
    let bytes = payload.to_string().len();
    if bytes > USUAL_PAYLOAD_BYTES {
        Some(format!(
            "it has {bytes} bytes, and a board's usual buffer holds {USUAL_PAYLOAD_BYTES}"
        ))
    } else if topic.len() > USUAL_TOPIC_BYTES {
        Some(format!(
            "its topic has {} bytes, and a board's usual buffer holds {USUAL_TOPIC_BYTES}",
            topic.len()
        ))
    } else {
        None
    }
}

impl Peer {
    /// One with no name counts if it speaks the old protocol of boards.
    pub fn may_be_board(&self) -> bool {
        self.agent
            .as_ref()
            .map_or(self.has_old_protocol, |agent| agent.is_board)
    }
}

pub(super) fn problems(facts: Facts<'_>) -> Vec<Problem> {
    let running = facts
        .agents
        .iter()
        .filter(|it| it.is_board && it.state == AgentState::Running)
        .map(|it| &it.name);
    let asking = facts
        .requests
        .iter()
        .filter(|it| it.is_board)
        .map(|it| &it.agent.name);
    let names = BTreeSet::from_iter(running.chain(asking));
    names
        .into_iter()
        .flat_map(|name| limits(name, facts.settings))
        .collect()
}

fn limits(board: &str, settings: &Settings) -> Vec<Problem> {
    let problem = |severity: Severity, message: String| {
        let evidence = format!("{board} asked for the settings as MADS's Arduino library does.");
        Problem::new("board-limit", severity, message, evidence).of_agent(board)
    };
    let line_of = |path: [&str; 2]| settings.body().lines().nth(settings.line_of(&path)? - 1);
    let mut problems = Vec::new();
    for key in NEEDED_KEYS {
        match line_of(["agents", key]) {
            None => {
                let message = format!(
                    "The board {board} cannot start, because [agents] does not give {key}."
                );
                problems.push(problem(Severity::Error, message).with(spelt_out(key, settings)));
            }
            Some(line)
                if key.ends_with("address")
                    && line
                        .split_once('#')
                        .is_some_and(|(_, comment)| comment.contains(':')) =>
            {
                let message = format!(
                    "The board {board} reads a wrong port from {key} in [agents]. Remove the colon from the comment on that line."
                );
                problems.push(problem(Severity::Error, message));
            }
            Some(_) => {}
        }
    }
    let own = settings.get(&[board]).map_or(&[][..], Value::entries);
    let paths = NEEDED_KEYS
        .map(|key| ["agents", key])
        .into_iter()
        .chain(own.iter().take(MAX_KEYS).map(|(key, _)| [board, key]));
    for path @ [section, key] in paths {
        // A comment that is cut off does no harm.
        let end = |line: &str| {
            settings
                .source_of(&path)
                .and_then(|value| Some(line.find(value)? + value.len()))
                .unwrap_or(line.len())
        };
        if line_of(path).is_some_and(|line| end(line) > MAX_LINE_BYTES) {
            let message = format!(
                "The board {board} reads only {MAX_LINE_BYTES} bytes of a line, so {key} in [{section}] is cut short."
            );
            problems.push(problem(Severity::Warning, message));
        }
    }
    if let Some((key, _)) = own.get(MAX_KEYS) {
        let message = format!(
            "The board {board} reads only the first {MAX_KEYS} keys of its section. It misses {key}, and any after that."
        );
        problems.push(problem(Severity::Warning, message));
    }
    problems
}

/// Writes the value that other agents assume.
fn spelt_out(key: &str, settings: &Settings) -> Option<Remedy> {
    let toml = match [Role::Publisher, Role::Subscriber]
        .into_iter()
        .find(|role| role.address_key() == key)
    {
        Some(role) => format!("\"{}\"", settings.agents_address(role).ok()?),
        None => settings.timecode_fps().to_string(),
    };
    Some(Remedy::Edit(Fix::adding(&["agents", key], toml)))
}
