use mads_core::broker::Command;
use mads_core::settings::Role;

use crate::support::{Site, is_silent, until};
use crate::{command, logged, pause, start};

#[test]
fn any_frames_pass_verbatim_and_are_counted() {
    let site = Site::new("");
    let broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    let messages: [Vec<Vec<u8>>; 3] = [
        vec![b"t".into()],
        vec![b"t\xff".into(), vec![], vec![7; 1 << 20], vec![]],
        (0..40).map(|n| vec![b't'; n + 1]).collect(),
    ];
    for frames in &messages {
        publisher.send_multipart(frames, 0).unwrap();
        assert_eq!(&subscriber.recv_multipart(0).unwrap(), frames);
    }
    let bytes = messages
        .iter()
        .flatten()
        .map(|frame| frame.len() as u64)
        .sum();
    until("the counters", || {
        let counters = broker.counters();
        (
            counters.forwarded.messages,
            counters.received.bytes,
            counters.queued_bytes,
        ) == (3, bytes, 0)
    });
}

#[test]
fn a_pause_holds_more_than_a_hundred_thousand_messages_in_order() {
    const COUNT: u64 = 120_000;
    let site = Site::new("");
    let broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    pause(&broker);
    (0..COUNT).for_each(|n| publisher.send(&format!("t{n}"), 0).unwrap());
    until("the messages", || broker.counters().held == COUNT);
    assert!(is_silent(&subscriber));
    broker.command(Command::Resume).unwrap();
    for n in 0..COUNT {
        assert_eq!(
            subscriber.recv_bytes(0).unwrap(),
            format!("t{n}").as_bytes()
        );
    }
}

#[test]
fn a_pause_past_its_bound_keeps_the_oldest_and_counts_the_rest() {
    let site = Site::new("max_queue_mib = 1\n");
    let broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    pause(&broker);
    (0..30).for_each(|n| {
        publisher
            .send_multipart([vec![b't', n], vec![0; 100_000]], 0)
            .unwrap()
    });
    until("the messages", || {
        (broker.counters().held, broker.counters().dropped) == (10, 20)
    });
    command(&broker, Command::Resume, "20 messages did not fit");
    (0..10).for_each(|n| assert_eq!(subscriber.recv_multipart(0).unwrap()[0], [b't', n]));
    assert!(is_silent(&subscriber));
}

#[test]
fn a_stalled_subscriber_is_named_and_cut_off_while_another_loses_nothing() {
    for (size, count) in [(100, 200_000), (1 << 20, 100)] {
        let site = Site::new("max_queue_mib = 8\n");
        let broker = start(&site);
        let _stalled = site.connect(zmq::SUB, 1, |socket| {
            socket.set_rcvhwm(1).unwrap();
            socket.set_rcvbuf(4096).unwrap();
            socket.set_subscribe(b"").unwrap();
        });
        drop(site.publisher(""));
        let (publisher, reader) = site.link("t");
        let is_stalled = |peer: &&mads_core::broker::Peer| {
            peer.role == Role::Subscriber && *peer.topics == ["".into()]
        };
        until("the peer", || {
            broker.status().peers.iter().any(|peer| is_stalled(&peer))
        });
        let address = broker
            .status()
            .peers
            .iter()
            .find(is_stalled)
            .unwrap()
            .address
            .unwrap();

        let at_a_time = (100_000 / size).max(1);
        for first in (0..count).step_by(at_a_time) {
            let batch = || {
                (first..first + at_a_time)
                    .map(|n| vec![format!("t{n}").into_bytes(), vec![0; size]])
            };
            batch().for_each(|frames| publisher.send_multipart(frames, 0).unwrap());
            batch().for_each(|frames| assert!(reader.recv_multipart(0).unwrap() == frames));
            assert!(broker.counters().queued_bytes < 14 << 20);
        }
        logged(
            &broker,
            &format!("Overflow: disconnected the subscriber at {address}"),
        );
    }
}

#[test]
fn a_subscriber_that_does_not_read_is_shown_as_falling_behind_until_it_does() {
    let site = Site::new("");
    let broker = start(&site);
    let slow = site.connect(zmq::SUB, 1, |socket| {
        socket.set_rcvhwm(1).unwrap();
        socket.set_subscribe(b"t").unwrap();
    });
    let publisher = site.publisher("t");
    (0..40).for_each(|_| publisher.send(vec![b't'; 1 << 20], 0).unwrap());
    let is_behind = || broker.status().peers.iter().any(|peer| peer.falling_behind);
    until("the mark", is_behind);
    (0..40).for_each(|_| assert_eq!(slow.recv_bytes(0).unwrap().len(), 1 << 20));
    until("the mark to go", || !is_behind());
}

#[test]
fn a_prefix_subscribed_twice_is_cancelled_when_its_client_leaves() {
    let site = Site::new("");
    let broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    subscriber.set_subscribe(b"t").unwrap();
    until("both subscriptions", || {
        broker.counters().subscriptions_received.messages == 2
    });
    drop(subscriber);
    assert_eq!(publisher.recv_bytes(0).unwrap(), b"\0t");
}

#[test]
fn a_tap_that_nobody_reads_skips_but_never_holds_up_forwarding() {
    let site = Site::new("");
    let (inlet, stream) = mads_core::source::Stream::lossy();
    let mut options = crate::options(&site);
    options.tap = Some(inlet);
    let _broker = mads_core::broker::Broker::start(options).unwrap();
    let (publisher, subscriber) = site.link("t");
    for _ in 0..200 {
        publisher.send(vec![b't'; 1 << 20], 0).unwrap();
        assert_eq!(subscriber.recv_bytes(0).unwrap().len(), 1 << 20);
    }
    let mut tapped = 0;
    until("the tap", || {
        tapped += stream.receive(std::time::Duration::ZERO).len() as u64;
        tapped + stream.skipped() == 200
    });
    assert!(tapped > 0 && stream.skipped() > 0);
}

#[test]
fn topic_counts_stay_exact_in_a_flood_that_the_store_cannot_hold() {
    use std::io::Write as _;

    use crate::support::zmtp::{encoded, greeted};

    let site = Site::new("");
    let store = mads_core::store::Store::start(1 << 20, Default::default()).unwrap();
    let mut options = crate::options(&site);
    options.tap = Some(store.open("s".into()));
    let broker = mads_core::broker::Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    let mut publisher = greeted(site.ports[0], "PUB");
    let [a, b] = ["a", "b"].map(|topic| encoded(&[topic, &format!("{:150}", 1)]));
    let chunk = [a.repeat(300), b.repeat(100)].concat();
    let mut chunks = 0;
    // On a busy computer, the store may keep up with a flood.
    until("skipped messages", || {
        (0..2500).for_each(|_| publisher.write_all(&chunk).unwrap());
        chunks += 2500;
        let history = store.snapshot();
        let source = history.source(&"s".into());
        source.is_some_and(|it| it.skipped() > 0)
    });
    until("the counts", || {
        let history = store.snapshot();
        let source = history.source(&"s".into());
        let total = |name: &str| Some(source?.topic(&name.into())?.total());
        [total("a"), total("b")] == [Some(300 * chunks), Some(100 * chunks)]
    });
}
