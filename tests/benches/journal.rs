//! The broker's journal: storing beside libzmq's proxy, reading a day, and memory as it turns over.
//! A number scales the jobs, and `storing`, `reading` or `memory` chooses among them. It reads
//! Linux's `/proc`, and needs 10 GB in the temporary folder.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod load;
mod process;
mod sensor;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use load::{Flood, Load};
use mads_core::Cancel;
use mads_core::admin::Client;
use mads_core::journal::{self, GapCause, JournalStatus};
use mads_core::recording::Part;
use process::{cpu_seconds, median, resident_mib};
use sensor::{PAYLOAD_BYTES, payloads};
use support::agents::PASSWORD;
use support::programs::{INSPECT, Running};
use support::proxy::Proxy;
use support::{Site, until, write_bag};

/// Nothing is deleted from a journal of this size, so its messages can be counted.
const AMPLE_MIB: u64 = 64 << 10;
const ROUNDS: usize = 3;

/// `mads-broker` with a journal, and an administrator's link to it over tcp.
struct Rig {
    program: Running,
    client: Client,
    site: Site,
}

fn main() {
    let args = Vec::from_iter(std::env::args().skip(1).filter(|it| it != "--bench"));
    let scale = args.iter().find_map(|it| it.parse().ok()).unwrap_or(1.0);
    let names = Vec::from_iter(args.iter().filter(|it| it.parse::<f64>().is_err()));
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|it| *it == name);
    let payloads = payloads();
    if is_wanted("storing") {
        storing(&payloads, scale);
    }
    if is_wanted("reading") {
        reading(&payloads, scale);
    }
    if is_wanted("memory") {
        memory(&payloads, scale);
    }
}

fn flood(site: &Site, payloads: &[String]) -> Load {
    let mut load = Flood::of(PAYLOAD_BYTES).connect(site);
    load.vary(payloads);
    load
}

fn proxy_rate(payloads: &[String]) -> f64 {
    let site = Site::new("");
    let _proxy = Proxy::start([site.ports[0], site.ports[1]], None);
    flood(&site, payloads).rate(Duration::from_secs(1))
}

/// Each round finds the proxy's highest rate, and then offers us multiples of it.
fn storing(payloads: &[String], scale: f64) {
    let duration = Duration::from_secs_f64(10.0 * scale);
    println!("  proxy/s  offered  forwarded/s  to proxy  stored  gap  cores  bytes on disk");
    for _ in 0..ROUNDS {
        let proxy = median((0..ROUNDS).map(|_| proxy_rate(payloads)));
        for multiple in [1.0, 2.0, 3.0, f64::INFINITY] {
            let mut rig = Rig::start(Rig::site(AMPLE_MIB));
            let mut load = flood(&rig.site, payloads);
            let rate = load.rate_up_to(multiple * proxy, duration);
            let cores = cpu_seconds(rig.program.0.id()) / duration.as_secs_f64();
            let sent = load.finish();
            let status = rig.settled_status();
            let stored = status.reach_of(b"load").unwrap().messages;
            let has_gap = status.gaps.iter().any(|it| it.cause == GapCause::Overload);
            assert_eq!(has_gap, stored != sent, "{stored} of {sent} were stored");
            println!(
                "{proxy:9.0}  {multiple:6}x  {rate:11.0}  {:8.2}  {:5.1}%  {:>3}  {cores:5.2}  {:13.1}",
                rate / proxy,
                100.0 * stored as f64 / sent as f64,
                if has_gap { "yes" } else { "no" },
                status.bytes as f64 / stored as f64,
            );
        }
    }
}

