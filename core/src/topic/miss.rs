//! Why a subscription does not match a topic.

use super::{Subscription, SubscriptionIndex, Syntax};

/// The reason for a miss.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Miss {
    /// A clause that says why.
    pub reason: String,
    /// It would have matched without a typo, such as a capital letter or a space.
    pub is_slip: bool,
}

/// Finds the subscriptions that may miss a topic because of a typo, without trying each.
pub struct SlipIndex(SubscriptionIndex);

impl SlipIndex {
    /// Indexes the subscriptions with their likely typos corrected.
    pub fn new<'a>(subscriptions: impl IntoIterator<Item = &'a Subscription>) -> Self {
        let forms = |subscription: &Subscription| {
            let syntax = subscription.syntax();
            let text = subscription.text();
            let mut forms = Self::forms(text).map(|text| Subscription::new(syntax, text));
            if subscription.misused_wildcard().is_some() {
                let stem = text.split(['*', '+', '#']).next().unwrap_or_default();
                forms[0] = Subscription::new(Syntax::Prefix, stem);
            }
            forms
        };
        let forms: Vec<Subscription> = subscriptions.into_iter().flat_map(forms).collect();
        Self(SubscriptionIndex::new(&forms))
    }

    /// The positions, in order, of those that are worth asking for their [`Subscription::miss`].
    pub fn candidates(&self, topic: &str) -> Vec<usize> {
        let forms = Self::forms(topic);
        let found = forms
            .iter()
            .flat_map(|form| self.0.matching(form.as_bytes()));
        let positions: std::collections::BTreeSet<usize> =
            found.map(|at| at / forms.len()).collect();
        positions.into_iter().collect()
    }

    fn forms(text: &str) -> [String; 5] {
        [
            text.to_owned(),
            text.to_lowercase(),
            text.trim().to_owned(),
            text.replace('.', "/"),
            text.replace('/', "."),
        ]
    }
}

impl Subscription {
    /// Whether it matches every topic.
    pub fn is_catch_all(&self) -> bool {
        matches!(
            (self.syntax(), self.text()),
            (Syntax::Prefix | Syntax::Mads, "") | (Syntax::Mads | Syntax::Amqp, "#")
        )
    }

    /// Why a message on `topic` is not received; nothing if it is.
    pub fn miss(&self, topic: &str) -> Option<Miss> {
        if self.matches(topic.as_bytes()) {
            return None;
        }
        let slip = self.slip(topic);
        Some(Miss {
            reason: slip.map_or_else(|| self.difference(topic), str::to_owned),
            is_slip: slip.is_some(),
        })
    }

