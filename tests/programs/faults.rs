//! Peers and files that misbehave, while an honest pair of agents must notice nothing.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use mads_core::broker::Command;

use crate::support::zmtp::{encoded, greeted};
use crate::support::{Site, publish, receive, until};
use crate::{command, start};

#[track_caller]
fn still_works(site: &Site, (publisher, subscriber): &(zmq::Socket, zmq::Socket)) {
    publish(publisher, "honest", "7");
    assert_eq!(receive(subscriber), "7");
    site.wait_until_served("[broker]");
}

#[test]
fn junk_on_every_port_and_peers_that_vanish_in_mid_message_harm_nobody() {
    let site = Site::new("");
    let broker = start(&site);
    let link = site.link("honest");
    let mut random = fastrand::Rng::with_seed(3);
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
    let is_agent =
        |peer: &&mads_core::broker::Peer| peer.role != mads_core::settings::Role::Settings;
    until("the peers to go", || {
        broker.status().peers.iter().filter(is_agent).count() == 2
    });
}

#[test]
fn a_flood_of_subscriptions_and_of_topics_passes() {
    let site = Site::new("");
    let _broker = start(&site);
    let link = site.link("honest");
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
    let _agent = site.subscriber("t");
    command(&broker, Command::Relaunch, "Settings are provided");
    until("the agent", || !broker.status().peers.is_empty());
    // The file's watcher and its readers may start later. A leak would add 200.
    let before = counts().map(|count| count + 10);
    for _ in 0..200 {
        assert!(!command(&broker, Command::Relaunch, "Settings are provided").contains("failed"));
    }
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
fn a_subscription_of_a_megabyte_matches_exactly_and_harms_nobody() {
    let site = Site::new("");
    let long = "x".repeat(1 << 20);
    let broker = start(&site);
    let link = site.link("honest");
    let mut peer = greeted(site.ports[1], "SUB");
    peer.write_all(&encoded(&[format!("\x01{long}")])).unwrap();
    assert_eq!(link.0.recv_bytes(0).unwrap()[0], 1);
    link.0.send(&long[1..], 0).unwrap();
    link.0.send(&long, 0).unwrap();
    let mut received = vec![0; encoded(&[&long]).len()];
    peer.read_exact(&mut received).unwrap();
    assert!(received == encoded(&[&long]));
    drop(peer);
    assert_eq!(link.0.recv_bytes(0).unwrap()[0], 0);
    command(&broker, Command::Relaunch, "Settings are provided");
    still_works(&site, &site.link("honest"));
}

#[cfg(unix)]
#[test]
fn at_the_limit_on_open_files_newcomers_wait_and_the_log_says_why() {
    use std::io::{BufRead as _, BufReader};
    use std::os::unix::net::UnixStream;
    use std::process::Stdio;

    use crate::support::programs::{BROKER, Running};

    let site = Site::new("");
    let folder = site.folder.path().join("run");
    let socket_file = folder.join(format!("broker-{}-front.ipc", site.ports[0]));
    let keys = format!("max_open_files = 100\nipc_dir = '{}'", folder.display());
    std::fs::write(site.path(), site.read().replace("ipc = false", &keys)).unwrap();
    let mut program = std::process::Command::new(BROKER);
    program.args(["--no-discovery", "-s"]).arg(site.path());
    let mut broker = Running::spawn(program.stdout(Stdio::null()).stderr(Stdio::piped()));
    let link = site.link("honest");
    site.wait_until_served("[broker]");
    let crowd = Vec::from_iter((0..100).map(|_| UnixStream::connect(&socket_file).unwrap()));
    let mut log = BufReader::new(broker.0.stderr.as_mut().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("Raise max_open_files")));
    publish(&link.0, "honest", "1");
    assert_eq!(receive(&link.1), "1");
    drop(crowd);
    still_works(&site, &link);
}
