//! Whole recordings: searching, noting, cutting and overlaying them.

use eframe::egui::{Event, Key, Modifiers, PointerButton};

use crate::measuring::{START, rig, with_rig};
use crate::support::simulation::{epoch, ready, start, state, whole_epoch};
use crate::support::{read_bag, write_bag};
use crate::user::{User, watching};

#[test]
fn a_spike_is_found_noted_and_cut_out() {
    let (folder, mut user) = with_rig(31_234, None);
    let frame = user.sees("over 10 s").place_of("Time plot");
    user.right_clicks_at(frame.center())
        .clicks("Maximum")
        .sees("A of rig:/d/*/1 is 2500")
        .sees("over 400 ms");
    user.clicks("Add a note, at cursor A or now")
        .enters("Text of the note", "crash")
        .sees("Note on the plot: crash");

    let frame = user.place_of("Time plot");
    user.right_clicks_at(frame.lerp_inside([0.95, 0.5]))
        .clicks("Cursor B");
    let [part, mcap] = ["part.bag", "part.mcap"].map(|name| folder.path().join(name));
    user.clicks("Save the messages between the cursors as a recording")
        .chooses(&part)
        .sees("Wrote 3 messages");
    assert_eq!(read_bag(&part)[0].received_at(), START + 6.3);
    user.clicks("Layout")
        .clicks("Whole file as MCAP")
        .chooses(&mcap)
        .sees("Wrote 100 messages");
    assert!(std::fs::read(mcap).unwrap().starts_with(b"\x89MCAP0"));
    drop(user);

    let mut user = User::start(
        &[folder.path().join("a.bag").to_str().unwrap()],
        Some(folder.path()),
    );
    user.clicks("Time span")
        .clicks("Whole recording")
        .sees("Note on the plot: crash");
}

#[test]
fn a_condition_is_found_each_time_that_it_begins_to_hold() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    write_bag(
        &path,
        (0..)
            .zip([0, 7, 8, 0, 9, 0])
            .map(|(n, v)| (START + f64::from(n), "t", format!(r#"{{"load":{v}}}"#))),
    );
    let mut user = User::start(&[path.to_str().unwrap()], None);
    user.double_clicks("Topic t")
        .clicks("Change t:/load")
        .clicks("A condition…")
        .enters("Condition", "load > 5")
        .sees("A of load is 7")
        .sees("1 of 2 hits");
    let next = "Go to the next time that the condition holds";
    user.clicks(next)
        .sees("A of load is 9")
        .clicks(next)
        .sees("does not begin to hold again");
    user.clicks("2 hits")
        .clicks("Go to hit 1")
        .sees("A of load is 7");
}

#[test]
fn a_recording_opens_with_the_plots_of_its_network_and_is_laid_over_them() {
    let (site, mut user, _publisher) = watching([r#"{"v":1}"#]);
    let path = site.folder.path().join("old.bag");
    write_bag(
        &path,
        [5, 6].map(|v| (START + f64::from(v), "t", format!(r#"{{"v":{v}}}"#))),
    );
    user.clicks("Plot /v: 1")
        .clicks("Change t:/v")
        .enters("Name of the line", "speed")
        .presses(Key::Escape);
    user.does([Event::PointerGone])
        .drops(&path)
        .sees("These plots are of old.bag")
        .sees("speed is 6")
        .sees_no("speed is 1");
    user.clicks("Overlay")
        .does([Event::PointerGone])
        .sees("speed (old.bag) is 6")
        .sees("speed is 1");
    user.clicks("Align…")
        .clicks("Take old.bag off the plots")
        .sees_no("speed (old.bag)");
    drop(user);
    User::start(&[path.to_str().unwrap()], Some(site.folder.path())).sees("speed is 6");
}

#[test]
fn two_runs_are_aligned_by_their_starts_by_a_number_and_by_a_drag() {
    let (folder, mut user) = with_rig(10_000, None);
    let other = folder.path().join("b.bag");
    rig(&other, START + 86_400.0, 30_000, None);
    user.drops(&other)
        .clicks("Overlay")
        .clicks("Change rig:/d/*/1 (b.bag)")
        .clicks("Maximum")
        .sees("A 5.9");
    user.clicks("Align…")
        .enters("Time 0 of b.bag", "4")
        .presses(Key::Escape);
    user.clicks("Change rig:/d/*/1")
        .clicks("Maximum")
        .sees("A 1.9")
        .sees("A of rig:/d/*/1 (b.bag) is 2500")
        .sees("A of rig:/d/*/1 is 2500");

    let frame = user.place_of("Time plot");
    user.does([Event::ModifiersChanged(Modifiers::COMMAND)]);
    let press = |pos, pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::COMMAND,
    };
    let [from, to] = [0.2, 0.3].map(|share| frame.lerp_inside([share, 0.9]));
    user.does([
        Event::PointerMoved(from),
        press(from, true),
        Event::PointerMoved(to),
        press(to, false),
    ]);
    user.waits("one run to move", |user| {
        user.can_see("A of rig:/d/*/1 (b.bag) is 2500") != user.can_see("A of rig:/d/*/1 is 2500")
    });
}

#[test]
fn the_row_of_a_run_names_all_who_hold_it_up_however_narrow_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.bag");
    let slow = "dummy_component_with_a_name_that_is_long";
    let mut messages = vec![start("Base", "base", 6), state("running")];
    messages.extend(whole_epoch(1, 0));
    messages.extend([
        ready(slow, 1),
        epoch(2),
        ready("Load", 2),
        ready("Roof", 2),
        epoch(2),
    ]);
    let times = (0..).map(|second| START + f64::from(second));
    write_bag(
        &path,
        times
            .zip(messages)
            .map(|(at, (topic, json))| (at, topic, json)),
    );

    let mut user = User::start(&[path.to_str().unwrap()], None);
    user.window.set_size([1024.0, 700.0].into());
    user.goes_to("Agents").sees("Times slowest");
    let answer = user.place_of(&format!("by {slow}."));
    assert!(answer.height() > 25.0, "it wraps");
    assert!(answer.right() <= user.place_of("Close Base").left());
    user.clicks("Export the results…")
        .chooses(&folder.path().join("run.csv"))
        .sees("Wrote 2 rows");
}
