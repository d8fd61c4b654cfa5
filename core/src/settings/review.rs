//! What saving the draft would change: in the file, for running agents, and in the routes.

use std::collections::BTreeSet;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::document::split_mark;
use super::{Agent, BrokerConfig, Routing, Settings, check};
use crate::Severity;
use crate::text;
use crate::topic::SubscriptionIndex;

const CONTEXT_LINES: usize = 2;
/// After this the diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);
const MOST_NAMED: usize = 8;
const MOST_ROUTES: usize = 200;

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
    sentences.extend(shrinking_of_journal(&saved, draft));
    let (orphaned, kept): (Vec<&str>, Vec<&str>) = running
        .iter()
        .partition(|name| saved.get(&[name]).is_some() && draft.get(&[name]).is_none());
    let outdated: Vec<&str> = kept
        .into_iter()
        .filter(|name| differs(&["agents"]) || differs(&[name]))
        .collect();
    let before = Routes::of(&saved, live);
    // A topic that the draft takes from its publisher ends when that is restarted.
    let declared = Routes::of(&saved, &[]).topics;
    let undeclared = Vec::from_iter(live.iter().filter(|it| !declared.contains(*it)).cloned());
    let after = Routes::of(draft, &undeclared);
    let lists = [
        (
            "Running agents that need a restart to apply this",
            text::list(outdated, MOST_NAMED),
        ),
        (
            "Running agents that lose their section, and would not start again",
            text::list(orphaned, MOST_NAMED),
        ),
        ("New routes", after.named_beyond(&before)),
        ("Routes that end", before.named_beyond(&after)),
        (
            "Agents that now take every topic",
            text::list(after.catch_alls.difference(&before.catch_alls), MOST_NAMED),
        ),
        (
            "Agents that no longer take every topic",
            text::list(before.catch_alls.difference(&after.catch_alls), MOST_NAMED),
        ),
        (
            "New topics for those that take all",
            after.caught_beyond(&before),
        ),
        (
            "Topics that end for those that take all",
            before.caught_beyond(&after),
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

fn shrinking_of_journal(saved: &Settings, draft: &Settings) -> Option<String> {
    let size = |settings| {
        Some(
            BrokerConfig::of(settings, "broker")
                .ok()?
                .0
                .journal?
                .max_bytes,
        )
    };
    let mib = size(draft)? >> 20;
    (size(draft)? < size(saved)?).then(|| {
        format!(
            "The journal then deletes its oldest messages for good, until it fits in {mib} MiB."
        )
    })
}

/// Who receives what. An agent that takes everything is named once, and not for each topic.
struct Routes {
    /// Each topic with an agent that asks for it.
    named: BTreeSet<(String, String)>,
    catch_alls: BTreeSet<String>,
    topics: BTreeSet<String>,
}

impl Routes {
    fn of(settings: &Settings, live: &[String]) -> Self {
        let routing = Routing::of(settings);
        let (catch_alls, others): (Vec<&Agent>, Vec<&Agent>) = routing
            .agents
            .iter()
            .partition(|it| it.receives_everything());
        let (names, subscriptions): (Vec<&str>, Vec<_>) = others
            .iter()
            .flat_map(|agent| agent.subscriptions.iter().map(|it| (&*agent.name, it)))
            .unzip();
        let index = SubscriptionIndex::new(subscriptions);
        let mut topics = routing.topics_in_use();
        topics.extend(live.iter().map(String::as_str));
        let mut named = BTreeSet::new();
        for topic in &topics {
            for at in index.matching(topic.as_bytes()) {
                named.insert(((*topic).to_owned(), names[at].to_owned()));
            }
        }
        Self {
            named,
            catch_alls: catch_alls.iter().map(|it| it.name.clone()).collect(),
            topics: topics.into_iter().map(str::to_owned).collect(),
        }
    }

    /// The routes that `other` lacks.
    fn named_beyond(&self, other: &Self) -> String {
        let lacking = self
            .named
            .difference(&other.named)
            .filter(|(topic, agent)| {
                !(other.catch_alls.contains(agent) && other.topics.contains(topic))
            });
        text::list(
            lacking.map(|(topic, agent)| format!("{topic} → {agent}")),
            MOST_ROUTES,
        )
    }

    /// The topics that `other` lacks, if some agent takes everything in both.
    fn caught_beyond(&self, other: &Self) -> String {
        if self.catch_alls.is_disjoint(&other.catch_alls) {
            return String::new();
        }
        text::list(self.topics.difference(&other.topics), MOST_NAMED)
    }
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
    fn an_agent_that_takes_everything_is_named_once_and_hides_no_route() {
        check(
            "[door]",
            "[door]\nsub_topic = 'sensor'\n[logger]\nsub_topic = ['']",
            &[
                "New routes: sensor → door.",
                "now take every topic: logger.",
            ],
        );
        let saved = "[logger]\nsub_topic = ['']\n";
        let draft = Settings::parse(format!("{saved}[a]\n[b]\nsub_topic = 'a'\n")).unwrap();
        assert_eq!(
            effects(saved, &draft, &[], &[]),
            [
                "New routes: a → b.",
                "New topics for those that take all: a."
            ]
        );
    }

    #[test]
    fn a_route_ends_when_its_topic_is_changed_although_that_is_still_sent() {
        let draft = Settings::parse(SAVED.replace("gain = nan", "pub_topic = 'hot'")).unwrap();
        let found = effects(SAVED, &draft, &[], &["oven".into()]);
        assert_eq!(found, ["Routes that end: oven → plot."]);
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
