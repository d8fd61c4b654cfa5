//! What twenty simulation runs of 100 components cost, for 1,000 epochs and for 10,000.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod process;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../support/simulation.rs"]
mod simulation;

use std::process::Command;

use mads_core::health::problems_of_exchange;
use mads_core::store::{SourceId, Store};
use mads_core::wire::{self, Message};
use mads_core::{Cancel, Waker};
use simulation::{epoch, power, ready};

const RUNS: usize = 20;
const COMPONENTS: usize = 100;
/// Both jobs fill it, so what differs is the memory of the runs themselves.
const BUDGET_BYTES: usize = 64 << 20;

fn main() {
    if let Some(epochs) = std::env::args().nth(1).and_then(|it| it.parse().ok()) {
        return follow(epochs);
    }
    // Each in a process of its own, so that neither reuses the other's memory.
    let measure = |epochs: &str| -> Vec<f64> {
        let output = Command::new(std::env::current_exe().unwrap())
            .arg(epochs)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout)
            .unwrap()
            .split_whitespace()
            .map(|it| it.parse().unwrap())
            .collect()
    };
    let small = measure("1000");
    let large = measure("10000");
    let names = [
        "Following, processor seconds",
        "Only decoding, seconds",
        "Memory, MiB",
    ];
    for ((name, small), large) in names.iter().zip(small).zip(large) {
        println!(
            "{name}: {small:.1}, {large:.1} ({:.1} times)",
            large / small
        );
    }
}

fn follow(epochs: i64) {
    let own = std::process::id();
    let cancel = Cancel::default();
    let before = process::resident_mib(own);
    let store = Store::start(BUDGET_BYTES, Waker::default()).unwrap();
    let ids = Vec::from_iter((0..RUNS).map(|run| SourceId::from(&*run.to_string())));
    let inlets = Vec::from_iter(ids.iter().map(|id| store.open(id.clone())));
    let has_reached = |number: i64| {
        let history = store.snapshot();
        ids.iter().all(|id| {
            history
                .source(id)
                .and_then(|it| it.topic(&"Epoch".into()))
                .map_or(0, |it| it.count())
                >= number as u64
        })
    };
    let mut decoding = 0.0;
    for number in 1..=epochs {
        let of_component = |it: usize| {
            [
                power(&format!("c{it}"), number, number),
                ready(&format!("c{it}"), number),
            ]
        };
        let said = std::iter::once(epoch(number)).chain((0..COMPONENTS).flat_map(of_component));
        let messages =
            Vec::from_iter(said.map(|(topic, json)| Message::new(number as f64, &[topic, json])));
        let start = std::time::Instant::now();
        messages
            .iter()
            .for_each(|it| assert!(wire::decode(it).payload.is_ok()));
        decoding += RUNS as f64 * start.elapsed().as_secs_f64();
        inlets
            .iter()
            .for_each(|inlet| assert!(inlet.put(&messages, &cancel)));
        // Otherwise the memory would be that of the messages that wait.
        while !has_reached(if number == epochs {
            number
        } else {
            (number - 100).max(0)
        }) {
            cancel.sleep(std::time::Duration::from_millis(1));
        }
    }
    for id in &ids {
        let history = store.snapshot();
        let tracker = history.source(id).unwrap().simulations();
        let run = tracker.run().unwrap();
        assert_eq!(
            (run.epochs().len(), run.components().len()),
            (epochs as usize, COMPONENTS)
        );
        assert!(problems_of_exchange(tracker, "", run.last_at, &[]).is_empty());
    }
    println!(
        "{} {decoding} {}",
        process::cpu_seconds(own),
        process::resident_mib(own) - before
    );
}
