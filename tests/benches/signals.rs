//! Formulas beside the same loop in plain Rust, and 100 alarms beside decoding with serde_json.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod process;
#[path = "../support/mod.rs"]
mod support;

use std::hint::black_box;
use std::time::{Duration, Instant};

use mads_core::alarm::{AlarmService, Order};
use mads_core::broker::{Broker, Options};
use mads_core::signal::{Body, Rule, Signals};
use mads_core::source::Stream;
use mads_core::store::Store;
use mads_core::wire::{self, Encoding, Message};
use mads_core::{Value, Waker};
use process::{cpu_seconds, median};
use support::{Site, until};

const BATCH: usize = 1000;
const MAGNITUDE: &str = "sqrt(x^2 + y^2 + z^2)";
const RATE: usize = 100_000;
const SECONDS: usize = 10;

fn main() {
    let plain = median((0..5).map(|_| plain_rate(8_000_000)));
    println!(
        "{:34}{:>12}{:>14}{:>10}",
        "", "points", "million/s", "of plain"
    );
    println!(
        "{:34}{:12}{:14.1}",
        "the same loop in plain Rust",
        8_000_000,
        plain / 1e6
    );
    let mut magnitude = 0.0;
    for points in [1_000_000, 8_000_000] {
        let store = filled(points);
        for formula in [
            MAGNITUDE,
            "rms(x, 0.1)",
            "rms(x, 100)",
            "highest(x, 0.1)",
            "highest(x, 100)",
            "lowpass(x, 10)",
        ] {
            let rate = median((0..3).map(|round| formula_rate(&store.0, formula, round, points)));
            println!(
                "{formula:34}{points:12}{:14.1}{:10.2}",
                rate / 1e6,
                rate / plain
            );
            magnitude = if formula == MAGNITUDE {
                rate
            } else {
                magnitude
            };
        }
    }
    alarms();
    assert!(
        magnitude >= 20e6,
        "the target is 20 million points a second"
    );
}

fn plain_rate(points: usize) -> f64 {
    let [x, y, z] =
        [(); 3].map(|()| Vec::from_iter((0..points).map(|n| [n as f64, fastrand::f64()])));
    let start = Instant::now();
    black_box(Vec::from_iter(x.iter().zip(&y).zip(&z).map(
        |((x, y), z)| [x[0], (x[1] * x[1] + y[1] * y[1] + z[1] * z[1]).sqrt()],
    )));
    points as f64 / start.elapsed().as_secs_f64()
}

fn axes() -> Signals {
    let mut signals = Signals::default();
    for name in ["x", "y", "z"] {
        let mut field: mads_core::series::Field = format!("t:/{name}/*").parse().unwrap();
        field.timing.rate = Some(BATCH as f64);
        signals.adopt(name, Body::Field(Box::new(field), None).into());
    }
    signals
}

fn filled(points: usize) -> (Store, [mads_core::store::Claim; 3]) {
    let store = Store::start(4 << 30, Waker::default()).unwrap();
    let key = |name| axes().resolve(name, &"s".into()).unwrap().key;
    let claims = ["x", "y", "z"].map(|name| store.claim(key(name)));
    let inlet = store.open("s".into());
    for second in 0..points / BATCH {
        let batch = || Value::Array((0..BATCH).map(|_| fastrand::f64().into()).collect());
        let frames = wire::encode(
            b"t",
            &Value::object(["x", "y", "z"].map(|name| (name, batch()))),
            Encoding::MsgPack,
        )
        .unwrap();
        inlet.put(&[Message::new(second as f64, &frames)], &Default::default());
    }
    until("the points", || count(&store, &key("z")) == points);
    (store, claims)
}

fn count(store: &Store, key: &mads_core::store::SeriesKey) -> usize {
    let history = store.snapshot();
    history
        .series(key)
        .and_then(|(it, _)| it.lines().next())
        .map_or(0, |(_, it)| it.count(&mads_core::series::ALL_TIME))
}

