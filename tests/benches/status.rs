//! The time that `mads-inspect status` takes for 500 running agents, beside that for none.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

#[path = "../support/mod.rs"]
mod support;

use std::time::Instant;

use support::programs::{BROKER, INSPECT, Running, run};
use support::zmtp::{encoded, greeted};
use support::{Site, until};

const AGENTS: usize = 500;
const ROUNDS: usize = 21;

fn main() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let section = |n: usize| {
        format!(
            "[agent_{n:03}]\nsub_topic = ['agent_{:03}']\n",
            (n + 1) % AGENTS
        )
    };
    let site = Site::new(&String::from_iter((0..AGENTS).map(section)));
    site.use_ipc();
    let _broker = Running::start_quietly(
        BROKER,
        &["-d", "--no-discovery", "-s", site.path().to_str().unwrap()],
    );
    site.wait_until_served("[broker]");
    let status = || run(INSPECT, &["status", "--json", &site.uri()]).1;
    let median_ms = || {
        let time = |_| {
            let start = Instant::now();
            assert!(status().starts_with('{'));
            start.elapsed().as_secs_f64() * 1e3
        };
        let mut times = Vec::from_iter((0..ROUNDS).map(time));
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    };
    let idle = median_ms();

    let start = |n: usize| {
        let name = format!("agent_{n:03}");
        site.served_to(&name).unwrap();
        let mut peers = [greeted(site.ports[0], "PUB"), greeted(site.ports[1], "SUB")];
        let firsts = [
            encoded(&[&name, "{}"]),
            encoded(&[format!("\x01agent_{:03}", (n + 1) % AGENTS)]),
        ];
        for (peer, first) in peers.iter_mut().zip(firsts) {
            std::io::Write::write_all(peer, &first).unwrap();
        }
        peers
    };
    let _agents = Vec::from_iter((0..AGENTS).map(start));
    until("every connection's name", || {
        status().matches(r#""agent":"agent_"#).count() >= 2 * AGENTS
    });
    assert_eq!(
        status().matches(r#""state":"running","host""#).count(),
        AGENTS
    );
    let busy = median_ms();
    println!(
        "status: {idle:.1} ms with no agent running, {busy:.1} ms with {AGENTS} ({:.1} times)",
        busy / idle
    );
}
