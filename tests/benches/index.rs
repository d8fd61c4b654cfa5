//! A recording of a billion points: indexing it, opening it again, and looking at it.
//!
//! It needs about 8 GB in the temporary folder. An argument gives another number of millions.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod frames;
mod process;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../window/user.rs"]
mod user;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use mads_core::Waker;
use mads_core::bag::Writer;
use mads_core::index::IndexFolder;
use mads_core::series::Field;
use mads_core::source::{Feed, Request, Source};
use mads_core::store::{DEFAULT_BUDGET_BYTES, Detail, SeriesKey, Store};
use mads_core::wire::Message;
use process::resident_mib;
use serde_json::json;
use user::User;

const RATE: usize = 50_000;
const BATCH: usize = 5000;
const START: f64 = 1_750_000_000.0;

/// With this argument and a recording, it only shows that, and prints its memory.
const ALONE: &str = "window";

fn main() {
    if let [_, command, path] = &Vec::from_iter(std::env::args())[..]
        && command == ALONE
    {
        let (context, mut draw) = frames::take_over(window(path.as_ref()));
        frames::median_ms(&context, 30, &[], &mut draw);
        return println!("{}", resident_mib(std::process::id()));
    }
    let points = std::env::args()
        .find_map(|it| it.parse().ok())
        .unwrap_or(1000)
        * 1_000_000;
    let folder = tempfile::tempdir().unwrap();
    let [small, large] = [1_000_000, points].map(|count| recording(folder.path(), count));
    let decoding = decoding_seconds(&large);

    // The window checks a new file before it shows any of it, with or without an index.
    let start = Instant::now();
    index_folder(&large)
        .survey(&large, &Default::default())
        .unwrap();
    let checking = start.elapsed().as_secs_f64();
    let (indexing, mut memory, store) = open(&large, points);
    drop(store);
    let (reopening, _, (store, _claim)) = open(&large, points);
    let seconds = (points / RATE) as f64;
    let mut slowest = Duration::ZERO;
    for _ in 0..300 {
        let width = seconds * 1e-8_f64.powf(fastrand::f64());
        let start = Instant::now();
        let from = START + (seconds - width) * fastrand::f64();
        while store
            .snapshot()
            .query(
                &key(),
                from..=from + width,
                Detail {
                    columns: 1500,
                    holds_values: false,
                },
            )
            .is_partial()
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        (slowest, memory) = (
            slowest.max(start.elapsed()),
            memory.max(resident_mib(std::process::id())),
        );
    }
    drop(store);

    let mut windows = [&small, &large].map(|path| frames::take_over(window(path)));
    let mut rounds = Vec::from_iter((0..9).map(|_| {
        windows
            .each_mut()
            .map(|(context, draw)| frames::median_ms(context, 30, &[], draw))
    }));
    rounds.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
    let [few, many] = rounds[4];
    drop(windows);
    let alone = Command::new(std::env::current_exe().unwrap())
        .arg(ALONE)
        .arg(&large)
        .output()
        .unwrap();
    let in_window: f64 = String::from_utf8_lossy(&alone.stdout)
        .trim()
        .parse()
        .unwrap();
    let gigabytes = |bytes: u64| bytes as f64 / 1e9;
    let index: u64 = folder
        .path()
        .join("index")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().metadata().unwrap().len())
        .sum();
    println!(
        "{points} points: {:.1} GB, with an index of {:.1} GB",
        gigabytes(large.metadata().unwrap().len()),
        gigabytes(index)
    );
    println!("checking it once {checking:.1} s");
    println!(
        "indexing {indexing:.1} s, Snappy and serde_json {decoding:.1} s: {:.2} times as fast",
        decoding / indexing
    );
    println!("opening again {reopening:.2} s, the slowest of 300 views {slowest:.0?}");
    println!(
        "a frame {many:.2} ms, {:.2} times that of a million points",
        many / few
    );
    println!("memory {memory:.0} MiB at most, and {in_window:.0} MiB in a window of its own");
    let budget = (DEFAULT_BUDGET_BYTES >> 20) as f64;
    assert!(
        indexing <= decoding
            && reopening <= 1.0
            && slowest.as_millis() <= 100
            && many / few <= 1.2
            && memory.max(in_window) <= budget,
        "a target is missed"
    );
}

