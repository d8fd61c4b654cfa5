//! What the management API tells.

use serde_json::{Value, json};

use crate::client::Client;
use crate::server::{SHARED, Server};
use crate::source::feed;
use crate::support::programs::{INSPECT, run};
use crate::support::until;

fn answer(args: &[&str]) -> Value {
    let (code, out, errors) = run(INSPECT, &[&["--json"], args].concat());
    assert_eq!(code, 0, "{errors}");
    serde_json::from_str(&out).unwrap()
}

fn refusal(address: &str) -> String {
    let (code, _, errors) = run(INSPECT, &["match", "--on", address, "k"]);
    assert_eq!(code, 1);
    errors
}

#[test]
fn the_receivers_are_those_that_the_server_delivers_to() {
    let client = Client::new(&SHARED, "routes/é #?");
    let source = "routes%2F%C3%A9%20%23%3F";
    for (name, kind) in [("fan", "fanout"), ("exact", "direct"), ("rest", "fanout")] {
        SHARED.manage(
            "PUT",
            &format!("exchanges/%2F/routes.{name}"),
            json!({"type": kind}),
        );
    }
    let policy =
        json!({"pattern": "^routes/", "definition": {"alternate-exchange": "routes.rest"}});
    SHARED.manage("PUT", "policies/%2F/routes", policy);
    let queues = ["a", "b", "fan", "exact", "rest"].map(|name| format!("routes.{name}"));
    for queue in &queues {
        SHARED.manage("PUT", &format!("queues/%2F/{queue}"), json!({}));
    }
    for (from, to, key) in [
        (source, "q/routes.a", "room.#"),
        (source, "q/routes.a", "*.temp"),
        (source, "q/routes.b", "*.temp"),
        (source, "e/routes.fan", "hall.*"),
        ("routes.fan", "q/routes.fan", "ignored"),
        ("routes.fan", "e/routes.exact", ""),
        ("routes.exact", "q/routes.exact", "hall.door"),
        ("routes.exact", "e/routes.fan", "hall.door"),
        ("routes.rest", "q/routes.rest", ""),
    ] {
        SHARED.manage(
            "POST",
            &format!("bindings/%2F/e/{from}/{to}"),
            json!({"routing_key": key}),
        );
    }
    let address = format!("{}?exchange={source}{}", SHARED.uri(), SHARED.management());
    for (key, count) in [
        ("room.temp", 2),
        ("room", 1),
        ("hall.temp", 3),
        ("hall.door", 2),
        ("cellar", 1),
    ] {
        client.publish(key, "1");
        let mut delivered =
            Vec::from_iter(queues.iter().filter(|queue| client.take(queue).is_some()));
        delivered.sort();
        assert_eq!(delivered.len(), count, "{key}");
        assert_eq!(
            answer(&["match", "--on", &address, key])[key],
            json!(delivered)
        );
    }
    SHARED.manage(
        "PUT",
        "exchanges/%2F/routes.headers",
        json!({"type": "headers"}),
    );
    SHARED.manage(
        "POST",
        "bindings/%2F/e/routes.headers/q/routes.a",
        json!({}),
    );
    SHARED.manage(
        "POST",
        &format!("bindings/%2F/e/{source}/e/routes.headers"),
        json!({"routing_key": "k"}),
    );
    assert!(refusal(&address).contains("does not route by the key alone"));
}

#[test]
fn every_page_of_queues_is_read_and_an_inspectors_is_left_out() {
    // Among so many queues, the windows of other tests would ask for figures less often.
    let client = Client::at(&SHARED, &SHARED.vhost("pages"), "pages");
    (0..520).for_each(|number| client.bind(&format!("pages.{number:03}"), "k"));
    let _inspector = feed(&client.address, &[]);
    let mut queues = Value::Null;
    until("the last queue's figures", || {
        queues = answer(&["status", &client.address, "--seconds=0.1"])["queues"].take();
        // The server may count one before the other.
        !queues[519]["messages"].is_null() && !queues[519]["consumers"].is_null()
    });
    assert_eq!(queues.as_array().unwrap().len(), 520);
    assert_eq!(
        queues[519],
        json!({"name": "pages.519", "bindings": ["k"], "messages": 0, "consumers": 0})
    );
}

