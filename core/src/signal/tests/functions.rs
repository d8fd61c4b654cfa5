//! Angles, delays, medians, deviations, band-passes, and integrals that start again.

use std::f64::consts::{PI, SQRT_2, TAU};

use proptest::prelude::*;

use super::{check, samples, sent, signals, values_in_batches};
use crate::signal::evaluator::tests::changes;
use crate::wire::Message;

const NAN: f64 = f64::NAN;

fn x_at(time: f64, value: f64) -> Message {
    sent(time, "t", &format!(r#""t":{time},"x":{value}"#))
}

fn y_at(time: f64, value: f64) -> Message {
    sent(time, "u", &format!(r#""t":{time},"y":{value}"#))
}

#[test]
fn angles_are_found_and_converted() {
    let one = samples(&[1.0]);
    check("degrees(asin(x))", &one, "[90.0]");
    check("degrees(acos(-x) - atan(x))", &one, "[135.0]");
    check("radians(180 * x) / pi", &one, "[1.0]");
    check("asin(2 * x)", &one, "[]");
    let angles = samples(&[170.0, -170.0, NAN, -20.0, 150.0, -60.0, 170.0]);
    let unwrapped = "[170.0, 190.0, NaN, 340.0, 510.0, 660.0, 530.0]";
    check("unwrap(x, 360)", &angles, unwrapped);
}

#[test]
fn a_signal_may_have_the_name_of_a_function() {
    let signals = signals("median = 't:/m'\ndelay = { formula = 'median(median, 3)' }\n");
    let compiled = signals.compile("delay(delay, 1) + median", &"s".into());
    assert_eq!(compiled.unwrap().key.fields().len(), 1);
}

#[test]
fn a_delay_gives_the_earlier_values_and_the_earlier_gaps() {
    let messages = samples(&[1.0, 2.0, NAN, 4.0, 5.0, 6.0]);
    let found = values_in_batches("delay(x, 1)", &messages, 99);
    assert_eq!(format!("{found:?}"), "[NaN, 1.0, NaN, NaN, 4.0, 5.0]");
    let steady = (0..15).chain(40..45).map(|t| x_at(t.into(), t.into()));
    let found = values_in_batches("delay(x, 2.5)", &Vec::from_iter(steady), 99);
    assert_eq!(
        format!("{:?}", &found[14..]),
        "[11.0, NaN, NaN, NaN, NaN, 40.0, 41.0]"
    );
}

#[test]
fn an_alarm_sees_a_held_value_come_out_of_a_delay() {
    let door = |at: f64, value: u8| sent(at, "door", &format!(r#""x":{value}"#));
    let messages = [door(0.0, 0), door(50.0, 1), door(200.0, 1)];
    let raised = changes("when = 'delay(door, 30) == 1'", &[&messages]);
    assert_eq!(raised, [(String::new(), true, 80.0)]);
}

#[test]
fn an_integral_starts_again_where_its_reset_becomes_true() {
    let messages = samples(&[1.0, 1.0, 3.0, 3.0, NAN, 3.0, 1.0, 3.0]);
    let expected = "[0.0, 1.0, 0.0, 3.0, NaN, 3.0, 5.0, 0.0]";
    check("integral(x, x > 2)", &messages, expected);

    let between = [
        x_at(0.0, 2.0),
        x_at(1.0, 2.0),
        y_at(1.5, 1.0),
        x_at(2.0, 2.0),
    ];
    check("integral(x, y)", &between, "[0.0, 2.0, 0.0, 1.0]");
    let held = [x_at(0.0, 2.0), y_at(900.0, 1.0), x_at(1000.0, 0.0)];
    check("integral(x, y)", &held, "[0.0, 0.0, 200.0]");
}

#[test]
fn a_band_pass_has_the_gain_of_a_butterworth_filter() {
    let warped = |hertz: f64| (PI * hertz).tan();
    let [low, high] = [0.04, 0.0625].map(warped);
    for hertz in [0.01, 0.04, 0.05, 0.0625, 0.2] {
        let wave = (0..1200).map(|n| 1e6 + SQRT_2 * (TAU * hertz * f64::from(n)).sin());
        let messages = samples(&Vec::from_iter(wave));
        let found = values_in_batches("rms(bandpass(x, 0.04, 0.0625), 400)", &messages, 99);
        let detuning = (warped(hertz) - low * high / warped(hertz)) / (high - low);
        let gain = (1.0 + detuning.powi(4)).sqrt().recip();
        assert!((found[1199] - gain).abs() < 1e-8, "{hertz} Hz");
        assert_eq!(found[0], 0.0);
    }
}

#[test]
fn a_band_pass_answers_a_held_step_as_it_does_a_sampled_one() {
    let last = |messages: &[Message]| {
        let values = values_in_batches("bandpass(x, 0.01, 0.03)", messages, 99);
        values[values.len() - 1]
    };
    let sampled = (0..=3000).map(|n| x_at(f64::from(n) / 100.0, f64::from(n >= 1000)));
    let held = last(&[x_at(0.0, 0.0), x_at(10.0, 1.0), x_at(30.0, 1.0)]);
    assert!(held > 0.1 && (held - last(&Vec::from_iter(sampled))).abs() < 1e-3);
}

#[test]
fn wrong_arguments_are_named() {
    for (formula, cause) in [
        ("bandpass(x, 5, 2)", "the lower frequency first"),
        ("median(x, 2.5)", "a whole number"),
        ("delay(x, -1)", "above 0"),
        ("integral(x, 1)", "a condition"),
        ("integral(x, y, y)", "written as integral(x, reset)"),
    ] {
        let error = signals("").compile(formula, &"s".into()).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..crate::testing::seeded() })]

    #[test]
    fn a_deviation_keeps_its_digits_far_from_zero(
        values in proptest::collection::vec(-9..10_i8, 1..100),
        seconds in 1..60_usize,
    ) {
        let values = Vec::from_iter(values.into_iter().map(f64::from));
        let far = Vec::from_iter(values.iter().map(|it| it + 1e9));
        let found = values_in_batches(&format!("std(x, {seconds})"), &samples(&far), 7);
        prop_assert_eq!(found.len(), values.len());
        for (at, found) in found.into_iter().enumerate() {
            let window = &values[(at + 1).saturating_sub(seconds)..=at];
            let count = window.len() as f64;
            let mean = window.iter().sum::<f64>() / count;
            let variance = window.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count;
            prop_assert!((found - variance.sqrt()).abs() < 1e-5);
        }
    }
}
