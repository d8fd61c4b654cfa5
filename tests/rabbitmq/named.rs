//! A named queue's type, its bounds, and the queues of earlier releases.

use serde_json::{Value, json};

use crate::client::Client;
use crate::raw::Raw;
use crate::server::SHARED;
use crate::source::feed;
use crate::support::programs::{INSPECT, run};
use crate::support::until;

/// The arguments with which every release has declared it.
fn bounds() -> Value {
    json!({"x-max-length": 1_000_000, "x-max-length-bytes": 268_435_456})
}

/// The exchange and the queue both have that name.
fn fill(client: &Client, name: &str, count: u32) {
    let mut raw = Raw::new(&SHARED);
    (0..count).for_each(|_| raw.publish(name, b"t", b"\0\0", b"1"));
    until("every message", || client.depth(name) == count);
}

/// What `top` counts, which acknowledges nothing before its end, and what it says besides.
fn counted_by_top(address: &str, count: u32) -> (Value, String) {
    let limit = format!("-n={count}");
    let (code, out, errors) = run(INSPECT, &["top", address, "--json", &limit, "--seconds=60"]);
    assert_eq!(code, 0, "{errors}");
    let table: Value = serde_json::from_str(&out).unwrap();
    (table["t"]["messages"].clone(), errors)
}

#[test]
fn a_new_queue_is_classic_whatever_the_default() {
    let client = Client::new(&SHARED, "classic");
    drop(feed(&format!("{}&queue=classic", client.address), &[]));
    assert_eq!(
        SHARED.read("queues/%2F/classic")["arguments"]["x-queue-type"],
        "classic"
    );
}

#[test]
fn the_queue_of_an_earlier_release_opens_whole_whatever_its_type() {
    let mut quorum = bounds();
    quorum["x-queue-type"] = "quorum".into();
    for (name, arguments) in [("untyped", bounds()), ("quorum", quorum)] {
        let client = Client::new(&SHARED, name);
        client.bind_with(name, "#", arguments);
        fill(&client, name, 3000);
        let (count, errors) = counted_by_top(&format!("{}&queue={name}", client.address), 3000);
        assert_eq!(count, 3000);
        assert_eq!(
            errors.contains("quorum queue"),
            name == "quorum",
            "{errors}"
        );
        until("an empty queue", || client.depth(name) == 0);
    }
}

#[test]
fn a_late_reader_goes_on_past_the_largest_prefetch_limit() {
    let client = Client::new(&SHARED, "many");
    client.bind_with("many", "#", bounds());
    fill(&client, "many", 66_000);
    let (count, errors) = counted_by_top(&format!("{}&queue=many", client.address), 65_900);
    assert_eq!((count, errors.as_str()), (json!(65_900), ""));
    until("the rest", || client.depth("many") == 100);
}

#[test]
fn a_queue_that_overflowed_unread_is_a_problem_and_its_reader_says_so() {
    let client = Client::new(&SHARED, "overflow");
    let address = format!("{}&queue=overflow", client.address);
    drop(feed(&address, &[]));
    let body = vec![b' '; 999_000];
    (0..275).for_each(|_| assert!(client.publish("t", &body)));
    let kept = client.depth("overflow");
    assert_eq!(kept, 268);
    until("the problem", || {
        run(INSPECT, &["status", &address, "--seconds=0.1"])
            .1
            .contains("overflow is full")
    });
    let (_, errors) = counted_by_top(&address, 100);
    assert!(
        errors.contains("was full, or nearly, with 268 messages"),
        "{errors}"
    );
    until("the rest", || client.depth("overflow") == 168);
    assert_eq!(counted_by_top(&address, 168), (json!(168), String::new()));
}
