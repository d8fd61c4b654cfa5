//! Trials: their markers, their bags, and their list.

use eframe::egui::Key;
use mads_core::broker::StateFolder;
use mads_core::settings::DraftStore;
use mads_core::wire::Message;
use serde_json::Value;

use crate::support::{Site, publish, read_bag, receive, write_bag};
use crate::user::{User, watching, with_each_broker};

fn add_tile(user: &mut User) -> &mut User {
    user.goes_to("Plots").clicks("Layout").clicks("Trials")
}

fn next_marker(logger: &zmq::Socket) -> Value {
    serde_json::from_str(&receive(logger)).unwrap()
}

#[test]
fn start_and_stop_mark_numbered_trials_in_either_dialect() {
    with_each_broker("", |site, user| {
        let logger = site.subscriber("agent_event");
        logger.set_subscribe(b"metadata").unwrap();
        drop(site.publisher("metadata"));
        add_tile(user)
            .types("Trial's operator", "A \"B\"")
            .types("Number of the next trial", "7")
            .clicks("Start the trial")
            .sees("Trial 7 has been running")
            .clicks("Stop the trial")
            .sees("No trial is running");
        let start = next_marker(&logger);
        assert_eq!(start["event"], "marker in");
        assert_eq!(start["info"]["test#"], 7);
        assert_eq!(start["info"]["operator"], "A \"B\"");
        assert_eq!(next_marker(&logger)["event"], "marker out");

        user.clicks("Options of the plot of Trials")
            .clicks("metadata")
            .enters("Names of the details", "subject")
            .presses(Key::Escape)
            .enters("Trial's subject", "12")
            .clicks("Start the trial")
            .sees("Trial 8 has been running")
            .sees("subject: 12");
        assert_eq!(next_marker(&logger)["info"]["trial_number"], "8");
    });
}

#[test]
fn a_trial_is_saved_as_a_bag_and_the_list_outlasts_the_window() {
    let (site, mut user, publisher) = watching([r#"{"v":1}"#]);
    let folder = site.folder.path().join("trials");
    add_tile(user.clicks("Plot /v: 1"))
        .clicks("Save as bags")
        .chooses(&folder)
        .clicks("Start the trial")
        .sees("Trial 1 has been running");
    publish(&publisher, "t", r#"{"v":2}"#);
    user.sees("t:/v is 2");
    publish(&publisher, "agent_event", r#"{"event":"marker out"}"#);
    publish(&publisher, "t", r#"{"v":3}"#);
    user.sees("Recorded 3 messages");
    let bag = read_bag(&folder.join("trial-1.bag"));
    let topics = Vec::from_iter(bag.iter().map(|it| String::from_utf8_lossy(it.topic())));
    assert_eq!(topics, ["agent_event", "t", "agent_event"]);
    user.clicks("Save as bags")
        .clicks("Start the trial")
        .sees("Trial 2 has been running");
    drop(user);

    let mut user = User::hosting(&site);
    user.sees("Trial 2 has been running")
        .clicks("Stop the trial")
        .sees("No trial is running");
    assert_eq!(user.text_of("Number of the next trial"), "3");
    user.clicks("Save Trial 2 as a bag…")
        .chooses(&site.folder.path().join("second.bag"))
        .sees("It lacks what came while this window was not connected");
    user.clicks("Tick Trial 1")
        .clicks("Tick Trial 2")
        .clicks("Overlay the trials")
        .sees("t:/v (trial-1.bag) is")
        .clicks("Dashboard Main");
    user.clicks("Show Trial 1")
        .sees("These plots are of trial-1.bag")
        .sees("t:/v is 2");
    assert!(!user.can_see("Start the trial"));
}

#[test]
fn trials_that_others_mark_are_listed_and_overlaid_from_memory() {
    let (_site, mut user, publisher) = watching([r#"{"v":0}"#]);
    add_tile(user.clicks("Plot /v: 0"));
    for (topic, info, value) in [
        ("agent_event", r#"{"test#":4}"#, 40),
        ("metadata", r#"{"trial_number":"5"}"#, 50),
    ] {
        let marker = |kind| format!(r#"{{"event":"marker {kind}","info":{info}}}"#);
        publish(&publisher, topic, &marker("in"));
        user.sees("has been running");
        publish(&publisher, "t", &format!(r#"{{"v":{value}}}"#));
        user.sees(&format!("t:/v is {value}"));
        publish(&publisher, topic, &marker("out"));
        user.sees("No trial is running");
    }
    assert_eq!(user.text_of("Number of the next trial"), "6");
    user.clicks("Show Trial 4").sees("Δt");
    user.clicks("Tick Trial 4")
        .clicks("Tick Trial 5")
        .clicks("Overlay the trials")
        .sees_no("Δt")
        .sees("t:/v (trial-4.bag) is 40")
        .sees("t:/v (trial-5.bag) is 50")
        .clicks("Rename or close this dashboard")
        .clicks("Close")
        .sees_no("trial-4.bag")
        .sees("Tick Trial 4");
}

#[test]
fn a_recording_lists_its_trials_and_shows_one_between_the_cursors() {
    let site = Site::new("");
    let bag = site.folder.path().join("day.bag");
    let record = |second: u32| {
        let (topic, json) = match second {
            10 => (
                "metadata",
                r#"{"event":"marker in","info":{"trial_number":"3"}}"#.to_owned(),
            ),
            20 => ("metadata", r#"{"event":"marker out"}"#.to_owned()),
            _ => ("t", format!(r#"{{"v":{second}}}"#)),
        };
        (1.7e9 + f64::from(second), topic, json)
    };
    write_bag(&bag, (0..=40).map(record));
    let mut user = User::start(&[bag.to_str().unwrap()], None);
    user.clicks("Topic t").clicks("Plot /v: 40");
    add_tile(&mut user)
        .clicks("Statistics")
        .sees("·  10 s")
        .clicks("Show Trial 3")
        .sees("Min of t:/v is 11")
        .sees("Max of t:/v is 19");
    assert!(!user.can_see("Start the trial"));
}

#[test]
fn the_journal_has_the_trials_that_were_marked_while_the_window_was_closed() {
    let site = Site::new("journal_mib = 64\n");
    let start = mads_core::now() - 3600.0;
    let message = |second: u32| {
        let (topic, json) = match second % 20 {
            0 => (
                "agent_event",
                format!(r#"{{"event":"marker in","info":{{"test#":{second}}}}}"#),
            ),
            10 => ("agent_event", r#"{"event":"marker out"}"#.to_owned()),
            _ => ("t", format!(r#"{{"v":{second}}}"#)),
        };
        Message::new(start + f64::from(second), &[topic, &json])
    };
    let store = DraftStore::new(site.folder.path(), &site.path());
    let folder = StateFolder::of_file(&store, "broker")
        .path()
        .join("journal");
    mads_core::journal::import(&folder, (20..60).map(message)).unwrap();
    let mut user = User::hosting(&site);
    user.goes_to("Plots")
        .clicks("Topic t")
        .clicks("Plot /v: 59");
    add_tile(&mut user)
        .clicks("Statistics")
        .clicks("Show Trial 20")
        .sees("Min of t:/v is 21")
        .sees("Max of t:/v is 29");
    assert_eq!(user.text_of("Number of the next trial"), "41");
    user.clicks("Tick Trial 20")
        .clicks("Tick Trial 40")
        .clicks("Overlay the trials")
        .sees("t:/v (trial-40.bag) is 49");
}
