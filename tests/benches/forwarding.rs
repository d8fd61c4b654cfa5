//! Forwarding by `mads-broker`, beside libzmq's proxy and a relay that copies bytes unread. Name
//! cases to run only those. It reads Linux's `/proc`.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod load;
mod process;
#[path = "../support/mod.rs"]
mod support;

use std::io::{Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use load::{Flood, SETTLING};
use process::{cpu_seconds, median, resident_mib};
use support::Site;
use support::programs::{BROKER, Running};
use support::proxy::Proxy;
use support::zmtp::{greet, greeted};

const ROUNDS: usize = 9;
const ROUND: Duration = Duration::from_millis(700);
const IDLE_CONNECTIONS: usize = 2000;

#[derive(Clone, Copy)]
enum Case {
    /// Messages per second to each subscriber.
    Flood(Flood),
    /// Single messages per second, from the median of their times.
    Latency,
    /// libzmq's clients are slower than any broker, so this is messages per second of the broker's
    /// processor time.
    Agents {
        bytes: usize,
        burst: usize,
        is_encrypted: bool,
    },
}

#[derive(Clone, Copy)]
enum Forwarder {
    Ours,
    Proxy,
    Relay { subscribers: usize },
}

#[rustfmt::skip]
const CASES: [(&str, Case); 9] = [
    ("150 B", Case::Flood(Flood::of(150))),
    ("4 KiB", Case::Flood(Flood::of(4 << 10))),
    ("1 MiB", Case::Flood(Flood::of(1 << 20))),
    ("1 to 16", Case::Flood(Flood { subscribers: 16, ..Flood::of(150) })),
    ("32 to 4", Case::Flood(Flood { publishers: 32, subscribers: 4, ..Flood::of(150) })),
    ("latency", Case::Latency),
    ("agents", Case::Agents { bytes: 150, burst: 1, is_encrypted: false }),
    ("CURVE 150 B", Case::Agents { bytes: 150, burst: 500, is_encrypted: true }),
    ("CURVE 64 KiB", Case::Agents { bytes: 64 << 10, burst: 20, is_encrypted: true }),
];

fn main() {
    let args = Vec::from_iter(std::env::args().skip(1).filter(|arg| arg != "--bench"));
    match &Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["proxy", front, back, key @ ..] => proxy(ports([front, back]), key.first().copied()),
        ["relay", front, back, count] => relay(ports([front, back]), count.parse().unwrap()),
        wanted => {
            let is_wanted = |name| wanted.is_empty() || wanted.contains(&name);
            let titles = ["ours", "proxy", "relay", "ours/proxy", "ours/relay"];
            println!(
                "{:14}{}",
                "",
                titles.map(|title| format!("{title:>12}")).concat()
            );
            for (name, case) in CASES.into_iter().filter(|(name, _)| is_wanted(name)) {
                println!("{name:14}{}", compare(case));
            }
            if is_wanted("idle") {
                idle();
            }
        }
    }
}

/// The forwarders take turns. Each rate and each ratio is the median of the rounds.
fn compare(case: Case) -> String {
    let relay = match case {
        Case::Flood(Flood {
            publishers: 1,
            subscribers,
            ..
        }) => Some(Forwarder::Relay { subscribers }),
        _ => None,
    };
    let sides = [Some(Forwarder::Ours), Some(Forwarder::Proxy), relay];
    let round = |_| sides.map(|side| side.map_or(f64::NAN, |side| case.rate(side)));
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    let rates = [0, 1, 2].map(|side| (median(rounds.iter().map(|it| it[side])), 0));
    let ratios = [1, 2].map(|side| (median(rounds.iter().map(|it| it[0] / it[side])), 2));
    let cell = |(figure, digits): (f64, usize)| {
        if figure.is_nan() {
            format!("{:12}", "")
        } else {
            format!("{figure:12.digits$}")
        }
    };
    rates.into_iter().chain(ratios).map(cell).collect()
}

impl Case {
    fn rate(self, forwarder: Forwarder) -> f64 {
        let mut site = Site::new("");
        if matches!(
            self,
            Self::Agents {
                is_encrypted: true,
                ..
            }
        ) {
            site.encrypt();
        }
        let program = forwarder.start(&site);
        match self {
            Self::Flood(flood) => flood.connect(&site).rate(ROUND),
            Self::Latency => 1.0 / median(load::latencies(&site, 2000).into_iter()),
            Self::Agents { bytes, burst, .. } => agents(&site, program.0.id(), bytes, burst),
        }
    }
}

