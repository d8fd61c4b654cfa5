//! What real boards and firmware send and expect, and what a listener must not lose unsaid.

use std::io::Write as _;
use std::time::Duration;

use mads_core::broker::Command;
use mads_core::source::{Feed, Request};

use crate::start;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::zmtp::{encoded, greeted};
use crate::support::{Site, until, write_bag};

#[test]
fn pub_and_the_demo_send_what_boards_read_if_the_settings_ask_for_it() {
    let site = Site::new("");
    std::fs::write(
        site.path(),
        site.read()
            .replace("[agents]\n", "[agents]\ncompression = 'none'\n"),
    )
    .unwrap();
    let _broker = start(&site);
    let (_publisher, board) = site.link("");
    assert_eq!(run(INSPECT, &["pub", &site.uri(), "lamp", "7"]).0, 0);
    let _demo = Running::start_quietly(INSPECT, &["demo", &site.uri()]);
    for _ in 0..200 {
        let frames = board.recv_multipart(0).unwrap();
        assert!(
            frames[1].starts_with(b"MADS\x01\0\0")
                && serde_json::from_slice::<serde_json::Value>(&frames[2]).is_ok()
        );
    }
}

#[test]
fn strings_are_exported_as_sent_unless_they_have_a_decimal_comma() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    write_bag(
        &path,
        [(1.0, "t", r#"["00417","-1.10","-18,5","-x",nan]"#.to_owned())],
    );
    let cells = |flags: &[&str]| {
        let (_, table, _) = run(
            INSPECT,
            &[&["export", path.to_str().unwrap(), "--field=t:/*"], flags].concat(),
        );
        Vec::from_iter(table.lines().skip(1).map(|row| row.replace("t:/*,1,", ""))).join(" ")
    };
    assert_eq!(cells(&[]), "00417 -1.10 \"'-18,5\" '-x");
    assert_eq!(cells(&["--decimal-comma"]), "00417 -1.10 -18.5 '-x");
}

#[test]
fn a_bridge_from_a_brokers_own_backend_is_refused_as_a_loop() {
    let site = Site::new("");
    let _broker = start(&site);
    let (code, _, errors) = run(
        INSPECT,
        &[
            "bridge",
            &format!("sub://127.0.0.1:{}", site.ports[1]),
            &site.uri(),
        ],
    );
    assert!(code == 1 && errors.contains("round for ever"), "{errors}");
}

#[test]
fn a_reader_that_was_away_is_told_of_every_missing_message_and_every_outage() {
    let site = Site::new("max_queue_mib = 1024\n");
    let broker = start(&site);
    let mut feed = Feed::open(&site.uri().parse().unwrap(), &Request::default()).unwrap();
    drop(site.publisher(""));
    let mut publisher = greeted(site.ports[0], "PUB");
    let blob = encoded(&[vec![b't'], vec![0; 1 << 20]]);
    (0..300).for_each(|_| publisher.write_all(&blob).unwrap());
    until("the delivery", || {
        broker.counters().received.messages == 300 && broker.counters().queued_bytes == 0
    });
    broker.command(Command::Stop).unwrap();
    broker.command(Command::Start).unwrap();
    drop(site.publisher(""));

    let mut kept = 0;
    let mut news = Vec::new();
    until("an account of all", || {
        kept += feed.receive(Duration::ZERO).unwrap().unwrap().len();
        news.extend(feed.take_news());
        let counts = news
            .iter()
            .filter(|it| it.contains(" missing: "))
            .map(|it| it.split(' ').next().unwrap().parse::<usize>().unwrap());
        kept + counts.sum::<usize>() == 300
    });
    // It may have looked before its link was up again.
    let tells_of_outage =
        |it: &String| it.contains("lost 1 time") || it.contains("The source is gone");
    assert!(
        kept < 300 && news.iter().any(tells_of_outage),
        "{kept} {news:?}"
    );
}
