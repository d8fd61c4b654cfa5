mod functions;

use proptest::prelude::*;

pub(crate) use super::evaluator::tests::{FORMULAS, day, series_of};
use super::*;
use crate::series::ALL_TIME;
use crate::wire::Message;

const FIELDS: &str = "[signals]\nx = { field = 't:/x', time = '/t', unit = 'N' }\ny = { field = 'u:/y', time = '/t' }\n\
                      s = { field = 't:/s', time = '/t' }\nhalf = { formula = '1 / 2' }\n";

pub(crate) fn signals(rest: &str) -> Signals {
    Signals::parse(&format!("{FIELDS}{rest}")).unwrap()
}

/// Of `x`, where NaN is null.
pub(crate) fn samples(values: &[f64]) -> Vec<Message> {
    let message = |(t, x): (u32, &f64)| {
        sent(
            t.into(),
            "t",
            &format!(r#""t":{t},"x":{}"#, crate::Value::from(*x)),
        )
    };
    (0..).zip(values).map(message).collect()
}

pub(crate) fn sent(at: f64, topic: &str, entries: &str) -> Message {
    Message::new(at, &[topic, &format!("{{{entries}}}")])
}

fn values_in_batches(formula: &str, messages: &[Message], batch: usize) -> Vec<f64> {
    let signal = signals("").compile(formula, &"s".into()).unwrap();
    let series = series_of(&signal.key, messages, batch);
    let lines = series.lines();
    lines
        .flat_map(|(_, line)| line.points(ALL_TIME))
        .map(|it| signal.apply(it.value))
        .collect()
}

#[track_caller]
fn check(formula: &str, messages: &[Message], expected: &str) {
    for batch in [1, 2, 99] {
        assert_eq!(
            format!("{:?}", values_in_batches(formula, messages, batch)),
            expected,
            "{formula}"
        );
    }
}

#[test]
fn operators_bind_as_in_mathematics() {
    for (formula, expected) in [
        ("-x^2", -9.0),
        ("2^x^2", 512.0),
        ("2^-x", 0.125),
        ("1 - x - 1", -3.0),
        ("12 / x / 2 * half", 1.0),
        ("-x % 2", 1.0),
        ("x\u{a0}*\t2", 6.0),
        ("not x < 2 and x > 1 or false", 1.0),
        ("min(9, x, 5) + max(x, 1e1)", 13.0),
        ("round(x / 2) + floor(-x / 2) + abs(-x)", 3.0),
        ("if(x > 3, ln(-1), cos(pi))", -1.0),
        ("x == '3'", 1.0),
    ] {
        check(formula, &samples(&[3.0]), &format!("[{expected:?}]"));
    }
}

#[test]
fn a_missing_input_or_an_infinite_result_is_a_gap() {
    for formula in [
        "x^0",
        "min(x, 1)",
        "x > 1 or false",
        "x > 1 and true",
        "not x",
        "x != 1",
        "if(x, 1, 1)",
    ] {
        let found = values_in_batches(formula, &samples(&[1.0, f64::NAN]), 1);
        assert!(found[0].is_finite() && found[1].is_nan(), "{formula}");
    }
    check("1 / x > 5", &samples(&[1.0, 0.0]), "[0.0, NaN]");
    check("x + y", &samples(&[0.0]), "[]");
}

#[test]
fn a_gap_that_cannot_change_the_result_is_none() {
    check("x > 1 or y > 1", &samples(&[2.0, 0.0]), "[1.0, NaN]");
    check("y > 1 and x > 1", &samples(&[0.0, 2.0]), "[0.0, NaN]");
    check("if(x > 1, 7, y)", &samples(&[2.0, 0.0]), "[7.0, NaN]");
}

#[test]
fn texts_are_compared_and_chosen() {
    let messages = [
        r#""t":0,"s":"cut""#,
        r#""t":1,"s":"idle""#,
        r#""t":2,"s":4"#,
        r#""t":3,"s":null"#,
    ]
    .map(|it| sent(0.0, "t", it));
    check("s == 'cut'", &messages, "[1.0, 0.0, 0.0, NaN]");
    check(
        "if(s != 'cut', 'off', s) == 'off'",
        &messages,
        "[0.0, 1.0, 1.0, NaN]",
    );
}

#[test]
fn functions_with_a_memory_pass_over_gaps_and_recover_from_a_huge_value() {
    let messages = samples(&[1.0, 3.0, 8.0, 1.0, f64::NAN, 4.0, 6.0]);
    check(
        "derivative(x)",
        &messages,
        "[NaN, 2.0, 5.0, -7.0, NaN, NaN, 2.0]",
    );
    check(
        "integral(x)",
        &messages,
        "[0.0, 2.0, 7.5, 12.0, NaN, 12.0, 17.0]",
    );
    check(
        "average(x, 3)",
        &messages,
        "[1.0, 2.0, 4.0, 4.0, NaN, 4.0, 5.0]",
    );
    check(
        "mean(x, 3)",
        &messages,
        "[1.0, 2.0, 4.0, 4.0, NaN, 2.5, 5.0]",
    );
    check(
        "lowest(x, 2) + highest(2 * x, 2)",
        &messages,
        "[3.0, 7.0, 19.0, 17.0, NaN, 12.0, 16.0]",
    );
    check(
        "average(x, 2)",
        &samples(&[2e30, 1.0, 2.0, 4.0]),
        "[2e30, 1e30, 1.5, 3.0]",
    );
}

#[test]
fn a_butterworth_filter_halves_the_power_at_its_frequency_and_starts_with_no_step() {
    let messages =
        samples(&Vec::from_iter((0..400).map(|n| {
            50.0 + (std::f64::consts::TAU * f64::from(n) / 20.0).sin()
        })));
    for formula in ["lowpass(x, 0.05) - 50", "highpass(x, 0.05)"] {
        for batch in [1, 7, 400] {
            assert!(values_in_batches(formula, &messages, batch)[0].abs() < 1e-9);
            assert!(
                (values_in_batches(&format!("rms({formula}, 100)"), &messages, batch)[399] - 0.5)
                    .abs()
                    < 1e-9
            );
        }
    }
}

#[test]
fn inputs_meet_by_time_whichever_topic_comes_first() {
    let x = |t: f64| sent(2.0, "t", &format!(r#""t":{t},"x":1"#));
    let y = |t: f64, y: u32| sent(2.0, "u", &format!(r#""t":{t},"y":{y}"#));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let mut xs = [0.0, 0.5, 1.0, 1.5].map(x).into_iter();
        let mut ys = [y(0.25, 10), y(1.0, 20), y(1.75, 30)].into_iter();
        let mut turns = [true, true, true, true, false, false, false];
        random.shuffle(&mut turns);
        let messages = turns.map(|is_x| if is_x { xs.next() } else { ys.next() }.unwrap());
        // The first of y gives a point too, since x has no period yet.
        let found = values_in_batches("integral(x * y)", &messages, random.usize(1..8));
        assert_eq!(
            Vec::from_iter(found.into_iter().filter(|it| !it.is_nan())),
            [0.0, 2.5, 10.0, 20.0]
        );
    }
}

#[test]
fn bunched_arrivals_add_no_time_to_an_integral() {
    let flushed = |t: f64| (t / 2.5).ceil() * 2.5 + t % 2.5 * 1e-4;
    let stalled = |t: f64| if (30.0..33.0).contains(&t) { 33.0 } else { t };
    for (arrival, extra) in [
        (flushed as fn(f64) -> f64, ""),
        (flushed, ", rate = 20"),
        (stalled, ""),
    ] {
        let signals = signals(&format!("v = {{ field = 't:/v'{extra} }}"));
        let key = signals.compile("integral(v)", &"s".into()).unwrap().key;
        let times = (0..2400).map(|n| arrival(f64::from(n) / 20.0 + 0.01));
        let series = series_of(
            &key,
            &Vec::from_iter(times.map(|at| sent(at, "t", r#""v":1"#))),
            99,
        );
        let total = series.line("").unwrap().latest().unwrap().value;
        assert!((117.0..120.5).contains(&total), "{total} with {extra:?}");
    }
}

#[test]
fn a_fault_is_named_and_placed() {
    for (formula, place, cause) in [
        ("2 * forse", "forse", "no signal \"forse\""),
        (
            "deriviative(x)",
            "deriviative",
            "but there is \"derivative\"",
        ),
        ("rms(x)", "rms", "written as rms(x, seconds)"),
        ("mean(x, y)", "mean", "a fixed number"),
        ("x = 1", "=", "write =="),
        ("1 < x < 2", "<", "with `and`"),
        ("x * 0,5", ",", "with a point"),
        (
            "(x + ",
            "",
            "expected a number, a signal or a function, at the end",
        ),
        ("sqrt(x", "", "closing bracket"),
        ("half", "half", "names no signal"),
    ] {
        let error = signals("").compile(formula, &"s".into()).unwrap_err();
        assert!(
            error.cause.contains(cause) && formula[error.place.clone()] == *place,
            "{error:?}"
        );
    }
    for huge in [
        "-".repeat(1000) + "x",
        "(".repeat(900) + "x",
        "x^".repeat(900) + "x",
        "x+".repeat(100_000),
    ] {
        assert!(
            signals("")
                .compile(&huge, &"s".into())
                .unwrap_err()
                .cause
                .contains("at most")
        );
    }
    assert!(
        signals("")
            .compile(
                &("abs(-".repeat(32) + &"-".repeat(168) + "x" + &")".repeat(32)),
                &"s".into()
            )
            .is_ok()
    );
}

#[test]
fn formulas_that_share_their_parts_cost_no_more_than_those() {
    let level = |n: u32| {
        format!(
            "a{n} = {{ formula = 'a{0} + b{0}' }}\nb{n} = {{ formula = 'a{0} - b{0}' }}\n",
            n - 1
        )
    };
    let text = |depth: u32| {
        format!(
            "{FIELDS}a0 = 't:/a'\nb0 = 't:/b'\n{}",
            String::from_iter((1..=depth).map(level))
        )
    };
    assert_eq!(
        Signals::parse(&text(32))
            .unwrap()
            .resolve("a32", &"s".into())
            .unwrap()
            .key
            .fields()
            .len(),
        2
    );
    assert!(
        Signals::parse(&text(900))
            .unwrap_err()
            .contains("at most 32 deep")
    );
}

#[test]
fn a_unit_is_passed_on_only_where_it_is_beyond_doubt() {
    let unit = |formula: &str| {
        signals("")
            .compile(formula, &"s".into())
            .unwrap()
            .calibration
            .unit
    };
    let formulas = [
        "derivative(x)",
        "derivative(derivative(x))",
        "integral(derivative(x))",
        "rms(x - 2, 1)",
        "x * 2",
        "x + y",
    ];
    assert_eq!(formulas.map(unit), ["N/s", "N/s²", "N", "N", "", ""]);
}

#[test]
fn an_imported_signal_whose_name_is_taken_gets_another() {
    let mut own = signals("");
    let other = Signals::parse("[signals]\nx = 'v:/x'\nz = { formula = 'x + `x` * 2' }").unwrap();
    for _ in 0..2 {
        assert_eq!(
            Vec::from_iter(own.import(&other)),
            [("x".to_owned(), "x_2".to_owned())]
        );
        assert_eq!(own.signals["z"].body, Body::Formula("x_2 + x_2 * 2".into()));
    }
    own.rename("x_2", "not");
    assert_eq!(
        (own.check(), own.users_of("not")),
        (Ok(()), vec![&"z".to_owned()])
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_text_is_refused_or_runs(text in "(x|y|s|2|\\.|e|é|'|`| |,|\\(|\\)|-|\\^|<|=|not|if\\(|rms\\(|min\\(){0,12}") {
        match signals("").compile(&text, &"s".into()) {
            Ok(_) => prop_assert!(values_in_batches(&text, &samples(&[1.0, 2.0]), 1).len() <= 2),
            Err(error) => prop_assert!(text.get(error.place).is_some()),
        }
    }

    #[test]
    fn a_window_agrees_with_a_scan(values in proptest::collection::vec(-9..10_i8, 1..200), seconds in 1..150_usize, batch in 1..90_usize) {
        let values = Vec::from_iter(values.into_iter().map(|it| if it == 9 { f64::NAN } else { it.into() }));
        let found = values_in_batches(&format!("rms(x, {seconds}) + highest(x, {seconds})"), &samples(&values), batch);
        for (at, found) in found.into_iter().enumerate() {
            let window = Vec::from_iter(values[(at + 1).saturating_sub(seconds)..=at].iter().filter(|it| !it.is_nan()));
            let rms = (window.iter().map(|it| it.powi(2)).sum::<f64>() / window.len() as f64).sqrt();
            let expected = rms + window.iter().fold(f64::NAN, |a, b| a.max(**b));
            prop_assert!((found - expected).abs() < 1e-9 || (found.is_nan() && values[at].is_nan()));
        }
    }
}
