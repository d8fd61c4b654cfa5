//! Edits that change only the bytes that they must.
//!
//! `toml_edit` would rewrite line ends and drop a byte-order mark, so it only says where things
//! are, and the text is spliced here.

use std::ops::Range;

use toml_edit::{Item, Table};

use super::document::split_mark;
use super::{MAX_FILE_BYTES, Settings, limits};

/// Why an edit was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// The new value is not TOML.
    #[error("{0:?} is not a TOML value: text needs quotes, as in \"text\"")]
    NotAValue(String),
    /// The key is not TOML.
    #[error(
        "{0:?} is not a key: write section.key, with quotes around a part that has spaces or dots"
    )]
    NotAKey(String),
    /// There is nothing at that key.
    #[error("there is no {0}")]
    Missing(String),
    /// There is something at that key already.
    #[error("{0} already exists")]
    Exists(String),
    /// A table is where a value is needed, or the reverse.
    #[error("{key} is not {needed}")]
    WrongKind {
        /// The dotted key.
        key: String,
        /// What it would have to be.
        needed: &'static str,
    },
    /// The result would not be TOML.
    #[error("the edit would break the file at {0}")]
    WouldBreak(super::SyntaxError),
    /// The edit moves an address that cannot be read.
    #[error(transparent)]
    Address(#[from] super::ConfigError),
    /// The result could not be read again.
    #[error("the file would be larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
}

/// A text as a TOML string. It takes single quotes if `like`, the value that it replaces, has them.
pub fn toml_string(text: &str, like: Option<&str>) -> String {
    let fits_single_quotes = !text.contains(|c: char| c == '\'' || c.is_control());
    if like.is_some_and(|old| old.starts_with('\'')) && fits_single_quotes {
        format!("'{text}'")
    } else {
        // JSON's escapes are all TOML's too, and only DEL needs one more.
        serde_json::Value::from(text)
            .to_string()
            .replace('\x7f', "\\u007f")
    }
}

/// Splits a dotted TOML key, such as `imu.axes."x y"`.
pub fn parse_key(text: &str) -> Result<Vec<String>, EditError> {
    let keys = limits::check(text, false)
        .ok()
        .and_then(|()| toml_edit::Key::parse(text.trim()).ok());
    let keys = keys.ok_or_else(|| EditError::NotAKey(text.to_owned()))?;
    Ok(keys.iter().map(|key| key.get().to_owned()).collect())
}

impl Settings {
    /// Sets or adds a value, given as TOML. A missing section is added at the end.
    pub fn set(&self, path: &[&str], toml: &str) -> Result<Self, EditError> {
        let toml = self.checked(toml)?;
        match self.item(path) {
            // No header can name a table inside an item of a list, so the result is checked.
            None => Some(self.insert(path, &toml)?)
                .filter(|edited| edited.item(path).is_some())
                .ok_or_else(|| wrong_kind(path, "a key that can be added")),
            Some(_) => match self.value_span(path) {
                Some(span) => self.splice(vec![(span, toml)]),
                None => Err(wrong_kind(path, "a single value")),
            },
        }
    }

    /// Removes a key, an item of a list, or a table with all that is in it.
    pub fn unset(&self, path: &[&str]) -> Result<Self, EditError> {
        let missing = || EditError::Missing(dotted(path));
        let (_, parent) = path.split_last().ok_or_else(missing)?;
        let item = self.item(path).ok_or_else(missing)?;
        if self.item(parent).is_some_and(Item::is_array) {
            return self.remove_from_list(item.span().ok_or_else(missing)?);
        }
        if !self.item(parent).is_some_and(Item::is_inline_table) {
            let mut lines: Vec<Range<usize>> = Vec::new();
            self.lines_of(item, &mut lines);
            return self.splice(lines.into_iter().map(|r| (r, String::new())).collect());
        }
        match (self.entry_start(path), self.value_span(path)) {
            (Some(start), Some(value)) => self.remove_from_list(start..value.end),
            _ => Err(wrong_kind(path, "a single value")),
        }
    }

    /// Adds an item, given as TOML, to a list. A single value, or none, becomes a list.
    pub(crate) fn push_item(&self, path: &[&str], toml: &str) -> Result<Self, EditError> {
        let toml = self.checked(toml)?;
        match (
            self.item(path).and_then(Item::as_array),
            self.value_span(path),
        ) {
            (Some(items), Some(span)) => {
                let last = items.iter().last().and_then(toml_edit::Value::span);
                self.add_to_list(span, last, &toml)
            }
            _ => match self.source_of(path) {
                Some(single) => self.set(path, &format!("[{single}, {toml}]")),
                None => self.set(path, &format!("[{toml}]")),
            },
        }
    }

    /// Adds a copy of a list's last item, or of the last of a series of `[[tables]]`.
    pub(crate) fn repeat_last_item(&self, path: &[&str]) -> Result<Self, EditError> {
        let Some(crate::Value::Array(items)) = self.get(path) else {
            return Err(wrong_kind(path, "a list"));
        };
        let index = items.len().saturating_sub(1).to_string();
        let last = [path, &[&index]].concat();
        if let Some(source) = self.source_of(&last) {
            return self.push_item(path, source);
        }
        let (text, end) = self
            .text_of_table(&last)
            .ok_or_else(|| EditError::Missing(dotted(&last)))?;
        self.insert_line(end, text.trim_end())
    }

