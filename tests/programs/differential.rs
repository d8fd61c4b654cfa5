//! The engine and libzmq's proxy get the same bytes, and their subscribers must get the same
//! messages.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::io::{BufReader, Write as _};
use std::net::TcpStream;

use crate::start;
use crate::support::programs::{INSPECT, run};
use crate::support::proxy::Proxy;
use crate::support::{Site, zmtp};

const PUBLISHERS: u8 = 3;
const SUBSCRIBERS: usize = 5;
/// No random topic or prefix begins with this byte.
const MARK: u8 = 0xff;

type Message = Vec<Vec<u8>>;

fn name(random: &mut fastrand::Rng, longest: usize) -> Vec<u8> {
    let length = random.usize(..=longest);
    (0..length)
        .map(|_| b"ab\0\x01"[random.usize(..4)])
        .collect()
}

fn write_in_parts(peer: &mut TcpStream, mut bytes: &[u8], random: &mut fastrand::Rng) {
    while !bytes.is_empty() {
        let most = 1 << random.usize(0..16);
        let part = bytes.split_off(..random.usize(1..=most).min(bytes.len()));
        peer.write_all(part.unwrap()).unwrap();
    }
}

/// In either of the two forms.
fn subscription(is_on: bool, prefix: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    if random.bool() {
        zmtp::command(if is_on { "SUBSCRIBE" } else { "CANCEL" }, prefix)
    } else {
        zmtp::encoded(&[[&[u8::from(is_on)], prefix].concat()])
    }
}

/// The second frame names the publisher. The last message has the topic [`MARK`].
fn traffic(publisher: u8, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    for _ in 0..random.usize(..120) {
        let mut frames = vec![name(random, 4), vec![publisher]];
        for _ in 0..random.usize(..4) {
            let sizes = [0, 1, 255, 256, random.usize(..300), random.usize(..9000)];
            let is_large = random.usize(..150) == 0;
            let size = if is_large {
                random.usize(..700_000)
            } else {
                sizes[random.usize(..6)]
            };
            frames.push(vec![random.u8(..); size]);
        }
        bytes.extend(zmtp::encoded(&frames));
        if random.usize(..20) == 0 {
            bytes.extend(zmtp::command("PING", b"\0\0"));
        }
    }
    [bytes, zmtp::encoded(&[[MARK], [publisher]])].concat()
}

/// What each subscriber gets in each round, by publisher.
fn deliveries(site: &Site, seed: u64) -> Vec<Vec<Message>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let join = |port: usize, kind| zmtp::greeted(site.ports[port], kind);
    let mut publishers = Vec::from_iter((0..PUBLISHERS).map(|_| join(0, "PUB")));
    let mut subscribers = Vec::from_iter((0..SUBSCRIBERS).map(|_| BufReader::new(join(1, "SUB"))));
    let observer = site.connect(zmq::XPUB, 0, |_| {});
    let mut got = Vec::new();
    for round in 0..12 {
        subscribers[random.usize(..SUBSCRIBERS)] = BufReader::new(join(1, "SUB"));
        for (index, subscriber) in subscribers.iter_mut().enumerate() {
            let mut bytes = Vec::new();
            for _ in 0..random.usize(..6) {
                let is_on = random.usize(..5) < 3;
                let prefix = name(&mut random, 2);
                bytes.extend(subscription(is_on, &prefix, &mut random));
            }
            // Once a publisher has heard of this last one, the others are in force.
            let last = [MARK, round, index as u8];
            for prefix in [&[MARK][..], &last] {
                bytes.extend(subscription(true, prefix, &mut random));
            }
            write_in_parts(subscriber.get_mut(), &bytes, &mut random);
            while observer.recv_bytes(0).unwrap()[1..] != last {}
        }
        for (index, publisher) in (0..).zip(&mut publishers) {
            write_in_parts(publisher, &traffic(index, &mut random), &mut random);
        }
        for subscriber in &mut subscribers {
            let mut messages = Vec::new();
            let mut ended = 0;
            while ended < PUBLISHERS {
                let message = zmtp::read_message(subscriber);
                ended += u8::from(message[0] == [MARK]);
                messages.push(message);
            }
            messages.sort_by_key(|message| message[1][0]);
            got.push(messages);
        }
    }
    got
}

