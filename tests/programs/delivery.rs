//! A command that publishes reports only what the broker has read.

use std::io::{Read as _, Write as _};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::scope;
use std::time::Duration;

use mads_core::broker::{Broker, Encryption};
use mads_core::source::{JoinOptions, Outlet, Source};
use mads_core::wire::Message;

use crate::support::programs::{INSPECT, run};
use crate::support::proxy::Proxy;
use crate::support::{Site, is_silent, write_bag};
use crate::{options, start};

const MESSAGES: usize = 1000;

/// Plays over a link of 2 MB/s, which stops after that many bytes. The broker pings all the while.
fn play_over_a_slow_link(stops_after: usize) -> (i32, String, usize) {
    let site = Site::new("heartbeat_ivl = 50\nheartbeat_timeout = 0\n");
    let link = TcpListener::bind("127.0.0.1:0").unwrap();
    let through_link = site.read().replacen(
        &site.ports[0].to_string(),
        &link.local_addr().unwrap().port().to_string(),
        1,
    );
    std::fs::write(site.path(), through_link).unwrap();
    let _broker = start(&site);
    let (_, subscriber) = site.link("t");
    let bag = site.folder.path().join("in.bag");
    let payload = format!(r#"{{"pad": "{}"}}"#, "x".repeat(1000));
    write_bag(&bag, (0..MESSAGES).map(|_| (1.0, "t", payload.clone())));
    let (code, output, errors) = scope(|threads| {
        threads.spawn(|| {
            let mut near = link.accept().unwrap().0;
            let mut far = TcpStream::connect(("127.0.0.1", site.ports[0])).unwrap();
            let mut back = [&far, &near].map(|it| it.try_clone().unwrap());
            threads.spawn(move || {
                let [far, near] = &mut back;
                std::io::copy(far, near)
            });
            let mut buffer = [0; 10_000];
            let mut passed = 0;
            while let Ok(length @ 1..) = near.read(&mut buffer) {
                passed += length;
                if passed <= stops_after {
                    far.write_all(&buffer[..length]).unwrap();
                    std::thread::sleep(Duration::from_millis(5));
                }
            }
            far.shutdown(Shutdown::Both).unwrap();
        });
        let bag = bag.to_str().unwrap();
        run(INSPECT, &["play", bag, &site.uri(), "--speed=max"])
    });
    let mut received = 0;
    while !is_silent(&subscriber) {
        subscriber.recv_multipart(0).unwrap();
        received += 1;
    }
    (code, output + &errors, received)
}

#[test]
fn play_ends_only_when_the_broker_has_read_all() {
    let (code, said, received) = play_over_a_slow_link(usize::MAX);
    assert!(code == 0 && said.contains("1,000"), "{said}");
    assert_eq!(received, MESSAGES);
}

#[test]
fn play_fails_if_the_last_messages_never_reach_the_broker() {
    let (code, said, received) = play_over_a_slow_link(900_000);
    assert!(code == 1 && said.contains("may be lost"), "{said}");
    assert!(received < MESSAGES && !said.contains("Published"));
}

fn outlet(site: &Site) -> Outlet {
    let mut options = JoinOptions::default();
    let credentials = |name| site.keys().credentials(name, "broker").unwrap();
    options.credentials = site.client_key.map(credentials);
    Outlet::open(&site.uri().parse::<Source>().unwrap(), &options).unwrap()
}

fn start_as_keys_say(site: &Site) -> Broker {
    let mut options = options(site);
    options.encryption = site
        .client_key
        .map(|_| Encryption::new(site.keys(), "broker"));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

#[test]
fn a_message_that_the_broker_refuses_is_a_failure_and_those_before_it_arrive() {
    for is_encrypted in [false, true] {
        let mut site = Site::new("max_msg_size = 1000\n");
        if is_encrypted {
            site.encrypt();
        }
        let _broker = start_as_keys_say(&site);
        let (_, subscriber) = site.link("t");
        let mut outlet = outlet(&site);
        for size in [10; 10].into_iter().chain([2000]) {
            let message = Message::new(0.0, &[vec![b't'], vec![0; size]]);
            outlet.send(&message).unwrap();
        }
        let error = outlet.finish().unwrap_err().to_string();
        assert!(error.contains("has closed the connection"), "{error}");
        for _ in 0..10 {
            assert_eq!(subscriber.recv_multipart(0).unwrap()[1].len(), 10);
        }
    }
}

/// Our broker only serves the settings here, which lead to the proxy.
#[test]
fn libzmqs_proxy_confirms_too() {
    for is_encrypted in [false, true] {
        let mut site = Site::new("");
        let mut secret = None;
        if is_encrypted {
            site.encrypt();
            secret = Some(site.key("broker.key"));
        }
        let [frontend, backend, _] = Site::new("").ports;
        let text = site.read();
        let text = text.replacen(&site.ports[0].to_string(), &frontend.to_string(), 1);
        std::fs::write(site.path(), text).unwrap();
        let _broker = start_as_keys_say(&site);
        let _proxy = Proxy::start([frontend, backend], secret.as_deref());
        site.ports[..2].copy_from_slice(&[frontend, backend]);
        let (_, subscriber) = site.link("t");
        let mut outlet = outlet(&site);
        let sizes = || (0..300).map(|n| if n == 150 { 3 << 20 } else { n * 10 });
        for size in sizes() {
            let message = Message::new(0.0, &[vec![b't'], vec![0; size]]);
            outlet.send(&message).unwrap();
        }
        assert_eq!(outlet.finish().unwrap().sent(), 300);
        for size in sizes() {
            assert_eq!(subscriber.recv_multipart(0).unwrap()[1].len(), size);
        }
    }
}