    /// The lines of a table and of those inside it, and where the last of them ends.
    pub(super) fn text_of_table(&self, path: &[&str]) -> Option<(String, usize)> {
        let mut lines: Vec<Range<usize>> = Vec::new();
        self.lines_of(
            self.item(path)
                .filter(|item| item.is_table() && !self.is_dotted(path))?,
            &mut lines,
        );
        lines.sort_by_key(|range| range.start);
        let mut text: String = String::new();
        let mut done: usize = 0;
        for range in lines {
            text += &self.body()[range.start.max(done)..range.end.max(done)];
            done = done.max(range.end);
        }
        Some((text, done))
    }

    /// Gives a key another name, and leaves its value as it is.
    pub(super) fn rename_key(&self, path: &[&str], name: &str) -> Result<Self, EditError> {
        let span = self.value_span(path).and(self.key_span(path));
        self.splice(vec![(
            span.ok_or_else(|| wrong_kind(path, "a single value"))?,
            dotted(&[name]),
        )])
    }

    /// Removes an item of a list. A single value counts as a list of one.
    pub(crate) fn remove_item(&self, path: &[&str], index: usize) -> Result<Self, EditError> {
        let missing = || EditError::Missing(format!("{}[{index}]", dotted(path)));
        match self.item(path).ok_or_else(missing)?.as_array() {
            Some(items) => {
                let span = items.get(index).and_then(toml_edit::Value::span);
                self.remove_from_list(span.ok_or_else(missing)?)
            }
            None if index == 0 => self.set(path, "[]"),
            None => Err(missing()),
        }
    }

    /// The line end that this file uses.
    pub(crate) fn line_end(&self) -> &'static str {
        if self.body().contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// One TOML value and nothing else, with this file's line ends.
    fn checked(&self, toml: &str) -> Result<String, EditError> {
        let value = toml.trim();
        limits::check(value, true).map_err(EditError::WouldBreak)?;
        match value.parse::<toml_edit::Value>() {
            Ok(_) => Ok(value.replace("\r\n", "\n").replace('\n', self.line_end())),
            Err(_) => Err(EditError::NotAValue(toml.to_owned())),
        }
    }

    fn insert(&self, path: &[&str], toml: &str) -> Result<Self, EditError> {
        for depth in (0..path.len()).rev() {
            let (parent, rest) = path.split_at(depth);
            let entry = format!("{} = {toml}", dotted(rest));
            match self.item(parent) {
                None => {}
                // A table made by dotted keys gets its new key in the table that holds those keys.
                Some(item) if item.as_table_like().is_some_and(|table| table.is_dotted()) => {}
                Some(Item::Table(table)) if depth > 0 && !table.is_implicit() => {
                    return self.insert_line(self.line_end_at(body_end(table)), &entry);
                }
                Some(Item::Table(root)) if path.len() == 1 || self.is_dotted(&path[..1]) => {
                    return match body_end(root) {
                        0 => self.insert_line(self.line_start_at(0), &entry),
                        end => self.insert_line(self.line_end_at(end), &entry),
                    };
                }
                Some(Item::Table(_)) => {
                    let (header, key) = path.split_at(depth.max(1));
                    return self.append_table(header, Some(&format!("{} = {toml}", dotted(key))));
                }
                Some(Item::Value(toml_edit::Value::InlineTable(table))) => {
                    let values = table.get_values().into_iter();
                    let last = values
                        .filter_map(|(_, v)| v.span())
                        .max_by_key(|span| span.end);
                    return self.add_to_list(table.span().unwrap_or_default(), last, &entry);
                }
                Some(_) => return Err(wrong_kind(parent, "a table")),
            }
        }
        Err(wrong_kind(path, "a key"))
    }

    fn is_dotted(&self, path: &[&str]) -> bool {
        self.item(path)
            .and_then(Item::as_table_like)
            .is_some_and(|table| table.is_dotted())
    }

    /// `at` is the start of a line, or the end of a file whose last line has no line end.
    fn insert_line(&self, at: usize, line: &str) -> Result<Self, EditError> {
        let end = self.line_end();
        let text = if self.line_start_at(at) == at {
            format!("{line}{end}")
        } else {
            format!("{end}{line}")
        };
        self.splice(vec![(at..at, text)])
    }

    fn append_table(&self, header: &[&str], entry: Option<&str>) -> Result<Self, EditError> {
        let body = entry
            .map(|entry| format!("{}{entry}", self.line_end()))
            .unwrap_or_default();
        self.append(&format!("[{}]{body}", dotted(header)))
    }

    /// Adds lines at the end, after an empty one.
    pub(super) fn append(&self, lines: &str) -> Result<Self, EditError> {
        let last_line = self.body().lines().last().unwrap_or_default();
        let gap = if last_line.trim().is_empty() {
            ""
        } else {
            self.line_end()
        };
        self.insert_line(self.body().len(), &format!("{gap}{lines}"))
    }