    /// What is wrong with a character that was probably meant as a wildcard.
    pub(crate) fn misused_wildcard(&self) -> Option<&'static str> {
        let text = self.text();
        let shares_a_level = |separator: char, marks: [char; 2]| {
            text.split(separator)
                .any(|level| level.len() > 1 && level.contains(marks))
        };
        match self.syntax() {
            Syntax::Prefix => text
                .contains(['*', '+', '#'])
                .then_some("ZeroMQ has no wildcards: a subscription is the beginning of a topic"),
            Syntax::Amqp if shares_a_level('.', ['*', '#']) => {
                Some("* and # are wildcards only as a whole word between dots")
            }
            Syntax::Amqp => text
                .split('.')
                .any(|word| word == "+")
                .then_some("AMQP's wildcard for one word is *, not +"),
            Syntax::Mads if text.contains('*') => {
                Some("* is not a wildcard: leave it out at the end, or use + for one level")
            }
            Syntax::Mads if shares_a_level('/', ['+', '#']) => {
                Some("+ and # are wildcards only as a whole level between slashes")
            }
            Syntax::Mads => text
                .contains("#/")
                .then_some("# matches nothing unless it is the last level"),
        }
    }

    fn slip(&self, topic: &str) -> Option<&'static str> {
        let text = self.text();
        let would_match =
            |text: &str, topic: &str| Self::new(self.syntax(), text).matches(topic.as_bytes());
        let (separator, other) = if self.syntax() == Syntax::Amqp {
            (".", "/")
        } else {
            ("/", ".")
        };
        if would_match(&text.to_lowercase(), &topic.to_lowercase()) {
            Some("they differ in upper and lower case")
        } else if would_match(text.trim(), topic) {
            Some("the subscription has a space at its start or end")
        } else if would_match(text.trim(), topic.trim()) {
            Some("the topic has a space at its start or end")
        } else if let Some(misuse) = self.misused_wildcard()
            && matches_as_glob(text, topic)
        {
            Some(misuse)
        } else {
            let is_separator = would_match(
                &text.replace(other, separator),
                &topic.replace(other, separator),
            );
            is_separator
                .then_some("one has a dot where the other has a slash, or the wrong one of these")
        }
    }

    fn difference(&self, topic: &str) -> String {
        let text = self.text();
        if self.is_prefix() {
            return match text.chars().zip(topic.chars()).position(|(a, b)| a != b) {
                Some(index) => format!("they differ at character {}", index + 1),
                None => "the subscription is longer than the topic".to_owned(),
            };
        }
        let (separator, one, noun) = if self.syntax() == Syntax::Amqp {
            ('.', "*", "word")
        } else {
            ('/', "+", "level")
        };
        let fixed = text
            .split(separator)
            .take_while(|&step| step != "#")
            .zip(topic.split(separator));
        match (1..)
            .zip(fixed)
            .find(|(_, (step, level))| *step != one && step != level)
        {
            Some((number, (step, level))) => format!("{noun} {number} is {level:?}, not {step:?}"),
            None if text.contains('#') => format!("the {noun}s around # do not fit"),
            None => format!(
                "the topic has {} {noun}s, and the pattern {}",
                topic.split(separator).count(),
                text.split(separator).count()
            ),
        }
    }
}

/// Whether the topic has the pieces between the wildcard characters, in order.
fn matches_as_glob(text: &str, topic: &str) -> bool {
    let mut pieces = text.split(['*', '+', '#']);
    let rest = pieces.next().and_then(|first| topic.strip_prefix(first));
    rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::Syntax::{Amqp, Mads, Prefix};
    use super::*;

    #[test]
    fn a_miss_has_its_reason() {
        let cases = [
            (Mads, "Oven", "oven", "case", true),
            (Mads, "oven ", "oven", "the subscription has a space", true),
            (Amqp, "oven", "oven ", "the topic has a space", true),
            (Mads, "ov*", "oven", "* is not a wildcard", true),
            (Mads, "rig/#/t", "rig/1/t", "last level", true),
            (Mads, "rig+", "rig1", "whole level", true),
            (Prefix, "rig/+", "rig/1", "no wildcards", true),
            (Amqp, "rig.+", "rig.1", "not +", true),
            (Mads, "rig/+", "rig.1", "a dot", true),
            (Mads, "ov*", "kiln", "character 1", false),
            (Mads, "ovens", "oven", "longer", false),
            (
                Mads,
                "rig/+/t",
                "rig/1/h",
                "level 3 is \"h\", not \"t\"",
                false,
            ),
            (
                Amqp,
                "rig.*",
                "rig.1.t",
                "3 words, and the pattern 2",
                false,
            ),
        ];
        for (syntax, text, topic, reason, is_slip) in cases {
            let subscription = Subscription::new(syntax, text);
            assert!(
                !is_slip || SlipIndex::new([&subscription]).candidates(topic) == [0],
                "{text}"
            );
            let miss = subscription.miss(topic).unwrap();
            assert!(
                miss.reason.contains(reason) && miss.is_slip == is_slip,
                "{text} {topic}: {miss:?}"
            );
        }
        assert_eq!(Subscription::new(Mads, "ov").miss("oven"), None);
    }
}
