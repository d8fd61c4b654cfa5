//! What the plots show is true, also on a bad day.

use std::f64::consts::TAU;

use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};

use crate::plots::ramp;
use crate::support::{Site, publish, write_bag};
use crate::user::{User, watching, wheel};

pub const START: f64 = 1_750_000_000.0;

/// Ten seconds at 5 kHz, in batches of rows: a tone of 100 at 437.3 Hz, and 2500 at `spike`.
pub fn rig(path: &std::path::Path, start: f64, spike: usize, lost: Option<usize>) {
    let row = |n: usize| {
        let seconds = n as f64 / 5000.0;
        format!(
            "[{:.4},{:.3}]",
            start + seconds,
            if n == spike {
                2500.0
            } else {
                100.0 * (TAU * 437.3 * seconds).sin()
            }
        )
    };
    let batch = |k: usize| {
        (
            start + (k + 1) as f64 / 10.0,
            "rig",
            format!(
                r#"{{"d":[{}]}}"#,
                Vec::from_iter((500 * k..500 * (k + 1)).map(row)).join(",")
            ),
        )
    };
    write_bag(path, (0..100).filter(|k| Some(*k) != lost).map(batch));
}

/// A window that has opened such a recording, and plots it.
pub fn with_rig(spike: usize, lost: Option<usize>) -> (tempfile::TempDir, User) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    rig(&path, START, spike, lost);
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    user.double_clicks("Topic rig")
        .sees("Time plot of rig:/d/*/1")
        .sees_no("is no value")
        .sees_no("Indexing");
    (folder, user)
}

#[test]
fn the_pointer_on_the_tip_of_a_spike_reads_the_spike() {
    let (_folder, mut user) = with_rig(25_000, None);
    let frame = user.sees("to 2708").place_of("Time plot");
    user.does([Event::PointerMoved(
        frame.lerp_inside([0.5, 0.07]) + vec2(2.0, 0.0),
    )])
    .sees("rig:/d/*/1 is 2500");
    let frame = user.clicks("Cursors").place_of("Time plot");
    user.does([Event::PointerMoved(frame.lerp_inside([0.5, 0.07]))])
        .sees("At the pointer: 2500");
}

#[test]
fn a_spectrum_with_a_lost_batch_has_the_true_peak_under_the_pointer_and_in_its_export() {
    let (folder, mut user) = with_rig(usize::MAX, Some(50));
    user.clicks("Options of the plot of rig:/d/*/1")
        .clicks("Spectrum")
        .sees("Peak at 437.3 Hz, 100.0")
        .sees("1 gap left out");
    let table = folder.path().join("a.csv");
    user.clicks("dB")
        .sees("Peak at 437.3 Hz, 40.0 dB")
        .clicks("In view as CSV")
        .chooses(&table)
        .sees("Wrote");
    let text = std::fs::read_to_string(table).unwrap();
    let rows = text
        .lines()
        .skip(1)
        .map(|row| Vec::from_iter(row.split(',').skip(1).map(|it| it.parse::<f64>().unwrap())));
    let top = rows.max_by(|a, b| a[1].total_cmp(&b[1])).unwrap();
    assert!(
        !text.starts_with("series,time") && (top[0] - 437.3).abs() < 0.5 && top[1] > 84.0,
        "{top:?}"
    );

    let frame = user.place_of("Bins of");
    let near = frame.lerp_inside([437.3 / 2600.0, 0.5]) + vec2(5.0, 0.0);
    user.does([Event::PointerMoved(near)])
        .sees("At the pointer: 437.3 Hz, 40.0 dB");
    user.does([
        Event::PointerMoved(frame.right_center() - vec2(9.0, 0.0)),
        wheel(500.0, Modifiers::NONE),
    ])
    .sees_no("Peak at 437");
    user.clicks("Options of the plot of rig:/d/*/1")
        .clicks("Spectrogram")
        .sees("bright 39 dB");
}

