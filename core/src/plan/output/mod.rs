//! What the processes print: the latest lines in memory, and more of them on disk.

mod log;
mod screen;
mod style;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub(super) use log::LogFile;
use screen::Screen;
use serde::{Deserialize, Serialize};
pub use style::{Span, Style};

use super::name::identity;

/// The most lines in one answer, which are the latest.
const MAX_ANSWER_LINES: usize = 2000;

/// One line of a process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OutputLine {
    /// Whose it is. It is filled in for an answer.
    pub process: String,
    /// It orders the lines of all processes. A line that is redrawn keeps it.
    pub number: u64,
    /// When it was last written, in seconds since the Unix epoch.
    pub time: f64,
    /// It holds no control characters.
    pub text: String,
    /// Where its style changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
    /// No line end has come yet.
    pub is_open: bool,
    /// The broker's own words on a start or an end.
    pub is_note: bool,
    #[serde(skip)]
    revision: u64,
}

/// The lines that are new, or were redrawn, since an earlier answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// In the order of their numbers.
    pub lines: Vec<OutputLine>,
    /// Asking for what came after this gives the next ones.
    pub revision: u64,
}

/// The screens of all processes.
#[derive(Debug, Default)]
pub(super) struct Screens {
    by_identity: HashMap<String, Screen>,
    /// Counts the changes of all of them.
    revision: u64,
}

impl Screens {
    /// `change` gets the counter with which to mark what it changes.
    pub(super) fn change<T>(
        &mut self,
        name: &str,
        change: impl FnOnce(&mut Screen, &mut u64) -> T,
    ) -> T {
        let screen = self
            .by_identity
            .entry(identity(name).to_owned())
            .or_default();
        change(screen, &mut self.revision)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.by_identity.contains_key(identity(name))
    }

    /// `is_kept` gets each identity.
    pub(super) fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.by_identity.retain(|name, _| is_kept(name));
    }

    /// Of the processes with these names.
    pub(super) fn after(&self, revision: u64, names: &[String]) -> Output {
        let mut found = Vec::new();
        for name in names {
            if let Some(screen) = self.by_identity.get(identity(name)) {
                let lines = screen.lines().filter(|it| it.revision > revision);
                found.extend(lines.map(|line| (name, line)));
            }
        }
        let excess = found.len().saturating_sub(MAX_ANSWER_LINES);
        if excess > 0 {
            found.select_nth_unstable_by(excess, |a, b| a.1.time.total_cmp(&b.1.time));
            found.drain(..excess);
        }
        found.sort_unstable_by_key(|(_, line)| line.number);
        let lines = found.into_iter().map(|(name, line)| OutputLine {
            process: name.clone(),
            ..line.clone()
        });
        Output {
            lines: lines.collect(),
            revision: self.revision,
        }
    }
}

/// Whatever a process prints, its lines are short, have no control characters, and can be cut
/// where their styles change.
#[cfg(any(test, fuzzing))]
pub(crate) fn check_output(bytes: &[u8]) {
    let mut screen = Screen::default();
    screen.write(bytes, 0.0, &mut 0, |_| {});
    for line in screen.lines() {
        assert!(line.text.len() <= screen::MAX_LINE_BYTES);
        assert!(!line.text.contains(char::is_control));
        for span in &line.spans {
            assert!(line.text.is_char_boundary(span.start.into()));
        }
    }
}
