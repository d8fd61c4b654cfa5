//! Naming fields, and formulas over them.

use std::time::{Duration, Instant};

use eframe::egui::{Event, Key};

use crate::plots::ramp;
use crate::support::programs::{INSPECT, run};
use crate::support::{Site, publish, until, write_bag};
use crate::user::{User, watching};

fn own_file(site: &Site) -> std::path::PathBuf {
    mads_core::settings::DraftStore::new(site.folder.path(), &site.path())
        .folder()
        .join("signals.toml")
}

#[test]
fn a_name_a_unit_and_a_colour_outlast_a_restart_and_reach_the_commands() {
    let (site, mut user, _publisher) = watching([r#"{"v":3}"#]);
    user.clicks("Plot /v: 3")
        .clicks("Change t:/v")
        .enters("Name of the line", "force")
        .enters("Scale", "2")
        .enters("Unit", "N");
    user.enters("Colour", "#123456").sees("force is 6 N");
    drop(user);
    assert!(
        std::fs::read_to_string(own_file(&site))
            .unwrap()
            .contains("#123456")
    );

    let mut user = User::hosting(&site);
    publish(&site.publisher(""), "t", r#"{"v":4}"#);
    user.sees("force is 8 N");
    let bag = site.folder.path().join("a.bag");
    write_bag(&bag, [(1.0, "t", r#"{"v":5}"#.to_owned())]);
    let (_, table, _) = run(
        INSPECT,
        &[
            "export",
            bag.to_str().unwrap(),
            "--signals",
            own_file(&site).to_str().unwrap(),
            "--field",
            "force",
        ],
    );
    assert!(table.contains("\nforce,1,10"), "{table}");
}

#[test]
fn a_formula_is_completed_previewed_and_filled_in_with_nothing_named_first() {
    let (_site, mut user, _publisher) = watching([r#"{"east":3,"north":4}"#]);
    user.clicks("Plot /east: 3")
        .clicks("Plot /north: 4")
        .clicks("Add a formula");
    user.types("Formula", "sqrt(norht^2)")
        .sees("There is no signal \"norht\", but there is \"north\"");
    user.types("Formula", "sqrt(east^2 + no")
        .presses(Key::Tab)
        .does([Event::Text("^2)".into())]);
    user.sees("Preview: 5")
        .types("Name of the signal", "speed")
        .clicks("Plot it")
        .sees("speed is 5");

    user.goes_to("Signals")
        .clicks("Edit the signal east")
        .types("Name of the signal", "x")
        .clicks("Apply");
    user.sees("= sqrt(x^2 + north^2)")
        .sees("x is 3")
        .sees("speed is 5");
    user.clicks("Remove the signal x")
        .clicks("Remove it")
        .sees("x stays, because it is used by speed");
    user.clicks("Remove the signal speed")
        .clicks("Remove it")
        .sees_no("speed is 5");
}

#[test]
fn one_click_derives_from_a_line_with_the_right_unit() {
    let (_site, mut user, _publisher) = ramp();
    user.clicks("Change t:/v")
        .enters("Scale", "3")
        .enters("Unit", "N")
        .clicks("Derivative")
        .sees("t_v_rate is 3 N/s");
}

#[test]
fn the_magnitude_is_of_all_the_lines_of_a_plot() {
    let (_site, mut user, _publisher) = watching([r#"{"f":{"x":2,"y":3,"z":6}}"#]);
    let frame = user
        .double_clicks("Topic t")
        .sees("t:/f/z is 6")
        .place_of("Time plot");
    user.right_clicks_at(frame.center())
        .clicks("Magnitude")
        .sees("magnitude is 7");
}

#[test]
fn another_file_is_used_followed_and_left_alone_while_it_has_an_error() {
    let (site, mut user, _publisher) = watching([r#"{"v":3}"#]);
    let path = site.folder.path().join("lab.toml");
    let write = |formula: &str| {
        std::fs::write(
            &path,
            format!("# Ours.\n[signals]\nv = 't:/v'\nw = {{ formula = '{formula}' }}\n"),
        )
        .unwrap()
    };
    write("v * 2");
    user.goes_to("Signals")
        .clicks("The file of the signals")
        .clicks("Use another file…")
        .chooses(&path);
    user.clicks("Plot the signal w").sees("w is 6");
    write("v *");
    user.sees("The signals and alarms stay as they were")
        .sees("w is 6");
    user.clicks("Add a formula")
        .enters("Formula", "v + 1")
        .sees("formula is 4")
        .sees("are not saved yet");
    write("v * 100");
    user.sees("w is 300").sees_no("are not saved yet");
    until("the edit", || {
        std::fs::read_to_string(&path)
            .is_ok_and(|it| it.starts_with("# Ours.") && it.contains("v + 1"))
    });
}

#[test]
fn a_layout_brings_its_signals_and_takes_no_name_that_is_in_use() {
    let (site, mut user, _publisher) = watching([r#"{"v":3,"u":50}"#]);
    let path = site.folder.path().join("theirs.json");
    let trace = r#"{"source":"s","topic":"t","pointer":"/u","name":"twice"}"#;
    std::fs::write(&path, format!(r#"{{"version":2,"plots":[{{"traces":[{trace}]}}],"signals":{{"x":{{"field":"t:/u"}},"twice":{{"formula":"2 * x"}}}}}}"#)).unwrap();
    user.clicks("Plot /v: 3")
        .clicks("Change t:/v")
        .enters("Name of the line", "x")
        .sees("x is 3")
        .presses(Key::Escape);
    user.drops(&path)
        .sees("twice is 100")
        .goes_to("Signals")
        .clicks("Plot the signal x")
        .sees("x is 3");
}

const TWO_SENDERS: [&str; 2] = [
    r#"{"agent_id":"left tank","hostname":"pc","oil":20}"#,
    r#"{"agent_id":"sump","hostname":"pc","oil":70}"#,
];

#[test]
fn a_name_for_one_senders_line_is_of_that_sender_alone() {
    let (site, mut user, publisher) = watching(TWO_SENDERS);
    user.clicks("Plot /oil: 70")
        .clicks("Change t:/oil [left tank pc]")
        .sees("Only left tank pc")
        .enters("Name of the line", "tank")
        .does([Event::PointerGone]);
    user.sees("tank is 20")
        .sees("t:/oil [sump pc] is 70")
        .sees_no("[left tank pc]");
    assert_eq!(user.text_of("Where 1"), "/agent_id = left tank");
    publish(&publisher, "t", &TWO_SENDERS[1].replace("70", "71"));
    user.sees("[sump pc] is 71").sees("tank is 20");
    until("the file", || {
        std::fs::read_to_string(own_file(&site))
            .is_ok_and(|it| it.contains(r#""/agent_id" = "left tank""#))
    });
    user.enters("Where 1", "/agent_id = sump")
        .does([Event::PointerGone])
        .sees("tank is 71");
}

#[test]
fn an_alarm_is_for_one_sender_or_for_all_and_does_not_hold_at_once() {
    let (_site, mut user, _publisher) = watching(TWO_SENDERS);
    user.clicks("Plot /oil: 70")
        .clicks("Options of the plot of t:/oil [left tank pc]")
        .enters("Thresholds", "50")
        .presses(Key::Escape)
        .presses(Key::Escape);
    user.clicks("Change t:/oil [sump pc]")
        .clicks("Below 50")
        .sees("now watches for: oil_sump_pc < 50");
    // One sender is on each side of 50.
    user.clicks("Change t:/oil [sump pc]")
        .clicks("All senders")
        .sees_no("Below 50")
        .sees_no("Above 50")
        .clicks("Above 100")
        .sees("now watches for: oil > 100");
}

#[test]
fn the_editor_of_a_signal_sets_where() {
    let (_site, mut user, _publisher) = watching([r#"{"ch":1,"v":5}"#, r#"{"ch":2,"v":6}"#]);
    user.clicks("Plot /v: 6")
        .clicks("Change t:/v")
        .enters("Name of the line", "x");
    user.presses(Key::Escape)
        .goes_to("Signals")
        .clicks("Edit the signal x");
    user.enters("Where 1", "/ch = 1")
        .clicks("Apply")
        .sees("x is 5");
}

#[test]
fn an_input_that_has_stopped_is_named_and_can_be_held() {
    let site = Site::new("");
    let file = own_file(&site);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    let batch = |key: &str| format!("{key} = {{ field = '{key}:/v/*', rate = 100 }}");
    let signals = format!(
        "[signals]\n{}\n{}\nsum = {{ formula = 'x + u' }}\n[alarms.high]\nwhen = 'sum > 9'",
        batch("x"),
        batch("u")
    );
    std::fs::write(&file, signals).unwrap();
    let mut user = User::hosting(&site);
    user.goes_to("Signals")
        .clicks("Plot the signal sum")
        .goes_to("Alarms")
        .sees("high is blind");
    // The sensors keep their own pace, however slow the frames are.
    let publisher = site.publisher("");
    let (choose_topics, chosen) = crossbeam_channel::unbounded::<&[&str]>();
    let sensors = std::thread::Builder::new()
        .name("sensors".to_owned())
        .spawn(move || {
            let mut topics: &[&str] = &["x", "u"];
            let mut due = Instant::now();
            loop {
                due += Duration::from_millis(20);
                match chosen.recv_deadline(due) {
                    Ok(others) => topics = others,
                    Err(error) if error.is_disconnected() => break,
                    Err(_) => {}
                }
                for topic in topics {
                    publish(&publisher, topic, r#"{"v":[1,1]}"#);
                }
            }
        });
    user.waits("both inputs", |user| {
        user.can_see("sum is 2") && user.can_see("high is quiet")
    });
    choose_topics.send(&["x"]).unwrap();
    user.waits("the silence of u", |user| {
        user.can_see("Its input u:/v/* has stopped coming") && user.can_see("Blind: u has stopped")
    });
    user.clicks("Hold the last value of u:/v/*");
    until("the file", || {
        std::fs::read_to_string(&file)
            .unwrap()
            .contains("hold = true")
    });
    user.waits("the held value", |user| {
        user.can_see("sum is 2") && !user.can_see("Its input")
    });
    drop(choose_topics);
    sensors.unwrap().join().unwrap();
}