/// Points for each second of processor time, as the formula fills in from the history.
fn formula_rate(store: &Store, formula: &str, round: u32, points: usize) -> f64 {
    // Another scale makes it another series, so that nothing is kept from the last round.
    let mut signals = axes();
    signals.signals.get_mut("x").unwrap().calibration.scale = (round + 1).into();
    let key = signals.compile(formula, &"s".into()).unwrap().key;
    let before = cpu_seconds(std::process::id());
    let claim = store.claim(key.clone());
    until("the formula", || count(store, &key) == points);
    let rate = points as f64 / (cpu_seconds(std::process::id()) - before);
    drop(claim);
    until("it to be forgotten", || count(store, &key) == 0);
    rate
}

/// Ten topics of ten fields, with an alarm on each field. Only the last messages raise them.
fn alarms() {
    let mut signals = Signals::default();
    for (topic, field) in (0..100).map(|n| (n / 10, n % 10)) {
        let name = signals.adopt(
            "v",
            Body::Field(
                Box::new(format!("t{topic}:/v{field}").parse().unwrap()),
                None,
            )
            .into(),
        );
        let when = if field % 5 == 0 {
            format!("highest({name}, 1) > 100")
        } else {
            format!("abs({name}) > 100")
        };
        signals.alarms.insert(
            name,
            Rule {
                when: Some(when),
                ..Rule::default()
            },
        );
    }
    let frames = |topic: usize, value: f64| {
        let payload = Value::Object(
            (0..10)
                .map(|field| (format!("v{field}"), (value + f64::from(field) / 7.0).into()))
                .collect(),
        );
        wire::encode(format!("t{topic}").as_bytes(), &payload, Encoding::Json).unwrap()
    };
    let site = Site::new("");
    let (tap, stream) = Stream::lossy();
    let service = AlarmService::start(
        "s".into(),
        site.folder.path().into(),
        None,
        Waker::default(),
    )
    .unwrap();
    service.send(Order::Keep(signals));
    service.send(Order::Listen(vec![("s".into(), stream, None)]));
    let mut options = Options::new(site.path());
    (options.discovery, options.tap) = (false, Some(tap));
    let _broker = Broker::start(options).unwrap();

    let publisher = site.publisher("");
    let quiet = Vec::from_iter((0..10).map(|topic| frames(topic, 1.0)));
    let start = Instant::now();
    let busy_before = process::thread_seconds("alarms");
    for millisecond in 0..1000 * SECONDS as u64 {
        std::thread::sleep(Duration::from_millis(millisecond).saturating_sub(start.elapsed()));
        (0..RATE / 1000).for_each(|n| publisher.send_multipart(&quiet[n % 10], 0).unwrap());
    }
    assert!(
        start.elapsed().as_secs_f64() < SECONDS as f64 * 1.02,
        "the publisher must keep its pace"
    );
    let sent_at = Instant::now();
    (0..10).for_each(|topic| publisher.send_multipart(frames(topic, 200.0), 0).unwrap());
    until("every alarm", || service.status().episodes.len() == 100);
    let lag = sent_at.elapsed();
    let capacity = (RATE * SECONDS) as f64 / (process::thread_seconds("alarms") - busy_before);

    let start = Instant::now();
    for _ in 0..RATE {
        black_box(
            serde_json::from_slice::<serde_json::Value>(
                &snap::raw::Decoder::new()
                    .decompress_vec(&quiet[0][1])
                    .unwrap(),
            )
            .unwrap(),
        );
    }
    let peer = RATE as f64 / start.elapsed().as_secs_f64();
    println!(
        "100 alarms at {RATE} msg/s: raised after {lag:.0?}; {capacity:.0} messages for each second of their thread, {:.2} times serde_json",
        capacity / peer
    );
    let spans = service.status().blind_spans.clone();
    assert!(
        spans.iter().all(|it| !it.cause.contains("too fast")),
        "nothing may be missed"
    );
}
