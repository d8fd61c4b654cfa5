//! Finds what is wrong in a settings file, and how to put it right.

mod addresses;
mod topics;
mod values;

use serde::{Deserialize, Serialize};

use super::{EditError, Routing, Settings, SyntaxError};
use crate::Severity;

/// A place in a settings file, and what is wrong there.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind, such as `port-mismatch`.
    pub code: &'static str,
    /// The section and the key, as far as they are known.
    pub path: Vec<String>,
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
    /// An edit that puts it right, where there is a clear one.
    pub fix: Option<Fix>,
}

/// An edit that answers a [`Finding`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    label: String,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    /// A path, and a value in TOML.
    Set(Vec<String>, String),
    Unset(Vec<String>),
    RenameKey(Vec<String>, String),
    RenameSection(String, String),
    /// A line's number, and its new text.
    Line(usize, String),
}

/// The findings so far, and what they are about.
struct Checker<'a> {
    settings: &'a Settings,
    findings: Vec<Finding>,
}

/// Everything that is wrong with parsed settings, or with a text that did not parse, by line.
pub fn check(parsed: Result<&Settings, &SyntaxError>) -> Vec<Finding> {
    match parsed {
        Ok(settings) => check_routed(settings, &Routing::of(settings), &[]),
        Err(error) => vec![of_syntax(error)],
    }
}

/// The same for valid settings whose routing is known already. `live` topics count as published.
pub(crate) fn check_routed(
    settings: &Settings,
    routing: &Routing,
    live: &[String],
) -> Vec<Finding> {
    let mut checker = Checker {
        settings,
        findings: Vec::new(),
    };
    if settings.is_blank() {
        checker.add(
            Severity::Error,
            "syntax",
            &[],
            "The file is empty, and a broker does not serve an empty one.".into(),
            None,
        );
    }
    checker.check_values();
    checker.check_addresses();
    checker.check_topics(routing, live);
    checker
        .findings
        .sort_by_key(|finding| (finding.line, finding.severity));
    checker.findings
}

fn of_syntax(error: &SyntaxError) -> Finding {
    let mut message = error.message.chars();
    Finding {
        severity: Severity::Error,
        code: "syntax",
        path: Vec::new(),
        line: error.line,
        message: message
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(message)
            .chain(['.'])
            .collect(),
        fix: error
            .mended
            .clone()
            .map(|line| Fix::new("Correct the line", vec![Step::Line(error.line, line)])),
    }
}

impl Checker<'_> {
    /// The line is that of the longest part of `path` that is in the file.
    fn add(
        &mut self,
        severity: Severity,
        code: &'static str,
        path: &[&str],
        message: String,
        fix: Option<Fix>,
    ) {
        let line = (1..=path.len())
            .rev()
            .find_map(|length| self.settings.line_of(&path[..length]));
        self.findings.push(Finding {
            severity,
            code,
            path: owned(&path[..path.len().min(2)]),
            line: line.unwrap_or(1),
            message: crate::text::printable(&message),
            fix,
        });
    }
}

impl Fix {
    /// Makes `agent` ask for exactly the topic `name`, where it has that as a prefix. Topics below
    /// it, such as `name/x`, still match.
    pub fn exact_subscription(settings: &Settings, agent: &str, name: &str) -> Self {
        Self::resubscription(settings, agent, name, &format!("{name}/#"))
    }

    pub(crate) fn resubscription(settings: &Settings, agent: &str, old: &str, new: &str) -> Self {
        Self::new(
            format!("Subscribe to {new}"),
            topics::resubscribe(settings, agent, old, new),
        )
    }

    /// Gives keys of one section these texts.
    pub(crate) fn setting(label: String, section: &str, texts: &[(&str, &str)]) -> Self {
        let step = |(key, text): &(&str, &str)| {
            Step::Set(owned(&[section, key]), super::toml_string(text, None))
        };
        Self::new(label, texts.iter().map(step).collect())
    }

    /// Adds a key with this value, written in TOML.
    pub(crate) fn adding(path: &[&str], toml: String) -> Self {
        Self::new(
            format!("Add {} = {toml}", path.last().unwrap_or(&"")),
            vec![Step::Set(owned(path), toml)],
        )
    }

    fn new(label: impl AsRef<str>, steps: Vec<Step>) -> Self {
        let label = crate::text::printable(label.as_ref());
        Self { label, steps }
    }

    /// Gives a key this value, written in TOML.
    fn set(path: &[&str], toml: String) -> Self {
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
        let has_wildcard = |step: &Step| matches!(step, Step::Set(path, toml) if path.get(1).is_some_and(|key| key == "sub_topic") && toml.contains(['+', '#']));
        self.steps
            .iter()
            .any(has_wildcard)
            .then_some("Needs MADS 2.4.1 or later")
    }

    /// The text with the fix made. It must be the text that was checked.
    pub fn apply(&self, text: &str) -> Result<String, EditError> {
        fn keys(path: &[String]) -> Vec<&str> {
            path.iter().map(String::as_str).collect()
        }
        self.steps.iter().try_fold(text.to_owned(), |text, step| {
            let settings = || Settings::parse(text.as_str()).map_err(EditError::WouldBreak);
            let edited = match step {
                Step::Set(path, toml) => settings()?.set(&keys(path), toml)?,
                Step::Unset(path) => settings()?.unset(&keys(path))?,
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

fn owned(path: &[&str]) -> Vec<String> {
    path.iter().map(|&step| step.to_owned()).collect()
}

/// The candidate of which `word` is probably a typo.
pub(crate) fn near_miss<'a>(
    word: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let plain = |text: &str| text.trim().to_lowercase().replace('-', "_");
    let (word, length) = (plain(word), word.trim().len());
    let allowed: usize = match length {
        0..5 => 0,
        5..12 => 1,
        _ => 2,
    };
    let close = candidates.filter(|candidate| candidate.len().abs_diff(length) <= allowed);
    let scored = close.map(|candidate| (strsim::osa_distance(&word, &plain(candidate)), candidate));
    scored
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests;
