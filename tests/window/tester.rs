use crate::support::{Site, publish};
use crate::user::User;

const AGENTS: &str =
    "[sensor]\n[plot]\nsub_topic = ['sensor']\n[alarm]\nsub_topic = ['room/+/temp']\n";

#[test]
fn a_topic_shows_its_receivers_with_the_matching_bytes() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    user.clicks("Tester tab")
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
    user.clicks("Tester tab")
        .sees("None: no topic's name begins");
    let publisher = site.publisher("");
    publish(&publisher, "sensor_backup", "1");
    user.sees("sensor_backup reaches plot, which asked only for sensor");
    user.clicks("What a subscription catches")
        .types("Subscription to test", "sens")
        .sees("Catches 2 of")
        .sees("seen in the traffic");
}
