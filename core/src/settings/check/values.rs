//! Checks each key's name, and the type of its value.

use toml_edit::Item;

use super::{Checker, Fix, Severity, Step, near_miss, owned};
use crate::Value;
use crate::settings::{Key, KeyType, SectionKind, is_misspelt_whitelist, keys_of, toml_string};

impl Checker<'_> {
    pub(super) fn check_values(&mut self) {
        for (section, table) in self.settings.sections() {
            let kind = self.settings.kind_of(section);
            if let Some(meant) = ["agents", "broker"]
                .into_iter()
                .find(|meant| section != *meant && section.eq_ignore_ascii_case(meant))
            {
                let message = format!(
                    "Names are case-sensitive, so [{section}] is an agent. Is it [{meant}]?"
                );
                let fix = self.settings.get(&[meant]).is_none().then(|| {
                    Fix::new(
                        format!("Rename to {meant}"),
                        vec![Step::RenameSection(section.into(), meant.to_owned())],
                    )
                });
                self.add(Severity::Warning, "misspelt-key", &[section], message, fix);
            }
            let item = self.settings.item(&[section]);
            for (name, value) in table.entries() {
                let path = [section, name];
                match keys_of(kind, section).find(|key| key.name == name) {
                    Some(key) => self.check_known(&path, &key, value),
                    None => self.check_unknown(&path, kind),
                }
                if let Some(construct) = item.and_then(|table| self.newer_toml(table.get(name)?)) {
                    let message =
                        format!("{name} has {construct}, which a reader of TOML 1.0 refuses.");
                    self.add(Severity::Warning, "newer-toml", &path, message, None);
                }
            }
        }
    }

    fn check_known(&mut self, path: &[&str; 2], key: &Key, value: &Value) {
        let name = key.name;
        if !key.kind.accepts(value) {
            let fix = converted(value, key.kind).map(|toml| Fix::set(path, toml));
            return self.add(
                Severity::Error,
                "type",
                path,
                format!("{name} must be {}.", key.kind),
                fix,
            );
        }
        match (key.kind, value) {
            (KeyType::Choice(choices), Value::Text(text)) if !choices.contains(&text.as_str()) => {
                let meant = near_miss(text, choices.iter().copied()).unwrap_or(choices[0]);
                let fix = Fix::set(path, toml_string(meant, self.settings.source_of(path)));
                let (severity, code, effect) = match name {
                    "transport" => (
                        Severity::Error,
                        "type",
                        "An agent does not start with anything else".into(),
                    ),
                    _ => (
                        Severity::Warning,
                        "choice",
                        format!("Agents take {text:?} for {}", choices[0]),
                    ),
                };
                self.add(
                    severity,
                    code,
                    path,
                    format!("{name} must be {}. {effect}.", key.kind),
                    Some(fix),
                );
            }
            (_, Value::Integer(..2)) if name == "shm_slots" => {
                let message = "shm_slots must be at least 2, or the agent does not start.".into();
                self.add(
                    Severity::Error,
                    "type",
                    path,
                    message,
                    Some(Fix::set(path, "2".into())),
                );
            }
            _ if name == "ip_whitelist"
                && value.as_strings().is_some_and(|list| !list.is_empty()) =>
            {
                let message = "MADS's own broker obeys ip_whitelist only with --crypto. This one \
                               always does."
                    .into();
                self.add(Severity::Note, "whitelist-ignored", path, message, None);
            }
            _ => {}
        }
    }

    /// An unknown key belongs to a plugin, unless it looks like a typo or is in a broker's section.
    fn check_unknown(&mut self, path: &[&str; 2], kind: SectionKind) {
        let [section, name] = *path;
        let stops_start = kind == SectionKind::Broker && is_misspelt_whitelist(name);
        let meant = stops_start.then_some("ip_whitelist");
        let meant = meant.or_else(|| near_miss(name, keys_of(kind, section).map(|key| key.name)));
        if let Some(meant) = meant
            && self.settings.source_of(path).is_some()
        {
            let effect = if stops_start {
                ", and this broker does not start with it"
            } else {
                ""
            };
            let is_free = self.settings.get(&[section, meant]).is_none();
            let fix = is_free.then(|| {
                Fix::new(
                    format!("Rename to {meant}"),
                    vec![Step::RenameKey(owned(path), meant.into())],
                )
            });
            self.add(
                Severity::Warning,
                "misspelt-key",
                path,
                format!("MADS does not read {name}{effect}. Is it {meant}?"),
                fix,
            );
        } else if kind == SectionKind::Fleet && name == "ip_whitelist" {
            let message =
                "ip_whitelist counts only in the broker's section: move it there.".to_owned();
            self.add(Severity::Warning, "misspelt-key", path, message, None);
        } else if kind == SectionKind::Broker {
            let fix = Fix::new("Remove it", vec![Step::Unset(owned(path))]);
            self.add(
                Severity::Warning,
                "unknown-key",
                path,
                format!("A broker does not read {name}."),
                Some(fix),
            );
        }
    }

    /// Finds syntax that needs TOML 1.1, which our own parser accepts without an error.
    fn newer_toml(&self, item: &Item) -> Option<&'static str> {
        match item {
            Item::Value(value) => self.newer_value(value),
            Item::Table(table) => table.iter().find_map(|(_, child)| self.newer_toml(child)),
            Item::ArrayOfTables(tables) => tables
                .iter()
                .flatten()
                .find_map(|(_, child)| self.newer_toml(child)),
            Item::None => None,
        }
    }

    fn newer_value(&self, value: &toml_edit::Value) -> Option<&'static str> {
        let source =
            |value: &toml_edit::Value| value.span().map_or("", |span| &self.settings.body()[span]);
        let written = source(value);
        match value {
            toml_edit::Value::String(_) if written.starts_with('"') => {
                let has_escape = written
                    .split("\\\\")
                    .any(|part| part.contains("\\e") || part.contains("\\x"));
                has_escape.then_some("the escape \\e or \\x")
            }
            toml_edit::Value::Array(items) => items.iter().find_map(|item| self.newer_value(item)),
            toml_edit::Value::InlineTable(table) => {
                let values = table.get_values();
                let inner_breaks: usize = values
                    .iter()
                    .map(|(_, value)| source(value).matches('\n').count())
                    .sum();
                if written.matches('\n').count() > inner_breaks {
                    Some("a line break inside { }")
                } else if written
                    .strip_suffix('}')
                    .is_some_and(|rest| rest.trim_end().ends_with(','))
                {
                    Some("a comma before }")
                } else {
                    values.iter().find_map(|(_, value)| self.newer_value(value))
                }
            }
            _ => None,
        }
    }
}

/// The value in the wanted type, as TOML, if nothing is lost by that.
fn converted(value: &Value, wanted: KeyType) -> Option<String> {
    let whole = value
        .as_point()
        .filter(|n| n.fract() == 0.0 && n.abs() < 1e15)
        .map(|n| n as i64);
    match (wanted, value) {
        (_, Value::Array(items))
            if let [only] = items.as_slice()
                && wanted.accepts(only) =>
        {
            Some(only.to_string())
        }
        (KeyType::Integer | KeyType::Integers, Value::Text(_) | Value::Float(_)) => {
            whole.map(|n| n.to_string())
        }
        (KeyType::Number, Value::Text(_)) => value.as_point().map(|n| format!("{n:?}")),
        (KeyType::Bool, _) => match value.to_string().trim_matches('"').to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some("true".into()),
            "false" | "no" | "off" | "0" => Some("false".into()),
            _ => None,
        },
        (KeyType::Text | KeyType::Topic | KeyType::Subscriptions, Value::Integer(number)) => {
            Some(format!("\"{number}\""))
        }
        _ => None,
    }
}
