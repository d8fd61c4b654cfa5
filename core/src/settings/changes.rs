//! The values that an agent reads from the settings, and how they have changed.

use std::collections::{BTreeMap, HashMap};

use super::Settings;
use crate::Value;
use crate::text::excerpt;

const MAX_VALUE_CHARS: usize = 28;
/// The value of a key that has one of these in its name is not repeated.
const SECRET_WORDS: [&str; 4] = ["pass", "secret", "token", "key"];

/// An agent's section, and `[agents]`.
#[derive(Clone, Debug)]
pub(crate) struct AgentValues {
    own: Value,
    shared: Value,
}

impl AgentValues {
    pub(crate) fn of(settings: &Settings, agent: &str) -> Self {
        let section = |name: &str| settings.get(&[name]).cloned().unwrap_or(Value::Null);
        Self {
            own: section(agent),
            shared: section("agents"),
        }
    }

    /// Each such as `period 500 → 250`.
    pub(crate) fn changes_in(&self, settings: &Settings, agent: &str) -> Vec<String> {
        let mut changes = Vec::new();
        for (old, section, place) in [
            (&self.own, agent, ""),
            (&self.shared, "agents", "[agents] "),
        ] {
            let new = settings.get(&[section]).unwrap_or(&Value::Null);
            changes.extend(
                changes_between(old, new)
                    .iter()
                    .map(|it| format!("{place}{it}")),
            );
        }
        changes
    }
}

impl Settings {
    /// Each is a section's name, and words such as `period 500 → 250`.
    pub(crate) fn changes_since(&self, earlier: &Self) -> Vec<(String, String)> {
        let mut old_sections: BTreeMap<&str, &Value> = earlier.sections().collect();
        let mut changes = Vec::new();
        for (name, new) in self.sections() {
            match old_sections.remove(name) {
                Some(old) => {
                    let within = changes_between(old, new);
                    changes.extend(within.into_iter().map(|it| (name.to_owned(), it)));
                }
                None => changes.push((name.to_owned(), "is new".to_owned())),
            }
        }
        for name in old_sections.into_keys() {
            changes.push((name.to_owned(), "is gone".to_owned()));
        }
        changes
    }
}

fn changes_between(old: &Value, new: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    let mut earlier: HashMap<&str, &Value> = old.by_key();
    for (key, value) in new.entries() {
        match earlier.remove(key.as_str()) {
            Some(before) if before.is_same_as(value) => {}
            before => changes.push(change(key, before, Some(value))),
        }
    }
    for (key, value) in old.entries() {
        if earlier.contains_key(key.as_str()) {
            changes.push(change(key, Some(value), None));
        }
    }
    changes
}

fn change(key: &str, old: Option<&Value>, new: Option<&Value>) -> String {
    let [old, new] = [old, new].map(|it| it.map_or("unset".to_owned(), Value::to_string));
    let name = key.to_lowercase();
    let has_login = |text: &str| text.contains("://") && text.contains('@');
    let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word));
    let [short_old, short_new] = [&old, &new].map(|it| excerpt(it, MAX_VALUE_CHARS));
    if is_secret || has_login(&old) || has_login(&new) || short_old == short_new {
        key.to_owned()
    } else {
        format!("{key} {short_old} → {short_new}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_has_both_values_unless_they_are_secret() {
        let old = "[agents]\nfps = 25\n[a]\nperiod = 500\ngain = nan\nx = 1\nuri = 'db://u:p@h'\n";
        let new = "[agents]\nfps = 50\n[a]\ngain = nan\nperiod = 250\nuri = ''\npassword = 'p'\n";
        let [old, new] = [old, new].map(|text| Settings::parse(text).unwrap());
        assert_eq!(
            AgentValues::of(&old, "a").changes_in(&new, "a"),
            [
                "period 500 → 250",
                "uri",
                "password",
                "x 1 → unset",
                "[agents] fps 25 → 50"
            ]
        );
    }
}
