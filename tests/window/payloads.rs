//! Payloads as agents really send them, and those that have broken other plotters.

use eframe::egui::{Event, Key};

use crate::support::publish;
use crate::user::watching;

#[test]
fn nan_and_infinity_leave_gaps_and_spare_the_range() {
    let odd = r#"{"a":NaN,"b":-Infinity,"c":3,"s":"NaN"}"#;
    let (_site, mut user, _publisher) =
        watching([r#"{"a":1,"b":1,"c":1}"#, r#"{"a":2,"b":2,"c":2}"#, odd]);
    user.clicks("Plot /a: NaN")
        .clicks("Plot /b: -inf")
        .clicks("Plot /c: 3")
        .clicks("Plot /s: \"NaN\"");
    user.sees("t:/a is no value")
        .sees("t:/c is 3")
        .sees("t:/s is NaN");
    user.sees("Time plot of t:/b over 10 s, from 0.92000 to 2.0800");
}

#[test]
fn long_integers_are_shown_copied_and_exported_as_sent() {
    let (site, mut user, publisher) =
        watching([r#"{"u":18446744073709551615,"i":-9007199254740993}"#]);
    user.clicks("Plot /u: 18446744073709551615")
        .right_clicks("Plot /i: -9007199254740993");
    assert_eq!(user.clicks("Copy the value").clipboard, "-9007199254740993");
    let packed = b"\x81\xa1u\xcf\xff\xff\xff\xff\xff\xff\xff\xfe";
    publisher
        .send_multipart([&b"t"[..], b"MADS\x01\x01\0\0\0\0\0\0", packed], 0)
        .unwrap();
    let table = site.folder.path().join("a.csv");
    user.sees("18446744073709551614")
        .clicks("Layout")
        .clicks("All held as CSV")
        .chooses(&table)
        .sees("Wrote 2 rows");
    let text = std::fs::read_to_string(table).unwrap();
    let values = text.lines().map(|line| line.rsplit(',').next().unwrap());
    assert_eq!(
        Vec::from_iter(values),
        ["value", "18446744073709551615", "18446744073709551614"]
    );
}

#[test]
fn msgpack_with_odd_keys_bytes_and_a_timestamp_is_shown_and_plots() {
    let (_site, mut user, publisher) = watching(["{}"]);
    let packed = b"\x84\x01\x0a\xc3\x14\xa1t\xd6\xff\x65\x53\xf1\x00\xa1b\xc4\x02\x00\xff";
    publisher
        .send_multipart([&b"t"[..], b"MADS\x01\x01\0\0\0\0\0\0", packed], 0)
        .unwrap();
    user.sees("2023-11-14T22:13:20Z")
        .sees("bytes 00 ff")
        .double_clicks("Topic t");
    user.sees("t:/1 is 10").sees("t:/true is 20");
}

#[test]
fn a_long_array_is_folded_and_plots_as_one_batch() {
    let (_site, mut user, _publisher) = watching([format!(
        r#"{{"w":{:?},"end":7}}"#,
        Vec::from_iter(0..100_000)
    )]);
    user.clicks("Plot /end: 7")
        .sees("t:/end is 7")
        .sees("Unfold /w");
    user.clicks("Plot /w: 100,000 items")
        .sees("t:/w/* is 99999");
    user.clicks("Text").sees("This is the first 256 KiB");
}

#[test]
fn a_late_sample_is_read_at_its_own_time_and_a_guessed_unit_can_be_changed() {
    let payload =
        |(t, v): (i64, i32)| format!(r#"{{"ts":{},"v":{v}}}"#, 1_750_000_000_000 + 1000 * t);
    let (_site, mut user, _publisher) = watching([(10, 0), (12, 2), (11, 1), (13, 3)].map(payload));
    user.clicks("Plot /v: 3")
        .clicks("Change t:/v")
        .clicks("/ts")
        .sees("By size: ms")
        .presses(Key::Escape);
    let frame = user.place_of("Time plot");
    user.does([Event::PointerMoved(frame.lerp_inside([0.8, 0.5]))])
        .sees("t:/v is 1");
    user.clicks("Change t:/v").clicks("us").presses(Key::Escape);
    user.does([Event::PointerMoved(frame.lerp_inside([0.8, 0.5]))])
        .sees("t:/v is 0");
}

#[test]
fn batches_unroll_by_themselves_with_their_spike() {
    let shapes = [
        (r#"{"d":[[36930.1,1],[36930.2,9],[36930.3,2]]}"#, "t:/d/*/1"),
        (
            r#"{"d":[{"t":5.0,"f":1},{"t":5.1,"f":9},{"t":5.2,"f":2}]}"#,
            "t:/d/*/f",
        ),
        (
            r#"{"t_us":[800,900,1000],"analog":{"15":[1,9,2]}}"#,
            "t:/analog/15/*",
        ),
    ];
    for (json, name) in shapes {
        let (_site, mut user, _publisher) = watching([json]);
        user.double_clicks("Topic t")
            .sees(&format!("{name} is 2"))
            .sees("from 0.36000 to 9.6400");
    }
}

#[test]
fn a_matrix_is_a_heat_map_unless_the_user_says_that_it_is_rows() {
    let (_site, mut user, _publisher) =
        watching([r#"{"m":[[0.1,5],[0.2,7]],"y":{"shape":[2,3],"data":[1,2,3,4,5,6]}}"#]);
    user.clicks("Plot /m: 2 items")
        .sees("Heat map of 2 by 2 values");
    user.clicks("Plot /y: 2 fields")
        .sees("Heat map of 2 by 3 values");
    user.right_clicks("Plot /m: 2")
        .clicks("As rows that begin with their time")
        .sees("t:/m/*/1 is 7");
}

#[test]
fn a_wide_record_is_searched_and_never_plotted_whole() {
    let joints = Vec::from_iter((0..200).map(|n| format!(r#""J{n}":{{"crd":[{n},0,0]}}"#)));
    let (_site, mut user, _publisher) =
        watching([format!(r#"{{"joints":{{{}}}}}"#, joints.join(","))]);
    user.double_clicks("Topic t")
        .sees("more than 16 numbers")
        .sees("Nothing is plotted yet");
    user.types("Search fields", "crd/0 j177")
        .clicks("Plot /joints/J177/crd/0: 177")
        .sees("crd/0 is 177");
}

#[test]
fn senders_that_share_a_topic_get_a_line_each_and_states_their_label() {
    let (_site, mut user, publisher) = watching([r#"{"agent_id":"a","v":1,"mode":"run"}"#]);
    user.clicks("Plot /v: 1")
        .clicks("Plot /mode: \"run\"")
        .sees("t:/v is 1")
        .sees("t:/mode is run");
    publish(&publisher, "t", r#"{"agent_id":"b","v":"181.5"}"#);
    user.sees("t:/v [a] is 1").sees("t:/v [b] is 181.50");
}
