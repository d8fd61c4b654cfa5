//! For any seeded day and any batching, there is one answer, and it is that of the rules.

pub(crate) mod day;
mod model;

use std::collections::BTreeMap;
use std::sync::Arc;

use day::{START, Sample, bad_day, batches, signals};
use fastrand::Rng;

use super::{Evaluator, Outputs};
use crate::series::{Series, SpanKind};
use crate::signal::{Decoder, Finding, Judge, SeriesKey, SourceId};
use crate::wire::Message;

const SEEDS: std::ops::Range<u64> = 0..6;

pub(crate) const FORMULAS: [&str; 17] = [
    "n",
    "w",
    "a * b - r",
    "m - n",
    "integral(r * door + s)",
    "integral(a * w)",
    "lowpass(r, 0.3) + derivative(m)",
    "rms(w, 2) > abs(b) or door == 1",
    "if(door, mean(s, 3), a)",
    "a * mean(door, 5) + lowpass(door, 0.1)",
    "highest(n - a, 4)",
    "integral(w, a > 3)",
    "integral(s, door) + integral(m, r > 0)",
    "a + integral(door, n > 2)",
    "delay(m, 0.7) - std(n, 3) + delay(door, 5)",
    "median(s, 4) + unwrap(r, 3) + degrees(atan(b))",
    "bandpass(w, 2, 9) + bandpass(door, 0.05, 0.2)",
];

/// Each sender's points in the order in which they came out, with every bit.
type Points = BTreeMap<Arc<str>, Vec<[u64; 2]>>;

/// With `is_live`, time also passes between the batches.
fn evaluate(
    key: &SeriesKey,
    batches: &[&[Message]],
    is_live: bool,
    is_whole: bool,
    sink: &mut dyn FnMut(Outputs<'_>),
) {
    let source = key.first_field().0;
    let mut decoder = Decoder::new([key]);
    let mut evaluator = Evaluator::new([key]);
    let mut last_at = f64::INFINITY;
    for batch in batches {
        let at = batch[0].received_at();
        if is_live && at > last_at {
            evaluator.add(source, &decoder.silence_until(last_at.midpoint(at)), sink);
        }
        evaluator.add(source, &decoder.decode(batch), sink);
        last_at = batch[batch.len() - 1].received_at();
    }
    if is_whole {
        evaluator.finish(sink);
    }
}

/// The series of all those messages.
pub(crate) fn series_of(key: &SeriesKey, messages: &[Message], batch: usize) -> Arc<Series> {
    let mut series = Arc::default();
    let batches = Vec::from_iter(messages.chunks(batch));
    evaluate(key, &batches, false, true, &mut |outputs| {
        _ = outputs.add_to(&mut series, key)
    });
    series
}

fn points(formula: &str, batches: &[&[Message]], is_live: bool, is_whole: bool) -> Points {
    let key = signals("")
        .compile(formula, &SourceId::default())
        .unwrap()
        .key;
    let mut points = Points::new();
    evaluate(&key, batches, is_live, is_whole, &mut |outputs| {
        for (sender, stream) in &outputs.get(&key).unwrap().streams {
            let column = &stream.column;
            let samples = column.spans().filter(|(it, _)| it.kind != SpanKind::Timer);
            for row in samples
                .flat_map(|(_, rows)| rows)
                .filter(|&row| column.values.has_value(row))
            {
                let point = [column.times[row], column.values.numbers[row]];
                points
                    .entry(sender.clone())
                    .or_default()
                    .push(point.map(f64::to_bits));
            }
        }
    });
    points
}

pub(crate) fn changes(rule: &str, batches: &[&[Message]]) -> Vec<(String, bool, f64)> {
    let source = SourceId::default();
    let mut judge = Judge::default();
    judge.keep(&signals(&format!("[alarms.x]\n{rule}")), &source, 0.0);
    let mut findings = Vec::from_iter(batches.iter().flat_map(|it| judge.add(&source, it)));
    findings.append(&mut judge.finish());
    let mut changes = Vec::from_iter(findings.into_iter().filter_map(|finding| match finding {
        Finding::Changed(it) => Some((it.sender, it.is_raised, it.time)),
        _ => None,
    }));
    changes.sort_by(|a, b| a.0.cmp(&b.0));
    changes
}

#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T], case: &str) {
    let at = found
        .iter()
        .zip(expected)
        .take_while(|(a, b)| a == b)
        .count();
    assert_eq!(
        found.get(at),
        expected.get(at),
        "{case}, at {at} of {}",
        expected.len()
    );
}

