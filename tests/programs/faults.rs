//! Peers and files that misbehave, while an honest pair of agents must notice nothing.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use mads_core::broker::Command;

use crate::support::programs::{BROKER, Running};
use crate::support::{Site, publish, receive, until};
use crate::{command, start};

/// A peer that has shaken hands in ZMTP 3.0, and is free to write any bytes.
fn greeted(port: u16, kind: &str) -> TcpStream {
    let mut peer = TcpStream::connect(("127.0.0.1", port)).unwrap();
    peer.write_all(&[b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL", &[0; 48][..]].concat())
        .unwrap();
    let mut greeting_and_length = [0; 66];
    peer.read_exact(&mut greeting_and_length).unwrap();
    peer.read_exact(&mut vec![0; greeting_and_length[65].into()])
        .unwrap();
    let ready = [
        b"\x05READY\x0bSocket-Type\0\0\0",
        &[kind.len() as u8][..],
        kind.as_bytes(),
    ]
    .concat();
    peer.write_all(&[&[4, ready.len() as u8], &ready[..]].concat())
        .unwrap();
    peer
}

#[track_caller]
fn still_works(site: &Site, (publisher, subscriber): &(zmq::Socket, zmq::Socket)) {
    publish(publisher, "honest", "7");
    assert_eq!(receive(subscriber), "7");
    site.wait_until_served("[broker]");
}

#[test]
fn junk_on_every_port_and_peers_that_vanish_in_mid_message_harm_nobody() {
    let site = Site::new("");
    let (broker, link, mut random) = (
        start(&site),
        site.link("honest"),
        fastrand::Rng::with_seed(3),
    );
    for (port, kind) in site.ports.into_iter().zip(["PUB", "SUB", "DEALER"]) {
        let noise = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(5000));
        let scripts: [(bool, &[u8]); 7] = [
            (false, b"GET / HTTP/1.1\r\n\r\n"),
            (false, b"\xff\0\0\0\0\0\0\0\0\x7f\x03"),
            (false, &noise),
            (true, b"\x01\x06honest"),
            (true, b"\x01\x06honest\x00\x40half"),
            (true, b"\x01\x06honest\x02\x7f\xff\xff\xff\xff\xff\xff\xff"),
            (true, &noise),
        ];
        for (shakes_hands, script) in scripts {
            let mut peer = if shakes_hands {
                greeted(port, kind)
            } else {
                TcpStream::connect(("127.0.0.1", port)).unwrap()
            };
            // The broker may hang up first.
            let _ = peer.write_all(script);
            still_works(&site, &link);
            drop(peer);
            still_works(&site, &link);
        }
    }
    let is_agent = |peer: &&mads_core::broker::Peer| peer.role != mads_core::broker::Role::Settings;
    until("the peers to go", || {
        broker.status().peers.iter().filter(is_agent).count() == 2
    });
}

#[test]
fn a_flood_of_subscriptions_and_of_topics_passes() {
    let site = Site::new("");
    let (_broker, link) = (start(&site), site.link("honest"));
    let greedy = site.connect(zmq::SUB, 1, |socket| {
        (0..20_000).for_each(|n| socket.set_subscribe(format!("f{n:05}").as_bytes()).unwrap());
    });

    (0..20_000).for_each(|_| assert_eq!(link.0.recv_bytes(0).unwrap()[0], 1));
    (0..20_000).for_each(|n| publish(&link.0, &format!("f{n:05}"), &n.to_string()));
    (0..20_000).for_each(|n| assert_eq!(receive(&greedy), n.to_string()));
    drop(greedy);
    (0..20_000).for_each(|_| assert_eq!(link.0.recv_bytes(0).unwrap()[0], 0));
    still_works(&site, &link);
}

#[test]
fn a_file_that_is_rewritten_a_hundred_times_a_second_is_only_ever_served_whole() {
    let version = |n: u32| format!("[a]\nn = {n}\n{}# end\n", "# padding\n".repeat(2000));
    let site = Site::new(&version(0));
    let _broker = start(&site);
    for n in 1..=200 {
        site.write(&version(n));
        std::thread::sleep(std::time::Duration::from_millis(10));
        assert!(
            site.served_to("a")
                .is_none_or(|served| served.ends_with("# end\n"))
        );
    }
    site.wait_until_served("n = 200\n");
}

/// It counts in a process of its own, which no other test disturbs.
#[cfg(target_os = "linux")]
#[test]
fn two_hundred_relaunches_leak_no_thread_descriptor_or_port() {
    const ALONE: &str = "MADS_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again
            .args(["two_hundred_relaunches"])
            .env(ALONE, "1")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        return assert!(said.contains(" 1 passed"), "{said}");
    }
    let counts = || {
        ["task", "fd"].map(|kind| {
            std::fs::read_dir(format!("/proc/self/{kind}"))
                .unwrap()
                .count()
        })
    };
    let site = Site::new("");
    let broker = start(&site);
    command(&broker, Command::Relaunch, "Settings are provided");
    let before = counts();
    (0..200).for_each(|_| drop(command(&broker, Command::Relaunch, "Settings are provided")));
    until("as many threads and descriptors as before", || {
        counts()
            .iter()
            .zip(before)
            .all(|(now, before)| *now <= before)
    });
    still_works(&site, &site.link("honest"));
    drop(broker);
    site.ports
        .iter()
        .for_each(|&port| drop(std::net::TcpListener::bind(("127.0.0.1", port)).unwrap()));
}

