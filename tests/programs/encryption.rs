use mads_core::broker::{Broker, Command, Encryption, State};
use mads_core::source::{Address, JoinOptions, Network};

use crate::support::{Site, is_silent, publish, receive, until};
use crate::{command, logged, options};

fn encrypted(clients: &[&str]) -> (Site, Broker) {
    let site = Site::new("");
    for name in clients.iter().chain(&["broker"]) {
        site.keys()
            .generate(name, mads_core::file::IfExists::Refuse)
            .unwrap();
    }
    let mut options = options(&site);
    options.encryption = Some(Encryption::new(site.keys(), "broker"));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    (site, broker)
}

#[test]
fn revoking_a_key_disconnects_its_holder_and_nobody_else() {
    let (mut site, broker) = encrypted(&["kept", "revoked"]);
    site.client_key = Some("revoked");
    let (revoked_publisher, revoked_subscriber) = site.link("t");
    site.client_key = Some("kept");
    let (publisher, subscriber) = site.link("ta");
    for sender in [&publisher, &revoked_publisher] {
        until("a message", || {
            publish(sender, "ta", "1");
            !is_silent(&subscriber)
        });
    }
    let ids = |name: &str| -> Vec<u64> {
        let status = broker.status();
        status
            .peers
            .iter()
            .filter(|peer| peer.key_name.as_deref() == Some(name))
            .map(|peer| peer.id)
            .collect()
    };
    until("the keys", || {
        ids("kept").len() == 2 && ids("revoked").len() == 2
    });
    let kept = ids("kept");

    let key = broker
        .status()
        .authorised
        .iter()
        .find(|named| named.name == "revoked")
        .unwrap()
        .key;
    site.keys().revoke(key).unwrap();
    command(&broker, Command::Reload, "Revoked key revoked");
    until("the disconnect", || broker.status().peers.len() == 2);
    for socket in [&subscriber, &revoked_subscriber] {
        while !is_silent(socket) {
            receive(socket);
        }
    }
    publish(&revoked_publisher, "ta", "2");
    publish(&publisher, "ta", "3");
    assert_eq!(receive(&subscriber), "3");
    assert!(is_silent(&subscriber) && is_silent(&revoked_subscriber));
    assert_eq!(ids("kept"), kept);
}

#[test]
fn a_client_is_told_why_it_does_not_get_in() {
    let (site, _broker) = encrypted(&["client"]);
    let elsewhere = mads_core::keys::KeyFolder::new(site.folder.path().join("elsewhere"));
    elsewhere
        .generate("stranger", mads_core::file::IfExists::Refuse)
        .unwrap();
    std::fs::copy(
        site.keys().path().join("broker.pub"),
        elsewhere.path().join("broker.pub"),
    )
    .unwrap();
    let join = |credentials| {
        let mut options = JoinOptions::default();
        (options.credentials, options.timeout) = (credentials, std::time::Duration::from_secs(2));
        let address: Address = site.uri().parse().unwrap();
        Network::join(&address, &options)
            .map(drop)
            .map_err(|error| error.to_string())
    };
    assert_eq!(
        join(site.keys().credentials("client", "broker").ok()),
        Ok(())
    );
    assert!(join(None).unwrap_err().contains("encrypt"));
    assert!(
        join(elsewhere.credentials("stranger", "broker").ok())
            .unwrap_err()
            .contains("refused our key")
    );
    assert!(
        join(site.keys().credentials("client", "client").ok())
            .unwrap_err()
            .contains("public key is another")
    );
}

#[test]
fn a_broker_that_cannot_encrypt_stays_down() {
    let site = Site::new("");
    let broker = crate::start(&site);
    command(
        &broker,
        Command::SetEncryption(Some(Encryption::new(site.keys(), "broker"))),
        "broker.key",
    );
    command(&broker, Command::Relaunch, "Cannot start");
    assert!(matches!(broker.status().state, State::Failed(_)));
    assert_eq!(site.served_to("a"), None);
}

#[test]
fn a_relaunch_that_finds_a_bad_key_file_leaves_the_broker_running() {
    let (mut site, broker) = encrypted(&["client"]);
    std::fs::write(site.keys().path().join("pi.pub"), "half a key").unwrap();
    assert!(command(&broker, Command::Relaunch, "Relaunch failed").contains("pi.pub holds no key"));
    site.client_key = Some("client");
    site.wait_until_served("[broker]");
}

#[test]
fn large_and_small_messages_keep_their_order_for_every_subscriber() {
    let (mut site, _broker) = encrypted(&["client"]);
    site.client_key = Some("client");
    let links = ["t", "to", "top"].map(|prefix| site.link(prefix));
    let messages = (0..).zip([0, 3 << 20, 10, 1 << 20, 9 << 20, 70_000, 1]);
    let messages =
        Vec::from_iter(messages.map(|(n, size)| vec![b"top".into(), vec![n; size], vec![n]]));
    let [.., (publisher, _)] = &links;
    messages
        .iter()
        .for_each(|frames| publisher.send_multipart(frames, 0).unwrap());
    for (_, subscriber) in &links {
        assert!(
            messages
                .iter()
                .all(|frames| subscriber.recv_multipart(0).unwrap() == *frames)
        );
    }
}

#[test]
fn the_log_says_why_a_client_was_refused() {
    let (mut site, broker) = encrypted(&["client"]);
    assert_eq!(site.served_to("a"), None);
    logged(&broker, "It does not use encryption");
    broker.command(Command::SetEncryption(None)).unwrap();
    site.client_key = Some("client");
    assert_eq!(site.served_to("a"), None);
    logged(&broker, "It uses encryption, and this broker does not");
}

#[test]
fn a_large_message_takes_about_twice_its_size() {
    const MESSAGE_MIB: usize = 48;
    let mut site = Site::new("max_queue_mib = 64\n");
    site.encrypt();
    let keys = format!("--keys_dir={}", site.keys().path().display());
    let broker = site.start_program(&["--crypto", &keys]);
    let at_start = broker.peak_mib();
    let (publisher, subscriber) = site.link("t");
    publisher
        .send_multipart([&b"t"[..], &vec![1; MESSAGE_MIB << 20]], 0)
        .unwrap();
    assert_eq!(
        subscriber.recv_multipart(0).unwrap()[1].len(),
        MESSAGE_MIB << 20
    );
    if let Some((peak, at_start)) = broker.peak_mib().zip(at_start) {
        assert!(peak - at_start < MESSAGE_MIB * 5 / 2, "{peak} MiB");
    }
}
