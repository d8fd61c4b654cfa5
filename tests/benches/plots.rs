//! A frame of the whole window with 16 series in view, beside a frame in which egui_plot is handed
//! the same points and nothing else is drawn.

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

use eframe::egui::{Context, Ui};
use egui_plot::{Line, Plot, PlotPoint};
use mads_core::Value;
use mads_core::bag::Writer;
use mads_core::wire::{self, Encoding, Message};
use serde_json::json;
use user::User;

const SERIES: usize = 16;
const RATE: usize = 1000;
const START: f64 = 1_750_000_000.0;

fn main() {
    let small = window(100_000);
    let large = window(1_000_000);
    let mut windows = [small, large].map(frames::take_over);
    // Taking turns spreads the machine's noise over both.
    let mut rounds: Vec<[f64; 2]> = (0..9)
        .map(|_| {
            windows
                .each_mut()
                .map(|(context, draw)| frames::median_ms(context, 30, &[], draw))
        })
        .collect();
    rounds.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
    let [small, large] = rounds[4];
    drop(windows);
    let peer = egui_plot_ms(1_000_000);
    println!("16 x   100,000 points: {small:8.2} ms");
    println!(
        "16 x 1,000,000 points: {large:8.2} ms, {:.2} times that",
        large / small
    );
    println!(
        "the same in egui_plot: {peer:8.2} ms, {:.0} times that",
        peer / large
    );
    assert!(
        large / small <= 1.2 && peer / large >= 50.0,
        "the targets are 1.2 and 50"
    );
}

/// A slow wave under noise, which fills each column of pixels, and 100 at the very end.
fn value(series: usize, index: usize, count: usize) -> f64 {
    let noise = fastrand::Rng::with_seed((series * count + index) as u64).f64();
    if index + 1 == count {
        100.0
    } else {
        6.0 * series as f64 + 2.0 * (20.0 * index as f64 / count as f64).sin() + noise
    }
}

/// A window that shows the whole of a recording with `count` points in each series.
fn window(count: usize) -> User {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let mut writer = Writer::create(&path, mads_core::file::IfExists::Refuse, &[]).unwrap();
    for second in 0..count / RATE {
        let batch = |series| {
            Value::Array(
                (0..RATE)
                    .map(|n| value(series, second * RATE + n, count).into())
                    .collect(),
            )
        };
        let frames = wire::encode(
            b"t",
            &Value::Array((0..SERIES).map(batch).collect()),
            Encoding::MsgPack,
        )
        .unwrap();
        writer
            .write(&[Message::new(START + second as f64, &frames)])
            .unwrap();
    }
    writer.finish().unwrap();
    let path = path.to_str().unwrap();
    let trace = |n| json!({"source": path, "topic": "t", "pointer": format!("/{n}/*"), "timing": {"rate": RATE}});
    let layout = json!({"version": 1, "seconds": count / RATE, "plots": [{"traces": Vec::from_iter((0..SERIES).map(trace))}]});
    let preferences = json!({"version": 1, "history_mib": 2048, "plots": {path: layout}});
    std::fs::write(folder.path().join("studio.json"), preferences.to_string()).unwrap();
    let mut user = User::start(&[path], Some(folder.path()));
    user.sees("t:/15/* is 100").sees_no("Indexing");
    user
}

fn egui_plot_ms(count: usize) -> f64 {
    let point =
        |series, index| PlotPoint::new(index as f64 / RATE as f64, value(series, index, count));
    let lines = Vec::from_iter(
        (0..SERIES).map(|series| Vec::from_iter((0..count).map(|index| point(series, index)))),
    );
    frames::median_ms(&Context::default(), 3, &[], |ui: &mut Ui| {
        Plot::new("all").show(ui, |plot| {
            for points in lines.iter() {
                plot.line(Line::new("", points.as_slice()));
            }
        });
    })
}
