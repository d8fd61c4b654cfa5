//! The filter of the Message pane, and replaying in a loop.

use crate::support::{Site, publish, receive, until, write_bag};
use crate::user::{User, watching};

const FIELD: &str = "Filter the messages";

#[test]
fn a_filter_follows_the_live_messages_that_pass_it() {
    let (_site, mut user, publisher) =
        watching([r#"{"v":7,"s":"Hot"}"#, r#"{"v":9}"#, r#"{"v":1}"#]);
    user.sees("Plot /v: 1")
        .enters(FIELD, "`/v` > 5")
        .sees("2 hits in 3")
        .sees("Plot /v: 9");
    publish(&publisher, "t", r#"{"v":6}"#);
    publish(&publisher, "t", r#"{"v":2}"#);
    user.sees("3 hits in 5").sees("Plot /v: 6");
    user.clicks("Hit 1: /v: 7").sees("Plot /v: 7");
    user.clicks("The hit after").sees("Plot /v: 9");
    user.clicks("Hold").sees("Plot /v: 6");
    user.clicks("Clear the filter").sees("Plot /v: 2");
    user.enters(FIELD, "hot")
        .sees("1 hit in 5")
        .sees("Plot /v: 7");
    user.clicks("Clear the filter")
        .enters(FIELD, "`/v` > 99")
        .sees("No message of this topic passes");
    user.clicks("Clear the filter")
        .enters(FIELD, "`/v` = 1")
        .sees("write == to compare");
}

#[test]
fn a_search_of_a_recording_tells_apart_messages_of_one_time() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let record = |n: i32| {
        (
            f64::from(n / 10),
            ["t", "t2"][n as usize % 2],
            format!(r#"{{"v":{n}}}"#),
        )
    };
    write_bag(&path, (0..1000).map(record));
    let mut user = User::start(&[path.to_str().unwrap()], None);
    user.clicks("Topic t")
        .enters(FIELD, "`/v` % 400 == 4")
        .sees("3 hits in 500")
        .sees("Plot /v: 804");
    user.clicks("Hit 2: /v: 404")
        .sees("Plot /v: 404")
        .sees("At 40");
}

#[test]
fn a_replay_loops_with_fresh_stamps_until_it_is_cancelled() {
    let site = Site::new("");
    let path = site.folder.path().join("a.bag");
    let record = |n: i32| {
        (
            f64::from(n) / 10.0,
            "t",
            format!(r#"{{"v":{n},"timestamp":1600000000}}"#),
        )
    };
    write_bag(&path, (0..2).map(record));
    let mut user = User::hosting(&site);
    let (publisher, agent) = site.link("");
    until("the agent", || {
        publish(&publisher, "hello", "9");
        agent.poll(zmq::POLLIN, 100).unwrap() > 0
    });
    user.goes_to("Plots")
        .clicks("Add to the tree")
        .clicks("Add a recording…")
        .chooses(&path);
    user.clicks("Replay")
        .clicks("Loop")
        .clicks("Fresh stamps")
        .clicks("To This broker, from the start")
        .clicks("Publish now")
        .sees("Publishing a.bag in a loop");
    let heard = std::iter::repeat_with(|| receive(&agent)).filter(|json| json != "9");
    for (json, value) in heard.zip([0, 1, 0, 1]) {
        let payload: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(payload["v"], value);
        assert!(mads_core::now() - payload["timestamp"].as_f64().unwrap() < 60.0);
    }
    user.clicks("Cancel").sees("Published ");
}
