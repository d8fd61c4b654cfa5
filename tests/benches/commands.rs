//! The time that commands take for a job of a usual size, and for ten times that job.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use support::programs::INSPECT;

const ROUNDS: usize = 5;
const USUAL: usize = 2000;

/// A name, and what prepares a job of a size in a folder and gives its arguments.
type Job = (&'static str, fn(&Path, usize) -> Vec<String>);

const JOBS: [Job; 6] = [
    ("check, sections with +/N/x", |folder, size| {
        settings(folder, size, |n| {
            format!("pub_topic = 'p/{n}/x'\nsub_topic = ['+/{n}/x']")
        });
        words("check mads.ini")
    }),
    ("check, sections with one prefix", |folder, size| {
        settings(folder, size, |n| {
            format!(
                "pub_topic = 'p{}'\nsub_topic = ['p']",
                n.to_string().trim_start_matches('0')
            )
        });
        words("check mads.ini")
    }),
    ("match -s, sections and topics", |folder, size| {
        settings(folder, size, |n| format!("sub_topic = ['+/{n}/x']"));
        words("match -s mads.ini")
            .into_iter()
            .chain((0..size).map(|n| format!("p/{n}/x")))
            .collect()
    }),
    ("export, fields on their own topics", |folder, size| {
        bag(
            folder,
            (0..20 * size).map(|n| (format!("t{}", n % size), "1".into())),
        );
        words("export in.bag")
            .into_iter()
            .chain((0..size).map(|n| format!("--field=t{n}:")))
            .collect()
    }),
    ("export, fields of one payload", |folder, size| {
        let entries = Vec::from_iter((0..size).map(|n| format!("\"k{n}\":1"))).join(",");
        bag(
            folder,
            (0..20).map(|_| ("t".into(), format!("{{{entries}}}"))),
        );
        words("export in.bag")
            .into_iter()
            .chain((0..size).map(|n| format!("--field=t:/k{n}")))
            .collect()
    }),
    ("top, --topic and topics", |folder, size| {
        bag(
            folder,
            (0..20 * size).map(|n| (format!("p/{}/x", n % size), "1".into())),
        );
        words("top in.bag")
            .into_iter()
            .chain((0..size).map(|n| format!("--topic=+/{n}/x")))
            .collect()
    }),
];

fn main() {
    println!("{:38}{USUAL:>10}{:>10}", "ms for a size of", 10 * USUAL);
    for (name, prepare) in JOBS {
        let [usual, tenfold] = [USUAL, 10 * USUAL].map(|size| {
            let folder = tempfile::tempdir().unwrap();
            let mut command = Command::new(INSPECT);
            command
                .args(prepare(folder.path(), size))
                .current_dir(&folder)
                .stdout(Stdio::null());
            let round = |_| {
                let start = Instant::now();
                assert!(command.status().unwrap().success());
                1000.0 * start.elapsed().as_secs_f64()
            };
            (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
        });
        println!(
            "{name:38}{usual:10.1}{tenfold:10.1}{:7.1}x",
            tenfold / usual
        );
    }
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

fn settings(folder: &Path, sections: usize, keys: fn(usize) -> String) {
    let text: String = (0..sections)
        .map(|n| format!("[a{n}]\n{}\n", keys(n)))
        .collect();
    std::fs::write(folder.join("mads.ini"), text).unwrap();
}

fn bag(folder: &Path, messages: impl Iterator<Item = (String, String)>) {
    support::write_bag(
        &folder.join("in.bag"),
        messages.map(|(topic, json)| (0.0, topic, json)),
    );
}
