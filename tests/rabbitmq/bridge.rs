use std::sync::Mutex;
use std::time::Duration;

use mads_core::bridge::Bridge;
use mads_core::broker::{Broker, Options};
use mads_core::source::JoinOptions;

use crate::client::Client;
use crate::server::{SHARED, Server};
use crate::source::{feed, payloads};
use crate::support::{Site, is_silent, publish, receive, until};

pub fn broker(site: &Site) -> Broker {
    let mut options = Options::new(site.path());
    options.discovery = false;
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn bridge(source: &str, destination: &str) -> Bridge {
    Bridge::new(source.parse().unwrap(), destination.parse().unwrap())
}

/// Runs the bridge for as long as the test, which is given a way to wait for what it says.
fn with(bridge: &Bridge, test: impl FnOnce(&dyn Fn(&str) -> String)) -> [u64; 2] {
    let options = JoinOptions::default();
    let log = Mutex::new(Vec::<String>::new());
    let said = |words: &str| {
        let find = || {
            log.lock()
                .unwrap()
                .iter()
                .find(|line| line.contains(words))
                .cloned()
        };
        until(words, || find().is_some());
        find().unwrap()
    };
    std::thread::scope(|scope| {
        let running =
            scope.spawn(|| bridge.run(&options, &|line| log.lock().unwrap().push(line.to_owned())));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&said)));
        options.cancel.cancel();
        let counts = running.join().unwrap().unwrap();
        assert!(outcome.is_ok(), "{log:?}");
        counts
    })
}

#[test]
fn a_restart_of_the_server_in_mid_stream_loses_nothing_that_fits_the_buffer() {
    let mut server = Server::start();
    let site = Site::new("");
    let _broker = broker(&site);
    let address = Client::new(&server, "lab").address;
    let mut kept = feed(&format!("{address}&queue=desk"), &[]);
    let mut passing = feed(&address, &["late"]);
    with(&bridge(&site.uri(), &address), |said| {
        let publisher = site.publisher("");
        let mut heard = Vec::new();
        let send = |numbers: std::ops::Range<u32>| {
            numbers.for_each(|n| {
                publish(&publisher, "t", &n.to_string());
                std::thread::sleep(Duration::from_millis(2));
            })
        };
        send(0..100);
        heard.extend(payloads(&mut kept, 50));
        kept.confirm(50);
        std::thread::scope(|scope| {
            scope.spawn(|| server.stop());
            send(100..1000);
        });
        send(1000..1100);
        said("is down");
        server.resume();
        assert!(said("is back").ends_with("dropped: 0."));
        while heard.last().is_none_or(|last| last != "1099") {
            heard.extend(payloads(&mut kept, 1));
            kept.confirm(heard.len() as u64);
        }
        // What was not confirmed comes again, but nothing is missing or early.
        let mut seen = std::collections::HashSet::new();
        heard.retain(|number| seen.insert(number.clone()));
        assert_eq!(heard, Vec::from_iter((0..1100).map(|n| n.to_string())));
    });
    // The named queue takes this too, so the server cannot tell when the other one is back.
    let client = Client::new(&server, "lab");
    until("the passing queue to be bound again", || {
        client.publish("late", "7");
        !passing.receive(Duration::ZERO).unwrap().unwrap().is_empty()
    });
}

#[test]
fn between_a_network_and_an_exchange_each_message_appears_once_on_each_side() {
    let site = Site::new("");
    let client = Client::new(&SHARED, "both");
    let _broker = broker(&site);
    let mut both = bridge(&site.uri(), &client.address);
    (both.is_two_way, both.topics, both.id) = (true, vec!["room/+".into()], "b".into());
    let (_publisher, subscriber) = site.link("room");
    let counts = with(&both, |_| {
        client.publish_when_bound("other.1", "{}");
        client.bind("both", "#");
        client.publish("room.1", r#"{"v":1}"#);
        assert_eq!(receive(&subscriber), r#"{"v":1,"mads_relay_path":["b"]}"#);
        publish(&site.publisher("room/"), "room/2", r#"{"v":2}"#);
        assert_eq!(receive(&subscriber), r#"{"v":2}"#);
        assert_eq!(client.receive("both").0, "room.1");
        assert_eq!(
            client.receive("both"),
            ("room.2".into(), r#"{"v":2,"mads_relay_path":["b"]}"#.into())
        );
        assert!(is_silent(&subscriber) && client.take("both").is_none());
    });
    assert_eq!(counts, [1, 1]);
}

#[test]
fn blobs_cross_between_networks_and_what_does_not_fit_the_buffer_is_counted() {
    let near = Site::new("");
    let far = Site::new("");
    let _near_broker = broker(&near);
    let far_broker = broker(&far);
    let mut one_way = bridge(&near.uri(), &far.uri());
    one_way.buffer_bytes = 1_050_000;
    let (_publisher, subscriber) = far.link("camera");
    with(&one_way, |said| {
        let publisher = near.publisher("");
        let blob = vec![b"camera".to_vec(), b"{}".to_vec(), vec![0xff; 100_000]];
        publisher.send_multipart(&blob, 0).unwrap();
        assert_eq!(subscriber.recv_multipart(0).unwrap(), blob);
        drop(far_broker);
        assert!(is_silent(&subscriber));
        (0..25).for_each(|_| publisher.send_multipart(&blob, 0).unwrap());
        said("is full");
        assert!(is_silent(&subscriber));
        let _far_broker = broker(&far);
        assert!(said("is back").ends_with("kept for it: 10; dropped: 15."));
        (0..10).for_each(|_| assert_eq!(subscriber.recv_multipart(0).unwrap(), blob));
    });
}

#[test]
fn a_message_that_the_server_refuses_is_left_out_and_those_after_it_cross() {
    let site = Site::new("");
    let client = Client::new(&SHARED, "picky");
    let _broker = broker(&site);
    client.bind("picky", "#");
    with(&bridge(&site.uri(), &client.address), |said| {
        let publisher = site.publisher("");
        let huge = format!("{:?}", "x".repeat(1_100_000));
        for payload in ["1", &huge, "2", &huge, "3"] {
            publish(&publisher, "t", payload);
        }
        assert!(said("is left out").contains("larger than"));
        let mut heard = Vec::new();
        while heard.last().is_none_or(|last| last != "3") {
            heard.push(client.receive("picky").1);
        }
        assert!(heard.len() <= 5, "{heard:?}");
        heard.dedup();
        assert_eq!(heard, ["1", "2", "3"]);
    });
}

#[test]
fn a_named_queue_waits_for_the_subscribers_of_a_broker_that_has_restarted() {
    let client = Client::new(&SHARED, "return");
    let site = Site::new("");
    let first = broker(&site);
    with(
        &bridge(&format!("{}&queue=return", client.address), &site.uri()),
        |said| {
            let (publisher, logger) = site.link("k");
            client.publish_when_bound("k", "0");
            assert_eq!(receive(&logger), "0");
            assert!(client.publish("other", "1"));
            said("Nobody subscribes to \"other\". Such messages are dropped");
            drop((first, publisher, logger));
            assert!(client.publish("k", "1"));
            said("is down");

            // The bridge uses the form that the new settings ask for.
            std::fs::write(
                site.path(),
                site.read()
                    .replace("[agents]\n", "[agents]\ncompression = 'none'\n"),
            )
            .unwrap();
            let _second = broker(&site);
            std::thread::sleep(Duration::from_secs(3));
            let frames = site.subscriber("k").recv_multipart(0).unwrap();
            assert!(frames[1].starts_with(b"MADS") && frames[2] == b"1");
        },
    );
}
