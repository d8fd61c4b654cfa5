//! Finds a new name that ends an overlap of topics.

use std::collections::BTreeSet;

use super::Routing;
use super::fix::Fix;
use crate::topic::reserved;

/// The names that are taken.
pub(super) struct TopicNames<'a> {
    /// Only these can be renamed in the file.
    declared: BTreeSet<&'a str>,
    /// With those in the traffic.
    pub all: BTreeSet<&'a str>,
}

impl<'a> TopicNames<'a> {
    pub(super) fn new(routing: &'a Routing, live: impl IntoIterator<Item = &'a str>) -> Self {
        let declared = BTreeSet::from_iter(routing.topics());
        let mut all = declared.clone();
        all.extend(live);
        Self { declared, all }
    }

    /// A renaming after which the subscribers of `short` get none of `strays`.
    pub(super) fn separate(&self, short: &str, strays: &[&str]) -> Option<Fix> {
        let mut candidates: Vec<(&str, String)> = Vec::new();
        // Renaming the longer topic changes only its publisher, so that comes first.
        if let [long] = *strays {
            candidates.extend(swapped(short, long).map(|name| (long, name)));
        }
        for ending in ["main", "first", "0"] {
            candidates.push((short, format!("{short}_{ending}")));
        }
        if let [long] = *strays {
            candidates.push((long, format!("other_{long}")));
            candidates.push((long, format!("second_{long}")));
        }
        let (topic, new_name) = candidates
            .into_iter()
            .find(|(topic, name)| self.declared.contains(topic) && self.is_clear(name, topic))?;
        Some(Fix::renaming(topic, new_name, short))
    }

    /// Whether `name` would overlap with no topic, once `replaced` is gone.
    fn is_clear(&self, name: &str, replaced: &str) -> bool {
        let mut beginnings = name.char_indices().skip(1).map(|(end, _)| &name[..end]);
        let mut longer = self.all.range(name..).take_while(|it| it.starts_with(name));
        !name.contains(['+', '#'])
            && !reserved().any(|topic| name.starts_with(topic))
            && longer.all(|topic| *topic == replaced)
            && beginnings.all(|start| start == replaced || !self.all.contains(start))
    }
}

/// `backup_sensor` for `sensor_backup`.
fn swapped(short: &str, long: &str) -> Option<String> {
    let word = long
        .strip_prefix(short)?
        .strip_prefix(['_', '-', '/', '.'])?;
    word.starts_with(char::is_alphabetic)
        .then(|| format!("{word}_{short}"))
}

#[cfg(test)]
mod tests {
    use crate::settings::{Draft, Edit};

    #[test]
    fn the_offered_name_ends_the_overlap_without_a_wildcard_and_makes_no_other() {
        let cases: [(&str, &[&str], &str); 7] = [
            ("[t]\n[t_spare]", &[], "Rename t_spare to spare_t"),
            ("[t]\n['t/door']", &[], "Rename t/door to door_t"),
            ("[t]\n[t2]", &[], "Rename t to t_main"),
            ("[t]\n[t_a]\n[t_main]", &[], "Rename t to t_first"),
            ("[t]\n[t_spare]\n[spare]", &[], "Rename t to t_main"),
            ("[t]", &["t_spare"], "Rename t to t_main"),
            ("[t2]", &["t"], "Rename t2 to other_t2"),
        ];
        for (publishers, live, label) in cases {
            let mut draft = Draft::new(format!("{publishers}\n[plot]\nsub_topic = 't'\n"));
            draft.set_live_topics(&Vec::from_iter(live.iter().map(|&it| it.to_owned())));
            let fix = draft.findings()[0].fix.as_ref().unwrap();
            let renaming = fix.choices().last().unwrap().clone();
            assert_eq!(renaming.label(), label);
            draft.apply(Edit::Fix(renaming), 0.0).unwrap();
            let mut codes = draft.findings().iter().map(|it| it.code);
            assert!(codes.all(|it| it == "no-subscriber"), "{}", draft.text());
            assert!(!draft.text().contains('#'));
        }
    }
}
