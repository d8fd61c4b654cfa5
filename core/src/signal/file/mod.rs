//! `signals.toml`, which both people and the window write.

use std::collections::BTreeMap;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml_edit::{DocumentMut, Item, Table};

use super::{Definition, Rule, Signals, Webhook, file_faults};
use crate::file;
use crate::settings::line_at;
use crate::text::{excerpt, to_exact_text};

/// The version of the format. A change that an older program would misread raises it.
const VERSION: i64 = 1;
pub(crate) const MAX_FILE_BYTES: u64 = 4 << 20;

/// Why a signals file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct SignalsError {
    path: PathBuf,
    cause: String,
}

/// Sets the entry of that name, or removes it.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Edit {
    Signal(String, Option<Definition>),
    Alarm(String, Option<Rule>),
}

impl Signals {
    /// Reads and checks a file.
    pub fn read(path: &Path) -> Result<Self, SignalsError> {
        Ok(Self::read_with_webhook(path)?.0)
    }

    /// The same, with the address in its `[notify]`.
    pub fn read_with_webhook(path: &Path) -> Result<(Self, Option<Webhook>), SignalsError> {
        let parsed = read_text(path)
            .map_err(|error| error.to_string())
            .and_then(|text| Self::parse_with_webhook(&text));
        parsed.map_err(|cause| SignalsError {
            path: path.to_owned(),
            cause,
        })
    }

    /// Changes those entries of a file, which is made if need be, and leaves the rest with its
    /// comments. Gives what it holds then. A file that has an error is not touched.
    pub fn edit_file(path: &Path, edits: &[Edit]) -> Result<Self, SignalsError> {
        let mut result = Self::default();
        let change = || {
            let text = text_if_any(path)?.unwrap_or_else(new_text);
            Self::parse(&text)?;
            let edited = edited(&text, edits)?;
            result = Self::parse(&edited)?;
            Ok(edited.into_bytes())
        };
        let written = file::update(path, change).unwrap_or_else(|error| Err(error.to_string()));
        written.map(|()| result).map_err(|cause| SignalsError {
            path: path.to_owned(),
            cause,
        })
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        Ok(Self::parse_with_webhook(text)?.0)
    }

