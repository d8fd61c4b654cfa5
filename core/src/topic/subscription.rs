//! The three ways in which a subscription can match a topic.

use std::ops::Range;

/// How a subscription is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// ZeroMQ's rule: the topic begins with these bytes.
    Prefix,
    /// A prefix, unless it holds `+` (one level) or `#` (the rest); levels are split at `/`.
    #[default]
    Mads,
    /// `*` is one word and `#` any number of them; words are split at `.`.
    Amqp,
}

/// What a subscriber asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    syntax: Syntax,
    text: String,
}

/// Which bytes of a topic a subscription accounts for. A prefix leaves the rest unaccounted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matched {
    /// Bytes that the subscription spells out.
    pub literal: Vec<Range<usize>>,
    /// Bytes that a wildcard took.
    pub wildcard: Vec<Range<usize>>,
}

impl Subscription {
    /// Every text is a valid subscription, though some match nothing.
    pub fn new(syntax: Syntax, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { syntax, text }
    }

    /// How it is read.
    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    /// The subscription as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it matches by byte prefix, rather than by levels.
    pub fn is_prefix(&self) -> bool {
        match self.syntax {
            Syntax::Prefix => true,
            Syntax::Mads => !self.text.contains(['+', '#']),
            Syntax::Amqp => false,
        }
    }

    /// Whether a message on `topic` is received.
    pub fn matches(&self, topic: &[u8]) -> bool {
        if self.is_prefix() {
            topic.starts_with(self.text.as_bytes())
        } else {
            self.matched(topic).is_some()
        }
    }

    /// Why a message on `topic` is received, if it is.
    pub fn matched(&self, topic: &[u8]) -> Option<Matched> {
        if self.is_prefix() {
            topic.starts_with(self.text.as_bytes()).then(|| Matched {
                literal: std::iter::once(0..self.text.len()).collect(),
                wildcard: Vec::new(),
            })
        } else if self.syntax == Syntax::Amqp {
            match_words(&self.text, topic)
        } else {
            match_levels(&self.text, topic)
        }
    }

    /// The prefix that a ZeroMQ subscriber gives the broker. It applies the wildcards itself.
    pub fn wire_prefix(&self) -> &str {
        match self.syntax {
            Syntax::Prefix => &self.text,
            Syntax::Amqp => "",
            Syntax::Mads => {
                let text = &self.text;
                let end =
                    split(text.as_bytes(), b'/').find_map(|level| match &text[level.clone()] {
                        "+" => Some(level.start),
                        // `s/#` also takes `s`, so the slash is not part of the prefix.
                        "#" => Some(level.start.saturating_sub(1)),
                        _ => None,
                    });
                match &text[..end.unwrap_or(text.len())] {
                    "/" if end == Some(1) && text.starts_with("/+") => "",
                    prefix => prefix,
                }
            }
        }
    }
}

/// Where the parts between separators are. Empty parts count.
fn split(bytes: &[u8], separator: u8) -> impl Iterator<Item = Range<usize>> {
    let mut start: usize = 0;
    bytes
        .split(move |&byte| byte == separator)
        .map(move |part| {
            let range = start..start + part.len();
            start = range.end + 1;
            range
        })
}

fn match_levels(pattern: &str, topic: &[u8]) -> Option<Matched> {
    let mut matched = Matched::default();
    let mut levels = split(topic, b'/');
    let mut steps = pattern.split('/');
    while let Some(step) = steps.next() {
        if step == "#" {
            let rest = levels.next().map(|level| level.start..topic.len());
            matched.wildcard.extend(rest);
            return steps.next().is_none().then_some(matched);
        }
        let level = levels.next()?;
        if step == "+" {
            matched.wildcard.push(level);
        } else if step.as_bytes() == &topic[level.clone()] {
            matched.literal.push(level);
        } else {
            return None;
        }
    }
    levels.next().is_none().then_some(matched)
}

