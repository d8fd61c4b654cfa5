//! Time and memory for a job and for ten times that job, and the wait of 500 agents that start at
//! once. It reads Linux's `/proc`.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod process;
#[path = "../support/mod.rs"]
mod support;

use std::io::{Read as _, Write as _};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use mads_core::store::{SeriesKey, Store};
use mads_core::wire::Message;
use mads_core::{Waker, now};
use process::{cpu_seconds, median, resident_mib};
use support::programs::{BROKER, Running};
use support::zmtp::{encoded, greeted};
use support::{Site, until};

const ROUNDS: usize = 3;

/// A name, the usual size, and the job, which gives its processor seconds and its MiB.
type Job = (&'static str, usize, fn(usize) -> [f64; 2]);

const JOBS: [Job; 4] = [
    ("agents joining", 50, agents_joining),
    ("agents sending", 50, agents_sending),
    ("topics", 1000, |topics| history(topics, 100 * topics)),
    ("messages held", 200_000, |messages| history(10, messages)),
];

fn main() {
    rlimit::increase_nofile_limit(8192).unwrap();
    if let [_, name, size] = &Vec::from_iter(std::env::args())[..]
        && let Some((.., job)) = JOBS.iter().find(|job| job.0 == name)
    {
        let [seconds, mib] = job(size.parse().unwrap());
        return print!("{seconds} {mib}");
    }
    println!("{:32}{:>22}{:>22}", "", "processor ms", "MiB");
    for (name, size, _) in JOBS {
        print!("{:32}", format!("{size}, {} {name}", 10 * size));
        let [usual, tenfold] = [size, 10 * size].map(|size| run_alone(name, size));
        for (figure, scale) in [(0, 1000.0), (1, 1.0)] {
            let usual = usual[figure] * scale;
            let tenfold = tenfold[figure] * scale;
            print!("{usual:8.1}{tenfold:8.1}{:5.1}x", tenfold / usual);
        }
        println!();
    }
    let [alone, beside] = [false, true].map(|it| median((0..ROUNDS).map(|_| last_answer_ms(it))));
    println!("The last of 500 agents has its settings after {alone:.0} ms,");
    println!("and after {beside:.0} ms while one fetches 50 MB.");
}

/// Each job has a process of its own, so that none finds memory that another has freed.
fn run_alone(name: &str, size: usize) -> [f64; 2] {
    let run = |_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args([name, &size.to_string()]).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        Vec::from_iter(text.split(' ').map(|figure| figure.parse::<f64>().unwrap()))
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(run));
    [0, 1].map(|figure| median(rounds.iter().map(|round| round[figure])))
}

/// What a process has used, and has grown by, when the work is done and while its result is held.
fn cost<T>(id: u32, work: impl FnOnce() -> T) -> [f64; 2] {
    let seconds = cpu_seconds(id);
    let mib = resident_mib(id);
    let _held = work();
    [cpu_seconds(id) - seconds, resident_mib(id) - mib]
}

fn broker(site: &Site) -> Running {
    let path = site.path();
    let broker = Running::start_quietly(BROKER, &["--no-discovery", "-s", path.to_str().unwrap()]);
    site.wait_until_served("[broker]");
    broker
}

fn topic(agent: usize) -> String {
    format!("agent{agent:04}")
}

/// Each agent's publisher, and its subscriber to a topic of its own.
fn join(site: &Site, count: usize) -> Vec<(TcpStream, TcpStream)> {
    let connect = |n| {
        let mut subscriber = greeted(site.ports[1], "SUB");
        let subscription = encoded(&[format!("\x01{}", topic(n))]);
        subscriber.write_all(&subscription).unwrap();
        (greeted(site.ports[0], "PUB"), subscriber)
    };
    let mut agents: Vec<(TcpStream, TcpStream)> = (0..count).map(connect).collect();
    let mut subscriptions = encoded(&[format!("\x01{}", topic(0))]).repeat(count);
    for (publisher, _) in &mut agents {
        publisher.read_exact(&mut subscriptions).unwrap();
    }
    agents
}

/// Every publisher is told of every subscription, so this job grows as the square of the agents.
fn agents_joining(count: usize) -> [f64; 2] {
    let site = Site::new("");
    let broker = broker(&site);
    cost(broker.0.id(), || join(&site, count))
}

/// Each agent publishes 1,000 messages, which one subscriber receives.
fn agents_sending(count: usize) -> [f64; 2] {
    let site = Site::new("");
    let broker = broker(&site);
    let mut agents = join(&site, count);
    cost(broker.0.id(), || {
        for _ in 0..10 {
            for (n, (publisher, subscriber)) in agents.iter_mut().enumerate() {
                let mut bytes = encoded(&[topic(n), format!("{:150}", "")]).repeat(100);
                publisher.write_all(&bytes).unwrap();
                subscriber.read_exact(&mut bytes).unwrap();
            }
        }
    })
}

/// The store takes in and holds the messages, while one topic is plotted.
fn history(topics: usize, messages: usize) -> [f64; 2] {
    let store = Store::start(4 << 30, Waker::default()).unwrap();
    let _claim = store.claim(SeriesKey::field("s".into(), "line/0:/n".parse().unwrap()));
    let inlet = store.open("s".into());
    let last = "last".into();
    let message = |n: usize| {
        let payload = format!(r#"{{"n":{n},"padding":"{:130}"}}"#, "");
        Message::new(now(), &[format!("line/{}", n % topics), payload])
    };
    cost(std::process::id(), || {
        for start in (0..messages).step_by(1000) {
            inlet.put(
                &Vec::from_iter((start..start + 1000).map(message)),
                &Default::default(),
            );
            std::thread::sleep(Duration::from_millis(2));
        }
        inlet.put(&[Message::new(now(), &["last"])], &Default::default());
        until("the last message", || {
            let history = store.snapshot();
            history
                .source(&"s".into())
                .is_some_and(|it| it.topic(&last).is_some())
        });
    })
}

/// From the moment at which they all begin to connect.
fn last_answer_ms(has_attachment: bool) -> f64 {
    let site = Site::new("");
    let plugin = site.folder.path().join("big.plugin");
    std::fs::write(&plugin, vec![7; 50_000_000]).unwrap();
    site.write(&format!("[big]\nattachment = '{}'\n", plugin.display()));
    let _broker = broker(&site);
    let start = Instant::now();
    let ask = |n: usize| {
        let name = if has_attachment && n == 0 {
            "big"
        } else {
            "small"
        };
        let agent = site.connect(zmq::REQ, 2, |_| {});
        agent
            .send_multipart(["v3.0.0", "settings", name], 0)
            .unwrap();
        agent
    };
    let agents = Vec::from_iter((0..500).map(ask));
    let frames: usize = agents
        .iter()
        .map(|it| it.recv_multipart(0).unwrap().len())
        .sum();
    assert_eq!(frames, 1000 + usize::from(has_attachment));
    start.elapsed().as_secs_f64() * 1000.0
}
