//! One set of signals that a broker and several windows each have a copy of.

use std::collections::{BTreeMap, BTreeSet};

use super::{Body, Edit, Signals};

/// What a window's and a broker's signals come to together.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Merged {
    pub signals: Signals,
    /// The window's signals that have got new names, by their old ones.
    pub renamed: BTreeMap<String, String>,
    /// The entries that both have changed. They are as the broker has them.
    pub overruled: Vec<String>,
}

impl Signals {
    /// Without the alarms that read another source, which a broker cannot.
    pub fn for_broker(&self) -> Self {
        let mut foreign = BTreeSet::new();
        for name in self.in_order(self.signals.keys()) {
            let is_foreign = match &self.signals[name].body {
                Body::Field(_, source) => source.is_some(),
                Body::Formula(text) => Self::names_in(text).iter().any(|it| foreign.contains(it)),
            };
            if is_foreign {
                foreign.insert(name);
            }
        }
        let mut kept = self.clone();
        kept.alarms
            .retain(|_, rule| !rule.inputs().iter().any(|it| foreign.contains(it)));
        kept
    }

    /// The alarms that both have, with the same rule on the same measurements.
    pub fn alarms_shared_with(&self, other: &Self) -> BTreeSet<String> {
        let is_alike = |name: &String| {
            let theirs = other.signals.get(name);
            theirs.is_some_and(|it| it.measures_the_same(&self.signals[name]))
        };
        let shared = self.alarms.iter().filter(|(name, rule)| {
            other.alarms.get(*name) == Some(rule)
                && self.in_order(&rule.inputs()).into_iter().all(is_alike)
        });
        shared.map(|(name, _)| name.clone()).collect()
    }

    /// Gives these, which are the broker's, what `own` has changed since both were `base`.
    pub(crate) fn merged_with(&self, own: &Self, base: &Self) -> Merged {
        let mut edits = Vec::new();
        let mut overruled = Vec::new();
        let mut has_namesakes = false;
        for edit in base.edits_to(own) {
            let theirs = self.entry_like(&edit);
            let before = base.entry_like(&edit);
            if theirs == before {
                edits.push(edit);
            } else if theirs != edit {
                has_namesakes |= matches!(before, Edit::Signal(_, None) | Edit::Alarm(_, None));
                let (Edit::Signal(name, _) | Edit::Alarm(name, _)) = edit;
                overruled.push(name);
            }
        }
        let signals = self.clone().with_edits(&edits);
        if !has_namesakes && signals.check().is_ok() {
            return Merged {
                signals,
                renamed: BTreeMap::new(),
                overruled,
            };
        }
        // An entry would lose its meaning or its inputs, so all of both sets is kept.
        let mut signals = self.clone();
        let renamed = signals.import_with_alarms(own);
        Merged {
            signals,
            renamed,
            overruled: Vec::new(),
        }
    }

    /// The entry that an edit is about, as it is here.
    fn entry_like(&self, edit: &Edit) -> Edit {
        match edit {
            Edit::Signal(name, _) => Edit::Signal(name.clone(), self.signals.get(name).cloned()),
            Edit::Alarm(name, _) => Edit::Alarm(name.clone(), self.alarms.get(name).cloned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> Signals {
        Signals::parse(&format!("[signals]\n{text}")).unwrap()
    }

    #[track_caller]
    fn check(base: &str, own: &str, brokers: &str, expected: &str) -> Merged {
        let merged = set(brokers).merged_with(&set(own), &set(base));
        assert_eq!(merged.signals, set(expected));
        merged
    }

    #[test]
    fn each_side_keeps_its_changes_and_the_broker_wins_where_both_have_made_one() {
        check(
            "a = 't:/a'\nb = 't:/b'",
            "b = 't:/b'\nc = 't:/c'",
            "a = 't:/a'\nb = 'u:/b'",
            "b = 'u:/b'\nc = 't:/c'",
        );
        let merged = check("a = 't:/a'", "a = 't:/b'", "a = 't:/c'", "a = 't:/c'");
        assert_eq!(merged.overruled, ["a"]);
    }

    #[test]
    fn an_alarm_keeps_its_meaning_when_its_signal_has_a_namesake_or_has_gone() {
        let own = "x = 't:/a'\n[alarms.high]\nwhen = 'x > 1'";
        let expected = "x = 't:/b'\nx_2 = 't:/a'\n[alarms.high]\nwhen = 'x_2 > 1'";
        let merged = check("", own, "x = 't:/b'", expected);
        assert_eq!(merged.renamed["x"], "x_2");
        check("x = 't:/a'", own, "", own);
    }

    #[test]
    fn a_broker_runs_no_alarm_on_another_source_and_confirms_only_the_same() {
        let text = "x = 't:/a'\ny = { field = 't:/a', source = 'tcp://pi:9092' }\n\
            z = { formula = 'y' }\n[alarms.near]\nwhen = 'x > 1'\n[alarms.far]\nwhen = 'x > z'";
        let own = set(text);
        let shared = own.alarms_shared_with(&own.for_broker());
        assert_eq!(Vec::from_iter(shared), ["near"]);
        let other = set(&text.replace("x = 't:/a'", "x = 't:/b'"));
        assert!(own.alarms_shared_with(&other).is_empty());
    }
}
