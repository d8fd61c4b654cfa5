//! Controls: what they send, and when they must not.

use std::path::PathBuf;

use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};
use mads_core::broker::Command;
use serde_json::{Value, json};

use crate::support::{Site, is_silent, publish, receive, until, write_bag};
use crate::user::{User, other_broker, watching, with_each_broker};

/// A layout file with one control of each kind on the topic `set`.
fn layout_file(site: &Site) -> PathBuf {
    let control = |label: &str, example: Value, mut kind: Value| {
        kind["label"] = label.into();
        kind["source"] = "broker".into();
        kind["topic"] = "set".into();
        kind["message"] = json!({label: example});
        kind["pointer"] = format!("/{label}").into();
        kind
    };
    let controls = [
        control("zero", json!(true), json!({"kind": "button"})),
        control(
            "fan",
            json!(0),
            json!({"kind": "switch", "off": 0, "on": 1}),
        ),
        control(
            "gain",
            json!(1),
            json!({"kind": "slider", "min": 0, "max": 10, "step": 1}),
        ),
        control("to", json!([0, 0.5]), json!({"kind": "number", "max": 50})),
        control(
            "mode",
            json!("a"),
            json!({"kind": "choice", "options": ["a", "b\",\"x"]}),
        ),
    ];
    let plots = [json!({"view": "controls", "controls": controls})];
    let path = site.folder.path().join("controls.json");
    let layout = json!({"version": 3, "dashboards": [{"plots": plots}]});
    std::fs::write(&path, layout.to_string()).unwrap();
    path
}

fn allow(user: &mut User, name: &str) {
    user.clicks(&format!("Review {name}"))
        .clicks("Allow it")
        .sees_no(&format!("Review {name}"));
}

/// The next payload, without the stamps that agents add.
fn next(agent: &zmq::Socket) -> Value {
    let mut payload: Value = serde_json::from_str(&receive(agent)).unwrap();
    let entries = payload.as_object_mut().unwrap();
    entries.retain(|key, _| !mads_core::series::ENVELOPE.contains(&key.as_str()));
    payload
}

fn subscribed(site: &Site, topic: &str) -> zmq::Socket {
    site.link(topic).1
}

#[test]
fn each_kind_sends_its_value_as_data_and_in_order() {
    with_each_broker("", |site, user| {
        let agent = subscribed(site, "set");
        user.drops(&layout_file(site));
        for name in ["zero", "fan", "gain", "to", "mode"] {
            allow(user, name);
        }
        user.clicks("Press zero")
            .clicks("Press zero")
            .clicks("Set fan to On")
            .enters("Value of to", "3, 4")
            .clicks("Set mode to b\",\"x");
        for expected in [
            json!({"zero": true}),
            json!({"zero": true}),
            json!({"fan": 1}),
            json!({"to": [3, 4.0]}),
            json!({"mode": "b\",\"x"}),
        ] {
            assert_eq!(next(&agent), expected);
        }
        user.enters("Value of to", "3, 51")
            .sees("to: Not sent. It takes a number of 50 or less.");

        let rail = user.place_of("Slider gain");
        let beyond = rail.right_center() + vec2(20.0, 0.0);
        user.drags_with(PointerButton::Primary, rail.center(), beyond)
            .clicks("Press zero");
        let until_the_button = std::iter::from_fn(|| next(&agent)["gain"].as_i64());
        let values = Vec::from_iter(until_the_button);
        assert!(
            values.is_sorted() && values.last() == Some(&10),
            "{values:?}"
        );
        user.sees("gain: Sent at");
        assert!(is_silent(&agent));
    });
}

