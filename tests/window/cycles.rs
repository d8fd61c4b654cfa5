//! The trigger, the table of cycles, the delay and the difference.

use std::path::{Path, PathBuf};

use eframe::egui::{Event, Key, PointerButton};

use crate::support::{press, publish};
use crate::user::{User, watching};

const FORCE: &str = "press:/d/*/force";

/// A recording of strokes of 100, but for one of 110.
fn record(folder: &Path, name: &str, seconds: u32, odd: u32) -> PathBuf {
    let path = folder.join(name);
    let height = |second| if second == odd { 110.0 } else { 100.0 };
    press::record(&path, 0..seconds, height);
    path
}

fn open(path: &Path) -> User {
    User::start(&[path.to_str().unwrap()], path.parent())
}

/// A window that plots the force and its echo.
fn plotting(path: &Path) -> User {
    let mut user = open(path);
    user.double_clicks("Topic press")
        .sees("Time plot of press:")
        .sees_no("is no value")
        .sees_no("Indexing");
    user
}

pub fn add(user: &mut User, line: &str, view: &str) {
    user.clicks(&format!("Change {line}"))
        .clicks(&format!("Add a plot: {view}"))
        .presses(Key::Escape)
        .does([Event::PointerGone]);
}

#[test]
fn the_odd_cycle_in_a_thousand_is_sorted_to_and_gone_to() {
    let folder = tempfile::tempdir().unwrap();
    let path = record(folder.path(), "a.bag", 1001, 737);
    let mut user = plotting(&path);
    add(&mut user, FORCE, "Cycles");
    user.sees("1,000 cycles. No. 738 stands out")
        .sees("Cycle no. 1,000")
        .clicks("Sort by Oddness")
        .clicks("Cycle no. 738");
    add(&mut user, FORCE, "Trigger");
    user.sees(":57.580, 1.02 s · over 100 earlier cycles");

    user.clicks("Copy the table of cycles");
    let rows = Vec::from_iter(user.clipboard.lines());
    assert!(rows.len() == 1001 && rows[1].starts_with("738\t1750000737.58"));
    drop(user);
    open(&path).sees("Cycle no. 738").sees("Rises past 50");
}

#[test]
fn a_trigger_is_dragged_and_typed_and_the_table_follows_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = plotting(&record(folder.path(), "a.bag", 30, 7));
    add(&mut user, FORCE, "Cycles");
    add(&mut user, FORCE, "Trigger");
    let frame = user.sees("29 cycles").place_of("Cycle at");
    let to = frame.lerp_inside([0.5, 0.1]);
    user.drags_with(PointerButton::Primary, frame.center(), to)
        .sees("No whole cycle yet");
    user.clicks(&format!("Options of the plot of {FORCE}"))
        .enters("Trigger level", "20")
        .clicks("Falling")
        .sees(&format!("Each begins where {FORCE} falls past 20."))
        .enters("Holdoff", "1.5")
        .sees("14 cycles");
}

#[test]
fn each_view_is_in_a_report_with_its_finding() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = plotting(&record(folder.path(), "a.bag", 30, 7));
    for view in ["Cycles", "Trigger", "Delay", "Difference"] {
        add(&mut user, FORCE, view);
    }
    user.sees("29 cycles")
        .sees("earlier cycles")
        .sees("Delay 130 ms")
        .sees("Largest ");
    let path = folder.path().join("report.svg");
    user.clicks("Layout")
        .clicks_first("Save a picture")
        .clicks("SVG");
    user.clicks("Save the picture")
        .chooses(&path)
        .sees("report.svg.");
    let svg = std::fs::read_to_string(path).unwrap();
    for finding in [
        "No. 8 stands out",
        "earlier cycles",
        "Delay 130 ms",
        "Largest ",
    ] {
        assert!(svg.contains(finding), "{finding}");
    }
    assert!(!svg.contains("Go to the oddest"));
}

#[test]
fn live_cycles_stay_still_under_the_pointer_and_in_a_freeze() {
    let (_site, mut user, publisher) = watching([r#"{"v":0}"#]);
    // Each waits for the one before, so that it has an arrival of its own.
    let send = |user: &mut User, numbers: std::ops::RangeInclusive<u32>| {
        for number in numbers {
            let value = if number % 2 == 0 { 8 } else { 0 };
            publish(&publisher, "t", &format!(r#"{{"v":{value}}}"#));
            user.sees(&format!("No. {number} ·"));
        }
    };
    send(&mut user, 2..=12);
    user.clicks("Plot /v: 8");
    add(&mut user, "t:/v", "Trigger");
    add(&mut user, "t:/v", "Cycles");
    user.sees("5 cycles").clicks("Cycle no. 3");
    user.sees("over 2 earlier cycles");
    send(&mut user, 13..=20);
    user.sees("5 cycles, and more when the pointer leaves")
        .does([Event::PointerGone])
        .sees("9 cycles")
        .sees("over 2 earlier cycles");
}

#[test]
fn two_lines_give_their_delay_either_way() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = plotting(&record(folder.path(), "a.bag", 10, 4));
    add(&mut user, FORCE, "Delay");
    user.sees("Delay 130 ms (correlation 1.00")
        .sees(&format!("press:/d/*/echo after {FORCE}"));
    user.clicks(&format!("Options of the plot of {FORCE}"))
        .clicks("Reference press:/d/*/echo")
        .sees("Delay -130 ms");
}

#[test]
fn two_overlaid_runs_are_aligned_by_their_delay_and_give_their_difference() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("b.bag");
    let height = |second: u32| [0.0, 0.0, 30.0, 100.0, 0.0, 60.0][second.min(6) as usize % 6];
    let first = folder.path().join("a.bag");
    press::record(&first, 0..20, height);
    let late = |second: u32| height(second.saturating_sub(3)) + f64::from(second == 15) * 5.0;
    press::record(&other, 0..20, late);
    let mut user = plotting(&first);
    user.drops(&other).clicks("Overlay");
    let overlaid = format!("{FORCE} (b.bag)");
    add(&mut user, &overlaid, "Difference");
    user.sees("Largest -99.8");
    add(&mut user, &overlaid, "Delay");
    user.sees("Delay 3 s")
        .clicks("Align the runs by this delay")
        .sees("Delay 0 ")
        .sees("Largest 4.99");
}

#[test]
fn the_demo_has_a_bad_stroke_to_find() {
    let mut user = User::start(&["--demo"], None);
    user.clicks("Dashboard Press")
        .does([Event::PointerGone])
        .sees("earlier cycle")
        .sees("stands out: ")
        .clicks("Go to the oddest")
        .sees("Follow");
}
