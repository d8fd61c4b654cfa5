use crate::support::{Site, publish};
use crate::user::{User, other_broker, with_each_broker};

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
fn a_topic_whose_publisher_has_gone_no_longer_overlaps_on_any_page() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    for _ in 0..2 {
        publish(&publisher, "sensor_backup", "1");
    }
    user.goes_to("Routing").sees("sensor_backup");
    drop(publisher);
    user.sees_no("sensor_backup");
    user.goes_to("Tester").sees("None: no topic's name begins");
    user.goes_to("Topics").sees("Topic sensor_backup");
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
        .clicks("Matrix")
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

#[test]
fn after_the_fix_of_an_overlap_every_page_gives_the_same_answer() {
    let rest = "[sensor]\n[sensor_backup]\n[thermostat]\nsub_topic = ['sensor']\n";
    with_each_broker(rest, |site, user| {
        let thermostat = site.agent("thermostat", &["sensor"]);
        let publishers = ["sensor", "sensor_backup"].map(|name| (name, site.agent(name, &[])));
        user.goes_to("Tester")
            .clicks("Who receives sensor_backup?")
            .sees("thermostat receives it. ");
        for (name, agent) in &publishers {
            publish(&agent.publisher, name, "1");
        }
        user.clicks("Subscribe thermostat to sensor/#")
            .sees("thermostat receives it until you save and restart it")
            .saves()
            .sees("thermostat receives it until it is restarted")
            .sees("sensor_backup still reaches thermostat");
        assert!(!user.can_see("no agent gets a wrong topic") && !user.can_see("misses"));
        user.goes_to("Problems")
            .sees("it still receives sensor_backup.");
        user.goes_to("Agents")
            .clicks("Agent thermostat: running, older settings")
            .sees("sensor, sensor_backup");

        drop(thermostat);
        let _thermostat = site.agent("thermostat", &["sensor"]);
        user.sees_no("sensor, sensor_backup")
            .sees_no("older settings")
            .goes_to("Tester")
            .sees("thermostat is sent it and discards it")
            .sees("No agent receives it")
            .sees("no agent gets a wrong topic");
        user.clicks("Test sensor").sees("thermostat receives it. ");
    });
}

#[test]
fn a_renamed_topic_overlaps_until_its_publisher_is_restarted() {
    let site = Site::new(&format!("{AGENTS}[sensor_backup]\n"));
    let mut user = User::hosting(&site);
    let backup = site.agent("sensor_backup", &[]);
    publish(&backup.publisher, "sensor_backup", "1");
    user.goes_to("Tester")
        .clicks("Who receives sensor_backup?")
        .sees("it asked only for sensor")
        .clicks_first("Rename sensor_backup")
        .sees("That ends once you save and restart sensor_backup.")
        .saves()
        .sees("That ends once you restart sensor_backup.");
    drop(backup);
    user.sees("Nobody publishes sensor_backup any more.");
}

#[test]
fn an_old_agent_is_not_offered_a_wildcard() {
    let site = Site::new(&format!("{AGENTS}[sensor_backup]\n"));
    let mut user = User::hosting(&site);
    user.goes_to("Tester").sees("Subscribe plot to sensor/#");
    site.ask(&["v2.3.0", "settings", "plot"]).unwrap();
    let _subscriber = site.subscriber("sensor");
    user.sees("A wildcard would not work for plot");
    assert!(!user.can_see("Subscribe plot to sensor/#"));
    user.clicks_first("Rename sensor")
        .sees("None: no topic's name begins");
}

#[test]
fn without_rights_only_the_settings_are_claimed() {
    let mut site = Site::new(AGENTS);
    site.open_to_editors();
    let _broker = other_broker(&site);
    let mut user = User::start(&["--attach", &site.uri()], None);
    user.goes_to("Tester")
        .types("Topic to test", "sensor")
        .sees("plot receives it, if it runs with these settings")
        .sees("does not tell who is connected");
}

#[test]
fn a_click_stays_on_the_page_unless_it_says_where_it_goes() {
    let site = Site::new(AGENTS);
    let mut user = User::hosting(&site);
    user.goes_to("Tester")
        .types("Subscription to test", "sens")
        .clicks("Who receives sensor?")
        .sees("plot receives it when it runs")
        .clicks("Go to [plot] in mads.ini")
        .sees_no("Topic to test");
}