#[test]
fn a_growing_queue_is_a_problem_and_a_named_one_keeps_its_messages() {
    let client = Client::new(&SHARED, "growing");
    let address = format!("{}&queue=growing", client.address);
    drop(feed(&address, &[]));
    client.publish("k", "0");
    until("the problem", || {
        client.publish("k", "1");
        answer(&["status", &address, "--seconds=0.2"])["problems"][0]["code"] == "falling-behind"
    });
    assert_eq!(client.receive("growing").1, "0");
}

#[test]
fn a_stream_keeps_its_messages_and_that_is_no_problem() {
    let client = Client::new(&SHARED, "streams");
    client.bind_with("streams.log", "#", json!({"x-queue-type": "stream"}));
    client.bind("streams.plain", "#");
    let mut status = Value::Null;
    until("both to have grown for a while", || {
        client.publish("k", "1");
        status = answer(&["status", &client.address, "--seconds=0.1"]);
        let samples = &SHARED.read("queues/%2F/streams.log?lengths_age=10&lengths_incr=5")["messages_details"]
            ["samples"];
        let depth = |age: usize| samples[age]["sample"].as_u64();
        depth(0) > depth(1) && depth(1) > depth(2) && !status["problems"][0].is_null()
    });
    let problems = answer(&["status", &client.address, "--seconds=0.1"])["problems"].take();
    assert!(
        problems
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["agent"] == "streams.plain")
    );
}

#[test]
fn a_growing_queue_is_found_on_a_server_that_keeps_no_statistics() {
    let server = Server::start_with("management_agent.disable_metrics_collector = true\n");
    let client = Client::new(&server, "quiet");
    client.bind("quiet", "#");
    (0..20).for_each(|_| assert!(client.publish("k", "1")));
    let (_, out, _) = std::thread::scope(|scope| {
        let status = scope.spawn(|| run(INSPECT, &["status", &client.address, "--seconds=0.1"]));
        until("the answer", || {
            client.publish("k", "1");
            status.is_finished()
        });
        status.join().unwrap()
    });
    assert!(
        out.contains(" messages, consumers not known, rates not known"),
        "{out}"
    );
    assert!(
        out.contains("(falling-behind): The queue quiet keeps growing."),
        "{out}"
    );
}

#[test]
fn what_cannot_be_seen_is_said_and_the_rest_works() {
    let client = Client::new(&SHARED, "rights");
    SHARED.manage("PUT", "users/plain", json!({"password": "pw", "tags": ""}));
    SHARED.manage(
        "PUT",
        "permissions/%2F/plain",
        json!({"configure": ".*", "write": ".*", "read": ".*"}),
    );
    let untagged = client.address.replace("lab:s3cret", "plain:pw");
    assert!(refusal(&untagged).contains("set_user_tags"));
    assert_eq!(
        answer(&["status", &untagged, "--seconds=0.1"]),
        json!({"queues": null, "run": null, "problems": []})
    );
    assert!(refusal(&client.address.replace("rights", "wrongs")).contains("no exchange"));
}

#[test]
fn the_password_of_an_encrypted_address_goes_only_to_a_trusted_server_over_https() {
    let _client = Client::new(&SHARED, "secure");
    let address = format!(
        "amqps://lab:s3cret@127.0.0.1:{}/%2f?exchange=secure",
        SHARED.tls_port
    );
    assert!(refusal(&format!("{address}{}", SHARED.management())).contains("https:// only"));
    let address = format!(
        "{address}&management=https://127.0.0.1:{}",
        SHARED.api_ports[1]
    );
    assert!(refusal(&address).contains("certificate"));
    let trusting = format!("{address}&cacertfile={}", SHARED.authority().display());
    assert_eq!(answer(&["match", "--on", &trusting, "k"]), json!({"k": []}));
}
