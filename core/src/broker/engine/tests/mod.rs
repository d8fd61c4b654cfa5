mod bounds;
mod outages;
mod watching;

use std::time::Duration;

use super::fake::{Rig, handshake, message};
use super::ledger::MAX_COUNTED_TOPICS;
use super::*;
use crate::broker::Peer;
use crate::settings::{Prefix, Settings};
use crate::stream::Stream;

const MIB: usize = 1 << 20;

fn rig() -> Rig {
    Rig::new(|_| {}, None)
}

impl Rig {
    /// As the supervisor would have it after a second.
    fn peer(&mut self, id: PeerId) -> Peer {
        self.wait(1.0);
        let reports = std::iter::from_fn(|| self.reports.try_recv().ok());
        let lists = reports.filter_map(|report| match report {
            Report::Peers { peers, .. } => Some(peers),
            _ => None,
        });
        lists
            .last()
            .unwrap()
            .into_iter()
            .find(|peer| peer.id == id)
            .unwrap()
    }

    /// Who has been reported as gone, why, and how many messages each has lost.
    fn departures(&mut self) -> Vec<(PeerId, String, u64)> {
        let reports = std::iter::from_fn(|| self.reports.try_recv().ok());
        let departure = |report| match report {
            Report::Departed {
                peer,
                departure,
                lost,
            } if lost.messages > 0 || !matches!(departure, Departure::Left | Departure::Closed) => {
                Some((peer.id, format!("{departure:?}"), lost.messages))
            }
            _ => None,
        };
        reports.filter_map(departure).collect()
    }

    #[track_caller]
    fn has_dropped(&mut self, id: PeerId, reason: &str) {
        let departures = self.departures();
        assert!(
            matches!(&departures[..], [(gone, why, _)] if *gone == id && why.contains(reason)),
            "{departures:?}"
        );
        assert!(self.wire(id).is_closed);
    }
}

#[test]
fn any_sizes_splits_and_partial_writes_give_each_subscriber_its_messages_in_order() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut rig = Rig::new(|setup| setup.max_queue_bytes = usize::MAX, None);
    let prefixes: [&[u8]; 3] = [b"", b"a", b"ab"];
    let subscribers = prefixes.map(|it| rig.subscriber(it));
    let publisher = rig.connect(Role::Publisher, 0);
    let mut stream = Vec::new();
    let mut expected = [(); 3].map(|()| Vec::new());
    for number in 0..3000_u32 {
        let topic: &[u8] = random.choice([&b"a"[..], b"ab", b"ab", b"b"]).unwrap();
        let most = if number % 100 == 0 { 21 } else { 13 };
        let sent = message(&[
            topic,
            &number.to_be_bytes(),
            &vec![number as u8; random.usize(..1 << random.clone().usize(0..most))],
        ]);
        for (_, own) in prefixes
            .iter()
            .zip(&mut expected)
            .filter(|(it, _)| topic.starts_with(it))
        {
            own.extend_from_slice(&sent);
        }
        stream.extend(sent);
    }
    let mut rest = &stream[..];
    while !rest.is_empty() {
        for id in subscribers {
            let bits = random.usize(0..20);
            rig.make_room(id, random.usize(..1 << bits));
        }
        let bits = random.usize(0..19);
        rig.send(
            publisher,
            rest.split_off(..random.usize(1..=1 << bits).min(rest.len()))
                .unwrap(),
        );
    }
    for (id, expected) in subscribers.into_iter().zip(expected) {
        rig.make_room(id, usize::MAX);
        assert!(rig.take(id) == expected);
    }
    assert_eq!(rig.engine.backlog.bytes(), 0);
}

#[test]
fn a_ping_between_the_frames_of_a_message_is_answered_and_left_out() {
    let mut rig = rig();
    let subscriber = rig.subscriber(b"");
    let publisher = rig.connect(Role::Publisher, 1);
    rig.send(publisher, b"\x01\x01t\x04\x08\x04PING\0\0x\x00\x02hi");
    assert_eq!(rig.take(subscriber), message(&[b"t", b"hi"]));
    assert_eq!(rig.take(publisher), b"\x04\x06\x04PONGx");
}

#[test]
fn each_peer_has_exact_counts_by_topic_and_the_rest_together() {
    let mut rig = rig();
    let subscriber = rig.subscriber(b"0");
    let publisher = rig.connect(Role::Publisher, 0);
    for number in (0..1000).chain([0, 0]) {
        rig.send(
            publisher,
            &message(&[format!("{number:03}").as_bytes(), b"1234567"]),
        );
    }
    let count = |messages| Count {
        messages,
        bytes: 10 * messages,
    };
    let sent = rig.peer(publisher).traffic;
    assert_eq!(
        (sent.total, sent.by_topic.len()),
        (count(1002), MAX_COUNTED_TOPICS)
    );
    assert_eq!(
        sent.by_topic[..2],
        [("000".into(), count(3)), ("001".into(), count(1))]
    );
    rig.make_room(subscriber, 4);
    rig.send(publisher, &message(&[b"000", b"1234567"]));
    let passed = rig.peer(subscriber);
    assert_eq!(
        (passed.traffic.total, passed.traffic.by_topic[0].1),
        (count(103), count(4))
    );
    assert_eq!(
        (
            passed.traffic.queued_bytes,
            passed.traffic.queued_seconds,
            passed.falling_behind
        ),
        (10, 1.0, true)
    );
}

