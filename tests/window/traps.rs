//! What a new user does in the first hour must neither fail silently nor do harm.

use eframe::egui::{Event, Key, Modifiers};
use mads_core::settings::free_ports;

use crate::support::{Site, publish};
use crate::user::{User, watching};

fn editing(site: &Site, section: &str) -> User {
    let mut user = User::hosting(site);
    user.goes_to("Settings")
        .clicks(&format!("Section {section}"));
    user
}

#[test]
fn publish_starts_in_the_form_that_boards_read_and_counts_its_receivers() {
    let site = Site::new("");
    std::fs::write(
        site.path(),
        site.read()
            .replace("[agents]\n", "[agents]\ncompression = 'none'\n"),
    )
    .unwrap();
    let mut user = User::hosting(&site);
    user.goes_to("Publish").sees("Arduino boards read it");
    user.types("Topic to publish on", "lamp")
        .clicks("Publish")
        .sees("nobody subscribes");
    let (_publisher, board) = site.link("lamp");
    user.types("Topic to publish on", "LA")
        .clicks("Complete to lamp");
    user.types("Payload to publish", "[true]")
        .clicks("Publish")
        .sees("to 1 subscriber");
    let frames = board.recv_multipart(0).unwrap();
    assert_eq!(
        (&frames[1][..7], &frames[2][..]),
        (&b"MADS\x01\0\0"[..], &b"[true]"[..])
    );

    user.clicks("Saved messages").clicks("Save this message");
    drop(user);
    let mut user = User::hosting(&site);
    user.goes_to("Publish")
        .clicks("Saved messages")
        .clicks("lamp  [true]");
    assert_eq!(user.text_of("Payload to publish"), "[true]");
}

#[test]
fn a_banner_moves_nothing_and_letters_do_nothing() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let before = ["Plots page", "Help"].map(|it| user.place_of(it));
    for key in [Key::P, Key::X, Key::R, Key::P] {
        user.presses(key);
    }
    let (publisher, subscriber) = site.link("t");
    publish(&publisher, "t", "1");
    assert_eq!(crate::support::receive(&subscriber), "1");
    user.presses(Key::F6).sees("Forwarding is paused");
    assert_eq!(["Plots page", "Help"].map(|it| user.place_of(it)), before);
    assert!(!user.can_see("Relaunching"));
    user.presses(Key::F1)
        .clicks("Chapter The window")
        .sees("Plot a sensor")
        .clicks("Close the help");
}

#[test]
fn a_number_keeps_its_type_reads_a_comma_and_is_never_rejected_in_silence() {
    let site = Site::new("[a]\n# In mm\ngain = 0.586\nepsilon = 30.0 # at most 50\n");
    let mut user = editing(&site, "a");
    user.sees("# In mm").sees("# at most 50");
    user.types("gain", "0,61").types("epsilon", "31").saves();
    site.wait_until_served("gain = 0.61\nepsilon = 31.0 #");

    user.types("gain", "1,250")
        .types("epsilon", "32")
        .sees("An entry is rejected");
    assert_eq!(user.text_of("gain"), "1,250");
    user.clicks("Save")
        .sees("Save these changes?")
        .sees("\"1,250\" for gain in [a] is rejected");
    user.clicks("Save and serve");
    site.wait_until_served("gain = 0.61\nepsilon = 32.0 #");
    user.clicks("Save")
        .sees("Nothing was saved")
        .clicks("It is 1250")
        .saves();
    site.wait_until_served("gain = 1250.0");
}

#[test]
fn undo_in_a_field_goes_back_through_the_whole_file() {
    let site = Site::new("[a]\nx = 1\ny = 2\n");
    let mut user = editing(&site, "a");
    user.types("x", "10").types("y", "20");
    user.presses_with(Modifiers::COMMAND, Key::Z)
        .presses_with(Modifiers::COMMAND, Key::Z);
    user.waits("both old values", |user| {
        [user.text_of("x"), user.text_of("y")] == ["1", "2"]
    });
}

#[test]
fn enter_twice_keeps_a_new_agent_and_a_deletion_can_be_undone() {
    let site = Site::new("\n# WEBCAM\n[webcam]\n");
    let mut user = editing(&site, "webcam");
    let place = user.place_of("New agent");
    user.clicks("New agent")
        .writes("oven")
        .presses(Key::Enter)
        .sees("Section oven")
        .presses(Key::Enter);
    user.waits("the focus", |user| user.has_focus_on("pub_topic"))
        .presses(Key::Enter);
    user.sees("No agent in this file subscribes");
    assert_eq!(user.place_of("New agent"), place);

    user.clicks("Section webcam")
        .clicks("Delete this agent")
        .sees_no("Section webcam");
    user.clicks("Undo the deletion")
        .clicks("Section webcam")
        .sees_no("Deleted the agent");
    user.clicks("Delete this agent").saves();
    site.wait_until_served("[oven]");
    assert!(!site.read().contains("WEBCAM"));
}

