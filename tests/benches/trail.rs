//! A frame of the whole window with a 3D trail of a million points, beside one with ten thousand.
//! An argument gives another number than a million.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod frames;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../window/user.rs"]
mod user;

use mads_core::Value;
use mads_core::bag::Writer;
use mads_core::wire::{self, Encoding, Message};
use serde_json::json;
use user::User;

const FEW: usize = 10_000;
const RATE: usize = 1000;
const START: f64 = 1_750_000_000.0;

/// A position at a time in seconds.
type Motion = fn(f64) -> [f64; 3];

const MOTIONS: [(&str, Motion); 3] = [
    ("A repeated loop", |t| {
        [(6.0 * t).cos(), (6.0 * t).sin(), (12.0 * t).sin()]
    }),
    ("A path that never repeats", |t| {
        [t.sin(), (1.414 * t).sin(), (0.577 * t).sin()]
    }),
    ("Noise", |_| [(); 3].map(|()| fastrand::f64())),
];

fn main() {
    let many = std::env::args()
        .find_map(|it| it.parse().ok())
        .unwrap_or(1_000_000);
    fastrand::seed(1);
    println!("{:28}{FEW:>10}{many:>10}{:>8}", "ms per frame", "ratio");
    let mut worst: f64 = 0.0;
    for (name, motion) in MOTIONS {
        let folder = tempfile::tempdir().unwrap();
        let users = [FEW, many].map(|count| window(folder.path(), motion, count));
        let mut windows = users.map(frames::take_over);
        // Taking turns spreads the machine's noise over both.
        let round = |_| {
            let windows = windows.each_mut();
            windows.map(|(context, draw)| frames::median_ms(context, 15, &[], draw))
        };
        let mut rounds: Vec<[f64; 2]> = (0..7).map(round).collect();
        rounds.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
        let [short, long] = rounds[3];
        println!("{name:28}{short:10.2}{long:10.2}{:8.2}", long / short);
        worst = worst.max(long / short);
    }
    assert!(worst <= 2.0, "the target is 2");
}

/// A window that shows the whole trail of a recording with `count` points.
fn window(parent: &std::path::Path, motion: Motion, count: usize) -> User {
    let folder = parent.join(count.to_string());
    std::fs::create_dir(&folder).unwrap();
    let path = folder.join("a.bag");
    let mut writer = Writer::create(&path, mads_core::file::IfExists::Refuse, &[]).unwrap();
    for second in 0..count / RATE {
        let point = |n: usize| {
            let position = motion(second as f64 + n as f64 / RATE as f64);
            Value::Array(position.map(Value::Float).into())
        };
        let batch = Value::Array((0..RATE).map(point).collect());
        let frames = wire::encode(b"t", &batch, Encoding::MsgPack).unwrap();
        writer
            .write(&[Message::new(START + second as f64, &frames)])
            .unwrap();
    }
    writer.finish().unwrap();
    let path = path.to_str().unwrap();
    let trace = json!({
        "source": path, "topic": "t", "pointer": "/*", "timing": {"rate": RATE},
        "pose": {"kind": "parts", "position": ["/0", "/1", "/2"]},
    });
    let plots = json!([{"view": "3d", "traces": [trace]}]);
    let layout = json!({"version": 2, "seconds": count / RATE + 1, "plots": plots});
    let preferences = json!({"version": 1, "plots": {path: layout}});
    std::fs::write(folder.join("studio.json"), preferences.to_string()).unwrap();
    let mut user = User::start(&[path], Some(&folder));
    let whole = format!("3D view of {}", mads_core::text::counted(count, "position"));
    user.sees(&whole).sees_no("Indexing");
    user
}
