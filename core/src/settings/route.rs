//! The way of one topic to one agent: why it exists, and the edits that make it or end it.

use std::collections::BTreeSet;

use super::fix::{Fix, Step, owned};
use super::renaming::TopicNames;
use super::{Agent, Draft, Settings, toml_string};
use crate::text::{counted, excerpt, list};
use crate::topic::{Subscription, is_reserved};

/// A longer list of subscriptions is no help to anybody.
const MAX_LISTED: usize = 24;

const DELETE: &str = "Delete the line";

/// Why an agent receives a topic.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// In a sentence.
    pub reason: String,
    /// Whether the agent asked for another topic, whose name this one begins with.
    pub is_accidental: bool,
    /// What would end it.
    pub removal: Removal,
}

/// How a route can be ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Removal {
    /// Its subscription brings nothing else that is wanted, so it can simply go.
    Plain(Fix),
    /// Its subscription also brings other topics.
    Shared {
        /// Why it cannot simply be deleted.
        obstacle: String,
        /// Each of these ends it, the mildest first.
        offers: Vec<Fix>,
    },
}

impl Draft {
    /// The route of `topic` to `agent`, if there is one.
    pub fn route(&self, topic: &str, agent: &str) -> Option<Route> {
        let settings = self.settings().ok()?;
        let agent = self.routing().agent(agent)?;
        let live = || self.live_topics().iter().map(String::as_str);
        let (causes, kept): (Vec<&Subscription>, Vec<&Subscription>) = agent
            .subscriptions
            .iter()
            .partition(|it| it.matches(topic.as_bytes()));
        let cause = *causes.iter().min_by_key(|it| it.text().len())?;
        let names = TopicNames::new(self.routing(), live());
        if !names.all.contains(topic) && !is_reserved(topic) {
            return None;
        }
        let mistaken = agent.mistakes_for(topic, |name| names.all.contains(name));

        let mut others = self.routing().topics_in_use();
        others.extend(live());
        others.retain(|&other| {
            other != topic
                && agent.receives(other.as_bytes())
                && !kept.iter().any(|it| it.matches(other.as_bytes()))
        });
        let unsubscribe =
            |label: String| Fix::new(label, removing(agent, |it| it.matches(topic.as_bytes())));
        let is_by_name = causes.iter().all(|it| it.text() == topic);
        let removal = if is_by_name || (others.is_empty() && !cause.is_catch_all()) {
            Removal::Plain(unsubscribe(DELETE.to_owned()))
        } else {
            let mut offers = Vec::new();
            match mistaken {
                Some(short) => {
                    if !is_below(topic, short) {
                        offers.push(Fix::exact_subscription(settings, &agent.name, short));
                    }
                    offers.extend(names.separate(short, &[topic]));
                }
                None => offers.extend(listing(agent, topic, &others)),
            }
            offers.push(unsubscribe(format!(
                "Unsubscribe from {}",
                described(cause)
            )));
            Removal::Shared {
                obstacle: obstacle(cause, &others),
                offers,
            }
        };
        Some(Route {
            reason: reason(agent, cause, topic),
            is_accidental: mistaken.is_some(),
            removal,
        })
    }

    /// The edit that removes a subscription of `agent`, given as it is written.
    pub fn unsubscribing(&self, agent: &str, text: &str) -> Option<Fix> {
        let agent = self.routing().agent(agent)?;
        let steps = removing(agent, |it| it.text() == text);
        (!steps.is_empty()).then(|| Fix::new(DELETE, steps))
    }

    /// The edit after which `agent` publishes on `topic`, or on none if that is empty.
    pub fn publishing(&self, agent: &str, topic: &str) -> Option<Fix> {
        let step = publishing(self.settings().ok()?, agent, topic);
        Some(Fix::new(format!("Publish on {topic:?}"), vec![step]))
    }

    /// The edit after which `receiver` gets what `sender` publishes. A sender with no topic gets
    /// its name as one.
    pub fn joining(&self, sender: &str, receiver: &str) -> Option<Fix> {
        let settings = self.settings().ok()?;
        let published = self.routing().agent(sender)?.publishes.as_deref();
        let mut steps = Vec::new();
        if published.is_none() {
            steps.push(publishing(settings, sender, sender));
        }
        let topic = published.unwrap_or(sender);
        if !self.routing().agent(receiver)?.subscribes_to(topic) {
            steps.push(subscribing(receiver, topic));
        }
        Some(Fix::new(format!("Send {topic} to {receiver}"), steps))
    }
}

impl Agent {
    /// Whether it names that very topic, as `topic` or as `topic/#`.
    pub fn subscribes_to(&self, topic: &str) -> bool {
        let mut texts = self.subscriptions.iter().map(Subscription::text);
        texts.any(|text| text == topic || text.strip_suffix("/#") == Some(topic))
    }
}

fn publishing(settings: &Settings, agent: &str, topic: &str) -> Step {
    let path = [agent, "pub_topic"];
    Step::Set(owned(&path), toml_string(topic, settings.source_of(&path)))
}

fn subscribing(agent: &str, text: &str) -> Step {
    Step::Push(owned(&[agent, "sub_topic"]), toml_string(text, None))
}

