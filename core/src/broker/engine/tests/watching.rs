//! What the engine finds out about its peers without decoding anything.

use super::*;
use crate::zmtp::codec::put_subscription;

const PONG: &[u8] = b"\x04\x05\x04PONG";

/// A rig with a publisher and a subscriber of libzmq's kind, over tcp or ipc.
fn pair(is_tcp: bool) -> (Rig, PeerId, PeerId) {
    let mut rig = rig();
    rig.address = is_tcp.then(|| ([10, 0, 0, 2], 1).into());
    let subscriber = rig.connect(Role::Subscriber, 1);
    let mut subscription = Vec::new();
    put_subscription(&mut subscription, true, b"", true);
    rig.send(subscriber, &subscription);
    let publisher = rig.connect(Role::Publisher, 1);
    (rig, publisher, subscriber)
}

fn pings_in(bytes: &[u8]) -> usize {
    bytes.windows(4).filter(|it| it == b"PING").count()
}

#[test]
fn one_ping_goes_behind_slow_traffic_and_no_answer_is_shown_but_never_cuts() {
    let (mut rig, publisher, subscriber) = pair(true);
    rig.wait(60.0);
    assert_eq!(rig.take(subscriber), b"");
    for second in 0..100 {
        rig.send(publisher, &message(&[b"t", b"slow"]));
        assert_eq!(rig.peer(subscriber).falling_behind, second >= 10);
    }
    assert_eq!(pings_in(&rig.take(subscriber)), 1);
    rig.send(subscriber, PONG);
    assert!(!rig.peer(subscriber).falling_behind);
    rig.send(publisher, &message(&[b"t", &vec![0; 2 * MIB]]));
    rig.wait(1.0);
    assert_eq!(pings_in(&rig.take(subscriber)), 0);
}

#[test]
fn over_ipc_the_unread_bytes_tell_and_no_ping_is_sent() {
    for reads in [false, true] {
        let (mut rig, publisher, subscriber) = pair(false);
        for second in 0..20 {
            if reads {
                rig.take(subscriber);
            }
            rig.send(publisher, &message(&[b"t", b"slow"]));
            assert_eq!(rig.peer(subscriber).falling_behind, !reads && second >= 10);
        }
        assert_eq!(pings_in(&rig.take(subscriber)), 0);
    }
}

#[test]
fn a_last_event_is_overheard_however_large_and_whatever_comes_around_it() {
    let (mut rig, publisher, _) = pair(true);
    let flooder = rig.connect(Role::Publisher, 1);
    let event = |body: &[u8]| message(&[b"agent_event", body]);
    let goodbye = vec![7; 200_000];
    let flood = event(b"x").repeat(20_000);
    rig.send(
        publisher,
        &[&flood[..], &event(&goodbye), &event(b"after")].concat(),
    );
    rig.send(flooder, &flood);
    rig.wire(publisher).has_left = true;
    rig.send(publisher, b"");
    let mut has_heard = false;
    while let Ok(report) = rig.reports.try_recv() {
        match report {
            Report::Overheard(copies) => {
                assert!(copies.len() <= 64);
                has_heard |= copies
                    .iter()
                    .any(|it| it.message.parts().eq([&goodbye[..]]));
            }
            Report::Departed { .. } => return assert!(has_heard),
            _ => {}
        }
    }
    panic!("it has not left");
}

#[test]
fn json_with_no_topic_is_counted_together_and_forwarded_as_it_is() {
    let (mut rig, publisher, subscriber) = pair(true);
    let frames = (0..300).map(|n| message(&[format!(r#"{{"t": {n}}}"#).as_bytes()]));
    let sent = Vec::from_iter(frames.chain([message(&[b"[a]", b"1"])])).concat();
    rig.send(publisher, &sent);
    assert_eq!(rig.take(subscriber), sent);
    let peer = rig.peer(publisher);
    assert_eq!(peer.traffic.without_topic, 300);
    assert_eq!(*peer.topics, ["[a]".into()]);
}

#[test]
fn a_command_for_one_subscriber_reaches_no_other_even_in_a_pause() {
    let (mut rig, _, chosen) = pair(true);
    let other = rig.subscriber(b"");
    rig.engine.handle(Order::Pause);
    rig.engine.handle(Order::SendTo(
        vec![chosen],
        vec![b"control".into(), b"x".into()],
    ));
    rig.settle();
    assert_eq!(rig.take(chosen), message(&[b"control", b"x"]));
    assert_eq!(rig.take(other), b"");
}
