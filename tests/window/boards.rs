//! Commands for a board, whose buffer is small.

use std::io::Write as _;
use std::net::TcpStream;

use crate::support::Site;
use crate::support::programs::{INSPECT, run};
use crate::support::zmtp::{encoded, greeted, read_message};
use crate::user::{User, other_broker, with_each_broker};

const SECTIONS: &str = "[led]\nsub_topic = ['led']\n";
const COMMAND: &str = r#"{"on":1}"#;

fn board(site: &Site) -> TcpStream {
    let mut asking = greeted(site.ports[2], "REQ");
    let request = encoded(&["", "v2.4.0", "settings", "led"]);
    asking.write_all(&request).unwrap();
    read_message(&mut asking);
    let mut board = greeted(site.ports[1], "SUB");
    board.write_all(&encoded(&["\x01led"])).unwrap();
    board
}

fn too_long() -> String {
    format!(r#"{{"text":"{}"}}"#, "x".repeat(118))
}

#[test]
fn a_command_goes_as_it_is_and_one_that_is_too_long_is_not_just_published() {
    with_each_broker(SECTIONS, |site, user| {
        let mut board = board(site);
        user.goes_to("Publish")
            .types("Topic to publish on", "led")
            .types("Payload to publish", COMMAND)
            .sees("1 subscriber (led). For a board, no time and host are added")
            .clicks("Publish")
            .sees("Published on");
        assert_eq!(read_message(&mut board)[2], COMMAND.as_bytes());
        assert!(!user.can_see("dropped"));
        user.types("Payload to publish", &too_long())
            .clicks("Publish")
            .sees("(led). It is probably dropped by led: it has 129 bytes");
    });
}

#[test]
fn so_it_does_where_the_subscribers_are_not_known_and_with_pub() {
    let site = Site::new(SECTIONS);
    let broker = other_broker(&site);
    let mut board = board(&site);
    crate::support::until("the board", || {
        broker.status().subscribers_of(b"led").count() == 1
    });
    let args = [
        "pub",
        &site.uri(),
        "led",
        COMMAND,
        "--uncompressed",
        "--as-is",
    ];
    assert_eq!(run(INSPECT, &args).0, 0);
    assert_eq!(read_message(&mut board)[2], COMMAND.as_bytes());

    let mut user = User::start(&["--attach", &site.uri()], None);
    user.goes_to("Publish")
        .types("Topic to publish on", "led")
        .types("Payload to publish", COMMAND)
        .clicks("Form of the message")
        .clicks("Plain JSON")
        .clicks("Publish")
        .sees("Published on");
    assert_eq!(read_message(&mut board)[2], COMMAND.as_bytes());
    user.types("Payload to publish", &too_long())
        .clicks("Publish")
        .sees("A board would probably drop it");
}

#[test]
fn a_topic_for_commands_is_no_problem_and_a_typo_is_one() {
    let site = Site::new("[scale]\npub_topic = 'force'\n[led]\nsub_topic = ['lamp', 'force']\n");
    let mut user = User::hosting(&site);
    user.sees("No problems in the network");
    site.write("[scale]\npub_topic = 'force'\n[led]\nsub_topic = ['lamp', 'froce']\n");
    let publisher = site.publisher("");
    crate::support::publish(&publisher, "force", "1");
    user.goes_to("Problems")
        .sees("led gets nothing from \"froce\"")
        .sees("1 problem in the network");
}