impl Forwarder {
    fn start(self, site: &Site) -> Running {
        let keys = site.keys();
        let is_encrypted = site.client_key.is_some();
        let helper = |name: &str| {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command
                .arg(name)
                .args(site.ports[..2].iter().map(u16::to_string));
            command
        };
        let mut command = match self {
            Self::Ours => Command::new(BROKER),
            Self::Proxy => helper("proxy"),
            Self::Relay { .. } => helper("relay"),
        };
        match self {
            Self::Ours if is_encrypted => command
                .arg("--crypto")
                .arg(format!("--keys_dir={}", keys.path().display())),
            Self::Proxy if is_encrypted => command.arg(keys.path().join("broker.key")),
            Self::Relay { subscribers } => command.arg(subscribers.to_string()),
            Self::Ours | Self::Proxy => &mut command,
        };
        if matches!(self, Self::Ours) {
            command.args(["--no-discovery", "-s"]).arg(site.path());
        }
        let mut program = Running::spawn(command.stdout(Stdio::piped()));
        program
            .lines()
            .find(|line| line.starts_with("Running"))
            .unwrap();
        program
    }
}

fn agents(site: &Site, process: u32, bytes: usize, burst: usize) -> f64 {
    let (publisher, subscriber) = site.link("load");
    let frames = load::frames(bytes);
    let start = Instant::now();
    let before = cpu_seconds(process);
    let mut count = 0;
    while start.elapsed() < ROUND {
        (0..burst).for_each(|_| publisher.send_multipart(&frames, 0).unwrap());
        (0..burst).for_each(|_| assert_eq!(subscriber.recv_multipart(0).unwrap(), frames));
        count += burst;
    }
    count as f64 / (cpu_seconds(process) - before)
}

fn idle() {
    rlimit::increase_nofile_limit(8192).unwrap();
    for (name, forwarder) in [("ours", Forwarder::Ours), ("proxy", Forwarder::Proxy)] {
        let site = Site::new("");
        let program = forwarder.start(&site);
        let process = program.0.id();
        let rest = Duration::from_secs(5);
        let before = resident_mib(process);
        let connect = |n: usize| greeted(site.ports[n % 2], ["PUB", "SUB"][n % 2]);
        let _connections = Vec::from_iter((0..IDLE_CONNECTIONS).map(connect));
        std::thread::sleep(10 * SETTLING);
        let seconds = cpu_seconds(process);
        std::thread::sleep(rest);
        println!(
            "{IDLE_CONNECTIONS} idle connections, {name}: {:.1} KiB each, {:.2} % of a core",
            (resident_mib(process) - before) * 1024.0 / IDLE_CONNECTIONS as f64,
            100.0 * (cpu_seconds(process) - seconds) / rest.as_secs_f64()
        );
    }
}

fn ports(texts: [&&str; 2]) -> [u16; 2] {
    texts.map(|text| text.parse().unwrap())
}

fn proxy(ports: [u16; 2], key_file: Option<&str>) {
    let key =
        key_file.map(|path| zmq::z85_decode(&std::fs::read_to_string(path).unwrap()).unwrap());
    let _proxy = Proxy::start(ports, key.as_deref());
    println!("Running");
    loop {
        std::thread::park();
    }
}

/// It copies one publisher's bytes to each subscriber, which is about the most that tcp allows.
fn relay(ports: [u16; 2], subscribers: usize) {
    let [front, back] = ports.map(|port| TcpListener::bind(("127.0.0.1", port)).unwrap());
    println!("Running");
    let accept = |listener: &TcpListener, kind| greet(listener.accept().unwrap().0, kind);
    let mut subscribers: Vec<TcpStream> = (0..subscribers).map(|_| accept(&back, "XPUB")).collect();
    let mut publisher = accept(&front, "XSUB");
    let mut buffer = vec![0; 1 << 20];
    while let Ok(length @ 1..) = publisher.read(&mut buffer) {
        if subscribers
            .iter_mut()
            .any(|it| it.write_all(&buffer[..length]).is_err())
        {
            return;
        }
    }
}