#[test]
fn two_clicks_make_one_and_each_send_is_marked_and_says_if_nobody_got_it() {
    let (site, mut user, _publisher) = watching([r#"{"on":false,"level":3,"timecode":7}"#]);
    user.clicks("Plot /level: 3")
        .right_clicks("Plot /on")
        .clicks("Make a switch that sends this value")
        .sees("on: Not used yet")
        .clicks("Set on to On")
        .sees("on: Nobody got it")
        .sees("Send on the plot: on = true, to nobody");

    let agent = subscribed(&site, "t");
    user.sees("Plot /on: true")
        .right_clicks("Plot /level")
        .clicks("Make a number that sends this value")
        .clicks("Set on to Off")
        .sees("to 1 subscriber")
        .enters("Value of level", "8")
        .sees("Send on the plot: level = 8");
    assert_eq!(next(&agent)["on"], false);
    assert_eq!(next(&agent), json!({"on": false, "level": 8}));
    drop((user, agent));

    let mut user = User::hosting(&site);
    let agent = subscribed(&site, "t");
    user.clicks("Set on to On");
    assert_eq!(next(&agent), json!({"on": true, "level": 8}));
}

#[test]
fn one_is_made_from_a_typed_message_and_comes_back_without_sending() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.goes_to("Publish")
        .types("Topic to publish on", "fmu")
        .types("Payload to publish", r#"{"fmu_input":{"k":1.5}}"#)
        .clicks("Make a control from this message")
        .clicks("A number for k")
        .clicks("Change the control k")
        .types("Label of the control", "Stiffness")
        .presses(Key::Escape)
        .enters("Value of Stiffness", "2")
        .sees("Nobody got it");
    drop(user);

    let mut user = User::hosting(&site);
    let agent = subscribed(&site, "fmu");
    user.sees("Stiffness: Not used yet")
        .presses(Key::F11)
        .sees_no("Change the control")
        .enters("Value of Stiffness", "2,5");
    assert_eq!(next(&agent), json!({"fmu_input": {"k": 2.5}}));
}

#[test]
fn what_was_sent_is_remembered_at_any_address_of_the_network() {
    let site = Site::new("");
    let _broker = other_broker(&site);
    let agent = subscribed(&site, "fmu");
    let at = |host: &str| {
        let address = site.uri().replace("127.0.0.1", host);
        User::start(&["--attach", &address], Some(site.folder.path()))
    };
    let number = |key: &str| {
        json!({"label": key, "source": "broker", "topic": "fmu", "kind": "number",
            "message": {"k": 1, "m": 1}, "pointer": format!("/{key}")})
    };
    let plots = [json!({"view": "controls", "controls": [number("k"), number("m")]})];
    let file = site.folder.path().join("controls.json");
    let layout = json!({"version": 3, "dashboards": [{"plots": plots}]});
    std::fs::write(&file, layout.to_string()).unwrap();

    let mut user = at("localhost");
    user.sees("Connected").drops(&file);
    allow(&mut user, "k");
    allow(&mut user, "m");
    user.enters("Value of k", "7").sees("k: Sent");
    assert_eq!(next(&agent), json!({"k": 7, "m": 1}));
    drop(user);

    let mut user = at("127.0.0.1");
    user.sees("Connected")
        .enters("Value of m", "2")
        .sees("m: Sent");
    assert_eq!(next(&agent), json!({"k": 7, "m": 2}));
}

#[test]
fn a_layout_and_undo_send_nothing_and_a_control_from_a_file_is_shown_first() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let agent = subscribed(&site, "set");
    let file = layout_file(&site);
    user.drops(&file).sees("zero: From a file");
    let button = user.place_of("Press zero").center();
    user.drags_with(PointerButton::Primary, button, button)
        .clicks("Review fan")
        .sees(r#"{"fan":0}"#)
        .sees("At /fan it puts 0 for off, or 1 for on.")
        .clicks("Allow it")
        .clicks("Set fan to On");
    assert_eq!(next(&agent), json!({"fan": 1}));

    user.presses_with(Modifiers::COMMAND, Key::Z)
        .sees_no("Set fan to On")
        .presses_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)
        .sees("Set fan to On");
    allow(&mut user, "zero");
    let changed = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, changed.replace(r#""zero":true"#, r#""zero":false"#)).unwrap();
    user.drops(&file).sees("Review zero");
    assert!(!user.can_see("Review fan") && is_silent(&agent));
}

#[test]
fn nothing_is_sent_from_a_recording_and_its_replay_leaves_out_the_controls_topics() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let agent = subscribed(&site, "se");
    allow(user.drops(&layout_file(&site)), "zero");
    let bag = site.folder.path().join("run.bag");
    let records = [(1.7e9, "set"), (1.7e9 + 0.1, "sensor")];
    write_bag(
        &bag,
        records.map(|(time, topic)| (time, topic, format!(r#"{{"of":"{topic}"}}"#))),
    );
    user.drops(&bag)
        .sees("These plots are of run.bag")
        .drops(&layout_file(&site))
        .sees("zero: Nothing is sent from a recording.");
    let button = user.place_of("Press zero").center();
    user.drags_with(PointerButton::Primary, button, button)
        .clicks("Replay")
        .clicks("To This broker, from the start")
        .clicks("Publish now")
        .sees("1 message on \"set\"");
    assert_eq!(next(&agent), json!({"of": "sensor"}));
    assert!(is_silent(&agent));
}

#[test]
fn what_is_clicked_in_a_pause_or_an_outage_never_arrives() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let agent = subscribed(&site, "set");
    allow(user.drops(&layout_file(&site)), "zero");
    let button = user.place_of("Press zero").center();
    user.clicks("Pause")
        .sees("zero: The broker is paused")
        .drags_with(PointerButton::Primary, button, button)
        .clicks("Resume")
        .sees("zero: Not used yet");
    assert!(is_silent(&agent));
    drop((user, agent));

    let broker = other_broker(&site);
    let agent = subscribed(&site, "set");
    let mut user = User::start(&["--attach", &site.uri()], None);
    user.sees("No problems seen, but agents are not checked");
    user.sees("Connected").drops(&layout_file(&site));
    allow(&mut user, "zero");
    allow(&mut user, "fan");
    user.clicks("Press zero").sees("zero: Sent at");
    assert_eq!(next(&agent), json!({"zero": true}));
    broker.command(Command::Pause).unwrap();
    user.clicks("Set fan to Off")
        .sees("the broker is paused, and would deliver it late");
    broker.command(Command::Resume).unwrap();
    assert!(is_silent(&agent));
    drop(broker);
    user.sees("zero: There is no connection");
    let button = user.place_of("Press zero").center();
    user.drags_with(PointerButton::Primary, button, button);
    let broker = other_broker(&site);
    until("the agent to return", || {
        // libzmq subscribes again only when its socket is used.
        assert!(is_silent(&agent));
        let status = broker.status();
        let mut prefixes = status
            .subscribers_of(b"set")
            .flat_map(|it| it.topics.iter());
        prefixes.any(|it| it.as_bytes() == b"set")
    });
    user.clicks("Set fan to On");
    assert_eq!(next(&agent), json!({"fan": 1}));
}

#[test]
fn a_topic_that_a_control_sends_on_holds_its_value() {
    let (_site, mut user, publisher) = watching([r#"{"level":3}"#]);
    user.right_clicks("Plot /level")
        .clicks("Make a slider that sends this value")
        .clicks("Plot /level: 3")
        .clicks("Layout")
        .clicks("Save the layout");
    let file = tempfile::tempdir().unwrap();
    let path = file.path().join("saved.json");
    user.chooses(&path).sees("Wrote ");
    publish(&publisher, "t", r#"{"level":4}"#);
    user.sees("t:/level is 4");
    let saved: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(
        saved["dashboards"][0]["plots"][1]["traces"][0]["hold"],
        true
    );
}

#[test]
fn the_heater_of_the_demo_obeys_its_slider() {
    let mut user = User::start(&["--demo"], None);
    user.sees("heater:/setpoint is 24");
    let rail = user.place_of("Slider Set-point");
    let beyond = rail.right_center() + vec2(20.0, 0.0);
    user.drags_with(PointerButton::Primary, rail.center(), beyond)
        .sees("heater:/setpoint is 32")
        .sees("sensor:/temperature is 26");
}

#[test]
fn a_slider_takes_a_tap_and_ignores_the_right_button() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let agent = subscribed(&site, "set");
    allow(user.drops(&layout_file(&site)), "gain");
    let rail = user.place_of("Slider gain");
    let pos = rail.center();
    let near_its_end = rail.right_center() - vec2(9.0, 0.0);
    user.drags_with(PointerButton::Secondary, near_its_end, rail.left_center())
        .presses(Key::Escape)
        .does([Event::PointerMoved(pos), Event::PointerMoved(pos)]);
    let tap = [true, false].map(|pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    });
    user.window.input_mut().events.extend(tap);
    user.sees("gain: Sent at");
    assert_eq!(next(&agent), json!({"gain": 5}));
    assert!(is_silent(&agent));
}
