//! `mads-inspect get`, `set`, `unset` and `rename`.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use mads_core::Value;
use mads_core::settings::{self, EditError, Settings, edit_file, parse_key};

use super::{Common, say};

/// A dotted key. Clap would take a `Vec` for a list of arguments.
type Key = Box<[String]>;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print a value of a settings file, or the whole file
    Get {
        file: PathBuf,
        /// Such as broker.settings_address
        #[arg(value_parser = key)]
        key: Option<Key>,
    },
    /// Set or add a value, and change nothing else in the file
    Set {
        file: PathBuf,
        #[arg(value_parser = key)]
        key: Key,
        /// In TOML, such as 5, '"text"' or '["a", "b"]'
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Remove a key or a section
    Unset {
        file: PathBuf,
        #[arg(value_parser = key)]
        key: Key,
    },
    /// Rename an agent without changing who receives what
    Rename {
        file: PathBuf,
        section: String,
        new: String,
    },
}

pub fn run(command: &Command, common: &Common) -> anyhow::Result<()> {
    match command {
        Command::Get { file, key } => get(
            &read(file)?,
            &steps(key.as_deref().unwrap_or_default()),
            common.json,
        ),
        Command::Set { file, key, value } => Ok(edit_file(file, |settings| {
            settings.set(&steps(key), value)
        })?),
        Command::Unset { file, key } => {
            Ok(edit_file(file, |settings| settings.unset(&steps(key)))?)
        }
        Command::Rename { file, section, new } => {
            edit_file(file, |settings| settings.rename_agent(section, new))?;
            if !common.json {
                say(format!(
                    "Renamed. Its topic is the same, but the agent must now be started with -n \
                     {new}."
                ))?;
            }
            Ok(())
        }
    }
}

fn get(settings: &Settings, path: &[&str], as_json: bool) -> anyhow::Result<()> {
    let value = settings
        .get(path)
        .ok_or_else(|| EditError::Missing(path.join(".")))?;
    let text = match value {
        _ if as_json => value.to_string(),
        Value::Text(text) => text.clone(),
        _ if path.is_empty() => settings.body().to_owned(),
        _ => settings.source_of(path).map_or_else(
            || serde_json::to_string_pretty(value),
            |source| Ok(source.to_owned()),
        )?,
    };
    // An empty string is still one line.
    Ok(text
        .lines()
        .chain(text.is_empty().then_some(""))
        .try_for_each(say)?)
}

/// Unlike a broker, this reads an empty file too.
fn read(file: &Path) -> anyhow::Result<Settings> {
    Settings::parse(settings::read_text(file)?).with_context(|| file.display().to_string())
}

fn key(text: &str) -> Result<Key, EditError> {
    parse_key(text).map(Key::from)
}

fn steps(key: &[String]) -> Vec<&str> {
    key.iter().map(String::as_str).collect()
}