/// Noise in compressed JSON, as agents send it, and 9999 at the very end.
fn recording(folder: &Path, points: usize) -> PathBuf {
    let path = folder.join(format!("{points}.bag"));
    let mut writer = Writer::create(&path, mads_core::file::IfExists::Refuse, &[]).unwrap();
    let payload = |last: &str| {
        let values =
            String::from_iter((1..BATCH).map(|_| format!("{:.1},", fastrand::f64() * 100.0)));
        snap::raw::Encoder::new()
            .compress_vec(format!(r#"{{"v":[{values}{last}]}}"#).as_bytes())
            .unwrap()
    };
    let usual = Vec::from_iter((0..997).map(|_| payload("50")));
    let last = payload("9999");
    let count = points / BATCH;
    for n in 0..count {
        let payload = if n + 1 == count {
            &last
        } else {
            &usual[n % usual.len()]
        };
        writer
            .write(&[Message::new(
                START + ((n + 1) * BATCH) as f64 / RATE as f64,
                &[&b"t"[..], payload],
            )])
            .unwrap();
    }
    writer.finish().unwrap();
    path
}

/// The time in those two libraries alone.
fn decoding_seconds(path: &Path) -> f64 {
    let mut feed = Feed::open(&Source::Recording(path.into()), &Request::default()).unwrap();
    let mut spent = Duration::ZERO;
    while let Some(messages) = feed.receive(support::TIMEOUT).unwrap() {
        let start = Instant::now();
        for message in &messages {
            let json = snap::raw::Decoder::new()
                .decompress_vec(message.frames().last().unwrap())
                .unwrap();
            std::hint::black_box(serde_json::from_slice::<serde_json::Value>(&json).unwrap());
        }
        spent += start.elapsed();
    }
    spent.as_secs_f64()
}

fn index_folder(recording: &Path) -> IndexFolder {
    IndexFolder::at(recording.with_file_name("index"))
}

fn key() -> SeriesKey {
    let mut field: Field = "t:/v/*".parse().unwrap();
    field.timing.rate = Some(RATE as f64);
    SeriesKey::field("s".into(), field)
}

/// As the window does it. Gives the seconds until all points are there, and the most memory.
fn open(path: &Path, points: usize) -> (f64, f64, (Store, mads_core::store::Claim)) {
    let start = Instant::now();
    let folder = index_folder(path);
    let mut memory = 0.0_f64;
    folder.survey(path, &Default::default()).unwrap();
    let store = Store::start(DEFAULT_BUDGET_BYTES, Waker::default()).unwrap();
    store.index("s".into(), path, folder);
    let claim = store.claim(key());
    while store
        .snapshot()
        .series(&key())
        .is_none_or(|(_, is_complete)| !is_complete)
    {
        assert_eq!(store.snapshot().index_failure(&key()), None);
        memory = memory.max(resident_mib(std::process::id()));
        std::thread::sleep(Duration::from_millis(10));
    }
    let seconds = start.elapsed().as_secs_f64();
    let history = store.snapshot();
    let figures = history
        .query(&key(), mads_core::series::ALL_TIME, Detail::default())
        .lines[0]
        .statistics
        .unwrap();
    assert_eq!((figures.count, figures.max), (points as u64, 9999.0));
    (seconds, memory, (store, claim))
}

fn window(path: &Path) -> User {
    let folder = path.parent().unwrap();
    let path = path.to_str().unwrap();
    let trace = json!({"source": path, "topic": "t", "pointer": "/v/*", "timing": {"rate": RATE}});
    let preferences = json!({"version": 1, "plots": {path: {"version": 2, "is_whole": true, "plots": [{"traces": [trace]}]}}});
    std::fs::write(folder.join("studio.json"), preferences.to_string()).unwrap();
    let mut user = User::start(&[path], Some(folder));
    user.sees("t:/v/* is 9999").sees_no("Indexing");
    user
}