/// Removes subscriptions from the last, so that the indices hold.
fn removing(agent: &Agent, is_meant: impl Fn(&Subscription) -> bool) -> Vec<Step> {
    let numbered = agent.subscriptions.iter().enumerate().rev();
    numbered
        .filter(|(_, it)| is_meant(it))
        .map(|(index, _)| Step::RemoveItem(owned(&[&agent.name, "sub_topic"]), index))
        .collect()
}

/// Subscribes to each of `others` by name, in place of what also matches `topic`.
fn listing(agent: &Agent, topic: &str, others: &BTreeSet<&str>) -> Option<Fix> {
    // An agent that takes everything does not mean to get its own messages.
    let own = agent.publishes.as_deref();
    let others = Vec::from_iter(others.iter().copied().filter(|&it| Some(it) != own));
    if others.is_empty() || others.len() > MAX_LISTED || others.iter().any(|it| is_below(topic, it))
    {
        return None;
    }
    let mut steps = removing(agent, |it| it.matches(topic.as_bytes()));
    for other in &others {
        let ending = if topic.starts_with(other) { "/#" } else { "" };
        steps.push(subscribing(&agent.name, &format!("{other}{ending}")));
    }
    let label = match others[..] {
        [only] => format!("Subscribe only to {only}"),
        _ => format!(
            "Subscribe to the other {} by name",
            counted(others.len(), "topic")
        ),
    };
    Some(Fix::new(label, steps))
}

/// `parent/#` matches such a topic, so no subscription to `parent` leaves it out.
fn is_below(topic: &str, parent: &str) -> bool {
    topic
        .strip_prefix(parent)
        .is_some_and(|rest| rest.starts_with('/'))
}

fn described(subscription: &Subscription) -> String {
    if subscription.is_catch_all() {
        "everything".to_owned()
    } else {
        format!("\"{}\"", excerpt(subscription.text(), 60))
    }
}

fn reason(agent: &Agent, cause: &Subscription, topic: &str) -> String {
    let start = format!(
        "{} subscribes to {}",
        excerpt(&agent.name, 60),
        described(cause)
    );
    let shown = excerpt(topic, 60);
    if cause.is_catch_all() || cause.text() == topic {
        format!("{start}.")
    } else if cause.is_prefix() {
        format!("{start}, and \"{shown}\" begins with that.")
    } else {
        format!("{start}, which matches \"{shown}\".")
    }
}

fn obstacle(cause: &Subscription, others: &BTreeSet<&str>) -> String {
    let brought = if cause.is_catch_all() {
        "every other topic".to_owned()
    } else {
        list(others, 4)
    };
    format!("This line cannot be deleted alone: the same subscription also brings {brought}.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Edit;

    const PUBLISHERS: &str = "[t]\r\n[t2]\r\n['t/low']\r\n[u1]\r\n[u2]\r\n[z]\r\nsub_topic = ";

    /// Each way to end the route, as the `sub_topic` that it leaves. `!` marks a plain deletion.
    #[track_caller]
    fn check(subscriptions: &str, topic: &str, expected: &[&str]) {
        let mut draft = Draft::new(format!("{PUBLISHERS}{subscriptions}"));
        let (mark, fixes) = match draft.route(topic, "z").unwrap().removal {
            Removal::Plain(fix) => ("!", vec![fix]),
            Removal::Shared { offers, .. } => ("", offers),
        };
        let mut found = Vec::new();
        for fix in fixes {
            draft.apply(Edit::Fix(fix), 0.0).unwrap();
            assert_eq!(draft.route(topic, "z"), None, "{}", draft.text());
            let (_, left) = draft.text().split_once("sub_topic = ").unwrap();
            found.push(format!("{mark}{left}"));
            draft.apply(Edit::Undo, 0.0).unwrap();
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn a_line_is_simply_deleted_if_its_subscription_brings_nothing_else_that_is_wanted() {
        check("['u1', 'u2', 'u1'] # c", "u1", &["!['u2'] # c"]);
        check("'u1'", "u1", &["![]"]);
        check("['t']", "t", &["![]"]);
        check("['u', 'u2']", "u1", &["!['u2']"]);
        check("['u1/#']", "u1", &["![]"]);
    }

    #[test]
    fn any_other_line_gets_offers_that_each_end_it() {
        check("['u']", "u1", &["[\"u2\"]", "[]"]);
        check("['t']", "t2", &["['t/#']", "['t_main']", "[]"]);
        check("['t']", "t/low", &["['t']", "[]"]);
        check("['t/#']", "t/low", &["[]"]);
        check(
            "['']",
            "t2",
            &["[\"t/#\", \"t/low\", \"u1\", \"u2\"]", "[]"],
        );
    }

    #[test]
    fn joining_gives_a_sender_with_no_topic_one_in_the_same_step() {
        let before = "[a]\npub_topic = ''\n[b]\n";
        let mut draft = Draft::new(before.into());
        draft
            .apply(Edit::Fix(draft.joining("a", "b").unwrap()), 0.0)
            .unwrap();
        assert_eq!(
            draft.text(),
            "[a]\npub_topic = 'a'\n[b]\nsub_topic = [\"a\"]\n"
        );
        draft.apply(Edit::Undo, 0.0).unwrap();
        assert_eq!(draft.text(), before);
    }
}
