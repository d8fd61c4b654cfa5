use std::time::Duration;

use mads_core::source::{Feed, Request};
use mads_core::topic::{Subscription, Syntax};
use mads_core::wire;

use crate::client::Client;
use crate::server::SHARED;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{read_bag, until};

pub fn feed(address: &str, topics: &[&str]) -> Feed {
    let topics = Vec::from_iter(topics.iter().map(ToString::to_string));
    Feed::open(
        &address.parse().unwrap(),
        &Request {
            topics,
            ..Request::default()
        },
    )
    .unwrap()
}

/// The payloads of the next messages, until there are at least `count`.
#[track_caller]
pub fn payloads(feed: &mut Feed, count: usize) -> Vec<String> {
    let mut all = Vec::new();
    until("messages", || {
        all.extend(
            feed.receive(Duration::ZERO)
                .unwrap()
                .unwrap()
                .iter()
                .map(|it| wire::decode(it).payload.unwrap().to_string()),
        );
        all.len() >= count
    });
    all
}

#[test]
fn our_matcher_agrees_with_the_server_on_generated_patterns() {
    let client = Client::new(&SHARED, "matching");
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = |words: &[&str]| {
        Vec::from_iter((0..random.usize(0..5)).map(|_| words[random.usize(..words.len())]))
            .join(".")
    };
    let keys = Vec::from_iter((0..60).map(|_| text(&["a", "a", "b", "", "*", "é"])));
    let patterns =
        Vec::from_iter((0..80).map(|_| text(&["a", "b", "", "*", "*", "#", "#", "a*", "é"])));
    patterns
        .iter()
        .enumerate()
        .for_each(|(n, pattern)| client.bind(&format!("matching{n}"), pattern));
    for key in keys.iter() {
        _ = client.publish(key, "")
    }
    let mut matches = 0;
    for (n, pattern) in patterns.iter().enumerate() {
        let routed = Vec::from_iter(
            std::iter::from_fn(|| client.take(&format!("matching{n}"))).map(|(key, _)| key),
        );
        let ours = keys
            .iter()
            .filter(|key| Subscription::new(Syntax::Amqp, pattern).matches(key.as_bytes()));
        assert_eq!(Vec::from_iter(ours.cloned()), routed, "{pattern:?}");
        matches += routed.len();
    }
    assert!(
        (400..4000).contains(&matches),
        "both outcomes must be common: {matches}"
    );
}

#[test]
fn each_mistake_is_named_and_no_password_is_shown() {
    let client = Client::new(&SHARED, "mistakes");
    client.bind("theirs", "#");
    client.publish("t", "1");
    let _reader = feed(&format!("{}&queue=busy", client.address), &[]);
    let cases = [
        (
            client.address.replace("s3cret", "s3cret2"),
            "user \"lab\" or its password",
        ),
        (
            client.address.replace("%2f", "nowhere"),
            "no virtual host (vhost) \"nowhere\"",
        ),
        (
            client.address.replace("mistakes", "typo"),
            "no exchange \"typo\"",
        ),
        (
            format!("{}&queue=theirs", client.address),
            "made by another program",
        ),
        (format!("{}&queue=busy", client.address), "another consumer"),
        (
            client
                .address
                .replace(&SHARED.port.to_string(), &SHARED.tls_port.to_string()),
            "cannot connect",
        ),
        (client.address.replace("s3cret", "s3cret/@:"), "write %2f"),
        (client.address.replace("amqp", "ampq"), "ampq://lab:***@"),
    ];
    for (address, cause) in cases {
        let (code, out, errors) = run(INSPECT, &["echo", &address, "--timeout=2"]);
        assert!(
            code != 0 && errors.contains(cause) && !(out + &errors).contains("s3cret"),
            "{cause}: {errors}"
        );
    }
    assert!(client.take("theirs").is_some());
}

#[test]
fn tls_needs_the_servers_authority() {
    Client::new(&SHARED, "secure");
    let address = format!(
        "amqps://lab:s3cret@127.0.0.1:{}?exchange=secure",
        SHARED.tls_port
    );
    let (code, out, _) = run(INSPECT, &["doctor", &address]);
    assert!(code == 1 && out.contains("certificate"), "{out}");
    let trusting = format!("{address}&cacertfile={}", SHARED.authority().display());
    let mut feed = feed(&trusting, &[]);
    assert_eq!(
        run(INSPECT, &["pub", &trusting, "t", "{\"v\":1}", "--msgpack"]).2,
        ""
    );
    assert_eq!(payloads(&mut feed, 1), ["{\"v\":1}"]);
}

#[test]
fn a_named_queue_keeps_what_was_received_but_not_handled() {
    let client = Client::new(&SHARED, "keeping");
    let address = format!("{}&queue=keeping", client.address);
    drop(feed(&address, &["t"]));
    (0..3).for_each(|n| assert!(client.publish("t", n.to_string())));
    let mut first = feed(&address, &["t"]);
    assert_eq!(payloads(&mut first, 3), ["0", "1", "2"]);
    first.confirm(1);
    drop(first);
    assert_eq!(payloads(&mut feed(&address, &["t"]), 2), ["1", "2"]);
}

#[test]
fn a_recording_of_an_exchange_holds_no_password_and_ends_when_that_is_deleted() {
    let client = Client::new(&SHARED, "passing");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let mut recorder = Running::start(
        INSPECT,
        &["record", &client.address, path.to_str().unwrap()],
    );
    client.publish_when_bound("Epoch", "\u{feff}{\"EpochNumber\":2,\"StartTime\":\"1970-01-01T01:00:00Z\",\"EndTime\":\"1970-01-01T02:00:00Z\"}");
    client.publish("a.b", b"\x82\xa1v\x07\xabEpochNumber\x03");
    client.delete_exchange();
    assert!(recorder.0.wait().unwrap().success());
    assert_eq!(read_bag(&path).len(), 2);
    assert!(!String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains("s3cret"));
    let (_, out, _) = run(
        INSPECT,
        &[
            "export",
            path.to_str().unwrap(),
            "--field=a.b:/v",
            "--time=/EpochNumber",
            "--time-unit=epoch",
        ],
    );
    assert_eq!(out, "series,time,value\na.b:/v,7200,7\n");
}
