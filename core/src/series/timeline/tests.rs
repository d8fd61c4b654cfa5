use std::sync::Arc;

use crate::series::{ALL_TIME, Field, Line, MAX_SENDERS, Series};
use crate::signal::tests::series_of;
use crate::signal::{SeriesKey, SourceId};
use crate::wire::Message;

const ARRIVAL: f64 = 1000.0;

fn series_at(field: &Field, payloads: impl Iterator<Item = (f64, String)>) -> Arc<Series> {
    let messages = Vec::from_iter(payloads.map(|(at, json)| Message::new(at, &["t", &json])));
    series_of(
        &SeriesKey::field(SourceId::default(), field.clone()),
        &messages,
        7,
    )
}

/// The series of payloads that arrive one second apart.
fn series(field: &Field, payloads: &[String]) -> Arc<Series> {
    let arrivals = (0..).map(|n| ARRIVAL + f64::from(n));
    series_at(field, arrivals.zip(payloads.iter().cloned()))
}

/// What is drawn, as `time=value`, with `|` where the line breaks.
fn drawn(series: &Series) -> String {
    let (_, line) = series.lines().next().unwrap();
    let outline = line.outline(0.0..=2000.0, 2_000_000, line.pace().gap());
    let point = |&[time, value]: &[f64; 2]| {
        if value.is_nan() {
            "|".to_owned()
        } else {
            format!("{time}={value}")
        }
    };
    outline.iter().map(point).collect::<Vec<_>>().join(" ")
}

