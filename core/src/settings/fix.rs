//! An edit that is offered with a label, and taken with one click.

use serde::{Deserialize, Serialize};

use super::{EditError, Settings, toml_string};
use crate::Value;

/// An edit that answers a problem, or that does several things in one step of the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    label: String,
    steps: Vec<Step>,
    /// This is no `Step`, because an earlier release refuses a broker's status with an unknown one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    renaming: Option<Renaming>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    alternative: Option<Box<Fix>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Step {
    /// A path, and a value in TOML.
    Set(Vec<String>, String),
    Unset(Vec<String>),
    /// The path of a list, and an item in TOML.
    Push(Vec<String>, String),
    RemoveItem(Vec<String>, usize),
    RenameKey(Vec<String>, String),
    RenameSection(String, String),
    /// A line's number, and its new text.
    Line(usize, String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Renaming {
    topic: String,
    new_name: String,
    /// The shorter name of the overlap, which may be known only from the traffic.
    short: String,
}

impl Fix {
    /// Makes `agent` ask for exactly the topic `name`, where it has that as a prefix. Topics below
    /// it, such as `name/x`, still match.
    pub fn exact_subscription(settings: &Settings, agent: &str, name: &str) -> Self {
        let exact = format!("{name}/#");
        let steps = resubscribe(settings, agent, name, &exact);
        Self::new(format!("Subscribe to {exact}"), steps)
    }

    /// Gives keys of one section these texts.
    pub(crate) fn setting(label: String, section: &str, texts: &[(&str, &str)]) -> Self {
        let step =
            |(key, text): &(&str, &str)| Step::Set(owned(&[section, key]), toml_string(text, None));
        Self::new(label, texts.iter().map(step).collect())
    }

    /// Adds a key with this value, written in TOML.
    pub(crate) fn adding(path: &[&str], toml: String) -> Self {
        Self::new(
            format!("Add {} = {toml}", path.last().unwrap_or(&"")),
            vec![Step::Set(owned(path), toml)],
        )
    }

    pub(super) fn new(label: impl AsRef<str>, steps: Vec<Step>) -> Self {
        let label = crate::text::printable(label.as_ref());
        Self {
            label,
            steps,
            renaming: None,
            alternative: None,
        }
    }

    /// Renames a topic for those who publish it and those who ask for it.
    pub(super) fn renaming(topic: &str, new_name: String, short: &str) -> Self {
        Self {
            renaming: Some(Renaming {
                topic: topic.to_owned(),
                new_name: new_name.clone(),
                short: short.to_owned(),
            }),
            ..Self::new(format!("Rename {topic} to {new_name}"), Vec::new())
        }
    }

    /// The first that exists, with the second as its alternative.
    pub(super) fn either(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match first {
            Some(first) => Some(Self {
                alternative: second.map(Box::new),
                ..first
            }),
            None => second,
        }
    }

    /// Itself, and each other way to put the same thing right.
    pub fn choices(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |fix| fix.alternative.as_deref())
    }

    /// Gives a key this value, written in TOML.
    pub(super) fn set(path: &[&str], toml: String) -> Self {
        Self::new(
            format!("Change to {toml}"),
            vec![Step::Set(owned(path), toml)],
        )
    }

    /// What it does, in a few words.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// What the user should know before taking it.
    pub fn note(&self) -> Option<&'static str> {
        let has_wildcard = |step: &Step| match step {
            Step::Set(path, toml) | Step::Push(path, toml) => {
                path.get(1).is_some_and(|key| key == "sub_topic") && toml.contains(['+', '#'])
            }
            _ => false,
        };
        if self.steps.iter().any(has_wildcard) {
            Some("Needs MADS 2.4.1 or later")
        } else if self.renaming.is_some() {
            Some("Works with any MADS")
        } else {
            None
        }
    }

    /// The text with the fix made. It must be the text that was checked.
    pub fn apply(&self, text: &str) -> Result<String, EditError> {
        fn keys(path: &[String]) -> Vec<&str> {
            path.iter().map(String::as_str).collect()
        }
        let mut text = text.to_owned();
        if let Some(Renaming {
            topic,
            new_name,
            short,
        }) = &self.renaming
        {
            let settings = Settings::parse(text).map_err(EditError::WouldBreak)?;
            text = settings
                .rename_topic(topic, new_name, std::slice::from_ref(short))?
                .text()
                .to_owned();
        }
        self.steps.iter().try_fold(text, |text, step| {
            let settings = || Settings::parse(text.as_str()).map_err(EditError::WouldBreak);
            let edited = match step {
                Step::Set(path, toml) => settings()?.set(&keys(path), toml)?,
                Step::Unset(path) => settings()?.unset(&keys(path))?,
                Step::Push(path, toml) => settings()?.push_item(&keys(path), toml)?,
                Step::RemoveItem(path, index) => settings()?.remove_item(&keys(path), *index)?,
                Step::RenameKey(path, name) => settings()?.rename_key(&keys(path), name)?,
                Step::RenameSection(old, new) => settings()?.rename_section(old, new)?,
                Step::Line(number, new) => return Ok(with_line(&text, *number, new)),
            };
            Ok(edited.text().to_owned())
        })
    }
}

fn with_line(text: &str, number: usize, new: &str) -> String {
    let (mark, body) = super::document::split_mark(text);
    let replace = |(at, line): (usize, &str)| match line.trim_end_matches(['\r', '\n']) {
        old if at == number => line.replacen(old, new, 1),
        _ => line.to_owned(),
    };
    mark.to_owned()
        + &(1..)
            .zip(body.split_inclusive('\n'))
            .map(replace)
            .collect::<String>()
}

pub(super) fn owned(path: &[&str]) -> Vec<String> {
    path.iter().map(|&step| step.to_owned()).collect()
}

/// The steps that replace one of an agent's subscriptions.
pub(super) fn resubscribe(settings: &Settings, agent: &str, old: &str, new: &str) -> Vec<Step> {
    let set = |path: &[&str]| {
        let is_it = settings.get(path).and_then(Value::as_str) == Some(old);
        is_it.then(|| Step::Set(owned(path), toml_string(new, settings.source_of(path))))
    };
    match settings.get(&[agent, "sub_topic"]) {
        Some(Value::Array(items)) => (0..items.len())
            .filter_map(|index| set(&[agent, "sub_topic", &index.to_string()]))
            .collect(),
        _ => set(&[agent, "sub_topic"]).into_iter().collect(),
    }
}
