//! Peers whose computer answers nothing.

use foldhash::HashSet;

use super::*;

#[test]
fn a_peer_that_does_not_answer_keeps_its_queue_and_gives_way_first() {
    let mut rig = rig();
    let [lost, slow] = [b"a", b"b"].map(|topic| rig.subscriber(topic));
    let publisher = rig.connect(Role::Publisher, 0);
    let [a, b] = [b"a", b"b"].map(|topic| message(&[topic, &[0; 1000]]));
    rig.make_room(lost, 0);
    rig.make_room(slow, 0);
    assert!(!rig.engine.shed_unanswering());
    rig.engine.set_unanswering(&HashSet::from_iter([lost]));
    rig.send(publisher, &a.repeat(1500));
    rig.wait(720.0);
    let peer = rig.peer(lost);
    assert!(peer.is_unanswering && !peer.falling_behind && !peer.receives(b"a"));
    assert_eq!(peer.traffic.queued_bytes, 1500 * a.len() as u64);

    rig.send(publisher, &b.repeat(3000));
    assert_eq!(rig.departures(), [(lost, "Overflow".into(), 1500)]);
    rig.engine.set_unanswering(&HashSet::from_iter([slow]));
    assert!(rig.engine.shed_unanswering());
    rig.has_dropped(slow, "limit on open files");
}

#[test]
fn where_the_system_does_not_tell_a_computer_goes_by_its_publishers_pongs() {
    let mut rig = rig();
    let mut agent_at = |host: u8| {
        rig.address = Some(([10, 0, 0, host], 1).into());
        [Role::Publisher, Role::Subscriber].map(|role| rig.connect(role, 1))
    };
    let [alive, its_subscriber] = agent_at(1);
    let dead = agent_at(2);
    rig.address = Some(([10, 0, 0, 3], 1).into());
    let board = rig.connect(Role::Publisher, 0);
    let mut unanswering = HashSet::default();
    for _ in 0..11 {
        rig.wait(2.0);
        unanswering = rig.engine.ping_quiet_publishers();
        rig.settle();
        if rig.take(alive).ends_with(b"PING\0\0") {
            rig.send(alive, b"\x04\x05\x04PONG");
        }
    }
    assert_eq!(unanswering, HashSet::from_iter(dead));
    assert!(rig.take(its_subscriber).is_empty() && rig.take(board).is_empty());
    rig.send(dead[0], b"\x04\x05\x04PONG");
    assert!(rig.engine.ping_quiet_publishers().is_empty());
    assert_eq!(rig.departures(), []);
}
