//! Several topics and subscribers, with a bound near by.

use super::*;

impl Rig {
    fn stalled_subscriber(&mut self, prefixes: &[&[u8]]) -> PeerId {
        let id = self.connect(Role::Subscriber, 0);
        for prefix in prefixes {
            self.send(id, &message(&[&[&[1], *prefix].concat()]));
        }
        self.make_room(id, 0);
        id
    }

    fn drain(&mut self, id: PeerId) -> Vec<u8> {
        self.make_room(id, usize::MAX);
        self.take(id)
    }

    fn unread(&mut self, id: PeerId) -> usize {
        self.wire(id).inbound.len()
    }
}

#[test]
fn a_waiting_message_counts_once_as_its_own_bytes() {
    for size in [60, 150, 5000, 100_000, 700_000] {
        let mut rig = rig();
        let on_a = [(); 10].map(|()| rig.stalled_subscriber(&[b"a"]));
        let on_both = [(); 10].map(|()| rig.stalled_subscriber(&[b"a", b"b"]));
        let publisher = rig.connect(Role::Publisher, 0);
        let [a, b, unwanted] = [b"a", b"b", b"c"].map(|topic| message(&[topic, &vec![7; size]]));
        let count = 39 * MIB / 10 / (2 * a.len());
        rig.send(publisher, &[&a[..], &unwanted, &b].concat().repeat(count));
        let waiting = 2 * a.len() * count;
        let counted = rig.engine.backlog.bytes();
        assert!(counted <= waiting + 2000, "{counted} for {waiting}");
        assert_eq!(rig.departures(), []);
        assert!(on_a.iter().all(|&id| rig.drain(id) == a.repeat(count)));
        let both = [a, b].concat().repeat(count);
        assert!(on_both.iter().all(|&id| rig.drain(id) == both));
        assert_eq!(rig.engine.backlog.bytes(), 0);
    }
}

#[test]
fn a_stuck_subscriber_of_a_rare_topic_holds_nothing_of_the_others() {
    let mut rig = rig();
    let stuck = rig.stalled_subscriber(&[b"rare"]);
    let slow = rig.stalled_subscriber(&[b"busy"]);
    let publisher = rig.connect(Role::Publisher, 0);
    let rare = message(&[b"rare", &[1; 100]]);
    let batch = [message(&[b"busy", &[2; 1000]]).repeat(200), rare.clone()].concat();
    for _ in 0..100 {
        rig.send(publisher, &batch);
        rig.drain(slow);
        rig.make_room(slow, 0);
    }
    assert!(rig.engine.backlog.bytes() < 100 * rare.len() + 1000);
    assert!(rig.drain(stuck) == rare.repeat(100));
}

#[test]
fn a_resume_keeps_one_copy_and_lets_other_topics_pass_at_once() {
    let mut rig = rig();
    let readers = [(); 30].map(|()| rig.subscriber(b"imu"));
    let other = rig.subscriber(b"door");
    let publisher = rig.connect(Role::Publisher, 0);
    let [imu, temp, door] = [&b"imu"[..], b"temp", b"door"].map(|it| message(&[it, &[0; 150]]));
    rig.engine.handle(Order::Pause);
    rig.send(publisher, &[&imu[..], &temp].concat().repeat(13_000));
    rig.engine.handle(Order::Resume);
    assert!(rig.engine.backlog.bytes() < 13_000 * imu.len() + 1000);
    rig.wire(publisher).inbound.extend(&door);
    rig.engine.on_readable(publisher);
    rig.engine.turn();
    assert_eq!(rig.take(other), door);
    assert!(!rig.engine.has_sent_all());
    assert!(
        readers
            .iter()
            .all(|&id| rig.drain(id) == imu.repeat(13_000))
    );
}

#[test]
fn a_message_past_the_bound_keeps_its_time_whatever_follows() {
    let large = message(&[b"t", &vec![1; 6 * MIB]]);
    for next in [message(&[b"t", b"small"]), large.clone()] {
        let mut rig = rig();
        let subscriber = rig.stalled_subscriber(&[b""]);
        let publisher = rig.connect(Role::Publisher, 0);
        let sent = [&large[..], &next].concat();
        rig.send(publisher, &sent);
        rig.wait(4.0);
        assert!(rig.engine.backlog.bytes() < 7 * MIB);
        assert!(rig.drain(subscriber) == sent);
    }
}