#[test]
fn the_subscriber_that_is_owed_most_goes_and_its_loss_is_exact() {
    let mut rig = rig();
    let slow = rig.subscriber(b"a");
    let stuck = rig.subscriber(b"b");
    let publisher = rig.connect(Role::Publisher, 0);
    let [a, b] = [b"a", b"b"].map(|topic| message(&[topic, &[0; 1000]]));
    rig.make_room(slow, 0);
    rig.make_room(stuck, 2 * b.len() + 500);
    rig.send(publisher, &a.repeat(1000));
    let mut sent = 0;
    while !rig.wire(stuck).is_closed {
        rig.send(publisher, &b.repeat(100));
        sent += 100;
    }
    assert_eq!(rig.departures(), [(stuck, "Overflow".into(), sent - 2)]);
    rig.make_room(slow, usize::MAX);
    assert!(rig.take(slow) == a.repeat(1000));
}

#[test]
fn stalled_subscribers_share_one_copy_and_one_large_message_may_pass_the_bound() {
    let mut rig = rig();
    let subscribers = [(); 20].map(|()| rig.subscriber(b""));
    let publisher = rig.connect(Role::Publisher, 0);
    let large = message(&[b"t", &vec![1; 6 * MIB]]);
    subscribers.iter().for_each(|&id| rig.make_room(id, 0));
    rig.send(publisher, &large);
    assert!((6 * MIB..9 * MIB).contains(&rig.engine.backlog.bytes()));
    rig.make_room(subscribers[0], usize::MAX);
    assert!(rig.take(subscribers[0]) == large && rig.departures().is_empty());
    rig.wait(6.0);
    assert_eq!(
        (rig.departures().len(), rig.engine.backlog.bytes()),
        (19, 0)
    );
}

#[test]
fn a_peer_that_passes_a_bound_is_dropped_with_the_reason() {
    let mut rig = Rig::new(
        |setup| {
            setup.limits = Limits {
                frame: MIB,
                message: 2 * MIB,
            }
        },
        None,
    );
    let endless = [&[3][..], &1000_u64.to_be_bytes(), &[0; 1000]]
        .concat()
        .repeat(2100);
    let subscriptions = (0..40).flat_map(|n| message(&[&[vec![1, n], vec![0; MIB - 2]].concat()]));
    for (role, bytes, reason) in [
        (Role::Publisher, endless.clone(), "max_message_mib"),
        (Role::Subscriber, endless, "more than 2 MiB"),
        (
            Role::Publisher,
            [&[2][..], &[0xff; 8]].concat(),
            "max_msg_size",
        ),
        (
            Role::Publisher,
            [&[6][..], &70_000_u64.to_be_bytes()].concat(),
            "a command of more than",
        ),
        (
            Role::Subscriber,
            subscriptions.collect(),
            "its subscriptions take",
        ),
        (
            Role::Subscriber,
            b"\x04\x06\x05READY".into(),
            "broke the protocol",
        ),
    ] {
        let id = rig.connect(role, 1);
        rig.send(id, &bytes);
        rig.has_dropped(id, reason);
    }
}

#[test]
fn a_handshake_is_bounded_in_time_and_size_and_an_old_peer_is_named() {
    let mut rig = rig();
    let greeting = &handshake(Role::Publisher, 0)[..64];
    for (bytes, seconds, reason) in [
        (greeting.to_vec(), 31.0, "did not finish its handshake"),
        (
            [greeting, &[6], &(1_u64 << 30).to_be_bytes()].concat(),
            0.0,
            "a command of more than",
        ),
        (
            [&greeting[..10], &[1, 1]].concat(),
            0.0,
            "does not speak ZMTP 3",
        ),
        (
            handshake(Role::Subscriber, 0),
            0.0,
            "SUB socket does not fit the frontend port",
        ),
    ] {
        let id = rig.accept(Role::Publisher);
        rig.send(id, &bytes);
        rig.wait(seconds);
        rig.has_dropped(id, reason);
    }
}

#[test]
fn our_mechanism_is_named_after_the_peers_or_after_a_wait() {
    let mut rig = rig();
    let greeting = handshake(Role::Publisher, 1);
    let [quick, waiting] = [(); 2].map(|()| rig.accept(Role::Publisher));
    for id in [quick, waiting] {
        rig.send(id, &greeting[..11]);
        assert_eq!(rig.take(id).len(), 11);
    }
    rig.send(quick, &greeting[11..12]);
    assert_eq!((rig.take(quick).len(), rig.take(waiting).len()), (53, 0));
    rig.wait(0.3);
    assert_eq!((rig.take(quick).len(), rig.take(waiting).len()), (0, 53));
}