/// Matches as a shell glob does: on a mismatch only the latest `#` takes one more word, so the
/// time stays quadratic however many there are.
fn match_words(pattern: &str, key: &[u8]) -> Option<Matched> {
    // For RabbitMQ the empty string has no words, rather than one empty word.
    let steps: Vec<&str> = match pattern {
        "" => Vec::new(),
        _ => pattern.split('.').collect(),
    };
    let words: Vec<Range<usize>> = match key {
        [] => Vec::new(),
        _ => split(key, b'.').collect(),
    };
    let mut is_literal = vec![false; words.len()];
    let mut step: usize = 0;
    let mut word: usize = 0;
    let mut retry = None;
    while word < words.len() {
        match steps.get(step) {
            Some(&"#") => {
                step += 1;
                retry = Some((step, word));
            }
            Some(&text) if text == "*" || text.as_bytes() == &key[words[word].clone()] => {
                is_literal[word] = text != "*";
                step += 1;
                word += 1;
            }
            _ => {
                let (after_hash, taken) = retry?;
                is_literal[taken] = false;
                step = after_hash;
                word = taken + 1;
                retry = Some((step, word));
            }
        }
    }
    if steps[step..].iter().any(|&rest| rest != "#") {
        return None;
    }
    let mut matched = Matched::default();
    for (range, is_literal) in words.into_iter().zip(is_literal) {
        if is_literal {
            matched.literal.push(range);
        } else {
            matched.wildcard.push(range);
        }
    }
    Some(matched)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[track_caller]
    fn check(syntax: Syntax, text: &str, accepts: &[&str], rejects: &[&str]) {
        let subscription = Subscription::new(syntax, text);
        for topic in accepts {
            assert!(subscription.matches(topic.as_bytes()), "{topic:?}");
        }
        for topic in rejects {
            assert!(!subscription.matches(topic.as_bytes()), "{topic:?}");
        }
    }

    #[test]
    fn a_prefix_has_no_wildcards() {
        check(Syntax::Prefix, "", &["", "a"], &[]);
        check(Syntax::Prefix, "oven", &["oven", "oven2"], &["Oven", "ove"]);
        check(Syntax::Prefix, "a/#", &["a/#"], &["a/b"]);
    }

    #[test]
    fn mads_wildcards_take_whole_levels() {
        check(Syntax::Mads, "rig", &["rig", "rigid"], &["ri"]);
        check(
            Syntax::Mads,
            "rig/#",
            &["rig", "rig/", "rig/a/b"],
            &["rigid"],
        );
        check(
            Syntax::Mads,
            "rig/+",
            &["rig/a", "rig/"],
            &["rig", "rig/a/b"],
        );
        check(Syntax::Mads, "rig/+/#", &["rig/a"], &["rig"]);
        check(Syntax::Mads, "rig/#/t", &[], &["rig", "rig/a/t"]);
        check(Syntax::Mads, "c++", &["c++"], &["c++17"]);
    }

    #[test]
    fn amqp_wildcards_take_words() {
        check(Syntax::Amqp, "a.#", &["a", "a.b.c"], &["ab"]);
        check(Syntax::Amqp, "a.*", &["a.b", "a."], &["a", "a.b.c"]);
        check(Syntax::Amqp, "#.z.#", &["z", "a.z.z.b"], &["a.b"]);
        check(Syntax::Amqp, "*", &["a"], &[""]);
    }

    #[test]
    fn the_broker_sees_what_precedes_the_first_wildcard() {
        let cases = [
            ("rig", "rig"),
            ("rig/#", "rig"),
            ("rig/+/t", "rig/"),
            ("#", ""),
            ("/+", ""),
            ("//#", "/"),
            ("c++", "c++"),
        ];
        for (text, prefix) in cases {
            assert_eq!(Subscription::new(Syntax::Mads, text).wire_prefix(), prefix);
        }
    }

    #[test]
    fn a_match_says_which_bytes_matched_how() {
        let matched = Subscription::new(Syntax::Mads, "rig/+/t/#").matched(b"rig/12/t/a/b");
        let expected = Matched {
            literal: vec![0..3, 7..8],
            wildcard: vec![4..6, 9..12],
        };
        assert_eq!(matched, Some(expected));
    }

    fn slow_amqp(steps: &[&str], words: &[&str]) -> bool {
        match (steps.split_first(), words.split_first()) {
            (Some((&"#", rest)), _) => (0..=words.len()).any(|n| slow_amqp(rest, &words[n..])),
            (Some((step, steps)), Some((word, words))) => {
                (*step == "*" || step == word) && slow_amqp(steps, words)
            }
            (step, word) => step.is_none() && word.is_none(),
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_wire_prefix_never_hides_a_match(text in "[aè/+#]{0,5}", topic in "[aè/]{0,5}") {
            let subscription = Subscription::new(Syntax::Mads, text);
            let prefix = subscription.wire_prefix();
            prop_assert!(!subscription.matches(topic.as_bytes()) || topic.starts_with(prefix));
        }

        #[test]
        fn amqp_agrees_with_trying_every_split(
            text in "[ab*#](\\.[ab*#]){0,4}",
            key in "[ab](\\.[ab]){0,5}",
        ) {
            let steps: Vec<&str> = text.split('.').collect();
            let words: Vec<&str> = key.split('.').collect();
            let matches = Subscription::new(Syntax::Amqp, &*text).matches(key.as_bytes());
            prop_assert_eq!(matches, slow_amqp(&steps, &words));
        }
    }
}
