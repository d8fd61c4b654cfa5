//! Tells when an alarm has been blind for too long. It has no clock of its own.

use std::collections::{BTreeMap, BTreeSet};

use crate::health::Pauses;
use crate::signal::Blindness;

/// An alarm that is blind for this long is a problem, unless its inputs work in cycles.
pub const BLIND_SECONDS: f64 = 10.0;

/// Follows the sight of some alarms.
#[derive(Debug, Default)]
pub struct Lookout(BTreeMap<String, Sight>);

#[derive(Debug, Default)]
struct Sight {
    blind_since: Option<f64>,
    /// It has not seen yet, so this is no pause.
    is_initial: bool,
    is_overdue: bool,
    pauses: Pauses,
}

impl Lookout {
    /// Takes the alarms that are blind now, on a clock that never jumps. Returns those that have
    /// just become overdue.
    pub fn follow<'a>(
        &mut self,
        blind: impl IntoIterator<Item = (&'a String, &'a Blindness)>,
        now: f64,
    ) -> Vec<String> {
        let mut names = BTreeSet::new();
        let mut news = Vec::new();
        for (name, blindness) in blind {
            names.insert(name);
            let sight = self.0.entry(name.clone()).or_default();
            let since = *sight.blind_since.get_or_insert(now);
            sight.is_initial = blindness.is_initial;
            if !sight.is_overdue && now - since >= sight.pauses.allowance().max(BLIND_SECONDS) {
                sight.is_overdue = true;
                news.push(name.clone());
            }
        }
        for (_, sight) in self.0.iter_mut().filter(|it| !names.contains(it.0)) {
            match sight.blind_since.take() {
                Some(since) if !sight.is_initial => sight.pauses.add(now - since, now),
                _ => sight.pauses.forget_if_old(now),
            }
            sight.is_overdue = false;
        }
        news
    }

    pub(super) fn overdue(&self) -> impl Iterator<Item = &String> {
        let overdue = self.0.iter().filter(|(_, sight)| sight.is_overdue);
        overdue.map(|(name, _)| name)
    }

    pub(super) fn retain(&mut self, exists: impl Fn(&String) -> bool) {
        self.0.retain(|name, _| exists(name));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_seconds_are_too_long_until_it_has_twice_returned_after_more() {
        let name = "hot".to_owned();
        let blindness = Blindness {
            cause: String::new(),
            is_initial: false,
            is_of_one_sender: false,
        };
        let mut lookout = Lookout::default();
        let spans = [0..9, 100..130, 200..230, 300..330, 400..500];
        let overdue_at = (0..600).filter(|second| {
            let is_blind = spans.iter().any(|it| it.contains(second));
            let blind = is_blind.then_some((&name, &blindness));
            !lookout.follow(blind, f64::from(*second)).is_empty()
        });
        assert_eq!(Vec::from_iter(overdue_at), [110, 218, 460]);
    }
}