#[test]
fn peers_that_never_read_are_dropped() {
    let mut rig = rig();
    let subscriber = rig.subscriber(b"t");
    let board = rig.connect(Role::Publisher, 0);
    rig.make_room(board, 0);
    let churn = [1, 0]
        .map(|kind| message(&[&[vec![kind], vec![b'x'; 1000]].concat()]))
        .concat();
    (0..3000).for_each(|_| rig.send(subscriber, &churn));
    rig.has_dropped(board, "does not read the subscriptions");

    let settings = Settings::parse(format!("# {}", "x".repeat(MIB))).unwrap();
    let answers = Answers::new(&settings, 25, String::new(), Prefix::of_this_program());
    rig.engine.handle(Order::Serve(Box::new(answers)));
    let client = rig.connect(Role::Settings, 0);
    rig.make_room(client, 0);
    rig.send(client, &message(&[b"", b"v3", b"settings"]).repeat(5000));
    rig.has_dropped(client, "does not read its replies");
}

#[test]
fn publishers_hear_of_the_first_subscriber_and_the_last_in_their_own_form() {
    let mut rig = rig();
    let [old, new] = [0, 1].map(|minor| rig.connect(Role::Publisher, minor));
    let [first, second] = [(); 2].map(|()| rig.subscriber(b"t"));
    rig.send(first, &message(&[b"\x01t"]));
    assert_eq!(
        (rig.take(old), rig.take(new)),
        (b"\0\x02\x01t".into(), b"\x04\x0b\x09SUBSCRIBEt".into())
    );
    rig.send(second, &message(&[b"\0t"]).repeat(2));
    assert_eq!(rig.take(old), b"");
    rig.wire(first).has_left = true;
    rig.send(first, b"");
    assert_eq!(
        (rig.take(old), rig.take(new)),
        (b"\0\x02\0t".into(), b"\x04\x08\x06CANCELt".into())
    );
}

#[test]
fn a_heartbeat_spares_a_subscriber_that_is_working_through_its_queue() {
    let second = Duration::from_secs(1);
    let heartbeat = Heartbeat {
        interval: second,
        timeout: second,
        time_to_live: Duration::ZERO,
    };
    let mut rig = Rig::new(|setup| setup.heartbeat = Some(heartbeat), None);
    let subscriber = rig.connect(Role::Subscriber, 1);
    let publisher = rig.connect(Role::Publisher, 0);
    rig.send(subscriber, &message(&[b"\x01"]));
    rig.make_room(subscriber, 0);
    rig.send(publisher, &message(&[b"t", &[0; 1000]]));
    for _ in 0..20 {
        rig.wait(0.5);
        rig.make_room(subscriber, 10);
    }
    assert_eq!(rig.departures(), []);
    rig.wait(1.5);
    rig.has_dropped(subscriber, "missed its heartbeat");
}

#[test]
fn a_full_pause_counts_each_publishers_loss_and_its_release_cuts_nobody() {
    let mut rig = rig();
    let subscribers = [(); 8].map(|()| rig.subscriber(b""));
    let publisher = rig.connect(Role::Publisher, 0);
    let sent = message(&[b"t", &[0; 1000]]);
    rig.engine.handle(Order::Pause);
    (0..5000).for_each(|_| rig.send(publisher, &sent));
    let held = 5000 - rig.peer(publisher).traffic.dropped as usize;
    assert!(held == 4 * MIB / sent.len(), "{held}");
    subscribers.iter().for_each(|&id| rig.make_room(id, 0));
    rig.engine.handle(Order::Resume);
    rig.send(publisher, &sent.repeat(200));
    for id in subscribers {
        rig.make_room(id, usize::MAX);
        assert!(rig.take(id) == sent.repeat(held + 200));
    }
}

#[test]
fn the_tap_names_the_publisher_and_counts_by_topic_what_it_does_not_copy() {
    let (inlet, stream) = Stream::lossy();
    let mut rig = Rig::new(|_| {}, Some(Tap::new(inlet, 1)));
    rig.engine.handle(Order::Watch(Vec::new().into()));
    let publisher = rig.connect(Role::Publisher, 0);
    let batch = [
        message(&[b"a", &[0; 99]]).repeat(900),
        message(&[b"b", &[0; 99]]).repeat(100),
    ]
    .concat();
    (0..1000).for_each(|_| rig.send(publisher, &batch));
    let mut totals = [0, 0];
    let mut copied = 0;
    let mut skipped = 0;
    for _ in 0..2 {
        while let Ok(arrived) = stream.try_receive() {
            for message in &arrived.messages {
                assert_eq!(message.publisher(), Some(publisher));
                totals[usize::from(message.topic() == b"b")] += 1;
            }
            for unseen in &arrived.unseen {
                assert_eq!(unseen.bytes, 100 * unseen.messages);
                totals[usize::from(unseen.topic == "b".into())] += unseen.messages;
            }
            copied += arrived.messages.len() as u64;
            skipped += arrived.skipped;
        }
        rig.wait(1.0);
    }
    assert_eq!((totals, copied + skipped), ([900_000, 100_000], 1_000_000));
    assert!(skipped > 500_000);
}
