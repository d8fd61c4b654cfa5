use crate::support::{Site, publish};
use crate::user::User;

const AGENTS: &str =
    "[sensor]\n[plot]\nsub_topic = ['sensor']\n[alarm]\nsub_topic = ['room/+/temp']\n";

#[test]
fn a_topic_shows_its_receivers_with_the_matching_bytes() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    user.goes_to("Tester")
        .types("Topic to test", "sensor_2")
        .sees("plot receives it")
        .sees("sensor_2, matched at \"sensor\"");
    assert!(!user.can_see("alarm receives it"));
    user.types("Topic to test", "room/7/temp")
        .sees("alarm receives it")
        .sees("matched at \"room\", \"temp\"");
    user.types("Topic to test", "room/7/8/temp")
        .sees("No agent receives it");
}

#[test]
fn a_live_topic_is_caught_and_found_to_overlap() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    user.goes_to("Tester").sees("None: no topic's name begins");
    let publisher = site.publisher("");
    publish(&publisher, "sensor_backup", "1");
    user.sees("sensor_backup reaches plot, which asked only for sensor");
    user.clicks("What the subscription catches")
        .types("Subscription to test", "sens")
        .sees("Catches 2 of")
        .sees("seen in the traffic");
}

#[test]
fn a_miss_is_explained_in_each_syntax() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    user.goes_to("Tester")
        .types("Topic to test", "Sensor")
        .sees("misses: they differ in upper and lower case");
    user.types("Topic to test", "room.7.temp")
        .types("Subscription to test", "room.*.temp")
        .sees("No match: * is not a wildcard");
    user.clicks("Syntax")
        .clicks("AMQP")
        .sees("They match")
        .sees("matched at \"room\", \"temp\"");
    user.clicks("Syntax")
        .clicks("ZeroMQ")
        .sees("No match: ZeroMQ has no wildcards");
}

#[test]
fn the_matrix_has_real_subscriptions_and_the_one_that_agents_add() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    let _subscriber = site.subscriber("sen");
    user.goes_to("Tester")
        .clicks("Whole matrix")
        .sees("sensor reaches plot, 127.0.0.1:")
        .sees("alarm reaches nobody");
    user.clicks("control reaches plot, alarm")
        .sees("This topic is reserved")
        .sees("agents subscribe to control by themselves");
}

#[test]
fn an_overlap_is_mended_with_a_click() {
    let site = Site::new(&format!("{AGENTS}[sensor_backup]\n"));
    let mut user = User::hosting(&site);
    user.goes_to("Tester")
        .clicks("Subscribe plot to sensor/#")
        .sees("no agent gets a wrong topic")
        .goes_to("Settings");
    user.clicks("Save")
        .sees("Routes that end: sensor_backup → plot.")
        .clicks("Save and serve");
    site.wait_until_served("sub_topic = ['sensor/#']");
}
