//! As much of a terminal as agents use: colours, and redrawing their last lines.

use std::collections::VecDeque;

use anstyle_parse::{Params, Parser, Perform};

use super::{OutputLine, Span, Style};

pub(super) const MAX_LINES: usize = 1000;
pub(super) const MAX_BYTES: usize = 96 << 10;
/// A longer line goes on in the next.
pub(super) const MAX_LINE_BYTES: usize = 2048;
/// The parser would keep all of a code that never ends.
const MAX_CODE_BYTES: usize = 4096;
const MAX_ROWS_UP: usize = 100;
const TAB_WIDTH: usize = 8;

/// The latest lines of one process.
#[derive(Debug, Default)]
pub(in crate::plan) struct Screen {
    parser: Parser,
    rows: Rows,
}

#[derive(Debug, Default)]
struct Rows {
    lines: VecDeque<OutputLine>,
    /// Of the lines' texts and spans.
    bytes: usize,
    /// The cursor's row, counted up from the one below the last line.
    up: usize,
    /// Whether the cursor is at the end of its line, and not at the start.
    is_at_end: bool,
    style: Style,
    /// Since the last character that was printed or obeyed.
    code_bytes: usize,
}

/// The rows while bytes are being written to them.
struct Writer<'a, F> {
    rows: &'a mut Rows,
    time: f64,
    revision: &'a mut u64,
    on_line: F,
}

impl Screen {
    /// `on_line` gets each line as it is ended.
    pub(in crate::plan) fn write(
        &mut self,
        bytes: &[u8],
        time: f64,
        revision: &mut u64,
        on_line: impl FnMut(&OutputLine),
    ) {
        let mut writer = Writer {
            rows: &mut self.rows,
            time,
            revision,
            on_line,
        };
        for &byte in bytes {
            writer.rows.code_bytes += 1;
            if writer.rows.code_bytes > MAX_CODE_BYTES {
                writer.rows.code_bytes = 0;
                self.parser = Parser::default();
            }
            self.parser.advance(&mut writer, byte);
        }
    }

    /// Ends the open line, and forgets the cursor and the style, as when a run is over.
    pub(in crate::plan) fn reset(&mut self, revision: &mut u64, on_line: impl FnMut(&OutputLine)) {
        self.parser = Parser::default();
        if let Some(time) = self.open_line().map(|it| it.time) {
            self.write(b"\n", time, revision, on_line);
        }
        self.rows.up = 0;
        self.rows.is_at_end = false;
        self.rows.style = Style::default();
    }

    /// Adds a line of the broker's own.
    pub(in crate::plan) fn note(
        &mut self,
        text: &str,
        time: f64,
        revision: &mut u64,
        mut on_line: impl FnMut(&OutputLine),
    ) {
        self.reset(revision, &mut on_line);
        let line = self.rows.add_line(revision);
        line.text = crate::text::excerpt(text, 400);
        line.time = time;
        line.is_note = true;
        on_line(line);
        let size = line.text.len();
        self.rows.bytes += size;
    }

    /// The line that is being written, such as a prompt.
    pub(in crate::plan) fn open_line(&self) -> Option<&OutputLine> {
        let lines = &self.rows.lines;
        let line = lines.get(lines.len() - self.rows.up);
        line.filter(|it| it.is_open)
    }

    pub(super) fn lines(&self) -> impl DoubleEndedIterator<Item = &OutputLine> {
        self.rows.lines.iter()
    }

    /// The last that say something, since the last note.
    pub(in crate::plan) fn last_words(&self, count: usize) -> Vec<String> {
        let of_this_run = self.lines().rev().take_while(|it| !it.is_note);
        let texts = of_this_run
            .map(|it| it.text.trim())
            .filter(|it| !it.is_empty());
        let mut words = Vec::from_iter(texts.take(count).map(|it| crate::text::excerpt(it, 200)));
        words.reverse();
        words
    }
}

fn size_of_line(line: &OutputLine) -> usize {
    line.text.len() + size_of_val(&line.spans[..])
}

impl Rows {
    fn add_line(&mut self, revision: &mut u64) -> &mut OutputLine {
        while (self.lines.len() >= MAX_LINES || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= size_of_line(&oldest);
        }
        *revision += 1;
        self.lines.push_back(OutputLine {
            number: *revision,
            revision: *revision,
            ..OutputLine::default()
        });
        let last = self.lines.len() - 1;
        &mut self.lines[last]
    }
}

impl<F: FnMut(&OutputLine)> Writer<'_, F> {
    /// Changes the cursor's line, and gives its index.
    fn edit(&mut self, change: impl FnOnce(&mut OutputLine)) -> usize {
        let rows = &mut *self.rows;
        if rows.up == 0 {
            rows.add_line(self.revision);
            rows.up = 1;
        }
        let index = rows.lines.len() - rows.up;
        let line = &mut rows.lines[index];
        rows.bytes -= size_of_line(line);
        change(line);
        rows.bytes += size_of_line(line);
        *self.revision += 1;
        line.revision = *self.revision;
        line.time = self.time;
        index
    }

    fn end_line(&mut self) {
        let index = self.edit(|line| line.is_open = false);
        (self.on_line)(&self.rows.lines[index]);
        self.rows.up -= 1;
        self.rows.is_at_end = false;
    }

    fn erase(&mut self) {
        if self.rows.up > 0 {
            self.edit(|line| {
                line.text = String::new();
                line.spans = Vec::new();
            });
        }
    }

    fn move_up(&mut self, count: usize) {
        let rows = &mut *self.rows;
        // Below the last line, the first step up leads to that line.
        let of_this_run = rows.lines.iter().rev().take_while(|it| !it.is_note);
        rows.up = of_this_run.take((rows.up + count).min(MAX_ROWS_UP)).count();
        rows.is_at_end = false;
    }

    fn length(&self) -> usize {
        let lines = &self.rows.lines;
        match lines.get(lines.len() - self.rows.up) {
            Some(line) if self.rows.is_at_end => line.text.len(),
            _ => 0,
        }
    }
}

impl<F: FnMut(&OutputLine)> Perform for Writer<'_, F> {
    fn print(&mut self, character: char) {
        self.rows.code_bytes = 0;
        if character.is_control() {
            return;
        }
        if self.length() + character.len_utf8() > MAX_LINE_BYTES {
            self.end_line();
        }
        if !self.rows.is_at_end {
            self.erase();
            self.rows.is_at_end = true;
        }
        let style = self.rows.style;
        self.edit(|line| {
            if line.spans.last().map(|it| it.style).unwrap_or_default() != style {
                let start = line.text.len() as u16;
                line.spans.push(Span { start, style });
            }
            line.text.push(character);
            line.is_open = true;
        });
    }

    fn execute(&mut self, byte: u8) {
        self.rows.code_bytes = 0;
        match byte {
            b'\n' => self.end_line(),
            b'\r' => self.rows.is_at_end = false,
            b'\t' => {
                for _ in self.length() % TAB_WIDTH..TAB_WIDTH {
                    self.print(' ');
                }
            }
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, intermediates: &[u8], _: bool, action: u8) {
        self.rows.code_bytes = 0;
        let first = parameters.iter().flatten().next().copied().unwrap_or(0);
        match action {
            _ if !intermediates.is_empty() => {}
            b'm' => self.rows.style.apply(parameters),
            b'A' | b'F' => self.move_up(first.max(1).into()),
            b'G' if first <= 1 => self.rows.is_at_end = false,
            b'K' if first > 0 || !self.rows.is_at_end => self.erase(),
            _ => {}
        }
    }
}