#[test]
fn unfinished_messages_share_one_bound_and_all_arrive() {
    let in_one_frame = message(&[b"t", &vec![1; 3 * MIB]]);
    let in_many_frames = message(&[&[2; 30_000][..]; 100]);
    for sent in [in_one_frame, in_many_frames] {
        let mut rig = rig();
        let subscriber = rig.subscriber(b"");
        let publishers = [(); 8].map(|()| rig.connect(Role::Publisher, 0));
        let (start, end) = sent.split_at(sent.len() - 1);
        for part in start.chunks(500_000) {
            publishers.iter().for_each(|&id| rig.send(id, part));
        }
        let unread: usize = publishers.iter().map(|&id| rig.unread(id)).sum();
        let held = 8 * start.len() - unread;
        assert!(held < 10 * MIB, "{held}");

        let small = message(&[b"t", b"small"]);
        let bystander = rig.connect(Role::Publisher, 0);
        rig.send(bystander, &small);
        assert_eq!(rig.take(subscriber), small);
        publishers.iter().for_each(|&id| rig.send(id, end));
        assert!(rig.take(subscriber) == sent.repeat(8));
    }
}

#[test]
fn a_sender_that_stops_inside_a_large_message_goes_only_if_another_needs_its_room() {
    let mut rig = rig();
    let subscriber = rig.subscriber(b"");
    let [stalled, other] = [(); 2].map(|()| rig.connect(Role::Publisher, 0));
    let large = message(&[b"t", &vec![1; 3 * MIB]]);
    rig.send(stalled, &large[..2 * MIB]);
    rig.wait(600.0);
    assert_eq!(rig.departures(), []);
    rig.send(other, &large);
    rig.wait(1.0);
    rig.has_dropped(stalled, "in the middle of a large message");
    assert!(rig.take(subscriber) == large);
}

#[test]
fn all_of_a_subscribers_prefixes_are_reported() {
    let mut rig = rig();
    let subscriber = rig.connect(Role::Subscriber, 0);
    for count in [300, 1000] {
        let prefixes = (0..count).flat_map(|n| message(&[format!("\x01t{n:03}").as_bytes()]));
        rig.send(subscriber, &Vec::from_iter(prefixes));
        let peer = rig.peer(subscriber);
        assert_eq!(peer.topics.len(), count);
        assert!(peer.receives(format!("t{:03}", count - 1).as_bytes()));
    }
}

/// The model gives each message to the subscribers of the moment. Only its own bytes count, so
/// nobody may be cut while those are within the bound.
#[test]
fn a_seeded_day_near_the_bound_agrees_with_a_plain_model() {
    const TOPICS: [&[u8]; 5] = [b"a", b"ab", b"b", b"ba", b"c"];
    const BOUND: usize = 2 * MIB;
    struct Reader {
        id: PeerId,
        prefixes: BTreeSet<&'static [u8]>,
        expected: Vec<u8>,
        /// For each message, its number and where it ends in `expected`.
        ends: VecDeque<(usize, usize)>,
    }
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut rig = Rig::new(|setup| setup.max_queue_bytes = BOUND, None);
        let publisher = rig.connect(Role::Publisher, 0);
        let mut readers = [(); 8].map(|()| Reader {
            id: rig.stalled_subscriber(&[]),
            prefixes: BTreeSet::new(),
            expected: Vec::new(),
            ends: VecDeque::new(),
        });
        let mut sizes: Vec<usize> = Vec::new();
        for _ in 0..200 {
            let reader = &mut readers[random.usize(..8)];
            let prefix = random.choice(TOPICS).unwrap();
            let is_on = reader.prefixes.insert(prefix) || !reader.prefixes.remove(prefix);
            rig.send(
                reader.id,
                &message(&[&[&[u8::from(is_on)], prefix].concat()]),
            );

            let mut batch = Vec::new();
            let most = random.choice([300, 6000, 90_000]).unwrap();
            while batch.len() < 100_000 && random.usize(..60) > 0 {
                let topic = random.choice(TOPICS).unwrap();
                let sent = message(&[topic, &vec![random.u8(..); random.usize(40..most)]]);
                for reader in &mut readers {
                    if reader.prefixes.iter().any(|it| topic.starts_with(it)) {
                        reader.expected.extend(&sent);
                        reader.ends.push_back((sizes.len(), reader.expected.len()));
                    }
                }
                sizes.push(sent.len());
                batch.extend(sent);
            }
            let is_paused = random.usize(..5) == 0;
            if is_paused {
                rig.engine.handle(Order::Pause);
            }
            rig.send(publisher, &batch);
            rig.engine.handle(Order::Resume);
            rig.wait(random.f64() / 5.0);
            loop {
                let mut waiting = BTreeSet::new();
                for reader in &mut readers {
                    let got = rig.wire(reader.id).outbound.len();
                    reader.ends.retain(|&(_, end)| end > got);
                    waiting.extend(reader.ends.iter().map(|&(number, _)| number));
                }
                if waiting.iter().map(|&it| sizes[it]).sum::<usize>() < BOUND * 2 / 3 {
                    break;
                }
                rig.make_room(readers[random.usize(..8)].id, random.usize(..500_000));
            }
            assert_eq!(rig.departures(), [], "with the seed {seed}");
        }
        for reader in readers {
            assert!(
                rig.drain(reader.id) == reader.expected,
                "with the seed {seed}"
            );
        }
        assert_eq!(rig.engine.backlog.bytes(), 0);
    }
}
