//! Brings two sets of signals together. Each way gives the names that change, by their old ones.

use std::collections::{BTreeMap, BTreeSet};

use super::names::with_names;
use super::{Body, Definition, Signals};

impl Signals {
    /// Adds the signals of another set. One whose name is taken by something else gets a new
    /// name, and those are returned by their old ones.
    pub fn import(&mut self, other: &Self) -> BTreeMap<String, String> {
        let mut renamed = BTreeMap::new();
        for name in other.in_order(other.signals.keys()) {
            let mut definition = other.signals[name].clone();
            if let Body::Formula(text) = &mut definition.body {
                *text = with_names(text, &renamed);
            }
            let own = if self.signals.contains_key(name) {
                self.adopt(name, definition)
            } else {
                self.signals
                    .entry(name.clone())
                    .insert_entry(definition)
                    .key()
                    .clone()
            };
            renamed.extend((own != *name).then(|| (name.clone(), own)));
        }
        renamed
    }

    /// The same with the other set's alarms too.
    pub fn import_with_alarms(&mut self, other: &Self) -> BTreeMap<String, String> {
        let renamed = self.import(other);
        for (name, rule) in &other.alarms {
            let mut rule = rule.clone();
            rule.rename(&renamed);
            if !self.alarms.contains_key(name) {
                self.alarms.insert(name.clone(), rule);
            } else if !self.alarms.values().any(|known| *known == rule) {
                self.alarms.insert(self.free_alarm_name(name), rule);
            }
        }
        renamed
    }

    /// For an earlier copy of these signals, whose definitions give way to the present ones. Of
    /// those that have no successor, the `needed` ones are added. The others get names that no
    /// signal has.
    pub fn succeed<'a>(
        &mut self,
        earlier: &'a Self,
        needed: impl IntoIterator<Item = &'a String>,
    ) -> BTreeMap<String, String> {
        let lacking = needed
            .into_iter()
            .filter(|name| !self.has_namesake(name, earlier));
        let needed = BTreeSet::from_iter(earlier.in_order(lacking));
        let mut renamed = BTreeMap::new();
        for name in earlier.in_order(earlier.signals.keys()) {
            if self.has_namesake(name, earlier) {
                continue;
            }
            let mut definition = earlier.signals[name].clone();
            if let Body::Formula(text) = &mut definition.body {
                *text = with_names(text, &renamed);
            }
            let successor = self.renamed_successor(&definition);
            let new = successor.clone().unwrap_or_else(|| self.name_like(name));
            if successor.is_none() && needed.contains(name) {
                self.signals.insert(new.clone(), definition);
            }
            if new != *name {
                renamed.insert(name.clone(), new);
            }
        }
        renamed
    }

    /// Whether both sets have that name, for a formula or for a field of one topic.
    fn has_namesake(&self, name: &str, other: &Self) -> bool {
        let body = |set: &'_ Self| set.signals.get(name).map(|it| it.body.clone());
        match (body(self), body(other)) {
            (Some(Body::Field(own, _)), Some(Body::Field(its, _))) => own.topic == its.topic,
            (own, its) => own.is_some() && its.is_some(),
        }
    }

    /// The signal that measures the same, or would but for its calibration.
    fn renamed_successor(&self, definition: &Definition) -> Option<String> {
        let alike = || {
            let all = self.signals.iter();
            all.filter(|(_, it)| {
                it.body == definition.body && it.calibration.unit == definition.calibration.unit
            })
        };
        let twin = alike().find(|(_, it)| it.measures_the_same(definition));
        Some(twin.or_else(|| alike().next())?.0.clone())
    }

    fn name_like(&self, wanted: &str) -> String {
        if self.signals.contains_key(wanted) {
            self.free_name(wanted)
        } else {
            wanted.to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> Signals {
        Signals::parse(&format!("[signals]\n{text}")).unwrap()
    }

    #[test]
    fn an_earlier_copy_follows_a_calibration_and_a_new_name_and_brings_back_only_what_is_needed() {
        let earlier = set(
            "Fz = { field = 't:/z', scale = 2 }\nFx = 't:/x'\ngone = 't:/g'\n\
             sum = { formula = 'Fz + Fx' }\nT = 'other:/c'",
        );
        let present = "Fz = { field = 't:/z', scale = 3 }\nside = { field = 't:/x', scale = 5 }\nT = 't:/c'\n";
        let mut signals = set(present);
        let renamed = signals.succeed(&earlier, &["sum".to_owned()]);
        assert_eq!(
            signals,
            set(&format!("{present}sum = {{ formula = 'Fz + side' }}"))
        );
        let expected = [("Fx", "side"), ("T", "T_2")].map(|(old, new)| (old.into(), new.into()));
        assert_eq!(renamed, BTreeMap::from(expected));
    }

    #[test]
    fn imported_alarms_keep_their_meaning_and_come_once() {
        let mut signals = set("x = 't:/a'\n[alarms.high]\nwhen = 'x > 1'");
        let other = set("x = 't:/b'\n[alarms.high]\nwhen = 'x > 1'");
        let expected = set("x = 't:/a'\nx_2 = 't:/b'\n[alarms.high]\nwhen = 'x > 1'\n\
             [alarms.high_2]\nwhen = 'x_2 > 1'");
        for _ in 0..2 {
            signals.import_with_alarms(&other);
            assert_eq!(signals, expected);
        }
    }
}
