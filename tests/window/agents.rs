//! The Agents page and the problems, each with the window's own broker and with one elsewhere.

use eframe::egui::{Key, Modifiers};

use crate::support::zmtp::{encoded, greeted, read_message};
use crate::support::{Site, publish, receive};
use crate::user::{User, with_each_broker};

const LAB: &str = "[scale]\npub_topic = 'force'\n[display]\nsub_topic = ['force']\n[spare]\n";

#[test]
fn a_killed_agent_is_lost_on_every_page_and_explains_why_another_gets_nothing() {
    with_each_broker(LAB, |site, user| {
        let scale = site.agent("scale", &[]);
        let display = site.agent("display", &["force"]);
        user.goes_to("Agents").sees("2 running, 1 not started");
        publish(&scale.publisher, "force", "1");
        assert_eq!(receive(&display.subscriber), "1");
        user.clicks("Agent display: running")
            .sees("mads sink PLUGIN -n display")
            .sees("No problems in the network");

        drop(scale);
        user.sees("Agent scale: lost")
            .clicks("Why does it get nothing?")
            .sees("It should come from scale (lost)");
        assert!(user.window.state_mut().take_alerts()[0].contains("is lost"));
        user.goes_to("Events")
            .sees("Lane of scale: lost")
            .sees_no("Lane of scale: startup");
        user.goes_to("Routing").sees("scale agent, lost");
        user.goes_to("Broker")
            .types("Filter the log", "LOST")
            .sees("Agent scale on")
            .sees_no("Sending settings");
        user.clicks("1 problem in the network")
            .clicks("I stopped it")
            .sees("No problems in the network");
    });
}

#[test]
fn a_click_on_an_agent_or_on_its_event_shows_its_details_and_stays_on_the_page() {
    let site = Site::new(LAB);
    let mut user = User::hosting(&site);
    let _scale = site.agent("scale", &[]);
    user.goes_to("Agents").clicks("Agent spare: not started");
    let row = user.place_of("Agent spare");
    assert!(user.place_of("Start command").left() > row.right());
    assert!(user.place_of("Lane of scale").top() > row.bottom());
    user.clicks("Python agent…")
        .sees("spare")
        .presses(Key::Escape);
    user.clicks("scale: startup")
        .sees("-n scale")
        .sees("Agent spare");

    user.window.set_size([560.0, 700.0].into());
    user.clicks("Events tab")
        .sees("Lane of scale")
        .sees_no("Start command");
    user.clicks("Agent display: not started").sees("-n display");
}

#[test]
fn problems_have_fixes_that_are_reviewed_and_can_be_silenced() {
    with_each_broker(LAB, |site, user| {
        site.served_to("Spare").unwrap();
        let scale = site.agent("scale", &[]);
        let _display = site.agent("display", &["force"]);
        user.waits("the near miss", |user| {
            publish(&scale.publisher, "Force", "1");
            user.can_see("2 problems in the network")
        });
        // The settings' page offers the same fix, as an edit that is not saved.
        user.goes_to("Agents")
            .goes_to("Problems")
            .sees("The file has [spare]")
            .clicks("Silence: missing-section");
        user.sees("1 silenced problem")
            .clicks("Change to \"Force\"")
            .clicks("Save and serve");
        site.wait_until_served("sub_topic = ['Force']");
        user.goes_to("Problems")
            .sees("runs with older settings")
            .sees_no("gets nothing from");
    });
}

#[test]
fn an_agent_that_has_lost_its_section_is_not_told_to_restart() {
    let site = Site::new("[oven]\n");
    let mut user = User::hosting(&site);
    let _oven = site.agent("oven", &[]);
    user.sees("oven agent, running");
    site.write("[kiln]\n");
    user.goes_to("Problems").sees("has lost its section");
    assert!(!user.can_see("Restart all agents"));
}

#[test]
fn while_there_are_edits_the_count_has_the_findings_of_the_draft_and_each_once() {
    let file =
        "[scale]\npub_topic = 'force'\n[a]\nsub_topic = ['froce']\n[b]\nsub_topic = ['Force']\n";
    with_each_broker(file, |_, user| {
        user.sees("2 problems in the network")
            .goes_to("Settings")
            .clicks("Section a")
            .clicks("Delete this agent")
            .goes_to("Problems")
            .sees("It is in the saved file, and not in your edits")
            .sees("2 problems in the network")
            .saves()
            .sees("1 problem in the network");
        user.presses_with(Modifiers::COMMAND, Key::Z)
            .sees("2 problems in the network");
    });
}