/// A topic at 10 Hz, among ten at 100 Hz. The peer is a bag with that topic alone.
fn reading(payloads: &[String], scale: f64) {
    let count = (864_000.0 * scale) as usize;
    let site = Rig::site(AMPLE_MIB);
    let folder = site.folder.path().join("state/journal");
    journal::import(&folder, sensor::among_others(payloads, count)).unwrap();
    let bag = site.folder.path().join("oven.bag");
    let start = mads_core::now() - count as f64 / 10.0;
    let payload = |it: usize| payloads[it % payloads.len()].clone();
    let record = |it: usize| (start + it as f64 / 10.0, "oven", payload(it));
    write_bag(&bag, (0..count).map(record));

    let mut rig = Rig::start(site);
    until("the journal to open", || rig.status().since().is_some());
    let recording = rig.client.journal();
    let part = Part {
        topics: vec!["oven".to_owned()],
        ..Part::default()
    };
    let fetching = seconds_for(|| {
        let mut reader = recording.read(&part, &Cancel::default()).unwrap();
        let batches = std::iter::from_fn(|| reader.next_batch().unwrap());
        assert_eq!(batches.map(|it| it.len()).sum::<usize>(), count);
    });
    let stats = |source: &str| {
        seconds_for(|| {
            let output = Command::new(INSPECT)
                .args(["stats", source, "--field=oven:/c", "--since=2d", "--json"])
                .env("MADS_EDIT_PASSWORD", PASSWORD)
                .output()
                .unwrap();
            let text = String::from_utf8_lossy(&output.stdout);
            assert!(text.contains(&format!(r#""count":{count},"#)), "{output:?}");
        })
    };
    let from_journal = stats(&rig.site.uri());
    let from_bag = stats(bag.to_str().unwrap());
    println!(
        "{count} messages among {}, in a journal of {} MiB:",
        101 * count,
        rig.status().bytes >> 20
    );
    println!("  fetching them over tcp: {fetching:.2} s");
    println!(
        "  stats over tcp: {from_journal:.2} s; of a bag with them alone: {from_bag:.2} s ({:.1} times)",
        from_journal / from_bag
    );
}

fn seconds_for(job: impl Fn()) -> f64 {
    let round = |_| {
        let start = Instant::now();
        job();
        start.elapsed().as_secs_f64()
    };
    median((0..ROUNDS).map(round))
}

/// A turnover is over once all that the journal had at its start is gone.
fn memory(payloads: &[String], scale: f64) {
    let rate = proxy_rate(payloads) / 2.0;
    let mut rig = Rig::start(Rig::site((256.0 * scale).ceil() as u64));
    let mut load = flood(&rig.site, payloads);
    let mut resident = Vec::new();
    for _ in 0..10 {
        let start = mads_core::now();
        let mut samples = Vec::new();
        let has_turned_over = |status: &JournalStatus| {
            let reach = status.reach_of(b"load");
            reach.is_some_and(|it| it.is_thinned && it.since > start)
        };
        while samples.is_empty() || !has_turned_over(&rig.status()) {
            load.rate_up_to(rate, Duration::from_millis(200));
            samples.push(resident_mib(rig.program.0.id()));
        }
        resident.push(median(samples.into_iter()));
    }
    let status = rig.settled_status();
    assert!(status.bytes <= status.max_bytes);
    println!("Resident MiB in ten turnovers at {rate:.0} a second: {resident:.0?}");
    println!(
        "  the last five to the first five: {:.2}; the peak: {} MiB; the journal: {}",
        median(resident[5..].iter().copied()) / median(resident[..5].iter().copied()),
        rig.program.peak_mib().unwrap(),
        status.usage()
    );
}

impl Rig {
    fn site(journal_mib: u64) -> Site {
        let mut site = Site::new(&format!("journal_mib = {journal_mib}\n"));
        site.open_to_editors();
        site
    }

    fn start(site: Site) -> Self {
        let state = format!("--state={}", site.folder.path().join("state").display());
        Self {
            program: site.start_program(&[&state]),
            client: site.administrator(),
            site,
        }
    }

    fn status(&mut self) -> Arc<JournalStatus> {
        self.client.status().unwrap().journal.clone().unwrap()
    }

    /// Once all that has arrived is stored. A broker tells of its journal within a second.
    fn settled_status(&mut self) -> Arc<JournalStatus> {
        loop {
            let earlier = self.status();
            std::thread::sleep(Duration::from_secs(2));
            if self.status() == earlier {
                return earlier;
            }
        }
    }
}
