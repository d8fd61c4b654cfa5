//! What turning on encryption would cost.

use std::collections::BTreeSet;

use mads_core::health::{AgentState, AgentStatus, is_tool};
use mads_core::text::{self, counted};

use super::Facts;

const MOST_NAMES: usize = 20;

/// On a plain network nobody uses a key, so all are locked out.
pub(super) fn consequences(facts: &Facts<'_>) -> Vec<String> {
    let is_affected = |it: &&AgentStatus| it.state == AgentState::Running && !is_tool(&it.name);
    let known = facts.status.iter().flat_map(|it| it.agents.iter());
    let running = Vec::from_iter(known.filter(is_affected));
    let names = |is_board: bool| {
        let of_kind = running.iter().filter(|it| it.is_board == is_board);
        let names = BTreeSet::from_iter(of_kind.map(|it| it.name_and_host()));
        text::list(names, MOST_NAMES)
    };
    let mut paragraphs = Vec::new();
    let agents = names(false);
    if !agents.is_empty() {
        paragraphs.push(format!(
            "These agents are locked out until each is started again, with --crypto and a key \
             that the broker knows: {agents}."
        ));
    }
    let boards = names(true);
    if !boards.is_empty() {
        paragraphs.push(format!(
            "These boards are locked out until each is programmed again, with a sketch that \
             encrypts and has its keys: {boards}."
        ));
    }
    let unnamed = facts.connected_agents.saturating_sub(running.len());
    if unnamed > 0 {
        paragraphs.push(format!(
            "Also locked out: {} that gave no name.",
            counted(unnamed, "program")
        ));
    }
    if facts.runs_elsewhere {
        paragraphs.push(
            "The broker and this window each make a key pair, and exchange only the public keys. \
             Every other program, script and window needs a key before it can connect."
                .to_owned(),
        );
        paragraphs.push(
            "This window reconnects, and its plots begin anew. If it is not back within a \
             minute, the broker goes back to plain text. Otherwise only the broker's own user \
             can turn encryption off."
                .to_owned(),
        );
        let files = facts.recordings.iter();
        paragraphs.extend(files.map(|(_, file)| super::ending_a_recording(file)));
    }
    paragraphs
}
