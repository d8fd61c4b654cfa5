//! A network is the same at each of its addresses, and its recordings follow its signals.

use std::path::{Path, PathBuf};

use eframe::egui::Key;
use mads_core::settings::DraftStore;
use serde_json::json;

use crate::support::{Site, publish, until, write_bag};
use crate::user::{User, other_broker, watching};

fn attached(address: &str, preferences: &Path) -> User {
    User::start(&["--attach", address], Some(preferences))
}

fn by_name(site: &Site) -> String {
    site.uri().replace("127.0.0.1", "localhost")
}

fn signals_file(key: &str, preferences: &Path) -> PathBuf {
    let store = DraftStore::new(preferences, key.as_ref());
    store.folder().join("signals.toml")
}

fn write_signals(key: &str, preferences: &Path, text: &str) {
    let path = signals_file(key, preferences);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

/// Sends `v` = 3 until the window shows that text.
#[track_caller]
fn shows(user: &mut User, site: &Site, text: &str) {
    let publisher = site.connect(zmq::PUB, 0, |_| {});
    user.waits(text, |user| {
        publish(&publisher, "t", r#"{"v":3}"#);
        user.can_see(text)
    });
}

fn name_force(user: &mut User, site: &Site, scale: &str) {
    shows(user, site, "Topic t");
    user.clicks("Topic t")
        .clicks("Plot /v: 3")
        .clicks("Change t:/v")
        .enters("Name of the line", "force")
        .enters("Scale", scale)
        .presses(Key::Escape);
}

#[test]
fn signals_and_plots_follow_a_network_from_its_number_to_its_name_and_to_its_file() {
    let site = Site::new("");
    let preferences = site.folder.path();
    let broker = other_broker(&site);
    let mut user = attached(&site.uri(), preferences);
    name_force(&mut user, &site, "2");
    user.sees("force is 6");
    drop(user);

    shows(
        &mut attached(&by_name(&site), preferences),
        &site,
        "force is 6",
    );
    drop(broker);

    let mut user = User::hosting(&site);
    shows(&mut user, &site, "force is 6");
    user.clicks("Change force")
        .enters("Scale", "5")
        .sees("force is 15");
    drop(user);

    let _broker = other_broker(&site);
    shows(
        &mut attached(&site.uri(), preferences),
        &site,
        "force is 15",
    );
}

#[test]
fn another_network_at_the_same_address_shares_nothing_unless_the_user_says_so() {
    let site = Site::new("");
    let mut other = Site::new("");
    other.ports = site.ports;
    other.write("");
    let broker = other_broker(&site);
    let mut user = attached(&site.uri(), site.folder.path());
    name_force(&mut user, &site, "2");
    user.sees("force is 6");
    drop(broker);

    let broker = other_broker(&other);
    user.sees("Another network answers")
        .sees("Nothing is plotted");
    user.goes_to("Signals").sees("To name a line");
    drop(broker);

    let broker = other_broker(&site);
    shows(&mut user, &site, "force is 6");
    drop(broker);

    let mut moved = Site::new("");
    moved.ports = site.ports;
    moved.write("");
    let _broker = other_broker(&moved);
    user.clicks("It is the same network");
    shows(&mut user, &moved, "force is 6");
    drop(user);
    shows(
        &mut attached(&by_name(&site), site.folder.path()),
        &moved,
        "force is 6",
    );
}

#[test]
fn what_was_kept_under_two_addresses_of_one_broker_is_all_found() {
    let site = Site::new("");
    let preferences = site.folder.path();
    let mut plots = serde_json::Map::new();
    for (address, scale) in [(site.uri(), 2), (by_name(&site), 10)] {
        let signals = format!(
            "[signals]\nforce = {{ field = 't:/v', scale = {scale} }}\n[alarms.high]\nwhen = 'force > 20'\n"
        );
        write_signals(&address, preferences, &signals);
        let trace = json!({"source": address, "name": "force", "topic": "t", "pointer": "/v"});
        let own = json!({"force": {"field": "t:/v", "scale": scale}});
        plots.insert(
            address,
            json!({"version": 2, "plots": [{"traces": [trace]}], "signals": own}),
        );
    }
    let history = signals_file(&by_name(&site), preferences).with_file_name("alarms.json");
    std::fs::write(history, include_str!("../fixtures/alarms-v1.json")).unwrap();
    let stored = json!({"version": 1, "plots": plots});
    std::fs::write(preferences.join("studio.json"), stored.to_string()).unwrap();

    let _broker = other_broker(&site);
    for address in [site.uri(), by_name(&site)] {
        let mut user = attached(&address, preferences);
        shows(&mut user, &site, "force_2 is 30");
        user.sees("force is 6")
            .goes_to("Alarms")
            .sees("force_2 > 20");
    }
    let file = signals_file(&site.uri(), preferences);
    assert!(!std::fs::read_to_string(&file).unwrap().contains("force_3"));
    let earlier: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/alarms-v1.json")).unwrap();
    let history = std::fs::read_to_string(file.with_file_name("alarms.json")).unwrap();
    assert!(history.contains(&earlier["episodes"][0]["raised_at"].to_string()));
}

#[test]
fn a_corrected_calibration_reaches_a_recording_and_opening_it_writes_nothing() {
    let (site, mut user, publisher) = watching([r#"{"v":3}"#]);
    let [own, foreign] = ["own.bag", "foreign.bag"].map(|name| site.folder.path().join(name));
    let open_alone = |bag: &Path| User::start(&[bag.to_str().unwrap()], Some(site.folder.path()));
    write_bag(&foreign, [(1.0, "t", r#"{"v":7}"#.to_owned())]);
    user.clicks("Plot /v: 3")
        .clicks("Change t:/v")
        .enters("Name of the line", "Fz")
        .enters("Scale", "2")
        .presses(Key::Escape);
    user.clicks("Record").chooses(&own).sees("Stop recording");
    publish(&publisher, "t", r#"{"v":7}"#);
    user.sees("Fz is 14")
        .clicks("Stop recording")
        .sees("Recorded 1 message");
    drop(user);
    // A change gives each a layout of its own, with a copy of the signal.
    for bag in [&own, &foreign] {
        open_alone(bag).sees("Fz is 14").clicks("Statistics");
    }

    let network = site.path().to_str().unwrap().to_owned();
    let corrected = "[signals]\nFz = { field = 't:/v', scale = 3 }\n";
    write_signals(&network, site.folder.path(), corrected);
    for bag in [&own, &foreign] {
        open_alone(bag).sees("Fz is 21");
        User::hosting(&site).drops(bag).sees("Fz is 21");
    }
    let file = signals_file(&network, site.folder.path());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), corrected);

    // Only a recording that is surely the network's can change its signals.
    open_alone(&foreign)
        .clicks("Change Fz")
        .enters("Scale", "4")
        .sees("Fz is 28");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), corrected);
    open_alone(&foreign).sees("Fz is 28");
    open_alone(&own)
        .clicks("Change Fz")
        .enters("Scale", "5")
        .sees("Fz is 35");
    until("the edit", || {
        std::fs::read_to_string(&file).unwrap().contains('5')
    });
}

#[test]
fn a_recording_of_another_network_keeps_that_ones_present_calibration() {
    let site = Site::new("");
    let other = Site::new("");
    let preferences = site.folder.path();
    let bag = preferences.join("a.bag");
    write_bag(&bag, [(1.0, "t", r#"{"v":7}"#.to_owned())]);
    let [own_key, other_key] = [&site, &other].map(|it| it.path().to_str().unwrap().to_owned());
    for (key, scale) in [(&own_key, 2), (&other_key, 10)] {
        let text = format!("[signals]\nFz = {{ field = 't:/v', scale = {scale} }}\n");
        write_signals(key, preferences, &text);
    }
    let trace = json!({"source": "broker", "name": "Fz", "topic": "t", "pointer": "/v"});
    let stale = json!({"Fz": {"field": "t:/v", "scale": 9}});
    let layout = json!({"version": 2, "plots": [{"traces": [trace]}], "signals": stale});
    let stored =
        json!({"version": 1, "plots": {&other_key: layout}, "recorded": [[bag, other_key]]});
    std::fs::write(preferences.join("studio.json"), stored.to_string()).unwrap();
    User::hosting(&site).drops(&bag).sees("Fz_2 is 70");
}