#[test]
fn a_sender_that_has_stopped_is_stale_and_a_readout_stays_live_under_the_pointer() {
    let (_site, mut user, publisher) =
        watching([r#"{"agent_id":"a","v":1}"#, r#"{"agent_id":"b","v":2}"#]);
    user.clicks("Plot /v: 2")
        .right_clicks("Plot /v")
        .clicks("As a readout")
        .hovers("Time plot");
    user.waits("a to be stale", |user| {
        publish(&publisher, "t", r#"{"agent_id":"b","v":7}"#);
        user.can_see("Readout of t:/v [b]: 7") && user.can_see("s ago")
    });
    user.does([Event::PointerGone]).sees("t:/v [a] is 1, ");
}

#[test]
fn one_field_in_two_plots_is_exported_once_for_each_scale() {
    let (site, mut user, _publisher) = watching([r#"{"v":100}"#]);
    let table = site.folder.path().join("a.csv");
    user.clicks("Plot /v: 100")
        .right_clicks("Plot /v")
        .clicks("In a new plot")
        .right_clicks("Plot /v")
        .clicks("In a new plot");
    user.clicks("Change t:/v")
        .enters("Scale", "2")
        .enters("Unit", "N")
        .presses(Key::Escape);
    user.clicks("Layout")
        .clicks("Wide")
        .clicks("For Excel")
        .clicks("In view as CSV")
        .chooses(&table)
        .sees("Wrote 1 row");
    let text = std::fs::read_to_string(table).unwrap();
    assert!(
        text.starts_with("\u{feff}time,t:/v,t:/v × 2 [N]\n") && text.ends_with(",100,200\n"),
        "{text}"
    );
}

#[test]
fn a_speed_that_began_at_zero_is_no_longer_drawn_as_steps() {
    let (_site, mut user, publisher) = watching([r#"{"v":0}"#]);
    let is_stepped = |user: &User| {
        use egui_kittest::kittest::{NodeT as _, Queryable as _};
        user.window
            .query_by_label("As steps")
            .map(|it| it.accesskit_node().toggled() == Some(true.into()))
    };
    user.clicks("Plot /v: 0")
        .clicks("Change t:/v")
        .waits("steps", |user| is_stepped(user) == Some(true));
    publish(&publisher, "t", r#"{"v":1200}"#);
    user.waits("a line", |user| is_stepped(user) == Some(false));
}

#[test]
fn a_plot_is_resized_removed_from_its_menu_and_brought_back() {
    let (_site, mut user, _publisher) = watching([r#"{"a":1,"b":2}"#]);
    let gap = user
        .clicks("Plot /a: 1")
        .clicks("Plot /b: 2")
        .place_of("Resize the plots")
        .center();
    user.drags_with(PointerButton::Primary, gap, gap + vec2(0.0, 100.0));
    let heights = ["a", "b"].map(|name| user.place_of(&format!("Time plot of t:/{name}")).height());
    assert!((heights[0] - heights[1] - 200.0).abs() < 3.0, "{heights:?}");
    let frame = user.place_of("Time plot of t:/b");
    user.right_clicks_at(frame.center())
        .clicks("Remove this plot")
        .sees_no("Time plot of t:/b");
    user.presses_with(Modifiers::COMMAND, Key::Z)
        .sees("t:/b is 2");
    user.clicks("Redo in the plots")
        .sees_no("Time plot of t:/b");
}

#[test]
fn a_cursor_snaps_to_an_edge_and_comes_back_from_outside_the_view() {
    let (_site, mut user, _publisher) = ramp();
    let frame = user
        .clicks("Cursors")
        .clicks("Cursors snap to")
        .clicks("Edges")
        .place_of("Time plot");
    user.drags_with(
        PointerButton::Primary,
        frame.lerp_inside([1.0 / 3.0, 0.5]),
        frame.lerp_inside([0.1, 0.5]),
    )
    .sees("A of t:/v is 5");
    user.clicks("Cursors snap to")
        .clicks("Samples")
        .clicks("Time span")
        .clicks("2 s");
    let frame = user.place_of("Time plot");
    user.drags_with(
        PointerButton::Primary,
        frame.left_center() + vec2(3.0, 0.0),
        frame.center(),
    )
    .sees("A of t:/v is 9");
}

#[test]
fn a_camera_tile_stays_with_another_topic_and_with_a_freeze() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    let send = |side: usize| {
        let about = format!(r#"{{"width":{side},"height":{side}}}"#);
        publisher
            .send_multipart([b"cam", about.as_bytes(), &vec![90; side * side]], 0)
            .unwrap();
    };
    send(4);
    publish(&publisher, "t", r#"{"v":1}"#);
    user.goes_to("Plots")
        .clicks("Topic cam")
        .clicks("Show beside the plots")
        .clicks("Topic t")
        .sees("Camera picture of 4 by 4")
        .clicks("Freeze");
    send(8);
    user.clicks("Topic cam")
        .sees("A picture of 8 by 8")
        .sees("Camera picture of 4 by 4");
    user.clicks("Follow").sees("Camera picture of 8 by 8");
}

#[test]
fn a_report_has_its_title_as_text_and_no_controls() {
    let (site, mut user, _publisher) = ramp();
    let path = site.folder.path().join("report.svg");
    user.clicks("Options of the plot of t:/v")
        .types("Label of the axis", "Force")
        .presses(Key::Escape)
        .presses(Key::Escape);
    user.clicks("Layout")
        .clicks("Save a picture of the plots")
        .types("Title of the picture", "Cut <3> & more");
    user.clicks("SVG")
        .clicks("Save the picture")
        .chooses(&path)
        .sees("report.svg.");
    let svg = std::fs::read_to_string(path).unwrap();
    for part in [
        ">Cut &lt;3&gt; &amp; more<",
        ">Force<",
        ">t:/v<",
        "width=\"1600\"",
        "<polyline",
    ] {
        assert!(svg.contains(part), "{part}");
    }
    assert!(!svg.contains("Statistics"));
}

/// A window that has opened a recording of these payloads on the topic `t`, by their seconds.
pub fn with_recording(payloads: impl Iterator<Item = (f64, String)>) -> (tempfile::TempDir, User) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    write_bag(&path, payloads.map(|(at, json)| (START + at, "t", json)));
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    user.clicks("Topic t");
    (folder, user)
}

#[test]
fn statistics_across_an_outage_are_marked() {
    let kept = (0..=90).filter(|n| !(20..50).contains(n));
    let (_folder, mut user) =
        with_recording(kept.map(|n| (f64::from(n) / 10.0, r#"{"v":4}"#.into())));
    user.clicks("Plot /v: 4")
        .clicks("Statistics")
        .sees("Mean of t:/v is ≈4");
    user.clicks("Time span")
        .clicks("2 s")
        .sees("Mean of t:/v is 4");
}

#[test]
fn a_rare_state_stays_in_view_among_others_that_take_turns() {
    let state = |n: u32| match n {
        1001 | 2500 => "fault",
        _ if n.is_multiple_of(2) => "cut",
        _ => "idle",
    };
    let payloads = (0..=5000).map(|n| (f64::from(n) / 500.0, format!(r#"{{"s":"{}"}}"#, state(n))));
    let (_folder, mut user) = with_recording(payloads);
    let frame = user
        .clicks("Plot /s: \"cut\"")
        .sees("States of t:/s: cut, idle by turns, briefly fault")
        .place_of("Time plot");
    user.does([Event::PointerMoved(frame.center() + vec2(2.0, 0.0))])
        .sees("t:/s is fault");
}

#[test]
fn cursors_on_edges_measure_a_pulse_between_its_samples_beside_a_spike() {
    // The ramps take 0.3 s, and pass their middles at 3.03 s and 6.08 s.
    let value = |t: f64| (0.5 + (t - 3.03).min(6.08 - t) / 0.3).clamp(0.0, 1.0) * 10.0;
    let payload = |n: u32| {
        let t = f64::from(n) / 10.0;
        (
            t,
            format!(
                r#"{{"v":{}}}"#,
                if n == 85 { 900.0 } else { value(t) + 2.0 }
            ),
        )
    };
    let (_folder, mut user) = with_recording((0..=100).map(payload));
    user.clicks("Plot /v: 2")
        .sees("t:/v is 2")
        .clicks("Cursors");
    let frame = user
        .clicks("Cursors snap to")
        .clicks("Edges")
        .place_of("Time plot");
    for (from, to) in [(1.0 / 3.0, 0.25), (2.0 / 3.0, 0.58)] {
        let [from, to] = [from, to].map(|x| frame.lerp_inside([x, 0.5]));
        user.drags_with(PointerButton::Primary, from, to);
    }
    user.sees("Δt 3.0500 s");
}

#[test]
fn a_readout_says_when_it_is_frozen_and_why_it_has_no_value() {
    let (_site, mut user, publisher) = watching([r#"{"v":5}"#]);
    user.right_clicks("Plot /v")
        .clicks("As a readout")
        .sees("Readout of t:/v: 5");
    user.clicks("Freeze")
        .sees("Frozen at")
        .clicks("Follow")
        .sees_no("Frozen at");
    publish(&publisher, "t", r#"{"v":null}"#);
    user.sees("t:/v is null").sees("has been silent for");
    user.clicks("Change t:/v").enters("Pointer", "/w");
    user.waits("the cause", |user| {
        publish(&publisher, "t", r#"{"v":1}"#);
        user.can_see("no message has t:/w")
    });
}

#[test]
fn a_search_shows_the_message_that_it_found_until_the_plots_follow_again() {
    let value = |n: u32| if n == 7 { 99 } else { n };
    // A board's clock says little about when these arrived.
    let payloads = (1..=30).map(|n| format!(r#"{{"millis":{},"v":{}}}"#, 5000 + n, value(n)));
    let (_site, mut user, _publisher) = watching(payloads);
    user.clicks("Plot /v: 30")
        .clicks("Change t:/v")
        .clicks("Maximum");
    user.sees("No. 7 ").sees("Plot /v: 99");
    user.clicks("Follow").sees("No. 30 ");
}

#[test]
fn a_search_in_a_recording_shows_the_batch_that_has_the_sample() {
    let (_folder, mut user) = with_rig(31_234, None);
    user.clicks("Change rig:/d/*/1")
        .clicks("Maximum")
        .sees("No. 63 ");
}

#[test]
fn a_first_click_goes_by_the_stamps_of_messages_that_arrive_together() {
    let payload = |n: u32| {
        let date = 1_700_000_000_000 + u64::from(n) * 1000;
        (
            9.0,
            format!(r#"{{"timestamp":{{"$date":{date}}},"v":{}}}"#, 3 * n),
        )
    };
    let early = (0.0, r#"{"other":1}"#.to_owned());
    let (_folder, mut user) = with_recording([early].into_iter().chain((0..5).map(payload)));
    user.clicks("Plot /v: 12")
        .clicks("Change t:/v")
        .clicks("Derivative");
    user.sees("t_v_rate is 3");
}
