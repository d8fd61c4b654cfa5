//! What the window costs beside `mads-broker`: to start, at rest, and to forwarding while it
//! watches every topic. It needs an X display and `xdotool`, and reads Linux's `/proc`.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod load;
mod process;
#[path = "../support/mod.rs"]
mod support;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use load::Flood;
use process::{cpu_seconds, median, resident_mib};
use support::programs::{BROKER, Running};
use support::{Site, publish, until};

const STUDIO: &str = env!("CARGO_BIN_EXE_mads-studio");
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(3);
const REST: Duration = Duration::from_secs(30);

struct Host {
    program: Running,
    site: Site,
    start_ms: f64,
}

fn main() {
    println!("{:30}{:>12}{:>12}{:>7}", "", "window", "headless", "ratio");
    let row = |name: &str, digits: usize, [window, headless]: [f64; 2]| {
        let ratio = window / headless;
        println!("{name:30}{window:12.digits$}{headless:12.digits$}{ratio:7.2}");
    };
    let programs = [STUDIO, BROKER];
    let start_ms = |program| median((0..ROUNDS).map(|_| Host::start(program).start_ms));
    row("Start, ms", 0, programs.map(start_ms));
    let [window, headless] = programs.map(|program| Host::start(program).at_rest());
    row("At rest, % of a core", 2, [window.0, headless.0]);
    row("At rest, resident MiB", 0, [window.1, headless.1]);
    for bytes in [150, 4096, 1 << 20] {
        // Each has the machine to itself, so the window's backlog cannot slow its peer.
        let round = |_| programs.map(|program| Host::start(program).rate(bytes));
        let rounds = Vec::from_iter((0..ROUNDS).map(round));
        let rates = [0, 1].map(|side| median(rounds.iter().map(|rates| rates[side])));
        row(&format!("Forwarding {bytes} B, msg/s"), 0, rates);
    }
}

impl Host {
    /// It has started once it serves the settings and, if it has a window, shows its first frame.
    fn start(program: &str) -> Self {
        let site = Site::new("");
        let start = Instant::now();
        let mut command = Command::new(program);
        command.args(["--no-discovery", "-s"]).arg(site.path());
        command.env("XDG_CONFIG_HOME", site.folder.path());
        command.env("XDG_STATE_HOME", site.folder.path());
        let running = Running::spawn(command.stdout(Stdio::null()));
        let id = running.0.id().to_string();
        until("the broker", || {
            std::net::TcpStream::connect(("127.0.0.1", site.ports[2])).is_ok()
        });
        until("the window", || {
            let search = ["search", "--onlyvisible", "--pid", &id];
            program == BROKER
                || Command::new("xdotool")
                    .args(search)
                    .output()
                    .unwrap()
                    .status
                    .success()
        });
        Self {
            program: running,
            site,
            start_ms: start.elapsed().as_secs_f64() * 1000.0,
        }
    }

    /// The share of a core, and the memory, with agents connected that have sent something once.
    fn at_rest(&self) -> (f64, f64) {
        let (publisher, _subscriber) = self.site.link("t");
        let id = self.program.0.id();
        (0..10).for_each(|n| publish(&publisher, &format!("t{n}"), "{}"));
        // By then the rates and sparklines have come to rest.
        std::thread::sleep(REST + 2 * ROUND);
        let before = cpu_seconds(id);
        std::thread::sleep(REST);
        (
            100.0 * (cpu_seconds(id) - before) / REST.as_secs_f64(),
            resident_mib(id),
        )
    }

    /// Messages per second from one publisher to one subscriber, which go as fast as they can.
    fn rate(&self, bytes: usize) -> f64 {
        let mut load = Flood::of(bytes).connect(&self.site);
        // The first round fills the window's history, as earlier traffic would have.
        load.rate(ROUND);
        load.rate(ROUND)
    }
}
