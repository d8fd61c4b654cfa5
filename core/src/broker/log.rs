//! What the broker tells its operator.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// Past this many, the oldest lines go.
const MAX_LINES: usize = 4096;

/// How much a line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Part of the description that a broker gives of itself as it starts.
    Banner,
    /// Something happened as it should.
    Info,
    /// The broker goes on, but not as the operator may think.
    Warning,
    /// Something failed, or messages were lost.
    Error,
}

/// One line of the log. It holds no control characters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// Counted from 0, so that a reader can ask for what is new, and sees what it has missed.
    pub number: u64,
    /// Seconds since the Unix epoch.
    pub time: f64,
    /// How much it matters.
    pub level: Level,
    /// What it says.
    pub text: String,
}

impl LogLine {
    pub(crate) fn new(level: Level, text: impl AsRef<str>) -> Self {
        Self {
            number: 0,
            time: crate::now(),
            level,
            text: crate::text::printable(text.as_ref()),
        }
    }
}

/// The latest lines.
#[derive(Debug, Default)]
pub(crate) struct Log(VecDeque<LogLine>);

impl Log {
    pub(crate) fn next_number(&self) -> u64 {
        self.0.back().map_or(0, |last| last.number + 1)
    }

    pub(crate) fn push(&mut self, line: LogLine) {
        let number = self.next_number();
        if self.0.len() == MAX_LINES {
            self.0.pop_front();
        }
        self.0.push_back(LogLine { number, ..line });
    }

    /// If some of them are no longer held, a line in their place says how many.
    pub(crate) fn from(&self, number: u64) -> Vec<LogLine> {
        let first = self.0.front().map_or(0, |first| first.number);
        let note = (number < first).then(|| LogLine {
            number: first - 1,
            ..LogLine::new(
                Level::Warning,
                format!("{} log lines were skipped", first - number),
            )
        });
        let held = self
            .0
            .iter()
            .skip(number.saturating_sub(first) as usize)
            .cloned();
        note.into_iter().chain(held).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unread_log_keeps_the_latest_lines_and_counts_the_rest() {
        let mut log = Log::default();
        for number in 0..MAX_LINES + 3 {
            log.push(LogLine::new(Level::Info, format!("{number}\n")));
        }
        let lines = log.from(0);
        assert_eq!(lines[0].text, "3 log lines were skipped");
        assert_eq!((lines[1].number, &*lines[1].text), (3, "3\\u000a"));
        assert_eq!(log.from(MAX_LINES as u64 + 3), []);
    }
}
