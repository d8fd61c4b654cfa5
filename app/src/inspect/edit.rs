//! `mads-inspect get`, `set`, `unset` and `rename`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use mads_core::Value;
use mads_core::admin::{AdminError, Client};
use mads_core::settings::{self, EditError, Settings, edit_file, parse_key};

use super::admin::Administered;
use super::{Common, say};

/// For how long an edit is made again on a file that others keep changing.
const RETRY_TIME: Duration = Duration::from_secs(120);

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
            &read_anywhere(file, common)?,
            &steps(key.as_deref().unwrap_or_default()),
            common.json,
        ),
        Command::Set { file, key, value } => {
            edit(file, common, |settings| settings.set(&steps(key), value))
        }
        Command::Unset { file, key } => edit(file, common, |settings| settings.unset(&steps(key))),
        Command::Rename { file, section, new } => {
            edit(file, common, |settings| settings.rename_agent(section, new))?;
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
pub fn read(file: &Path) -> anyhow::Result<Settings> {
    Settings::parse(settings::read_text(file)?).with_context(|| file.display().to_string())
}

fn read_anywhere(file: &Path, common: &Common) -> anyhow::Result<Settings> {
    match Administered::instead_of(file, common)? {
        Some(mut broker) => {
            Settings::parse(broker.ask(Client::get)?.1).with_context(|| file.display().to_string())
        }
        None => read(file),
    }
}

fn edit(
    file: &Path,
    common: &Common,
    change: impl Fn(&Settings) -> Result<Settings, EditError>,
) -> anyhow::Result<()> {
    let Some(mut broker) = Administered::instead_of(file, common)? else {
        return Ok(edit_file(file, change)?);
    };
    let start = Instant::now();
    while start.elapsed() < RETRY_TIME {
        let (etag, text) = broker.ask(Client::get)?;
        let edited = change(&Settings::parse(text).with_context(|| file.display().to_string())?)?;
        match broker.ask(|client| client.put(&etag, edited.text())) {
            Err(error) if matches!(error.downcast_ref(), Some(AdminError::Conflict { .. })) => {}
            outcome => return outcome,
        }
    }
    anyhow::bail!("others keep changing the settings of {}", file.display())
}

fn key(text: &str) -> Result<Key, EditError> {
    parse_key(text).map(Key::from)
}

fn steps(key: &[String]) -> Vec<&str> {
    key.iter().map(String::as_str).collect()
}
