//! What the broker notices of real libzmq clients, and its commands to one of them.

use mads_core::broker::Broker;
use mads_core::health::Problem;

use crate::start;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, is_silent, publish, receive, until};

const LAB: &str = "[scale]\npub_topic = 'force'\n[door]\n[display]\nsub_topic = ['force']\n";

/// It does `meanwhile` until there is a problem with that code.
#[track_caller]
fn problem(broker: &Broker, code: &str, mut meanwhile: impl FnMut()) -> Problem {
    let find = || {
        broker
            .status()
            .problems
            .iter()
            .find(|it| it.code == code)
            .cloned()
    };
    until(code, || {
        meanwhile();
        find().is_some()
    });
    find().unwrap()
}

#[test]
fn a_reader_that_stalls_and_a_sender_that_stops_are_named_until_they_go_on() {
    let site = Site::new(LAB);
    let broker = start(&site);
    let scale = site.agent("scale", &[]);
    site.served_to("display").unwrap();
    let display = site.connect(zmq::SUB, 1, |socket| {
        socket.set_rcvhwm(1).unwrap();
        socket.set_subscribe(b"force").unwrap();
    });
    let send = || publish(&scale.publisher, "force", "1");
    let behind = problem(&broker, "falling-behind", send);
    assert_eq!(behind.agent.as_deref(), Some("display"));
    let read = || while display.recv_multipart(zmq::DONTWAIT).is_ok() {};
    assert_eq!(
        problem(&broker, "agent-silent", read).agent.as_deref(),
        Some("scale")
    );
    until("no problem", || {
        send();
        read();
        broker.status().problems.is_empty()
    });
}

#[test]
fn each_kind_of_socket_at_a_wrong_port_is_told_the_right_one() {
    for (kind, wrong, right) in [(zmq::PUB, 2, 0), (zmq::SUB, 0, 1), (zmq::REQ, 1, 2)] {
        let site = Site::new("");
        let broker = start(&site);
        let _socket = site.connect(kind, wrong, |_| {});
        let message = problem(&broker, "wrong-port", || {}).message;
        let (_, advice) = message.split_once("cannot work").unwrap();
        assert!(advice.contains(&site.ports[right].to_string()), "{message}");
    }
}

#[test]
fn of_two_agents_that_look_alike_only_the_one_that_answers_to_the_name_is_stopped() {
    let site = Site::new(LAB);
    site.use_ipc();
    let broker = start(&site);
    let agents = ["scale", "door"].map(|name| (name, site.agent(name, &[])));
    until("both", || broker.status().agent_names().len() == 2);
    let mut command = Running::start(INSPECT, &["stop", &site.uri(), "door"]);
    let mut told = None;
    until("the command", || {
        for (name, agent) in &agents {
            if agent.subscriber.poll(zmq::POLLIN, 0).unwrap() > 0 {
                match &*receive(&agent.subscriber) {
                    r#"{"cmd":"info"}"# => publish(
                        &agent.publisher,
                        "info",
                        &format!(r#"{{"agent":"{name}"}}"#),
                    ),
                    other => told = Some(format!("{name} {other}")),
                }
            }
        }
        told.is_some()
    });
    assert_eq!(told.unwrap(), r#"door {"cmd":"shutdown"}"#);
    let [(_, scale), door] = agents;
    drop(door);
    assert_eq!(command.lines().next().unwrap(), "Stopped: door.");
    assert!(command.0.wait().unwrap().success() && is_silent(&scale.subscriber));
    let (code, _, error) = run(INSPECT, &["restart", &site.uri(), "door"]);
    assert!(code == 1 && error.contains("is stopped"), "{error}");
}
