//! Twenty minutes of numbered messages through a broker that has a journal, alarms and a plan, and
//! whose store plots them. None may be lost or out of order, and memory, threads and open files
//! must stay flat. With the argument `encrypted` it uses CURVE, and a number gives other minutes.
//! It reads Linux's `/proc`.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod process;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mads_core::admin::report_of;
use mads_core::broker::{Broker, Encryption, Options, StateFolder};
use mads_core::plan::{ProcessState, Setup};
use mads_core::recording::Part;
use mads_core::signal::Signals;
use mads_core::source::Inlet;
use mads_core::store::Store;
use mads_core::{Cancel, Waker, wire};
use support::{Site, until};

const USUAL_MINUTES: u64 = 20;
const BUDGET_BYTES: usize = 64 << 20;
/// It turns over several times.
const JOURNAL_MIB: u64 = 32;
/// This many messages every 10 ms.
const BURST: u64 = 100;
const BURSTS_A_MINUTE: u64 = 6000;

/// `high` is raised twice a minute.
const SIGNALS: &str = "
[signals]
n = 't:/n'
level = 't:/level'
[alarms.high]
when = 'mean(level, 1) > 0.5'
for = 2
publish = 'alarms'
record = { before = 0.5, after = 0.5 }
[alarms.mute]
silent = 'n'
for = 10
";

/// One process prints all the time, and the other ends again and again.
const PLAN: &str = "
broker.command = 'mads broker'
talker.command = 'while sleep 0.1; do date; done'
quitter = { command = 'sleep 15; exit 1', relaunch = true }
";

/// What this process has at one moment.
#[derive(Clone, Copy, Debug)]
struct Usage {
    mib: f64,
    threads: usize,
    files: usize,
}

fn main() {
    let arguments = Vec::from_iter(std::env::args());
    let minutes = arguments.iter().find_map(|it| it.parse().ok());
    let minutes = minutes.unwrap_or(USUAL_MINUTES);
    let mut site = Site::new(&format!("journal_mib = {JOURNAL_MIB}\n"));
    let store = Store::start(BUDGET_BYTES, Waker::default()).unwrap();
    let state = site.folder.path().join("state");
    std::fs::create_dir(&state).unwrap();
    std::fs::write(state.join("signals.toml"), SIGNALS).unwrap();
    let signals = Signals::read(&state.join("signals.toml")).unwrap();
    let _claim = store.claim(signals.compile("derivative(n)", &"s".into()).unwrap().key);
    let is_encrypted = arguments.iter().any(|it| it == "encrypted");
    let broker = start_broker(&mut site, state, store.open("s".into()), is_encrypted);

    let usages = send(&site, minutes);
    let count = minutes * BURSTS_A_MINUTE * BURST;
    println!("{count} messages came, all in order");
    check_journal(&broker, count);
    check_alarms(&broker, minutes);
    check_plan(&broker);

    let halfway = usages[(usages.len() - 1) / 2];
    let last = usages[usages.len() - 1];
    // A recording and a process that is starting have a few threads and files for a moment.
    let is_flat = last.mib <= 1.1 * halfway.mib
        && last.threads <= halfway.threads + 3
        && last.files <= halfway.files + 6;
    assert!(is_flat, "it grew from {halfway:?} to {last:?}");
}

fn start_broker(site: &mut Site, state: PathBuf, tap: Inlet, is_encrypted: bool) -> Broker {
    let plan = site.folder.path().join("director.toml");
    std::fs::write(&plan, PLAN).unwrap();
    let mut options = Options::new(site.path());
    options.discovery = false;
    options.tap = Some(tap);
    options.state = Some(StateFolder::at(state));
    options.plan = Some(Setup::Run(plan));
    if is_encrypted {
        site.encrypt();
        options.encryption = Some(Encryption::new(site.keys(), "broker"));
    }
    Broker::start(options).unwrap()
}

/// `level` is high in the second half of each 30 s.
fn payload(n: u64) -> String {
    let level = n / (BURST * BURSTS_A_MINUTE / 4) % 2;
    let noise = fastrand::Rng::with_seed(n).u64(..);
    format!(r#"{{"n":{n},"level":{level},"noise":"{noise:120x}"}}"#)
}

/// Gives the usage at the end of each minute.
fn send(site: &Site, minutes: u64) -> Vec<Usage> {
    let (publisher, subscriber) = site.link("t");
    let start = Instant::now();
    let mut usages = Vec::new();
    for burst in 0..minutes * BURSTS_A_MINUTE {
        std::thread::sleep(Duration::from_millis(10 * burst).saturating_sub(start.elapsed()));
        let payloads = Vec::from_iter((burst * BURST..(burst + 1) * BURST).map(payload));
        for payload in &payloads {
            publisher.send_multipart(["t", payload], 0).unwrap();
        }
        let topic = format!("once/{burst}");
        publisher.send_multipart([&topic, "{}"], 0).unwrap();
        for payload in &payloads {
            assert_eq!(subscriber.recv_multipart(0).unwrap()[1], payload.as_bytes());
        }
        if (burst + 1) % BURSTS_A_MINUTE == 0 {
            // Somebody comes and goes.
            site.wait_until_served("[broker]");
            let usage = Usage::now();
            usages.push(usage);
            println!("minute {:2}: {usage:.1?}", usages.len());
        }
    }
    usages
}

/// It has the latest messages with none missing, within its size.
fn check_journal(broker: &Broker, count: u64) {
    let sent_until = mads_core::now();
    let status = || broker.status().journal.clone().unwrap();
    until("the last messages", || mads_core::now() > sent_until + 2.0);
    assert!(status().gaps.is_empty(), "{:?}", status().gaps);
    assert!(status().bytes <= JOURNAL_MIB << 20, "{}", status().usage());
    let part = Part {
        topics: vec!["t".to_owned()],
        ..Part::default()
    };
    let journal = broker.journal().unwrap();
    let mut reader = journal.read(&part, &Cancel::default()).unwrap();
    let messages = std::iter::from_fn(|| reader.next_batch().unwrap()).flatten();
    let number = |message| wire::decode(&message).payload.ok()?.get("n")?.as_point();
    let numbers = Vec::from_iter(messages.filter_map(number).map(|it| it as u64));
    assert!(numbers.iter().copied().eq(numbers[0]..count));
    println!("The journal has the last {}", numbers.len());
}

fn check_alarms(broker: &Broker, minutes: u64) {
    let alarms = report_of(broker).unwrap().alarms;
    assert_eq!(alarms.troubles, [""; 0]);
    assert_eq!(alarms.episodes.len() as u64, 2 * minutes);
    for episode in &alarms.episodes {
        let recording = episode.recording.as_ref();
        assert!(episode.alarm == "high" && recording.is_some_and(|it| it.is_file()));
    }
    println!("The alarm was raised and recorded {} times", 2 * minutes);
}

fn check_plan(broker: &Broker) {
    until("both processes", || {
        let status = broker.status();
        let running = status.processes.iter();
        running
            .filter(|it| it.state == ProcessState::Running)
            .count()
            == 2
    });
}

impl Usage {
    fn now() -> Self {
        let entries = |path| std::fs::read_dir(path).unwrap().count();
        Self {
            mib: process::resident_mib(std::process::id()),
            threads: entries("/proc/self/task"),
            files: entries("/proc/self/fd"),
        }
    }
}