#[test]
fn five_hundred_agents_get_their_settings_while_one_does_not_take_its_attachment() {
    let site = Site::new("");
    let plugin = site.folder.path().join("big.plugin");
    std::fs::write(&plugin, vec![7; 50_000_000]).unwrap();
    site.write(&format!("[big]\nattachment = '{}'\n", plugin.display()));
    let _broker = Running::start(
        BROKER,
        &["-d", "--no-discovery", "-s", site.path().to_str().unwrap()],
    );
    site.wait_until_served("[big]");
    let mut stalled = greeted(site.ports[2], "REQ");
    stalled
        .write_all(b"\x01\x00\x01\x06v3.0.0\x01\x08settings\x00\x03big")
        .unwrap();
    rlimit::increase_nofile_limit(8192).unwrap();
    let agents = Vec::from_iter((0..500).map(|_| site.connect(zmq::REQ, 2, |_| {})));
    agents.iter().for_each(|agent| {
        agent
            .send_multipart(["v3.0.0", "settings", "small"], 0)
            .unwrap()
    });
    agents
        .iter()
        .for_each(|agent| assert_eq!(agent.recv_multipart(0).unwrap()[1], site.read().as_bytes()));
    let taken = std::io::copy(&mut stalled.take(50_000_000), &mut std::io::sink());
    assert_eq!(taken.unwrap(), 50_000_000);
}

#[test]
fn two_hundred_publishers_and_fifty_subscribers_lose_nothing() {
    let site = Site::new("");
    rlimit::increase_nofile_limit(8192).unwrap();
    let broker = start(&site);
    let subscribers = Vec::from_iter((0..50).map(|_| site.subscriber("t")));
    until("the subscribers", || {
        broker
            .status()
            .peers
            .iter()
            .filter(|peer| !peer.topics.is_empty())
            .count()
            == 50
    });
    let publishers = Vec::from_iter((0..200).map(|_| site.publisher("t")));
    for round in 0..20u8 {
        (0..200u8).for_each(|n| {
            publishers[usize::from(n)]
                .send_multipart([&b"t"[..], &[n, round]], 0)
                .unwrap()
        });
    }
    for subscriber in subscribers {
        let mut next = [0; 200];
        for _ in 0..200 * 20 {
            let frames = subscriber.recv_multipart(0).unwrap();
            assert_eq!(frames[1][1], next[usize::from(frames[1][0])]);
            next[usize::from(frames[1][0])] += 1;
        }
    }
}
