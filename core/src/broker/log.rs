//! What the broker tells its operator.

use std::collections::VecDeque;

/// Lines that nobody takes are dropped past this number.
const MAX_WAITING_LINES: usize = 4096;

/// How much a line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogLine {
    /// Seconds since the Unix epoch.
    pub time: f64,
    /// How much it matters.
    pub level: Level,
    /// What it says.
    pub text: String,
}

impl LogLine {
    pub(super) fn new(level: Level, text: impl AsRef<str>) -> Self {
        Self {
            time: crate::now(),
            level,
            text: crate::printable(text.as_ref()),
        }
    }
}

/// The lines that wait for a reader.
#[derive(Debug, Default)]
pub(super) struct Journal {
    lines: VecDeque<LogLine>,
    skipped: u64,
}

impl Journal {
    pub(super) fn push(&mut self, line: LogLine) {
        if self.lines.len() == MAX_WAITING_LINES {
            self.lines.pop_front();
            self.skipped += 1;
        }
        self.lines.push_back(line);
    }

    pub(super) fn take(&mut self) -> Vec<LogLine> {
        let Self { lines, skipped } = std::mem::take(self);
        let note = (skipped > 0)
            .then(|| LogLine::new(Level::Warning, format!("{skipped} log lines were skipped")));
        note.into_iter().chain(lines).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unread_log_keeps_the_latest_lines_and_counts_the_rest() {
        let mut journal = Journal::default();
        for number in 0..MAX_WAITING_LINES + 3 {
            journal.push(LogLine::new(Level::Info, format!("{number}\n")));
        }
        let lines = journal.take();
        assert_eq!(lines[0].text, "3 log lines were skipped");
        assert_eq!(lines[1].text, "3\\u000a");
        assert_eq!(journal.take(), []);
    }
}
