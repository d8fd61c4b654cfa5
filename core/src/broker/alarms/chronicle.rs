//! What has happened to a network besides its alarms, for whoever comes back to it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Severity;
use crate::broker::Peer;
use crate::file::{JsonFormat, Owner, Unusable};
use crate::health::{Change, ChangeKind, Problem};
use crate::rate_limit::RateLimit;
use crate::settings::{Agent, Role, Settings, Tag};
use crate::text::{self, excerpt};
use crate::topic::Topic;

const FORMAT: JsonFormat = JsonFormat::new("a list of events", 1);
const MAX_OCCURRENCES: usize = 1000;
const MAX_TEXT_CHARS: usize = 500;
const MAX_AGENTS: usize = 1000;
const MAX_TOPICS: usize = 4;
/// After this many writings in a row, the file is written only so often.
const WRITING_BURST: u32 = 10;
const WRITING_SECONDS: f64 = 30.0;

/// Something that has happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    /// In seconds since the Unix epoch.
    pub at: f64,
    /// How much it matters.
    pub severity: Severity,
    /// A sentence.
    pub text: String,
    /// Those whose plots show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<Topic>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Stored {
    version: u64,
    /// If the next broker finds this set, the last one did not end in order.
    is_running: bool,
    /// The version of the settings that was last served.
    settings: Option<Tag>,
    /// What each agent last sent on, by its name.
    topics: BTreeMap<String, Vec<Topic>>,
    occurrences: Vec<Occurrence>,
}

pub(in crate::broker) struct Chronicle {
    /// There is none if the file there cannot be used.
    path: Option<PathBuf>,
    stored: Stored,
    /// What it has last noted of this broker's settings. There are none until it has started.
    served: Option<Settings>,
    writings: RateLimit,
    is_unsaved: bool,
    has_news: bool,
}

impl Chronicle {
    /// It is of use even if the file is not, which it then says.
    pub(in crate::broker) fn open(path: &Path) -> (Self, Option<Unusable>) {
        let (stored, fault) = match FORMAT.load(path, Owner::Program) {
            Ok(stored) => (stored.unwrap_or_default(), None),
            Err(unusable) => (Stored::default(), Some(unusable)),
        };
        let is_free = fault.as_ref().is_none_or(|it| it.kept_as.is_some());
        let chronicle = Self {
            path: is_free.then(|| path.to_owned()),
            stored,
            served: None,
            writings: RateLimit::new(WRITING_BURST, WRITING_SECONDS),
            is_unsaved: false,
            has_news: false,
        };
        (chronicle, fault)
    }

    pub(in crate::broker) fn occurrences(&self) -> &[Occurrence] {
        &self.stored.occurrences
    }

    /// Whether anything has been added since the last call.
    pub(in crate::broker) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// For a broker that is up. The first call notes its start, and later ones what has changed.
    pub(in crate::broker) fn follow(&mut self, served: &Settings) {
        if self
            .served
            .as_ref()
            .is_some_and(|it| it.tag() == served.tag())
        {
            return;
        }
        let earlier_tag = self.stored.settings.replace(served.tag());
        let Some(earlier) = self.served.replace(served.clone()) else {
            self.note_start();
            if earlier_tag.is_some_and(|it| it != served.tag()) {
                self.note(
                    Severity::Note,
                    "The settings changed while the broker was not running.",
                );
            }
            return;
        };
        self.is_unsaved = true;
        let changes = served.changes_since(&earlier);
        if changes.is_empty() {
            return;
        }
        let words = changes
            .iter()
            .map(|(section, it)| format!("[{section}] {it}"));
        self.add(Occurrence {
            at: crate::now(),
            severity: Severity::Note,
            text: format!("The settings changed: {}.", text::list(words, 5)),
            topics: self.topics_of(changes.iter().map(|(section, _)| section)),
        });
    }

    /// An agent's connections are gone by the time that it counts as lost.
    pub(in crate::broker) fn remember_topics(&mut self, peers: &[Peer]) {
        let mut present: BTreeMap<&String, BTreeSet<&[u8]>> = BTreeMap::new();
        for peer in peers.iter().filter(|it| it.role == Role::Publisher) {
            if let Some(agent) = &peer.agent {
                let topics = peer.own_topics().take(MAX_TOPICS);
                present.entry(&agent.name).or_default().extend(topics);
            }
        }
        let known = &mut self.stored.topics;
        for (name, topics) in present.into_iter().filter(|it| !it.1.is_empty()) {
            if known.len() >= MAX_AGENTS && !known.contains_key(name) {
                known.pop_first();
            }
            let topics = Vec::from_iter(topics.into_iter().take(MAX_TOPICS).map(Topic::from));
            self.is_unsaved |= known.insert(name.clone(), topics).is_none();
        }
    }

