use std::io::Write as _;
use std::net::TcpListener;

use mads_core::broker::{Broker, Command, State};
use mads_core::settings::free_ports;

use crate::support::{Site, is_silent, publish, receive, until, zmtp};
use crate::{command, logged, options, pause, start};

#[test]
fn a_bad_file_keeps_the_last_good_text_and_says_why() {
    let site = Site::new("");
    let broker = start(&site);
    for (round, (bad, cause)) in [
        (Some("[a"), "line 1"),
        (Some(""), "is empty"),
        (None, "does not exist"),
    ]
    .into_iter()
    .enumerate()
    {
        mads_core::file::write(
            &site.path(),
            format!("[a] # round {round}").as_bytes(),
            mads_core::file::IfExists::Replace,
            mads_core::file::Access::Usual,
        )
        .unwrap();
        site.wait_until_served(&format!("round {round}"));
        match bad {
            Some(text) => std::fs::write(site.path(), text).unwrap(),
            None => std::fs::remove_file(site.path()).unwrap(),
        }
        assert!(logged(&broker, cause).contains("Keeping the last good settings"));
        site.wait_until_served(&format!("round {round}"));
    }
}

#[test]
fn a_relaunch_moves_to_new_ports_or_returns_to_the_old() {
    let mut site = Site::new("");
    let broker = start(&site);
    let old_ports = std::mem::replace(&mut site.ports, free_ports().unwrap());
    site.write("");
    until("the note", || broker.status().needs_relaunch);

    let squatter = TcpListener::bind(("127.0.0.1", site.ports[1])).unwrap();
    let log = command(&broker, Command::Relaunch, "Relaunch failed");
    assert!(
        log.contains(&format!(
            "{} (backend_address): another program",
            site.ports[1]
        )),
        "{log}"
    );
    assert_eq!(
        broker.wait_until_started().unwrap().port(),
        Some(old_ports[2])
    );

    drop(squatter);
    broker.command(Command::Relaunch).unwrap();
    site.wait_until_served("[broker]");
    until("the status", || {
        !broker.status().needs_relaunch && broker.status().relaunch_problem.is_none()
    });
    TcpListener::bind(("127.0.0.1", old_ports[0])).unwrap();
}

#[test]
fn a_relaunch_keeps_the_connections_and_a_pause_and_a_stop_delivers_what_is_held() {
    let site = Site::new("");
    let broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    let ids = || Vec::from_iter(broker.status().peers.iter().map(|peer| peer.id));
    until("the peers", || ids().len() == 2);
    let before = ids();
    pause(&broker);
    publish(&publisher, "t", "1");
    until("the message", || broker.counters().held == 1);
    site.write("timecode_fps = 50\n");
    broker.command(Command::Relaunch).unwrap();
    publish(&publisher, "t", "2");
    until("the second", || broker.counters().held == 2);
    assert!(is_silent(&subscriber));
    assert_eq!(
        (broker.status().state.clone(), ids()),
        (State::Paused, before)
    );

    broker.command(Command::Stop).unwrap();
    assert_eq!([receive(&subscriber), receive(&subscriber)], ["1", "2"]);
    let counters = broker.counters();
    assert_eq!(
        (counters.held, counters.dropped, counters.undelivered),
        (0, 0, 0)
    );
}

#[test]
fn a_relaunch_checks_the_connections_against_the_new_whitelist() {
    let site = Site::new("");
    let broker = start(&site);
    let _agent = site.link("t");
    until("the peers", || broker.status().peers.len() == 2);
    site.write("ip_whitelist = ['127.0.0.2']\n");
    command(&broker, Command::Relaunch, "Address not allowed");
    until("the disconnect", || broker.status().peers.is_empty());
}

#[test]
fn a_stop_counts_and_logs_what_a_stalled_subscriber_does_not_take() {
    let site = Site::new("");
    let broker = start(&site);
    let mut stalled = zmtp::greeted(site.ports[1], "SUB");
    stalled.write_all(&zmtp::encoded(&["\x01t"])).unwrap();
    let publisher = site.publisher("t");
    let frames = [vec![b't'; 1 << 20]];
    (0..64).for_each(|_| publisher.send_multipart(&frames, 0).unwrap());
    until("the messages", || {
        broker.counters().forwarded.messages == 64
    });
    let log = command(&broker, Command::Stop, "before it had everything");
    let taken = std::io::copy(&mut stalled, &mut std::io::sink()).unwrap();
    let lost = 64 - taken / zmtp::encoded(&frames).len() as u64;
    assert_eq!(broker.counters().undelivered, lost);
    assert!(log.contains(&format!("It loses {lost} messages")), "{log}");
}

#[test]
fn a_failed_start_frees_its_other_ports_and_can_be_tried_again() {
    let site = Site::new("");
    let squatter = TcpListener::bind(("127.0.0.1", site.ports[2])).unwrap();
    let broker = Broker::start(options(&site)).unwrap();
    assert!(
        broker
            .wait_until_started()
            .unwrap_err()
            .message
            .contains(&site.uri())
    );
    TcpListener::bind(("127.0.0.1", site.ports[0])).unwrap();
    drop(squatter);
    broker.command(Command::Start).unwrap();
    site.wait_until_served("[broker]");
}

#[test]
fn an_attachment_goes_with_the_settings_or_is_logged_as_missing() {
    let site = Site::new("");
    let plugin = site.folder.path().join("filter.plugin");
    site.write(&format!("[filter]\nattachment = '{}'\n", plugin.display()));
    let broker = start(&site);
    let frames = |count: usize| {
        site.ask(&["v3.0.0", "settings", "filter"])
            .filter(|reply| reply.len() == count)
    };
    until("the settings", || frames(2).is_some());
    logged(&broker, "filter.plugin");
    std::fs::write(&plugin, b"code").unwrap();
    until("the attachment", || {
        frames(3).is_some_and(|reply| reply[2] == b"code")
    });
}

#[test]
#[cfg(target_os = "linux")]
fn ipc_connections_get_their_own_buffer_size_and_the_files_go_at_the_end() {
    use std::os::unix::net::UnixStream;

    let site = Site::new("");
    let folder = site.folder.path().join("run");
    // The buffer is measured by what reaches a subscriber that reads only after the broker has
    // gone.
    let queued_in_kernel = |buffer: usize| {
        let keys = format!("ipc_dir = '{}'\nipc_sndbuf = {buffer}\n", folder.display());
        std::fs::write(
            site.path(),
            mads_core::settings::loopback_sections(site.ports).replace("ipc = false\n", &keys),
        )
        .unwrap();
        let broker = start(&site);
        let mut peer =
            UnixStream::connect(folder.join(format!("broker-{}-back.ipc", site.ports[1]))).unwrap();
        let mut greeting = [&b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL"[..], &[0; 48]].concat();
        greeting.extend(b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03SUB");
        peer.write_all(&greeting).unwrap();
        until("the handshake", || broker.status().peers.len() == 1);
        peer.write_all(b"\0\x02\x01t").unwrap();
        let publisher = site.publisher("t");
        publisher.send(vec![b't'; 2 << 20], 0).unwrap();
        until("the stall", || {
            broker.status().peers.iter().any(|peer| peer.falling_behind)
        });
        drop(broker);
        std::io::copy(&mut peer, &mut std::io::sink()).unwrap()
    };
    let small = queued_in_kernel(8192);
    let large = queued_in_kernel(131_072);
    assert!(small < 40_000 && large > 131_072, "{small} and {large}");
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 0);
}