#[test]
fn a_board_is_checked_when_it_asks_and_gets_the_form_that_it_reads() {
    use std::io::Write as _;
    with_each_broker("[led]\nsub_topic = ['led']\n", |site, user| {
        let mut asking = greeted(site.ports[2], "REQ");
        asking
            .write_all(&encoded(&["", "v2.4.0", "settings", "led"]))
            .unwrap();
        read_message(&mut asking);
        user.goes_to("Problems").sees("does not give timecode_fps");
        let mut board = greeted(site.ports[1], "SUB");
        board.write_all(&encoded(&["\x01led"])).unwrap();
        user.goes_to("Publish")
            .types("Topic to publish on", "led")
            .sees("It goes to 1 subscriber (led)")
            .clicks("Publish");
        user.sees("Published on");
        assert!(read_message(&mut board)[1].starts_with(b"MADS\x01\0\0"));
        user.clicks("Form of the message")
            .clicks("MsgPack")
            .sees("cannot be read by led");
    });
}

#[test]
fn a_relaunch_that_moves_a_port_warns_first_and_keeps_the_stranded_listed() {
    with_each_broker(LAB, |site, user| {
        let _scale = site.agent("scale", &[]);
        user.goes_to("Agents").sees("1 running");
        let moved = mads_core::settings::free_ports().unwrap()[0].to_string();
        std::fs::write(
            site.path(),
            site.read()
                .replace(&format!(":{}", site.ports[0]), &format!(":{moved}")),
        )
        .unwrap();
        user.sees("older settings")
            .clicks("Relaunch")
            .sees("each must be restarted")
            .clicks("Relaunch now")
            .sees("was relaunched");
        user.sees("1 problem in the network")
            .goes_to("Problems")
            .sees("cannot reach the broker since the relaunch");
        user.goes_to("Settings")
            .sees("These still use the old settings: scale");
    });
}

#[test]
fn losses_and_silenced_problems_survive_a_restart_of_the_window() {
    let site = Site::new(LAB);
    let mut user = User::hosting(&site);
    let scale = site.agent("scale", &[]);
    let display = site.agent("display", &["force"]);
    user.goes_to("Agents").sees("2 running");
    drop(scale);
    user.clicks("1 problem in the network")
        .clicks("Silence: agent-lost")
        .sees("1 silenced problem");
    drop(user);
    let mut user = User::hosting(&site);
    user.goes_to("Agents");
    // libzmq subscribes again only when its socket is used.
    user.waits("its return", |user| {
        display.subscriber.poll(zmq::POLLIN, 0).is_ok() && user.can_see("Agent display: running")
    });
    user.sees("Agent scale: lost")
        .sees("No problems in the network");
    user.goes_to("Events").sees("Lane of scale: lost");
    assert!(user.window.state_mut().take_alerts().is_empty());
}

#[test]
fn a_broker_elsewhere_takes_only_its_password_and_is_shown_as_stale_while_it_is_gone() {
    let mut site = Site::new(LAB);
    site.open_to_editors();
    let broker = crate::user::other_broker(&site);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    user.enters("Edit password", "guess")
        .sees("refused that password")
        .writes(crate::support::agents::PASSWORD)
        .presses(Key::Enter)
        .sees("Running");
    drop(broker);
    user.sees("No link")
        .sees("may no longer be true")
        .sees("Problems are not known now");
    let _broker = crate::user::other_broker(&site);
    user.sees("Running")
        .presses(Key::F6)
        .sees("Forwarding is paused");

    user.goes_to("Settings")
        .presses_with(Modifiers::COMMAND, Key::Z)
        .sees("Saved, in use")
        .clicks("Section broker")
        .clicks("remote_edit")
        .clicks("Save");
    user.sees("this window is locked out, because remote_edit is off")
        .clicks("Save and serve");
    user.clicks("Relaunch to apply")
        .sees("this window is locked out");
    assert!(
        !std::fs::read_to_string(site.folder.path().join("studio.json"))
            .unwrap()
            .contains("sesame")
    );
}

#[cfg(unix)]
#[test]
fn a_window_takes_its_network_back_from_the_broker_that_it_left_or_offers_to() {
    use crate::support::programs::{BROKER, Running};
    for was_handed_over in [false, true] {
        let site = Site::new(LAB);
        site.use_ipc();
        drop(User::hosting(&site));
        let mut other = Running::start_quietly(
            BROKER,
            &["-d", "--no-discovery", "-s", site.path().to_str().unwrap()],
        );
        site.wait_until_served("[scale]");
        let path = site.folder.path().join("studio.json");
        let mut preferences: serde_json::Value =
            serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        preferences["files"][0]["handed_to"] = was_handed_over.then_some(other.0.id()).into();
        std::fs::write(path, preferences.to_string()).unwrap();

        let mut user = User::start(&[site.path().to_str().unwrap()], Some(site.folder.path()));
        if !was_handed_over {
            user.clicks("Take over");
        }
        user.sees("has taken the network back").sees("Running");
        assert!(other.0.wait().unwrap().success());
        site.wait_until_served("[scale]");
    }
}
