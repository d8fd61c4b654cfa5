//! Subscriptions that get nothing. Most are for commands, and only a likely slip is a warning.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::topics::Matches;
use super::{Checker, Fix, Severity, near_miss};
use crate::settings::fix::resubscribe;
use crate::settings::{Agent, Routing};
use crate::text;
use crate::topic::{Subscription, is_reserved, reserved};

/// The search for what was meant ends after this many pairs of a subscription and a topic.
const MAX_COMPARISONS: usize = 100_000;

/// Judges each text once, however many agents subscribe to it.
pub(super) struct Unfed<'a> {
    matches: &'a Matches<'a>,
    agents: HashMap<&'a str, &'a Agent>,
    /// For each declared topic, the first agent that has it.
    publishers: HashMap<&'a str, &'a Agent>,
    live: BTreeSet<&'a str>,
    /// Those that flow, and that no section has.
    undeclared: Vec<&'a str>,
    judged: HashSet<&'a str>,
    comparisons: usize,
    /// The topics that have been suggested. That nobody reads them is the same fault.
    pub suggested: HashSet<&'a str>,
}

/// What a subscription was probably meant to be.
struct Guess<'a> {
    topic: &'a str,
    subscription: String,
    /// A clause that says how the two differ.
    reason: String,
}

impl<'a> Unfed<'a> {
    pub(super) fn new(routing: &'a Routing, live: &'a [String], matches: &'a Matches<'a>) -> Self {
        let agents = routing.agents.iter();
        let with_topic = |agent: &'a Agent| Some((agent.publishes.as_deref()?, agent));
        let publishers = HashMap::from_iter(agents.clone().rev().filter_map(with_topic));
        let live = BTreeSet::from_iter(live.iter().map(String::as_str));
        let is_undeclared = |it: &&str| !publishers.contains_key(it) && !is_reserved(it);
        Self {
            matches,
            agents: agents.map(|agent| (agent.name.as_str(), agent)).collect(),
            undeclared: live.iter().copied().filter(is_undeclared).collect(),
            publishers,
            live,
            judged: HashSet::new(),
            comparisons: 0,
            suggested: HashSet::new(),
        }
    }

    /// `path` is where an agent has that subscription.
    pub(super) fn check(
        &mut self,
        checker: &mut Checker<'_>,
        path: &[&str; 3],
        subscription: &'a Subscription,
    ) {
        let text = subscription.text();
        if !self.judged.insert(text) {
            return;
        }
        let matches = self.matches;
        let matched = matches.topics_of.get(text).map_or(&[][..], Vec::as_slice);
        let is_fed = matched.iter().any(|topic| self.live.contains(topic))
            || reserved().any(|topic| subscription.matches(topic.as_bytes()));
        if is_fed {
            return;
        }
        let names = &matches.holders_of[text];
        let holders = Vec::from_iter(names.iter().map(|name| self.agents[name]));
        let guess = if matched.is_empty() {
            let published = matches.published.all.iter().copied();
            let candidates = published.chain(reserved().collect::<Vec<&str>>());
            self.named_section(text, &holders)
                .or_else(|| self.typo(subscription, &holders, candidates))
        } else {
            // Its publisher may just not have started, so only a topic that no section has counts.
            let undeclared = std::mem::take(&mut self.undeclared);
            let guess = self.typo(subscription, &holders, undeclared.iter().copied());
            self.undeclared = undeclared;
            guess
        };
        match guess {
            Some(guess) => self.report(checker, path, text, &guess),
            None if matched.is_empty() => {
                let verb = if names.len() == 1 { "has" } else { "have" };
                let message = format!(
                    "{} {verb} no publisher for {text:?} in this file. That is fine for commands, \
                     or for a program with no section.",
                    text::list(names, 5)
                );
                checker.add(Severity::Note, "no-publisher", path, message, None);
            }
            None => {}
        }
    }

