use super::*;
use crate::series::{Epochs, Field};

const ARRIVAL: f64 = 1000.0;

/// The series of payloads that arrive one second apart.
fn series(field: &Field, filter: Filter, payloads: &[String]) -> Series {
    let mut series = Series::default();
    series.set_filters(vec![filter]);
    for (json, n) in payloads.iter().zip(0..) {
        let (payload, mut intake) = (
            crate::wire::parse_json(json.as_bytes()).unwrap(),
            Intake::default(),
        );
        intake.add(
            field,
            &(&payload).into(),
            ARRIVAL + f64::from(n),
            &Epochs::default(),
        );
        series.add(intake, &field.timing);
    }
    series
}

/// What is drawn, as `time=value`, with `|` where the line breaks.
fn drawn(series: &Series, filter: Filter) -> String {
    let (_, curve) = series.curves().next().unwrap();
    let outline = curve
        .line(filter)
        .unwrap()
        .outline(0.0..=2000.0, 2_000_000, curve.silence());
    let point = |&[time, value]: &[f64; 2]| {
        if value.is_nan() {
            "|".to_owned()
        } else {
            format!("{time}={value}")
        }
    };
    outline.iter().map(point).collect::<Vec<_>>().join(" ")
}

fn stamped(aligned: bool, filter: Filter, samples: &[(i32, i32)]) -> String {
    let mut field: Field = "t:/v".parse().unwrap();
    (field.timing.stamp, field.timing.aligned) = ("/t".parse().ok(), aligned);
    let payloads = samples
        .iter()
        .map(|(t, v)| format!(r#"{{"t":{t},"v":{v}}}"#));
    drawn(
        &series(&field, filter, &payloads.collect::<Vec<_>>()),
        filter,
    )
}

fn values_of(field: &Field, values: &[&str]) -> Series {
    let payloads: Vec<String> = values.iter().map(|v| format!(r#"{{"v":{v}}}"#)).collect();
    series(field, Filter::None, &payloads)
}

#[test]
fn a_line_breaks_where_this_computers_clock_is_set() {
    let (field, mut series): (Field, _) = ("t:".parse().unwrap(), Series::default());
    let mut intake = Intake::default();
    for (n, arrival) in [100.0, 101.0, 100.5, 101.5, 40.0, 41.0]
        .into_iter()
        .enumerate()
    {
        intake.add(
            &field,
            &(&crate::Value::from(n as f64)).into(),
            arrival,
            &Epochs::default(),
        );
    }
    series.add(intake, &field.timing);
    assert_eq!(
        drawn(&series, Filter::None).trim_matches(['|', ' ']),
        "100=0 101=1 | 100.5=2 101.5=3 | 40=4 41=5"
    );
}

#[test]
fn states_past_the_limit_are_counted() {
    let values = Vec::from_iter((0..MAX_STATES + 3).map(|n| ["\"on\"", "\"off\""][n % 2]));
    let series = values_of(&"t:/v".parse().unwrap(), &values);
    assert_eq!(series.curves().next().unwrap().1.dropped_states(), 3);
}

#[test]
fn a_late_sample_takes_its_place_in_derived_lines_too() {
    let samples = [(10, 0), (12, 2), (11, 1), (13, 3)];
    assert_eq!(
        stamped(false, Filter::None, &samples),
        "10=0 11=1 12=2 13=3"
    );
    assert_eq!(
        stamped(true, Filter::None, &samples),
        "1000=0 1001=1 1002=2 1003=3"
    );
    assert_eq!(
        stamped(false, Filter::Derivative, &samples),
        "11=1 12=1 13=1"
    );
}

#[test]
fn lines_go_on_after_a_restart_with_nothing_drawn_across_it() {
    let samples = [(509, 1), (510, 2), (0, 5), (1, 8)];
    assert_eq!(
        stamped(false, Filter::None, &samples),
        "509=1 510=2 | 0=5 1=8"
    );
    assert_eq!(stamped(false, Filter::Derivative, &samples), "510=1 | 1=3");
    assert_eq!(
        stamped(true, Filter::None, &samples),
        "1000=1 1001=2 | 1002=5 1003=8"
    );
    assert_eq!(
        stamped(true, Filter::Average(9), &samples),
        "1000=1 1001=1.5 | 1002=5 1003=6.5"
    );
}

#[test]
fn one_wild_stamp_stands_alone() {
    let samples = [(1, 1), (2, 2), (3, 3), (1900, 9), (5, 5), (6, 6)];
    assert_eq!(
        stamped(false, Filter::None, &samples),
        "1=1 2=2 3=3 | 1900=9 | 5=5 6=6"
    );
}

#[test]
fn a_clock_that_wraps_inside_a_batch_breaks_the_line_there() {
    let mut field: Field = "t:/v/*/1".parse().unwrap();
    field.timing.stamp = "/v/*/0".parse().ok();
    let series = values_of(&field, &["[[98,1],[99,2],[0,3],[1,4]]"]);
    assert_eq!(drawn(&series, Filter::None), "98=1 99=2 | 0=3 1=4");
}

#[test]
fn a_field_that_changes_type_keeps_its_numbers_and_labels_its_text() {
    let values = [
        "1",
        "null",
        r#""off""#,
        r#""off""#,
        r#"{"x":9}"#,
        "2.5",
        "-Infinity",
        r#""NaN""#,
    ];
    let series = values_of(&"t:/v".parse().unwrap(), &values);
    assert_eq!(drawn(&series, Filter::None), "1000=1 | 1005=2.5 |");
    let states = series.curves().next().unwrap().1.states(0.0..=2000.0, 0.0);
    let expected = [
        (1002.0, Some("off".into())),
        (1004.0, None),
        (1007.0, Some("NaN".into())),
    ];
    assert_eq!(states, expected);
}

#[test]
fn batches_follow_each_other_whatever_the_jitter_of_their_arrival() {
    let mut field: Field = "t:/v/*".parse().unwrap();
    let batches = ["[1,2]", "[3,4,5]", "[6,7]"];
    field.timing.rate = Some(2.0);
    assert_eq!(
        drawn(&values_of(&field, &batches), Filter::None),
        "999.5=1 1000=2 1000.5=3 1001=4 1001.5=5 1002=6 1002.5=7"
    );
    field.timing.rate = Some(8.0);
    assert_eq!(
        drawn(&values_of(&field, &["[1,2]", "[3,4]"]), Filter::None),
        "999.875=1 1000=2 | 1000.875=3 1001=4"
    );
    field.timing.rate = None;
    assert_eq!(
        drawn(&values_of(&field, &["[1]", "[2,3]"]), Filter::None),
        "1000=1 1000.5=2 1001=3"
    );
}

#[test]
fn senders_past_the_limit_are_counted() {
    let mut field: Field = "t:/v".parse().unwrap();
    field.split = vec![field.pointer.clone()];
    let payloads: Vec<String> = (0..MAX_SENDERS + 8)
        .map(|n| format!(r#"{{"v":{n}}}"#))
        .collect();
    let series = series(&field, Filter::None, &payloads);
    assert_eq!(
        (series.curves().len(), series.crowded_out()),
        (MAX_SENDERS, 8)
    );
}

#[test]
fn a_newer_forecast_replaces_the_older_where_they_overlap() {
    let mut field: Field = "t:/v/*/1".parse().unwrap();
    (field.timing.stamp, field.timing.replaces) = ("/v/*/0".parse().ok(), true);
    let series = values_of(
        &field,
        &["[[100,1],[200,1],[300,1]]", "[[200,2],[300,2],[400,2]]"],
    );
    assert_eq!(drawn(&series, Filter::None), "100=1 200=2 300=2 400=2");
}
