//! Messages for a journal, which compress no better than real ones.

use mads_core::wire::Message;

pub const PAYLOAD_BYTES: usize = 150;
/// Far more than a block of the journal holds, so that none repeats within one.
const PAYLOADS: usize = 100_000;

/// A sensor's JSON, with noise in each number.
pub fn payloads() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let payload = |number: usize| {
        let [c, x, y, z] = [(); 4].map(|()| 10.0 + 80.0 * random.f64());
        let start = format!(
            r#"{{"c":{c:.3},"accel":[{x:.4},{y:.4},{z:.4}],"n":{number},"timestamp":{{"$date":"2026-03-04T10:00:00.{:03}+0100"}},"hostname":""#,
            number % 1000
        );
        format!(r#"{start:x<width$}"}}"#, width = PAYLOAD_BYTES - 2)
    };
    (0..PAYLOADS).map(payload).collect()
}

/// That many on `oven` at 10 Hz, among ten other topics at 100 Hz. They end now.
pub fn among_others(payloads: &[String], count: usize) -> impl Iterator<Item = Message> {
    let start = mads_core::now() - count as f64 / 10.0 - 1.0;
    let others = Vec::from_iter((0..10).map(|it| format!("other{it}")));
    (0..101 * count).map(move |number| {
        let (topic, payload) = match number % 101 {
            0 => ("oven", number / 101),
            place => (others[place % 10].as_str(), number),
        };
        let time = start + number as f64 / 1010.0;
        Message::new(time, &[topic, &payloads[payload % PAYLOADS]])
    })
}
