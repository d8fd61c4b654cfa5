//! No message is lost, changed or repeated on its way from an exchange.

use std::process::Command;

use crate::bridge::broker;
use crate::client::Client;
use crate::raw::{Raw, long};
use crate::server::SHARED;
use crate::source::{feed, payloads};
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, until};

const BINARY_ID: &[u8] = b"\x04\0\x03\xff\xfe\x01";

fn deep_headers() -> Vec<u8> {
    let table = (0..200).fold(long(b""), |inner, _| {
        long(&[b"\x01kF", &inner[..]].concat())
    });
    [b"\x20\0", &table[..]].concat()
}

/// The address of a named queue that holds `count` messages on `t`.
fn filled(client: &Client, name: &str, count: u32) -> String {
    let address = format!("{}&queue={name}", client.address);
    drop(feed(&address, &["t"]));
    (0..count).for_each(|n| assert!(client.publish("t", n.to_string())));
    address
}

fn drained(client: &Client, queue: &str) -> usize {
    std::iter::from_fn(|| client.take(queue)).count()
}

#[test]
fn any_key_and_any_properties_arrive() {
    let client = Client::new(&SHARED, "odd");
    let mut raw = Raw::new(&SHARED);
    let mut feeds = [
        feed(&client.address, &[]),
        feed(&format!("{}&queue=odd", client.address), &[]),
    ];
    raw.publish("odd", b"t", BINARY_ID, b"1");
    raw.publish("odd", b"\xff", b"\0\0", b"2");
    raw.publish("odd", b"t", &deep_headers(), b"3");
    for feed in &mut feeds {
        assert_eq!(payloads(feed, 3), ["1", "2", "3"]);
    }
}

#[test]
fn between_exchanges_a_message_crosses_as_it_is_and_once() {
    let [near, far] = ["same.near", "same.far"].map(|name| Client::new(&SHARED, name));
    let _bridges = [[&near, &far], [&far, &near]].map(|[from, to]| {
        let bridge = Running::start(INSPECT, &["bridge", &from.address, &to.address]);
        from.publish_when_bound("control", "0");
        bridge
    });
    near.bind("same.near", "#");
    far.bind("same.far", "#");
    let mut raw = Raw::new(&SHARED);
    raw.publish("same.near", b"room/1.\xff", BINARY_ID, b"21;5");
    let mut crossed = None;
    until("the message", || {
        crossed = raw.take("same.far");
        crossed.is_some()
    });
    let [key, properties, body] = crossed.unwrap();
    assert_eq!((&key[..], &body[..]), (&b"room/1.\xff"[..], &b"21;5"[..]));
    assert!(properties.ends_with(&BINARY_ID[2..]));

    // This one follows the first on its way back.
    raw.publish("same.far", b"last", b"\0\0", b"0");
    let mut keys = Vec::new();
    until("the last message", || {
        keys.extend(raw.take("same.near").map(|[key, ..]| key));
        keys.last().is_some_and(|key| key == b"last")
    });
    assert_eq!(keys.len(), 2);

    let other_name = near.address.replace("127.0.0.1", "localhost");
    assert!(
        run(INSPECT, &["bridge", &near.address, &other_name])
            .2
            .contains("both sides are the same")
    );
}

#[test]
fn a_loop_through_a_broker_and_an_exchange_is_refused_from_either_side() {
    let client = Client::new(&SHARED, "ring");
    let site = Site::new("");
    let _broker = broker(&site);
    let uri = site.uri();
    client.bind("ring", "t");
    let subscriber = site.subscriber("u");
    let first = Running::start(INSPECT, &["bridge", &uri, &client.address]);
    crate::support::publish(&site.publisher(""), "t", "1");
    client.receive("ring");
    assert!(
        run(INSPECT, &["bridge", &client.address, &uri])
            .2
            .contains("loop of 2")
    );
    drop(first);

    let _second = Running::start(INSPECT, &["bridge", &client.address, &uri]);
    client.publish_when_bound("u", "2");
    assert_eq!(crate::support::receive(&subscriber), "2");
    assert!(
        run(INSPECT, &["bridge", &uri, &client.address])
            .2
            .contains("loop of 2")
    );
}

#[test]
fn a_named_queue_keeps_what_was_not_asked_for() {
    let client = Client::new(&SHARED, "unasked");
    let address = filled(&client, "unasked", 20);
    let mut other = feed(&address, &["b"]);
    assert!(client.publish("b", "7"));
    assert_eq!(payloads(&mut other, 1), ["7"]);
    other.confirm(1);
    drop(other);
    assert_eq!(drained(&client, "unasked"), 20);

    filled(&client, "unasked", 600);
    let (code, printed, errors) = run(INSPECT, &["echo", &address, "--topic=b"]);
    assert!(
        code == 1 && printed.is_empty() && errors.contains("is blocked"),
        "{errors}"
    );
    assert_eq!(drained(&client, "unasked"), 600);
}

#[test]
fn a_filter_does_not_empty_a_named_queue() {
    let client = Client::new(&SHARED, "filtered");
    let address = filled(&client, "filtered", 20);
    let (code, _, errors) = run(
        INSPECT,
        &["echo", &address, "--where=`/v` > 2", "--seconds=1"],
    );
    assert!(code == 2 && errors.contains("would delete"), "{errors}");
    assert_eq!(drained(&client, "filtered"), 20);
}

#[test]
fn only_what_would_survive_a_kill_is_acknowledged() {
    let client = Client::new(&SHARED, "killed");
    let folder = tempfile::tempdir().unwrap();
    let address = filled(&client, "killed", 700);
    let top = Running::start(
        INSPECT,
        &["top", &address, "--json", "--topic=t", "--topic=ready"],
    );
    client.publish_when_bound("ready", "0");
    drop(top);
    let out = folder.path().join("out.csv");
    let mut export = Command::new(INSPECT);
    export
        .args(["export", &address, "--field=t:", "--field=ready:", "-o"])
        .arg(&out);
    let mut running = Running::spawn(&mut export);
    until("every row", || {
        // The server may not have noticed yet that the first reader has gone.
        if running.0.try_wait().unwrap().is_some() {
            running = Running::spawn(&mut export);
        }
        std::fs::read_to_string(&out)
            .unwrap_or_default()
            .lines()
            .count()
            == 702
    });
}

#[test]
fn a_compressed_body_is_read_within_the_limit() {
    use std::io::Write as _;

    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let client = Client::new(&SHARED, "packed");
    let mut raw = Raw::new(&SHARED);
    let mut feed = feed(&client.address, &[]);
    let bomb = gzip(&[b' '; 1 << 20]).repeat(65);
    for body in [gzip(b"\x81\xa2kw\x0b"), b"7".to_vec(), bomb] {
        raw.publish("packed", b"t", b"\x40\0\x04gzip", &body);
    }
    let mut read = Vec::new();
    until("three messages", || {
        let messages = feed.receive(Default::default()).unwrap().unwrap();
        let payloads = messages
            .iter()
            .map(|it| mads_core::wire::decode(it).payload);
        read.extend(
            payloads.map(|it| it.map_or_else(|error| error.to_string(), |it| it.to_string())),
        );
        read.len() == 3
    });
    assert!(
        read[0] == r#"{"kw":11}"# && read[1].contains("not gzip") && read[2].contains("64 MiB"),
        "{read:?}"
    );
}