#[test]
fn a_file_that_opens_to_the_network_can_be_edited_without_being_served() {
    let site = Site::new("[a]\nx = 1\n");
    std::fs::write(
        site.path(),
        site.read().replace("tcp://127.0.0.1", "tcp://*"),
    )
    .unwrap();
    let mut user = User::start(&[], Some(site.folder.path()));
    user.drops(&site.path())
        .clicks("Edit without serving")
        .sees("Stopped");
    user.clicks("Section a")
        .types("x", "2")
        .saves()
        .sees("Saved, not in use");
    assert!(site.read().contains("x = 2") && site.served_to("a").is_none());
    user.clicks("Start")
        .sees("Let other computers connect?")
        .clicks("Cancel");
}

#[test]
fn the_graph_draws_every_declared_output_and_edits_agents_and_topics() {
    let site = Site::new("[smooth]\nsub_topic = ['raw']\npub_topic = 'smooth'\n[raw]\n");
    let mut user = User::hosting(&site);
    user.goes_to("Routing")
        .sees("smooth topic")
        .right_clicks("raw topic")
        .clicks("Rename the topic…");
    user.writes("adc").presses(Key::Enter).saves();
    site.wait_until_served("sub_topic = ['adc']\npub_topic = 'smooth'\n[raw]\npub_topic = \"adc\"");
    user.goes_to("Routing")
        .right_clicks("raw agent")
        .clicks("Rename the agent…");
    user.writes("board")
        .presses(Key::Enter)
        .sees("Section board");
    user.goes_to("Routing")
        .right_clicks("smooth agent")
        .clicks("Delete the agent")
        .sees_no("smooth agent");
}

#[test]
fn live_topics_count_and_the_tester_says_when_it_answers_from_unsaved_edits() {
    let site = Site::new(
        "[sensor]\n[sensor2]\n[plot]\nsub_topic = ['sensor']\n[log]\nsub_topic = ['liv']\n",
    );
    let mut user = editing(&site, "plot");
    user.clicks("1 note")
        .sees("log has no publisher for \"liv\"")
        .sees("Needs MADS 2.4.1");
    let publisher = site.publisher("");
    (0..20).for_each(|n| publish(&publisher, &format!("live{n:02}"), "1"));
    user.sees_no("log has no publisher for \"liv\"")
        .clicks("Subscribe to sensor/#");
    user.goes_to("Tester")
        .sees("include unsaved edits")
        .saves()
        .sees_no("include unsaved edits");
    user.clicks("All 25 topics")
        .sees("Test live10")
        .presses(Key::Escape);
    user.types("Subscription to test", "live0, sensor/#")
        .clicks("What the subscription catches")
        .sees("Catches 11 of");
}

#[test]
fn a_search_is_shown_in_the_form_and_goes_on_in_the_text() {
    let site = Site::new("[a]\nepsilon = 1\n[b]\nx = 1\nepsilon = 2\nlimits = { low = 1 }\n");
    let mut user = editing(&site, "b");
    user.clicks("Fold limits").sees_no("limits.low");
    user.presses_with(Modifiers::COMMAND, Key::F)
        .writes("EPS")
        .sees("Found in epsilon");
    user.clicks("File text").sees(": 2 of 2");
    user.presses_with(Modifiers::COMMAND, Key::F)
        .does([Event::PointerGone])
        .presses(Key::Enter)
        .sees(": 1 of 2");
}

#[test]
fn a_plain_publisher_is_a_source_whose_format_can_be_named() {
    let port = free_ports().unwrap()[0];
    let publisher = zmq::Context::new().socket(zmq::XPUB).unwrap();
    publisher.bind(&format!("tcp://127.0.0.1:{port}")).unwrap();
    let mut user = User::start(&["--attach", &format!("sub://127.0.0.1:{port}")], None);
    user.sees("Connected");
    publisher.recv_bytes(0).unwrap();
    publisher
        .send_multipart([&b"arm"[..], b"\x81\xa3yaw\xf4"], 0)
        .unwrap();
    user.clicks("Topic arm")
        .sees("Shown as bytes")
        .clicks("Read as MsgPack");
    user.clicks("Plot /yaw: -12").sees("is -12");
}

#[test]
fn numbers_in_strings_are_plotted() {
    let (_site, mut user, _publisher) = watching([r#"{"c":"18,5","body":"{\"amp\":4.25}"}"#]);
    user.clicks("Plot /c as a number").sees("is 18.5");
    user.clicks("Plot /body/amp: 4.25").sees("is 4.25");
}
