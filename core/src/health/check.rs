//! A check that is reported even when it passes.

use super::Problem;
use crate::Severity;

/// What one check found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// What was checked, in one word.
    pub name: &'static str,
    /// None if it passed.
    pub severity: Option<Severity>,
    /// What was found and, unless all is well, what to do.
    pub message: String,
}

impl Check {
    /// How it came out, in one word.
    pub fn status(&self) -> &'static str {
        match self.severity {
            None => "ok",
            Some(Severity::Warning | Severity::Note) => "warning",
            Some(Severity::Error) => "failed",
        }
    }

    /// Sorts the worst first, and those that passed last.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.severity.is_none(), self.severity)
    }

    pub(super) fn into_problem(self, evidence: &str) -> Option<Problem> {
        Some(Problem::new(
            self.name,
            self.severity?,
            self.message,
            evidence,
        ))
    }
}

/// The checks so far.
#[derive(Default)]
pub(super) struct Checks(pub Vec<Check>);

impl Checks {
    pub(super) fn pass(&mut self, name: &'static str, message: impl ToString) {
        self.add(name, None, message);
    }

    pub(super) fn note(&mut self, name: &'static str, message: impl ToString) {
        self.add(name, Some(Severity::Note), message);
    }

    pub(super) fn warn(&mut self, name: &'static str, message: impl ToString) {
        self.add(name, Some(Severity::Warning), message);
    }

    pub(super) fn fail(&mut self, name: &'static str, message: impl ToString) {
        self.add(name, Some(Severity::Error), message);
    }

    fn add(&mut self, name: &'static str, severity: Option<Severity>, message: impl ToString) {
        self.0.push(Check {
            name,
            severity,
            message: crate::text::printable(&message.to_string()),
        });
    }
}
