use eframe::egui::{Key, Modifiers};
use mads_core::wire::{self, Format, Message};

use crate::support::{Site, publish};
use crate::user::{User, watching};

#[test]
fn earlier_messages_are_read_with_what_changed() {
    let (_site, mut user, publisher) =
        watching([r#"{"v":1,"x":0}"#, r#"{"v":null}"#, r#"{"v":"off"}"#]);
    user.clicks("The message before").sees("Plot /v: null");
    user.clicks("Diff")
        .sees("/v was 1")
        .sees("/x is gone, and was 0");
    publish(&publisher, "t", r#"{"v":2.5}"#);
    user.clicks("The message before")
        .sees("no readable message before");
    user.clicks("Hold")
        .sees("Plot /v: 2.5")
        .sees("/v was \"off\"");
    assert_eq!(
        user.right_clicks("Plot /v")
            .clicks("Copy the pointer")
            .clipboard,
        "/v"
    );
}

#[test]
fn an_undecodable_message_is_shown_as_bytes_and_the_stream_goes_on() {
    let (_site, mut user, publisher) = watching(["[".repeat(200)]);
    user.sees("Shown as bytes: nested more than 100 levels deep");
    let send =
        |topic: &[u8], payload: &[u8]| publisher.send_multipart([topic, payload], 0).unwrap();
    send(b"a\xff", b"\x05\xff\xfe");
    send(b"a\xfe", b"1");
    user.sees("Topic a\\xfe")
        .clicks("Topic a\\xff")
        .sees("Shown as bytes: not Snappy data")
        .sees("05 ff fe");
    send(b"a\xff", br#"{"v":7}"#);
    user.clicks("Plot /v: 7").sees("a\\xff:/v is 7");
}

#[test]
fn a_blob_shows_its_metadata_and_its_picture() {
    let (_site, mut user, publisher) = watching(["{}"]);
    let send = |metadata: &str, bytes: &[u8]| {
        publisher
            .send_multipart([b"t", metadata.as_bytes(), bytes], 0)
            .unwrap()
    };
    for (format, width) in [
        (image::ImageFormat::Png, 30),
        (image::ImageFormat::Jpeg, 2000),
    ] {
        let mut encoded = std::io::Cursor::new(Vec::new());
        image::GrayImage::new(width, 20)
            .write_to(&mut encoded, format)
            .unwrap();
        send(r#"{"format":"jpg","frame":1}"#, encoded.get_ref());
        user.sees(&format!("A picture of {width} by 20 pixels"))
            .sees("Plot /frame: 1");
    }
    send(r#"{"width":4,"height":2}"#, &[9; 24]);
    user.sees("A picture of 4 by 2 pixels").sees("blob of 24 B");
    send("{}", br#"{"v":1}"#);
    user.sees("No preview").sees_no("Plot /v");
}

#[test]
fn a_message_is_published_in_either_format_here_and_on_another_broker() {
    let site = Site::new("");
    let mut host = User::hosting(&site);
    let (_publisher, subscriber) = site.link("oven");
    let mut guest = User::start(&["--attach", &site.uri()], None);
    for (user, label, format) in [
        (&mut host, "Plain JSON", Format::Json),
        (&mut guest, "MsgPack", Format::MsgPack),
    ] {
        user.goes_to("Publish")
            .types("Topic to publish on", "oven")
            .clicks("Form of the message")
            .clicks(label);
        user.types("Payload to publish", "{\"set\": }")
            .sees("Not JSON: expected value at line 1 column 9");
        user.types("Payload to publish", "{\"set\": 180}")
            .presses_with(Modifiers::COMMAND, Key::Enter);
        user.sees("Published on \"oven\"");
        let decoded = wire::decode(&Message::new(0.0, &subscriber.recv_multipart(0).unwrap()));
        assert_eq!(
            (
                decoded.format,
                decoded.payload.unwrap().get("set").unwrap().as_i64()
            ),
            (format, Some(180))
        );
    }
    host.types("Topic to publish on", "control")
        .clicks("Publish")
        .sees("may restart or end");
}

#[test]
fn agent_events_are_listed_and_lead_to_their_moment_in_the_plots() {
    let (_site, mut user, publisher) = watching([r#"{"v":1}"#]);
    user.clicks("Plot /v: 1")
        .goes_to("Events")
        .sees("No agent has reported yet");
    publish(
        &publisher,
        "agent_event",
        r#"{"name":"imu","hostname":"rig","event":"startup"}"#,
    );
    publish(
        &publisher,
        "agent_event",
        r#"{"name":"imu","hostname":"rig","event":"message","info":{"error":"no port"}}"#,
    );
    user.sees("imu on rig: startup")
        .sees("imu on rig: message no port")
        .clicks("Show on the plots: message of imu")
        .sees("Follow")
        .sees("A of t:/v");
}

#[test]
fn a_message_that_is_published_just_before_quitting_arrives() {
    let site = Site::new("");
    let host = User::hosting(&site);
    let (_publisher, subscriber) = site.link("oven");
    let guest = User::start(&["--attach", &site.uri()], None);
    for (mut user, number) in [(guest, "1"), (host, "2")] {
        user.goes_to("Publish")
            .types("Topic to publish on", "oven")
            .types("Payload to publish", number);
        user.presses_with(Modifiers::COMMAND, Key::Enter);
        drop(user);
        assert_eq!(crate::support::receive(&subscriber), number);
    }
}
