//! Alarms that a broker runs, and what greets somebody who comes back to it.

use std::path::{Path, PathBuf};

use egui_kittest::kittest::Queryable as _;
use mads_core::admin::report_of;
use mads_core::broker::{Broker, Options, StateFolder};
use mads_core::health::AgentState;
use mads_core::settings::DraftStore;

use crate::support::webhook::{SECRET, WebhookServer};
use crate::support::{Site, publish, until};
use crate::user::User;

const OVEN: &str = "[signals]\noil = 'oven:/c'\n[alarms.hot]\nwhen = 'oil > 70'\n";

fn write_signals(folder: &Path, text: &str) {
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("signals.toml"), text).unwrap();
}

fn state_of(site: &Site) -> PathBuf {
    site.folder.path().join("state")
}

fn open_site() -> Site {
    let mut site = Site::new("journal_mib = 64\n[pump]\npub_topic = 'flow'\n");
    site.open_to_editors();
    site
}

fn keeping_watch(site: &Site) -> Broker {
    let mut options = Options::new(site.path());
    options.discovery = false;
    options.state = Some(StateFolder::at(state_of(site)));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn desk_folder(site: &Site, desk: &str) -> PathBuf {
    let folder = site.folder.path().join(desk);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn at_desk(site: &Site, desk: &str) -> User {
    User::start(&["--attach", &site.uri()], Some(&desk_folder(site, desk)))
}

fn keep_at_desk(site: &Site, desk: &str) {
    let store = DraftStore::new(&desk_folder(site, desk), site.uri().as_ref());
    write_signals(store.folder(), OVEN);
}

#[test]
fn kept_alarms_run_in_the_window_until_they_are_moved_and_then_two_desks_share_them() {
    let site = open_site();
    let broker = keeping_watch(&site);
    keep_at_desk(&site, "first");
    let mut first = at_desk(&site, "first");
    first.signs_in();
    first.sees("Only this window has 1 signal and 1 alarm");
    first.goes_to("Alarms").sees("hot runs in this window");
    first
        .clicks("Move to the broker")
        .sees("hot runs in the broker");

    let mut second = at_desk(&site, "second");
    second
        .signs_in()
        .goes_to("Alarms")
        .sees("hot runs in the broker");
    publish(&site.publisher(""), "oven", r#"{"c":80}"#);
    first.sees("hot is raised").sees("1 problem in the network");
    assert_eq!(
        first.window.state_mut().take_alerts(),
        ["Alarm hot: oil > 70"]
    );
    second.clicks("Acknowledge all");
    first.waits("the other desk's acknowledgement", |user| {
        user.window
            .query_all_by_label("Acknowledge")
            .next()
            .is_none()
    });
    second.clicks("Remove the alarm hot").clicks("Remove it");
    second.waits("the broker to have it", |_| {
        broker.status().alarms.as_ref().unwrap().running == 0
    });
    first.waits("the removal", |user| !user.can_see("hot runs"));
}

#[test]
fn an_offer_that_is_declined_is_not_made_again() {
    let site = open_site();
    let broker = keeping_watch(&site);
    keep_at_desk(&site, "desk");
    at_desk(&site, "desk")
        .signs_in()
        .clicks("Keep here")
        .sees_no("Only this window has");

    let mut user = at_desk(&site, "desk");
    user.signs_in()
        .clicks("The file of the signals")
        .sees("Move them to the broker");
    assert!(!user.can_see("Only this window has"));
    assert_eq!(broker.status().alarms.as_ref().unwrap().running, 0);
    publish(&site.publisher(""), "oven", r#"{"c":80}"#);
    user.sees("Alarm hot: oil > 70");
}

#[test]
fn the_window_stands_in_while_the_broker_is_away() {
    let site = open_site();
    write_signals(&state_of(&site), OVEN);
    let broker = keeping_watch(&site);
    let mut user = at_desk(&site, "desk");
    user.signs_in()
        .goes_to("Alarms")
        .sees("hot runs in the broker");
    drop(broker);
    user.sees("hot runs in this window").sees("hot is blind");
    let _broker = keeping_watch(&site);
    user.sees("hot runs in the broker");
}

#[test]
fn the_webhook_is_set_and_tested_and_its_address_is_not_shown_again() {
    let server = WebhookServer::start();
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.goes_to("Alarms")
        .clicks("Set a webhook…")
        .types("Address of the webhook", "ntfy")
        .sees("An address begins with")
        .enters("Address of the webhook", &server.url());
    server.set_down(true);
    user.clicks("Send a test")
        .sees("The test failed: the server answered 503");
    server.set_down(false);
    user.clicks("Send a test").sees("The server took the test");
    assert_eq!(server.texts("test").len(), 1);
    user.clicks("Change the webhook").sees("Stop posting");
    assert!(!user.text_of("Address of the webhook").contains(SECRET));
    user.clicks("Stop posting")
        .sees("The broker has no webhook");
}

#[test]
fn with_no_journal_a_past_alarm_opens_its_recording_from_the_broker() {
    let mut site = Site::new("");
    site.open_to_editors();
    let recording = format!("{OVEN}record = {{ before = 1, after = 0.1 }}\n");
    write_signals(&state_of(&site), &recording);
    let broker = keeping_watch(&site);
    publish(&site.publisher(""), "oven", r#"{"c":85}"#);
    until("the recording", || {
        let alarms = report_of(&broker).unwrap().alarms;
        !alarms.episodes.is_empty() && alarms.recording.is_empty()
    });
    let mut user = at_desk(&site, "desk");
    user.signs_in()
        .sees("In the last seven days")
        .sees("The broker keeps no journal")
        .sees(": Alarm hot: oil > 70, still raised");
    publish(&site.publisher(""), "oven", r#"{"c":20}"#);
    user.sees(": Alarm hot: oil > 70, for")
        .clicks_first(": Alarm hot: oil > 70")
        .sees("These plots are of hot-");
}

#[test]
fn who_comes_back_finds_an_alarm_and_a_lost_agent_each_a_click_from_its_plot() {
    let site = open_site();
    write_signals(&state_of(&site), OVEN);
    let broker = keeping_watch(&site);
    let mut user = at_desk(&site, "desk");
    user.signs_in()
        .goes_to("Alarms")
        .sees("hot runs in the broker");
    user.clicks("Close the drawer");
    drop(user);

    let agent = site.agent("pump", &[]);
    until("the agent's data", || {
        publish(&agent.publisher, "flow", r#"{"litres":7}"#);
        let status = broker.status();
        let mut agents = status.agents.iter();
        agents.any(|it| it.state == AgentState::Running && it.last_message.is_some())
    });
    let oven = site.publisher("oven");
    for value in [60, 85, 61] {
        publish(&oven, "oven", &format!(r#"{{"c":{value}}}"#));
    }
    drop(agent);
    until("the loss", || {
        let past = report_of(&broker).unwrap().occurrences;
        past.iter().any(|it| it.text.contains("was lost"))
    });

    let mut user = at_desk(&site, "desk");
    user.signs_in().sees("Since you last looked");
    user.clicks_first(": Alarm hot: oil > 70, for")
        .sees("Time plot of oil over 60 s, from 58 to 87")
        .sees("Alarm on the plot: hot");
    user.clicks_first(": The agent pump on")
        .sees("flow:/litres is 7");
    user.clicks("Done").sees_no("Since you last looked");
    drop(user);

    let mut user = at_desk(&site, "desk");
    user.signs_in().goes_to("Alarms").sees("hot, for");
    assert!(!user.can_see("Since you last looked"));
}
