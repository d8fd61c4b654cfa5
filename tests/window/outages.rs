//! What the window says and does when its broker, or the window itself, goes away.

use mads_core::bag::{Note, Writer};
use mads_core::file::IfExists;
use mads_core::settings::DraftStore;
use mads_core::wire::Message;
use mads_studio::gui::Need;

use crate::support::{Site, publish, receive};
use crate::user::{User, other_broker, watching};

fn needs(user: &mut User, need: Option<Need>) {
    user.waits("the need to stay awake", |user| {
        user.window.state().need_to_stay_awake() == need
    });
}

fn write_alarm(site: &Site, key: &str) {
    let store = DraftStore::new(site.folder.path(), key.as_ref());
    std::fs::create_dir_all(store.folder()).unwrap();
    let text = "[signals]\nv = 't:/v'\n[alarms.quiet]\nsilent = 'v'\nfor = 2\npublish = 'alarms'\n";
    std::fs::write(store.folder().join("signals.toml"), text).unwrap();
}

#[test]
fn a_recording_tells_of_an_outage_during_it_at_its_end_and_when_it_is_opened() {
    let site = Site::new("");
    let path = site.folder.path().join("run.bag");
    let broker = other_broker(&site);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    user.sees("Record");
    publish(&site.publisher(""), "t", r#"{"v":1}"#);
    needs(user.sees("Topic t"), None);
    user.clicks("Record").chooses(&path).sees("Stop recording");
    needs(&mut user, Some(Need::Recording));
    drop(broker);
    user.sees("The recording run.bag lacks what was sent since");
    let _broker = other_broker(&site);
    user.sees_no("was sent since")
        .sees("run.bag lacks what was sent");
    user.clicks("Stop recording")
        .sees("The recording lacks what was sent")
        .sees("the connection was lost");
    needs(&mut user, None);
    let notes = Note::read_beside(&path).unwrap();
    assert!(
        notes.len() == 2 && notes[0].text.contains("missing"),
        "{notes:?}"
    );
}

#[test]
fn a_recording_tells_of_a_stop_of_the_windows_own_broker() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.clicks("Record")
        .chooses(&site.folder.path().join("run.bag"))
        .sees("Stop recording");
    user.clicks("Stop")
        .sees("Stopped")
        .clicks("Stop recording")
        .sees("The recording lacks what was sent since")
        .sees("the broker was not running");
}

#[test]
fn a_recording_that_a_killed_window_left_is_told_of_once_and_a_running_one_is_not() {
    let (site, mut user, _publisher) = watching(["{}"]);
    let path = site.folder.path().join("run.bag");
    let preferences = site.folder.path().join("studio.json");
    user.clicks("Record").chooses(&path).sees("Stop recording");
    let is_listed = || {
        std::fs::read_to_string(&preferences)
            .unwrap()
            .contains("unfinished")
    };
    user.waits("the note of it", |_| is_listed());
    drop(User::start(&[], Some(site.folder.path())));
    assert!(is_listed());
    let as_killed = std::fs::read(&preferences).unwrap();
    drop(user);
    assert!(!is_listed());

    std::fs::write(&preferences, as_killed).unwrap();
    let mut writer = Writer::create(&path, IfExists::Replace, &[]).unwrap();
    writer.publish().unwrap();
    writer.write(&[Message::new(1.0, &["t", "{}"])]).unwrap();
    drop(writer);
    User::hosting(&site)
        .sees("run.bag was cut short on")
        .clicks("Open it")
        .sees("run.bag was not finished by its recorder");
    assert!(!is_listed());
}

#[test]
fn an_alarm_that_is_raised_while_a_broker_elsewhere_is_away_is_published_after_that() {
    let site = Site::new("");
    write_alarm(&site, &site.uri());
    let broker = other_broker(&site);
    let agent = site.subscriber("alarms");
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    needs(&mut user, Some(Need::Alarms));
    let publisher = site.publisher("");
    let start = std::time::Instant::now();
    user.waits("the alarm to see samples", |_| {
        publish(&publisher, "t", r#"{"v":1}"#);
        start.elapsed().as_secs() >= 1
    });
    drop(broker);
    user.sees("Alarm quiet")
        .goes_to("Alarms")
        .sees("is held back");
    let _broker = other_broker(&site);
    assert!(receive(&agent).contains(r#""state":"raised""#));
    publish(&site.publisher(""), "t", r#"{"v":1}"#);
    assert!(receive(&agent).contains(r#""state":"cleared""#));
}

#[test]
fn an_alarm_that_is_raised_while_the_windows_broker_is_stopped_is_published_after_that() {
    let site = Site::new("");
    write_alarm(&site, site.path().to_str().unwrap());
    let mut user = User::hosting(&site);
    needs(&mut user, Some(Need::Alarms));
    let publisher = site.publisher("");
    let start = std::time::Instant::now();
    user.waits("the alarm to see samples", |_| {
        publish(&publisher, "t", r#"{"v":1}"#);
        start.elapsed().as_secs() >= 1
    });
    needs(&mut user, Some(Need::Agents));
    drop(publisher);
    needs(&mut user, Some(Need::Alarms));
    user.clicks("Stop").sees("Alarm quiet");
    let agent = site.subscriber("alarms");
    user.clicks("Start").sees("Running");
    assert!(receive(&agent).contains(r#""state":"raised""#));
}