    /// Of one that has not been heard, the settings tell.
    fn topics_of<'a>(&self, agents: impl IntoIterator<Item = &'a String>) -> Vec<Topic> {
        let mut topics = BTreeSet::new();
        for name in agents {
            if let Some(heard) = self.stored.topics.get(name) {
                topics.extend(heard.iter().cloned());
            } else if let Some(agent) = self.served.as_ref().and_then(|it| Agent::of(it, name))
                && agent.declares_topic
            {
                topics.extend(agent.publishes.as_deref().map(Topic::from));
            }
        }
        topics.into_iter().take(MAX_TOPICS).collect()
    }

    pub(in crate::broker) fn note_error(&mut self, error: &Problem) {
        self.add(Occurrence {
            at: error.since.unwrap_or_else(crate::now),
            severity: error.severity,
            text: error.message.clone(),
            topics: self.topics_of(&error.agent),
        });
    }

    fn note_start(&mut self) {
        if std::mem::replace(&mut self.stored.is_running, true) {
            let text = "The broker started again, after it was killed or its computer went down.";
            self.note(Severity::Warning, text);
        } else {
            self.note(Severity::Note, "The broker started.");
        }
    }

    pub(in crate::broker) fn note_stop(&mut self) {
        if self.served.take().is_some() {
            self.stored.is_running = false;
            self.note(Severity::Note, "The broker stopped.");
        }
    }

    /// `before` is what last happened to that agent.
    pub(in crate::broker) fn note_agent(&mut self, change: &Change, before: Option<ChangeKind>) {
        let is_back = matches!(before, Some(ChangeKind::Lost | ChangeKind::Stopped));
        let (severity, news) = match change.kind {
            ChangeKind::Connected if is_back => (Severity::Note, "started again."),
            ChangeKind::Stopped => (Severity::Note, "stopped."),
            ChangeKind::Lost => (Severity::Error, "was lost."),
            ChangeKind::InstanceLost => (Severity::Error, "lost an instance."),
            ChangeKind::Crashed => (Severity::Warning, "crashed, and started again."),
            ChangeKind::Error => (Severity::Error, "reported an error: "),
            ChangeKind::Connected | ChangeKind::BrokerLost | ChangeKind::BrokerStopped => return,
        };
        self.add(Occurrence {
            at: change.at,
            severity,
            text: format!(
                "The agent {} on {} {news}{}",
                change.agent, change.host, change.detail
            ),
            topics: self.topics_of([&change.agent]),
        });
    }

    pub(in crate::broker) fn note(&mut self, severity: Severity, text: &str) {
        self.add(Occurrence {
            at: crate::now(),
            severity,
            text: text.to_owned(),
            topics: Vec::new(),
        });
    }

    /// When it is full, a repeat replaces one of its own kind, so that it spares the rest.
    fn add(&mut self, mut occurrence: Occurrence) {
        occurrence.text = excerpt(&occurrence.text, MAX_TEXT_CHARS);
        let all = &mut self.stored.occurrences;
        if all.len() >= MAX_OCCURRENCES {
            let mut repeats = (0..all.len()).filter(|at| all[*at].text == occurrence.text);
            // The first of its kind tells when the trouble began.
            let place = repeats.nth(1).unwrap_or(0);
            all.remove(place);
        }
        all.push(occurrence);
        self.is_unsaved = true;
        self.has_news = true;
    }

    pub(in crate::broker) fn save(&mut self, at_once: bool) -> io::Result<()> {
        let now = crate::uptime();
        let is_due = self.is_unsaved && (at_once || self.writings.allowed(now) > 0);
        let (Some(path), true) = (&self.path, is_due) else {
            return Ok(());
        };
        self.is_unsaved = false;
        self.writings.count(now);
        self.stored.version = FORMAT.version;
        FORMAT.store(path, Owner::Program, &self.stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(chronicle: &Chronicle) -> Vec<&str> {
        Vec::from_iter(chronicle.occurrences().iter().map(|it| it.text.as_str()))
    }

    #[test]
    fn version_1_opens_whole_and_tells_the_next_broker_of_a_kill_and_of_an_edit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("events.json");
        let text = include_str!("../../../../tests/fixtures/events-v1.json");
        std::fs::write(&path, text).unwrap();
        let (mut chronicle, _) = Chronicle::open(&path);
        let expected: serde_json::Value = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_value(&chronicle.stored).unwrap(), expected);
        for text in [
            "[a]\nperiod = 5\ntoken = 'x'",
            "[a]\nperiod = 2\ntoken = 'y'\n[b]",
        ] {
            chronicle.follow(&Settings::parse(text).unwrap());
        }
        assert_eq!(
            texts(&chronicle)[2..],
            [
                "The broker started again, after it was killed or its computer went down.",
                "The settings changed while the broker was not running.",
                "The settings changed: [a] period 5 → 2, [a] token, [b] is new.",
            ]
        );
        assert_eq!(chronicle.occurrences()[4].topics, [Topic::from("a/data")]);
    }

    #[test]
    fn what_chatters_spares_the_rest() {
        let folder = tempfile::tempdir().unwrap();
        let (mut chronicle, _) = Chronicle::open(&folder.path().join("events.json"));
        chronicle.note(Severity::Error, "once");
        (0..2 * MAX_OCCURRENCES).for_each(|_| chronicle.note(Severity::Note, "again"));
        assert_eq!(texts(&chronicle).len(), MAX_OCCURRENCES);
        assert_eq!(texts(&chronicle)[0], "once");
    }
}