fn listed(points: &Points) -> Vec<(&str, [f64; 2])> {
    let of_sender = points
        .iter()
        .flat_map(|(sender, points)| points.iter().map(|it| (&**sender, it.map(f64::from_bits))));
    of_sender.collect()
}

#[test]
fn no_batching_and_no_passing_of_time_changes_a_point() {
    for seed in SEEDS {
        let day = bad_day(seed);
        for formula in FORMULAS {
            let at_once = points(formula, &[&day], false, true);
            assert!(listed(&at_once).len() > 100, "{formula}");
            for is_live in [false, true] {
                let found = points(formula, &batches(seed, &day), is_live, true);
                assert_same(
                    &listed(&found),
                    &listed(&at_once),
                    &format!("{formula}, seed {seed}, live {is_live}"),
                );
            }
        }
    }
}

#[test]
fn more_messages_never_change_a_final_point() {
    for seed in SEEDS {
        let day = bad_day(seed);
        let part = &day[..Rng::with_seed(seed).usize(day.len() / 3..day.len())];
        for formula in FORMULAS {
            let whole = points(formula, &[&day], false, true);
            let early = points(formula, &[part], false, false);
            assert!(!early.is_empty() || formula.contains("door"), "{formula}");
            for (sender, early) in early {
                assert_same(
                    &whole[&sender][..early.len()],
                    &early,
                    &format!("{formula}, seed {seed}"),
                );
            }
        }
    }
}

#[test]
fn neither_batching_nor_the_order_of_its_sides_changes_an_alarm() {
    let sides = [
        ["a > 4 or m > 4", "m > 4 or a > 4"],
        ["door == 1 and w > 8", "w > 8 and door == 1"],
        ["r > b", "b < r"],
        ["s > 2 and n < 3", "n < 3 and s > 2"],
    ];
    let mut count = 0;
    for seed in SEEDS {
        let day = bad_day(seed);
        for [one, other] in sides {
            for seconds in [0.0, 0.7] {
                let rule = |when: &str| format!("when = '{when}'\nfor = {seconds}");
                let expected = changes(&rule(one), &[&day]);
                let found = changes(&rule(other), &batches(seed, &day));
                assert_same(
                    &found,
                    &expected,
                    &format!("{one} for {seconds}, seed {seed}"),
                );
                count += found.len();
            }
        }
    }
    assert!(count > 500, "{count}");
}

#[test]
fn the_points_and_the_alarms_are_those_of_the_plain_model() {
    use model::{above, and, or};
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let a = day::sensor(random, 120.0, 0.0);
        let b = day::sensor(random, 120.0, 1.0 / 64.0);
        let day = day::by_arrival(
            [day::stamped(random, "a", &a), day::stamped(random, "b", &b)].concat(),
        );
        let batches = batches(seed, &day);
        let rounded = |(time, value): Sample| (time, (value * 1e6).round());
        for (formula, expected) in [
            ("a > b", model::condition(&a, &b, above)),
            (
                "a > 3 or b > 3",
                model::condition(&a, &b, |a, b| or(above(a, 3.0), above(b, 3.0))),
            ),
            (
                "a > 0 and b > 0",
                model::condition(&a, &b, |a, b| and(above(a, 0.0), above(b, 0.0))),
            ),
            ("derivative(a)", model::derivative(&a)),
            ("integral(a)", model::integral(&a)),
            ("highest(a, 7.01)", model::highest(&a, 7.01)),
            ("integral(a, a > 2)", model::restarted_integral(&a, 2.0)),
            ("median(a, 4)", model::median(&a, 4)),
            ("unwrap(a, 3)", model::unwrapped(&a, 3.0)),
        ] {
            let found = points(formula, &batches, true, true);
            let found = listed(&found)
                .into_iter()
                .map(|(_, [time, value])| rounded((time - START, value)));
            let expected = expected
                .into_iter()
                .filter(|it| it.1.is_finite())
                .map(rounded);
            assert_same(
                &Vec::from_iter(found),
                &Vec::from_iter(expected),
                &format!("{formula}, seed {seed}"),
            );
        }
        // A sender is not steady in its first seconds, so these wait for no sample there.
        let steady = Vec::from_iter(
            a.iter()
                .map(|&(time, value)| (time, if time < 12.0 { 0.0 } else { value })),
        );
        let found = changes(
            "when = 'a > 2'\nfor = 1.5",
            &[&day::stamped(random, "a", &steady)],
        );
        let found = Vec::from_iter(
            found
                .into_iter()
                .map(|(_, is_raised, time)| (is_raised, time - START)),
        );
        assert_same(
            &found,
            &model::alarm(&steady, 2.0, 1.5),
            &format!("the alarm, seed {seed}"),
        );
    }
}