fn stamped(aligned: bool, samples: &[(i32, i32)]) -> String {
    let mut field: Field = "t:/v".parse().unwrap();
    field.timing.stamp = "/t".parse().ok();
    field.timing.aligned = aligned;
    let payloads = samples
        .iter()
        .map(|(t, v)| format!(r#"{{"t":{t},"v":{v}}}"#));
    drawn(&series(&field, &payloads.collect::<Vec<_>>()))
}

fn values_of(field: &Field, values: &[&str]) -> Arc<Series> {
    let payloads: Vec<String> = values.iter().map(|v| format!(r#"{{"v":{v}}}"#)).collect();
    series(field, &payloads)
}

#[test]
fn a_line_breaks_where_this_computers_clock_is_set() {
    let arrivals = [100.0, 101.0, 100.5, 101.5, 40.0, 41.0].into_iter();
    let series = series_at(
        &"t:".parse().unwrap(),
        arrivals.zip((0..).map(|n| n.to_string())),
    );
    assert_eq!(
        drawn(&series).trim_matches(['|', ' ']),
        "100=0 100.5=2 101=1 101.5=3 | 40=4 41=5"
    );
}

#[test]
fn states_past_the_limit_are_counted() {
    let values = Vec::from_iter((0..100_000 + 3).map(|n| ["\"on\"", "\"off\""][n % 2]));
    let series = values_of(&"t:/v".parse().unwrap(), &values);
    assert_eq!(series.lines().next().unwrap().1.states().dropped(), 3);
}

#[test]
fn a_late_sample_takes_its_place() {
    let samples = [(10, 0), (12, 2), (11, 1), (13, 3)];
    assert_eq!(stamped(false, &samples), "10=0 11=1 12=2 13=3");
    assert_eq!(stamped(true, &samples), "999=0 1000=1 1001=2 1002=3");
}

#[test]
fn lines_go_on_after_a_restart_with_nothing_drawn_across_it() {
    let samples = [(509, 1), (510, 2), (0, 5), (1, 8)];
    assert_eq!(stamped(false, &samples), "509=1 510=2 | 0=5 1=8");
    assert_eq!(stamped(true, &samples), "1000=1 1001=2 | 1002=5 1003=8");
}

/// Batches of 0.1 s at 100 Hz. Each value is its sample's true time, and `delay` is of a batch.
fn device(has_stamps: bool, seconds: u32, speed: f64, delay: impl Fn(u32) -> Option<f64>) -> Line {
    let mut field: Field = "t:/*/1".parse().unwrap();
    if has_stamps {
        field.timing.stamp = "/*/0".parse().ok();
        field.timing.aligned = true;
    } else {
        field.timing.rate = Some(100.0)
    }
    let payload = |batch: u32| {
        let own = |n: u32| f64::from(batch * 10 + n) / 100.0;
        let rows = Vec::from_iter((0..10).map(|n| [77.0 + own(n), ARRIVAL + own(n) / speed]));
        Some((
            ARRIVAL + own(9) / speed + delay(batch)?,
            format!("{rows:?}"),
        ))
    };
    let series = series_at(&field, (0..seconds * 10).filter_map(payload));
    series.line("").unwrap().clone()
}

fn worst_error(line: &Line) -> f64 {
    line.points(ALL_TIME)
        .map(|it| (it.time - it.value).abs())
        .fold(0.0, f64::max)
}

fn gaps(line: &Line) -> usize {
    let outline = line.outline(0.0..=2000.0, 2_000_000, line.pace().gap());
    outline.iter().filter(|[_, value]| value.is_nan()).count()
}

#[test]
fn the_least_delay_counts_and_earlier_points_move_with_it() {
    for (has_stamps, late) in [(true, 1.5), (false, 1.5), (true, 20.0)] {
        let line = device(has_stamps, 30, 1.0, |batch| {
            Some((late - f64::from(batch) / 10.0).max(0.0))
        });
        assert!(
            worst_error(&line) < 1e-5 && gaps(&line) == 0,
            "{}",
            worst_error(&line)
        );
    }
}

#[test]
fn a_stall_of_the_network_moves_nothing_for_good() {
    for has_stamps in [true, false] {
        let stall = |batch: u32| {
            Some(if (900..950).contains(&batch) {
                f64::from(950 - batch) / 10.0
            } else {
                0.0
            })
        };
        let line = device(has_stamps, 120, 1.0, stall);
        assert!(
            worst_error(&line) < 1e-5 && gaps(&line) == 0,
            "{}",
            worst_error(&line)
        );
    }
}

#[test]
fn a_lost_batch_is_a_gap_and_what_follows_keeps_its_time() {
    for has_stamps in [true, false] {
        let line = device(has_stamps, 10, 1.0, |batch| (batch != 70).then_some(0.0));
        assert!(
            worst_error(&line) < 1e-5 && gaps(&line) == 1,
            "{} {}",
            worst_error(&line),
            gaps(&line)
        );
    }
}

#[test]
fn a_clock_that_drifts_is_followed_with_no_break() {
    for speed in [0.9997, 1.0003] {
        let line = device(true, 900, speed, |batch| Some(f64::from(batch % 7) / 500.0));
        assert!(
            worst_error(&line) < 0.04 && gaps(&line) == 0,
            "{}",
            worst_error(&line)
        );
    }
}

#[test]
fn one_wild_stamp_stands_alone() {
    let samples = [(1, 1), (2, 2), (3, 3), (1900, 9), (5, 5), (6, 6)];
    assert_eq!(stamped(false, &samples), "1=1 2=2 3=3 | 1900=9 | 5=5 6=6");
}

#[test]
fn a_clock_that_wraps_inside_a_batch_breaks_the_line_there() {
    let mut field: Field = "t:/v/*/1".parse().unwrap();
    field.timing.stamp = "/v/*/0".parse().ok();
    let series = values_of(&field, &["[[98,1],[99,2],[0,3],[1,4]]"]);
    assert_eq!(drawn(&series), "98=1 99=2 | 0=3 1=4");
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
    assert_eq!(drawn(&series), "1000=1 | 1005=2.5 |");
    let states = series
        .lines()
        .next()
        .unwrap()
        .1
        .states()
        .changes(0.0..=2000.0, 0.0);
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
    let batches = ["[1,2]", "[3]", "[4,5,6]"];
    field.timing.rate = Some(2.0);
    assert_eq!(
        drawn(&values_of(&field, &batches)),
        "999.5=1 1000=2 1000.5=3 1001=4 1001.5=5 1002=6"
    );
    field.timing.rate = Some(8.0);
    assert_eq!(
        drawn(&values_of(&field, &["[1,2]", "[3,4]"])),
        "999.875=1 1000=2 | 1000.875=3 1001=4"
    );
    field.timing.rate = None;
    assert_eq!(
        drawn(&values_of(&field, &["[1]", "[2,3]"])),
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
    let series = series(&field, &payloads);
    assert_eq!(
        (series.lines().len(), series.notes.crowded_out),
        (MAX_SENDERS, 8)
    );
}

#[test]
fn a_newer_forecast_replaces_the_older_where_they_overlap() {
    let mut field: Field = "t:/v/*/1".parse().unwrap();
    field.timing.stamp = "/v/*/0".parse().ok();
    field.timing.replaces = true;
    let series = values_of(
        &field,
        &["[[100,1],[200,1],[300,1]]", "[[200,2],[300,2],[400,2]]"],
    );
    assert_eq!(drawn(&series), "100=1 200=2 300=2 400=2");
}
