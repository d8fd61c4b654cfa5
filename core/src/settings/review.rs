//! What saving the draft would change: in the file, for running agents, and in the routes.

use std::collections::BTreeSet;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::document::split_mark;
use super::{BrokerConfig, Routing, Settings, check};
use crate::Severity;
use crate::text;
use crate::topic::SubscriptionIndex;

const CONTEXT_LINES: usize = 2;
/// After this the diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);
const MOST_NAMED: usize = 8;

/// One line of a diff.
#[derive(Clone, Debug, PartialEq)]
pub struct DiffLine {
    /// In the new text. A line that goes has none.
    pub number: Option<usize>,
    /// `+`, `-`, a space, or `⋮` for lines that are left out.
    pub mark: char,
    /// The line, or its start.
    pub text: String,
}

/// The lines that differ, with a few around them. It can take a second.
pub fn diff(old: &str, new: &str) -> Vec<DiffLine> {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(split_mark(old).1, split_mark(new).1);
    let mut lines: Vec<DiffLine> = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push(DiffLine {
                number: None,
                mark: '⋮',
                text: String::new(),
            });
        }
        lines.extend(
            group
                .iter()
                .flat_map(|op| diff.iter_changes(op))
                .map(|change| DiffLine {
                    number: change.new_index().map(|index| index + 1),
                    mark: match change.tag() {
                        ChangeTag::Insert => '+',
                        ChangeTag::Delete => '-',
                        ChangeTag::Equal => ' ',
                    },
                    text: text::excerpt(
                        &change
                            .value()
                            .trim_matches(['\r', '\n'])
                            .replace('\t', "    "),
                        300,
                    ),
                }),
        );
    }
    lines
}

/// A sentence for each consequence; there is always one. `running` are the connected agents,
/// and `live` the topics in the traffic.
pub fn effects(saved: &str, draft: &Settings, running: &[&str], live: &[String]) -> Vec<String> {
    let mut sentences: Vec<String> = Vec::new();
    let errors = check(Ok(draft))
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count();
    if errors > 0 {
        sentences.push(format!(
            "The file has {}, which MADS cannot use.",
            text::counted(errors, "error")
        ));
    }
    let Ok(saved) = Settings::parse(saved) else {
        sentences.push("It replaces a file that is not valid TOML.".to_owned());
        return sentences;
    };
    // Compared as text, since NaN differs from itself.
    let differs =
        |path: &[&str]| format!("{:?}", saved.get(path)) != format!("{:?}", draft.get(path));
    if BrokerConfig::of(&saved, "broker")
        .is_ok_and(|(config, _)| config.needs_relaunch_for(draft, "broker"))
    {
        sentences.push("The broker needs a relaunch to apply this.".to_owned());
    }
    let (orphaned, kept): (Vec<&str>, Vec<&str>) = running
        .iter()
        .partition(|name| saved.get(&[name]).is_some() && draft.get(&[name]).is_none());
    let outdated: Vec<&str> = kept
        .into_iter()
        .filter(|name| differs(&["agents"]) || differs(&[name]))
        .collect();
    let (before, after) = (routes(&saved, live), routes(draft, live));
    let lists = [
        (
            "Running agents that need a restart to apply this",
            text::list(outdated, MOST_NAMED),
        ),
        (
            "Running agents that lose their section, and would not start again",
            text::list(orphaned, MOST_NAMED),
        ),
        (
            "New routes",
            text::list(after.difference(&before), MOST_NAMED),
        ),
        (
            "Routes that end",
            text::list(before.difference(&after), MOST_NAMED),
        ),
    ];
    sentences.extend(
        lists
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(title, names)| format!("{title}: {names}.")),
    );
    if sentences.is_empty() {
        sentences.push("No running agent and no route is affected.".to_owned());
    }
    sentences
}

/// Such as `oven → logger`, for each topic and each agent that receives it.
fn routes(settings: &Settings, live: &[String]) -> BTreeSet<String> {
    let routing = Routing::of(settings);
    let (names, subscriptions): (Vec<&str>, Vec<_>) = routing
        .agents
        .iter()
        .flat_map(|agent| agent.subscriptions.iter().map(|it| (&*agent.name, it)))
        .unzip();
    let (index, names) = (SubscriptionIndex::new(subscriptions), &names);
    let of_topic = |topic: &str| {
        Vec::from_iter(
            index
                .matching(topic.as_bytes())
                .into_iter()
                .map(|at| format!("{topic} → {}", names[at])),
        )
    };
    routing
        .topics()
        .chain(live.iter().map(String::as_str))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .flat_map(of_topic)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str =
        "[agents]\n[broker]\n[oven]\ngain = nan\n[door]\n[plot]\nsub_topic = ['oven']\n";

    #[track_caller]
    fn check(old: &str, new: &str, expected: &[&str]) {
        let draft = Settings::parse(SAVED.replace(old, new)).unwrap();
        let found = effects(SAVED, &draft, &["oven", "plot"], &["sensor".into()]);
        assert_eq!(found.len(), expected.len(), "{found:?}");
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(sentence, end)| sentence.ends_with(end)),
            "{found:?}"
        );
    }

    #[test]
    fn a_relaunch_is_announced_only_for_what_the_broker_would_apply() {
        check(
            "[broker]",
            "[broker]\nipc = true",
            &["no route is affected."],
        );
        check(
            "[broker]",
            "[broker]\nipc = false",
            &["a relaunch to apply this."],
        );
    }

    #[test]
    fn effects_name_the_running_agents_and_the_routes() {
        check(
            "[door]",
            "[door]\nsub_topic = 'sens'",
            &["New routes: sensor → door."],
        );
        check("[door]", "[door] # note\nx = 1", &["no route is affected."]);
        check(
            "['oven']",
            "['door']",
            &[
                "apply this: plot.",
                "New routes: door → plot.",
                "end: oven → plot.",
            ],
        );
        check(
            "[agents]",
            "[agents]\ntimecode_fps = 50",
            &["a relaunch to apply this.", "this: oven, plot."],
        );
        check(
            "[oven]",
            "[kiln]\npub_topic = 'oven'",
            &["would not start again: oven."],
        );
    }
}