    pub(crate) fn parse_with_webhook(text: &str) -> Result<(Self, Option<Webhook>), String> {
        let mut document = DeTable::parse(text)
            .map_err(|error| file_faults::of_syntax(text, &error))?
            .into_inner();
        let version = document.remove("version");
        match version.map(|it| i64::deserialize(ValueDeserializer::from(it))) {
            None | Some(Ok(VERSION)) => {}
            Some(Ok(2..)) => return Err("its version is that of a newer MADS Studio".to_owned()),
            Some(_) => return Err(format!("expected version = {VERSION}")),
        }
        let mut signals = Self::default();
        let mut webhook = None;
        for (key, section) in document {
            match (&**key.get_ref(), section.into_inner()) {
                ("signals", DeValue::Table(mut section)) => {
                    section.iter_mut().for_each(|(_, it)| expand_field(it));
                    signals.signals = entries(text, "signal", r#"field = "imu:/x""#, section)?;
                }
                ("alarms", DeValue::Table(section)) => {
                    signals.alarms = entries(text, "alarm", r#"when = "x > 80""#, section)?;
                }
                ("notify", section) => {
                    let line = line_at(text, key.span().start);
                    webhook = Webhook::of_section(&section)
                        .map_err(|cause| format!("line {line}: in [notify], {cause}"))?;
                }
                (other, _) => {
                    return Err(format!(
                        "line {}: expected [signals] or [alarms.NAME] here, not `{}`",
                        line_at(text, key.span().start),
                        excerpt(other, 80)
                    ));
                }
            }
        }
        signals.check().map(|()| (signals, webhook))
    }
}

/// That of a file with no entries.
pub(crate) fn new_text() -> String {
    format!("version = {VERSION}\n")
}

/// There is none if the file is missing or blank, as editors leave it in mid-save.
pub(crate) fn text_if_any(path: &Path) -> Result<Option<String>, String> {
    // Opening a pipe would wait for ever.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err("it is not a regular file".to_owned());
    }
    match read_text(path) {
        Ok(text) if text.trim().is_empty() => Ok(None),
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)? as u64
        > MAX_FILE_BYTES
    {
        return Err(io::Error::other(format!(
            "it is over {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    Ok(to_exact_text(&bytes)?.into_owned())
}

/// `x = "t:/x"` is short for `x = { field = "t:/x" }`.
fn expand_field(entry: &mut Spanned<DeValue<'_>>) {
    if entry.get_ref().is_str() {
        let key = Spanned::new(entry.span(), "field".into());
        *entry.get_mut() = DeValue::Table(DeTable::from_iter([(key, entry.clone())]));
    }
}

/// Each entry is read by itself, so that an error can name it.
fn entries<T: DeserializeOwned>(
    text: &str,
    kind: &str,
    example: &str,
    section: DeTable<'_>,
) -> Result<BTreeMap<String, T>, String> {
    let mut entries = BTreeMap::new();
    for (name, entry) in section {
        let title = format!("the {kind} {:?}", excerpt(name.get_ref(), 80));
        if !entry.get_ref().is_table() {
            let line = line_at(text, name.span().start);
            return Err(format!(
                "line {line}: {title}: expected a table, such as {{ {example} }}"
            ));
        }
        let read = T::deserialize(ValueDeserializer::from(entry.clone()))
            .map_err(|error| file_faults::of_entry(text, &title, &entry, &error))?;
        entries.insert(name.into_inner().into_owned(), read);
    }
    Ok(entries)
}

/// A valid text with those entries changed.
pub(crate) fn edited(text: &str, edits: &[Edit]) -> Result<String, String> {
    rewritten(text, |document| {
        edits.iter().try_for_each(|edit| apply(edit, document))
    })
}

/// A valid text with that address in its `[notify]`, or with an empty one.
pub(crate) fn with_webhook(text: &str, webhook: Option<&Webhook>) -> Result<String, String> {
    rewritten(text, |document| {
        let url = webhook.map_or("", Webhook::url);
        let section = document.get_mut("notify");
        match section.and_then(Item::as_table_like_mut) {
            Some(section) => replace(section.entry("url").or_insert(Item::None), url.into()),
            None if url.is_empty() => {}
            None => document["notify"] = Table::from_iter([("url", url)]).into(),
        }
        Ok(())
    })
}

/// Comments and line ends stay.
fn rewritten(
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), String>,
) -> Result<String, String> {
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    change(&mut document)?;
    let changed = document.to_string();
    Ok(if text.contains("\r\n") {
        changed.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        changed
    })
}

fn apply(edit: &Edit, document: &mut DocumentMut) -> Result<(), String> {
    let (section, name) = match edit {
        Edit::Signal(name, _) => ("signals", name),
        Edit::Alarm(name, _) => ("alarms", name),
    };
    let entry = match edit {
        Edit::Signal(_, definition) => definition.as_ref().map(inline).transpose()?,
        Edit::Alarm(_, rule) => rule.as_ref().map(inline).transpose()?,
    };
    let mut empty = Table::new();
    empty.set_implicit(true);
    let parent = document.entry(section).or_insert(Item::Table(empty));
    let takes_tables = parent.is_table() && section == "alarms";
    let entries = parent.as_table_like_mut().ok_or("expected a table")?;
    match (entries.get_mut(name), entry) {
        (_, None) => drop(entries.remove(name)),
        (Some(old), Some(new)) => replace(old, new.into()),
        (None, Some(new)) if takes_tables => drop(entries.insert(name, new.into_table().into())),
        (None, Some(new)) => drop(entries.insert(name, toml_edit::value(new))),
    }
    Ok(())
}

fn inline(entry: &impl Serialize) -> Result<toml_edit::InlineTable, String> {
    let mut text = String::new();
    entry
        .serialize(toml::ser::ValueSerializer::new(&mut text))
        .map_err(|error| error.to_string())?;
    match text.parse() {
        Ok(toml_edit::Value::InlineTable(table)) => Ok(table),
        _ => Err("the entry cannot be written".to_owned()),
    }
}

/// A table of its own stays one, and comments stay where they are.
fn replace(old: &mut Item, mut new: toml_edit::Value) {
    match (old, &mut new) {
        (Item::Table(table), toml_edit::Value::InlineTable(new)) => {
            table.retain(|key, _| new.contains_key(key));
            for (key, value) in new.iter() {
                let value = value.clone().decorated(" ", "");
                replace(
                    table.entry(key).or_insert(Item::Value(value.clone())),
                    value,
                );
            }
        }
        (old, _) => {
            if let Some(old) = old.as_value() {
                old.decor().clone_into(new.decor_mut());
            }
            *old = Item::Value(new);
        }
    }
}

#[cfg(test)]
mod tests;