    /// An agent that subscribes to its own name takes its commands there.
    fn named_section(&self, text: &str, holders: &[&Agent]) -> Option<Guess<'a>> {
        let section = *self.agents.get(text)?;
        let topic = section.publishes.as_deref()?;
        if !could_want(holders, topic) {
            return None;
        }
        Some(Guess {
            topic,
            subscription: topic.to_owned(),
            reason: format!("that is the name of the section [{text}], and not its topic"),
        })
    }

    fn typo(
        &mut self,
        subscription: &Subscription,
        holders: &[&Agent],
        candidates: impl Iterator<Item = &'a str>,
    ) -> Option<Guess<'a>> {
        let text = subscription.text();
        let mut best: Option<Guess<'a>> = None;
        for topic in candidates.take(MAX_COMPARISONS.saturating_sub(self.comparisons)) {
            self.comparisons += 1;
            let is_unread = !self.is_asked_for(topic) && !is_reserved(topic);
            let Some(corrected) = correction(text, topic, is_unread) else {
                continue;
            };
            if !could_want(holders, topic) {
                continue;
            }
            let reason = match subscription.miss(topic) {
                Some(miss) if miss.is_slip => miss.reason,
                _ => "one of the two names seems to be misspelt".to_owned(),
            };
            let guess = Guess {
                topic,
                subscription: corrected,
                reason,
            };
            if self.live.contains(topic) {
                return Some(guess);
            }
            best.get_or_insert(guess);
        }
        best
    }

    fn is_asked_for(&self, topic: &str) -> bool {
        let mut texts = self
            .matches
            .subscriptions_of
            .get(topic)
            .into_iter()
            .flatten();
        texts.any(|text| !matches!(*text, "" | "#"))
    }

    fn report(
        &mut self,
        checker: &mut Checker<'_>,
        path: &[&str; 3],
        text: &str,
        guess: &Guess<'a>,
    ) {
        let Guess {
            topic,
            subscription,
            reason,
        } = guess;
        let names = &self.matches.holders_of[text];
        let publisher = self.publishers.get(topic);
        let is_live = self.live.contains(topic);
        let origin = match publisher {
            Some(agent) => format!("{} publishes {topic:?}", agent.name),
            None if is_reserved(topic) => format!("MADS has the topic {topic:?}"),
            None => format!("Messages come on {topic:?}"),
        };
        let verb = if names.len() == 1 { "gets" } else { "get" };
        let message = format!(
            "{} {verb} nothing from {text:?}: {reason}. {origin}. Is it {subscription:?}?",
            text::list(names, 5)
        );
        let settings = checker.settings;
        let steps = names
            .iter()
            .flat_map(|name| resubscribe(settings, name, text, subscription));
        let resubscription = Fix::new(format!("Change to {subscription:?}"), steps.collect());
        // The slip may be the publisher's.
        let renaming = match publisher {
            Some(agent) if subscription == topic && !self.is_asked_for(topic) => {
                let label = format!("Make {} publish {text:?}", agent.name);
                Some(Fix::setting(label, &agent.name, &[("pub_topic", text)]))
            }
            _ => None,
        };
        let fix = Fix::either(Some(resubscription), renaming);
        let code = if is_live { "near-miss" } else { "no-publisher" };
        checker.add(Severity::Warning, code, path, message, fix);
        if let Some(finding) = checker.findings.last_mut() {
            finding.topic = Some((*topic).to_owned());
        }
        self.suggested.insert(topic);
    }
}

/// None of them publishes it, and not all of them ask for it already.
fn could_want(holders: &[&Agent], topic: &str) -> bool {
    let publishes = |agent: &&Agent| agent.publishes.as_deref() == Some(topic);
    !holders.iter().any(publishes) && !holders.iter().all(|agent| agent.asks_for(topic))
}

/// What `text` would be without a slip that keeps `topic` from it.
fn correction(text: &str, topic: &str, is_unread: bool) -> Option<String> {
    let trimmed = text.trim();
    if trimmed.is_empty() {
        return None;
    }
    if trimmed.contains(['+', '#']) {
        let pattern = with_wildcards_of(trimmed, topic)?;
        return is_slip(text, &pattern, false).then_some(pattern);
    }
    if is_slip(text, topic, is_unread) {
        return Some(topic.to_owned());
    }
    // A subscription may be the beginning of many topics.
    let start = topic.get(..trimmed.len());
    if let Some(start) = start.filter(|start| start.eq_ignore_ascii_case(trimmed)) {
        return Some(start.to_owned());
    }
    let ends = topic.match_indices(is_separator);
    let mut stems = ends.filter_map(|(end, separator)| {
        if trimmed.ends_with(is_separator) {
            trimmed.ends_with(separator).then(|| &topic[..=end])
        } else {
            Some(&topic[..end])
        }
    });
    stems
        .find(|stem| is_slip(text, stem, false))
        .map(str::to_owned)
}

/// The topic, with the levels that are wildcards in `pattern` replaced by those.
fn with_wildcards_of(pattern: &str, topic: &str) -> Option<String> {
    let mut of_topic = topic.split('/');
    let mut levels = Vec::new();
    for level in pattern.split('/') {
        match level {
            "#" => return Some([levels.join("/").as_str(), level].join("/")),
            "+" => levels.push(of_topic.next().and(Some(level))?),
            _ => levels.push(of_topic.next()?),
        }
    }
    of_topic.next().is_none().then(|| levels.join("/"))
}

/// Short words are too like each other, so a wrong letter in one counts only if nobody reads
/// the other.
fn is_slip(typed: &str, meant: &str, is_unread: bool) -> bool {
    if typed.trim().len().abs_diff(meant.trim().len()) > 2 {
        return false;
    }
    let plain = |name: &str| name.trim().to_lowercase().replace(is_separator, "_");
    let typed = plain(typed);
    let meant = plain(meant);
    if typed == meant {
        return true;
    }
    if are_two_of_a_kind(&typed, &meant) {
        return false;
    }
    let letters = |name: &str| {
        let mut letters = Vec::from_iter(name.chars());
        letters.sort_unstable();
        letters
    };
    let longest = typed.len().max(meant.len());
    let is_swap = longest >= 3 && letters(&typed) == letters(&meant);
    let is_long_enough = longest >= 4 && (is_unread || typed.len() != meant.len());
    near_miss(&typed, [meant.as_str()].into_iter()).is_some()
        || ((is_swap || is_long_enough) && strsim::osa_distance(&typed, &meant) == 1)
}

/// Such as `sensor1` and `sensor2`, or `motor_x` and `motor_y`.
fn are_two_of_a_kind(first: &str, second: &str) -> bool {
    let words = |name: &str| {
        let parts = name.split(|c: char| c == '_' || c.is_ascii_digit());
        String::from_iter(parts.filter(|word| word.chars().nth(1).is_some()))
    };
    let marks = |name: &str| name.replace('_', "");
    words(first) == words(second) && marks(first) != marks(second)
}

fn is_separator(c: char) -> bool {
    matches!(c, '/' | '.' | '_' | '-' | ' ')
}
