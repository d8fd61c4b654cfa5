//! `signals.toml`, which both people and the window write.

use std::collections::BTreeMap;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml_edit::{DocumentMut, Item, Table};

use super::{Definition, Rule, Signals, file_faults};
use crate::file;
use crate::settings::line_at;
use crate::text::{excerpt, to_exact_text};

/// The version of the format. A change that an older program would misread raises it.
const VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 4 << 20;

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
        let parsed = read_text(path)
            .map_err(|error| error.to_string())
            .and_then(|text| Self::parse(&text));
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
            let text = match read_text(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    format!("version = {VERSION}\n")
                }
                other => other.map_err(|error| error.to_string())?,
            };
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
        for (key, section) in document {
            match (&**key.get_ref(), section.into_inner()) {
                ("signals", DeValue::Table(mut section)) => {
                    section.iter_mut().for_each(|(_, it)| expand_field(it));
                    signals.signals = entries(text, "signal", r#"field = "imu:/x""#, section)?;
                }
                ("alarms", DeValue::Table(section)) => {
                    signals.alarms = entries(text, "alarm", r#"when = "x > 80""#, section)?;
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
        signals.check().map(|()| signals)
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

fn edited(text: &str, edits: &[Edit]) -> Result<String, String> {
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error: toml_edit::TomlError| error.to_string())?;
    for edit in edits {
        let (section, name, entry) = match edit {
            Edit::Signal(name, definition) => (
                "signals",
                name,
                definition.as_ref().map(inline).transpose()?,
            ),
            Edit::Alarm(name, rule) => ("alarms", name, rule.as_ref().map(inline).transpose()?),
        };
        let mut empty = Table::new();
        empty.set_implicit(true);
        let parent = document.entry(section).or_insert(Item::Table(empty));
        let takes_tables = parent.is_table() && section == "alarms";
        let entries = parent.as_table_like_mut().ok_or("expected a table")?;
        match (entries.get_mut(name), entry) {
            (_, None) => drop(entries.remove(name)),
            (Some(old), Some(new)) => replace(old, new.into()),
            (None, Some(new)) => drop(entries.insert(
                name,
                if takes_tables {
                    new.into_table().into()
                } else {
                    toml_edit::value(new)
                },
            )),
        }
    }
    let edited = document.to_string();
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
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
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::signal::Body;

    const VERSION_1: &str = include_str!("../../../tests/fixtures/signals-v1.toml");

    fn file(text: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("signals.toml");
        std::fs::write(&path, text).unwrap();
        (folder, path)
    }

    #[test]
    fn version_1_opens_whole_however_it_was_saved_and_survives_being_written() {
        let (folder, path) = file(&format!(
            "\u{feff}{}",
            VERSION_1.trim_end().replace('\n', "\r\n")
        ));
        let signals = Signals::read(&path).unwrap();
        assert_eq!((signals.signals.len(), signals.alarms.len()), (6, 2));
        assert_eq!(
            signals
                .resolve("load", &"s".into())
                .unwrap()
                .calibration
                .offset,
            -2.5
        );
        let copy = Signals::edit_file(
            &folder.path().join("new.toml"),
            &Signals::default().edits_to(&signals),
        );
        assert_eq!(copy, Ok(signals));
    }

    #[test]
    fn what_a_release_wrote_opens_whole() {
        let text = include_str!("../../../tests/fixtures/7a617c7/signals.toml");
        let (folder, path) = file(text);
        let signals = Signals::read(&path).unwrap();
        let copy = folder.path().join("new.toml");
        Signals::edit_file(&copy, &Signals::default().edits_to(&signals)).unwrap();
        let parsed = |text: &str| {
            let settings = crate::settings::Settings::parse(text).unwrap();
            settings.get(&[]).unwrap().clone()
        };
        let written = std::fs::read_to_string(copy).unwrap();
        assert!(parsed(&written).is_same_as(&parsed(text)), "{written}");
    }

    #[test]
    fn an_edit_keeps_comments_and_line_ends_and_never_breaks_the_file() {
        let text = "# mine\r\n[signals]\r\nx = \"t:/x\" # raw\r\n\r\n[alarms.a]\r\n# why\r\nwhen = \"x > 1\" # hot\r\n";
        let (_folder, path) = file(text);
        let before = Signals::read(&path).unwrap();
        let mut after = Signals::read(&path).unwrap();
        after.alarms.get_mut("a").unwrap().seconds = 2.0;
        after
            .signals
            .insert("y z".into(), Body::Formula("-x".into()).into());
        assert_eq!(
            Signals::edit_file(&path, &before.edits_to(&after)),
            Ok(after)
        );
        let expected =
            text.replace("raw\r\n", "raw\r\n\"y z\" = { formula = \"-x\" }\r\n") + "for = 2.0\r\n";
        assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
        assert!(Signals::edit_file(&path, &[Edit::Signal("x".into(), None)]).is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
    }

    #[test]
    fn an_error_names_the_entry_and_the_cause() {
        for (text, words) in [
            ("[signals]\nx = 't'", "\"x\": expected TOPIC:/pointer"),
            (
                "[signals]\nx = { field = 't:/x', scal = 2 }",
                "\"x\": unknown key `scal`",
            ),
            (
                "[signals]\nx = { field = 't:/x', color = 'red' }",
                "#rrggbb",
            ),
            (
                "[signals]\nx = { field = 't:/x', align = true }",
                "need a `time`",
            ),
            ("[signals]\nx = 5", "expected a table"),
            (
                "[signals]\na = { formula = 'b' }\nb = { formula = 'c' }",
                "\"b\": there is no signal \"c\"",
            ),
            (
                "[signals]\nx = 't:'\n[alarms.a]\nwhen = 'x > 1'\npublish = 'control/x'",
                "\"a\": `publish` cannot",
            ),
            (
                "[signals]\nx = 't:'\n[alarms.a]\nsilent = 'x'",
                "needs `for`",
            ),
            (
                "[signal]",
                "line 1: expected [signals] or [alarms.NAME] here, not `signal`",
            ),
            ("version = 2\n[other]", "newer"),
            ("\n\nx = ", "line 3"),
        ] {
            let error = Signals::parse(text).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn a_slip_is_explained_with_its_line_and_in_plain_words() {
        for (line, words) in [
            (
                "for = \"5s\"",
                "`for` takes a number of seconds with no quotes",
            ),
            ("for = 5s", "a number has no unit"),
            ("for = 0,5", "write 0.5, not 0,5"),
            ("for = 1,250", "write 1.250 or 1250"),
            (
                "for\u{a0}= 5",
                "no-break space from a web page. Write for = 5",
            ),
            (
                "until = x < 1",
                "text needs quotes. Write until = \"x < 1\"",
            ),
            ("until = “x < 1”", "curly quotes"),
            ("record = true", "{ before = 10, after = 5 }, not true"),
            ("record = { before = '2' }", "`before` takes a number of"),
            ("[signals.y]\rfield = 5", "carriage return"),
        ] {
            let text = format!("[signals]\nx = 't:'\n[alarms.a]\nwhen = 'x > 1'\n{line}\n");
            let error = Signals::parse(&text).unwrap_err();
            assert!(
                error.starts_with("line 5: ") && error.contains(words),
                "{error}"
            );
        }
        for (keys, words) in [
            ("scale = 0,5, unit = 'N'", "write 0.5, not 0,5"),
            ("scale = '0,5'", "`scale` takes a number"),
            ("align = 'yes'", "true or false"),
            ("split = 5", "`split` takes a pointer"),
            ("split = ['agent_id']", "`split` takes a pointer"),
            ("where = 'tank'", "`where` takes pointers"),
            ("time_unit = 'sec'", "\"ms\""),
        ] {
            let text = format!("[signals]\nx = {{ field = 't:', {keys} }}\n");
            let error = Signals::parse(&text).unwrap_err();
            assert!(
                error.starts_with("line 2: ") && error.contains(words),
                "{error}"
            );
        }
    }

    #[test]
    fn split_takes_one_pointer_too() {
        let [one, list] = ["'/id'", "['/id']"]
            .map(|it| Signals::parse(&format!("signals.x = {{ field = 't:', split = {it} }}")));
        assert_eq!(one.unwrap(), list.unwrap());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_changed_file_is_refused_or_survives_being_written(at in 0..VERSION_1.len(), text in "[-0-9e\"/~\\[(x ]{0,3}") {
            let mut changed = VERSION_1.to_owned();
            changed.replace_range(at..=at, &text);
            if let Ok(signals) = Signals::parse(&changed) {
                prop_assert_eq!(Signals::parse(&edited(&changed, &Signals::default().edits_to(&signals)).unwrap()), Ok(signals));
            }
        }
    }
}
