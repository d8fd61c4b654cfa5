//! The time that `mads-inspect status` takes for 1,000 running agents, beside that for none; and
//! the processor time that requests for the settings cost a broker which has them.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod process;
#[path = "../support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use support::programs::{BROKER, INSPECT, Running, run};
use support::zmtp::{encoded, greeted};
use support::{Site, until};

const AGENTS: usize = 1000;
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
    let broker = Running::start_quietly(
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

    // Those that only await commands look alike, which makes naming them dear.
    let _commands = Vec::from_iter((0..AGENTS).map(|_| {
        let mut peer = greeted(site.ports[1], "SUB");
        std::io::Write::write_all(&mut peer, &encoded(&["\x01control"])).unwrap();
        peer
    }));
    std::thread::sleep(Duration::from_secs(2));
    let before = process::cpu_seconds(broker.0.id());
    let start = Instant::now();
    for _ in 0..50 {
        site.served_to("inspector").unwrap();
        std::thread::sleep(Duration::from_millis(200));
    }
    let share = (process::cpu_seconds(broker.0.id()) - before) / start.elapsed().as_secs_f64();
    println!("five requests a second: {:.1} % of a core", 100.0 * share);
}
