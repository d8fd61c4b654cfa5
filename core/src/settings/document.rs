//! A settings file's text, parsed.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use toml_edit::{Document, Item};

use super::{SyntaxError, Tag, limits};
use crate::Value;
use crate::wire::Encoding;

pub(crate) const DEFAULT_TIMECODE_FPS: u32 = 25;

/// Valid TOML, with the exact text that it came from. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Settings(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    text: String,
    tag: Tag,
    /// Of the text after its byte order mark, which is where all spans count from.
    document: Document<String>,
    root: Value,
    /// Where each top-level key is among the entries of `root`.
    sections: HashMap<String, usize>,
    line_ends: Vec<usize>,
}

/// Whom a section is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// `[agents]`: values for every agent.
    Fleet,
    /// `[broker]`, or a second broker's section, such as `[broker2]`.
    Broker,
    /// The agent of that name.
    Agent,
}

impl Settings {
    /// Parses a file's text. A byte-order mark and CRLF line ends are fine, and are kept.
    pub fn parse(text: impl Into<String>) -> Result<Self, SyntaxError> {
        let text = text.into();
        let (_, body) = split_mark(&text);
        limits::check(body, false)?;
        let document =
            Document::parse(body.to_owned()).map_err(|error| SyntaxError::new(body, &error))?;
        let root = item_value(document.as_item());
        let names = root.entries().iter().map(|(name, _)| name.clone());
        Ok(Self(Arc::new(Parsed {
            sections: names.zip(0..).collect(),
            line_ends: body.match_indices('\n').map(|(at, _)| at).collect(),
            tag: Tag::of(&text),
            text,
            document,
            root,
        })))
    }

    /// The text, byte for byte.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The text after its byte order mark.
    pub fn body(&self) -> &str {
        self.0.document.raw()
    }

    /// The version of its text.
    pub fn tag(&self) -> Tag {
        self.0.tag
    }

    /// The value at a path of keys and, in lists, indices. The empty path is the whole file.
    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        let Some((first, rest)) = path.split_first() else {
            return Some(&self.0.root);
        };
        let (_, section) = self.0.root.entries().get(*self.0.sections.get(*first)?)?;
        rest.iter().try_fold(section, |value, step| match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => value.get(step),
        })
    }

    /// A value as it is written in the file. A table under its own header has no such text.
    pub fn source_of(&self, path: &[&str]) -> Option<&str> {
        self.body().get(self.item(path)?.as_value()?.span()?)
    }

    /// The line of a key, an item or a section's header, counted from 1.
    pub fn line_of(&self, path: &[&str]) -> Option<usize> {
        let span = self.key_span(path).or_else(|| self.item(path)?.span())?;
        Some(1 + self.0.line_ends.partition_point(|&end| end < span.start))
    }

    /// The top-level tables, in file order.
    pub fn sections(&self) -> impl Iterator<Item = (&str, &Value)> {
        let entries = self.0.root.entries().iter();
        entries
            .filter(|(_, value)| matches!(value, Value::Object(_)))
            .map(|(name, value)| (name.as_str(), value))
    }

    /// Whom the section of that name is for.
    pub fn kind_of(&self, section: &str) -> SectionKind {
        let binds = || self.get(&[section, "settings_address"]).is_some();
        match section {
            "agents" => SectionKind::Fleet,
            "broker" => SectionKind::Broker,
            _ if section.starts_with("broker") && binds() => SectionKind::Broker,
            _ => SectionKind::Agent,
        }
    }

    /// Timecode steps per second.
    pub fn timecode_fps(&self) -> u32 {
        let written = self
            .get(&["agents", "timecode_fps"])
            .and_then(Value::as_i64);
        let usable = written.and_then(|fps| u32::try_from(fps).ok());
        usable
            .filter(|&fps| fps > 0)
            .unwrap_or(DEFAULT_TIMECODE_FPS)
    }

    /// The form in which the agent of that section publishes. Unless its own keys or `[agents]`
    /// say otherwise, it is the one that agents of every version read.
    pub fn encoding_of(&self, section: &str) -> Encoding {
        let text = |section: &str, key: &str| self.get(&[section, key])?.as_str();
        let own_format = match section {
            "agents" => None,
            _ => text(section, "wire_format"),
        };
        match (
            own_format,
            text(section, "compression").or(text("agents", "compression")),
        ) {
            (Some("msgpack" | "MsgPack"), _) => Encoding::MsgPack,
            (_, Some("none")) => Encoding::PlainJson,
            _ => Encoding::Json,
        }
    }

    pub(super) fn item(&self, path: &[&str]) -> Option<&Item> {
        path.iter()
            .try_fold(self.0.document.as_item(), |item, key| {
                match item.as_table_like() {
                    Some(table) => table.get(key),
                    None => item.get(key.parse::<usize>().ok()?),
                }
            })
    }

    pub(super) fn key_span(&self, path: &[&str]) -> Option<Range<usize>> {
        let (key, parent) = path.split_last()?;
        self.item(parent)?.as_table_like()?.key(key)?.span()
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.text() == other.text()
    }
}

/// A text's byte order mark, which an edit keeps, and what follows it.
pub(super) fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}

fn item_value(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => plain_value(value),
        Item::Table(table) => table_value(table),
        Item::ArrayOfTables(tables) => Value::Array(tables.iter().map(table_value).collect()),
    }
}

fn table_value(table: &toml_edit::Table) -> Value {
    Value::object(table.iter().map(|(key, item)| (key, item_value(item))))
}

fn plain_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => Value::Integer((*number.value()).into()),
        Toml::Float(number) => Value::Float(*number.value()),
        Toml::Boolean(value) => Value::Bool(*value.value()),
        Toml::Datetime(time) => Value::Time(time.value().to_string()),
        Toml::Array(items) => Value::Array(items.iter().map(plain_value).collect()),
        Toml::InlineTable(table) => Value::object(table.iter().map(|(k, v)| (k, plain_value(v)))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let settings = Settings::parse("\u{feff}[a]\r\nx = 0x10 # mm\r\ny.z = 'q'").unwrap();
        assert_eq!(
            settings.get(&[]).unwrap().to_string(),
            r#"{"a":{"x":16,"y":{"z":"q"}}}"#
        );
        assert_eq!(settings.source_of(&["a", "x"]), Some("0x10"));
        assert_eq!(settings.line_of(&["a", "y", "z"]), Some(3));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_is_kept_or_refused_at_one_of_its_lines(text in "[a1è=.,;#\"' \\[\\]{}\r\n]{0,24}") {
            match Settings::parse(text.as_str()) {
                Ok(settings) => prop_assert_eq!(settings.text(), text),
                Err(error) => prop_assert!(error.line <= text.split('\n').count()),
            }
        }
    }
}