    /// Adds to an array or an inline table, on a line of its own if the last item has one.
    fn add_to_list(
        &self,
        list: Range<usize>,
        last: Option<Range<usize>>,
        item: &str,
    ) -> Result<Self, EditError> {
        let Some(last) = last else {
            return self.splice(vec![(list.start + 1..list.start + 1, item.to_owned())]);
        };
        let indent = &self.body()[self.line_start_at(last.start)..last.start];
        let next_line = self.line_end_at(last.end);
        let comma = self.comma_after(last.end);
        if !indent.trim().is_empty()
            || next_line >= list.end
            || comma.is_some_and(|at| at >= next_line)
        {
            return self.splice(vec![(last.end..last.end, format!(", {item}"))]);
        }
        let end = self.line_end();
        self.splice(match comma {
            Some(_) => vec![(next_line..next_line, format!("{indent}{item},{end}"))],
            None => vec![
                (last.end..last.end, ",".to_owned()),
                (next_line..next_line, format!("{indent}{item}{end}")),
            ],
        })
    }

    /// Removes from an array or an inline table, with one comma, and the line if that empties it.
    fn remove_from_list(&self, item: Range<usize>) -> Result<Self, EditError> {
        let text = self.body();
        let comma = self.comma_after(item.end);
        let end = comma.map_or(item.end, |comma| comma + 1);
        let line = self.line_start_at(item.start)..self.line_end_at(end);
        let before = &text[line.start..item.start];
        let after = &text[end..line.end];
        let is_alone = before.trim().is_empty()
            && (after.trim().is_empty() || after.trim_start().starts_with('#'));
        let range = match (comma, before.trim_end().strip_suffix(',')) {
            _ if is_alone => line,
            (Some(_), _) => item.start..line.end - after.trim_start_matches([' ', '\t']).len(),
            (None, Some(kept)) => line.start + kept.len()..end,
            (None, None) => item,
        };
        self.splice(vec![(range, String::new())])
    }

    fn comma_after(&self, at: usize) -> Option<usize> {
        let mut rest = self.body()[at..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n')?.1.trim_start();
        }
        rest.starts_with(',')
            .then(|| self.body().len() - rest.len())
    }

    /// The whole lines that hold an item. Comments above a header are not among them.
    pub(super) fn lines_of(&self, item: &Item, lines: &mut Vec<Range<usize>>) {
        let whole = |span: Range<usize>| self.line_start_at(span.start)..self.line_end_at(span.end);
        let tables: Vec<&Table> = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter().collect(),
            value => return lines.extend(value.span().map(whole)),
        };
        for table in tables {
            if !table.is_implicit() && !table.is_dotted() {
                lines.extend(table.span().map(|span| whole(span.start..body_end(table))));
            }
            for (_, child) in table {
                self.lines_of(child, lines);
            }
        }
    }

    fn value_span(&self, path: &[&str]) -> Option<Range<usize>> {
        let value = self.item(path)?.as_value()?;
        if self.is_dotted(path) {
            return None;
        }
        value.span()
    }

    /// Where an entry of an inline table begins, if its key is not dotted.
    fn entry_start(&self, path: &[&str]) -> Option<usize> {
        if self.is_dotted(path.split_last()?.1) {
            return None;
        }
        Some(self.key_span(path)?.start)
    }

    pub(super) fn line_start_at(&self, at: usize) -> usize {
        self.body()[..at].rfind('\n').map_or(0, |index| index + 1)
    }

    pub(super) fn line_end_at(&self, at: usize) -> usize {
        let text = self.body();
        text[at..]
            .find('\n')
            .map_or(text.len(), |index| at + index + 1)
    }

    /// Replaces ranges of the text. One that lies inside an earlier one goes with it.
    pub(super) fn splice(&self, mut edits: Vec<(Range<usize>, String)>) -> Result<Self, EditError> {
        edits.sort_by_key(|(range, _)| range.start);
        let old: &str = self.body();
        let mut new: String = split_mark(self.text()).0.to_owned();
        let mut done: usize = 0;
        for (range, replacement) in edits {
            new += &old[done..range.start.max(done)];
            new += &replacement;
            done = done.max(range.end);
        }
        new += &old[done..];
        if new.len() > MAX_FILE_BYTES {
            return Err(EditError::TooLarge);
        }
        Self::parse(new).map_err(EditError::WouldBreak)
    }
}

/// The end of a table's last own value, or of its header if it has none.
fn body_end(table: &Table) -> usize {
    let values = table.get_values().into_iter().filter_map(|(_, v)| v.span());
    let last = values.map(|span| span.end).max();
    last.unwrap_or_else(|| table.span().map_or(0, |header| header.end))
}

pub(super) fn wrong_kind(path: &[&str], needed: &'static str) -> EditError {
    let key = dotted(path);
    EditError::WrongKind { key, needed }
}

pub(super) fn dotted(path: &[&str]) -> String {
    let keys = path.iter().map(|key| toml_edit::Key::new(*key).to_string());
    keys.collect::<Vec<String>>().join(".")
}

#[cfg(test)]
mod tests;
