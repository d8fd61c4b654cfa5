//! Twenty minutes of numbered messages through a broker whose store plots them. None may be lost or
//! out of order, and memory must stay flat once the history is full. With the argument
//! `encrypted` it uses CURVE. It reads Linux's `/proc`.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod process;
#[path = "../support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use mads_core::Waker;
use mads_core::broker::{Broker, Encryption, Options};
use mads_core::signal::{Body, Signals};
use mads_core::store::Store;
use process::resident_mib;
use support::Site;

const MINUTES: u64 = 20;
const BUDGET_BYTES: usize = 64 << 20;
/// This many every 10 ms.
const BURST: u64 = 100;

fn main() {
    let mut site = Site::new("");
    let store = Store::start(BUDGET_BYTES, Waker::default()).unwrap();
    let mut signals = Signals::default();
    signals.adopt(
        "n",
        Body::Field(Box::new("t:/n".parse().unwrap()), None).into(),
    );
    let _claim = store.claim(signals.compile("derivative(n)", &"s".into()).unwrap().key);
    let mut options = Options::new(site.path());
    (options.discovery, options.tap) = (false, Some(store.open("s".into())));
    if std::env::args().any(|arg| arg == "encrypted") {
        site.encrypt();
        options.encryption = Some(Encryption::new(site.keys(), "broker"));
    }
    let _broker = Broker::start(options).unwrap();
    let (publisher, subscriber) = site.link("t");
    let start = Instant::now();
    let payload = |n: u64| format!(r#"{{"n":{n},"padding":"{:130}"}}"#, "");
    let mut resident = Vec::new();
    for burst in 0..MINUTES * 6000 {
        std::thread::sleep(Duration::from_millis(10 * burst).saturating_sub(start.elapsed()));
        let numbers = burst * BURST..(burst + 1) * BURST;
        numbers
            .clone()
            .for_each(|n| publisher.send_multipart(["t", &payload(n)], 0).unwrap());
        publisher
            .send_multipart([&format!("once/{burst}"), "{}"], 0)
            .unwrap();
        numbers.for_each(|n| {
            assert_eq!(
                subscriber.recv_multipart(0).unwrap()[1],
                payload(n).as_bytes()
            )
        });
        if burst % 6000 == 5999 {
            // Somebody comes and goes.
            site.wait_until_served("[broker]");
            resident.push(resident_mib(std::process::id()));
            println!(
                "minute {:2}: {:.1} MiB",
                resident.len(),
                resident_mib(std::process::id())
            );
        }
    }
    println!("{} messages came, all in order", MINUTES * 6000 * BURST);
    let halfway = resident[resident.len() / 2 - 1];
    let last = resident[resident.len() - 1];
    assert!(
        last <= 1.1 * halfway,
        "memory grew from {halfway} to {last} MiB"
    );
}
