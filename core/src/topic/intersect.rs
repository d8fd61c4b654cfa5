//! Whether two subscriptions have a topic in common.

use super::{Subscription, Syntax};

/// What a subscription asks of the next levels of a topic.
#[derive(Clone, Copy, PartialEq)]
enum Step<'a> {
    Exactly(&'a str),
    /// One level that begins so.
    Beginning(&'a str),
    AnyNumber,
}

impl Subscription {
    /// Whether some topic matches both, where a `/` of MADS's is a `.` of AMQP's.
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        let ours = self.steps();
        let theirs = other.steps();
        // Whether the first so many steps of each can stand for the same levels.
        let mut fits = vec![vec![false; theirs.len() + 2]; ours.len() + 2];
        fits[0][0] = true;
        for i in 0..=ours.len() {
            for j in 0..=theirs.len() {
                match (ours.get(i), theirs.get(j)) {
                    _ if !fits[i][j] => {}
                    (Some(Step::AnyNumber), _) | (_, Some(Step::AnyNumber)) => {
                        fits[i + 1][j] = true;
                        fits[i][j + 1] = true;
                    }
                    (Some(&a), Some(&b)) => fits[i + 1][j + 1] |= share_a_level(a, b),
                    _ => {}
                }
            }
        }
        fits[ours.len()][theirs.len()]
    }

    fn steps(&self) -> Vec<Step<'_>> {
        let (separator, any_one) = match self.syntax() {
            Syntax::Amqp => ('.', "*"),
            Syntax::Prefix | Syntax::Mads => ('/', "+"),
        };
        let mut levels = self.text().split(separator);
        if self.is_prefix() {
            let last = Step::Beginning(levels.next_back().unwrap_or_default());
            return levels
                .map(Step::Exactly)
                .chain([last, Step::AnyNumber])
                .collect();
        }
        let step = |level| match level {
            "#" => Step::AnyNumber,
            _ if level == any_one => Step::Beginning(""),
            _ => Step::Exactly(level),
        };
        levels.map(step).collect()
    }
}

fn share_a_level(a: Step<'_>, b: Step<'_>) -> bool {
    match (a, b) {
        (Step::Beginning(a), Step::Beginning(b)) => a.starts_with(b) || b.starts_with(a),
        (Step::Beginning(start), Step::Exactly(whole))
        | (Step::Exactly(whole), Step::Beginning(start)) => whole.starts_with(start),
        _ => a == b,
    }
}

#[cfg(test)]
mod tests {
    use super::Syntax::{Amqp, Mads};
    use super::*;

    #[test]
    fn subscriptions_intersect_only_if_a_topic_fits_both() {
        let cases = [
            ("", Mads, "a/+", true),
            ("rig", Mads, "rigid/x", true),
            ("rig/", Mads, "rigid", false),
            ("room/+/temp", Mads, "room/+/cmd", false),
            ("room/+/temp", Mads, "room/1/#", true),
            ("room/+", Mads, "room/1/x", false),
            ("room/+/temp", Amqp, "#.temp", true),
            ("room/#", Amqp, "room", true),
            ("data", Amqp, "cmd.#", false),
        ];
        for (ours, syntax, theirs, expected) in cases {
            let a = Subscription::new(Mads, ours);
            let b = Subscription::new(syntax, theirs);
            assert_eq!(
                [a.intersects(&b), b.intersects(&a)],
                [expected; 2],
                "{ours} {theirs}"
            );
        }
    }
}
