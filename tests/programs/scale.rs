//! Many agents at once.

use std::io::{Read as _, Write as _};

use crate::start;
use crate::support::programs::{BROKER, Running};
use crate::support::zmtp::greeted;
use crate::support::{Site, until};

#[test]
fn five_hundred_agents_get_their_settings_while_one_does_not_take_its_attachment() {
    let site = Site::new("");
    let plugin = site.folder.path().join("big.plugin");
    std::fs::write(&plugin, vec![7; 50_000_000]).unwrap();
    site.write(&format!("[big]\nattachment = '{}'\n", plugin.display()));
    let _broker = Running::start_quietly(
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
    for agent in agents.iter() {
        agent
            .send_multipart(["v3.0.0", "settings", "small"], 0)
            .unwrap()
    }
    for agent in agents.iter() {
        assert_eq!(agent.recv_multipart(0).unwrap()[1], site.read().as_bytes());
    }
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