#[test]
fn subscribers_get_the_same_as_from_libzmqs_proxy() {
    for seed in 0..8 {
        let sites = [Site::new(""), Site::new("")];
        let _running = (
            start(&sites[0]),
            Proxy::start([sites[1].ports[0], sites[1].ports[1]], None),
        );
        let [ours, theirs] = [0, 1].map(|side| deliveries(&sites[side], seed));
        let differing = ours.iter().zip(&theirs).position(|(a, b)| a != b);
        assert_eq!(differing, None, "with the seed {seed}");
        assert!(ours.concat().len() > 1000);
    }
}

const BOUND_MIB: usize = 32;
const TOPICS: [&str; 4] = ["imu", "imu/raw", "temp", "cam"];

/// A digest of what each subscriber gets, when none reads before nearly the whole bound is sent.
/// `hold` is called before the sending, and `release` after it.
fn late_deliveries(site: &Site, seed: u64, hold: impl Fn(), release: impl Fn()) -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(seed);
    let observer = site.connect(zmq::XPUB, 0, |_| {});
    let mut subscribers = Vec::new();
    for index in 0..12 {
        let mut subscriber = zmtp::greeted(site.ports[1], "SUB");
        let last = [MARK, index];
        let wanted = random.choose_multiple(TOPICS.map(str::as_bytes), 1 + usize::from(index % 3));
        for prefix in wanted.into_iter().chain([&[MARK][..], &last]) {
            let bytes = subscription(true, prefix, &mut random);
            subscriber.write_all(&bytes).unwrap();
        }
        while observer.recv_bytes(0).unwrap()[1..] != last {}
        subscribers.push(BufReader::new(subscriber));
    }
    let mut bytes = Vec::new();
    while bytes.len() < (BOUND_MIB - 2) << 20 {
        let topic = random.choice(TOPICS).unwrap();
        let is_large = topic == "cam" && random.usize(..300) == 0;
        let size = random.usize(100..if is_large { 900_000 } else { 1000 });
        bytes.extend(zmtp::encoded(&[
            topic.as_bytes(),
            &vec![random.u8(..); size],
        ]));
    }
    bytes.extend(zmtp::encoded(&[[MARK]]));
    hold();
    let mut publisher = zmtp::greeted(site.ports[0], "PUB");
    write_in_parts(&mut publisher, &bytes, &mut random);
    publisher
        .write_all(&zmtp::command("PING", b"\0\0"))
        .unwrap();
    while zmtp::read_message(&mut publisher)[0] != b"\x04PONG" {}
    release();
    let digest = |subscriber: &mut BufReader<TcpStream>| {
        let mut hasher = DefaultHasher::new();
        loop {
            match zmtp::read_message(subscriber) {
                message if message[0] == [MARK] => return hasher.finish(),
                message => message.hash(&mut hasher),
            }
        }
    };
    subscribers.iter_mut().map(digest).collect()
}

#[test]
fn late_subscribers_get_the_same_near_the_bound_in_about_that_memory() {
    for seed in 0..2 {
        let site = Site::new("");
        let _proxy = Proxy::start([site.ports[0], site.ports[1]], None);
        let expected = late_deliveries(&site, seed, || {}, || {});
        for pauses in [false, true] {
            let site = Site::new(&format!("max_queue_mib = {BOUND_MIB}\nsndbuf = 65536\n"));
            site.use_ipc();
            let broker = site.start_program(&[]);
            let at_start = broker.peak_mib();
            let tell = |command| {
                if pauses {
                    assert_eq!(run(INSPECT, &[command, &site.uri()]).0, 0);
                }
            };
            let got = late_deliveries(&site, seed, || tell("pause"), || tell("resume"));
            assert_eq!(got, expected, "with the seed {seed}");
            if let Some((peak, at_start)) = broker.peak_mib().zip(at_start) {
                assert!(peak - at_start < BOUND_MIB * 3 / 2, "{peak} MiB");
            }
        }
    }
}
