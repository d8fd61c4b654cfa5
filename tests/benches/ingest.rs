//! Whether the store keeps up with a broker's traffic while fields are plotted, and how fast it is
//! beside decoding each payload whole with serde_json.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

#[path = "../support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use mads_core::broker::{Broker, Options};
use mads_core::series::Field;
use mads_core::source::Inlet;
use mads_core::store::{Claim, DEFAULT_BUDGET_BYTES, Detail, SeriesKey, Store};
use mads_core::wire::{self, Encoding, Message};
use mads_core::{Waker, now};
use support::{Site, until};

const SECONDS: usize = 10;

struct Load {
    name: &'static str,
    rate: usize,
    is_a_target: bool,
    /// Each message has `n`, and these fields beside it.
    rest: String,
    fields: &'static [&'static str],
}

fn main() {
    let number = || format!("{:.5}", fastrand::f64() * 9.0);
    let array = |count: usize| Vec::from_iter((0..count).map(|_| number())).join(",");
    let small = format!(
        r#""a":[{}],"agent_id":"a1","hostname":"rig","timecode":36930.12,"timestamp":{{"$date":"2026-05-04T10:15:30.127+0200"}}"#,
        array(3)
    );
    let channels = Vec::from_iter((0..8).map(|n| format!(r#""c{n}":[{}]"#, array(843)))).join(",");
    let loads = [
        Load {
            name: "150 B, 4 fields",
            is_a_target: true,
            rate: 100_000,
            rest: small,
            fields: &["/n", "/a/0", "/a/1", "/a/2"],
        },
        Load {
            name: "54 kB, 1 of 8 arrays",
            is_a_target: true,
            rate: 2000,
            rest: channels.clone(),
            fields: &["/n", "/c0/*"],
        },
        Load {
            name: "54 kB, 4 of 8 arrays",
            is_a_target: false,
            rate: 2000,
            rest: channels,
            fields: &["/n", "/c0/*", "/c1/*", "/c2/*", "/c3/*"],
        },
    ];
    println!(
        "{:22}{:>8}{:>9}{:>9}{:>11}{:>12}{:>7}",
        "", "msg/s", "skipped", "lag ms", "capacity", "serde_json", "ratio"
    );
    let mut all_skipped = 0;
    for load in &loads {
        let (skipped, lag) = load.through_a_broker();
        let own = load.capacity();
        let peer = load.serde_json_rate();
        println!(
            "{:22}{:8}{skipped:9}{lag:9.0}{own:11.0}{peer:12.0}{:7.2}",
            load.name,
            load.rate,
            own / peer
        );
        all_skipped += if load.is_a_target { skipped } else { 0 };
    }
    assert_eq!(all_skipped, 0, "nothing may be skipped");
}

impl Load {
    fn frames(&self, n: usize) -> Vec<Vec<u8>> {
        let payload = wire::parse_json(format!(r#"{{"n":{n},{}}}"#, self.rest).as_bytes()).unwrap();
        wire::encode(b"t", &payload, Encoding::Json).unwrap()
    }

    fn store(&self) -> (Store, Inlet, Vec<Claim>) {
        let store = Store::start(DEFAULT_BUDGET_BYTES, Waker::default()).unwrap();
        let claims = self
            .fields
            .iter()
            .map(|pointer| store.claim(key(pointer)))
            .collect();
        let inlet = store.open("s".into());
        (store, inlet, claims)
    }

    /// The messages that were skipped, and how long after the last was sent it was plotted.
    fn through_a_broker(&self) -> (u64, f64) {
        let site = Site::new("");
        let (store, inlet, _claims) = self.store();
        let mut options = Options::new(site.path());
        (options.discovery, options.tap) = (false, Some(inlet));
        let _broker = Broker::start(options).unwrap();
        let publisher = site.publisher("");
        let frames = self.frames(0);
        let start = Instant::now();
        for millisecond in 0..1000 * SECONDS as u64 {
            std::thread::sleep(Duration::from_millis(millisecond).saturating_sub(start.elapsed()));
            (0..self.rate / 1000).for_each(|_| publisher.send_multipart(&frames, 0).unwrap());
        }
        assert!(
            start.elapsed().as_secs_f64() < SECONDS as f64 * 1.02,
            "the publisher must keep its pace"
        );
        let sent_at = Instant::now();
        until("the last message", || {
            publisher.send_multipart(self.frames(1), 0).unwrap();
            has_plotted_the_last(&store)
        });
        let skipped = store.snapshot().source(&"s".into()).unwrap().skipped();
        (skipped, sent_at.elapsed().as_secs_f64() * 1000.0)
    }

    /// Messages per second when they come as fast as the store takes them.
    fn capacity(&self) -> f64 {
        let (store, inlet, _claims) = self.store();
        let frames = self.frames(0);
        let start = Instant::now();
        for _ in 0..100 * SECONDS {
            inlet.put(
                &vec![Message::new(now(), &frames); self.rate / 100],
                &Default::default(),
            );
        }
        inlet.put(&[Message::new(now(), &self.frames(1))], &Default::default());
        until("the last message", || has_plotted_the_last(&store));
        (self.rate * SECONDS) as f64 / start.elapsed().as_secs_f64()
    }

    fn serde_json_rate(&self) -> f64 {
        let frames = self.frames(0);
        let start = Instant::now();
        for _ in 0..self.rate * 2 {
            let json = snap::raw::Decoder::new()
                .decompress_vec(&frames[1])
                .unwrap();
            std::hint::black_box(serde_json::from_slice::<serde_json::Value>(&json).unwrap());
        }
        (self.rate * 2) as f64 / start.elapsed().as_secs_f64()
    }
}

/// As the window asks for it: split by sender.
fn field(pointer: &str) -> Field {
    let mut field: Field = format!("t:{pointer}").parse().unwrap();
    field.split = ["/agent_id", "/hostname"]
        .map(|key| key.parse().unwrap())
        .into();
    field
}

fn key(pointer: &str) -> SeriesKey {
    SeriesKey::field("s".into(), field(pointer))
}

fn has_plotted_the_last(store: &Store) -> bool {
    let history = store.snapshot();
    let lines = history
        .query(&key("/n"), 0.0..=0.0, Detail::default())
        .lines;
    lines
        .iter()
        .filter_map(|it| it.line.latest())
        .any(|point| point.value == 1.0)
}
