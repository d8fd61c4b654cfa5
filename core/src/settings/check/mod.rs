//! Finds what is wrong in a settings file, and how to put it right.

mod addresses;
mod topics;
mod unfed;
mod values;

use super::fix::{Fix, Step, owned};
use super::{Routing, Settings, SyntaxError};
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
    /// The topic that a subscription was probably meant to get.
    pub topic: Option<String>,
    /// An edit that puts it right, where there is a clear one.
    pub fix: Option<Fix>,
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
        topic: None,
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
            topic: None,
            fix,
        });
    }
}

/// The candidate of which `word` is probably a typo.
pub(crate) fn near_miss<'a>(
    word: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let plain = |text: &str| text.trim().to_lowercase().replace('-', "_");
    let length = word.trim().len();
    let word = plain(word);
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
