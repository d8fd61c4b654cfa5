//! Reads one table of a plan.

use super::DEFAULT_SAMPLE_SECONDS;
use crate::Value;
use crate::plan::ready::Ready;
use crate::settings::{Settings, near_miss};
use crate::text::excerpt;

const DIRECTOR_KEYS: [&str; 2] = ["terminal", "sample_rate"];
const PROCESS_KEYS: [&str; 9] = [
    "command",
    "after",
    "workdir",
    "enabled",
    "scale",
    "base_instance_id",
    "relaunch",
    "tty",
    "ready",
];

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub document: &'a Settings,
    pub name: &'a str,
}

/// The keys of a process.
pub(super) struct Entry<'a> {
    pub table: Table<'a>,
    pub command: &'a str,
    pub after: Option<&'a str>,
    pub workdir: Option<&'a str>,
    pub is_enabled: bool,
    pub scale: u64,
    pub base_id: u64,
    pub relaunches: bool,
    pub has_tty: bool,
    pub ready: Option<Ready>,
}

impl<'a> Table<'a> {
    pub(super) fn entry(self, warnings: &mut Vec<String>) -> Result<Entry<'a>, String> {
        self.warn_of_other_keys(&PROCESS_KEYS, warnings);
        let command = self.text("command")?.filter(|it| !it.trim().is_empty());
        let ready = self.text("ready")?.map(str::parse).transpose();
        Ok(Entry {
            table: self,
            command: command.ok_or_else(|| self.remark(&[], "has no command"))?,
            after: self.text("after")?,
            workdir: self.text("workdir")?,
            is_enabled: self.flag("enabled")?.unwrap_or(true),
            scale: self.count_from("scale", 1)?,
            base_id: self.count_from("base_instance_id", 0)?,
            relaunches: self.flag("relaunch")?.unwrap_or(false),
            has_tty: self.flag("tty")?.unwrap_or(false),
            ready: ready.map_err(|cause| self.remark(&["ready"], &format!("is wrong: {cause}")))?,
        })
    }

    /// Reads `[director]`.
    pub(super) fn sample_seconds(self, warnings: &mut Vec<String>) -> Result<f64, String> {
        self.warn_of_other_keys(&DIRECTOR_KEYS, warnings);
        self.text("terminal")?;
        let seconds = self.value("sample_rate", "a number above 0", |value| match *value {
            Value::Integer(seconds) if seconds > 0 => Some(seconds as f64),
            Value::Float(seconds) if seconds > 0.0 => Some(seconds),
            _ => None,
        })?;
        Ok(seconds.unwrap_or(DEFAULT_SAMPLE_SECONDS))
    }

    /// Such as `line 4: lathe.scale must be …`. With no key it is about the table.
    pub(super) fn remark(self, key: &[&str], text: &str) -> String {
        let path = [&[self.name], key].concat();
        let line = self.document.line_of(&path).unwrap_or(1);
        format!("line {line}: {} {text}", excerpt(&path.join("."), 80))
    }

    fn warn_of_other_keys(self, known: &[&'static str], warnings: &mut Vec<String>) {
        let table = self.document.get(&[self.name]);
        for (key, _) in table.map_or(&[][..], Value::entries) {
            if !known.contains(&key.as_str()) {
                let mut text = "is not a key of a plan, so it is skipped".to_owned();
                if let Some(near) = near_miss(key, known.iter().copied()) {
                    text += &format!(". Did you mean {near}?");
                }
                warnings.push(self.remark(&[key], &text));
            }
        }
    }

    /// An empty text counts as none, as in MADS's template.
    fn text(self, key: &str) -> Result<Option<&'a str>, String> {
        let text = self.value(key, "one text in quotes", Value::as_str)?;
        Ok(text.filter(|it| !it.is_empty()))
    }

    fn flag(self, key: &str) -> Result<Option<bool>, String> {
        self.value(key, "true or false", Value::as_bool)
    }

    /// The least is also the default.
    fn count_from(self, key: &str, least: u64) -> Result<u64, String> {
        let expected = format!("a whole number from {least}");
        let count = self.value(key, &expected, |value| match *value {
            Value::Integer(count) if count >= least.into() => u64::try_from(count).ok(),
            _ => None,
        })?;
        Ok(count.unwrap_or(least))
    }

    fn value<T>(
        self,
        key: &str,
        expected: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let wrong = || self.remark(&[key], &format!("must be {expected}"));
        let value = self.document.get(&[self.name, key]);
        value.map(|it| read(it).ok_or_else(wrong)).transpose()
    }
}
